//! Opens files as one trace.

pub(crate) mod file;
pub(crate) mod options;
mod pool;
mod sequential;
pub(crate) mod several;

use import::explain;
use model::Trace;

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
pub async fn open<H: Host>(
    host: &H,
    mut inputs: Vec<Input<H::Source>>,
    options: LoadOptions,
) -> Result<Opened, String> {
    let mut reader = BatchReader::new(host, options, 0);
    if let [input] = &inputs[..] {
        let loaded = load_file(host, &input.source, options).await.map_err(|error| explain(&error))?;
        if loaded.enclosed.is_empty() && !loaded.is_companion() {
            return Ok(Opened { trace: Trace::new(input.meta.name.clone(), loaded), warning: None });
        }
        reader.add_loaded(inputs.remove(0), loaded);
    } else {
        reader.queue_all(inputs);
    }
    let batch = reader.finish().await;
    let warning = batch.warning();
    let (files, diagnostics) = batch.finish()?;
    let mut trace = Trace::default();
    trace.add(files, diagnostics);
    trace.arrange(&[]);
    Ok(Opened { trace, warning })
}
