//! Reads JSON as it comes, holding only the value at hand. A format says which containers to step into.

use json::{Cursor, Stop, Value};
use model::{Builder, DiagnosticKind};
use store::repeat;

use crate::{
    endings::diagnostic_of,
    error::{ImportError, MAX_WHOLE},
    head::BYTE_ORDER_MARK,
    reader::Reader,
};

pub const BAD_LINE: DiagnosticKind = DiagnosticKind::warning(
    "bad-line",
    "Lines that are damaged, or nest over 127 levels deep, were read only up to that point.",
);

pub enum Step<Level> {
    /// The cursor has stepped over the value, or over several items of an array.
    Taken,
    /// Go through the members or the items of the value, which is an object or an array.
    Enter(Level),
    /// Read no further.
    End,
}

pub trait Visitor: Default + 'static {
    /// What a container is.
    type Level: Copy;

    /// If a file may have a document on each line, so that damage costs only the rest of its line: a line break and the
    /// start of a document, which no value contains.
    const NEXT_DOCUMENT: Option<&[u8]> = None;

    /// Reads a value of a container or, without a `level`, a document. An item's key is empty. If the error is that the
    /// text is incomplete, this must have had no effect: it is called again with more.
    fn value(
        &mut self,
        level: Option<Self::Level>,
        key: &[u8],
        input: &mut Input,
        builder: &mut Builder,
    ) -> Result<Step<Self::Level>, Stop>;

    /// The container has ended, or the rest of it is lost.
    fn leave(&mut self, _level: Self::Level, _builder: &mut Builder) {}

    /// As [`Reader::take_chunk`]. The text so far ends between two values of a container of this level.
    fn take_chunk(&mut self, _level: Self::Level, _records: &[u8], _builder: &mut Builder) -> bool {
        false
    }

    /// As [`Reader::outline`].
    fn outline(&self, _builder: &Builder) -> Option<Builder> {
        None
    }

    fn finish(self, builder: &mut Builder) -> Result<(), ImportError>;

    /// The most memory that what it has held back will need.
    fn peak_bytes(&self) -> u64;
}

/// The text from a value on, as far as it has come.
pub struct Input<'a> {
    pub cursor: Cursor<'a>,
    /// Of the cursor's text.
    start: u64,
    is_last: bool,
    next_document: Option<&'static [u8]>,
    /// What is wrong with a value that has been given all the same, and where.
    damage: Option<(Stop, u64)>,
}

impl<'a> Input<'a> {
    #[inline]
    pub fn offset(&self) -> u64 {
        self.start + self.cursor.at as u64
    }

    #[inline]
    pub fn starts_with(&self, byte: u8) -> bool {
        self.cursor.rest().first() == Some(&byte)
    }

    /// Where the line ends, if the text of an unfinished value runs on into the next document.
    fn cut_in(&self, text: &[u8]) -> Option<usize> {
        memchr::memmem::find(text, self.next_document?)
    }

    /// Steps over a value. One that will never be whole still gives what it has.
    pub fn value(&mut self) -> Result<Value<'a>, Stop> {
        let mut value = Value::first_in(self.cursor.rest(), 0).ok_or(Stop::Incomplete)?;
        // How much text has come after the damage must not matter.
        if let Some(stop) = value.damage {
            value.token = if stop == Stop::Incomplete { value.token } else { up_to_damage(value.token) };
            match self.cut_in(value.token) {
                Some(len) => value.token = &value.token[..len],
                None if stop == Stop::Incomplete && !self.is_last => return Err(stop),
                None => {}
            }
        }
        self.damage = value.damage.map(|stop| (stop, self.offset() + value.damaged_at() as u64));
        // A value's offset only locates diagnostics, and has no room for more than 4 GiB.
        let offset = self.offset().min(u64::from(u32::MAX) - value.token.len() as u64) as usize;
        self.cursor.at += value.token.len();
        Ok(Value { offset, ..value })
    }

    /// For a value that nests too deep to be stepped over. The cursor then has all the rest of the text.
    pub fn wait_for_the_end(&mut self) -> Result<&mut Cursor<'a>, Stop> {
        self.is_last.then_some(&mut self.cursor).ok_or(Stop::Incomplete)
    }

    pub fn skip<Level>(&mut self) -> Result<Step<Level>, Stop> {
        self.value().map(|_| Step::Taken)
    }

    /// The first key of the object that comes next. None for any other value.
    pub fn first_key(&self) -> Result<Option<&'a [u8]>, Stop> {
        let mut cursor = self.cursor;
        if self.starts_with(b'{') && cursor.enter(b'{')? { cursor.key() } else { Ok(None) }
    }
}

/// The shortest start of a malformed value that shows it to be so.
#[cold]
fn up_to_damage(text: &[u8]) -> &[u8] {
    let (mut incomplete, mut malformed) = (0, text.len());
    while incomplete + 1 < malformed {
        let middle = incomplete.midpoint(malformed);
        *if Cursor::new(&text[..middle]).skip() == Err(Stop::Incomplete) { &mut incomplete } else { &mut malformed } =
            middle;
    }
    &text[..malformed]
}

pub struct JsonStream<V: Visitor> {
    visitor: V,
    /// The open containers, and whether each is an object.
    levels: Vec<(V::Level, bool)>,
    unread: Vec<u8>,
    offset: u64,
    /// How much must be unread before it is worth trying again. Doubling keeps a huge value linear.
    awaited: usize,
    /// The damage after which it is looking for the next line, or has given up.
    damage: Option<(Stop, u64)>,
    has_ended: bool,
}

impl<V: Visitor> JsonStream<V> {
    pub fn new(visitor: V, offset: u64) -> Self {
        Self { visitor, levels: Vec::new(), unread: Vec::new(), offset, awaited: 0, damage: None, has_ended: false }
    }

    pub fn reader() -> Box<dyn Reader> {
        Box::new(Self::new(V::default(), 0))
    }

    /// Reads the rest of the text, and reports any damage that ends it.
    pub fn end(&mut self, text: &[u8], builder: &mut Builder) -> V {
        self.read(text, true, builder);
        self.damage.inspect(|&(stop, offset)| builder.diagnostics.add(diagnostic_of(stop), offset, ""));
        std::mem::take(&mut self.visitor)
    }

    fn read_unread(&mut self, builder: &mut Builder) {
        let mut unread = std::mem::take(&mut self.unread);
        unread.drain(..self.read(&unread, false, builder));
        (self.awaited, self.unread) = (2 * unread.len(), unread);
    }

    /// Returns how much it has read.
    fn read(&mut self, text: &[u8], is_last: bool, builder: &mut Builder) -> usize {
        let mut input = Input {
            cursor: Cursor::starting_at(text, 0),
            start: self.offset,
            is_last,
            next_document: V::NEXT_DOCUMENT,
            damage: None,
        };
        repeat(|| {
            if self.has_ended || self.damage.is_some() {
                return self.recover(&mut input.cursor, builder);
            }
            let before = input.cursor;
            match self.step(&mut input, builder) {
                Ok(()) if input.damage.is_none() => true,
                outcome => {
                    input.cursor = before;
                    self.stop(outcome.err(), &mut input, builder)
                }
            }
        });
        self.offset = input.offset();
        input.cursor.at
    }

    #[inline(always)]
    fn step(&mut self, input: &mut Input, builder: &mut Builder) -> Result<(), Stop> {
        let (level, cursor) = (self.levels.last().copied(), &mut input.cursor);
        let key = match level {
            Some((_, true)) => cursor.key()?,
            Some((_, false)) => cursor.has_item()?.then_some(&[][..]),
            None if BYTE_ORDER_MARK.contains(&cursor.peek()?) => {
                cursor.at += 1;
                return Ok(());
            }
            None => Some(&[][..]),
        };
        let Some(key) = key else {
            self.levels.pop().inspect(|&(level, _)| self.visitor.leave(level, builder));
            return Ok(());
        };
        let first = cursor.peek()?;
        match self.visitor.value(level.map(|(level, _)| level), key, input, builder)? {
            Step::Taken => {}
            Step::Enter(level) => {
                self.levels.push((level, first == b'{'));
                input.cursor.at += 1;
            }
            Step::End => self.has_ended = true,
        }
        Ok(())
    }

    /// The cursor is before the step that failed. Says whether to go on, rather than wait for more text.
    #[cold]
    fn stop(&mut self, error: Option<Stop>, input: &mut Input, builder: &mut Builder) -> bool {
        // Between documents, this also steps over the line break, so that recovery does not find the same line again.
        let is_at_the_end = self.levels.is_empty() && input.cursor.peek().is_err();
        let can_wait = !input.is_last && input.cut_in(input.cursor.rest()).is_none();
        if error == Some(Stop::Incomplete) && (can_wait || is_at_the_end) {
            return false;
        }
        self.damage = error.map(|stop| (stop, input.offset())).or(input.damage.take());
        self.leave_all(builder);
        true
    }

    /// Moves to the next line that starts a document. Says whether there is one.
    #[cold]
    fn recover(&mut self, cursor: &mut Cursor, builder: &mut Builder) -> bool {
        let found = V::NEXT_DOCUMENT.and_then(|_| memchr::memmem::find(cursor.rest(), b"\n{"));
        // The last byte may be that line break.
        cursor.at += found.map_or(cursor.rest().len().saturating_sub(1), |at| at + 1);
        let damage = self.damage.take_if(|_| found.is_some());
        damage.inspect(|&(_, offset)| builder.diagnostics.add(&BAD_LINE, offset, "")).is_some()
    }

    fn leave_all(&mut self, builder: &mut Builder) {
        self.levels.drain(..).rev().for_each(|(level, _)| self.visitor.leave(level, builder));
    }
}

impl<V: Visitor> Reader for JsonStream<V> {
    fn push(&mut self, bytes: &[u8], builder: &mut Builder) -> Result<(), ImportError> {
        if self.unread.len() + bytes.len() > MAX_WHOLE {
            self.read_unread(builder);
        }
        if self.unread.len() + bytes.len() > MAX_WHOLE {
            return Err(ImportError::PastLimit("a JSON value of over 1 GiB that must be read whole"));
        }
        self.unread.extend_from_slice(bytes);
        if self.unread.len() >= self.awaited {
            self.read_unread(builder);
        }
        Ok(())
    }

    fn take_chunk(&mut self, len: usize, records: &[u8], builder: &mut Builder) -> Result<bool, ImportError> {
        // Looking again at a huge unfinished value for every chunk of it would take quadratic time.
        if self.unread.len() <= len {
            self.read_unread(builder);
        }
        let level = self.levels.last().filter(|_| !self.has_ended && matches!(self.unread.trim_ascii(), b"" | b","));
        let is_taken = level.is_some_and(|&(level, _)| self.visitor.take_chunk(level, records, builder));
        if is_taken {
            self.offset += (self.unread.drain(..).len() + len) as u64;
        }
        Ok(is_taken)
    }

    fn outline(&self, builder: &Builder) -> Option<Builder> {
        self.visitor.outline(builder)
    }

    fn finish(&mut self, builder: &mut Builder) -> Result<(), ImportError> {
        let unread = std::mem::take(&mut self.unread);
        let visitor = self.end(&unread, builder);
        drop(unread);
        visitor.finish(builder)
    }

    fn finish_early(&mut self, builder: &mut Builder) {
        let unread = std::mem::take(&mut self.unread);
        self.read(&unread, true, builder);
        _ = std::mem::take(&mut self.visitor).finish(builder);
    }

    fn peak_bytes(&self) -> u64 {
        3 * self.unread.len() as u64 + self.visitor.peak_bytes()
    }
}
