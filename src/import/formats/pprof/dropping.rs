//! A profile's `drop_frames` and `keep_frames`, with which heap profilers hide the allocator's own functions.

use api::trace::Diagnostic;
use model::{Builder, DiagnosticKind};
use regex_lite::Regex;

const BAD_PATTERN: DiagnosticKind = DiagnosticKind::warning(
    "drop-frames",
    "The file's pattern for the frames to drop is not a regular expression that Spanloom reads. All frames are shown.",
);

pub struct Dropping {
    drop: Regex,
    keep: Option<Regex>,
}

impl Dropping {
    /// None if nothing is to be dropped.
    pub fn new(drop: &str, keep: &str, builder: &mut Builder) -> Option<Self> {
        let whole = |pattern: &str| (!pattern.is_empty()).then(|| Regex::new(&format!("^(?:{pattern})$"))).transpose();
        let (Ok(drop), Ok(keep)) = (whole(drop), whole(keep)) else {
            builder.diagnostics.add(&BAD_PATTERN, Diagnostic::NO_OFFSET, "");
            return None;
        };
        Some(Self { drop: drop?, keep })
    }

    pub fn drops(&self, name: &str) -> bool {
        // PowerPC symbols start with a dot.
        let name = without_parameters(name.strip_prefix('.').unwrap_or(name));
        self.drop.is_match(name) && !self.keep.as_ref().is_some_and(|keep| keep.is_match(name))
    }
}

fn without_parameters(name: &str) -> &str {
    let starts_parameters = |&at: &usize| {
        let (before, rest) = name.split_at(at);
        at > 0
            && !rest.starts_with("(anonymous namespace)")
            && !(before.ends_with("operator") && rest.starts_with("()"))
    };
    &name[..name.match_indices('(').map(|(at, _)| at).find(starts_parameters).unwrap_or(name.len())]
}
