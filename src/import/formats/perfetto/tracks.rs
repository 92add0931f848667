//! Track descriptors, and where the events of each track go.

use foldhash::HashMap;
use model::{Builder, CustomTrackId, DiagnosticKind, ProcessId, StringId, ThreadId, TrackDescriptor, TrackParent};
use store::InOrder;

use super::{
    processes::{Identified, ProcessTable},
    sequence::Sequence,
};
use crate::wire::{Decoded, decode};

const THREAD_TIME: u64 = 1;
const NEVER_MERGED: u64 = 2;
const MERGED_BY_KEY: u64 = 3;

#[derive(Default)]
pub struct Descriptor {
    pub name: String,
    /// Of a counter.
    pub unit: String,
    pub parent: Option<u64>,
    pub thread: Option<Identified>,
    pub process: Option<ProcessId>,
    pub child_ordering: u64,
    pub rank: i64,
    /// Siblings that have the same share a track. Without one, their names decide.
    merge_key: Option<Vec<u8>>,
    scale: Scale,
    /// A thread's track that shares no slices with other sources, whose times are rounded differently.
    is_separate: bool,
}

/// How the values of a counter are meant.
#[derive(Clone, Copy, Default)]
pub struct Scale {
    factor: Option<f64>,
    pub is_in_steps: bool,
    /// It is the time that its thread has run. How fast that grows says more than its value.
    pub is_cpu_time: bool,
}

/// A track that has events, and is no thread.
pub struct Shown {
    pub id: CustomTrackId,
    pub uuid: u64,
    /// It stands in for a name that the track lacks.
    pub first_name: StringId,
    pub first_time: i64,
    /// If it is a counter.
    pub scale: Option<Scale>,
    /// The time and the value that its next rate is counted from.
    since: Option<(i64, f64)>,
}

#[derive(Clone, Copy)]
pub enum Destination {
    Thread(Identified),
    /// With the async id that its slices nest in.
    Declared(CustomTrackId, u64),
}

#[derive(Clone, Copy)]
enum Route {
    Thread(Identified),
    Shown(usize),
}

#[derive(Default)]
pub struct Tracks {
    descriptors: HashMap<u64, Descriptor>,
    /// A track's events all go where its first went, whatever is said of it later.
    routes: HashMap<u64, Route>,
    /// A writer's packets come in runs, most of them for one track.
    latest_route: Option<(u64, Route)>,
    /// For each thread, the first of its own tracks to have an event.
    first_tracks: HashMap<ThreadId, u64>,
    counters: HashMap<u64, usize>,
    merged: HashMap<(Option<u64>, Vec<u8>), usize>,
    shown: Vec<Shown>,
    /// Of counters that were not described yet: the track, the time and the value, and the offset.
    early_readings: Vec<(u64, (i64, f64), u64)>,
}

impl Tracks {
    /// Gives the thread, if the track is one's.
    #[inline(never)]
    pub fn describe(
        &mut self,
        descriptor: &[u8],
        roster: &mut ProcessTable,
        builder: &mut Builder,
    ) -> Decoded<Option<Identified>> {
        decode!(descriptor => uuid = 1, name = 2, process = 3, thread = 4, parent = 5, chrome_process = 6, chrome_thread = 7, counter = 8, is_separate = 9, static_name = 10,
            child_ordering = 11, rank = 12, atrace_name = 13, merging = 15, merge_text = 16, merge_number = 17);
        decode!(counter.message() => kind = 1, unit = 3, factor = 4, is_in_steps = 5, unit_name = 6);
        let known = self.descriptors.entry(uuid.uint()).or_default();
        if let Some(name) = [name, static_name, atrace_name].into_iter().find(|value| !value.message().is_empty()) {
            let unit = ["", "ns", "", "bytes"]
                .get(unit.uint() as usize)
                .filter(|name| !name.is_empty())
                .map_or(unit_name.text(), |&name| name.into());
            known.name = builder.frame_table.bounded(&name.text()).into();
            known.unit = builder.frame_table.bounded(&unit).into();
        }
        known.parent = parent.number.filter(|&uuid| uuid != 0).or(known.parent);
        known.child_ordering = child_ordering.number.unwrap_or(known.child_ordering);
        known.is_separate |= is_separate.uint() != 0;
        known.rank = rank.number.map_or(known.rank, |_| rank.int());
        known.merge_key = match merging.uint() {
            NEVER_MERGED => Some([&[0], &uuid.uint().to_le_bytes()[..]].concat()),
            MERGED_BY_KEY => Some([&[1], &merge_number.uint().to_le_bytes()[..], merge_text.message()].concat()),
            _ => None,
        };
        if counter.is_there() {
            let factor = Some(factor.int() as f64).filter(|&factor| factor > 0.0);
            known.scale =
                Scale { factor, is_in_steps: is_in_steps.uint() != 0, is_cpu_time: kind.uint() == THREAD_TIME };
        }
        if let Some(process) = process.bytes {
            let process = *known.process.insert(roster.take_process(process, chrome_process.message(), builder)?);
            rank.number.inspect(|_| builder.rank_process(process, known.rank));
        }
        if let Some(descriptor) = thread.bytes {
            let thread = *known.thread.insert(roster.take_thread(descriptor, chrome_thread.message(), builder)?);
            rank.number.inspect(|_| builder.rank_thread(thread.id, known.rank));
            decode!(descriptor => thread_name = 5);
            if !thread_name.is_there() && name.is_there() {
                let name = builder.frame_table.intern_string(&known.name);
                builder.name_thread(thread.id, name);
            }
        }
        Ok(known.thread.filter(|_| thread.is_there()))
    }

    /// The thread that writes a sequence. It may describe other threads too, so its default track tells best.
    pub fn writer(&self, sequence: &Sequence) -> Option<Identified> {
        let of_default_track = || self.descriptors.get(&sequence.default_track?)?.thread;
        sequence.thread.or_else(of_default_track).or(sequence.described_thread)
    }

    /// The process that a track is under.
    pub fn process_of(&self, uuid: u64, builder: &Builder) -> Option<ProcessId> {
        let (_, root) = ancestry(uuid, &self.descriptors).pop()?;
        root.thread.map(|thread| builder.process_of(thread.id)).or(root.process)
    }

    fn show(&mut self, uuid: u64, first_name: StringId, first_time: i64, builder: &mut Builder) -> usize {
        self.shown.push(Shown {
            id: builder.add_custom_track(),
            uuid,
            first_name,
            first_time,
            scale: None,
            since: None,
        });
        self.shown.len() - 1
    }

    #[inline(always)]
    pub fn destination(&mut self, uuid: u64, name: StringId, time: i64, builder: &mut Builder) -> Destination {
        let route = match self.latest_route {
            Some((latest, route)) if latest == uuid => route,
            _ => self.routes.get(&uuid).copied().unwrap_or_else(|| self.route(uuid, name, time, builder)),
        };
        self.latest_route = Some((uuid, route));
        match route {
            Route::Thread(thread) => Destination::Thread(thread),
            Route::Shown(place) => {
                let shown = &mut self.shown[place];
                shown.first_time = shown.first_time.min(time);
                Destination::Declared(shown.id, uuid)
            }
        }
    }

    #[inline(never)]
    fn route(&mut self, uuid: u64, name: StringId, time: i64, builder: &mut Builder) -> Route {
        let descriptor = self.descriptors.get(&uuid);
        let thread = descriptor.and_then(|descriptor| descriptor.thread).filter(|thread| {
            let first = *self.first_tracks.entry(thread.id).or_insert(uuid);
            first == uuid || [first, uuid].iter().all(|uuid| !self.descriptors[uuid].is_separate)
        });
        let key = descriptor.filter(|descriptor| descriptor.process.is_none() && descriptor.thread.is_none()).map(
            |descriptor| {
                let name = if descriptor.name.is_empty() { builder.frame_table.text(name) } else { &descriptor.name };
                let by_name = || [&[2], name.as_bytes(), &[0], descriptor.unit.as_bytes()].concat();
                (descriptor.parent, descriptor.merge_key.clone().unwrap_or_else(by_name))
            },
        );
        let route = match (thread, key.as_ref().and_then(|key| self.merged.get(key))) {
            (Some(thread), _) => Route::Thread(thread),
            (_, Some(&place)) => Route::Shown(place),
            _ => {
                let place = self.show(uuid, name, time, builder);
                self.merged.extend(key.map(|key| (key, place)));
                Route::Shown(place)
            }
        };
        self.routes.insert(uuid, route);
        route
    }

    /// `values` are the sequence's, for counters that are given in steps. If the counter is a thread's CPU clock, gives its time.
    #[inline(always)]
    pub fn reading(
        &mut self,
        uuid: u64,
        reading: (i64, f64),
        values: &mut HashMap<u64, f64>,
        offset: u64,
        builder: &mut Builder,
    ) -> Option<i64> {
        match self.counters.get(&uuid) {
            Some(&place) => self.scaled_reading(place, reading, values, offset, builder),
            None if self.descriptors.contains_key(&uuid) => {
                let place = self.add_counter(uuid, reading.0, builder);
                self.scaled_reading(place, reading, values, offset, builder)
            }
            None => {
                self.early_readings.push((uuid, reading, offset));
                None
            }
        }
    }

    #[inline(always)]
    fn scaled_reading(
        &mut self,
        place: usize,
        (time, mut value): (i64, f64),
        values: &mut HashMap<u64, f64>,
        offset: u64,
        builder: &mut Builder,
    ) -> Option<i64> {
        /// Over less time, rounding would make a rate wild.
        const MIN_STRETCH: i64 = 1_000_000;
        let Shown { id, uuid, scale, since, .. } = &mut self.shown[place];
        let scale = scale.unwrap_or_default();
        if scale.is_in_steps {
            let sum = values.entry(*uuid).or_default();
            *sum += value;
            value = *sum;
        }
        value *= scale.factor.unwrap_or(1.0);
        match *since.get_or_insert((time, value)) {
            _ if !scale.is_cpu_time => builder.declared_reading(*id, time, value, offset),
            (start, before) if time - start >= MIN_STRETCH => {
                builder.declared_reading(
                    *id,
                    start,
                    ((value - before) / (time - start) as f64).clamp(0.0, 1.0),
                    offset,
                );
                *since = Some((time, value));
            }
            _ => {}
        }
        scale.is_cpu_time.then_some(value as i64)
    }

    #[inline(never)]
    fn add_counter(&mut self, uuid: u64, time: i64, builder: &mut Builder) -> usize {
        let place = self.show(uuid, StringId::EMPTY, time, builder);
        self.shown[place].scale =
            Some(self.descriptors.get(&uuid).map(|descriptor| descriptor.scale).unwrap_or_default());
        self.counters.insert(uuid, place);
        place
    }

    /// Declares a track for the atrace markers of each thread whose own track must not have them.
    pub fn declare_marker_tracks(&self, builder: &mut Builder) -> HashMap<ThreadId, CustomTrackId> {
        let separate = self.first_tracks.iter().filter(|(_, uuid)| self.descriptors[uuid].is_separate);
        let declare = |thread| {
            let track = builder.add_custom_track();
            builder.place_custom_track(
                track,
                TrackDescriptor { is_the_thread: true, ..TrackDescriptor::new(TrackParent::Thread(thread), "") },
            );
            (thread, track)
        };
        separate.map(|(&thread, _)| thread).in_order_by(Ord::cmp).map(declare).collect()
    }

    /// Gives the tracks that are yet to be placed, and all descriptors by their ids.
    pub fn finish(mut self, builder: &mut Builder) -> (Vec<Shown>, HashMap<u64, Descriptor>) {
        let mut values = HashMap::default();
        for (uuid, reading, offset) in std::mem::take(&mut self.early_readings) {
            let place = self.counters.get(&uuid).copied().unwrap_or_else(|| self.add_counter(uuid, reading.0, builder));
            self.scaled_reading(place, reading, &mut values, offset, builder);
        }
        for shown in self.shown.iter().filter(|shown| shown.scale.is_some_and(|scale| scale.is_cpu_time)) {
            shown
                .since
                .filter(|&(time, _)| time > shown.first_time)
                .inspect(|&(time, _)| builder.declared_reading(shown.id, time, f64::NAN, 0));
        }
        (self.shown, self.descriptors)
    }

    pub fn peak_bytes(&self) -> u64 {
        const TRACK: u64 = 500;
        TRACK * self.descriptors.len().max(self.routes.len()) as u64 + 100 * self.early_readings.len() as u64
    }
}
/// It also ends a circle.
pub const MAX_DEPTH: usize = 32;
pub const TOO_DEEP: DiagnosticKind = DiagnosticKind::info(
    "deep-tracks",
    "Tracks that are nested over 32 deep, or are their own ancestors, are placed in a separate group instead of under their root.",
);

/// From a track up to its thread, its process or its root.
pub fn ancestry(uuid: u64, descriptors: &HashMap<u64, Descriptor>) -> Vec<(u64, &Descriptor)> {
    let find = |uuid| Some((uuid, descriptors.get(&uuid)?));
    let parent = |(_, descriptor): &(u64, &Descriptor)| {
        find(descriptor.parent.filter(|_| descriptor.thread.is_none() && descriptor.process.is_none())?)
    };
    std::iter::successors(find(uuid), parent).take(MAX_DEPTH + 1).collect()
}
