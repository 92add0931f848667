//! The summary view: only the busy threads, with each link from a hidden one traced back to one that is shown.

use super::arrivals::Arrivals;
use crate::{
    analysis::outline::{busy_times, is_in_summary},
    model::{Link, LinkKind, Links, Source},
    store::{Pace, Sorter},
};

/// By track.
pub fn shown(source: &Source, duration: i64, parts: Option<u32>) -> Vec<bool> {
    busy_times(source).into_iter().map(|busy| is_in_summary(busy, duration, parts)).collect()
}

#[derive(Clone, Copy)]
enum Origin {
    Unsought,
    /// Also while it is being sought, so that a ring ends.
    Nowhere,
    Link {
        index: u32,
        is_all_hand_overs: bool,
    },
}

pub async fn reroute(source: &Source, arrivals: &Arrivals, shown: &[bool]) -> Links {
    let (links, mut rerouted, mut pace) = (&source.links, Sorter::default(), Pace::default());
    let (mut origins, mut chain) = (vec![Origin::Unsought; links.count()], Vec::new());
    for index in 0..links.count() {
        let last = links.at(index);
        pace.after(4).await;
        if !shown[last.to_track as usize] {
            continue;
        }
        let (mut next, mut origin) = (Some(index as u32), Origin::Nowhere);
        while let Some(index) = next {
            let link = links.at(index as usize);
            origin = match origins[index as usize] {
                _ if shown[link.from_track as usize] => {
                    Origin::Link { index, is_all_hand_overs: link.kind == LinkKind::HandOver }
                }
                known => known,
            };
            if !matches!(origin, Origin::Unsought) {
                break;
            }
            (origin, origins[index as usize]) = (Origin::Nowhere, Origin::Nowhere);
            chain.push((index, link.kind));
            next = arrivals.before(source, &link);
            pace.after(16).await;
        }
        for (index, kind) in chain.drain(..).rev() {
            if let Origin::Link { is_all_hand_overs, .. } = &mut origin {
                *is_all_hand_overs &= kind == LinkKind::HandOver;
            }
            origins[index as usize] = origin;
        }
        if let Origin::Link { index, is_all_hand_overs } = origin {
            let Link { from_time, from_track, from_row, from_index, .. } = links.at(index as usize);
            let kind = if last.kind == LinkKind::HandOver && !is_all_hand_overs { LinkKind::Wake } else { last.kind };
            rerouted.push(Link { from_time, from_track, from_row, from_index, kind, ..last });
        }
    }
    Links::new(rerouted)
}
