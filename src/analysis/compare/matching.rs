//! Which function in one side's files is which in another's.

use std::{borrow::Cow, hash::BuildHasher};

use foldhash::{HashMap, fast::FixedState};

use crate::{
    analysis::keys::Location,
    model::{Trace, as_path, base_name},
    store::{Pace, for_each},
};

const LEAST_ADDRESS_DIGITS: usize = 4;
const LEAST_HASH_DIGITS: usize = 8;

/// `name` with an ellipsis for each address and each hash, which differ from run to run or from build to build.
pub fn steady(name: &str) -> Cow<'_, str> {
    let is_hex = |digits: &str, least| digits.len() >= least && digits.bytes().all(|it| it.is_ascii_hexdigit());
    let (mut text, mut copied, mut at) = (String::new(), 0, 0);
    for word in name.as_bytes().split(|byte| !byte.is_ascii_alphanumeric()) {
        let (start, before) = (at, &name.as_bytes()[..at]);
        at += word.len() + 1;
        let word = str::from_utf8(word).unwrap_or_default();
        let is_unsteady = match word.strip_prefix("0x") {
            Some(digits) => is_hex(digits, LEAST_ADDRESS_DIGITS),
            // Java numbers its lambdas as they are loaded.
            None if before.ends_with(b"Lambda$") => is_hex(word, 1),
            // A plain number is more likely a size or a date, unless it is a suffix or very long.
            None if word.bytes().all(|it| it.is_ascii_digit()) => {
                word.len() >= if before.ends_with(b".") { LEAST_HASH_DIGITS } else { 2 * LEAST_HASH_DIGITS }
            }
            // Rust's hashes start with an h.
            None => is_hex(word.strip_prefix('h').unwrap_or(word), LEAST_HASH_DIGITS),
        };
        if is_unsteady {
            text.extend([&name[copied..start], "…"]);
            copied = start + word.len();
        }
    }
    if copied == 0 { name.into() } else { (text + &name[copied..]).into() }
}

/// Only its line tells such a function from its neighbours.
pub fn is_anonymous(name: &str) -> bool {
    name.is_empty() || ["(anonymous)", "<anonymous>", "<lambda>"].iter().any(|it| name.starts_with(it))
}

fn hash(value: impl std::hash::Hash) -> u64 {
    FixedState::default().hash_one(value)
}

fn exactly(it: Location) -> u64 {
    hash((it.name, it.file, it.library, it.declared_at))
}

fn loosely(path: &str) -> String {
    steady(base_name(&as_path(path))).into()
}

pub struct Matcher {
    /// By the hash of a function or a path, a bit for each side that has it.
    sides: HashMap<u64, u8>,
    all_sides: u8,
    by_name_alone: bool,
}

impl Matcher {
    pub async fn new(trace: &Trace, by_name_alone: bool) -> Self {
        let (mut matcher, mut pace) =
            (Self { sides: HashMap::default(), all_sides: 0, by_name_alone }, Pace::default());
        for (id, source) in trace.sources() {
            let side = 1 << trace.seat(id).side;
            matcher.all_sides |= side;
            for_each(source.labels.ids().filter(|&it| !source.is_superseded(it)), |label| {
                let function = matcher.reduced(Location::of(&source.labels, label));
                *matcher.sides.entry(exactly(function)).or_default() |= side;
                for path in [function.file, function.library] {
                    let seen_on = matcher.sides.entry(hash(path)).or_default();
                    if std::mem::replace(seen_on, *seen_on | side) & side == 0 {
                        *matcher.sides.entry(hash((loosely(path), 0))).or_default() |= side;
                    }
                }
            });
            pace.after(source.labels.ids().len()).await;
        }
        matcher
    }

    fn reduced<'a>(&self, it: Location<'a>) -> Location<'a> {
        if self.by_name_alone { Location { file: "", library: "", declared_at: (0, 0), ..it } } else { it }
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
    /// program matches its next build under any name.
    pub fn identity(&self, function: Location) -> u64 {
        let function = self.reduced(function);
        if self.is_shared(exactly(function)) {
            return exactly(function);
        }
        let Location { name, file, library, declared_at, .. } = function;
        let home = self.shared_path(if library.is_empty() { file } else { library });
        hash((steady(name), home, is_anonymous(name).then_some(declared_at)))
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn addresses_and_hashes_go_and_other_numbers_stay() {
        for (name, steady) in [
            ("core::fmt::write::h1a2b3c4d5e6f7a8b", "core::fmt::write::…"),
            ("<Foo object at 0x7f3a5c> é", "<Foo object at …> é"),
            ("App$$Lambda$42/0x0000000800c03000.run", "App$$Lambda$…/….run"),
            ("parse.llvm.1234567890123", "parse.llvm.…"),
            ("main.3f2a9c1d.js", "main.….js"),
            ("sha256 worker 33554432 0x10 decade", "sha256 worker 33554432 0x10 decade"),
        ] {
            assert_eq!(super::steady(name), steady);
        }
    }
}
