//! Puts each track where its descriptor's ancestors say: under a thread, a process or a group, in their order.

use std::cmp::Ordering;

use foldhash::HashMap;

use super::tracks::{Descriptor, Shown};
use crate::{
    model::{Berth, Builder, Color, Home, Key, Look, Problem, Style, compare_names},
    store::sorted_by,
};

const CHRONOLOGICAL: u64 = 2;
const EXPLICIT: u64 = 3;
/// It also ends a circle.
const DEEPEST: usize = 32;
const TOO_DEEP: Problem = Problem::info(
    "deep-tracks",
    "Tracks that lie over 32 deep, or are their own ancestors, stand in a group of their own and not under their root.",
);

/// From a track up to its thread, its process or its root.
pub fn ancestry(uuid: u64, descriptors: &HashMap<u64, Descriptor>) -> Vec<(u64, &Descriptor)> {
    let find = |uuid| Some((uuid, descriptors.get(&uuid)?));
    let parent =
        |(_, it): &(u64, &Descriptor)| find(it.parent.filter(|_| it.thread.is_none() && it.process.is_none())?);
    std::iter::successors(find(uuid), parent).take(DEEPEST + 1).collect()
}

/// For each step down to a track, its place among its siblings, and then its name.
type Way<'a> = Vec<(i64, &'a str)>;

fn compare(a: &Way, b: &Way) -> Ordering {
    let steps = a.iter().zip(b).map(|(a, b)| a.0.cmp(&b.0).then_with(|| compare_names(a.1, b.1)));
    steps.fold(Ordering::Equal, Ordering::then).then(a.len().cmp(&b.len()))
}

/// A root that has children becomes a group. A track's other ancestors are named beside it.
pub fn place_all(shown: Vec<Shown>, descriptors: &HashMap<u64, Descriptor>, builder: &mut Builder) {
    // For each track, the time of the first event in or below it, and whether any is below.
    let mut subtrees = HashMap::<u64, (i64, bool)>::default();
    for track in &shown {
        for (uuid, _) in ancestry(track.uuid, descriptors) {
            let (time, is_parent) = subtrees.entry(uuid).or_insert((i64::MAX, false));
            (*time, *is_parent) = (track.first_time.min(*time), *is_parent || uuid != track.uuid);
        }
    }
    let rank =
        |&(uuid, it): &(u64, &Descriptor)| match descriptors.get(&it.parent.unwrap_or(0)).map(|it| it.child_ordering) {
            Some(CHRONOLOGICAL) => subtrees[&uuid].0,
            Some(EXPLICIT) => it.rank,
            _ => 0,
        };
    let mut berths = Vec::new();
    for track in &shown {
        let mut line = ancestry(track.uuid, descriptors);
        if line.len() > DEEPEST {
            builder.notes.add(&TOO_DEEP, Problem::NOWHERE, &line[0].1.name);
            line.pop();
        }
        let mut group = |name: &str, rank| {
            let name = builder.labels.intern_string(if name.is_empty() { "Tracks" } else { name });
            let process = builder.process(Key::Text(name));
            builder.rank_process(process, rank);
            Home::Process(process)
        };
        let (home, below) = match line.split_last() {
            Some(((_, Descriptor { thread: Some(thread), .. }), below)) => (Home::Thread(thread.id), below),
            Some(((_, Descriptor { process: Some(process), .. }), below)) => (Home::Process(*process), below),
            Some((root, below)) if subtrees[&root.0].1 => (group(&root.1.name, rank(root)), below),
            _ => (group("", 0), &line[..]),
        };
        let own = line.first().map_or("", |it| &it.1.name);
        let unnamed = if track.scale.is_some() { "Counter" } else { "Track" };
        let name = [own, builder.labels.text(track.first_name), unnamed].into_iter().find(|it| !it.is_empty());
        let mut berth = Berth::new(home, name.unwrap_or_default());
        let between = below.iter().skip(1).rev().map(|it| &*it.1.name).filter(|it| !it.is_empty());
        berth.detail = between.collect::<Vec<_>>().join(" › ");
        berth.is_the_thread = below.is_empty() && matches!(home, Home::Thread(_)) && track.scale.is_none();
        if track.scale.is_some_and(|it| it.is_cpu_time) {
            (berth.name, berth.look) = ("CPU use".into(), Look { color: Some(Color::GREEN), style: Style::Share });
        }
        let way: Way = below.iter().rev().map(|it| (rank(it), &*it.1.name)).collect();
        berths.push((track.id, berth, way));
    }
    // A thread's own strip stays beside it.
    let is_apart = |it: &Berth| it.look.style != Style::Share && !it.is_the_thread;
    let order = |a: &(_, Berth, Way), b: &(_, Berth, Way)| {
        is_apart(&a.1)
            .cmp(&is_apart(&b.1))
            .then_with(|| compare(&a.2, &b.2))
            .then_with(|| compare_names(&a.1.name, &b.1.name))
    };
    sorted_by(berths, order).into_iter().for_each(|(id, berth, _)| builder.place_declared(id, berth));
}
