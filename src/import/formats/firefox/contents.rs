//! What has been read of a thread, or of the tables that threads share.

use json::{Object, Stop, Value};

use super::table::{Table, Values};

/// Copies of an object's members.
#[derive(Default)]
pub struct Members(Vec<Member>);

struct Member {
    key: Box<[u8]>,
    token: Box<[u8]>,
    offset: usize,
    damage: Option<Stop>,
}

impl Members {
    pub fn add(&mut self, key: &[u8], Value { token, offset, damage }: Value) {
        self.0.push(Member { key: key.into(), token: token.into(), offset, damage });
    }

    pub fn bytes(&self) -> usize {
        self.0.iter().map(|member| size_of::<Member>() + member.token.len()).sum()
    }

    pub fn object(&self) -> Object<'_> {
        Object(
            self.0
                .iter()
                .map(|&Member { ref key, ref token, offset, damage }| (&**key, Value { token, offset, damage }))
                .collect(),
        )
    }
}

#[derive(Clone, Copy)]
pub enum TableName {
    Samples,
    Markers,
    Stacks,
    Frames,
    Functions,
    Resources,
    Sources,
}

impl TableName {
    pub fn of(key: &[u8]) -> Option<Self> {
        Some(match key {
            b"samples" => Self::Samples,
            b"markers" => Self::Markers,
            b"stackTable" => Self::Stacks,
            b"frameTable" => Self::Frames,
            b"funcTable" => Self::Functions,
            b"resourceTable" => Self::Resources,
            b"sources" => Self::Sources,
            _ => return None,
        })
    }
}

#[derive(Default)]
pub struct Contents {
    /// By [`TableName`].
    tables: [Option<Box<Table>>; 7],
    pub strings: Option<Values>,
    /// Those that are small.
    pub members: Members,
    pub offset: u64,
    /// Its samples are a list of objects.
    pub is_too_old: bool,
}

impl Contents {
    pub fn table(&mut self, name: TableName) -> &mut Option<Box<Table>> {
        &mut self.tables[name as usize]
    }

    pub fn take(&mut self, name: TableName) -> Table {
        *self.table(name).take().unwrap_or_default()
    }

    pub fn has_own_code(&self) -> bool {
        self.strings.is_some() || self.tables[TableName::Stacks as usize].is_some()
    }

    pub fn bytes(&self) -> usize {
        let contents =
            self.tables.iter().flatten().map(|table| table.bytes()).chain(self.strings.iter().map(Values::bytes));
        size_of::<Self>() + self.members.bytes() + contents.sum::<usize>()
    }
}
