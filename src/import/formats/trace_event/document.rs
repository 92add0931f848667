//! Finds the events in the text around them, and finds them again after damage.
//!
//! One loose grammar covers the array, the object, one event a line, and several of these end to end.

use json::{Stop, Value, contents, repaired_value_end, skip_blanks, string_end, value_end};
use model::{Builder, DiagnosticKind};
use store::repeat;

use super::{
    diagnostics::{CUT_SHORT, DAMAGED, REPAIRED, TOO_DEEP, TOO_LARGE, UNCLOSED},
    events::{self, Interpreter},
    fields::{Field, Fields, Object},
    sections::Sections,
    templates::LayoutTemplates,
    values::is_empty_value,
};
use crate::{error::ImportError, head::BYTE_ORDER_MARK};

/// The most that is held in memory while waiting for the end of an event or a section.
pub const MAX_VALUE: usize = 256 << 20;

/// A file that has had this many objects, or this much damage, without one event is no trace.
const MAX_NON_EVENTS: u64 = 10_000;
const MAX_SEARCHED_BYTES: u64 = 16 << 20;

#[derive(Clone, Copy, Default, PartialEq)]
enum ParseState {
    #[default]
    Outside,
    /// In the array of events.
    Events,
    /// Among the other members of the object that holds the array, or after a bare array.
    Envelope,
}

/// Searching for the next whole event.
#[derive(Clone, Copy, PartialEq)]
struct Lost {
    since: u64,
    /// The value at `since` ran to the end of the file. Either the file was cut there, and what looks like an
    /// event is part of that value, or the value was cut and whole events follow on lines of their own.
    at_the_end: bool,
}

#[derive(Default)]
pub struct Document {
    interpreter: Interpreter,
    templates: LayoutTemplates,
    pub sections: Sections,
    /// Of the first byte not yet read.
    offset: u64,
    place: ParseState,
    /// The brace that closes the top-level object has yet to come.
    is_in_envelope: bool,
    lost: Option<Lost>,
    /// The text at hand runs to the end of the file.
    is_last: bool,
}

impl Document {
    /// Reads all that is whole, and returns its length. `is_last` says that no more text will come.
    pub fn read(&mut self, bytes: &[u8], is_last: bool, builder: &mut Builder) -> Result<usize, ImportError> {
        let mut at = 0;
        self.is_last = is_last;
        while at < bytes.len() {
            if self.lost.is_none() {
                at = self.familiar_events(bytes, at, builder);
                if at == bytes.len() {
                    break;
                }
            }
            let step = match self.lost {
                None => self.step(bytes, at, builder),
                Some(lost) => self.search(bytes, at, lost, builder),
            };
            at = match step {
                Ok(next) => next,
                Err(Stop::Incomplete) if !is_last && bytes.len() - at < MAX_VALUE => break,
                Err(Stop::Incomplete) if is_last => self.lose(bytes, at, None, builder),
                Err(Stop::Incomplete) => self.lose(bytes, at, Some(&TOO_LARGE), builder),
                Err(Stop::Malformed) => self.lose(bytes, at, Some(&DAMAGED), builder),
                Err(Stop::TooDeep) => self.lose(bytes, at, Some(&TOO_DEEP), builder),
            };
            let searched = self.lost.map_or(0, |lost| self.offset + at as u64 - lost.since);
            if builder.tally.events == 0 && (builder.tally.strangers > MAX_NON_EVENTS || searched > MAX_SEARCHED_BYTES)
            {
                return Err(ImportError::NoEvents);
            }
        }
        self.offset += at as u64;
        Ok(at)
    }

    /// For [`Self::read_run`], on text that starts at `offset` in the whole.
    pub fn starting_at(offset: u64) -> Self {
        Self { offset, ..Self::default() }
    }

    /// Reads objects from `at` until anything else comes. Returns where that is, and whether it is only the
    /// end of `bytes`.
    pub fn read_run(&mut self, bytes: &[u8], mut at: usize, builder: &mut Builder) -> (usize, bool) {
        loop {
            at = self.familiar_events(bytes, at, builder);
            match bytes
                .get(at)
                .map(|&byte| if byte == b'{' { self.object(bytes, at, builder) } else { Err(Stop::Malformed) })
            {
                Some(Ok(end)) if self.place == ParseState::Outside => at = skip_separators(bytes, end),
                None | Some(Err(Stop::Incomplete)) => return (at, true),
                Some(_) => return (at, false),
            }
        }
    }

    /// Passes over a run of objects, unless it is searching: then what starts here is not known to be an event.
    pub fn skip(&mut self, len: usize) -> bool {
        self.offset += if self.lost.is_none() { len as u64 } else { 0 };
        self.lost.is_none()
    }

    /// Passes over `cut` bytes of an unfinished value, and the `lost` bytes after them.
    pub fn skip_damage(&mut self, cut: u64, lost: u64) {
        if cut > 0 {
            self.lost = Some(Lost { since: self.offset, at_the_end: false });
        }
        self.offset += cut + lost;
    }

    pub fn finish(&mut self, builder: &mut Builder) -> Result<(), ImportError> {
        match self.lost {
            Some(Lost { since, at_the_end: true }) => builder.diagnostics.add(&CUT_SHORT, since, ""),
            None if self.place == ParseState::Events || self.is_in_envelope => {
                builder.diagnostics.add(&UNCLOSED, self.offset, "")
            }
            _ => {}
        }
        events::verdict(self.lost.is_some(), builder)
    }

    /// Without a `diagnostic_kind`, the value at `at` runs to the end of the file.
    #[cold]
    fn lose(
        &mut self,
        bytes: &[u8],
        at: usize,
        diagnostic_kind: Option<&DiagnosticKind>,
        builder: &mut Builder,
    ) -> usize {
        if self.lost.is_none() {
            let since = self.offset + at as u64;
            diagnostic_kind.inspect(|diagnostic_kind| builder.diagnostics.add(diagnostic_kind, since, ""));
            self.lost = Some(Lost { since, at_the_end: diagnostic_kind.is_none() });
        }
        (at + 1).min(bytes.len())
    }

    /// Reads events for as long as they fit the templates, and returns where they stop.
    fn familiar_events(&mut self, bytes: &[u8], mut at: usize, builder: &mut Builder) -> usize {
        repeat(|| {
            let mut fields = Fields::default();
            let Some(end) = self.templates.apply(bytes, at, &mut fields) else { return false };
            self.interpreter.event(&fields, self.offset + at as u64, builder);
            at = skip_separators(bytes, end);
            true
        });
        at
    }

    /// Reads one event, or one piece of what lies between events.
    fn step(&mut self, bytes: &[u8], at: usize, builder: &mut Builder) -> Result<usize, Stop> {
        self.place = match (bytes[at], self.place) {
            (b'{', _) => return self.object(bytes, at, builder).map(|end| skip_separators(bytes, end)),
            (b',' | ..=b' ', _) => return Ok(skip_separators(bytes, at)),
            (b'"', ParseState::Envelope) => return self.section(bytes, at, builder),
            (b'[', _) => ParseState::Events,
            (b']', _) => ParseState::Envelope,
            (b'}', ParseState::Envelope) => {
                self.sections.end_object(builder);
                self.is_in_envelope = false;
                ParseState::Outside
            }
            _ if bytes[at..].starts_with(BYTE_ORDER_MARK) => return Ok(at + BYTE_ORDER_MARK.len()),
            _ if BYTE_ORDER_MARK.starts_with(&bytes[at..]) => return Err(Stop::Incomplete),
            _ => return Err(Stop::Malformed),
        };
        Ok(at + 1)
    }

    fn object(&mut self, bytes: &[u8], at: usize, builder: &mut Builder) -> Result<usize, Stop> {
        let (mut fields, mut values, offset) = (Fields::default(), Vec::new(), self.offset + at as u64);
        let scanned = fields.scan(bytes, at, &mut |field, value| values.push((field, value)));
        if let (Ok(Object::Closed(end)), false) = (&scanned, fields[Field::Phase].is_empty()) {
            self.templates.learn(bytes, at..*end, &values);
        }
        let object = match scanned {
            Err(Stop::Malformed) => {
                let object = self.mend(&mut fields, bytes, at)?;
                if matches!(object, Object::Closed(_)) {
                    builder.diagnostics.add(&REPAIRED, offset, &json::to_text(&fields[Field::Name]));
                }
                object
            }
            object => object?,
        };
        match object {
            Object::Envelope => {
                (self.place, self.is_in_envelope) = (ParseState::Envelope, true);
                Ok(at + 1)
            }
            // Writers end the array with `{}` to be rid of the last comma.
            Object::Closed(end) if fields[Field::Phase].is_empty() && is_empty_value(&bytes[at..end]) => Ok(end),
            Object::Closed(end) => {
                self.interpreter.event(&fields, offset, builder);
                Ok(end)
            }
        }
    }

    /// Steps over a member of the envelope, or into it if it is the array of events.
    fn section(&mut self, bytes: &[u8], at: usize, builder: &mut Builder) -> Result<usize, Stop> {
        let key_end = string_end(bytes, at)?;
        let (colon, b':') = skip_blanks(bytes, key_end)? else { return Err(Stop::Malformed) };
        let (value, first) = skip_blanks(bytes, colon + 1)?;
        let key = contents(&bytes[at..key_end]);
        if key == b"traceEvents" && first == b'[' {
            return Ok(value);
        }
        let end = match value_end(bytes, value, first).and_then(|end| Ok((end, skip_blanks(bytes, end)?.1))) {
            Ok((end, b',' | b'}')) => Ok(end),
            Err(Stop::Incomplete) => Err(Stop::Incomplete),
            _ => repaired_value_end(bytes, value, first),
        };
        // The section in which the file ends gives what it has.
        if end.is_ok() || end == Err(Stop::Incomplete) && self.is_last {
            let section = Value { token: &bytes[value..end.unwrap_or(bytes.len())], offset: 0, damage: end.err() };
            self.sections.take(key, section, self.offset + value as u64, builder);
        }
        end
    }

    /// Moves to the next brace, or reads the event there if it is one.
    fn search(&mut self, bytes: &[u8], at: usize, lost: Lost, builder: &mut Builder) -> Result<usize, Stop> {
        if bytes[at] != b'{' {
            return Ok(memchr::memchr(b'{', &bytes[at..]).map_or(bytes.len(), |distance| at + distance));
        }
        if lost.at_the_end && !starts_line(bytes, at) {
            return Err(Stop::Malformed);
        }
        let mut fields = Fields::default();
        let object = match fields.scan(bytes, at, &mut |_, _| {}) {
            Err(Stop::Malformed) => self.mend(&mut fields, bytes, at)?,
            object => object?,
        };
        if !fields.look_like_an_event() && matches!(object, Object::Closed(_)) {
            return Err(Stop::Malformed);
        }
        if lost.at_the_end {
            builder.diagnostics.add(&DAMAGED, lost.since, "");
        }
        self.lost = None;
        Ok(at)
    }

    /// Only what follows a brace shows whether it closes the object, or is in a string with stray quotes.
    #[cold]
    fn mend<'a>(&self, fields: &mut Fields<'a>, bytes: &'a [u8], at: usize) -> Result<Object, Stop> {
        match fields.scan_repairing(bytes, at)? {
            Object::Closed(end) if !self.is_last && skip_blanks(bytes, end).is_err() => Err(Stop::Incomplete),
            object => Ok(object),
        }
    }
}

#[inline(always)]
fn skip_separators(bytes: &[u8], mut at: usize) -> usize {
    while matches!(bytes.get(at), Some(b',' | ..=b' ')) {
        at += 1;
    }
    at
}

/// Events are indented by two levels at most; what lies deeper is inside one.
fn starts_line(bytes: &[u8], at: usize) -> bool {
    bytes[..at].iter().rev().take(6).find(|byte| !b" \t,".contains(byte)) == Some(&b'\n')
}
