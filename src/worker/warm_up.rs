//! Imports a made-up trace while the user is still choosing a file.
//!
//! A browser optimises wasm only where it has seen it run. Without this, a load would spend its first few
//! tenths of a second in slow code, beside the compiler. All workers of a page share the optimised code.

use std::fmt::Write;

use analysis::trace_info::trace_info;
use api::protocol::{decode, encode};
use gloo::timers::future::TimeoutFuture;
use import::{Chunk, Decompressor, Format, Importer};
use model::Trace;

const ROUNDS: usize = 12;
/// In milliseconds. A viewer that is given a file at once has no use for this.
const DELAY: u32 = 150;

fn text() -> String {
    let mut text = String::new();
    for n in 0..2500 {
        let (time, late) = (1_700_000_000_000_000_u64 + 10 * n, 1_700_000_000_000_005 + 10 * n);
        _ = write!(
            text,
            r#"{{"ph":"X","name":"a name that is longer than most of them {}","tid":1,"ts":{late}.125,"dur":1.250}},
               {{"ph":"X","name":"outer","tid":1,"ts":{time},"dur":9,"args":{{"id":{n},"shape":[1,2]}}}},
               {{"ph":"s","id":{n},"tid":1,"ts":{time}}},{{"ph":"f","id":{n},"tid":2,"ts":{time},"bp":"e"}},
               {{"ph":"B","name":"pair","tid":2,"ts":{time}}},{{"ph":"E","name":"pair","tid":2,"ts":{late}}},"#,
            n % 10
        );
    }
    text
}

async fn round(text: &[u8]) -> Option<()> {
    let mut importer = Importer::new(Format::TRACE_EVENT);
    let chunk = Chunk::of_format(Format::TRACE_EVENT.name, text, 0, crate::modules::registry).await;
    importer.push_chunk(decode(&encode(&chunk))?).ok()?;
    std::hint::black_box(trace_info(&Trace::new(String::new(), importer.finish(Decompressor::default()).ok()?)));
    Some(())
}

pub async fn warm_up(is_wanted: impl Fn() -> bool) {
    TimeoutFuture::new(DELAY).await;
    let text = std::cell::LazyCell::new(text);
    for _ in (0..ROUNDS).take_while(|_| is_wanted()) {
        round(text.as_bytes()).await;
        TimeoutFuture::new(0).await;
    }
}
