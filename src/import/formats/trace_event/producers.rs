//! What the slices of well-known writers mean: which only sum others up or wait, and which are a GPU's.

use api::trace::Operation;
use foldhash::HashMap;
use model::{Activity, Builder, FileRole, GpuOpKind};
use store::for_each;

/// `source` is there only if types.json came with the trace.
pub const TSC_NAME_ARGS: &[(&str, &str)] = &[
    ("findSourceFile", "fileName"),
    ("structuredTypeRelatedTo", "source"),
    ("getVariancesWorker", "type"),
    ("", "path"),
];

fn gpu_op(category: &str, name: &str) -> GpuOpKind {
    match category {
        "kernel" | "Kernel" if name.starts_with("nccl") || name.starts_with("rccl") => GpuOpKind::Collective,
        "kernel" | "Kernel" => GpuOpKind::Compute,
        "gpu_memcpy" | "gpu_memset" | "Memcpy" | "Memset" => GpuOpKind::Copy,
        "user_annotation" | "cpu_op" if name.starts_with("gloo:") => GpuOpKind::HostCollective,
        "cuda_runtime" | "cuda_driver" | "Runtime" if name.contains("Synchronize") => GpuOpKind::DeviceSync,
        _ => GpuOpKind::Other,
    }
}

fn is_launch(name: &str) -> bool {
    ["Launch", "Memcpy", "Memset"].iter().any(|word| name.contains(word))
}

/// Before PyTorch 1.10, a node of the backward pass has no slice of the engine's around it.
fn is_autograd_task(name: &str) -> bool {
    name.starts_with("autograd::engine::evaluate_function")
        || name.starts_with("torch::autograd::")
        || name.trim_end_matches(|last: char| last.is_ascii_digit()).ends_with("Backward")
}

pub fn mark(Builder { frame_table, metadata, stated_activities, .. }: &mut Builder) {
    let stated: HashMap<_, _> =
        stated_activities.iter().map(|([category, name], activity)| ((&**category, &**name), *activity)).collect();
    let (mut totals, mut compilations, mut is_clang) = (Vec::new(), Vec::new(), false);
    for_each(frame_table.ids(), |id| {
        let (category, name) = (frame_table.text(frame_table.get(id).category), frame_table.name(id));
        // A frame of an operating system has the category of a GPU's kernel.
        let gpu_op_kind =
            if frame_table.location(id) == Default::default() { gpu_op(category, name) } else { GpuOpKind::Other };
        let stated = stated.get(&(category, name)).copied();
        match (category, name) {
            // Bazel's.
            ("critical path component", _) => frame_table.set_activity(id, Activity::Enclosing),
            ("skyframe evaluator", _) => frame_table.set_activity(id, Activity::Waiting),
            ("Trace", name) if name.starts_with("PyTorch Profiler") => {
                frame_table.set_activity(id, Activity::Enclosing)
            }
            // Kineto repeats the host's synchronizations and annotations on the GPU's tracks.
            ("cuda_sync" | "gpu_user_annotation", _) => frame_table.set_activity(id, Activity::Blocked),
            _ if gpu_op_kind == GpuOpKind::DeviceSync => {
                frame_table.set_activity(id, Activity::Blocked);
                frame_table.set_gpu_op(id, gpu_op_kind);
            }
            ("cuda_runtime" | "cuda_driver" | "Runtime", name) if is_launch(name) => {
                frame_table.set_operation(id, Operation::Launch)
            }
            ("program" | "check", "createProgram" | "checkSourceFile") => {
                metadata.display_names.name_args = TSC_NAME_ARGS
            }
            ("cpu_op" | "Operator", name) if is_autograd_task(name) => {
                frame_table.set_activity(id, Activity::Delegated)
            }
            ("" | "Source", "Source") | ("", "InstantiateClass" | "InstantiateFunction") => compilations.push(id),
            ("", name) if name.starts_with("Total ") => {
                is_clang |= name == "Total ExecuteCompiler";
                totals.push(id);
            }
            _ => frame_table.set_gpu_op(id, gpu_op_kind),
        }
        if let Some(activity) = stated.filter(|_| frame_table.get(id).activity == Activity::Work) {
            frame_table.set_activity(id, activity);
        }
    });
    if is_clang {
        totals.into_iter().for_each(|id| frame_table.set_activity(id, Activity::Enclosing));
        compilations.into_iter().for_each(|id| frame_table.set_operation(id, Operation::Compile));
        metadata.display_names.key_args = &["detail"];
        metadata.display_names.name_args = &[("", "detail")];
        metadata.role = FileRole::BuildStep;
    }
}
