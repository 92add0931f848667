//! Whom or what a thread waited for in the end.

use foldhash::HashMap;
use serde::{Deserialize, Serialize};

use super::{
    account::{Account, AccountLine, Line},
    chains::{Chains, Holder, Step},
};
use crate::{
    model::{CauseKind, History, Interval, LabelId, Source, StackId, Track, TrackId},
    store::{Field, Pace, sorted_by},
};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Blame {
    pub name: String,
    pub former_names: Vec<String>,
    /// They add up to the thread's lifetime within the range.
    pub account: Vec<AccountLine>,
    /// Of the sleeps with both ends in the file, the longest first. Their times add up to those sleeps'.
    pub waits: Vec<Wait>,
    /// Likewise of its time in the queue for a CPU.
    pub rivals: Vec<Wait>,
    /// The sleeps that the start and the end of the recording cut off.
    pub open_sleeps: [i64; 2],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Culprit {
    Thread {
        track: TrackId,
        tid: i64,
    },
    Cause(CauseKind),
    /// The CPU was idle, and had yet to notice.
    Nobody,
    Unknown,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Wait {
    pub culprit: Culprit,
    pub name: String,
    pub time: i64,
    /// The part of it for which the culprit was itself waiting for a CPU.
    pub runnable: i64,
    /// The commonest of each, with its share: the culprit's sampled function, the frame at which the waiter blocked, and a
    /// thread in between.
    pub doing: Option<(String, f64)>,
    pub blocked_in: Option<(String, f64)>,
    pub via: Option<(String, f64)>,
}

/// What a tally is kept for: each thread, each cause, nobody, and the unknown. They are numbered in that order.
struct Suspects<'a> {
    source: &'a Source,
    source_id: u32,
    /// For each cause, the first with its name.
    causes: Vec<usize>,
}

/// What is voted on, by time.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Matter {
    Doing,
    BlockedIn,
    Via,
}

#[derive(Default)]
struct Poll<'a> {
    best: (i64, Option<&'a str>),
    total: i64,
}

struct Tallies<'a> {
    suspects: Suspects<'a>,
    account: Account,
    /// By suspect: the time blocked on it, the part of that for which it had no CPU, and the time queued behind it.
    times: Vec<[i64; 3]>,
    /// The values are stacks or threads, as fields.
    votes: HashMap<(u32, Matter, u32), i64>,
}

/// Every program waits and copies in the same few libraries, so a frame of its own says more.
fn own_frame(source: &Source, stack: StackId) -> Option<LabelId> {
    const COMMON: [&str; 6] = ["libc.", "libc-", "libpthread", "libm.", "ld-", "[vdso]"];
    let labels = &source.labels;
    let is_own = |&frame: &LabelId| {
        !labels.is_kernel(frame) && !COMMON.iter().any(|it| labels.text(labels.site(frame).library).starts_with(it))
    };
    labels.telling_frame(source.frames(stack).filter(is_own)).or_else(|| labels.telling_frame(source.frames(stack)))
}

impl<'a> Suspects<'a> {
    fn new(source: &'a Source, source_id: u32) -> Self {
        let (mut firsts, causes) = (HashMap::default(), source.schedule.causes.iter().enumerate());
        Self { source, source_id, causes: causes.map(|(index, it)| *firsts.entry(&it.name).or_insert(index)).collect() }
    }

    fn cause(&self, index: u32) -> usize {
        self.source.schedule.tracks.len() + self.causes[index as usize]
    }

    fn nobody(&self) -> usize {
        self.source.schedule.tracks.len() + self.causes.len()
    }

    fn unknown(&self) -> usize {
        self.nobody() + 1
    }

    fn describe(&self, suspect: usize) -> (Culprit, &'a str) {
        let schedule = &self.source.schedule;
        match (schedule.tracks.get(suspect), schedule.causes.get(suspect.wrapping_sub(schedule.tracks.len()))) {
            (Some(&index), _) => {
                let track = &self.source.tracks[index as usize];
                (Culprit::Thread { track: TrackId { source: self.source_id, index }, tid: track.tid() }, &track.name)
            }
            (_, Some(cause)) => (Culprit::Cause(cause.kind), &cause.name),
            _ if suspect == self.nobody() => (Culprit::Nobody, "nobody: its CPU was idle"),
            _ => (Culprit::Unknown, "unknown"),
        }
    }
}

impl Tallies<'_> {
    #[inline(never)]
    fn add(&mut self, chains: &Chains, time: i64) {
        let thread =
            |depth: usize| if let Some(&Step::Thread(doing)) = chains.chain.get(depth) { Some(doing) } else { None };
        let (Some(first), Some(last), Some(&end)) =
            (thread(0), thread(chains.slices.len().wrapping_sub(1)), chains.chain.last())
        else {
            return;
        };
        let (suspects, line) = (&self.suspects, Line::of(self.suspects.source, (first, chains.slices[0]), last, end));
        self.account.add(line, time);
        let suspect = match (line, end) {
            (Line::Sampled | Line::Unsampled | Line::OpenRun | Line::FirstSleep | Line::LastSleep | Line::Lost, _) => {
                return;
            }
            (Line::Queued, Step::Behind(Holder::Thread(rival))) => return self.times[rival as usize][2] += time,
            (Line::Queued, _) => return self.times[suspects.unknown()][2] += time,
            (Line::Overhead, _) => return self.times[suspects.nobody()][2] += time,
            (Line::ThreadRunning | Line::ThreadQueued, _) => last.thread as usize,
            (_, Step::Cause { index, .. }) => suspects.cause(index),
            _ => suspects.unknown(),
        };
        self.times[suspect][0] += time;
        self.times[suspect][1] += if line == Line::ThreadQueued { time } else { 0 };
        let mut vote =
            |matter, bits: i64| *self.votes.entry((suspect as u32, matter, bits as u32)).or_default() += time;
        if last.is_sampled {
            vote(Matter::Doing, last.stack.to_bits());
        }
        vote(Matter::BlockedIn, first.stack.to_bits());
        vote(Matter::Via, thread(1).map(|it| it.thread).filter(|&it| it as usize != suspect).to_bits());
    }

    /// For each suspect and matter, the name with the most time, unless more has none.
    fn winners(&self) -> HashMap<(u32, Matter), Poll<'_>> {
        let (source, mut by_name, mut winners) =
            (self.suspects.source, HashMap::<_, i64>::default(), HashMap::default());
        for (&(suspect, matter, bits), time) in &self.votes {
            let (stack, name) = (StackId::from_bits(bits.into()), |frame| source.labels.name(frame));
            let name = match matter {
                Matter::Doing => own_frame(source, stack).map(name),
                Matter::BlockedIn => source.labels.telling_frame(source.frames(stack)).map(name),
                Matter::Via => Option::from_bits(bits.into()).map(|thread| &*source.thread(thread).0.name),
            };
            *by_name.entry((suspect, matter, name)).or_default() += time;
        }
        for ((suspect, matter, name), time) in by_name {
            let poll: &mut Poll = winners.entry((suspect, matter)).or_default();
            *poll = Poll { best: poll.best.max((time, name)), total: poll.total + time };
        }
        winners
    }
}

impl Blame {
    /// `during` is on the source's clock.
    pub(super) async fn new(
        (source_id, source): (u32, &Source),
        (track, history): (&Track, &History),
        during: Interval,
    ) -> Self {
        let (suspects, mut chains, mut pace) =
            (Suspects::new(source, source_id), Chains::new(source, history.number, during), Pace::default());
        let times = vec![[0; 3]; suspects.unknown() + 1];
        let mut tallies = Tallies { suspects, account: Account::default(), times, votes: HashMap::default() };
        while let Some(piece) = chains.advance() {
            tallies.add(&chains, piece.duration());
            pace.after(4).await;
        }

        let winners = tallies.winners();
        let (mut waits, mut rivals) = (Vec::new(), Vec::new());
        for (suspect, &[blocked, runnable, queued]) in tallies.times.iter().enumerate().filter(|it| *it.1 != [0; 3]) {
            let (culprit, name) = tallies.suspects.describe(suspect);
            let [doing, blocked_in, via] = [Matter::Doing, Matter::BlockedIn, Matter::Via].map(|it| {
                winners
                    .get(&(suspect as u32, it))
                    .and_then(|it| Some((it.best.1?.to_owned(), it.best.0 as f64 / it.total as f64)))
            });
            let rival = Wait {
                culprit,
                name: name.into(),
                time: queued,
                runnable: 0,
                doing: None,
                blocked_in: None,
                via: None,
            };
            waits.extend((blocked > 0).then(|| Wait {
                time: blocked,
                runnable,
                doing,
                blocked_in,
                via,
                ..rival.clone()
            }));
            rivals.extend((queued > 0).then_some(rival));
        }
        let [waits, rivals] = [waits, rivals].map(|list| sorted_by(list, |a, b| b.time.cmp(&a.time)));
        let former_names = history.former_names.iter().map(|&name| source.labels.text(name).into()).collect();
        let open_sleeps = [Line::FirstSleep, Line::LastSleep].map(|line| tallies.account.time(line));
        Self { open_sleeps, name: track.name.clone(), former_names, account: tallies.account.lines(), waits, rivals }
    }
}
