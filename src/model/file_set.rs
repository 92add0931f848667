//! Adds files to a trace, and puts each where the user wants it.

use std::collections::BTreeMap;

use api::trace::{Diagnostic, FileInfo, FileSettings, FileStatus, compare_names, sides_of};
use store::InOrder;

use crate::{
    alignment::{BuildStepPosition, align, steps},
    diagnostics::{DiagnosticKind, Diagnostics},
    metadata::FileRole,
    trace::{FileAlignment, Trace},
    trace_file::TraceFile,
};

const FAR_APART: DiagnosticKind = DiagnosticKind::info(
    "far-apart",
    "Files that were recorded over an hour apart are aligned at their starts, and not by their clock.",
);

/// Removed files that take more memory than this give way to new ones.
const MAX_REMOVED_BYTES: u64 = 256_000_000;

impl Trace {
    /// They are shown once the trace has been [arranged](Self::arrange).
    pub fn add(&mut self, files: Vec<(FileInfo, TraceFile)>, diagnostics: Vec<Diagnostic>) {
        // A folder has no order of its own.
        let place = |file_info: &FileInfo| if file_info.name.contains('/') { u32::MAX } else { file_info.input };
        let order = |a: &FileInfo, b: &FileInfo| place(a).cmp(&place(b)).then_with(|| compare_names(&a.name, &b.name));
        for (file_info, file) in files.into_iter().in_order_by(|a, b| order(&a.0, &b.0)) {
            self.disabled.push((self.file_infos.len(), file));
            self.file_infos.push(FileInfo { id: (self.file_infos.len() + self.unlisted.len()) as u32, ..file_info });
        }
        self.diagnostics.extend(diagnostics);
    }

    /// `file_settings` are for the first of the files. They are ignored if they would leave nothing on. Files and
    /// files are numbered anew.
    pub fn arrange(&mut self, file_settings: &[FileSettings]) {
        let wanted = |(index, file_info): (usize, &FileInfo)| {
            let wanted = file_settings.get(index).filter(|_| file_info.settings.status != FileStatus::Removed);
            wanted.copied().unwrap_or(file_info.settings)
        };
        let file_settings: Vec<_> = self.file_infos.iter().enumerate().map(wanted).collect();
        if file_settings.iter().any(FileSettings::is_on) {
            self.file_infos
                .iter_mut()
                .zip(file_settings)
                .for_each(|(file_info, settings)| file_info.settings = settings);
        }
        let mut all = Vec::new();
        for (index, file) in self.take_files() {
            match &self.file_infos[index] {
                file_info if file_info.settings.status == FileStatus::Removed => {
                    _ = self.removed.insert(file_info.id, file)
                }
                _ => all.push((index, file)),
            }
        }
        self.forget_removed_inputs(&mut all);

        let order = |index: usize| (self.file_infos[index].settings.side, self.file_infos[index].rank, index);
        let on: Vec<_>;
        (on, self.disabled) = all
            .into_iter()
            .in_order_by(|a, b| order(a.0).cmp(&order(b.0)))
            .partition(|&(index, _)| self.file_infos[index].settings.is_on());
        self.place_in_time(&on);
        let sides = sides_of(self.file_infos.iter().map(|file_info| file_info.settings));
        let (mut side, mut first_number, mut jobs_before) = (0, 1, 0);
        for (index, file) in on {
            let file_info = &self.file_infos[index];
            let own_side = sides.partition_point(|&side| side < file_info.settings.side);
            if std::mem::replace(&mut side, own_side) != own_side {
                jobs_before = 0;
            }
            self.alignments.push(FileAlignment {
                info_index: index,
                origin: file.span.start - file_info.start,
                side,
                is_baseline: sides.len() > 1 && side == 0,
                first_number,
                jobs_before,
            });
            first_number += file.groups.iter().filter_map(|group| group.number).max().unwrap_or(1);
            jobs_before += file.metadata.jobs.len() as u32;
            self.files.push(file);
        }
    }

    /// Puts the files as they once were: removed ones come back, and those whose ids are not wanted are removed.
    /// Gives the names of those that cannot come back, since their memory was freed.
    pub fn restore(&mut self, wanted: &BTreeMap<u32, FileSettings>) -> Vec<String> {
        let mut files = std::mem::take(&mut self.removed);
        files.extend(self.take_files().into_iter().map(|(index, file)| (self.file_infos[index].id, file)));
        self.file_infos.append(&mut self.unlisted);
        self.file_infos.sort_by_key(|file_info| file_info.id);

        let leaves_any_on = wanted.iter().any(|(id, settings)| settings.is_on() && files.contains_key(id));
        let mut lost = Vec::new();
        for (index, file_info) in self.file_infos.iter_mut().enumerate() {
            match (files.remove(&file_info.id), wanted.get(&file_info.id)) {
                (None, wanted) => lost.extend(wanted.map(|_| file_info.name.clone())),
                (Some(file), wanted) => {
                    let removed = FileSettings { status: FileStatus::Removed, ..file_info.settings };
                    if leaves_any_on {
                        file_info.settings = wanted.copied().unwrap_or(removed);
                    }
                    self.disabled.push((index, file));
                }
            }
        }
        self.arrange(&[]);
        lost
    }

    /// To be called before further files are read.
    pub fn free_removed(&mut self) {
        if self.removed.values().map(|file| file.estimated_bytes).sum::<u64>() > MAX_REMOVED_BYTES {
            self.removed.clear();
        }
    }

    /// Those that are on or off, each after its place among the files.
    fn take_files(&mut self) -> Vec<(usize, TraceFile)> {
        let mut all = std::mem::take(&mut self.disabled);
        all.extend(self.alignments.drain(..).map(|alignment| alignment.info_index).zip(self.files.drain(..)));
        all
    }

    /// By file, the places of those of its compilations whose own trace is on the same side.
    pub fn traced_compilations(&self) -> Vec<Vec<u32>> {
        let (ids, mut traced) = (Vec::from_iter(0..self.files.len() as u32), vec![Vec::new(); self.files.len()]);
        for side in ids.chunk_by(|&a, &b| self.alignment(a).side == self.alignment(b).side) {
            let files: Vec<_> = side.iter().map(|&id| (&*self.file_info(id).name, self.file_at(id))).collect();
            for BuildStepPosition { log, compilation, .. } in steps(&files).into_iter().flatten() {
                traced[side[log] as usize].push(compilation);
            }
        }
        traced
    }

    fn forget_removed_inputs(&mut self, files: &mut [(usize, TraceFile)]) {
        let inputs: foldhash::HashSet<_> = files.iter().map(|&(index, _)| self.file_infos[index].input).collect();
        let (mut kept, mut places) = (0, Vec::new());
        self.unlisted.extend(self.file_infos.extract_if(.., |file_info| {
            places.push(kept);
            kept += usize::from(inputs.contains(&file_info.input));
            !inputs.contains(&file_info.input)
        }));
        files.iter_mut().for_each(|(index, _)| *index = places[*index]);
    }

    /// `on` is in the order of the sides, each of which is aligned by itself.
    fn place_in_time(&mut self, on: &[(usize, TraceFile)]) {
        let (mut diagnostics, file_infos) = (Diagnostics(std::mem::take(&mut self.diagnostics)), &mut self.file_infos);
        diagnostics.withdraw(&FAR_APART);
        let is_compared = sides_of(file_infos.iter().map(|file_info| file_info.settings)).len() > 1;
        for side in
            on.chunk_by(|a, b| file_infos[a.0].settings.side == file_infos[b.0].settings.side).collect::<Vec<_>>()
        {
            name_apart(side, file_infos);
            let steps = steps(&side.iter().map(|(index, file)| (&*file_infos[*index].name, file)).collect::<Vec<_>>());
            let free = side.iter().zip(&steps).filter(|&(_, step)| step.is_none()).map(|(entry, _)| entry);
            let (mut aligned, are_far_apart) = align(&free.clone().map(|(_, file)| file).collect::<Vec<_>>());
            let is_one_run = aligned.iter().any(|aligned| aligned.overlaps)
                || side.iter().any(|(_, file)| {
                    file.metadata.rank.is_some()
                        || file.metadata.role == FileRole::BuildStep
                        || file.format != side[0].1.format
                });
            if is_compared && !is_one_run {
                aligned.fill(Default::default());
            }
            for (&(index, _), aligned) in free.zip(aligned) {
                let file_info = &mut file_infos[index];
                (file_info.start, file_info.shares_clock) =
                    (aligned.start + file_info.settings.shift, aligned.shares_clock);
            }
            for (&(index, _), step) in side.iter().zip(steps) {
                (file_infos[index].is_part_of_run, file_infos[index].is_in_step) = (is_one_run, step.is_some());
                if let Some(BuildStepPosition { log, delay, .. }) = step {
                    file_infos[index].start = file_infos[side[log].0].start + delay + file_infos[index].settings.shift;
                    file_infos[index].shares_clock = true;
                }
            }
            if are_far_apart && (is_one_run || !is_compared) {
                diagnostics.add(&FAR_APART, Diagnostic::NO_OFFSET, "");
            }
        }
        let earliest = on.iter().map(|&(index, _)| file_infos[index].start).min().unwrap_or(0);
        on.iter().for_each(|&(index, _)| file_infos[index].start -= earliest);
        self.diagnostics = diagnostics.0;
    }
}

fn name_apart(side: &[(usize, TraceFile)], file_infos: &mut [FileInfo]) {
    let outermost =
        |index: usize| file_infos[index].name.split_inclusive('/').next().filter(|folder| folder.ends_with('/'));
    let shared = outermost(side[0].0).filter(|&first| side.iter().all(|&(index, _)| outermost(index) == Some(first)));
    let (skipped, mut seen) = (shared.map_or(0, str::len), foldhash::HashMap::<_, u32>::default());
    for &(index, _) in side {
        let name = file_infos[index].name[skipped..].to_owned();
        let count = seen.entry(name.clone()).and_modify(|count| *count += 1).or_insert(1);
        file_infos[index].inner_name = if *count == 1 { name } else { format!("{name} ({count})") };
    }
}
