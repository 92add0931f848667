//! Long questions share the worker, and can be given up.

use spanloom::{
    analysis::{Order, Query},
    protocol::{BriefOf, CountMatches, TablePart, TableRequest, decode},
    service::Service,
};

use crate::support::*;

#[test]
fn a_quick_question_passes_long_ones_and_a_forgotten_one_is_never_answered() {
    let trace = trace(&(0..150_000).map(|n| format!("X a {n}+1")).collect::<Vec<_>>());
    let (id, mut service) = (named(&trace, "a"), Service::default());
    service.set_trace(trace);
    service.ask(1, TableRequest { range: None, order: Order::default(), rows: 0..1 }.into());
    service.ask(2, CountMatches(Query { text: "a".into(), ..Query::default() }).into());
    assert_eq!([service.work(), service.work()], [None, None]);

    service.ask(3, BriefOf(id).into());
    service.forget(2);
    let mut answers = Vec::new();
    while !service.is_idle() {
        answers.extend(service.work());
    }
    assert_eq!(answers.iter().map(|answer| answer.0).collect::<Vec<_>>(), [3, 1]);
    assert_eq!(decode::<TablePart>(&answers[1].1).unwrap().rows[0].count, 150_000.0);
}
