//! Answers the page's questions about a trace. Long answers are worked on a little at a time, so that they
//! hold up no other and can be given up.

use std::{collections::VecDeque, pin::Pin, rc::Rc};

use crate::{
    analysis::{
        self, Analyzer, CodeView, Coloring, Disassembler, FlameRequest, Lens, ListRequest, Listing, Matches, Query,
    },
    excerpt::{Excerpt, excerpt},
    html_export,
    model::Trace,
    parts::{MissingPart, in_part},
    protocol::{AnyQuestion, Check, CsvOf, NextMatch, PathIn, Prepare, Question, encode},
    scene::{Derived, Scene, SceneRequest, Showing},
    store::{advance, unhurried},
};

type Job = Pin<Box<dyn Future<Output = Vec<u8>>>>;

enum Stage {
    /// The code for the job is on its way.
    Fetching(Pin<Box<dyn Future<Output = Result<Job, MissingPart>>>>),
    Working(Job),
}

#[derive(Default)]
pub struct Service {
    analyzer: Option<Rc<Analyzer>>,
    jobs: VecDeque<(u32, Stage)>,
}

impl Service {
    /// Questions already asked are still answered about the trace that they were about.
    pub fn set_trace(&mut self, trace: Trace) {
        self.analyzer = Some(Rc::new(Analyzer::new(trace)));
    }

    pub fn trace(&self) -> Option<&Trace> {
        self.analyzer.as_ref().map(|analyzer| &analyzer.trace)
    }

    /// For changing it and setting it again. None unless the service is idle.
    pub fn take_trace(&mut self) -> Option<Trace> {
        Rc::into_inner(self.analyzer.take_if(|it| Rc::strong_count(it) == 1)?).map(|analyzer| analyzer.trace)
    }

    /// The page asks only once it has been told of a trace.
    pub fn ask(&mut self, ticket: u32, question: AnyQuestion) {
        if let Some(analyzer) = self.analyzer.clone() {
            self.jobs.push_front((ticket, Stage::Fetching(Box::pin(job(analyzer, question)))));
        }
    }

    pub fn forget(&mut self, ticket: u32) {
        self.jobs.retain(|job| job.0 != ticket);
    }

    pub fn is_idle(&self) -> bool {
        self.jobs.is_empty()
    }

    /// Whether more turns would be wasted until some code has come.
    pub fn is_stalled(&self) -> bool {
        self.jobs.iter().all(|job| matches!(job.1, Stage::Fetching(_)))
    }

    /// Works for a moment on the question whose turn it is, and gives its ticket and answer if that completes it.
    pub fn work(&mut self) -> Option<(u32, Result<Vec<u8>, MissingPart>)> {
        let (ticket, mut stage) = self.jobs.pop_front()?;
        if let Stage::Fetching(fetching) = &mut stage
            && let Some(job) = advance(fetching.as_mut())
        {
            let Ok(job) = job else { return Some((ticket, Err(MissingPart))) };
            stage = Stage::Working(job);
        }
        let answer = if let Stage::Working(job) = &mut stage { advance(job.as_mut()) } else { None };
        if answer.is_none() {
            self.jobs.push_back((ticket, stage));
        }
        Some((ticket, Ok(answer?)))
    }
}

/// Encodes an answer, and has the compiler check that it is of the type which the question promises.
fn reply<Q: Question>(_question: &Q, answer: &Q::Answer) -> Vec<u8> {
    encode(answer)
}

async fn matches(analyzer: &Analyzer, search: &Option<Query>) -> Option<Rc<Matches>> {
    Some(analyzer.matches(search.as_ref()?).await)
}

/// What a search finds and what a lens keeps. It needs the code that sums, which a search alone does without.
async fn lit(analyzer: &Analyzer, search: &Option<Query>, lens: &Option<Lens>) -> [Option<Rc<Matches>>; 2] {
    let found = matches(analyzer, search).await;
    [found, if let Some(lens) = lens { analyzer.kept_by(lens).await } else { None }]
}

async fn lit_scene(analyzer: &Analyzer, request: &SceneRequest) -> Scene {
    let [found, kept] = lit(analyzer, &request.search, &request.lens).await;
    Scene::new(&analyzer.trace, request.clone(), [found.as_deref(), kept.as_deref()])
}

/// With all that its request asks for but what is derived.
async fn whole_scene(analyzer: &Analyzer, request: &SceneRequest) -> Scene {
    let mut scene = lit_scene(analyzer, request).await;
    if let Some(parts) = request.showing.summary {
        scene.add_arrows(&analyzer.trace, &mut analyzer.summary_links(parts).await.iter());
    }
    scene
}

/// Gives a question to the smallest part of the code that can answer it.
async fn job(analyzer: Rc<Analyzer>, question: AnyQuestion) -> Result<Job, MissingPart> {
    match question {
        AnyQuestion::Scene(SceneRequest { ref derived, .. }) | AnyQuestion::Prepare(Prepare(.., ref derived))
            if *derived != Derived::default() =>
        {
            derive(analyzer, question).await
        }
        AnyQuestion::Legend(_) | AnyQuestion::Parallelism(_) | AnyQuestion::Passed(_) | AnyQuestion::Episodes(_) => {
            derive(analyzer, question).await
        }
        AnyQuestion::Scene(SceneRequest { showing: Showing { summary: Some(_), .. }, .. })
        | AnyQuestion::Flame(FlameRequest { waits: Some(_), .. })
        | AnyQuestion::Threads(_)
        | AnyQuestion::Blame(_)
        | AnyQuestion::Story(_)
        | AnyQuestion::Order(_)
        | AnyQuestion::Path(_)
        | AnyQuestion::Shares(_) => follow(analyzer, question).await,
        AnyQuestion::Scene(request @ SceneRequest { lens: None, search: None, .. }) => {
            Ok(Box::pin(async move { encode(&Scene::new(&analyzer.trace, request, [None; 2])) }))
        }
        AnyQuestion::List(ListRequest { listing: Listing::Code(_, view), .. })
        | AnyQuestion::Csv(CsvOf(ListRequest { listing: Listing::Code(_, view), .. })) => {
            let disassembler = if view == CodeView::Instructions { Some(disassembler().await?) } else { None };
            annotate(analyzer, question, disassembler).await
        }
        AnyQuestion::Changes(_) | AnyQuestion::Ranks(_) => set_side_by_side(analyzer, question).await,
        AnyQuestion::Excerpt(of) => export(analyzer, of).await,
        AnyQuestion::HtmlListing(_) | AnyQuestion::HtmlPlan(_) => choose_files(analyzer, question).await,
        AnyQuestion::Scene(SceneRequest { lens: None, .. })
        | AnyQuestion::Prepare(Prepare(_, None, _))
        | AnyQuestion::Brief(_)
        | AnyQuestion::Details(_)
        | AnyQuestion::FirstIn(_)
        | AnyQuestion::CountMatches(_)
        | AnyQuestion::NextMatch(_)
        | AnyQuestion::Find(_) => inspect(analyzer, question).await,
        AnyQuestion::Scene(_)
        | AnyQuestion::Prepare(_)
        | AnyQuestion::List(_)
        | AnyQuestion::Csv(_)
        | AnyQuestion::Flame(_)
        | AnyQuestion::Histogram(_)
        | AnyQuestion::Overview(_)
        | AnyQuestion::Uncounted(_)
        | AnyQuestion::Check(_) => sum(analyzer, question).await,
    }
}

in_part!(
    export,
    fn export(analyzer: Rc<Analyzer>, of: Excerpt) -> Job {
        Box::pin(async move { reply(&of, &excerpt(&analyzer, &of).await) })
    }
);

in_part!(
    html,
    fn choose_files(analyzer: Rc<Analyzer>, question: AnyQuestion) -> Job {
        Box::pin(async move {
            match &question {
                AnyQuestion::HtmlListing(of) => reply(of, &html_export::listing(&analyzer.trace, &of.0)),
                AnyQuestion::HtmlPlan(of) => reply(of, &html_export::plan(&analyzer.trace, &of.lots, of.include)),
                _ => unreachable!("it was given to the wrong part"),
            }
        })
    }
);

in_part!(
    sides,
    fn set_side_by_side(analyzer: Rc<Analyzer>, question: AnyQuestion) -> Job {
        Box::pin(async move {
            match &question {
                AnyQuestion::Changes(of) => reply(of, &analyzer.changes(&of.0).await),
                AnyQuestion::Ranks(of) => reply(of, &analysis::ranks(&analyzer.trace, of.0).await),
                _ => unreachable!("it was given to the wrong part"),
            }
        })
    }
);

in_part!(
    events,
    fn inspect(analyzer: Rc<Analyzer>, question: AnyQuestion) -> Job {
        Box::pin(answer_about_events(analyzer, question))
    }
);

async fn answer_about_events(analyzer: Rc<Analyzer>, question: AnyQuestion) -> Vec<u8> {
    let trace = &analyzer.trace;
    match &question {
        AnyQuestion::Scene(request) => {
            let found = matches(&analyzer, &request.search).await;
            reply(request, &Scene::new(trace, request.clone(), [found.as_deref(), None]))
        }
        AnyQuestion::Prepare(of) => reply(of, &drop(unhurried(matches(&analyzer, &of.0)).await)),
        AnyQuestion::Brief(of) => reply(of, &analysis::brief(trace, of.0).map(|it| (it, analysis::gist(trace, of.0)))),
        AnyQuestion::FirstIn(rows) => {
            reply(rows, &rows.0.iter().find_map(|&(id, row, during)| trace.first_in(id, row, during)))
        }
        AnyQuestion::Details(of) => reply(of, &analysis::details(trace, of.0)),
        AnyQuestion::CountMatches(of) => reply(of, &analyzer.matches(&of.0).await.count()),
        AnyQuestion::NextMatch(next @ NextMatch { query, anchor, direction }) => {
            let found = analyzer.matches(query).await.step(trace, *anchor, *direction);
            reply(next, &found.and_then(|(id, number)| Some((analysis::details(trace, id)?, number))))
        }
        AnyQuestion::Find(of) => reply(of, &analyzer.find(of).await.and_then(|id| analysis::details(trace, id))),
        _ => unreachable!("it was given to the wrong part"),
    }
}

in_part!(
    sums,
    fn sum(analyzer: Rc<Analyzer>, question: AnyQuestion) -> Job {
        Box::pin(answer_with_sums(analyzer, question))
    }
);

async fn answer_with_sums(analyzer: Rc<Analyzer>, question: AnyQuestion) -> Vec<u8> {
    match &question {
        AnyQuestion::Scene(request) => reply(request, &lit_scene(&analyzer, request).await),
        AnyQuestion::Prepare(of) => reply(of, &drop(unhurried(lit(&analyzer, &of.0, &of.1)).await)),
        AnyQuestion::List(request) => reply(request, &analyzer.list(request).await),
        AnyQuestion::Csv(of) => reply(of, &analyzer.csv(&of.0).await),
        AnyQuestion::Flame(request) => reply(request, &analyzer.flame(request).await),
        AnyQuestion::Histogram(of) => reply(of, &analyzer.histogram(&of.0, &of.1).await),
        AnyQuestion::Uncounted(of) => reply(of, &*analyzer.uncounted(&of.said_to_wait).await),
        AnyQuestion::Overview(of) => reply(of, &analyzer.overview(&of.0).await),
        AnyQuestion::Check(check @ Check { text, caret, role, definitions }) => {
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
    fn annotate(analyzer: Rc<Analyzer>, question: AnyQuestion, disassembler: Option<Disassembler>) -> Job {
        Box::pin(async move {
            match &question {
                AnyQuestion::List(request) => reply(request, &analyzer.code(request, disassembler).await),
                AnyQuestion::Csv(of) => reply(of, &analyzer.code_csv(&of.0, disassembler).await),
                _ => unreachable!("it was given to the wrong part"),
            }
        })
    }
);

in_part!(
    links,
    fn follow(analyzer: Rc<Analyzer>, question: AnyQuestion) -> Job {
        Box::pin(answer_from_links(analyzer, question))
    }
);

async fn answer_from_links(analyzer: Rc<Analyzer>, question: AnyQuestion) -> Vec<u8> {
    let trace = &analyzer.trace;
    match &question {
        AnyQuestion::Scene(request) => reply(request, &whole_scene(&analyzer, request).await),
        AnyQuestion::Flame(request @ FlameRequest { waits: Some(of), .. }) => {
            reply(request, &analyzer.wait_flame(*of, request).await)
        }
        AnyQuestion::Threads(of) => reply(of, &analysis::thread_times(trace, of.0).await),
        AnyQuestion::Blame(of) => reply(of, &analyzer.blame(*of).await),
        AnyQuestion::Story(of) => reply(of, &analysis::story(trace, of.0)),
        AnyQuestion::Order(of) => reply(of, &analyzer.order_by_links(of.0).await),
        AnyQuestion::Path(of @ PathIn { goal, window, columns, said_to_wait }) => {
            reply(of, &analyzer.path_in(*goal, *window, *columns, said_to_wait).await)
        }
        AnyQuestion::Shares(of) => reply(of, &analyzer.path_shares(of.goal, of.range, &of.said_to_wait).await),
        _ => unreachable!("it was given to the wrong part"),
    }
}

in_part!(
    parallel,
    fn derive(analyzer: Rc<Analyzer>, question: AnyQuestion) -> Job {
        Box::pin(answer_by_deriving(analyzer, question))
    }
);

async fn answer_by_deriving(analyzer: Rc<Analyzer>, question: AnyQuestion) -> Vec<u8> {
    match &question {
        AnyQuestion::Scene(request @ SceneRequest { derived: Derived { coloring, workload, .. }, .. }) => {
            let mut scene = whole_scene(&analyzer, request).await;
            if *coloring != Coloring::default() {
                scene.recolor(&analyzer, coloring).await;
            }
            if let Some(workload) = workload {
                scene.add_curves(&analyzer, workload).await;
            }
            reply(request, &scene)
        }
        AnyQuestion::Prepare(of @ Prepare(search, lens, Derived { coloring, workload, .. })) => {
            lit(&analyzer, search, lens).await;
            analyzer.prepare_coloring(coloring).await;
            if let Some(workload) = workload {
                analyzer.prepare_workload(workload).await;
            }
            reply(of, &())
        }
        AnyQuestion::Legend(of) => reply(of, &analyzer.legend(&of.0, &of.1).await),
        AnyQuestion::Parallelism(of) => reply(of, &analyzer.parallelism(&of.0, of.1).await),
        AnyQuestion::Passed(of) => reply(of, &analysis::passed(&analyzer, &of.0).await),
        AnyQuestion::Episodes(of) => reply(of, &analysis::chosen(&analyzer.trace, &of.0, of.1)),
        _ => unreachable!("it was given to the wrong part"),
    }
}
