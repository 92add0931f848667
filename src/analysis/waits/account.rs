//! A thread's time by kind, and by whom or what it waited for in the end.

use std::hash::Hash;

use foldhash::HashMap;
use serde::{Deserialize, Serialize};

use super::explanation::{Explanation, Step};
use crate::{
    model::{CauseKind, Color, Key, LabelId, Source, StackId, ThreadState, Track, TrackId},
    store::{Pace, sorted_by},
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
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct AccountLine {
    pub title: String,
    pub color: Color,
    pub time: i64,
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
    /// For most of the time: the culprit's function, the frame at which the waiter blocked, and a thread in between.
    pub doing: Option<String>,
    pub blocked_in: Option<String>,
    pub via: Option<String>,
}

#[derive(Clone, Copy)]
enum Line {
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
    OpenWait,
    Lost,
}

const LINES: [(&str, Color); Line::Lost as usize + 1] = [
    ("Running, sampled", Color::GREEN),
    ("Running, not sampled", Color::GREEN),
    ("Runnable, with no CPU free", ThreadState::Runnable.color()),
    ("Runnable, while its CPU was idle", ThreadState::Runnable.color()),
    ("Blocked on a running thread", Color::BLUE),
    ("Blocked on a thread that had no CPU", Color::PURPLE),
    ("Blocked on a disk", CauseKind::Disk.color()),
    ("Blocked in a disk's queue", CauseKind::Disk.color()),
    ("Blocked on the network", CauseKind::Network.color()),
    ("Blocked until a timer", CauseKind::Timer.color()),
    ("Blocked until another interrupt", CauseKind::Interrupt.color()),
    ("Blocked, cause unknown", Color::DARK_GREY),
    ("Running, start or end not recorded", Color::LIGHT_GREY),
    ("Waiting, start or end not recorded", Color::LIGHT_GREY),
    ("Unknown: switches were lost", Color::DARK_GREY),
];

/// The threads on the way to a node.
#[derive(Clone, Copy)]
struct Trail {
    first: Step,
    second: Option<u32>,
    last: Step,
}

/// How much time each value has.
struct Votes<T>(HashMap<Option<T>, i64>);

impl<T> Default for Votes<T> {
    fn default() -> Self {
        Self(HashMap::default())
    }
}

impl<T: Copy + Ord + Hash> Votes<T> {
    fn add(&mut self, value: Option<T>, time: i64) {
        *self.0.entry(value).or_default() += time;
    }

    fn winner(&self) -> Option<T> {
        *self.0.iter().max_by_key(|&(value, time)| (time, value))?.0
    }
}

#[derive(Default)]
struct Tally {
    time: i64,
    runnable: i64,
    doing: Votes<LabelId>,
    blocked_in: Votes<LabelId>,
    via: Votes<u32>,
}

pub fn tid_of(track: &Track) -> i64 {
    if let Some(Key::Number(tid)) = track.thread { tid } else { 0 }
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

fn line_of(source: &Source, trail: Trail, end: Step) -> Line {
    use ThreadState::*;
    let (Step::Thread { state, is_sampled, is_open, .. }, Step::Thread { state: last, .. }) = (trail.first, trail.last)
    else {
        return Line::Lost;
    };
    match (state, end) {
        (Unknown, _) => Line::Lost,
        (Running, _) if is_open => Line::OpenRun,
        _ if is_open => Line::OpenWait,
        (Running, _) if is_sampled => Line::Sampled,
        (Running, _) => Line::Unsampled,
        (Runnable, Step::Behind(None)) => Line::Overhead,
        (Runnable, _) => Line::Queued,
        (_, Step::Cause { is_queued: true, .. }) => Line::DiskQueue,
        (_, Step::Cause { index, .. }) => match source.schedule.causes[index as usize].kind {
            CauseKind::Disk => Line::Disk,
            CauseKind::Network => Line::Network,
            CauseKind::Timer => Line::Timer,
            CauseKind::Interrupt => Line::Interrupt,
        },
        _ if last == Running => Line::ThreadRunning,
        _ if last == Runnable => Line::ThreadQueued,
        _ => Line::NoWake,
    }
}

impl Blame {
    pub(super) async fn new(source: &Source, source_id: u32, track: &Track, explanation: &Explanation) -> Self {
        let thread = |number: u32| {
            let (track, index) = (source.thread(number).0, source.schedule.tracks[number as usize]);
            (Culprit::Thread { track: TrackId { source: source_id, index }, tid: tid_of(track) }, &*track.name)
        };
        let none = Trail { first: Step::Unknown, second: None, last: Step::Unknown };
        let (mut trails, mut times, mut pace) = (vec![none], [0; LINES.len()], Pace::default());
        let (mut waits, mut rivals) = (HashMap::<_, Tally>::default(), HashMap::<_, Tally>::default());
        let mut frames = HashMap::default();
        let mut frames_of = |stack| {
            *frames
                .entry(stack)
                .or_insert_with(|| (own_frame(source, stack), source.labels.telling_frame(source.frames(stack))))
        };
        for (node, parent, end) in explanation.chains.steps_from(0) {
            let trail = *trails.push_mut(match (trails[parent.index()], end) {
                _ if parent == StackId::EMPTY => Trail { first: end, second: None, last: end },
                (trail, Step::Thread { number, .. }) => {
                    Trail { second: trail.second.or(Some(number)), last: end, ..trail }
                }
                (trail, _) => trail,
            });
            let (time, line) = (explanation.times[node.index()], line_of(source, trail, end));
            times[line as usize] += time;
            pace.after(8).await;
            let (Step::Thread { stack: blocked_at, .. }, Step::Thread { number, stack, is_sampled, .. }, 1..) =
                (trail.first, trail.last, time)
            else {
                continue;
            };
            let (list, culprit) = match (line, end) {
                (Line::Sampled | Line::Unsampled | Line::OpenRun | Line::OpenWait | Line::Lost, _) => continue,
                (Line::Queued, Step::Behind(Some(rival))) => (&mut rivals, thread(rival)),
                (Line::Queued, _) => (&mut rivals, (Culprit::Unknown, "unknown")),
                (Line::Overhead, _) => (&mut rivals, (Culprit::Nobody, "an idle CPU")),
                (Line::ThreadRunning | Line::ThreadQueued, _) => (&mut waits, thread(number)),
                (_, Step::Cause { index, .. }) => {
                    let cause = &source.schedule.causes[index as usize];
                    (&mut waits, (Culprit::Cause(cause.kind), &*cause.name))
                }
                _ => (&mut waits, (Culprit::Unknown, "unknown")),
            };
            let (tally, is_thread) =
                (list.entry(culprit).or_default(), matches!(line, Line::ThreadRunning | Line::ThreadQueued));
            tally.time += time;
            tally.runnable += if matches!(line, Line::ThreadQueued) { time } else { 0 };
            if let Some(frame) = frames_of(stack).0.filter(|_| is_thread && is_sampled) {
                tally.doing.add(Some(frame), time);
            }
            tally.blocked_in.add(frames_of(blocked_at).1, time);
            tally.via.add(trail.second.filter(|&second| !is_thread || second != number), time);
        }

        let ranked = |tallies: HashMap<(Culprit, &str), Tally>| {
            let name = |frame| source.labels.name(frame).to_owned();
            let waits = tallies.into_iter().map(|((culprit, culprit_name), tally)| Wait {
                culprit,
                name: culprit_name.into(),
                time: tally.time,
                runnable: tally.runnable,
                doing: tally.doing.winner().map(name),
                blocked_in: tally.blocked_in.winner().map(name),
                via: tally.via.winner().map(|number| thread(number).1.into()),
            });
            let tid = |wait: &Wait| if let Culprit::Thread { tid, .. } = wait.culprit { tid } else { 0 };
            sorted_by(waits.collect(), |a, b| (b.time, &a.name, tid(a)).cmp(&(a.time, &b.name, tid(b))))
        };
        let lines = LINES.iter().zip(times).filter(|it| it.1 > 0);
        let former_names =
            track.history().iter().flat_map(|it| &it.former_names).map(|&it| source.labels.text(it).into()).collect();
        Self {
            name: track.name.clone(),
            former_names,
            account: lines.map(|(&(title, color), time)| AccountLine { title: title.into(), color, time }).collect(),
            waits: ranked(waits),
            rivals: ranked(rivals),
        }
    }
}
