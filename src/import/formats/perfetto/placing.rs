//! Puts each track where its descriptor's ancestors say: under a thread, a process or a group, in their order.

use std::cmp::Ordering;

use api::trace::{Diagnostic, compare_names};
use foldhash::HashMap;
use model::{Builder, Category, CounterAppearance, CounterSource, RecordedId, Style, TrackDescriptor, TrackParent};
use store::InOrder;

use super::tracks::{Descriptor, MAX_DEPTH, Shown, TOO_DEEP, ancestry};

const CHRONOLOGICAL: u64 = 2;
const EXPLICIT: u64 = 3;

/// For each step down to a track, its place among its siblings, and then its name.
type ChildOrder<'a> = Vec<(i64, &'a str)>;

fn compare(a: &ChildOrder, b: &ChildOrder) -> Ordering {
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
    let rank = |&(uuid, descriptor): &(u64, &Descriptor)| match descriptors
        .get(&descriptor.parent.unwrap_or(0))
        .map(|descriptor| descriptor.child_ordering)
    {
        Some(CHRONOLOGICAL) => subtrees[&uuid].0,
        Some(EXPLICIT) => descriptor.rank,
        _ => 0,
    };
    let mut berths = Vec::new();
    for track in &shown {
        let mut line = ancestry(track.uuid, descriptors);
        if line.len() > MAX_DEPTH {
            builder.diagnostics.add(&TOO_DEEP, Diagnostic::NO_OFFSET, &line[0].1.name);
            line.pop();
        }
        let mut group = |name: &str, rank| {
            let name = builder.frame_table.intern_string(if name.is_empty() { "Tracks" } else { name });
            let process = builder.process(RecordedId::Text(name));
            builder.rank_process(process, rank);
            TrackParent::Process(process)
        };
        let (home, below) = match line.split_last() {
            Some(((_, Descriptor { thread: Some(thread), .. }), below)) => (TrackParent::Thread(thread.id), below),
            Some(((_, Descriptor { process: Some(process), .. }), below)) => (TrackParent::Process(*process), below),
            Some((root, below)) if subtrees[&root.0].1 => (group(&root.1.name, rank(root)), below),
            _ => (group("", 0), &line[..]),
        };
        let own = line.first().map_or("", |&(_, descriptor)| &descriptor.name);
        let unnamed = if track.scale.is_some() { "Counter" } else { "Track" };
        let name = [own, builder.frame_table.text(track.first_name), unnamed].into_iter().find(|name| !name.is_empty());
        let mut descriptor = TrackDescriptor::new(home, name.unwrap_or_default());
        if let Some((_, Descriptor { unit, .. })) = line.first().filter(|(_, own)| !own.unit.is_empty()) {
            descriptor.source = Some(CounterSource::Named(descriptor.name.clone()));
            descriptor.name += &format!(" ({unit})");
        }
        let between =
            below.iter().skip(1).rev().map(|&(_, descriptor)| &*descriptor.name).filter(|name| !name.is_empty());
        descriptor.detail = between.collect::<Vec<_>>().join(" › ");
        descriptor.is_the_thread = below.is_empty() && matches!(home, TrackParent::Thread(_)) && track.scale.is_none();
        if track.scale.is_some_and(|scale| scale.is_cpu_time) {
            (descriptor.name, descriptor.look) =
                ("CPU use".into(), CounterAppearance { color: Some(Category::THREAD_LOAD.color), style: Style::Share });
        }
        let way: ChildOrder = below.iter().rev().map(|ancestor| (rank(ancestor), &*ancestor.1.name)).collect();
        berths.push((track.id, descriptor, way));
    }
    // A thread's own strip stays beside it.
    let is_apart = |descriptor: &TrackDescriptor| descriptor.look.style != Style::Share && !descriptor.is_the_thread;
    let order = |a: &(_, TrackDescriptor, ChildOrder), b: &(_, TrackDescriptor, ChildOrder)| {
        is_apart(&a.1)
            .cmp(&is_apart(&b.1))
            .then_with(|| compare(&a.2, &b.2))
            .then_with(|| compare_names(&a.1.name, &b.1.name))
    };
    berths.into_iter().in_order_by(order).for_each(|(id, descriptor, _)| builder.place_custom_track(id, descriptor));
}
