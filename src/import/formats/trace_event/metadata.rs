//! Events of phase `M`: the names and order of processes and threads.

use json::{contents, to_text};
use model::{Activity, Builder, RecordedId};

use super::{
    diagnostics::{BAD_METADATA, UNKNOWN_METADATA},
    fields::{Field, Fields},
    values,
};

pub fn apply(fields: &Fields, (pid, tid): (RecordedId, RecordedId), offset: u64, builder: &mut Builder) {
    let text = |name, builder: &mut Builder| {
        values::member(&fields[Field::Args], name).map(|value| values::string(value, offset, builder))
    };
    let sort_index =
        || values::member(&fields[Field::Args], "sort_index").and_then(values::number).map(|index| index as i64);
    let (process, thread) = (builder.process(pid), builder.thread(pid, tid));
    let applied = match contents(&fields[Field::Name]) {
        b"process_name" => text("name", builder).map(|name| builder.name_process(process, name)),
        b"process_labels" => text("labels", builder).map(|tag| builder.tag_process(process, tag)),
        b"process_sort_index" => sort_index().map(|index| builder.rank_process(process, index)),
        b"thread_name" => text("name", builder).map(|name| builder.name_thread(thread, name)),
        b"thread_sort_index" => sort_index().map(|index| builder.rank_thread(thread, index)),
        // Spanloom's own exports say which slices only wait or enclose others.
        kind @ (b"spanloom_idle" | b"spanloom_wait") => text("cat", builder).zip(text("name", builder)).map(|key| {
            let activity = if kind == b"spanloom_idle" { Activity::Waiting } else { Activity::Blocked };
            let key = [key.0, key.1].map(|text| builder.frame_table.text(text).to_owned());
            builder.stated_activities.push((key, activity));
        }),
        _ => return builder.diagnostics.add(&UNKNOWN_METADATA, offset, &to_text(&fields[Field::Name])),
    };
    // Spanloom's own exports write async tracks as threads, which keeps their names and flows.
    if values::member(&fields[Field::Args], "spanloom_async").is_some_and(values::is_true) {
        builder.mark_thread_as_async(thread);
    }
    // They also write each further lane of a track as a thread.
    let first_lane = values::member(&fields[Field::Args], "spanloom_lane_of");
    if let Some(first) = first_lane.and_then(|tid| values::key(tid, offset, builder)) {
        builder.mark_thread_as_lane(thread, first);
    }
    // uftrace names a thread with its tid as the pid, and no tid.
    if &fields[Field::Name] == b"\"thread_name\"" && fields[Field::Tid].is_empty() {
        builder.lend_name(thread, offset);
    }
    if applied.is_none() {
        builder.diagnostics.add(&BAD_METADATA, offset, &to_text(&fields[Field::Name]));
    }
}
