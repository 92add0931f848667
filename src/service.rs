//! Answers the page's questions about a trace. Long answers are worked on a little at a time, so that they
//! hold up no other and can be given up.

use std::{cell::RefCell, collections::VecDeque, pin::Pin, rc::Rc};

use crate::{
    analysis::{self, Matches, Order, Query, Table},
    model::{Interval, Trace},
    protocol::{AnyQuestion, NextMatch, Question, TablePart, TableRequest, encode},
    scene::Scene,
    store::advance,
};

type Job = Pin<Box<dyn Future<Output = Vec<u8>>>>;

#[derive(Default)]
pub struct Service {
    subject: Option<Rc<Subject>>,
    jobs: VecDeque<(u32, Job)>,
}

impl Service {
    /// Questions already asked are still answered about the trace that they were about.
    pub fn set_trace(&mut self, trace: Trace) {
        self.subject = Some(Rc::new(Subject { trace, searches: RefCell::default(), table: RefCell::default() }));
    }

    /// With no trace, the answer is empty.
    pub fn ask(&mut self, ticket: u32, question: AnyQuestion) {
        let subject = self.subject.clone();
        let job = async move { if let Some(subject) = subject { subject.answer(question).await } else { Vec::new() } };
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

/// A trace, and the results that the next question about it is likely to need again.
struct Subject {
    trace: Trace,
    /// The newest last. Scenes go on using one search while the next is being made.
    searches: RefCell<VecDeque<(Query, Rc<Matches>)>>,
    table: RefCell<Option<KeptTable>>,
}

struct KeptTable {
    range: Option<Interval>,
    table: Table,
    order: Option<Order>,
}

/// Encodes an answer, and has the compiler check that it is of the type which the question promises.
fn reply<Q: Question>(_question: &Q, answer: &Q::Answer) -> Vec<u8> {
    encode(answer)
}

impl Subject {
    async fn answer(&self, question: AnyQuestion) -> Vec<u8> {
        let trace = &self.trace;
        match &question {
            AnyQuestion::Scene(request) => {
                let matches = if let Some(query) = &request.search { Some(self.matches(query).await) } else { None };
                reply(request, &Scene::new(trace, request.clone(), matches.as_deref()))
            }
            AnyQuestion::Brief(of) => reply(of, &analysis::brief(trace, of.0)),
            AnyQuestion::Details(of) => reply(of, &analysis::details(trace, of.0)),
            AnyQuestion::Table(request) => reply(request, &self.table_part(request).await),
            AnyQuestion::CountMatches(of) => reply(of, &self.matches(&of.0).await.count()),
            AnyQuestion::NextMatch(next @ NextMatch { query, anchor, direction }) => {
                let found = self.matches(query).await.step(trace, *anchor, *direction);
                reply(next, &found.and_then(|(id, number)| Some((analysis::details(trace, id)?, number))))
            }
        }
    }

    async fn table_part(&self, &TableRequest { range, order, ref rows }: &TableRequest) -> TablePart {
        let mut kept = match self.table.take().filter(|kept| kept.range == range) {
            Some(kept) => kept,
            None => KeptTable { range, table: Table::new(&self.trace, range).await, order: None },
        };
        if kept.order.replace(order) != Some(order) {
            kept.table.sort(&self.trace, order);
        }
        let table = &kept.table;
        let part = TablePart {
            first_row: rows.start,
            rows: table.rows_from(&self.trace, rows.start as usize).take(rows.len()).collect(),
            row_count: table.rows(&self.trace).len() as u32,
            busy: table.busy,
        };
        self.table.replace(Some(kept));
        part
    }

    async fn matches(&self, query: &Query) -> Rc<Matches> {
        let kept = self.searches.borrow().iter().find(|(kept, _)| kept == query).map(|(_, matches)| matches.clone());
        let matches = if let Some(kept) = kept { kept } else { Rc::new(Matches::new(&self.trace, query).await) };
        let mut searches = self.searches.borrow_mut();
        searches.retain(|(kept, _)| kept != query);
        if searches.len() == 2 {
            searches.pop_front();
        }
        searches.push_back((query.clone(), matches.clone()));
        matches
    }
}
