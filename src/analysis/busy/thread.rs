//! When one thread is busy: while it runs or, where the file does not say, while it is in a slice or a sample that is no wait.

use foldhash::{HashMap, HashSet};

use super::levels::Change;
use crate::{
    analysis::{batches::for_each_paced, family::Family, observer::SAMPLES_ROW, refusal::MOST_CHANGES, walk::Walk},
    model::{Interval, LabelId, Metric, Row, RowKind, Samples, Slice, Source, ThreadState, Track, TrackId},
    store::{Pace, Packed, Sorter, for_each},
};

/// By track and row, the indexes of the events that a lens keeps.
pub type KeptEvents = HashMap<(TrackId, u32), Packed<u32>>;

/// Most formats do not say which slices wait, but programs name them alike.
fn sounds_like_waiting(name: &str) -> bool {
    const WORDS: [&str; 7] = ["wait", "waiting", "await", "sleep", "nanosleep", "usleep", "synchronize"];
    const BLOCKING: [&str; 3] = ["pthread_join", "Thread.join", "lock.acquire"];
    // A class may be named for waiting, and its methods still work.
    let function = name.split([' ', '(']).next().unwrap_or(name);
    let name = &name[function.rfind(['.', ':']).map_or(0, |at| at + 1)..];
    let words = name.as_bytes().chunk_by(|a, b| a.is_ascii_alphabetic() && b.is_ascii_lowercase());
    let in_capitals = name.as_bytes().chunk_by(|a, b| a.is_ascii_uppercase() && b.is_ascii_alphabetic());
    name.trim_matches(['(', ')']).eq_ignore_ascii_case("idle")
        || BLOCKING.iter().any(|it| function.contains(it))
        || words
            .take(40)
            .chain(in_capitals.take(80))
            .any(|word| WORDS.iter().any(|it| word.eq_ignore_ascii_case(it.as_bytes())))
}

/// By label, whether it waits. The user has the last word.
pub fn waiting_labels(source: &Source, said: &HashMap<&str, bool>) -> Vec<bool> {
    let mut waits = Vec::new();
    for_each(source.labels.iter(), |label| {
        let name = source.labels.text(label.name);
        waits.push(said.get(name).copied().unwrap_or_else(|| !label.effort.is_busy() || sounds_like_waiting(name)));
    });
    waits
}

pub struct Surveyor<'a> {
    pub source: &'a Source,
    pub origin: i64,
    pub waits: &'a [bool],
    pub any_waits: bool,
    /// None if all are.
    pub kept: Option<&'a KeptEvents>,
    pub changes: Sorter<Change>,
    pub count: usize,
    /// The labels whose time was left out for their waiting.
    pub waited: &'a mut HashSet<LabelId>,
}

/// What a slice hands down.
#[derive(Clone, Copy, Default)]
struct State {
    is_kept: bool,
    is_busy: bool,
}

impl<'a> Surveyor<'a> {
    #[inline(always)]
    fn add(&mut self, Interval { start, end }: Interval, by: i64) {
        if end > start {
            self.changes.push(Change { time: start - self.origin, by, thread: 0 });
            self.changes.push(Change { time: end - self.origin, by: -by, thread: 0 });
            self.count += 2;
        }
    }

    /// It must be asked about a row's events in their order.
    fn keeper(&self, track: TrackId, row: u32) -> impl FnMut(usize) -> bool + use<'a> {
        let (kept, mut next) = (self.kept.map(|all| all.get(&(track, row))), 0);
        move |index| {
            kept.is_none_or(|kept| {
                kept.is_some_and(|kept| {
                    next = kept.partition_point(next, |it| (it as usize) < index);
                    kept.get(next) == Some(index as u32)
                })
            })
        }
    }

    pub async fn add_track(&mut self, id: TrackId, track: &Track, pace: &mut Pace) {
        match (track.history(), track.samples()) {
            (Some(history), _) => {
                let is_running = |_: &mut Self, index| history.phases.at(index).state == ThreadState::Running;
                self.add_samples(id, &history.samples, is_running, pace).await;
            }
            (_, Some(samples)) if samples.is_timed => {
                let (source, metrics) = (self.source, &self.source.metrics);
                let Some(place) = metrics.position(Metric::SAMPLES) else { return };
                let cpu = metrics.position(Metric::CPU).unwrap_or(place);
                let is_running = |this: &mut Self, index| {
                    let sample = samples.list.at(index);
                    let leaf = source.shown_stacks().split(source.shown(sample.stack)).map(|it| it.1);
                    [place, cpu].iter().all(|&place| metrics.weights(&sample).get(place).is_some_and(|&it| it > 0.0))
                        && !leaf.is_some_and(|it| this.is_wait(it))
                };
                self.add_samples(id, samples, is_running, pace).await;
            }
            (_, Some(_)) => {}
            _ => {
                let mut first_row = 0;
                for lane in track.rows().chunk_by(|_, below| below.has_parents()) {
                    if lane[0].kind != RowKind::Instants {
                        self.add_lane(id, first_row, lane, pace).await;
                    }
                    first_row += lane.len() as u32;
                }
            }
        }
    }

    /// Of the members at `places`. A slice is busy while none of its children runs, wherever they are.
    pub async fn add_family(&mut self, Family { members, .. }: &Family, places: &[usize], pace: &mut Pace) {
        for kin in places.iter().map(|&place| &members[place]) {
            if self.keeper(kin.id.track, kin.id.row)(kin.id.index as usize) && !self.is_wait(kin.slice.label) {
                let Interval { start, mut end } = kin.slice.interval();
                for child in members[kin.children.clone()].iter().rev() {
                    self.add(Interval { start: child.slice.end().max(start), end }, 1);
                    end = end.min(child.slice.start);
                }
                self.add(Interval { start, end }, 1);
            }
            pace.after(16).await;
        }
    }

    #[inline(always)]
    fn is_wait(&mut self, label: LabelId) -> bool {
        let waits = self.waits[label.index()];
        if waits {
            self.waited.insert(label);
        }
        waits
    }

    async fn add_samples(
        &mut self,
        id: TrackId,
        samples: &Samples,
        is_running: impl Fn(&mut Self, usize) -> bool,
        pace: &mut Pace,
    ) {
        let mut is_kept = self.keeper(id, SAMPLES_ROW);
        for_each_paced(0..samples.list.len(), 4, pace, |index| {
            if is_kept(index) && is_running(self, index) {
                let sample = samples.list.at(index);
                self.add(Interval { start: sample.time, end: sample.time + sample.duration }, 1);
            }
        })
        .await;
    }

    /// A slice that is kept counts with all that it calls, and the innermost slice says whether that is waiting.
    async fn add_lane(&mut self, id: TrackId, first_row: u32, lane: &[Row], pace: &mut Pace) {
        let has_uncounted = || lane[0].iter().any(|slice| !slice.is_counted());
        let lane = if self.kept.is_some() || self.any_waits || has_uncounted() { lane } else { &lane[..1] };
        let mut keepers: Vec<_> = (first_row..).take(lane.len()).map(|row| self.keeper(id, row)).collect();
        let mut walk = Walk::new(lane, Interval::ALL);
        while let Some(steps) = self.add_block(&mut walk, &mut keepers).filter(|_| self.count <= MOST_CHANGES) {
            pace.after(steps + 1).await;
        }
    }

    #[inline(never)]
    fn add_block(&mut self, walk: &mut Walk<State>, keepers: &mut [impl FnMut(usize) -> bool]) -> Option<usize> {
        walk.advance(|depth, index, slice: &Slice, parent| {
            // One whose end is lost was under way all the same.
            if !slice.is_counted() && !slice.is_unfinished() {
                return parent;
            }
            let is_kept = parent.is_kept || keepers[depth](index);
            let is_busy = is_kept && !self.is_wait(slice.label);
            if is_busy != parent.is_busy {
                self.add(slice.interval(), if is_busy { 1 } else { -1 });
            }
            State { is_kept, is_busy }
        })
    }
}

#[cfg(test)]
mod tests {
    use super::sounds_like_waiting;

    #[test]
    fn waits_are_told_by_whole_words() {
        let waits =
            ["cudaStreamSynchronize", "Worker::Wait", "pthread_cond_wait", "(idle)", "Waiting for lock", "FUTEX_WAIT"];
        assert!(["_thread.lock.acquire", "Condition.wait (threading.py:288)"].into_iter().all(sounds_like_waiting));
        assert!(!sounds_like_waiting("SleepPreventionModule.beforeCommand"));
        assert!(waits.into_iter().all(sounds_like_waiting));
        assert!(!["NotifyWaiters", "RunIdleTask", "algebra.join", "kuwait"].into_iter().any(sounds_like_waiting));
    }
}
