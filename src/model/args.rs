//! Every event's arguments, as compressed JSON text that is parsed only when someone looks.
//!
//! They are copied rather than reread from the file, which the next run of the traced program overwrites.

use serde::{Deserialize, Serialize};

use super::{ArgNode, ArgsId};
use crate::json;

/// LZ4 looks back 64 KiB, so larger blocks would gain little and make each lookup slower.
const BLOCK_BYTES: usize = 1 << 17;
const MOST_SHOWN_NODES: usize = 5000;

#[derive(Clone, Default)]
pub struct ArgsStore {
    blocks: Vec<Block>,
    /// The block being filled: values separated by `SEPARATOR`.
    open: Vec<u8>,
    sealed_len: usize,
    len: usize,
    scratch: Vec<u8>,
}

/// Never part of UTF-8, and unlike a length it repeats, so it costs nothing once compressed.
const SEPARATOR: u8 = 0xff;

#[derive(Clone)]
struct Block {
    first: usize,
    raw_len: usize,
    compressed: Box<[u8]>,
}

impl Block {
    fn inflate(&self) -> Vec<u8> {
        lz4_flex::decompress(&self.compressed, self.raw_len).expect("the block was compressed by this module")
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ArgTree {
    pub nodes: Vec<ArgNode>,
    pub cut_short: bool,
}

impl ArgsStore {
    #[inline]
    pub(crate) fn add(&mut self, json: &[u8]) -> ArgsId {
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
        self.open.clear();
    }

    /// Ends the adding and starts the reading.
    pub(super) fn seal(&mut self) {
        if !self.open.is_empty() {
            self.compress_open();
        }
        (self.open, self.scratch) = Default::default();
    }

    pub fn tree(&self, ids: impl IntoIterator<Item = ArgsId>) -> ArgTree {
        let mut tree = ArgTree::default();
        for id in ids {
            let block = &self.blocks[self.blocks.partition_point(|block| block.first <= id.index()) - 1];
            let values = block.inflate();
            let json = values.split(|&byte| byte == SEPARATOR).nth(id.index() - block.first).unwrap_or_default();
            let (nodes, cut_short) = json::flatten(json, MOST_SHOWN_NODES);
            // A begin and its end often repeat the same arguments.
            if nodes != tree.nodes {
                tree.nodes.extend(nodes);
            }
            tree.cut_short |= cut_short;
        }
        tree
    }

    /// For each [`ArgsId`], whether its text holds `needle` in any ASCII case.
    pub fn containing(&self, needle: &str) -> Vec<bool> {
        let needle = needle.to_ascii_lowercase();
        let finder = memchr::memmem::Finder::new(&needle);
        let mut found = vec![false; self.len];
        for block in &self.blocks {
            let mut values = block.inflate();
            values.make_ascii_lowercase();
            let (mut id, mut counted_to) = (block.first, 0);
            for at in finder.find_iter(&values) {
                id += memchr::memchr_iter(SEPARATOR, &values[counted_to..at]).count();
                counted_to = at;
                found[id.min(self.len - 1)] = true;
            }
        }
        found
    }
}
