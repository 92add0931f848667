//! What weighing the events of one file needs, if they share a tree of stacks: its samples, or its slices, whose tree
//! grows as they are met.

use api::{
    query::{MAX_STACKS, QueryError, TimeKinds},
    trace::{Interval, TrackId},
};
use model::{ArgsId, StackId};

use super::{call_tree::CallTree, observer::Observer, transformed_stacks::TransformedStacks};
use crate::{
    expr::{
        evaluate::Evaluator,
        fields::{EventRef, TrackRef},
    },
    keys::{grouping::Grouping, labels::LabelKeys, table::KeyId},
    work::class::Work,
};

pub struct Aggregator<'a, 'p> {
    pub places: TransformedStacks<'a>,
    /// It is needed only if anything is excluded.
    pub work: Option<&'a Work>,
    pub excluded: TimeKinds,
    pub grouping: &'a Grouping,
    pub call_tree: &'p mut CallTree,
    pub filter: Option<Evaluator<'a>>,
    pub group: Option<Evaluator<'a>>,
    pub observer: Option<Observer<'p>>,
    pub origin: i64,
    /// On the file's clock.
    pub range: Interval,
    pub side: usize,
    pub is_merged: bool,
    /// A slice that has any of these is passed over.
    pub skipped_flags: u8,
    /// If the grouping gives the args of labels.
    pub labels: Option<LabelKeys<'a>>,
}

/// What the events of one track share.
pub struct TrackContext<'a, 's> {
    pub id: TrackId,
    pub owner: &'s TrackRef<'a>,
    /// If the grouping is by thread or by process.
    key: Option<KeyId>,
}

/// What a filter needs to know of an event beside its track and its stack.
#[derive(Clone, Copy)]
pub struct EventFields {
    pub start: Option<i64>,
    pub duration: Option<i64>,
    pub args: [Option<ArgsId>; 2],
}

impl<'a> Aggregator<'a, '_> {
    pub fn lane<'s>(&mut self, id: TrackId, owner: &'s TrackRef<'a>) -> TrackContext<'a, 's> {
        let is_by_thread = matches!(self.grouping, Grouping::Thread);
        let is_by_owner = is_by_thread || matches!(self.grouping, Grouping::Process);
        let key = is_by_owner
            .then(|| self.call_tree.growing_keys().of_owner(owner, id.index as usize, is_by_thread, self.is_merged));
        TrackContext { id, owner, key }
    }

    pub fn max_stacks(&self) -> usize {
        MAX_STACKS / self.call_tree.metric_set.reading.sides().len()
    }

    pub fn check_size(&self) -> Result<(), QueryError> {
        if self.places.stacks.count().max(self.call_tree.tree.count()) > self.max_stacks() {
            Err(QueryError::TooManyStacks)
        } else {
            Ok(())
        }
    }

    /// The call tree's stack for an event, unless the filter refuses it. Keys that come from events stack up as
    /// slices nest, so that a group's total counts each moment once.
    #[inline(always)]
    pub fn judge(
        &mut self,
        lane: &TrackContext<'a, '_>,
        stack: StackId,
        facts: EventFields,
        by_frames: StackId,
        around: StackId,
    ) -> Option<StackId> {
        let (EventFields { duration, args, .. }, start) = (facts, facts.start.map(|start| start - self.origin));
        let subject = EventRef { owner: lane.owner, stacks: &self.places.stacks, stack, start, duration, args };
        if self.filter.as_ref().is_some_and(|filter| !filter.keeps(&subject)) {
            return None;
        }
        let key = |value| match self.labels.as_mut().zip(subject.stacks.split(stack)) {
            Some((labels, (_, frame))) => labels.key(self.call_tree.growing_keys(), frame, value),
            None => self.call_tree.growing_keys().of_value(value),
        };
        let key = self.group.as_ref().map(|group| group.of_event(&subject)).map(key).or(lane.key);
        Some(key.map_or(by_frames, |key| {
            if self.call_tree.key(around) == key { around } else { self.call_tree.push(around, key) }
        }))
    }
}
