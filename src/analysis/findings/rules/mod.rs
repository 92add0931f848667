//! A module for each rule, and the one list of them. docs/findings.md has their thresholds.

mod blocking_call;
mod cpu_contention;
mod growth;
mod hot_spot;
mod lock_contention;
mod outlier;
mod regression;
mod repeated_work;
mod runtime_pauses;
mod serial_stretch;
mod unreliable_recording;

use std::pin::Pin;

use api::findings::Rule;

use super::{draft::Outcome, run::Run};

type Check = for<'r> fn(&'r Run) -> Pin<Box<dyn Future<Output = Outcome> + 'r>>;

macro_rules! rules {
    ($($rule:ident => $module:ident,)*) => {
        &[$((Rule::$rule, |run| Box::pin($module::check(run))),)*]
    };
}

/// The more specific first: where two describe the same time, the earlier is shown.
const OF_ONE_RUN: &[(Rule, Check)] = rules! {
    UnreliableRecording => unreliable_recording,
    LockContention => lock_contention,
    BlockingCall => blocking_call,
    CpuContention => cpu_contention,
    RuntimePauses => runtime_pauses,
    RepeatedWork => repeated_work,
    Outlier => outlier,
    SerialStretch => serial_stretch,
    HotSpot => hot_spot,
    Growth => growth,
};

const OF_A_COMPARISON: &[(Rule, Check)] = rules! {
    UnreliableRecording => unreliable_recording,
    Regression => regression,
};

pub fn for_run(run: &Run) -> &'static [(Rule, Check)] {
    if run.is_comparison { OF_A_COMPARISON } else { OF_ONE_RUN }
}
