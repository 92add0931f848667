//! Flows between slices that an importer knows by their args, which no two share.

use api::trace::FlowKind;
use store::{Packed, Sorter, for_each, record};

use crate::{flows::Flow, ids::ArgsId, trace_file::Track};

record! {
    pub struct Dependency {
        pub needed: ArgsId,
        pub needing: ArgsId,
        pub kind: FlowKind,
    }
}

/// A flow is named for the slice that it comes from.
pub fn add_flows(dependencies: &Packed<Dependency>, tracks: &[Track], flows: &mut Sorter<Flow>) {
    let Some(last) = dependencies.iter().map(|dependency| dependency.needed.max(dependency.needing)).max() else {
        return;
    };
    let mut places = vec![None; last.index() + 1];
    for (track, contents) in (0..).zip(tracks).filter(|&(_, track)| track.has_own_slices()) {
        for (row, slices) in (0..).zip(contents.rows()) {
            for_each((0..).zip(slices.iter()), |(index, slice)| {
                if let Some(place) = slice.args.and_then(|args| places.get_mut(args.index())) {
                    *place = Some([track, row, index]);
                }
            });
        }
    }
    let slice = |[track, row, index]: [u32; 3]| tracks[track as usize].rows()[row as usize].slices.at(index as usize);
    for_each(dependencies.iter(), |Dependency { needed, needing, kind }| {
        let (Some(from), Some(to)) = (places[needed.index()], places[needing.index()]) else { return };
        let ([from_track, from_row, from_index], [to_track, to_row, to_index]) = (from, to);
        let (from, to_time) = (slice(from), slice(to).start);
        // Two threads' times can disagree by a little.
        let (from_time, frame) = (to_time.clamp(from.start, from.end()), from.frame);
        flows.push(Flow {
            from_time,
            to_time,
            frame,
            kind,
            from_track,
            from_row,
            from_index,
            to_track,
            to_row,
            to_index,
        });
    });
}
