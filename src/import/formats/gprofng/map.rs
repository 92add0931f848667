//! `map.xml`: which code was at which address, and when.

use std::{cmp::Reverse, ops::Range};

use foldhash::HashMap;
use itertools::Itertools;
use store::InOrder;

use super::tags::tags;

/// More overlapping mappings than this are not searched.
const MAX_SEARCHED: usize = 4096;
const EXECUTABLE: u64 = 4;

#[derive(Clone, Copy)]
pub enum Code<'a> {
    /// With the offset in the file at which the mapping starts.
    File(&'a str, u64),
    /// It has no file, as the vDSO or a JVM's stub.
    Named(&'a str),
    CompiledMethod(u64),
}

pub struct Mapping<'a> {
    pub addresses: Range<u64>,
    pub code: Code<'a>,
    times: Range<i64>,
}

pub struct Map<'a> {
    /// By their starts.
    mappings: Vec<Mapping<'a>>,
    /// The furthest end among each and those before it.
    reach: Vec<u64>,
    /// When an address came to mean something else.
    changes: Vec<i64>,
}

impl<'a> Map<'a> {
    /// `start` is when the process did.
    pub fn new(xml: &'a str, start: i64) -> Self {
        let (mut mappings, mut latest) = (Vec::<Mapping>::new(), HashMap::<u64, usize>::default());
        for tag in tags(xml) {
            let (Some(address), time) = (tag.number("vaddr"), start + tag.stamp().unwrap_or(0)) else { continue };
            let code = match (tag.get("kind"), tag.get("object")) {
                (Some("unmap"), _) => {
                    latest.remove(&address).inspect(|&index| mappings[index].times.end = time);
                    continue;
                }
                (_, Some("segment")) if tag.number("modes").is_some_and(|modes| modes & EXECUTABLE != 0) => tag
                    .get("name")
                    .filter(|name| !name.is_empty())
                    .map(|name| Code::File(name, tag.number("foffset").unwrap_or(0))),
                (_, Some("function")) => tag.get("name").map(Code::Named),
                (_, Some("dynfunc")) => tag.get("funcname").map(Code::Named),
                (_, Some("jcm")) => tag.number("methodId").map(Code::CompiledMethod),
                _ => None,
            };
            if let Some((code, size)) = code.zip(tag.number("size")) {
                latest.insert(address, mappings.len());
                mappings.push(Mapping {
                    addresses: address..address.saturating_add(size),
                    code,
                    times: time..i64::MAX,
                });
            }
        }
        let mappings = mappings.into_iter().in_order_by(|a, b| a.addresses.start.cmp(&b.addresses.start)).collect_vec();
        let (mut reach, mut changes) = (Vec::<u64>::new(), Vec::new());
        for (index, mapping) in mappings.iter().enumerate() {
            let before = reach.last().copied().unwrap_or(0);
            let is_overlapped =
                mappings.get(index + 1).is_some_and(|next| next.addresses.start < mapping.addresses.end);
            if is_overlapped || mapping.addresses.start < before {
                changes.extend([mapping.times.start, mapping.times.end]);
            }
            reach.push(before.max(mapping.addresses.end));
        }
        changes = changes.into_iter().in_order_by(Ord::cmp).collect_vec();
        changes.dedup();
        Self { mappings, reach, changes }
    }

    /// Times with one epoch give the same for every address.
    #[inline]
    pub fn epoch(&self, time: i64) -> u32 {
        self.changes.partition_point(|&change| change <= time) as u32
    }

    /// An event can come before the record of its mapping.
    pub fn find(&self, address: u64, time: i64) -> Option<&Mapping<'a>> {
        let end = self.mappings.partition_point(|mapping| mapping.addresses.start <= address);
        let near = (0..end).rev().take_while(|&index| self.reach[index] > address).take(MAX_SEARCHED);
        let holding = near.map(|index| &self.mappings[index]).filter(|mapping| mapping.addresses.contains(&address));
        holding.max_by_key(|mapping| {
            // The parts of the vDSO lie within the whole.
            let narrowness = matches!(mapping.code, Code::Named(_))
                .then_some(Reverse(mapping.addresses.end - mapping.addresses.start));
            (
                mapping.times.contains(&time),
                mapping.times.start > time,
                narrowness,
                Reverse(mapping.times.start.abs_diff(time)),
            )
        })
    }
}
