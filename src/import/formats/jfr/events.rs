//! What the events of the JDK and of async-profiler become: samples, waits, collections and counters.

use api::trace::{Interval, KeyArg, MAX_TIME, Metric, Operation, Unit};
use foldhash::HashMap;
use model::{Activity, ArgsId, Builder, Category, DiagnosticKind, Event, SampleInput, StackId, ThreadId};
use serde_json::json;

use super::{
    Clock,
    constants::{Constants, PROCESS},
    types::Class,
    values::{Value, Values},
};
use crate::collector;

const DATA_LOSS: DiagnosticKind =
    DiagnosticKind::data_loss("lost-events", "The recorder says that it lost events. Record with larger buffers.");
const OTHER_EVENTS: DiagnosticKind =
    DiagnosticKind::info("other-events", "Events of other types, such as statistics and settings, were skipped.");

pub const NAME_ARGS: &[(&str, &str)] = &[
    ("Monitor enter", "class"),
    ("Lock", "class"),
    ("File read", "path"),
    ("File write", "path"),
    ("File force", "path"),
    ("Socket read", "address"),
    ("Socket write", "address"),
    ("Collection", "cause"),
];

/// A metric, which is declared when its first event comes.
struct Measure {
    name: &'static str,
    unit: Unit,
    description: &'static str,
    operation: Operation,
}

const fn measure(name: &'static str, unit: Unit, description: &'static str, operation: Operation) -> Measure {
    Measure { name, unit, description, operation }
}

const ALLOC: Measure = measure("alloc", Unit::BYTES, "allocated, as estimated from samples", Operation::Other);
const MALLOC: Measure = measure("malloc", Unit::BYTES, "native memory allocated", Operation::Other);
const LOCK: Measure = measure("lock", Unit::NANOSECONDS, "time waiting to enter a monitor", Operation::Lock);
const PARKED_ON_LOCK: Measure =
    measure("park-lock", Unit::NANOSECONDS, "time parked on a java.util.concurrent lock", Operation::Lock);
const IDLE: Measure =
    measure("wait", Unit::NANOSECONDS, "time in other parks, Object.wait and Thread.sleep", Operation::Other);
const FILE: Measure = measure("file", Unit::NANOSECONDS, "time in file I/O", Operation::Io);
const SOCKET: Measure = measure("socket", Unit::NANOSECONDS, "time in socket I/O", Operation::Other);
const NATIVE: Measure =
    measure("native", Unit::Count, "samples in native methods, running or blocked", Operation::Other);
const WALL_CLOCK: Measure = measure("wall-clock", Unit::NANOSECONDS, "elapsed, on or off the CPU", Operation::Other);

impl Measure {
    fn place(&self, builder: &mut Builder) -> usize {
        let &Self { name, unit, description, operation } = self;
        builder.metrics.position(name).unwrap_or_else(|| {
            let place = builder.metrics.declare(name, unit);
            let metric = &mut builder.metrics.list[place];
            (metric.description, metric.operation, metric.is_wall_clock) =
                (Some(description.into()), operation, name == WALL_CLOCK.name);
            let has_class = operation == Operation::Lock || name == ALLOC.name;
            metric.key_args.extend(has_class.then(|| KeyArg { key: "class".into(), title: "class".into() }));
            place
        })
    }
}

/// What a recording's settings say of its samples. They hold until a later chunk changes them.
#[derive(Default)]
pub struct Settings {
    /// The JDK's, in nanoseconds.
    period: Option<i64>,
    /// What async-profiler samples, and how often. It may sample a wall clock as well.
    event: String,
    interval: Option<i64>,
    wall_interval: Option<i64>,
    /// These replace the TLAB events and ExecutionSample, which would count the same things again.
    has_allocation_samples: bool,
    has_cpu_time_samples: bool,
}

/// Without its package, which has changed between versions.
pub fn short_name(class: &Class) -> &str {
    let packages = ["jdk.", "com.oracle.jdk.", "profiler."];
    packages.iter().find_map(|package| class.name.strip_prefix(package)).unwrap_or_default()
}

impl Settings {
    /// Settings may follow the events that they apply to, so all events come here first.
    pub fn note<'a>(&mut self, values: &Values<'a>, class: &'a Class, event: Value<'a>) {
        match short_name(class) {
            "ObjectAllocationSample" => self.has_allocation_samples = true,
            "CPUTimeSample" => self.has_cpu_time_samples = true,
            "ActiveSetting" => {
                let [id, name, value] = values.fields(event, ["id", "name", "value"]);
                let subject = id.integer().and_then(|id| values.classes.get(&(id as u64))).map(short_name);
                let usable = |time: Option<i64>| time.filter(|time| (1..=60_000_000_000).contains(time));
                match &*values.text(name) {
                    "period" if subject == Some("ExecutionSample") => {
                        let period = humantime::parse_duration(&values.text(value)).ok();
                        self.period =
                            usable(period.and_then(|period| period.as_nanos().try_into().ok())).or(self.period);
                    }
                    "event" => self.event = values.text(value),
                    "interval" => self.interval = usable(values.text(value).parse().ok()),
                    "wall" => self.wall_interval = usable(values.text(value).parse().ok()),
                    _ => {}
                }
            }
            _ => {}
        }
    }
}

pub struct Events<'a, 'r> {
    pub values: &'r Values<'a>,
    pub settings: &'r Settings,
    pub clock: Clock,
    pub builder: &'r mut Builder,
    pub constants: Constants,
    /// By the key of a class.
    pub class_args: HashMap<Option<u64>, ArgsId>,
}

/// What most events have.
#[derive(Clone, Copy)]
struct Common<'a> {
    event: Value<'a>,
    interval: Interval,
    thread: Value<'a>,
    stack: Value<'a>,
    offset: u64,
}

impl<'a> Events<'a, '_> {
    fn sample(
        &mut self,
        common: Common<'a>,
        length: i64,
        amounts: &[(usize, f64)],
        args: Option<ArgsId>,
    ) -> (ThreadId, StackId) {
        let Common { interval: Interval { start, .. }, offset, .. } = common;
        let (thread, _) = self.constants.thread(self.values, common.thread, self.builder);
        let stack = self.constants.stack(self.values, common.stack, offset, self.builder);
        let mut weights = [0.0; 12];
        amounts.iter().for_each(|&(place, amount)| weights[place] = amount);
        let (interval, weights) = (
            Some(Interval { start, end: (start + length).min(MAX_TIME) }),
            &weights[..self.builder.metrics.list.len()],
        );
        self.builder.sample(thread, SampleInput { interval, stack, weights, args, offset });
        (thread, stack)
    }

    /// `period` is none for a hardware event.
    fn tick(&mut self, common: Common<'a>, period: Option<i64>, count: i64, is_wall_clock: bool) {
        let samples = (self.builder.metrics.declare(Metric::SAMPLES, Unit::Count), count as f64);
        let Some(time) = period.map(|period| period * count) else {
            self.sample(common, 1_000_000, &[samples], None);
            return;
        };
        let cpu = self.builder.metrics.declare(Metric::CPU, Unit::NANOSECONDS);
        if is_wall_clock {
            self.builder.metrics.mark_wall_clock(cpu);
        }
        self.sample(common, time, &[samples, (cpu, time as f64)], None);
    }

    fn wall_tick(&mut self, common: Common<'a>, count: i64) {
        let Settings { event, interval, wall_interval, .. } = self.settings;
        let is_alone = matches!(&**event, "wall" | "");
        let period = wall_interval.or(interval.filter(|_| is_alone)).unwrap_or(50_000_000);
        if is_alone {
            self.tick(common, Some(period), count, true);
        } else {
            let place = WALL_CLOCK.place(self.builder);
            self.sample(common, 0, &[(place, (period * count) as f64)], None);
        }
    }

    fn execution_sample(&mut self, common: Common<'a>) {
        let Settings { period, event, interval, wall_interval, has_cpu_time_samples, .. } = self.settings;
        let is_wall = || match &*self.values.text(self.values.get(common.event, "state")) {
            "STATE_RUNNABLE" => wall_interval.is_some(),
            state => state == "STATE_SLEEPING",
        };
        match &**event {
            "" if *has_cpu_time_samples => {
                self.builder.diagnostics.add(&OTHER_EVENTS, common.offset, "ExecutionSample")
            }
            "" => self.tick(common, Some(period.unwrap_or(20_000_000)), 1, false),
            _ if event == "wall" || is_wall() => self.wall_tick(common, 1),
            "cpu" | "itimer" | "ctimer" | "cpu-clock" => {
                self.tick(common, Some(interval.unwrap_or(10_000_000)), 1, false)
            }
            _ => self.tick(common, None, 1, false),
        }
    }

    fn allocation(&mut self, common: Common<'a>, size: &str) -> Option<()> {
        let [class, size] = self.values.fields(common.event, ["objectClass", size]);
        let describe = || {
            self.builder.args.add(json!({"class": *self.constants.class(self.values, class)}).to_string().as_bytes())
        };
        let args = *self.class_args.entry(class.key()).or_insert_with(describe);
        let place = ALLOC.place(self.builder);
        self.sample(common, 0, &[(place, size.integer()? as f64)], Some(args));
        Some(())
    }

    /// A slice for the timeline, and a sample for the tables.
    fn wait(&mut self, common: Common<'a>, name: &str, measure: &Measure, mut args: serde_json::Value) {
        let Common { interval, offset, .. } = common;
        args.as_object_mut().into_iter().for_each(|args| args.retain(|_, value| !value.is_null() && *value != ""));
        let (args, place) = (self.builder.args.add(args.to_string().as_bytes()), measure.place(self.builder));
        // Deliberate waits, such as sleeps, would fill the flame chart of every idle thread.
        let length = if measure.operation == Operation::Other { 0 } else { interval.duration() };
        let (thread, stack) = self.sample(common, length, &[(place, interval.duration() as f64)], Some(args));
        self.builder.metadata.arg_stacks.extend((stack != StackId::EMPTY).then_some((args, stack)));

        let category = match measure.operation {
            Operation::Lock => Category::WAIT,
            _ if measure.name == IDLE.name => Category::IDLE,
            _ => Category::IO,
        };
        let frame = self.builder.frame_table.in_category(name, category);
        self.builder.frame_table.set_activity(frame, Activity::Waiting);
        self.builder.slice(thread, Event { time: interval.start, frame, args: Some(args), offset }, Some(interval.end));
    }

    fn wait_for_object(&mut self, common: Common<'a>, kind: &str) {
        let names = ["monitorClass", "parkedClass", "previousOwner", "notifier", "address"];
        let [monitor, parked, holder, notifier, address] = self.values.fields(common.event, names);
        let class = self.constants.class(self.values, if kind == "ThreadPark" { parked } else { monitor });
        let [holder, notifier] = [holder, notifier].map(|thread| {
            thread
                .key()
                .filter(|&key| key != 0)
                .map(|_| self.constants.thread(self.values, thread, self.builder).1.to_string())
        });
        let address = address.integer().filter(|&address| address != 0).map(|address| format!("{address:#x}"));
        let (name, measure) = match kind {
            "JavaMonitorEnter" => ("Monitor enter", &LOCK),
            "JavaMonitorWait" => ("Object.wait", &IDLE),
            _ if class.contains("concurrent.locks.Reentrant") || class.ends_with("StampedLock") => {
                ("Lock", &PARKED_ON_LOCK)
            }
            _ => ("Park", &IDLE),
        };
        self.wait(
            common,
            name,
            measure,
            json!({"class": *class, Metric::HOLDER_ARG: holder, "notifier": notifier, "address": address}),
        );
    }

    fn io(&mut self, common: Common<'a>, name: &str, measure: &Measure) {
        let [path, address, port, read, written] =
            self.values.fields(common.event, ["path", "address", "port", "bytesRead", "bytesWritten"]);
        let address = port.integer().map(|port| format!("{}:{port}", self.values.text(address)));
        self.wait(
            common,
            name,
            measure,
            json!({"path": self.values.text(path), "address": address, "bytes": read.integer().or(written.integer())}),
        );
    }

    fn collection(&mut self, Common { event, interval, offset, .. }: Common<'a>, operation: Operation) {
        let [name, cause, id] = self.values.fields(event, ["name", "cause", "gcId"]);
        let mut args = json!({"name": self.values.text(name), "id": id.integer()});
        if operation == Operation::Collector {
            args["cause"] = self.values.text(cause).into();
        }
        let args = Some(self.builder.args.add(args.to_string().as_bytes()));
        collector::report(PROCESS, operation, interval, args, offset, self.builder);
    }

    fn reading(&mut self, name: &str, common: Common, value: f64) {
        let (process, name) = (self.builder.process(PROCESS), self.builder.frame_table.intern_string(name));
        let counter = self.builder.counter(process, name);
        self.builder.reading(counter, common.interval.start, value, common.offset);
    }

    /// None if the event lacks a field, or its time is unusable.
    pub fn add(&mut self, class: &'a Class, event: Value<'a>, offset: u64) -> Option<()> {
        let names = ["startTime", "duration", "eventThread", "sampledThread", "stackTrace"];
        let [start, duration, own_thread, sampled_thread, stack] = self.values.fields(event, names);
        let ticks = start.integer()?;
        let (start, end) =
            (self.clock.time(ticks)?, self.clock.time(ticks.checked_add(duration.integer().unwrap_or(0).max(0))?)?);
        let thread = if sampled_thread.key().is_some() { sampled_thread } else { own_thread };
        let common = Common { event, interval: Interval { start, end }, thread, stack, offset };
        let integer = |name| self.values.get(event, name).integer();

        match short_name(class) {
            "ExecutionSample" => self.execution_sample(common),
            "WallClockSample" => self.wall_tick(common, integer("samples").unwrap_or(1).clamp(1, 1 << 20)),
            "CPUTimeSample" => {
                let period = self.clock.time(ticks.checked_add(integer("samplingPeriod")?.max(0))?)? - start;
                self.tick(common, Some(period), 1, false)
            }
            "Malloc" => {
                let (place, bytes) = (MALLOC.place(self.builder), integer("size")?);
                self.sample(common, 0, &[(place, bytes as f64)], None);
            }
            "NativeMethodSample" => {
                let place = NATIVE.place(self.builder);
                self.sample(common, 0, &[(place, 1.0)], None);
            }
            "ObjectAllocationSample" => self.allocation(common, "weight")?,
            "ObjectAllocationInNewTLAB" if !self.settings.has_allocation_samples => {
                self.allocation(common, "tlabSize")?
            }
            "ObjectAllocationOutsideTLAB" if !self.settings.has_allocation_samples => {
                self.allocation(common, "allocationSize")?
            }
            kind @ ("JavaMonitorEnter" | "JavaMonitorWait" | "ThreadPark") => self.wait_for_object(common, kind),
            "ThreadSleep" => self.wait(common, "Thread.sleep", &IDLE, json!({})),
            "FileRead" => self.io(common, "File read", &FILE),
            "FileWrite" => self.io(common, "File write", &FILE),
            "FileForce" => self.io(common, "File force", &FILE),
            "SocketRead" => self.io(common, "Socket read", &SOCKET),
            "SocketWrite" => self.io(common, "Socket write", &SOCKET),
            "GarbageCollection" => self.collection(common, Operation::Collector),
            "GCPhasePause" => self.collection(common, Operation::Pause),
            "GCHeapSummary" => self.reading("Heap used", common, integer("heapUsed")? as f64),
            "CPULoad" => {
                let [user, system] = self.values.fields(event, ["jvmUser", "jvmSystem"]).map(Value::real);
                self.reading("CPU load (%)", common, (100.0 * (user? + system?)).round())
            }
            "DataLoss" => self.builder.diagnostics.add(&DATA_LOSS, offset, ""),
            "JVMInformation" => {
                let [version, arguments] =
                    self.values.fields(event, ["jvmVersion", "javaArguments"]).map(|text| self.values.text(text));
                self.builder.metadata.facts = vec![(PROCESS, vec![("JVM", version), ("Command", arguments)])];
            }
            _ => self.builder.diagnostics.add(&OTHER_EVENTS, offset, &class.name),
        }
        Some(())
    }
}
