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
    /// The file travels beside this message.
    Load,
    Ask {
        ticket: u32,
        question: AnyQuestion,
    },
}

#[derive(Debug, Serialize, Deserialize)]
pub enum ToPage {
    /// Bytes of the file read so far.
    Progress(u64),
    Loaded(Result<Outline, String>),
    /// The encoded [`Question::Answer`] travels beside this message.
    Answer {
        ticket: u32,
    },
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
