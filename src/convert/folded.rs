//! Folded stacks: a line for each stack, with its frames from the root and then its value.

use std::io::{self, BufWriter, Write};

use analysis::aggregate::call_tree::CallTree;
use store::YieldBudget;

use crate::integer;

/// The format has no escapes.
fn frame(name: &str) -> String {
    let name = name.replace(';', ":").replace(char::is_control, " ");
    if name.trim().is_empty() { "(no name)".into() } else { name }
}

pub async fn write(call_tree: &CallTree, file: &mut dyn Write) -> io::Result<()> {
    let frames: Vec<_> = call_tree.keys.ids().map(|key| frame(call_tree.keys.name(key))).collect();
    let (mut file, mut budget) = (BufWriter::with_capacity(1 << 20, file), YieldBudget::default());
    for stack in call_tree.leaves() {
        let value = integer(&call_tree.metric_set.list[0], call_tree.own(stack));
        if value != 0 {
            let mut line: Vec<_> = call_tree.tree.unwind(stack).map(|(_, key)| &*frames[key.index()]).collect();
            line.reverse();
            writeln!(file, "{} {value}", line.join(";"))?;
            budget.after(8 * line.len()).await;
        }
    }
    file.flush()
}
