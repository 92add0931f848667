//! One thread's begins and ends, as they are reported.
//!
//! A begin that is followed by its own end, with only such pairs in between, becomes a span at once. That halves
//! what is staged, and is right whatever surrounds the two, provided that the thread's edges are in time order.
//! If they turn out not to be, the pairs are taken apart again.

use api::trace::Interval;
use serde::{Deserialize, Serialize};
use store::{Sorter, for_each};

use super::staged::{BeginEnd, ROW_BYTES, Span, ThreadEdge};
use crate::{frames::FrameTable, ids::StringId};

#[derive(Default, Serialize, Deserialize)]
pub struct Edges {
    pub paired: Sorter<Span>,
    pub loose: Sorter<ThreadEdge>,
    /// Ends less begins, among those that pair like brackets.
    pub surplus_ends: i64,
    /// Begins that the next ends may close. Compacting empties it.
    #[serde(skip)]
    open: Vec<ThreadEdge>,
    /// Of the first edge reported and of the last.
    times: Option<Interval>,
    is_shuffled: bool,
}

impl Edges {
    #[inline(always)]
    pub fn push(&mut self, edge: ThreadEdge, frame_table: &FrameTable) {
        if edge.pair_key.is_some() {
            return self.push_loose(edge);
        }
        self.go_on_to(Interval { start: edge.time, end: edge.time });
        self.surplus_ends += if edge.edge == BeginEnd::End { 1 } else { -1 };
        if self.is_shuffled {
            return self.push_loose(edge);
        } else if edge.edge == BeginEnd::Begin {
            return self.open.push(edge);
        }
        let name = frame_table.get(edge.frame).name;
        match self.open.pop_if(|begin| name == StringId::EMPTY || name == frame_table.get(begin.frame).name) {
            Some(begin) => {
                let flags = if name == StringId::EMPTY { Span::NAMELESS_END } else { 0 };
                self.paired.push(Span { flags, ..Span::begun(begin).ended(edge) });
            }
            None => {
                self.give_up_open();
                self.push_loose(edge);
            }
        }
    }

    #[inline(always)]
    fn go_on_to(&mut self, next: Interval) {
        let times = self.times.get_or_insert(Interval { end: next.start, ..next });
        self.is_shuffled |= next.start < times.end;
        times.end = next.end;
    }

    #[inline(never)]
    fn push_loose(&mut self, edge: ThreadEdge) {
        self.loose.push(edge);
    }

    fn give_up_open(&mut self) {
        std::mem::take(&mut self.open).into_iter().for_each(|begin| self.push_loose(begin));
    }

    pub fn compact(&mut self) {
        self.give_up_open();
        self.paired.compact();
        self.loose.compact();
    }

    /// Adds the compacted edges of a later part of the file, with their ids translated.
    pub fn append(&mut self, later: Self, span: impl Fn(Span) -> Span, edge: impl Fn(ThreadEdge) -> ThreadEdge) {
        self.give_up_open();
        later.times.inspect(|&times| self.go_on_to(times));
        self.is_shuffled |= later.is_shuffled;
        self.surplus_ends += later.surplus_ends;
        self.paired.append(later.paired, span);
        self.loose.append(later.loose, edge);
    }

    /// Leaves only those pairs that are certain.
    pub fn settle(&mut self, frame_table: &mut FrameTable) {
        if !self.is_shuffled {
            return;
        }
        let nameless = frame_table.intern(StringId::EMPTY, StringId::EMPTY, None);
        for_each(std::mem::take(&mut self.paired).into_sorted(), |span| {
            let Span { start: time, offset, frame, args, .. } = span;
            let begin = ThreadEdge { time, offset, frame, args, edge: BeginEnd::Begin, pair_key: None };
            self.push_loose(begin);
            self.push_loose(ThreadEdge {
                time: time + span.length(),
                offset: span.end_offset().unwrap_or(offset),
                frame: if span.flags & Span::NAMELESS_END == 0 { frame } else { nameless },
                args: span.end_args,
                edge: BeginEnd::End,
                ..begin
            });
        });
    }

    pub fn is_empty(&self) -> bool {
        self.times.is_none() && self.loose.is_empty()
    }

    /// Loose edges are there twice while they are being paired, and a begin that never ends takes a row.
    pub fn peak_bytes(&self) -> u64 {
        self.paired.bytes() * (1 + u64::from(self.is_shuffled))
            + 2 * self.loose.bytes()
            + ROW_BYTES * (-self.surplus_ends).max(0) as u64
    }
}
