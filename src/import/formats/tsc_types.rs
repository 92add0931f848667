//! The `types.json` that `tsc --generateTrace` writes beside its trace, which refers to types by their ids.

use api::trace::{Diagnostic, base_name};
use itertools::Itertools;
use json::{Object, Value, quoted};
use model::{Builder, TraceFile};

use crate::{
    ImportError,
    endings::{DAMAGED, report_damage},
    formats::trace_event::{self, producers::TSC_NAME_ARGS},
    head::contains,
    lines,
    reader::{Format, Syntax},
    whole::Whole,
};

pub const FORMAT: Format =
    Format { syntax: Syntax::Text, sniff, reader: || Whole::reader(read), ..trace_event::FORMAT };

/// The args that hold an id, each with the arg that gets its type.
const ARGS: [(&str, &str); 4] = [("sourceId", "source"), ("targetId", "target"), ("typeId", "type"), ("id", "type")];
const MAX_NAME_LEN: usize = 120;

fn sniff(head: &[u8]) -> bool {
    lines::trimmed(head).trim_ascii_start().starts_with(b"[")
        && contains(head, "\"intrinsicName\"")
        && contains(head, "\"recursionId\"")
}

/// `earlier` describes the types before it, by id.
fn describe(record: &Object, earlier: &[String]) -> String {
    let list = record.either(&["unionTypes", "intersectionTypes"]);
    let members = list.items().count();
    let first = list.items().take(3).filter_map(|id| earlier.get(usize::try_from(id.integer()?).ok()?));
    let first = first.map(|text| &text[..text.floor_char_boundary(30)]).chain((members > 3).then_some("…")).join(", ");
    let kind = record.get("flags").items().next().unwrap_or_default().text();
    let mut name = record.either(&["symbolName", "intrinsicName", "display"]).text();
    name.truncate(name.floor_char_boundary(MAX_NAME_LEN));
    let name = match (&*name, members) {
        ("" | "__type" | "__object" | "__function", 0) => kind,
        ("", _) => format!("{kind} of {members} types: {first}"),
        (_, 0) => name,
        _ => format!("{name}, {} of {members} types", kind.to_lowercase()),
    };
    let place = record.either(&["firstDeclaration", "referenceLocation"]).object();
    match place.get("start").get("line").integer() {
        Some(line) => format!("{name} ({}:{line})", base_name(&place.get("path").text())),
        None => name,
    }
}

/// tsc numbers its types from 1, and writes them in order.
fn read(text: &[u8], builder: &mut Builder) -> Result<(), ImportError> {
    let list = Value::first_in(lines::trimmed(text), 0).unwrap_or_default();
    report_damage(list, builder);
    let records = list.items().filter(|record| record.damage.is_none()).map(Value::object).zip(1..);
    let mut names = vec![String::new()];
    for (record, id) in records {
        if record.get("id").integer() != Some(id) {
            builder.diagnostics.add(&DAMAGED, Diagnostic::NO_OFFSET, &format!("type {id}"));
            break;
        }
        names.push(describe(&record, &names));
    }
    builder.metadata.type_names = names;
    Ok(())
}

pub fn is_tsc_trace(file: &TraceFile) -> bool {
    file.metadata.display_names.name_args == TSC_NAME_ARGS
}

/// Adds to the args of a trace the type that each id stands for.
pub fn add_types(file: &mut TraceFile, type_names: &[String]) {
    file.args.rewrite(0, |json| {
        let args = Value { token: json, ..Value::default() }.object();
        let member =
            |(id, key): &(&str, &str)| Some(format!("\"{key}\":{},", quoted(type_names.get(args.get(id).index()?)?)));
        let added: String = ARGS.iter().filter_map(member).collect();
        (!added.is_empty()).then(|| [b"{", added.as_bytes(), &json.trim_ascii_start()[1..]].concat())
    });
}
