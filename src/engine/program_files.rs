//! Binaries, source files, source maps and lists of symbols, which come with a trace or after it.

use std::rc::Rc;

use api::trace::{FileInfo, SymbolOptions, base_name, is_source_file};
use import::{Batch, ImportError};
use model::TraceFile;

use crate::{host::Host, load::several::Input, source::ByteSource};

/// For all binaries and source files together. The trace may need the rest of the memory.
const MAX_PROGRAM_BYTES: u64 = 1_000_000_000;

/// Binaries and source files that the user has given. Each is read only once the trace refers to it, which for a
/// source file may be when its binary has come.
pub struct OfferedFiles<S> {
    pub(crate) paths: Vec<String>,
    /// None once it has been read.
    sources: Vec<Option<S>>,
    bytes_read: u64,
    /// How many had been offered when the last update ended.
    pub(crate) known: usize,
}

impl<S> Default for OfferedFiles<S> {
    fn default() -> Self {
        Self { paths: Vec::new(), sources: Vec::new(), bytes_read: 0, known: 0 }
    }
}

impl<S: ByteSource> OfferedFiles<S> {
    pub fn add(&mut self, path: String, source: S) {
        self.paths.push(path);
        self.sources.push(Some(source));
    }

    pub(crate) async fn read(&mut self, indexes: Vec<usize>, warning: &mut Option<String>) -> Vec<(String, Rc<[u8]>)> {
        let mut files = Vec::new();
        for index in indexes {
            let (Some(source), path) = (self.sources[index].take(), &self.paths[index]) else { continue };
            let name = base_name(path);
            if self.bytes_read + source.size() > MAX_PROGRAM_BYTES {
                *warning = Some(format!("{name} was left out: binaries and sources may have 1 GB in all."));
                continue;
            }
            self.bytes_read += source.size();
            match source.read_all().await {
                Ok(bytes) => files.push((path.clone(), bytes.into())),
                Err(error) => *warning = Some(format!("Could not add {name}. {error}")),
            }
        }
        files
    }
}

/// The code that uses such files. It is a value, so that a host may fetch it on first use.
pub struct SymbolCode {
    pub symbolicate: fn(&mut TraceFile, SymbolOptions),
    wanted: fn(&TraceFile, &[String]) -> Vec<usize>,
    add: fn(&mut TraceFile, &[NamedFile], SymbolOptions),
    used_paths: fn(&TraceFile) -> Vec<String>,
    refusal: fn(&TraceFile, &str) -> Option<String>,
}

impl SymbolCode {
    pub const FULL: &Self = &Self {
        symbolicate: symbols::symbolicate,
        wanted: symbols::wanted,
        add,
        used_paths,
        refusal: symbols::refusal,
    };
}

type NamedFile = (String, Rc<[u8]>);

pub(crate) fn add(file: &mut TraceFile, files: &[NamedFile], symbol_options: SymbolOptions) {
    file.program_files.add(files.iter().cloned());
    let current = file.symbolicated.as_ref().map(|stacks| stacks.symbol_options).unwrap_or_default();
    if current != symbol_options || files.iter().any(|(path, _)| !is_source_file(path)) {
        symbols::symbolicate(file, symbol_options);
    }
}

pub(crate) fn used_paths(file: &TraceFile) -> Vec<String> {
    let required = symbols::required_files(file).into_iter().filter_map(|required| required.found);
    let tables = file.program_files.named(symbols::SYMBOL_TABLE_FILE).iter().cloned();
    required.chain(tables).map(|found| found.path.clone()).collect()
}

/// Gives the traces of each side the files of that side which they refer to. Each of `others` comes with why it is no
/// trace, which is reported if it is not used either.
pub(crate) async fn attach<H: Host>(host: &H, batch: &mut Batch, others: Vec<(Input<H::Source>, ImportError)>) {
    let has_code = !others.is_empty() && batch.files_mut().any(|(_, file)| !file.frame_table.locations().is_empty());
    let (code, mut warning) = match has_code {
        true => {
            host.symbol_code().await.map_or_else(|error| (None, Some(error.to_string())), |code| (Some(code), None))
        }
        false => (None, None),
    };
    let (mut sides, mut unused) = (Vec::<(u8, OfferedFiles<_>)>::new(), Vec::new());
    for (Input { meta, source }, error) in others {
        let place = sides.iter().position(|&(side, _)| side == meta.side).unwrap_or(sides.len());
        sides.extend((place == sides.len()).then(|| (meta.side, OfferedFiles::default())));
        sides[place].1.add(meta.name.clone(), source);
        unused.push((meta, error));
    }

    let mut used = foldhash::HashSet::default();
    for (code, (side, mut offered)) in sides.into_iter().filter_map(|side| Some((code?, side))) {
        let is_own = |(info, _): &&mut (FileInfo, TraceFile)| info.settings.side == side;
        // Binaries name further source files, so there are two rounds.
        for _ in 0..2 {
            let wanted =
                batch.files_mut().filter(is_own).flat_map(|(_, file)| (code.wanted)(file, &offered.paths)).collect();
            let files = offered.read(wanted, &mut warning).await;
            batch.files_mut().filter(is_own).for_each(|(_, file)| (code.add)(file, &files, SymbolOptions::default()));
        }
        for (info, file) in batch.files_mut().filter(is_own) {
            let paths: foldhash::HashSet<_> = (code.used_paths)(file).into_iter().collect();
            let own =
                unused.iter().enumerate().filter(|(_, (meta, _))| meta.side == side && paths.contains(&meta.name));
            own.for_each(|(place, (meta, _))| _ = (used.insert(place), info.program_inputs.push(meta.input)));
        }
    }
    for (_, (meta, error)) in unused.into_iter().enumerate().filter(|(place, _)| !used.contains(place)) {
        let is_program_file =
            matches!(error, ImportError::LoneBinary | ImportError::LoneSymbols(_)) || is_source_file(&meta.name);
        let refusal = code.and_then(|code| batch.files_mut().find_map(|(_, file)| (code.refusal)(file, &meta.name)));
        let reason = warning.as_ref().filter(|message| code.is_none() || message.contains(base_name(&meta.name)));
        if let Some(refusal) = refusal {
            batch.warn(&meta, refusal);
        } else if is_program_file
            && (reason.is_some() || !meta.name.contains('/'))
            && batch.files_mut().next().is_some()
        {
            batch.refuse(&meta, reason.map_or("It fits no code in the trace.", String::as_str));
        } else {
            batch.add(&meta, Err(error));
        }
    }
}
