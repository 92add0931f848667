//! Parts that several panels have.

pub mod bar;
pub mod breadcrumbs;
pub mod columns;
mod comparison;
pub mod counting;
pub mod grouping;
pub mod histogram;
mod libraries;
pub mod list;
pub mod list_rows;
mod list_view;
pub mod marks;
pub mod ranking;
pub mod response;
pub mod schedule_legend;
pub mod stack;
mod symbol_options;
