//! Where in a program a key or a frame is.

use std::hash::Hasher;

use api::query::{Function, FunctionLocation, RowKey};
use model::{FrameId, FrameTable};
use twox_hash::XxHash64;

/// Stored views hold these, so the hash and the bytes that go into it must never change.
pub fn stable_hash(texts: &[&str], numbers: &[u64]) -> u64 {
    let mut hasher = XxHash64::with_seed(0);
    texts.iter().flat_map(|text| [text.as_bytes(), &[0xff]]).for_each(|bytes| hasher.write(bytes));
    numbers.iter().for_each(|number| hasher.write(&number.to_le_bytes()));
    hasher.finish()
}

/// Where in a program a key or a frame is.
#[derive(Clone, Copy, PartialEq)]
pub struct KeyLocation<'a> {
    pub name: &'a str,
    pub file: &'a str,
    pub library: &'a str,
    pub declared_at: (u32, u32),
    pub line: u32,
    pub address: u64,
}

impl<'a> KeyLocation<'a> {
    pub fn of(frame_table: &'a FrameTable, frame: FrameId) -> Self {
        let (name, location) = (frame_table.name(frame), frame_table.location(frame));
        let [file, library] = [location.file, location.library].map(|text| frame_table.text(text));
        Self { name, file, library, declared_at: location.declared_at, line: location.line, address: location.address }
    }

    /// That of its function's row for a line or an address, or for zero of the function's own.
    pub fn id(self, line_or_address: u64) -> u64 {
        let (line, column) = self.declared_at;
        stable_hash(&[self.name, self.file, self.library], &[line.into(), column.into(), line_or_address])
    }

    fn place(self) -> FunctionLocation {
        FunctionLocation { file: self.file.into(), library: self.library.into(), declared_at: self.declared_at }
    }

    /// As a frame of a stack. Selecting it selects its line.
    pub fn row_key(self) -> RowKey {
        let declared_at = (if self.line > 0 { self.line } else { self.declared_at.0 }, 0);
        RowKey {
            id: self.id(self.line.into()),
            name: self.name.into(),
            detail: FunctionLocation { declared_at, ..self.place() }.describe(),
            function: Some(Function { name: self.name.into(), location: Some(self.place()) }),
            ..RowKey::default()
        }
    }
}
