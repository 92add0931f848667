//! `sample`, `stack` and `frame`. Stacks are as they are shown: symbolicated, with or without inlined frames.

use std::{borrow::Cow, rc::Rc};

use api::trace::{Metric, Unit};
use foldhash::HashSet;
use model::{CodeLocation, FrameId, Samples, StackId, TraceFile};
use store::{Field, for_each};

use super::owners::{add_file, add_file_of_tracks, add_process, add_thread};
use crate::{
    relation::Type,
    source::Source,
    table::{Integers, NULL, Place, Table, or_null},
};

const MAX_METRICS: usize = 200;
/// In bytes. A longer stack loses its outermost frames.
const MAX_STACK_TEXT: usize = 100_000;

impl<'a> Source<'a> {
    /// Of a recorded stack, as it is shown.
    #[inline]
    pub fn stack_number(self, file: u32, recorded: StackId) -> i64 {
        i64::from(self.catalog.stacks.rows_of(file as usize).start)
            + self.trace.file_at(file).shown(recorded).index() as i64
    }

    /// The frames of a stack from its leaf, each with its own stack.
    fn unwind(self, Place { partition, index }: Place) -> (&'a TraceFile, impl Iterator<Item = (StackId, FrameId)>) {
        let file = self.trace.file_at(partition as u32);
        (file, file.shown_stacks().unwind(StackId::from_bits(index as i64)))
    }

    fn leaf_name(self, stack: Place) -> Option<&'a str> {
        let (file, mut frames) = self.unwind(stack);
        Some(file.frame_table.name(frames.next()?.1))
    }

    fn leaf_number(self, stack: Place) -> i64 {
        let first = self.catalog.frames.rows_of(stack.partition).start;
        or_null(self.unwind(stack).1.next().map(|(_, frame)| first + frame.index() as u32))
    }

    /// As in a file of folded stacks.
    fn stack_text(self, stack: Place) -> String {
        let ((file, frames), mut len) = (self.unwind(stack), 0);
        let fits = |name: &&str| {
            len += name.len() + 1;
            len <= MAX_STACK_TEXT
        };
        let mut names: Vec<_> = frames.map(|(_, frame)| file.frame_table.name(frame)).take_while(fits).collect();
        names.reverse();
        names.join(";")
    }

    fn samples(self, partition: usize) -> &'a Samples {
        self.part(&self.catalog.samples, partition).track.samples().expect("these partitions are of samples")
    }

    /// The metrics that any sample has a weight in.
    fn sample_metrics(self) -> &'a [Metric] {
        self.catalog.sample_metrics.get_or_init(|| {
            let mut metrics = Vec::<Metric>::new();
            for partition in 0..self.catalog.samples.count() {
                let (of_file, mut seen) =
                    (&self.part(&self.catalog.samples, partition).file.metrics, HashSet::default());
                let mut is_used = vec![false; of_file.list.len()];
                for_each(self.samples(partition).list.iter().filter(|sample| seen.insert(sample.weights)), |sample| {
                    is_used
                        .iter_mut()
                        .zip(of_file.weights(&sample))
                        .for_each(|(is_used, &weight)| *is_used |= weight != 0.0);
                });
                for (metric, _) in of_file.list.iter().zip(is_used).filter(|&(_, is_used)| is_used) {
                    if metrics.len() < MAX_METRICS && metrics.iter().all(|known| known.name != metric.name) {
                        metrics.push(metric.clone());
                    }
                }
            }
            metrics
        })
    }

    /// Each metric of samples, after the name of its column.
    pub fn metric_columns(self) -> Vec<(String, &'a Metric)> {
        let mut taken: HashSet<_> =
            sample_without_metrics(self).columns.iter().map(|column| column.heading.name.to_string()).collect();
        let column = |metric: &'a Metric| {
            let word = |letter: char| if letter.is_ascii_alphanumeric() { letter.to_ascii_lowercase() } else { '_' };
            let mut name: String = metric.name.chars().take(64).map(word).collect();
            if !name.starts_with(|first: char| first.is_ascii_alphabetic()) {
                name.insert(0, '_');
            }
            while !taken.insert(name.clone()) {
                name.push('_');
            }
            (name, metric)
        };
        self.sample_metrics().iter().map(column).collect()
    }
}

fn sample_without_metrics(source: Source<'_>) -> Table<'_> {
    let (partitions, stacks) = (&source.catalog.samples, &source.catalog.stacks);
    let file = move |partition| source.part(partitions, partition).numbered.id.file;
    let mut table = Table::new("id", Cow::Borrowed(partitions), source.limits);
    table.times(move |partition| {
        let (samples, shift) = (source.samples(partition), source.shift(file(partition)));
        move |index| if samples.is_timed { samples.list.at(index).time.wrapping_add(shift) } else { NULL }
    });
    table.integers("dur", move |partition| {
        let samples = source.samples(partition);
        move |index| if samples.is_timed { samples.list.at(index).duration } else { NULL }
    });
    let stack_of = move |partition| {
        let (samples, file) = (source.samples(partition), file(partition));
        move |index| source.stack_number(file, samples.list.at(index).stack)
    };
    let (keys, count): (Rc<dyn Integers>, _) = (Rc::new(stack_of), stacks.row_count() as usize);
    table.dictionary("name", (keys.clone(), count), move |stack| source.leaf_name(stacks.locate(stack as u32)));
    table.integers("frame_id", move |partition| {
        let stack_of = stack_of(partition);
        move |index| source.leaf_number(stacks.locate(stack_of(index) as u32))
    });
    table.integers("stack_id", stack_of).with_distinct(count);
    table.dictionary("stack", (keys, count), move |stack| source.stack_text(stacks.locate(stack as u32))).hidden();
    let first_set = i64::from(source.catalog.slices.row_count());
    table.integers("arg_set_id", move |partition| {
        let (samples, first) = (source.samples(partition), first_set + i64::from(partitions.rows_of(partition).start));
        move |index| samples.list.at(index).args.map_or(NULL, |_| first + index as i64)
    });
    let args = move |place| source.arg_set(first_set + i64::from(partitions.row_at(place))).map(|args| args.json());
    table.per_row("args", Type::Text, args).hidden();
    table.per_partition("track_id", Type::Integer, |partition| partitions.owner(partition).0);
    add_thread(&mut table, source, partitions);
    add_process(&mut table, source, partitions);
    add_file_of_tracks(&mut table, source, partitions);
    table
}

pub fn sample(source: Source<'_>) -> Table<'_> {
    let (mut table, partitions) = (sample_without_metrics(source), &source.catalog.samples);
    let (after_name, others) = (table.position("name").map_or(0, |name| name + 1), table.columns.len());
    for (name, metric) in source.metric_columns() {
        // By file: its place among the weights, and what makes nanoseconds or bytes of them.
        let in_file = |(_, file): (_, &TraceFile)| {
            let place = file.metrics.position(&metric.name)?;
            Some((
                place,
                if let Unit::Time(scale) | Unit::Size(scale) = file.metrics.list[place].unit { scale } else { 1.0 },
            ))
        };
        let places: Vec<_> = source.trace.files().map(in_file).collect();
        table.per_row(name, Type::Real, move |Place { partition, index }| {
            let (part, samples) = (source.part(partitions, partition), source.samples(partition));
            let ((place, scale), sample) = (places[part.numbered.id.file as usize]?, samples.list.at(index));
            Some(
                part.file
                    .metrics
                    .weights(&sample)
                    .get(place)
                    .map_or(0.0, |weight| weight * samples.scale(&sample) * scale),
            )
        });
    }
    table.columns[after_name..].rotate_left(others - after_name);
    table
}

pub fn stack(source: Source<'_>) -> Table<'_> {
    let partitions = &source.catalog.stacks;
    let mut table = Table::new("id", Cow::Borrowed(partitions), source.limits);
    table.has_row = Some(Box::new(|_| |index| i64::from(index != StackId::EMPTY.index())));
    table.integers("parent_id", move |partition| {
        move |index| {
            let parent = source.unwind(Place { partition, index }).1.nth(1);
            or_null(parent.map(|(stack, _)| partitions.row_at(Place { partition, index: stack.index() })))
        }
    });
    table.per_row("name", Type::Text, move |place| source.leaf_name(place));
    table.integers("frame_id", move |partition| move |index| source.leaf_number(Place { partition, index }));
    let depth = move |partition: usize| {
        let depths = source.catalog.stack_depths[partition].get_or_init(|| {
            let mut depths = vec![0];
            let steps = source.trace.file_at(partition as u32).shown_stacks().steps_from(0);
            for_each(steps, |(_, caller, _)| depths.push(depths[caller.index()] + 1));
            depths
        });
        |index: usize| i64::from(depths[index]) - 1
    };
    table.integers("depth", depth).with_distinct(20);
    add_file(&mut table, source, |file| file as u32);
    table
}

pub fn stack_frames(source: Source<'_>) -> Table<'_> {
    let partitions = &source.catalog.stacks;
    let rows_for = move |id| {
        let Some(place @ Place { partition, .. }) = partitions.locate_id(id) else { return Vec::new() };
        let stacks =
            source.unwind(place).1.map(|(stack, _)| partitions.row_at(Place { partition, index: stack.index() }));
        let mut rows: Vec<_> = stacks.collect();
        rows.reverse();
        rows
    };
    Table { rows_for: Some(Box::new(rows_for)), ..stack(source) }
}

pub fn frame(source: Source<'_>) -> Table<'_> {
    let partitions = &source.catalog.frames;
    let mut table = Table::new("id", Cow::Borrowed(partitions), source.limits);
    // The names of slices are frames too, and so are those of an earlier symbolication.
    let mut is_in_stack = vec![false; partitions.row_count() as usize];
    for (id, file) in source.trace.files() {
        let own = &mut is_in_stack[partitions.rows_of(id as usize).start as usize..];
        for_each(file.shown_stacks().steps_from(0), |(_, _, frame)| own[frame.index()] = true);
    }
    let is_in_stack: Rc<[bool]> = is_in_stack.into();
    table.has_row = Some(Box::new(move |partition| {
        let (is_in_stack, first) = (is_in_stack.clone(), partitions.rows_of(partition).start as usize);
        move |index: usize| i64::from(is_in_stack[first + index])
    }));
    let frames = move |place: Place| {
        (&source.trace.file_at(place.partition as u32).frame_table, FrameId::from_bits(place.index as i64))
    };
    let location = move |place| -> CodeLocation { frames(place).0.location(frames(place).1) };
    let text = move |place: Place, id| source.text(place.partition as u32, id);
    table.per_row("name", Type::Text, move |place| frames(place).0.name(frames(place).1));
    table.per_row("category", Type::Text, move |place| text(place, frames(place).0.get(frames(place).1).category));
    table.per_row("library", Type::Text, move |place| text(place, location(place).library));
    table.per_row("source_file", Type::Text, move |place| text(place, location(place).file));
    table.per_row("line", Type::Integer, move |place| {
        [location(place).line, location(place).declared_at.0].into_iter().find(|&line| line > 0)
    });
    table.per_row("address", Type::Integer, move |place| {
        Some(location(place).address as i64).filter(|&address| address != 0)
    });
    table.per_row("is_inlined", Type::Integer, move |place| location(place).is_inlined).with_distinct(2);
    add_file(&mut table, source, |file| file as u32);
    table
}
