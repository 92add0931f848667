//! The flame chart of timed samples, against a plain drawing of it.

use analysis::trace_info::trace_info;
use fastrand::Rng;

use crate::support::{open, rows};

/// Each lasts a microsecond. Its frames are letters, the outermost first.
fn speedscope(samples: &[Vec<u8>]) -> String {
    let frames = r#"[{"name":"a"},{"name":"b"},{"name":"c"}]"#;
    format!(
        r#"{{"$schema":"https://www.speedscope.app/file-format-schema.json","shared":{{"frames":{frames}}},"profiles":[
        {{"type":"sampled","name":"t","unit":"microseconds","startValue":0,"samples":{samples:?},"weights":{:?}}}]}}"#,
        vec![1; samples.len()]
    )
}

#[test]
fn rows_are_the_runs_of_each_prefix() {
    for seed in 0..60 {
        let (mut rng, mut samples) = (Rng::with_seed(seed), vec![vec![0u8]]);
        for _ in 0..rng.usize(1..900) {
            let mut stack = samples[samples.len() - 1].clone();
            stack.truncate(if rng.u8(..8) == 0 { rng.usize(..=stack.len()) } else { stack.len().saturating_sub(2) });
            let added = if rng.u8(..200) == 0 { 70 } else { rng.usize(..4) };
            stack.extend((0..added).map(|_| rng.u8(..2)));
            samples.push(stack);
        }
        let plain = |depth: usize| {
            let (mut time, mut slices) = (0, Vec::new());
            for run in samples.chunk_by(|a, b| a.get(..=depth) == b.get(..=depth)) {
                slices.extend(
                    run[0]
                        .get(depth)
                        .map(|function| format!("{} {time}-{}", char::from(b'a' + function), time + run.len())),
                );
                time += run.len();
            }
            ".".repeat(depth) + &slices.join(", ")
        };
        let (trace, deepest) = (open(speedscope(&samples)), samples.iter().map(Vec::len).max().unwrap());
        assert_eq!(trace_info(&trace).activity[0], 1, "seed {seed}");
        assert_eq!(rows(&trace), Vec::from_iter((0..deepest).map(plain)), "seed {seed}");
        for pair in trace.tracks().next().unwrap().1.rows().windows(2) {
            let parents: Vec<_> = pair[0].iter().map(|slice| slice.start..slice.end()).collect();
            assert!(pair[1].iter().all(|slice| parents[slice.parent as usize].contains(&slice.start)), "seed {seed}");
        }
    }
}
