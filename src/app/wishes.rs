//! The views that others ask for: the page by its attributes and `state`, and a link.

use api::{
    expr::{CheckRequest, ExpressionRole},
    query::QueryError,
    trace::{TraceInfo, Window},
};
use leptos::{prelude::*, task::spawn_local};
use view::{
    attributes::{OF_THE_VIEW, apply},
    history::History,
    link::Link,
    state::{Panel, ViewState},
    stored::{
        self,
        read::{self, Restored},
        write,
    },
    units::counted,
};

use crate::{
    appearance::Chrome,
    state::{OpenTrace, Opener, Viewer},
};

/// A shorter viewer starts with its panel hidden, or it would show little but bars.
const MIN_HEIGHT_FOR_A_PANEL: i32 = 400;

#[derive(Clone, Copy, Default)]
pub struct Attributes(RwSignal<Vec<(String, String)>>);

impl Attributes {
    pub fn get(self, name: &str) -> Option<String> {
        self.0.read().iter().find(|it| it.0 == name).map(|it| it.1.clone())
    }

    /// Whether it says dark, if it says anything.
    pub fn theme(self) -> Option<bool> {
        untrack(|| self.get("theme")).filter(|theme| theme == "dark" || theme == "light").map(|theme| theme == "dark")
    }
}

fn addresses<'a>(texts: impl Iterator<Item = &'a String>) -> js_sys::Array {
    texts.map(wasm_bindgen::JsValue::from).collect()
}

/// A view being worked out, and what could not be done.
struct Draft<'a> {
    view: ViewState,
    trace_info: &'a TraceInfo,
    warnings: Vec<String>,
    /// The stored view that it was read from.
    state: Option<String>,
}

impl Draft<'_> {
    fn attribute(&mut self, name: &str, value: &str) {
        self.warnings.extend(apply(&mut self.view, name, value, self.trace_info).err());
    }

    fn state(&mut self, text: &str) {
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

    fn link(&mut self, link: &Link) {
        link.state.iter().for_each(|state| self.state(state));
        if let Some(window) = link.window {
            self.view.look_at(window.shifted(-self.trace_info.summary.clock_start), self.trace_info);
        }
        if let Some(panel) = link.panel {
            (self.view.panel, self.view.drawer_maximized) = (panel, true);
        }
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

impl Viewer {
    fn redraft(self, trace: &OpenTrace, view: ViewState, change: &dyn Fn(&mut Draft)) {
        let mut draft = Draft { view, trace_info: &trace.trace_info, warnings: Vec::new(), state: None };
        untrack(|| change(&mut draft));
        let wished = self.updater.wished;
        let (is_whole_view, provisional) = (draft.state.is_some(), self.updater.provisional);
        let awaits_files = wished.read_value().is_some() || self.updater.expects_files();
        if is_whole_view && (awaits_files || draft.view.file_settings != trace.trace_info.file_settings()) {
            wished.set_value(draft.state.take());
        }
        if wished.read_value().is_some()
            || self.awaited.read_untracked().as_ref().is_some_and(|flow| flow.against.is_some())
        {
            (draft.warnings, draft.view.pending_event) = (Vec::new(), None);
            if is_whole_view || provisional.read_value().is_none() {
                provisional.set_value(Some(draft.view.clone()));
            }
        }
        let filter = draft.view.scope.filter.clone();
        let check = CheckRequest {
            text: filter,
            caret: 0,
            role: ExpressionRole::Filter,
            definitions: draft.view.scope.definitions.clone(),
        };
        self.give_up_moves();
        self.view.restore(draft.view);
        spawn_local(async move {
            let answer = if check.text.is_empty() { None } else { self.ask(check).await };
            draft
                .warnings
                .extend(answer.and_then(|answer| answer.0).map(|error| QueryError::Filter(error).to_string()));
            // A page may set the attributes for its next trace just before its address.
            if !draft.warnings.is_empty() && !self.loader.is_reading() {
                self.show_error(draft.warnings.join(" "));
            }
        });
    }

    /// None while another trace is on its way.
    fn settled_trace(self) -> Option<std::sync::Arc<OpenTrace>> {
        self.trace.get_untracked().filter(|_| !self.loader.is_reading())
    }

    pub fn set_attribute(self, name: &str, value: Option<String>) {
        self.attributes.0.update(|all| {
            all.retain(|it| it.0 != name);
            all.extend(value.clone().map(|value| (name.into(), value)));
        });
        let text = value.as_deref().unwrap_or_default();
        match (name, self.settled_trace()) {
            ("standalone", _) => self.appearance.is_standalone.set(value.is_some()),
            ("theme", _) => self.appearance.chosen_dark.set(self.attributes.theme()),
            ("chrome", _) => self.appearance.chrome.set(match text {
                "compact" => Chrome::Compact,
                "none" => Chrome::None,
                _ => Chrome::Full,
            }),
            ("baseline", Some(_)) => drop(self.set_baseline(&addresses(value.iter().filter(|it| !it.is_empty())))),
            ("state", Some(trace)) => self
                .redraft(&trace, ViewState::initial(&trace.trace_info), &|draft| self.follow_attributes(draft, None)),
            (_, Some(trace)) => {
                self.error.set(None);
                self.redraft(&trace, untrack(|| self.view.save()), &|draft| draft.attribute(name, text));
            }
            (_, None) => {}
        }
    }

    fn follow_attributes(self, draft: &mut Draft, state: Option<String>) {
        let state = state.or_else(|| self.attributes.get("state"));
        state.iter().for_each(|state| draft.state(state));
        for name in OF_THE_VIEW {
            self.attributes.get(name).iter().for_each(|value| draft.attribute(name, value));
        }
        if state.is_none() && self.attributes.get("panel").is_none() && draft.trace_info.summary.has_timeline {
            let height = self.root.get().map_or(0, |root| root.client_height());
            draft.view.drawer_open = !(1..MIN_HEIGHT_FOR_A_PANEL).contains(&height);
            if draft.view.pending_event.is_some() {
                draft.view.panel = Panel::Selection;
            }
        }
    }

    /// Of the trace that is on the screen, even while another is on its way.
    pub fn shown_state(self) -> Option<String> {
        let trace = self.trace.get_untracked()?;
        Some(write::write(&untrack(|| self.view.save()), &trace.trace_info))
    }

    /// It was meant for a trace that is not coming, and must not be applied to whatever replaces the open one.
    pub fn forget_awaited_view(self) {
        if self.trace.read_untracked().is_some() {
            self.awaited.maybe_update(|awaited| awaited.take_if(|link| link.file.is_none()).is_some());
            self.awaited_window.set_value(None);
        }
    }

    pub fn state(self) -> String {
        match self.settled_trace() {
            Some(_) => self.shown_state().unwrap_or_default(),
            None => self.awaited.get_untracked().and_then(|link| link.state).unwrap_or_default(),
        }
    }

    pub fn set_state(self, state: String) {
        let link = Link { state: Some(state), ..Link::default() };
        match self.settled_trace() {
            // Two viewers that copy each other's state would otherwise never rest.
            Some(_) if link.state == Some(self.state()) => {}
            Some(trace) => {
                self.record_step();
                // Opening the trace, adding its baseline and setting its view is how a page starts it.
                if trace.opener == Opener::Page && !self.history.history.read_untracked().has_begun() {
                    self.history.replace(History::begun());
                }
                self.follow_link(&trace, &link);
                self.record_step();
            }
            None => self.awaited.set(Some(link)),
        }
    }

    /// None is the whole trace.
    pub fn set_window(self, window: Option<Window>) {
        self.awaited_window.set_value(window.filter(|_| self.settled_trace().is_none()));
        self.move_window(|_| window.unwrap_or(Window::whole(untrack(|| self.duration()))));
    }

    /// Now that the files are where `state` wants them. It is empty if only attributes say how to show them.
    pub fn follow_wish(self, trace: &OpenTrace, state: String) {
        self.redraft(trace, ViewState::initial(&trace.trace_info), &|draft| match trace.opener {
            Opener::Page => self.follow_attributes(draft, Some(state.clone()).filter(|it| !it.is_empty())),
            Opener::User => draft.state(&state),
        });
    }

    /// Fetches the baseline that a link or the page names, or has the user asked for it.
    fn seek_baseline(self, trace: &OpenTrace, link: Option<&Link>) {
        let of_page =
            untrack(|| self.attributes.get("baseline")).filter(|it| trace.opener == Opener::Page && !it.is_empty());
        let wanted = link.map(|flow| &flow.baseline[..]).filter(|it| !it.is_empty()).unwrap_or(of_page.as_slice());
        self.updater.provisional.set_value(None);
        if !wanted.is_empty() && wanted != trace.baseline.addresses {
            drop(self.set_baseline(&addresses(wanted.iter())));
            self.updater.wished.set_value(Some(String::new()));
        } else if let Some(link) =
            link.filter(|flow| flow.against.as_ref().is_some_and(|name| *name != trace.baseline.name))
        {
            let (file, size) = (Some(trace.name.clone()), Some(trace.own.size));
            self.awaited.set(Some(Link { url: None, file, size, ..link.clone() }));
        }
    }

    pub fn follow_link(self, trace: &OpenTrace, link: &Link) {
        if !link.baseline.is_empty() || link.against.is_some() {
            self.seek_baseline(trace, Some(link));
        }
        self.redraft(trace, untrack(|| self.view.save()), &|draft| draft.link(link));
    }

    /// Shows a trace that has just loaded as it was asked to be shown, or else as `view`.
    pub fn grant_wishes(self, trace: &OpenTrace, view: ViewState) {
        // The link to another local file waits on, since it may hold the only copy of the user's notes.
        let is_spent = |link: &mut Link| {
            link.file.is_none() || trace.is_named_by(link) || link.state.as_deref().is_none_or(stored::is_initial)
        };
        let link = self.awaited.write().take_if(is_spent).filter(|link| trace.is_named_by(link));
        self.seek_baseline(trace, link.as_ref());
        let is_guest = trace.opener == Opener::Page && !self.appearance.is_standalone.get_untracked();
        self.redraft(trace, view, &|draft| {
            // Frameworks set the property `state` for the attribute, so a guest treats the two alike.
            if trace.opener == Opener::Page {
                self.follow_attributes(draft, link.as_ref().and_then(|link| link.state.clone()));
            }
            link.iter().filter(|_| !is_guest).for_each(|link| draft.link(link));
        });
        if let Some(window) = self.awaited_window.write_value().take() {
            self.move_window(|_| window);
        }
    }
}
