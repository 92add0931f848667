//! Makes one flame chart of a thread's slices and the samples of its scripts. Each run of samples in a function becomes
//! a slice, between the recorded slice that entered the script and those that the script caused.

use api::trace::{Interval, Operation};
use foldhash::HashMap;
use store::{Packed, repeat};

use crate::{Content, FrameId, Row, RowKind, Sample, Slice, StackId, TraceFile};

/// Samples outside all slices cannot be merged, so nearly all must be inside.
const MIN_SHARE_WITHIN: f64 = 0.9;
/// For a whole file, in frames that are looked at and in slices that are added. Past them, tracks stay apart.
const MAX_STEPS: i64 = 100_000_000;
const STEPS_FOR_A_SLICE: i64 = 20;

/// A recorded slice that has begun and not ended.
struct Recorded {
    index: u32,
    slice: Slice,
    /// How many functions are around it.
    functions: usize,
    /// It enters a script, or lies within a slice that does.
    is_in_script: bool,
}

/// A lane with its sampled slices.
struct Merged {
    rows: Vec<Packed<Slice>>,
    /// For each recorded slice, by depth and index, its new ones.
    places: Vec<Vec<[u32; 2]>>,
}

struct Merger<'a> {
    file: &'a TraceFile,
    lane: &'a [Row],
    samples: &'a Packed<Sample>,
    next_sample: usize,
    recorded: Vec<Recorded>,
    /// The functions that are open, from the root.
    functions: Vec<FrameId>,
    /// All slices that are open, each with whether it has a child.
    open: Vec<(Slice, bool)>,
    merged: Merged,
    /// The time of the samples in scripts: outside all slices, and within one.
    script_time: [f64; 2],
    steps_left: &'a mut i64,
}

impl Merger<'_> {
    fn operation(&self, frame: FrameId) -> Operation {
        self.file.frame_table.get(frame).operation
    }

    /// From the root. It is empty for a sample that found no script running.
    fn functions_of(&mut self, stack: StackId) -> Vec<FrameId> {
        let mut functions: Vec<_> = self.file.frames(stack).collect();
        *self.steps_left -= functions.len() as i64;
        functions.reverse();
        let is_script = |&frame: &FrameId| {
            self.file.frame_table.get(frame).activity.is_busy() && self.operation(frame) == Operation::Other
        };
        functions.truncate(if functions.len() > 1 || functions.iter().all(is_script) { usize::MAX } else { 0 });
        functions
    }

    /// Returns its depth and its index.
    fn begin(&mut self, slice: Slice) -> [u32; 2] {
        let (depth, rows) = (self.open.len(), &mut self.merged.rows);
        rows.resize_with(rows.len().max(depth + 1), Packed::default);
        self.open.last_mut().into_iter().for_each(|(_, has_child)| *has_child = true);
        let parent = depth.checked_sub(1).map_or(0, |above| rows[above].len() as u32);
        self.open.push((Slice { parent, ..slice }, false));
        [depth as u32, rows[depth].len() as u32]
    }

    fn end(&mut self, time: i64) {
        let Some((slice, has_child)) = self.open.pop() else { return };
        if !slice.is_sampled() || has_child || time > slice.start {
            self.merged.rows[self.open.len()].push(Slice { duration: time - slice.start, ..slice });
        }
    }

    /// Makes these the open functions. Those around the innermost recorded slice stay, whatever they are.
    fn show(&mut self, functions: &[FrameId], time: i64) {
        let Some(fixed) = self.recorded.last().map(|recorded| recorded.functions) else { return };
        let shared = self.functions.iter().zip(functions).take_while(|(open, wanted)| open == wanted).count();
        while self.functions.len() > shared.max(fixed) {
            self.functions.pop();
            self.end(time);
        }
        for &function in functions.iter().skip(shared).filter(|_| shared >= fixed) {
            self.functions.push(function);
            self.begin(Slice { flags: Slice::SAMPLED, ..Slice::new(Interval::at(time), function, None) });
            *self.steps_left -= STEPS_FOR_A_SLICE;
        }
    }

    fn take_sample(&mut self, Sample { time, duration, stack, .. }: Sample) {
        let mut functions = self.functions_of(stack);
        self.script_time[usize::from(!self.recorded.is_empty())] += duration as f64 * f64::from(!functions.is_empty());
        let Some(&Recorded { slice, is_in_script, .. }) = self.recorded.last() else { return };
        if functions.is_empty() {
            // V8 samples its collector and its own code without the script's stack.
            let pause = self.file.frames(stack).find(|&frame| self.operation(frame).is_collection());
            if is_in_script || pause.is_some() {
                functions.clone_from(&self.functions);
                functions.pop_if(|&mut last| self.operation(last).is_collection());
                functions.extend(pause.filter(|_| self.operation(slice.frame).is_dispatch()));
            }
        }
        *self.steps_left -= functions.len() as i64;
        self.show(&functions, time);
    }

    /// The functions that are running when a slice begins. The last sample may be older than the latest call.
    fn callers(&mut self, slice: &Slice) -> Vec<FrameId> {
        let depth = self.recorded.len();
        let enters_script = |child: &Slice| self.operation(child.frame).is_dispatch();
        let child = self.merged.places.get(depth + 1).and_then(|done| self.lane[depth + 1].slices.get(done.len()));
        let end = child.filter(enters_script).map_or(slice.end(), |child| child.start.min(slice.end()));
        let is_dispatch = enters_script(slice);
        let within = self.samples.get(self.next_sample).filter(|sample| sample.time < end);
        let within = within.map(|sample| self.functions_of(sample.stack)).filter(|functions| !functions.is_empty());
        let stated = self.file.stack_in_args(slice).map(|stack| self.functions_of(stack));
        let is_in_script = self.recorded.last().is_some_and(|parent| parent.is_in_script);
        match (stated, within) {
            (Some(stated), Some(within)) if !is_dispatch && within.starts_with(&stated) => within,
            (Some(stated), _) if is_in_script => stated,
            (_, Some(within)) if is_in_script && !is_dispatch => within,
            (_, Some(within)) => {
                self.functions.iter().zip(within).take_while(|&(&a, b)| a == b).map(|(&a, _)| a).collect()
            }
            _ => self.functions.iter().copied().filter(|&frame| !self.operation(frame).is_collection()).collect(),
        }
    }

    /// Takes the next sample, or the next start or end of a slice. Says whether there was any.
    fn step(&mut self) -> bool {
        let (depth, parent) = (self.recorded.len(), self.recorded.last());
        let index = self.merged.places.get(depth).map_or(0, Vec::len);
        let next = self.lane.get(depth).and_then(|row| row.slices.get(index));
        let next = next.filter(|slice| parent.is_none_or(|parent| slice.parent == parent.index));
        let edge = next.map(|slice| slice.start).or(parent.map(|parent| parent.slice.end()));
        let is_in_script = parent.is_some_and(|parent| parent.is_in_script);
        let sample = self.samples.get(self.next_sample).filter(|sample| edge.is_none_or(|edge| sample.time < edge));
        match (sample, next, edge) {
            (Some(sample), ..) => {
                self.next_sample += 1;
                self.take_sample(sample);
            }
            (_, Some(slice), _) => {
                let callers = self.callers(&slice);
                *self.steps_left -= callers.len() as i64;
                self.show(&callers, slice.start);
                let place = self.begin(slice);
                self.merged.places[depth].push(place);
                let is_in_script = is_in_script || self.operation(slice.frame) == Operation::Script;
                self.recorded.push(Recorded {
                    index: index as u32,
                    slice,
                    functions: self.functions.len(),
                    is_in_script,
                });
            }
            (.., Some(end)) => {
                self.show(&[], end);
                self.end(end);
                self.recorded.pop();
            }
            _ => return false,
        }
        *self.steps_left > 0
    }
}

fn merge(file: &TraceFile, lane: &[Row], samples: &Packed<Sample>, steps_left: &mut i64) -> Option<Merged> {
    let (next_sample, recorded, functions, open, script_time) = Default::default();
    let merged = Merged { rows: Vec::new(), places: vec![Vec::new(); lane.len()] };
    let mut merger =
        Merger { file, lane, samples, next_sample, recorded, functions, open, merged, script_time, steps_left };
    repeat(|| merger.step());
    let [outside, within] = merger.script_time;
    (*merger.steps_left > 0 && within > MIN_SHARE_WITHIN * (outside + within)).then_some(merger.merged)
}

impl TraceFile {
    pub fn merge_script_samples(&mut self) {
        // By track: the first row of its lane, how many rows that gained, and the new places of its slices.
        let (mut moves, mut steps_left) = (HashMap::default(), MAX_STEPS);
        for index in 1..self.tracks.len() {
            let (thread, sampled) = (&self.tracks[index - 1], &self.tracks[index]);
            let (Content::Thread(rows), Content::Samples(samples)) = (&thread.content, &sampled.content) else {
                continue;
            };
            let first = usize::from(rows[0].kind == RowKind::Instants);
            let lane = rows[first..].chunk_by(|_, below| below.has_parents()).next();
            let lane =
                lane.filter(|_| samples.is_timed && (thread.thread, &thread.name) == (sampled.thread, &sampled.name));
            let Some(Merged { rows: merged, places }) =
                lane.and_then(|lane| merge(self, lane, &samples.list, &mut steps_left))
            else {
                continue;
            };
            let merged = (0..).zip(merged).filter(|(_, slices)| !slices.is_empty());
            let merged: Vec<_> = merged.map(|(depth, slices)| Row::new(RowKind::Slices { depth }, slices)).collect();
            let (old_rows, gained) = (first..first + places.len(), merged.len() - places.len());
            moves.insert(index as u32 - 1, (first as u32, gained as u32, places));
            if let [.., thread, sampled] = &mut self.tracks[..=index]
                && let (Content::Thread(rows), Content::Samples(samples)) = (&mut thread.content, &mut sampled.content)
            {
                rows.splice(old_rows, merged);
                samples.is_merged = true;
            }
        }
        self.flows.move_ends(&|[track, row, index]| match moves.get(&track).filter(|(first, ..)| row >= *first) {
            Some((first, gained, places)) => match places.get((row - first) as usize) {
                Some(places) => [track, first + places[index as usize][0], places[index as usize][1]],
                None => [track, row + gained, index],
            },
            None => [track, row, index],
        });
    }
}
