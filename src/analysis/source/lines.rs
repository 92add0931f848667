//! The rows of a source file.

use std::collections::BTreeMap;

use api::{
    table::{CodeInfo, CodeLine},
    trace::base_name,
};
use model::as_path;
use symbols::{RequiredFile, text_of};

use super::listing::{Listing, ListingInput, Row};

const MAX_FILE: usize = 16 << 20;
const MAX_LINES: usize = 500_000;
/// In bytes. A minified script is one line.
const MAX_LINE_LEN: usize = 1000;

/// The text of the function's file, or why there is none.
pub(super) struct Text {
    lines: Vec<String>,
    pub about: CodeInfo,
}

fn shown(line: &str) -> String {
    let kept = line[..line.floor_char_boundary(MAX_LINE_LEN)].trim_end();
    [kept, if line.len() > MAX_LINE_LEN { " …" } else { "" }].concat()
}

impl Text {
    pub fn of(ListingInput { anchor, needs, folder, places, .. }: &ListingInput) -> Self {
        let (need, name) = (needs.iter().find(|need| need.is(anchor.file, folder)), as_path(anchor.file));
        let (name, found) = (base_name(&name), need.and_then(|need| need.found.as_ref()));
        let text = found.filter(|file| file.bytes.len() <= MAX_FILE).map(|file| text_of(&file.bytes));
        let lines: Vec<_> = text.iter().flat_map(|text| text.lines()).take(MAX_LINES).map(shown).collect();
        let last_needed = places
            .iter()
            .filter(|&&(_, place)| place.file == anchor.file)
            .map(|&(_, place)| place.line)
            .max()
            .unwrap_or(0);
        let remark = match need {
            _ if found.is_none() => {
                format!("Drop {name}, or a folder that contains it, to see the text of these lines.")
            }
            _ if text.is_none() || lines.len() == MAX_LINES => {
                format!(
                    "{name} is too large to show: a source file can have at most {} MiB and {MAX_LINES} lines.",
                    MAX_FILE >> 20
                )
            }
            _ if lines.len() < last_needed as usize => {
                format!("This {name} ends before line {last_needed}, so it is not the one that was run.")
            }
            Some(RequiredFile { is_doubtful: true, .. }) => {
                format!(
                    "The profile has several files named {name}, and this may be another. Drop their folder to be sure."
                )
            }
            _ => String::new(),
        };
        let file = found.map_or(anchor.file, |file| &file.path).into();
        Self { lines, about: CodeInfo { file, wants_file: !remark.is_empty(), remark, ..CodeInfo::default() } }
    }

    pub fn row(&self, number: u32) -> Row {
        let text = self.lines.get((number as usize).wrapping_sub(1)).cloned().unwrap_or_default();
        Row { text, code: CodeLine { place: number.to_string(), bytes: None }, ..Row::default() }
    }
}

pub(super) fn list(subject: &ListingInput) -> Listing {
    let ListingInput { anchor, places, binary, lacking, .. } = subject;
    if anchor.file.is_empty() || anchor.line == 0 {
        let name = anchor.name;
        return match (lacking, binary) {
            (Some(binary), _) => {
                Listing::remark(format!("Drop the binary {binary} that was profiled to see the lines of {name}."), true)
            }
            (_, Some(_)) => Listing::remark(
                format!(
                    "{} has no line numbers for {name}. Build it with -g, or look at the disassembly.",
                    anchor.library
                ),
                false,
            ),
            _ => Listing::remark(format!("The profile does not say at which lines {name} ran."), false),
        };
    }
    let text = Text::of(subject);
    let mut rows: BTreeMap<_, _> = (1..=text.lines.len() as u32).map(|number| (number, text.row(number))).collect();
    let mut starts = Vec::new();
    for (key, place) in places.iter().filter(|&&(_, place)| place.file == anchor.file && place.line > 0) {
        rows.entry(place.line).or_insert_with(|| text.row(place.line)).keys.push(*key);
        let is_listed = (1..=text.lines.len() as u32).contains(&place.declared_at.0);
        starts.push((
            if text.lines.is_empty() {
                place.line
            } else if is_listed {
                place.declared_at.0
            } else {
                0
            },
            place.name.to_owned(),
        ));
    }
    if let Some((binary, debug)) =
        binary.as_ref().and_then(|binary| Some((binary, binary.debug()?))).filter(|_| !text.lines.is_empty())
    {
        for addresses in debug.compiled_with(anchor.address) {
            for line in debug.lines_with_code(anchor.file, addresses.clone()) {
                rows.entry(line).and_modify(|row| row.has_code = true);
            }
            for function in binary.functions_in(addresses) {
                let origin = debug.origins(function.addresses.start).into_iter().next();
                starts.extend(
                    origin
                        .filter(|origin| origin.file == anchor.file)
                        .map(|origin| origin.declared_line)
                        .zip(function.name()),
                );
            }
        }
    }
    for (line, name) in starts {
        rows.get_mut(&line)
            .filter(|row| row.remark.is_empty())
            .into_iter()
            .for_each(|row| row.remark.clone_from(&name));
    }
    Listing { rows: rows.into_values().collect(), about: text.about }
}
