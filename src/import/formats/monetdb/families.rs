//! The category of each operator.

use model::{Activity, Builder, Category, FrameId};

fn family(operator: &str) -> Category {
    let (module, function) = operator.split_once('.').unwrap_or((operator, ""));
    let has = |words: &[&str]| words.iter().any(|word| function.to_ascii_lowercase().contains(word));
    match module {
        "sql" if has(&["projectdelta"]) => Category::PROJECTION,
        "sql" | "sqlcatalog" | "querylog" => Category::SQL,
        "language" => Category::CONTROL,
        "mat" => Category::PARTITIONS,
        "group" => Category::GROUP,
        "aggr" => Category::AGGREGATE,
        "bat" => Category::COLUMNS,
        _ if has(&["projection", "fetchjoin", "joinpath"]) => Category::PROJECTION,
        _ if has(&["join", "crossproduct", "intersect", "difference"]) => Category::JOIN,
        _ if has(&["select"]) => Category::SELECTION,
        "algebra" if has(&["sort", "firstn", "slice"]) => Category::SORT,
        "algebra" => Category::ALGEBRA,
        "calc" | "mmath" | "mtime" | "str" | "mkey" => Category::CALCULATION,
        _ if module.starts_with("bat") => Category::CALCULATION,
        _ => Category::OTHER_OPERATOR,
    }
}

pub fn frame(name: &str, category: Category, activity: Activity, builder: &mut Builder) -> FrameId {
    let frame = builder.frame_table.in_category(name, category);
    if activity != Activity::Work {
        builder.frame_table.set_activity(frame, activity);
    }
    frame
}

pub fn of_operator(operator: &str, builder: &mut Builder) -> FrameId {
    if operator == "language.dataflow" || operator.starts_with("user.") {
        return frame(operator, Category::ENCLOSING, Activity::Waiting, builder);
    }
    frame(operator, family(operator), Activity::Work, builder)
}

pub fn of_bracket(function: &str, builder: &mut Builder) -> FrameId {
    frame(format!("function {function}").trim_end(), Category::ENCLOSING, Activity::Enclosing, builder)
}

pub fn is_compiling(phase: &str) -> bool {
    !phase.starts_with("session") && !phase.starts_with("trans")
}

pub fn of_phase(phase: &str, builder: &mut Builder) -> FrameId {
    let category = if is_compiling(phase) { Category::QUERY_COMPILE } else { Category::SESSION };
    // The end of a session lasts as long as the session did.
    let activity = if phase.starts_with("session") { Activity::Enclosing } else { Activity::Overhead };
    frame(phase, category, activity, builder)
}
