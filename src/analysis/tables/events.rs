//! The events that a scope keeps, one by one, with their stacks as the file has them.

use std::rc::Rc;

use api::{
    expr::literal,
    query::{AggregateQuery, QueryError, RowKey},
    table::{Cell, Column, SortOrder, TablePage, TableRequest, TableRow},
    trace::{EventId, FileSettings, Interval, Metric},
};
use model::{ArgsId, ArgsReader, FrameId, FrameTable, RowKind, Trace};
use store::{rank_of, sorted_by_rank};

use super::columns::{MAX_FRAMES, column_info};
use crate::{
    aggregate::{
        metric_set::MetricSet,
        observer::{ObservedEvent, Observer, SAMPLES_ROW},
        pass::aggregate,
    },
    context::Context,
    event::span_tree::{SpanTree, cached_span_tree, frames_of},
    keys::{location::KeyLocation, row_keys::function_of_frame},
};

const MAX_LISTED: usize = 1_000_000;
const MAX_DETAIL_ARGS: usize = 20;
const MAX_DETAIL_BYTES: usize = 300;

pub struct Events {
    /// Each after its rank.
    list: Vec<(u64, EventId)>,
    count: u64,
    metric_set: MetricSet,
    /// By file.
    families: Vec<Option<Rc<SpanTree>>>,
}

fn keep_first(list: &mut Vec<(u64, EventId)>) {
    *list = sorted_by_rank(list, |&(rank, _)| rank, |a, b| a.1.cmp(&b.1));
    list.truncate(MAX_LISTED);
}

/// A line that still lacks its detail.
struct Row {
    line: TableRow,
    file: u32,
    args: Option<ArgsId>,
}

/// Args are read in the order that they are stored in, so that each compressed block is inflated once.
fn with_details(trace: &Trace, mut rows: Vec<Row>) -> Vec<TableRow> {
    let mut with_args: Vec<_> = rows.iter_mut().filter_map(|row| Some((row.args?, row))).collect();
    with_args.sort_unstable_by_key(|(args, row)| (row.file, args.index()));
    for of_source in with_args.chunk_by_mut(|(_, a), (_, b)| a.file == b.file) {
        let mut reader = ArgsReader::new(trace.args(of_source[0].1.file));
        for (args, row) in of_source {
            let members = reader.nodes(*args).into_iter().filter_map(|node| Some([node.key, node.value?].join(": ")));
            let text = members.take(MAX_DETAIL_ARGS).collect::<Vec<_>>().join(" · ");
            row.line.row_key.detail = text[..text.floor_char_boundary(MAX_DETAIL_BYTES)].into();
        }
    }
    rows.into_iter().map(|row| row.line).collect()
}

impl Events {
    /// They can be ordered by their start, or by the first metric.
    pub async fn new(context: &Context, query: &AggregateQuery, order: SortOrder) -> Result<Self, QueryError> {
        let (mut list, mut count, mut last_rank) = (Vec::new(), 0, u64::MAX);
        let mut add = |ObservedEvent { id, start, weight, .. }| {
            let rank = rank_of(if order.column == Column::Start { start as f64 } else { weight });
            let rank = if order.descending { !rank } else { rank };
            count += 1;
            list.extend((rank < last_rank).then_some((rank, id)));
            if list.len() == 2 * MAX_LISTED {
                keep_first(&mut list);
                last_rank = list[MAX_LISTED - 1].0;
            }
        };
        let metric_set =
            aggregate(context, query, Some(Observer { see: &mut add, with_instants: true })).await?.metric_set;
        keep_first(&mut list);
        let mut families = Vec::new();
        for (id, _) in context.trace.files() {
            families.push(cached_span_tree(context, id).await);
        }
        Ok(Self { list, count, metric_set, families })
    }

    pub fn part(&self, trace: &Trace, request: &TableRequest) -> TablePage {
        let TableRequest { columns, rows, selected_row, .. } = request;
        let picked = selected_row.as_ref().and_then(|selected_row| selected_row.event);
        let listed = self.list.iter().skip(rows.start as usize).take(rows.len());
        TablePage {
            columns: columns.iter().map(|&column| column_info(column, &self.metric_set, None)).collect(),
            first_row: rows.start,
            rows: with_details(trace, listed.filter_map(|&(_, id)| self.line(trace, id, request)).collect()),
            row_count: self.list.len() as u32,
            landmark: picked.and_then(|id| self.list.iter().position(|&(_, event)| event == id)).map(|row| row as u32),
            omitted: self.count - self.list.len() as u64,
            ..TablePage::default()
        }
    }

    fn line(&self, trace: &Trace, id: EventId, request: &TableRequest) -> Option<Row> {
        let (file, track) = (trace.file(id.track), trace.track(id.track)?);
        let (mut line, mut sums) = (TableRow::default(), vec![0.0; self.metric_set.width()]);
        let mut weigh =
            |metric: &str, weight| self.metric_set.place_of(metric).into_iter().for_each(|place| sums[place] = weight);
        let (frames, start, args, has_weight): (Vec<_>, _, _, _) = if id.row == SAMPLES_ROW {
            let (samples, origin) = (track.samples()?, trace.origin(id.track.file));
            let sample = samples.list.get(id.index as usize)?;
            file.metrics
                .list
                .iter()
                .zip(file.metrics.weights(&sample))
                .for_each(|(metric, &weight)| weigh(&metric.name, weight * samples.scale(&sample)));
            let drawn = samples.chart.iter().enumerate().map_while(|(number, row)| {
                let index = row.slices.partition_point(0, |slice| slice.end() <= sample.time);
                row.slices
                    .get(index)
                    .filter(|slice| slice.start <= sample.time)
                    .map(|_| EventId::new(id.track, number, index))
            });
            line.event = drawn.last();
            let frames = file
                .shown_stacks()
                .unwind(file.shown(sample.stack))
                .map(|(_, frame)| frame)
                .take(MAX_FRAMES + 1)
                .collect();
            (frames, samples.is_timed.then(|| sample.time - origin), sample.args, true)
        } else {
            let (interval, slice) = (trace.interval(id)?, trace.slice(id)?);
            let range = request.query.scope.range.unwrap_or(Interval::ALL);
            weigh(Metric::WALL, (interval.end.min(range.end) - interval.start.max(range.start)) as f64);
            let share = interval.clipped(range).duration() as f64 / interval.duration().max(1) as f64;
            weigh(Metric::THREAD_CPU, (slice.thread_time.unwrap_or(0) as f64 * share).round());
            let frames = frames_of(trace, self.families[id.track.file as usize].as_deref(), id, MAX_FRAMES + 1);
            (line.event, line.unfinished) = (Some(id), slice.is_unfinished().into());
            let is_instant = track.rows()[id.row as usize].kind == RowKind::Instants;
            (frames, Some(interval.start), slice.args.or(slice.end_args), !is_instant)
        };
        let frame_table = &file.frame_table;
        line.row_key = frames.first().map_or_else(
            || RowKey { name: "(no stack)".into(), ..RowKey::default() },
            |&leaf| RowKey {
                name: frame_table.name(leaf).into(),
                color: Some(frame_table.get(leaf).color),
                function: Some(function_of_frame(frame_table, leaf)),
                test: format!("name == {}", literal(frame_table.name(leaf))),
                ..RowKey::default()
            },
        );
        line.stack = frames.iter().take(MAX_FRAMES).map(|&frame| describe(frame_table, frame)).collect();
        line.stack.extend((frames.len() > MAX_FRAMES).then(|| RowKey { name: "…".into(), ..RowKey::default() }));
        let cell = |column: &Column| match *column {
            Column::Start => start.map(|start| start as f64).into(),
            Column::Total(index) => self
                .metric_set
                .list
                .get(usize::from(index))
                .filter(|_| has_weight)
                .map(|metric| metric.of(&sums))
                .into(),
            Column::Track if trace.alignment(0).is_baseline => {
                let side = FileSettings::side_title(trace.file_info(id.track.file).settings.side);
                Cell::Text(format!("{side} · {}", track.title()))
            }
            Column::Track => Cell::Text(track.title()),
            Column::Stack => {
                let names = frames
                    .iter()
                    .enumerate()
                    .map(|(depth, &frame_id)| if depth < MAX_FRAMES { frame_table.name(frame_id) } else { "…" });
                Cell::Text(names.collect::<Vec<_>>().join(" ← "))
            }
            _ => Cell::Blank,
        };
        let line = TableRow { cells: request.columns.iter().map(cell).collect(), ..line };
        Some(Row { line, file: id.track.file, args })
    }
}

fn describe(frame_table: &FrameTable, frame: FrameId) -> RowKey {
    let mut row_key = KeyLocation::of(frame_table, frame).row_key();
    row_key.detail += if frame_table.location(frame).is_inlined { " (inlined)" } else { "" };
    row_key
}
