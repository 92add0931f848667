//! Which function in one side's files is which in another's.

use std::{borrow::Cow, hash::BuildHasher};

use api::{query::AggregateQuery, trace::base_name};
use foldhash::{HashMap, fast::FixedState};
use model::{Trace, as_path};
use store::{YieldBudget, for_each};

use super::{location::KeyLocation, minified::MinifiedScripts};
use crate::{
    aggregate::sides::matches_loosely,
    compare::names::{common_name, is_anonymous, steady, without_step_numbers},
};

fn hash(value: impl std::hash::Hash) -> u64 {
    FixedState::default().hash_one(value)
}

fn exactly(location: KeyLocation) -> u64 {
    hash((location.name, location.file, location.library, location.declared_at))
}

fn loosely(path: &str) -> String {
    steady(base_name(&as_path(path))).into()
}

/// What the sides of a comparison are, which decides how far names may differ and still match.
#[derive(Clone, Copy, PartialEq)]
pub enum Matching {
    Exact,
    /// Ranges of the same files, so only step numbers differ.
    Ranges,
    Files,
}

impl Matching {
    pub fn of(query: &AggregateQuery, trace: &Trace) -> Self {
        match &query.comparison {
            _ if matches_loosely(query, trace) => Self::Files,
            Some(comparison) if !comparison.pinned.is_empty() && !comparison.is_exact => Self::Ranges,
            _ => Self::Exact,
        }
    }
}

pub struct Matcher {
    matching: Matching,
    /// By the hash of a function or a path, a bit for each side that has it.
    sides: HashMap<u64, u8>,
    all_sides: u8,
    by_name_alone: bool,
    pub minified: MinifiedScripts,
}

impl Matcher {
    pub async fn new(trace: &Trace, matching: Matching, by_name_alone: bool) -> Self {
        let (mut matcher, mut budget) = (
            Self {
                matching,
                sides: HashMap::default(),
                all_sides: 0,
                by_name_alone,
                minified: MinifiedScripts::default(),
            },
            YieldBudget::default(),
        );
        for (id, file) in trace.files().filter(|_| matching == Matching::Files) {
            let side = 1 << trace.alignment(id).side;
            matcher.all_sides |= side;
            for_each(file.frame_table.ids().filter(|&frame_id| !file.is_superseded(frame_id)), |frame| {
                let function = matcher.reduced(KeyLocation::of(&file.frame_table, frame));
                *matcher.sides.entry(exactly(function)).or_default() |= side;
                for path in [function.file, function.library] {
                    let seen_on = matcher.sides.entry(hash(path)).or_default();
                    if std::mem::replace(seen_on, *seen_on | side) & side == 0 {
                        *matcher.sides.entry(hash((loosely(path), 0))).or_default() |= side;
                    }
                }
            });
            budget.after(file.frame_table.ids().len()).await;
        }
        if matching == Matching::Files && !by_name_alone {
            matcher.minified = MinifiedScripts::of(trace);
        }
        matcher
    }

    fn reduced<'a>(&self, location: KeyLocation<'a>) -> KeyLocation<'a> {
        if self.by_name_alone {
            KeyLocation { file: "", library: "", declared_at: (0, 0), ..location }
        } else {
            location
        }
    }

    fn is_shared(&self, hash: u64) -> bool {
        self.sides.get(&hash) == Some(&self.all_sides)
    }

    /// As much of a path as all sides have: the whole, its last name, or none.
    pub fn shared_path<'a>(&self, path: &'a str) -> Option<Cow<'a, str>> {
        if self.is_shared(hash(path)) {
            return Some(path.into());
        }
        Some(loosely(path)).filter(|name| self.is_shared(hash((name, 0)))).map(Cow::from)
    }

    /// Equal for functions that match. One that all sides have as it is matches only itself. Others go by their
    /// library, or else their file, and their name. Libraries and files that not all sides have count as one, so a
    /// program matches its next build under any name. None if it can match no other.
    pub fn identity(&self, function: KeyLocation) -> Option<u64> {
        let function = self.reduced(function);
        if self.matching == Matching::Ranges {
            let name = without_step_numbers(function.name);
            return (name != function.name).then(|| exactly(KeyLocation { name: &name, ..function }));
        } else if self.minified.is_unmatched(function) {
            return None;
        } else if self.is_shared(exactly(function)) {
            return Some(exactly(function));
        }
        let KeyLocation { name, file, library, declared_at, .. } = function;
        let home = self.shared_path(if library.is_empty() { file } else { library });
        Some(hash((
            common_name(name),
            home,
            (is_anonymous(name) || self.minified.has(function)).then_some(declared_at),
        )))
    }
}
