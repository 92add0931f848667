//! Ftrace text within a trace of another format, whose events it joins.

use api::trace::{Interval, MAX_TIME};
use json::parse_real;
use model::{Builder, DiagnosticKind, RecordedId};

use super::{
    Text,
    events::Events,
    header::{self, Dialect},
    sniff_ftrace,
};
use crate::{
    head::{SNIFF_BYTES, contains},
    lines::Lines,
    reader::{Embedded, Reader},
};

/// The marker that gives the time on the outer trace's clock, in seconds.
const PARENT_TIME: &[u8] = b"trace_event_clock_sync: parent_ts=";

const NOT_FTRACE: DiagnosticKind =
    DiagnosticKind::info("unread-system-trace", "A system trace that is not ftrace's text was skipped.");

pub fn read(texts: Vec<Embedded>, builder: &mut Builder) {
    let (texts, others): (Vec<_>, Vec<_>) = texts.into_iter().partition(|embedded| {
        let head = &embedded.text[..embedded.text.len().min(SNIFF_BYTES)];
        sniff_ftrace(head) || contains(head, "\n# tracer: ")
    });
    others.iter().for_each(|other| builder.diagnostics.add(&NOT_FTRACE, other.offset, ""));
    let Some(first) = texts.first() else { return };

    let (outer_diagnostics, outer_span) = (std::mem::take(&mut builder.diagnostics), builder.span());
    let mut reader = Text { lines: Lines::default(), page: None, events: Events::new(Dialect::Ftrace) };
    for Embedded { text, .. } in &texts {
        reader.events.recording.time_shift = time_shift(text, outer_span).unwrap_or(0);
        // Reading lines cannot fail.
        _ = reader.push(text, builder).and_then(|()| reader.push(b"\n", builder));
    }
    // Without the tgid column, only the outer trace knows which process a thread is in.
    for (_, process, thread) in builder.thread_keys() {
        if let (RecordedId::Number(pid), RecordedId::Number(tid)) = (process, thread)
            && let (Ok(pid), Ok(tid)) = (u32::try_from(pid), u32::try_from(tid))
        {
            reader.events.recording.thread_belongs_to(tid, pid);
        }
    }
    // The kernel's names are cut short.
    builder.keeping_names(|builder| reader.finish_early(builder));

    let mut diagnostics = std::mem::replace(&mut builder.diagnostics, outer_diagnostics);
    // A place in the unescaped text is no place in the file.
    diagnostics
        .0
        .iter_mut()
        .filter(|diagnostic| diagnostic.offset().is_some())
        .for_each(|diagnostic| diagnostic.first_offset = first.offset);
    builder.diagnostics.merge(diagnostics);
}

/// What the marker says is to be added to the text's times. Converters that have moved the outer events to the
/// kernel's clock leave the marker in, so it counts only if it brings the two closer.
fn time_shift(text: &[u8], outer: Option<Interval>) -> Option<i64> {
    let at = memchr::memmem::find(text, PARENT_TIME)?;
    let start = memchr::memrchr(b'\n', &text[..at]).map_or(0, |newline| newline + 1);
    let end = memchr::memchr(b'\n', &text[at..]).map_or(text.len(), |distance| at + distance);
    let own = header::parse(text[start..end].trim_ascii_end(), Dialect::Ftrace)?.time?;
    let parent = (parse_real(text[at + PARENT_TIME.len()..end].trim_ascii())? * 1e9).round() as i64;
    let Interval { start, end } = outer.filter(|_| (1..MAX_TIME / 2).contains(&parent))?;
    let distance = |time: i64| time.abs_diff(time.clamp(start, end));
    (distance(parent) < distance(own)).then(|| parent - own)
}
