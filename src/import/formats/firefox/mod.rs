//! The Firefox Profiler's two formats, in all their versions since tables came in.
//!
//! Gecko writes a profile for each process, with tables as rows. A processed profile has all threads, and tables as
//! columns. Tables and columns have moved over the versions, so each is taken from wherever it is found.

mod contents;
mod counters;
mod markers;
mod network;
mod process;
mod profile;
mod samples;
mod slabs;
mod stacks;
mod stream;
mod table;

use json::Cursor;

use self::stream::ProfileFile;
use crate::{
    head::contains_quoted,
    json_stream::{JsonStream, Visitor},
    reader::{Format, Syntax},
    whole::Whole,
};

pub const FORMAT: Format = Format {
    name: "firefox",
    title: "a Firefox profile",
    syntax: Syntax::Json,
    sniff,
    reader: JsonStream::<ProfileFile>::reader,
    split: None,
};
pub const SLABS_FORMAT: Format = Format {
    syntax: Syntax::Binary,
    sniff: slabs::sniff,
    reader: || {
        Whole::reader(|bytes, builder| {
            JsonStream::new(ProfileFile::default(), 0).end(&slabs::to_json(bytes, builder), builder).finish(builder)
        })
    },
    ..FORMAT
};

/// The list of libraries may be so long that the head shows no other key.
fn sniff(head: &[u8]) -> bool {
    let keys = Cursor::new(head).keys();
    let has = |key: &str| keys.contains(&key.as_bytes());
    let mentions = |key| contains_quoted(head, key);
    (has("libs") || has("meta") || has("profile") || has("threads"))
        && ["breakpadId", "preprocessedProfileVersion", "markerSchema", "stackTable"].into_iter().any(mentions)
}
