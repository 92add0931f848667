//! Splits an event into the members that matter, as tokens that point into the file's text.

use crate::json::{Stop, mended_value_end, skip_blanks, string_end, value_end};

/// A member that the event lacks is empty. Strings still have their quotes.
#[derive(Default)]
pub struct Fields<'a> {
    pub phase: &'a [u8],
    pub name: &'a [u8],
    pub category: &'a [u8],
    pub time: &'a [u8],
    pub duration: &'a [u8],
    pub pid: &'a [u8],
    pub tid: &'a [u8],
    pub args: &'a [u8],
    pub id: &'a [u8],
    pub id2: &'a [u8],
    pub id_scope: &'a [u8],
    pub instant_scope: &'a [u8],
    pub binding_point: &'a [u8],
    pub bind_id: &'a [u8],
    pub flow_in: &'a [u8],
    pub flow_out: &'a [u8],
    pub color: &'a [u8],
}

pub enum Object {
    /// It ends before this position.
    Closed(usize),
    /// It holds the events instead of being one.
    Envelope,
}

impl<'a> Fields<'a> {
    /// Reads the object whose brace is at `start`.
    #[inline(always)]
    pub fn scan(&mut self, bytes: &'a [u8], start: usize) -> Result<Object, Stop> {
        self.scan_with(bytes, start, value_end)
    }

    /// The same for an object with stray quotes or backslashes in its strings.
    #[inline(never)]
    pub fn scan_mending(&mut self, bytes: &'a [u8], start: usize) -> Result<Object, Stop> {
        *self = Self::default();
        self.scan_with(bytes, start, mended_value_end)
    }

    #[inline(always)]
    fn scan_with(
        &mut self,
        bytes: &'a [u8],
        start: usize,
        value_end: impl Fn(&[u8], usize, u8) -> Result<usize, Stop>,
    ) -> Result<Object, Stop> {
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
                b"ph" => Some(&mut self.phase),
                b"name" => Some(&mut self.name),
                b"cat" => Some(&mut self.category),
                b"ts" => Some(&mut self.time),
                b"dur" => Some(&mut self.duration),
                b"pid" => Some(&mut self.pid),
                b"tid" => Some(&mut self.tid),
                b"args" => Some(&mut self.args),
                b"id" => Some(&mut self.id),
                b"id2" => Some(&mut self.id2),
                b"scope" => Some(&mut self.id_scope),
                b"s" => Some(&mut self.instant_scope),
                b"bp" => Some(&mut self.binding_point),
                b"bind_id" => Some(&mut self.bind_id),
                b"flow_in" => Some(&mut self.flow_in),
                b"flow_out" => Some(&mut self.flow_out),
                b"cname" => Some(&mut self.color),
                b"traceEvents" => return Ok(Object::Envelope),
                _ => None,
            };
            let end = value_end(bytes, value, first)?;
            if let Some(field) = field {
                *field = &bytes[value..end];
            }
            next = match skip_blanks(bytes, end)? {
                (comma, b',') => comma + 1,
                (brace, b'}') => return Ok(Object::Closed(brace + 1)),
                _ => return Err(Stop::Malformed),
            };
        }
    }
}
