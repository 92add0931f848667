//! The binaries and source files that a trace's frames are in.

use itertools::Itertools;
use std::rc::Rc;

use api::trace::base_name;
use foldhash::{HashMap, HashSet};
use model::{ProgramFile, StringId, TraceFile, as_path, common_suffix_len};

use crate::table::SYMBOL_TABLE_FILE;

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
    let (frame_table, mut distinct) = (&source.frame_table, HashSet::default());
    for location in frame_table.ids().filter(|&id| !source.is_superseded(id)).map(|id| frame_table.location(id)) {
        let folder = location.instruction.map_or(StringId::EMPTY, |instruction| instruction.folder);
        distinct.extend(location.instruction.map(|instruction| (instruction.binary, folder, true)));
        distinct.extend((location.file != StringId::EMPTY && location.line > 0).then_some((
            location.file,
            folder,
            false,
        )));
    }
    let need = |(file, folder, is_binary): (StringId, StringId, bool)| {
        let [file, folder] = [file, folder].map(|text| frame_table.text(text).to_owned());
        RequiredFile { file, is_binary, found: None, is_doubtful: false, folder }
    };
    let rank = |need: &'_ RequiredFile| (!need.is_binary, base_name(&as_path(&need.file)).to_owned());
    let ranked = distinct.into_iter().map(need).map(|need| (rank(&need), need));
    let mut ranked =
        ranked.sorted_by(|a, b| (&a.0, &a.1.file, &a.1.folder).cmp(&(&b.0, &b.1.file, &b.1.folder))).collect_vec();
    for same_named in ranked.chunk_by_mut(|a, b| a.0 == b.0) {
        let paths: Vec<_> = same_named.iter().map(|(_, need)| as_path(&need.file).into_owned()).collect();
        for ((_, need), path) in same_named.iter_mut().zip(&paths) {
            if need.is_binary {
                need.found = source.program_files.binary(path, &need.folder).cloned();
            } else if let Some((file, fit)) = source.program_files.source(path, &need.folder) {
                let competitor =
                    paths.iter().filter(|&other| other != path).map(|other| common_suffix_len(other, &file.path)).max();
                (need.found, need.is_doubtful) =
                    ((competitor <= Some(fit)).then(|| file.clone()), competitor == Some(fit));
            }
        }
    }
    ranked.into_iter().map(|(_, path)| path).collect()
}

/// Of the files that are on offer, the places of those that are worth reading. A tree of sources has many that are not.
pub fn wanted(file: &TraceFile, offered: &[String]) -> Vec<usize> {
    let (mut by_name, mut wanted) = (HashMap::<_, Vec<_>>::default(), Vec::new());
    offered.iter().enumerate().rev().for_each(|(place, path)| by_name.entry(base_name(path)).or_default().push(place));
    let named = |name: &str| by_name.get(name).into_iter().flatten().copied();
    wanted.extend(named(SYMBOL_TABLE_FILE));
    for need in required_files(file) {
        let path = as_path(&need.file);
        let fit = |place: usize| common_suffix_len(&offered[place], &path);
        let best = named(base_name(&path)).map(fit).max();
        // The newest are first.
        wanted.extend(
            named(base_name(&path)).filter(|&place| need.is_binary || Some(fit(place)) == best).take(MAX_ALIKE),
        );
        wanted.extend(file.program_files.name_of_copy.iter().flat_map(|name| named(&name(&path))).take(1));
    }
    let mut wanted = wanted.into_iter().sorted().collect_vec();
    wanted.dedup();
    wanted
}
