//! Requests reach their handlers, share the worker, and can be cancelled.

use std::rc::Rc;

use analysis::context::Context;
use api::{
    events::EventSummaryRequest,
    flame::FlameRequest,
    parallelism::WorkDefinition,
    protocol::decode,
    query::{AggregateQuery, BY_STACK, QueryError, Scope},
    request::Request,
    scene::{Derived, SceneOptions, SceneRequest},
    search::{CountMatchesRequest, SearchQuery},
    table::{CodeView, CsvRequest, TableKind, TablePage},
    trace::{EventId, TrackId, Window},
    waits::{FlameStyle, WaitFlame, WaitQuery},
};
use futures_util::FutureExt;
use pollster::block_on;
use spanloom::{Finished, Service, handlers::respond};

use crate::support::*;

fn busy_service() -> (Service, EventId) {
    let trace = trace(&(0..150_000).map(|n| format!("X a {n}+1")).collect::<Vec<_>>());
    let (id, service) = (named(&trace, "a"), Service::default());
    service.set_trace(trace);
    (service, id)
}

fn start(service: &Service, request_id: u32, request: impl Request) {
    service.start(request_id, |context| respond(context, request.into()).map(Ok));
}

fn finish_all(service: &Service) -> Vec<Finished> {
    std::iter::from_fn(|| service.has_work().then(|| service.take_turn())).flatten().collect()
}

#[test]
fn a_quick_request_passes_long_ones_and_a_cancelled_one_is_never_answered() {
    let (service, id) = busy_service();
    start(&service, 1, table_of(Scope::default(), "name"));
    start(&service, 2, CountMatchesRequest(SearchQuery { text: "a".into(), ..SearchQuery::default() }));
    assert!(service.take_turn().is_none() && service.take_turn().is_none());

    start(&service, 3, EventSummaryRequest(id));
    service.cancel(2);
    let finished = finish_all(&service);
    assert_eq!(finished.iter().map(|finished| finished.request_id).collect::<Vec<_>>(), [3, 1]);
    let page: Result<TablePage, QueryError> = decode(finished[1].outcome.as_ref().unwrap()).unwrap();
    assert_eq!(numbers(&page.unwrap().rows[0])[0], 150_000.0);
}

#[test]
fn work_that_two_requests_share_goes_on_when_the_first_is_cancelled() {
    let (service, _) = busy_service();
    for request_id in [1, 2] {
        start(&service, request_id, table_of(Scope::default(), "name"));
        assert!(service.take_turn().is_none());
    }
    service.cancel(1);
    assert_eq!(finish_all(&service).iter().map(|finished| finished.request_id).collect::<Vec<_>>(), [2]);
}

#[test]
fn a_request_that_waits_for_its_host_takes_no_turns_until_it_is_woken() {
    let (service, _) = busy_service();
    let (sender, receiver) = futures_channel::oneshot::channel();
    service.start(1, |_| receiver.map(|bytes| Ok(bytes.unwrap())));
    assert!(service.take_turn().is_none() && !service.has_work());
    sender.send(vec![7]).unwrap();
    block_on(service.wait_for_work());
    assert_eq!(service.take_turn().unwrap().outcome, Ok(vec![7]));
}

#[test]
fn the_trace_changes_only_once_no_request_uses_it() {
    let (service, _) = busy_service();
    start(&service, 1, table_of(Scope::default(), "name"));
    let mut change = Box::pin(service.change_trace(|trace| trace.duration()));
    assert_eq!(change.as_mut().now_or_never(), None);
    assert_eq!(finish_all(&service).len(), 1);
    assert_eq!(change.now_or_never(), Some(150_000_000));
}

#[test]
fn a_request_with_several_handlers_reaches_the_one_that_can_answer_it() {
    let context = Rc::new(Context::new(open(include_bytes!("../fixtures/formats/perf-script.txt"))));
    let (track, _) = context.trace.tracks().find(|(_, track)| track.thread_states().is_some()).unwrap();

    let code = request(Scope::default(), BY_STACK, TableKind::Code(None, CodeView::Source));
    assert!(ask(&context, code.clone()).unwrap().code.is_some());
    assert!(ask(&context, CsvRequest(code)).unwrap().contains("Name"));
    assert!(ask(&context, table_of(Scope::default(), "name")).unwrap().code.is_none());

    let flame = FlameRequest {
        query: AggregateQuery::default(),
        is_inverted: false,
        zoom: Vec::new(),
        min_share: 0.0,
        max_rows: 100,
        search: String::new(),
        waits: None,
    };
    let waits = WaitFlame { waiter: WaitQuery { track, range: None }, style: FlameStyle::default(), window: None };
    assert_ne!(
        ask(&context, flame.clone()).unwrap(),
        ask(&context, FlameRequest { waits: Some(waits), ..flame }).unwrap()
    );

    let scene = SceneRequest {
        window: Window::whole(context.trace.duration()),
        width: 500.0,
        pixel_ratio: 1.0,
        rows: vec![(TrackId::BUSY_THREADS, 0..1)],
        search: None,
        scope: None,
        scene_options: SceneOptions::default(),
        derived: Derived::default(),
    };
    let derived = Derived { workload: Some(WorkDefinition::default()), ..Derived::default() };
    assert_eq!(ask(&context, scene.clone()).rows.len(), 0);
    assert_eq!(ask(&context, SceneRequest { derived, ..scene }).rows.len(), 1);
}
