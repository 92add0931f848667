//! A minifier hands out its short names in order, so in two builds one name is seldom one function.

use api::trace::base_name;
use foldhash::HashSet;
use model::{Trace, as_path};

use super::location::KeyLocation;
use crate::compare::names::is_anonymous;

const MAX_NAME_LEN: usize = 2;
/// No one writes a function with such a name this far into a line.
const MIN_COLUMN: u32 = 150;

#[derive(Default)]
pub struct MinifiedScripts {
    paths: HashSet<String>,
    /// The name of one, if the sides have different builds.
    pub differing: Option<String>,
}

fn has_generated_name(function: KeyLocation) -> bool {
    (function.name.len() <= MAX_NAME_LEN || is_anonymous(function.name)) && function.declared_at.1 > 0
}

impl MinifiedScripts {
    pub fn of(trace: &Trace) -> Self {
        let functions = || {
            trace.files().flat_map(|(id, file)| {
                let all = file
                    .frame_table
                    .ids()
                    .map(move |frame| (trace.alignment(id).is_baseline, KeyLocation::of(&file.frame_table, frame)));
                all.filter(|&(_, function)| has_generated_name(function) && !is_anonymous(function.name))
            })
        };
        let paths: HashSet<String> = functions()
            .filter(|(_, function)| function.declared_at.1 >= MIN_COLUMN)
            .map(|(_, function)| function.file.into())
            .collect();
        let (mut sides, mut example) = ([(); 2].map(|()| HashSet::default()), None);
        for (is_baseline, function) in functions().filter(|(_, function)| paths.contains(function.file)) {
            sides[usize::from(is_baseline)].insert((function.name, function.declared_at));
            example.get_or_insert(function.file);
        }
        // Two runs of one build are sampled in much the same functions.
        let is_one_build = 4 * sides[0].intersection(&sides[1]).count() >= 3 * sides[0].len().min(sides[1].len());
        Self { paths, differing: example.filter(|_| !is_one_build).map(|path| base_name(&as_path(path)).into()) }
    }

    pub fn has(&self, function: KeyLocation) -> bool {
        has_generated_name(function) && self.paths.contains(function.file)
    }

    pub fn is_unmatched(&self, function: KeyLocation) -> bool {
        self.differing.is_some() && self.has(function)
    }
}
