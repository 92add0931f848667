//! Finds each span's parent, and reports the spans with their calls and their flows.

use std::cmp::Ordering;

use api::trace::FlowKind;
use foldhash::HashMap;
use model::{Builder, DiagnosticKind, DisplayNames, Event, Nesting, limits::MAX_DEPTH};
use store::{for_each, sorted_by_rank};

use super::span::{Span, Spans};
use crate::error::ImportError;

const ORPHANS: DiagnosticKind = DiagnosticKind::info(
    "missing-parent",
    "Spans whose parents are not in the file are shown as the roots of their own stacks.",
);
const CIRCLE: DiagnosticKind =
    DiagnosticKind::warning("own-ancestor", "Spans that are their own ancestors are shown as roots.");
const LOOSE_FLOW: DiagnosticKind =
    DiagnosticKind::info("unmatched-flow", "Links to spans that are not in the file have no arrow.");

/// By id, a span that is no server's and one that is. Zipkin gives both halves of a call the same.
struct Halves(HashMap<u64, [Option<usize>; 2]>);

impl Halves {
    fn new(spans: &[Span]) -> Self {
        let mut all = HashMap::<u64, [Option<usize>; 2]>::default();
        all.reserve(spans.len());
        for (place, span) in spans.iter().enumerate() {
            span.id.inspect(|&id| _ = all.entry(id).or_default()[usize::from(span.is_server)].get_or_insert(place));
        }
        Self(all)
    }

    /// The half that is in the same service as `span`, or else the server's.
    fn find(&self, id: u64, span: &Span, spans: &[Span]) -> Option<usize> {
        let halves = self.0.get(&id)?.iter().rev().flatten().copied();
        halves.clone().find(|&half| spans[half].track == span.track).or(halves.clone().next())
    }

    fn parent(&self, span: &Span, spans: &[Span], builder: &mut Builder) -> Option<usize> {
        let client = span.id.filter(|_| span.is_server).and_then(|id| self.0[&id][0]);
        let parent = client.or_else(|| self.find(span.parent?, span, spans));
        if parent.is_none() && span.parent.is_some() {
            builder.diagnostics.add(&ORPHANS, span.offset, builder.frame_table.name(span.frame));
        }
        parent
    }
}

/// Gives each span's depth.
fn break_circles(parents: &mut [Option<usize>], spans: &[Span], builder: &mut Builder) -> Vec<usize> {
    let (mut depths, mut seen_from) = (vec![None; spans.len()], vec![usize::MAX; spans.len()]);
    for first in 0..spans.len() {
        let (mut way, mut next) = (Vec::new(), Some(first));
        while let Some(place) = next.filter(|&place| depths[place].is_none()) {
            way.push(place);
            seen_from[place] = first;
            if parents[place].take_if(|parent| seen_from[*parent] == first).is_some() {
                builder.diagnostics.add(&CIRCLE, spans[place].offset, builder.frame_table.name(spans[place].frame));
            }
            next = parents[place];
        }
        let above = next.and_then(|place| depths[place]).map_or(0, |depth| depth + 1);
        (above..).zip(way.into_iter().rev()).for_each(|(depth, place)| depths[place] = Some(depth));
    }
    depths.into_iter().flatten().collect()
}

pub fn report(spans: Spans, builder: &mut Builder) -> Result<(), ImportError> {
    spans.rank_services(builder);
    let spans = { spans }.list;
    let halves = Halves::new(&spans);
    let mut parents: Vec<_> = spans.iter().map(|span| halves.parent(span, &spans, builder)).collect();
    let depths = break_circles(&mut parents, &spans, builder);
    if depths.iter().any(|&depth| depth >= MAX_DEPTH) {
        return Err(ImportError::TOO_DEEP);
    }
    // A span is drawn under its parent if it fits there. For each: its async id, and from when there is room under it.
    let mut drawn: Vec<_> = (0..).zip(&spans).map(|(async_id, span)| (async_id, span.interval.start)).collect();
    let by_start = sorted_by_rank(
        &Vec::from_iter(0..spans.len()),
        |&place| spans[place].interval.start as u64,
        |_, _| Ordering::Equal,
    );
    let by_depth = sorted_by_rank(&by_start, |&place| (depths[place] as u64) << 32, |_, _| Ordering::Equal);
    let mut time_in_roots = 0.0;
    for_each((0..).zip(by_depth), |(order, place)| {
        let span @ &Span { track, interval, frame, args, offset, .. } = &spans[place];
        match parents[place] {
            Some(parent) => {
                builder.dependency(
                    spans[parent].args,
                    args,
                    if span.follows { FlowKind::Spawn } else { FlowKind::Call },
                );
                if spans[parent].track == track
                    && drawn[parent].1 <= interval.start
                    && interval.end <= spans[parent].interval.end
                {
                    (drawn[place].0, drawn[parent].1) = (drawn[parent].0, interval.end);
                }
            }
            None => time_in_roots += interval.duration() as f64,
        }
        for &flow in &span.flows {
            match halves.find(flow, span, &spans) {
                Some(other) => builder.dependency(spans[other].args, args, FlowKind::Flow),
                None => builder.diagnostics.add(&LOOSE_FLOW, offset, ""),
            }
        }
        // Files have children first. Of two spans with the same times, the parent must come first all the same.
        let event = Event { time: interval.start, frame, args: Some(args), offset: order };
        builder.declared_slice(track, drawn[place].0, event, interval.end);
    });
    builder.tally.timed += spans.len() as u64;
    builder.metadata.nesting = Nesting::ByFlows { time_in_roots };
    builder.metadata.display_names =
        DisplayNames { step: "span", process: "service", name_args: &[("", "template")], ..DisplayNames::default() };
    Ok(())
}
