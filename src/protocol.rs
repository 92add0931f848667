//! The closed set of messages between the page and its worker. Both come from one build, so the bytes that
//! carry them have no version and are never stored.

use serde::{Deserialize, Serialize, de::DeserializeOwned};

use crate::{
    analysis::{
        AggregateQuery, Coloring, Completions, Diff, Direction, EventDetails, EventLocator, EventSummary,
        ExpressionRole, Flame, FlameRequest, FlowMatrix, Histogram, Legend, Overview, Parallelism, ParseError,
        PathBreakdown, PathSegment, PathTarget, QueryError, Ranks, Scope, SearchAnchor, SearchQuery, SelectedJobs,
        SelectedRow, TablePage, TableRequest, ThreadTimes, TraceInfo, UncountedTime, WaitAnalysis, WaitQuery,
        WakeupDetails, Workload,
    },
    excerpt::{ChromeJsonRequest, ExportError},
    html_export::{HtmlContents, HtmlPlan, Include, ListedFile},
    import::{InputMeta, Repack},
    model::{EventId, FileSettings, Interval, SymbolOptions, TrackId, Window},
    scene::{Derived, Scene, SceneRequest},
};

#[derive(Debug, Serialize, Deserialize)]
pub enum ToWorker {
    /// Beside it travel the files, and then a port to each helper. Reading stops after about `max_text_bytes` bytes of text.
    Load {
        files: Vec<InputMeta>,
        max_text_bytes: u64,
    },
    /// Read chunks for the worker at the other end of the port that travels beside this.
    Help,
    Request {
        request_id: u32,
        request: Box<AnyRequest>,
    },
    /// Beside it travel three lists: files that the trace may refer to, each after its path; the traces to add; and a
    /// port to each helper. The response is an [`UpdatedTrace`].
    UpdateTrace {
        request_id: u32,
        revision: TraceUpdate,
    },
    /// Beside it travels an archive. The response is a [`Repacked`].
    Repack {
        request_id: u32,
        what: Repack,
    },
    /// Stop adding traces.
    Cancel,
    /// The response is no longer wanted.
    CancelRequest {
        request_id: u32,
    },
}

#[derive(Debug, Serialize, Deserialize)]
pub enum ToPage {
    Progress(LoadProgress),
    /// Until the next trace info, requests are answered about a preview of what has been read.
    Preview(TraceInfo),
    /// The helpers have nothing more to do.
    Read,
    /// With why some of the files were left out.
    Loaded(Result<(TraceInfo, Option<String>), String>),
    /// The encoded [`Request::Response`] travels beside this message.
    Response {
        request_id: u32,
    },
    /// The code for the response could not be fetched.
    NoResponse {
        request_id: u32,
    },
}

#[derive(Debug, Serialize, Deserialize)]
pub struct TraceUpdate {
    pub symbol_options: SymbolOptions,
    /// Each at the index of its file's id. A file beyond the end is removed.
    pub file_settings: Vec<FileSettings>,
    pub added: Vec<InputMeta>,
    /// If any are added, the files that were the baseline go.
    pub replaces_baseline: bool,
}

/// The trace once it is changed. Ids of events, and of tracks if its files differ, mean nothing any more.
#[derive(Debug, Serialize, Deserialize)]
pub struct UpdatedTrace {
    pub trace_info: TraceInfo,
    /// How many of the files it has read and refers to.
    pub taken: u32,
    /// Why some could not be read.
    pub warning: Option<String>,
}

/// A tar archive, or why there is none.
pub type Repacked = Result<serde_bytes::ByteBuf, String>;

/// The two differ if the file is compressed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct LoadProgress {
    pub file_bytes: u64,
    pub text_bytes: u64,
}

/// Ties a request to the type of its response.
pub trait Request: Into<AnyRequest> {
    type Response: Serialize + DeserializeOwned;
}

macro_rules! requests {
    ($($variant:ident($question:ty) -> $answer:ty,)*) => {
        #[derive(Debug, Serialize, Deserialize)]
        pub enum AnyRequest {
            $($variant($question),)*
        }
        $(
            impl From<$question> for AnyRequest {
                fn from(request: $question) -> Self {
                    Self::$variant(request)
                }
            }
            impl Request for $question {
                type Response = $answer;
            }
        )*
    };
}

requests! {
    Scene(SceneRequest) -> Scene,
    Summary(EventSummaryRequest) -> Option<(EventSummary, Vec<(String, String)>)>,
    Details(EventDetailsRequest) -> Option<EventDetails>,
    FirstIn(FirstEventRequest) -> Option<EventId>,
    List(TableRequest) -> Result<TablePage, QueryError>,
    Csv(CsvRequest) -> Result<String, QueryError>,
    Flame(FlameRequest) -> Result<Flame, QueryError>,
    Histogram(HistogramRequest) -> Result<Option<Histogram>, QueryError>,
    Check(CheckRequest) -> (Option<ParseError>, Completions),
    Prepare(PrepareRequest) -> (),
    CountMatches(CountMatchesRequest) -> u64,
    NextMatch(NextMatchRequest) -> Option<(EventDetails, u64)>,
    Find(EventLocator) -> Option<EventDetails>,
    Excerpt(ChromeJsonRequest) -> Result<String, ExportError>,
    HtmlListing(HtmlContentsRequest) -> HtmlContents,
    HtmlPlan(HtmlPlanRequest) -> HtmlPlan,
    Threads(ThreadTimesRequest) -> Vec<ThreadTimes>,
    Blame(WaitQuery) -> Option<WaitAnalysis>,
    Wakeup(WakeupRequest) -> Option<WakeupDetails>,
    Order(TrackOrderRequest) -> Vec<TrackId>,
    Path(CriticalPathRequest) -> Vec<PathSegment>,
    Shares(PathBreakdownRequest) -> PathBreakdown,
    Uncounted(UncountedTimeRequest) -> UncountedTime,
    Overview(OverviewRequest) -> Result<Overview, QueryError>,
    Legend(LegendRequest) -> Result<Legend, QueryError>,
    Parallelism(ParallelismRequest) -> Result<Parallelism, QueryError>,
    Passed(FlowMatrixRequest) -> FlowMatrix,
    Jobs(JobsRequest) -> SelectedJobs,
    Changes(DiffRequest) -> Result<Diff, QueryError>,
    Ranks(RanksRequest) -> Ranks,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct DiffRequest(pub AggregateQuery);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RanksRequest(pub Option<Interval>);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LegendRequest(pub Scope, pub Coloring);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ParallelismRequest(pub Workload, pub Option<Interval>);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FlowMatrixRequest(pub Scope);

/// With how many are wanted whole.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct JobsRequest(pub Scope, pub usize);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct OverviewRequest(pub Scope);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ThreadTimesRequest(pub Option<Interval>);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct WakeupRequest(pub EventId);

/// Of the critical path to a goal, within a range.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PathBreakdownRequest {
    pub path_target: PathTarget,
    pub range: Option<Interval>,
    pub wait_overrides: Vec<(String, bool)>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct UncountedTimeRequest {
    pub wait_overrides: Vec<(String, bool)>,
}

/// Of the summary view with this many parts, or of all threads.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TrackOrderRequest(pub Option<u32>);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CriticalPathRequest {
    pub path_target: PathTarget,
    pub window: Window,
    pub columns: u32,
    pub wait_overrides: Vec<(String, bool)>,
}

/// The response has the event's key args too.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct EventSummaryRequest(pub EventId);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct EventDetailsRequest(pub EventId);

/// The first event of the first of these rows that has any in its interval.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FirstEventRequest(pub Vec<(TrackId, u32, Interval)>);

/// All the rows, whichever the request names.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CsvRequest(pub TableRequest);

/// It holds the inputs.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct HtmlContentsRequest(pub Vec<ListedFile>);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct HtmlPlanRequest {
    pub inputs: Vec<ListedFile>,
    pub include: Include,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct HistogramRequest(pub AggregateQuery, pub SelectedRow);

/// An expression that is being typed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CheckRequest {
    pub text: String,
    /// In bytes.
    pub caret: usize,
    pub role: ExpressionRole,
    pub definitions: Vec<String>,
}

/// Works out what a scene with this search and this scope dims, and what it derives, so that no scene has to wait for that.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct PrepareRequest(pub Option<SearchQuery>, pub Option<Scope>, pub Derived);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CountMatchesRequest(pub SearchQuery);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct NextMatchRequest {
    pub query: SearchQuery,
    pub anchor: SearchAnchor,
    pub direction: Direction,
}

/// A plain list would have its growing inlined at each field of each message.
struct Output(Vec<u8>);

impl postcard::ser_flavors::Flavor for Output {
    type Output = Vec<u8>;

    #[inline(never)]
    fn try_extend(&mut self, bytes: &[u8]) -> postcard::Result<()> {
        self.0.extend_from_slice(bytes);
        Ok(())
    }

    fn try_push(&mut self, byte: u8) -> postcard::Result<()> {
        self.try_extend(&[byte])
    }

    fn finalize(self) -> postcard::Result<Vec<u8>> {
        Ok(self.0)
    }
}

/// The same for reading, where the loop over the bytes of each number would be unrolled too.
struct Input<'a>(&'a [u8]);

impl<'a> postcard::de_flavors::Flavor<'a> for Input<'a> {
    type Remainder = ();
    type Source = &'a [u8];

    #[inline(never)]
    fn pop(&mut self) -> postcard::Result<u8> {
        self.0.split_off_first().copied().ok_or(postcard::Error::DeserializeUnexpectedEnd)
    }

    fn size_hint(&self) -> Option<usize> {
        Some(self.0.len())
    }

    #[inline(never)]
    fn try_take_n(&mut self, len: usize) -> postcard::Result<&'a [u8]> {
        self.0.split_off(..len).ok_or(postcard::Error::DeserializeUnexpectedEnd)
    }

    fn finalize(self) -> postcard::Result<()> {
        Ok(())
    }
}

pub fn encode(message: &impl Serialize) -> Vec<u8> {
    postcard::serialize_with_flavor(message, Output(Vec::new())).expect("every message can be encoded")
}

pub fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Option<T> {
    T::deserialize(&mut postcard::Deserializer::from_flavor(Input(bytes))).ok()
}
