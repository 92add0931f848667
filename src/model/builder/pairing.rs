//! Turns one thread's begins and ends into spans.

use foldhash::HashMap;

use super::{
    Edge, Event,
    staged::{Span, ThreadEdge},
};
use crate::{
    model::{Labels, Notes, Problem, StringId},
    store::{Sorter, for_each},
};

pub(super) const UNMATCHED_END: Problem =
    Problem::warning("unmatched-end", "End events with no begin were skipped. The recording may have started late.");
const RENAMED_END: Problem =
    Problem::warning("renamed-end", "End events that name no open slice were taken to close the innermost one.");

struct Open {
    span: Span,
    name: StringId,
    /// The next open slice of this name, further out.
    outer_namesake: Option<u32>,
}

/// Kept from thread to thread, since its table is as long as the list of names.
pub(super) struct Pairer {
    /// A slice closed out of turn leaves a gap.
    stack: Vec<Option<Open>>,
    innermost_by_name: Vec<Option<u32>>,
}

impl Pairer {
    pub fn new(labels: &Labels) -> Self {
        Self { stack: Vec::new(), innermost_by_name: vec![None; labels.strings().len()] }
    }

    /// Returns the spans that nest. The others are added to `detached`.
    pub fn pair(
        &mut self,
        edges: Sorter<ThreadEdge>,
        mut surplus_ends: i64,
        detached: &mut Sorter<Span>,
        labels: &Labels,
        notes: &mut Notes,
    ) -> Sorter<Span> {
        let mut spans = Sorter::default();
        let mut keyed = HashMap::<_, Vec<Span>>::default();
        for_each(edges.into_sorted(), |edge| {
            let name = labels.get(edge.label).name;
            let (opened, output) = match (edge.edge, edge.pair_key) {
                (Edge::Begin, None) => {
                    self.begin(name, begun(edge));
                    return;
                }
                (Edge::Begin, Some(key)) => {
                    keyed.entry((name, key)).or_default().push(Span { flags: Span::DETACHED, ..begun(edge) });
                    return;
                }
                (_, None) => (self.end(name, edge.offset, &mut surplus_ends, labels, notes), &mut spans),
                (_, Some(key)) => (keyed.get_mut(&(name, key)).and_then(Vec::pop), &mut *detached),
            };
            match opened {
                Some(span) => output.push(Span { duration: Some(edge.time - span.start), end_args: edge.args, ..span }),
                None => notes.add(&UNMATCHED_END, edge.offset, labels.text(name)),
            }
        });
        while let Some(innermost) = self.stack.len().checked_sub(1) {
            self.close(innermost).into_iter().for_each(|unfinished| spans.push(unfinished));
        }
        keyed.into_values().flatten().for_each(|unfinished| detached.push(unfinished));
        spans
    }

    #[inline]
    fn begin(&mut self, name: StringId, span: Span) {
        let position = self.stack.len() as u32;
        let outer_namesake = self.innermost_by_name[name.index()].replace(position);
        self.stack.push(Some(Open { span: Span { level: position + 1, ..span }, name, outer_namesake }));
    }

    /// An end closes the innermost slice of its name, or the innermost of all if it has none.
    #[inline]
    fn end(
        &mut self,
        name: StringId,
        offset: u64,
        surplus: &mut i64,
        labels: &Labels,
        notes: &mut Notes,
    ) -> Option<Span> {
        let namesake = self.innermost_by_name[name.index()].filter(|_| name != StringId::EMPTY);
        let position = match (namesake, self.stack.len().checked_sub(1)) {
            (Some(namesake), _) => namesake as usize,
            (None, Some(innermost)) if name == StringId::EMPTY => innermost,
            // With a begin for every end, the writer names its ends its own way. Otherwise this one lost its begin.
            (None, Some(innermost)) if *surplus <= 0 => {
                notes.add(&RENAMED_END, offset, labels.text(name));
                innermost
            }
            _ => {
                *surplus -= 1;
                return None;
            }
        };
        self.close(position)
    }

    #[inline]
    fn close(&mut self, position: usize) -> Option<Span> {
        let open = self.stack[position].take();
        while self.stack.pop_if(|last| last.is_none()).is_some() {}
        let Open { span, name, outer_namesake } = open?;
        self.innermost_by_name[name.index()] = outer_namesake;
        Some(span)
    }
}

#[inline]
fn begun(ThreadEdge { time, label, args, offset, .. }: ThreadEdge) -> Span {
    Span::new(Event { time, label, args, offset }, None)
}
