//! The tree of a file whose slices have their parents by calls, and not by their rows.

use std::{ops::Range, rc::Rc};

use api::trace::{EventId, FlowKind, Interval, TrackId};
use model::{FrameId, RowKind, Slice, Trace, TraceFile};
use store::{InOrder, YieldBudget, for_each};

use crate::{batches::Boxed, cache::cached, context::Context, walk::outward};

pub struct SpanNode {
    pub id: EventId,
    pub slice: Slice,
    pub parent: Option<usize>,
    pub is_awaited: bool,
    /// In the order of their ends.
    pub children: Range<usize>,
}

pub struct SpanTree {
    /// Each comes after its parent.
    pub members: Vec<SpanNode>,
    /// The places of the spans, in the order of their ids.
    by_id: Vec<usize>,
}

/// How much of `within` any of the intervals covers.
pub fn covered(intervals: impl Iterator<Item = Interval>, within: Interval) -> i64 {
    let (mut time, mut reach) = (0, within.start);
    for Interval { start, end } in
        intervals.map(|interval| interval.clipped(within)).in_order_by(|a, b| a.start.cmp(&b.start))
    {
        time += (end.min(within.end) - start.max(reach)).max(0);
        reach = reach.max(end);
    }
    time
}

impl SpanTree {
    async fn new(file: &TraceFile, number: u32) -> Self {
        let (mut all, mut budget) = (Vec::new(), YieldBudget::default());
        for (index, track) in (0..).zip(&file.tracks).filter(|&(_, track)| track.has_own_slices()) {
            for (place, row) in track.rows().iter().enumerate().filter(|&(_, row)| row.kind != RowKind::Instants) {
                let id = |slice| EventId::new(TrackId { file: number, index }, place, slice);
                all.extend(row.iter().enumerate().map(|(index, slice)| (id(index), slice)));
                budget.after(row.slices.len()).await;
            }
        }
        let (place, mut parents) =
            (|id| all.binary_search_by_key(&id, |&(event, _)| event).ok(), vec![None; all.len()]);
        let calls = (0..file.flows.count()).map(|index| file.flows.at(index)).filter(|flow| flow.kind.is_to_child());
        let mut is_awaited = vec![false; all.len()];
        for_each(calls, |flow| {
            if let Some(child) = place(flow.to(number)) {
                (parents[child], is_awaited[child]) = (place(flow.from(number)), flow.kind == FlowKind::Call);
            }
        });
        budget.after(4 * all.len()).await;

        let mut by_parent: Vec<_> = (0..all.len()).map(|child| (parents[child], all[child].1.end(), child)).collect();
        by_parent.sort_unstable();
        let children = |parent| {
            let from_first = &by_parent[by_parent.partition_point(|&(owner, _, _)| owner < parent)..];
            from_first.iter().take_while(move |&&(owner, _, _)| owner == parent).map(|&(_, _, child)| child)
        };
        let node = |place: usize, parent| SpanNode {
            id: all[place].0,
            slice: all[place].1,
            parent,
            is_awaited: is_awaited[place],
            children: 0..0,
        };
        let mut places: Vec<_> = children(None).collect();
        let mut members: Vec<_> = places.iter().map(|&root| node(root, None)).collect();
        let mut next = 0;
        while let Some(&place) = places.get(next) {
            let first = places.len();
            places.extend(children(Some(place)));
            members.extend(places[first..].iter().map(|&place| node(place, Some(next))));
            (members[next].children, next) = (first..places.len(), next + 1);
            budget.after(32).await;
        }
        let mut by_id = vec![None; all.len()];
        for_each(places.into_iter().enumerate(), |(member, place)| by_id[place] = Some(member));
        Self { members, by_id: by_id.into_iter().flatten().collect() }
    }

    /// A span and then its ancestors. None for an event that is no span, such as an instant.
    fn outward(&self, id: EventId) -> Option<impl Iterator<Item = &SpanNode>> {
        let found = self.by_id.binary_search_by_key(&id, |&place| self.members[place].id).ok()?;
        Some(std::iter::successors(Some(&self.members[self.by_id[found]]), |node| Some(&self.members[node.parent?])))
    }

    /// The place of a span's outermost ancestor, or its own.
    pub fn root_of(&self, id: EventId) -> Option<usize> {
        let root = self.outward(id)?.last()?.id;
        Some(self.by_id[self.by_id.binary_search_by_key(&root, |&place| self.members[place].id).ok()?])
    }

    pub fn children(&self, id: EventId) -> &[SpanNode] {
        let node = self.outward(id).and_then(|mut nodes| nodes.next());
        node.map_or(&[], |node| &self.members[node.children.clone()])
    }

    /// For each of its file's tracks, the places of the spans on it.
    pub fn by_track(&self, file: &TraceFile) -> Vec<Vec<usize>> {
        let mut places = vec![Vec::new(); file.tracks.len()];
        for_each(self.members.iter().enumerate(), |(place, node)| places[node.id.track.index as usize].push(place));
        places
    }
}

cached!(SpanTrees: u32 => SpanTree, |trace| trace.files().count());

/// None if the file's slices nest by their rows.
#[inline(never)]
pub fn cached_span_tree<'a>(context: &'a Context, id: u32) -> Boxed<'a, Option<Rc<SpanTree>>> {
    Box::pin(async move {
        let file = Some(context.trace.file_at(id)).filter(|file| file.has_calls())?;
        Some(context.cache::<SpanTrees>().get(&id, SpanTree::new(file, id)).await)
    })
}

/// The frames of a slice and of its callers, from the leaf. `span_tree` is that of its file.
pub fn frames_of(trace: &Trace, span_tree: Option<&SpanTree>, id: EventId, most: usize) -> Vec<FrameId> {
    if let Some(node) = span_tree.and_then(|tree| tree.outward(id)) {
        return node.take(most).map(|node| node.slice.frame).collect();
    }
    let rows = trace.track(id.track).map_or(&[][..], |track| track.rows());
    outward(rows, id.row as usize, id.index as usize).take(most).map(|(_, _, slice)| slice.frame).collect()
}
