//! Finds the ftrace text in a systrace page, line by line. Nothing of the page is run or shown.

use model::{Builder, DiagnosticKind};

use super::{
    header::{self, Dialect},
    words::split_at,
};

/// An element, or in older pages a string in a script.
pub const OPENINGS: [&str; 2] = ["<script class=\"trace-data\"", "var linuxPerfData = \"\\"];

const OTHER_DATA: DiagnosticKind = DiagnosticKind::info(
    "other-trace-data",
    "Parts of the page that contain JSON or a list of processes were skipped.",
);

#[derive(Clone, Copy, Default, PartialEq)]
enum PageState {
    #[default]
    Outside,
    /// The next line tells what the element holds.
    AtStart,
    InElement,
    InString,
}

#[derive(Default)]
pub struct Page {
    place: PageState,
    pub has_text: bool,
}

impl Page {
    pub fn is_within_text(&self) -> bool {
        !matches!(self.place, PageState::Outside)
    }

    pub fn text<'a>(&mut self, mut line: &'a [u8], offset: u64, builder: &mut Builder) -> Option<&'a [u8]> {
        match self.place {
            PageState::Outside if line.trim_ascii_start() == OPENINGS[1].as_bytes() => {
                (self.place, self.has_text) = (PageState::InString, true);
                return None;
            }
            PageState::Outside => {
                line = split_at(line.trim_ascii_start().strip_prefix(OPENINGS[0].as_bytes())?, ">")?.1;
                self.place = PageState::AtStart;
            }
            PageState::InString => {
                if !line.ends_with(b"\\") {
                    self.place = PageState::Outside;
                }
                let endings: [&[u8]; 3] = [b"\\n\\", b"\\n\";", b"\";"];
                return Some(
                    endings.iter().find_map(|ending| line.strip_suffix(*ending)).unwrap_or(line).trim_ascii_end(),
                );
            }
            PageState::AtStart | PageState::InElement => {}
        }
        let ended = line.strip_suffix(b"</script>");
        line = ended.unwrap_or(line).trim_ascii_end();
        if self.place == PageState::AtStart && !line.is_empty() {
            if !line.trim_ascii_start().starts_with(b"#") && header::parse(line, Dialect::Ftrace).is_none() {
                builder.diagnostics.add(&OTHER_DATA, offset, "");
                self.place = PageState::Outside;
                return None;
            }
            (self.place, self.has_text) = (PageState::InElement, true);
        }
        if ended.is_some() {
            self.place = PageState::Outside;
        }
        Some(line)
    }
}
