//! The keys of slices that are grouped by their labels.

use api::{
    expr::{arg_path, literal},
    query::NameArg,
};
use foldhash::HashMap;
use model::{FrameId, TraceFile};

use crate::{
    expr::value::Value,
    keys::table::{Key, KeyId, Keys, MAX_VALUES},
    labels::{label, path_of, replaces},
};

/// For the events of one file.
pub struct LabelKeys<'a> {
    file: &'a TraceFile,
    chosen: &'a [NameArg],
    /// By frame, and by the key of the value.
    known: HashMap<(FrameId, KeyId), KeyId>,
}

impl<'a> LabelKeys<'a> {
    pub fn new(file: &'a TraceFile, chosen: &'a [NameArg]) -> Self {
        Self { file, chosen, known: HashMap::default() }
    }

    #[inline(never)]
    pub fn key(&mut self, keys: &mut Keys, frame: FrameId, value: Value) -> KeyId {
        let value = if value == Value::Text("") { KeyId::NONE } else { keys.of_value(value) };
        if keys.keys.len() >= MAX_VALUES {
            return self.known.get(&(frame, value)).copied().unwrap_or(KeyId::OTHERS);
        }
        *self.known.entry((frame, value)).or_insert_with(|| {
            let (name, text) = (self.file.frame_table.name(frame), keys.name(value));
            let (of_name, path) = (format!("name == {}", literal(name)), path_of(self.file, self.chosen, name));
            let arg = arg_path(path.split('.'));
            let of_value = format!("{arg} == {}", literal(text));
            let (label, test) = match value {
                KeyId::NONE if path.is_empty() => (name.into(), of_name),
                KeyId::NONE => (name.into(), format!("{of_name} && !{arg}")),
                _ if replaces(text, name) => (label(name, text), of_value),
                _ => (label(name, text), format!("{of_name} && {of_value}")),
            };
            let texts = [&*label, "", &test].map(|text| keys.strings.intern(text));
            keys.intern(Key::Described { texts, first_track: (0, 0) }, Some(self.file.frame_table.get(frame).color))
        })
    }
}
