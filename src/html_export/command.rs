//! The same choice for `spanloom --html`, which has no open trace and so reads its files first.

use std::collections::VecDeque;

use serde::{Deserialize, Serialize};

use super::{ExportedView, Include, ListedFile, Listing, exported_view, listing, plan, view_warnings};
use crate::{
    analysis::outline,
    import::{Batch, EarlyEnd, Given, ImportError, Importer, Unpacker, repack},
    model::{Placement, Source, Trace},
    view::{state::SavedView, stored},
};

const STEP_BYTES: usize = 1 << 20;
/// Of the 4.29 GB that wasm can address, the rest is for repacking.
const MAX_TRACE_MEMORY: u64 = 3_000_000_000;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Input {
    pub name: String,
    pub size: u64,
    pub is_baseline: bool,
}

#[derive(Deserialize)]
pub struct Request {
    pub inputs: Vec<Input>,
    pub state: String,
    pub include: Include,
}

#[derive(Default, Serialize)]
pub struct Selection {
    /// Indexes of inputs.
    pub own: Vec<usize>,
    pub baseline: Vec<usize>,
    pub title: String,
    pub state: String,
    pub listing: Listing,
    pub warnings: Vec<String>,
    /// By input: what goes in its place.
    #[serde(skip)]
    pub repacked: Vec<Option<Vec<u8>>>,
}

/// Gives at most this many bytes from an offset, and none at the end.
type Read<'a> = &'a dyn Fn(u64, usize) -> Result<Vec<u8>, ImportError>;

/// Returns false at the end of the file.
fn feed(unpacker: &mut Unpacker, offset: &mut u64, read: Read) -> Result<bool, ImportError> {
    let bytes = read(*offset, STEP_BYTES)?;
    *offset += bytes.len() as u64;
    if bytes.is_empty() {
        unpacker.end()
    } else {
        unpacker.feed(&bytes)
    }
    Ok(!bytes.is_empty())
}

/// Whether it is a single trace, or a file that the page can say is none.
async fn is_plain_file(read: Read<'_>) -> bool {
    let (mut unpacker, mut offset) = (Unpacker::default(), 0);
    while feed(&mut unpacker, &mut offset, read).is_ok() {
        match unpacker.method().await {
            Ok(None) => {}
            Ok(Some(method)) => return !method.is_archive(),
            Err(error) => return matches!(error, ImportError::Empty | ImportError::Unrecognized(_)),
        }
    }
    false
}

async fn import(read: Read<'_>, free_memory: u64) -> Result<Source, ImportError> {
    let (mut unpacker, mut offset, mut has_more) = (Unpacker::default(), 0, true);
    let mut importer = loop {
        has_more = has_more && feed(&mut unpacker, &mut offset, read)?;
        if let Some(method) = unpacker.method().await? {
            break Importer::new(method);
        }
    };
    loop {
        match unpacker.text(STEP_BYTES) {
            Some(_) if importer.peak_bytes() > free_memory => return importer.finish_early(EarlyEnd::OutOfMemory),
            Some(text) => importer.push(text)?,
            None if has_more => has_more = feed(&mut unpacker, &mut offset, read)?,
            None => return importer.end().await.and_then(|()| importer.finish(unpacker)),
        }
    }
}

/// `read` is given the index of an input, an offset and a length.
pub async fn select(
    Request { inputs, state, include }: Request,
    read: &dyn Fn(usize, u64, usize) -> Result<Vec<u8>, ImportError>,
) -> Result<Selection, String> {
    let lots: Vec<_> = inputs.iter().map(|input| ListedFile { name: input.name.clone(), size: input.size }).collect();
    // Only the settings `file` and `files` can switch a file off.
    let (places_files, mut repacked) = (state.contains("~file"), vec![None; inputs.len()]);
    // There is nothing to leave out, so a large trace need not be parsed.
    if lots.len() == 1 && !places_files && is_plain_file(&|offset, len| read(0, offset, len)).await {
        let (title, listing) = (lots[0].name.clone(), Listing { traces: lots, ..Listing::default() });
        return Ok(Selection { own: vec![0], title, state, listing, repacked, ..Selection::default() });
    }

    let mut batch = Batch::default();
    let free_memory = |batch: &Batch| MAX_TRACE_MEMORY.saturating_sub(batch.estimated_bytes);
    for (index, input) in inputs.iter().enumerate() {
        let side = if input.is_baseline { Placement::BASELINE } else { Placement::CURRENT };
        let given = Given { name: input.name.clone(), lot: index as u32, side, ..Given::default() };
        let outcome = import(&|offset, len| read(index, offset, len), free_memory(&batch)).await;
        let mut enclosed = VecDeque::from(batch.add(&given, outcome));
        while let Some((given, bytes)) = enclosed.pop_front() {
            let read =
                |offset: u64, len: usize| Ok(bytes[offset as usize..bytes.len().min(offset as usize + len)].to_vec());
            let mut outcome = import(&read, free_memory(&batch)).await;
            outcome.iter_mut().for_each(|source| source.files.size_in_archive = Some(bytes.len() as u64));
            enclosed.extend(batch.add(&given, outcome));
        }
    }
    let mut warnings = Vec::from_iter(batch.complaint());
    let (mut trace, (sources, notes)) = (Trace::default(), batch.finish()?);
    trace.add(sources, notes);
    trace.arrange(&[]);

    if places_files {
        trace.arrange(&stored::read(&state, &outline(&trace))?.view.placements);
    }
    let outline = outline(&trace);
    let exported = if places_files {
        let restored = stored::read(&state, &outline)?;
        warnings.extend(
            (restored.left_out > 0).then(|| "Settings of --state that do not fit these files were left out.".into()),
        );
        warnings.extend(view_warnings(&restored.view, &outline));
        exported_view(&restored.view, &outline, &lots, None)
    } else {
        ExportedView { state, ..exported_view(&SavedView::initial(&outline), &outline, &lots, None) }
    };

    let (listing, plan) = (listing(&trace, &lots), plan(&trace, &lots, include));
    drop(trace);
    for &index in exported.own.iter().chain(&exported.baseline) {
        if let Some(what) = plan.repacks.get(&(index as u32)) {
            let failure = |error: ImportError| format!("Could not read {} again. {error}", lots[index].name);
            let file = read(index, 0, lots[index].size as usize).map_err(failure)?;
            repacked[index] = Some(repack(&file, what).await.map_err(failure)?);
        }
    }
    let ExportedView { own, baseline, title, state } = exported;
    Ok(Selection { own, baseline, title, state, listing, warnings, repacked })
}
