//! What the word at the caret could be: a table, a column of the tables that the query names, a function or a keyword.

use api::sql::{
    Schema, TableInfo,
    lex::{KEYWORDS, Token, TokenKind, tokens},
};

const MAX_COMPLETIONS: usize = 40;

/// Those of SQLite's own that suit a trace.
const FUNCTIONS: [&str; 24] = [
    "count(*)",
    "sum(x)",
    "avg(x)",
    "min(x)",
    "max(x)",
    "median(x)",
    "percentile(x, percent)",
    "round(x, digits)",
    "abs(x)",
    "coalesce(x, y)",
    "ifnull(x, y)",
    "iif(test, then, else)",
    "length(text)",
    "lower(text)",
    "substr(text, start, length)",
    "instr(text, part)",
    "replace(text, old, new)",
    "format(format, x)",
    "group_concat(x, separator)",
    "lag(x)",
    "lead(x)",
    "row_number()",
    "rank()",
    "json_extract(json, path)",
];

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Completions {
    /// Of the word that they replace, in bytes.
    pub start: usize,
    /// Each a text and a hint.
    pub items: Vec<(String, String)>,
}

fn table<'a>(schema: &'a Schema, name: &Token) -> Option<&'a TableInfo> {
    schema.tables.iter().find(|table| name.is(&table.name))
}

/// The table that `name` is, or is an alias of.
fn aliased<'a>(schema: &'a Schema, code: &[Token], name: &Token) -> Option<&'a TableInfo> {
    let code: Vec<_> = code.iter().filter(|token| !token.is("as")).collect();
    let of_alias = code.windows(2).filter(|pair| pair[1].is(name.text)).find_map(|pair| table(schema, pair[0]));
    of_alias.or_else(|| table(schema, name))
}

fn columns(table: &TableInfo) -> impl Iterator<Item = (String, String)> {
    table.columns.iter().map(|column| (column.clone(), table.name.clone()))
}

pub fn complete(sql: &str, caret: usize, schema: &Schema) -> Completions {
    let Some(last) = tokens(sql).find(|token| token.place().end == caret) else { return Completions::default() };
    let (start, prefix) = match last.kind {
        TokenKind::Word => (last.start, last.text.to_ascii_lowercase()),
        TokenKind::Mark if last.is(".") => (caret, String::new()),
        _ => return Completions::default(),
    };
    let code: Vec<_> = tokens(sql).filter(Token::is_code).collect();
    let all: Vec<_> = match &code[..code.partition_point(|token| token.start < start)] {
        [.., name, dot] if dot.is(".") => aliased(schema, &code, name).into_iter().flat_map(columns).collect(),
        [.., keyword] if keyword.is("from") || keyword.is("join") => {
            let (with_rows, empty): (Vec<_>, _) = schema.tables.iter().partition(|table| !table.is_empty);
            let hint = |table: &TableInfo| if table.is_empty { "no rows".into() } else { table.description.clone() };
            with_rows.into_iter().chain(empty).map(|table| (table.name.clone(), hint(table))).collect()
        }
        _ => {
            let mut named: Vec<_> =
                code.iter().filter(|token| token.start != start).filter_map(|token| table(schema, token)).collect();
            if named.is_empty() {
                named.extend(schema.tables.iter().find(|table| !table.is_empty));
            }
            let functions = FUNCTIONS.into_iter().chain(schema.functions.iter().map(String::as_str));
            let functions =
                functions.filter_map(|signature| Some((signature[..=signature.find('(')?].into(), signature.into())));
            let keywords = KEYWORDS.split(' ').map(|keyword| (keyword.into(), String::new()));
            named.into_iter().flat_map(columns).chain(functions).chain(keywords).collect()
        }
    };
    let mut items = Vec::<(String, String)>::new();
    for item in all.into_iter().filter(|(text, _)| text.to_ascii_lowercase().starts_with(&prefix)) {
        if items.len() < MAX_COMPLETIONS && items.iter().all(|(text, _)| *text != item.0) {
            items.push(item);
        }
    }
    // A word that is whole needs no help.
    if items.iter().any(|(text, _)| text.eq_ignore_ascii_case(&prefix)) {
        items.clear();
    }
    Completions { start, items }
}
