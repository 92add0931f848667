//! The texts of a source. An event holds one id for its name, category and colour together.

use foldhash::HashMap;

use super::{Color, LabelId, StringId, strings::Strings};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Label {
    pub name: StringId,
    pub category: StringId,
    pub color: Color,
}

#[derive(Clone, Default)]
pub struct Labels {
    strings: Strings,
    labels: Vec<Label>,
    /// By name. Nearly every name has one label, which this finds without hashing.
    first_of_name: Vec<Option<LabelId>>,
    /// The labels that are not the first of their name, or whose colour the file chose.
    others: HashMap<(StringId, StringId, Option<Color>), LabelId>,
}

impl Labels {
    #[inline]
    pub(crate) fn find_string(&self, bytes: &[u8]) -> Option<StringId> {
        self.strings.find(bytes)
    }

    pub(crate) fn intern_string(&mut self, string: &str) -> StringId {
        self.strings.intern(string)
    }

    /// Without a `color`, the name decides it.
    #[inline]
    pub(crate) fn intern(&mut self, name: StringId, category: StringId, color: Option<Color>) -> LabelId {
        match self.first_of_name.get(name.index()) {
            Some(&Some(id)) if color.is_none() && self.get(id).category == category => id,
            _ => self.intern_other(name, category, color),
        }
    }

    fn intern_other(&mut self, name: StringId, category: StringId, color: Option<Color>) -> LabelId {
        if let Some(&id) = self.others.get(&(name, category, color)) {
            return id;
        }
        let id = LabelId::new(self.labels.len());
        self.labels.push(Label { name, category, color: color.unwrap_or_else(|| Color::of_name(self.text(name))) });
        self.first_of_name.resize(self.strings.len(), None);
        match &mut self.first_of_name[name.index()] {
            first @ None if color.is_none() => *first = Some(id),
            _ => _ = self.others.insert((name, category, color), id),
        }
        id
    }

    #[inline]
    pub fn get(&self, id: LabelId) -> Label {
        self.labels[id.index()]
    }

    #[inline]
    pub fn text(&self, id: StringId) -> &str {
        self.strings.get(id)
    }

    pub fn name(&self, id: LabelId) -> &str {
        self.text(self.get(id).name)
    }

    /// In the order of their ids.
    pub fn iter(&self) -> impl Iterator<Item = Label> {
        self.labels.iter().copied()
    }

    /// In the order of their ids.
    pub fn strings(&self) -> impl ExactSizeIterator<Item = &str> {
        (0..self.strings.len()).map(|index| self.text(StringId::new(index)))
    }
}
