//! The spans of one request as a tree with bars, or those of two side by side.

use std::ops::Range;

use api::{
    expr::literal,
    query::{DiffMode, DiffStatus, RowKey},
    requests::Bar,
    table::{Cell, Column, ColumnInfo, TablePage, TableRow},
    trace::{Interval, Unit},
    units::duration,
};
use foldhash::HashMap;
use store::{InOrder, YieldBudget};

use super::{Requests, is_error, spans::Spans};
use crate::{cache::cached, context::Context, event::span_tree::SpanNode, flows::calls::parts_before};

/// Of one span's parts on the critical path. More could not be told apart.
const MAX_PARTS: usize = 200;

/// The places of a span in each request.
type Pair = [Option<usize>; 2];

struct Line {
    spans: Pair,
    depth: u32,
    parent: Option<usize>,
    /// The place after its last descendant.
    end: usize,
}

#[derive(Default)]
struct Waterfall {
    lines: Vec<Line>,
    /// For each request: from its first start to its last end, and by span its parts of the critical path.
    extents: Vec<Interval>,
    critical: Vec<HashMap<usize, Vec<Interval>>>,
}

fn children(spans: &Spans, parent: Option<usize>) -> Vec<usize> {
    let start = |&place: &usize| spans.tree.members[place].slice.start;
    parent
        .map_or(0..0, |parent| spans.tree.members[parent].children.clone())
        .in_order_by(|a, b| start(a).cmp(&start(b)))
        .collect()
}

/// The nth child with a label goes with the other request's nth. One without a match follows its previous sibling.
fn paired_children(sides: &[Spans], parents: Pair) -> Vec<Pair> {
    let first = children(&sides[0], parents[0]);
    let label = |side: usize, place: usize| sides[side].label(&sides[side].tree.members[place].slice);
    let mut unmatched = HashMap::<_, Vec<usize>>::default();
    for (position, &place) in first.iter().enumerate().rev().filter(|_| parents[1].is_some()) {
        unmatched.entry(label(0, place)).or_default().push(position);
    }
    // Each with the position in the first request that it stands at or after.
    let (mut pairs, mut latest): (Vec<_>, _) =
        ((1..).zip(&first).map(|(rank, &place)| (rank, [Some(place), None])).collect(), 0);
    for place in sides.get(1).map_or(Vec::new(), |spans| children(spans, parents[1])) {
        match unmatched.get_mut(&label(1, place)).and_then(Vec::pop) {
            Some(position) => (pairs[position].1[1], latest) = (Some(place), position + 1),
            None => pairs.push((latest, [None, Some(place)])),
        }
    }
    pairs.into_iter().in_order_by(|a, b| a.0.cmp(&b.0)).map(|(_, pair)| pair).collect()
}

impl Waterfall {
    async fn new(sides: &[Spans<'_>], roots: Pair) -> Self {
        let (mut waterfall, mut budget) = (Self::default(), YieldBudget::default());
        for (spans, root) in sides.iter().zip(roots.into_iter().flatten()) {
            let (whole, mut critical) = (spans.tree.members[root].slice.interval(), HashMap::<_, Vec<_>>::default());
            parts_before(&spans.tree, root, whole.end)
                .into_iter()
                .for_each(|(place, part)| critical.entry(place).or_default().push(part));
            waterfall.extents.push(whole);
            waterfall.critical.push(critical);
        }
        let mut waiting = vec![Line { spans: roots, depth: 0, parent: None, end: 0 }];
        while let Some(line) = waiting.pop() {
            let (place, depth) = (waterfall.lines.len(), line.depth + 1);
            let below = paired_children(sides, line.spans).into_iter().rev();
            waiting.extend(below.map(|spans| Line { spans, depth, parent: Some(place), end: 0 }));
            for ((spans, span), extent) in sides.iter().zip(line.spans).zip(&mut waterfall.extents) {
                span.inspect(|&span| *extent = extent.joined(spans.tree.members[span].slice.interval()));
            }
            waterfall.lines.push(Line { end: place + 1, ..line });
            budget.after(64).await;
        }
        for place in (0..waterfall.lines.len()).rev() {
            let Line { parent, end, .. } = waterfall.lines[place];
            parent.inspect(|&parent| waterfall.lines[parent].end = waterfall.lines[parent].end.max(end));
        }
        waterfall
    }

    /// The time that the bars' column stands for.
    fn length(&self) -> f64 {
        self.extents.iter().map(|extent| extent.duration()).max().unwrap_or(0).max(1) as f64
    }

    fn bar(&self, spans: &Spans, side: usize, place: usize) -> Bar {
        let fraction = |time: i64| ((time - self.extents[side].start) as f64 / self.length()) as f32;
        let (slice, extent) =
            (spans.tree.members[place].slice, |interval: &Interval| (fraction(interval.start), fraction(interval.end)));
        let parts = self.critical[side].get(&place).map_or(&[][..], Vec::as_slice).iter();
        let longest = parts.in_order_by(|a, b| b.duration().cmp(&a.duration())).take(MAX_PARTS);
        Bar {
            extent: extent(&slice.interval()),
            color: spans.file.frame_table.get(slice.frame).color,
            critical: longest.map(extent).collect(),
        }
    }

    fn row(&self, context: &Context, sides: &[Spans], place: usize, is_open: bool) -> Option<TableRow> {
        let Line { spans: pair, depth, end, .. } = self.lines[place];
        let node = |side: usize| -> Option<&SpanNode> { Some(&sides.get(side)?.tree.members[pair[side]?]) };
        let (side, &SpanNode { id, slice, .. }) = (0..2).find_map(|side| Some((side, node(side)?)))?;
        let [first, second] = [0, 1].map(|side| node(side).map(|node| node.slice.duration as f64));
        let figures = match sides.len() {
            1 => {
                let on_path =
                    self.critical[0].get(&pair[0]?).into_iter().flatten().map(|part| part.duration()).sum::<i64>();
                [Some((slice.start - self.extents[0].start) as f64), first, Some(on_path as f64)]
            }
            _ => [first, second, Some(second.unwrap_or(0.0) - first.unwrap_or(0.0))],
        };
        let bars = sides.iter().enumerate().map(|(side, spans)| pair[side].map(|place| self.bar(spans, side, place)));
        let (file, service) = (sides[side].file, &context.trace.group_of(id.track).name);
        let has_failed = (0..2).any(|side| node(side).is_some_and(|node| is_error(sides[side].file, &node.slice)));
        let row_key = RowKey {
            id: place as u64 + 1,
            name: sides[side].label(&slice).into(),
            detail: if has_failed { format!("{service} · error") } else { service.clone() },
            color: Some(file.frame_table.get(slice.frame).color),
            test: format!("name == {}", literal(file.frame_table.name(slice.frame))),
            ..RowKey::default()
        };
        Some(TableRow {
            fold: (end > place + 1).then_some((row_key.id, is_open)),
            row_key,
            cells: figures.into_iter().map(Cell::from).chain([Cell::Bars(bars.collect())]).collect(),
            diff_status: DiffStatus::of(first.is_some(), second.is_some()).filter(|_| sides.len() > 1),
            is_in_tree: true,
            depth,
            event: Some(id),
            ..TableRow::default()
        })
    }
}

fn columns(numbers: &[u32], length: f64) -> Vec<ColumnInfo> {
    let time = |place, title: &str| ColumnInfo::new(Column::Other(place), title.into(), Some(Unit::NANOSECONDS));
    let figures = match numbers {
        [first, second] => {
            // Its baseline is two columns before it.
            let change = ColumnInfo { form: DiffMode::Delta, side: Some(2), ..time(2, "Change") };
            [time(0, &format!("#{first}")), time(1, &format!("#{second}")), change]
        }
        _ => [time(0, "Start"), time(1, "Duration"), time(2, "Critical")],
    };
    figures.into_iter().chain([ColumnInfo::new(Column::Bars, format!("0 to {}", duration(length)), None)]).collect()
}

cached!(Waterfalls: Vec<u32> => Waterfall, |_| 2);

pub(super) async fn page(
    context: &Context,
    all: &Requests,
    numbers: &[u32],
    folded: &[u64],
    rows: Range<u32>,
) -> TablePage {
    let (mut sides, mut roots, mut known) = (Vec::new(), [None; 2], Vec::new());
    for &number in numbers.iter().take(2) {
        if let Some(request) = all.list.get((number as usize).wrapping_sub(1))
            && let Some(spans) = Spans::of(context, request.root.track.file).await
        {
            roots[sides.len()] = Some(request.place);
            sides.push(spans);
            known.push(number);
        }
    }
    if sides.is_empty() {
        return TablePage::default();
    }
    let waterfall = context.cache::<Waterfalls>().get(&known, Waterfall::new(&sides, roots)).await;
    let folded: foldhash::HashSet<_> = folded.iter().collect();
    let is_open = |place: usize| !folded.contains(&(place as u64 + 1));
    let next = |&place: &usize| {
        Some(if is_open(place) { place + 1 } else { waterfall.lines[place].end })
            .filter(|&next| next < waterfall.lines.len())
    };
    let shown: Vec<_> = std::iter::successors(Some(0), next).collect();
    let row = |&place: &usize| {
        let parent =
            waterfall.lines[place].parent.and_then(|parent| shown.binary_search(&parent).ok()).map(|row| row as u32);
        Some(TableRow { parent, ..waterfall.row(context, &sides, place, is_open(place))? })
    };
    TablePage {
        columns: columns(&known, waterfall.length()),
        first_row: rows.start,
        rows: shown.iter().skip(rows.start as usize).take(rows.len()).filter_map(row).collect(),
        row_count: shown.len() as u32,
        has_fixed_order: true,
        ..TablePage::default()
    }
}
