//! A minifier hands out its short names in order, so in two builds one name is seldom one function.

use api::trace::base_name;
use foldhash::{HashMap, HashSet};
use model::Trace;

use super::location::KeyLocation;
use crate::compare::names::is_anonymous;

const MAX_NAME_LEN: usize = 3;
/// No one writes a function with a shorter name than that this far into a line.
const MIN_COLUMN: u32 = 150;

#[derive(Default)]
pub struct MinifiedScripts {
    /// By its file name, whether the sides have different builds of a script.
    differs: HashMap<String, bool>,
}

fn has_generated_name(function: KeyLocation) -> bool {
    (function.name.len() <= MAX_NAME_LEN || is_anonymous(function.name)) && function.declared_at.1 > 0
}

impl MinifiedScripts {
    pub fn of(trace: &Trace) -> Self {
        let mut scripts = HashMap::<_, [HashSet<_>; 2]>::default();
        for (id, file) in trace.files() {
            let functions = file.frame_table.ids().map(|frame| KeyLocation::of(&file.frame_table, frame));
            for function in functions.filter(|&function| has_generated_name(function) && !is_anonymous(function.name)) {
                let sides = scripts.entry(base_name(function.file)).or_default();
                sides[usize::from(trace.alignment(id).is_baseline)].insert((function.name, function.declared_at));
            }
        }
        scripts.retain(|_, sides| {
            sides.iter().flatten().any(|(name, (_, column))| name.len() < MAX_NAME_LEN && *column >= MIN_COLUMN)
        });
        // Two runs of one build are sampled in much the same functions.
        let differs = |[own, baseline]: [HashSet<_>; 2]| {
            4 * own.intersection(&baseline).count() < 3 * own.len().min(baseline.len()).max(1)
        };
        Self { differs: scripts.into_iter().map(|(script, sides)| (script.into(), differs(sides))).collect() }
    }

    fn differs(&self, function: KeyLocation) -> Option<bool> {
        has_generated_name(function).then(|| self.differs.get(base_name(function.file)).copied())?
    }

    pub fn has(&self, function: KeyLocation) -> bool {
        self.differs(function).is_some()
    }

    pub fn is_unmatched(&self, function: KeyLocation) -> bool {
        self.differs(function) == Some(true)
    }
}
