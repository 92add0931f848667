//! The trace that the page shows, and the inputs that it came from.

use std::sync::Arc;

use api::trace::TraceInfo;

use crate::{
    inputs::{Input, InputSet, in_use},
    link::Link,
};

/// Only a trace that the page opens is shown as the page's attributes say.
#[derive(Clone, Copy, PartialEq)]
pub enum OpenedBy {
    Page,
    User,
}

pub struct OpenTrace {
    /// Numbers the loads. It stays when files are added or moved, and when the trace is opened again.
    pub load: u32,
    pub name: String,
    /// The name, if it was given and is not the files' own.
    pub title: Option<String>,
    /// All that were ever handed over for it.
    pub inputs: Vec<Input>,
    /// Those that are still in it.
    pub own: InputSet,
    pub baseline: InputSet,
    pub opener: OpenedBy,
    pub trace_info: TraceInfo,
    /// It is a preview of a file that is still loading: to be looked at, but not to be asked about.
    pub is_preview: bool,
}

impl OpenTrace {
    pub fn new(
        load: u32,
        title: Option<String>,
        inputs: Vec<Input>,
        opener: OpenedBy,
        trace_info: TraceInfo,
        is_preview: bool,
    ) -> Arc<Self> {
        let [own, baseline] =
            in_use(&trace_info.summary.file_infos, true).map(|numbers| InputSet::new(&inputs, &numbers));
        let [traces, _] = in_use(&trace_info.summary.file_infos, false);
        let name = title.clone().unwrap_or_else(|| InputSet::new(&inputs, &traces).name);
        Arc::new(Self { load, name, title, inputs, own, baseline, opener, trace_info, is_preview })
    }

    /// Its name without the files that are switched off, which an export must not mention.
    pub fn exported_name(&self) -> String {
        let on: Vec<_> =
            self.trace_info.summary.file_infos.iter().filter(|file_info| file_info.settings.is_on()).cloned().collect();
        self.title.clone().unwrap_or_else(|| InputSet::new(&self.inputs, &in_use(&on, false)[0]).name)
    }
}

impl OpenTrace {
    pub fn is_named_by(&self, link: &Link) -> bool {
        match (&link.url, &link.file) {
            (Some(_), _) => link.url.iter().chain(&link.with).eq(&self.own.addresses),
            (None, Some(file)) => link.size.map_or(*file == self.name, |size| size == self.own.size),
            (None, None) => true,
        }
    }
}
