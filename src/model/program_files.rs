//! Binaries and source files that came with a trace or after it, and which of them a path in the trace means.

use std::{borrow::Cow, rc::Rc};

use api::trace::{base_name, is_binary};
use foldhash::HashMap;
use itertools::Itertools;
use store::{InOrder, common_prefix};

use crate::{
    frames::CodeLocation,
    ids::{FrameId, StringId},
};

pub struct ProgramFile {
    /// With forward slashes.
    pub path: String,
    pub bytes: Rc<[u8]>,
    /// Zero if it came with the recording, and more for each batch of files that was added.
    batch: usize,
}

/// One of the files of a recording that is a folder.
#[derive(Clone)]
pub struct RecordingFile {
    pub path: String,
    pub size: u64,
}

#[derive(Clone, Default)]
pub struct ProgramFiles {
    /// If the trace was read from a folder, the files that it was read from.
    pub recording: Vec<RecordingFile>,
    /// Of the trace's own file, if that was found in an archive.
    pub size_in_archive: Option<u64>,
    /// By their base names.
    list: Vec<Rc<ProgramFile>>,
    batches: usize,
    /// What the recording's tool names its copy of the file at a path.
    pub name_of_copy: Option<fn(&str) -> String>,
    /// By the path of a binary, the build id that the recording gives it.
    pub build_ids: HashMap<String, Vec<u8>>,
    /// A symbol of the kernel, and its address during the recording.
    pub kernel_symbol: Option<(String, u64)>,
}

/// What source maps have changed in a file's frames.
#[derive(Default)]
pub struct AppliedSourceMaps {
    pub maps: Vec<Rc<ProgramFile>>,
    /// Each frame that was changed, with its name and its location as recorded.
    pub generated: Vec<(FrameId, StringId, CodeLocation)>,
}

/// Without `.`, and without `..` where a folder comes before it. Links are not followed, since they are not known.
pub fn normalize_path(path: &str) -> String {
    let mut names = Vec::new();
    for (place, name) in path.split(['/', '\\']).enumerate() {
        match name {
            ".." if names.pop_if(|last| !matches!(*last, "" | "..")).is_some() => {}
            "." => {}
            "" if place > 0 => {}
            _ => names.push(name),
        }
    }
    names.join("/")
}

/// Scripts are known by their addresses.
pub fn as_path(file: &str) -> Cow<'_, str> {
    match file.split_once("://") {
        Some((_, rest)) => {
            percent_encoding::percent_decode_str(rest.split(['?', '#']).next().unwrap_or(rest)).decode_utf8_lossy()
        }
        None => file.into(),
    }
}

/// How many names two paths end with in common.
pub fn common_suffix_len(a: &str, b: &str) -> usize {
    let names = |path| str::rsplit(path, ['/', '\\']).filter(|&name| name != ".");
    names(a).zip(names(b)).take_while(|(a, b)| a == b).count()
}

impl ProgramFiles {
    /// Every field is named, so that none can be forgotten.
    pub(super) fn is_empty(&self) -> bool {
        let Self { recording, size_in_archive, list, batches, name_of_copy, build_ids, kernel_symbol } = self;
        recording.len() + list.len() + batches + build_ids.len() == 0
            && matches!((size_in_archive, name_of_copy, kernel_symbol), (None, None, None))
    }

    pub fn add(&mut self, files: impl Iterator<Item = (String, Rc<[u8]>)>) {
        let batch = self.batches;
        self.batches += 1;
        self.list.extend(files.map(|(path, bytes)| Rc::new(ProgramFile { path, bytes, batch })));
        self.list = std::mem::take(&mut self.list)
            .into_iter()
            .in_order_by(|a, b| base_name(&a.path).cmp(base_name(&b.path)))
            .collect_vec();
    }

    /// Whether it lay in the recording's folder or archive, and was not added later.
    pub fn came_with_recording(&self, file: &ProgramFile) -> bool {
        file.batch == 0 && !self.recording.is_empty()
    }

    pub fn all(&self) -> &[Rc<ProgramFile>] {
        &self.list
    }

    pub fn named(&self, name: &str) -> &[Rc<ProgramFile>] {
        let rest = &self.list[self.list.partition_point(|file| base_name(&file.path) < name)..];
        &rest[..rest.partition_point(|file| base_name(&file.path) == name)]
    }

    /// Each with its likeness to `path`. Another recording's copy may be of another build, and so is none.
    fn candidates<'a>(&'a self, path: &str, folder: &str) -> impl Iterator<Item = (&'a Rc<ProgramFile>, usize)> {
        let copies = self.name_of_copy.map_or(&[][..], |name| self.named(&name(path)));
        let copies = copies.iter().filter(move |file| file.batch > 0 || file.path.starts_with(folder));
        let same_named =
            self.named(base_name(path)).iter().map(move |file| (file, common_suffix_len(&file.path, path)));
        copies.map(|file| (file, usize::MAX)).chain(same_named)
    }

    /// The recording's own copy is the one that ran. Failing that, one that is given later replaces a wrong one.
    pub fn binary(&self, path: &str, folder: &str) -> Option<&Rc<ProgramFile>> {
        let nearness = |file: &ProgramFile| common_prefix(file.path.as_bytes(), folder.as_bytes());
        let binaries = self.candidates(path, folder).filter(|&(file, _)| is_binary(&file.bytes));
        let rank = |&(file, likeness): &(&Rc<ProgramFile>, usize)| {
            let is_copy = likeness == usize::MAX;
            (is_copy && file.batch == 0, file.batch, is_copy, nearness(file), likeness)
        };
        Some(binaries.max_by_key(rank)?.0)
    }

    /// Also gives its likeness to `path`.
    pub fn source(&self, path: &str, folder: &str) -> Option<(&Rc<ProgramFile>, usize)> {
        let nearness = |file: &ProgramFile| common_prefix(file.path.as_bytes(), folder.as_bytes());
        let texts = self.candidates(path, folder).filter(|&(file, _)| !is_binary(&file.bytes));
        texts.max_by_key(|&(file, likeness)| (likeness, file.batch, nearness(file)))
    }
}

/// Scripts have no binaries, but the folder that they were installed to serves as well.
pub fn package_of(file: &str) -> &str {
    // The library's search takes longer to set up than this takes to run.
    let find = |text: &str| {
        file.as_bytes()
            .windows(text.len())
            .rposition(|window| window[0] == text.as_bytes()[0] && window == text.as_bytes())
    };
    let after = |folder: &str| file.get(find(folder)? + folder.len() + 1..);
    if let Some(path) = ["node_modules", "site-packages", "dist-packages"].into_iter().find_map(after) {
        let folders = if path.starts_with('@') { 2 } else { 1 };
        path.match_indices(['/', '\\']).nth(folders - 1).map_or(path, |(end, _)| &path[..end])
    } else if file.starts_with("node:") {
        "node"
    } else if find("/lib/python").is_some() || file.starts_with("<frozen ") {
        "python"
    } else if file
        .split_once(':')
        .is_some_and(|(scheme, rest)| rest.starts_with("//") && scheme != "file" && !scheme.contains(['/', ' ']))
    {
        base_name(file.split(['?', '#']).next().unwrap_or(file).trim_end_matches('/'))
    } else {
        ""
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_script_belongs_to_its_package() {
        for (file, package) in [
            ("file:///app/node_modules/a/node_modules/@b/c/dist/x.js", "@b/c"),
            (r"C:\app\node_modules\acorn\x.js", "acorn"),
            ("/usr/lib/python3.11/site-packages/numpy/core.py", "numpy"),
            ("/usr/lib/python3.11/re/__init__.py", "python"),
            ("node:internal/timers", "node"),
            ("https://shop.test/js/vendor.js?v=2", "vendor.js"),
            ("file:///app/main.js", ""),
            ("node_modules", ""),
            ("pptr:evaluate;f%20(file://%2Fx.js)", ""),
        ] {
            assert_eq!(package_of(file), package, "{file}");
        }
    }
}
