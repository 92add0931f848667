//! The code and the symbols of an ELF file.

use itertools::Itertools;
use std::{cell::OnceCell, ops::Range, rc::Rc};

use foldhash::HashMap;
use object::{
    Architecture, Object, ObjectSection, ObjectSegment, ObjectSymbol, ObjectSymbolTable, RelocationTarget, SectionKind,
    SymbolKind,
};

use crate::{debug::DebugInfo, names};

/// Loading a binary moves no address within its page.
const PAGE: u64 = 4096;

#[derive(Clone)]
pub struct Function<'a> {
    pub addresses: Range<u64>,
    /// None for code between symbols.
    pub symbol: Option<&'a [u8]>,
    /// It only leads to another library.
    pub is_stub: bool,
}

impl Function<'_> {
    pub fn name(&self) -> Option<String> {
        self.symbol.map(names::demangled)
    }
}

pub struct Binary<'a> {
    bytes: &'a Rc<[u8]>,
    file: object::File<'a>,
    /// The separate file that has its symbols and its lines, if there is one.
    debug_file: Option<(&'a Rc<[u8]>, object::File<'a>)>,
    code_sections: Vec<Function<'a>>,
    /// In order, and not overlapping.
    functions: Vec<Function<'a>>,
    /// Where each symbol starts, whichever of its names it is known by.
    starts_by_stem: OnceCell<HashMap<String, Vec<u64>>>,
    /// By the address at which the loader puts each.
    imports: OnceCell<HashMap<u64, &'a [u8]>>,
    debug: OnceCell<Option<DebugInfo>>,
}

fn symbols<'a>(file: &object::File<'a>) -> impl Iterator<Item = Function<'a>> {
    let table = if file.symbol_table().is_some() { file.symbols() } else { file.dynamic_symbols() };
    table.filter(|symbol| symbol.kind() == SymbolKind::Text && symbol.section_index().is_some()).filter_map(|symbol| {
        let addresses = symbol.address()..symbol.address().saturating_add(symbol.size());
        Some(Function { addresses, symbol: Some(symbol.name_bytes().ok()?), is_stub: false })
    })
}

impl<'a> Binary<'a> {
    pub(super) fn new(bytes: &'a Rc<[u8]>, debug_file: Option<&'a Rc<[u8]>>) -> Option<Self> {
        let file = object::File::parse(&**bytes).ok()?;
        let debug_file = debug_file.and_then(|bytes| Some((bytes, object::File::parse(&**bytes).ok()?)));
        let rank =
            |function: &Function<'a>| (function.addresses.start, function.symbol.map(<[u8]>::len), function.symbol);
        let mut functions = Vec::<Function>::new();
        for function in
            symbols(debug_file.as_ref().map_or(&file, |(_, file)| file)).sorted_by(|a, b| rank(a).cmp(&rank(b)))
        {
            let Range { start, end } = function.addresses;
            match functions.last_mut().map(|last| &mut last.addresses) {
                Some(last) if last.start == start => last.end = last.end.max(end),
                Some(last) => {
                    last.end = if last.is_empty() { start } else { last.end.min(start) };
                    functions.push(function);
                }
                None => functions.push(function),
            }
        }
        let whole = |section: object::Section| Function {
            addresses: section.address()..section.address().saturating_add(section.size()),
            symbol: None,
            is_stub: section.name().is_ok_and(|name| name.starts_with(".plt")),
        };
        let code_sections = file.sections().filter(|section| section.kind() == SectionKind::Text).map(whole).collect();
        let (starts_by_stem, imports, debug) = Default::default();
        Some(Self { bytes, file, debug_file, code_sections, functions, starts_by_stem, imports, debug })
    }

    fn described_by(&self) -> (&'a Rc<[u8]>, &object::File<'a>) {
        self.debug_file.as_ref().map_or((self.bytes, &self.file), |(bytes, file)| (bytes, file))
    }

    pub fn architecture(&self) -> Architecture {
        self.file.architecture()
    }

    pub fn debug(&self) -> Option<&DebugInfo> {
        let (bytes, file) = self.described_by();
        self.debug.get_or_init(|| DebugInfo::new(file, bytes)).as_ref()
    }

    /// As far as it has been looked at.
    pub fn has_bad_debug(&self) -> bool {
        self.debug.get().is_some_and(Option::is_none)
    }

    pub fn is_same_as(&self, other: &Self) -> bool {
        self.bytes == other.bytes
    }

    /// Of an offset in the file.
    pub fn address_at(&self, offset: u64) -> Option<u64> {
        self.file.segments().find_map(|segment| {
            let (start, size) = segment.file_range();
            Some(segment.address().wrapping_add(offset.checked_sub(start).filter(|&within| within < size)?))
        })
    }

    /// Of a place that is known by its function's name, its address at run time, and perhaps how far in it is.
    pub fn address_in(&self, name: &str, loaded_at: u64, offset: Option<u32>) -> Option<u64> {
        let starts = self.starts_by_stem.get_or_init(|| {
            let mut starts = HashMap::<_, Vec<_>>::default();
            for function in symbols(self.described_by().1) {
                starts
                    .entry(names::stem(&function.name().unwrap_or_default()))
                    .or_default()
                    .push(function.addresses.start);
            }
            starts
        });
        let place = |&start: &u64| {
            // A call can be a function's last instruction.
            let within = start..=self.function_at(start)?.addresses.end;
            let address = match offset {
                Some(offset) => start.checked_add(offset.into())?,
                None if within.contains(&loaded_at) => loaded_at,
                None if within.end() - start < PAGE => start.checked_add(loaded_at.wrapping_sub(start) % PAGE)?,
                None => return None,
            };
            (within.contains(&address) && address % PAGE == loaded_at % PAGE).then_some(address)
        };
        let mut places = starts.get(&names::stem(name))?.iter().filter_map(place);
        places.next().filter(|&first| places.all(|other| other == first))
    }

    /// None if there is no code.
    pub fn function_at(&self, address: u64) -> Option<Function<'a>> {
        let section = self.code_sections.iter().find(|function| function.addresses.contains(&address))?;
        let (before, after) =
            self.functions.split_at(self.functions.partition_point(|function| function.addresses.start <= address));
        let named = before.last().filter(|function| function.addresses.contains(&address) && !section.is_stub);
        Some(named.cloned().unwrap_or_else(|| {
            let start =
                before.last().map_or(0, |function| function.addresses.end.min(address)).max(section.addresses.start);
            let end = after.first().map_or(u64::MAX, |function| function.addresses.start).min(section.addresses.end);
            Function { addresses: start..end, ..section.clone() }
        }))
    }

    /// Those that start there.
    pub fn functions_in(&self, addresses: Range<u64>) -> &[Function<'a>] {
        let rest =
            &self.functions[self.functions.partition_point(|function| function.addresses.start < addresses.start)..];
        &rest[..rest.partition_point(|function| function.addresses.start < addresses.end)]
    }

    /// The function of another library that the stub at `address` jumps to.
    pub fn imported_by(&self, address: u64) -> Option<String> {
        let code = self.code(address..address.saturating_add(16));
        let slot = if self.architecture() == Architecture::Aarch64 {
            let mut words = code.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word));
            let (page, load) = (words.find(|word| word >> 24 & 0x9f == 0x90)?, words.next()?);
            let pages = ((page >> 5 << 2 | page >> 29 & 3) << 11) as i32 >> 11;
            (address & !(PAGE - 1)).wrapping_add_signed((i64::from(pages) << 12) + i64::from(load >> 10 & 0xfff) * 8)
        } else {
            let jump = code.windows(2).position(|opcode| opcode == [0xff, 0x25])?;
            address
                .wrapping_add_signed(jump as i64 + 6 + i64::from(i32::from_le_bytes(*code[jump + 2..].first_chunk()?)))
        };
        let imports = self.imports.get_or_init(|| {
            let named = |(slot, relocation): (u64, object::Relocation)| {
                let RelocationTarget::Symbol(index) = relocation.target() else { return None };
                Some((slot, self.file.dynamic_symbol_table()?.symbol_by_index(index).ok()?.name_bytes().ok()?))
            };
            self.file.dynamic_relocations().into_iter().flatten().filter_map(named).collect()
        });
        imports.get(&slot).map(|name| names::demangled(name))
    }

    /// Whether a call starts there. None for a processor whose calls are not known.
    pub fn is_call(&self, address: u64) -> Option<bool> {
        let code = self.code(address..address.saturating_add(8));
        let prefixes = code.iter().take_while(|byte| matches!(byte, 0x40..=0x4f | 0x3e | 0x64..=0x67 | 0xf2)).count();
        match self.architecture() {
            Architecture::X86_64 | Architecture::I386 => Some(match code[prefixes..] {
                [0xff, operand, ..] => operand >> 3 & 7 == 2,
                ref rest => rest.first() == Some(&0xe8),
            }),
            Architecture::Aarch64 => Some(matches!(code, [_, _, _, 0x94..=0x97, ..] | [_, _, 0x3f, 0xd6 | 0xd7, ..])),
            _ => None,
        }
    }

    /// As far as the file has it.
    pub fn code(&self, addresses: Range<u64>) -> &'a [u8] {
        let from_start = self.file.segments().find_map(|segment| {
            let skipped = usize::try_from(addresses.start.checked_sub(segment.address())?).ok()?;
            segment.data().ok()?.get(skipped..).filter(|rest| !rest.is_empty())
        });
        from_start.map_or(&[], |code| &code[..(addresses.end - addresses.start).min(code.len() as u64) as usize])
    }
}
