//! What the ranks of a distributed job did, and who waited for whom.

use analysis::{context::Context, gpu::ranks};
use api::{gpu::Ranks, trace::Interval};
use pollster::block_on;

use crate::support::*;

/// Each slice is a name, a stream, a start and an end.
fn rank(number: u32, skew: u64, slices: &[(&str, u32, u64, u64)]) -> (&'static str, u8, String) {
    let event = |&(name, stream, start, end): &(&str, u32, u64, u64)| {
        let category = if name == "copy" { "gpu_memcpy" } else { "kernel" };
        format!(
            r#"X {name} {}+{} "pid":0,"tid":{stream},"cat":"{category}""#,
            1_700_000_000_000_000 + skew + start,
            end - start
        )
    };
    let events = file(&slices.iter().map(event).collect::<Vec<_>>());
    ("rank.json", 1, format!(r#"{{"distributedInfo":{{"backend":"nccl","rank":{number}}},"traceEvents":{events}}}"#))
}

fn context_of(files: &[(&str, u8, String)]) -> Context {
    Context::new(merge(files))
}

fn waits(all: &Ranks) -> Vec<String> {
    all.ranks
        .iter()
        .map(|rank| format!("{} {} {} {}", rank.title, rank.came_last, rank.kept_waiting / 1000, rank.waited / 1000))
        .collect()
}

#[test]
fn a_devices_time_is_split_as_looking_at_each_microsecond_splits_it() {
    for seed in 0..100 {
        let mut rng = fastrand::Rng::with_seed(seed);
        let slice = |stream| {
            let start = rng.u64(..300);
            (["gemm", "ncclAllReduce", "copy"][rng.usize(..3)], stream, start, start + rng.u64(..40))
        };
        let slices: Vec<_> = (0..15).map(slice).collect();
        let (first, last) = (
            slices.iter().map(|&(_, _, start, _)| start).min().unwrap(),
            slices.iter().map(|&(_, _, _, end)| end).max().unwrap(),
        );
        let mut expected = [0; 5];
        for time in first + 20..last.min(first + 200) {
            let runs =
                |name| slices.iter().any(|&(kernel, _, start, end)| kernel == name && (start..end).contains(&time));
            let (computes, talks) = (runs("gemm"), runs("ncclAllReduce"));
            expected
                [[computes && !talks, computes, talks, runs("copy"), true].iter().position(|&is_on| is_on).unwrap()] +=
                1000;
        }
        let range = Some(Interval { start: 20_000, end: 200_000 });
        assert_eq!(
            block_on(ranks(&context_of(&[rank(0, 0, &slices)]), range)).ranks[0].devices[0].usage.times,
            expected,
            "seed {seed}"
        );
    }
}

#[test]
fn collectives_are_matched_by_their_times_also_where_one_is_missing() {
    let all = block_on(ranks(
        &context_of(&[
            rank(2, 0, &[("ncclSum", 7, 170, 200), ("ncclSum", 7, 310, 401)]),
            rank(0, 0, &[("ncclSum", 7, 0, 20), ("ncclSum", 7, 100, 200), ("ncclSum", 7, 300, 400)]),
            rank(1, 0, &[("ncclSum", 7, 150, 201), ("ncclSum", 9, 305, 400), ("ncclOther", 7, 390, 399)]),
        ]),
        None,
    ));
    assert_eq!(waits(&all), ["Rank 0 0 0 80", "Rank 1 0 0 25", "Rank 2 2 105 0"]);
    assert_eq!((all.matched, all.unmatched, all.skew, all.collectives[0].waited()), (2, 2, 0, 90_000));
}

#[test]
fn a_clock_that_is_off_is_allowed_for() {
    let all = block_on(ranks(
        &context_of(&[
            rank(0, 0, &[("ncclSum", 7, 10, 20), ("ncclSum", 7, 50, 80), ("ncclSum", 7, 100, 130)]),
            rank(1, 5000, &[("ncclSum", 7, 0, 20), ("ncclSum", 7, 75, 80), ("ncclSum", 7, 120, 130)]),
        ]),
        None,
    ));
    assert_eq!((waits(&all), all.skew), (vec!["Rank 0 1 10 45".into(), "Rank 1 2 45 10".into()], 5_000_000));
}
