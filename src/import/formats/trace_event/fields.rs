//! Splits an event into the members that matter, as tokens that point into the file's text.

use std::ops::{Index, Range};

use json::{Stop, repaired_value_end, skip_blanks, string_end, value_end};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Field {
    Phase,
    Name,
    Category,
    Time,
    Duration,
    ThreadTime,
    ThreadDuration,
    Pid,
    Tid,
    Args,
    Id,
    Id2,
    IdScope,
    InstantScope,
    BindingPoint,
    BindId,
    FlowIn,
    FlowOut,
    Color,
    /// `sf` or `stack`.
    Stack,
    /// `esf` or `estack`.
    EndStack,
    Ignored,
}

impl Field {
    fn named(key: &[u8]) -> Self {
        match key {
            b"ph" => Self::Phase,
            b"name" => Self::Name,
            b"cat" => Self::Category,
            b"ts" => Self::Time,
            b"dur" => Self::Duration,
            b"tts" => Self::ThreadTime,
            b"tdur" => Self::ThreadDuration,
            b"pid" => Self::Pid,
            b"tid" => Self::Tid,
            b"args" => Self::Args,
            b"id" => Self::Id,
            b"id2" => Self::Id2,
            b"scope" => Self::IdScope,
            b"s" => Self::InstantScope,
            b"bp" => Self::BindingPoint,
            b"bind_id" => Self::BindId,
            b"flow_in" => Self::FlowIn,
            b"flow_out" => Self::FlowOut,
            b"cname" => Self::Color,
            b"sf" | b"stack" => Self::Stack,
            b"esf" | b"estack" => Self::EndStack,
            _ => Self::Ignored,
        }
    }
}

/// A member that the event lacks is empty. Strings still have their quotes.
#[derive(Debug, Default, PartialEq)]
pub struct Fields<'a>([&'a [u8]; Field::Ignored as usize + 1]);

impl Index<Field> for Fields<'_> {
    type Output = [u8];
    #[inline(always)]
    fn index(&self, field: Field) -> &[u8] {
        self.0[field as usize]
    }
}

#[derive(Debug, PartialEq)]
pub enum Object {
    /// It ends before this position.
    Closed(usize),
    /// It holds the events instead of being one.
    Envelope,
}

impl<'a> Fields<'a> {
    #[inline(always)]
    pub fn set(&mut self, field: Field, token: &'a [u8]) {
        self.0[field as usize] = token;
    }

    /// For telling an event from other objects when the place in the file says nothing.
    pub fn look_like_an_event(&self) -> bool {
        !self[Field::Phase].is_empty() && (!self[Field::Time].is_empty() || &self[Field::Phase] == b"\"M\"")
    }

    /// Reads the object whose brace is at `start`, and tells `found` where each value lies.
    pub fn scan(
        &mut self,
        bytes: &'a [u8],
        start: usize,
        found: &mut dyn FnMut(Field, Range<usize>),
    ) -> Result<Object, Stop> {
        self.scan_with(bytes, start, value_end, found)
    }

    /// The same for an object with stray quotes or backslashes in its strings.
    pub fn scan_repairing(&mut self, bytes: &'a [u8], start: usize) -> Result<Object, Stop> {
        self.scan_with(bytes, start, repaired_value_end, &mut |_, _| {})
    }

    fn scan_with(
        &mut self,
        bytes: &'a [u8],
        start: usize,
        value_end: impl Fn(&[u8], usize, u8) -> Result<usize, Stop>,
        found: &mut dyn FnMut(Field, Range<usize>),
    ) -> Result<Object, Stop> {
        *self = Self::default();
        let mut next = start + 1;
        loop {
            let key = match skip_blanks(bytes, next)? {
                (key, b'"') => key,
                (brace, b'}') => return Ok(Object::Closed(brace + 1)),
                _ => return Err(Stop::Malformed),
            };
            let key_end = string_end(bytes, key)?;
            let (colon, b':') = skip_blanks(bytes, key_end)? else { return Err(Stop::Malformed) };
            let (value, first) = skip_blanks(bytes, colon + 1)?;
            let field = match &bytes[key + 1..key_end - 1] {
                b"traceEvents" | b"stackFrames" | b"systemTraceEvents" => return Ok(Object::Envelope),
                key => Field::named(key),
            };
            let end = value_end(bytes, value, first)?;
            self.set(field, &bytes[value..end]);
            found(field, value..end);
            next = match skip_blanks(bytes, end)? {
                (comma, b',') => comma + 1,
                (brace, b'}') => return Ok(Object::Closed(brace + 1)),
                _ => return Err(Stop::Malformed),
            };
        }
    }
}
