//! The JSON events of 2016 and later: objects with no array around them. Generations give one key different meanings.

use std::{borrow::Cow, ops::Range};

use api::protocol::{decode_each, encode_after};
use json::{Cursor, Stop, contents, decode, is_plain, parse_integer, parse_scaled, to_text};
use model::Builder;
use store::{for_each, repeat};

use super::{
    event::{Event, Kind, amount, from_microseconds, nanoseconds},
    layout::Layout,
    run::{Run, skip_record},
    statement::{DEFINES_QUERY, MAX_SQL_LEN, Shape, Statement, abridged, hash, is_operator},
};
use crate::{head::BYTE_ORDER_MARK, lines::INVALID_TEXT};

/// A lost bracket would otherwise have the rest of the file held back.
const MAX_OBJECT_LEN: usize = 16 << 20;
const MAX_VALUE_LEN: usize = 200;

/// Where the first line that starts an object is.
fn next_object(text: &[u8]) -> Option<usize> {
    memchr::memchr2_iter(b'\n', b'\r', text).map(|at| at + 1).find(|&at| text.get(at) == Some(&b'{'))
}

/// The first record may be cut, or only describe the server.
pub fn sniff(head: &[u8]) -> bool {
    let first = head.iter().take(16).position(|&byte| byte == b'{').or_else(|| next_object(head));
    let starts = std::iter::successors(first, |&at| Some(at + next_object(&head[at..])?));
    starts.take(4).any(|at| {
        let keys = Cursor::new(&head[at..]).keys();
        let has = |wanted: &[&str]| keys.iter().any(|key| wanted.iter().any(|name| name.as_bytes() == *key));
        has(&["cpuload"]) || has(&["clk", "mclk", "ctime"]) && has(&["pc", "usec", "stmt", "program", "phase"])
    })
}

/// Reads the objects from the first that starts a line, up to any that has a diagnostic.
pub fn split(text: &[u8], offset: u64) -> (Range<usize>, Vec<u8>) {
    let start = next_object(text).unwrap_or(text.len());
    let (mut end, mut records, mut event, mut builder) = (start, Vec::new(), Event::default(), Builder::default());
    repeat(|| {
        let rest = text[end..].trim_ascii_start();
        let (mut cursor, at) = (Cursor::new(rest), text.len() - rest.len());
        event.reset(offset + at as u64);
        let is_read = rest.starts_with(b"{")
            && read(&mut cursor, rest, &mut event, &mut builder).is_ok()
            && builder.diagnostics.0.is_empty();
        if is_read {
            encode_after(&mut records, &event);
            end = at + cursor.at;
        }
        is_read
    });
    (start..end, records)
}

#[derive(Default)]
pub struct Objects {
    /// The start of an object whose end has not come, and its offset.
    held: Vec<u8>,
    offset: u64,
    /// How much must be held before it is worth reading again.
    awaited: usize,
    /// It is looking for the next object after damage.
    is_lost: bool,
    event: Event,
}

impl Layout for Objects {
    fn push(&mut self, bytes: &[u8], run: &mut Run, builder: &mut Builder) {
        self.take(bytes, false, run, builder);
    }

    fn take_chunk(&mut self, len: usize, records: &[u8], run: &mut Run, builder: &mut Builder) -> bool {
        if self.held.len() <= len {
            self.awaited = 0;
            self.take(b"", false, run, builder);
        }
        if !self.held.is_empty() || self.is_lost {
            return false;
        }
        for_each(decode_each(records), |event| run.take(&event, builder));
        self.offset += len as u64;
        true
    }

    fn skip_damage(&mut self, len: u64, run: &mut Run, builder: &mut Builder) {
        self.awaited = 0;
        // The line ends here, so the events that wait for its end can be read.
        self.take(b"\n", false, run, builder);
        self.is_lost |= !self.held.is_empty();
        self.offset += std::mem::take(&mut self.held).len() as u64 + len - 1;
    }

    fn finish(&mut self, run: &mut Run, builder: &mut Builder) {
        self.take(b"\n", true, run, builder);
    }

    fn reread(record: &[u8], builder: &mut Builder) -> Statement {
        let mut event = Event::default();
        _ = read(&mut Cursor::new(record), &[], &mut event, builder);
        event.statement
    }
}

impl Objects {
    /// `is_last` says that no more text will come.
    fn take(&mut self, bytes: &[u8], is_last: bool, run: &mut Run, builder: &mut Builder) {
        let mut text = std::mem::take(&mut self.held);
        text.extend_from_slice(bytes);
        let mut at = 0;
        if is_last || text.len() >= self.awaited {
            repeat(|| self.step(&text[at..], is_last, run, builder).map(|taken| at += taken).is_some());
            self.awaited = 2 * (text.len() - at);
        }
        text.drain(..at);
        self.held = text;
    }

    /// Returns how much it has taken, or none if it needs more text.
    fn step(&mut self, text: &[u8], is_last: bool, run: &mut Run, builder: &mut Builder) -> Option<usize> {
        let taken = match *text.first()? {
            _ if self.is_lost => {
                let found = next_object(text);
                self.is_lost = found.is_none();
                // The last byte may be the line break before an object.
                found.or(Some(text.len() - 1).filter(|&len| len > 0))?
            }
            // Tools that pass the stream on put an array around it.
            ..=b' ' | b',' | b'[' | b']' => 1,
            byte if BYTE_ORDER_MARK.contains(&byte) => 1,
            first => {
                let mut cursor = Cursor::new(text);
                self.event.reset(self.offset);
                match if first == b'{' {
                    read(&mut cursor, text, &mut self.event, builder)
                } else {
                    Err(Stop::Malformed)
                } {
                    Ok(()) => {
                        run.take(&self.event, builder);
                        cursor.at
                    }
                    Err(Stop::Incomplete) if !is_last && text.len() < MAX_OBJECT_LEN => return None,
                    Err(_) => {
                        skip_record(text, self.offset, builder);
                        self.is_lost = true;
                        0
                    }
                }
            }
        };
        self.offset += taken as u64;
        Some(taken)
    }
}

/// The values whose meanings depend on each other.
#[derive(Default)]
struct Tokens<'a> {
    clocks: [&'a [u8]; 3],
    state: &'a [u8],
    phase: &'a [u8],
    module: &'a [u8],
    function: &'a [u8],
    instruction: Option<&'a [u8]>,
    control: &'a [u8],
    text: &'a [u8],
    query: &'a [u8],
    /// The variables as a statement shows them: results, then arguments.
    shown: [Vec<u8>; 2],
    first_argument: Option<&'a [u8]>,
}

/// A start's variables are needed only if its done is lost. So those that end within `skimmable`, the cursor's text, are
/// stepped over.
fn read(cursor: &mut Cursor, skimmable: &[u8], event: &mut Event, builder: &mut Builder) -> Result<(), Stop> {
    let (mut tokens, mut is_skimmed) = (Tokens::default(), false);
    cursor.enter(b'{')?;
    while let Some(key) = cursor.key_in_line()? {
        if matches!(key, b"args" | b"ret" | b"arg") && cursor.peek()? == b'[' {
            let can_wait = tokens.state == b"start" && tokens.instruction.unwrap_or(tokens.function) != b"define";
            if let Some(end) =
                if can_wait && !skimmable.is_empty() { end_on_its_line(skimmable, cursor.at)? } else { None }
            {
                (cursor.at, is_skimmed) = (end, true);
            } else {
                cursor.items(&mut |cursor| read_variable(cursor, key == b"ret", &mut tokens, &mut event.statement))?;
            }
            continue;
        }
        let token = cursor.token_in_line()?;
        let value = contents(token);
        match key {
            b"clk" => tokens.clocks[0] = value,
            b"mclk" => tokens.clocks[1] = value,
            b"ctime" => tokens.clocks[2] = value,
            b"state" => tokens.state = value,
            b"phase" => tokens.phase = value,
            b"module" => tokens.module = value,
            b"function" => tokens.function = value,
            b"instruction" => tokens.instruction = Some(value),
            b"operator" | b"barrier" => tokens.control = value,
            b"stmt" => tokens.text = value,
            b"query" => tokens.query = token,
            b"usec" => event.duration = nanoseconds(value),
            b"thread" => event.thread = parse_integer(value),
            b"pc" => event.pc = parse_integer(value),
            b"tag" => event.tag = parse_integer(value),
            b"session" => event.server = hash(value),
            b"sessionid" => event.client = Some(hash(value)),
            b"rss" => event.usage.memory = amount(value),
            b"inblock" => event.usage.blocks[0] = amount(value).unwrap_or(0.0),
            b"oublock" => event.usage.blocks[1] = amount(value).unwrap_or(0.0),
            b"cpuload" => event.set_loads(value),
            b"algorithm" => event.statement.algorithm += &plain(value, event.offset, builder),
            b"prereq" => {
                let numbers = value.split(|byte| !byte.is_ascii_digit()).filter_map(parse_integer);
                event.statement.prerequisites = Some(numbers.collect());
            }
            _ => {}
        }
    }
    if is_skimmed {
        event.statement.skimmed.extend_from_slice(&skimmable[..cursor.at]);
    }
    tokens.interpret(event, builder);
    Ok(())
}

/// Of the list at `start`. A list that is cut must not take in the next line.
fn end_on_its_line(text: &[u8], start: usize) -> Result<Option<usize>, Stop> {
    const MAX_LEN: usize = 4096;
    let rest = &text[start..text.len().min(start + MAX_LEN)];
    let Some(len) = memchr::memchr2(b'\n', b'\r', rest) else {
        // Where the text at hand ends must not decide how the list is read.
        return if rest.len() < MAX_LEN { Err(Stop::Incomplete) } else { Ok(None) };
    };
    let mut cursor = Cursor::new(&rest[..len]);
    Ok(cursor.skip().ok().map(|()| start + cursor.at))
}

fn read_variable<'a>(
    cursor: &mut Cursor<'a>,
    mut is_result: bool,
    tokens: &mut Tokens<'a>,
    statement: &mut Statement,
) -> Result<(), Stop> {
    let [mut name, mut kind, mut value, mut count, mut size] = [&[][..]; 5];
    if cursor.peek()? != b'{' {
        return cursor.skip();
    }
    cursor.enter(b'{')?;
    while let Some(key) = cursor.key_in_line()? {
        let token = contents(cursor.token_in_line()?);
        match key {
            b"ret" => is_result = true,
            b"name" | b"var" => name = token,
            b"type" => kind = token,
            b"value" => value = token,
            b"count" => count = token,
            b"size" => size = token,
            b"alias" => statement.add_column(token),
            // An event, after a list that was cut.
            b"clk" | b"state" => return Err(Stop::Malformed),
            _ => {}
        }
    }
    let side = if is_result { &mut statement.results } else { &mut statement.arguments };
    side.add(name, parse_integer(count), parse_integer(size));
    if !is_result {
        tokens.first_argument.get_or_insert(value);
    }
    // A statement's own text comes before its variables, and makes this needless.
    if tokens.text.is_empty() {
        let shown = &mut tokens.shown[usize::from(!is_result)];
        let parts: &[&[u8]] = match (count, value) {
            ([_, ..], _) => &[name, b"[", count, b"]:", kind],
            (_, [_, ..]) if !is_result && value.len() <= MAX_VALUE_LEN => &[value, b":", kind],
            _ => &[name, b":", kind],
        };
        shown.reserve(200);
        shown.extend_from_slice(if shown.is_empty() { b"" } else { b", " });
        parts.iter().for_each(|part| shown.extend_from_slice(part));
    }
    Ok(())
}

/// The text that a string's contents stand for.
fn plain<'a>(contents: &'a [u8], offset: u64, builder: &mut Builder) -> Cow<'a, str> {
    match str::from_utf8(contents) {
        Ok(text) if is_plain(contents) => return text.into(),
        Ok(_) => {}
        Err(_) => builder.diagnostics.add(&INVALID_TEXT, offset, ""),
    }
    decode(contents).0.into()
}

impl Tokens<'_> {
    fn time(&self) -> Option<i64> {
        let [main, since_start, calendar] = self.clocks;
        let in_seconds = || {
            let (whole, fraction) = calendar.split_at(calendar.iter().position(|&byte| byte == b'.')?);
            let micros = parse_scaled(&[b"0", fraction, b"e3"].concat())?.round();
            from_microseconds(parse_integer(whole)?.checked_mul(1_000_000)?.checked_add(micros)?)
        };
        nanoseconds(main).or_else(|| nanoseconds(since_start)).or_else(in_seconds).or_else(|| nanoseconds(calendar))
    }

    fn interpret(&self, event: &mut Event, builder: &mut Builder) {
        event.time = self.time();
        event.has_failed = self.state == b"error";
        event.kind = match (Kind::named(self.state), self.phase) {
            (Kind::Other, b"mal_engine") => Kind::Whole,
            (Kind::Other, [_, ..]) => Kind::Phase,
            (kind, _) => kind,
        };
        if matches!(event.kind, Kind::Phase | Kind::Other) {
            event.word = to_text(if self.phase.is_empty() { self.state } else { self.phase });
            event.statement.sql = abridged(to_text(self.query).trim(), MAX_SQL_LEN);
            return;
        }

        let (statement, offset) = (&mut event.statement, event.offset);
        let mut text_of = |bytes| plain(bytes, offset, builder);
        // Up to 2019, `function` is the name of the plan.
        let function = self.instruction.unwrap_or(if self.text.is_empty() { self.function } else { b"" });
        statement.operator.extend([&*text_of(self.module), ".", &text_of(function)]);
        if !is_operator(&statement.operator) {
            statement.operator.clear();
        }
        statement.shape = match self.control {
            b"end" => Shape::End,
            _ if self.control == b"function" || event.pc == Some(0) => Shape::Function,
            _ => Shape::Nameless,
        };
        if let Some(sql) = self.first_argument.filter(|_| statement.operator == DEFINES_QUERY) {
            statement.set_sql(&text_of(sql));
        }
        if !self.text.is_empty() {
            return statement.parse(text_of(self.text).into());
        }
        statement.settle_shape();
        if !statement.skimmed.is_empty() {
            return;
        }
        let [control, results, arguments] = [self.control, &self.shown[0], &self.shown[1]].map(text_of);
        let (open, close) = if statement.results.variables.len() > 1 { ("(", ") := ") } else { ("", " := ") };
        let assigned = if results.is_empty() { [""; 3] } else { [open, &results, close] };
        statement.text.extend([&*control, " "].into_iter().chain(assigned));
        statement.text.extend([&*statement.operator, "(", &arguments, ");"]);
    }
}
