//! Changes the open trace: adds and arranges its files, reads binaries and source files, symbolicates again, and
//! runs the queries that are shown as tracks.

use analysis::trace_info::trace_info;
use api::{
    protocol::{TraceUpdate, UpdatedTrace},
    sql::QueryTrack,
    trace::{FileStatus, remove_baseline_settings},
};
use foldhash::HashSet;
use model::{Trace, TraceFile};
use symbols::wanted;

use crate::{
    host::Host,
    load::{
        options::LoadOptions,
        several::{BatchReader, Input},
    },
    program_files::{self, OfferedFiles},
    service::Service,
};

/// `sources` are those of the update's added files. Updates must not overlap.
pub async fn update_trace<H: Host>(
    host: &H,
    service: &Service,
    offered: &mut OfferedFiles<H::Source>,
    update: TraceUpdate,
    sources: Vec<H::Source>,
) -> UpdatedTrace {
    let (symbol_options, query_tracks) = (update.symbol_options, update.query_tracks.clone());
    let mut warning = rearrange(host, service, update, sources).await;
    // Binaries name further source files, so there are two rounds.
    for _ in 0..2 {
        let wanted_by = |trace: &Trace| trace.files().flat_map(|(_, file)| wanted(file, &offered.paths)).collect();
        let files = offered.read(service.with_trace(wanted_by).unwrap_or_default(), &mut warning).await;
        service
            .change_trace(|trace| {
                trace.files_mut().iter_mut().for_each(|file| program_files::add(file, &files, symbol_options))
            })
            .await;
    }
    let (query_file, failure) = run_query_tracks(host, service, &query_tracks).await;
    let first_new = std::mem::replace(&mut offered.known, offered.paths.len());
    let new: HashSet<_> = offered.paths[first_new..].iter().collect();
    let report = |trace: &mut Trace| {
        (trace.query_tracks, trace.query_file) = (query_tracks, query_file);
        let taken = trace
            .files()
            .flat_map(|(_, file)| program_files::used_paths(file))
            .filter(|path| new.contains(path))
            .count() as u32;
        let refusal = || {
            trace
                .files()
                .find_map(|(_, file)| new.iter().find_map(|path| symbols::refusal(file, path)))
                .filter(|_| taken == 0)
        };
        let warning = warning.or_else(refusal).or(failure);
        UpdatedTrace { trace_info: trace_info(trace), taken, warning }
    };
    service.change_trace(report).await
}

/// With why any of them has no track.
async fn run_query_tracks(
    host: &impl Host,
    service: &Service,
    tracks: &[QueryTrack],
) -> (Option<TraceFile>, Option<String>) {
    let Some(context) = service.context().filter(|_| !tracks.is_empty()) else { return (None, None) };
    match host.query_track_maker().await {
        Ok(make) => make(&context, tracks).await,
        Err(error) => (None, Some(error.to_string())),
    }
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
