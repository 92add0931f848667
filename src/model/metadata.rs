//! What a file says about its run, beside its events.

use api::{jobs::Job, trace::Interval};
use store::{Packed, record};

use crate::{
    call_graph::CallGraph,
    ids::{ArgsId, RecordedId, StackId},
    program_files::AppliedSourceMaps,
    stack_snapshots::StackSnapshots,
};

#[derive(Default)]
pub struct Metadata {
    /// For a process, settings and totals as titles and texts.
    pub facts: Vec<(RecordedId, Vec<(&'static str, String)>)>,
    pub tallies: Vec<CallStats>,
    pub heaps: Vec<(RecordedId, Packed<HeapChange>)>,
    /// They are numbered from 1. An event has the number of its own in the arg that the terms name.
    pub jobs: Vec<Job>,
    pub display_names: DisplayNames,
    /// What its times count from, in nanoseconds from 1970, if it says.
    pub clock_base: Option<i64>,
    /// Of its process, among those of a distributed job.
    pub rank: Option<u32>,
    pub world_size: Option<u32>,
    /// Figures that the users of its format look at first, in a few words each.
    pub highlights: Vec<String>,
    /// In time order.
    pub screenshots: Vec<Screenshot>,
    /// The args that hold a stack, in order, each with that.
    pub arg_stacks: Vec<(ArgsId, StackId)>,
    /// Its samples are of the scripts that its slices run.
    pub has_script_samples: bool,
    /// If it only explains another file: by their ids, the types that that one refers to.
    pub type_names: Vec<String>,

    pub call_graph: Option<CallGraph>,
    pub stack_snapshots: StackSnapshots,
    pub source_maps: AppliedSourceMaps,
    pub private_text: PrivateText,
    /// What SQL puts before the keys of its args, where that is not `args`.
    pub args_prefix: Option<&'static str>,
    pub role: FileRole,
    /// Its frames are addresses, and it may have come with the binaries that name them.
    pub needs_symbolication: bool,
    /// It may be some other file that only resembles its format. Among the files of a folder, it is skipped.
    pub is_doubtful: bool,
    /// If it is a build's log: the path of each object file without its ending, and when the last step that made it began.
    pub compilations: Vec<(String, i64)>,
    /// Stretches that its importer put between runs, and that were never recorded. In order.
    pub gaps: Vec<Interval>,
    pub nesting: Nesting,
    /// Its samples were laid end to end, so their times do not say which threads ran at once.
    pub has_estimated_times: bool,
}

impl Metadata {
    /// Every field is named, so that none can be forgotten.
    pub(super) fn is_empty(&self) -> bool {
        let Self {
            facts,
            tallies,
            heaps,
            jobs,
            display_names,
            clock_base,
            rank,
            world_size,
            highlights,
            screenshots,
            arg_stacks,
            has_script_samples,
            type_names,
            call_graph,
            stack_snapshots,
            source_maps,
            private_text,
            args_prefix,
            role,
            needs_symbolication,
            is_doubtful,
            compilations,
            gaps,
            nesting,
            has_estimated_times,
        } = self;
        let DisplayNames { step, job, process, preparing, key_args, name_args } = display_names;
        let items = facts.len()
            + tallies.len()
            + heaps.len()
            + jobs.len()
            + highlights.len()
            + screenshots.len()
            + arg_stacks.len()
            + type_names.len()
            + stack_snapshots.list.len()
            + source_maps.maps.len()
            + compilations.len()
            + gaps.len();
        let names = step.len() + job.len() + process.len() + preparing.len() + key_args.len() + name_args.len();
        items + names == 0
            && matches!((clock_base, rank, world_size, call_graph, args_prefix), (None, None, None, None, None))
            && matches!((private_text, role, nesting), (PrivateText::None, FileRole::Recording, Nesting::ByRows))
            && !(*has_script_samples || *needs_symbolication || *is_doubtful || *has_estimated_times)
    }
}

/// Text of a file that nothing shows and that may be secret. An exported page does not have it.
#[derive(Default)]
pub enum PrivateText {
    #[default]
    None,
    /// At these places of the uncompressed file.
    At(Vec<std::ops::Range<u64>>),
    /// In the tables and rows of its database that were not read.
    InUnreadRows,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum FileRole {
    #[default]
    Recording,
    /// Its slices are the steps of a build, and are named for their outputs, not for what they do.
    BuildLog,
    /// It is one step of a build, such as a compiler's trace of one source file.
    BuildStep,
}

/// How a file's slices get their parents.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Nesting {
    /// A slice's parent is the one above it in its track.
    #[default]
    ByRows,
    /// Flows lead from each parent to its children, as in a distributed trace.
    ByFlows { time_in_roots: f64 },
}

/// What the users of a format call things.
#[derive(Clone, Copy, Default)]
pub struct DisplayNames {
    pub step: &'static str,
    pub job: &'static str,
    pub process: &'static str,
    /// A title.
    pub preparing: &'static str,
    /// The args that say most about a slice.
    pub key_args: &'static [&'static str],
    /// Generic names, each with the path of the arg that is shown after it. An empty name stands for any other.
    pub name_args: &'static [(&'static str, &'static str)],
}

/// A kind of sample that is one call, and the places among the weights of what is known of it.
#[derive(Clone, Copy, PartialEq)]
pub struct CallStats {
    pub title: &'static str,
    pub count: usize,
    pub bytes: Option<usize>,
    pub time: Option<usize>,
}

record! {
    /// Memory is allocated or, if `bytes` is negative, released.
    pub struct HeapChange {
        pub time: i64,
        pub bytes: i64,
        /// The args of the sample that allocated it, which no other has.
        pub allocation: ArgsId,
    }
}

pub struct Screenshot {
    pub time: i64,
    /// Those that hold it.
    pub args: ArgsId,
    /// In base64.
    pub jpeg: String,
}
