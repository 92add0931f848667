//! V8's profiles: `.cpuprofile` in both its forms, and the sampling heap profile, which is the same tree.

mod coverage;
mod profile;
mod tree;

use json::Cursor;
use model::Builder;

pub(crate) use self::{coverage::Coverage, profile::Profile};
use crate::{
    endings::{refuse_if_empty, report_ending},
    error::ImportError,
    head::contains,
    reader::{Format, Syntax},
    whole::Whole,
};

pub const FORMAT: Format = Format {
    name: "cpuprofile",
    title: "a V8 .cpuprofile",
    syntax: Syntax::Json,
    sniff,
    reader: || Whole::reader(read),
};

/// Any of its lists may be so long that the head shows no other key.
fn sniff(head: &[u8]) -> bool {
    let keys = Cursor::new(head).keys();
    let has = |key: &str| keys.contains(&key.as_bytes());
    !has("traceEvents")
        && ((has("nodes") || has("head")) && contains(head, "\"functionName\"")
            || has("timeDeltas")
            || has("samples") && (has("startTime") || has("endTime")) && !contains(head, "\"sf\""))
}

fn read(text: &[u8], builder: &mut Builder) -> Result<(), ImportError> {
    let (mut profile, mut cursor) = (Profile::default(), Cursor::new(text));
    let outcome = profile.read(&mut cursor, builder);
    report_ending(outcome, cursor, builder);
    let thread = builder.lone_thread(0, "JavaScript");
    profile.report(thread, &mut Coverage::default(), builder);
    refuse_if_empty(builder, ImportError::NoSamples)
}
