//! Turns the begins and ends that are still loose into spans, and repairs what does not match.

use foldhash::HashMap;
use itertools::Itertools;
use store::{InOrder, Sorter, for_each};

use super::{
    edges::Edges,
    staged::{BeginEnd, Span},
};
use crate::{
    diagnostics::{DiagnosticKind, Diagnostics},
    frames::FrameTable,
    ids::StringId,
};

pub const UNMATCHED_END: DiagnosticKind = DiagnosticKind::warning(
    "unmatched-end",
    "End events with no begin were skipped. The recording may have started late.",
);
const RENAMED_END: DiagnosticKind = DiagnosticKind::warning(
    "renamed-end",
    "End events that name no open slice were assumed to close the innermost one.",
);

struct Open {
    span: Span,
    name: StringId,
    /// The next open slice of this name, further out.
    outer_namesake: Option<u32>,
}

/// Kept from thread to thread, since its table is as long as the list of names.
pub struct Pairer {
    /// A slice closed out of turn leaves a gap.
    stack: Vec<Option<Open>>,
    innermost_by_name: Vec<Option<u32>>,
    /// By name, the last slice closed by an end of another name, with that end's name and offset. If its own
    /// end comes after all, the other was a stray.
    doubtful: HashMap<StringId, (Span, StringId, u64)>,
}

impl Pairer {
    pub fn new(frame_table: &FrameTable) -> Self {
        Self {
            stack: Vec::new(),
            innermost_by_name: vec![None; frame_table.strings().len()],
            doubtful: HashMap::default(),
        }
    }

    /// Returns the spans that nest. The others are added to `detached`.
    pub fn pair(
        &mut self,
        edges: Edges,
        detached: &mut Sorter<Span>,
        frame_table: &FrameTable,
        diagnostics: &mut Diagnostics,
    ) -> Sorter<Span> {
        let Edges { paired: mut spans, loose, mut surplus_ends, .. } = edges;
        let mut keyed = HashMap::<_, Vec<Span>>::default();
        for_each(loose.into_sorted(), |edge| {
            let name = frame_table.get(edge.frame).name;
            let stray = match (edge.edge, edge.pair_key) {
                (BeginEnd::Begin, None) => return self.begin(name, Span::begun(edge)),
                (BeginEnd::Begin, Some(key)) => {
                    return keyed
                        .entry((name, key))
                        .or_default()
                        .push(Span { flags: Span::DETACHED, ..Span::begun(edge) });
                }
                (_, Some(key)) => match keyed.get_mut(&(name, key)).and_then(Vec::pop) {
                    Some(span) => return detached.push(Span { end_distance: 0, ..span.ended(edge) }),
                    None => (name, edge.offset),
                },
                (_, None) => {
                    if let Some(span) = self.close_named(name) {
                        return spans.push(span.ended(edge));
                    } else if let Some((span, stray, offset)) = self.doubtful.remove(&name) {
                        spans.push(span.ended(edge));
                        (stray, offset)
                    } else if let Some(span) = (surplus_ends <= 0).then(|| self.close_named(StringId::EMPTY)).flatten()
                    {
                        // With a begin for every end, the writer may just name its ends its own way.
                        let earlier = self
                            .doubtful
                            .insert(frame_table.get(span.frame).name, (span.ended(edge), name, edge.offset));
                        return earlier.into_iter().for_each(|edge| accept(edge, &mut spans, frame_table, diagnostics));
                    } else {
                        surplus_ends -= 1;
                        (name, edge.offset)
                    }
                }
            };
            diagnostics.add(&UNMATCHED_END, stray.1, frame_table.text(stray.0));
        });
        let doubtful = std::mem::take(&mut self.doubtful).into_values().in_order_by(|a, b| a.2.cmp(&b.2)).collect_vec();
        doubtful.into_iter().for_each(|edge| accept(edge, &mut spans, frame_table, diagnostics));
        while let Some(innermost) = self.stack.len().checked_sub(1) {
            self.close(innermost).into_iter().for_each(|unfinished| spans.push(unfinished));
        }
        keyed.into_values().flatten().for_each(|unfinished| detached.push(Span { end_distance: 0, ..unfinished }));
        spans
    }

    #[inline(always)]
    fn begin(&mut self, name: StringId, span: Span) {
        let position = self.stack.len() as u32;
        let outer_namesake = self.innermost_by_name[name.index()].replace(position);
        self.stack.push(Some(Open { span, name, outer_namesake }));
    }

    /// An end closes the innermost slice of its name, or the innermost of all if it has none.
    #[inline(always)]
    fn close_named(&mut self, name: StringId) -> Option<Span> {
        let named = || self.innermost_by_name[name.index()].map(|position| position as usize);
        self.close(if name == StringId::EMPTY { self.stack.len().checked_sub(1) } else { named() }?)
    }

    #[inline(always)]
    fn close(&mut self, position: usize) -> Option<Span> {
        let open = self.stack[position].take();
        while self.stack.pop_if(|last| last.is_none()).is_some() {}
        let Open { span, name, outer_namesake } = open?;
        self.innermost_by_name[name.index()] = outer_namesake;
        Some(span)
    }
}

fn accept(
    (span, end_name, offset): (Span, StringId, u64),
    spans: &mut Sorter<Span>,
    frame_table: &FrameTable,
    diagnostics: &mut Diagnostics,
) {
    spans.push(span);
    diagnostics.add(&RENAMED_END, offset, frame_table.text(end_name));
}
