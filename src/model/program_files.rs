//! Binaries and source files that came with a trace or after it, and which of them a path in the trace means.

use std::{borrow::Cow, rc::Rc};

use api::trace::{base_name, is_binary};
use itertools::Itertools;
use store::{InOrder, common_prefix};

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
