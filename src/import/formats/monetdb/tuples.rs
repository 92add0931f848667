//! The tuple stream of 2012 to 2015: a line for each event, `[ value,<TAB>value, … ]`.

use json::{contents, parse_integer};
use model::{Builder, DiagnosticKind};

use super::{
    event::{Event, Kind, amount, nanoseconds},
    layout::Layout,
    run::{Run, skip_record},
    statement::unescaped,
};
use crate::lines::{INVALID_TEXT, Line, Lines, whole_lines};

const MIDNIGHT: DiagnosticKind =
    DiagnosticKind::info("midnight", "The clock passes midnight, and later times count on from there.");
const HOUR: i64 = 3_600_000_000_000;

#[derive(Clone, Copy, PartialEq)]
enum Column {
    State,
    Time,
    Pc,
    Thread,
    Duration,
    Memory,
    Reads,
    Writes,
    Statement,
    Other,
}

impl Column {
    fn named(name: &[u8]) -> Self {
        match name.trim_ascii() {
            b"status" | b"state" => Self::State,
            b"time" => Self::Time,
            b"pc" => Self::Pc,
            b"thread" => Self::Thread,
            b"usec" | b"ticks" => Self::Duration,
            b"rss" | b"rssMB" => Self::Memory,
            b"blk reads" | b"reads" | b"inblock" => Self::Reads,
            b"blk writes" | b"writes" | b"oublock" => Self::Writes,
            b"stmt" => Self::Statement,
            _ => Self::Other,
        }
    }
}

/// The columns that the tools chose. Some builds have one more in the middle.
fn usual_columns(values: &[&[u8]]) -> Option<Vec<Column>> {
    use Column::*;
    let (first, last): (&[_], &[_]) = match time_of_day(values.get(1)?) {
        Some(_) => (
            &[Other, Time, Pc, Thread, State, Duration, Memory, Other],
            &[Reads, Writes, Other, Other, Other, Statement],
        ),
        None => (&[Other, State, Time, Thread, Duration, Memory], &[Reads, Writes, Statement]),
    };
    let middle = [Other].get(..values.len().checked_sub(first.len() + last.len())?)?;
    Some([first, middle, last].concat())
}

/// Without their quotes. None if the line is cut.
fn values(line: &[u8]) -> Option<Vec<&[u8]>> {
    let inner = line.trim_ascii_start().strip_prefix(b"[")?.strip_suffix(b"]")?.trim_ascii();
    let (mut is_quoted, mut is_escaped) = (false, false);
    let values = inner.strip_suffix(b",").unwrap_or(inner).split(|&byte| {
        is_quoted ^= byte == b'"' && !is_escaped;
        is_escaped = byte == b'\\' && !is_escaped;
        byte == b',' && !is_quoted
    });
    let values = values.map(|value| contents(value.trim_ascii())).collect();
    (!is_quoted).then_some(values)
}

fn time_of_day(text: &[u8]) -> Option<i64> {
    let mut parts = text.splitn(3, |&byte| byte == b':');
    let mut below = |limit| parse_integer(parts.next()?).filter(|number| (0..limit).contains(number));
    let minutes = below(24)? * 60 + below(60)?;
    let seconds = json::parse_real(parts.next()?).filter(|seconds| (0.0..62.0).contains(seconds))?;
    Some(minutes * (HOUR / 60) + (seconds * 1e9).round() as i64)
}

pub fn sniff(head: &[u8]) -> bool {
    let is_event = |values: Vec<&[u8]>| {
        values.iter().any(|value| Kind::named(value) != Kind::Other)
            && values.iter().any(|value| time_of_day(value).is_some())
    };
    whole_lines(head).into_iter().take(20).filter_map(values).any(is_event)
}

#[derive(Default)]
pub struct Tuples {
    lines: Lines,
    parser: Parser,
}

#[derive(Default)]
struct Parser {
    header: Vec<Column>,
    /// What is added to times of day, and the last of those.
    days: i64,
    last_time: i64,
    event: Event,
}

impl Layout for Tuples {
    fn push(&mut self, bytes: &[u8], run: &mut Run, builder: &mut Builder) {
        self.lines.push(bytes, builder, |line, builder| {
            self.parser.line(line, run, builder);
            0
        });
    }

    fn skip_damage(&mut self, len: u64, _: &mut Run, _: &mut Builder) {
        self.lines.skip_damage(len);
    }

    fn finish(&mut self, run: &mut Run, builder: &mut Builder) {
        self.lines.finish(builder, |line, builder| {
            self.parser.line(line, run, builder);
            true
        });
    }
}

/// From the text between a statement's quotes, or from the loads that a heartbeat has there.
pub fn read_last_column(text: &[u8], event: &mut Event, builder: &mut Builder) {
    if event.kind.is_heartbeat() {
        return event.set_loads(text);
    }
    if str::from_utf8(text).is_err() {
        builder.diagnostics.add(&INVALID_TEXT, event.offset, "");
    }
    event.statement.parse(unescaped(&String::from_utf8_lossy(text)));
}

impl Parser {
    fn line(&mut self, Line { text, offset, .. }: Line, run: &mut Run, builder: &mut Builder) {
        if let Some(comment) = text.strip_prefix(b"#") {
            if let Some(names) = comment.strip_suffix(b"# name") {
                let names = names.trim_ascii().split(|&byte| byte == b',');
                self.header = names.filter(|name| !name.is_empty()).map(Column::named).collect();
            }
        } else if self.read(text, offset, builder).is_some() {
            run.take(&self.event, builder);
        } else {
            skip_record(text, offset, builder);
        }
    }

    fn read(&mut self, line: &[u8], offset: u64, builder: &mut Builder) -> Option<()> {
        let values = values(line)?;
        let columns = if self.header.len() == values.len() { self.header.clone() } else { usual_columns(&values)? };
        let value = |column| Some(values[columns.iter().position(|&known| known == column)?]);
        let time = self.on_one_clock(time_of_day(value(Column::Time)?)?, offset, builder);

        let event = &mut self.event;
        event.reset(offset);
        (event.kind, event.time) = (Kind::named(value(Column::State)?), Some(time));
        if event.kind == Kind::Other {
            event.word = String::from_utf8_lossy(value(Column::State)?).into();
        }
        event.thread = value(Column::Thread).and_then(parse_integer);
        event.duration = value(Column::Duration).and_then(nanoseconds);
        event.usage.memory = value(Column::Memory).and_then(amount);
        event.usage.blocks =
            [Column::Reads, Column::Writes].map(|column| value(column).and_then(amount).unwrap_or(0.0));
        // From 2015 it is the plan's name, the pc in brackets, and the tag.
        let mut place = value(Column::Pc).unwrap_or_default().split(|byte| b"[]".contains(byte)).map(parse_integer);
        event.pc = place.next().flatten().or_else(|| place.next()?);
        event.tag = place.next().flatten();
        read_last_column(value(Column::Statement).unwrap_or_default(), event, builder);
        Some(())
    }

    fn on_one_clock(&mut self, time: i64, offset: u64, builder: &mut Builder) -> i64 {
        const MAX_DAYS: i64 = 10_000;
        // A line from just before midnight may come after it.
        if self.days > 0 && time - self.last_time > 23 * HOUR {
            return time + (self.days - 1) * 24 * HOUR;
        }
        if std::mem::replace(&mut self.last_time, time) - time > 12 * HOUR {
            self.days = MAX_DAYS.min(self.days + 1);
            builder.diagnostics.add(&MIDNIGHT, offset, "");
        }
        time + self.days * 24 * HOUR
    }
}
