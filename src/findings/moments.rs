//! What each busy thread does at a thousand moments spread over the run.
//!
//! The amounts in findings are exact sums. The moments say when those were spent, and how many other threads were busy
//! then. That turns thread time into elapsed time, and tells which findings describe the same time.

use std::ops::Range;

use analysis::{parallelism::occupancy::Occupancy, work::class::lanes};
use api::trace::{Interval, TrackId};
use model::{FrameId, Trace, TraceFile, Track};
use store::YieldBudget;

const MAX_MOMENTS: usize = 1000;
/// With many busy threads there are fewer moments, so that the cost stays bounded.
const MAX_STACKS: usize = 32_000;
const MAX_LOOKUPS: usize = 1_000_000;
const MAX_DEPTH: usize = 256;

/// What one thread does at one moment, by one of its tracks.
pub struct MomentStack {
    pub moment: usize,
    pub track: TrackId,
    pub is_sampled: bool,
    /// Leaf first.
    pub frames: Vec<FrameId>,
}

#[derive(Default)]
pub struct Moments {
    /// From the start of the trace, in order.
    pub times: Vec<i64>,
    /// By moment, how many threads are busy.
    pub busy: Vec<u32>,
    pub stacks: Vec<MomentStack>,
}

/// The moments at which some threads do something.
#[derive(Clone, Default)]
pub struct MomentSet {
    /// By moment: how many do it, and how many of those do not count as busy.
    counts: Vec<[u32; 2]>,
}

impl MomentSet {
    pub fn add(&mut self, moment: usize, is_busy: bool) {
        self.counts.resize(self.counts.len().max(moment + 1), [0; 2]);
        self.counts[moment][0] += 1;
        self.counts[moment][1] += u32::from(!is_busy);
    }

    pub fn moments(&self) -> impl DoubleEndedIterator<Item = usize> + Clone {
        (0..self.counts.len()).filter(|&moment| self.has(moment))
    }

    pub fn has(&self, moment: usize) -> bool {
        self.counts.get(moment).is_some_and(|counts| counts[0] > 0)
    }

    /// An empty set is within any, since a profile without times has only those.
    pub fn is_mostly_within(&self, other: &Self) -> bool {
        2 * self.moments().filter(|&moment| other.has(moment)).count() >= self.moments().count()
    }
}

/// `time` is on the file's clock.
fn frames_at(file: &TraceFile, track: &Track, time: i64) -> Vec<FrameId> {
    if let Some(samples) = track.samples() {
        let index = samples.list.partition_point(0, |sample| sample.time <= time);
        let sample = samples.list.get(index.wrapping_sub(1)).filter(|sample| time < sample.time + 2 * sample.duration);
        let frames = sample.into_iter().flat_map(|sample| file.shown_stacks().unwind(file.shown(sample.stack)));
        return frames.map(|(_, frame)| frame).take(MAX_DEPTH).collect();
    }
    let in_lane = |(_, lane): (_, &[model::Row])| {
        let slices = lane.iter().take(MAX_DEPTH).map_while(|row| {
            row.overlapping(Interval { start: time, end: time + 1 }).next().map(|index| row.slices.at(index))
        });
        let mut frames: Vec<_> = slices.map(|slice| slice.frame).collect();
        frames.reverse();
        Some(frames).filter(|frames| !frames.is_empty())
    };
    lanes(track).find_map(in_lane).unwrap_or_default()
}

/// One in each of `count` equal parts of `times`. They are offset, so that no periodic program is in step with them.
fn spread(times: &[Interval], count: usize) -> Vec<i64> {
    const GOLDEN_RATIO: f64 = 0.618_033_988_749_895;
    let step = times.iter().map(|interval| interval.duration() as f64).sum::<f64>() / count as f64;
    let (mut rest, mut passed) = (times.iter().peekable(), 0);
    let time = |index: usize| {
        let offset = ((index as f64 + (index as f64 * GOLDEN_RATIO).fract()) * step) as i64;
        while let Some(interval) = rest.next_if(|interval| passed + interval.duration() <= offset) {
            passed += interval.duration();
        }
        Some(rest.peek()?.start + (offset - passed))
    };
    (0..count).map_while(time).collect()
}

impl Moments {
    pub async fn new(trace: &Trace, occupancy: &Occupancy, times: &[Interval]) -> Self {
        let room = (MAX_STACKS / occupancy.peak.max(1) as usize).min(MAX_LOOKUPS / occupancy.threads.len().max(1));
        let times = spread(times, room.clamp(16, MAX_MOMENTS));
        let (mut moments, mut budget) =
            (Self { busy: vec![0; times.len()], times, stacks: Vec::new() }, YieldBudget::default());
        for thread in &occupancy.threads {
            let (file, origin) = (trace.file(thread.first), trace.origin(thread.first.file));
            let first = &file.tracks[thread.first.index as usize];
            let tracks = (thread.first.index..).zip(&file.tracks[thread.first.index as usize..]).take(3);
            let own = tracks.take_while(|&(index, track)| {
                index == thread.first.index
                    || track.thread.is_some() && (track.thread, &track.name) == (first.thread, &first.name)
            });
            let own: Vec<_> = own.filter(|(_, track)| track.thread_states().is_none()).collect();
            for (moment, &time) in moments.times.iter().enumerate() {
                if thread.levels.is_busy_at(time) {
                    moments.busy[moment] += 1;
                    moments.stacks.extend(own.iter().map(|&(index, track)| MomentStack {
                        moment,
                        track: TrackId { index, ..thread.first },
                        is_sampled: track.samples().is_some(),
                        frames: frames_at(file, track, time + origin),
                    }));
                }
            }
            budget.after(32 * moments.times.len()).await;
        }
        moments
    }

    pub fn within(&self, interval: Interval) -> Range<usize> {
        let [start, end] = [interval.start, interval.end].map(|edge| self.times.partition_point(|&time| time < edge));
        start..end
    }

    /// The elapsed time that each unit of thread time in `set` stands for. A moment is divided among the threads that
    /// are busy and those that are in the set.
    pub fn elapsed_factor(&self, set: &MomentSet) -> f64 {
        let (mut elapsed, mut thread_time) = (0.0, 0.0);
        for (&[count, not_busy], &busy) in set.counts.iter().zip(&self.busy).filter(|(counts, _)| counts[0] > 0) {
            elapsed += f64::from(count) / f64::from(count.max(busy + not_busy));
            thread_time += f64::from(count);
        }
        let average = || self.busy.iter().map(|&busy| f64::from(busy)).sum::<f64>() / self.busy.len().max(1) as f64;
        if thread_time > 0.0 { elapsed / thread_time } else { 1.0 / average().max(1.0) }
    }

    /// From the moment before its first to the one after its last.
    pub fn span(&self, set: &MomentSet) -> Option<Interval> {
        let (first, last) = (set.moments().next()?, set.moments().next_back()?);
        Some(Interval {
            start: self.times[first.saturating_sub(1)],
            end: self.times[(last + 1).min(self.times.len() - 1)],
        })
    }
}
