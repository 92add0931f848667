//! The kinds of time that a thread's life is divided into.

use api::{
    trace::{CauseKind, Color, ThreadState},
    waits::TimeBreakdownRow,
};
use model::{Slice, TraceFile};

use super::chains::{ChainStep, CpuOwner, ThreadStep};

#[derive(Clone, Copy, PartialEq)]
pub enum TimeCategory {
    Sampled,
    Unsampled,
    Queued,
    Overhead,
    ThreadRunning,
    ThreadQueued,
    Disk,
    DiskQueue,
    Network,
    Timer,
    Interrupt,
    NoWake,
    OpenRun,
    FirstSleep,
    LastSleep,
    Lost,
}

const LINES: [(&str, Color); TimeCategory::Lost as usize + 1] = [
    ("Running, sampled", Color::GREEN),
    ("Running, not sampled", Color::GREEN),
    ("Runnable, behind other threads", ThreadState::Runnable.color()),
    ("Runnable, while its CPU was idle", ThreadState::Runnable.color()),
    ("Blocked on a running thread", Color::BLUE),
    ("Blocked on a thread that had no CPU", Color::PURPLE),
    ("Blocked on a disk", CauseKind::Disk.color()),
    ("Blocked in a disk's queue", CauseKind::Disk.color()),
    ("Blocked on the network", CauseKind::Network.color()),
    ("Blocked until a timer", CauseKind::Timer.color()),
    ("Blocked until another interrupt", CauseKind::Interrupt.color()),
    ("Blocked, cause unknown", Color::DARK_GREY),
    ("Running or runnable, an end not recorded", Color::LIGHT_GREY),
    ("Blocked since before the recording", Color::LIGHT_GREY),
    ("Still blocked when the recording ends", Color::LIGHT_GREY),
    ("Unknown: switches were lost", Color::DARK_GREY),
];

#[derive(Default)]
pub struct TimeBreakdown([i64; LINES.len()]);

impl TimeBreakdown {
    pub fn add(&mut self, line: TimeCategory, time: i64) {
        self.0[line as usize] += time;
    }

    pub fn time(&self, line: TimeCategory) -> i64 {
        self.0[line as usize]
    }

    /// Those with any time.
    pub fn lines(&self) -> Vec<TimeBreakdownRow> {
        let lines = LINES.iter().zip(self.0).filter(|&(_, time)| time > 0);
        lines.map(|(&(title, color), time)| TimeBreakdownRow { title: title.into(), color, time }).collect()
    }
}

impl TimeCategory {
    /// From a chain's first and last threads, and its last step.
    #[inline(always)]
    pub fn of(file: &TraceFile, (first, slice): (ThreadStep, Slice), last: ThreadStep, end: ChainStep) -> Self {
        use ThreadState::*;
        match (first.state, end) {
            (Unknown, _) => Self::Lost,
            (Running | Runnable, _) if slice.is_open() => Self::OpenRun,
            _ if slice.is_unfinished() => Self::LastSleep,
            _ if slice.is_open() => Self::FirstSleep,
            (Running, _) if first.is_sampled => Self::Sampled,
            (Running, _) => Self::Unsampled,
            (Runnable, ChainStep::Behind(CpuOwner::Nobody)) => Self::Overhead,
            (Runnable, _) => Self::Queued,
            (_, ChainStep::Cause { is_queued: true, .. }) => Self::DiskQueue,
            (_, ChainStep::Cause { index, .. }) => match file.schedule.causes[index as usize].kind {
                CauseKind::Disk => Self::Disk,
                CauseKind::Network => Self::Network,
                CauseKind::Timer => Self::Timer,
                CauseKind::Interrupt => Self::Interrupt,
            },
            _ if last.state == Running => Self::ThreadRunning,
            _ if last.state == Runnable => Self::ThreadQueued,
            _ => Self::NoWake,
        }
    }
}
