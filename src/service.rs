//! Answers the page's questions about a trace, and keeps the last search and table for the next one.

use crate::{
    analysis::{self, Matches, Order, Query, Table},
    model::{Interval, Trace},
    protocol::{AnyQuestion, NextMatch, Question, TablePart, TableRequest, encode},
    scene::Scene,
};

pub struct Service {
    trace: Trace,
    search: Option<(Query, Matches)>,
    table: Option<(Option<Interval>, Option<Order>, Table)>,
}

/// Encodes an answer, and has the compiler check that it is of the type which the question promises.
fn reply<Q: Question>(question: Q, answer: impl FnOnce(Q) -> Q::Answer) -> Vec<u8> {
    encode(&answer(question))
}

impl Service {
    pub fn new(trace: Trace) -> Self {
        Self { trace, search: None, table: None }
    }

    pub fn answer(&mut self, question: AnyQuestion) -> Vec<u8> {
        let Self { trace, search, .. } = self;
        match question {
            AnyQuestion::Scene(request) => reply(request, |request| {
                let matches = request.search.as_ref().map(|query| matches(search, trace, query));
                Scene::new(trace, request, matches)
            }),
            AnyQuestion::Brief(of) => reply(of, |of| analysis::brief(trace, of.0)),
            AnyQuestion::Details(of) => reply(of, |of| analysis::details(trace, of.0)),
            AnyQuestion::Table(request) => reply(request, |request| self.table_part(request)),
            AnyQuestion::CountMatches(of) => reply(of, |of| matches(search, trace, &of.0).count()),
            AnyQuestion::NextMatch(next) => reply(next, |NextMatch { query, anchor, direction }| {
                let (id, number) = matches(search, trace, &query).step(trace, anchor, direction)?;
                Some((analysis::details(trace, id)?, number))
            }),
        }
    }

    fn table_part(&mut self, TableRequest { range, order, rows }: TableRequest) -> TablePart {
        self.table.take_if(|(kept_range, ..)| *kept_range != range);
        let (_, sorted_by, table) = self.table.get_or_insert_with(|| (range, None, Table::new(&self.trace, range)));
        if sorted_by.replace(order) != Some(order) {
            table.sort(order);
        }
        TablePart {
            first_row: rows.start,
            rows: table.rows.iter().skip(rows.start as usize).take(rows.len()).cloned().collect(),
            row_count: table.rows.len() as u32,
            busy: table.busy,
        }
    }
}

fn matches<'a>(kept: &'a mut Option<(Query, Matches)>, trace: &Trace, query: &Query) -> &'a Matches {
    kept.take_if(|(kept_query, _)| kept_query != query);
    &kept.get_or_insert_with(|| (query.clone(), Matches::new(trace, query))).1
}
