//! The panels, each with its name in attributes and stored views, and the tabs that group them.

macro_rules! panels {
    ($($(#[$meta:meta])* $panel:ident = $name:literal,)*) => {
        #[derive(Clone, Copy, Debug, Default, PartialEq)]
        pub enum Panel {
            $($(#[$meta])* $panel,)*
        }

        impl Panel {
            pub const ALL: &[Self] = &[$(Self::$panel),*];

            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$panel => $name,)*
                }
            }
        }
    };
}

panels! {
    #[default]
    Summary = "summary",
    Overview = "overview",
    Files = "files",
    ImportLog = "notes",
    Selection = "selection",
    Diff = "changes",
    Requests = "requests",
    Waterfall = "waterfall",
    Table = "table",
    Build = "build",
    Jobs = "queries",
    Events = "events",
    Legend = "legend",
    Sql = "sql",
    Flame = "flame",
    Tree = "tree",
    Callers = "callers",
    CallGraph = "graph",
    Source = "source",
    Waits = "waits",
    Gpus = "ranks",
    Parallelism = "parallelism",
    Path = "path",
}

/// A title, and the panels that it switches between.
pub struct Tab(pub &'static str, pub &'static [Panel]);

/// No more than seven, so that they can be taken in at a glance.
pub const TABS: [Tab; 7] = [
    Tab("Summary", &[Panel::Summary, Panel::Overview, Panel::Files, Panel::ImportLog]),
    Tab("Selection", &[Panel::Selection]),
    Tab("Diff", &[Panel::Diff]),
    Tab(
        "Tables",
        &[
            Panel::Requests,
            Panel::Waterfall,
            Panel::Table,
            Panel::Build,
            Panel::Jobs,
            Panel::Events,
            Panel::Legend,
            Panel::Sql,
        ],
    ),
    Tab("Call stacks", &[Panel::Flame, Panel::Tree, Panel::Callers, Panel::CallGraph]),
    Tab("Source", &[Panel::Source]),
    Tab("Concurrency", &[Panel::Waits, Panel::Gpus, Panel::Parallelism, Panel::Path]),
];

impl Panel {
    /// Its place among [`TABS`].
    pub fn tab(self) -> usize {
        TABS.iter().position(|Tab(_, panels)| panels.contains(&self)).expect("every panel is in a tab")
    }

    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|panel| panel.name() == name)
    }
}
