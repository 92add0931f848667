//! Gives the frames of generated scripts their original names and places.

use std::{collections::BTreeMap, rc::Rc};

use api::trace::{Diagnostic, base_name, is_binary, is_source_file};
use foldhash::HashSet;
use itertools::Itertools;
use model::{
    CodeLocation, DiagnosticKind, Diagnostics, FrameId, FrameTable, ProgramFile, StringId, TraceFile, as_path,
    normalize_path, package_of,
};
use oxc_sourcemap::{SourceMap, Token};
use serde::{Deserialize, Serialize};
use store::InOrder;

use crate::{table::SymbolTable, text_of};

pub const WRONG_MAP: DiagnosticKind = DiagnosticKind::warning(
    "wrong-source-map",
    "Source maps that are damaged, or do not fit their script in the profile, were refused. They may be from another build.",
);

/// Of a script's named functions. In another build, all those before the first change still fit.
const MIN_FIT: f64 = 0.9;
/// With this many functions, one may be of a kind that is not recognised.
const MIN_FUNCTIONS_FOR_A_MISS: usize = 4;
const MAX_MINIFIED_LEN: u32 = 2;
const MAX_CLASS_LINES: usize = 500;
const KEYWORDS: [&str; 18] = [
    "function", "async", "const", "let", "var", "export", "return", "static", "get", "for", "if", "while", "switch",
    "this", "new", "typeof", "await", "class",
];
/// For a map whose name does not say that it is the script's.
const MIN_FUNCTIONS_OF_UNNAMED: usize = 3;
/// What may lie between a function's name and its position, as a minifier and as a compiler write it.
const AFTER_NAME: [&str; 8] = ["", "=", " = ", ": ", "=function", "=async function", " = function", " = function "];

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Original {
    name: String,
    file: String,
    declared_at: (u32, u32),
    line: u32,
}

fn may_be_map(file: &ProgramFile) -> bool {
    !is_source_file(&file.path) && file.bytes.iter().take(64).any(|&byte| byte == b'{') && !is_binary(&file.bytes)
}

struct Map<'a> {
    file: &'a Rc<ProgramFile>,
    contents: SourceMap<'a>,
    /// In the order of the generated code.
    tokens: Vec<Token>,
    /// By source, as far as the map has its text.
    lines: Vec<Vec<String>>,
}

/// Engines also name anonymous functions and accessors.
fn has_own_name(name: &str) -> bool {
    !name.starts_with(['(', '<']) && !name.ends_with('<') && !matches!(name, "get" | "set")
}

fn split_word(text: &str) -> (&str, &str) {
    text.split_at(text.find(|letter: char| !letter.is_alphanumeric() && !"_$#".contains(letter)).unwrap_or(text.len()))
}

fn generated(token: &Token) -> (u32, u32) {
    (token.get_dst_line(), token.get_dst_col())
}

/// From 0, as a map counts. None for a frame that is in no script.
fn position(location: CodeLocation) -> Option<(u32, u32)> {
    Some((location.declared_at.0.checked_sub(1)?, location.declared_at.1.checked_sub(1)?))
}

impl<'a> Map<'a> {
    fn new(file: &'a Rc<ProgramFile>, text: &'a str) -> Option<Self> {
        let contents = SourceMap::from_json_string(text).ok()?;
        let tokens = contents.get_tokens().in_order_by(|a, b| generated(a).cmp(&generated(b))).collect();
        let lines = contents
            .get_source_contents()
            .map(|text| text.unwrap_or_default().lines().map(String::from).collect())
            .collect();
        Some(Self { file, contents, tokens, lines })
    }

    fn on_line(&self, line: u32) -> &[Token] {
        let rest = &self.tokens[self.tokens.partition_point(|token| token.get_dst_line() < line)..];
        &rest[..rest.partition_point(|token| token.get_dst_line() == line)]
    }

    /// The last mapping on the line that starts no later.
    fn covering(&self, (line, column): (u32, u32)) -> Option<&Token> {
        let tokens = self.on_line(line);
        tokens[..tokens.partition_point(|token| token.get_dst_col() <= column)].last()
    }

    /// The rest of the line of the source that a mapping leads to.
    fn text_at(&self, token: &Token) -> Option<&str> {
        let line = self.lines.get(token.get_source_id()? as usize)?.get(token.get_src_line() as usize)?;
        let mut units = 0;
        let start = line.find(|letter: char| {
            units += letter.len_utf16() as u32;
            units > token.get_src_col()
        })?;
        Some(&line[start..])
    }

    fn word_at(&self, token: &Token) -> Option<(&str, &str)> {
        Some(split_word(self.text_at(token)?)).filter(|(word, _)| !word.is_empty() && !KEYWORDS.contains(word))
    }

    /// Terser maps no property's name, but does map the keyword that starts a function. `name` is the generated one.
    fn name_by_keyword<'n>(&'n self, token: &Token, name: &'n str, distance: usize) -> Option<&'n str> {
        let text = self.text_at(token)?;
        let starts = |keyword: &str, len: usize| text.strip_prefix(keyword).filter(|_| distance == keyword.len() + len);
        if let Some(rest) =
            ["function", "async function"].iter().find_map(|keyword| starts(keyword, 0).or(starts(keyword, 1)))
        {
            return Some(split_word(rest.trim_start_matches(['*', ' '])).0)
                .filter(|own| !own.is_empty())
                .or(Some(name));
        }
        ["static ", "async ", "get ", "set "]
            .iter()
            .find_map(|keyword| Some(split_word(starts(keyword, name.len())?).0))
    }

    /// Some tools list no names, and none lists one that is unchanged, so the source is read if the map has that.
    fn name_at(&self, token: &Token) -> Option<&str> {
        token.get_name_id().and_then(|id| self.contents.get_name(id)).or_else(|| Some(self.word_at(token)?.0))
    }

    fn has_text(&self, token: &Token) -> bool {
        token.get_source_id().and_then(|id| self.lines.get(id as usize)).is_some_and(|lines| !lines.is_empty())
    }

    /// Most names in a script are operands. A function's position is after one of those only if the map is wrong.
    fn is_operand(&self, token: &Token) -> bool {
        self.word_at(token).is_some_and(|(_, rest)| {
            let rest = rest.trim_start();
            rest.starts_with(['.', ',', ';', ')', '[', ']', '}', '+', '-', '*', '/', '%', '&', '|', '>'])
                || ["==", "!=", "<=", "< ", "=>"].iter().any(|operator| rest.starts_with(operator))
        })
    }

    /// Engines give a function the position of its parameters, so its name has one of the last mappings before that.
    fn original_name<'n>(&'n self, name: &'n str, (line, column): (u32, u32)) -> Option<&'n str> {
        let own = name.rsplit(['.', ' ', '/']).next()?;
        let len = own.encode_utf16().count() as u32;
        let tokens = self.on_line(line);
        let before = tokens[..tokens.partition_point(|token| token.get_dst_col() < column)].iter().rev().take(3);
        let is_at_name = |token: &&Token| {
            AFTER_NAME.iter().any(|between| column - token.get_dst_col() == len + between.len() as u32)
                && !self.is_operand(token)
        };
        let mut candidates =
            before.clone().take_while_inclusive(|token| token.get_name_id().is_none()).filter(is_at_name);
        let found = candidates.find_map(|token| {
            Some((token, self.name_at(token).or((len > MAX_MINIFIED_LEN && !self.has_text(token)).then_some(name))?))
        });
        let by_keyword = || {
            before.take(2).find_map(|token| self.name_by_keyword(token, own, (column - token.get_dst_col()) as usize))
        };
        found
            .map(|(token, name)| self.class_around(token).filter(|_| name == "constructor").unwrap_or(name))
            .or_else(|| by_keyword().filter(|_| name != "constructor"))
    }

    /// Engines name a constructor for its class.
    fn class_around(&self, token: &Token) -> Option<&str> {
        let lines = self.lines.get(token.get_source_id()? as usize)?.get(..=token.get_src_line() as usize)?;
        lines.iter().rev().take(MAX_CLASS_LINES).find_map(|line| {
            line.split([' ', '{', '<']).skip_while(|&word| word != "class").nth(1).filter(|name| !name.is_empty())
        })
    }

    /// The share of `functions` whose names are where the map says that a name is.
    fn fit(&self, functions: &[(&str, (u32, u32))], shift: u32) -> f64 {
        let fits = |&&(name, (line, column)): &&(&str, (u32, u32))| {
            let at = (line, column.saturating_add(shift));
            let is_constructor = || self.original_name("constructor", at).is_some();
            self.original_name(name, at).is_some() || is_constructor()
        };
        functions.iter().filter(fits).count() as f64 / functions.len() as f64
    }

    fn source(&self, id: u32) -> Option<String> {
        let root = self.contents.get_source_root().filter(|root| !root.is_empty());
        let path = root.map_or(String::new(), |root| format!("{}/", root.trim_end_matches('/')))
            + self.contents.get_source(id)?;
        Some(normalize_path(&as_path(&path)))
    }

    fn original(&self, name: &str, location: CodeLocation, shift: u32) -> Option<Original> {
        let at = position(location).map(|(line, column)| (line, column.saturating_add(shift)))?;
        let start = self.covering(at)?;
        let named = self
            .original_name(name, at)
            .or_else(|| self.original_name("constructor", at).filter(|&found| found != "constructor"))
            .filter(|_| has_own_name(name));
        // Profiles have lines and no columns, and a minified line holds many of the original's.
        let own = self.on_line(location.line.wrapping_sub(1));
        let is_one_line = |first: &&Token| {
            first.get_source_id() == start.get_source_id()
                && own[own.len() - 1].get_src_line().abs_diff(first.get_src_line()) <= 1
        };
        let line = own.first().filter(is_one_line).unwrap_or(start).get_src_line().saturating_add(1);
        Some(Original {
            name: named.unwrap_or(name).into(),
            file: self.source(start.get_source_id()?)?,
            declared_at: (start.get_src_line().saturating_add(1), start.get_src_col().saturating_add(1)),
            line: if location.line > 0 { line } else { 0 },
        })
    }

    fn is_named_for(&self, script: &str) -> bool {
        let script = as_path(script);
        [base_name(&self.file.path).strip_suffix(".map"), self.contents.get_file().map(base_name)]
            .contains(&Some(base_name(&script)))
    }
}

/// A map from another build gives believable wrong names, so it must fit. One with the right name needs fewer functions. It comes with
/// what the columns must be moved by.
fn choose<'m>(maps: &'m [Map<'m>], script: &str, functions: &[(&str, (u32, u32))]) -> Option<(&'m Map<'m>, u32)> {
    let rank = |(map, shift): (&'m Map<'m>, u32)| {
        let (fit, is_named) =
            (if functions.is_empty() { 1.0 } else { map.fit(functions, shift) }, map.is_named_for(script));

        let least = if functions.len() < MIN_FUNCTIONS_FOR_A_MISS {
            1.0
        } else {
            MIN_FIT.min(1.0 - 1.5 / functions.len() as f64)
        };
        (fit >= least && (is_named || functions.len() >= MIN_FUNCTIONS_OF_UNNAMED)).then_some((
            (map, shift),
            fit,
            is_named,
        ))
    };
    // Firefox counted columns from 0 until version 121.
    Some(
        maps.iter()
            .cartesian_product([1, 0])
            .filter_map(rank)
            .max_by(|a, b| a.1.total_cmp(&b.1).then(a.2.cmp(&b.2)))?
            .0,
    )
}

fn relocate(file: &mut TraceFile, frame: FrameId, Original { name, file: path, declared_at, line }: &Original) {
    let frame_table = &mut file.frame_table;
    let location = frame_table.location(frame);
    file.metadata.source_maps.generated.push((frame, frame_table.get(frame).name, location));
    let [name, source, library] = [name, path, package_of(path)].map(|text| frame_table.intern_string(text));
    frame_table.relocate(
        frame,
        name,
        CodeLocation { file: source, library, declared_at: *declared_at, line: *line, ..location },
    );
}

/// Starts from the frames as recorded, so a map that is added later can replace an earlier one. `known` has the answers
/// of maps that are no longer at hand.
pub(super) fn apply(file: &mut TraceFile, known: &SymbolTable) {
    for (frame, name, location) in std::mem::take(&mut file.metadata.source_maps).generated {
        file.frame_table.relocate(frame, name, location);
    }
    let candidates: Vec<_> = file
        .program_files
        .all()
        .iter()
        .filter(|file| may_be_map(file))
        .map(|file| (file.clone(), text_of(&file.bytes)))
        .collect();
    let maps: Vec<_> = candidates.iter().filter_map(|(file, text)| Map::new(file, text)).collect();
    let mut scripts = BTreeMap::<StringId, Vec<FrameId>>::new();
    for frame in file.frame_table.ids().filter(|&frame| position(file.frame_table.location(frame)).is_some()) {
        scripts.entry(file.frame_table.location(frame).file).or_default().push(frame);
    }

    let mut diagnostics = Diagnostics(std::mem::take(&mut file.diagnostics));
    diagnostics.withdraw(&WRONG_MAP);
    for (script, frames) in scripts {
        let (frame_table, script) = (&file.frame_table, file.frame_table.text(script));
        let named = frames.iter().filter(|&&frame| has_own_name(frame_table.name(frame)));
        let functions =
            named.filter_map(|&frame| Some((frame_table.name(frame), position(frame_table.location(frame))?)));
        let map = choose(&maps, script, &functions.unique().collect_vec());
        let own_name = format!("{}.map", base_name(&as_path(script)));
        if map.is_none() && !file.program_files.named(&own_name).is_empty() {
            diagnostics.add(&WRONG_MAP, Diagnostic::NO_OFFSET, &own_name);
        }
        let original = |frame| match map {
            Some((map, shift)) => map.original(frame_table.name(frame), frame_table.location(frame), shift),
            None => known.original(file, frame).cloned(),
        };
        let originals: Vec<_> = frames.into_iter().filter_map(|frame| Some((frame, original(frame)?))).collect();
        originals.iter().for_each(|(frame, original)| relocate(file, *frame, original));

        let Some((map, _)) = map else { continue };
        file.metadata.source_maps.maps.push(map.file.clone());
        let needed: HashSet<_> = originals.iter().map(|(_, original)| &original.file).collect();
        let sources = (0..map.contents.get_sources().len() as u32)
            .filter_map(|id| map.source(id).zip(map.contents.get_source_content(id)));
        let is_new = |(path, text): &(String, &str)| {
            needed.contains(path)
                && !file
                    .program_files
                    .named(base_name(path))
                    .iter()
                    .any(|own| own.path == *path && *own.bytes == *text.as_bytes())
        };
        let sources: Vec<_> = sources.filter(is_new).map(|(path, text)| (path, text.as_bytes().into())).collect();
        file.program_files.add(sources.into_iter());
    }
    file.diagnostics = diagnostics.to_sorted();
}

impl Original {
    /// What a frame is now.
    pub(super) fn of(frame_table: &FrameTable, frame: FrameId) -> Self {
        let CodeLocation { file, declared_at, line, .. } = frame_table.location(frame);
        Self { name: frame_table.name(frame).into(), file: frame_table.text(file).into(), declared_at, line }
    }
}
