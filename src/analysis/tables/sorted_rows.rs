//! Rows of sums, in order: what the table, the trees and the callers have in common.

use std::{cmp::Ordering, rc::Rc};

use api::{
    histogram::DurationStats,
    query::RowKey,
    table::{Cell, Column, ColumnInfo, SortOrder, TableKind, TablePage, TableRequest, TableRow},
    trace::base_name,
};
use model::StackId;
use store::{rank_of, repeat, sorted_by_rank};

use super::columns::{MAX_FRAMES, column_info, column_on_side};
use crate::{
    aggregate::{
        call_tree::CallTree,
        metric_set::{COUNT, SummedMetric, UNFINISHED, add},
    },
    keys::table::KeyId,
    recorded_calls::RecordedCalls,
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

pub struct SortedRows {
    pub call_tree: Rc<CallTree>,
    pub entries: Vec<Entry>,
    /// For each slot, own sums and then totals.
    sums: Vec<f64>,
    /// By key and then by side, if a column needs them.
    pub stats: Rc<Vec<Option<DurationStats>>>,
    /// A slot that holds the sums of all rows.
    pub totals: Option<u32>,
    pub landmark: Option<u32>,
    /// In a list of callees, the sums of the caller. The rows that are no callee are per call of it.
    pub caller: Option<Vec<f64>>,
}

/// Past this, settling ties by name would take seconds.
const MAX_TIED_BY_NAME: usize = 50_000;
/// Of the frames of a whole stack, in its row. The rest are beside the table.
const MAX_NAMED: usize = 12;

impl SortedRows {
    pub fn new(call_tree: Rc<CallTree>, slots: usize) -> Self {
        let sums = vec![0.0; slots * 2 * call_tree.metric_set.width()];
        Self { call_tree, entries: Vec::new(), sums, stats: Rc::default(), totals: None, landmark: None, caller: None }
    }

    /// An entry with a new slot, which is not listed yet.
    pub fn entry(&mut self, key: KeyId, sums: &[f64]) -> Entry {
        let slot = (self.sums.len() / sums.len()) as u32;
        self.sums.extend_from_slice(sums);
        Entry::new(key, slot)
    }

    #[inline]
    pub fn sums(&self, slot: u32) -> (&[f64], &[f64]) {
        let width = self.call_tree.metric_set.width();
        self.sums[slot as usize * 2 * width..][..2 * width].split_at(width)
    }

    #[inline]
    pub fn sums_mut(&mut self, slot: u32) -> (&mut [f64], &mut [f64]) {
        let width = self.call_tree.metric_set.width();
        self.sums[slot as usize * 2 * width..][..2 * width].split_at_mut(width)
    }

    /// Adds each stack to the slots of its keys. A total takes in only the outermost frame of a slot, which is how
    /// recursion counts once.
    pub fn add_up(&mut self, slot_of: impl Fn(KeyId) -> Option<u32>) {
        let call_tree = self.call_tree.clone();
        let mut on_stack = vec![0u32; self.sums.len() / call_tree.stride()];
        let (mut stack, mut next) = (StackId::EMPTY, call_tree.first_callee(StackId::EMPTY));
        repeat(|| {
            if let Some(callee) = next {
                if let Some(slot) = slot_of(call_tree.key(callee)) {
                    let (self_weight, total) = self.sums_mut(slot);
                    add(self_weight, call_tree.own(callee));
                    if on_stack[slot as usize] == 0 {
                        add(total, call_tree.total(callee));
                    }
                    on_stack[slot as usize] += 1;
                }
                (stack, next) = (callee, call_tree.first_callee(callee));
            } else if let Some((caller, key)) = call_tree.tree.split(stack) {
                slot_of(key).inspect(|&slot| on_stack[slot as usize] -= 1);
                (stack, next) = (caller, call_tree.next_sibling(stack));
            }
            stack != StackId::EMPTY || next.is_some()
        });
    }

    /// Replaces the totals and the counts that [`Self::add_up`] has estimated. One that the file lacks is left blank.
    pub fn use_recorded(&mut self, recorded: &RecordedCalls, slot_of: impl Fn(KeyId) -> Option<u32>) {
        let call_tree = self.call_tree.clone();
        for slot in 0..(self.sums.len() / call_tree.stride()) as u32 {
            let (own, total) = self.sums_mut(slot);
            let unknown = if recorded.totals.is_none() && own.iter().any(|&sum| sum != 0.0) { f64::NAN } else { 0.0 };
            total.fill(unknown);
            call_tree.metric_set.places(COUNT).for_each(|count| own[count] = unknown);
        }
        for (slot, sums) in recorded.totals.iter().flatten().filter_map(|(&key, sums)| Some((slot_of(key)?, sums))) {
            let (own, total) = self.sums_mut(slot);
            add(total, sums);
            call_tree.metric_set.places(COUNT).for_each(|count| own[count] += sums[count]);
        }
    }

    /// Lists the slots, one for each key, that `is_listed`, and makes another of their own sums.
    pub fn list_keys(&mut self, order: SortOrder, total: &[f64], is_listed: impl Fn(KeyId, &[f64], &[f64]) -> bool) {
        let (mut entries, mut totals) = (Vec::new(), [&vec![0.0; total.len()], total].concat());
        for key in self.call_tree.keys.ids() {
            let (self_weight, total) = self.sums(key.0);
            if total.iter().chain(self_weight).any(|&sum| sum != 0.0) {
                add(&mut totals, self_weight);
                entries.extend(is_listed(key, self_weight, total).then_some(Entry::new(key, key.0)));
            }
        }
        self.totals = Some(self.entry(KeyId::ALL, &totals).slot);
        self.entries = self.sorted(&entries, order);
    }

    /// Makes the row of totals that of the listed keys alone. A stack that holds several of them counts once.
    pub fn total_only_listed(&mut self) {
        let mut is_listed = vec![false; self.call_tree.keys.ids().len()];
        self.entries.iter().for_each(|entry| is_listed[entry.key.index()] = true);
        let slot = self.entry(KeyId::ALL, &vec![0.0; self.call_tree.stride()]).slot;
        self.add_up(|key| is_listed[key.index()].then_some(slot));
        self.totals = Some(slot);
    }

    /// Scaled, but not yet set against the baseline's.
    fn value_on(&self, entry: &Entry, column: Column, side: usize) -> Option<f64> {
        let ((self_weight, total), metric_set) = (self.sums(entry.slot), &self.call_tree.metric_set);
        let (reading, count) = (&metric_set.reading, metric_set.of_side(self_weight, side)[COUNT]);
        let (index, sums) = match column {
            Column::Count => return Some(count * reading.count_factor(side)).filter(|count| !count.is_nan()),
            Column::SelfWeight(index) => (index, self_weight),
            Column::Total(index) => (index, total),
            _ => {
                return self.stats.get(entry.key.index() * reading.sides().end + side).copied().flatten()?.get(column);
            }
        };
        let metric = metric_set.list.get(usize::from(index))?;
        let value = self.call_tree.scaled(metric, sums, side);
        if !self.is_per_call(column) || value == 0.0 {
            return Some(value).filter(|value| !value.is_nan() || !metric.is_sum());
        }
        let counted = match (entry.key, &self.caller, self.totals) {
            (KeyId::ALL | KeyId::OWN | KeyId::FILTERED_OUT, Some(caller), _) => caller.as_slice(),
            (KeyId::FILTERED_OUT, None, Some(totals)) => self.sums(totals).0,
            _ => self_weight,
        };
        let calls = metric_set.of_side(counted, side)[COUNT];
        (calls > 0.0).then(|| value * reading.runs(side) / calls)
    }

    /// Only slices have calls.
    fn is_per_call(&self, column: Column) -> bool {
        let (Column::SelfWeight(index) | Column::Total(index)) = column else { return false };
        let metric_set = &self.call_tree.metric_set;
        metric_set.reading.is_per_call()
            && self.call_tree.has_slices
            && metric_set.list.get(usize::from(index)).is_some_and(SummedMetric::is_sum)
    }

    fn shown(&self, entry: &Entry, column: Column, side: usize) -> Option<f64> {
        self.call_tree.metric_set.reading.shown(side, |side| self.value_on(entry, column, side))
    }

    /// On the side in focus.
    pub fn value(&self, entry: &Entry, column: Column) -> Option<f64> {
        self.value_on(entry, column, self.call_tree.metric_set.reading.focus)
    }

    /// Each column once for each side.
    fn spread_out(&self, columns: &[Column]) -> impl Iterator<Item = (Column, usize)> {
        columns.iter().flat_map(|&column| self.call_tree.metric_set.reading.sides().map(move |side| (column, side)))
    }

    pub fn cells(&self, entry: &Entry, columns: &[Column]) -> Vec<Cell> {
        self.spread_out(columns).map(|(column, side)| self.shown(entry, column, side).into()).collect()
    }

    pub fn infos(&self, columns: &[Column]) -> Vec<ColumnInfo> {
        let (metric_set, mut whole) = (&self.call_tree.metric_set, self.call_tree.total(StackId::EMPTY).to_vec());
        // Where children run side by side, a row can have more than the roots lasted, but never more than all self.
        metric_set.unfold_overlap(&mut whole);
        let info = |(column, side): (Column, _)| {
            let mut info = column_info(column, metric_set, Some(&whole));
            info.title += if self.is_per_call(column) { " per call" } else { "" };
            column_on_side(info, side, &metric_set.reading)
        };
        self.spread_out(columns).map(info).collect()
    }

    pub fn sorted(&self, entries: &[Entry], SortOrder { column, descending, side }: SortOrder) -> Vec<Entry> {
        let reading = &self.call_tree.metric_set.reading;
        let side = side.map(usize::from).filter(|side| reading.sides().contains(side)).unwrap_or(reading.focus);
        let (keys, by_name) = (&self.call_tree.keys, column == Column::Name);
        let letters = |entry: &Entry| keys.name(entry.key).bytes().map(|byte| byte.to_ascii_lowercase());
        let in_common =
            |len, entry: &Entry| letters(&entries[0]).zip(letters(entry)).take(len).take_while(|(a, b)| a == b).count();
        let shared_prefix = if by_name { entries.iter().fold(usize::MAX, in_common) } else { 0 };
        // A number that orders the entries as their column does, if more coarsely. Numbers come before names.
        let coarse = |entry: &Entry| match keys.number(entry.key).0 {
            _ if !by_name => self.shown(entry, column, side).map_or(0, rank_of),
            Some(number) => rank_of(number) >> 1,
            None => {
                letters(entry)
                    .skip(shared_prefix)
                    .chain([0; 8])
                    .take(8)
                    .fold(0, |rank, byte| rank << 8 | u64::from(byte))
                    >> 1
                    | 1 << 63
            }
        };
        sorted_by_rank(
            entries,
            |entry| if descending { !coarse(entry) } else { coarse(entry) },
            |a, b| {
                if !by_name && entries.len() > MAX_TIED_BY_NAME {
                    return Ordering::Equal;
                }
                let exactly = |entry: &Entry| (keys.name(entry.key), keys.number(entry.key).1);
                let order = letters(a).cmp(letters(b)).then_with(|| exactly(a).cmp(&exactly(b)));
                if descending && by_name { order.reverse() } else { order }
            },
        )
    }

    pub fn part(&self, TableRequest { kind: table_kind, columns, rows, selected_row, .. }: &TableRequest) -> TablePage {
        let CallTree { keys, metric_set, .. } = &*self.call_tree;
        let line = |entry: &Entry| TableRow {
            cells: self.cells(entry, columns),
            diff_status: metric_set.diff_status(self.sums(entry.slot).into()),
            unfinished: self.sums(entry.slot).0[metric_set.offset(metric_set.reading.focus) + UNFINISHED] as u32,
            is_remainder: entry.key == KeyId::FILTERED_OUT,
            is_in_tree: matches!(table_kind, TableKind::Tree(_)),
            depth: entry.depth,
            parent: entry.parent,
            fold: entry.fold,
            ..match entry.stack {
                Some(stack) => stack_line(&self.call_tree, stack),
                None => TableRow { row_key: keys.row_key(entry.key), ..TableRow::default() },
            }
        };
        let picked = selected_row
            .as_ref()
            .and_then(|selected_row| keys.find(selected_row, self.entries.iter().map(|entry| entry.key)));
        TablePage {
            has_fixed_order: false,
            columns: self.infos(columns),
            first_row: rows.start,
            rows: self.entries.iter().skip(rows.start as usize).take(rows.len()).map(line).collect(),
            row_count: self.entries.len() as u32,
            omitted: 0,
            totals: self.totals.map(|slot| self.cells(&Entry::new(KeyId::ALL, slot), columns)),
            landmark: self.landmark.or(picked.map(|row| row as u32)),
            code: None,
            focus: metric_set.reading.focus as u8,
        }
    }
}

/// The row of a whole stack. Selecting it selects the innermost frame that has a line.
fn stack_line(call_tree: &CallTree, stack: StackId) -> TableRow {
    let keys = &call_tree.keys;
    let path: Vec<_> = call_tree.tree.unwind(stack).map(|(_, frame)| frame).take(MAX_FRAMES).collect();
    let frame = |&key: &KeyId| keys.location(key).map_or_else(|| keys.row_key(key), |location| location.row_key());
    let with_line = |&key: &KeyId| keys.location(key).filter(|location| location.line > 0);
    let name = |key: &KeyId| {
        with_line(key).map_or(keys.name(*key).into(), |location| {
            format!("{} ({}:{})", location.name, base_name(location.file), location.line)
        })
    };
    let telling = path.iter().find(|key| with_line(key).is_some()).unwrap_or(&path[0]);
    let names = path.iter().take(MAX_NAMED).map(name).chain((path.len() > MAX_NAMED).then(|| "…".into()));
    let row_key = RowKey { name: names.collect::<Vec<_>>().join(" ← "), detail: String::new(), ..frame(telling) };
    TableRow { row_key, stack: path.iter().map(frame).collect(), ..TableRow::default() }
}
