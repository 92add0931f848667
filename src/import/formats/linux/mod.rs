//! The text that Linux's tracers print: `perf script`, ftrace, `trace-cmd report`, and systrace pages that hold ftrace's.

pub(crate) mod embedded;
mod events;
mod fields;
mod frames;
mod header;
mod page;
mod payloads;
mod source_lines;
mod tracepoints;
mod words;

use api::trace::Diagnostic;
use model::Builder;

use self::{events::Events, header::Dialect, page::Page};
use crate::{
    endings::CUT_SHORT,
    error::ImportError,
    head::{SNIFF_BYTES, contains},
    lines::{Line, Lines, trimmed, whole_lines},
    reader::{Format, Reader, Syntax},
};

pub const PERF_FORMAT: Format = Format {
    name: "perf-script",
    title: "perf script text",
    syntax: Syntax::Text,
    sniff: sniff_perf,
    reader: || Text::reader(Dialect::Perf, None),
    split: None,
};
pub const FTRACE_FORMAT: Format = Format {
    name: "ftrace",
    title: "ftrace or systrace text",
    syntax: Syntax::Text,
    sniff: sniff_ftrace,
    reader: || Text::reader(Dialect::Ftrace, None),
    split: None,
};
pub const SYSTRACE_FORMAT: Format =
    Format { sniff: sniff_systrace, reader: || Text::reader(Dialect::Ftrace, Some(Page::default())), ..FTRACE_FORMAT };

fn is_json(head: &[u8]) -> bool {
    let mut marks = trimmed(head).iter().filter(|byte| !byte.is_ascii_whitespace());
    matches!([marks.next(), marks.next()], [Some(b'[' | b'{'), Some(b'{' | b'"')])
}

/// A third of the first lines will do: others may be a tool's chatter, or the rest of a long message.
fn has_headers(head: &[u8], dialect: Dialect) -> bool {
    let is_frame = |line: &[u8]| {
        line.starts_with(b"\t")
            || line.starts_with(b" => ")
            || frames::parse(line).is_some()
            || source_lines::is_source_line(line)
    };
    let verdicts = whole_lines(head).into_iter().filter_map(|line| match header::parse(line, dialect) {
        None if is_frame(line) => None,
        header => Some(header.is_some()),
    });
    let (lines, headers) =
        verdicts.take(30).fold((0, 0), |(lines, headers), is_header| (lines + 1, headers + u32::from(is_header)));
    headers > 0 && 3 * headers >= lines && !is_json(head)
}

fn sniff_ftrace(head: &[u8]) -> bool {
    has_headers(head, Dialect::Ftrace) || trimmed(head).starts_with(b"# tracer: ")
}

fn sniff_perf(head: &[u8]) -> bool {
    has_headers(head, Dialect::Perf)
        || fields::sniff(&whole_lines(head)) && !is_json(head)
        || trimmed(head).starts_with(b"# ========") && contains(head, "# captured on")
}

/// The text may come after megabytes of a viewer's code, so any long page is searched.
fn sniff_systrace(head: &[u8]) -> bool {
    let starts_with =
        |tag: &[u8]| trimmed(head).trim_ascii_start().get(..5).is_some_and(|start| start.eq_ignore_ascii_case(tag));
    (starts_with(b"<!doc") || starts_with(b"<html"))
        && (head.len() == SNIFF_BYTES || page::OPENINGS.iter().any(|opening| contains(head, opening)))
}

struct Text {
    lines: Lines,
    page: Option<Page>,
    events: Events,
}

impl Text {
    fn reader(dialect: Dialect, page: Option<Page>) -> Box<dyn Reader> {
        Box::new(Self { lines: Lines::default(), page, events: Events::new(dialect) })
    }
}

/// Returns how much of the following text it has read too.
#[inline(always)]
fn take(line: Line, page: &mut Option<Page>, events: &mut Events, builder: &mut Builder) -> usize {
    let text = page.as_mut().map_or(Some(line.text), |page| page.text(line.text, line.offset, builder));
    text.map_or(0, |text| events.line(Line { text, ..line }, builder))
}

impl Reader for Text {
    fn push(&mut self, bytes: &[u8], builder: &mut Builder) -> Result<(), ImportError> {
        self.lines.push(bytes, builder, |line, builder| take(line, &mut self.page, &mut self.events, builder));
        Ok(())
    }

    fn skip_damage(&mut self, len: u64, _: &mut Builder) -> Result<(), ImportError> {
        self.lines.skip_damage(len);
        Ok(())
    }

    fn finish(&mut self, builder: &mut Builder) -> Result<(), ImportError> {
        if self.lines.ends_without_blank_line() {
            self.events.note_open_stack(builder);
        }
        self.lines.finish(builder, |line, builder| {
            self.events.expect_cut();
            take(line, &mut self.page, &mut self.events, builder);
            self.page.as_ref().is_none_or(Page::is_within_text)
        });
        if self.page.as_ref().is_some_and(Page::is_within_text) {
            builder.diagnostics.add(&CUT_SHORT, Diagnostic::NO_OFFSET, "");
        }
        self.finish_early(builder);
        match (builder.tally.timed, builder.diagnostics.to_sorted()) {
            (1.., _) => Ok(()),
            _ if self.page.as_ref().is_some_and(|page| !page.has_text) => Err(ImportError::Unrecognized(
                "it is a web page with no ftrace text in it, or one that is truncated before that".into(),
            )),
            (_, diagnostics) if diagnostics.is_empty() => Err(ImportError::NoEvents),
            (_, diagnostics) => Err(ImportError::NothingReadable(
                diagnostics.iter().map(|note| note.message()).collect::<Vec<_>>().join(" "),
            )),
        }
    }

    fn finish_early(&mut self, builder: &mut Builder) {
        self.events.finish(builder);
    }

    fn outline(&self, builder: &Builder) -> Option<Builder> {
        Some(self.events.recording.outline(builder))
    }

    fn peak_bytes(&self) -> u64 {
        self.events.recording.peak_bytes()
    }
}
