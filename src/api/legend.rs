//! The colours of the timeline, and what they stand for.

use serde::{Deserialize, Serialize};

use crate::{
    query::{AggregateQuery, Scope},
    trace::{Color, Unit},
};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Coloring {
    /// A grouping: empty for names, `category`, or an expression.
    pub by: String,
    /// The groups that take the most time get the colours that differ most. Otherwise a group's text decides.
    pub is_adaptive: bool,
    /// The user's own. The first whose pattern fits a group's text wins.
    pub rules: Vec<ColorRule>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ColorRule {
    /// A star is any text, unless a backslash is before it.
    pub pattern: String,
    pub rgb: [u8; 3],
}

impl Coloring {
    pub fn query(&self, scope: Scope) -> AggregateQuery {
        AggregateQuery {
            scope,
            by: if self.by.is_empty() { "name".into() } else { self.by.clone() },
            ..AggregateQuery::default()
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LegendRequest {
    pub scope: Scope,
    pub coloring: Coloring,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Legend {
    /// Those at work first, and then the most first.
    pub entries: Vec<LegendEntry>,
    /// How many more there are, their slices, and their self.
    pub rest: (u32, u64, f64),
    /// How many slices are steps of the program.
    pub steps: u64,
    /// None if it counts no slices.
    pub unit_of_samples: Option<Unit>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LegendEntry {
    pub name: String,
    /// A filter that keeps its events.
    pub test: String,
    pub color: Color,
    pub is_pale: bool,
    pub count: u64,
    pub total: f64,
    pub self_weight: f64,
}
