//! The events that a lens keeps, one by one, with their stacks as the file has them.

use std::rc::Rc;

use super::{
    analyzer::Analyzer,
    family::{Family, frames_of},
    gather::gather,
    inquiry::Inquiry,
    keys::{Heading, Location},
    language::literal,
    lens::Function,
    listing::{Cell, Column, Line, ListPart, ListRequest, MOST_FRAMES, Order},
    measures::Measures,
    observer::{Observer, SAMPLES_ROW, Seen},
    refusal::Refusal,
};
use crate::{
    model::{ArgsId, ArgsReader, EventId, Interval, LabelId, Labels, Metric, Placement, RowKind, Trace},
    store::{rank_of, sorted_by_rank},
};

const MOST_LISTED: usize = 1_000_000;
const MAX_DETAIL_ARGS: usize = 20;
const MAX_DETAIL_BYTES: usize = 300;

pub struct Events {
    /// Each after its rank.
    list: Vec<(u64, EventId)>,
    count: u64,
    measures: Measures,
    /// By source.
    families: Vec<Option<Rc<Family>>>,
}

fn keep_first(list: &mut Vec<(u64, EventId)>) {
    *list = sorted_by_rank(list, |it| it.0, |a, b| a.1.cmp(&b.1));
    list.truncate(MOST_LISTED);
}

/// A line that still lacks its detail.
struct Row {
    line: Line,
    source: u32,
    args: Option<ArgsId>,
}

/// Args are read in the order that they are stored in, so that each compressed block is inflated once.
fn with_details(trace: &Trace, mut rows: Vec<Row>) -> Vec<Line> {
    let mut with_args: Vec<_> = rows.iter_mut().filter_map(|row| Some((row.args?, row))).collect();
    with_args.sort_unstable_by_key(|(args, row)| (row.source, args.index()));
    for of_source in with_args.chunk_by_mut(|(_, a), (_, b)| a.source == b.source) {
        let mut reader = ArgsReader::new(trace.args(of_source[0].1.source));
        for (args, row) in of_source {
            let members = reader.nodes(*args).into_iter().filter_map(|node| Some([node.key, node.value?].join(": ")));
            let text = members.take(MAX_DETAIL_ARGS).collect::<Vec<_>>().join(" · ");
            row.line.heading.detail = text[..text.floor_char_boundary(MAX_DETAIL_BYTES)].into();
        }
    }
    rows.into_iter().map(|row| row.line).collect()
}

impl Events {
    /// They can be ordered by their start, or by the first metric.
    pub async fn new(analyzer: &Analyzer, inquiry: &Inquiry, order: Order) -> Result<Self, Refusal> {
        let (mut list, mut count, mut last_rank) = (Vec::new(), 0, u64::MAX);
        let mut add = |Seen { id, start, weight, .. }| {
            let rank = rank_of(if order.column == Column::Start { start as f64 } else { weight });
            let rank = if order.descending { !rank } else { rank };
            count += 1;
            list.extend((rank < last_rank).then_some((rank, id)));
            if list.len() == 2 * MOST_LISTED {
                keep_first(&mut list);
                last_rank = list[MOST_LISTED - 1].0;
            }
        };
        let measures = gather(analyzer, inquiry, Some(Observer { see: &mut add, with_instants: true })).await?.measures;
        keep_first(&mut list);
        let mut families = Vec::new();
        for (id, _) in analyzer.trace.sources() {
            families.push(analyzer.family(id).await);
        }
        Ok(Self { list, count, measures, families })
    }

    pub fn part(&self, trace: &Trace, request: &ListRequest) -> ListPart {
        let ListRequest { columns, rows, pick, .. } = request;
        let picked = pick.as_ref().and_then(|pick| pick.event);
        let listed = self.list.iter().skip(rows.start as usize).take(rows.len());
        ListPart {
            columns: columns.iter().map(|column| column.info(&self.measures, None)).collect(),
            first_row: rows.start,
            lines: with_details(trace, listed.filter_map(|&(_, id)| self.line(trace, id, request)).collect()),
            row_count: self.list.len() as u32,
            landmark: picked.and_then(|id| self.list.iter().position(|it| it.1 == id)).map(|row| row as u32),
            left_out: self.count - self.list.len() as u64,
            ..ListPart::default()
        }
    }

    fn line(&self, trace: &Trace, id: EventId, request: &ListRequest) -> Option<Row> {
        let (source, track) = (trace.source(id.track), trace.track(id.track)?);
        let (mut line, mut sums) = (Line::default(), vec![0.0; self.measures.width()]);
        let mut weigh =
            |metric: &str, weight| self.measures.place_of(metric).into_iter().for_each(|place| sums[place] = weight);
        let (frames, start, args, has_weight): (Vec<_>, _, _, _) = if id.row == SAMPLES_ROW {
            let (samples, origin) = (track.samples()?, trace.origin(id.track.source));
            let sample = samples.list.get(id.index as usize)?;
            source
                .metrics
                .list
                .iter()
                .zip(source.metrics.weights(&sample))
                .for_each(|(metric, &weight)| weigh(&metric.name, weight * samples.scale(&sample)));
            let drawn = samples.chart.iter().enumerate().map_while(|(number, row)| {
                let index = row.slices.partition_point(0, |slice| slice.end() <= sample.time);
                row.slices
                    .get(index)
                    .filter(|slice| slice.start <= sample.time)
                    .map(|_| EventId::new(id.track, number, index))
            });
            line.event = drawn.last();
            let frames = source
                .shown_stacks()
                .unwind(source.shown(sample.stack))
                .map(|(_, label)| label)
                .take(MOST_FRAMES + 1)
                .collect();
            (frames, samples.is_timed.then(|| sample.time - origin), sample.args, true)
        } else {
            let (interval, slice) = (trace.interval(id)?, trace.slice(id)?);
            let range = request.inquiry.lens.range.unwrap_or(Interval::ALL);
            weigh(Metric::WALL, (interval.end.min(range.end) - interval.start.max(range.start)) as f64);
            let share = interval.clipped(range).duration() as f64 / interval.duration().max(1) as f64;
            weigh(Metric::THREAD_CPU, (slice.thread_time.unwrap_or(0) as f64 * share).round());
            let frames = frames_of(trace, self.families[id.track.source as usize].as_deref(), id, MOST_FRAMES + 1);
            (line.event, line.unfinished) = (Some(id), slice.is_unfinished().into());
            let is_instant = track.rows()[id.row as usize].kind == RowKind::Instants;
            (frames, Some(interval.start), slice.args.or(slice.end_args), !is_instant)
        };
        let labels = &source.labels;
        line.heading = frames.first().map_or_else(
            || Heading { name: "(no stack)".into(), ..Heading::default() },
            |&leaf| Heading {
                name: labels.name(leaf).into(),
                color: Some(labels.get(leaf).color),
                function: Some(Function::of(labels, leaf)),
                test: format!("name == {}", literal(labels.name(leaf))),
                ..Heading::default()
            },
        );
        line.stack = frames.iter().take(MOST_FRAMES).map(|&label| describe(labels, label)).collect();
        line.stack.extend((frames.len() > MOST_FRAMES).then(|| Heading { name: "…".into(), ..Heading::default() }));
        let cell = |column: &Column| match *column {
            Column::Start => start.map(|start| start as f64).into(),
            Column::Total(index) => {
                self.measures.list.get(usize::from(index)).filter(|_| has_weight).map(|it| it.of(&sums)).into()
            }
            Column::Track if trace.seat(0).is_baseline => {
                let side = Placement::side_title(trace.member(id.track.source).placement.side);
                Cell::Text(format!("{side} · {}", track.title()))
            }
            Column::Track => Cell::Text(track.title()),
            Column::Stack => {
                let names = frames
                    .iter()
                    .enumerate()
                    .map(|(depth, &it)| if depth < MOST_FRAMES { labels.name(it) } else { "…" });
                Cell::Text(names.collect::<Vec<_>>().join(" ← "))
            }
            _ => Cell::Blank,
        };
        let line = Line { cells: request.columns.iter().map(cell).collect(), ..line };
        Some(Row { line, source: id.track.source, args })
    }
}

fn describe(labels: &Labels, frame: LabelId) -> Heading {
    let mut heading = Location::of(labels, frame).heading();
    heading.detail += if labels.site(frame).is_inlined { " (inlined)" } else { "" };
    heading
}
