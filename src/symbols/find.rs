//! Which of the files at hand has the code or the names of a binary that a recording refers to.

use std::rc::Rc;

use api::trace::{KERNEL_SYMBOLS, base_name, is_jit_map};
use foldhash::HashMap;
use model::{ProgramFile, ProgramFiles};
use object::{Object, ObjectSection};

use crate::binary::Binary;

/// What an ELF file has.
struct Contents<'a> {
    file: &'a Rc<ProgramFile>,
    build_id: &'a [u8],
    has_code: bool,
    /// 2 with debug information, 1 with only a symbol table, and 0 if it is stripped.
    detail: u8,
}

/// perf pads a short one with zeros.
fn trimmed_id(id: &[u8]) -> &[u8] {
    &id[..id.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1)]
}

impl<'a> Contents<'a> {
    fn of(file: &'a Rc<ProgramFile>) -> Option<Self> {
        let elf = object::File::parse(&*file.bytes).ok()?;
        let has = |name| elf.section_by_name(name).is_some_and(|section| section.file_range().is_some());
        let detail = if has(".debug_info") { 2 } else { u8::from(has(".symtab")) };
        Some(Self {
            file,
            build_id: trimmed_id(elf.build_id().ok().flatten().unwrap_or_default()),
            has_code: has(".text"),
            detail,
        })
    }
}

#[derive(Clone, Copy, Default)]
pub struct FoundFiles<'a> {
    /// The binary, or the list of symbols that stands for one.
    pub main: Option<&'a Rc<ProgramFile>>,
    /// A separate file with its symbols and its lines.
    pub debug: Option<&'a Rc<ProgramFile>>,
    /// There is a file of its name, but with another build id.
    pub is_refused: bool,
}

impl<'a> FoundFiles<'a> {
    pub fn binary(self) -> Option<Binary<'a>> {
        Binary::new(&self.main?.bytes, self.debug.map(|file| &file.bytes))
    }
}

pub struct Finder<'a> {
    files: &'a ProgramFiles,
    by_build_id: HashMap<&'a [u8], Vec<Contents<'a>>>,
}

impl<'a> Finder<'a> {
    pub fn new(files: &'a ProgramFiles) -> Self {
        let mut by_build_id = HashMap::<_, Vec<_>>::default();
        for contents in files.all().iter().filter_map(Contents::of).filter(|contents| !contents.build_id.is_empty()) {
            by_build_id.entry(contents.build_id).or_default().push(contents);
        }
        Self { files, by_build_id }
    }

    /// A build id finds a binary under any name.
    pub fn find(&self, path: &str, folder: &str) -> FoundFiles<'a> {
        if path == KERNEL_SYMBOLS || is_jit_map(base_name(path)) {
            let mut lists = self.files.all().iter().filter(|file| is_list_for(path, &file.path));
            return FoundFiles { main: lists.next_back(), ..FoundFiles::default() };
        }
        let of_build = |id: &[u8]| self.by_build_id.get(id).into_iter().flatten();
        let by_name = self.files.binary(path, folder);
        let main = match self.files.build_ids.get(path).map(|id| trimmed_id(id)).filter(|id| !id.is_empty()) {
            Some(id) => of_build(id)
                .filter(|contents| contents.has_code)
                .max_by_key(|contents| contents.detail)
                .map(|contents| contents.file),
            None => by_name,
        };
        let debug = main.and_then(Contents::of).and_then(|own| {
            of_build(own.build_id)
                .filter(|other| other.detail > own.detail)
                .max_by_key(|other| other.detail)
                .map(|other| other.file)
        });
        FoundFiles { main, debug, is_refused: main.is_none() && by_name.is_some() }
    }
}

/// Whether a file is named as the list of symbols at `path` is. A copy of kallsyms often gets a suffix.
pub(super) fn is_list_for(path: &str, file: &str) -> bool {
    match path {
        KERNEL_SYMBOLS => base_name(file).contains(KERNEL_SYMBOLS),
        _ => base_name(file) == base_name(path),
    }
}
