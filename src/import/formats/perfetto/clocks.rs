//! Brings times from the clocks that packets name to one. A snapshot says what several read at one moment.

use std::{
    collections::{BTreeMap, VecDeque},
    ops::Range,
};

use api::trace::MAX_TIME;
use foldhash::HashMap;
use model::{DiagnosticKind, Diagnostics};

use crate::wire::{Decoded, decode, repeated};

const REALTIME: u32 = 1;
pub const MONOTONIC: u32 = 3;
pub const MONOTONIC_RAW: u32 = 5;
pub const BOOTTIME: u32 = 6;
/// Each sequence has its own clocks of these ids.
const OF_A_SEQUENCE: Range<u32> = 64..128;
/// For a time that is on the trace's clock already.
const CONVERTED: u32 = 0;
/// Real traces have under ten clocks. Any past this are not related to the others.
const MAX_CLOCKS: usize = 64;

const BAD_TIME: DiagnosticKind =
    DiagnosticKind::warning("bad-time", "Events that have no time, or one on an unknown clock, were skipped.");
const UNRELATED: DiagnosticKind = DiagnosticKind::warning(
    "unrelated-clock",
    "No snapshot relates the clock of some events to the trace's. Their times are shown as they are written.",
);

/// One clock in a snapshot.
struct ClockValue {
    id: u32,
    /// These two are in nanoseconds.
    time: i64,
    unit: i64,
    is_incremental: bool,
}

struct OwnClock {
    id: u32,
    /// In nanoseconds.
    unit: i64,
    /// The latest reading, if each is given as a step from that.
    latest: Option<i64>,
    /// A clock that all sequences know. It may move against the trace's later, as MONOTONIC does in a suspend.
    base: u32,
    /// From its readings to those of `base`.
    offset: i64,
}

#[derive(Default)]
pub struct OwnClocks(Vec<OwnClock>);

/// An offset to the trace's clock, and the readings that it holds for.
#[derive(Default)]
struct Conversion {
    clock: u32,
    readings: Range<i64>,
    offset: i64,
}

#[derive(Default)]
pub struct Clocks {
    /// It is settled by the first snapshot or event, since times are converted as they come.
    of_trace: Option<u32>,
    /// From one clock to another: by the first one's reading, the offset that holds from then on.
    offsets: HashMap<u32, BTreeMap<u32, BTreeMap<i64, i64>>>,
    /// For each clock that is related to the trace's, the next on the shortest path to it.
    next_hops: HashMap<u32, u32>,
    /// In nanoseconds, of those that count in anything else.
    units: HashMap<u32, i64>,
    cache: Conversion,
}

fn readings(snapshot: &[u8]) -> Decoded<Vec<ClockValue>> {
    let reading = |clock: &[u8]| {
        decode!(clock => id = 1, time = 2, is_incremental = 3, unit = 4);
        let (unit, is_incremental) = (unit.int().max(1), is_incremental.uint() != 0);
        Ok(ClockValue { id: id.uint() as u32, time: time.int().wrapping_mul(unit), unit, is_incremental })
    };
    repeated(snapshot, 1).map(|clock| reading(clock.message())).collect()
}

impl Clocks {
    /// A clock that all sequences know, and the time on it in nanoseconds.
    #[inline(always)]
    pub fn read(&self, own: &mut OwnClocks, id: u32, time: u64) -> Option<(u32, i64)> {
        if !OF_A_SEQUENCE.contains(&id) {
            let unit = if self.units.is_empty() { None } else { self.units.get(&id) };
            return Some((id, (time as i64).wrapping_mul(unit.copied().unwrap_or(1))));
        }
        let clock = own.0.iter_mut().find(|clock| clock.id == id)?;
        let time = (time as i64).wrapping_mul(clock.unit).wrapping_add(clock.latest.unwrap_or(0));
        clock.latest = clock.latest.map(|_| time);
        Some((clock.base, time.wrapping_add(clock.offset)))
    }

    /// Takes what a snapshot says of the clocks that all sequences know. Taking it again changes nothing.
    pub fn take_shared(&mut self, snapshot: &[u8]) -> Decoded {
        decode!(snapshot => primary = 2);
        let mut shared = readings(snapshot)?;
        shared.retain(|reading| !OF_A_SEQUENCE.contains(&reading.id));
        let scaled = shared.iter().filter(|reading| reading.unit > 1);
        self.units.extend(scaled.map(|reading| (reading.id, reading.unit)));
        if shared.len() < 2 {
            return Ok(());
        }
        let wanted = self.of_trace.unwrap_or(primary.number.map_or(BOOTTIME, |id| id as u32));
        let hub = shared.iter().find(|reading| reading.id == wanted).unwrap_or(&shared[0]);
        let mut has_new_path = self.of_trace.is_none() && hub.id == wanted;
        self.of_trace = self.of_trace.or(has_new_path.then_some(wanted));
        for other in shared.iter().filter(|reading| reading.id != hub.id) {
            let unknown = [hub, other].into_iter().filter(|reading| !self.offsets.contains_key(&reading.id)).count();
            if self.offsets.len() + unknown > MAX_CLOCKS {
                continue;
            }
            for (from, to) in [(other, hub), (hub, other)] {
                let offsets = self.offsets.entry(from.id).or_default().entry(to.id).or_default();
                has_new_path |= offsets.is_empty();
                offsets.insert(from.time, to.time.wrapping_sub(from.time));
            }
        }
        self.cache = Conversion::default();
        if has_new_path {
            self.find_paths();
        }
        Ok(())
    }

    pub fn take(&mut self, snapshot: &[u8], own: &mut OwnClocks) -> Decoded {
        self.take_shared(snapshot)?;
        let (of_sequence, shared): (Vec<_>, Vec<_>) =
            readings(snapshot)?.into_iter().partition(|reading| OF_A_SEQUENCE.contains(&reading.id));
        let direct = shared.iter().find(|reading| Some(reading.id) == self.of_trace);
        let related = || shared.iter().find(|reading| self.next_hops.contains_key(&reading.id));
        let through_own = || {
            of_sequence.iter().find_map(|reading| {
                let known = own.0.iter().find(|clock| clock.id == reading.id)?;
                Some((known.base, reading.time.wrapping_add(known.offset)))
            })
        };
        let anchor = direct.or_else(related).or(shared.first()).map(|reading| (reading.id, reading.time));
        let anchor = anchor.or_else(through_own);
        for ClockValue { id, time, unit, is_incremental } in of_sequence {
            let (base, now) = anchor.unwrap_or((CONVERTED, time));
            own.0.retain(|clock| clock.id != id);
            own.0.push(OwnClock {
                id,
                unit,
                latest: is_incremental.then_some(time),
                base,
                offset: now.wrapping_sub(time),
            });
        }
        Ok(())
    }

    fn find_paths(&mut self) {
        self.next_hops.clear();
        let mut queue = VecDeque::from_iter(self.of_trace);
        while let Some(clock) = queue.pop_front() {
            for &neighbor in self.offsets.get(&clock).into_iter().flat_map(BTreeMap::keys) {
                if Some(neighbor) != self.of_trace && !self.next_hops.contains_key(&neighbor) {
                    self.next_hops.insert(neighbor, clock);
                    queue.push_back(neighbor);
                }
            }
        }
    }

    /// Each hop goes by the latest snapshot that is not after the time, or else by the first.
    fn conversion(&self, clock: u32, time: i64) -> Option<Conversion> {
        let (mut conversion, mut from) = (Conversion { clock, readings: i64::MIN..i64::MAX, offset: 0 }, clock);
        while Some(from) != self.of_trace {
            let (to, now) = (*self.next_hops.get(&from)?, time.wrapping_add(conversion.offset));
            let offsets = self.offsets.get(&from)?.get(&to)?;
            let (before, mut later) = (offsets.range(..=now).next_back(), offsets.range(now.saturating_add(1)..));
            let Conversion { readings, offset, .. } = &mut conversion;
            before.inspect(|&(start, _)| readings.start = readings.start.max(start.saturating_sub(*offset)));
            later.next().inspect(|&(end, _)| readings.end = readings.end.min(end.saturating_sub(*offset)));
            *offset = offset.wrapping_add(*before.or(offsets.first_key_value())?.1);
            from = to;
        }
        Some(conversion)
    }

    #[inline(always)]
    pub fn convert(&mut self, stamp: Option<(u32, i64)>, offset: u64, diagnostics: &mut Diagnostics) -> Option<i64> {
        let time = stamp.map(|(id, time)| {
            if id == CONVERTED || Some(id) == self.of_trace {
                time
            } else if id == self.cache.clock && self.cache.readings.contains(&time) {
                time.wrapping_add(self.cache.offset)
            } else {
                self.convert_other(id, time, offset, diagnostics)
            }
        });
        let time = time.filter(|time| time.unsigned_abs() < MAX_TIME as u64 - (1 << 40));
        if time.is_none() {
            diagnostics.add(&BAD_TIME, offset, "");
        }
        time
    }

    #[inline(never)]
    fn convert_other(&mut self, id: u32, time: i64, offset: u64, diagnostics: &mut Diagnostics) -> i64 {
        if self.of_trace.is_none() {
            self.of_trace = Some(id);
            self.find_paths();
        }
        let Some(conversion) = self.conversion(id, time) else {
            diagnostics.add(&UNRELATED, offset, &format!("clock {id}"));
            return time;
        };
        self.cache = conversion;
        time.wrapping_add(self.cache.offset)
    }

    /// What the trace's times count from, in nanoseconds from 1970.
    pub fn epoch(&self) -> Option<i64> {
        let (&first, _) = self.offsets.get(&REALTIME)?.values().next()?.first_key_value()?;
        self.conversion(REALTIME, first)?.offset.checked_neg().filter(|epoch| (0..MAX_TIME).contains(epoch))
    }
}
