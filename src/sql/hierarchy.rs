//! The parent, depth, self time and descendants of a slice, as SQL has them.
//!
//! They follow from a slice's row, with three exceptions. An instant's parent is the slice around it, as in Perfetto.
//! Slices that stand for samples are passed over. Spans have the parents that their file gives them.

use std::{cell::OnceCell, rc::Rc};

use analysis::{
    context::Context,
    event::span_tree::{SpanTree, cached_span_tree, covered},
    walk::outward,
};
use api::trace::{EventId, Interval};
use foldhash::HashSet;
use model::{Row, RowKind, Slice};
use store::{Packed, for_each, record};

use crate::{
    source::{Part, Source},
    table::{NULL, Partitions, Place, or_null},
};

#[derive(Clone, Copy, Default)]
struct Span {
    parent: Option<u32>,
    depth: u32,
    in_children: i64,
}

struct Spans {
    tree: Rc<SpanTree>,
    /// The id of the file's first slice.
    first: u32,
    by_id: Vec<Span>,
}

record! {
    struct ChildTime {
        time: i64,
    }
}

pub struct Hierarchy {
    /// By file.
    spans: Vec<Option<Spans>>,
    /// By partition.
    child_times: Vec<OnceCell<Packed<ChildTime>>>,
}

impl Hierarchy {
    pub async fn new(context: &Context, slices: &Partitions, tracks_by_file: &Partitions) -> Self {
        let mut spans = Vec::new();
        for (file, _) in context.trace.files() {
            let first_track = tracks_by_file.rows_of(file as usize).start;
            let id_of = |event: EventId| {
                let partition = slices.find((first_track + event.track.index, event.row))?;
                Some(slices.row_at(Place { partition, index: event.index as usize }))
            };
            spans.push(cached_span_tree(context, file).await.map(|tree| Spans::new(tree, &id_of)));
        }
        Self { spans, child_times: (0..slices.count()).map(|_| OnceCell::new()).collect() }
    }
}

impl Spans {
    fn new(tree: Rc<SpanTree>, id_of: &dyn Fn(EventId) -> Option<u32>) -> Self {
        let ids: Vec<_> = tree.members.iter().map(|node| id_of(node.id)).collect();
        let (first, last) =
            (ids.iter().flatten().min().map_or(0, |&id| id), ids.iter().flatten().max().map_or(0, |&id| id));
        let mut by_id = vec![Span::default(); (last - first) as usize + 1];
        for_each(tree.members.iter().zip(&ids), |(node, id)| {
            let parent = node.parent.and_then(|parent| ids[parent]);
            let children = tree.members[node.children.clone()].iter().map(|child| child.slice.interval());
            let depth = parent.map_or(0, |parent| by_id[(parent - first) as usize].depth + 1);
            if let Some(id) = id {
                by_id[(id - first) as usize] =
                    Span { parent, depth, in_children: covered(children, node.slice.interval()) };
            }
        });
        Self { tree, first, by_id }
    }
}

/// The slices of one partition.
#[derive(Clone, Copy)]
pub struct Family<'a> {
    source: Source<'a>,
    partition: usize,
    part: Part<'a>,
    row: &'a Row,
    spans: Option<&'a Spans>,
}

impl<'a> Family<'a> {
    #[inline]
    pub fn new(source: Source<'a>, partition: usize) -> Self {
        let part = source.part(&source.catalog.slices, partition);
        let spans = source.catalog.hierarchy.spans[part.numbered.id.file as usize].as_ref();
        let spans = spans.filter(|_| part.row().kind != RowKind::Instants);
        Self { source, partition, part, row: part.row(), spans }
    }

    /// Of a slice of the same track.
    #[inline]
    fn id(&self, row: usize, index: usize) -> u32 {
        self.source.catalog.slices.row_at(Place { partition: self.partition + row - self.row_number(), index })
    }

    #[inline]
    fn row_number(&self) -> usize {
        self.part.row_number as usize
    }

    fn span(&self, spans: &Spans, index: usize) -> Span {
        let id = self.id(self.row_number(), index);
        spans.by_id.get(id.wrapping_sub(spans.first) as usize).copied().unwrap_or_default()
    }

    /// The depth of all its slices, if their rows alone say how they nest.
    #[inline]
    fn plain_depth(&self) -> Option<u32> {
        match self.row.kind {
            RowKind::Slices { depth } if self.spans.is_none() && !self.part.file.metadata.has_script_samples => {
                Some(depth)
            }
            _ => None,
        }
    }

    /// The innermost slice of the track's first lane that has not ended at `time`: its row and its index.
    fn around(&self, time: i64) -> Option<(usize, usize)> {
        let rows = self.part.track.rows();
        let first = rows.iter().position(|row| row.kind != RowKind::Instants)?;
        let index_in = |row: &Row| {
            let index = row.slices.partition_point(0, |slice| slice.start <= time).checked_sub(1)?;
            Some(index).filter(|&index| row.slices.at(index).end() > time || row.slices.at(index).is_unfinished())
        };
        let lane = (first..).zip(&rows[first..]).take_while(|&(number, row)| number == first || row.has_parents());
        lane.map_while(|(number, row)| Some((number, index_in(row)?))).last()
    }

    /// The recorded slices around one, from the innermost.
    fn enclosing(&self, index: usize) -> impl Iterator<Item = (usize, usize)> + use<'a> {
        let slice = self.row.slices.at(index);
        let innermost = match self.row.kind {
            RowKind::Instants => self.around(slice.start),
            RowKind::Slices { depth } => (depth > 0).then(|| (self.row_number() - 1, slice.parent as usize)),
        };
        let rows = self.part.track.rows();
        let all = innermost.into_iter().flat_map(|(row, index)| outward(rows, row, index));
        all.filter(|(_, _, slice)| !slice.is_sampled()).map(|(row, index, _)| (row, index))
    }

    #[inline]
    pub fn parent(&self, index: usize) -> i64 {
        match (self.plain_depth(), self.spans) {
            (Some(0), _) => NULL,
            (Some(_), _) => self.id(self.row_number() - 1, self.row.slices.at(index).parent as usize).into(),
            (_, Some(spans)) => or_null(self.span(spans, index).parent),
            _ => or_null(self.enclosing(index).next().map(|(row, index)| self.id(row, index))),
        }
    }

    #[inline]
    pub fn depth(&self, index: usize) -> i64 {
        match (self.plain_depth(), self.spans) {
            (Some(depth), _) => depth.into(),
            (_, Some(spans)) => self.span(spans, index).depth.into(),
            _ if self.part.file.has_calls() => {
                self.source.locate_slice(self.parent(index)).map_or(0, |(family, index)| family.depth(index) + 1)
            }
            _ => self.enclosing(index).count() as i64,
        }
    }

    /// Its duration less that of its children. NULL if it never ended.
    #[inline]
    pub fn self_time(&self, index: usize) -> i64 {
        match (self.row.slices.at(index), self.spans) {
            (slice, _) if slice.is_unfinished() => NULL,
            (slice, Some(spans)) => slice.duration - self.span(spans, index).in_children,
            (slice, None) => slice.duration - self.child_times().get(index).map_or(0, |children| children.time),
        }
    }

    /// Empty if no slice has children.
    #[inline]
    fn child_times(&self) -> &'a Packed<ChildTime> {
        let cell = &self.source.catalog.hierarchy.child_times[self.partition];
        cell.get().unwrap_or_else(|| self.sum_children())
    }

    #[cold]
    fn sum_children(&self) -> &'a Packed<ChildTime> {
        let (cells, rows) = (
            &self.source.catalog.hierarchy.child_times[self.partition..],
            &self.part.track.rows()[self.row_number()..],
        );
        // A sampled slice hands on the time of its own children, so the rows below must be summed first.
        let below =
            rows[1..].iter().take_while(|row| row.has_parents() && self.part.file.metadata.has_script_samples).count();
        let sum = |place: usize| {
            let Some(children) = rows.get(place + 1).filter(|row| row.has_parents()) else { return Packed::default() };
            let time_of = |index: usize, child: Slice| match cells[place + 1].get() {
                Some(own) if child.is_sampled() => own.get(index).map_or(0, |own| own.time),
                _ => child.duration,
            };
            let mut children = children.iter().enumerate().peekable();
            let of_parent = |parent| {
                let own = std::iter::from_fn(|| children.next_if(|(_, child)| child.parent == parent));
                ChildTime { time: own.map(|(index, child)| time_of(index, child)).sum() }
            };
            (0..rows[place].slices.len() as u32).map(of_parent).collect()
        };
        (1..=below).rev().for_each(|place| _ = cells[place].get_or_init(|| sum(place)));
        cells[0].get_or_init(|| sum(0))
    }

    /// The slices that are nested in one, or its spans' descendants, without instants.
    fn nested(&self, index: usize) -> Vec<u32> {
        let mut ids = Vec::new();
        if let Some(spans) = self.spans {
            let mut waiting = vec![spans.tree.children(EventId::new(self.part.numbered.id, self.row_number(), index))];
            while let Some(children) = waiting.pop() {
                ids.extend(children.iter().filter_map(|child| self.source.slice_id(child.id)));
                waiting.extend(children.iter().map(|child| &spans.tree.members[child.children.clone()]));
            }
            return ids;
        }
        let mut parents = index..index + 1;
        for (number, row) in self.part.track.rows().iter().enumerate().skip(self.row_number() + 1) {
            if !row.has_parents() || parents.is_empty() {
                break;
            }
            parents = row.children_of(parents.start as u32).start..row.children_of(parents.end as u32 - 1).end;
            ids.extend(self.id(number, parents.start)..self.id(number, parents.end));
        }
        ids
    }

    /// The ids of the instants that are within a slice of this partition.
    fn instants_in(&self, index: usize) -> impl Iterator<Item = u32> {
        let (rows, interval): (_, Interval) = (self.part.track.rows(), self.row.slices.at(index).interval());
        let indexes =
            rows.first().filter(|row| row.kind == RowKind::Instants).map_or(0..0, |row| row.touching(interval));
        self.id(0, indexes.start)..self.id(0, indexes.end)
    }
}

impl<'a> Source<'a> {
    fn locate_slice(self, id: i64) -> Option<(Family<'a>, usize)> {
        self.catalog.slices.locate_id(id).map(|place| (Family::new(self, place.partition), place.index))
    }

    fn parent_of(self, id: i64) -> Option<i64> {
        self.locate_slice(id).map(|(family, index)| family.parent(index)).filter(|&parent| parent != NULL)
    }

    /// In order.
    pub fn ancestors(self, id: i64) -> Vec<u32> {
        let mut ids =
            Vec::from_iter(std::iter::successors(self.parent_of(id), |&id| self.parent_of(id)).map(|id| id as u32));
        ids.sort_unstable();
        ids
    }

    /// In order.
    pub fn descendants(self, id: i64) -> Vec<u32> {
        let Some((family, index)) = self.locate_slice(id) else { return Vec::new() };
        let mut ids = family.nested(index);
        // A span's descendants may be on any track.
        let others = ids.iter().filter(|_| family.spans.is_some()).filter_map(|&id| self.locate_slice(id.into()));
        let mut instants: Vec<_> = others
            .chain([(family, index)])
            .flat_map(|(family, index)| Vec::from_iter(family.instants_in(index)))
            .collect();
        if !instants.is_empty() {
            let parents: HashSet<_> = ids.iter().map(|&id| i64::from(id)).chain([id]).collect();
            instants.retain(|&instant| self.parent_of(instant.into()).is_some_and(|parent| parents.contains(&parent)));
            ids.append(&mut instants);
        }
        ids.sort_unstable();
        ids.dedup();
        ids
    }
}
