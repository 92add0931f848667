//! The lines of a stack: `address symbol[+offset] (module)`.

use super::words::{first_word, number, split_at_last};
use crate::{
    import::{
        frames::{Frame, base_name},
        lines::INVALID_TEXT,
    },
    model::{Builder, LabelId, Labels, Site, Strings},
};

const KERNEL_ADDRESSES: u64 = 0xffff_0000_0000_0000;
const MOST_REMEMBERED_BYTES: usize = 32 << 20;

pub struct Parts<'a> {
    address: u64,
    symbol: &'a [u8],
    module: Option<&'a [u8]>,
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
    Some(Parts { address, symbol: without_offset(symbol.trim_ascii()), module })
}

pub fn without_offset(symbol: &[u8]) -> &[u8] {
    split_at_last(symbol, b'+').filter(|(_, offset)| offset.starts_with(b"0x")).map_or(symbol, |(name, _)| name)
}

pub fn kernel_frame(symbol: &[u8], builder: &mut Builder) -> LabelId {
    let name = &String::from_utf8_lossy(without_offset(symbol));
    Frame { name, category: Labels::KERNEL, library: Labels::KERNEL, ..Frame::default() }.label(builder)
}

/// Nearly every line has been seen before, letter for letter.
#[derive(Default)]
pub struct Frames {
    lines: Strings,
    /// For each but the empty one.
    labels: Vec<LabelId>,
    have_modules: bool,
}

impl Frames {
    #[inline(always)]
    pub fn label(&mut self, line: &[u8], offset: u64, builder: &mut Builder) -> Option<LabelId> {
        let known = self.lines.find(line).and_then(|id| self.labels.get(id.index().wrapping_sub(1)).copied());
        known.or_else(|| self.unfamiliar(line, offset, builder))
    }

    #[inline(never)]
    fn unfamiliar(&mut self, line: &[u8], offset: u64, builder: &mut Builder) -> Option<LabelId> {
        // One that lacks what the others have was cut short.
        let Parts { address, symbol, module } = parse(line).filter(|it| it.module.is_some() || !self.have_modules)?;
        self.have_modules = module.is_some();
        let (name, module) = (String::from_utf8_lossy(symbol), String::from_utf8_lossy(module.unwrap_or_default()));
        let is_image = module.starts_with("[kernel.") || base_name(&module).starts_with("vmlinux");
        let is_kernel = is_image || (KERNEL_ADDRESSES..u64::MAX).contains(&address);
        let library = match base_name(module.trim_end_matches(" (deleted)")) {
            _ if is_image => Labels::KERNEL,
            "inlined" | "[unknown]" | "unknown" | "" => {
                if is_kernel {
                    Labels::KERNEL
                } else {
                    ""
                }
            }
            library => library,
        };
        let frame = Frame {
            name: if name.is_empty() { "[unknown]" } else { &name },
            category: if is_kernel { Labels::KERNEL } else { "" },
            library,
            site: Site { is_inlined: module == "inlined", ..Site::default() },
            ..Frame::default()
        };
        let label = frame.label(builder);
        if self.lines.text_bytes() > MOST_REMEMBERED_BYTES {
            (self.lines, self.labels) = Default::default();
        }
        match str::from_utf8(line) {
            Ok(line) => {
                self.lines.intern(line);
                self.labels.push(label);
            }
            Err(_) => builder.notes.add(&INVALID_TEXT, offset, &name),
        }
        Some(label)
    }
}
