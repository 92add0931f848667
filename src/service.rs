//! Answers the page's requests about a trace. Long responses are worked on a little at a time, so that they
//! hold up no other and can be given up.

use std::{collections::VecDeque, pin::Pin, rc::Rc};

use crate::{
    analysis::{
        self, Analyzer, CodeView, Coloring, Disassembler, FlameRequest, Matches, Scope, SearchQuery, TableKind,
        TableRequest,
    },
    excerpt::{ChromeJsonRequest, to_chrome_json},
    html_export,
    model::Trace,
    parts::{ModuleLoadError, in_part},
    protocol::{
        AnyRequest, CheckRequest, CriticalPathRequest, CsvRequest, NextMatchRequest, PrepareRequest, Request, encode,
    },
    scene::{Derived, Scene, SceneRequest, Showing},
    store::{advance, low_priority},
};

type Task = Pin<Box<dyn Future<Output = Vec<u8>>>>;

enum Stage {
    /// The code for the job is on its way.
    Fetching(Pin<Box<dyn Future<Output = Result<Task, ModuleLoadError>>>>),
    Working(Task),
}

#[derive(Default)]
pub struct Service {
    analyzer: Option<Rc<Analyzer>>,
    jobs: VecDeque<(u32, Stage)>,
}

impl Service {
    /// Requests already asked are still answered about the trace that they were about.
    pub fn set_trace(&mut self, trace: Trace) {
        self.analyzer = Some(Rc::new(Analyzer::new(trace)));
    }

    pub fn trace(&self) -> Option<&Trace> {
        self.analyzer.as_ref().map(|analyzer| &analyzer.trace)
    }

    /// For changing it and setting it again. None unless the service is idle.
    pub fn take_trace(&mut self) -> Option<Trace> {
        Rc::into_inner(self.analyzer.take_if(|analyzer| Rc::strong_count(analyzer) == 1)?)
            .map(|analyzer| analyzer.trace)
    }

    /// The page asks only once it has been told of a trace.
    pub fn ask(&mut self, request_id: u32, request: AnyRequest) {
        if let Some(analyzer) = self.analyzer.clone() {
            self.jobs.push_front((request_id, Stage::Fetching(Box::pin(job(analyzer, request)))));
        }
    }

    pub fn forget(&mut self, request_id: u32) {
        self.jobs.retain(|job| job.0 != request_id);
    }

    pub fn is_idle(&self) -> bool {
        self.jobs.is_empty()
    }

    /// Whether more turns would be wasted until some code has come.
    pub fn is_stalled(&self) -> bool {
        self.jobs.iter().all(|job| matches!(job.1, Stage::Fetching(_)))
    }

    /// Works for a moment on the request whose turn it is, and gives its request id and response if that completes it.
    pub fn work(&mut self) -> Option<(u32, Result<Vec<u8>, ModuleLoadError>)> {
        let (request_id, mut stage) = self.jobs.pop_front()?;
        if let Stage::Fetching(fetching) = &mut stage
            && let Some(job) = advance(fetching.as_mut())
        {
            let Ok(job) = job else { return Some((request_id, Err(ModuleLoadError))) };
            stage = Stage::Working(job);
        }
        let response = if let Stage::Working(job) = &mut stage { advance(job.as_mut()) } else { None };
        if response.is_none() {
            self.jobs.push_back((request_id, stage));
        }
        Some((request_id, Ok(response?)))
    }
}

/// Encodes a response, and has the compiler check that it is of the type which the request promises.
fn reply<Q: Request>(_request: &Q, response: &Q::Response) -> Vec<u8> {
    encode(response)
}

async fn matches(analyzer: &Analyzer, search: &Option<SearchQuery>) -> Option<Rc<Matches>> {
    Some(analyzer.matches(search.as_ref()?).await)
}

/// What a search finds and what a scope keeps. It needs the code that sums, which a search alone does without.
async fn lit(analyzer: &Analyzer, search: &Option<SearchQuery>, scope: &Option<Scope>) -> [Option<Rc<Matches>>; 2] {
    let found = matches(analyzer, search).await;
    [found, if let Some(scope) = scope { analyzer.kept_by(scope).await } else { None }]
}

async fn lit_scene(analyzer: &Analyzer, request: &SceneRequest) -> Scene {
    let [found, kept] = lit(analyzer, &request.search, &request.scope).await;
    Scene::new(&analyzer.trace, request.clone(), [found.as_deref(), kept.as_deref()])
}

/// With all that its request asks for but what is derived.
async fn whole_scene(analyzer: &Analyzer, request: &SceneRequest) -> Scene {
    let mut scene = lit_scene(analyzer, request).await;
    if let Some(parts) = request.showing.summary {
        scene.add_arrows(&analyzer.trace, &mut analyzer.summary_flows(parts).await.iter());
    }
    scene
}

/// Gives a request to the smallest part of the code that can answer it.
async fn job(analyzer: Rc<Analyzer>, request: AnyRequest) -> Result<Task, ModuleLoadError> {
    match request {
        AnyRequest::Scene(SceneRequest { ref derived, .. }) | AnyRequest::Prepare(PrepareRequest(.., ref derived))
            if *derived != Derived::default() =>
        {
            derive(analyzer, request).await
        }
        AnyRequest::Legend(_) | AnyRequest::Parallelism(_) | AnyRequest::Passed(_) | AnyRequest::Jobs(_) => {
            derive(analyzer, request).await
        }
        AnyRequest::Scene(SceneRequest { showing: Showing { summary: Some(_), .. }, .. })
        | AnyRequest::Flame(FlameRequest { waits: Some(_), .. })
        | AnyRequest::Threads(_)
        | AnyRequest::Blame(_)
        | AnyRequest::Wakeup(_)
        | AnyRequest::Order(_)
        | AnyRequest::Path(_)
        | AnyRequest::Shares(_) => follow(analyzer, request).await,
        AnyRequest::Scene(request @ SceneRequest { scope: None, search: None, .. }) => {
            Ok(Box::pin(async move { encode(&Scene::new(&analyzer.trace, request, [None; 2])) }))
        }
        AnyRequest::List(TableRequest { kind: TableKind::Code(_, view), .. })
        | AnyRequest::Csv(CsvRequest(TableRequest { kind: TableKind::Code(_, view), .. })) => {
            let disassembler = if view == CodeView::Instructions { Some(disassembler().await?) } else { None };
            annotate(analyzer, request, disassembler).await
        }
        AnyRequest::Changes(_) | AnyRequest::Ranks(_) => set_side_by_side(analyzer, request).await,
        AnyRequest::Excerpt(of) => export(analyzer, of).await,
        AnyRequest::HtmlListing(_) | AnyRequest::HtmlPlan(_) => choose_files(analyzer, request).await,
        AnyRequest::Scene(SceneRequest { scope: None, .. })
        | AnyRequest::Prepare(PrepareRequest(_, None, _))
        | AnyRequest::Summary(_)
        | AnyRequest::Details(_)
        | AnyRequest::FirstIn(_)
        | AnyRequest::CountMatches(_)
        | AnyRequest::NextMatch(_)
        | AnyRequest::Find(_) => inspect(analyzer, request).await,
        AnyRequest::Scene(_)
        | AnyRequest::Prepare(_)
        | AnyRequest::List(_)
        | AnyRequest::Csv(_)
        | AnyRequest::Flame(_)
        | AnyRequest::Histogram(_)
        | AnyRequest::Overview(_)
        | AnyRequest::Uncounted(_)
        | AnyRequest::Check(_) => sum(analyzer, request).await,
    }
}

in_part!(
    export,
    fn export(analyzer: Rc<Analyzer>, of: ChromeJsonRequest) -> Task {
        Box::pin(async move { reply(&of, &to_chrome_json(&analyzer, &of).await) })
    }
);

in_part!(
    html,
    fn choose_files(analyzer: Rc<Analyzer>, request: AnyRequest) -> Task {
        Box::pin(async move {
            match &request {
                AnyRequest::HtmlListing(of) => reply(of, &html_export::listing(&analyzer.trace, &of.0)),
                AnyRequest::HtmlPlan(of) => reply(of, &html_export::plan(&analyzer.trace, &of.inputs, of.include)),
                _ => unreachable!("it was given to the wrong part"),
            }
        })
    }
);

in_part!(
    sides,
    fn set_side_by_side(analyzer: Rc<Analyzer>, request: AnyRequest) -> Task {
        Box::pin(async move {
            match &request {
                AnyRequest::Changes(of) => reply(of, &analyzer.changes(&of.0).await),
                AnyRequest::Ranks(of) => reply(of, &analysis::ranks(&analyzer.trace, of.0).await),
                _ => unreachable!("it was given to the wrong part"),
            }
        })
    }
);

in_part!(
    events,
    fn inspect(analyzer: Rc<Analyzer>, request: AnyRequest) -> Task {
        Box::pin(respond_about_events(analyzer, request))
    }
);

async fn respond_about_events(analyzer: Rc<Analyzer>, request: AnyRequest) -> Vec<u8> {
    let trace = &analyzer.trace;
    match &request {
        AnyRequest::Scene(request) => {
            let found = matches(&analyzer, &request.search).await;
            reply(request, &Scene::new(trace, request.clone(), [found.as_deref(), None]))
        }
        AnyRequest::Prepare(of) => reply(of, &drop(low_priority(matches(&analyzer, &of.0)).await)),
        AnyRequest::Summary(of) => {
            reply(of, &analysis::event_summary(trace, of.0).map(|summary| (summary, analysis::key_args(trace, of.0))))
        }
        AnyRequest::FirstIn(rows) => {
            reply(rows, &rows.0.iter().find_map(|&(id, row, during)| trace.first_in(id, row, during)))
        }
        AnyRequest::Details(of) => reply(of, &analysis::event_details(trace, of.0)),
        AnyRequest::CountMatches(of) => reply(of, &analyzer.matches(&of.0).await.count()),
        AnyRequest::NextMatch(next @ NextMatchRequest { query, anchor, direction }) => {
            let found = analyzer.matches(query).await.step(trace, *anchor, *direction);
            reply(next, &found.and_then(|(id, number)| Some((analysis::event_details(trace, id)?, number))))
        }
        AnyRequest::Find(of) => reply(of, &analyzer.find(of).await.and_then(|id| analysis::event_details(trace, id))),
        _ => unreachable!("it was given to the wrong part"),
    }
}

in_part!(
    sums,
    fn sum(analyzer: Rc<Analyzer>, request: AnyRequest) -> Task {
        Box::pin(respond_with_sums(analyzer, request))
    }
);

async fn respond_with_sums(analyzer: Rc<Analyzer>, request: AnyRequest) -> Vec<u8> {
    match &request {
        AnyRequest::Scene(request) => reply(request, &lit_scene(&analyzer, request).await),
        AnyRequest::Prepare(of) => reply(of, &drop(low_priority(lit(&analyzer, &of.0, &of.1)).await)),
        AnyRequest::List(request) => reply(request, &analyzer.list(request).await),
        AnyRequest::Csv(of) => reply(of, &analyzer.csv(&of.0).await),
        AnyRequest::Flame(request) => reply(request, &analyzer.flame(request).await),
        AnyRequest::Histogram(of) => reply(of, &analyzer.histogram(&of.0, &of.1).await),
        AnyRequest::Uncounted(of) => reply(of, &*analyzer.uncounted(&of.wait_overrides).await),
        AnyRequest::Overview(of) => reply(of, &analyzer.overview(&of.0).await),
        AnyRequest::Check(check @ CheckRequest { text, caret, role, definitions }) => {
            reply(check, &analyzer.check(text, *caret, *role, definitions).await)
        }
        _ => unreachable!("it was given to the wrong part"),
    }
}

in_part!(
    instructions,
    fn disassembler() -> Disassembler {
        analysis::disassemble()
    }
);

in_part!(
    code,
    fn annotate(analyzer: Rc<Analyzer>, request: AnyRequest, disassembler: Option<Disassembler>) -> Task {
        Box::pin(async move {
            match &request {
                AnyRequest::List(request) => reply(request, &analyzer.code(request, disassembler).await),
                AnyRequest::Csv(of) => reply(of, &analyzer.code_csv(&of.0, disassembler).await),
                _ => unreachable!("it was given to the wrong part"),
            }
        })
    }
);

in_part!(
    links,
    fn follow(analyzer: Rc<Analyzer>, request: AnyRequest) -> Task {
        Box::pin(respond_from_flows(analyzer, request))
    }
);

async fn respond_from_flows(analyzer: Rc<Analyzer>, request: AnyRequest) -> Vec<u8> {
    let trace = &analyzer.trace;
    match &request {
        AnyRequest::Scene(request) => reply(request, &whole_scene(&analyzer, request).await),
        AnyRequest::Flame(request @ FlameRequest { waits: Some(of), .. }) => {
            reply(request, &analyzer.wait_flame(*of, request).await)
        }
        AnyRequest::Threads(of) => reply(of, &analysis::thread_times(trace, of.0).await),
        AnyRequest::Blame(of) => reply(of, &analyzer.blame(*of).await),
        AnyRequest::Wakeup(of) => reply(of, &analysis::wakeup_details(trace, of.0)),
        AnyRequest::Order(of) => reply(of, &analyzer.order_by_flows(of.0).await),
        AnyRequest::Path(of @ CriticalPathRequest { path_target, window, columns, wait_overrides }) => {
            reply(of, &analyzer.path_in(*path_target, *window, *columns, wait_overrides).await)
        }
        AnyRequest::Shares(of) => reply(of, &analyzer.path_shares(of.path_target, of.range, &of.wait_overrides).await),
        _ => unreachable!("it was given to the wrong part"),
    }
}

in_part!(
    parallel,
    fn derive(analyzer: Rc<Analyzer>, request: AnyRequest) -> Task {
        Box::pin(respond_by_deriving(analyzer, request))
    }
);

async fn respond_by_deriving(analyzer: Rc<Analyzer>, request: AnyRequest) -> Vec<u8> {
    match &request {
        AnyRequest::Scene(request @ SceneRequest { derived: Derived { coloring, workload, .. }, .. }) => {
            let mut scene = whole_scene(&analyzer, request).await;
            if *coloring != Coloring::default() {
                scene.recolor(&analyzer, coloring).await;
            }
            if let Some(workload) = workload {
                scene.add_curves(&analyzer, workload).await;
            }
            reply(request, &scene)
        }
        AnyRequest::Prepare(of @ PrepareRequest(search, scope, Derived { coloring, workload, .. })) => {
            lit(&analyzer, search, scope).await;
            analyzer.prepare_coloring(coloring).await;
            if let Some(workload) = workload {
                analyzer.prepare_workload(workload).await;
            }
            reply(of, &())
        }
        AnyRequest::Legend(of) => reply(of, &analyzer.legend(&of.0, &of.1).await),
        AnyRequest::Parallelism(of) => reply(of, &analyzer.parallelism(&of.0, of.1).await),
        AnyRequest::Passed(of) => reply(of, &analysis::flow_matrix(&analyzer, &of.0).await),
        AnyRequest::Jobs(of) => reply(of, &analysis::selected_jobs(&analyzer.trace, &of.0, of.1)),
        _ => unreachable!("it was given to the wrong part"),
    }
}
