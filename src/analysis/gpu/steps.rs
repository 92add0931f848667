//! The iterations of a training loop, joined by their names across ranks.

use api::{
    gpu::{Ranks, Step, Usage},
    trace::{EventId, Interval, Operation},
};
use foldhash::HashMap;
use model::{Slice, TraceFile};
use store::InOrder;

use crate::walk::for_each_slice;

/// In time order. A device's tracks repeat them, as waits.
pub async fn steps_of(file: &TraceFile, number: u32) -> Vec<(EventId, Slice)> {
    let mut steps = Vec::new();
    for_each_slice(file, number, |id, slice| {
        let frame = file.frame_table.get(slice.frame);
        if frame.operation == Operation::Step && frame.activity.is_busy() {
            steps.push((id, slice));
        }
    })
    .await;
    steps.into_iter().in_order_by(|a, b| a.1.start.cmp(&b.1.start)).take(Ranks::MAX_STEPS).collect()
}

pub fn mean(all: &[Usage]) -> Option<Usage> {
    let mean = |of: &dyn Fn(&Usage) -> i64| {
        all.iter().map(|usage| i128::from(of(usage))).sum::<i128>().div_euclid(all.len() as i128) as i64
    };
    let worst_delay = |which: usize| all.iter().filter_map(|usage| Some(usage.launch_delay?[which])).max();
    Some(Usage {
        queue_depth: all.iter().map(|usage| usage.queue_depth).max()?,
        times: std::array::from_fn(|part| mean(&|usage| usage.times[part])),
        idle: std::array::from_fn(|cause| mean(&|usage| usage.idle[cause])),
        kernels: mean(&|usage| usage.kernels.into()) as u32,
        launch_delay: worst_delay(0).zip(worst_delay(1)).map(Into::into),
    })
}

/// By name: its time in the trace, and what each device did in it.
#[derive(Default)]
pub struct Steps<'a>(HashMap<&'a str, (Interval, Vec<Usage>)>);

impl<'a> Steps<'a> {
    pub fn add(&mut self, name: &'a str, interval: Interval, usages: impl Iterator<Item = Usage>) {
        let (all, list) = self.0.entry(name).or_insert((interval, Vec::new()));
        *all = all.joined(interval);
        list.extend(usages);
    }

    pub fn into_list(self) -> Vec<Step> {
        let steps = self.0.into_iter().map(|(name, (interval, usages))| Step {
            name: name.into(),
            interval,
            usage: mean(&usages),
        });
        steps.in_order_by(|a, b| (a.interval.start, &a.name).cmp(&(b.interval.start, &b.name))).collect()
    }
}
