//! What was skipped or repaired, how often, and where.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Severity {
    /// Something that the file meant to say is missing or may be wrong.
    Warning,
    Info,
}

/// A kind of note. Each is declared beside the code that meets it.
pub(crate) struct DiagnosticKind {
    pub kind: &'static str,
    pub severity: Severity,
    pub text: &'static str,
}

impl DiagnosticKind {
    /// In place of an offset, for what is at no one place in the text.
    pub const NOWHERE: u64 = u64::MAX;

    // These are here because the page does more for them than list them.
    pub const UNFINISHED: Self = Self::info(
        "unfinished",
        "Slices that never end run to the end of the trace: it stops before they do, or the program was stuck.",
    );
    pub const OUT_OF_MEMORY: Self = Self::warning(
        "out-of-memory",
        "The trace is too large for the memory that the browser allows. Only the part before this position is shown.",
    );

    pub const UNREADABLE: Self = Self::warning(
        "unreadable",
        "The file was changed or removed while it was being read. Only the part before this position is shown.",
    );

    pub const UNTOLD_INTERRUPTS: Self = Self::warning(
        "untold-interrupts",
        "Wakeups have no kernel stacks, so one from an interrupt looks like one from the thread it hit. A waker is named only where the pattern of events supports it; other causes are unknown. With perf, record with -g.",
    );
    pub const NOT_SYSTEM_WIDE: Self = Self::warning(
        "not-system-wide",
        "The recording is incomplete: it seems to be made without -a, so it lacks other programs' switches and wakeups. Record again with perf record -a.",
    );

    pub const fn warning(kind: &'static str, text: &'static str) -> Self {
        Self { kind, severity: Severity::Warning, text }
    }

    pub const fn info(kind: &'static str, text: &'static str) -> Self {
        Self { kind, severity: Severity::Info, text }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Note {
    pub kind: String,
    pub severity: Severity,
    pub text: String,
    pub count: u64,
    /// In bytes of text: after inflating, if the file is compressed.
    pub first_offset: u64,
    /// The first few distinct things that it happened to.
    pub examples: Vec<String>,
}

const MAX_EXAMPLES: usize = 8;
const MAX_EXAMPLE_LEN: usize = 60;

impl Note {
    pub fn offset(&self) -> Option<u64> {
        Some(self.first_offset).filter(|&offset| offset != DiagnosticKind::NOWHERE)
    }

    pub fn is_unfinished(&self) -> bool {
        self.kind == DiagnosticKind::UNFINISHED.kind
    }

    /// Whether it says that the rest of the file was not read.
    pub fn is_early_end(&self) -> bool {
        [DiagnosticKind::OUT_OF_MEMORY.kind, DiagnosticKind::UNREADABLE.kind].contains(&&*self.kind)
    }

    /// Whether it says that all threads' times are incomplete.
    pub fn is_not_system_wide(&self) -> bool {
        self.kind == DiagnosticKind::NOT_SYSTEM_WIDE.kind
    }

    /// Whether it says that a thread may be blamed for another's wait by mistake.
    pub fn doubts_wakers(&self) -> bool {
        self.kind == DiagnosticKind::UNTOLD_INTERRUPTS.kind
    }

    fn add_example(&mut self, example: &str) {
        if !example.is_empty() && self.examples.len() < MAX_EXAMPLES && self.examples.iter().all(|seen| seen != example)
        {
            self.examples.push(example.into());
        }
    }

    pub fn message(&self) -> String {
        let place =
            self.offset().map(|offset| format!("{} byte {offset}", if self.count > 1 { "First at" } else { "At" }));
        let details: Vec<_> =
            place.into_iter().chain((!self.examples.is_empty()).then(|| self.examples.join(", "))).collect();
        if details.is_empty() { self.text.clone() } else { format!("{} {}.", self.text, details.join(": ")) }
    }
}

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Diagnostics(pub Vec<Note>);

impl Diagnostics {
    /// `example` may be empty.
    #[inline(never)]
    pub fn add(&mut self, diagnostic_kind: &DiagnosticKind, offset: u64, example: &str) {
        let index = self.0.iter().position(|diagnostic| diagnostic.kind == diagnostic_kind.kind).unwrap_or_else(|| {
            let (kind, text) = (diagnostic_kind.kind.into(), diagnostic_kind.text.into());
            self.0.push(Note {
                kind,
                severity: diagnostic_kind.severity,
                text,
                count: 0,
                first_offset: offset,
                examples: vec![],
            });
            self.0.len() - 1
        });
        let diagnostic = &mut self.0[index];
        diagnostic.count += 1;
        diagnostic.first_offset = diagnostic.first_offset.min(offset);
        // With no place to look it up at, it has to say more.
        let longest = if offset == DiagnosticKind::NOWHERE { 5 * MAX_EXAMPLE_LEN } else { MAX_EXAMPLE_LEN };
        diagnostic.add_example(&example[..example.floor_char_boundary(longest)]);
    }

    /// For what happens too often to be noted each time.
    pub fn add_many(&mut self, diagnostic_kind: &DiagnosticKind, first_offset: u64, example: &str, count: u64) {
        self.add(diagnostic_kind, first_offset, example);
        self.0
            .iter_mut()
            .filter(|diagnostic| diagnostic.kind == diagnostic_kind.kind)
            .for_each(|diagnostic| diagnostic.count += count - 1);
    }

    /// For what is about to be worked out again.
    pub fn withdraw(&mut self, diagnostic_kind: &DiagnosticKind) {
        self.0.retain(|diagnostic| diagnostic.kind != diagnostic_kind.kind);
    }

    /// Adds the diagnostics of a later part of the file.
    pub fn merge(&mut self, later: Self) {
        for theirs in later.0 {
            if let Some(ours) = self.0.iter_mut().find(|diagnostic| diagnostic.text == theirs.text) {
                ours.count += theirs.count;
                theirs.examples.iter().for_each(|example| ours.add_example(example));
            } else {
                self.0.push(theirs);
            }
        }
    }

    /// Adds the diagnostics of one of several files, whose places would mean nothing without its name.
    pub fn merge_file(&mut self, name: &str, diagnostics: &[Note]) {
        let named = |diagnostic: &Note| {
            let place = diagnostic.offset().map_or(String::new(), |offset| format!(" at byte {offset}"));
            let example = diagnostic.examples.first().map_or(String::new(), |it| format!(": {it}"));
            Note {
                first_offset: DiagnosticKind::NOWHERE,
                examples: vec![[name, &place, &example].concat()],
                ..diagnostic.clone()
            }
        };
        self.merge(Self(diagnostics.iter().map(named).collect()));
    }

    /// The messages of the warnings, as one text.
    pub fn warnings(&self) -> String {
        let warnings = self.to_sorted().into_iter().filter(|diagnostic| diagnostic.severity == Severity::Warning);
        warnings.map(|diagnostic| diagnostic.message()).collect::<Vec<_>>().join(" ")
    }

    /// The gravest first.
    pub fn to_sorted(&self) -> Vec<Note> {
        crate::store::sorted_by(self.0.clone(), |a, b| (a.severity, a.first_offset).cmp(&(b.severity, b.first_offset)))
    }
}
