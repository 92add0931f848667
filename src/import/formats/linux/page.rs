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
enum Place {
    #[default]
    Outside,
    /// The next line tells what the element holds.
    AtStart,
    InElement,
    InString,
}

#[derive(Default)]
pub struct Page {
    place: Place,
    pub has_text: bool,
}

impl Page {
    pub fn is_within_text(&self) -> bool {
        !matches!(self.place, Place::Outside)
    }

    pub fn text<'a>(&mut self, mut line: &'a [u8], offset: u64, builder: &mut Builder) -> Option<&'a [u8]> {
        match self.place {
            Place::Outside if line.trim_ascii_start() == OPENINGS[1].as_bytes() => {
                (self.place, self.has_text) = (Place::InString, true);
                return None;
            }
            Place::Outside => {
                line = split_at(line.trim_ascii_start().strip_prefix(OPENINGS[0].as_bytes())?, ">")?.1;
                self.place = Place::AtStart;
            }
            Place::InString => {
                if !line.ends_with(b"\\") {
                    self.place = Place::Outside;
                }
                let endings: [&[u8]; 3] = [b"\\n\\", b"\\n\";", b"\";"];
                return Some(endings.iter().find_map(|it| line.strip_suffix(*it)).unwrap_or(line).trim_ascii_end());
            }
            Place::AtStart | Place::InElement => {}
        }
        let ended = line.strip_suffix(b"</script>");
        line = ended.unwrap_or(line).trim_ascii_end();
        if self.place == Place::AtStart && !line.is_empty() {
            if !line.trim_ascii_start().starts_with(b"#") && header::parse(line, Dialect::Ftrace).is_none() {
                builder.diagnostics.add(&OTHER_DATA, offset, "");
                self.place = Place::Outside;
                return None;
            }
            (self.place, self.has_text) = (Place::InElement, true);
        }
        if ended.is_some() {
            self.place = Place::Outside;
        }
        Some(line)
    }
}
