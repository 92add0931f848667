//! The order in which the tracks that matter come first.

use api::trace::{Prominence, TraceInfo, TrackInfo};

/// A few tracks are easier to take in than a line that hides them.
const MIN_FOLDED: usize = 3;
const MIN_TRACKS_FOR_FOLDING: usize = 8;

/// A track after its group's place in the trace info and its own place in the group.
pub type ListedTrack<'a> = (usize, usize, &'a TrackInfo);

/// Files keep their order. In each, a group goes by its most prominent track, and equal tracks stay as they are. The
/// second list has the near-idle tracks, if those may be folded.
pub fn by_load<'a>(
    trace_info: &TraceInfo,
    mut tracks: Vec<ListedTrack<'a>>,
    may_fold: bool,
) -> (Vec<ListedTrack<'a>>, Vec<ListedTrack<'a>>) {
    // A browser has several main threads. Other groups, such as GPUs, are numbered, and should stay in order.
    let rank_of = |track: &TrackInfo| {
        (track.prominence, -track.busy.filter(|_| track.prominence == Prominence::Interactive).unwrap_or(0))
    };
    let best: Vec<_> = trace_info
        .groups
        .iter()
        .map(|group| group.tracks.iter().map(|track| (track.id.file, rank_of(track))).min())
        .collect();
    tracks.sort_by_key(|&(group, _, track)| (best[group], group, track.prominence));
    let is_near_idle = |&(group, _, track): &ListedTrack| {
        track.prominence == Prominence::NearIdle && !trace_info.groups[group].is_baseline
    };
    if may_fold
        && tracks.len() >= MIN_TRACKS_FOR_FOLDING
        && tracks.iter().copied().filter(is_near_idle).count() >= MIN_FOLDED
    {
        tracks.into_iter().partition(|listed| !is_near_idle(listed))
    } else {
        (tracks, Vec::new())
    }
}

/// The groups that are listed above the near-idle tracks, in order.
pub fn prominent_groups(trace_info: &TraceInfo, is_by_load: bool) -> Vec<usize> {
    let groups = trace_info.groups.iter().enumerate();
    let all = groups
        .flat_map(|(number, group)| {
            group.tracks.iter().enumerate().map(move |(position, track)| (number, position, track))
        })
        .collect();
    let listed = if is_by_load { by_load(trace_info, all, true).0 } else { all };
    listed.chunk_by(|a, b| a.0 == b.0).map(|tracks| tracks[0].0).collect()
}
