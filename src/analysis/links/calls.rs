//! The critical path through calls: back from a moment, into whichever child ended last before it.

use super::{Goal, Leg};
use crate::{
    analysis::family::{Family, Kin},
    model::Interval,
};

/// Clocks disagree and times are rounded, so a child may seem to end a little after it was awaited.
fn slack(child: &Kin) -> i64 {
    (child.slice.duration / 20).max((child.slice.duration / 4).min(1_000_000))
}

/// In time order. A child that outlasts its parent was not awaited, and is not on the path.
pub fn path_to(Family { members, .. }: &Family, goal: Goal, origin: i64) -> Vec<Leg> {
    let (mut legs, mut time) = (Vec::new(), goal.time + origin);
    let is_goal = |it: &Kin| {
        it.id.track == goal.track
            && goal.row.is_none_or(|row| row == it.id.row)
            && (it.slice.start..=it.slice.end()).contains(&time)
    };
    let candidates = (0..members.len()).filter(|&it| is_goal(&members[it]));
    let mut next = candidates.min_by_key(|&it| members[it].slice.start);
    let mut unseen: Vec<_> = members.iter().map(|it| it.children.clone()).collect();
    while let Some(place) = next {
        let Kin { id, slice, parent, .. } = members[place];
        time = time.min(slice.end());
        let was_awaited = |it: &Kin| it.is_awaited && it.slice.start < time && it.slice.end() - slack(it) <= time;
        let child = unseen[place].rfind(|&it| was_awaited(&members[it]));
        let child = child.filter(|&it| members[it].slice.end() > slice.start);
        let start = child.map_or(slice.start, |it| members[it].slice.end()).min(time);
        if start < time || legs.is_empty() {
            let interval = Interval { start, end: time }.shifted(-origin);
            legs.push(Leg { track: id.track, tracks: 1, is_one_row: true, rows: [id.row; 2], interval });
        }
        (next, time) = (child.or(parent), start);
    }
    legs.reverse();
    legs
}
