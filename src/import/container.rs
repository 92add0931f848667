//! Wrappings that a trace comes in. Each streams, and keeps what it decoded before any damage.

use flate2::{Decompress, FlushDecompress, Status};

use super::ImportError;
use crate::model::Problem;

pub(super) type Sink<'a> = dyn FnMut(&[u8]) -> Result<(), ImportError> + 'a;

pub(super) trait Container {
    fn push(&mut self, bytes: &[u8], sink: &mut Sink) -> Result<(), ImportError>;

    /// What is wrong if the file ends here, and after how many decoded bytes.
    fn damage(&self) -> Option<(&'static Problem, u64)> {
        None
    }
}

const GZIP_CUT: Problem = Problem::warning("gzip-cut-short", "The gzip data is cut short; what came before is shown.");
const GZIP_DAMAGED: Problem = Problem::warning(
    "gzip-damaged",
    "The gzip data is damaged. What came after is missing, and what came just before may be wrong.",
);

pub(super) struct Gzip {
    /// None between members.
    member: Option<Decompress>,
    output: Vec<u8>,
    inflated: u64,
    damaged: bool,
}

impl Default for Gzip {
    fn default() -> Self {
        Self { member: None, output: vec![0; 1 << 20], inflated: 0, damaged: false }
    }
}

impl Container for Gzip {
    fn push(&mut self, mut bytes: &[u8], sink: &mut Sink) -> Result<(), ImportError> {
        while !self.damaged {
            if self.member.is_none() {
                // Tapes and some uploaders pad the end with zeros.
                let Some(start) = bytes.iter().position(|&byte| byte != 0) else { break };
                bytes = &bytes[start..];
            }
            let member = self.member.get_or_insert_with(|| Decompress::new_gzip(15));
            let before = (member.total_in(), member.total_out());
            let status = member.decompress(bytes, &mut self.output, FlushDecompress::None);
            let (read, written) = ((member.total_in() - before.0) as usize, (member.total_out() - before.1) as usize);
            bytes = &bytes[read..];
            self.inflated += written as u64;
            sink(&self.output[..written])?;
            match status {
                Ok(Status::StreamEnd) => self.member = None,
                Ok(_) if bytes.is_empty() && written < self.output.len() => break,
                Ok(_) => {}
                Err(_) => self.damaged = true,
            }
        }
        Ok(())
    }

    fn damage(&self) -> Option<(&'static Problem, u64)> {
        self.member.as_ref().map(|_| (if self.damaged { &GZIP_DAMAGED } else { &GZIP_CUT }, self.inflated))
    }
}

pub(super) struct Utf16 {
    unit: fn([u8; 2]) -> u16,
    /// Half a unit or half a pair may be left over from one piece to the next.
    pending: Vec<u8>,
}

impl Utf16 {
    pub fn new(unit: fn([u8; 2]) -> u16) -> Self {
        Self { unit, pending: Vec::new() }
    }
}

impl Container for Utf16 {
    fn push(&mut self, bytes: &[u8], sink: &mut Sink) -> Result<(), ImportError> {
        self.pending.extend_from_slice(bytes);
        let mut units: Vec<u16> = self.pending.as_chunks().0.iter().copied().map(self.unit).collect();
        units.pop_if(|last| (0xd800..0xdc00).contains(last));
        self.pending.drain(..2 * units.len());
        sink(String::from_utf16_lossy(&units).as_bytes())
    }
}
