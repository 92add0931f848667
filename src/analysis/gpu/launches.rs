//! Joins each kernel and copy to the call that launched it: by a flow, or else by their correlation id.

use std::rc::Rc;

use api::trace::{EventId, Interval, Operation};
use foldhash::HashMap;
use model::{GpuOpKind, Slice, TraceFile};
use store::YieldBudget;

use crate::{
    batches::for_each_paced,
    cache::cached,
    context::Context,
    expr::{
        arg_column::{ArgColumn, ArgPath},
        cached_columns::arg_columns,
        value::Value,
    },
    walk::for_each_slice,
};

const CORRELATION: &str = "correlation";

/// Its times are on its file's clock.
#[derive(Clone, Copy)]
pub struct DeviceOp {
    pub id: EventId,
    pub kind: GpuOpKind,
    pub interval: Interval,
    pub launch: Option<(EventId, Interval)>,
}

impl DeviceOp {
    /// From when it waited for the device. Work often starts before its launch has returned.
    pub fn queued_at(&self) -> Option<i64> {
        self.launch.map(|(_, call)| call.end.min(self.interval.start))
    }
}

/// The launch of a CUDA graph shares its id with all of its kernels.
async fn link_by_correlation(file: &TraceFile, number: u32, ids: &ArgColumn, ops: &mut [DeviceOp]) {
    let id_of = |slice: &Slice| {
        if let Value::Integer(id @ 1..) = ids.get([slice.args, slice.end_args]) { Some(id as u64) } else { None }
    };
    let mut launches = HashMap::default();
    for_each_slice(file, number, |event, slice| {
        if file.frame_table.get(slice.frame).operation == Operation::Launch {
            launches.extend(id_of(&slice).map(|id| (id, (event, slice.interval()))));
        }
    })
    .await;
    for_each_paced(0..ops.len(), 8, &mut YieldBudget::default(), |place| {
        let op = &mut ops[place];
        op.launch = op.launch.or_else(|| launches.get(&id_of(&file.slice(op.id))?).copied());
    })
    .await;
}

async fn device_ops(context: &Context, number: u32) -> Vec<DeviceOp> {
    let (file, mut ops) = (context.trace.file_at(number), Vec::new());
    let kind_of = |slice: &Slice| file.frame_table.get(slice.frame).gpu_op;
    for_each_slice(file, number, |id, slice| {
        if kind_of(&slice).is_on_device() {
            ops.push(DeviceOp { id, kind: kind_of(&slice), interval: slice.interval(), launch: None });
        }
    })
    .await;
    for_each_paced(0..file.flows.count(), 16, &mut YieldBudget::default(), |index| {
        let flow = file.flows.at(index);
        if let Ok(place) = ops.binary_search_by_key(&flow.to(number), |op| op.id)
            && file.tracks[flow.from_track as usize].has_own_slices()
            && let call = file.slice(flow.from(number))
            && !kind_of(&call).is_on_device()
        {
            ops[place].launch = Some((flow.from(number), call.interval()));
        }
    })
    .await;
    // Reading the ids is slow, and the first kernels of a stream may have been launched before the recording began.
    let is_linked = |stream: &[DeviceOp]| {
        let first = stream.iter().position(|op| op.launch.is_some());
        first.is_some_and(|first| stream[first..].iter().all(|op| op.launch.is_some()))
    };
    let path = ArgPath { keys: vec![CORRELATION.into()], refinement: None };
    if !ops.chunk_by(|a, b| (a.id.track, a.id.row) == (b.id.track, b.id.row)).all(is_linked)
        && let Ok(columns) = arg_columns(context, number, &[path]).await
    {
        link_by_correlation(file, number, &columns[0], &mut ops).await;
    }
    ops
}

cached!(DeviceOps: u32 => Vec<DeviceOp>, |trace| trace.files().count());

/// In the order of their ids.
pub async fn cached_device_ops(context: &Context, file: u32) -> Rc<Vec<DeviceOp>> {
    context.cache::<DeviceOps>().get(&file, Box::pin(device_ops(context, file))).await
}
