//! Kernels under their launches, idle time and the rules for GPUs, on traces of a simulated host and device.

use std::rc::Rc;

use analysis::context::Context;
use api::{
    findings::{FindingsRequest, Rule},
    gpu::{LaunchRequest, Ranks, RanksRequest},
    query::Scope,
    table::TableKind,
    trace::Interval,
};

use crate::support::{ask, file, filtered, lines, listed, merge, named, numbers, request, table_of};

/// A host thread and one stream, with their clocks in microseconds.
#[derive(Default)]
struct Machine {
    events: Vec<String>,
    host: u64,
    device: u64,
    launches: u64,
    has_flows: bool,
}

impl Machine {
    fn slice(&mut self, name: &str, category: &str, run: impl FnOnce(&mut Self)) {
        let (start, place) = (self.host, self.events.len());
        run(self);
        self.host += 1;
        let args = format!(r#""cat":"{category}","args":{{"correlation":{}}}"#, self.launches);
        self.events.insert(place, format!("X {name} {start}+{} {args}", self.host - start));
    }

    fn work(&mut self, name: &str, time: u64) {
        self.slice(name, "user_annotation", |machine| machine.host += time);
    }

    /// One call of 10 µs, which queues each of `kernels`.
    fn launch(&mut self, operator: &str, kernels: &[(&str, u64)]) {
        self.slice(operator, "cpu_op", |machine| {
            machine.launches += 1;
            let (id, call) = (machine.launches, machine.host + 1);
            machine.host = call;
            machine.slice(
                if kernels.len() > 1 { "cudaGraphLaunch" } else { "cudaLaunchKernel" },
                "cuda_runtime",
                |machine| machine.host += 9,
            );
            machine.events.extend(machine.has_flows.then(|| format!(r#"s ac2g {call} "id":{id}"#)));
            for (name, time) in kernels {
                let (start, category) = (
                    machine.device.max(machine.host) + 2,
                    if name.starts_with("Memcpy") { "gpu_memcpy" } else { "kernel" },
                );
                machine.events.push(format!(
                    r#"X {name} {start}+{time} "pid":0,"tid":7,"cat":"{category}","args":{{"correlation":{id}}}"#
                ));
                machine
                    .events
                    .extend(machine.has_flows.then(|| format!(r#"f ac2g {start} "id":{id},"pid":0,"tid":7,"bp":"e""#)));
                machine.device = start + time;
            }
        });
    }

    fn sync(&mut self) {
        let wait = |machine: &mut Self| machine.host = machine.host.max(machine.device) + 3;
        self.slice("aten::item", "cpu_op", |machine| machine.slice("cudaStreamSynchronize", "cuda_runtime", wait));
    }

    fn open(self) -> Rc<Context> {
        let text =
            format!(r#"{{"distributedInfo":{{"rank":0,"world_size":128}},"traceEvents":{}}}"#, file(&self.events));
        Rc::new(Context::new(merge(&[("rank.json", 1, text)])))
    }
}

fn train(steps: usize, mut step: impl FnMut(&mut Machine, usize)) -> Rc<Context> {
    let mut machine = Machine::default();
    (0..steps).for_each(|number| {
        machine.slice(&format!("ProfilerStep#{number}"), "user_annotation", |machine| step(machine, number))
    });
    machine.open()
}

fn gpu_table(context: &Context, scope: Scope, kind: TableKind) -> Vec<String> {
    let mut request = request(scope, "name", kind);
    request.query.metrics = vec!["gpu".into()];
    listed(context, &request)
}

#[test]
fn kernels_go_under_their_launches_with_flows_or_without_and_through_graphs() {
    for has_flows in [false, true] {
        let mut machine = Machine { has_flows, ..Machine::default() };
        machine.slice("forward", "user_annotation", |machine| {
            machine.launch("aten::mm", &[("gemm", 500)]);
            machine.launch("aten::copy_", &[("MemcpyHtoD", 70)]);
            machine.launch("replay", &[("gemm", 100), ("relu", 30)]);
        });
        machine.launch("aten::mm", &[("gemm", 40)]);
        let context = machine.open();
        let mut rows = gpu_table(&context, Scope::default(), TableKind::Table(String::new()));
        rows.sort();
        let expected = [
            "aten::mm 0 0 540000",
            "forward 0 0 630000",
            "gemm 3 640000 640000",
            "relu 1 30000 30000",
            "replay 0 0 130000",
        ];
        assert_eq!(rows, expected);

        // Every launch has returned by then.
        let late =
            Scope { range: Some(Interval { start: 413_000, end: 500_000 }), ..filtered(r#"stack == "forward""#) };
        assert_eq!(gpu_table(&context, late, TableKind::Table("gemm".into())), ["gemm 1 87000 87000"]);
        let details = ask(&context, LaunchRequest(named(&context.trace, "relu")));
        assert_eq!(
            Vec::from_iter(details.callers.iter().map(|event| &event.name)),
            ["cudaGraphLaunch", "replay", "forward"]
        );
        assert_eq!(ask(&context, LaunchRequest(details.callers[0].id)).launched.1, 2);
    }
}

#[test]
fn an_operators_gpu_time_is_that_of_the_kernels_launched_within_it() {
    fn run(machine: &mut Machine, rng: &mut fastrand::Rng, around: &mut Vec<usize>, totals: &mut [f64; 4]) {
        for _ in 0..rng.usize(1..4) {
            let (operator, time) = (rng.usize(..4), rng.u64(1..50));
            around.push(operator);
            if around.len() > 4 || rng.bool() {
                machine.launch(&format!("op{operator}"), &[("kernel", time)]);
                (0..4).filter(|own| around.contains(own)).for_each(|own| totals[own] += 1000.0 * time as f64);
            } else {
                machine.slice(&format!("op{operator}"), "cpu_op", |machine| run(machine, rng, around, totals));
            }
            around.pop();
        }
    }
    for seed in 0..50 {
        let (mut machine, mut totals) = (Machine::default(), [0.0; 4]);
        run(&mut machine, &mut fastrand::Rng::with_seed(seed), &mut Vec::new(), &mut totals);
        let mut request = table_of(Scope::default(), "name");
        request.query.metrics = vec!["gpu".into()];
        let rows = lines(&machine.open(), &request);
        let total = |own: usize| {
            rows.iter().find(|row| row.row_key.name == format!("op{own}")).map_or(0.0, |row| numbers(row)[2])
        };
        assert_eq!([0, 1, 2, 3].map(total), totals, "seed {seed}");
    }
}

#[test]
fn idle_time_is_split_by_its_cause_and_by_step() {
    let context = train(2, |machine, _| {
        machine.work("load", 1000);
        (0..3).for_each(|_| machine.launch("aten::mm", &[("gemm", 200)]));
        machine.sync();
    });
    let Ranks { ranks, steps, world_size, .. } = ask(&context, RanksRequest(None));
    let device = &ranks[0].devices[0];
    // From the end of the sync: the ends of two slices, the load, an operator, its launch and the delay.
    assert_eq!(device.usage.idle, [(2 + 1001 + 1 + 10 + 2) * 1000, 4000, 8000, 0]);
    assert_eq!((device.usage.times[4], device.usage.kernels, device.usage.queue_depth), (1_028_000, 6, 2));
    assert_eq!(device.usage.launch_delay, Some([192_000, 382_000]));
    assert_eq!((&*device.host[0].0, device.host[0].1), ("load", 1_001_000));
    assert_eq!(device.host.iter().map(|(_, time)| time).sum::<i64>(), device.usage.idle[0]);
    assert_eq!(
        (Vec::from_iter(steps.iter().map(|step| step.usage.unwrap().times[0])), world_size),
        (vec![600_000; 2], Some(128))
    );
}

/// Those of the rules for GPUs.
fn findings(context: &Rc<Context>) -> Vec<(Rule, String)> {
    let all = ask(context, FindingsRequest::default()).list.into_iter().filter(|finding| finding.rule != Rule::HotSpot);
    all.map(|finding| (finding.rule, format!("{} {}", finding.title, finding.text))).collect()
}

fn assert_finding(context: &Rc<Context>, rule: Rule, words: &[&str]) {
    let all = findings(context);
    assert!(
        matches!(&all[..], [(own, text)] if *own == rule && words.iter().all(|word| text.contains(word))),
        "{all:?}"
    );
}

#[test]
fn each_planted_problem_of_a_gpu_is_its_only_finding() {
    let compute = |machine: &mut Machine| (0..10).for_each(|_| machine.launch("aten::mm", &[("gemm", 2000)]));
    let step = |load: u64, last: Option<&'static str>| {
        move |machine: &mut Machine, _| {
            machine.work("DataLoader.next", load);
            compute(machine);
            last.inspect(|&name| machine.launch("transfer", &[(name, 8000)]));
            machine.sync();
        }
    };
    assert_eq!(findings(&train(10, step(100, None))), []);
    assert_finding(&train(10, step(15_000, None)), Rule::IdleDevice, &["waiting for DataLoader.next", "1 rank of 128"]);
    assert_finding(
        &train(10, step(100, Some("ncclAllReduce"))),
        Rule::ExposedTransfer,
        &["Communication", "80.0 ms", "ncclAllReduce"],
    );
    assert_finding(&train(10, step(100, Some("MemcpyHtoD"))), Rule::ExposedTransfer, &["Copying"]);

    let small = |time| train(4, move |machine, _| (0..500).for_each(|_| machine.launch("aten::add", &[("add", time)])));
    assert_finding(&small(3), Rule::LaunchBound, &["100% of 2,000 kernels"]);
    assert_eq!(findings(&small(40)), []);

    let read_each_result = |machine: &mut Machine, _| {
        for _ in 0..20 {
            machine.work("python", 300);
            machine.launch("aten::mm", &[("gemm", 1000)]);
            machine.sync();
        }
    };
    assert_finding(&train(5, read_each_result), Rule::ExposedTransfer, &["99 syncs in aten::item"]);
}

#[test]
fn a_slow_first_step_is_warm_up() {
    let context = train(6, |machine, number| {
        for _ in 0..10 {
            machine.work("autotune", if number == 0 { 50_000 } else { 0 });
            machine.launch("aten::mm", &[("gemm", 2000)]);
        }
        machine.sync();
    });
    assert!(findings(&context).iter().all(|(rule, _)| *rule != Rule::IdleDevice));
}

#[test]
fn a_host_that_runs_ahead_leaves_each_step_its_own_kernels_and_a_full_queue() {
    let context = train(3, |machine, _| (0..10).for_each(|_| machine.launch("aten::mm", &[("gemm", 20_000)])));
    let steps = ask(&context, RanksRequest(None)).steps;
    assert_eq!(Vec::from_iter(steps.iter().map(|step| step.usage.unwrap().kernels)), [10; 3]);

    let second_kernel = Interval { start: 19_000_000, end: 21_000_000 };
    assert_eq!(ask(&context, RanksRequest(Some(second_kernel))).ranks[0].devices[0].usage.queue_depth, 29);

    let titles =
        Vec::from_iter(ask(&context, FindingsRequest::default()).list.into_iter().map(|finding| finding.title));
    assert_eq!(titles, ["aten::mm, with its kernels, takes 600 ms, 100% of the kernels' time"]);
}

#[test]
fn queued_work_that_waits_for_long_is_a_finding() {
    let context = train(5, |machine, _| {
        machine.launch("aten::mm", &[("gemm", 5000)]);
        machine.device += 20_000;
        machine.launch("aten::add", &[("add", 5000)]);
    });
    assert_finding(&context, Rule::IdleDevice, &["while queued work waits", "before add"]);
}
