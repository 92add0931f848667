//! Takes the binaries and sources that are given after a trace, and shows its stacks anew.

use std::{cell::RefCell, pin::Pin, rc::Rc};

use gloo::timers::future::TimeoutFuture;
use js_sys::Array;
use spanloom::{
    analysis::outline,
    code::{needs, present, wanted},
    model::{Presentation, Trace, base_name, is_binary},
    parts::MissingPart,
    protocol::{Revised, encode},
    service::Service,
};
use wasm_bindgen::JsCast;
use wasm_split_helpers::wasm_split;
use web_sys::Blob;

use crate::file::Reading;

/// For all files together. The trace may need the rest of the memory.
const MOST_BYTES: f64 = 1e9;

/// Files are read only once the trace refers to them, which for a source may be when its binary has come.
#[derive(Default)]
pub struct Offers {
    paths: Vec<String>,
    /// None once it has been read.
    blobs: Vec<Option<Blob>>,
    bytes_read: f64,
}

pub type Shared<T> = Rc<RefCell<T>>;
type Work = Pin<Box<dyn Future<Output = Vec<u8>>>>;

/// The page asks for one at a time.
#[wasm_split(code, fallible)]
pub fn start(
    service: Shared<Service>,
    offers: Shared<Offers>,
    files: Array,
    presentation: Presentation,
) -> Result<Work, MissingPart> {
    Ok(Box::pin(async move {
        let mut offered = offers.take();
        let revised = revise(&service, &mut offered, &files, presentation).await;
        offers.replace(offered);
        encode(&revised)
    }))
}

/// Questions that have been asked are answered first.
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

async fn revise(service: &RefCell<Service>, offers: &mut Offers, files: &Array, presentation: Presentation) -> Revised {
    let first_new = offers.paths.len();
    for pair in files.iter().map(|pair| Array::from(&pair)) {
        offers.paths.push(pair.get(0).as_string().unwrap_or_default());
        offers.blobs.push(Some(pair.get(1).unchecked_into()));
    }
    let mut complaint = None;
    // Binaries name further sources.
    for round in 0..2 {
        let in_trace = |trace: &Trace| trace.sources().flat_map(|it| wanted(it.1, &offers.paths)).collect::<Vec<_>>();
        let (places, mut read) = (service.borrow().trace().map(in_trace).unwrap_or_default(), Vec::new());
        for place in places {
            let (Some(blob), path) = (offers.blobs[place].take(), &offers.paths[place]) else { continue };
            if offers.bytes_read + blob.size() > MOST_BYTES {
                complaint =
                    Some(format!("{} was left out: binaries and sources may have 1 GB in all.", base_name(path)));
                continue;
            }
            offers.bytes_read += blob.size();
            match Reading::start(blob).bytes().await {
                Ok(bytes) => read.push((path.clone(), Rc::<[u8]>::from(bytes))),
                Err(unreadable) => complaint = Some(format!("Could not add {}. {unreadable}", base_name(path))),
            }
        }
        let changes_stacks = round == 0 && read.iter().any(|it| is_binary(&it.1));
        let take = |trace: &mut Trace| {
            for source in trace.sources_mut() {
                source.files.add(read.iter().cloned());
                if changes_stacks
                    || source.rendition.as_ref().map(|it| it.presentation).unwrap_or_default() != presentation
                {
                    present(source, presentation);
                }
            }
        };
        change(service, take).await;
    }
    let new: foldhash::HashSet<_> = offers.paths[first_new..].iter().collect();
    let report = |trace: &mut Trace| {
        let found = trace.sources().flat_map(|it| needs(it.1)).filter_map(|need| need.found);
        Revised {
            taken: found.filter(|file| new.contains(&file.path)).count() as u32,
            outline: outline(trace),
            complaint,
        }
    };
    change(service, report).await
}
