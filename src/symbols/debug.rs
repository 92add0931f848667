//! What DWARF says of an address: its line, and the functions that were inlined there.

use std::{borrow::Cow, ops::Range, rc::Rc};

use addr2line::Context;
use gimli::{AttributeValue, Dwarf, EndianRcSlice, RunTimeEndian, UnitHeader, UnitOffset, UnitRef};
use object::{Object, ObjectSection};

type Reader = EndianRcSlice<RunTimeEndian>;

/// For all of a binary's sections. A compressed one says how large it is, and could say anything.
const MAX_INFLATED: u64 = 256 << 20;
const MAX_INLINED: usize = 256;
/// Of entries within entries. addr2line recurses into each inlined function, with no limit of its own.
const MAX_DEPTH: usize = 512;

pub struct DebugInfo(Context<Reader>);

/// A line of a function. What is not known is empty or zero.
#[derive(Clone, Default, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Origin {
    pub symbol: Vec<u8>,
    pub declared_line: u32,
    pub file: String,
    pub line: u32,
}

/// An inlined or a member function has it in the entry that it refers to.
fn declared_line(unit: UnitRef<Reader>, entry: UnitOffset) -> Option<u32> {
    let referred = |entry: &gimli::DebuggingInformationEntry<Reader>| match entry
        .attr_value(gimli::DW_AT_abstract_origin)
        .or(entry.attr_value(gimli::DW_AT_specification))?
    {
        AttributeValue::UnitRef(other) => unit.entry(other).ok(),
        _ => None,
    };
    let entries = std::iter::successors(unit.entry(entry).ok(), referred);
    entries.take(4).find_map(|entry| entry.attr_value(gimli::DW_AT_decl_line)?.udata_value()?.try_into().ok())
}

/// An error says that the rest of the unit cannot be read.
fn nests_too_deeply(dwarf: &Dwarf<Reader>, unit: &UnitHeader<Reader>) -> gimli::Result<bool> {
    let abbreviations = dwarf.abbreviations(unit)?;
    let (mut entries, mut depth) = (unit.entries_raw(&abbreviations, None)?, 0);
    while !entries.is_empty() && depth <= MAX_DEPTH {
        match entries.read_abbreviation()? {
            Some(entry) => {
                entries.skip_attributes(entry.attributes())?;
                depth += usize::from(entry.has_children());
            }
            None => depth = depth.saturating_sub(1),
        }
    }
    Ok(depth > MAX_DEPTH)
}

impl DebugInfo {
    /// None if it is damaged or too large.
    pub(super) fn new(file: &object::File, bytes: &Rc<[u8]>) -> Option<Self> {
        let endian = if file.is_little_endian() { RunTimeEndian::Little } else { RunTimeEndian::Big };
        let whole = Reader::new(bytes.clone(), endian);
        let mut room = MAX_INFLATED;
        let mut section = |id: gimli::SectionId| {
            let Some(section) = file.section_by_name(id.name()) else { return Some(whole.range(0..0)) };
            let packed = section.compressed_data().ok()?;
            if packed.format != object::CompressionFormat::None {
                room = room.checked_sub(packed.uncompressed_size)?;
            }
            match packed.decompress().ok()? {
                Cow::Borrowed(contents) => {
                    let start = section.file_range()?.0 as usize;
                    bytes.get(start..start + contents.len()).map(|_| whole.range(start..start + contents.len()))
                }
                Cow::Owned(contents) => Some(Reader::new(contents.into(), endian)),
            }
        };
        Self::of(Dwarf::load(|id| section(id).ok_or(())).ok()?)
    }

    fn of(dwarf: Dwarf<Reader>) -> Option<Self> {
        let mut units = dwarf.units();
        while let Some(unit) = units.next().ok()? {
            if nests_too_deeply(&dwarf, &unit) == Ok(true) {
                return None;
            }
        }
        Context::from_dwarf(dwarf).ok().map(Self)
    }

    fn unit(&self, address: u64) -> Option<UnitRef<'_, Reader>> {
        self.0.find_dwarf_and_unit(address).skip_all_loads()
    }

    /// The outermost first. Each but the last is at the line where the next was inlined.
    pub fn origins(&self, address: u64) -> Vec<Origin> {
        let (unit, mut frames) = (self.unit(address), self.0.find_frames(address).skip_all_loads().ok());
        let origin = |frame: addr2line::Frame<Reader>| Origin {
            symbol: frame.function.map(|name| name.name.bytes().into()).unwrap_or_default(),
            declared_line: unit
                .zip(frame.dw_die_offset)
                .and_then(|(unit, offset)| declared_line(unit, offset))
                .unwrap_or(0),
            file: frame.location.as_ref().and_then(|location| location.file).unwrap_or_default().into(),
            line: frame.location.and_then(|location| location.line).unwrap_or(0),
        };
        let mut origins: Vec<_> =
            std::iter::from_fn(|| frames.as_mut()?.next().ok()?).take(MAX_INLINED).map(origin).collect();
        origins.reverse();
        origins
    }

    /// The code of all that was compiled together with this.
    pub fn compiled_with(&self, address: u64) -> Vec<Range<u64>> {
        let mut ranges = self.unit(address).and_then(|unit| unit.unit_ranges().ok());
        std::iter::from_fn(|| ranges.as_mut()?.next().ok()?).map(|range| range.begin..range.end).collect()
    }

    /// Those of `file` that have instructions there, some more than once.
    pub fn lines_with_code(&self, file: &str, addresses: Range<u64>) -> impl Iterator<Item = u32> {
        let places = self.0.find_location_range(addresses.start, addresses.end).into_iter().flatten();
        places.filter(move |(.., place)| place.file == Some(file)).filter_map(|(.., place)| place.line)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// One unit of version 4. Each byte is an entry that has children, or for zero the end of some.
    fn with_entries(entries: &[u8]) -> Option<DebugInfo> {
        let unit = [&(entries.len() as u32 + 7).to_le_bytes()[..], &[4, 0, 0, 0, 0, 0, 8], entries].concat();
        let section = |id| {
            let bytes: &[u8] = match id {
                gimli::SectionId::DebugInfo => &unit,
                gimli::SectionId::DebugAbbrev => &[1, gimli::DW_TAG_inlined_subroutine.0 as u8, 1, 0, 0, 0],
                _ => &[],
            };
            Ok::<_, ()>(Reader::new(bytes.into(), RunTimeEndian::Little))
        };
        DebugInfo::of(Dwarf::load(section).unwrap())
    }

    #[test]
    fn entries_may_be_many_but_not_deep() {
        assert!(with_entries(&[[1; MAX_DEPTH], [0; MAX_DEPTH]].concat().repeat(9)).is_some());
        assert!(with_entries(&[1; MAX_DEPTH + 1]).is_none());
        assert!(with_entries(&[&[1][..], &[0; 2 * MAX_DEPTH], &[1; MAX_DEPTH + 1]].concat()).is_none());
    }
}
