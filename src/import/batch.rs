//! Several files that are opened together. One that is bad is named, and does not stop the others.

use api::{
    protocol::InputMeta,
    trace::{Diagnostic, FileInfo, Metric, base_name},
};
use model::{DiagnosticKind, Diagnostics, TraceFile, Track, describe_file};

use crate::{
    error::ImportError,
    formats::tsc_types::{add_types, is_tsc_trace},
    registry::explain,
};

const BAD_FILE: DiagnosticKind = DiagnosticKind::warning("bad-file", "Files that could not be opened were skipped.");
const NOT_A_TRACE: DiagnosticKind =
    DiagnosticKind::info(Diagnostic::NOT_A_TRACE, "Files that are not traces were skipped.");

const SAME_SAMPLES: DiagnosticKind = DiagnosticKind::info(
    "same-samples",
    "Profiles that have the same samples as a trace beside them were skipped, so that those count once.",
);

const MAX_FILES: usize = 20_000;
/// An archive in a folder or in another archive is opened, but none below that.
const MAX_DEPTH: u8 = 2;

/// With the diagnostics about them as a set.
pub type BatchFiles = (Vec<(FileInfo, TraceFile)>, Vec<Diagnostic>);

#[derive(Default)]
pub struct Batch {
    files: Vec<(FileInfo, TraceFile)>,
    diagnostics: Diagnostics,
    /// Each after the name of its file.
    failures: Vec<(String, String)>,
    /// Files that only explain a trace.
    companions: Vec<(InputMeta, TraceFile)>,
    enclosed: usize,
    /// What is wrong with the first archive that could not be read to its end.
    archive_damage: Option<String>,
    /// The memory that the sources take, on the high side.
    pub estimated_bytes: u64,
}

impl Batch {
    /// Returns the files that it holds if it is an archive, to be imported and added in their turn.
    pub fn add(
        &mut self,
        input_meta: &InputMeta,
        outcome: Result<TraceFile, ImportError>,
    ) -> Vec<(InputMeta, Vec<u8>)> {
        use ImportError::*;
        let is_found = input_meta.name.contains('/');
        match outcome {
            Ok(file) if !file.enclosed.is_empty() => return self.unpack(input_meta, file),
            Ok(file) if file.is_companion() => self.companions.push((input_meta.clone(), file)),
            Ok(file) if is_found && file.metadata.is_doubtful => self.skip(input_meta),
            Ok(file) => {
                self.estimated_bytes += file.estimated_bytes;
                self.files
                    .push((describe_file(input_meta.name.clone(), input_meta.input, input_meta.side, &file), file));
            }
            Err(
                Empty | Unrecognized(_) | NoEvents | NoTraces | LoneBinary | LoneSymbols(_) | LoneGroup | ExportedPage
                | OtherFile(..),
            ) if is_found => self.skip(input_meta),
            Err(error) => self.fail(input_meta, &error.to_string(), explain(&error)),
        }
        Vec::new()
    }

    pub fn files_mut(&mut self) -> impl Iterator<Item = &mut (FileInfo, TraceFile)> {
        self.files.iter_mut()
    }

    fn skip(&mut self, input_meta: &InputMeta) {
        self.diagnostics.add(&NOT_A_TRACE, Diagnostic::NO_OFFSET, base_name(&input_meta.name));
    }

    pub fn refuse(&mut self, input_meta: &InputMeta, reason: &str) {
        self.fail(input_meta, reason, reason.into());
    }

    /// The diagnostic has room only for the `cause`.
    fn fail(&mut self, input_meta: &InputMeta, cause: &str, message: String) {
        self.diagnostics.add(&BAD_FILE, Diagnostic::NO_OFFSET, &format!("{}: {cause}", input_meta.name));
        self.failures.push((input_meta.name.clone(), message));
    }

    fn unpack(&mut self, archive: &InputMeta, file: TraceFile) -> Vec<(InputMeta, Vec<u8>)> {
        self.enclosed += file.enclosed.len();
        if archive.depth >= MAX_DEPTH || self.enclosed > MAX_FILES {
            let limits = format!(
                "Archives can be nested {MAX_DEPTH} deep, and contain {MAX_FILES} files in all. Unpack it first."
            );
            self.refuse(archive, &limits);
            return Vec::new();
        }
        self.diagnostics.merge_file(&archive.name, &file.diagnostics);
        if self.archive_damage.is_none() {
            let warning = file.diagnostics.iter().find(|diagnostic| diagnostic.is_warning());
            self.archive_damage = warning.map(|diagnostic| diagnostic.text.clone());
        }
        let input_meta = |path: &str| InputMeta {
            name: format!("{}/{}", archive.name, path.trim_start_matches("./")),
            depth: archive.depth + 1,
            ..archive.clone()
        };
        file.enclosed.into_iter().map(|(path, bytes)| (input_meta(&path), bytes)).collect()
    }

    /// To be called once all files have been added. With `--build`, tsc writes a pair such as trace.7-1.json and
    /// types.7-1.json for each project.
    pub fn apply_companions(&mut self) {
        let is_alone = self.companions.len() == 1;
        for (meta, types) in std::mem::take(&mut self.companions) {
            let mut traces: Vec<_> = self
                .files
                .iter_mut()
                .filter(|(info, file)| info.initial_side == meta.side && is_tsc_trace(file))
                .collect();
            if !is_alone || traces.len() > 1 {
                traces.retain(|(info, _)| info.name.replace("trace", "types") == meta.name.replace("trace", "types"));
            }
            let Some((info, file)) = traces.pop() else {
                self.refuse(
                    &meta,
                    "This file lists TypeScript's types. Open it together with the trace.json beside it.",
                );
                continue;
            };
            add_types(file, &types.metadata.type_names);
            info.companions.push((meta.input, meta.name.clone()));
            self.diagnostics.merge_file(&meta.name, &types.diagnostics);
        }
    }

    /// One run can leave a trace and a profile of the same samples, as Go's tests do. To be called once all files have
    /// been added.
    pub fn skip_repeated_samples(&mut self) {
        let total = |file: &TraceFile| Some(file.metrics.list[file.metrics.position(Metric::SAMPLES)?].total);
        let is_timed = |file: &TraceFile| file.tracks.iter().filter_map(Track::samples).any(|samples| samples.is_timed);
        let traces = self.files.iter().filter(|(_, file)| is_timed(file));
        let counts: Vec<_> =
            traces.filter_map(|(info, file)| Some((info.initial_side, total(file)?))).take(100).collect();
        let is_repeated = |(info, file): &mut (FileInfo, TraceFile)| {
            // The two recordings start and end a moment apart.
            let is_same = |own: f64| {
                counts.iter().any(|&(side, count)| side == info.initial_side && (count - own).abs() <= 0.03 * own)
            };
            !is_timed(file) && total(file).is_some_and(is_same)
        };
        for (info, _) in self.files.extract_if(.., is_repeated) {
            self.diagnostics.add(&SAME_SAMPLES, Diagnostic::NO_OFFSET, &info.name);
        }
    }

    /// For a file whose refusal is in another's diagnostics.
    pub fn warn(&mut self, input_meta: &InputMeta, reason: String) {
        self.failures.push((input_meta.name.clone(), reason));
    }

    /// What to tell the user at once, if some files could not be opened.
    pub fn warning(&self) -> Option<String> {
        let ((name, reason), others) = self.failures.split_first()?;
        let more = if others.is_empty() { String::new() } else { format!(" {} more failed too.", others.len()) };
        Some(format!("Could not open {name}. {reason}{more}"))
    }

    /// Fails if nothing could be opened, with a reason that follows the name of the whole.
    pub fn finish(self) -> Result<BatchFiles, String> {
        match self.warning() {
            _ if !self.files.is_empty() => Ok((self.files, self.diagnostics.0)),
            Some(_) if self.diagnostics.0.len() == 1 && self.failures.len() == 1 && self.enclosed == 0 => {
                Err(self.failures[0].1.clone())
            }
            warning => Err(match (self.archive_damage, warning) {
                (Some(damage), Some(warning)) => format!("{damage} {warning}"),
                (Some(damage), None) => format!("{damage} No trace was found in what could be read."),
                (None, warning) => warning.unwrap_or_else(|| explain(&ImportError::NoTraces)),
            }),
        }
    }
}
