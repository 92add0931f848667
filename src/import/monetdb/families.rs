//! The category and the colour of each operator. They never change, so that pictures can be compared.

use crate::model::{Activity, Builder, Color, FrameId};

const ENCLOSING: &str = "enclosing";

fn family(operator: &str) -> (&'static str, Color) {
    let (module, function) = operator.split_once('.').unwrap_or((operator, ""));
    let has = |words: &[&str]| words.iter().any(|word| function.to_ascii_lowercase().contains(word));
    match module {
        "sql" if has(&["projectdelta"]) => ("projection", Color::TEAL),
        "sql" | "sqlcatalog" | "querylog" => ("sql", Color::TAN.light()),
        "language" => ("language", Color::LIGHT_GREY),
        "mat" => ("mat", Color::RED),
        "group" => ("group", Color::PURPLE),
        "aggr" => ("aggregate", Color::OLIVE),
        "bat" => ("bat", Color::ORANGE),
        _ if has(&["projection", "fetchjoin", "joinpath"]) => ("projection", Color::TEAL),
        _ if has(&["join", "crossproduct", "intersect", "difference"]) => ("join", Color::BLUE),
        _ if has(&["select"]) => ("selection", Color::GREEN),
        "algebra" if has(&["sort", "firstn", "slice"]) => ("sort", Color::YELLOW),
        "algebra" => ("algebra", Color::BLUE.light()),
        "calc" | "mmath" | "mtime" | "str" | "mkey" => ("calculation", Color::PINK.light()),
        _ if module.starts_with("bat") => ("calculation", Color::PINK.light()),
        _ => ("other", Color::VIOLET.light()),
    }
}

pub fn frame(name: &str, category: &str, color: Color, activity: Activity, builder: &mut Builder) -> FrameId {
    let frame = builder.frame_table.named(name, category, Some(color));
    if activity != Activity::Work {
        builder.frame_table.set_activity(frame, activity);
    }
    frame
}

pub fn of_operator(operator: &str, builder: &mut Builder) -> FrameId {
    if operator == "language.dataflow" || operator.starts_with("user.") {
        return frame(operator, ENCLOSING, Color::LIGHT_GREY, Activity::Waiting, builder);
    }
    let (category, color) = family(operator);
    frame(operator, category, color, Activity::Work, builder)
}

pub fn of_bracket(function: &str, builder: &mut Builder) -> FrameId {
    frame(format!("function {function}").trim_end(), ENCLOSING, Color::LIGHT_GREY, Activity::Enclosing, builder)
}

pub fn is_compiling(phase: &str) -> bool {
    !phase.starts_with("session") && !phase.starts_with("trans")
}

pub fn of_phase(phase: &str, builder: &mut Builder) -> FrameId {
    let (category, color) =
        if is_compiling(phase) { ("compile", Color::VIOLET) } else { ("session", Color::DARK_GREY) };
    // The end of a session lasts as long as the session did.
    let activity = if phase.starts_with("session") { Activity::Enclosing } else { Activity::Overhead };
    frame(phase, category, color, activity, builder)
}
