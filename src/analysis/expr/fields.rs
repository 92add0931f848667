//! The names that an expression can use, and their values for an event.

use api::trace::FileInfo;
use model::{ArgsId, FileAlignment, FrameId, Group, RecordedId, StackId, Stacks, TraceFile, Track};

use super::value::Value;

#[derive(Clone, Copy, PartialEq)]
pub enum Field {
    // Of a frame: an event's leaf, unless it is asked of the stack.
    Name,
    Category,
    File,
    Library,
    Line,
    DeclaredLine,
    Address,
    // Of an event.
    Start,
    End,
    Duration,
    Depth,
    Tid,
    Pid,
    Thread,
    Process,
    ThreadNumber,
    SourceNumber,
    // Of its file.
    Trace,
    Rank,
    Side,
}

impl Field {
    pub fn is_of_the_stack(self) -> bool {
        matches!(
            self,
            Self::Name
                | Self::Category
                | Self::File
                | Self::Library
                | Self::Line
                | Self::DeclaredLine
                | Self::Address
                | Self::Depth
        )
    }
}

#[derive(Clone, Copy)]
pub enum Meaning {
    Field(Field),
    Stack(Field),
    /// It stands for this expression.
    Short(&'static str),
    /// One of gprofng's fields, which is the arg of its name.
    LenientArg,
}

/// In lower case, each with the hint that completion shows. Those without one are offered only once two letters are typed.
pub const NAMES: &[(&str, Meaning, &str)] = &[
    ("name", Meaning::Field(Field::Name), "name of a slice, or of a sample's leaf frame"),
    ("dur", Meaning::Field(Field::Duration), "duration, as in dur > 5ms"),
    ("cat", Meaning::Field(Field::Category), "category"),
    ("stack", Meaning::Stack(Field::Name), "any frame, as in stack ~ \"parse\""),
    ("thread", Meaning::Field(Field::Thread), "its name"),
    ("tid", Meaning::Field(Field::Tid), "thread id"),
    ("process", Meaning::Field(Field::Process), "its name"),
    ("pid", Meaning::Field(Field::Pid), "process id"),
    ("trace", Meaning::Field(Field::Trace), "the name of the trace file that contains it"),
    ("rank", Meaning::Field(Field::Rank), "rank of its file in a distributed job"),
    ("ts", Meaning::Field(Field::Start), "start, from the start of the trace"),
    ("end", Meaning::Field(Field::End), "end, from the start of the trace"),
    ("depth", Meaning::Field(Field::Depth), "0 for the outermost"),
    ("file", Meaning::Field(Field::File), "source file"),
    ("line", Meaning::Field(Field::Line), "source line"),
    ("declared_line", Meaning::Field(Field::DeclaredLine), "the line at which the function starts"),
    ("library", Meaning::Field(Field::Library), "binary or package"),
    ("address", Meaning::Field(Field::Address), "address of the instruction"),
    ("cpu", Meaning::Short("or_else(args.cpu, args.CPU)"), "the processor that it ran on"),
    ("size", Meaning::Short("or_else(args.bytes, args.size)"), "bytes allocated or moved"),
    ("second", Meaning::Short("ts / 1s"), "whole seconds from the start"),
    ("duration_bucket", Meaning::Short("duration_bucket(dur)"), "rounded up to a power of 10"),
    ("size_bucket", Meaning::Short("size_bucket(size)"), "rounded up to a power of 4"),
    ("service", Meaning::Field(Field::Process), ""),
    ("function", Meaning::Field(Field::Name), ""),
    ("leaf", Meaning::Field(Field::Name), ""),
    ("category", Meaning::Field(Field::Category), ""),
    ("duration", Meaning::Field(Field::Duration), ""),
    ("start", Meaning::Field(Field::Start), ""),
    ("time", Meaning::Field(Field::Start), ""),
    ("lib", Meaning::Field(Field::Library), ""),
    ("thread_number", Meaning::Field(Field::ThreadNumber), ""),
    ("thrid", Meaning::Short("lenient(thread_number)"), ""),
    ("lwpid", Meaning::Short("lenient(thread_number)"), ""),
    ("expid", Meaning::Field(Field::SourceNumber), ""),
    ("expgrid", Meaning::Field(Field::Side), ""),
    ("tstamp", Meaning::Short("lenient(ts)"), ""),
    ("tstamp_lo", Meaning::Short("lenient(ts)"), ""),
    ("tstamp_hi", Meaning::Short("lenient(end)"), ""),
    ("evt_time", Meaning::Short("lenient(dur)"), ""),
    ("cpuid", Meaning::Short("lenient(cpu)"), ""),
    ("ustack", Meaning::Stack(Field::Name), ""),
    ("xstack", Meaning::Stack(Field::Name), ""),
    ("mstack", Meaning::Stack(Field::Name), ""),
    ("stackl", Meaning::Stack(Field::Line), ""),
    ("ustackl", Meaning::Stack(Field::Line), ""),
    ("xstackl", Meaning::Stack(Field::Line), ""),
    ("mstackl", Meaning::Stack(Field::Line), ""),
    ("stacki", Meaning::Stack(Field::Address), ""),
    ("ustacki", Meaning::Stack(Field::Address), ""),
    ("xstacki", Meaning::Stack(Field::Address), ""),
    ("mstacki", Meaning::Stack(Field::Address), ""),
    ("hsize", Meaning::LenientArg, ""),
    ("hleaked", Meaning::LenientArg, ""),
    ("ionbyte", Meaning::LenientArg, ""),
    ("iovfd", Meaning::LenientArg, ""),
    ("vaddr", Meaning::LenientArg, ""),
    ("hvaddr", Meaning::LenientArg, ""),
    ("sobj", Meaning::LenientArg, ""),
    ("jthread", Meaning::LenientArg, ""),
    ("sample_map", Meaning::LenientArg, ""),
    ("gcevent_map", Meaning::LenientArg, ""),
];

/// What all the events of one track share.
#[derive(Clone, Copy)]
pub struct TrackRef<'a> {
    pub file: &'a TraceFile,
    pub file_info: &'a FileInfo,
    pub alignment: FileAlignment,
    pub group: &'a Group,
    pub track: &'a Track,
    /// Counted from 1 in each process, as the file's own tool does or else in the order of the tids.
    pub thread_number: Option<u32>,
}

impl TrackRef<'_> {
    /// Each process of a gprofng experiment is one. Any other file is one as a whole.
    pub fn experiment_number(&self) -> u32 {
        self.alignment.first_number + self.group.number.map_or(0, |number| number - 1)
    }
}

/// An event, as an expression sees it.
pub struct EventRef<'a, 's> {
    pub owner: &'s TrackRef<'a>,
    pub stacks: &'s Stacks,
    pub stack: StackId,
    /// From the start of the trace.
    pub start: Option<i64>,
    pub duration: Option<i64>,
    pub args: [Option<ArgsId>; 2],
}

fn integer<'a>(number: Option<impl Into<i128>>) -> Value<'a> {
    number.map_or(Value::Missing, |number| Value::Integer(number.into()))
}

impl<'a> EventRef<'a, '_> {
    #[inline]
    pub(super) fn get(&self, field: Field) -> Value<'a> {
        let TrackRef { file, group, track, .. } = *self.owner;
        let key = |key| match key {
            Some(RecordedId::Number(number)) => Value::Integer(number.into()),
            Some(RecordedId::Text(text)) => Value::Text(file.frame_table.text(text)),
            _ => Value::Missing,
        };
        match field {
            Field::Start => integer(self.start),
            Field::End => integer(self.start.map(|start| start + self.duration.unwrap_or(0))),
            Field::Duration => integer(self.duration),
            Field::Depth => integer((self.stacks.unwind(self.stack).count() as u64).checked_sub(1)),
            Field::Tid => key(track.thread),
            Field::Pid => key(group.process),
            Field::Thread => Value::Text(&track.name),
            Field::Process => Value::Text(&group.name),
            Field::ThreadNumber => integer(self.owner.thread_number),
            Field::Trace => Value::Text(&self.owner.file_info.inner_name),
            Field::Rank => integer(self.owner.file_info.rank),
            Field::Side => Value::Integer(self.owner.alignment.side as i128 + 1),
            Field::SourceNumber => Value::Integer(self.owner.experiment_number().into()),
            _ => self.stacks.split(self.stack).map_or(Value::Missing, |(_, leaf)| self.of_frame(leaf, field)),
        }
    }

    #[inline]
    pub(super) fn of_frame(&self, frame: FrameId, field: Field) -> Value<'a> {
        let frame_table = &self.owner.file.frame_table;
        match field {
            Field::Category => Value::text(frame_table.text(frame_table.get(frame).category)),
            Field::File => Value::text(frame_table.text(frame_table.location(frame).file)),
            Field::Library => Value::text(frame_table.text(frame_table.location(frame).library)),
            Field::Line => integer(Some(frame_table.location(frame).line).filter(|&line| line > 0)),
            Field::DeclaredLine => integer(Some(frame_table.location(frame).declared_at.0).filter(|&line| line > 0)),
            Field::Address => integer(Some(frame_table.location(frame).address).filter(|&address| address > 0)),
            _ => Value::Text(frame_table.name(frame)),
        }
    }
}
