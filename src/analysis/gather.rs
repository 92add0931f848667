//! Takes the events that a lens keeps, and adds their weights to a profile.
//!
//! A sample weighs what its file says. A slice weighs its self time within the range, and its stack is its
//! ancestors, whether or not the filter keeps those.

use std::borrow::Cow;

use super::{
    analyzer::Analyzer,
    keys::{Grouping, KeyId, Keys},
    language::{Evaluator, Expression, Owner, Role, Subject, Value},
    lens::{Inquiry, Lens},
    listing::Refusal,
    measures::{COUNT, FILTERED_OUT, Measures, UNFINISHED},
    profile::Profile,
    reshape::{Frame, Reshaper, Shaped},
    walk::Walk,
};
use crate::{
    model::{
        ArgsId, EventId, Interval, Key, Metric, RowKind, Sample, Samples, Slice, Source, StackId, Stacks, TrackId,
    },
    store::{Pace, sorted_by},
};

/// The row that a sample is said to be in.
pub const SAMPLES_ROW: u32 = u32::MAX;

/// An event that is kept.
#[derive(Clone, Copy)]
pub struct Seen {
    pub id: EventId,
    /// From the start of the trace.
    pub start: i64,
    /// A slice's time in the range, or a sample's weight in the first metric.
    pub weight: f64,
    /// The row of a table that it counts as a call of, if it is a slice.
    pub call_of: Option<KeyId>,
}

pub struct Observer<'a> {
    /// It hears of the events of each row in order.
    pub see: &'a mut dyn FnMut(Seen),
    /// Without them, the keys get the same ids as with no observer.
    pub with_instants: bool,
}

pub async fn gather(
    analyzer: &Analyzer,
    inquiry: &Inquiry,
    mut observer: Option<Observer<'_>>,
) -> Result<Profile, Refusal> {
    let Inquiry { lens, by, measures } = inquiry;
    let (trace, vocabulary) = (&analyzer.trace, analyzer.vocabulary(&lens.definitions));
    let filter = (!lens.filter.trim().is_empty()).then(|| Expression::parse(&lens.filter, Role::Filter, vocabulary));
    let filter = filter.transpose().map_err(Refusal::Filter)?;
    let (grouping, tested) = Grouping::parse(by, vocabulary).map_err(Refusal::Grouping)?;
    let measures =
        Measures::new(if measures.is_empty() { &analyzer.default_measures } else { measures }, vocabulary.metrics)?;
    let mut profile = Profile::new(Keys::new(&grouping, tested), measures);

    let expressions = [filter.as_ref(), if let Grouping::Expression(it) = &grouping { Some(it) } else { None }];
    // All are held to the end, since patterns remember texts by their place in memory.
    let mut args = Vec::new();
    for (source, _) in trace.sources() {
        for expression in expressions {
            args.push(analyzer.arg_columns(source, expression.map_or(&[], |it| &it.paths)).await);
        }
    }
    let mut chosen: Vec<Vec<bool>> =
        trace.sources().map(|(_, it)| vec![lens.tracks.is_empty(); it.tracks.len()]).collect();
    for track in lens.tracks.iter().filter(|&&track| trace.track(track).is_some()) {
        chosen[track.source as usize][track.index as usize] = true;
    }
    let mut pace = Pace::default();
    for (((id, source), args), chosen) in trace.sources().zip(args.chunks(2)).zip(chosen) {
        for of_samples in [false, true] {
            let [filter, group] = [0, 1].map(|which| expressions[which].map(|it| Evaluator::new(it, &args[which])));
            let stacks = if of_samples { Cow::Borrowed(&source.stacks) } else { Cow::default() };
            let mut forest = Forest::new(source, stacks, lens, &grouping, &mut profile);
            (forest.filter, forest.group, forest.origin) = (filter, group, trace.origin(id));
            forest.observer =
                observer.as_mut().map(|it| Observer { see: &mut *it.see, with_instants: it.with_instants });
            let owners = owners(id, source).into_iter().zip(0..).filter(|&(_, index)| chosen[index as usize]);
            for (owner, index) in owners.filter(|(owner, _)| owner.track.samples().is_some() == of_samples) {
                forest.track(TrackId { source: id, index }, &owner, lens, &mut pace).await;
            }
        }
    }
    profile.finish();
    Ok(profile)
}

/// One for each track.
fn owners(id: u32, source: &Source) -> Vec<Owner<'_>> {
    let mut owners = Vec::new();
    for group in &source.groups {
        let tracks = &source.tracks[group.tracks.clone()];
        let rank = |key| match key {
            Key::Number(tid) => (0, tid),
            Key::Nth(place) => (1, place.into()),
            Key::Text(text) => (2, text.index() as i64),
        };
        let mut threads = sorted_by(tracks.iter().filter_map(|track| track.thread.map(rank)).collect(), Ord::cmp);
        threads.dedup();
        owners.extend(tracks.iter().map(|track| {
            let thread_number = track.thread.map(|key| threads.partition_point(|&other| other <= rank(key)) as u32);
            Owner { source, source_number: id + 1, group, track, thread_number }
        }));
    }
    owners
}

/// The events of one source that share a tree of stacks: its samples, or its slices, whose tree grows as they are met.
struct Forest<'a, 'p> {
    source: &'a Source,
    stacks: Cow<'a, Stacks>,
    reshaper: Reshaper<'a>,
    grouping: &'a Grouping,
    profile: &'p mut Profile,
    filter: Option<Evaluator<'a>>,
    group: Option<Evaluator<'a>>,
    observer: Option<Observer<'p>>,
    origin: i64,
    /// The profile's stack for events that have none, or none left.
    no_stack: StackId,
    /// By the id of a reshaped stack, its stack in the profile. All are empty if the keys come from events.
    keyed: Vec<StackId>,
    /// By the id of a stack, likewise, or none if a transform leaves it out.
    places: Vec<Option<Shaped>>,
    /// By the index of a label.
    label_keys: Vec<Option<KeyId>>,
    /// The last number that the grouping gave, with its key. The next is often the same.
    last_number: (Value<'a>, KeyId),
}

/// What a slice hands down.
#[derive(Clone, Copy, Default)]
struct Parent {
    stack: StackId,
    /// The profile's stack for the nearest kept slice, itself included.
    kept: StackId,
    /// The sum that its time went to, and that its children's must be taken from.
    cell: u32,
}

/// What the events of one track share.
struct Lane<'a, 's> {
    id: TrackId,
    owner: &'s Owner<'a>,
    /// On the source's clock.
    range: Interval,
    /// If the grouping is by thread or by process.
    key: KeyId,
}

impl<'a, 'p> Forest<'a, 'p> {
    fn new(
        source: &'a Source,
        stacks: Cow<'a, Stacks>,
        lens: &'a Lens,
        grouping: &'a Grouping,
        profile: &'p mut Profile,
    ) -> Self {
        let reshaper = Reshaper::new(lens, &source.labels);
        let no_stack = profile.push(StackId::EMPTY, KeyId::NO_STACK);
        let root = reshaper.shaped(StackId::EMPTY).map(|root| Shaped { stack: no_stack, ..root });
        Self {
            source,
            stacks,
            reshaper,
            grouping,
            profile,
            filter: None,
            group: None,
            observer: None,
            origin: 0,
            no_stack,
            keyed: vec![StackId::EMPTY],
            places: vec![root],
            label_keys: Vec::new(),
            last_number: (Value::Real(f64::NAN), KeyId::ALL),
        }
    }

    async fn track(&mut self, id: TrackId, owner: &Owner<'a>, lens: &Lens, pace: &mut Pace) {
        let key = match self.grouping {
            Grouping::Thread | Grouping::Process => {
                self.profile.keys.of_owner(owner, id.index as usize, matches!(self.grouping, Grouping::Thread))
            }
            _ => KeyId::ALL,
        };
        let lane = Lane { id, owner, range: lens.range.map_or(Interval::ALL, |range| range.shifted(self.origin)), key };
        if let Some(samples) = owner.track.samples() {
            return self.samples(&lane, samples, pace).await;
        }
        let Some(wall) = self.profile.measures.place_of(Metric::WALL) else { return };
        self.profile.has_slices = true;
        let mut first_row = 0;
        for rows in owner.track.rows().chunk_by(|_, below| below.has_parents()) {
            let is_instants = rows[0].kind == RowKind::Instants;
            let mut walk = Walk::new(
                if is_instants && self.observer.as_ref().is_none_or(|it| !it.with_instants) { &[] } else { rows },
                lane.range,
            );
            while let Some(steps) = self.slices(&mut walk, &lane, first_row, (!is_instants).then_some(wall)) {
                pace.after(steps + 1).await;
            }
            first_row += rows.len();
        }
    }

    /// `wall` is the place of that metric among the sums, or none for instants, which weigh nothing.
    #[inline(never)]
    fn slices(
        &mut self,
        walk: &mut Walk<Parent>,
        lane: &Lane<'a, '_>,
        first_row: usize,
        wall: Option<usize>,
    ) -> Option<usize> {
        let is_plain = self.filter.is_none() && matches!(self.grouping, Grouping::Frames(_));
        walk.advance(
            #[inline(always)]
            |depth, index, slice: &Slice, parent| {
                let stack = self.stacks.to_mut().push(parent.stack, slice.label);
                let weight = slice.end().min(lane.range.end) - slice.start.max(lane.range.start);
                let place = self.place(stack).filter(|_| weight > 0 || slice.duration == 0);
                let kept = if is_plain {
                    place.map(|place| place.stack)
                } else {
                    let (times, args) =
                        ((Some(slice.start), wall.map(|_| slice.duration)), [slice.args, slice.end_args]);
                    place.and_then(|place| self.judge(lane, stack, times, args, place.stack, parent.kept))
                };
                let is_call = place.is_some_and(|place| place.is_call) && wall.is_some();
                if let (Some(observer), Some(kept)) = (&mut self.observer, kept) {
                    let (id, call_of) =
                        (EventId::new(lane.id, first_row + depth, index), is_call.then(|| self.profile.key(kept)));
                    (observer.see)(Seen { id, start: slice.start - self.origin, weight: weight as f64, call_of });
                }
                let around = if place.is_some() { parent.kept } else { StackId::EMPTY };
                let first_cell = self.profile.first_cell(kept.unwrap_or(around));
                let (cell, cells) = (first_cell + kept.and(wall).unwrap_or(FILTERED_OUT), self.profile.cells());
                cells[cell] += weight as f64;
                cells[parent.cell as usize] -= weight as f64;
                if kept.is_some() && is_call {
                    cells[first_cell + COUNT] += 1.0;
                    if slice.is_unfinished() {
                        cells[first_cell + UNFINISHED] += 1.0;
                    }
                }
                Parent { stack, kept: kept.unwrap_or(around), cell: cell as u32 }
            },
        )
    }

    /// A sample is in a range if it starts there. Without a time, it is in every range.
    async fn samples(&mut self, lane: &Lane<'a, '_>, samples: &Samples, pace: &mut Pace) {
        let measures = &self.profile.measures;
        let places = self.source.metrics.list.iter().map(|metric| measures.place_of(&metric.name));
        let mut metrics: Vec<_> = places.enumerate().filter_map(|(from, to)| Some((from, to?))).collect();
        if metrics.is_empty() {
            return;
        }
        metrics = sorted_by(metrics, |a, b| a.1.cmp(&b.1));
        while self.places.len() < self.stacks.count() {
            self.catch_up(self.places.len() + 1024);
            pace.after(4096).await;
        }
        let range = if samples.is_timed { lane.range } else { Interval::ALL };
        let [first, end] =
            [range.start, range.end].map(|time| samples.list.partition_point(0, |sample| sample.time < time));
        for start in (first..end).step_by(1024) {
            self.some_samples(lane, samples, start..end.min(start + 1024), &metrics);
            pace.after(1024).await;
        }
    }

    /// `metrics` are places in a sample's weights, each with its place among the sums.
    #[inline(never)]
    fn some_samples(
        &mut self,
        lane: &Lane<'a, '_>,
        samples: &Samples,
        indexes: std::ops::Range<usize>,
        metrics: &[(usize, usize)],
    ) {
        let counter = self.source.metrics.position(Metric::SAMPLES);
        for index in indexes {
            let sample @ Sample { time, duration, stack, args, .. } = samples.list.at(index);
            let weight = |place: usize| self.source.metrics.weights(&sample).get(place).copied().unwrap_or(0.0);
            let Some(place) = self.places[stack.index()].filter(|_| metrics.iter().any(|it| weight(it.0) != 0.0))
            else {
                continue;
            };
            let times = if samples.is_timed { (Some(time), Some(duration)) } else { (None, None) };
            let Some(kept) = self.judge(lane, stack, times, [args, None], place.stack, StackId::EMPTY) else {
                continue;
            };
            let (first_cell, weights) = (self.profile.first_cell(kept), self.source.metrics.weights(&sample));
            let (cells, weight) =
                (&mut self.profile.cells()[first_cell..], |place: usize| weights.get(place).copied().unwrap_or(0.0));
            cells[COUNT] += counter.map_or(1.0, weight);
            metrics.iter().for_each(|&(from, to)| cells[to] += weight(from));
            if let Some(observer) = &mut self.observer {
                let id = EventId { track: lane.id, row: SAMPLES_ROW, index: index as u32 };
                (observer.see)(Seen { id, start: time - self.origin, weight: weight(metrics[0].0), call_of: None });
            }
        }
    }

    /// The profile's stack for an event, unless the filter refuses it. Keys that come from events stack up as
    /// slices nest, so that a group's total counts each moment once.
    #[inline]
    fn judge(
        &mut self,
        lane: &Lane<'a, '_>,
        stack: StackId,
        (start, duration): (Option<i64>, Option<i64>),
        args: [Option<ArgsId>; 2],
        by_frames: StackId,
        around: StackId,
    ) -> Option<StackId> {
        let start = start.map(|start| start - self.origin);
        let subject = Subject { owner: lane.owner, stacks: &self.stacks, stack, start, duration, args };
        if self.filter.as_ref().is_some_and(|filter| filter.of_event(&subject).truth() == Some(false)) {
            return None;
        }
        let key = match self.group.as_ref().map(|group| group.of_event(&subject)) {
            Some(value @ Value::Text(_)) => self.profile.keys.of_value(value),
            Some(value) if value == self.last_number.0 => self.last_number.1,
            Some(value) => {
                self.last_number = (value, self.profile.keys.of_value(value));
                self.last_number.1
            }
            None if lane.key == KeyId::ALL => return Some(by_frames),
            None => lane.key,
        };
        Some(if self.profile.key(around) == key { around } else { self.profile.push(around, key) })
    }

    #[inline(always)]
    fn place(&mut self, stack: StackId) -> Option<Shaped> {
        if stack.index() >= self.places.len() {
            self.catch_up(usize::MAX);
        }
        self.places[stack.index()]
    }

    /// Finds the places of the stacks that have none yet, up to the id `end`.
    #[inline(never)]
    fn catch_up(&mut self, end: usize) {
        for (stack, caller, label) in self.stacks.steps_from(self.places.len()).take_while(|step| step.0.index() < end)
        {
            if let Some((caller, frame)) = self.reshaper.add(caller, label) {
                let keyed = if let Grouping::Frames(by) = *self.grouping {
                    let (keys, labels) = (&mut self.profile.keys, &self.source.labels);
                    let key = if let Frame::Label(label) = frame {
                        self.label_keys.resize(self.label_keys.len().max(label.index() + 1), None);
                        *self.label_keys[label.index()].get_or_insert_with(|| keys.of_frame(by, frame, labels))
                    } else {
                        keys.of_frame(by, frame, labels)
                    };
                    self.profile.push(self.keyed[caller.index()], key)
                } else {
                    StackId::EMPTY
                };
                self.keyed.push(keyed);
            }
            let keyed =
                |stack: StackId| if stack == StackId::EMPTY { self.no_stack } else { self.keyed[stack.index()] };
            self.places.push(self.reshaper.shaped(stack).map(|shaped| Shaped { stack: keyed(shaped.stack), ..shaped }));
        }
    }
}
