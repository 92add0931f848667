//! Long requests share the worker, and can be given up.

use spanloom::{
    analysis::{QueryError, Scope, SearchQuery, TablePage},
    protocol::{CountMatchesRequest, EventSummaryRequest, decode},
    service::Service,
};

use crate::support::*;

#[test]
fn a_quick_request_passes_long_ones_and_a_forgotten_one_is_never_answered() {
    let trace = trace(&(0..150_000).map(|n| format!("X a {n}+1")).collect::<Vec<_>>());
    let (id, mut service) = (named(&trace, "a"), Service::default());
    service.set_trace(trace);
    service.ask(1, table_of(Scope::default(), "name").into());
    service.ask(2, CountMatchesRequest(SearchQuery { text: "a".into(), ..SearchQuery::default() }).into());
    assert_eq!([service.work(), service.work()], [None, None]);

    service.ask(3, EventSummaryRequest(id).into());
    service.forget(2);
    let mut answers = Vec::new();
    while !service.is_idle() {
        answers.extend(service.work());
    }
    assert_eq!(answers.iter().map(|answer| answer.0).collect::<Vec<_>>(), [3, 1]);
    assert_eq!(
        numbers(&decode::<Result<TablePage, QueryError>>(answers[1].1.as_ref().unwrap()).unwrap().unwrap().rows[0])[0],
        150_000.0
    );
}

#[test]
fn work_that_two_requests_share_goes_on_when_the_first_is_forgotten() {
    let mut service = Service::default();
    service.set_trace(trace(&(0..150_000).map(|n| format!("X a {n}+1")).collect::<Vec<_>>()));
    for request_id in [1, 2] {
        service.ask(request_id, table_of(Scope::default(), "name").into());
        assert_eq!(service.work(), None);
    }
    service.forget(1);
    assert_eq!((0..100).find_map(|_| service.work()).map(|answer| answer.0), Some(2));
}
