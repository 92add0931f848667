//! The binaries and source files that a trace's frames are in.

use std::rc::Rc;

use api::trace::{KERNEL_SYMBOLS, base_name, is_source_file};
use foldhash::{HashMap, HashSet};
use itertools::Itertools;
use model::{ProgramFile, StringId, TraceFile, as_path, common_suffix_len};

use crate::{
    find::{Finder, is_list_for},
    source_maps::WRONG_MAP,
    symbolicate::REFUSED,
    table::SYMBOL_TABLE_FILE,
};

/// Of files that fit a path equally well, no more than this are read.
const MAX_ALIKE: usize = 4;

pub struct RequiredFile {
    /// As the trace has it.
    pub file: String,
    pub is_binary: bool,
    pub found: Option<Rc<ProgramFile>>,
    /// The file that was found fits another of the trace's just as well.
    pub is_doubtful: bool,
    folder: String,
}

impl RequiredFile {
    pub fn is(&self, file: &str, folder: &str) -> bool {
        (&*self.file, &*self.folder) == (file, folder)
    }
}

/// Binaries first, and then by name.
pub fn required_files(source: &TraceFile) -> Vec<RequiredFile> {
    required(source, false)
}

fn required(source: &TraceFile, is_for_reading: bool) -> Vec<RequiredFile> {
    let (frame_table, mut distinct) = (&source.frame_table, HashSet::default());
    for location in frame_table.ids().filter(|&id| !source.is_superseded(id)).map(|id| frame_table.location(id)) {
        let folder = location.instruction.map_or(StringId::EMPTY, |instruction| instruction.folder);
        distinct.extend(
            location
                .instruction
                .filter(|instruction| instruction.binary != StringId::EMPTY)
                .map(|instruction| (instruction.binary, folder, true)),
        );
        distinct.extend((location.file != StringId::EMPTY && location.line > 0).then_some((
            location.file,
            folder,
            false,
        )));
    }
    // Unwinding may lead to any of these.
    let mappings = source.metadata.stack_snapshots.spaces.iter().flatten().filter(|_| is_for_reading);
    distinct.extend(mappings.map(|mapping| (mapping.binary, StringId::EMPTY, true)));
    let need = |(file, folder, is_binary): (StringId, StringId, bool)| {
        let [file, folder] = [file, folder].map(|text| frame_table.text(text).to_owned());
        RequiredFile { file, is_binary, found: None, is_doubtful: false, folder }
    };
    let rank = |need: &'_ RequiredFile| (!need.is_binary, base_name(&as_path(&need.file)).to_owned());
    let ranked = distinct.into_iter().map(need).map(|need| (rank(&need), need));
    let mut ranked =
        ranked.sorted_by(|a, b| (&a.0, &a.1.file, &a.1.folder).cmp(&(&b.0, &b.1.file, &b.1.folder))).collect_vec();
    let (finder, mut further) = (Finder::new(&source.program_files), Vec::new());
    for same_named in ranked.chunk_by_mut(|a, b| a.0 == b.0) {
        let paths: Vec<_> = same_named.iter().map(|(_, need)| as_path(&need.file).into_owned()).collect();
        for ((_, need), path) in same_named.iter_mut().zip(&paths) {
            if need.is_binary {
                let found = finder.find(path, &need.folder);
                need.found = found.main.cloned();
                further.extend(found.debug.map(|file| (file, true)));
            } else if let Some((file, fit)) = source.program_files.source(path, &need.folder) {
                let competitor =
                    paths.iter().filter(|&other| other != path).map(|other| common_suffix_len(other, &file.path)).max();
                (need.found, need.is_doubtful) =
                    ((competitor <= Some(fit)).then(|| file.clone()), competitor == Some(fit));
            }
        }
    }
    further.extend(source.metadata.source_maps.maps.iter().map(|file| (file, false)));
    let further = further.into_iter().unique_by(|(file, _)| Rc::as_ptr(file)).map(|(file, is_binary)| RequiredFile {
        file: file.path.clone(),
        is_binary,
        found: Some(file.clone()),
        is_doubtful: false,
        folder: String::new(),
    });
    ranked.into_iter().map(|(_, path)| path).chain(further).collect()
}

/// Why files that have the right name were not used, if any were not.
pub fn refusal(file: &TraceFile, path: &str) -> Option<String> {
    let mut refusals =
        file.diagnostics.iter().filter(|diagnostic| [REFUSED.kind, WRONG_MAP.kind].contains(&&*diagnostic.kind));
    refusals
        .find(|diagnostic| diagnostic.examples.iter().any(|name| name == base_name(path)))
        .map(|diagnostic| diagnostic.text.clone())
}

/// Debuggers and `perf archive` keep files under their build ids: .build-id/ab/cdef.debug, or abcdef/elf.
fn build_ids_in(path: &str) -> [String; 2] {
    let (name, folder) = path.rsplit('/').next_tuple().unwrap_or_default();
    [folder.into(), [folder, name.trim_end_matches(".debug")].concat()]
}

/// Those that go by a build id or by their contents, and not by a name in the trace.
fn wanted_by_any_name(file: &TraceFile, offered: &[String]) -> Vec<usize> {
    let (frame_table, locations) = (&file.frame_table, file.frame_table.locations().iter());
    let as_recorded = file.metadata.source_maps.generated.iter().map(|(.., location)| location);
    let scripts = locations
        .clone()
        .chain(as_recorded)
        .filter(|location| location.declared_at.1 > 0)
        .map(|location| location.file)
        .unique();
    let maps: HashSet<_> =
        scripts.map(|script| format!("{}.map", base_name(&as_path(frame_table.text(script))))).collect();
    let has_code = !maps.is_empty() || locations.clone().any(|location| location.instruction.is_some());
    let has_kernel = frame_table.find_string(KERNEL_SYMBOLS.as_bytes()).is_some();

    let hexadecimal =
        |id: &Vec<u8>| id.iter().map(|byte| format!("{byte:02x}")).join("").trim_end_matches('0').to_owned();
    let ids: HashSet<_> = file.program_files.build_ids.values().map(hexadecimal).filter(|id| !id.is_empty()).collect();
    let is_wanted = |path: &str| {
        // One that was chosen by itself is meant for this trace.
        has_code && !path.contains('/') && !is_source_file(path)
            || maps.contains(base_name(path))
            || has_kernel && is_list_for(KERNEL_SYMBOLS, path)
            || build_ids_in(path).iter().any(|id| ids.contains(id.trim_end_matches('0')))
    };
    offered.iter().positions(|path| is_wanted(path)).collect()
}

/// Of the files that are on offer, the places of those that are worth reading. A tree of sources has many that are not.
pub fn wanted(file: &TraceFile, offered: &[String]) -> Vec<usize> {
    let (mut by_name, mut wanted) = (HashMap::<_, Vec<_>>::default(), Vec::new());
    offered.iter().enumerate().rev().for_each(|(place, path)| by_name.entry(base_name(path)).or_default().push(place));
    let named = |name: &str| by_name.get(name).into_iter().flatten().copied();
    wanted.extend(named(SYMBOL_TABLE_FILE).chain(wanted_by_any_name(file, offered)));
    for need in required(file, true) {
        let path = as_path(&need.file);
        let fit = |place: usize| common_suffix_len(&offered[place], &path);
        let best = named(base_name(&path)).map(fit).max();
        // The newest are first.
        wanted.extend(
            named(base_name(&path)).filter(|&place| need.is_binary || Some(fit(place)) == best).take(MAX_ALIKE),
        );
        wanted.extend(named(&format!("{}.debug", base_name(&path))).take(MAX_ALIKE));
        wanted.extend(file.program_files.name_of_copy.iter().flat_map(|name| named(&name(&path))).take(1));
    }
    let mut wanted = wanted.into_iter().sorted().collect_vec();
    wanted.dedup();
    wanted
}
