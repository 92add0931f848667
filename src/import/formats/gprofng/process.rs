//! One experiment's process: it numbers the threads, and turns packets into samples.

use api::trace::{Interval, Unit};
use foldhash::{HashMap, HashSet};
use model::{ArgsId, Builder, CallStats, ProcessId, RecordedId, SampleInput, ThreadId};

use super::{
    events::Packet,
    stacks::{Role, Stacks},
};

pub struct Process<'a> {
    pub stacks: Stacks<'a>,
    pub id: ProcessId,
    pub key: RecordedId,
    /// Each with its role, and since when it has that.
    threads: HashMap<i64, (ThreadId, Role, i64)>,
    /// Those of events that have none of their own, by CPU, interval and collection.
    plain_args: HashMap<[i64; 3], ArgsId>,
    /// A thread's packets come in blocks, so most have the thread and the args of the one before.
    last_thread: Option<(i64, (ThreadId, Role, i64))>,
    last_args: Option<([i64; 3], ArgsId)>,
    weights: Vec<f64>,
    /// Orders events of one moment.
    added: u64,
}

/// A metric's place among the weights.
#[derive(Clone, Copy)]
pub struct Scale(usize);

impl Scale {
    pub fn new(name: &str, unit: Unit, builder: &mut Builder) -> Self {
        Self(builder.metrics.declare(name, unit))
    }

    pub fn describe(self, description: &str, builder: &mut Builder) {
        builder.metrics.list[self.0].description = Some(description.into());
    }

    /// Asks for statistics of the calls that it counts.
    pub fn tally(self, title: &'static str, bytes: Option<Self>, time: Option<Self>, builder: &mut Builder) {
        let tallied =
            CallStats { title, count: self.0, bytes: bytes.map(|scale| scale.0), time: time.map(|scale| scale.0) };
        let all = &mut builder.metadata.tallies;
        all.extend((!all.contains(&tallied)).then_some(tallied));
    }
}

impl<'a> Process<'a> {
    pub fn new(stacks: Stacks<'a>, key: RecordedId, builder: &mut Builder) -> Self {
        let (log, (threads, plain_args, last_thread, last_args, weights)) = (stacks.log, Default::default());
        let mut process = Self {
            stacks,
            id: builder.process(key),
            key,
            threads,
            plain_args,
            last_thread,
            last_args,
            weights,
            added: 0,
        };
        // A thread may attach twice, as `main` does to destroy the JVM. Its first name is the telling one.
        let mut attached = HashSet::default();
        for java in log.java_threads.iter().filter(|thread| attached.insert(thread.tid)) {
            let (thread, name) = (process.thread(java.tid, builder).0, builder.frame_table.intern_string(java.name));
            builder.name_thread(thread, name);
            process.threads.insert(
                java.tid,
                (thread, if java.group == "system" { Role::JvmSystem } else { Role::Java }, java.start),
            );
        }
        process.last_thread = None;
        process
    }

    /// As in gprofng, threads are numbered as they are met in the files.
    #[inline]
    pub fn thread(&mut self, tid: i64, builder: &mut Builder) -> (ThreadId, Role, i64) {
        if let Some((_, thread)) = self.last_thread.filter(|&(last_tid, _)| last_tid == tid) {
            return thread;
        }
        let number = self.threads.len() as u32 + 1;
        let thread = *self.threads.entry(tid).or_insert_with(|| {
            let (thread, name) = (
                builder.thread(self.key, RecordedId::Number(tid)),
                builder.frame_table.intern_string(&format!("Thread {number}")),
            );
            builder.name_thread(thread, name);
            builder.number_thread(thread, number);
            (thread, Role::Native, 0)
        });
        self.last_thread.insert((tid, thread)).1
    }

    /// `members` are further args, each after a comma. Returns all of them.
    #[inline]
    pub fn add(
        &mut self,
        packet: &Packet,
        interval: Interval,
        weights: &[(Scale, f64)],
        members: &str,
        builder: &mut Builder,
    ) -> ArgsId {
        let ((thread, role, since), log) = (self.thread(packet.tid, builder), self.stacks.log);
        let stack =
            self.stacks.get(packet.stack, packet.time, if packet.time < since { Role::Native } else { role }, builder);
        let begun = log.collections.partition_point(|interval| interval.start <= packet.time);
        let collection =
            if log.collections.get(begun.wrapping_sub(1)).is_some_and(|interval| packet.time <= interval.end) {
                begun
            } else {
                0
            };
        let context @ [cpu, sample, collection] =
            [packet.cpu, log.intervals.partition_point(|&start| start <= packet.time).max(1) as i64, collection as i64];
        let mut write = || {
            let java = if log.is_java { format!(",\"GCEVENT_MAP\":{collection}") } else { String::new() };
            builder.args.add(format!("{{\"cpu\":{cpu},\"SAMPLE_MAP\":{sample}{java}{members}}}").as_bytes())
        };
        let args = match self.last_args {
            _ if !members.is_empty() => write(),
            Some((last, args)) if last == context => args,
            _ => self.last_args.insert((context, *self.plain_args.entry(context).or_insert_with(write))).1,
        };
        self.weights.clear();
        for &(Scale(place), weight) in weights {
            self.weights.resize(self.weights.len().max(place + 1), 0.0);
            self.weights[place] = weight;
        }
        self.added += 1;
        builder.sample(
            thread,
            SampleInput {
                interval: Some(interval),
                stack,
                weights: &self.weights,
                args: Some(args),
                offset: self.added,
            },
        );
        args
    }
}
