//! Brings times from the clocks that packets name to one. A snapshot says what several read at one moment.

use foldhash::HashMap;

use super::wire::{Decoded, decode, repeated};
use crate::model::{MAX_TIME, Notes, Problem};

const REALTIME: u32 = 1;
pub const MONOTONIC: u32 = 3;
pub const MONOTONIC_RAW: u32 = 5;
pub const BOOTTIME: u32 = 6;
/// Each sequence has its own clocks of these ids.
const OF_A_SEQUENCE: std::ops::Range<u32> = 64..128;
/// For a time that is on the trace's clock already.
const CONVERTED: u32 = 0;

const BAD_TIME: Problem =
    Problem::warning("bad-time", "Events that have no time, or one on an unknown clock, were skipped.");
const UNRELATED: Problem = Problem::warning(
    "unrelated-clock",
    "No snapshot relates the clock of some events to the trace's. Their times are shown as they are written.",
);

struct OwnClock {
    id: u32,
    /// In nanoseconds.
    unit: i64,
    /// The latest reading, if each is given as a step from that.
    latest: Option<i64>,
    /// From its readings to the trace's clock.
    offset: i64,
}

#[derive(Default)]
pub struct OwnClocks(Vec<OwnClock>);

impl OwnClocks {
    /// A clock that all sequences know, and the time on it.
    #[inline(always)]
    pub fn read(&mut self, id: u32, time: u64) -> Option<(u32, i64)> {
        if !OF_A_SEQUENCE.contains(&id) {
            return Some((id, time as i64));
        }
        let clock = self.0.iter_mut().find(|it| it.id == id)?;
        let time = (time as i64).wrapping_mul(clock.unit).wrapping_add(clock.latest.unwrap_or(0));
        clock.latest = clock.latest.map(|_| time);
        Some((CONVERTED, time.wrapping_add(clock.offset)))
    }
}

#[derive(Default)]
pub struct Clocks {
    /// It is settled by the first snapshot or event, since times are converted as they come.
    of_trace: Option<u32>,
    /// By clock: from which of its readings on each offset to the trace's holds.
    offsets: HashMap<u32, Vec<(i64, i64)>>,
    units: HashMap<u32, i64>,
}

impl Clocks {
    fn offset(&self, id: u32, time: i64) -> Option<i64> {
        if Some(id) == self.of_trace {
            return Some(0);
        }
        let all = self.offsets.get(&id)?;
        Some(all[all.partition_point(|it| it.0 <= time).saturating_sub(1)].1)
    }

    pub fn take(&mut self, snapshot: &[u8], own: &mut OwnClocks) -> Decoded {
        decode!(snapshot => primary = 2);
        let mut clocks = Vec::new();
        for clock in repeated(snapshot, 1) {
            decode!(clock.message() => id = 1, time = 2, is_incremental = 3, unit = 4);
            let unit = unit.int().max(1);
            clocks.push((id.uint() as u32, time.int().wrapping_mul(unit), unit, is_incremental.uint() != 0));
        }
        let mut shared = clocks.iter().filter(|it| !OF_A_SEQUENCE.contains(&it.0));
        let wanted = primary.number.map_or(BOOTTIME, |it| it as u32);
        let likeliest = shared.clone().find(|it| it.0 == wanted).or(shared.clone().next());
        self.of_trace = self.of_trace.or(likeliest.map(|it| it.0));
        let direct = shared.clone().find(|it| Some(it.0) == self.of_trace).map(|it| it.1);
        let now = direct.or_else(|| shared.find_map(|it| Some(it.1.wrapping_add(self.offset(it.0, it.1)?))));
        for (id, time, unit, is_incremental) in clocks {
            let offset = now.map(|now| now.wrapping_sub(time));
            if OF_A_SEQUENCE.contains(&id) {
                own.0.retain(|it| it.id != id);
                own.0.push(OwnClock { id, unit, latest: is_incremental.then_some(time), offset: offset.unwrap_or(0) });
            } else if let Some(offset) = offset {
                let all = self.offsets.entry(id).or_default();
                // A sequence's snapshots may be written long after they were taken.
                if all.last().is_none_or(|last| last.0 <= time) {
                    all.push((time, offset));
                }
                self.units.insert(id, unit);
            }
        }
        Ok(())
    }

    #[inline(always)]
    pub fn convert(&mut self, stamp: Option<(u32, i64)>, offset: u64, notes: &mut Notes) -> Option<i64> {
        let time = stamp.map(|(id, time)| {
            if id == CONVERTED || id == *self.of_trace.get_or_insert(id) {
                time
            } else {
                self.convert_other(id, time, offset, notes)
            }
        });
        let time = time.filter(|it| it.unsigned_abs() < MAX_TIME as u64 - (1 << 40));
        if time.is_none() {
            notes.add(&BAD_TIME, offset, "");
        }
        time
    }

    #[inline(never)]
    fn convert_other(&self, id: u32, time: i64, offset: u64, notes: &mut Notes) -> i64 {
        let time = time.wrapping_mul(self.units.get(&id).copied().unwrap_or(1));
        time.wrapping_add(self.offset(id, time).unwrap_or_else(|| {
            notes.add(&UNRELATED, offset, &format!("clock {id}"));
            0
        }))
    }

    /// What the trace's times count from, in nanoseconds from 1970.
    pub fn epoch(&self) -> Option<i64> {
        self.offsets.get(&REALTIME)?.first()?.1.checked_neg().filter(|it| (0..MAX_TIME).contains(it))
    }
}
