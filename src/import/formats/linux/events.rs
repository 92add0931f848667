//! Turns lines into the entries of a recording, and gives each entry the stack that follows it.

use model::{Builder, DiagnosticKind, FrameId, StackId};

use super::{
    fields::{self, Fields},
    frames::{self, FrameParser, kernel_frame},
    header::{self, Dialect, Header},
    source_lines::SourceLines,
    tracepoints::{self, CLOCK_SYNC, Outcome, is_tracepoint},
    words::{columns, first_word, number},
};
use crate::{
    lines::{Line, Separator},
    sched::{Entry, SchedEvent, SchedEvents, codes::LOST_EVENTS},
};

const STRAY_STACK: DiagnosticKind =
    DiagnosticKind::warning("stray-stack", "Stacks whose event is missing or unreadable were skipped.");
const OPEN_STACK: DiagnosticKind =
    DiagnosticKind::info("open-stack", "No blank line ends the last stack, so the file may be truncated there.");
const OTHER_FIELDS: DiagnosticKind = DiagnosticKind::info(
    "other-fields",
    "Registers, instruction bytes and source text that perf printed were skipped.",
);
const BAD_LINE: DiagnosticKind =
    DiagnosticKind::warning("bad-line", "Lines that are neither an event nor a frame were skipped.");
const BAD_PAYLOAD: DiagnosticKind =
    DiagnosticKind::warning("bad-payload", "Events whose fields are truncated, or in an unknown form, were skipped.");
const LONG_MESSAGE: DiagnosticKind =
    DiagnosticKind::info("long-message", "Lines after the first of a marker or a message were skipped.");
const LATE_BUFFER: DiagnosticKind = DiagnosticKind::data_loss(
    "late-buffer",
    "The buffers of some CPUs were overwritten, so the start of the trace lacks their events. Record with a larger buffer.",
);

pub struct Events {
    dialect: Dialect,
    pub recording: SchedEvents,
    frames: FrameParser,
    /// Entries whose stacks may still come. Perf's follow at once; ftrace's follow on the same CPU.
    waiting: Vec<Option<Entry>>,
    /// The one that the frames are for, leaf first.
    current: usize,
    stack: Vec<FrameId>,
    /// Where the first line of that stack is.
    stack_offset: u64,
    /// The offset of the last line that could not be read.
    last_loss: u64,
    /// The stack so far is from the sample's own line. If lines of frames follow, that was another field.
    has_inline_frame: bool,
    /// A blank line follows every line, and so does not end a stack.
    is_double_spaced: bool,
    has_blank_lines: bool,
    source_lines: SourceLines,
    /// Those that perf's headers have, once one has been read.
    fields: Option<Fields>,
    /// A line that is a header if frames follow it.
    possible_header: Option<PossibleHeader>,
    /// The last event was a message, which can run over several lines.
    is_in_message: bool,
}

struct PossibleHeader {
    text: Vec<u8>,
    offset: u64,
}

impl Events {
    pub fn new(dialect: Dialect) -> Self {
        Self {
            dialect,
            recording: SchedEvents::default(),
            frames: FrameParser::default(),
            waiting: vec![None],
            current: 0,
            stack: Vec::new(),
            stack_offset: 0,
            last_loss: 0,
            has_inline_frame: false,
            is_double_spaced: false,
            has_blank_lines: false,
            source_lines: SourceLines::default(),
            fields: None,
            possible_header: None,
            is_in_message: false,
        }
    }

    /// Returns how much of the following text it has read too.
    #[inline(always)]
    pub fn line(&mut self, line: Line, builder: &mut Builder) -> usize {
        let Line { text, offset, following, separator } = line;
        let is_perf = self.dialect == Dialect::Perf;
        self.has_blank_lines |= separator == Separator::BlankLine && self.fields.is_some();
        if separator == Separator::Damage {
            self.end_stack(offset, builder);
        }
        if text.starts_with(b"\t") && is_perf && self.frame(&line, builder) {
            return 0;
        }
        let Some(header) = header::parse(text, self.dialect) else {
            self.other(&line, builder);
            return 0;
        };
        self.reject_possible_header(builder);
        self.fields.get_or_insert(Fields::USUAL);
        self.event(&header, offset, builder);
        let entry = self.waiting[0].as_mut().filter(|_| is_perf && self.stack.is_empty() && !text.starts_with(b"\t"));
        let Some(entry) = entry else { return 0 };
        let (stack, len) = self.frames.whole_stack(following, offset, builder).unwrap_or_default();
        entry.stack = stack;
        if len > 0 {
            self.turn_to(0, true, builder);
        }
        len
    }

    /// What is left of the text has no end of line.
    pub fn expect_cut(&mut self) {
        self.frames.may_be_cut = true;
    }

    /// The file has no blank line at its end, where perf puts one after each stack.
    pub fn note_open_stack(&self, builder: &mut Builder) {
        if self.dialect == Dialect::Perf && self.has_blank_lines && !self.stack.is_empty() && !self.has_inline_frame {
            builder.diagnostics.add(&OPEN_STACK, self.stack_offset, "");
        }
    }

    pub fn finish(&mut self, builder: &mut Builder) {
        self.reject_possible_header(builder);
        (0..self.waiting.len()).for_each(|slot| self.turn_to(slot, true, builder));
        std::mem::take(&mut self.recording).replay(self.dialect == Dialect::Perf, builder);
    }

    /// Says whether the line is one of perf's frames.
    #[inline(always)]
    fn frame(&mut self, line: &Line, builder: &mut Builder) -> bool {
        let Some(frame) = self.frames.frame(line.text, line.offset, builder) else { return false };
        if self.stack.is_empty()
            || self.has_inline_frame
            || line.separator != Separator::LineBreak
            || self.possible_header.is_some()
        {
            self.prepare_for_frame(line, builder);
        }
        self.stack.push(frame);
        true
    }

    /// Settles which sample a frame is of, where it may not just continue the stack.
    #[inline(never)]
    fn prepare_for_frame(&mut self, line: &Line, builder: &mut Builder) {
        let follows_blank = line.separator == Separator::BlankLine;
        if let Some(PossibleHeader { text, offset }) = self.possible_header.take() {
            if let Some((header, fields)) = fields::parse(&text) {
                self.shortened_event(&header, fields, offset, builder);
            }
        } else if follows_blank && self.fields.is_none_or(|fields| fields == Fields::NONE) {
            // With only the frames' fields, the header is a blank line.
            self.shortened_event(&Header::default(), Fields::NONE, line.offset, builder);
        } else if follows_blank && self.stack.is_empty() && self.waiting[0].is_some() {
            self.is_double_spaced = true;
        } else if follows_blank && !self.is_double_spaced {
            self.turn_to(0, true, builder);
        }
        if std::mem::take(&mut self.has_inline_frame) {
            self.stack.clear();
        }
        if self.stack.is_empty() {
            self.stack_offset = line.offset;
        }
    }

    #[inline(never)]
    fn other(&mut self, line: &Line, builder: &mut Builder) {
        const IGNORED_LINE_PREFIXES: [&[u8]; 6] =
            [b"#", b"cpus=", b"version =", b"TRACE:", b"capturing trace", b"CPU "];
        let (bare, offset) = (line.text.trim_ascii_start(), line.offset);
        if let Some(frame) = bare.strip_prefix(b"=> ") {
            if self.stack.is_empty() {
                self.stack_offset = offset;
            }
            // An address in angle brackets is a frame of the program that the kernel could not name.
            let symbol = first_word(frame).0;
            self.stack.extend((!symbol.starts_with(b"<")).then(|| kernel_frame(symbol, builder)));
            return;
        }
        if bare.is_empty() || self.dialect == Dialect::Perf && self.other_of_perf(line, builder) {
            return;
        }
        let is_chatter = IGNORED_LINE_PREFIXES.iter().any(|start| bare.starts_with(start));
        if bare.starts_with(b"CPU:") && bare.ends_with(b"]") {
            builder.diagnostics.add(&LOST_EVENTS, offset, &String::from_utf8_lossy(bare));
        } else if bare.starts_with(b"##### CPU") {
            builder.diagnostics.add(&LATE_BUFFER, offset, "");
        } else if self.is_in_message {
            if !is_chatter {
                builder.diagnostics.add(&LONG_MESSAGE, offset, &String::from_utf8_lossy(bare));
            }
            return;
        } else if !is_chatter {
            builder.diagnostics.add(&BAD_LINE, offset, &String::from_utf8_lossy(bare));
        }
        // Unless it is a damaged frame, it may be an event, and the next stack is then not that of the one before.
        if !line.text.starts_with(b"\t") {
            self.end_stack(offset, builder);
        }
    }

    /// Reads the lines that `perf script -F` adds or shortens. Says whether this is one.
    fn other_of_perf(&mut self, line: &Line, builder: &mut Builder) -> bool {
        let Line { text, offset, .. } = *line;
        if let Some(frame) = self.stack.last_mut()
            && let Some(located) = self.source_lines.locate(*frame, text, builder)
        {
            *frame = located;
            return true;
        }
        if fields::is_trailer(text) {
            builder.diagnostics.add(&OTHER_FIELDS, offset, "");
            return true;
        }
        let may_be_header = !text.starts_with(b"\t") && !text.starts_with(b"#");
        let is_like_others = |(_, fields): &(Header, Fields)| self.fields.is_none_or(|known| fields.fit(known));
        match may_be_header.then(|| fields::parse(text)).flatten().filter(is_like_others) {
            Some((header, fields)) if fields::is_certain(&header, fields) => {
                self.reject_possible_header(builder);
                self.shortened_event(&header, fields, offset, builder);
            }
            // An editor may have turned a frame's tab into blanks.
            header
                if text.starts_with(b" ")
                    && (header.is_none() || frames::is_unmistakable(text))
                    && self.frame(line, builder) => {}
            Some(_) => {
                self.end_stack(offset, builder);
                self.possible_header = Some(PossibleHeader { text: text.into(), offset });
            }
            None => return false,
        }
        true
    }

    fn shortened_event(&mut self, header: &Header, fields: Fields, offset: u64, builder: &mut Builder) {
        self.fields.get_or_insert(fields);
        self.event(header, offset, builder);
    }

    #[inline]
    fn reject_possible_header(&mut self, builder: &mut Builder) {
        if let Some(PossibleHeader { text, offset }) = self.possible_header.take() {
            builder.diagnostics.add(&BAD_LINE, offset, &String::from_utf8_lossy(text.trim_ascii_start()));
        }
    }

    /// An event may have been lost at `offset`, so no later stack is that of an earlier event.
    fn end_stack(&mut self, offset: u64, builder: &mut Builder) {
        self.reject_possible_header(builder);
        self.turn_to(self.current, true, builder);
        self.last_loss = offset;
    }

    /// Ends the stack that was coming. If `is_over`, the entry in `slot` will get none.
    fn turn_to(&mut self, slot: usize, is_over: bool, builder: &mut Builder) {
        match self.waiting[self.current].as_mut() {
            _ if self.stack.is_empty() => {}
            Some(entry) => {
                entry.stack =
                    self.stack.iter().rfold(StackId::EMPTY, |caller, &frame| builder.stacks.push(caller, frame))
            }
            None => builder.diagnostics.add(&STRAY_STACK, self.stack_offset, ""),
        }
        self.stack.clear();
        self.has_inline_frame = false;
        self.waiting.resize(self.waiting.len().max(slot + 1), None);
        self.current = slot;
        if let Some(entry) = self.waiting[slot].take_if(|entry| is_over || entry.offset < self.last_loss) {
            self.recording.add(entry);
        }
    }

    #[inline(never)]
    fn event(&mut self, header: &Header, offset: u64, builder: &mut Builder) {
        let &Header { time, cpu, context, rest, .. } = header;
        let is_perf = self.dialect == Dialect::Perf;
        let first_column = columns(rest).next().filter(|column| is_perf && !column.is_address());
        let period = first_column.and_then(|column| number(column.word, 10));
        let rest = if period.is_some() { first_word(rest).1 } else { rest };
        let (word, after) = first_word(rest);
        let (event, payload) = word.strip_suffix(b":").map_or((&[][..], rest), |event| (event, after));
        let is_stack = event == b"kernel_stack" || word == b"<stack";
        self.turn_to(if is_perf { 0 } else { cpu.unwrap_or(0) as usize }, !is_stack, builder);
        self.is_in_message = matches!(event, b"bprint" | b"bputs" | b"print" | b"tracing_mark_write");
        if is_stack {
            return;
        }

        let task = self.recording.in_header(header.tid, header.name, header.pid, builder);
        let is_counter = is_perf && !is_tracepoint(event) && !word.starts_with(b"PERF_RECORD_");
        let (name, payload) = (
            if is_counter || !event.is_empty() { event } else { word },
            if is_counter { payload } else { payload.trim_ascii_start() },
        );
        let outcome = match time {
            _ if is_counter && name.starts_with(b"offcpu-time") => {
                Outcome::Known(SchedEvent::OffCpu { duration: period })
            }
            None if is_counter => Outcome::Known(SchedEvent::UntimedSample { period }),
            // Without its time, a tracepoint can only be counted.
            None => Outcome::Known(SchedEvent::UntimedSample { period: None }),
            Some(_) if is_counter => Outcome::Known(SchedEvent::Sample { period }),
            Some(_) => tracepoints::read(event, payload, task, offset, &mut self.recording, builder),
        };
        if is_counter && !payload.is_empty() {
            match self.frames.frame(frames::within_sample(payload), offset, builder) {
                Some(frame) => self.stack.push(frame),
                None => builder.diagnostics.add(&BAD_PAYLOAD, offset, &String::from_utf8_lossy(name)),
            }
            self.has_inline_frame = true;
        }
        let what = match outcome {
            _ if word.starts_with(b"PERF_RECORD_LOST") => return builder.diagnostics.add(&LOST_EVENTS, offset, ""),
            Outcome::Known(what) => what,
            Outcome::Bad => return builder.diagnostics.add(&BAD_PAYLOAD, offset, &String::from_utf8_lossy(event)),
            Outcome::Unknown => SchedEvent::Other {},
        };
        let name = if payload.starts_with(CLOCK_SYNC) { CLOCK_SYNC } else { name };
        let (event, time) = (self.recording.event_named(name, is_counter, builder), time.unwrap_or(0));
        self.waiting[self.current] =
            Some(Entry { time, offset, cpu, task, context, event, stack: StackId::EMPTY, what });
    }
}
