//! Finding one's way among the nodes of a flame graph. Each is named by its index.

use api::flame::{Flame, FlameNode};

#[derive(Clone, Copy)]
pub enum Toward {
    Parent,
    Child,
    Left,
    Right,
}

/// `share` is how far across, from 0 to 1.
pub fn box_at(flame: &Flame, depth: u32, share: f32) -> Option<usize> {
    flame.nodes.iter().position(|node| node.depth == depth && (node.left..node.left + node.width).contains(&share))
}

pub fn neighbour(flame: &Flame, from: usize, toward: Toward) -> Option<usize> {
    let here = flame.nodes.get(from)?;
    let distance = |(index, other): (usize, &FlameNode)| {
        let distance = match toward {
            Toward::Parent => (index == here.parent as usize).then_some(0.0),
            Toward::Child => (other.parent as usize == from).then_some(other.left - here.left),
            Toward::Left => (other.depth == here.depth).then_some(here.left - other.left),
            Toward::Right => (other.depth == here.depth).then_some(other.left - here.left),
        };
        Some((index, distance.filter(|&distance| distance >= 0.0 && index != from)?))
    };
    flame.nodes.iter().enumerate().filter_map(distance).min_by(|a, b| a.1.total_cmp(&b.1)).map(|found| found.0)
}

/// What a request's `zoom` must be for this node to fill the width.
pub fn path_to(flame: &Flame, index: usize) -> Vec<u64> {
    let upward = std::iter::successors(flame.nodes.get(index), |node| flame.nodes.get(node.parent as usize));
    let mut path: Vec<_> = upward.take_while(|node| node.depth > 0).map(|node| node.id).collect();
    path.reverse();
    path
}
