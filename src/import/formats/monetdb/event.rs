//! What one record says, in any layout. Times are nanoseconds.

use api::trace::MAX_TIME;
use json::{parse_real, parse_scaled};
use serde::{Deserialize, Serialize};

use super::statement::Statement;

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub enum Kind {
    Start,
    Done,
    /// A done, in a layout that has no starts.
    Whole,
    /// A step of the compiler, or an event of a session or a transaction.
    Phase,
    Collection,
    Ping,
    Wait,
    #[default]
    Other,
}

impl Kind {
    pub fn named(state: &[u8]) -> Self {
        match state.trim_ascii() {
            b"start" => Self::Start,
            b"done" => Self::Done,
            b"ping" => Self::Ping,
            b"wait" => Self::Wait,
            b"gcollect" => Self::Collection,
            _ => Self::Other,
        }
    }

    pub fn is_heartbeat(self) -> bool {
        matches!(self, Self::Ping | Self::Wait)
    }
}

/// What the server had used by an event.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Usage {
    /// In MB.
    pub memory: Option<f32>,
    /// Read and written since the event before.
    pub blocks: [f32; 2],
}

/// One is filled again for each record, so that its texts keep their room.
#[derive(Default, Serialize, Deserialize)]
pub struct Event {
    pub kind: Kind,
    pub offset: u64,
    /// Of its end, if it has a duration.
    pub time: Option<i64>,
    pub duration: Option<i64>,
    pub thread: Option<i64>,
    pub pc: Option<i64>,
    /// It tells one execution of a plan from another.
    pub tag: Option<i64>,
    /// Hashes of the names of the server and of the client.
    pub server: u64,
    pub client: Option<u64>,
    pub has_failed: bool,
    /// The name of a phase, or of a kind that is not known.
    pub word: String,
    pub statement: Statement,
    pub usage: Usage,
    /// Of each core since the heartbeat before, from 0 to 1.
    pub loads: Vec<f32>,
}

impl Event {
    pub fn reset(&mut self, offset: u64) {
        let Self { mut word, mut statement, mut loads, .. } = std::mem::take(self);
        word.clear();
        statement.clear();
        loads.clear();
        *self = Self { offset, word, statement, loads, ..Self::default() };
    }

    /// The numbers may be between any brackets, quotes and commas.
    pub fn set_loads(&mut self, text: &[u8]) {
        let words = text.split(|byte| !byte.is_ascii_digit() && *byte != b'.');
        self.loads.extend(words.filter_map(parse_real).map(|load| load as f32));
    }
}

/// It leaves room to take a duration from a time.
fn in_range(time: i64) -> Option<i64> {
    (0..=MAX_TIME).contains(&time).then_some(time)
}

/// From microseconds.
pub fn nanoseconds(text: &[u8]) -> Option<i64> {
    in_range(parse_scaled(text)?.round())
}

pub fn from_microseconds(micros: i64) -> Option<i64> {
    in_range(micros.checked_mul(1000)?)
}

pub fn amount(text: &[u8]) -> Option<f32> {
    Some(parse_real(text)? as f32).filter(|number| number.is_finite())
}
