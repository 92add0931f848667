//! A generic name with the arg that tells its slices apart, as in "checkSourceFile routes.ts".

use api::{
    expr::{arg_path, literal},
    query::NameArg,
    trace::base_name,
};
use model::{ArgsReader, Slice, Trace, TraceFile};

use crate::expr::arg_column::child;

/// In bytes.
const MAX_VALUE_LEN: usize = 400;

/// The user's choices, and then the file's. The first that fits a name counts.
fn choices<'a>(file: &'a TraceFile, chosen: &'a [NameArg]) -> impl DoubleEndedIterator<Item = (&'a str, &'a str)> {
    chosen
        .iter()
        .map(|choice| (&*choice.name, &*choice.path))
        .chain(file.metadata.display_names.name_args.iter().copied())
}

/// Empty if the name has none.
pub fn path_of<'a>(file: &'a TraceFile, chosen: &'a [NameArg], name: &str) -> &'a str {
    choices(file, chosen).find(|&(own, _)| own == name || own.is_empty()).map_or("", |(_, path)| path)
}

/// A key may have dots of its own.
fn value_at<'a>(mut json: &'a [u8], mut path: &str) -> Option<&'a [u8]> {
    loop {
        if let Some(value) = child(json, path) {
            return Some(value);
        }
        let (key, rest) = path.split_once('.')?;
        (json, path) = (child(json, key)?, rest);
    }
}

pub fn value_of(reader: &mut ArgsReader, slice: &Slice, path: &str) -> Option<String> {
    let mut ids = slice.args.into_iter().chain(slice.end_args).filter(|_| !path.is_empty());
    let mut text =
        ids.find_map(|id| value_at(reader.json(id), path).filter(|&value| value != b"null").map(json::to_text))?;
    text.truncate(text.floor_char_boundary(MAX_VALUE_LEN));
    Some(text).filter(|text| !text.is_empty())
}

/// Whether a value says all that the name does, as a query's text starts with `SELECT`.
pub fn replaces(value: &str, name: &str) -> bool {
    let [value, name] = [value, name].map(|text| text.split([' ', '/']).next().unwrap_or(text));
    value.eq_ignore_ascii_case(name)
}

pub fn label(name: &str, value: &str) -> String {
    if replaces(value, name) { value.into() } else { format!("{name} {value}") }
}

/// For where there is little room: a file goes by its base name.
pub fn short_label(name: &str, value: &str) -> String {
    let is_file = !value.contains([' ', '<']) && base_name(value).contains('.');
    label(name, if is_file { base_name(value) } else { value })
}

/// The expression that gives each slice's value.
pub fn expression(trace: &Trace, chosen: &[NameArg]) -> String {
    let Some((_, file)) = trace.own_files().max_by_key(|(_, file)| file.metadata.display_names.name_args.len()) else {
        return literal("");
    };
    let is_used = |name: &str| trace.files().any(|(_, file)| file.frame_table.find_string(name.as_bytes()).is_some());
    choices(file, chosen).filter(|&(name, _)| name.is_empty() || is_used(name)).rfold(
        literal(""),
        |others, (name, path)| {
            let value = if path.is_empty() { literal("") } else { arg_path(path.split('.')) };
            if name.is_empty() { value } else { format!("name == {} ? {value} : {others}", literal(name)) }
        },
    )
}
