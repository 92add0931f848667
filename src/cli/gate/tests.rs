//! The gate's error rates on simulated runs. `cargo test -p spanloom-cli -- --nocapture` prints them.

use api::{query::RowKey, trace::Unit};
use fastrand::Rng;

use super::{limit::Limit, *};

const TRIALS: u32 = 1000;
const FUNCTIONS: usize = 200;

/// Standard deviations of logarithms.
#[derive(Clone, Copy, Debug)]
struct Noise {
    function: f64,
    machine: f64,
}

fn factor(rng: &mut Rng, deviation: f64) -> f64 {
    let normal = (-2.0 * (1.0 - rng.f64()).ln()).sqrt() * (std::f64::consts::TAU * rng.f64()).cos();
    (deviation * normal).exp()
}

/// Five runs a side. The first function has a tenth of the time, and the others share the rest by Zipf's law.
fn simulate(rng: &mut Rng, noise: Noise, slowdown: impl Fn(usize) -> f64) -> Verdict {
    let harmonic: f64 = (1..FUNCTIONS).map(|rank| 1.0 / rank as f64).sum();
    let speeds = [[(); 5]; 2].map(|side| side.map(|()| factor(rng, noise.machine)));
    let mut values = |place: usize| {
        let share = if place == 0 { 0.1 } else { 0.9 / harmonic / place as f64 };
        let means = [share, share * slowdown(place)];
        [0, 1].map(|side| speeds[side].map(|speed| means[side] * speed * factor(rng, noise.function)).to_vec())
    };
    verdicts((0..FUNCTIONS).map(&mut values).collect()).worst()
}

fn verdicts(functions: Vec<RunValues>) -> Verdicts {
    let sum = |side: usize, run: usize| functions.iter().map(|values| values[side][run]).sum();
    let whole = [0, 1].map(|side| (0..5).map(|run| sum(side, run)).collect());
    let functions = functions.into_iter().map(|values| (RowKey::default(), values)).collect();
    let (metric, files, matches, resolution) = Default::default();
    let runs = Runs { metric, unit: Unit::Real, whole, files, functions, matches, resolution };
    Verdicts::of(&runs, Thresholds { relative: 0.05, absolute: 0.01 })
}

/// The shares of the verdicts, from the best to the worst.
fn rates(noise: Noise, slowdown: impl Fn(usize) -> f64) -> [f64; 3] {
    let (mut rng, mut counts) = (Rng::with_seed(1), [0; 3]);
    (0..TRIALS).for_each(|_| counts[simulate(&mut rng, noise, &slowdown) as usize] += 1);
    counts.map(|count: u32| f64::from(count) / f64::from(TRIALS))
}

#[test]
fn false_alarms_are_rare_and_a_slower_function_is_caught() {
    for (function, machine) in
        [(0.01, 0.0), (0.03, 0.0), (0.05, 0.0), (0.03, 0.05), (0.03, 0.1), (0.1, 0.1), (0.3, 0.0)]
    {
        let noise = Noise { function, machine };
        let (same, slower) = (rates(noise, |_| 1.0), rates(noise, |place| if place == 0 { 1.3 } else { 1.0 }));
        println!("{noise:?}: unchanged {same:?}, slower {slower:?}");
        assert!(same[2] < 0.01, "{noise:?}");
        assert!(function > 0.1 || slower[0] < 0.02, "what is not caught must be undecided: {noise:?}");
        assert!(function > 0.05 || slower[2] > 0.95, "{noise:?}");
        assert!(function > 0.03 || machine > 0.0 || same[0] > 0.95, "{noise:?}");
    }
}

#[test]
fn a_gain_elsewhere_makes_no_function_slower_and_hides_none() {
    let noise = Noise { function: 0.03, machine: 0.03 };
    assert!(rates(noise, |place| if place == 0 { 1.0 } else { 0.6 })[2] < 0.01);
    assert!(rates(noise, |place| [1.3, 0.5].get(place).copied().unwrap_or(1.0))[2] > 0.95);
}

#[test]
fn a_program_that_is_slower_throughout_is_caught() {
    assert!(rates(Noise { function: 0.03, machine: 0.02 }, |_| 1.2)[2] > 0.95);
}

#[test]
fn a_function_with_most_of_the_time_is_not_taken_for_the_machine() {
    let steady = vec![0.2, 0.201, 0.199, 0.2, 0.202];
    let verdict = |after: [f64; 5]| {
        verdicts(vec![[vec![0.55, 0.5, 0.6, 0.52, 0.58], after.into()], [steady.clone(), steady.clone()]]).functions[0]
    };
    assert_eq!(verdict([0.63, 0.57, 0.69, 0.6, 0.67]), Verdict::Undecided);
    assert_eq!(verdict([1.7, 6.0, 3.0, 9.0, 4.0]), Verdict::Slower);
}

#[test]
fn a_limit_is_in_the_metrics_unit() {
    let amount = |text: &str, unit| text.parse::<Limit>().and_then(|limit| limit.amount(unit, 200.0, Some(50.0))).ok();
    let microseconds =
        ["2ms", "25%", "+50%", "0", "3", "1MB", "-1ms", "fast"].map(|text| amount(text, Unit::Time(1e3)));
    assert_eq!(microseconds, [Some(2000.0), Some(50.0), Some(75.0), Some(0.0), None, None, None, None]);
    assert_eq!([amount("1.5 kB", Unit::BYTES), amount("3", Unit::Count)], [Some(1500.0), Some(3.0)]);
    assert_eq!(amount("3ms", Unit::Count), None);
}
