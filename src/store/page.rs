//! A run of records in as few bytes as their values need.
//!
//! The high bytes that a field has in all records of a page are stored once. So times near each other take
//! 3 bytes, a field that nobody uses takes none, and reading needs no branch.

use serde::{Deserialize, Serialize};

use crate::record::Record;

pub(super) const MAX_FIELDS: usize = 10;
/// Every field is read as 8 bytes and masked, so this much must follow the start of any record.
const WINDOW: usize = 128 + 8;

#[derive(Serialize, Deserialize)]
#[serde(bound = "")]
pub(super) struct Page<R: Record> {
    bases: R::Bits,
    masks: R::Bits,
    offsets: [u8; MAX_FIELDS],
    stride: u8,
    len: u32,
    #[serde(with = "serde_bytes")]
    bytes: Box<[u8]>,
}

impl<R: Record> Page<R> {
    /// `order` holds each index of `records`, which must not be empty, once.
    #[inline(always)]
    pub fn new(records: &[R], order: impl Iterator<Item = usize>) -> Self {
        let (mut bases, mut masks) = (records[0].to_bits(), R::Bits::default());
        for record in records {
            for (field, bits) in record.to_bits().as_ref().iter().enumerate() {
                masks.as_mut()[field] |= bits ^ bases.as_ref()[field];
            }
        }

        let (mut offsets, mut stride) = ([0; MAX_FIELDS], 0);
        for (field, mask) in masks.as_mut().iter_mut().enumerate() {
            let width = 8 - mask.leading_zeros() / 8;
            *mask = u64::MAX.checked_shr(64 - 8 * width).unwrap_or(0) as i64;
            bases.as_mut()[field] &= !*mask;
            offsets[field] = stride;
            stride += width as u8;
        }

        let mut bytes = vec![0; (records.len() - 1) * usize::from(stride) + WINDOW].into_boxed_slice();
        for (place, index) in order.enumerate() {
            let window = &mut bytes[place * usize::from(stride)..][..WINDOW];
            // The next field overwrites the high bytes of each write.
            for (field, bits) in records[index].to_bits().as_ref().iter().enumerate() {
                window[within_window(offsets[field])..][..8].copy_from_slice(&bits.to_le_bytes());
            }
        }
        Self { bases, masks, offsets, stride, len: records.len() as u32, bytes }
    }

    pub fn len(&self) -> usize {
        self.len as usize
    }

    pub fn size_in_bytes(&self) -> usize {
        size_of::<Self>() + self.bytes.len()
    }

    #[inline(always)]
    pub fn get(&self, index: usize) -> R {
        debug_assert!(index < self.len());
        self.view().get(index)
    }

    #[inline(always)]
    pub fn view(&self) -> PageView<'_, R> {
        let Self { bases, masks, offsets, stride, .. } = *self;
        PageView { bases, masks, offsets, stride, bytes: &self.bytes }
    }
}

/// A copy of a page's layout, which the compiler need not read again after each write of a loop.
pub(super) struct PageView<'a, R: Record> {
    bases: R::Bits,
    masks: R::Bits,
    offsets: [u8; MAX_FIELDS],
    stride: u8,
    bytes: &'a [u8],
}

impl<R: Record> PageView<'_, R> {
    /// Always inlined, so that fields which the caller ignores are not read.
    #[inline(always)]
    pub fn get(&self, index: usize) -> R {
        let window = &self.bytes[index * usize::from(self.stride)..][..WINDOW];
        let mut bits = self.bases;
        for (field, value) in bits.as_mut().iter_mut().enumerate() {
            let word = window[within_window(self.offsets[field])..].first_chunk().copied().unwrap_or_default();
            *value |= i64::from_le_bytes(word) & self.masks.as_ref()[field];
        }
        R::from_bits(bits)
    }
}

/// Changes no real offset, but lets the compiler drop a bounds check for each field.
#[inline(always)]
fn within_window(offset: u8) -> usize {
    usize::from(offset & 127)
}
