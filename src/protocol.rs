//! The closed set of messages between the page and its worker. Both come from one build, so the bytes that
//! carry them have no version and are never stored.

use serde::{Deserialize, Serialize, de::DeserializeOwned};

use crate::{
    analysis::{
        Anchor, Blame, Brief, Changes, Chosen, Coloring, Completions, Details, Direction, Fault, Flame, FlameRequest,
        Goal, Histogram, Inquiry, Leg, Legend, Lens, ListPart, ListRequest, Outline, Overview, Parallelism, Passed,
        Pick, Query, Ranks, Refusal, Role, Shares, Story, ThreadTimes, Uncounted, Waiter, Whereabouts, Workload,
    },
    excerpt::{Excerpt, ExcerptError},
    html_export::{Include, ListedFile, Listing, Plan},
    import::{Given, Repack},
    model::{EventId, Interval, Placement, Presentation, TrackId, Window},
    scene::{Derived, Scene, SceneRequest},
};

#[derive(Debug, Serialize, Deserialize)]
pub enum ToWorker {
    /// Beside it travel the files, and then a port to each helper. Reading stops after about `most_text` bytes of text.
    Load {
        files: Vec<Given>,
        most_text: u64,
    },
    /// Read pieces for the worker at the other end of the port that travels beside this.
    Help,
    Ask {
        ticket: u32,
        question: Box<AnyQuestion>,
    },
    /// Beside it travel three lists: files that the trace may refer to, each after its path; the traces to add; and a
    /// port to each helper. The answer is a [`Revised`].
    Revise {
        ticket: u32,
        revision: Revision,
    },
    /// Beside it travels an archive. The answer is a [`Repacked`].
    Repack {
        ticket: u32,
        what: Repack,
    },
    /// Stop adding traces.
    Cancel,
    /// The answer is no longer wanted.
    Forget {
        ticket: u32,
    },
}

#[derive(Debug, Serialize, Deserialize)]
pub enum ToPage {
    Progress(LoadProgress),
    /// Until the next outline, questions are answered about a sketch of what has been read.
    Preview(Outline),
    /// The helpers have nothing more to do.
    Read,
    /// With why some of the files were left out.
    Loaded(Result<(Outline, Option<String>), String>),
    /// The encoded [`Question::Answer`] travels beside this message.
    Answer {
        ticket: u32,
    },
    /// The code for the answer could not be fetched.
    NoAnswer {
        ticket: u32,
    },
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Revision {
    pub presentation: Presentation,
    /// Each at the index of its member's id. A member beyond the end is removed.
    pub placements: Vec<Placement>,
    pub added: Vec<Given>,
    /// If any are added, the files that were the baseline go.
    pub replaces_baseline: bool,
}

/// The trace once it is changed. Ids of events, and of tracks if its members differ, mean nothing any more.
#[derive(Debug, Serialize, Deserialize)]
pub struct Revised {
    pub outline: Outline,
    /// How many of the files it has read and refers to.
    pub taken: u32,
    /// Why some could not be read.
    pub complaint: Option<String>,
}

/// A tar archive, or why there is none.
pub type Repacked = Result<serde_bytes::ByteBuf, String>;

/// The two differ if the file is compressed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct LoadProgress {
    pub file_bytes: u64,
    pub text_bytes: u64,
}

/// Ties a question to the type of its answer.
pub trait Question: Into<AnyQuestion> {
    type Answer: Serialize + DeserializeOwned;
}

macro_rules! questions {
    ($($variant:ident($question:ty) -> $answer:ty,)*) => {
        #[derive(Debug, Serialize, Deserialize)]
        pub enum AnyQuestion {
            $($variant($question),)*
        }
        $(
            impl From<$question> for AnyQuestion {
                fn from(question: $question) -> Self {
                    Self::$variant(question)
                }
            }
            impl Question for $question {
                type Answer = $answer;
            }
        )*
    };
}

questions! {
    Scene(SceneRequest) -> Scene,
    Brief(BriefOf) -> Option<(Brief, Vec<(String, String)>)>,
    Details(DetailsOf) -> Option<Details>,
    FirstIn(FirstIn) -> Option<EventId>,
    List(ListRequest) -> Result<ListPart, Refusal>,
    Csv(CsvOf) -> Result<String, Refusal>,
    Flame(FlameRequest) -> Result<Flame, Refusal>,
    Histogram(HistogramOf) -> Result<Option<Histogram>, Refusal>,
    Check(Check) -> (Option<Fault>, Completions),
    Prepare(Prepare) -> (),
    CountMatches(CountMatches) -> u64,
    NextMatch(NextMatch) -> Option<(Details, u64)>,
    Find(Whereabouts) -> Option<Details>,
    Excerpt(Excerpt) -> Result<String, ExcerptError>,
    HtmlListing(HtmlListing) -> Listing,
    HtmlPlan(HtmlPlan) -> Plan,
    Threads(ThreadsIn) -> Vec<ThreadTimes>,
    Blame(Waiter) -> Option<Blame>,
    Story(StoryOf) -> Option<Story>,
    Order(OrderByLinks) -> Vec<TrackId>,
    Path(PathIn) -> Vec<Leg>,
    Shares(SharesOf) -> Shares,
    Uncounted(UncountedTime) -> Uncounted,
    Overview(OverviewOf) -> Result<Overview, Refusal>,
    Legend(LegendOf) -> Result<Legend, Refusal>,
    Parallelism(ParallelismOf) -> Result<Parallelism, Refusal>,
    Passed(PassedIn) -> Passed,
    Episodes(EpisodesIn) -> Chosen,
    Changes(ChangesIn) -> Result<Changes, Refusal>,
    Ranks(RanksIn) -> Ranks,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ChangesIn(pub Inquiry);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RanksIn(pub Option<Interval>);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LegendOf(pub Lens, pub Coloring);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ParallelismOf(pub Workload, pub Option<Interval>);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PassedIn(pub Lens);

/// With how many are wanted whole.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct EpisodesIn(pub Lens, pub usize);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct OverviewOf(pub Lens);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ThreadsIn(pub Option<Interval>);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct StoryOf(pub EventId);

/// Of the critical path to a goal, within a range.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SharesOf {
    pub goal: Goal,
    pub range: Option<Interval>,
    pub said_to_wait: Vec<(String, bool)>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct UncountedTime {
    pub said_to_wait: Vec<(String, bool)>,
}

/// Of the summary view with this many parts, or of all threads.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct OrderByLinks(pub Option<u32>);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PathIn {
    pub goal: Goal,
    pub window: Window,
    pub columns: u32,
    pub said_to_wait: Vec<(String, bool)>,
}

/// The answer has the event's gist too.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct BriefOf(pub EventId);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct DetailsOf(pub EventId);

/// The first event of the first of these rows that has any in its interval.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FirstIn(pub Vec<(TrackId, u32, Interval)>);

/// All the rows, whichever the request names.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CsvOf(pub ListRequest);

/// It holds the lots.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct HtmlListing(pub Vec<ListedFile>);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct HtmlPlan {
    pub lots: Vec<ListedFile>,
    pub include: Include,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct HistogramOf(pub Inquiry, pub Pick);

/// An expression that is being typed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Check {
    pub text: String,
    /// In bytes.
    pub caret: usize,
    pub role: Role,
    pub definitions: Vec<String>,
}

/// Works out what a scene with this search and this lens dims, and what it derives, so that no scene has to wait for that.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Prepare(pub Option<Query>, pub Option<Lens>, pub Derived);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CountMatches(pub Query);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct NextMatch {
    pub query: Query,
    pub anchor: Anchor,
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
