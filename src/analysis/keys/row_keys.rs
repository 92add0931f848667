//! How a key is shown, and how it is found again under another scope.

use api::{
    expr::literal,
    query::{Function, FunctionLocation, RowKey, SelectedRow},
    trace::base_name,
};
use model::{FrameId, FrameTable};

use super::{
    grouping::OfFrames,
    location::{KeyLocation, stable_hash},
    table::{Key, KeyId, Keys, REMARKS},
};
use crate::compare::names::{PLACEHOLDER, common_name};

impl Keys {
    pub fn location(&self, id: KeyId) -> Option<KeyLocation<'_>> {
        let Key::Code { texts, declared_at, line, address } = self.keys[id.index()].0 else { return None };
        let [name, file, library] = texts.map(|text| self.strings.get(text));
        Some(KeyLocation { name, file, library, declared_at, line, address })
    }

    /// Of `candidates`, the place of the row that was selected, or else of the first of the function that was.
    pub fn find(&self, selected_row: &SelectedRow, candidates: impl Iterator<Item = KeyId> + Clone) -> Option<usize> {
        let is_function = |&id: &KeyId| selected_row.function.as_ref().is_none_or(|function| self.is(id, function));
        let of_function = candidates.enumerate().filter(|(_, id)| is_function(id));
        let exact = of_function.clone().find(|&(_, id)| self.stable_id(id) == selected_row.id);
        exact.or_else(|| of_function.clone().next().filter(|_| selected_row.function.is_some())).map(|(place, _)| place)
    }

    pub fn picked(&self, selected_row: &SelectedRow) -> Option<KeyId> {
        self.find(selected_row, self.ids()).map(|place| KeyId(place as u32))
    }

    pub fn stable_id(&self, id: KeyId) -> u64 {
        match self.keys[id.index()].0 {
            Key::Code { line, address, .. } => {
                self.location(id).map_or(0, |location| location.id(if address > 0 { address } else { line.into() }))
            }
            Key::Described { texts: [name, detail, _], .. } => {
                stable_hash(&[name, detail].map(|string_id| self.strings.get(string_id)), &[])
            }
            _ => stable_hash(&[self.name(id)], &[(id.index() < REMARKS.len()).into()]),
        }
    }

    pub fn row_key(&self, id: KeyId) -> RowKey {
        let ((key, color), name, tested) = (self.keys[id.index()], self.name(id), &self.tested);
        let mut row_key = RowKey { id: self.stable_id(id), name: name.into(), color, ..RowKey::default() };
        match key {
            Key::Remark(_) if id == KeyId::NONE => row_key.test = format!("!has({tested})"),
            Key::Remark(_) => {}
            Key::Text(_) => {
                row_key.test = format!("{tested} == {}", literal(name));
                row_key.detail = self.call_sites.get(&id).cloned().unwrap_or_default();
            }
            Key::Number(_, bits) => {
                let value = f64::from_bits(bits);
                row_key.amount =
                    self.unit.map(|(unit, buckets)| (value, unit, buckets.map(|buckets| buckets.bottom(value))));
                row_key.test = format!("{tested} == {name}");
            }
            Key::Described { texts: [_, detail, test], .. } => {
                [row_key.detail, row_key.test] = [detail, test].map(|text| self.strings.get(text).into());
            }
            Key::Code { texts: [name_id, file, library], declared_at, line, address } => {
                let at = address.max(line.into());
                let place = FunctionLocation {
                    file: self.strings.get(file).into(),
                    library: self.strings.get(library).into(),
                    declared_at,
                };
                let test = if self.aliases.contains_key(&id) {
                    let pattern = regex_lite::escape(&common_name(name)).replace(PLACEHOLDER, "[[:xdigit:]hx]+");
                    format!("name ~ {}", literal(&format!("^{pattern}$")))
                } else {
                    function_test(
                        &place,
                        name,
                        self.same_named[name_id.index()] > 1 && self.of_frames == Some(OfFrames::Function),
                    )
                };
                let file_name = base_name(&place.file);
                (row_key.name, row_key.test) = match (self.of_frames, at) {
                    (Some(OfFrames::Line), 0) => (format!("{name} (without line numbers)"), test + " && !has(line)"),
                    (Some(OfFrames::Line), _) if name.ends_with(&format!(":{at})")) => (name.into(), test),
                    (Some(OfFrames::Line), _) => {
                        (format!("{name} ({file_name}:{at})"), format!("{test} && line == {at}"))
                    }
                    (Some(OfFrames::Address), 0) => (format!("{name} (without addresses)"), test + " && !has(address)"),
                    (Some(OfFrames::Address), _) => {
                        (format!("{name} ({at:#x})"), format!("{test} && address == {at:#x}"))
                    }
                    _ => (name.into(), test),
                };
                row_key.detail = place.describe();
                row_key.function = Some(Function {
                    name: name.into(),
                    location: Some(place).filter(|_| self.of_frames != Some(OfFrames::Name)),
                });
            }
        }
        row_key
    }
}

/// The filter for the function of this name. A filter sees frames as they are before a library is hidden.
fn function_test(location: &FunctionLocation, name: &str, has_namesakes: bool) -> String {
    if location.file.is_empty()
        && name.strip_prefix('<').and_then(|rest| rest.strip_suffix('>')) == Some(&location.library)
    {
        return format!("library == {}", literal(&location.library));
    }
    let test = |field, value: &str| {
        if value.is_empty() { format!("!has({field})") } else { format!("{field} == {}", literal(value)) }
    };
    let mut tests = vec![format!("name == {}", literal(name))];
    if has_namesakes {
        tests.push(test("file", &location.file));
        tests.extend(location.file.is_empty().then(|| test("library", &location.library)));
        tests.extend((location.declared_at.0 > 0).then(|| format!("declared_line == {}", location.declared_at.0)));
    }
    tests.join(" && ")
}

pub fn function_of_frame(frame_table: &FrameTable, frame: FrameId) -> Function {
    let location = frame_table.location(frame);
    let [file, library] = [location.file, location.library].map(|text| frame_table.text(text).into());
    Function {
        name: frame_table.name(frame).into(),
        location: Some(FunctionLocation { file, library, declared_at: location.declared_at }),
    }
}
