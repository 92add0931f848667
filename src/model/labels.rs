//! The texts of a source. An event holds one id for its name, category and colour together.

use foldhash::HashMap;
use serde::{Deserialize, Serialize};

use super::{Color, LabelId, StringId, strings::Strings};
use crate::store::for_each;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Label {
    pub name: StringId,
    pub category: StringId,
    pub color: Color,
}

/// A deserialized copy can be read, but not added to.
#[derive(Default, Serialize, Deserialize)]
pub struct Labels {
    strings: Strings,
    labels: Vec<Label>,
    /// By name. Nearly every name has one label, which this finds without hashing.
    #[serde(skip)]
    first_of_name: Vec<Option<LabelId>>,
    /// The labels that are not the first of their name, or whose colour the file chose.
    #[serde(skip)]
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

    /// Adds all of `other`, and returns the ids here of its strings and of its labels.
    pub(super) fn absorb(&mut self, other: &Self) -> (Vec<StringId>, Vec<LabelId>) {
        let (mut strings, mut labels) = (Vec::new(), Vec::new());
        for_each(other.strings(), |string| strings.push(self.intern_string(string)));
        for_each(other.iter(), |Label { name, category, color }| {
            let chosen = Some(color).filter(|&color| color != Color::of_name(other.text(name)));
            labels.push(self.intern(strings[name.index()], strings[category.index()], chosen));
        });
        (strings, labels)
    }

    /// A copy that cannot be added to.
    pub(super) fn for_reading(&self) -> Self {
        Self { strings: self.strings.for_reading(), labels: self.labels.clone(), ..Self::default() }
    }

    /// With room for each table to double, and for a table of times by name.
    pub(super) fn peak_bytes(&self) -> u64 {
        3 * self.strings.text_bytes() as u64 + 130 * self.strings.len().max(self.labels.len()) as u64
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
        self.string_ids().map(|id| self.text(id))
    }

    pub fn string_ids(&self) -> impl ExactSizeIterator<Item = StringId> + use<> {
        (0..self.strings.len()).map(StringId::new)
    }
}
