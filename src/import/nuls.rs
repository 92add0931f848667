//! Blocks of NUL bytes in text. A file system leaves them where a write was lost, and a lexer would take them for blanks.

use model::{Builder, DiagnosticKind};

use crate::{error::ImportError, reader::Reader};

pub(super) const NUL_BYTES: DiagnosticKind = DiagnosticKind::data_loss(
    "nul-bytes",
    "The text has blocks of NUL bytes, as a crash or a full disk leaves them. What was written there is missing, and what refers to it may be wrong.",
);

/// Passes text on to a reader, and tells it of each block of NULs in place of the block's bytes.
#[derive(Default)]
pub(super) struct NulFilter {
    /// How many NULs the text so far ends with. The reader has not been told of them yet.
    pending: u64,
}

impl NulFilter {
    pub fn is_in_block(&self) -> bool {
        self.pending > 0
    }

    /// `offset` is where `text` starts in the whole.
    pub fn push(
        &mut self,
        mut text: &[u8],
        mut offset: u64,
        reader: &mut dyn Reader,
        builder: &mut Builder,
    ) -> Result<(), ImportError> {
        loop {
            let nuls = text.iter().position(|&byte| byte != 0).unwrap_or(text.len());
            self.pending += nuls as u64;
            (text, offset) = (&text[nuls..], offset + nuls as u64);
            if text.is_empty() {
                return Ok(());
            }
            self.flush(offset, reader, builder)?;
            let (intact, rest) = text.split_at(memchr::memchr(0, text).unwrap_or(text.len()));
            reader.push(intact, builder)?;
            (text, offset) = (rest, offset + intact.len() as u64);
        }
    }

    /// Reports the NULs that end at the offset `end`.
    pub fn flush(&mut self, end: u64, reader: &mut dyn Reader, builder: &mut Builder) -> Result<(), ImportError> {
        match std::mem::take(&mut self.pending) {
            0 => Ok(()),
            // A C string's terminator, which stands in for nothing.
            1 => reader.push(&[0], builder),
            len => {
                builder.diagnostics.add(&NUL_BYTES, end - len, "");
                reader.skip_damage(len, builder)
            }
        }
    }
}
