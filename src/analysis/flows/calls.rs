//! The critical path through calls: back from a moment, into whichever child ended last before it.

use api::{
    flows::{PathSegment, PathTarget},
    trace::Interval,
};

use crate::event::span_tree::{SpanNode, SpanTree};

/// Clocks disagree and times are rounded, so a child may seem to end a little after it was awaited.
fn slack(child: &SpanNode) -> i64 {
    (child.slice.duration / 20).max((child.slice.duration / 4).min(1_000_000))
}

/// In time order. A child that outlasts its parent was not awaited, and is not on the path.
pub fn path_to(SpanTree { members, .. }: &SpanTree, path_target: PathTarget, origin: i64) -> Vec<PathSegment> {
    let (mut segments, mut time) = (Vec::new(), path_target.time + origin);
    let is_goal = |node: &SpanNode| {
        node.id.track == path_target.track
            && path_target.row.is_none_or(|row| row == node.id.row)
            && (node.slice.start..=node.slice.end()).contains(&time)
    };
    let candidates = (0..members.len()).filter(|&node| is_goal(&members[node]));
    let mut next = candidates.min_by_key(|&node| members[node].slice.start);
    let mut unseen: Vec<_> = members.iter().map(|node| node.children.clone()).collect();
    while let Some(place) = next {
        let SpanNode { id, slice, parent, .. } = members[place];
        time = time.min(slice.end());
        let was_awaited =
            |node: &SpanNode| node.is_awaited && node.slice.start < time && node.slice.end() - slack(node) <= time;
        let child = unseen[place].rfind(|&child| was_awaited(&members[child]));
        let child = child.filter(|&child| members[child].slice.end() > slice.start);
        let start = child.map_or(slice.start, |child| members[child].slice.end()).min(time);
        if start < time || segments.is_empty() {
            let interval = Interval { start, end: time }.shifted(-origin);
            segments.push(PathSegment { track: id.track, tracks: 1, is_one_row: true, rows: [id.row; 2], interval });
        }
        (next, time) = (child.or(parent), start);
    }
    segments.reverse();
    segments
}
