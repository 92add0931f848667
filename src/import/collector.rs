//! The track of a runtime's garbage collector.

use api::trace::{Interval, Operation};
use model::{ArgsId, Builder, Category, Event, RecordedId};

/// `operation` says whether it is a whole collection, or a time in which the program is stopped.
pub(crate) fn report(
    process: RecordedId,
    operation: Operation,
    interval: Interval,
    args: Option<ArgsId>,
    offset: u64,
    builder: &mut Builder,
) {
    // A pause can outlast its collection, so each kind has a track.
    let (place, track, name, category) = match operation {
        Operation::Pause => (u32::MAX - 1, "Pauses", "Pause", Category::PAUSE),
        _ => (u32::MAX, "Garbage collector", "Collection", Category::RUNTIME_GC),
    };
    let (thread, track) = (builder.thread(process, RecordedId::Nth(place)), builder.frame_table.intern_string(track));
    builder.name_thread(thread, track);
    builder.mark_thread_as_async(thread);
    let frame = builder.frame_table.in_category(name, category);
    builder.frame_table.set_operation(frame, operation);
    builder.slice(thread, Event { time: interval.start, frame, args, offset }, Some(interval.end));
    builder.tally.timed += 1;
}
