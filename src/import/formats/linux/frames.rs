//! The lines of a stack: `address symbol[+offset] (module)`.

use api::trace::base_name;
use foldhash::HashMap;
use model::{AddressKind, Builder, CodeLocation, FrameId, FrameTable, Instruction, StackId, StringId, Strings};
use twox_hash::XxHash64;
use wide::u8x16;

use super::words::{Column, columns, first_word, number, split_at, split_at_last};
use crate::{frames::ParsedFrame, lines::INVALID_TEXT};

const KERNEL_ADDRESSES: u64 = 0xffff_0000_0000_0000;
const MAX_REMEMBERED_BYTES: usize = 32 << 20;
const MAX_REMEMBERED_STACKS: usize = 900_000;

pub struct Parts<'a> {
    address: u64,
    symbol: &'a [u8],
    into_symbol: Option<u32>,
    pub module: Option<&'a [u8]>,
}

/// Symbols and the paths of modules can both hold brackets.
pub fn parse(line: &[u8]) -> Option<Parts<'_>> {
    let (address, rest) = first_word(line.strip_prefix(b"\t").or(line.strip_prefix(b" "))?);
    let address = number(address, 16)?;
    let mut depth = 0;
    let opening = rest.iter().rposition(|byte| {
        depth += i32::from(*byte == b')') - i32::from(*byte == b'(');
        depth <= 0
    });
    let (symbol, module) = match opening.filter(|&at| rest[at] == b'(' && rest.ends_with(b")") && rest[at - 1] == b' ')
    {
        Some(at) => (&rest[..at], Some(&rest[at + 1..rest.len() - 1])),
        None => (rest, None),
    };
    let (whole, symbol) = (symbol.trim_ascii(), without_offset(symbol.trim_ascii()));
    let into_symbol = whole.get(symbol.len() + "+0x".len()..).and_then(|digits| number(digits, 16)?.try_into().ok());
    Some(Parts { address, symbol, into_symbol, module })
}

/// As opposed to a line that only starts with a number.
pub fn is_unmistakable(line: &[u8]) -> bool {
    parse(line).is_some_and(|frame| frame.module.is_some() || columns(line).next().is_some_and(Column::is_address))
}

/// The frame on a sample's own line, without the fields that `perf script -F` can put around it.
pub fn within_sample(payload: &[u8]) -> &[u8] {
    const LATER_FIELDS: [&str; 4] = [" insn:", " ilen:", " ABI:", " IPC:"];
    let start = columns(payload).filter(|column| column.is_address()).last().map_or(0, |column| column.start);
    let frame = &payload[start..];
    if frame.ends_with(b")") {
        return frame;
    }
    let branches = split_at(frame, ") 0x").map(|(before, _)| before.len() + 1);
    let ends = LATER_FIELDS.iter().filter_map(|field| Some(split_at(frame, field)?.0.len()));
    frame[..ends.chain(branches).min().unwrap_or(frame.len())].trim_ascii_end()
}

pub fn without_offset(symbol: &[u8]) -> &[u8] {
    split_at_last(symbol, b'+').filter(|(_, offset)| offset.starts_with(b"0x")).map_or(symbol, |(name, _)| name)
}

pub fn kernel_frame(symbol: &[u8], builder: &mut Builder) -> FrameId {
    let name = &String::from_utf8_lossy(without_offset(symbol));
    ParsedFrame { name, category: FrameTable::KERNEL, library: FrameTable::KERNEL, ..ParsedFrame::default() }
        .frame(builder)
}

/// Nearly every line has been seen before, letter for letter.
#[derive(Default)]
pub struct FrameParser {
    lines: Strings,
    /// For each but the empty one.
    frames: Vec<FrameId>,
    /// Whether the last new frame lacked a module. None before the first.
    lacked_module: Option<bool>,
    /// The line at hand may be cut short, and is taken to be if it lacks a module that others have.
    pub may_be_cut: bool,
    /// By the hash and the length of the lines under a leaf.
    callers: HashMap<(u64, usize), StackId>,
}

/// Where the lines that start with a tab end, if a blank line follows them.
#[inline(always)]
fn stack_len(text: &[u8]) -> Option<usize> {
    let bits = |block: &[u8; 16], byte| u8x16::from_array(*block).simd_eq(u8x16::splat(byte)).to_bitmask();
    let mut blocks = text.as_chunks().0.iter().zip(text.get(1..)?.as_chunks().0).enumerate();
    let end = blocks.find_map(|(place, (bytes, next))| {
        let ends = bits(bytes, b'\n') & !bits(next, b'\t');
        (ends != 0).then(|| 16 * place + ends.trailing_zeros() as usize)
    })?;
    (text.get(end + 1) == Some(&b'\n')).then_some(end + 1)
}

impl FrameParser {
    /// The stack at the start of `text` and its length, if all of it is there and is as perf prints it. Most of a file is
    /// stacks that differ from an earlier one only in their leaf, and this takes them without looking at each line.
    #[inline(never)]
    pub fn whole_stack(&mut self, text: &[u8], offset: u64, builder: &mut Builder) -> Option<(StackId, usize)> {
        let len = text.starts_with(b"\t").then(|| stack_len(text))??;
        let (leaf, callers) = text[..len].split_at(memchr::memchr(b'\n', text)?);
        let key = (XxHash64::oneshot(0, callers), callers.len());
        let caller = self.callers.get(&key).copied().or_else(|| {
            let mut lines = memchr::memrchr_iter(b'\n', callers)
                .scan(callers.len(), |end, at| Some(&callers[at + 1..std::mem::replace(end, at)]))
                .skip(1);
            let stack = lines.try_fold(StackId::EMPTY, |caller, line| self.call(caller, line, offset, builder))?;
            if self.callers.len() == MAX_REMEMBERED_STACKS {
                self.callers.clear();
            }
            self.callers.insert(key, stack);
            Some(stack)
        })?;
        Some((self.call(caller, leaf, offset, builder)?, len))
    }

    #[inline(always)]
    fn call(&mut self, caller: StackId, line: &[u8], offset: u64, builder: &mut Builder) -> Option<StackId> {
        let frame = self.frame(line.trim_ascii_end(), offset, builder)?;
        Some(builder.stacks.push(caller, frame))
    }

    #[inline(always)]
    pub fn frame(&mut self, line: &[u8], offset: u64, builder: &mut Builder) -> Option<FrameId> {
        let known = self.lines.find(line).and_then(|id| self.frames.get(id.index().wrapping_sub(1)).copied());
        known.or_else(|| self.unfamiliar(line, offset, builder))
    }

    #[inline(never)]
    fn unfamiliar(&mut self, line: &[u8], offset: u64, builder: &mut Builder) -> Option<FrameId> {
        let Parts { address, symbol, into_symbol, module } = parse(line)?;
        // An inlined frame has no module if source lines are printed. Other text can start with a number too.
        let is_indented = line.starts_with(b"\t") || columns(line).next().is_some_and(Column::is_address);
        let may_lack_module = self.lacked_module.unwrap_or(!self.may_be_cut) || is_indented && !self.may_be_cut;
        if module.is_none() && !may_lack_module {
            return None;
        }
        self.lacked_module = Some(module.is_none());
        let (name, module) = (String::from_utf8_lossy(symbol), String::from_utf8_lossy(module.unwrap_or_default()));
        let is_image = module.starts_with("[kernel.") || base_name(&module).starts_with("vmlinux");
        let is_kernel = is_image || (KERNEL_ADDRESSES..u64::MAX).contains(&address);
        let library = match base_name(module.trim_end_matches(" (deleted)")) {
            _ if is_image => FrameTable::KERNEL,
            "inlined" | "[unknown]" | "unknown" | "" => {
                if is_kernel {
                    FrameTable::KERNEL
                } else {
                    ""
                }
            }
            library => library,
        };
        let is_in_file = !is_kernel && module.contains('/') && !library.ends_with(".map") && !name.starts_with('[');
        let instruction = is_in_file.then(|| Instruction {
            binary: builder.frame_table.intern_string(module.trim_end_matches(" (deleted)")),
            folder: StringId::EMPTY,
            address_kind: AddressKind::InFunction { offset: into_symbol },
        });
        let address = if is_in_file { address } else { 0 };
        let frame = ParsedFrame {
            name: if name.is_empty() { "[unknown]" } else { &name },
            category: if is_kernel { FrameTable::KERNEL } else { "" },
            library,
            location: CodeLocation { address, instruction, is_inlined: module == "inlined", ..CodeLocation::default() },
            ..ParsedFrame::default()
        };
        let label = frame.frame(builder);
        if self.lines.text_bytes() > MAX_REMEMBERED_BYTES {
            (self.lines, self.frames) = Default::default();
        }
        match str::from_utf8(line) {
            Ok(line) => {
                self.lines.intern(line);
                self.frames.push(label);
            }
            Err(_) => builder.diagnostics.add(&INVALID_TEXT, offset, &name),
        }
        Some(label)
    }
}
