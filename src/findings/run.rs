//! What the rules share: the part of the trace that is diagnosed, and results that several of them need.

use std::rc::Rc;

use analysis::{
    aggregate::{call_tree::CallTree, pass::cached_call_tree, sides::sides_of_query},
    batches::for_each_paced,
    context::Context,
    parallelism::{cached_occupancy, elapsed_times, occupancy::Occupancy},
    work::{cached_work, class::Work, intervals::IntervalSet, operations::FrameClass, system::is_python_slice},
};
use api::{
    findings::FindingsRequest,
    parallelism::WorkDefinition,
    query::{AggregateQuery, QueryError, Scope, TimeKinds},
    trace::{Interval, Metric, Operation, TrackId, TrackRole, Unit},
};
use async_once_cell::OnceCell;
use model::{FileRole, FrameId, GpuOpKind, Group, Nesting, Trace, TraceFile, Track};
use store::YieldBudget;

use super::{
    draft::Stake,
    functions::all_weight,
    moments::{MomentSet, Moments},
    wait_sites::{self, WaitSite},
};

pub struct Run<'a> {
    pub context: &'a Context,
    pub trace: &'a Trace,
    /// What the table asks for at first, so that the two share their results.
    pub query: AggregateQuery,
    pub is_comparison: bool,
    /// The time that is diagnosed.
    pub times: IntervalSet,
    pub elapsed: i64,
    /// By file.
    pub work: Rc<Vec<Work>>,
    /// By file, then by frame.
    classes: Vec<Vec<FrameClass>>,
    occupancy: Option<Rc<Result<Occupancy, QueryError>>>,
    pub moments: Moments,
    /// The time that a stake is a share of.
    whole: f64,
    wait_sites: OnceCell<Vec<WaitSite<'a>>>,
}

/// A recording of a web page also has the browser's own processes, which the page's author cannot change.
fn groups_beside_pages(trace: &Trace) -> Vec<usize> {
    let of_file = |(_, file): (u32, &TraceFile)| {
        let has_page = file.tracks.iter().any(|track| !track.subject.is_empty());
        let is_other = |group: &Group| has_page && file.tracks[group.tracks.start].role == TrackRole::Background;
        file.groups.iter().map(is_other).collect::<Vec<_>>()
    };
    trace.files().flat_map(of_file).enumerate().filter_map(|(place, is_other)| is_other.then_some(place)).collect()
}

impl<'a> Run<'a> {
    pub async fn new(context: &'a Context, request: &FindingsRequest) -> Self {
        let (trace, wait_overrides) = (&context.trace, request.wait_overrides.clone());
        let query = AggregateQuery {
            scope: Scope { range: request.range, groups_off: groups_beside_pages(trace), ..Scope::default() },
            metrics: context.default_metrics.clone(),
            comparison: Some(request.comparison.clone()),
            excluded: TimeKinds::ALL,
            wait_overrides: wait_overrides.clone(),
            ..AggregateQuery::default()
        };
        let (times, mut classes, mut budget) = (elapsed_times(trace, &query.scope), Vec::new(), YieldBudget::default());
        for (_, file) in trace.files() {
            let (mut frames, own) = (file.frame_table.ids(), classes.push_mut(Vec::new()));
            for_each_paced(0..frames.len(), 16, &mut budget, |_| {
                // A span that waits for a server is the program's own call, and no library's.
                let class = frames.next().map(|frame| FrameClass::of(&file.frame_table, frame));
                own.extend(class.map(|class| FrameClass { is_system: class.is_system && !file.has_calls(), ..class }))
            })
            .await;
        }
        let mut run = Self {
            context,
            trace,
            is_comparison: sides_of_query(&query, trace).len() > 1,
            elapsed: times.length_within(Interval::ALL),
            work: cached_work(context, &wait_overrides).await,
            query,
            times,
            classes,
            occupancy: None,
            moments: Moments::default(),
            whole: 0.0,
            wait_sites: OnceCell::new(),
        };
        // Requests are independent, so what one of them gains is not shared with those beside it.
        let has_times = run.elapsed > 0 && trace.own_files().all(|(_, file)| !file.metadata.has_estimated_times);
        if has_times && !run.is_comparison && !run.has_requests() {
            let definition = WorkDefinition { scope: None, wait_overrides, counts_unfinished: false };
            run.occupancy = Some(cached_occupancy(context, &definition).await);
        }
        if let Some(occupancy) = run.occupancy() {
            run.moments = Moments::new(trace, occupancy, run.times.intervals()).await;
        }
        run.whole = run.measure_whole().await;
        run
    }

    /// The elapsed time or, where there is none to gain, the sum of the default metric.
    async fn measure_whole(&self) -> f64 {
        match self.default_metric().map(|metric| (metric, metric.unit)) {
            Some((metric, Unit::Time(scale))) if self.occupancy().is_none() => {
                self.call_tree(&metric.name).await.map_or(0.0, |tree| scale * all_weight(&tree))
            }
            _ => self.elapsed as f64,
        }
    }

    pub fn has_requests(&self) -> bool {
        self.trace.own_files().any(|(_, file)| file.metadata.nesting != Nesting::ByRows)
    }

    /// Whether the trace has GPU work or collectives.
    pub fn has_devices(&self) -> bool {
        self.trace.own_files().any(|(_, file)| file.frame_table.iter().any(|frame| frame.gpu_op != GpuOpKind::Other))
    }

    pub fn is_build(&self) -> bool {
        self.trace.own_files().all(|(_, file)| file.metadata.role != FileRole::Recording)
    }

    /// Whether threads that seem to be busy at once take turns, which a tracer's slices do not show.
    pub fn has_global_lock(&self) -> bool {
        let is_python = |file: &TraceFile| file.frame_table.strings().any(is_python_slice);
        !self.has_thread_states() && self.trace.own_files().any(|(_, file)| file.totals.slices > 0 && is_python(file))
    }

    pub fn has_thread_states(&self) -> bool {
        self.trace.own_files().any(|(_, file)| file.schedule.switches > 0)
    }

    /// None if the trace has no times, or too many changes to follow.
    pub fn occupancy(&self) -> Option<&Occupancy> {
        self.occupancy.as_deref()?.as_ref().ok()
    }

    pub fn metric(&self, name: &str) -> Option<&'a Metric> {
        self.context.metrics.iter().find(|metric| metric.name == name)
    }

    pub fn default_metric(&self) -> Option<&'a Metric> {
        self.metric(self.context.default_metrics.first()?)
    }

    /// Whether a metric comes from a profiler's samples.
    pub fn is_sampled(&self, metric: &str) -> bool {
        self.trace
            .own_files()
            .any(|(_, file)| file.metrics.position(metric).is_some_and(|place| file.metrics.is_sampled(place)))
    }

    /// In the whole recording: a short range has few by the user's choice.
    pub fn has_few_samples(&self) -> bool {
        const MIN_SAMPLES: f64 = 100.0;
        self.default_metric().is_some_and(|metric| self.is_sampled(&metric.name))
            && self.metric(Metric::SAMPLES).is_some_and(|samples| samples.total < MIN_SAMPLES)
    }

    /// Of work alone, by function.
    pub async fn call_tree(&self, metric: &str) -> Option<Rc<CallTree>> {
        cached_call_tree(self.context, &AggregateQuery { metrics: vec![metric.into()], ..self.query.clone() })
            .await
            .ok()
    }

    pub async fn wait_sites(&self) -> &[WaitSite<'a>] {
        self.wait_sites.get_or_init(Box::pin(wait_sites::find(self))).await
    }

    #[inline]
    pub fn class(&self, file: u32, frame: FrameId) -> FrameClass {
        self.classes[file as usize][frame.index()]
    }

    pub fn has_operation(&self, file: u32, test: impl Fn(Operation) -> bool) -> bool {
        self.classes[file as usize].iter().any(|class| test(class.operation))
    }

    /// Of a stack, leaf first, the name that says best what the program was doing.
    pub fn own_name(&self, file: u32, frames: impl Iterator<Item = FrameId> + Clone) -> Option<&'a str> {
        let is_own = |&frame: &FrameId| self.class(file, frame).is_own_function();
        Some(self.trace.file_at(file).frame_table.name(frames.into_iter().find(is_own)?))
    }

    /// Those of all files but a baseline.
    pub fn tracks(&self) -> impl Iterator<Item = (TrackId, &'a TraceFile, &'a Track)> + use<'a> {
        let trace = self.trace;
        trace
            .tracks()
            .filter(|(id, _)| !trace.alignment(id.file).is_baseline)
            .map(|(id, track)| (id, trace.file(id), track))
    }

    /// From the start of the trace.
    pub fn range(&self) -> Interval {
        self.query.scope.range.unwrap_or(Interval::ALL)
    }

    /// On a file's clock.
    pub fn range_in(&self, file: u32) -> Interval {
        self.query.scope.range.map_or(Interval::ALL, |range| range.shifted(self.trace.origin(file)))
    }

    /// From a track's first event to its last, within the range. Where there are no times, it is the whole.
    pub fn lifetime(&self, id: TrackId) -> f64 {
        let Some(track) = self.trace.track(id).filter(|_| self.occupancy().is_some()) else { return self.whole };
        let span = match track.samples().filter(|_| track.thread_states().is_none()) {
            Some(samples) => samples
                .list
                .get(0)
                .zip(samples.list.get(samples.list.len().wrapping_sub(1)))
                .map(|(first, last)| Interval { start: first.time, end: last.time + last.duration }),
            None => {
                let rows = track.rows().iter().filter(|row| !row.has_parents() && !row.slices.is_empty());
                rows.map(|row| row.slices.at(0).interval().joined(row.slices.at(row.slices.len() - 1).interval()))
                    .reduce(Interval::joined)
            }
        };
        span.map_or(0.0, |span| span.clipped(self.range_in(id.file)).duration() as f64)
    }

    /// What the share of a stake is a share of.
    pub fn whole_name(&self) -> &'static str {
        match (self.occupancy(), self.query.scope.range) {
            (None, _) => "the total",
            (_, Some(_)) => "the range",
            _ => "the run",
        }
    }

    /// The elapsed time in which no thread is busy.
    pub fn idle_time(&self) -> i64 {
        let busy = &self.moments.busy;
        (self.elapsed as f64 * busy.iter().filter(|&&threads| threads == 0).count() as f64 / busy.len().max(1) as f64)
            as i64
    }

    /// For time that one thread spends. The user waits for a main thread, whatever the others do meanwhile.
    pub fn stake_on(&self, track: TrackId, thread_time: f64, when: &MomentSet) -> Stake {
        match self.trace.track(track).map(|track| track.role) {
            Some(TrackRole::Interactive) => self.elapsed_stake(thread_time),
            _ => self.stake(thread_time, when),
        }
    }

    /// The moments within some intervals of a file.
    pub fn moments_in(&self, file: u32, intervals: &mut dyn Iterator<Item = Interval>) -> MomentSet {
        self.moments_of(&mut intervals.map(|interval| interval.shifted(-self.trace.origin(file))))
    }

    /// The moments within some intervals of the trace.
    pub fn moments_of(&self, intervals: &mut dyn Iterator<Item = Interval>) -> MomentSet {
        let mut when = MomentSet::default();
        intervals.flat_map(|interval| self.moments.within(interval)).for_each(|moment| when.add(moment, true));
        when
    }

    pub fn elapsed_stake(&self, cost: f64) -> Stake {
        Stake { cost: Some(cost.min(self.whole)), share: if self.whole > 0.0 { cost / self.whole } else { 0.0 } }
    }

    /// For time that is summed over threads, and was spent `when`.
    pub fn stake(&self, thread_time: f64, when: &MomentSet) -> Stake {
        self.elapsed_stake(thread_time * self.moments.elapsed_factor(when))
    }
}
