//! What the slices of well-known writers mean: which only sum others up or wait, and which are a GPU's.

use foldhash::HashMap;

use crate::{
    model::{Breakdown, Builder, Duty, Effort},
    store::for_each,
};

/// Title, filter, grouping, and the title of its chains.
const OF_CLANG: [[&str; 4]; 5] = [
    ["Headers", r#"name == "Source""#, "path(args.detail)", "Include chains"],
    ["Templates", r#"name ~ "^Instantiate(Class|Function)$""#, "args.detail", "Instantiated from"],
    ["Functions", r#"name ~ "^(OptFunction|PassManager<(llvm::)?Function>)$""#, "demangled(args.detail)", ""],
    ["Files", r#"name == "ExecuteCompiler""#, "trace", ""],
    ["Phases", r#"name != "Source""#, "name", ""],
];

fn duty(category: &str, name: &str) -> Duty {
    match category {
        "kernel" | "Kernel" if name.starts_with("nccl") || name.starts_with("rccl") => Duty::Collective,
        "kernel" | "Kernel" => Duty::Compute,
        "gpu_memcpy" | "gpu_memset" | "Memcpy" | "Memset" => Duty::Copy,
        "user_annotation" | "cpu_op" if name.starts_with("gloo:") => Duty::HostCollective,
        "cuda_runtime" | "cuda_driver" | "Runtime" if name.contains("Synchronize") => Duty::DeviceSync,
        _ => Duty::Other,
    }
}

/// Before PyTorch 1.10, a node of the backward pass has no slice of the engine's around it.
fn is_autograd_task(name: &str) -> bool {
    name.starts_with("autograd::engine::evaluate_function")
        || name.starts_with("torch::autograd::")
        || name.trim_end_matches(|last: char| last.is_ascii_digit()).ends_with("Backward")
}

pub fn mark(Builder { labels, particulars, stated_efforts, .. }: &mut Builder) {
    let stated: HashMap<_, _> =
        stated_efforts.iter().map(|([category, name], effort)| ((&**category, &**name), *effort)).collect();
    let (mut totals, mut is_clang) = (Vec::new(), false);
    for_each(labels.ids(), |id| {
        let (category, name) = (labels.text(labels.get(id).category), labels.name(id));
        // A frame of an operating system has the category of a GPU's kernel.
        let duty = if labels.site(id) == Default::default() { duty(category, name) } else { Duty::Other };
        let stated = stated.get(&(category, name)).copied();
        match (category, name) {
            // Bazel's.
            ("critical path component", _) => labels.set_effort(id, Effort::Enclosing),
            ("skyframe evaluator", _) => labels.set_effort(id, Effort::Waiting),
            ("Trace", name) if name.starts_with("PyTorch Profiler") => labels.set_effort(id, Effort::Enclosing),
            // Kineto repeats the host's synchronizations and annotations on the GPU's tracks.
            ("cuda_sync" | "gpu_user_annotation", _) => labels.set_effort(id, Effort::Blocked),
            _ if duty == Duty::DeviceSync => {
                labels.set_effort(id, Effort::Blocked);
                labels.set_duty(id, duty);
            }
            ("cpu_op" | "Operator", name) if is_autograd_task(name) => labels.set_effort(id, Effort::Delegated),
            ("", name) if name.starts_with("Total ") => {
                is_clang |= name == "Total ExecuteCompiler";
                totals.push(id);
            }
            _ => labels.set_duty(id, duty),
        }
        if let Some(effort) = stated.filter(|_| labels.get(id).effort == Effort::Work) {
            labels.set_effort(id, effort);
        }
    });
    if is_clang {
        totals.into_iter().for_each(|id| labels.set_effort(id, Effort::Enclosing));
        particulars.terms.gist = &["detail"];
        particulars.breakdowns.extend(OF_CLANG.iter().map(|[title, filter, by, chains]| Breakdown {
            title: (*title).into(),
            filter: (*filter).into(),
            by: (*by).into(),
            chains_title: (*chains).into(),
        }));
    }
}
