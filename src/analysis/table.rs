//! Time by name.

use foldhash::HashMap;
use serde::{Deserialize, Serialize};

use super::walk::{Visitor, walk};
use crate::{
    model::{Interval, Slice, StringId, Trace},
    store::{Pace, sorted_by_rank},
};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TableRow {
    pub name: String,
    pub count: f64,
    /// Leaves out direct children.
    pub own: f64,
    /// Counts a recursive name once per stack.
    pub total: f64,
    /// How many of its slices never ended.
    pub unfinished: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Column {
    Name,
    Count,
    Total,
    Own,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Order {
    pub column: Column,
    pub descending: bool,
}

impl Default for Order {
    fn default() -> Self {
        Self { column: Column::Own, descending: true }
    }
}

const MOST_TIED_BY_NAME: usize = 50_000;

pub struct Table {
    lines: Vec<Line>,
    /// The sum of all self times, which is all the time that any slice covers, track by track.
    pub busy: f64,
}

/// It points at its name, since there may be a million lines of which a screenful is read.
#[derive(Clone, Copy)]
struct Line {
    source: u32,
    name: StringId,
    sums: Sums,
}

impl Line {
    fn name(self, trace: &Trace) -> &str {
        trace.labels(self.source).text(self.name)
    }
}

/// Floats are exact up to 104 days of nanoseconds, and beyond that they round where integers would overflow.
#[derive(Clone, Copy, Default)]
struct Sums {
    own: f64,
    total: f64,
    count: u32,
    unfinished: u32,
    on_stack: u32,
}

impl Sums {
    fn add(&mut self, other: Self) {
        self.own += other.own;
        self.total += other.total;
        self.count += other.count;
        self.unfinished += other.unfinished;
    }
}

struct Accumulator {
    name_of_label: Vec<u32>,
    by_name: Vec<Sums>,
}

impl Visitor for Accumulator {
    type Frame = u32;

    #[inline(always)]
    fn enter(&mut self, slice: &Slice, weight: i64, parent: Option<u32>) -> u32 {
        let name = self.name_of_label[slice.label.index()];
        if let Some(parent) = parent {
            self.by_name[parent as usize].own -= weight as f64;
        }
        let sums = &mut self.by_name[name as usize];
        sums.count += u32::from(weight > 0 || slice.duration == 0);
        sums.unfinished += u32::from(slice.is_unfinished());
        sums.own += weight as f64;
        sums.total += (weight * i64::from(sums.on_stack == 0)) as f64;
        sums.on_stack += 1;
        name
    }

    #[inline(always)]
    fn leave(&mut self, name: u32) {
        self.by_name[name as usize].on_stack -= 1;
    }
}

impl Table {
    /// Slices are clipped to `range`. The rows are in no particular order.
    pub async fn new(trace: &Trace, range: Option<Interval>) -> Self {
        let (mut lines, mut pace) = (Vec::<Line>::new(), Pace::default());
        for (id, source) in trace.sources() {
            let range = range.map_or(Interval::ALL, |range| range.shifted(trace.origin(id)));
            let mut sums = Accumulator {
                name_of_label: source.labels.iter().map(|label| label.name.index() as u32).collect(),
                by_name: vec![Sums::default(); source.labels.strings().len()],
            };
            for track in &source.tracks {
                walk(track, range, &mut sums, &mut pace).await;
            }

            let earlier: HashMap<_, _> =
                lines.iter().enumerate().map(|(index, line)| (line.name(trace), index)).collect();
            for (name, sums) in source.labels.string_ids().zip(sums.by_name).filter(|(_, sums)| sums.count > 0) {
                match earlier.get(source.labels.text(name)).map(|&index| &mut lines[index].sums) {
                    Some(earlier) => earlier.add(sums),
                    None => lines.push(Line { source: id, name, sums }),
                }
            }
        }
        Self { busy: lines.iter().map(|line| line.sums.own).sum(), lines }
    }

    /// Ties go by name, unless there are so many lines that this would take seconds.
    pub fn sort(&mut self, trace: &Trace, Order { column, descending }: Order) {
        let first =
            self.lines.first().filter(|_| column == Column::Name).map_or("", |line| line.name(trace)).as_bytes();
        let in_common = |len: usize, line: &Line| {
            first[..len].iter().zip(line.name(trace).bytes()).take_while(|(a, b)| *a == b).count()
        };
        let shared_prefix = if first.is_empty() { 0 } else { self.lines.iter().fold(first.len(), in_common) };
        let compares_names = column == Column::Name || self.lines.len() <= MOST_TIED_BY_NAME;
        // A number that orders the lines as their column does, if more coarsely.
        let coarse = |line: &Line| match column {
            Column::Name => line
                .name(trace)
                .bytes()
                .skip(shared_prefix)
                .chain([0; 8])
                .take(8)
                .fold(0, |rank, c| rank << 8 | u64::from(c.to_ascii_lowercase())),
            Column::Count => f64::from(line.sums.count).to_bits(),
            Column::Total => line.sums.total.max(0.0).to_bits(),
            Column::Own => line.sums.own.max(0.0).to_bits(),
        };
        let rank = |line: &Line| if descending { !coarse(line) } else { coarse(line) };
        self.lines = sorted_by_rank(&self.lines, rank, |a, b| {
            if !compares_names {
                return std::cmp::Ordering::Equal;
            }
            let [a, b] = [a, b].map(|line| line.name(trace));
            let by_name = a
                .bytes()
                .map(|c| c.to_ascii_lowercase())
                .cmp(b.bytes().map(|c| c.to_ascii_lowercase()))
                .then_with(|| a.cmp(b));
            if descending && column == Column::Name { by_name.reverse() } else { by_name }
        });
    }

    pub fn rows<'a>(&'a self, trace: &'a Trace) -> impl ExactSizeIterator<Item = TableRow> {
        self.rows_from(trace, 0)
    }

    pub fn rows_from<'a>(&'a self, trace: &'a Trace, first: usize) -> impl ExactSizeIterator<Item = TableRow> {
        self.lines.get(first..).unwrap_or_default().iter().map(|line| {
            let Sums { own, total, count, unfinished, .. } = line.sums;
            TableRow { name: line.name(trace).into(), count: count.into(), own, total, unfinished }
        })
    }
}
