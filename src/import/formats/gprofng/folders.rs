//! Tells apart the files that were given: experiments, the groups that list them, and binaries and sources.

use api::trace::{Diagnostic, base_name, has_trace_extension};
use foldhash::{HashMap, HashSet};
use itertools::Itertools;
use model::{Builder, DiagnosticKind, RecordingFile, common_suffix_len};
use store::InOrder;

use crate::reader::Files;

const MISSING_FILE: DiagnosticKind =
    DiagnosticKind::warning("missing-file", "Files of the experiment are missing or empty.");
const MISSING_MEMBER: DiagnosticKind =
    DiagnosticKind::warning("missing-experiment", "The group lists experiments that did not come with it.");
const UNLISTED: DiagnosticKind =
    DiagnosticKind::info("unlisted-experiment", "Experiments that the group does not list were skipped.");

const OTHER_TRACE: DiagnosticKind = DiagnosticKind::info(
    "beside-experiment",
    "Files beside an experiment in its archive were not opened. To merge them, unpack it and drop the folder.",
);

pub const EXPERIMENT_GROUP: &[u8] = b"#analyzer experiment group";

/// The files of an experiment that are read. An export holds no others.
const DATA_FILES: [&str; 10] = [
    "log.xml",
    "map.xml",
    "data.frameinfo",
    "jclasses",
    "overview",
    "profile",
    "hwcounters",
    "synctrace",
    "heaptrace",
    "iotrace",
];

pub type Contents<'a> = HashMap<&'a str, &'a [u8]>;

pub struct Folder<'a> {
    /// It is empty or ends in a slash.
    pub path: &'a str,
    files: &'a Contents<'a>,
}

impl<'a> Folder<'a> {
    pub fn get(&self, name: &str) -> Option<&'a [u8]> {
        debug_assert!(DATA_FILES.contains(&name));
        self.files.get(&*format!("{}{name}", self.path)).copied()
    }

    pub fn data_files(&self) -> impl Iterator<Item = RecordingFile> {
        DATA_FILES.into_iter().filter_map(|name| {
            Some(RecordingFile { path: format!("{}{name}", self.path), size: self.get(name)?.len() as u64 })
        })
    }

    pub fn needed(&self, name: &str, builder: &mut Builder) -> &'a [u8] {
        self.get(name).filter(|bytes| !bytes.is_empty() || !name.ends_with(".xml")).unwrap_or_else(|| {
            builder.diagnostics.add(&MISSING_FILE, Diagnostic::NO_OFFSET, &format!("{}{name}", self.path));
            &[]
        })
    }

    /// The folder of the process that it descends from, and its lineage, such as `_f2_x1`.
    pub fn ancestry(&self) -> (&'a str, &'a str) {
        let name = base_name(self.path.trim_end_matches('/'));
        match self.path.trim_end_matches('/').strip_suffix(name).filter(|_| name.starts_with('_')) {
            Some(founder) if self.files.contains_key(&*format!("{founder}log.xml")) => {
                (founder, name.trim_end_matches(".er"))
            }
            _ => (self.path, ""),
        }
    }
}

fn folder_of(path: &str) -> &str {
    &path[..path.len() - base_name(path).len()]
}

/// In the order of their paths or, if there are groups, those that they list, in that order.
pub fn experiments<'a>(files: &'a Contents<'a>, builder: &mut Builder) -> Vec<Folder<'a>> {
    let paths = files.keys().copied().in_order_by(|a, b| folder_of(a).cmp(folder_of(b)).then(a.cmp(b))).collect_vec();
    let logs = paths.iter().filter(|path| base_name(path) == "log.xml");
    let mut rest: Vec<_> = logs.map(|log| Folder { path: folder_of(log), files }).collect();
    let groups = paths.iter().filter(|&path| files[path].starts_with(EXPERIMENT_GROUP));
    let mut listed = Vec::new();
    for (group, text) in groups.map(|path| (path, String::from_utf8_lossy(files[path]))) {
        builder.files.recording.push(RecordingFile { path: (*group).into(), size: files[group].len() as u64 });
        let members = text.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with('#'));
        let path_of =
            |member: &str| format!("{}{}/", folder_of(group), member.trim_start_matches("./").trim_end_matches('/'));
        let exact: HashSet<_> = members.clone().map(path_of).collect();
        for (member, path) in members.map(|member| (member, path_of(member))) {
            // A member may be named by where it once was, but does not take the place of another.
            let is_free = |folder: &&Folder| !exact.contains(folder.path);
            let own = rest.iter().chain(&listed).filter(|folder| folder.path == path);
            let fit = |folder: &&Folder| (common_suffix_len(folder.path, &path), usize::MAX - folder.path.len());
            match own
                .chain(rest.iter().filter(is_free))
                .max_by_key(fit)
                .filter(|folder| fit(folder).0 > 1)
                .map(|folder| folder.path)
            {
                Some(found) => listed.extend(rest.extract_if(.., |folder| folder.path.starts_with(found))),
                None => builder.diagnostics.add(&MISSING_MEMBER, Diagnostic::NO_OFFSET, member),
            }
        }
    }
    if listed.is_empty() {
        return rest;
    }
    for folder in rest.iter().filter(|folder| folder.ancestry().0 == folder.path) {
        builder.diagnostics.add(&UNLISTED, Diagnostic::NO_OFFSET, folder.path);
    }
    listed
}

/// Keeps all that is not an experiment's own data.
pub fn keep_program_files(all: &Files, builder: &mut Builder) {
    let folders: HashSet<_> =
        all.iter().filter(|(path, _)| base_name(path) == "log.xml").map(|(path, _)| folder_of(path)).collect();
    let others = all.iter().filter(|(path, _)| !folders.contains(folder_of(path)));
    for (path, _) in others.clone().filter(|(path, _)| has_trace_extension(path)) {
        builder.diagnostics.add(&OTHER_TRACE, Diagnostic::NO_OFFSET, path);
    }
    builder.files.add(others.map(|(path, bytes)| (path.clone(), (**bytes).into())));
    builder.files.name_of_copy = Some(archived_name);
}

/// The name of the copy that gprofng keeps of a file: its own, and a CRC of its folder's.
fn archived_name(path: &str) -> String {
    const DIGITS: &[u8; 64] = b"0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ-_";
    let folder = Some(folder_of(path)).filter(|folder| !folder.is_empty()).unwrap_or("./");
    let shift = |crc: u64, _| crc << 1 ^ if crc >> 63 == 1 { 0x807 } else { 0 };
    let crc = folder.bytes().fold(0, |crc, byte| (0..8).fold(crc ^ u64::from(byte) << 56, shift));
    let digits: String = (0..11).map(|place| char::from(DIGITS[(crc >> (6 * place)) as usize & 63])).collect();
    format!("{}_{digits}", base_name(path))
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_copy_is_named_for_its_folder() {
        assert_eq!(super::archived_name("/usr/lib/x86_64-linux-gnu/libc.so.6"), "libc.so.6_dnWuQRcLhw9");
    }
}
