//! The members of the top-level object other than `traceEvents`.

use json::{Value, contents, decode, parse_integer};
use model::Builder;

use super::{
    diagnostics::{SEVERAL_BASES, UNREAD_SECTION},
    profiles,
    samples::Samples,
    stacks::StackFrames,
    values::is_empty_value,
};
use crate::reader::Embedded;

#[derive(Default)]
pub struct Sections {
    /// These three are of the top-level object at hand. In a file of several, each has its own ids for frames.
    frames: StackFrames,
    frames_offset: u64,
    sample_lists: Vec<Embedded>,
    samples: Samples,
    /// From `systemTraceEvents`, unescaped.
    pub ftrace: Vec<Embedded>,
    /// How many of the builder's args, and of its deferred events, belong to earlier objects.
    resolved_args: usize,
    resolved_events: usize,
}

impl Sections {
    /// `value` may be cut short.
    pub fn take(&mut self, key: &[u8], value: Value, offset: u64, builder: &mut Builder) {
        let integer = |value: Value| parse_integer(contents(value.whole()));
        let base = match key {
            b"baseTimeNanoseconds" => integer(value),
            b"beginningOfTime" => integer(value).map(|micros| micros.saturating_mul(1000)),
            _ => None,
        };
        if base.is_some_and(|base| *builder.metadata.clock_base.get_or_insert(base) != base) {
            builder.diagnostics.add(&SEVERAL_BASES, offset, "");
        }
        match (key, value.token) {
            (_, token) if is_empty_value(token) => {}
            (b"distributedInfo", _) => {
                [builder.metadata.rank, builder.metadata.world_size] =
                    ["rank", "world_size"].map(|key| integer(value.get(key))?.try_into().ok())
            }
            (b"stackFrames", [b'{', ..]) => {
                self.frames.read(value, builder);
                self.frames_offset = offset;
            }
            (b"samples", [b'[', ..]) => self.sample_lists.push(Embedded { text: value.token.into(), offset }),
            (b"systemTraceEvents", [b'"', rest @ ..]) => {
                let whole_lines = || memchr::memmem::rfind(rest, br"\n").unwrap_or(0);
                let len = if value.damage.is_none() { rest.len().saturating_sub(1) } else { whole_lines() };
                self.ftrace.push(Embedded { text: decode(&rest[..len]).0.into_bytes(), offset });
            }
            (b"systemTraceEvents" | b"samples" | b"stackFrames" | b"powerTraceAsString" | b"traceEvents", _) => {
                builder.diagnostics.add(&UNREAD_SECTION, offset, &String::from_utf8_lossy(key))
            }
            _ => {}
        }
    }

    /// Gives the samples and events of a top-level object their stacks, once it has ended.
    pub fn end_object(&mut self, builder: &mut Builder) {
        let mut frames = std::mem::take(&mut self.frames);
        for list in std::mem::take(&mut self.sample_lists) {
            self.samples.read_section(&list.text, list.offset, &mut frames, builder);
        }
        let deferred = builder.deferred.split_off(self.resolved_events);
        let (parts, events): (Vec<_>, Vec<_>) = deferred
            .into_iter()
            .partition(|deferred| profiles::is_part_name(builder.frame_table.name(deferred.event.frame)));
        builder.deferred.extend(parts);
        self.resolved_events = builder.deferred.len();
        if !events.is_empty() {
            self.samples.take_events(events, &mut frames, builder);
        }
        if !frames.is_empty() {
            let mut args = std::mem::take(&mut builder.args);
            let offset = self.frames_offset;
            self.resolved_args = args.rewrite(self.resolved_args, |json| frames.resolve_args(json, offset, builder));
            builder.args = args;
        }
    }

    pub fn finish(mut self, builder: &mut Builder) {
        self.end_object(builder);
        for unread in &self.ftrace {
            builder.diagnostics.add(&UNREAD_SECTION, unread.offset, "systemTraceEvents");
        }
        profiles::join(builder);
        self.samples.report(builder);
    }

    pub fn peak_bytes(&self) -> u64 {
        self.sample_lists.iter().chain(&self.ftrace).map(|held| 4 * held.text.len() as u64).sum::<u64>()
            + self.samples.peak_bytes()
    }
}
