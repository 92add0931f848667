//! A module for each rule, and the one list of them. docs/findings.md has their thresholds.

mod blocking_call;
mod cpu_contention;
mod exposed_transfer;
mod forced_layout;
mod growth;
mod hot_spot;
mod idle_device;
mod launch_bound;
mod lock_contention;
mod long_task;
mod outlier;
mod regression;
mod repeated_calls;
mod repeated_work;
mod runtime_pauses;
mod serial_calls;
mod serial_stretch;
mod straggler;
mod unreliable_recording;

use std::pin::Pin;

use api::{findings::Rule, trace::Operation};

use super::{draft::Outcome, run::Run};
use crate::findings::draft::Skipped;

type Check = for<'r> fn(&'r Run) -> Pin<Box<dyn Future<Output = Outcome> + 'r>>;

#[derive(Clone, Copy)]
pub struct RuleList(&'static [(Rule, Check)]);

macro_rules! rules {
    ($($rule:ident => $module:ident,)*) => {
        &[$((Rule::$rule, |run| Box::pin($module::check(run))),)*]
    };
}

/// The more specific first: where two describe the same time, the earlier is shown.
const OF_ONE_RUN: &[(Rule, Check)] = rules! {
    UnreliableRecording => unreliable_recording,
    ForcedLayout => forced_layout,
    LockContention => lock_contention,
    BlockingCall => blocking_call,
    CpuContention => cpu_contention,
    RuntimePauses => runtime_pauses,
    LongTask => long_task,
    RepeatedWork => repeated_work,
    Outlier => outlier,
    SerialStretch => serial_stretch,
    HotSpot => hot_spot,
    Growth => growth,
};

/// For calls to devices, to other ranks and to servers. They go after the first of the above.
pub const RULES_OF_CALLS: RuleList = RuleList(rules! {
    Straggler => straggler,
    ExposedTransfer => exposed_transfer,
    LaunchBound => launch_bound,
    IdleDevice => idle_device,
    RepeatedCalls => repeated_calls,
    SerialCalls => serial_calls,
});

const OF_A_COMPARISON: &[(Rule, Check)] = rules! {
    UnreliableRecording => unreliable_recording,
    Regression => regression,
};

pub async fn for_run(run: &Run<'_>) -> Vec<(Rule, Check)> {
    if run.is_comparison {
        return OF_A_COMPARISON.into();
    }

    let has_calls =
        run.has_devices() || run.trace.own_files().any(|(id, _)| run.has_operation(id, Operation::is_remote));
    let of_calls = match has_calls {
        true if let Ok(RuleList(rules)) = (run.context.lazy_code.rules_of_calls)().await => rules,
        true => &[(Rule::RepeatedCalls, NOT_LOADED), (Rule::IdleDevice, NOT_LOADED)],
        false => &[],
    };
    [&OF_ONE_RUN[..1], of_calls, &OF_ONE_RUN[1..]].concat()
}

const NOT_LOADED: Check = |_| Box::pin(async { Err(Skipped::Needs("Its code could not be downloaded.")) });
