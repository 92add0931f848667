//! Moves of the selection that wait for the worker.

use std::collections::VecDeque;

use api::{search::Direction, trace::EventId};
use leptos::prelude::*;

#[derive(Clone, Copy)]
pub enum Move {
    /// To an event that the user can see.
    Click(EventId),
    Fit(EventId),
    /// To one that may be out of view, as with all below.
    To(EventId),
    /// From a list, which stays in view.
    Listed(EventId),
    Neighbour(Direction),
    /// To the next row up or down that has something at the selection's time or, on another track, in view.
    Row(Direction),
    Flow(Direction),
    /// From the selection, or else from the edge of the window.
    Match(Direction),
}

#[derive(Default)]
pub struct MoveQueue {
    /// The first is under way.
    pub queue: VecDeque<Move>,
    /// Counts the times that the queue was cancelled.
    pub epoch: u32,
}

#[derive(Clone, Copy, Default)]
pub struct Moves {
    pub pending: StoredValue<MoveQueue>,
}

impl Moves {
    pub fn cancel(self) {
        self.pending.update_value(|pending| {
            *pending = MoveQueue { queue: VecDeque::new(), epoch: pending.epoch.wrapping_add(1) }
        });
    }
}
