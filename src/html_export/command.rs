//! The same choice for `spanloom --html`, which has no open trace and so reads its files first.

use std::collections::VecDeque;

use serde::{Deserialize, Serialize};

use super::{ExportedView, HtmlContents, Include, ListedFile, exported_view, listing, plan, view_warnings};
use crate::{
    analysis::trace_info,
    import::{Batch, Decompressor, EarlyEnd, ImportError, Importer, InputMeta, repack},
    model::{FileSettings, Trace, TraceFile},
    view::{state::ViewState, stored},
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
    pub listing: HtmlContents,
    pub warnings: Vec<String>,
    /// By input: what goes in its place.
    #[serde(skip)]
    pub repacked: Vec<Option<Vec<u8>>>,
}

/// Gives at most this many bytes from an offset, and none at the end.
type Read<'a> = &'a dyn Fn(u64, usize) -> Result<Vec<u8>, ImportError>;

/// Returns false at the end of the file.
fn feed(decompressor: &mut Decompressor, offset: &mut u64, read: Read) -> Result<bool, ImportError> {
    let bytes = read(*offset, STEP_BYTES)?;
    *offset += bytes.len() as u64;
    if bytes.is_empty() {
        decompressor.end()
    } else {
        decompressor.feed(&bytes)
    }
    Ok(!bytes.is_empty())
}

/// Whether it is a single trace, or a file that the page can say is none.
async fn is_plain_file(read: Read<'_>) -> bool {
    let (mut decompressor, mut offset) = (Decompressor::default(), 0);
    while feed(&mut decompressor, &mut offset, read).is_ok() {
        match decompressor.format().await {
            Ok(None) => {}
            Ok(Some(format)) => return !format.is_archive(),
            Err(error) => return matches!(error, ImportError::Empty | ImportError::Unrecognized(_)),
        }
    }
    false
}

async fn import(read: Read<'_>, free_memory: u64) -> Result<TraceFile, ImportError> {
    let (mut decompressor, mut offset, mut has_more) = (Decompressor::default(), 0, true);
    let mut importer = loop {
        has_more = has_more && feed(&mut decompressor, &mut offset, read)?;
        if let Some(format) = decompressor.format().await? {
            break Importer::new(format);
        }
    };
    loop {
        match decompressor.text(STEP_BYTES) {
            Some(_) if importer.peak_bytes() > free_memory => return importer.finish_early(EarlyEnd::OutOfMemory),
            Some(text) => importer.push(text)?,
            None if has_more => has_more = feed(&mut decompressor, &mut offset, read)?,
            None => return importer.end().await.and_then(|()| importer.finish(decompressor)),
        }
    }
}

/// `read` is given the index of an input, an offset and a length.
pub async fn select(
    Request { inputs, state, include }: Request,
    read: &dyn Fn(usize, u64, usize) -> Result<Vec<u8>, ImportError>,
) -> Result<Selection, String> {
    let lots: Vec<_> = inputs.iter().map(|input| ListedFile { name: input.name.clone(), size: input.size }).collect();
    // Only the settings `file` and `program_files` can switch a file off.
    let (places_files, mut repacked) = (state.contains("~file"), vec![None; inputs.len()]);
    // There is nothing to leave out, so a large trace need not be parsed.
    if lots.len() == 1 && !places_files && is_plain_file(&|offset, len| read(0, offset, len)).await {
        let (title, listing) = (lots[0].name.clone(), HtmlContents { traces: lots, ..HtmlContents::default() });
        return Ok(Selection { own: vec![0], title, state, listing, repacked, ..Selection::default() });
    }

    let mut batch = Batch::default();
    let free_memory = |batch: &Batch| MAX_TRACE_MEMORY.saturating_sub(batch.estimated_bytes);
    for (index, input) in inputs.iter().enumerate() {
        let side = if input.is_baseline { FileSettings::BASELINE } else { FileSettings::CURRENT };
        let input_meta = InputMeta { name: input.name.clone(), input: index as u32, side, ..InputMeta::default() };
        let outcome = import(&|offset, len| read(index, offset, len), free_memory(&batch)).await;
        let mut enclosed = VecDeque::from(batch.add(&input_meta, outcome));
        while let Some((input_meta, bytes)) = enclosed.pop_front() {
            let read =
                |offset: u64, len: usize| Ok(bytes[offset as usize..bytes.len().min(offset as usize + len)].to_vec());
            let mut outcome = import(&read, free_memory(&batch)).await;
            outcome.iter_mut().for_each(|file| file.program_files.size_in_archive = Some(bytes.len() as u64));
            enclosed.extend(batch.add(&input_meta, outcome));
        }
    }
    let mut warnings = Vec::from_iter(batch.warning());
    let (mut trace, (files, diagnostics)) = (Trace::default(), batch.finish()?);
    trace.add(files, diagnostics);
    trace.arrange(&[]);

    if places_files {
        trace.arrange(&stored::read(&state, &trace_info(&trace))?.view.file_settings);
    }
    let outline = trace_info(&trace);
    let exported = if places_files {
        let restored = stored::read(&state, &outline)?;
        warnings.extend(
            (restored.left_out > 0)
                .then(|| "Settings in --state that do not apply to these files were ignored.".into()),
        );
        warnings.extend(view_warnings(&restored.view, &outline));
        exported_view(&restored.view, &outline, &lots, None)
    } else {
        ExportedView { state, ..exported_view(&ViewState::initial(&outline), &outline, &lots, None) }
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
