//! Gives each trace an entry in the browser's history, and keeps its view in that entry's address.

use std::collections::VecDeque;

use gloo::{events::EventListener, timers::callback::Timeout};
use leptos::{prelude::*, task::spawn_local};
use view::{
    link::Link,
    open_trace::{OpenTrace, OpenedBy},
    stored::read,
};

use super::address::{address_of, asking_link, link_of, open_link};
use crate::{
    actions::{
        load::{close_trace, reopen_trace},
        trace_files::files_of_trace,
    },
    state::{
        derived::is_up_to_date,
        loader::CANCELLED,
        recent::{MAX_RECENT_TRACES, TraceFiles},
        stores::Stores,
    },
};

/// In milliseconds. Browsers refuse a page that rewrites its address many times a second.
const WRITE_DELAY: u32 = 350;
/// Chromium opens no longer address.
const MAX_ADDRESS_BYTES: usize = 2 * 1024 * 1024;
/// Of the files of all entries but the latest. They may be in memory, so beyond this the user is asked for them.
const MAX_KEPT_BYTES: u64 = 1_000_000_000;

/// An entry as it was left. Its address may lack the last moment's changes, and cannot hold a local file.
struct Visit {
    entry: f64,
    load: u32,
    /// None if the address is a link that was not shown in full.
    link: Option<Link>,
    /// None if they can be fetched again.
    files: Option<TraceFiles>,
}

/// The link that an entry came with. It may be the only copy of someone's notes, so it is overwritten only once all of
/// it is shown.
struct Incoming {
    link: Link,
    /// Of the trace that was open before.
    previous_load: Option<u32>,
    /// The view that is shown in its place. The first change to that gets an entry of its own.
    shown_instead: Option<Link>,
}

#[derive(Default)]
struct State {
    /// A random number, which is also the entry's `history.state`.
    entry: Option<f64>,
    /// Of the trace that the entry stands for.
    load: Option<u32>,
    incoming: Option<Incoming>,
    visits: VecDeque<Visit>,
}

#[derive(Clone, Copy)]
pub struct Entries {
    stores: Stores,
    state: StoredValue<State, LocalStorage>,
}

fn entry_of_address() -> Option<f64> {
    window().history().ok()?.state().ok()?.as_f64()
}

/// A sandboxed frame may refuse. Without an address, it stays as it is.
fn write_entry(entry: f64, address: Option<&str>, is_new: bool) {
    if let Ok(history) = window().history() {
        _ = match is_new {
            true => history.push_state_with_url(&entry.into(), "", address),
            false => history.replace_state_with_url(&entry.into(), "", address),
        };
    }
}

fn is_framed() -> bool {
    window().parent().ok().flatten().is_some_and(|parent| parent != window())
}

impl Entries {
    pub fn follow(stores: Stores) -> Self {
        let entries = Self { stores, state: StoredValue::new_local(State::default()) };
        stores.loader.on_replace.set_value(Some(Callback::new(move |()| entries.leave_trace())));
        Effect::new(move |_: Option<[EventListener; 2]>| {
            untrack(|| entries.arrive());
            ["popstate", "hashchange"].map(|event| EventListener::new(&window(), event, move |_| entries.arrive()))
        });
        // An effect keeps what it returns until it runs again, which cancels the timer.
        Effect::new(move |_: Option<Option<Timeout>>| {
            stores.view.track();
            stores.requested.link.track();
            let (trace, is_settled) = (stores.session.trace.get()?, entries.is_settled());
            // Back must work as soon as a trace is seen.
            if is_settled && entries.state.read_value().load != Some(trace.load) {
                untrack(|| entries.write());
                return None;
            }
            Some(Timeout::new(WRITE_DELAY, move || entries.write()))
        });
        entries
    }

    /// The user has applied the entry's link to another file than it names.
    pub fn accept_link(self) {
        self.state.write_value().incoming = None;
    }

    fn is_settled(self) -> bool {
        self.stores.loader.progress.read().is_none()
            && is_up_to_date(self.stores.session, self.stores.view, self.stores.updater)
    }

    fn loaded_trace(self) -> Option<std::sync::Arc<OpenTrace>> {
        self.stores.session.trace.try_get_untracked().flatten().filter(|trace| !trace.is_preview)
    }

    fn shows_all_of(self, link: &Link, trace: &OpenTrace) -> bool {
        let fits = |state: &String| read::read(state, &trace.trace_info).is_ok_and(|read| read.left_out == 0);
        trace.is_named_by(link)
            && asking_link(self.stores.requested).is_none()
            && (link.baseline.is_empty() || link.baseline == trace.baseline.addresses)
            && (link.against.is_none() || !trace.baseline.name.is_empty())
            && link.state.as_ref().is_none_or(fits)
    }

    /// Puts the view in the address: in this entry, or in a new one if this one is of something else.
    fn write(self) {
        let Some((trace, link)) =
            self.loaded_trace().and_then(|trace| Some((trace, link_of(self.stores.session, self.stores.view)?)))
        else {
            return;
        };
        let mut state = self.state.write_value();
        let is_other_trace = state.load != Some(trace.load);
        if (is_other_trace || state.incoming.is_some()) && !self.is_settled() {
            return;
        }
        let had_trace = state.load.replace(trace.load).is_some();
        let is_new_entry = match &mut state.incoming {
            // A page that opens its own trace has no start page to go back to.
            None => is_other_trace && (had_trace || trace.opener == OpenedBy::User && !is_framed()),
            Some(incoming) if !is_other_trace && incoming.shown_instead.as_ref() == Some(&link) => return,
            Some(incoming) if self.shows_all_of(&incoming.link, &trace) => false,
            Some(incoming) => {
                let is_unrelated = !trace.is_named_by(&incoming.link) && asking_link(self.stores.requested).is_none();
                let is_edited = self.stores.history.history.read().can_go(false);
                if is_other_trace && (incoming.previous_load == Some(trace.load) || !is_unrelated && !is_edited) {
                    incoming.shown_instead = Some(link);
                    return;
                }
                true
            }
        };
        state.incoming = None;
        let entry = state.entry.filter(|_| !is_new_entry).unwrap_or_else(js_sys::Math::random);
        state.entry = Some(entry);
        let address = address_of(&link).filter(|address| address.len() <= MAX_ADDRESS_BYTES);
        if address.is_none() {
            let advice = "This view is too long for the page's address. To keep it, save it as one HTML file.";
            self.stores.notices.error.set(Some(advice.into()));
        }
        write_entry(entry, address.as_deref(), is_new_entry);
    }

    /// Another trace is about to take the screen.
    fn leave_trace(self) {
        if self.loaded_trace().is_some_and(|trace| Some(trace.load) == self.state.read_value().load) {
            untrack(|| self.write());
        }
        self.remember();
    }

    fn remember(self) {
        let (Some(files), mut state) =
            (files_of_trace(self.stores.session, self.stores.updater), self.state.write_value())
        else {
            return;
        };
        let is_of_this_entry = state.load == Some(files.load);
        // While a link's trace downloads, the one that is shown is still that of an earlier entry.
        let earlier = state.visits.iter().rfind(|visit| visit.load == files.load).map(|visit| visit.entry);
        let Some(entry) = (if is_of_this_entry { state.entry } else { earlier }) else { return };
        let link =
            link_of(self.stores.session, self.stores.view).filter(|_| !is_of_this_entry || state.incoming.is_none());
        let is_local = files.fetched.inputs.iter().any(|input| input.address.is_none());
        state.visits.retain(|visit| visit.entry != entry);
        state.visits.push_back(Visit { entry, load: files.load, link, files: is_local.then_some(files) });
        if state.visits.len() > MAX_RECENT_TRACES {
            state.visits.pop_front();
        }
        let mut bytes = 0;
        for visit in state.visits.iter_mut().rev().skip(1) {
            bytes += visit.files.as_ref().map_or(0, |files| files.fetched.size());
            visit.files.take_if(|_| bytes > MAX_KEPT_BYTES);
        }
    }

    /// The page has started, or the browser has gone to another entry.
    fn arrive(self) {
        let (stores, known, left) = (self.stores, entry_of_address(), self.state.read_value().entry);
        if known.is_some() && known == left {
            return;
        }
        self.remember();
        let entry = known.unwrap_or_else(js_sys::Math::random);
        write_entry(entry, None, false);

        let open = self.loaded_trace();
        let mut state = self.state.write_value();
        let visit = state.visits.iter().find(|visit| visit.entry == entry);
        let visit = visit.and_then(|visit| Some((visit.load, visit.link.clone()?, visit.files.clone())));
        let link = match &visit {
            Some((_, link, _)) => link.clone(),
            None => Link::parse(&location().hash().unwrap_or_default()),
        };
        let (previous_load, is_blank) =
            (open.as_ref().map(|trace| trace.load), visit.is_none() && link == Link::default());
        let is_start_page = is_blank
            && known.is_some()
            && left.is_some()
            && open.as_ref().is_none_or(|trace| trace.opener == OpenedBy::User);
        (state.entry, state.load) = (Some(entry), previous_load.filter(|_| is_blank && !is_start_page));
        state.incoming = (!is_blank).then(|| Incoming { link: link.clone(), previous_load, shown_instead: None });
        drop(state);

        match visit {
            Some((load, _, Some(files))) if previous_load != Some(load) => self.reopen(entry, files, link),
            None if is_start_page => {
                close_trace(stores);
                stores.notices.error.set(None);
                stores.requested.link.set(None);
                stores.loader.workers.warm_up();
            }
            None if is_blank => {}
            _ => open_link(stores, link),
        }
    }

    fn reopen(self, entry: f64, files: TraceFiles, link: Link) {
        let reopening = reopen_trace(self.stores, files, link.state.clone().unwrap_or_default());
        spawn_local(async move {
            // A file that has been written since cannot be read again, but the view may fit the new one.
            let has_failed = reopening.await.is_err_and(|reason| reason != CANCELLED);
            if has_failed && link.file.is_some() && self.state.try_with_value(|state| state.entry) == Some(Some(entry))
            {
                open_link(self.stores, link);
            }
        });
    }
}
