//! A preview for a reader that holds back its events until the end. It is made from an even sample of them.

use api::trace::MAX_TIME;
use model::{Builder, Event, RecordedId};
use store::InOrder;

pub const MAX_MOMENTS: usize = 20_000;

/// Each moment has the name of a track, a time, and what was going on then, which is drawn until the track's next. If
/// that is empty, nothing was.
pub fn outline<'a>(moments: impl Iterator<Item = (String, i64, &'a str)>) -> Builder {
    let mut builder = Builder::default();
    let moments = moments.filter(|moment| moment.1.abs() <= MAX_TIME).map(|(track, time, name)| {
        let track = builder.frame_table.intern_string(&track);
        let thread = builder.thread(RecordedId::Nth(0), RecordedId::Text(track));
        builder.name_thread(thread, track);
        (thread, time, name)
    });
    let moments: Vec<_> = moments.in_order_by(|a, b| (a.0, a.1).cmp(&(b.0, b.1))).collect();
    let (process, name) = (builder.process(RecordedId::Nth(0)), builder.frame_table.intern_string("Preview"));
    builder.name_process(process, name);
    for &[(thread, time, name), (next_thread, end, _)] in moments.array_windows() {
        if thread == next_thread && !name.is_empty() {
            let frame = builder.frame_table.named(name, "", None);
            builder.slice(thread, Event { time, frame, args: None, offset: 0 }, Some(end));
        }
    }
    builder
}
