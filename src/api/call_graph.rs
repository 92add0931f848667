//! The heaviest functions as boxes, and the calls between them as arrows. Places are in pixels.

use serde::{Deserialize, Serialize};

use crate::{
    query::{AggregateQuery, Function, RowKey},
    trace::Unit,
};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CallGraphRequest {
    pub query: AggregateQuery,
    /// Keeps only what leads to this function, and what it leads to.
    pub around: Option<Function>,
    pub max_boxes: u32,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FunctionBox {
    pub row_key: RowKey,
    /// Its name, shortened to fit.
    pub label: String,
    pub self_weight: f64,
    pub total: f64,
    pub center: [f32; 2],
    pub size: [f32; 2],
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CallArrow {
    /// Places among the boxes.
    pub caller: u32,
    pub callee: u32,
    pub weight: f64,
    /// It passes through functions that have no box.
    pub is_indirect: bool,
    pub points: Vec<[f32; 2]>,
    pub label_center: [f32; 2],
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CallGraphLayout {
    /// The largest total first.
    pub boxes: Vec<FunctionBox>,
    pub arrows: Vec<CallArrow>,
    pub unit: Unit,
    pub whole: f64,
    /// How many functions have any weight.
    pub functions: u32,
    pub size: [f32; 2],
}
