//! Opens files as one trace.

pub(crate) mod file;
pub(crate) mod options;
mod pool;
mod sequential;
pub(crate) mod several;

use futures_util::future::LocalBoxFuture;
use import::explain;
use model::{Trace, TraceFile};

use self::{
    file::load_file,
    options::LoadOptions,
    several::{BatchReader, Input},
};
use crate::host::Host;

pub struct Opened {
    pub trace: Trace,
    /// Why some of the files were left out.
    pub warning: Option<String>,
}

/// An error is a message for the user that follows the name of what was opened.
pub async fn open<H: Host>(host: &H, inputs: Vec<Input<H::Source>>, options: LoadOptions) -> Result<Opened, String> {
    let mut first = None;
    if let [input] = &inputs[..] {
        let loaded = load_file(host, &input.source, options).await.map_err(|error| explain(&error))?;
        if loaded.enclosed.is_empty() && !loaded.is_companion() {
            return Ok(Opened { trace: Trace::new(input.meta.name.clone(), loaded), warning: None });
        }
        first = Some(loaded);
    }
    host.batch_opener().await.map_err(|error| error.to_string())?(host, inputs, first, options).await
}

pub type OpenBatch<H> = for<'a> fn(
    &'a H,
    Vec<Input<<H as Host>::Source>>,
    Option<TraceFile>,
    LoadOptions,
) -> LocalBoxFuture<'a, Result<Opened, String>>;

/// Opens several files, or the files in one that has been `loaded` already.
pub fn open_batch<H: Host>(
    host: &H,
    mut inputs: Vec<Input<H::Source>>,
    loaded: Option<TraceFile>,
    options: LoadOptions,
) -> LocalBoxFuture<'_, Result<Opened, String>> {
    Box::pin(async move {
        let mut reader = BatchReader::new(host, options, 0);
        match loaded {
            Some(file) => reader.add_loaded(inputs.remove(0), file),
            None => reader.queue_all(inputs),
        }
        let batch = reader.finish().await;
        let warning = batch.warning();
        let (files, diagnostics) = batch.finish()?;
        let mut trace = Trace::default();
        trace.add(files, diagnostics);
        trace.arrange(&[]);
        Ok(Opened { trace, warning })
    })
}
