//! Fuzzes the parser that `PARSER` names: a format, `filter` or `view`.

#![no_main]

#[path = "../engine/fuzzing.rs"]
mod fuzzing;
#[expect(dead_code, reason = "most of it is for the engine's tests")]
#[path = "../engine/support.rs"]
mod support;

use std::sync::LazyLock;

use libfuzzer_sys::{Corpus, fuzz_target};

static PARSER: LazyLock<String> = LazyLock::new(|| std::env::var("PARSER").expect("PARSER names a parser"));

fuzz_target!(|bytes: &[u8]| -> Corpus {
    match PARSER.as_str() {
        "filter" => fuzzing::filter(bytes),
        "sql" => fuzzing::sql(bytes),
        "view" => fuzzing::view(bytes),
        // So that its time goes to this format alone.
        format if fuzzing::file(bytes).is_some_and(|found| found != format) => return Corpus::Reject,
        _ => {}
    }
    Corpus::Keep
});
