//! Answers the page's questions about a trace. Long answers are worked on a little at a time, so that they
//! hold up no other and can be given up.

use std::{collections::VecDeque, pin::Pin, rc::Rc};

use crate::{
    analysis::{self, Analyzer},
    model::Trace,
    protocol::{AnyQuestion, Check, NextMatch, Question, encode},
    scene::Scene,
    store::{advance, unhurried},
};

type Job = Pin<Box<dyn Future<Output = Vec<u8>>>>;

#[derive(Default)]
pub struct Service {
    analyzer: Option<Rc<Analyzer>>,
    jobs: VecDeque<(u32, Job)>,
}

impl Service {
    /// Questions already asked are still answered about the trace that they were about.
    pub fn set_trace(&mut self, trace: Trace) {
        self.analyzer = Some(Rc::new(Analyzer::new(trace)));
    }

    /// With no trace, the answer is empty.
    pub fn ask(&mut self, ticket: u32, question: AnyQuestion) {
        let analyzer = self.analyzer.clone();
        let job =
            async move { if let Some(analyzer) = analyzer { answer(&analyzer, question).await } else { Vec::new() } };
        self.jobs.push_front((ticket, Box::pin(job)));
    }

    pub fn forget(&mut self, ticket: u32) {
        self.jobs.retain(|job| job.0 != ticket);
    }

    pub fn is_idle(&self) -> bool {
        self.jobs.is_empty()
    }

    /// Works for a moment on the question whose turn it is, and gives its ticket and answer if that completes it.
    pub fn work(&mut self) -> Option<(u32, Vec<u8>)> {
        let (ticket, mut job) = self.jobs.pop_front()?;
        let answer = advance(job.as_mut());
        if answer.is_none() {
            self.jobs.push_back((ticket, job));
        }
        Some((ticket, answer?))
    }
}

/// Encodes an answer, and has the compiler check that it is of the type which the question promises.
fn reply<Q: Question>(_question: &Q, answer: &Q::Answer) -> Vec<u8> {
    encode(answer)
}

async fn answer(analyzer: &Analyzer, question: AnyQuestion) -> Vec<u8> {
    let trace = &analyzer.trace;
    match &question {
        AnyQuestion::Scene(request) => {
            let lit = analyzer.lit(request.search.as_ref(), request.lens.as_ref()).await;
            reply(request, &Scene::new(trace, request.clone(), lit.each_ref().map(Option::as_deref)))
        }
        AnyQuestion::Prepare(of) => reply(of, &drop(unhurried(analyzer.lit(of.0.as_ref(), of.1.as_ref())).await)),
        AnyQuestion::Brief(of) => reply(of, &analysis::brief(trace, of.0)),
        AnyQuestion::Details(of) => reply(of, &analysis::details(trace, of.0)),
        AnyQuestion::List(request) => reply(request, &analyzer.list(request).await),
        AnyQuestion::Csv(of) => reply(of, &analyzer.csv(&of.0).await),
        AnyQuestion::Flame(request) => reply(request, &analyzer.flame(request).await),
        AnyQuestion::Histogram(of) => reply(of, &analyzer.histogram(&of.0, &of.1).await),
        AnyQuestion::Check(check @ Check { text, caret, role, definitions }) => {
            reply(check, &analyzer.check(text, *caret, *role, definitions).await)
        }
        AnyQuestion::CountMatches(of) => reply(of, &analyzer.matches(&of.0).await.count()),
        AnyQuestion::NextMatch(next @ NextMatch { query, anchor, direction }) => {
            let found = analyzer.matches(query).await.step(trace, *anchor, *direction);
            reply(next, &found.and_then(|(id, number)| Some((analysis::details(trace, id)?, number))))
        }
    }
}
