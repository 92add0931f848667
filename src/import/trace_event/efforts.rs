//! The slices that well-known writers use for summaries and for waiting, and that are no busy time.

use crate::{
    model::{Effort, Labels},
    store::for_each,
};

pub fn mark(labels: &mut Labels) {
    let (mut found, mut totals, mut is_clang) = (Vec::new(), Vec::new(), false);
    for_each(labels.ids(), |id| match (labels.text(labels.get(id).category), labels.name(id)) {
        // Bazel's.
        ("critical path component", _) => found.push((id, Effort::Enclosing)),
        ("skyframe evaluator", _) => found.push((id, Effort::Waiting)),
        ("Trace", name) if name.starts_with("PyTorch Profiler") => found.push((id, Effort::Enclosing)),
        ("", name) if name.starts_with("Total ") => {
            is_clang |= name == "Total ExecuteCompiler";
            totals.push((id, Effort::Enclosing));
        }
        _ => {}
    });
    found.extend(totals.into_iter().filter(|_| is_clang));
    found.into_iter().for_each(|(id, effort)| labels.set_effort(id, effort));
}
