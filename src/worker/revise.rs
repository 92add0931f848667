//! Changes the open trace: adds and arranges its files, takes binaries and sources, and shows its stacks anew.

use std::{cell::RefCell, pin::Pin, rc::Rc};

use gloo::timers::future::TimeoutFuture;
use js_sys::Array;
use spanloom::{
    analysis::trace_info,
    code::{SYMBOL_TABLE_FILE, required_files, symbolicate, wanted},
    import::ImportError,
    model::{FileStatus, SymbolOptions, Trace, base_name, drop_baseline, is_binary},
    parts::ModuleLoadError,
    protocol::{TraceUpdate, UpdatedTrace, encode},
    service::Service,
    split,
};
use wasm_bindgen::JsCast;

use crate::{
    file::Reading,
    load::LoadOptions,
    owner::{Offers, Owner},
    pool::Helper,
    several::read_all,
};

/// For all files together. The trace may need the rest of the memory.
const MAX_BYTES: f64 = 1e9;

type Work = Pin<Box<dyn Future<Output = Vec<u8>>>>;

split!(
    revising,
    /// The page asks for one at a time.
    pub fn start(owner: Rc<Owner>, beside: Array, revision: TraceUpdate) -> Result<Work, ModuleLoadError> {
        Ok(Box::pin(async move {
            let [offered, traces, ports] = [0, 1, 2].map(|place| Array::from(&beside.get(place)));
            let (symbol_options, mut offers) = (revision.symbol_options, owner.offers.take());
            let warning = rearrange(&owner, revision, &traces, &ports).await;
            let revised = revise(&owner.service, &mut offers, &offered, symbol_options, warning).await;
            owner.offers.replace(offers);
            encode(&revised)
        }))
    }
);

/// Says why files could not be added, if any could not.
async fn rearrange(owner: &Owner, revision: TraceUpdate, traces: &Array, ports: &Array) -> Option<String> {
    let TraceUpdate { file_settings, added, replaces_baseline, .. } = revision;
    let (mut found, mut warning) = (None, None);
    if let Some(name) = added.first().map(|given| given.name.split('/').next().unwrap_or_default().to_owned()) {
        change(&owner.service, Trace::free_removed).await;
        let taken = owner.service.borrow().trace().map_or(0, Trace::estimated_bytes);
        let terms = LoadOptions { max_text_bytes: u64::MAX, taken, progress: Default::default(), is_alone: false };
        let files = added.into_iter().zip(traces.iter().map(JsCast::unchecked_into)).collect();
        let batch = read_all(owner, files, None, ports.iter().map(Helper::new).collect(), terms).await;
        if !owner.is_cancelled.get() {
            warning = batch.warning();
            found =
                batch.finish().map_err(|reason| warning.get_or_insert(format!("Could not open {name}. {reason}"))).ok();
        }
    }
    // Each is at the index of its member's id.
    let wanted = (0..).zip(file_settings).filter(|(_, settings)| settings.status != FileStatus::Removed).collect();
    let take = |trace: &mut Trace| {
        let lost = trace.restore(&wanted);
        if let Some((files, diagnostics)) = found {
            let mut file_settings: Vec<_> = trace.file_infos.iter().map(|file_info| file_info.settings).collect();
            if replaces_baseline {
                drop_baseline(&trace.file_infos, &mut file_settings);
            }
            trace.add(files, diagnostics);
            trace.arrange(&file_settings);
        }
        lost
    };
    let lost = change(&owner.service, take).await;
    warning.or(lost.first().map(|name| format!("{name} was unloaded to make room for other files. Add it again.")))
}

/// Requests that have been asked are answered first.
async fn change<T>(service: &RefCell<Service>, change: impl FnOnce(&mut Trace) -> T) -> T {
    loop {
        let trace = service.borrow_mut().take_trace();
        if let Some(mut trace) = trace {
            let result = change(&mut trace);
            service.borrow_mut().set_trace(trace);
            return result;
        }
        TimeoutFuture::new(5).await;
    }
}

async fn revise(
    service: &RefCell<Service>,
    offers: &mut Offers,
    files: &Array,
    symbol_options: SymbolOptions,
    mut warning: Option<String>,
) -> UpdatedTrace {
    let first_new = offers.paths.len();
    for pair in files.iter().map(|pair| Array::from(&pair)) {
        offers.paths.push(pair.get(0).as_string().unwrap_or_default());
        offers.blobs.push(Some(pair.get(1).unchecked_into()));
    }
    // Binaries name further sources.
    for round in 0..2 {
        let in_trace = |trace: &Trace| trace.files().flat_map(|it| wanted(it.1, &offers.paths)).collect::<Vec<_>>();
        let (places, mut read) = (service.borrow().trace().map(in_trace).unwrap_or_default(), Vec::new());
        for place in places {
            let (Some(blob), path) = (offers.blobs[place].take(), &offers.paths[place]) else { continue };
            if offers.bytes_read + blob.size() > MAX_BYTES {
                warning = Some(format!("{} was left out: binaries and sources may have 1 GB in all.", base_name(path)));
                continue;
            }
            offers.bytes_read += blob.size();
            match Reading::start(blob).bytes().await {
                Ok(bytes) => read.push((path.clone(), Rc::<[u8]>::from(bytes))),
                Err(_) => warning = Some(format!("Could not add {}. {}", base_name(path), ImportError::Unreadable)),
            }
        }
        let changes_stacks =
            round == 0 && read.iter().any(|(path, bytes)| is_binary(bytes) || base_name(path) == SYMBOL_TABLE_FILE);
        let take = |trace: &mut Trace| {
            for file in trace.files_mut() {
                file.program_files.add(read.iter().cloned());
                if changes_stacks
                    || file.symbolicated.as_ref().map(|symbolicated| symbolicated.symbol_options).unwrap_or_default()
                        != symbol_options
                {
                    symbolicate(file, symbol_options);
                }
            }
        };
        change(service, take).await;
    }
    let new: foldhash::HashSet<_> = offers.paths[first_new..].iter().collect();
    let report = |trace: &mut Trace| {
        let found = trace.files().flat_map(|it| required_files(it.1)).filter_map(|need| need.found);
        UpdatedTrace {
            taken: found.filter(|file| new.contains(&file.path)).count() as u32,
            trace_info: trace_info(trace),
            warning,
        }
    };
    change(service, report).await
}
