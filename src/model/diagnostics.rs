//! What was skipped or repaired, how often, and where.

use api::trace::{Diagnostic, Severity};
use itertools::Itertools;
use serde::{Deserialize, Serialize};
use store::InOrder;

/// A kind of diagnostic. Each is declared beside the code that meets it.
pub struct DiagnosticKind {
    pub kind: &'static str,
    pub severity: Severity,
    pub text: &'static str,
}

impl DiagnosticKind {
    pub const UNFINISHED: Self = Self::info(
        Diagnostic::UNFINISHED,
        "Slices that never end run to the end of the trace: it stops before they do, or the program was stuck.",
    );
    pub const OUT_OF_MEMORY: Self = Self::data_loss(
        Diagnostic::OUT_OF_MEMORY,
        "The trace is too large for the memory that the browser allows. Only the part before this position is shown.",
    );

    pub const UNREADABLE: Self = Self::data_loss(
        Diagnostic::UNREADABLE,
        "The file was changed or removed while it was being read. Only the part before this position is shown.",
    );

    pub const UNATTRIBUTED_INTERRUPTS: Self = Self::warning(
        Diagnostic::UNATTRIBUTED_INTERRUPTS,
        "Wakeups have no kernel stacks, so one from an interrupt looks like one from the thread it hit. A waker is named only where the pattern of events supports it; other causes are unknown. With perf, record with -g.",
    );
    pub const NOT_SYSTEM_WIDE: Self = Self::data_loss(
        Diagnostic::NOT_SYSTEM_WIDE,
        "The recording is incomplete: it seems to be made without -a, so it lacks other programs' switches and wakeups. Record again with perf record -a.",
    );

    pub const fn data_loss(kind: &'static str, text: &'static str) -> Self {
        Self { kind, severity: Severity::DataLoss, text }
    }

    pub const fn warning(kind: &'static str, text: &'static str) -> Self {
        Self { kind, severity: Severity::Warning, text }
    }

    pub const fn info(kind: &'static str, text: &'static str) -> Self {
        Self { kind, severity: Severity::Info, text }
    }
}

const MAX_EXAMPLES: usize = 8;
const MAX_EXAMPLE_LEN: usize = 60;

fn add_example(diagnostic: &mut Diagnostic, example: &str) {
    if !example.is_empty()
        && diagnostic.examples.len() < MAX_EXAMPLES
        && diagnostic.examples.iter().all(|seen| seen != example)
    {
        diagnostic.examples.push(example.into());
    }
}

#[derive(Default, Serialize, Deserialize)]
pub struct Diagnostics(pub Vec<Diagnostic>);

impl Diagnostics {
    /// `example` may be empty.
    #[inline(never)]
    pub fn add(&mut self, diagnostic_kind: &DiagnosticKind, offset: u64, example: &str) {
        let index = self.0.iter().position(|diagnostic| diagnostic.kind == diagnostic_kind.kind).unwrap_or_else(|| {
            let (kind, text) = (diagnostic_kind.kind.into(), diagnostic_kind.text.into());
            self.0.push(Diagnostic {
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
        let longest = if offset == Diagnostic::NO_OFFSET { 5 * MAX_EXAMPLE_LEN } else { MAX_EXAMPLE_LEN };
        add_example(diagnostic, &example[..example.floor_char_boundary(longest)]);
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
                theirs.examples.iter().for_each(|example| add_example(ours, example));
            } else {
                self.0.push(theirs);
            }
        }
    }

    /// Adds the diagnostics of one of several files, whose places would mean nothing without its name.
    pub fn merge_file(&mut self, name: &str, diagnostics: &[Diagnostic]) {
        let named = |diagnostic: &Diagnostic| {
            let place = diagnostic.offset().map_or(String::new(), |offset| format!(" at byte {offset}"));
            let example = diagnostic.examples.first().map_or(String::new(), |text| format!(": {text}"));
            Diagnostic {
                first_offset: Diagnostic::NO_OFFSET,
                examples: vec![[name, &place, &example].concat()],
                ..diagnostic.clone()
            }
        };
        self.merge(Self(diagnostics.iter().map(named).collect()));
    }

    /// The messages of the warnings, as one text.
    pub fn warnings(&self) -> String {
        let warnings = self.to_sorted().into_iter().filter(|diagnostic| diagnostic.is_warning());
        warnings.map(|diagnostic| diagnostic.message()).collect::<Vec<_>>().join(" ")
    }

    /// The gravest first.
    pub fn to_sorted(&self) -> Vec<Diagnostic> {
        self.0
            .clone()
            .into_iter()
            .in_order_by(|a, b| (a.severity, a.first_offset).cmp(&(b.severity, b.first_offset)))
            .collect_vec()
    }
}
