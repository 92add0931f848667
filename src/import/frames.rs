//! What the importers of profiles share in describing a frame.

use api::trace::Color;
use model::{AddressKind, Builder, Category, CodeLocation, DiagnosticKind, FrameId, Instruction, StringId, package_of};

pub(super) const UNKNOWN_FRAME: DiagnosticKind = DiagnosticKind::warning(
    "unknown-frame",
    "Stacks refer to frames that the file does not describe. These are named \"(unknown)\".",
);

#[derive(Clone, Copy, Default)]
pub(super) struct ParsedFrame<'a> {
    pub name: &'a str,
    pub category: &'a str,
    pub file: &'a str,
    /// If it is empty, the file may tell.
    pub library: &'a str,
    pub color: Option<Color>,
    /// Its texts are filled in from the above.
    pub location: CodeLocation,
}

impl ParsedFrame<'_> {
    pub fn frame(self, builder: &mut Builder) -> FrameId {
        let library = if self.library.is_empty() { package_of(self.file) } else { self.library };
        let [name, category, file, library] =
            [self.name, self.category, self.file, library].map(|text| builder.frame_table.intern_string(text));
        builder.frame_table.intern_at(name, category, self.color, CodeLocation { file, library, ..self.location })
    }
}

/// The site of a frame that is `offset` bytes after the start of the binary at `path`, once that is loaded.
pub(super) fn in_image(path: &str, offset: u64, is_named: bool, builder: &mut Builder) -> CodeLocation {
    let is_of_macos = |after_dot: &str| ["dylib", "app/", "framework/"].iter().any(|mark| after_dot.starts_with(mark));
    let may_be_elf = path.starts_with('/') && !path.split('.').skip(1).any(is_of_macos);
    let address_kind = AddressKind::InImage { offset, is_named };
    let instruction = may_be_elf.then(|| Instruction {
        binary: builder.frame_table.intern_string(path),
        folder: StringId::EMPTY,
        address_kind,
    });
    CodeLocation { address: offset, instruction, ..CodeLocation::default() }
}

/// Stands in for a frame that is missing, and says so.
pub(super) fn unknown(offset: u64, builder: &mut Builder) -> FrameId {
    builder.diagnostics.add(&UNKNOWN_FRAME, offset, "");
    ParsedFrame { name: "(unknown)", color: Some(Category::PLACEHOLDER.color), ..ParsedFrame::default() }.frame(builder)
}
