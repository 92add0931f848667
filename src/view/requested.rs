//! Works out the view that attributes, a stored state and a link ask for.

use api::{trace::TraceInfo, units::counted};

use crate::{
    attributes::apply,
    link::Link,
    state::ViewState,
    stored::read::{self, Restored},
};

/// A view being worked out, and what could not be done.
pub struct RequestedView<'a> {
    pub view: ViewState,
    pub trace_info: &'a TraceInfo,
    pub warnings: Vec<String>,
    /// The stored view that it was read from.
    pub state: Option<String>,
}

impl<'a> RequestedView<'a> {
    pub fn new(view: ViewState, trace_info: &'a TraceInfo) -> Self {
        Self { view, trace_info, warnings: Vec::new(), state: None }
    }

    pub fn attribute(&mut self, name: &str, value: &str) {
        self.warnings.extend(apply(&mut self.view, name, value, self.trace_info).err());
    }

    pub fn state(&mut self, text: &str) {
        self.state = Some(text.into());
        match read::read(text, self.trace_info) {
            _ if text.is_empty() => self.view = ViewState::initial(self.trace_info),
            Ok(Restored { view, left_out }) => {
                self.view = view;
                let remark = || {
                    format!(
                        "The saved view has {} that cannot be applied to this trace.",
                        counted(left_out as u64, "setting")
                    )
                };
                self.warnings.extend((left_out > 0).then(remark));
            }
            Err(reason) => self.warnings.push(reason.into()),
        }
    }

    pub fn link(&mut self, link: &Link) {
        link.state.iter().for_each(|state| self.state(state));
        if let Some(window) = link.window {
            self.view.look_at(window.shifted(-self.trace_info.summary.clock_start), self.trace_info);
        }
        if let Some(panel) = link.panel {
            (self.view.panel, self.view.drawer_maximized) = (panel, true);
        }
    }
}
