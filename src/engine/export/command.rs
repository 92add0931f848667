//! The same choice for `spanloom --html`, which has no open trace and so reads its files first.

use analysis::trace_info::trace_info;
use api::{
    export::{HtmlContents, Include, ListedFile, NamedBytes},
    protocol::InputMeta,
    trace::FileSettings,
};
use import::{ImportError, repack};
use serde::{Deserialize, Serialize};
use view::{
    html_export::{ExportedView, exported_view, view_warnings},
    state::ViewState,
    stored::read,
};

use super::html::{listing, plan};
use crate::{
    host::Host,
    load::{Opened, open, options::LoadOptions, several::Input},
    source::ByteSource,
};

/// Of the 4.29 GB that wasm can address, the rest is for repacking.
const MAX_TRACE_MEMORY: u64 = 3_000_000_000;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct CommandInput {
    pub name: String,
    pub size: u64,
    pub is_baseline: bool,
}

#[derive(Deserialize)]
pub struct SelectRequest {
    pub inputs: Vec<CommandInput>,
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
    /// Binaries, sources and symbols that are in no archive of the page.
    #[serde(skip)]
    pub program: Vec<NamedBytes>,
}

/// There is a source for each of the request's inputs.
pub async fn select<H: Host<Source: Clone>>(
    host: &H,
    SelectRequest { inputs, state, include }: SelectRequest,
    sources: &[H::Source],
) -> Result<Selection, String> {
    let listed: Vec<_> = inputs.iter().map(|input| ListedFile { name: input.name.clone(), size: input.size }).collect();
    // Only the settings `file` and `files` can switch a file off.
    let (places_files, mut repacked) = (state.contains("~file"), vec![None; inputs.len()]);
    let input = |(index, input): (usize, &CommandInput)| {
        let side = if input.is_baseline { FileSettings::BASELINE } else { FileSettings::CURRENT };
        let meta = InputMeta { name: input.name.clone(), input: index as u32, side, ..InputMeta::default() };
        Input { meta, source: sources[index].clone() }
    };
    let options = LoadOptions { max_memory: MAX_TRACE_MEMORY, ..LoadOptions::default() };
    let Opened { mut trace, warning } = open(host, inputs.iter().enumerate().map(input).collect(), options).await?;
    let mut warnings = Vec::from_iter(warning);

    if places_files {
        trace.arrange(&read::read(&state, &trace_info(&trace))?.view.file_settings);
    }
    let info = trace_info(&trace);
    let exported = if places_files {
        let restored = read::read(&state, &info)?;
        warnings.extend(
            (restored.left_out > 0)
                .then(|| "Settings in --state that do not apply to these files were ignored.".into()),
        );
        warnings.extend(view_warnings(&restored.view, &info));
        exported_view(&restored.view, &info, &listed, None)
    } else {
        ExportedView { state, ..exported_view(&ViewState::initial(&info), &info, &listed, None) }
    };

    let (listing, plan) = (listing(&trace, &listed), plan(&trace, &listed, include));
    drop(trace);
    for &index in exported.own.iter().chain(&exported.baseline) {
        if let Some(what) = plan.repacks.get(&(index as u32)) {
            let failure = |error: ImportError| format!("Could not read {} again. {error}", listed[index].name);
            let file = sources[index].read_all().await.map_err(failure)?;
            repacked[index] =
                Some(repack(&file, what, &async |readers| host.registry(readers).await).await.map_err(failure)?);
        }
    }
    let ExportedView { own, baseline, title, state } = exported;
    Ok(Selection { own, baseline, title, state, listing, warnings, repacked, program: plan.program })
}
