//! Tables as aligned text, Markdown or CSV, and JSON. In each, a trace's text cannot reach the terminal as an escape sequence.

use std::fmt::Write;

use api::{
    sql::{SqlResult, Value},
    units::counted,
};
use comfy_table::{CellAlignment, presets::NOTHING};
use serde::Serialize;
use spanloom::export::csv::result_csv;
use view::markdown::{code_in_table, escaped};

use crate::{
    Failure,
    args::FormatArgs,
    system::{Stream, System},
    warn,
};

/// In characters, for text and Markdown.
const MAX_CELL_LEN: usize = 120;

#[derive(Clone, Copy, PartialEq)]
pub enum Format {
    Text,
    Markdown,
    Csv,
    Json,
}

impl From<&FormatArgs> for Format {
    fn from(args: &FormatArgs) -> Self {
        let flags = [(args.markdown, Self::Markdown), (args.csv, Self::Csv), (args.json, Self::Json)];
        flags.into_iter().find(|&(is_set, _)| is_set).map_or(Self::Text, |(_, format)| format)
    }
}

/// A control character, or one that reverses the text after it.
fn is_control(character: char) -> bool {
    character.is_control() || matches!(character, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// As one line.
pub fn printable(text: &str) -> String {
    text.replace(['\n', '\t'], " ").replace(is_control, "\u{fffd}")
}

fn without_controls(text: &str) -> String {
    text.replace(|character| is_control(character) && character != '\n' && character != '\t', "\u{fffd}")
}

pub fn json(value: &impl Serialize) -> String {
    let mut text = String::new();
    // serde_json leaves DEL and the C1 controls as they are.
    for character in serde_json::to_string(value).expect("its keys are strings").chars() {
        _ = if is_control(character) {
            write!(text, "\\u{:04x}", character as u32)
        } else {
            text.write_char(character)
        };
    }
    text + "\n"
}

/// Without the byte order mark that the page's has for Excel, which a pipe's reader would take for text.
pub fn csv(columns: &[impl AsRef<str>], values: Vec<Value<'static>>) -> String {
    let columns = columns.iter().map(|column| column.as_ref().into()).collect();
    let text = result_csv(&SqlResult { columns, values, ..SqlResult::default() });
    without_controls(text.trim_start_matches('\u{feff}'))
}

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Number,
    /// From the trace. Markdown has it as code.
    Name,
    Words,
}

pub struct Table {
    pub columns: Vec<(String, Kind)>,
    pub rows: Vec<Vec<String>>,
}

fn shortened(text: &str) -> String {
    let end = text.char_indices().nth(MAX_CELL_LEN).map(|(place, _)| place);
    end.map_or_else(|| printable(text), |end| printable(&text[..end]) + "…")
}

impl Table {
    pub fn new<T: Into<String>>(columns: impl IntoIterator<Item = (T, Kind)>) -> Self {
        Self { columns: columns.into_iter().map(|(title, kind)| (title.into(), kind)).collect(), rows: Vec::new() }
    }

    fn aligned(&self) -> String {
        let mut table = comfy_table::Table::new();
        table.load_style(NOTHING).set_header(self.columns.iter().map(|(title, _)| shortened(title)));
        table.add_rows(self.rows.iter().map(|row| row.iter().map(|cell| shortened(cell))));
        for (column, &(_, kind)) in table.column_iter_mut().zip(&self.columns) {
            column.set_padding((0, 2));
            column.set_cell_alignment(if kind == Kind::Number { CellAlignment::Right } else { CellAlignment::Left });
        }
        table.trim_fmt() + "\n"
    }

    fn markdown(&self) -> String {
        let line = |cells: Vec<String>| format!("| {} |\n", cells.join(" | "));
        let cell = |(text, &(_, kind)): (&String, &(String, Kind))| match kind {
            Kind::Name if !text.is_empty() => code_in_table(&shortened(text)),
            _ => escaped(&shortened(text)),
        };
        let rule = |&(_, kind): &(String, Kind)| if kind == Kind::Number { "--:" } else { "---" }.into();
        let titles = self.columns.iter().map(|(title, _)| escaped(&shortened(title)));
        let rows = self.rows.iter().map(|row| line(row.iter().zip(&self.columns).map(cell).collect()));
        [line(titles.collect()), line(self.columns.iter().map(rule).collect())].into_iter().chain(rows).collect()
    }
}

/// Paragraphs and tables for people: as Markdown, or else as plain text.
pub struct Document {
    is_markdown: bool,
    parts: Vec<String>,
}

impl Document {
    pub fn new(format: Format) -> Self {
        Self { is_markdown: format == Format::Markdown, parts: Vec::new() }
    }

    pub fn heading(&mut self, text: &str) {
        let text = printable(text);
        self.parts.push(if self.is_markdown { format!("### {}\n", escaped(&text)) } else { text + "\n" });
    }

    pub fn paragraph(&mut self, text: &str) {
        self.lines([text]);
    }

    /// A list in Markdown, if there are several.
    pub fn lines<T: AsRef<str>>(&mut self, lines: impl IntoIterator<Item = T>) {
        let lines: Vec<_> = lines.into_iter().map(|line| printable(line.as_ref())).collect();
        let marker = if lines.len() > 1 { "- " } else { "" };
        let line =
            |line: &String| if self.is_markdown { format!("{marker}{}\n", escaped(line)) } else { format!("{line}\n") };
        self.parts.extend((!lines.is_empty()).then(|| lines.iter().map(line).collect::<String>()));
    }

    pub fn table(&mut self, table: &Table) {
        self.parts.push(if self.is_markdown { table.markdown() } else { table.aligned() });
    }

    pub fn finish(self) -> String {
        self.parts.join("\n")
    }
}

/// None if it is zero.
pub fn rows_left_out(count: u64) -> Option<String> {
    (count > 0).then(|| format!("Left out: {}. Raise --limit, or give --limit all.", counted(count, "more row")))
}

/// A note follows text and Markdown. It would break CSV and JSON, so theirs goes to standard error.
pub fn print(system: &impl System, format: Format, text: &str, note: Option<String>) -> Result<(), Failure> {
    system.print(Stream::Output, &without_controls(text))?;
    match (note, format) {
        (Some(note), Format::Text | Format::Markdown) => system.print(Stream::Output, &format!("\n{note}\n"))?,
        (Some(note), _) => warn(system, &note),
        (None, _) => {}
    }
    Ok(())
}
