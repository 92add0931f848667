//! What processes and threads are called, and which comes first.

use std::cmp::Ordering;

use api::trace::compare_names;

use super::{Builder, staged_tracks::Identity};
use crate::{
    frames::FrameTable,
    ids::{RecordedId, StringId},
};

impl Identity {
    pub fn recorded_name(self) -> Option<StringId> {
        self.name.or(if let RecordedId::Text(text) = self.key { Some(text) } else { None })
    }

    /// What the file named it or, failing that, an id that is a text.
    fn given_name(self, frame_table: &FrameTable) -> Option<&str> {
        let key = if let RecordedId::Text(text) = self.key { Some(text) } else { None };
        self.name.into_iter().chain(key).map(|name| frame_table.text(name).trim()).find(|name| !name.is_empty())
    }

    /// The name, and the id if the name does not already hold it. The kinds are such as "Thread" and "tid".
    pub fn name_and_detail(self, kind: &str, id_kind: &str, frame_table: &FrameTable) -> (String, String) {
        let id = match self.key {
            RecordedId::Number(number) => number.to_string(),
            RecordedId::Text(text) => frame_table.text(text).trim().into(),
            RecordedId::Nth(_) => String::new(),
        };
        match self.given_name(frame_table) {
            Some(name)
                if id.is_empty()
                    || name == id
                    || name.split(|c: char| !c.is_ascii_digit()).any(|number| number == id) =>
            {
                (name.into(), String::new())
            }
            Some(name) => (name.into(), format!("{id_kind} {id}")),
            None => (format!("{kind} {id}").trim_end().into(), String::new()),
        }
    }

    /// By sort index, then the named before the unnamed, by name, and by id.
    pub fn compare(self, other: Self, frame_table: &FrameTable) -> Ordering {
        let (name, other_name) = (self.given_name(frame_table), other.given_name(frame_table));
        let key = |identity: Self| match identity.key {
            RecordedId::Number(number) => (None, number),
            RecordedId::Nth(place) => (None, place.into()),
            RecordedId::Text(text) => (Some(frame_table.text(text)), 0),
        };
        (self.sort_index.unwrap_or(0), name.is_none())
            .cmp(&(other.sort_index.unwrap_or(0), other_name.is_none()))
            .then_with(|| compare_names(name.unwrap_or(""), other_name.unwrap_or("")))
            .then_with(|| key(self).cmp(&key(other)))
    }
}

impl Builder {
    /// Processes and threads that have a name or a sort index before `report` keep it.
    pub fn keeping_names(&mut self, report: impl FnOnce(&mut Self)) {
        let processes: Vec<_> = self.processes.iter().map(|process| process.identity).collect();
        let threads: Vec<_> = self.threads.iter().map(|thread| thread.identity).collect();
        report(self);
        let processes = self.processes.iter_mut().map(|process| &mut process.identity).zip(processes);
        for (now, before) in processes.chain(self.threads.iter_mut().map(|thread| &mut thread.identity).zip(threads)) {
            (now.name, now.sort_index) = (before.name.or(now.name), before.sort_index.or(now.sort_index));
        }
    }
}
