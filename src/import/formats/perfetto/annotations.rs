//! An event's debug annotations, and its few typed arguments that any program may have, as JSON.

use std::{borrow::Cow, io::Write};

use model::{ArgsId, Builder, DiagnosticKind};

use super::sequence::{Sequence, Table, UNKNOWN_ID};
use crate::wire::{Decoded, Value, decode, repeated};

const TOO_DEEP: DiagnosticKind =
    DiagnosticKind::warning("deep-args", "Args that nest over 127 levels deep are shown as “…” from there on.");

/// An object that is being written.
#[derive(Default)]
pub struct Json {
    text: Vec<u8>,
    /// How many objects and lists are open within it.
    depth: u32,
    is_cut: bool,
    has_unknown_id: bool,
}

impl Json {
    #[inline(always)]
    pub fn clear(&mut self) {
        self.text.clear();
        (self.is_cut, self.has_unknown_id) = (false, false);
    }

    /// Whole, once it has been stored.
    pub fn text(&self) -> &[u8] {
        &self.text
    }

    #[inline(always)]
    pub fn store(&mut self, offset: u64, builder: &mut Builder) -> Option<ArgsId> {
        (!self.text.is_empty()).then(|| {
            if self.is_cut {
                builder.diagnostics.add(&TOO_DEEP, offset, "");
            }
            if self.has_unknown_id {
                builder.diagnostics.add(&UNKNOWN_ID, offset, "");
            }
            self.text.push(b'}');
            builder.args.add(&self.text)
        })
    }

    fn put(&mut self, value: impl serde::Serialize) {
        _ = serde_json::to_writer(&mut self.text, &value);
    }

    fn unknown(&mut self) -> Cow<'static, str> {
        self.has_unknown_id = true;
        "(unknown)".into()
    }

    fn put_interned(&mut self, table: Table, id: Value, sequence: &Sequence) {
        let text = sequence.text(table, id).unwrap_or_else(|| self.unknown());
        self.put(text);
    }

    fn separate(&mut self) {
        match self.text.last() {
            None => self.text.push(b'{'),
            Some(b'{' | b'[') => {}
            Some(_) => self.text.push(b','),
        }
    }

    fn key(&mut self, key: &str) {
        self.separate();
        self.put(key);
        self.text.push(b':');
    }

    /// All recursion goes through here, and ends at a fixed depth.
    fn within(&mut self, [open, close]: [u8; 2], write: impl FnOnce(&mut Self) -> Decoded) -> Decoded {
        if self.depth + 1 == json::MAX_DEPTH {
            self.is_cut = true;
            self.put("…");
            return Ok(());
        }
        self.text.push(open);
        self.depth += 1;
        let outcome = write(self);
        self.depth -= 1;
        self.text.push(close);
        outcome
    }

    fn member(&mut self, annotation: &[u8], sequence: &Sequence) -> Decoded {
        self.annotation(annotation, true, sequence)
    }

    fn annotation(&mut self, bytes: &[u8], has_key: bool, sequence: &Sequence) -> Decoded {
        decode!(bytes => name_id = 1, truth = 2, unsigned = 3, signed = 4, real = 5, text = 6, pointer = 7, nested = 8,
            legacy = 9, name = 10, entry = 11, item = 12, proto = 14, text_id = 17);
        if has_key {
            let key = sequence.text(Table::ArgNames, name_id);
            let key = key.unwrap_or_else(|| if name_id.uint() == 0 { name.text() } else { self.unknown() });
            self.key(&key)
        } else {
            self.separate()
        }
        let is_json = |text: &[u8]| {
            json::Value::first_in(text, 0).is_some_and(|value| value.whole() == text && matches!(text[0], b'{' | b'['))
        };
        match () {
            () if signed.is_there() => self.put(signed.int()),
            () if unsigned.is_there() => self.put(unsigned.uint()),
            () if text.is_there() => self.put(text.text()),
            () if text_id.is_there() => self.put_interned(Table::ArgTexts, text_id, sequence),
            () if truth.is_there() => self.put(truth.uint() != 0),
            () if real.is_there() => self.real(real.real()),
            () if pointer.is_there() => _ = write!(self.text, "\"{:#x}\"", pointer.uint()),
            () if is_json(legacy.message()) => self.text.extend_from_slice(legacy.message()),
            () if legacy.is_there() => self.put(legacy.text()),
            () if nested.is_there() => self.nested(nested.message())?,
            () if entry.is_there() => self.within(*b"{}", |json| {
                repeated(bytes, 11).try_for_each(|value| json.member(value.message(), sequence))
            })?,
            () if item.is_there() => self.within(*b"[]", |json| {
                repeated(bytes, 12).try_for_each(|value| json.annotation(value.message(), false, sequence))
            })?,
            () if proto.is_there() => self.put(format!("({} bytes of protobuf)", proto.message().len())),
            () => self.put(()),
        }
        Ok(())
    }

    fn real(&mut self, real: f64) {
        if real.is_finite() {
            self.put(real)
        } else {
            self.put(if real.is_nan() {
                "NaN"
            } else if real > 0.0 {
                "Infinity"
            } else {
                "-Infinity"
            })
        }
    }

    /// The form that objects and lists had at first.
    fn nested(&mut self, bytes: &[u8]) -> Decoded {
        decode!(bytes => kind = 1, signed = 5, real = 6, truth = 7, text = 8);
        match kind.uint() {
            1 => self.within(*b"{}", |json| {
                repeated(bytes, 2).zip(repeated(bytes, 3)).try_for_each(|(key, value)| {
                    json.key(&key.text());
                    json.nested(value.message())
                })
            })?,
            2 => self.within(*b"[]", |json| {
                repeated(bytes, 4).try_for_each(|item| {
                    json.separate();
                    json.nested(item.message())
                })
            })?,
            _ if signed.is_there() => self.put(signed.int()),
            _ if real.is_there() => self.real(real.real()),
            _ if truth.is_there() => self.put(truth.uint() != 0),
            _ => self.put(text.text()),
        }
        Ok(())
    }
}

#[inline(never)]
pub fn add(annotation: &[u8], sequence: &Sequence, json: &mut Json) -> Decoded {
    json.member(annotation, sequence)
}

/// `location` is a `SourceLocation`, or the id of one.
#[inline(never)]
pub fn add_source(key: &str, location: Value, sequence: &Sequence, json: &mut Json) -> Decoded {
    let Some(location) = location.bytes.or_else(|| sequence.entry(Table::SourceLocations, location)) else {
        if location.is_there() {
            json.key(key);
            json.put_interned(Table::SourceLocations, location, sequence);
        }
        return Ok(());
    };
    decode!(location => file = 2, function = 3, line = 4);
    let line = line.number.map_or(String::new(), |line| format!(":{line}"));
    json.key(key);
    json.put(format!("{} {}{line}", function.text(), file.text()).trim());
    Ok(())
}

pub fn add_task(task: &[u8], sequence: &Sequence, json: &mut Json) -> Decoded {
    decode!(task => posted_from = 1);
    add_source("posted_from", posted_from, sequence, json)
}

#[inline(never)]
pub fn add_log_message(message: &[u8], sequence: &Sequence, json: &mut Json) -> Decoded {
    decode!(message => location = 1, body = 2, priority = 3);
    json.key("message");
    json.put_interned(Table::LogMessages, body, sequence);
    const PRIORITIES: [&str; 6] = ["verbose", "debug", "info", "warning", "error", "fatal"];
    if let Some(priority) = priority.uint().checked_sub(2).and_then(|index| PRIORITIES.get(index as usize)) {
        json.key("priority");
        json.put(priority);
    }
    add_source("logged_at", location, sequence, json)
}
