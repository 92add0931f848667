//! What a file's path or its first bytes say about it.

pub fn base_name(path: &str) -> &str {
    path.rsplit(['/', '\\']).next().unwrap_or(path)
}

/// Only a hint, for files that lie among a program's.
pub fn has_trace_extension(path: &str) -> bool {
    let path = path.trim_end_matches(".gz").trim_end_matches(".zst");
    [".json", ".pftrace", ".perfetto-trace", ".cpuprofile", ".pb", ".folded"]
        .iter()
        .any(|ending| path.ends_with(ending))
        && base_name(path) != "compile_commands.json"
}

pub fn is_binary(contents: &[u8]) -> bool {
    contents.starts_with(b"\x7fELF")
}
