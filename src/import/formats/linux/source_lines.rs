//! The line that `perf script -F +srcline` prints under a frame: `  file:line`, or `  module[address]` if it has none.

use foldhash::HashMap;
use model::{Builder, CodeLocation, FrameId, StringId};

use super::words::{id, number, split_at_last};

struct SourceLine<'a> {
    /// Empty if it is not known.
    file: &'a [u8],
    line: u32,
    is_inlined: bool,
}

fn parse(text: &[u8]) -> Option<SourceLine<'_>> {
    let text = text.strip_prefix(b"  ").filter(|text| !text.starts_with(b" "))?;
    let inlined = text.strip_suffix(b" (inlined)");
    let (text, is_inlined) = (inlined.unwrap_or(text), inlined.is_some());
    let is_hex = |digits: &[u8]| number(digits.strip_prefix(b"0x").unwrap_or(digits), 16).is_some();
    let in_module = text.strip_suffix(b"]").and_then(|text| split_at_last(text, b'['));
    match split_at_last(text, b':').and_then(|(file, line)| Some((file, id(line)?))) {
        Some((b"??", _)) => Some(SourceLine { file: b"", line: 0, is_inlined }),
        Some((file, line)) => Some(SourceLine { file, line, is_inlined }),
        None => in_module.or(split_at_last(text, b'+')).filter(|(_, address)| is_hex(address)).map(|_| SourceLine {
            file: b"",
            line: 0,
            is_inlined,
        }),
    }
}

pub fn is_source_line(text: &[u8]) -> bool {
    parse(text).is_some()
}

#[derive(Default)]
pub struct SourceLines {
    /// A function is in one file, or it would count as several. Lines of other files are of code inlined into it.
    files: HashMap<FrameId, StringId>,
}

impl SourceLines {
    /// `frame` with its file and line. None if `text` is no source line.
    pub fn locate(&mut self, frame: FrameId, text: &[u8], builder: &mut Builder) -> Option<FrameId> {
        let (SourceLine { file, line, is_inlined }, frame_table) = (parse(text)?, &mut builder.frame_table);
        let (own_file, location) =
            (frame_table.intern_string(&String::from_utf8_lossy(file)), frame_table.location(frame));
        let file = *self.files.entry(frame_table.function_of(frame)).or_insert(own_file);
        let line = if file == own_file { line } else { 0 };
        let (label, location) = (
            frame_table.get(frame),
            CodeLocation { file, line, is_inlined: is_inlined || location.is_inlined, ..location },
        );
        Some(frame_table.intern_at(label.name, label.category, None, location))
    }
}
