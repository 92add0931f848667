//! The slices that are marked on the timeline: long tasks and forced layouts.

use api::{
    events::Warning,
    trace::{Operation, TrackRole},
};
use model::{Slice, TraceFile, Track};

use crate::walk::outward;

/// As in the Long Tasks API, in nanoseconds.
pub const LONG_TASK: i64 = 50_000_000;
const MAX_DEPTH: usize = 1000;

/// Where tasks are not recorded, an entry into a script stands for one.
fn is_task(operation: Operation) -> bool {
    matches!(operation, Operation::Task | Operation::Script)
}

#[inline]
pub fn warning(file: &TraceFile, track: &Track, row: usize, index: usize, slice: &Slice) -> Option<Warning> {
    let operation = |slice: &Slice| file.frame_table.get(slice.frame).operation;
    let mut outer = outward(track.rows(), row, index).skip(1).take(MAX_DEPTH).map(|(.., slice)| operation(&slice));
    match operation(slice) {
        _ if slice.is_open() => None,
        Operation::Layout if file.stack_in_args(slice).is_some() || outer.any(|outer| outer == Operation::Script) => {
            Some(Warning::ForcedLayout)
        }
        own if is_task(own)
            && slice.duration > LONG_TASK
            && track.role == TrackRole::Interactive
            && !outer.any(is_task) =>
        {
            Some(Warning::LongTask)
        }
        _ => None,
    }
}
