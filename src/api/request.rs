//! The list of requests, each with the type of its response.

use serde::{Deserialize, Serialize, de::DeserializeOwned};

use crate::{
    call_graph::{CallGraphLayout, CallGraphRequest},
    diff::{Diff, DiffRequest, Runs, RunsRequest},
    events::{
        EventDetails, EventDetailsRequest, EventLocator, EventSummary, EventSummaryRequest, FirstEventRequest,
        ScreenshotsRequest,
    },
    export::{HtmlContents, HtmlContentsRequest, HtmlPlan, HtmlPlanRequest},
    expr::{CheckRequest, Completions, ParseError},
    findings::{Findings, FindingsRequest},
    flame::{Flame, FlameRequest},
    flows::{
        CriticalPathRequest, FlowMatrix, FlowMatrixRequest, PathBreakdown, PathBreakdownRequest, PathSegment,
        TrackOrderRequest,
    },
    gpu::{LaunchDetails, LaunchRequest, Ranks, RanksRequest},
    histogram::{Distribution, Histogram, HistogramRequest},
    jobs::{JobsRequest, SelectedJobs},
    legend::{Legend, LegendRequest},
    overview::{Overview, OverviewRequest},
    parallelism::{Parallelism, ParallelismRequest},
    query::QueryError,
    requests::LatencyRequest,
    scene::{PrepareRequest, Scene, SceneRequest},
    search::{CountMatchesRequest, NextMatchRequest},
    sql::{Schema, SchemaRequest, SqlCsvRequest, SqlError, SqlRequest, SqlResult},
    table::{CsvRequest, TablePage, TableRequest},
    trace::{EventId, TrackId},
    uncounted::{UncountedTime, UncountedTimeRequest},
    waits::{ThreadTimes, ThreadTimesRequest, WaitAnalysis, WaitQuery, WakeupDetails, WakeupRequest},
};

/// Ties a request to the type of its response.
pub trait Request: Into<AnyRequest> {
    type Response: Serialize + DeserializeOwned;
}

macro_rules! requests {
    ($($variant:ident($request:ident) -> $response:ty,)*) => {
        #[derive(Debug, Serialize, Deserialize)]
        pub enum AnyRequest {
            $($variant($request),)*
        }

        /// The type of each variant's request, under the variant's name.
        pub mod request_types {
            $(pub type $variant = super::$request;)*
        }

        $(
            impl From<$request> for AnyRequest {
                fn from(request: $request) -> Self {
                    Self::$variant(request)
                }
            }
            impl Request for $request {
                type Response = $response;
            }
        )*
    };
}

requests! {
    Scene(SceneRequest) -> Scene,
    EventSummary(EventSummaryRequest) -> Option<(EventSummary, Vec<(String, String)>)>,
    EventDetails(EventDetailsRequest) -> Option<EventDetails>,
    FirstEvent(FirstEventRequest) -> Option<EventId>,
    Table(TableRequest) -> Result<TablePage, QueryError>,
    Csv(CsvRequest) -> Result<String, QueryError>,
    Flame(FlameRequest) -> Result<Flame, QueryError>,
    Histogram(HistogramRequest) -> Result<Option<Histogram>, QueryError>,
    Check(CheckRequest) -> (Option<ParseError>, Completions),
    Prepare(PrepareRequest) -> Option<Vec<TrackId>>,
    CountMatches(CountMatchesRequest) -> u64,
    NextMatch(NextMatchRequest) -> Option<(EventDetails, u64)>,
    LocateEvent(EventLocator) -> Option<EventDetails>,
    HtmlContents(HtmlContentsRequest) -> HtmlContents,
    HtmlPlan(HtmlPlanRequest) -> HtmlPlan,
    ThreadTimes(ThreadTimesRequest) -> Vec<ThreadTimes>,
    WaitAnalysis(WaitQuery) -> Option<WaitAnalysis>,
    Wakeup(WakeupRequest) -> Option<WakeupDetails>,
    TrackOrder(TrackOrderRequest) -> Vec<TrackId>,
    CriticalPath(CriticalPathRequest) -> Vec<PathSegment>,
    PathBreakdown(PathBreakdownRequest) -> PathBreakdown,
    UncountedTime(UncountedTimeRequest) -> UncountedTime,
    Overview(OverviewRequest) -> Result<Overview, QueryError>,
    Legend(LegendRequest) -> Result<Legend, QueryError>,
    Parallelism(ParallelismRequest) -> Result<Parallelism, QueryError>,
    FlowMatrix(FlowMatrixRequest) -> FlowMatrix,
    Jobs(JobsRequest) -> SelectedJobs,
    Diff(DiffRequest) -> Result<Diff, QueryError>,
    Runs(RunsRequest) -> Result<Runs, QueryError>,
    Ranks(RanksRequest) -> Ranks,
    Findings(FindingsRequest) -> Findings,
    Launch(LaunchRequest) -> LaunchDetails,
    CallGraph(CallGraphRequest) -> Result<CallGraphLayout, QueryError>,
    Latency(LatencyRequest) -> Distribution,
    Screenshots(ScreenshotsRequest) -> Vec<String>,
    Sql(SqlRequest) -> Result<SqlResult, SqlError>,
    SqlCsv(SqlCsvRequest) -> Result<String, SqlError>,
    SqlSchema(SchemaRequest) -> Schema,
}
