//! Exports: a trace in another format, and the files of an HTML page.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

use crate::{
    query::{AggregateQuery, QueryError, Scope, TimeKind, TimeKinds},
    trace::{Interval, TraceSummary, TrackId},
};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum ExportRequest {
    TraceEvents(ChromeJsonRequest),
    Stacks(StackFormat, AggregateQuery),
    /// The tables of the whole trace. The text, if any, stands for the file's name in rows and paths.
    Parquet(Option<String>),
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum StackFormat {
    Pprof,
    Folded,
}

impl ExportRequest {
    /// Idle time and waits stay, since the reader can filter them. Time that would count twice does not.
    pub fn stacks(format: StackFormat, scope: Scope, metric: &str, summary: &TraceSummary) -> Self {
        let others = summary.metrics.iter().map(|other| &*other.name).filter(|&other| other != metric);
        let metrics = [metric].into_iter().chain(others.filter(|_| format == StackFormat::Pprof));
        let excluded = TimeKinds::ALL.without(TimeKind::Idle).without(TimeKind::Wait);
        let metrics = metrics.map(String::from).collect();
        Self::Stacks(format, AggregateQuery { scope, metrics, excluded, ..AggregateQuery::default() })
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ChromeJsonRequest {
    /// Slices are clipped to it.
    pub range: Interval,
    pub tracks: Vec<TrackId>,
    /// The events that it filters out are left out. Its own range and tracks are ignored.
    pub scope: Scope,
}

impl ChromeJsonRequest {
    pub fn filter(&self) -> Option<Scope> {
        let scope = Scope { tracks: Vec::new(), groups_off: Vec::new(), ..self.scope.clone() }.for_dimming()?;
        Some(Scope { range: Some(self.range), tracks: self.tracks.clone(), ..scope })
    }

    /// A filter keeps only slices, instants and samples.
    pub fn is_filtered(&self) -> bool {
        self.filter().is_some()
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, thiserror::Error)]
pub enum ExportError {
    #[error("{0}")]
    Failed(String),
    #[error("No stack has any {0} here. Choose another metric, range or filter.")]
    NoStacks(String),
    #[error("There are no events in this range of these tracks, or the filter leaves none.")]
    Empty,
    #[error(transparent)]
    Refused(#[from] QueryError),
}

impl From<std::io::Error> for ExportError {
    fn from(error: std::io::Error) -> Self {
        Self::Failed(error.to_string())
    }
}

/// Which of the program's own files go in.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Include {
    pub binaries: bool,
    pub sources: bool,
}

/// A file as it was opened. A file's `input` is an index into a list of these.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ListedFile {
    pub name: String,
    pub size: u64,
}

/// What a page holds, or can hold, for the user to read before saving.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct HtmlContents {
    pub traces: Vec<ListedFile>,
    pub binaries: Vec<ListedFile>,
    pub sources: Vec<ListedFile>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct HtmlPlan {
    /// By input. An input that is not here goes in as it is, if it has a file that is on.
    pub repacks: BTreeMap<u32, Repack>,
    /// They were added to the open trace, and the page adds them again.
    pub program: Vec<NamedBytes>,
}

/// What to keep of a file.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Repack {
    /// The archive is one recording, such as a gprofng experiment.
    Recording { paths: Vec<String>, added: Vec<NamedBytes> },
    /// Its traces are opened one by one. Those that share a path are in the archive's order.
    Traces(Vec<ArchivedTrace>),
    /// It is one trace, without the text at these places.
    Redacted(Vec<std::ops::Range<u64>>),
    /// It is a database, with only the rows that its trace is made of.
    ReadRows,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct NamedBytes {
    pub path: String,
    pub bytes: ByteBuf,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ArchivedTrace {
    /// It goes through any inner archives as through folders, which they become.
    pub path: String,
    pub is_kept: bool,
    /// If it is a recording's archive itself.
    pub repack: Option<Repack>,
}

/// It holds the inputs.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct HtmlContentsRequest(pub Vec<ListedFile>);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct HtmlPlanRequest {
    pub inputs: Vec<ListedFile>,
    pub include: Include,
}
