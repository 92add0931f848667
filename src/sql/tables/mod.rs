//! The one list of tables, and a module for each family of them.

mod arg_rows;
mod owners;
mod samples;
mod sched;
mod slices;
mod tracks;

use crate::{relation::Relation, source::Source};

pub struct Definition {
    pub name: &'static str,
    /// If it is a table-valued function.
    pub parameter: Option<&'static str>,
    pub description: &'static str,
    pub make: for<'a> fn(Source<'a>) -> Box<dyn Relation<'a> + 'a>,
}

macro_rules! tables {
    ($($name:literal $(($parameter:literal))? = $make:path, $description:literal;)*) => {
        pub const TABLES: &[Definition] = &[$(Definition {
            name: $name,
            parameter: [$(Some($parameter),)? None][0],
            description: $description,
            make: |source| Box::new($make(source)),
        },)*];
    };
}

tables! {
    "slice" = slices::slice, "Slices and instants";
    "thread_slice" = slices::thread_slice, "Slices on threads, with their thread and process";
    "process_slice" = slices::process_slice, "Slices on other tracks of a process, such as async slices";
    "thread_or_process_slice" = slices::thread_or_process_slice, "Slices on threads and on processes";
    "ancestor_slice"("start_id") = slices::ancestor_slice, "The slices around one";
    "descendant_slice"("start_id") = slices::descendant_slice, "The slices within one";
    "args" = arg_rows::args, "The args of slices and samples, one value in each row";
    "flow" = slices::flow, "Flows from one slice to another";
    "sample" = samples::sample, "A profile's samples, with a column for each metric";
    "stack" = samples::stack, "The stacks of samples, each a frame on top of its parent";
    "stack_frames"("stack_id") = samples::stack_frames, "A stack and all its parents";
    "frame" = samples::frame, "The functions and lines in stacks";
    "counter" = tracks::counter, "The values of counters";
    "sched" = sched::sched, "What ran on each CPU";
    "sched_with_thread_process" = sched::sched_with_thread_process, "What ran on each CPU, with the thread and its process";
    "thread_state" = sched::thread_state, "When each thread ran, was runnable or slept";
    "thread" = owners::thread, "Threads";
    "process" = owners::process, "Processes";
    "track" = tracks::track, "The tracks of slices, samples and counters";
    "thread_track" = tracks::thread_track, "The tracks of threads' slices";
    "process_track" = tracks::process_track, "The other tracks of processes' slices";
    "counter_track" = tracks::counter_track, "The tracks of counters";
    "process_counter_track" = tracks::process_counter_track, "The tracks of a process's counters";
    "cpu_counter_track" = tracks::cpu_counter_track, "The tracks of a CPU's counters";
    "trace_bounds" = tracks::trace_bounds, "When the trace starts and ends";
}

/// Perfetto's other names for tables.
pub const ALIASES: [(&str, &str); 4] =
    [("slices", "slice"), ("slice_self_dur", "slice"), ("sched_slice", "sched"), ("counters", "counter")];

pub fn named(name: &str) -> Option<&'static Definition> {
    let name = ALIASES.iter().find(|(alias, _)| name.eq_ignore_ascii_case(alias)).map_or(name, |(_, name)| name);
    TABLES.iter().find(|table| name.eq_ignore_ascii_case(table.name))
}
