//! Every event's arguments, as compressed JSON text that is parsed only when someone looks.
//!
//! They are copied rather than reread from the file, which the next run of the traced program overwrites.

use api::trace::{ArgNode, ArgTree};
use serde::{Deserialize, Serialize};
use store::{YieldBudget, for_each};

use crate::ids::ArgsId;

/// LZ4 looks back 64 KiB, so larger blocks would gain little and make each lookup slower.
const BLOCK_BYTES: usize = 1 << 17;
const MAX_SHOWN_NODES: usize = 5000;

#[derive(Default, Serialize, Deserialize)]
pub struct ArgsStore {
    blocks: Vec<Block>,
    /// The block being filled: values separated by `SEPARATOR`.
    open: Vec<u8>,
    sealed_len: usize,
    len: usize,
    compressed_bytes: u64,
    scratch: Vec<u8>,
}

/// Never part of UTF-8, and unlike a length it repeats, so it costs nothing once compressed.
const SEPARATOR: u8 = 0xff;

#[derive(Serialize, Deserialize)]
struct Block {
    first: usize,
    raw_len: usize,
    #[serde(with = "serde_bytes")]
    compressed: Box<[u8]>,
}

impl Block {
    fn inflate(&self) -> Vec<u8> {
        lz4_flex::decompress(&self.compressed, self.raw_len).expect("the block was compressed by this module")
    }
}

fn values(inflated: &[u8]) -> impl Iterator<Item = &[u8]> {
    let mut start = 0;
    memchr::memchr_iter(SEPARATOR, inflated).map(move |end| &inflated[std::mem::replace(&mut start, end + 1)..end])
}

/// Reads many values, and inflates a block once for all that follow each other in it.
pub struct ArgsReader<'a> {
    store: &'a ArgsStore,
    first: usize,
    inflated: Vec<u8>,
    /// Of each value in it.
    ends: Vec<usize>,
}

impl<'a> ArgsReader<'a> {
    pub fn new(store: &'a ArgsStore) -> Self {
        Self { store, first: 0, inflated: Vec::new(), ends: Vec::new() }
    }

    pub fn json(&mut self, id: ArgsId) -> &[u8] {
        if !(self.first..self.first + self.ends.len()).contains(&id.index()) {
            let block = self.store.block_of(id);
            (self.first, self.inflated) = (block.first, block.inflate());
            self.ends = memchr::memchr_iter(SEPARATOR, &self.inflated).collect();
        }
        let place = id.index() - self.first;
        &self.inflated[place.checked_sub(1).map_or(0, |before| self.ends[before] + 1)..self.ends[place]]
    }

    pub fn nodes(&mut self, id: ArgsId) -> Vec<ArgNode> {
        json::flatten(self.json(id), MAX_SHOWN_NODES).0
    }
}

impl ArgsStore {
    #[inline]
    pub fn add(&mut self, json: &[u8]) -> ArgsId {
        if memchr::memchr(SEPARATOR, json).is_none() {
            self.open.extend_from_slice(json);
        } else {
            self.open.extend_from_slice(String::from_utf8_lossy(json).as_bytes());
        }
        self.open.push(SEPARATOR);
        self.len += 1;
        if self.open.len() >= BLOCK_BYTES {
            self.compress_open();
        }
        ArgsId::new(self.len - 1)
    }

    #[inline(never)]
    fn compress_open(&mut self) {
        let room = lz4_flex::block::get_maximum_output_size(self.open.len());
        self.scratch.resize(room.max(self.scratch.len()), 0);
        let size = lz4_flex::compress_into(&self.open, &mut self.scratch).expect("there is room for the worst case");
        self.blocks.push(Block {
            first: self.sealed_len,
            raw_len: self.open.len(),
            compressed: self.scratch[..size].into(),
        });
        self.sealed_len = self.len;
        self.compressed_bytes += size as u64;
        self.open.clear();
    }

    /// Only what was added before this can be read.
    pub fn seal(&mut self) {
        if !self.open.is_empty() {
            self.compress_open();
        }
        (self.open, self.scratch) = Default::default();
    }

    /// Adds all of `other`, which is sealed, and returns how much its ids have grown.
    pub(super) fn merge(&mut self, other: Self) -> usize {
        self.seal();
        let before = self.len;
        self.blocks.extend(other.blocks.into_iter().map(|block| Block { first: before + block.first, ..block }));
        self.len += other.len;
        self.sealed_len = self.len;
        self.compressed_bytes += other.compressed_bytes;
        before
    }

    /// Replaces values, keeping their ids. `from` is zero or what an earlier call returned: the number of values then.
    pub fn rewrite(&mut self, from: usize, mut replacement: impl FnMut(&[u8]) -> Option<Vec<u8>>) -> usize {
        self.seal();
        let blocks = self.blocks.split_off(self.blocks.partition_point(|block| block.first < from));
        (self.len, self.sealed_len) = (from, from);
        for block in blocks {
            self.compressed_bytes -= block.compressed.len() as u64;
            for_each(values(&block.inflate()), |json| _ = self.add(replacement(json).as_deref().unwrap_or(json)));
        }
        self.seal();
        self.len
    }

    pub(super) fn compressed_bytes(&self) -> u64 {
        self.compressed_bytes
    }

    fn block_of(&self, id: ArgsId) -> &Block {
        &self.blocks[self.blocks.partition_point(|block| block.first <= id.index()) - 1]
    }

    /// The indexes of the values that are compressed together with this one.
    pub fn block_around(&self, id: ArgsId) -> std::ops::Range<usize> {
        let next = self.blocks.partition_point(|block| block.first <= id.index());
        self.blocks[next - 1].first..self.blocks.get(next).map_or(self.sealed_len, |block| block.first)
    }

    pub fn json(&self, id: ArgsId) -> Vec<u8> {
        let block = self.block_of(id);
        values(&block.inflate()).nth(id.index() - block.first).unwrap_or_default().into()
    }

    /// Visits every value in order or, if there are more than `most_blocks` blocks of them, those of an even sample.
    pub async fn visit(&self, max_blocks: usize, budget: &mut YieldBudget, visit: &mut dyn FnMut(&[u8])) {
        for block in self.blocks.iter().step_by(self.blocks.len().div_ceil(max_blocks).max(1)) {
            budget.after(block.raw_len / 16).await;
            for_each(values(&block.inflate()), &mut *visit);
        }
    }

    /// Whether any of an even sample of the values has one of these keys.
    pub fn is_likely_to_have(&self, keys: &[&str]) -> bool {
        const MAX_BLOCKS: usize = 8;
        let has_key = |text: Vec<u8>| {
            keys.iter().any(|key| memchr::memmem::find(&text, ["\"", key, "\":"].concat().as_bytes()).is_some())
        };
        self.blocks.iter().step_by(self.blocks.len().div_ceil(MAX_BLOCKS).max(1)).map(Block::inflate).any(has_key)
    }

    /// Visits, in order, the values whose text holds `needle`.
    pub fn for_each_with(&self, needle: &str, visit: &mut dyn FnMut(ArgsId, &[u8])) {
        let finder = memchr::memmem::Finder::new(needle);
        for block in &self.blocks {
            let inflated = block.inflate();
            if finder.find(&inflated).is_some() {
                let found = (block.first..).zip(values(&inflated)).filter(|(_, json)| finder.find(json).is_some());
                for_each(found, |(index, json)| visit(ArgsId::new(index), json));
            }
        }
    }

    pub fn tree(&self, ids: impl IntoIterator<Item = ArgsId>) -> ArgTree {
        let mut tree = ArgTree::default();
        for id in ids {
            let (nodes, cut_short) = json::flatten(&self.json(id), MAX_SHOWN_NODES);
            // A begin and its end often repeat the same arguments.
            if tree.nodes.is_empty() {
                tree.nodes = nodes;
            } else if nodes != tree.nodes {
                tree.nodes.push(ArgNode { depth: 0, key: ArgTree::END.into(), value: None });
                tree.nodes.extend(nodes.into_iter().map(|node| ArgNode { depth: node.depth + 1, ..node }));
            }
            tree.cut_short |= cut_short;
        }
        tree
    }

    /// For each [`ArgsId`], whether its text holds `needle` in any ASCII case.
    pub async fn containing(&self, needle: &str, budget: &mut YieldBudget) -> Vec<bool> {
        let mut spellings = json::spellings(needle);
        spellings.iter_mut().for_each(|spelling| spelling.make_ascii_lowercase());
        let finders: Vec<_> = spellings.iter().map(memchr::memmem::Finder::new).collect();
        let mut found = vec![false; self.len];
        for block in &self.blocks {
            budget.after(block.raw_len / 16).await;
            let mut values = block.inflate();
            mark_matches(&mut values, &finders, &mut found[block.first..]);
        }
        found
    }
}

/// Out of line, so that it is optimised while its caller's loop runs.
#[inline(never)]
fn mark_matches(values: &mut [u8], finders: &[memchr::memmem::Finder], found: &mut [bool]) {
    values.make_ascii_lowercase();
    for finder in finders {
        let (mut number, mut counted_to) = (0, 0);
        for at in finder.find_iter(values) {
            number += memchr::memchr_iter(SEPARATOR, &values[counted_to..at]).count();
            counted_to = at;
            found.get_mut(number).into_iter().for_each(|found| *found = true);
        }
    }
}
