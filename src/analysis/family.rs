//! The tree of a source whose slices have their parents by calls, and not by their rows.

use std::{ops::Range, rc::Rc};

use super::{Analyzer, walk::outward};
use crate::{
    model::{EventId, Interval, LabelId, LinkKind, RowKind, Slice, Source, Trace, TrackId},
    store::{Pace, for_each, sorted_by},
};

pub struct Kin {
    pub id: EventId,
    pub slice: Slice,
    pub parent: Option<usize>,
    pub is_awaited: bool,
    /// In the order of their ends.
    pub children: Range<usize>,
}

pub struct Family {
    /// Each comes after its parent.
    pub members: Vec<Kin>,
    /// The places of the members, in the order of their ids.
    by_id: Vec<usize>,
}

/// How much of `within` any of the intervals covers.
pub fn covered(intervals: impl Iterator<Item = Interval>, within: Interval) -> i64 {
    let (mut time, mut reach) = (0, within.start);
    for Interval { start, end } in
        sorted_by(intervals.map(|it| it.clipped(within)).collect(), |a, b| a.start.cmp(&b.start))
    {
        time += (end.min(within.end) - start.max(reach)).max(0);
        reach = reach.max(end);
    }
    time
}

impl Family {
    async fn new(source: &Source, number: u32) -> Self {
        let (mut all, mut pace) = (Vec::new(), Pace::default());
        for (index, track) in (0..).zip(&source.tracks).filter(|it| it.1.has_own_slices()) {
            for (place, row) in track.rows().iter().enumerate().filter(|it| it.1.kind != RowKind::Instants) {
                let id = |slice| EventId::new(TrackId { source: number, index }, place, slice);
                all.extend(row.iter().enumerate().map(|(index, slice)| (id(index), slice)));
                pace.after(row.slices.len()).await;
            }
        }
        let (place, mut parents) = (|id| all.binary_search_by_key(&id, |it| it.0).ok(), vec![None; all.len()]);
        let calls = (0..source.links.count()).map(|index| source.links.at(index)).filter(|it| it.kind.is_to_child());
        let mut is_awaited = vec![false; all.len()];
        for_each(calls, |link| {
            if let Some(child) = place(link.to(number)) {
                (parents[child], is_awaited[child]) = (place(link.from(number)), link.kind == LinkKind::Call);
            }
        });
        pace.after(4 * all.len()).await;

        let mut by_parent: Vec<_> = (0..all.len()).map(|it| (parents[it], all[it].1.end(), it)).collect();
        by_parent.sort_unstable();
        let children = |parent| {
            let from_first = &by_parent[by_parent.partition_point(|it| it.0 < parent)..];
            from_first.iter().take_while(move |it| it.0 == parent).map(|it| it.2)
        };
        let kin = |place: usize, parent| Kin {
            id: all[place].0,
            slice: all[place].1,
            parent,
            is_awaited: is_awaited[place],
            children: 0..0,
        };
        let mut places: Vec<_> = children(None).collect();
        let mut members: Vec<_> = places.iter().map(|&it| kin(it, None)).collect();
        let mut next = 0;
        while let Some(&place) = places.get(next) {
            let first = places.len();
            places.extend(children(Some(place)));
            members.extend(places[first..].iter().map(|&it| kin(it, Some(next))));
            (members[next].children, next) = (first..places.len(), next + 1);
            pace.after(32).await;
        }
        let mut by_id = vec![None; all.len()];
        for_each(places.into_iter().enumerate(), |(member, place)| by_id[place] = Some(member));
        Self { members, by_id: by_id.into_iter().flatten().collect() }
    }

    /// A member and then its ancestors. None for an event that is no member, such as an instant.
    fn outward(&self, id: EventId) -> Option<impl Iterator<Item = &Kin>> {
        let found = self.by_id.binary_search_by_key(&id, |&place| self.members[place].id).ok()?;
        Some(std::iter::successors(Some(&self.members[self.by_id[found]]), |kin| Some(&self.members[kin.parent?])))
    }

    /// For each of its source's tracks, the places of the members on it.
    pub fn by_track(&self, source: &Source) -> Vec<Vec<usize>> {
        let mut places = vec![Vec::new(); source.tracks.len()];
        for_each(self.members.iter().enumerate(), |(place, kin)| places[kin.id.track.index as usize].push(place));
        places
    }
}

impl Analyzer {
    /// None if the source's slices nest by their rows.
    pub(super) async fn family(&self, id: u32) -> Option<Rc<Family>> {
        let source = Some(self.trace.source_at(id)).filter(|it| it.has_calls())?;
        Some(self.shelf.last(self.trace.sources().count()).surely(&id, Family::new(source, id)).await)
    }
}

/// The labels of a slice and of its callers, from the leaf. `family` is that of its source.
pub fn frames_of(trace: &Trace, family: Option<&Family>, id: EventId, most: usize) -> Vec<LabelId> {
    if let Some(kin) = family.and_then(|it| it.outward(id)) {
        return kin.take(most).map(|it| it.slice.label).collect();
    }
    let rows = trace.track(id.track).map_or(&[][..], |it| it.rows());
    outward(rows, id.row as usize, id.index as usize).take(most).map(|it| it.2.label).collect()
}
