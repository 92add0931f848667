//! Kinds of work that have the same colour in every trace, so that pictures can be compared. An importer says which
//! kind a slice is, and passes on only colours that the file itself names.

use api::trace::Color;

#[derive(Clone, Copy, PartialEq)]
pub struct Category {
    /// What filters call it. It is empty if its frames or counters have none.
    pub name: &'static str,
    pub color: Color,
}

impl Category {
    // Kernels.
    pub const SOFT_INTERRUPT: Self = Self::new("softirq", Color::PURPLE);
    pub const INTERRUPT: Self = Self::new("irq", Color::PINK);
    pub const EXEC: Self = Self::new("exec", Color::PURPLE);
    pub const DISK_QUEUE: Self = Self::new("disk queue", Color::TEAL);
    pub const DISK: Self = Self::new("disk", Color::OLIVE);
    pub const SOCKET: Self = Self::new("socket", Color::OLIVE);

    // Frames that stand for no function of the program.
    pub const PLACEHOLDER: Self = Self::new("", Color::LIGHT_GREY);
    pub const RUNTIME_GC: Self = Self::new("", Color::DARK_GREY);

    // Runtimes.
    pub const PAUSE: Self = Self::new("pause", Color::RED);
    pub const IDLE: Self = Self::new("idle", Color::LIGHT_GREY);
    pub const IO: Self = Self::new("io", Color::OLIVE);

    // Databases.
    pub const QUERY: Self = Self::new("query", Color::BLUE);
    pub const ENCLOSING: Self = Self::new("enclosing", Color::LIGHT_GREY);
    pub const WAIT: Self = Self::new("wait", Color::RED);
    pub const QUERY_GC: Self = Self::new("gc", Color::MINT);
    pub const QUERY_COMPILE: Self = Self::new("compile", Color::VIOLET);
    pub const SESSION: Self = Self::new("session", Color::DARK_GREY);
    pub const PROJECTION: Self = Self::new("projection", Color::TEAL);
    pub const SQL: Self = Self::new("sql", Color::TAN.light());
    pub const CONTROL: Self = Self::new("language", Color::LIGHT_GREY);
    pub const PARTITIONS: Self = Self::new("mat", Color::RED);
    pub const GROUP: Self = Self::new("group", Color::PURPLE);
    pub const AGGREGATE: Self = Self::new("aggregate", Color::OLIVE);
    pub const COLUMNS: Self = Self::new("bat", Color::ORANGE);
    pub const JOIN: Self = Self::new("join", Color::BLUE);
    pub const SELECTION: Self = Self::new("selection", Color::GREEN);
    pub const SORT: Self = Self::new("sort", Color::YELLOW);
    pub const ALGEBRA: Self = Self::new("algebra", Color::BLUE.light());
    pub const CALCULATION: Self = Self::new("calculation", Color::PINK.light());
    pub const OTHER_OPERATOR: Self = Self::new("other", Color::VIOLET.light());

    // Builds.
    pub const COMPILE: Self = Self::new("compile", Color::BLUE.light());
    pub const ARCHIVE: Self = Self::new("archive", Color::TEAL.light());
    pub const LINK: Self = Self::new("link", Color::ORANGE.light());
    pub const OTHER_BUILD_STEP: Self = Self::new("other", Color::PURPLE.light());

    // Distributed traces.
    pub const ERROR: Self = Self::new("error", Color::RED);

    // Web pages.
    pub const NETWORK: Self = Self::new("network", Color::BLUE.light());
    pub const INTERACTION: Self = Self::new("interaction", Color::YELLOW);
    pub const INTERACTION_PHASE: Self = Self::new("interaction", Color::YELLOW.light());
    pub const MILESTONE: Self = Self::new("milestone", Color::GREEN);

    // Counters.
    pub const CORE_LOAD: Self = Self::new("", Color::RED);
    pub const THREAD_LOAD: Self = Self::new("", Color::GREEN);
    pub const MEMORY: Self = Self::new("", Color::BLUE);
    pub const READS: Self = Self::new("", Color::DARK_GREY);
    pub const WRITES: Self = Self::new("", Color::RED);

    /// Each service of a distributed trace has a colour of its own, as far as they go. Red is kept for errors.
    pub fn service(index: usize) -> Self {
        const COLORS: [Color; 7] =
            [Color::BLUE, Color::GREEN, Color::YELLOW, Color::VIOLET, Color::TEAL, Color::TAN, Color::OLIVE];
        let color = COLORS[index % COLORS.len()];
        Self::new("", if (index / COLORS.len()).is_multiple_of(2) { color.light() } else { color })
    }

    const fn new(name: &'static str, color: Color) -> Self {
        Self { name, color }
    }
}
