//! The closed set of messages between the page and its worker. Both come from one build, so the bytes that
//! carry them have no version and are never stored.

use std::ops::Range;

use serde::{Deserialize, Serialize, de::DeserializeOwned};

use crate::{
    analysis::{Anchor, Brief, Details, Direction, Order, Outline, Query, TableRow},
    model::{EventId, Interval},
    scene::{Scene, SceneRequest},
};

#[derive(Debug, Serialize, Deserialize)]
pub enum ToWorker {
    /// Beside it travel the file and a port to each helper. Reading stops after about `most_text` bytes of text.
    Load {
        most_text: u64,
    },
    /// Read pieces for the worker at the other end of the port that travels beside this.
    Help,
    Ask {
        ticket: u32,
        question: AnyQuestion,
    },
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
    Loaded(Result<Outline, String>),
    /// The encoded [`Question::Answer`] travels beside this message.
    Answer {
        ticket: u32,
    },
}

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
    Brief(BriefOf) -> Option<Brief>,
    Details(DetailsOf) -> Option<Details>,
    Table(TableRequest) -> TablePart,
    CountMatches(CountMatches) -> u64,
    NextMatch(NextMatch) -> Option<(Details, u64)>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct BriefOf(pub EventId);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct DetailsOf(pub EventId);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TableRequest {
    pub range: Option<Interval>,
    pub order: Order,
    pub rows: Range<u32>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct TablePart {
    pub first_row: u32,
    pub rows: Vec<TableRow>,
    pub row_count: u32,
    pub busy: f64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CountMatches(pub Query);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct NextMatch {
    pub query: Query,
    pub anchor: Anchor,
    pub direction: Direction,
}

pub fn encode(message: &impl Serialize) -> Vec<u8> {
    postcard::to_allocvec(message).expect("every message can be encoded")
}

pub fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Option<T> {
    postcard::from_bytes(bytes).ok()
}
