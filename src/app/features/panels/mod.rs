//! A module for each panel, and the one list of them.

mod build;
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
mod selection;
mod source;
mod table;
mod tree;
mod waits;

use api::protocol::ModuleLoadError;
use leptos::prelude::*;
use view::panel::Panel;

use crate::{
    platform::modules::in_module,
    state::{derived::is_comparing, session::Session, stores::Stores, view::ViewSignals},
};

/// It is given whether the panel is shown.
pub type MakePanel = fn(Stores, Signal<bool>) -> AnyView;

pub struct PanelInfo {
    pub title: &'static str,
    /// Whether it has a tab.
    pub is_available: fn(Session, ViewSignals) -> bool,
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
    Table, "Table", |_, _| true, table::table_panel;
    Selection, "Selection", |session, _| session.has_timeline(), selection::selection_panel;
    Diff, "Diff", |session, view| is_comparing(session, view), diff::diff_panel;
    Gpus, "GPUs", |session, _| session.trace_info(|info| info.summary.has_gpu_ops), gpus::gpus_panel;
    Build, "Build", |session, _| session.trace_info(|info| info.summary.has_build_steps), build::build_panel;
    Jobs, "Queries", |session, _| session.trace_info(|info| info.summary.jobs > 0), jobs::jobs_panel;
    Waits, "Waits", |session, _| session.has_switches(), waits::waits_panel;
    Path, "Critical path", |_, view| view.path_target.read().is_some(), path::path_panel;
    Flame, "Flame graph", |_, _| true, flame::flame_panel;
    Tree, "Call tree", |_, _| true, tree::tree_panel;
    Callers, "Callers", |_, _| true, callers::callers_panel;
    Source, "Source", |session, _| session.has_code(), source::source_panel;
    Events, "Events", |_, _| true, events::events_panel;
    Legend, "Legend", |session, _| session.has_timeline(), legend::legend_panel;
    Parallelism, "Parallelism", |session, _| session.has_timeline(), parallelism::parallelism_panel;
    Overview, "Overview", |_, _| true, overview::overview_panel;
    Files, "Files", |_, view| view.file_settings.read().len() > 1, files::files_panel;
    ImportLog, "Import log", |_, _| true, import_log::import_log_panel;
}
