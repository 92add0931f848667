//! The panels, and the part of the code that each is in.

mod answers;
mod args;
mod bar;
mod build;
mod callers;
mod changes;
mod color_map;
mod columns;
mod comparison;
mod counting;
mod crumbs;
pub mod drawer;
mod episodes;
mod events;
mod files;
pub mod flame;
mod frames;
mod grouping;
mod histogram;
mod legend;
mod libraries;
mod lines;
mod list;
pub mod marks;
mod naming;
mod notes;
mod overview;
mod parallelism;
mod path;
mod ranking;
mod ranks;
mod relatives;
mod selection;
mod source;
mod story;
mod table;
mod tree;
pub mod views;
mod waits;

use api::protocol::ModuleLoadError;
use leptos::{prelude::*, task::spawn_local};
use view::state::Panel;

use crate::{
    split,
    state::Viewer,
    widgets::{live, placeholder},
};

/// What makes a panel is given whether it is shown.
type Make = fn(Viewer, Signal<bool>) -> AnyView;

split!(
    panels,
    /// Their code is fetched when the first is shown.
    fn maker(panel: Panel) -> Result<Make, ModuleLoadError> {
        Ok(match panel {
            Panel::Selection => selection::selection_panel,
            Panel::Waits => waits::waits_panel,
            Panel::Path => path::path_panel,
            Panel::Table => table::table_panel,
            Panel::Flame => flame::flame_panel,
            Panel::Tree => tree::tree_panel,
            Panel::Callers => callers::callers_panel,
            Panel::Events => events::events_panel,
            Panel::ImportLog => notes::notes_panel,
            _ => unreachable!("it is in another part"),
        })
    }
);

split!(
    program,
    fn program_maker(panel: Panel) -> Result<Make, ModuleLoadError> {
        Ok(if panel == Panel::Source { source::source_panel } else { overview::overview_panel })
    }
);

split!(
    parallel,
    fn parallel_maker(panel: Panel) -> Result<Make, ModuleLoadError> {
        Ok(match panel {
            Panel::Jobs => episodes::jobs_panel,
            Panel::Legend => legend::legend_panel,
            _ => parallelism::parallelism_panel,
        })
    }
);

split!(
    sides,
    fn sides_maker(panel: Panel) -> Result<Make, ModuleLoadError> {
        Ok(match panel {
            Panel::Diff => changes::changes_panel,
            Panel::Gpus => ranks::ranks_panel,
            Panel::Build => build::build_panel,
            _ => files::files_panel,
        })
    }
);

/// A panel is made when it is first shown, but never at the cost of the timeline's first picture.
fn on_demand(viewer: Viewer, panel: Panel, shown: Memo<bool>) -> AnyView {
    let make = RwSignal::new(None::<Result<Make, ModuleLoadError>>);
    let is_wanted = Memo::new(move |_| shown.get() && (viewer.has_first_picture() || viewer.is_maximized()));
    Effect::new(move || {
        if is_wanted.get() && !matches!(*make.read_untracked(), Some(Ok(_))) {
            spawn_local(async move {
                make.set(Some(match panel {
                    Panel::Source | Panel::Overview => program_maker(panel).await,
                    Panel::Jobs | Panel::Legend | Panel::Parallelism => parallel_maker(panel).await,
                    Panel::Diff | Panel::Gpus | Panel::Build | Panel::Files => sides_maker(panel).await,
                    _ => maker(panel).await,
                }))
            });
        }
    });
    let is_made = RwSignal::new(false);
    viewer
        .drawn
        .update(|parts| parts.push(Signal::derive(move || is_made.get() || !shown.get() || !viewer.is_maximized())));
    live(move || {
        let made = make.read().as_ref().map(|make| match make {
            Ok(make) => untrack(|| make(viewer, shown.into())),
            Err(missing) => placeholder(missing.to_string()),
        });
        is_made.set(made.is_some());
        made.into_iter().collect()
    })
}
