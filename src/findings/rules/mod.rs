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

use analysis::context::Load;
use api::{findings::Rule, trace::Operation};

use super::{draft::Outcome, run::Run};
use crate::draft::Skipped;

type Check = for<'r> fn(&'r Run) -> Pin<Box<dyn Future<Output = Outcome> + 'r>>;

type RuleList = &'static [(Rule, Check)];

macro_rules! rules {
    ($($rule:ident => $module:ident,)*) => {
        &[$((Rule::$rule, |run| Box::pin($module::check(run))),)*]
    };
}

/// The more specific first: where two describe the same time, the earlier is shown.
const OF_ONE_RUN: RuleList = rules! {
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

/// The rules that a plain trace of one run has no use for, so that a host may fetch their code on first use.
#[derive(Clone, Copy)]
pub struct LazyRules {
    /// For calls to devices, to other ranks and to servers. They go after the first of the above.
    of_calls: RuleList,
    of_comparison: RuleList,
}

#[inline(never)]
pub fn lazy_rules() -> LazyRules {
    LazyRules {
        of_calls: rules! {
            Straggler => straggler,
            ExposedTransfer => exposed_transfer,
            LaunchBound => launch_bound,
            IdleDevice => idle_device,
            RepeatedCalls => repeated_calls,
            SerialCalls => serial_calls,
        },
        of_comparison: rules! { Regression => regression, },
    }
}

const NOT_LOADED: Check = |_| Box::pin(async { Err(Skipped::Needs("Its code could not be downloaded.")) });
const UNAVAILABLE: LazyRules = LazyRules {
    of_calls: &[(Rule::RepeatedCalls, NOT_LOADED), (Rule::IdleDevice, NOT_LOADED)],
    of_comparison: &[(Rule::Regression, NOT_LOADED)],
};

pub async fn for_run(run: &Run<'_>, lazy_rules: Load<LazyRules>) -> Vec<(Rule, Check)> {
    let (first, others) = OF_ONE_RUN.split_at(1);
    let load = async || lazy_rules().await.unwrap_or(UNAVAILABLE);
    if run.is_comparison {
        [first, load().await.of_comparison].concat()
    } else if run.has_devices() || run.trace.own_files().any(|(id, _)| run.has_operation(id, Operation::is_remote)) {
        [first, load().await.of_calls, others].concat()
    } else {
        OF_ONE_RUN.into()
    }
}
