//! Which of the built-in groupings a trace has anything for.

use api::{
    query::{BY_LABEL, BY_STACK},
    trace::TraceSummary,
};
use model::{CodeLocation, StringId, Trace, TraceFile};

/// In the order in which they are offered.
pub fn useful_groupings(trace: &Trace, summary: &TraceSummary) -> Vec<String> {
    let files = || trace.own_files().map(|(_, file)| file);
    let has_location =
        |test: fn(&CodeLocation) -> bool| files().any(|file| file.frame_table.locations().iter().any(test));
    let has_arg = |keys: &[&str]| files().any(|file| file.args.is_likely_to_have(keys));
    let with_events = |file: &TraceFile, tracks: std::ops::Range<usize>| {
        file.tracks[tracks].iter().any(|track| track.has_own_slices() || track.samples().is_some())
    };
    let threads = files().flat_map(|file| file.threads_and_others().filter(move |own| with_events(file, own.clone())));
    let processes =
        files().flat_map(|file| file.groups.iter().filter(move |group| with_events(file, group.tracks.clone())));
    let is_located = has_location(|_| true);
    let has_cpus = files().any(|file| !file.schedule.cpus.is_empty());
    let all = [
        ("function", true),
        ("name", is_located),
        (BY_LABEL, files().any(|file| !file.metadata.display_names.name_args.is_empty())),
        ("line", has_location(|location| location.line > 0 || location.instruction.is_some())),
        ("address", has_location(|location| location.address > 0)),
        (BY_STACK, summary.has_stacks && !summary.has_estimated_stacks),
        ("file", has_location(|location| location.file != StringId::EMPTY)),
        ("library", has_location(|location| location.library != StringId::EMPTY) && !summary.has_calls),
        ("category", files().any(|file| file.frame_table.iter().any(|frame| frame.category != StringId::EMPTY))),
        ("thread", threads.take(2).count() > 1 && !summary.has_calls),
        ("process", processes.take(2).count() > 1),
        ("cpu", has_cpus || has_arg(&["cpu", "CPU"])),
        ("second", summary.has_timeline && summary.duration > 1_000_000_000),
        ("duration", summary.has_timeline),
        ("size", has_arg(&["bytes", "size"])),
    ];
    all.into_iter().filter(|&(_, is_useful)| is_useful).map(|(name, _)| name.into()).collect()
}
