//! The diagnosis of a trace: what is slow, by how much, and where the evidence is.

use serde::{Deserialize, Serialize};

use crate::{
    events::EventLocator,
    query::{Comparison, RowKey},
    trace::{Interval, TrackId, Unit},
};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct FindingsRequest {
    pub range: Option<Interval>,
    /// If it leaves several sides, the findings are the regressions.
    pub comparison: Comparison,
    /// Names, and whether the user says that they wait.
    pub wait_overrides: Vec<(String, bool)>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Findings {
    /// The most important first.
    pub list: Vec<Finding>,
    /// The rules that apply to this kind of trace.
    pub checks: Vec<Check>,
    pub top: Option<TopFunctions>,
    /// What the findings' shares are of, such as "the run".
    pub share_of: String,
    /// The time in which no thread is busy, if that is most of it.
    pub idle: Option<i64>,
}

impl Findings {
    /// How many a first look at them should have.
    pub const SHOWN: usize = 5;
}

macro_rules! rules {
    ($($rule:ident = $id:literal, $title:literal,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
        pub enum Rule {
            $($rule,)*
        }

        impl Rule {
            /// Public API: do not rename.
            pub fn id(self) -> &'static str {
                match self {
                    $(Self::$rule => $id,)*
                }
            }

            pub fn title(self) -> &'static str {
                match self {
                    $(Self::$rule => $title,)*
                }
            }
        }
    };
}

rules! {
    UnreliableRecording = "unreliable-recording", "Unreliable recording",
    Regression = "regression", "Regression",
    HotSpot = "hot-spot", "Hot spot",
    BlockingCall = "blocking-call", "Blocking call",
    SerialStretch = "serial-stretch", "Serial stretch",
    LockContention = "lock-contention", "Lock contention",
    CpuContention = "cpu-contention", "CPU contention",
    RuntimePauses = "runtime-pauses", "Runtime pauses",
    RepeatedWork = "repeated-work", "Repeated work",
    Outlier = "outlier", "Outlier",
    Growth = "growth", "Growth",
    LongTask = "long-task", "Long task",
    ForcedLayout = "forced-layout", "Forced layout",
    IdleDevice = "idle-device", "Idle GPU",
    LaunchBound = "launch-bound", "Launch overhead",
    ExposedTransfer = "exposed-transfer", "Exposed transfer",
    Straggler = "straggler", "Straggler",
    RepeatedCalls = "repeated-calls", "Repeated calls",
    SerialCalls = "serial-calls", "Serial calls",
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Finding {
    pub rule: Rule,
    /// One line, with a name and a figure.
    pub title: String,
    /// More figures, and what to try.
    pub text: String,
    /// The most elapsed time that a fix could gain. The costs of two findings cannot be added up.
    pub cost: Option<i64>,
    /// The part of the run that is at stake, from 0 to 1. It is zero if that is not known.
    pub share: f64,
    /// The titles of other findings that describe the same time.
    pub merged: Vec<String>,
    pub evidence: Evidence,
}

impl Finding {
    /// In characters.
    pub const MAX_TEXT_LEN: usize = 400;
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Evidence {
    pub kind: EvidenceKind,
    /// The time to zoom to.
    pub interval: Option<Interval>,
    /// The track and the row to scroll to.
    pub place: Option<(TrackId, u32)>,
    /// The event to select.
    pub event: Option<EventLocator>,
}

impl From<EvidenceKind> for Evidence {
    fn from(kind: EvidenceKind) -> Self {
        Self { kind, interval: None, place: None, event: None }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum EvidenceKind {
    Diagnostics,
    /// A table in a metric, with an optional filter and grouping.
    Table {
        metric: String,
        filter: String,
        by: String,
        row: Option<RowKey>,
    },
    /// The callers and the callees of a function.
    Calls {
        metric: String,
        function: RowKey,
    },
    Waits(TrackId),
    Parallelism,
    /// The details of the selected event.
    Event,
    Diff(RowKey),
    Devices,
    /// Of one request, or of two that are compared, by their numbers.
    Waterfall(Vec<u32>),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Check {
    pub rule: Rule,
    /// If the rule could not be checked, what to record so that it can.
    pub needs: Option<String>,
}

/// The functions with the most self weight in the trace's default metric.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TopFunctions {
    pub metric: String,
    /// Another grouping, if the metric has no functions.
    pub by: String,
    pub unit: Unit,
    pub total: f64,
    pub rows: Vec<(RowKey, f64)>,
}
