//! Whom or what a thread waited for in the end.

use api::{
    trace::{Interval, TrackId},
    waits::{Blocker, Wait, WaitAnalysis},
};
use foldhash::HashMap;
use itertools::Itertools;
use model::{StackId, ThreadStates, TraceFile, Track};
use store::{Field, InOrder, YieldBudget};

use super::{
    breakdown::{TimeBreakdown, TimeCategory},
    chains::{ChainStep, Chains, CpuOwner},
};
use crate::work::system::own_frame;

/// What a tally is kept for: each thread, each cause, nobody, and the unknown. They are numbered in that order.
struct BlockerIndex<'a> {
    file: &'a TraceFile,
    file_id: u32,
    /// For each cause, the first with its name.
    causes: Vec<usize>,
}

/// What is voted on, by time.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum WaitDetail {
    Doing,
    BlockedIn,
    Via,
}

#[derive(Default)]
struct TopName<'a> {
    best: (i64, Option<&'a str>),
    total: i64,
}

struct Tallies<'a> {
    blockers: BlockerIndex<'a>,
    time_breakdown: TimeBreakdown,
    /// By suspect: the time blocked on it, the part of that for which it had no CPU, and the time queued behind it.
    times: Vec<[i64; 3]>,
    /// The values are stacks or threads, as fields.
    votes: HashMap<(u32, WaitDetail, u32), i64>,
}

impl<'a> BlockerIndex<'a> {
    fn new(file: &'a TraceFile, file_id: u32) -> Self {
        let (mut firsts, causes) = (HashMap::default(), file.schedule.causes.iter().enumerate());
        Self {
            file,
            file_id,
            causes: causes.map(|(index, cause)| *firsts.entry(&cause.name).or_insert(index)).collect(),
        }
    }

    fn cause(&self, index: u32) -> usize {
        self.file.schedule.tracks.len() + self.causes[index as usize]
    }

    fn nobody(&self) -> usize {
        self.file.schedule.tracks.len() + self.causes.len()
    }

    fn unknown(&self) -> usize {
        self.nobody() + 1
    }

    fn describe(&self, blocker_index: usize) -> (Blocker, &'a str) {
        let schedule = &self.file.schedule;
        match (
            schedule.tracks.get(blocker_index),
            schedule.causes.get(blocker_index.wrapping_sub(schedule.tracks.len())),
        ) {
            (Some(&index), _) => {
                let track = &self.file.tracks[index as usize];
                (Blocker::Thread { track: TrackId { file: self.file_id, index }, tid: track.tid() }, &track.name)
            }
            (_, Some(cause)) => (Blocker::Cause(cause.kind), &cause.name),
            _ if blocker_index == self.nobody() => (Blocker::Nobody, "nobody: its CPU was idle"),
            _ => (Blocker::Unknown, "unknown"),
        }
    }
}

impl Tallies<'_> {
    #[inline(never)]
    fn add(&mut self, chains: &Chains, time: i64) {
        let thread = |depth: usize| {
            if let Some(&ChainStep::Thread(doing)) = chains.chain.get(depth) { Some(doing) } else { None }
        };
        let (Some(first), Some(last), Some(&end)) =
            (thread(0), thread(chains.slices.len().wrapping_sub(1)), chains.chain.last())
        else {
            return;
        };
        let (blockers, line) =
            (&self.blockers, TimeCategory::of(self.blockers.file, (first, chains.slices[0]), last, end));
        self.time_breakdown.add(line, time);
        let blocker_index = match (line, end) {
            (
                TimeCategory::Sampled
                | TimeCategory::Unsampled
                | TimeCategory::OpenRun
                | TimeCategory::FirstSleep
                | TimeCategory::LastSleep
                | TimeCategory::Lost,
                _,
            ) => {
                return;
            }
            (TimeCategory::Queued, ChainStep::Behind(CpuOwner::Thread(cpu_contender))) => {
                return self.times[cpu_contender as usize][2] += time;
            }
            (TimeCategory::Queued, _) => return self.times[blockers.unknown()][2] += time,
            (TimeCategory::Overhead, _) => return self.times[blockers.nobody()][2] += time,
            (TimeCategory::ThreadRunning | TimeCategory::ThreadQueued, _) => last.thread as usize,
            (_, ChainStep::Cause { index, .. }) => blockers.cause(index),
            _ => blockers.unknown(),
        };
        self.times[blocker_index][0] += time;
        self.times[blocker_index][1] += if line == TimeCategory::ThreadQueued { time } else { 0 };
        let mut vote =
            |matter, bits: i64| *self.votes.entry((blocker_index as u32, matter, bits as u32)).or_default() += time;
        if last.is_sampled {
            vote(WaitDetail::Doing, last.stack.to_bits());
        }
        vote(WaitDetail::BlockedIn, first.stack.to_bits());
        vote(
            WaitDetail::Via,
            thread(1).map(|doing| doing.thread).filter(|&via| via as usize != blocker_index).to_bits(),
        );
    }

    /// For each suspect and matter, the name with the most time, unless more has none.
    fn winners(&self) -> HashMap<(u32, WaitDetail), TopName<'_>> {
        let (file, mut by_name, mut winners) = (self.blockers.file, HashMap::<_, i64>::default(), HashMap::default());
        for (&(blocker_index, matter, bits), time) in &self.votes {
            let (stack, name) = (StackId::from_bits(bits.into()), |frame| file.frame_table.name(frame));
            let name = match matter {
                WaitDetail::Doing => own_frame(file, file.frames(stack)).map(name),
                WaitDetail::BlockedIn => file.frame_table.representative_frame(file.frames(stack)).map(name),
                WaitDetail::Via => Option::from_bits(bits.into()).map(|thread| &*file.thread(thread).0.name),
            };
            *by_name.entry((blocker_index, matter, name)).or_default() += time;
        }
        for ((blocker_index, matter, name), time) in by_name {
            let poll: &mut TopName = winners.entry((blocker_index, matter)).or_default();
            *poll = TopName { best: poll.best.max((time, name)), total: poll.total + time };
        }
        winners
    }
}

/// `during` is on the file's clock.
pub async fn analyze_waits(
    (file_id, file): (u32, &TraceFile),
    (track, thread_states): (&Track, &ThreadStates),
    during: Interval,
) -> WaitAnalysis {
    let (blockers, mut chains, mut budget) =
        (BlockerIndex::new(file, file_id), Chains::new(file, thread_states.number, during), YieldBudget::default());
    let times = vec![[0; 3]; blockers.unknown() + 1];
    let mut tallies = Tallies { blockers, time_breakdown: TimeBreakdown::default(), times, votes: HashMap::default() };
    while let Some(piece) = chains.advance() {
        tallies.add(&chains, piece.duration());
        budget.after(4).await;
    }

    let winners = tallies.winners();
    let (mut waits, mut cpu_contenders) = (Vec::new(), Vec::new());
    for (blocker_index, &[blocked, runnable, queued]) in
        tallies.times.iter().enumerate().filter(|&(_, times)| *times != [0; 3])
    {
        let (blocker, name) = tallies.blockers.describe(blocker_index);
        let [doing, blocked_in, via] = [WaitDetail::Doing, WaitDetail::BlockedIn, WaitDetail::Via].map(|matter| {
            winners
                .get(&(blocker_index as u32, matter))
                .and_then(|poll| Some((poll.best.1?.to_owned(), poll.best.0 as f64 / poll.total as f64)))
        });
        let cpu_contender =
            Wait { blocker, name: name.into(), time: queued, runnable: 0, doing: None, blocked_in: None, via: None };
        waits.extend((blocked > 0).then(|| Wait {
            time: blocked,
            runnable,
            doing,
            blocked_in,
            via,
            ..cpu_contender.clone()
        }));
        cpu_contenders.extend((queued > 0).then_some(cpu_contender));
    }
    let [waits, cpu_contenders] =
        [waits, cpu_contenders].map(|list| list.into_iter().in_order_by(|a, b| b.time.cmp(&a.time)).collect_vec());
    let former_names = thread_states.former_names.iter().map(|&name| file.frame_table.text(name).into()).collect();
    let open_sleeps = [TimeCategory::FirstSleep, TimeCategory::LastSleep].map(|line| tallies.time_breakdown.time(line));
    WaitAnalysis {
        open_sleeps,
        name: track.name.clone(),
        former_names,
        time_breakdown: tallies.time_breakdown.lines(),
        waits,
        cpu_contenders,
    }
}
