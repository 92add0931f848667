//! When each thread is busy, and how many are.

use api::trace::{Interval, TrackId};
use store::for_each;

use super::{levels::Levels, thread::Waiting};

pub struct Thread {
    pub first: TrackId,
    /// The track that says best what it did.
    pub telling: TrackId,
    pub levels: Levels,
    pub waiting: Waiting,
    pub is_coordinator: bool,
}

#[derive(Default)]
pub struct Occupancy {
    /// In the order of their tracks.
    pub threads: Vec<Thread>,
    pub all: Levels,
    pub peak: u32,
    pub waits: Vec<String>,
}

impl Occupancy {
    /// A coordinator waits for other threads, and is hardly ever busy beside them. Threads that take turns at a lock
    /// are like that too, so a wait that is known only by its name needs several others at work at once.
    pub fn find_coordinators(&mut self) {
        /// It is busy beside others for no more than one part in this many.
        const PARTS: i64 = 10;
        let mut alone = vec![0; self.threads.len()];
        let serial = self.all.within(Interval::ALL).filter(|(_, level)| level.count == 1);
        for_each(serial, |(part, level)| alone[level.threads as usize] += part.duration());
        for (thread, alone) in self.threads.iter_mut().zip(alone) {
            let (busy, Waiting { for_workers, other }) = (thread.levels.area_until(Interval::ALL.end), thread.waiting);
            let beside_others = (busy - alone).saturating_mul(PARTS);
            thread.is_coordinator =
                for_workers > beside_others || self.peak > 1 && other > 0 && other.min(busy) >= beside_others;
        }
    }
}
