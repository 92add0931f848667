//! A run of records in as few bytes as their values need.
//!
//! Each field is stored as its distance from the page's smallest value, in 0 to 8 bytes. So times near
//! each other take 3 bytes, a field that nobody uses takes none, and reading needs no branch.

use serde::{Deserialize, Serialize};

use super::Record;

pub(super) const MAX_FIELDS: usize = 10;
/// Every field is read as 8 bytes and masked, so this much must follow the start of any record.
const WINDOW: usize = MAX_FIELDS * 8;

#[derive(Clone, Serialize, Deserialize)]
#[serde(bound = "")]
pub(super) struct Page<R: Record> {
    bases: R::Bits,
    masks: R::Bits,
    offsets: [u8; MAX_FIELDS],
    stride: u8,
    len: u32,
    bytes: Box<[u8]>,
}

impl<R: Record> Page<R> {
    /// `records` must not be empty.
    pub fn new<'a>(records: impl ExactSizeIterator<Item = &'a R> + Clone) -> Self
    where
        R: 'a,
    {
        let (mut bases, mut tops) = (R::Bits::default(), R::Bits::default());
        bases.as_mut().fill(i64::MAX);
        tops.as_mut().fill(i64::MIN);
        for record in records.clone() {
            for (field, &bits) in record.to_bits().as_ref().iter().enumerate() {
                bases.as_mut()[field] = bases.as_ref()[field].min(bits);
                tops.as_mut()[field] = tops.as_ref()[field].max(bits);
            }
        }

        let (mut masks, mut offsets, mut stride) = (R::Bits::default(), [0; MAX_FIELDS], 0);
        for (field, mask) in masks.as_mut().iter_mut().enumerate() {
            let spread = tops.as_ref()[field].wrapping_sub(bases.as_ref()[field]) as u64;
            let width = 8 - spread.leading_zeros() / 8;
            *mask = u64::MAX.checked_shr(64 - 8 * width).unwrap_or(0) as i64;
            offsets[field] = stride;
            stride += width as u8;
        }

        let len = records.len();
        let mut bytes = vec![0; (len - 1) * usize::from(stride) + WINDOW].into_boxed_slice();
        for (index, record) in records.enumerate() {
            let window = &mut bytes[index * usize::from(stride)..][..WINDOW];
            // The spare high bytes of each write are zero, and the next field overwrites them.
            for (field, bits) in record.to_bits().as_ref().iter().enumerate() {
                let distance = bits.wrapping_sub(bases.as_ref()[field]);
                window[within_window(offsets[field])..][..8].copy_from_slice(&distance.to_le_bytes());
            }
        }
        Self { bases, masks, offsets, stride, len: len as u32, bytes }
    }

    pub fn len(&self) -> usize {
        self.len as usize
    }

    /// Always inlined, so that fields which the caller ignores are not read.
    #[inline(always)]
    pub fn get(&self, index: usize) -> R {
        debug_assert!(index < self.len());
        let window = &self.bytes[index * usize::from(self.stride)..][..WINDOW];
        let mut bits = self.bases;
        for (field, value) in bits.as_mut().iter_mut().enumerate() {
            let word = window[within_window(self.offsets[field])..].first_chunk().copied().unwrap_or_default();
            *value = value.wrapping_add(i64::from_le_bytes(word) & self.masks.as_ref()[field]);
        }
        R::from_bits(bits)
    }
}

/// Changes no real offset, but lets the compiler drop a bounds check for each field.
#[inline(always)]
fn within_window(offset: u8) -> usize {
    usize::from(offset).min(WINDOW - 8)
}
