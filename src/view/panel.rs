//! The panels, in the order of their tabs, each with its name in attributes and stored views.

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
    Selection = "selection",
    Diff = "changes",
    Gpus = "ranks",
    Build = "build",
    Jobs = "queries",
    Waits = "waits",
    Path = "path",
    #[default]
    Table = "table",
    Flame = "flame",
    Tree = "tree",
    Callers = "callers",
    Source = "source",
    Events = "events",
    Legend = "legend",
    Parallelism = "parallelism",
    Overview = "overview",
    Files = "files",
    ImportLog = "notes",
}

impl Panel {
    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|panel| panel.name() == name)
    }
}
