//! What an ELF file says about a place in it: the function, and the line of source.

use std::{borrow::Cow, cell::OnceCell, ops::Range, rc::Rc};

use addr2line::Context;
use object::{Object, ObjectSection, ObjectSegment, ObjectSymbol, SymbolKind};

use crate::store::sorted_by;

struct Symbol<'a> {
    addresses: Range<u64>,
    name: &'a [u8],
}

pub(super) struct Binary<'a> {
    file: object::File<'a>,
    /// In order, and not overlapping.
    symbols: Vec<Symbol<'a>>,
    lines: OnceCell<Option<Context<gimli::EndianRcSlice<gimli::RunTimeEndian>>>>,
}

pub(super) enum Place {
    Function {
        name: String,
        file: String,
        line: u32,
        address: u64,
    },
    /// Between symbols. `start` is the offset in the file at which the gap starts.
    Gap {
        start: u64,
        address: u64,
        is_stub: bool,
    },
    /// The file has no code there, so it is not the one that ran.
    Outside,
}

impl<'a> Binary<'a> {
    pub fn new(bytes: &'a [u8]) -> Option<Self> {
        let file = object::File::parse(bytes).ok()?;
        let table = if file.symbol_table().is_some() { file.symbols() } else { file.dynamic_symbols() };
        let functions = table.filter(|it| it.kind() == SymbolKind::Text && it.section_index().is_some());
        let all = functions.filter_map(|it| {
            Some(Symbol {
                addresses: it.address()..it.address().saturating_add(it.size()),
                name: it.name_bytes().ok()?,
            })
        });
        let all = sorted_by(all.collect(), |a, b| {
            (a.addresses.start, a.name.len(), a.name).cmp(&(b.addresses.start, b.name.len(), b.name))
        });
        let mut symbols = Vec::<Symbol>::new();
        for symbol in all {
            match symbols.last_mut().map(|last| &mut last.addresses) {
                Some(last) if last.start == symbol.addresses.start => last.end = last.end.max(symbol.addresses.end),
                Some(last) => {
                    last.end =
                        if last.is_empty() { symbol.addresses.start } else { last.end.min(symbol.addresses.start) };
                    symbols.push(symbol);
                }
                None => symbols.push(symbol),
            }
        }
        Some(Self { file, symbols, lines: OnceCell::new() })
    }

    pub fn place(&self, offset: u64) -> Place {
        let in_segment = self.file.segments().find_map(|segment| {
            let (start, size) = segment.file_range();
            Some(segment.address().wrapping_add(offset.checked_sub(start).filter(|&it| it < size)?))
        });
        let is_code = |section: &object::Section, address: u64| {
            section.kind() == object::SectionKind::Text && address.wrapping_sub(section.address()) < section.size()
        };
        let found =
            in_segment.and_then(|address| Some((address, self.file.sections().find(|it| is_code(it, address))?)));
        let Some((address, section)) = found else { return Place::Outside };

        let before = self.symbols[..self.symbols.partition_point(|it| it.addresses.start <= address)].last();
        let is_stub = section.name().is_ok_and(|name| name.starts_with(".plt"));
        match before.filter(|it| it.addresses.contains(&address) && !is_stub) {
            Some(symbol) => {
                let name = addr2line::demangle_auto(String::from_utf8_lossy(symbol.name), None).into_owned();
                let (file, _) = self.line(symbol.addresses.start).unwrap_or_default();
                let line = self.line(address).filter(|it| it.0 == file).map_or(0, |it| it.1);
                Place::Function { name, file, line, address }
            }
            None => {
                let start = before.map_or(0, |it| it.addresses.end.min(address)).max(section.address());
                Place::Gap { start: offset.saturating_sub(address - start), address, is_stub }
            }
        }
    }

    /// Of inlined code, that of the outermost call.
    fn line(&self, address: u64) -> Option<(String, u32)> {
        let mut frames =
            self.lines.get_or_init(|| self.read_lines()).as_ref()?.find_frames(address).skip_all_loads().ok()?;
        let location = std::iter::from_fn(|| frames.next().ok()?).last()?.location?;
        Some((location.file?.into(), location.line.unwrap_or(0)))
    }

    fn read_lines(&self) -> Option<Context<gimli::EndianRcSlice<gimli::RunTimeEndian>>> {
        /// A packed section says how large it is, and could say anything.
        const LARGEST_SECTION: u64 = 256 << 20;
        let endian =
            if self.file.is_little_endian() { gimli::RunTimeEndian::Little } else { gimli::RunTimeEndian::Big };
        let section = |id: gimli::SectionId| {
            let packed = self.file.section_by_name(id.name()).and_then(|section| section.compressed_data().ok());
            let bytes = packed.filter(|it| it.uncompressed_size <= LARGEST_SECTION).and_then(|it| it.decompress().ok());
            Ok::<_, gimli::Error>(gimli::EndianRcSlice::new(Rc::from(&*bytes.unwrap_or(Cow::Borrowed(&[]))), endian))
        };
        Context::from_dwarf(gimli::Dwarf::load(section).ok()?).ok()
    }
}
