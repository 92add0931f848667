//! The few events of a finished file that have certain names, with their args.

use foldhash::HashMap;
use json::Value;
use model::{ArgsReader, Slice, TraceFile};
use store::{InOrder, for_each};

pub struct NamedEvent {
    pub name: &'static str,
    /// The index of its process among the file's groups.
    pub group: usize,
    pub slice: Slice,
    args: Vec<u8>,
}

impl NamedEvent {
    pub fn arg(&self, key: &str) -> Value<'_> {
        Value { token: &self.args, ..Value::default() }.get(key)
    }

    /// A member of the arg `data`.
    pub fn data(&self, key: &str) -> Value<'_> {
        self.arg("data").get(key)
    }
}

/// In time order.
pub struct Events(Vec<NamedEvent>);

impl Events {
    pub fn find(file: &TraceFile, names: &[&'static str]) -> Self {
        let frame_table = &file.frame_table;
        let of_frames: Vec<_> =
            frame_table.ids().map(|id| names.iter().find(|&&name| name == frame_table.name(id))).collect();
        let mut found = Vec::new();
        for (group, contents) in file.groups.iter().enumerate() {
            let tracks = file.tracks[contents.tracks.clone()].iter().filter(|track| track.has_own_slices());
            for row in tracks.flat_map(|track| track.rows()) {
                for_each(row.iter(), |slice| {
                    found.extend(of_frames[slice.frame.index()].map(|&name| NamedEvent {
                        name,
                        group,
                        slice,
                        args: Vec::new(),
                    }));
                });
            }
        }
        // Args are compressed in the order of the file.
        let mut reader = ArgsReader::new(&file.args);
        let with_args = found.into_iter().in_order_by(|a, b| a.slice.args.cmp(&b.slice.args)).map(|event| NamedEvent {
            args: event.slice.args.map_or(Vec::new(), |id| reader.json(id).into()),
            ..event
        });
        Self(with_args.in_order_by(|a, b| a.slice.start.cmp(&b.slice.start)).collect())
    }

    pub fn named(&self, names: &[&str]) -> impl Iterator<Item = &NamedEvent> {
        self.0.iter().filter(|event| names.contains(&event.name))
    }
}

/// Those that have the same value of a member of `data`, in the order of their first.
pub fn grouped_by<'a>(key: &str, events: &mut dyn Iterator<Item = &'a NamedEvent>) -> Vec<Vec<&'a NamedEvent>> {
    let (mut places, mut groups) = (HashMap::default(), Vec::<Vec<_>>::new());
    for event in events {
        let place = *places.entry(event.data(key).whole()).or_insert(groups.len());
        groups.resize_with(places.len(), Vec::new);
        groups[place].push(event);
    }
    groups
}
