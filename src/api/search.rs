//! The search for events by text.

use serde::{Deserialize, Serialize};

use crate::{query::Function, trace::EventId};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct SearchQuery {
    pub text: String,
    pub mode: SearchMode,
}

impl From<Function> for SearchQuery {
    fn from(Function { name, location: place }: Function) -> Self {
        Self { text: name, mode: place.map_or(SearchMode::WholeName, |place| SearchMode::Function(place.declared_at)) }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum SearchMode {
    /// The name holds the text, in any case.
    #[default]
    InName,
    /// The name, the category or the args do.
    Anywhere,
    /// The name is the text.
    WholeName,
    /// Likewise, and the function starts at this line and column.
    Function((u32, u32)),
    /// The slice never ended, whatever the text.
    Unfinished,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Direction {
    Forward,
    Backward,
}

/// Where stepping starts.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum SearchAnchor {
    Event(EventId),
    Time(i64),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CountMatchesRequest(pub SearchQuery);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct NextMatchRequest {
    pub query: SearchQuery,
    pub anchor: SearchAnchor,
    pub direction: Direction,
}
