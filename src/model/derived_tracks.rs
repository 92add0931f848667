//! Tracks that an importer makes from a finished file's other events. They are drawn, and are in no sum.

use api::trace::TrackRole;
use store::{InOrder, Packed};

use crate::{Content, Row, RowKind, Slice, TraceFile, Track, builder::lanes::LaneNumbers};

fn uncounted(slice: Slice, parent: usize) -> Slice {
    Slice { parent: parent as u32, flags: slice.flags | Slice::UNCOUNTED, ..slice }
}

impl Track {
    pub fn of_instants(name: &str, instants: Vec<Slice>) -> Self {
        let in_order = instants.into_iter().in_order_by(|a, b| a.start.cmp(&b.start));
        Self::derived(name, vec![Row::new(RowKind::Instants, in_order.map(|instant| uncounted(instant, 0)).collect())])
    }

    /// Each slice has its children, which are in order and within it. Slices that overlap go in different lanes.
    pub fn of_slices(name: &str, slices: Vec<(Slice, Vec<Slice>)>) -> Self {
        let (mut lanes, mut numbers) = (Vec::<[Packed<Slice>; 2]>::new(), LaneNumbers::default());
        for (slice, children) in slices.into_iter().in_order_by(|a, b| a.0.start.cmp(&b.0.start)) {
            let lane = numbers.take(&slice) as usize;
            lanes.resize_with(lanes.len().max(lane + 1), Default::default);
            let [parents, below] = &mut lanes[lane];
            children.into_iter().for_each(|child| below.push(uncounted(child, parents.len())));
            parents.push(uncounted(slice, 0));
        }
        let rows = lanes.into_iter().flat_map(|lane| (0..).zip(lane)).filter(|(_, slices)| !slices.is_empty());
        Self::derived(name, rows.map(|(depth, slices)| Row::new(RowKind::Slices { depth }, slices)).collect())
    }

    fn derived(name: &str, rows: Vec<Row>) -> Self {
        let (recorded_name, detail, subject, thread, number) = Default::default();
        let (role, content) = (TrackRole::Derived, Content::Async(rows));
        Self { name: name.into(), recorded_name, detail, subject, thread, number, is_async: true, role, content }
    }
}

impl TraceFile {
    /// Puts tracks after the one at `index`, in its group. Those without events are left out.
    pub fn insert_tracks(&mut self, index: usize, mut tracks: Vec<Track>) {
        tracks.retain(|track| track.rows().iter().any(|row| !row.slices.is_empty()));
        let (count, moved) = (tracks.len(), |old: usize, count: usize| if old > index { old + count } else { old });
        self.tracks.splice(index + 1..index + 1, tracks);
        for group in &mut self.groups {
            group.tracks = moved(group.tracks.start, count)..moved(group.tracks.end, count);
        }
        self.schedule.tracks.iter_mut().for_each(|track| *track = moved(*track as usize, count) as u32);
        self.flows.move_ends(&|[track, row, index]| [moved(track as usize, count) as u32, row, index]);
    }
}
