//! Flows as they are met. Only at the end is it known which tracks they join, and which wakeups were synchronous.

use api::trace::FlowKind;
use foldhash::HashMap;
use model::{Builder, Flow, ThreadStates};
use store::{Packed, field_enum, for_each, record};

/// A waker that leaves its CPU sooner than this has handed over.
const MAX_SYNC_WAKEUP_TIME: i64 = 100_000;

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
        Wakeup,
        SyncWakeup,
        Fork,
        Exec,
        Request,
        /// A request waited for the one before it.
        NextRequest,
        Reply,
    }
}

impl Reason {
    fn name_and_kind(self) -> (&'static str, FlowKind) {
        match self {
            Self::Wakeup => ("wakeup", FlowKind::Wakeup),
            Self::SyncWakeup => ("synchronous wakeup", FlowKind::SyncWakeup),
            Self::Fork => ("fork", FlowKind::Fork),
            Self::Exec => ("exec", FlowKind::Fork),
            Self::Request => ("request", FlowKind::Io),
            Self::NextRequest => ("next request", FlowKind::Io),
            Self::Reply => ("reply", FlowKind::Io),
        }
    }
}

#[derive(Default)]
pub struct SchedFlows(Packed<Staged>);

impl SchedFlows {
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
    pub fn finish(self, threads: &[ThreadStates], builder: &mut Builder) {
        let mut frames = HashMap::default();
        let track = |owner: u32, lane: Option<u32>| owner + lane.map_or(0, |_| threads.len() as u32);
        for_each(self.0.seal().iter(), |staged| {
            let has_left = || {
                let run = threads[staged.from_owner as usize].row().slices.at(staged.from_index as usize);
                !run.is_unfinished() && run.end() - staged.from_time < MAX_SYNC_WAKEUP_TIME
            };
            let reason = if staged.reason == Reason::Wakeup && has_left() { Reason::SyncWakeup } else { staged.reason };
            let (name, kind) = reason.name_and_kind();
            let frame = *frames.entry(reason as u8).or_insert_with(|| builder.frame_table.named(name, "", None));
            builder.finished_flow(Flow {
                from_time: staged.from_time,
                to_time: staged.to_time,
                frame,
                kind,
                from_track: track(staged.from_owner, staged.from_lane),
                from_row: staged.from_lane.unwrap_or(0),
                from_index: staged.from_index,
                to_track: track(staged.to_owner, staged.to_lane),
                to_row: staged.to_lane.unwrap_or(0),
                to_index: staged.to_index,
            });
        });
    }
}
