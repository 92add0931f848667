//! The phrases that findings share.

use analysis::work::system::is_python_slice;
use api::{
    trace::{TrackId, base_name},
    units::count,
};
use model::{CodeLocation, FileRole, FrameId, FrameTable, StringId, Trace, as_path};

const MAX_NAME_LEN: usize = 56;

/// At most `max_len` characters.
pub fn shortened(text: &str, max_len: usize) -> String {
    match text.chars().nth(max_len) {
        None => text.into(),
        Some(_) => text.chars().take(max_len - 1).chain(['…']).collect(),
    }
}

/// A name from the trace, on one line and short enough for a title.
pub fn name(text: &str) -> String {
    let line = shortened(text, 1000)
        .split(|c: char| c.is_whitespace() || c.is_control())
        .filter(|word| !word.is_empty())
        .collect::<Vec<_>>()
        .join(" ");
    // Python's tracers add the file, and C++ has its parameters.
    let is_long = line.chars().count() > MAX_NAME_LEN;
    let bare = match line.find('(') {
        Some(at @ 1..)
            if line[..at].ends_with(' ') && is_python_slice(&line) || is_long && !line[..at].ends_with(['.', ':']) =>
        {
            line[..at].trim_end()
        }
        _ if is_long && !line.contains(' ') => base_name(&line),
        _ => &line,
    };
    if bare.is_empty() { "(no name)".into() } else { shortened(bare, MAX_NAME_LEN) }
}

pub fn percent(share: f64) -> String {
    format!("{:.0}%", 100.0 * share)
}

/// "once", "1,200 times".
pub fn times(number: u64) -> String {
    match number {
        1 => "once".into(),
        2 => "twice".into(),
        _ => format!("{} times", count(number)),
    }
}

/// The steps of a build all run one compiler, and are known by their files.
pub fn track_name(trace: &Trace, id: TrackId) -> String {
    match trace.file(id).metadata.role {
        FileRole::BuildStep if trace.is_merged() => name(trace.file_info(id.file).inner_name.trim_end_matches(".json")),
        _ => name(trace.track(id).map_or("", |track| &track.name)),
    }
}

/// What the threads of a pool have in common: "worker" for "worker:12".
pub fn pool_name(thread: &str) -> &str {
    thread.trim_end_matches(|c: char| c.is_ascii_digit() || " -_:#/".contains(c))
}

/// "indexer", "3 worker threads" or "3 threads".
pub fn threads(trace: &Trace, tracks: impl ExactSizeIterator<Item = TrackId> + Clone) -> String {
    let (number, mut names) = (tracks.len(), tracks.map(|id| track_name(trace, id)));
    let first = names.next().unwrap_or_default();
    let pool = pool_name(&first);
    if number == 1 {
        first
    } else if !matches!(pool, "" | "Thread") && names.all(|other| pool_name(&other) == pool) {
        format!("{number} {pool} threads")
    } else {
        format!("{number} threads")
    }
}

/// " in parse", or nothing.
pub fn with(preposition: &str, text: Option<&str>) -> String {
    text.map_or(String::new(), |text| format!(" {preposition} {}", name(text)))
}

/// "app.js:7".
pub fn place(frame_table: &FrameTable, file: StringId, line: u32) -> String {
    format!("{}:{line}", name(base_name(&as_path(frame_table.text(file)))))
}

/// A function without a name goes by where it is.
pub fn function_label(frame_table: &FrameTable, frame: FrameId) -> String {
    match (frame_table.name(frame), frame_table.location(frame)) {
        ("(anonymous)", CodeLocation { file, declared_at: (line @ 1.., _), .. }) if file != StringId::EMPTY => {
            format!("The code at {}", place(frame_table, file, line))
        }
        (name, _) => name.into(),
    }
}
