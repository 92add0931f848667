//! One arg of every event that has args. They are compressed in the order of the file, so reading them all once
//! is far cheaper than looking each up.

use json::{Cursor, contents};
use model::{ArgsId, ArgsStore, StringId, Strings};
use store::{Field, Packed, YieldBudget, record};

use super::value::Value;

record! {
    struct Cell {
        kind: u8,
        bits: i64,
    }
}

const MISSING: u8 = 0;
const BOOL: u8 = 1;
const SIGNED: u8 = 2;
const UNSIGNED: u8 = 3;
const REAL: u8 = 4;
const TEXT: u8 = 5;

/// Longer values are cut to this, so that a column stays far smaller than the args.
const MAX_TEXT_LEN: usize = 4096;

#[derive(Clone, PartialEq)]
pub struct ArgPath {
    /// Those that lead to it.
    pub keys: Vec<String>,
    pub refinement: Option<Refinement>,
}

/// What is done to each text of a column.
#[derive(Clone, Copy, PartialEq)]
pub enum Refinement {
    Path,
    Demangled,
}

pub type Refine = fn(&str) -> String;

pub struct ArgColumn {
    cells: Packed<Cell>,
    texts: Strings,
    refine: Option<Refine>,
}

/// The member of an object, or the item of an array, that `key` names.
pub(crate) fn child<'a>(value: &'a [u8], key: &str) -> Option<&'a [u8]> {
    if value.starts_with(b"[") {
        let mut cursor = Cursor::new(value);
        cursor.enter(b'[').ok()?;
        return std::iter::from_fn(|| cursor.has_item().ok()?.then(|| cursor.token().ok())?).nth(key.parse().ok()?);
    }
    let is_key = |token| contents(token) == key.as_bytes() || !json::is_plain(token) && json::to_text(token) == key;
    json::members(value).find(|(token, _)| is_key(token)).map(|(_, value)| value)
}

impl ArgColumn {
    pub async fn new(args: &ArgsStore, path: &[String], refine: Option<Refine>) -> Self {
        let mut column = Self { cells: Packed::default(), texts: Strings::default(), refine };
        // A key may have dots of its own, as OpenTelemetry's do.
        let (whole, mut start) = (path.join("."), 0);
        let rest_from = |key: &String| {
            start += key.len() + 1;
            &whole[start - key.len() - 1..]
        };
        let dotted: Vec<_> = path.iter().map(rest_from).collect();
        let mut spellings = json::spellings(&path[0]);
        if path.len() > 1 {
            spellings.extend(json::spellings(&whole));
        }
        let finders: Vec<_> = spellings.iter().map(memchr::memmem::Finder::new).collect();
        let mut add = |json: &[u8]| {
            let may_have_it = json.starts_with(b"[") || finders.iter().any(|finder| finder.find(json).is_some());
            let after = |nested: usize| {
                child(path[..nested].iter().try_fold(json, |outer, key| child(outer, key))?, dotted[nested])
            };
            let token = if may_have_it { (0..path.len()).rev().find_map(after) } else { None };
            let cell = column.cell(token.unwrap_or(b"null"));
            column.cells.push(cell);
        };
        args.visit(usize::MAX, &mut YieldBudget::default(), &mut add).await;
        Self { cells: column.cells.seal(), ..column }
    }

    /// An object or an array counts as its text.
    fn cell(&mut self, token: &[u8]) -> Cell {
        let unsigned = || std::str::from_utf8(token).ok()?.parse::<u64>().ok().map(|number| (UNSIGNED, number as i64));
        let real = || json::parse_real(token).map(|number| (REAL, Field::to_bits(number)));
        let (kind, bits) = match token {
            b"null" => (MISSING, 0),
            b"true" | b"false" => (BOOL, (token == b"true").into()),
            _ => json::parse_integer(token)
                .map(|number| (SIGNED, number))
                .or_else(unsigned)
                .or_else(real)
                .unwrap_or_else(|| {
                    let known =
                        self.texts.find(contents(token)).filter(|_| json::is_plain(token) && self.refine.is_none());
                    let id = known.unwrap_or_else(|| {
                        let text = json::to_text(token);
                        let text = self.refine.map(|refine| refine(&text)).unwrap_or(text);
                        self.texts.intern(&text[..text.floor_char_boundary(MAX_TEXT_LEN)])
                    });
                    (TEXT, id.to_bits())
                }),
        };
        Cell { kind, bits }
    }

    /// From the args of a slice's begin, or else from those of its end.
    #[inline]
    pub(crate) fn get(&self, ids: [Option<ArgsId>; 2]) -> Value<'_> {
        let found = ids.into_iter().flatten().map(|id| self.cells.at(id.index())).find(|cell| cell.kind != MISSING);
        found.map_or(Value::Missing, |Cell { kind, bits }| match kind {
            BOOL => Value::Bool(bits != 0),
            SIGNED => Value::Integer(bits.into()),
            UNSIGNED => Value::Integer((bits as u64).into()),
            REAL => Value::Real(Field::from_bits(bits)),
            _ => Value::Text(self.texts.get(StringId::from_bits(bits))),
        })
    }
}
