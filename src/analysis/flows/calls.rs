//! The critical path through calls: back from a moment, into whichever child ended last before it.

use api::{
    flows::{PathSegment, PathTarget},
    trace::Interval,
};
use foldhash::HashMap;

use crate::event::span_tree::{SpanNode, SpanTree};

/// Clocks disagree and times are rounded, so a child may seem to end a little after it was awaited.
fn slack(child: &SpanNode) -> i64 {
    (child.slice.duration / 20).max((child.slice.duration / 4).min(1_000_000))
}

/// Back in time from `time` in the span at `place`: each part of the path, on the file's clock, after the place of its
/// span. A child that outlasts its parent was not awaited, and is not on the path.
pub fn parts_before(SpanTree { members, .. }: &SpanTree, place: usize, mut time: i64) -> Vec<(usize, Interval)> {
    let (mut parts, mut next, mut unseen) = (Vec::new(), Some(place), HashMap::default());
    while let Some(place) = next {
        let SpanNode { slice, parent, ref children, .. } = members[place];
        time = time.min(slice.end());
        let was_awaited =
            |node: &SpanNode| node.is_awaited && node.slice.start < time && node.slice.end() - slack(node) <= time;
        let child =
            unseen.entry(place).or_insert_with(|| children.clone()).rfind(|&child| was_awaited(&members[child]));
        let child = child.filter(|&child| members[child].slice.end() > slice.start);
        let start = child.map_or(slice.start, |child| members[child].slice.end()).min(time);
        if start < time || parts.is_empty() {
            parts.push((place, Interval { start, end: time }));
        }
        (next, time) = (child.or(parent), start);
    }
    parts
}

/// In time order.
pub fn path_to(tree: &SpanTree, path_target: PathTarget, origin: i64) -> Vec<PathSegment> {
    let (members, time) = (&tree.members, path_target.time + origin);
    let is_goal = |node: &SpanNode| {
        node.id.track == path_target.track
            && path_target.row.is_none_or(|row| row == node.id.row)
            && (node.slice.start..=node.slice.end()).contains(&time)
    };
    let goal = (0..members.len()).filter(|&node| is_goal(&members[node])).min_by_key(|&node| members[node].slice.start);
    let segment = |(place, interval): (usize, Interval)| {
        let (id, interval) = (members[place].id, interval.shifted(-origin));
        PathSegment { track: id.track, tracks: 1, is_one_row: true, rows: [id.row; 2], interval }
    };
    goal.map_or(Vec::new(), |goal| parts_before(tree, goal, time).into_iter().rev().map(segment).collect())
}
