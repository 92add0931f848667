//! Takes the events that a lens keeps, and adds their weights to a profile.

use std::{borrow::Cow, rc::Rc};

use super::{
    analyzer::Analyzer,
    compare::{Reading, Side},
    forest::Forest,
    inquiry::Inquiry,
    keys::{Grouping, Keys, Matching},
    language::{ArgColumn, Evaluator, Expression, Owner, Role},
    lens::{Lens, pattern},
    measures::Measures,
    observer::Observer,
    outline::has_wall_time,
    places::Places,
    profile::Profile,
    refusal::Refusal,
    reshape::Reshaper,
    work::{TimeKind, TimeKinds, Work},
};
use crate::{
    model::{Interval, Key, Metric, Source, StackId, Trace, TrackId},
    store::{Pace, sorted_by},
};

impl Analyzer {
    pub(super) async fn profile(&self, inquiry: &Inquiry) -> Result<Rc<Profile>, Refusal> {
        self.shelf.last(2).get(inquiry, gather(self, inquiry, None)).await
    }

    /// A side that lacks the metric would read as one where nothing took any time.
    pub(super) fn check_comparable(&self, inquiry: &Inquiry, sides: &[Side]) -> Result<(), Refusal> {
        let first = inquiry.measures.iter().chain(&self.default_measures).next();
        let Some(name) = first.filter(|&name| sides.len() > 1 && self.metrics.iter().any(|it| it.name == *name)) else {
            return Ok(());
        };
        let has_it = |&id: &u32| {
            let source = self.trace.source_at(id);
            source.metrics.position(name).is_some()
                || name == Metric::WALL && has_wall_time(source)
                || name == Metric::THREAD_CPU && source.totals.thread_time.is_some()
        };
        let lacking = sides.iter().find(|side| !side.sources.iter().any(has_it));
        lacking.map_or(Ok(()), |side| Err(Refusal::NotMeasured(side.title.clone(), name.clone())))
    }
}

pub async fn gather(
    analyzer: &Analyzer,
    inquiry: &Inquiry,
    observer: Option<Observer<'_>>,
) -> Result<Profile, Refusal> {
    let sides = inquiry.sides(&analyzer.trace);
    analyzer.check_comparable(inquiry, &sides)?;
    gather_sides(analyzer, inquiry, &sides, observer).await
}

/// One source, for one side.
struct Pass {
    source: u32,
    side: usize,
    filter: Option<Rc<Expression>>,
    /// The filter's, and the grouping's.
    args: [Vec<Rc<ArgColumn>>; 2],
}

/// The lens's filter, narrowed to those of `episodes` that are in a source. None if there are none.
fn filter_for(trace: &Trace, source: u32, lens: &Lens, episodes: &[(u32, u32)]) -> Option<String> {
    if episodes.is_empty() {
        return Some(lens.filter.clone());
    }
    let before = trace.seat(source).episodes_before;
    let own: Vec<_> =
        episodes.iter().filter(|it| it.1 > before).map(|it| (it.0.max(before + 1) - before, it.1 - before)).collect();
    let test = format!("args.{} IN RANGE(\"{}\")", trace.terms().episode, pattern(&own));
    (!own.is_empty()).then(|| lens.filter_and(&test))
}

/// By source, then by track.
fn chosen_tracks(trace: &Trace, lens: &Lens) -> Vec<Vec<bool>> {
    let is_repetition = |source: &Source, track| {
        (lens.is_breakdown || trace.is_merged()) && source.is_restating(track)
            || trace.is_merged() && lens.filter.is_empty() && source.is_aside(track)
    };
    let is_chosen = |source: &Source, track| lens.tracks.is_empty() && !is_repetition(source, track);
    let mut chosen: Vec<Vec<bool>> =
        trace.sources().map(|(_, it)| it.tracks.iter().map(|track| is_chosen(it, track)).collect()).collect();
    for track in lens.tracks.iter().filter(|&&track| trace.track(track).is_some()) {
        chosen[track.source as usize][track.index as usize] = true;
    }
    let groups = trace.sources().flat_map(|(id, source)| source.groups.iter().map(move |group| (id, group)));
    for (_, (source, group)) in (0..).zip(groups).filter(|it| lens.groups_off.binary_search(&it.0).is_ok()) {
        chosen[source as usize][group.tracks.clone()].fill(false);
    }
    chosen
}

/// Those of `excluded` that apply to a source's samples or to its slices. Waits and overlap inflate
/// only elapsed time: CPU time and traced events were spent whatever they are called.
fn excluded_from(
    source: &Source,
    work: &Work,
    of_samples: bool,
    measures: &Measures,
    excluded: TimeKinds,
) -> TimeKinds {
    let metrics = &source.metrics;
    let is_sampled =
        |(place, metric): (usize, &Metric)| measures.place_of(&metric.name).is_some() && metrics.is_sampled(place);
    match of_samples {
        true if metrics.list.iter().enumerate().any(is_sampled) => work.excluded_from_samples(excluded),
        false if measures.uses_wall => work.excluded_from_slices(excluded),
        false => excluded.without(TimeKind::Wait).without(TimeKind::Overlap),
        true => excluded.without(TimeKind::Wait),
    }
}

/// A filter that finds only waits or async slices has asked for them.
pub(super) async fn gather_sides(
    analyzer: &Analyzer,
    inquiry: &Inquiry,
    sides: &[Side],
    mut observer: Option<Observer<'_>>,
) -> Result<Profile, Refusal> {
    let first = observer.as_mut().map(|it| Observer { see: &mut *it.see, with_instants: it.with_instants });
    // Boxed, since each cache that awaits this would hold a copy of the future on the stack.
    let profile = Box::pin(gather_without(analyzer, inquiry, inquiry.excluded, sides, first)).await?;
    match fallback_for_filter(inquiry).filter(|_| is_empty(&profile)) {
        Some(fewer) => Box::pin(gather_without(analyzer, inquiry, fewer, sides, observer)).await,
        None => Ok(profile),
    }
}

/// The kinds that [`gather_sides`] leaves out of `sides`, for a caller that gathers their runs one by one.
pub(super) async fn excluded_from_sides(
    analyzer: &Analyzer,
    inquiry: &Inquiry,
    sides: &[Side],
) -> Result<TimeKinds, Refusal> {
    let Some(fewer) = fallback_for_filter(inquiry) else { return Ok(inquiry.excluded) };
    let profile = Box::pin(gather_without(analyzer, inquiry, inquiry.excluded, sides, None)).await?;
    Ok(if is_empty(&profile) { fewer } else { inquiry.excluded })
}

/// The kinds to leave out instead if the filter finds nothing.
fn fallback_for_filter(inquiry: &Inquiry) -> Option<TimeKinds> {
    let fewer = inquiry.excluded.without(TimeKind::Wait).without(TimeKind::Async).without(TimeKind::Overlap);
    (fewer != inquiry.excluded && !inquiry.lens.filter.trim().is_empty()).then_some(fewer)
}

fn is_empty(profile: &Profile) -> bool {
    profile.first_callee(StackId::EMPTY).is_none()
}

pub(super) async fn gather_without(
    analyzer: &Analyzer,
    inquiry: &Inquiry,
    excluded: TimeKinds,
    sides: &[Side],
    mut observer: Option<Observer<'_>>,
) -> Result<Profile, Refusal> {
    let Inquiry { lens, by, measures, comparison, said_to_wait, .. } = inquiry;
    let (trace, vocabulary) = (&analyzer.trace, analyzer.vocabulary(&lens.definitions));
    let parse = |text: &str| {
        let filter = (!text.trim().is_empty()).then(|| Expression::parse(text, Role::Filter, vocabulary).map(Rc::new));
        filter.transpose().map_err(Refusal::Filter)
    };
    let plain_filter = parse(&lens.filter)?;
    let (grouping, tested) = Grouping::parse(by, vocabulary).map_err(Refusal::Grouping)?;
    let mut measures =
        Measures::new(if measures.is_empty() { &analyzer.default_measures } else { measures }, vocabulary.metrics)?;
    measures.reading = Reading::new(sides, comparison.as_ref());
    if trace.sources().any(|it| it.1.has_calls()) {
        measures.allow_for_overlap();
    }
    let is_loose = inquiry.matches_loosely(trace);
    let keys = match grouping.of_frames() {
        Some(by) => {
            let matching = Matching::of(inquiry, trace);
            analyzer.shelf.last(2).surely(&(by, matching), Keys::of_all_frames(by, tested, matching, trace)).await
        }
        None => Rc::new(Keys::new(&grouping, tested, is_loose)),
    };
    let mut profile = Profile::new(keys, measures);

    let grouper = if let Grouping::Expression(it) = &grouping { Some(it) } else { None };
    // All are held to the end, since patterns remember texts by their place in memory.
    let mut passes = Vec::new();
    // The baseline comes last, so that what matches goes by its present name.
    for (side, Side { sources, extent, .. }) in sides.iter().enumerate().cycle().skip(1).take(sides.len()) {
        for &source in sources {
            let Some(text) = filter_for(trace, source, lens, &extent.episodes) else { continue };
            let filter = if extent.episodes.is_empty() { plain_filter.clone() } else { parse(&text)? };
            let mut args = [Vec::new(), Vec::new()];
            for (args, expression) in args.iter_mut().zip([filter.as_deref(), grouper]) {
                *args = analyzer.arg_columns(source, expression.map_or(&[], |it| &it.paths)).await;
            }
            passes.push(Pass { source, side, filter, args });
        }
    }
    let work = if excluded.is_empty() { None } else { Some(analyzer.work(said_to_wait).await) };
    // A track that is ticked counts, and so do those that a format's own table is about.
    let is_asked_for = !lens.tracks.is_empty() || lens.is_breakdown;
    let excluded = if is_asked_for { excluded.without(TimeKind::Async) } else { excluded };
    let (chosen, mut pace) = (chosen_tracks(trace, lens), Pace::default());
    for &Pass { source: id, side, ref filter, ref args } in &passes {
        let (source, origin, owners) = (trace.source_at(id), trace.origin(id), owners(trace, id));
        for of_samples in [false, true] {
            let expressions = [filter.as_deref(), grouper];
            let [filter, group] = [0, 1].map(|which| expressions[which].map(|it| Evaluator::new(it, &args[which])));
            let stacks = if of_samples { Cow::Borrowed(source.shown_stacks()) } else { Cow::default() };
            let reshaper = Reshaper::new(lens, &source.labels, is_loose);
            let work = work.as_ref().map(|all| &all[id as usize]);
            let excluded =
                work.map_or(excluded, |work| excluded_from(source, work, of_samples, &profile.measures, excluded));
            // Whether a sample waits depends on more than its label.
            let by_label = if of_samples { excluded.without(TimeKind::Wait) } else { excluded };
            let excluded_labels = work.map(|work| work.excluded_labels(by_label)).unwrap_or_default();
            let mut forest = Forest {
                places: Places::new(stacks, reshaper, id, excluded_labels, &mut profile),
                work,
                excluded,
                grouping: &grouping,
                profile: &mut profile,
                filter,
                group,
                observer: observer.as_mut().map(|it| Observer { see: &mut *it.see, with_instants: it.with_instants }),
                origin,
                range: sides[side].extent.range.map_or(Interval::ALL, |range| range.shifted(origin)),
                side,
                is_merged: trace.is_merged(),
            };
            let tracks = owners.iter().zip(0..).filter(|&(_, index)| chosen[id as usize][index as usize]);
            for (owner, index) in tracks.filter(|(owner, _)| owner.track.samples().is_some() == of_samples) {
                forest.add_track(TrackId { source: id, index }, owner, &mut pace).await?;
            }
            if !of_samples && let Some(family) = analyzer.family(id).await {
                forest.add_family(&family, &owners, &chosen[id as usize], &mut pace).await?;
            }
        }
    }
    profile.finish();
    Ok(profile)
}

/// One for each track.
pub(super) fn owners(trace: &Trace, id: u32) -> Vec<Owner<'_>> {
    let (source, member, seat) = (trace.source_at(id), trace.member(id), trace.seat(id));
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
            Owner { source, member, seat, group, track, thread_number: track.number.or_else(by_tid) }
        }));
    }
    owners
}
