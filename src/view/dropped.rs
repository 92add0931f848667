//! Sorts the files that a user drops by their paths: traces, recordings that are folders, and a program's own files.

use api::trace::{KERNEL_SYMBOLS, RecordingFolders, has_ending, has_trace_extension, is_source_file, is_within};

/// Of what else a build leaves in its folder.
const BUILT_ENDINGS: &str = "o obj a lib so dll d pch gch pcm cmake make pyc class jar map debug";

/// Whether its name says that it explains a trace: a source file, a source map, debug information or a list of symbols.
pub fn is_program_file(name: &str) -> bool {
    is_source_file(name) || has_ending(name, "map debug dbg") || name.contains(KERNEL_SYMBOLS)
}

/// Whether only its first bytes can tell that it is a binary. Looking takes over a millisecond, so the many files of
/// a folder are not looked into.
pub fn needs_a_look(path: &str) -> bool {
    !path.contains('/') && !has_trace_extension(path) && !is_source_file(path)
}

/// Files that are opened as one archive.
#[derive(Debug, PartialEq)]
pub struct Recording {
    pub name: String,
    pub files: Vec<usize>,
}

/// Files are indexes into the paths. One from a folder may be both a trace and a program's file.
#[derive(Debug, Default, PartialEq)]
pub struct SortedFiles {
    pub recordings: Vec<Recording>,
    pub traces: Vec<usize>,
    pub program_files: Vec<usize>,
}

/// `is_binary` is asked only about files that [`needs_a_look`]. Each recording is a trace of its own, unless a group lists them.
pub fn sort_paths(paths: &[&str], is_binary: impl Fn(usize) -> bool) -> SortedFiles {
    let RecordingFolders { folders, is_grouped } = RecordingFolders::among(paths);
    let is_outside = |path: &str| !folders.iter().any(|folder| is_within(path, folder));
    // A lone recording takes the program's files along.
    let is_alone = is_grouped || folders.len() == 1;
    let recording = |&folder: &&str| {
        let is_own =
            |path: &str| is_within(path, folder) || is_alone && !(is_outside(path) && has_trace_extension(path));
        let name = if is_alone { folder.split('/').next().unwrap_or(folder) } else { folder };
        Recording { name: name.into(), files: (0..paths.len()).filter(|&index| is_own(paths[index])).collect() }
    };
    let recordings = folders.iter().take(if is_grouped { 1 } else { folders.len() }).map(recording).collect();
    let mut sorted = SortedFiles { recordings, ..SortedFiles::default() };
    for (index, &path) in paths.iter().enumerate().filter(|(_, path)| is_outside(path)) {
        let is_from_folder = path.contains('/');
        let may_be_trace = if is_from_folder {
            (folders.is_empty() || has_trace_extension(path))
                && !is_source_file(path)
                && !has_ending(path, BUILT_ENDINGS)
                && !path.contains("/.git/")
        } else {
            !(is_grouped || is_source_file(path) || needs_a_look(path) && is_binary(index))
        };
        sorted.traces.extend(may_be_trace.then_some(index));
        sorted.program_files.extend((!is_alone && (is_from_folder || !may_be_trace)).then_some(index));
    }
    sorted
}
