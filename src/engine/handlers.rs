//! Which function answers each request.

use std::rc::Rc;

use analysis::{
    call_graph::call_graph,
    compare::{diff::diff, runs::runs},
    context::{Context, Load},
    event::{
        details::{event_details, event_summary, key_args},
        locate::locate_event,
        screenshots::jpegs,
        search::cached_matches,
    },
    expr::check::check_expression,
    flame::flame_graph,
    flows::{matrix::flow_matrix, order_by_flows, path_breakdown, path_in},
    gpu::{cached_ranks, launch_details::launch_details},
    jobs::selected_jobs,
    overview::overview,
    parallelism::parallelism,
    requests::{latency::latencies, tables::request_page},
    scene::{
        legend::legend,
        pipeline::{derived_scene, highlighted_scene, prepare_derived, prepare_highlights},
    },
    source::code_page,
    tables::{durations::duration_histogram, page::table_page},
    waits::{threads::thread_times, wait_analysis, wait_flame, wakeup::wakeup_details},
    work::uncounted::uncounted_time,
};
use api::{
    call_graph::CallGraphRequest,
    diff::{DiffRequest, RunsRequest},
    events::{EventDetailsRequest, EventLocator, EventSummaryRequest, FirstEventRequest, ScreenshotsRequest},
    export::{HtmlContentsRequest, HtmlPlanRequest},
    expr::CheckRequest,
    findings::FindingsRequest,
    flame::FlameRequest,
    flows::{CriticalPathRequest, FlowMatrixRequest, PathBreakdownRequest, TrackOrderRequest},
    gpu::{LaunchRequest, RanksRequest},
    histogram::HistogramRequest,
    jobs::JobsRequest,
    legend::LegendRequest,
    overview::OverviewRequest,
    parallelism::ParallelismRequest,
    protocol::encode,
    query::QueryError,
    request::{AnyRequest, Request},
    requests::LatencyRequest,
    scene::{PrepareRequest, SceneRequest},
    search::{CountMatchesRequest, NextMatchRequest},
    sql::{SchemaRequest, SqlCsvRequest, SqlRequest},
    table::{CsvRequest, TableKind, TablePage, TableRequest},
    uncounted::UncountedTimeRequest,
    waits::{ThreadTimesRequest, WaitQuery, WakeupRequest},
};
use findings::{LazyRules, findings, lazy_rules};
use futures_util::{FutureExt, future::LocalBoxFuture};
use store::low_priority;

use crate::export::{
    csv::{csv, result_csv},
    html::{listing, plan},
};

/// Hands the one table of handlers to another macro. A row is: the group of code that a host may fetch it with, the
/// variant of [`AnyRequest`], a test if only some of that variant match, and the handler. The first row that matches wins.
#[macro_export]
macro_rules! with_handlers {
    ($then:ident) => {
        $then! {
            main Scene if is_basic => basic_scene,
            analyses Scene => full_scene,
            main Prepare if is_basic => prepare_basic,
            analyses Prepare => prepare_full,
            main EventSummary => summary_of_event,
            main EventDetails => details_of_event,
            main FirstEvent => first_event,
            main LocateEvent => located_event,
            main CountMatches => count_matches,
            main NextMatch => next_match,
            source Table if is_code => code_listing,
            analyses Table if is_of_requests => table_of_requests,
            tables Table => table,
            source Csv => table_csv,
            tables Flame if is_basic => flame,
            analyses Flame => any_flame,
            tables Histogram => histogram,
            tables Check => check,
            tables UncountedTime => uncounted,
            findings Findings => diagnosis,
            analyses Overview => run_overview,
            analyses ThreadTimes => times_of_threads,
            analyses WaitAnalysis => waits,
            analyses Wakeup => wakeup,
            analyses TrackOrder => track_order,
            analyses CriticalPath => critical_path,
            analyses PathBreakdown => critical_path_breakdown,
            analyses Legend => color_legend,
            analyses Parallelism => busy_threads,
            analyses FlowMatrix => flows_between_threads,
            analyses Jobs => jobs,
            analyses Diff => diff_of_sides,
            analyses Runs => values_of_runs,
            analyses Ranks => gpu_ranks,
            analyses Launch => launch,
            analyses Latency => latency,
            graph CallGraph => call_graph_layout,
            main Screenshots => screenshots,
            source HtmlContents => html_contents,
            source HtmlPlan => html_plan,
            sql Sql => sql_result,
            sql SqlCsv => sql_csv,
            sql SqlSchema => sql_schema,
        }
    };
}

/// Work whose result is an encoded response.
pub type Task = LocalBoxFuture<'static, Vec<u8>>;

macro_rules! dispatch {
    ($($group:ident $variant:ident $(if $test:ident)? => $handler:ident,)*) => {
        pub fn respond(context: Rc<Context>, request: AnyRequest) -> Task {
            match request {
                $(AnyRequest::$variant(request) $(if request.$test())? => $handler(context, request),)*
            }
        }
    };
}

with_handlers!(dispatch);

/// Has the compiler check that the response is of the type which the request promises.
fn task<R: Request + 'static>(
    context: Rc<Context>,
    request: R,
    handle: impl AsyncFnOnce(&Context, &R) -> R::Response + 'static,
) -> Task {
    async move { encode(&handle(&context, &request).await) }.boxed_local()
}

async fn any_page(context: &Context, request: &TableRequest) -> Result<TablePage, QueryError> {
    match &request.kind {
        TableKind::Code(selected_row, view) => code_page(context, request, selected_row.as_ref(), *view).await,
        _ if request.is_of_requests() => request_page(context, request).await,
        _ => table_page(context, request).await,
    }
}

pub fn basic_scene(context: Rc<Context>, request: SceneRequest) -> Task {
    task(context, request, async |context, request| highlighted_scene(context, request).await)
}

pub fn full_scene(context: Rc<Context>, request: SceneRequest) -> Task {
    task(context, request, async |context, request| derived_scene(context, request).await)
}

pub fn prepare_basic(context: Rc<Context>, request: PrepareRequest) -> Task {
    task(context, request, async |context, request| low_priority(prepare_highlights(context, request)).await)
}

pub fn prepare_full(context: Rc<Context>, request: PrepareRequest) -> Task {
    task(context, request, async |context, request| prepare_derived(context, request).await)
}

pub fn summary_of_event(context: Rc<Context>, request: EventSummaryRequest) -> Task {
    task(context, request, async |context, request| {
        let EventSummaryRequest(id) = *request;
        event_summary(&context.trace, id).map(|summary| (summary, key_args(&context.trace, id)))
    })
}

pub fn details_of_event(context: Rc<Context>, request: EventDetailsRequest) -> Task {
    task(context, request, async |context, request| {
        let EventDetailsRequest(id) = *request;
        event_details(&context.trace, id)
    })
}

pub fn first_event(context: Rc<Context>, request: FirstEventRequest) -> Task {
    task(context, request, async |context, request| {
        let FirstEventRequest(rows) = request;
        rows.iter().find_map(|&(track, row, during)| context.trace.first_in(track, row, during))
    })
}

pub fn located_event(context: Rc<Context>, request: EventLocator) -> Task {
    task(context, request, async |context, request| {
        event_details(&context.trace, locate_event(context, request).await?)
    })
}

pub fn count_matches(context: Rc<Context>, request: CountMatchesRequest) -> Task {
    task(context, request, async |context, request| {
        let CountMatchesRequest(query) = request;
        cached_matches(context, query).await.count()
    })
}

pub fn next_match(context: Rc<Context>, request: NextMatchRequest) -> Task {
    task(context, request, async |context, request| {
        let (id, number) =
            cached_matches(context, &request.query).await.step(&context.trace, request.anchor, request.direction)?;
        Some((event_details(&context.trace, id)?, number))
    })
}

pub fn code_listing(context: Rc<Context>, request: TableRequest) -> Task {
    task(context, request, async |context, request| any_page(context, request).await)
}

pub fn table(context: Rc<Context>, request: TableRequest) -> Task {
    task(context, request, async |context, request| table_page(context, request).await)
}

pub fn table_csv(context: Rc<Context>, request: CsvRequest) -> Task {
    task(context, request, async |context, request| {
        let CsvRequest(table) = request;
        csv(table, async |page| any_page(context, page).await).await
    })
}

pub fn flame(context: Rc<Context>, request: FlameRequest) -> Task {
    task(context, request, async |context, request| flame_graph(context, request).await)
}

pub fn any_flame(context: Rc<Context>, request: FlameRequest) -> Task {
    task(context, request, async |context, request| match request.waits {
        Some(waits) => wait_flame(context, waits, request).await,
        None => flame_graph(context, request).await,
    })
}

pub fn histogram(context: Rc<Context>, request: HistogramRequest) -> Task {
    task(context, request, async |context, request| {
        duration_histogram(context, &request.query, &request.selected_row).await
    })
}

pub fn check(context: Rc<Context>, request: CheckRequest) -> Task {
    task(context, request, async |context, request| {
        check_expression(context, &request.text, request.caret, request.role, &request.definitions).await
    })
}

pub fn uncounted(context: Rc<Context>, request: UncountedTimeRequest) -> Task {
    task(context, request, async |context, request| {
        Rc::unwrap_or_clone(uncounted_time(context, &request.wait_overrides).await)
    })
}

pub fn diagnosis(context: Rc<Context>, request: FindingsRequest) -> Task {
    diagnosis_with(context, request, || Box::pin(async { Ok(lazy_rules()) }))
}

pub fn diagnosis_with(context: Rc<Context>, request: FindingsRequest, load_rules: Load<LazyRules>) -> Task {
    task(context, request, async move |context, request| low_priority(findings(context, request, load_rules)).await)
}

pub fn run_overview(context: Rc<Context>, request: OverviewRequest) -> Task {
    task(context, request, async |context, request| {
        let OverviewRequest(scope) = request;
        overview(context, scope).await
    })
}

pub fn times_of_threads(context: Rc<Context>, request: ThreadTimesRequest) -> Task {
    task(context, request, async |context, request| {
        let ThreadTimesRequest(range) = *request;
        thread_times(&context.trace, range).await
    })
}

pub fn waits(context: Rc<Context>, request: WaitQuery) -> Task {
    task(context, request, async |context, request| wait_analysis(context, *request).await)
}

pub fn wakeup(context: Rc<Context>, request: WakeupRequest) -> Task {
    task(context, request, async |context, request| {
        let WakeupRequest(id) = *request;
        wakeup_details(&context.trace, id)
    })
}

pub fn track_order(context: Rc<Context>, request: TrackOrderRequest) -> Task {
    task(context, request, async |context, request| {
        let TrackOrderRequest(idle_divisor) = *request;
        order_by_flows(context, idle_divisor).await
    })
}

pub fn critical_path(context: Rc<Context>, request: CriticalPathRequest) -> Task {
    task(context, request, async |context, request| {
        path_in(context, request.path_target, request.window, request.columns, &request.wait_overrides).await
    })
}

pub fn critical_path_breakdown(context: Rc<Context>, request: PathBreakdownRequest) -> Task {
    task(context, request, async |context, request| {
        path_breakdown(context, request.path_target, request.range, &request.wait_overrides).await
    })
}

pub fn color_legend(context: Rc<Context>, request: LegendRequest) -> Task {
    task(context, request, async |context, request| legend(context, &request.scope, &request.coloring).await)
}

pub fn busy_threads(context: Rc<Context>, request: ParallelismRequest) -> Task {
    task(context, request, async |context, request| parallelism(context, &request.workload, request.range).await)
}

pub fn flows_between_threads(context: Rc<Context>, request: FlowMatrixRequest) -> Task {
    task(context, request, async |context, request| {
        let FlowMatrixRequest(scope) = request;
        flow_matrix(context, scope).await
    })
}

pub fn jobs(context: Rc<Context>, request: JobsRequest) -> Task {
    task(context, request, async |context, request| selected_jobs(&context.trace, &request.scope, request.max_listed))
}

pub fn diff_of_sides(context: Rc<Context>, request: DiffRequest) -> Task {
    task(context, request, async |context, request| {
        let DiffRequest(query) = request;
        diff(context, query).await
    })
}

pub fn values_of_runs(context: Rc<Context>, request: RunsRequest) -> Task {
    task(context, request, async |context, request| runs(context, request).await)
}

pub fn gpu_ranks(context: Rc<Context>, request: RanksRequest) -> Task {
    task(context, request, async |context, request| {
        let RanksRequest(range) = *request;
        Rc::unwrap_or_clone(cached_ranks(context, range).await)
    })
}

pub fn call_graph_layout(context: Rc<Context>, request: CallGraphRequest) -> Task {
    task(context, request, async |context, request| call_graph(context, request).await)
}

pub fn launch(context: Rc<Context>, request: LaunchRequest) -> Task {
    task(context, request, async |context, request| launch_details(context, request.0).await)
}

pub fn table_of_requests(context: Rc<Context>, request: TableRequest) -> Task {
    task(context, request, async |context, request| request_page(context, request).await)
}

pub fn latency(context: Rc<Context>, request: LatencyRequest) -> Task {
    task(context, request, async |context, request| latencies(context, request).await)
}

pub fn screenshots(context: Rc<Context>, request: ScreenshotsRequest) -> Task {
    task(context, request, async |context, request| jpegs(&context.trace, &request.0))
}

pub fn html_contents(context: Rc<Context>, request: HtmlContentsRequest) -> Task {
    task(context, request, async |context, request| {
        let HtmlContentsRequest(inputs) = request;
        listing(&context.trace, inputs)
    })
}

pub fn html_plan(context: Rc<Context>, request: HtmlPlanRequest) -> Task {
    task(context, request, async |context, request| plan(&context.trace, &request.inputs, request.include))
}

pub fn sql_result(context: Rc<Context>, request: SqlRequest) -> Task {
    task(context, request, async |context, request| sql::query(context, request).await)
}

pub fn sql_csv(context: Rc<Context>, request: SqlCsvRequest) -> Task {
    task(context, request, async |context, request| Ok(result_csv(&sql::query(context, &request.0).await?)))
}

pub fn sql_schema(context: Rc<Context>, request: SchemaRequest) -> Task {
    task(context, request, async |context, _| sql::schema(context).await)
}
