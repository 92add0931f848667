//! ninja's `.ninja_log`: a line for each output of each step, with no word of workers or of where a build begins.

mod builds;
mod step;

use std::{cmp::Reverse, collections::BinaryHeap};

use api::{
    jobs::Job,
    trace::{Interval, MAX_TIME, base_name},
};
use foldhash::HashMap;
use itertools::Itertools;
use json::{parse_integer, quoted};
use model::{Builder, Category, DiagnosticKind, DisplayNames, Event, FileRole, RecordedId, ThreadId};
use store::InOrder;

use self::step::Step;
use crate::{
    endings::{CUT_SHORT, refuse_if_empty},
    error::ImportError,
    lines::{Line, Lines, trimmed},
    reader::{Format, Reader, Syntax},
};

pub const FORMAT: Format = Format {
    name: "ninja",
    title: "a ninja log",
    syntax: Syntax::Text,
    sniff,
    reader: || Box::<Log>::default(),
    split: None,
};

const HEADER: &[u8] = b"# ninja log v";
const MILLISECOND: i64 = 1_000_000;

const BAD_LINE: DiagnosticKind = DiagnosticKind::warning("bad-line", "Lines that do not describe a step were skipped.");
const OTHER_VERSION: DiagnosticKind =
    DiagnosticKind::warning("other-version", "The log is not of version 5, 6 or 7. It was read as if it were.");

fn sniff(head: &[u8]) -> bool {
    trimmed(head).trim_ascii_start().starts_with(HEADER)
}

#[derive(Default)]
struct Log {
    lines: Lines,
    contents: Contents,
}

#[derive(Default)]
struct Contents {
    version: i64,
    steps: Vec<Step>,
    /// By its times and the hash of its command, the latest step.
    places: HashMap<(i64, i64, Vec<u8>), usize>,
    /// By output, the latest step.
    makers: HashMap<String, usize>,
    text_bytes: u64,
}

/// In nanoseconds. On Windows, ninja counts tenths of microseconds from 400 years after 1601.
fn since_1970(date: &[u8]) -> Option<i64> {
    const WINDOWS_EPOCH: i64 = 978_296_800_000_000_000;
    match parse_integer(date)? {
        ticks @ 1_000_000_000_000_000..50_000_000_000_000_000 => Some(WINDOWS_EPOCH + 100 * ticks),
        date @ 1_000_000_000_000_000_000..MAX_TIME => Some(date),
        _ => None,
    }
}

impl Contents {
    fn take(&mut self, Line { text, offset, .. }: Line, builder: &mut Builder) -> Option<()> {
        if let Some(version) = text.strip_prefix(HEADER) {
            self.version = parse_integer(version)?;
            if !(5..=7).contains(&self.version) {
                builder.diagnostics.add(&OTHER_VERSION, offset, &format!("v{}", self.version));
            }
            return Some(());
        }
        let [start, end, date, output, hash] = text.splitn(5, |&byte| byte == b'\t').collect::<Vec<_>>()[..] else {
            return None;
        };
        let time = |text| Some(i64::from(u32::try_from(parse_integer(text)?).ok()?) * MILLISECOND);
        let (start, end, output) = (time(start)?, time(end)?, String::from_utf8_lossy(output).into_owned());
        let interval = Some(Interval { start, end }).filter(|_| start <= end)?;
        self.text_bytes += text.len() as u64;
        let place = self.places.entry((start, end, hash.into())).or_insert(self.steps.len());
        if self.makers.get(&output) == Some(place) {
            *place = self.steps.len();
        }
        if *place == self.steps.len() {
            // The date is the command's start or the output's own, by the version and the rule.
            let origin = since_1970(date).map(|date| Interval { start: date - end, end: date - start });
            self.steps.push(Step { interval, origin, outputs: Vec::new(), offset });
        }
        self.steps[*place].outputs.push(output.clone());
        self.makers.insert(output, *place);
        Some(())
    }
}

impl Reader for Log {
    fn push(&mut self, bytes: &[u8], builder: &mut Builder) -> Result<(), ImportError> {
        self.lines.push(bytes, builder, |line, builder| {
            let Line { text, offset, .. } = line;
            if self.contents.take(line, builder).is_none() {
                builder.diagnostics.add(&BAD_LINE, offset, &String::from_utf8_lossy(text));
            }
            0
        });
        Ok(())
    }

    fn skip_damage(&mut self, len: u64, _: &mut Builder) -> Result<(), ImportError> {
        self.lines.skip_damage(len);
        Ok(())
    }

    fn finish(&mut self, builder: &mut Builder) -> Result<(), ImportError> {
        // A hash that is cut short looks like any other.
        self.lines.finish(builder, |line, builder| {
            let (offset, hash) = (line.offset, line.text.rsplit(|&byte| byte == b'\t').next().unwrap_or_default());
            let is_taken = hash.len() >= 15 && self.contents.take(line, builder).is_some();
            if !is_taken {
                builder.diagnostics.add(&CUT_SHORT, offset, "");
            }
            is_taken
        });
        if self.contents.steps.is_empty() && builder.diagnostics.0.is_empty() {
            return Err(ImportError::NothingReadable("This is a ninja log with no steps in it.".into()));
        }
        self.finish_early(builder);
        refuse_if_empty(builder, ImportError::NoEvents)
    }

    /// Builds stand one after another, with a gap between, however much time passed.
    fn finish_early(&mut self, builder: &mut Builder) {
        let Contents { steps, version, .. } = std::mem::take(&mut self.contents);
        let builds = builds::tell_apart(steps, version <= 5, builder);
        let length = |steps: &[Step]| steps.iter().map(|step| step.interval.end).max().unwrap_or(0);
        let gap = builds.iter().map(|steps| length(steps) / 20).sum::<i64>() / builds.len().max(1) as i64;
        let (mut origin, mut compilations) = (0, HashMap::default());
        for steps in builds {
            let interval = Interval { start: 0, end: length(&steps) }.shifted(origin);
            let previous_end = builder.metadata.jobs.last().map(|build| build.interval.end);
            let start = origin + steps.iter().map(|step| step.interval.start).min().unwrap_or(0);
            builder.metadata.gaps.extend(previous_end.map(|end| Interval { start: end, end: start }));
            report(steps, interval, &mut compilations, builder);
            origin = interval.end + (gap / MILLISECOND).max(1) * MILLISECOND;
        }
        builder.metadata.role = FileRole::BuildLog;
        builder.metadata.compilations = compilations.into_iter().collect();
        builder.metadata.display_names = DisplayNames { step: "step", job: "build", ..DisplayNames::default() };
    }

    fn peak_bytes(&self) -> u64 {
        10 * self.contents.text_bytes
    }
}

/// Only the name of its output tells what a step does.
fn kind(output: &str) -> Category {
    match base_name(output).rsplit_once('.').map_or("", |(_, extension)| extension) {
        "o" | "obj" => Category::COMPILE,
        "a" | "lib" | "rlib" => Category::ARCHIVE,
        "" | "so" | "dll" | "dylib" | "exe" => Category::LINK,
        _ if output.contains(".so.") => Category::LINK,
        _ => Category::OTHER_BUILD_STEP,
    }
}

fn lane(place: u32, builder: &mut Builder) -> ThreadId {
    let thread = builder.lone_thread(place, &format!("Job {}", place + 1));
    let (process, name) = (builder.process(RecordedId::Nth(0)), builder.frame_table.intern_string("ninja"));
    builder.name_process(process, name);
    thread
}

/// Each step goes to the first lane that is free.
fn report(steps: Vec<Step>, build: Interval, compilations: &mut HashMap<String, i64>, builder: &mut Builder) {
    let (number, mut busy, mut free) = (builder.metadata.jobs.len() + 1, BinaryHeap::new(), BinaryHeap::new());
    let steps = steps
        .into_iter()
        .in_order_by(|a, b| (a.interval.start, a.interval.end).cmp(&(b.interval.start, b.interval.end)))
        .collect_vec();
    for step in &steps {
        let (Interval { start, end }, output) = (step.interval.shifted(build.start), step.name());
        while let Some(&Reverse((_, place))) = busy.peek().filter(|first: &&Reverse<(i64, u32)>| first.0.0 <= start) {
            busy.pop();
            free.push(Reverse(place));
        }
        let place = free.pop().map_or(busy.len() as u32, |first| first.0);
        busy.push(Reverse((end, place)));

        let category = kind(output);
        compilations.extend(
            output.rsplit_once('.').filter(|_| category == Category::COMPILE).map(|(stem, _)| (stem.into(), start)),
        );

        let outputs = step.outputs.iter().map(|output| quoted(output)).collect::<Vec<_>>().join(",");
        let outputs = if step.outputs.len() > 1 { format!(r#","outputs":[{outputs}]"#) } else { String::new() };
        let args = Some(builder.args.add(format!(r#"{{"build":{number}{outputs}}}"#).as_bytes()));
        let (frame, thread) = (builder.frame_table.in_category(output, category), lane(place, builder));
        builder.slice(thread, Event { time: start, frame, args, offset: step.offset }, Some(end));
        builder.tally.timed += 1;
    }
    let Some(last) = steps.iter().max_by_key(|step| step.interval.end) else { return };
    let date = steps.iter().filter_map(|step| Some(step.origin?.start)).max();
    let date = date.map(|nanoseconds| std::time::UNIX_EPOCH + std::time::Duration::from_nanos(nanoseconds as u64));
    let date = date.map_or(String::new(), |time| format!(", begun {}", humantime::format_rfc3339_seconds(time)));
    let interval = Interval { start: build.start + steps[0].interval.start, ..build }.clipped(build);
    let text = format!("Ending with {}{date}", builder.frame_table.bounded(last.name()));
    builder.metadata.jobs.push(Job { text, interval, steps: steps.len() as u32, preparing: 0 });
}
