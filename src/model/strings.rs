//! Each distinct string once, end to end in one buffer.

use std::hash::{BuildHasher, Hasher};

use foldhash::fast::FixedState;
use hashbrown::HashTable;
use serde::{Deserialize, Serialize};
use store::common_prefix;

use crate::ids::StringId;

#[derive(Serialize, Deserialize)]
pub struct Strings {
    text: String,
    /// String `n` lies between bounds `n` and `n + 1`.
    bounds: Vec<u32>,
    /// Empty in a copy that is only read.
    #[serde(skip)]
    lookup: HashTable<StringId>,
}

impl Default for Strings {
    fn default() -> Self {
        let mut strings = Self { text: String::new(), bounds: vec![0], lookup: HashTable::new() };
        strings.intern("");
        strings
    }
}

#[inline]
fn hash(bytes: &[u8]) -> u64 {
    let mut hasher = FixedState::default().build_hasher();
    hasher.write(bytes);
    hasher.finish()
}

#[inline]
fn span(bounds: &[u32], id: StringId) -> std::ops::Range<usize> {
    bounds[id.index()] as usize..bounds[id.index() + 1] as usize
}

impl Strings {
    #[inline]
    pub fn find(&self, bytes: &[u8]) -> Option<StringId> {
        self.find_hashed(bytes, hash(bytes))
    }

    #[inline]
    fn find_hashed(&self, bytes: &[u8], hash: u64) -> Option<StringId> {
        let is_it = |known: &[u8]| known.len() == bytes.len() && common_prefix(known, bytes) == bytes.len();
        self.lookup.find(hash, |&id| is_it(&self.text.as_bytes()[span(&self.bounds, id)])).copied()
    }

    pub fn intern(&mut self, string: &str) -> StringId {
        let own_hash = hash(string.as_bytes());
        self.find_hashed(string.as_bytes(), own_hash).unwrap_or_else(|| {
            let id = StringId::new(self.len());
            self.text.push_str(string);
            self.bounds.push(self.text.len() as u32);
            let Self { text, bounds, lookup } = self;
            lookup.insert_unique(own_hash, id, |&id| hash(&text.as_bytes()[span(bounds, id)]));
            id
        })
    }

    pub fn reserve(&mut self, count: usize) {
        let Self { text, bounds, lookup } = self;
        lookup.reserve(count, |&id| hash(&text.as_bytes()[span(bounds, id)]));
    }

    #[inline]
    pub fn get(&self, id: StringId) -> &str {
        &self.text[span(&self.bounds, id)]
    }

    pub fn for_reading(&self) -> Self {
        Self { text: self.text.clone(), bounds: self.bounds.clone(), lookup: HashTable::new() }
    }

    pub fn text_bytes(&self) -> usize {
        self.text.len()
    }

    pub fn len(&self) -> usize {
        self.bounds.len() - 1
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }
}
