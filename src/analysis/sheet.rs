//! Rows of sums, in order: what the table, the trees and the callers have in common.

use std::{cmp::Ordering, rc::Rc};

use super::{
    keys::{Heading, KeyId},
    listing::{Cell, Column, ColumnInfo, Line, ListPart, ListRequest, Listing, MOST_FRAMES, Order},
    measures::{COUNT, Measure, UNFINISHED, add},
    profile::Profile,
    spread::Spread,
};
use crate::{
    model::{StackId, base_name},
    store::{rank_of, repeat, sorted_by_rank},
};

#[derive(Clone, Copy)]
pub struct Entry {
    pub key: KeyId,
    /// Which of the sheet's lists of sums is its own.
    pub slot: u32,
    pub depth: u32,
    pub parent: Option<u32>,
    pub fold: Option<(u64, bool)>,
    /// If it is for a whole stack, whose leaf is the key.
    pub stack: Option<StackId>,
}

impl Entry {
    pub fn new(key: KeyId, slot: u32) -> Self {
        Self { key, slot, depth: 0, parent: None, fold: None, stack: None }
    }
}

pub struct Sheet {
    pub profile: Rc<Profile>,
    pub entries: Vec<Entry>,
    /// For each slot, own sums and then totals.
    sums: Vec<f64>,
    /// By key and then by side, if a column needs them.
    pub spreads: Rc<Vec<Option<Spread>>>,
    /// A slot that holds the sums of all rows.
    pub totals: Option<u32>,
    pub landmark: Option<u32>,
    /// In a list of callees, the sums of the caller. The rows that are no callee are per call of it.
    pub caller: Option<Vec<f64>>,
}

/// Past this, settling ties by name would take seconds.
const MOST_TIED_BY_NAME: usize = 50_000;
/// Of the frames of a whole stack, in its row. The rest are beside the table.
const MOST_NAMED: usize = 12;

impl Sheet {
    pub fn new(profile: Rc<Profile>, slots: usize) -> Self {
        let sums = vec![0.0; slots * 2 * profile.measures.width()];
        Self { profile, entries: Vec::new(), sums, spreads: Rc::default(), totals: None, landmark: None, caller: None }
    }

    /// An entry with a new slot, which is not listed yet.
    pub fn entry(&mut self, key: KeyId, sums: &[f64]) -> Entry {
        let slot = (self.sums.len() / sums.len()) as u32;
        self.sums.extend_from_slice(sums);
        Entry::new(key, slot)
    }

    #[inline]
    pub fn sums(&self, slot: u32) -> (&[f64], &[f64]) {
        let width = self.profile.measures.width();
        self.sums[slot as usize * 2 * width..][..2 * width].split_at(width)
    }

    #[inline]
    pub fn sums_mut(&mut self, slot: u32) -> (&mut [f64], &mut [f64]) {
        let width = self.profile.measures.width();
        self.sums[slot as usize * 2 * width..][..2 * width].split_at_mut(width)
    }

    /// Adds each stack to the slots of its keys. A total takes in only the outermost frame of a slot, which is how
    /// recursion counts once.
    pub fn add_up(&mut self, slot_of: impl Fn(KeyId) -> Option<u32>) {
        let profile = self.profile.clone();
        let mut on_stack = vec![0u32; self.sums.len() / profile.stride()];
        let (mut stack, mut next) = (StackId::EMPTY, profile.first_callee(StackId::EMPTY));
        repeat(|| {
            if let Some(callee) = next {
                if let Some(slot) = slot_of(profile.key(callee)) {
                    let (own, total) = self.sums_mut(slot);
                    add(own, profile.own(callee));
                    if on_stack[slot as usize] == 0 {
                        add(total, profile.total(callee));
                    }
                    on_stack[slot as usize] += 1;
                }
                (stack, next) = (callee, profile.first_callee(callee));
            } else if let Some((caller, key)) = profile.tree.split(stack) {
                slot_of(key).inspect(|&slot| on_stack[slot as usize] -= 1);
                (stack, next) = (caller, profile.next_sibling(stack));
            }
            stack != StackId::EMPTY || next.is_some()
        });
    }

    /// Lists the slots, one for each key, that `is_listed`, and makes another of their own sums.
    pub fn list_keys(&mut self, order: Order, total: &[f64], is_listed: impl Fn(KeyId, &[f64], &[f64]) -> bool) {
        let (mut entries, mut totals) = (Vec::new(), [&vec![0.0; total.len()], total].concat());
        for key in self.profile.keys.ids() {
            let (own, total) = self.sums(key.0);
            if total.iter().chain(own).any(|&sum| sum != 0.0) {
                add(&mut totals, own);
                entries.extend(is_listed(key, own, total).then_some(Entry::new(key, key.0)));
            }
        }
        self.totals = Some(self.entry(KeyId::ALL, &totals).slot);
        self.entries = self.sorted(&entries, order);
    }

    /// Makes the row of totals that of the listed keys alone. A stack that holds several of them counts once.
    pub fn total_only_listed(&mut self) {
        let mut is_listed = vec![false; self.profile.keys.ids().len()];
        self.entries.iter().for_each(|entry| is_listed[entry.key.index()] = true);
        let slot = self.entry(KeyId::ALL, &vec![0.0; self.profile.stride()]).slot;
        self.add_up(|key| is_listed[key.index()].then_some(slot));
        self.totals = Some(slot);
    }

    /// Scaled, but not yet set against the baseline's.
    fn value_on(&self, entry: &Entry, column: Column, side: usize) -> Option<f64> {
        let ((own, total), measures) = (self.sums(entry.slot), &self.profile.measures);
        let (reading, count) = (&measures.reading, measures.of_side(own, side)[COUNT]);
        let (index, sums) = match column {
            Column::Count => return Some(count * reading.count_factor(side)),
            Column::Own(index) => (index, own),
            Column::Total(index) => (index, total),
            _ => {
                return self
                    .spreads
                    .get(entry.key.index() * reading.sides().end + side)
                    .copied()
                    .flatten()?
                    .get(column);
            }
        };
        let measure = measures.list.get(usize::from(index))?;
        let value = self.profile.scaled(measure, sums, side);
        if !self.is_per_call(column) || value == 0.0 {
            return Some(value);
        }
        let counted = match (entry.key, &self.caller, self.totals) {
            (KeyId::ALL | KeyId::OWN | KeyId::FILTERED_OUT, Some(caller), _) => caller.as_slice(),
            (KeyId::FILTERED_OUT, None, Some(totals)) => self.sums(totals).0,
            _ => own,
        };
        let calls = measures.of_side(counted, side)[COUNT];
        (calls > 0.0).then(|| value * reading.runs(side) / calls)
    }

    /// Only slices have calls.
    fn is_per_call(&self, column: Column) -> bool {
        let (Column::Own(index) | Column::Total(index)) = column else { return false };
        let measures = &self.profile.measures;
        measures.reading.is_per_call()
            && self.profile.has_slices
            && measures.list.get(usize::from(index)).is_some_and(Measure::is_sum)
    }

    fn shown(&self, entry: &Entry, column: Column, side: usize) -> Option<f64> {
        self.profile.measures.reading.shown(side, |side| self.value_on(entry, column, side))
    }

    /// On the side in focus.
    pub fn value(&self, entry: &Entry, column: Column) -> Option<f64> {
        self.value_on(entry, column, self.profile.measures.reading.focus)
    }

    /// Each column once for each side.
    fn spread_out(&self, columns: &[Column]) -> impl Iterator<Item = (Column, usize)> {
        columns.iter().flat_map(|&column| self.profile.measures.reading.sides().map(move |side| (column, side)))
    }

    pub fn cells(&self, entry: &Entry, columns: &[Column]) -> Vec<Cell> {
        self.spread_out(columns).map(|(column, side)| self.shown(entry, column, side).into()).collect()
    }

    pub fn infos(&self, columns: &[Column]) -> Vec<ColumnInfo> {
        let (measures, mut whole) = (&self.profile.measures, self.profile.total(StackId::EMPTY).to_vec());
        // Where children run side by side, a row can have more than the roots lasted, but never more than all self.
        measures.unfold_overlap(&mut whole);
        let info = |(column, side): (Column, _)| {
            let mut info = column.info(measures, Some(&whole));
            info.title += if self.is_per_call(column) { " per call" } else { "" };
            info.on_side(side, &measures.reading)
        };
        self.spread_out(columns).map(info).collect()
    }

    pub fn sorted(&self, entries: &[Entry], Order { column, descending, side }: Order) -> Vec<Entry> {
        let reading = &self.profile.measures.reading;
        let side = side.map(usize::from).filter(|side| reading.sides().contains(side)).unwrap_or(reading.focus);
        let (keys, by_name) = (&self.profile.keys, column == Column::Name);
        let letters = |entry: &Entry| keys.name(entry.key).bytes().map(|byte| byte.to_ascii_lowercase());
        let in_common =
            |len, entry: &Entry| letters(&entries[0]).zip(letters(entry)).take(len).take_while(|(a, b)| a == b).count();
        let shared_prefix = if by_name { entries.iter().fold(usize::MAX, in_common) } else { 0 };
        // A number that orders the entries as their column does, if more coarsely. Numbers come before names.
        let coarse = |entry: &Entry| match keys.number(entry.key).0 {
            _ if !by_name => self.shown(entry, column, side).map_or(0, rank_of),
            Some(number) => rank_of(number) >> 1,
            None => {
                letters(entry).skip(shared_prefix).chain([0; 8]).take(8).fold(0, |rank, it| rank << 8 | u64::from(it))
                    >> 1
                    | 1 << 63
            }
        };
        sorted_by_rank(
            entries,
            |entry| if descending { !coarse(entry) } else { coarse(entry) },
            |a, b| {
                if !by_name && entries.len() > MOST_TIED_BY_NAME {
                    return Ordering::Equal;
                }
                let exactly = |entry: &Entry| (keys.name(entry.key), keys.number(entry.key).1);
                let order = letters(a).cmp(letters(b)).then_with(|| exactly(a).cmp(&exactly(b)));
                if descending && by_name { order.reverse() } else { order }
            },
        )
    }

    pub fn part(&self, ListRequest { listing, columns, rows, pick, .. }: &ListRequest) -> ListPart {
        let Profile { keys, measures, .. } = &*self.profile;
        let line = |entry: &Entry| Line {
            cells: self.cells(entry, columns),
            novelty: measures.novelty(self.sums(entry.slot).into()),
            unfinished: self.sums(entry.slot).0[measures.offset(measures.reading.focus) + UNFINISHED] as u32,
            is_remainder: entry.key == KeyId::FILTERED_OUT,
            is_in_tree: matches!(listing, Listing::Tree(_)),
            depth: entry.depth,
            parent: entry.parent,
            fold: entry.fold,
            ..match entry.stack {
                Some(stack) => stack_line(&self.profile, stack),
                None => Line { heading: keys.heading(entry.key), ..Line::default() },
            }
        };
        let picked = pick.as_ref().and_then(|pick| keys.find(pick, self.entries.iter().map(|entry| entry.key)));
        ListPart {
            columns: self.infos(columns),
            first_row: rows.start,
            lines: self.entries.iter().skip(rows.start as usize).take(rows.len()).map(line).collect(),
            row_count: self.entries.len() as u32,
            left_out: 0,
            totals: self.totals.map(|slot| self.cells(&Entry::new(KeyId::ALL, slot), columns)),
            landmark: self.landmark.or(picked.map(|row| row as u32)),
            code: None,
            focus: measures.reading.focus as u8,
        }
    }
}

/// The row of a whole stack. Picking it picks the innermost frame that has a line.
fn stack_line(profile: &Profile, stack: StackId) -> Line {
    let keys = &profile.keys;
    let path: Vec<_> = profile.tree.unwind(stack).map(|it| it.1).take(MOST_FRAMES).collect();
    let frame = |&key: &KeyId| keys.location(key).map_or_else(|| keys.heading(key), |it| it.heading());
    let with_line = |&key: &KeyId| keys.location(key).filter(|it| it.line > 0);
    let name = |key: &KeyId| {
        with_line(key).map_or(keys.name(*key).into(), |it| format!("{} ({}:{})", it.name, base_name(it.file), it.line))
    };
    let telling = path.iter().find(|key| with_line(key).is_some()).unwrap_or(&path[0]);
    let names = path.iter().take(MOST_NAMED).map(name).chain((path.len() > MOST_NAMED).then(|| "…".into()));
    let heading = Heading { name: names.collect::<Vec<_>>().join(" ← "), detail: String::new(), ..frame(telling) };
    Line { heading, stack: path.iter().map(frame).collect(), ..Line::default() }
}
