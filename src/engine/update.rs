//! Changes the open trace: adds and arranges its files, reads binaries and source files, and symbolicates again.

use std::rc::Rc;

use analysis::trace_info::trace_info;
use api::{
    protocol::{TraceUpdate, UpdatedTrace},
    trace::{FileStatus, base_name, is_binary, remove_baseline_settings},
};
use foldhash::HashSet;
use model::Trace;
use symbols::{SYMBOL_TABLE_FILE, required_files, symbolicate, wanted};

use crate::{
    host::Host,
    load::{
        options::LoadOptions,
        several::{BatchReader, Input},
    },
    service::Service,
    source::ByteSource,
};

/// For all binaries and source files together. The trace may need the rest of the memory.
const MAX_PROGRAM_BYTES: u64 = 1_000_000_000;

/// Binaries and source files that the user has given. Each is read only once the trace refers to it, which for a
/// source file may be when its binary has come.
pub struct OfferedFiles<S> {
    paths: Vec<String>,
    /// None once it has been read.
    sources: Vec<Option<S>>,
    bytes_read: u64,
    /// How many had been offered when the last update ended.
    known: usize,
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

    async fn read(&mut self, indexes: Vec<usize>, warning: &mut Option<String>) -> Vec<(String, Rc<[u8]>)> {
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

/// `sources` are those of the update's added files. Updates must not overlap.
pub async fn update_trace<H: Host>(
    host: &H,
    service: &Service,
    offered: &mut OfferedFiles<H::Source>,
    update: TraceUpdate,
    sources: Vec<H::Source>,
) -> UpdatedTrace {
    let symbol_options = update.symbol_options;
    let mut warning = rearrange(host, service, update, sources).await;
    // Binaries name further source files, so there are two rounds.
    for is_first_round in [true, false] {
        let wanted_by = |trace: &Trace| trace.files().flat_map(|(_, file)| wanted(file, &offered.paths)).collect();
        let files = offered.read(service.with_trace(wanted_by).unwrap_or_default(), &mut warning).await;
        let has_symbols = is_first_round
            && files.iter().any(|(path, bytes)| is_binary(bytes) || base_name(path) == SYMBOL_TABLE_FILE);
        let add_files = |trace: &mut Trace| {
            for file in trace.files_mut() {
                file.program_files.add(files.iter().cloned());
                let current = file.symbolicated.as_ref().map(|stacks| stacks.symbol_options).unwrap_or_default();
                if has_symbols || current != symbol_options {
                    symbolicate(file, symbol_options);
                }
            }
        };
        service.change_trace(add_files).await;
    }
    let first_new = std::mem::replace(&mut offered.known, offered.paths.len());
    let new: HashSet<_> = offered.paths[first_new..].iter().collect();
    let report = |trace: &mut Trace| {
        let found = trace.files().flat_map(|(_, file)| required_files(file)).filter_map(|required| required.found);
        let taken = found.filter(|file| new.contains(&file.path)).count() as u32;
        UpdatedTrace { trace_info: trace_info(trace), taken, warning }
    };
    service.change_trace(report).await
}

/// Says why files could not be added, if any could not.
async fn rearrange<H: Host>(
    host: &H,
    service: &Service,
    update: TraceUpdate,
    sources: Vec<H::Source>,
) -> Option<String> {
    let TraceUpdate { file_settings, added, replaces_baseline, .. } = update;
    let (mut opened, mut warning) = (None, None);
    if let Some(name) = added.first().map(|meta| meta.name.split('/').next().unwrap_or_default().to_owned()) {
        service.change_trace(Trace::free_removed).await;
        let memory = service.with_trace(Trace::estimated_bytes).unwrap_or(0);
        let mut reader = BatchReader::new(host, LoadOptions::default(), memory);
        reader.queue_all(added.into_iter().zip(sources).map(|(meta, source)| Input { meta, source }).collect());
        let batch = reader.finish().await;
        if !host.is_cancelled() {
            warning = batch.warning();
            opened =
                batch.finish().map_err(|reason| warning.get_or_insert(format!("Could not open {name}. {reason}"))).ok();
        }
    }
    let by_id = (0..).zip(file_settings).filter(|(_, settings)| settings.status != FileStatus::Removed).collect();
    let arrange = |trace: &mut Trace| {
        let lost = trace.restore(&by_id);
        if let Some((files, diagnostics)) = opened {
            let mut file_settings: Vec<_> = trace.file_infos.iter().map(|file_info| file_info.settings).collect();
            if replaces_baseline {
                remove_baseline_settings(&trace.file_infos, &mut file_settings);
            }
            trace.add(files, diagnostics);
            trace.arrange(&file_settings);
        }
        lost
    };
    let lost = service.change_trace(arrange).await;
    warning.or(lost.first().map(|name| format!("{name} was unloaded to make room for other files. Add it again.")))
}
