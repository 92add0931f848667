//! A module for each panel, and the one list of them.

mod build;
mod call_graph;
mod callers;
mod diff;
mod events;
mod files;
pub mod flame;
mod gpus;
mod import_log;
mod jobs;
mod legend;
mod overview;
mod parallelism;
mod path;
mod requests;
mod selection;
mod source;
mod sql;
mod summary;
mod table;
mod tree;
mod waits;
mod waterfall;

use api::protocol::ModuleLoadError;
use leptos::prelude::*;
use view::{panel::Panel, summary::thread_count};

use crate::{
    platform::modules::in_module,
    state::{derived::is_comparing, session::Session, stores::Stores, view::ViewSignals},
};

/// It is given whether the panel is shown.
pub type MakePanel = fn(Stores, Signal<bool>) -> AnyView;

pub struct PanelInfo {
    pub title: &'static str,
    /// Whether it has anything to show for this trace. One that has not is offered only while it is shown.
    pub is_available: fn(Session, ViewSignals) -> bool,
}

fn has_stacks(session: Session) -> bool {
    session.trace_info(|info| info.summary.has_stacks)
}

/// A row is a panel, its title, when it is available, and the function that makes it. The code of all but the first
/// is fetched when one of them is first shown.
macro_rules! panels {
    ($first:ident, $first_title:literal, $first_test:expr, $first_make:path; $($panel:ident, $title:literal, $test:expr, $make:path;)*) => {
        pub fn panel_info(panel: Panel) -> PanelInfo {
            match panel {
                Panel::$first => PanelInfo { title: $first_title, is_available: $first_test },
                $(Panel::$panel => PanelInfo { title: $title, is_available: $test },)*
            }
        }

        pub async fn panel_maker(panel: Panel) -> Result<MakePanel, ModuleLoadError> {
            fn maker(panel: Panel) -> MakePanel {
                match panel {
                    Panel::$first => $first_make,
                    $(Panel::$panel => $make,)*
                }
            }
            if panel == Panel::$first {
                return Ok($first_make);
            }
            Ok(in_module!(panels, panel_makers: fn(Panel) -> MakePanel = maker)?(panel))
        }
    };
}

panels! {
    Summary, "Findings", |_, _| true, summary::summary_panel;
    Requests, "Requests", |session, _| session.trace_info(|info| info.summary.has_calls), requests::requests_panel;
    Waterfall, "Waterfall", |_, view| !view.requests.read().is_empty(), waterfall::waterfall_panel;
    Table, "Table", |_, _| true, table::table_panel;
    Selection, "Selection", |session, _| session.has_timeline(), selection::selection_panel;
    Diff, "Diff", |session, view| is_comparing(session, view), diff::diff_panel;
    Gpus, "GPUs", |session, _| session.trace_info(|info| info.summary.has_gpu_ops), gpus::gpus_panel;
    Build, "Build", |session, _| session.trace_info(|info| info.summary.has_build_steps), build::build_panel;
    Jobs, "Queries", |session, _| session.trace_info(|info| info.summary.jobs > 0), jobs::jobs_panel;
    Waits, "Waits", |session, _| session.has_switches(), waits::waits_panel;
    Path, "Critical path", |_, view| view.path_target.read().is_some(), path::path_panel;
    Flame, "Flame graph", |session, _| has_stacks(session) || !session.has_timeline(), flame::flame_panel;
    Tree, "Call tree", |session, _| session.trace_info(|info| info.summary.has_stacks && !info.summary.has_estimated_stacks), tree::tree_panel;
    Callers, "Callers", |session, _| has_stacks(session), callers::callers_panel;
    CallGraph, "Call graph", |session, _| has_stacks(session), call_graph::call_graph_panel;
    Source, "Source", |session, _| session.has_code(), source::source_panel;
    Events, "Events", |session, _| session.has_timeline(), events::events_panel;
    Legend, "Legend", |session, _| session.has_timeline(), legend::legend_panel;
    Sql, "SQL", |_, _| true, sql::sql_panel;
    Parallelism, "Parallelism", |session, _| session.has_timeline() && session.trace_info(|info| thread_count(info) > 1 || info.summary.has_calls), parallelism::parallelism_panel;
    Overview, "Details", |_, _| true, overview::overview_panel;
    Files, "Files", |_, view| view.file_settings.read().len() > 1, files::files_panel;
    ImportLog, "Import log", |session, _| session.trace_info(|info| !info.summary.diagnostics.is_empty()), import_log::import_log_panel;
}
