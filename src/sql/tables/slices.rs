//! `slice`, the tables that are parts of it, and `flow`.

use std::{borrow::Cow, rc::Rc};

use api::trace::FlowKind;
use model::Slice;

use super::{
    owners::{add_file, add_file_of_tracks, add_process, add_thread},
    tracks::track_name,
};
use crate::{
    catalog::NumberedTrack,
    hierarchy::Family,
    relation::{EventKind, Type},
    source::Source,
    table::{Integers, NULL, Place, Table, or_null},
};

/// As Perfetto has it: -1 if it never ended.
#[inline(always)]
pub fn duration(slice: Slice) -> i64 {
    if slice.is_unfinished() { -1 } else { slice.duration }
}

fn columns(source: Source<'_>) -> Table<'_> {
    let (partitions, frames) = (&source.catalog.slices, &source.catalog.frames);
    let part = move |partition| source.part(partitions, partition);
    let slices = move |partition| &*part(partition).row().slices;
    let mut table = Table::new("id", Cow::Borrowed(partitions), source.limits);
    table.columns[0].referring_to(EventKind::Slice);
    table.times(move |partition| {
        let (slices, shift) = (slices(partition), source.shift(part(partition).numbered.id.file));
        move |index| slices.at(index).start.wrapping_add(shift)
    });
    table.integers("dur", move |partition| {
        let slices = slices(partition);
        move |index| duration(slices.at(index))
    });
    table.integers("self_dur", move |partition| {
        let family = Family::new(source, partition);
        move |index| family.self_time(index)
    });
    let frame_keys: Rc<dyn Integers> = Rc::new(move |partition| {
        let (slices, first) = (slices(partition), frames.rows_of(part(partition).numbered.id.file as usize).start);
        move |index| i64::from(first) + slices.at(index).frame.index() as i64
    });
    let frame_count = frames.row_count() as usize;
    table.dictionary("name", (frame_keys.clone(), frame_count), move |frame| source.frame_name(frame));
    let category = move |frame| {
        let (file, id) = source.frame(frame);
        source.text(file, source.trace.file_at(file).frame_table.get(id).category)
    };
    table.dictionary("category", (frame_keys, frame_count), category).with_distinct(5);
    table.per_partition("track_id", Type::Integer, |partition| partitions.owner(partition).0);
    let depth = move |partition| {
        let family = Family::new(source, partition);
        move |index| family.depth(index)
    };
    table.integers("depth", depth).with_distinct(10);
    let parent = move |partition| {
        let family = Family::new(source, partition);
        move |index| family.parent(index)
    };
    table.integers("parent_id", parent).referring_to(EventKind::Slice);
    table.integers("arg_set_id", move |partition| {
        let (slices, first) = (slices(partition), i64::from(partitions.rows_of(partition).start));
        move |index| {
            if slices.at(index).args.or(slices.at(index).end_args).is_some() { first + index as i64 } else { NULL }
        }
    });
    table.integers("thread_dur", move |partition| {
        let slices = slices(partition);
        move |index| or_null(slices.at(index).thread_time)
    });
    let args = move |place| source.arg_set(partitions.row_at(place).into()).map(|args| args.json());
    table.per_row("args", Type::Text, args).hidden();
    table.alias("cat", "category").hidden();
    table.alias("slice_id", "id").hidden();
    if source.trace.files().any(|(_, file)| file.metadata.has_script_samples) {
        table.has_row = Some(Box::new(move |partition| {
            let slices = slices(partition);
            move |index| i64::from(!slices.at(index).is_sampled())
        }));
    }
    table
}

pub fn slice(source: Source<'_>) -> Table<'_> {
    let mut table = columns(source);
    add_file_of_tracks(&mut table, source, &source.catalog.slices);
    table
}

fn with_context(source: Source<'_>, has_threads: bool, has_track: fn(NumberedTrack) -> bool) -> Table<'_> {
    let (mut table, partitions) = (columns(source), &source.catalog.slices);
    table.has_partition = Box::new(move |partition| has_track(source.part(partitions, partition).numbered));
    table
        .per_partition("track_name", Type::Text, move |partition| track_name(source.part(partitions, partition).track));
    if has_threads {
        add_thread(&mut table, source, partitions);
    }
    add_process(&mut table, source, partitions);
    add_file_of_tracks(&mut table, source, partitions);
    table
}

pub fn thread_slice(source: Source<'_>) -> Table<'_> {
    with_context(source, true, |track| track.utid.is_some())
}

pub fn process_slice(source: Source<'_>) -> Table<'_> {
    with_context(source, false, |track| track.utid.is_none() && track.upid.is_some())
}

pub fn thread_or_process_slice(source: Source<'_>) -> Table<'_> {
    with_context(source, true, |track| track.upid.is_some())
}

pub fn ancestor_slice(source: Source<'_>) -> Table<'_> {
    Table { rows_for: Some(Box::new(move |id| source.ancestors(id))), ..slice(source) }
}

pub fn descendant_slice(source: Source<'_>) -> Table<'_> {
    Table { rows_for: Some(Box::new(move |id| source.descendants(id))), ..slice(source) }
}

/// Wakeups are in `thread_state`.
pub fn flow(source: Source<'_>) -> Table<'_> {
    let partitions = source.trace.files().map(|(id, file)| ((id, 0), file.flows.count())).collect();
    let mut table = Table::new("id", Cow::Owned(partitions), source.limits);
    let flow = move |file: usize, index| source.trace.file_at(file as u32).flows.at(index);
    let start = move |file| move |index| or_null(source.slice_id(flow(file, index).from(file as u32)));
    let end = move |file| move |index| or_null(source.slice_id(flow(file, index).to(file as u32)));
    table.integers("slice_out", start).referring_to(EventKind::Slice);
    table.integers("slice_in", end).referring_to(EventKind::Slice);
    let kind = move |Place { partition, index }| match flow(partition, index).kind {
        FlowKind::Call => "call",
        FlowKind::Spawn => "spawn",
        FlowKind::Dependency => "dependency",
        _ => "flow",
    };
    table.per_row("kind", Type::Text, kind).with_distinct(2);
    add_file(&mut table, source, |file| file as u32);
    table.has_row =
        Some(Box::new(move |file| move |index| i64::from(start(file)(index) != NULL && end(file)(index) != NULL)));
    table
}
