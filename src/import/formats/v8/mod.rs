//! V8's profiles: `.cpuprofile` in both its forms, and the sampling heap profile, which is the same tree.

mod coverage;
mod profile;
mod stream;
mod tree;

use json::Cursor;

use self::stream::ProfileFile;
pub(crate) use self::{coverage::Coverage, profile::Profile};
use crate::{
    head::contains,
    json_stream::JsonStream,
    reader::{Format, Syntax},
};

pub const FORMAT: Format = Format {
    name: "cpuprofile",
    title: "a V8 .cpuprofile",
    syntax: Syntax::Json,
    sniff,
    reader: JsonStream::<ProfileFile>::reader,
    split: None,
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
