//! Where files start on one time axis.

use api::trace::{Interval, base_name};
use foldhash::HashMap;
use store::InOrder;

use crate::{metadata::FileRole, program_files::common_suffix_len, trace_file::TraceFile};

const SECOND: i64 = 1_000_000_000;
/// From 2001 to 2100, times are taken for dates.
const DATES: std::ops::Range<i64> = 978_307_200 * SECOND..4_102_444_800 * SECOND;
/// Files that are further apart are of separate runs, and would be specks on one axis.
const MAX_PAUSE_TIME: i64 = 3600 * SECOND;
/// A clock that reads less may well have started with its recording.
const MIN_UPTIME: i64 = 10 * SECOND;

#[derive(Clone, Copy, Default)]
pub(super) struct Aligned {
    pub start: i64,
    pub shares_clock: bool,
    /// On that clock, it began before an earlier file ended.
    pub overlaps: bool,
}

/// Files share a clock if they say what theirs counts from, if their times are dates, or if they overlap on a clock
/// that had long been running. Each set of those, and each other file, starts at zero. Also says whether files with
/// dates were too far apart.
pub(super) fn align(files: &[&TraceFile]) -> (Vec<Aligned>, bool) {
    let on_clock = |index: usize| files[index].span.shifted(files[index].metadata.clock_base.unwrap_or(0));
    let (mut aligned, mut are_far_apart) = (vec![Aligned::default(); files.len()], false);
    // For files without dates and with them, the first of the latest set and the time that it covers.
    let mut sets = [None::<(usize, Interval)>; 2];
    for index in (0..files.len()).in_order_by(|&a, &b| on_clock(a).start.cmp(&on_clock(b).start)) {
        let own = on_clock(index);
        let is_dated = files[index].metadata.clock_base.is_some() || DATES.contains(&own.start);
        let belongs = |set: Interval| match is_dated {
            true => own.start - set.end <= MAX_PAUSE_TIME,
            false => own.start < set.end && set.start >= MIN_UPTIME,
        };
        match &mut sets[usize::from(is_dated)] {
            Some((first, set)) if belongs(*set) => {
                aligned[index] =
                    Aligned { start: own.start - set.start, shares_clock: true, overlaps: own.start < set.end };
                (aligned[*first].shares_clock, *set) = (true, set.joined(own));
            }
            set => are_far_apart |= set.replace((index, own)).is_some() && is_dated,
        }
    }
    (aligned, are_far_apart)
}

#[derive(Clone, Copy)]
pub(super) struct BuildStepPosition {
    /// Among the files.
    pub log: usize,
    /// Among the log's compilations.
    pub compilation: u32,
    /// From the start of the log.
    pub delay: i64,
}

/// For each file that a compiler wrote beside an object file: the step of a build's log that ran the compiler. Each
/// file comes after its path.
pub(super) fn steps(files: &[(&str, &TraceFile)]) -> Vec<Option<BuildStepPosition>> {
    let mut by_name = HashMap::<_, Vec<_>>::default();
    for (log, (_, file)) in files.iter().enumerate() {
        for (compilation, (stem, start)) in (0..).zip(&file.metadata.compilations) {
            let step = BuildStepPosition { log, compilation, delay: start - file.span.start };
            by_name.entry(base_name(stem)).or_default().push((&**stem, step));
        }
    }
    let step = |(path, file): &(&str, &TraceFile)| {
        let stem = path.rsplit_once(".json").filter(|_| file.metadata.role == FileRole::BuildStep)?.0;
        let same_named = by_name.get(base_name(stem))?;
        let best = same_named.iter().map(|&(path, _)| common_suffix_len(path, stem)).max()?;
        let mut likeliest = same_named.iter().filter(|&&(path, _)| common_suffix_len(path, stem) == best);
        likeliest.next().filter(|_| likeliest.next().is_none()).map(|&(_, start)| start)
    };
    files.iter().map(step).collect()
}
