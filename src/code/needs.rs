//! The binaries and source files that a trace's frames are in.

use std::rc::Rc;

use foldhash::{HashMap, HashSet};

use crate::{
    model::{File, Source, StringId, as_path, base_name, likeness},
    store::sorted_by,
};

/// Of files that fit a path equally well, no more than this are read.
const MOST_ALIKE: usize = 4;

pub struct Need {
    /// As the trace has it.
    pub file: String,
    pub is_binary: bool,
    pub found: Option<Rc<File>>,
    /// The file that was found fits another of the trace's just as well.
    pub is_doubtful: bool,
    folder: String,
}

impl Need {
    pub fn is(&self, file: &str, folder: &str) -> bool {
        (&*self.file, &*self.folder) == (file, folder)
    }
}

/// Binaries first, and then by name.
pub fn needs(source: &Source) -> Vec<Need> {
    let (labels, mut distinct) = (&source.labels, HashSet::default());
    for site in labels.ids().filter(|&id| !source.is_superseded(id)).map(|id| labels.site(id)) {
        let folder = site.instruction.map_or(StringId::EMPTY, |it| it.folder);
        distinct.extend(site.instruction.map(|it| (it.binary, folder, true)));
        distinct.extend((site.file != StringId::EMPTY && site.line > 0).then_some((site.file, folder, false)));
    }
    let need = |(file, folder, is_binary): (StringId, StringId, bool)| {
        let [file, folder] = [file, folder].map(|text| labels.text(text).to_owned());
        Need { file, is_binary, found: None, is_doubtful: false, folder }
    };
    let rank = |it: &'_ Need| (!it.is_binary, base_name(&as_path(&it.file)).to_owned());
    let ranked = distinct.into_iter().map(need).map(|it| (rank(&it), it)).collect();
    let mut ranked = sorted_by(ranked, |a, b| (&a.0, &a.1.file, &a.1.folder).cmp(&(&b.0, &b.1.file, &b.1.folder)));
    for namesakes in ranked.chunk_by_mut(|a, b| a.0 == b.0) {
        let paths: Vec<_> = namesakes.iter().map(|it| as_path(&it.1.file).into_owned()).collect();
        for ((_, need), path) in namesakes.iter_mut().zip(&paths) {
            if need.is_binary {
                need.found = source.files.binary(path, &need.folder).cloned();
            } else if let Some((file, fit)) = source.files.source(path, &need.folder) {
                let rival = paths.iter().filter(|&other| other != path).map(|other| likeness(other, &file.path)).max();
                (need.found, need.is_doubtful) = ((rival <= Some(fit)).then(|| file.clone()), rival == Some(fit));
            }
        }
    }
    ranked.into_iter().map(|it| it.1).collect()
}

/// Of the files that are on offer, the places of those that are worth reading. A tree of sources has many that are not.
pub fn wanted(source: &Source, offered: &[String]) -> Vec<usize> {
    let (mut by_name, mut wanted) = (HashMap::<_, Vec<_>>::default(), Vec::new());
    offered.iter().enumerate().rev().for_each(|(place, path)| by_name.entry(base_name(path)).or_default().push(place));
    let named = |name: &str| by_name.get(name).into_iter().flatten().copied();
    wanted.extend(named(super::SYMBOL_TABLE_FILE));
    for need in needs(source) {
        let path = as_path(&need.file);
        let fit = |place: usize| likeness(&offered[place], &path);
        let best = named(base_name(&path)).map(fit).max();
        // The newest are first.
        wanted.extend(
            named(base_name(&path)).filter(|&place| need.is_binary || Some(fit(place)) == best).take(MOST_ALIKE),
        );
        wanted.extend(source.files.name_of_copy.iter().flat_map(|name| named(&name(&path))).take(1));
    }
    let mut wanted = sorted_by(wanted, Ord::cmp);
    wanted.dedup();
    wanted
}
