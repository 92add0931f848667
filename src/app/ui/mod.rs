//! Controls that any feature can use.

pub mod commands;
pub mod expression;
pub mod icons;
pub mod names;
pub mod painting;
pub mod pen;
pub mod popup;
pub mod splitter;
pub mod widgets;
