//! How a pass over the events tells of each one that it keeps.

use api::trace::EventId;

use crate::keys::table::KeyId;

/// The row that a sample is said to be in.
pub const SAMPLES_ROW: u32 = u32::MAX;

/// An event that is kept.
#[derive(Clone, Copy)]
pub struct ObservedEvent {
    pub id: EventId,
    /// From the start of the trace.
    pub start: i64,
    /// A slice's time in the range, or a sample's weight in the first metric.
    pub weight: f64,
    /// The row of a table that it counts as a call of, if it is a slice.
    pub call_of: Option<KeyId>,
    pub side: usize,
}

pub struct Observer<'a> {
    /// It hears of the events of each row in order.
    pub see: &'a mut dyn FnMut(ObservedEvent),
    /// Without them, the keys get the same ids as with no observer.
    pub with_instants: bool,
}
