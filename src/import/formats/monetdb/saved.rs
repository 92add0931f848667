//! The `.trace` files that tomograph saved from 2012 to 2014: finished boxes, of five lines each or of one.

use json::{contents, parse_integer};
use model::Builder;

use super::{
    event::{Event, Kind, from_microseconds},
    layout::Layout,
    run::{Run, skip_record},
    statement::is_operator,
    tuples::read_last_column,
};
use crate::lines::{Line, Lines, whole_lines};

const NUMBERS: usize = 9;

/// The integers that a line starts with, up to those of a whole box, and the text after them.
fn leading_numbers(line: &[u8]) -> (Vec<i64>, &[u8]) {
    let (mut numbers, mut rest) = (Vec::new(), line);
    while numbers.len() < NUMBERS && !rest.is_empty() {
        let (field, after) = split_field(rest);
        let Some(number) = parse_integer(field) else { break };
        numbers.push(number);
        rest = after;
    }
    (numbers, rest)
}

fn split_field(text: &[u8]) -> (&[u8], &[u8]) {
    memchr::memchr(b'\t', text).map_or((text, &[]), |tab| (&text[..tab], &text[tab + 1..]))
}

fn is_name(text: &[u8]) -> bool {
    str::from_utf8(text).is_ok_and(is_operator)
}

/// Tables of numbers are common, so a box must have an operator in its place.
pub fn sniff(head: &[u8]) -> bool {
    let lines: Vec<_> = whole_lines(head).into_iter().take(500).map(leading_numbers).collect();
    let is_one_line = |(numbers, rest): &(Vec<_>, &[u8])| numbers.len() == NUMBERS && is_name(split_field(rest).0);
    let is_five_lines = |lines: &[(Vec<_>, &[u8])]| {
        lines[..3].iter().all(|(numbers, rest)| numbers.len() == 3 && rest.is_empty()) && is_name(lines[4].1)
    };
    lines.iter().take(20).any(is_one_line) || lines.windows(5).any(is_five_lines)
}

#[derive(Default)]
pub struct Boxes {
    lines: Lines,
    parser: Parser,
}

/// It goes by what each line holds and not by counting them, since lines can be blank or lost.
#[derive(Default)]
struct Parser {
    numbers: Vec<i64>,
    /// What has come after all the numbers, in the layout of five lines.
    statement: Option<Vec<u8>>,
    offset: u64,
    event: Event,
}

impl Layout for Boxes {
    fn push(&mut self, bytes: &[u8], run: &mut Run, builder: &mut Builder) {
        self.lines.push(bytes, builder, |line, builder| {
            self.parser.line(line, run, builder);
            0
        });
    }

    fn skip_damage(&mut self, len: u64, run: &mut Run, builder: &mut Builder) {
        self.lines.skip_damage(len);
        self.parser.end_box(b"", run, builder);
    }

    fn finish(&mut self, run: &mut Run, builder: &mut Builder) {
        self.lines.finish(builder, |line, builder| {
            self.parser.line(line, run, builder);
            true
        });
        self.parser.end_box(b"", run, builder);
    }
}

impl Parser {
    fn line(&mut self, Line { text, offset, .. }: Line, run: &mut Run, builder: &mut Builder) {
        let (numbers, rest) = leading_numbers(text);
        let is_whole = numbers.len() == NUMBERS;
        if is_whole || numbers.len() == 3 && rest.is_empty() {
            let is_heartbeat = matches!(self.numbers[..], [_, start, end, _, _, _, 4 | 5, _, _] if start == end);
            if is_whole || is_heartbeat || self.statement.is_some() {
                self.end_box(b"", run, builder);
            } else if self.numbers.len() == NUMBERS {
                // Only the last three lines before a statement are its own.
                self.numbers.drain(..3);
                skip_record(b"", std::mem::replace(&mut self.offset, offset), builder);
            }
            self.offset = if self.numbers.is_empty() { offset } else { self.offset };
            self.numbers.extend(numbers);
            if is_whole {
                let (name, statement) = split_field(rest);
                self.statement = Some(statement.into());
                self.end_box(name, run, builder);
            }
        } else if self.numbers.is_empty() {
            skip_record(text, offset, builder);
        } else if self.statement.is_none() && !is_name(text) {
            self.statement = Some(text.into());
            if self.numbers.len() < NUMBERS {
                self.end_box(b"", run, builder);
            }
        } else {
            self.end_box(text, run, builder);
        }
    }

    fn end_box(&mut self, name: &[u8], run: &mut Run, builder: &mut Builder) {
        let (numbers, statement) = (std::mem::take(&mut self.numbers), self.statement.take().unwrap_or_default());
        if self.read(&numbers, name, &statement, builder).is_some() {
            run.take(&self.event, builder);
        } else if !numbers.is_empty() {
            skip_record(name, self.offset, builder);
        }
    }

    fn read(&mut self, numbers: &[i64], name: &[u8], statement: &[u8], builder: &mut Builder) -> Option<()> {
        let &[thread, _, end, duration, _, memory, state, reads, writes] = numbers else { return None };
        let event = &mut self.event;
        event.reset(self.offset);
        event.kind = match state {
            0..4 => Kind::Whole,
            4 => Kind::Ping,
            5 => Kind::Wait,
            6 => Kind::Collection,
            _ => return None,
        };
        (event.thread, event.time, event.duration) =
            (Some(thread), Some(from_microseconds(end)?), Some(from_microseconds(duration)?));
        (event.usage.memory, event.usage.blocks) = (Some(memory as f32), [reads as f32, writes as f32]);
        // It is the rest of a tuple, so one that is cut lacks its closing quote.
        let rest = statement.trim_ascii().strip_suffix(b"]").unwrap_or(statement).trim_ascii();
        let rest = rest.strip_suffix(b",").unwrap_or(rest);
        if event.kind == Kind::Whole && !matches!(rest, [b'"', .., b'"']) {
            return None;
        }
        read_last_column(contents(rest), event, builder);
        if event.statement.operator.is_empty() && is_name(name) {
            event.statement.operator = String::from_utf8_lossy(name).into();
            event.statement.settle_shape();
        }
        Some(())
    }
}
