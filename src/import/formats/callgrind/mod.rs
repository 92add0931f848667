//! The Callgrind format, which Cachegrind, Xdebug and others write too: the costs of lines, and of the calls from them.

mod costs;

use api::trace::{Diagnostic, Unit, base_name};
use foldhash::HashMap;
use model::{Builder, DiagnosticKind, FrameId, RecordedId, StringId};

use self::costs::Costs;
use crate::{
    endings::{CUT_SHORT, refuse_if_empty},
    error::ImportError,
    frames::ParsedFrame,
    lines::{INVALID_TEXT, Line, Lines, trimmed, whole_lines},
    reader::{Format, Reader, Syntax},
};

pub const FORMAT: Format = Format {
    name: "callgrind",
    title: "Callgrind output",
    syntax: Syntax::Text,
    sniff,
    reader: || Box::<Callgrind>::default(),
    split: None,
};

const MAX_EVENTS: usize = 64;
const BAD_LINE: DiagnosticKind =
    DiagnosticKind::warning("bad-line", "Lines that are not in the Callgrind format were skipped.");
const INLINED: DiagnosticKind = DiagnosticKind::info(
    "inlined-lines",
    "Code that was inlined from another file counts for the function that it is in, but for none of its lines.",
);

/// The key and the value of a line of the header.
fn header_field(line: &[u8]) -> Option<(&[u8], &[u8])> {
    let (key, rest) = line.split_at(line.iter().position(|byte| !byte.is_ascii_lowercase())?);
    Some((key, rest.strip_prefix(b":").filter(|_| !key.is_empty())?.trim_ascii()))
}

fn sniff(head: &[u8]) -> bool {
    let lines = whole_lines(head);
    let mut keys = lines.iter().map_while(|line| Some(header_field(line)?.0));
    trimmed(head).trim_ascii_start().starts_with(b"# callgrind format")
        || lines.iter().take(2).any(|line| line.starts_with(b"creator: callgrind"))
        || keys.any(|key| key == b"events")
            && lines.iter().any(|line| line.starts_with(b"fn=") || line.starts_with(b"fl="))
}

fn number(word: &[u8]) -> Option<i64> {
    let word = str::from_utf8(word).ok()?;
    word.strip_prefix("0x")
        .map_or_else(|| word.parse().ok(), |digits| Some(u64::from_str_radix(digits, 16).ok()? as i64))
}

fn words(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    text.split(u8::is_ascii_whitespace).filter(|word| !word.is_empty())
}

/// Each has ids of its own.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum NameKind {
    Object,
    File,
    Function,
}

#[derive(Default)]
struct Parser {
    names: HashMap<(NameKind, i64), StringId>,
    /// By [`NameKind`], those of the present function.
    function: [StringId; 3],
    /// Likewise for the next call, as far as they differ.
    callee: [Option<StringId>; 3],
    /// That of the lines, which differs from the function's within inlined code.
    file: StringId,
    /// The frame of the function, once it has a cost.
    frame: Option<FrameId>,
    /// The callee and the number of the calls that the next line has the cost of.
    call: Option<(FrameId, f64)>,
    /// The last value of each column before the costs, and which of them is the line.
    positions: Vec<i64>,
    line_column: Option<usize>,
    /// By column, the place of its metric.
    events: Vec<usize>,
    weights: Vec<f64>,
    /// Callgrind ends each part with its totals.
    lacks_totals: bool,
    has_too_many_events: bool,
    costs: Costs,
}

fn function_frame([object, file, name]: [StringId; 3], builder: &mut Builder) -> FrameId {
    let [object, file, name] = [object, file, name].map(|text| builder.frame_table.text(text).to_owned());
    let [object, file] = [&object, &file].map(|text| if text == "???" { "" } else { text });
    ParsedFrame { name: &name, file, library: base_name(object), ..ParsedFrame::default() }.frame(builder)
}

impl Parser {
    /// A name comes with its id the first time, and after that the id comes alone.
    fn name(&mut self, kind: NameKind, text: &[u8], offset: u64, builder: &mut Builder) -> Option<StringId> {
        let numbered = || {
            let end = memchr::memchr(b')', text.strip_prefix(b"(")?)? + 1;
            Some((number(&text[1..end])?, text[end + 1..].trim_ascii_start()))
        };
        let (id, bytes) = numbered().map_or((None, text), |(id, name)| (Some(id), name));
        if let Some(id) = id.filter(|_| bytes.is_empty()) {
            // Old versions define the name of an unknown object as empty.
            return self.names.get(&(kind, id)).copied().or((kind == NameKind::Object).then_some(StringId::EMPTY));
        }
        let name = String::from_utf8_lossy(bytes);
        if name.as_bytes() != bytes {
            builder.diagnostics.add(&INVALID_TEXT, offset, &name);
        }
        let name = builder.frame_table.intern_string(&name);
        self.names.extend(id.map(|id| ((kind, id), name)));
        Some(name)
    }

    fn specification(&mut self, key: &[u8], value: &[u8], offset: u64, builder: &mut Builder) -> Option<()> {
        use NameKind::*;
        let kind = match key {
            b"ob" | b"cob" => Object,
            b"fl" | b"fi" | b"fe" | b"cfi" | b"cfl" | b"jfi" => File,
            b"fn" | b"cfn" | b"jfn" => Function,
            b"calls" => {
                let [object, file, name] = std::mem::take(&mut self.callee);
                let callee = [object.unwrap_or(self.function[Object as usize]), file.unwrap_or(self.file), name?];
                self.call = Some((function_frame(callee, builder), number(words(value).next()?)? as f64));
                return Some(());
            }
            b"jump" | b"jcnd" | b"rec" | b"frfn" => return Some(()),
            _ => return None,
        };
        let found = self.name(kind, value, offset, builder);
        let name = found.unwrap_or_else(|| builder.frame_table.intern_string("(unknown)"));
        match key {
            [b'c', ..] => self.callee[kind as usize] = Some(name),
            [b'j', ..] => {}
            b"fi" | b"fe" => self.file = name,
            b"fl" => (self.file, self.function[File as usize], self.frame) = (name, name, None),
            _ => {
                (self.function[kind as usize], self.frame) = (name, None);
                self.function[File as usize] = self.file;
            }
        }
        found.map(drop)
    }

    fn cost(&mut self, text: &[u8], offset: u64, builder: &mut Builder) -> Option<()> {
        let (mut words, call) = (words(text), self.call.take());
        for position in &mut self.positions {
            *position = match words.next()? {
                b"*" => *position,
                [b'+', digits @ ..] => position.wrapping_add(number(digits)?),
                [b'-', digits @ ..] => position.wrapping_sub(number(digits)?),
                digits => number(digits)?,
            };
        }
        self.weights.fill(0.0);
        for (&place, word) in self.events.iter().zip(words) {
            self.weights[place] = if word == b"." { 0.0 } else { number(word)? as f64 };
        }
        (!self.events.is_empty()).then_some(())?;

        let is_inlined = self.file != self.function[NameKind::File as usize];
        if is_inlined {
            builder.diagnostics.add(&INLINED, offset, "");
        }
        let line = self.line_column.filter(|_| !is_inlined).and_then(|column| self.positions[column].try_into().ok());
        let function = *self.frame.get_or_insert_with(|| function_frame(self.function, builder));
        let place = builder.frame_table.at_line(function, line.unwrap_or(0));
        match call {
            Some((callee, count)) => self.costs.add_call(place, callee, count, &self.weights),
            None => self.costs.add_line(place, &self.weights),
        }
        Some(())
    }

    fn header(&mut self, key: &[u8], value: &[u8], builder: &mut Builder) -> Option<()> {
        match key {
            b"events" => {
                self.has_too_many_events |= words(value).count().max(builder.metrics.list.len()) > MAX_EVENTS;
                (!self.has_too_many_events).then_some(())?;
                let declare = |word| {
                    // Xdebug puts the unit in the name.
                    let name = String::from_utf8_lossy(word);
                    let (name, unit) = match name.split_once("_(") {
                        Some((name, "10ns)")) => (name, Unit::Time(10.0)),
                        Some((name, "bytes)")) => (name, Unit::BYTES),
                        _ => (&*name, Unit::Count),
                    };
                    builder.metrics.declare(name, unit)
                };
                self.events = words(value).map(declare).collect();
                self.weights = vec![0.0; builder.metrics.list.len()];
            }
            b"positions" => {
                self.positions = vec![0; words(value).count()];
                self.line_column = words(value).position(|word| word == b"line");
            }
            b"creator" => self.lacks_totals = value.starts_with(b"callgrind"),
            b"totals" => self.lacks_totals = false,
            b"cmd" => {
                builder.metadata.facts =
                    vec![(RecordedId::Nth(0), vec![("Command", String::from_utf8_lossy(value).into())])]
            }
            _ => {}
        }
        Some(())
    }

    fn line(&mut self, Line { text, offset, .. }: Line, builder: &mut Builder) {
        let read = match text[0] {
            b'#' => Some(()),
            b'0'..=b'9' | b'+' | b'-' | b'*' => self.cost(text, offset, builder),
            _ if let Some((key, value)) = header_field(text) => self.header(key, value, builder),
            _ => memchr::memchr(b'=', text)
                .and_then(|at| self.specification(&text[..at], &text[at + 1..], offset, builder)),
        };
        if read.is_none() {
            builder.diagnostics.add(&BAD_LINE, offset, &String::from_utf8_lossy(text));
        }
    }
}

struct Callgrind {
    lines: Lines,
    parser: Parser,
}

impl Default for Callgrind {
    fn default() -> Self {
        Self {
            lines: Lines::default(),
            parser: Parser { positions: vec![0], line_column: Some(0), ..Parser::default() },
        }
    }
}

impl Reader for Callgrind {
    fn push(&mut self, bytes: &[u8], builder: &mut Builder) -> Result<(), ImportError> {
        self.lines.push(bytes, builder, |line, builder| {
            self.parser.line(line, builder);
            0
        });
        if self.parser.has_too_many_events { Err(ImportError::PastLimit("over 64 kinds of event")) } else { Ok(()) }
    }

    fn skip_damage(&mut self, len: u64, _: &mut Builder) -> Result<(), ImportError> {
        self.lines.skip_damage(len);
        Ok(())
    }

    fn finish(&mut self, builder: &mut Builder) -> Result<(), ImportError> {
        self.lines.finish(builder, |line, builder| {
            self.parser.line(line, builder);
            true
        });
        if self.parser.lacks_totals {
            builder.diagnostics.add(&CUT_SHORT, Diagnostic::NO_OFFSET, "");
        }
        self.finish_early(builder);
        refuse_if_empty(builder, ImportError::NoSamples)
    }

    fn finish_early(&mut self, builder: &mut Builder) {
        std::mem::take(&mut self.parser.costs).report(builder);
    }

    fn peak_bytes(&self) -> u64 {
        self.parser.costs.peak_bytes(self.parser.weights.len())
    }
}
