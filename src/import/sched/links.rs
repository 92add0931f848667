//! Links as they are met. Only at the end is it known which tracks they join, and which wakes were hand-overs.

use foldhash::HashMap;

use crate::{
    model::{Builder, History, Link, LinkKind},
    store::{Packed, field_enum, for_each, record},
};

/// A waker that leaves its CPU sooner than this has handed over.
const LONGEST_HAND_OVER: i64 = 100_000;

/// A moment in a slice of a thread or a device, each counted among its own kind.
#[derive(Clone, Copy)]
pub struct Anchor {
    pub owner: u32,
    /// None for a thread.
    pub lane: Option<u32>,
    pub index: u32,
    pub time: i64,
}

record! {
    struct Staged {
        from_time: i64,
        from_owner: u32,
        from_lane: Option<u32>,
        from_index: u32,
        to_time: i64,
        to_owner: u32,
        to_lane: Option<u32>,
        to_index: u32,
        reason: Reason,
    }
}

field_enum! {
    pub Reason {
        Wake,
        HandOver,
        Fork,
        Exec,
        Request,
        /// A request waited for the one before it.
        Turn,
        Reply,
    }
}

impl Reason {
    fn name_and_kind(self) -> (&'static str, LinkKind) {
        match self {
            Self::Wake => ("wake", LinkKind::Wake),
            Self::HandOver => ("hand-over", LinkKind::HandOver),
            Self::Fork => ("fork", LinkKind::Birth),
            Self::Exec => ("exec", LinkKind::Birth),
            Self::Request => ("request", LinkKind::Io),
            Self::Turn => ("turn", LinkKind::Io),
            Self::Reply => ("reply", LinkKind::Io),
        }
    }
}

#[derive(Default)]
pub struct Links(Packed<Staged>);

impl Links {
    #[inline]
    pub fn add(&mut self, from: Anchor, to: Anchor, reason: Reason) {
        let Anchor { owner: from_owner, lane: from_lane, index: from_index, time: from_time } = from;
        let Anchor { owner: to_owner, lane: to_lane, index: to_index, time: to_time } = to;
        self.0.push(Staged {
            from_time,
            from_owner,
            from_lane,
            from_index,
            to_time,
            to_owner,
            to_lane,
            to_index,
            reason,
        });
    }

    /// The devices' tracks are numbered after the threads'.
    pub fn finish(self, threads: &[History], builder: &mut Builder) {
        let mut labels = HashMap::default();
        let track = |owner: u32, lane: Option<u32>| owner + lane.map_or(0, |_| threads.len() as u32);
        for_each(self.0.seal().iter(), |it| {
            let has_left = || {
                let run = threads[it.from_owner as usize].row().slices.at(it.from_index as usize);
                !run.is_unfinished() && run.end() - it.from_time < LONGEST_HAND_OVER
            };
            let reason = if it.reason == Reason::Wake && has_left() { Reason::HandOver } else { it.reason };
            let (name, kind) = reason.name_and_kind();
            let label = *labels.entry(reason as u8).or_insert_with(|| builder.labels.named(name, "", None));
            builder.finished_link(Link {
                from_time: it.from_time,
                to_time: it.to_time,
                label,
                kind,
                from_track: track(it.from_owner, it.from_lane),
                from_row: it.from_lane.unwrap_or(0),
                from_index: it.from_index,
                to_track: track(it.to_owner, it.to_lane),
                to_row: it.to_lane.unwrap_or(0),
                to_index: it.to_index,
            });
        });
    }
}
