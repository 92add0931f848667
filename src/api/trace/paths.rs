//! What a file's path or its first bytes say about it.

use std::cmp::Ordering;

/// As people sort: ignoring case, and with "worker 2" before "worker 10".
pub fn compare_names(a: &str, b: &str) -> Ordering {
    fn chunks(name: &str) -> impl Iterator<Item = (u8, usize, &[u8])> {
        name.as_bytes().chunk_by(|a, b| a.is_ascii_digit() && b.is_ascii_digit()).map(|chunk| {
            if chunk[0].is_ascii_digit() {
                (b'0', chunk.len(), chunk)
            } else {
                (chunk[0].to_ascii_lowercase(), 0, &[][..])
            }
        })
    }
    chunks(a).cmp(chunks(b)).then_with(|| a.cmp(b))
}

pub fn base_name(path: &str) -> &str {
    path.rsplit(['/', '\\']).next().unwrap_or(path)
}

/// Only a hint, for files that lie among a program's.
pub fn has_trace_extension(path: &str) -> bool {
    let path = path.trim_end_matches(".gz").trim_end_matches(".zst");
    [".json", ".pftrace", ".perfetto-trace", ".cpuprofile", ".pb", ".folded", ".jfr", ".prof", ".trace", "perf.data"]
        .iter()
        .any(|ending| path.ends_with(ending))
        && base_name(path) != "compile_commands.json"
}

/// The name of a copy of /proc/kallsyms.
pub const KERNEL_SYMBOLS: &str = "kallsyms";

/// Whether it is named as the list of a JIT compiler's functions is: perf-PID.map.
pub fn is_jit_map(name: &str) -> bool {
    name.starts_with("perf-") && name.ends_with(".map")
}

pub fn is_binary(contents: &[u8]) -> bool {
    contents.starts_with(b"\x7fELF")
}

pub fn is_within(path: &str, folder: &str) -> bool {
    path.strip_prefix(folder).is_some_and(|rest| rest.starts_with('/'))
}

/// The recordings that are folders, which today are gprofng's experiments. Each must reach the engine as one archive.
pub struct RecordingFolders<'a> {
    /// Without those that lie within another.
    pub folders: Vec<&'a str>,
    /// A file lists them, so that they are one recording.
    pub is_grouped: bool,
}

impl<'a> RecordingFolders<'a> {
    /// It goes by names alone, so that no file has to be read.
    pub fn among(paths: &[&'a str]) -> Self {
        const MAX_EXAMINED: usize = 1000;
        // Other programs write a log.xml too.
        let is_recording = |folder: &&str| {
            folder.ends_with(".er") || paths.iter().any(|path| path.strip_prefix(folder) == Some("/map.xml"))
        };
        let with_logs = paths.iter().filter_map(|path| path.strip_suffix("/log.xml"));
        let all: Vec<_> = with_logs.take(MAX_EXAMINED).filter(is_recording).collect();
        let folders: Vec<_> =
            all.iter().copied().filter(|folder| !all.iter().any(|outer| is_within(folder, outer))).collect();
        Self { is_grouped: !folders.is_empty() && paths.iter().any(|path| path.ends_with(".erg")), folders }
    }
}

/// Only a hint, since a trace may have any name.
const SOURCE_ENDINGS: &str =
    "c h cc cpp cxx hh hpp hxx inl rs go zig s f f90 m mm swift cs java kt scala py rb php lua js mjs cjs jsx ts tsx";

pub fn has_ending(name: &str, endings: &str) -> bool {
    name.rsplit_once('.').is_some_and(|(_, ending)| endings.split(' ').any(|known| known.eq_ignore_ascii_case(ending)))
}

pub fn is_source_file(name: &str) -> bool {
    has_ending(name, SOURCE_ENDINGS)
}
