//! Takes the events that a lens keeps, and adds their weights to a profile.

use std::{borrow::Cow, rc::Rc};

use super::{
    analyzer::Analyzer,
    forest::Forest,
    keys::{Grouping, KeyId, Keys},
    language::{Evaluator, Expression, Owner, Role},
    lens::Inquiry,
    listing::Refusal,
    measures::Measures,
    places::Places,
    profile::Profile,
};
use crate::{
    model::{EventId, Interval, Key, Source, TrackId},
    store::{Pace, sorted_by},
};

/// The row that a sample is said to be in.
pub const SAMPLES_ROW: u32 = u32::MAX;

/// An event that is kept.
#[derive(Clone, Copy)]
pub struct Seen {
    pub id: EventId,
    /// From the start of the trace.
    pub start: i64,
    /// A slice's time in the range, or a sample's weight in the first metric.
    pub weight: f64,
    /// The row of a table that it counts as a call of, if it is a slice.
    pub call_of: Option<KeyId>,
}

pub struct Observer<'a> {
    /// It hears of the events of each row in order.
    pub see: &'a mut dyn FnMut(Seen),
    /// Without them, the keys get the same ids as with no observer.
    pub with_instants: bool,
}

pub async fn gather(
    analyzer: &Analyzer,
    inquiry: &Inquiry,
    mut observer: Option<Observer<'_>>,
) -> Result<Profile, Refusal> {
    let Inquiry { lens, by, measures } = inquiry;
    let (trace, vocabulary) = (&analyzer.trace, analyzer.vocabulary(&lens.definitions));
    let filter = (!lens.filter.trim().is_empty()).then(|| Expression::parse(&lens.filter, Role::Filter, vocabulary));
    let mut filter = filter.transpose().map_err(Refusal::Filter)?;
    if !lens.episodes.is_empty() {
        let test = format!("args.{} IN RANGE(\"{}\")", trace.episodes().1.episode, lens.episode_pattern());
        filter = Some(Expression::parse(&lens.filter_and(&test), Role::Filter, vocabulary).map_err(Refusal::Filter)?);
    }
    let (grouping, tested) = Grouping::parse(by, vocabulary).map_err(Refusal::Grouping)?;
    let measures =
        Measures::new(if measures.is_empty() { &analyzer.default_measures } else { measures }, vocabulary.metrics)?;
    let keys = match grouping.of_frames() {
        Some(by) => analyzer.frame_keys(by, tested).await,
        None => Rc::new(Keys::new(&grouping, tested)),
    };
    let mut profile = Profile::new(keys, measures);

    let expressions = [filter.as_ref(), if let Grouping::Expression(it) = &grouping { Some(it) } else { None }];
    // All are held to the end, since patterns remember texts by their place in memory.
    let mut args = Vec::new();
    for (source, _) in trace.sources() {
        for expression in expressions {
            args.push(analyzer.arg_columns(source, expression.map_or(&[], |it| &it.paths)).await);
        }
    }
    let mut chosen: Vec<Vec<bool>> =
        trace.sources().map(|(_, it)| vec![lens.tracks.is_empty(); it.tracks.len()]).collect();
    for track in lens.tracks.iter().filter(|&&track| trace.track(track).is_some()) {
        chosen[track.source as usize][track.index as usize] = true;
    }
    let groups = trace.sources().flat_map(|(id, source)| source.groups.iter().map(move |group| (id, group)));
    for (_, (source, group)) in (0..).zip(groups).filter(|it| lens.groups_off.binary_search(&it.0).is_ok()) {
        chosen[source as usize][group.tracks.clone()].fill(false);
    }
    let mut pace = Pace::default();
    for (((id, source), args), chosen) in trace.sources().zip(args.chunks(2)).zip(chosen) {
        for of_samples in [false, true] {
            let [filter, group] = [0, 1].map(|which| expressions[which].map(|it| Evaluator::new(it, &args[which])));
            let stacks = if of_samples { Cow::Borrowed(source.shown_stacks()) } else { Cow::default() };
            let mut forest = Forest {
                places: Places::new(stacks, &source.labels, lens, id, &mut profile),
                grouping: &grouping,
                profile: &mut profile,
                filter,
                group,
                observer: observer.as_mut().map(|it| Observer { see: &mut *it.see, with_instants: it.with_instants }),
                origin: trace.origin(id),
                range: lens.range.map_or(Interval::ALL, |range| range.shifted(trace.origin(id))),
            };
            let owners = owners(id, source).into_iter().zip(0..).filter(|&(_, index)| chosen[index as usize]);
            for (owner, index) in owners.filter(|(owner, _)| owner.track.samples().is_some() == of_samples) {
                forest.add_track(TrackId { source: id, index }, &owner, &mut pace).await?;
            }
        }
    }
    profile.finish();
    Ok(profile)
}

/// One for each track.
pub(super) fn owners(id: u32, source: &Source) -> Vec<Owner<'_>> {
    let mut owners = Vec::new();
    for group in &source.groups {
        let tracks = &source.tracks[group.tracks.clone()];
        let rank = |key| match key {
            Key::Number(tid) => (0, tid),
            Key::Nth(place) => (1, place.into()),
            Key::Text(text) => (2, text.index() as i64),
        };
        let mut threads = sorted_by(tracks.iter().filter_map(|track| track.thread.map(rank)).collect(), Ord::cmp);
        threads.dedup();
        owners.extend(tracks.iter().map(|track| {
            let by_tid = || track.thread.map(|key| threads.partition_point(|&other| other <= rank(key)) as u32);
            Owner { source, source_number: id + 1, group, track, thread_number: track.number.or_else(by_tid) }
        }));
    }
    owners
}
