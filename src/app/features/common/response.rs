//! How a panel shows the worker's answer: a remark until one comes or if none does, and faded while a newer is awaited.

use api::query::QueryError;
use leptos::prelude::*;

use crate::{
    state::resource::{QueryResource, ReactiveRequest},
    ui::widgets::{live, placeholder},
};

pub const NOTHING_LEFT: &str = "Nothing to show.";

pub fn fading(class: &'static str, is_current: Signal<bool>, contents: Vec<AnyView>) -> AnyView {
    view! { <div class=class aria-busy=move || (!is_current.get()).to_string()>{contents}</div> }.into_any()
}

pub fn unless_refused<T>(outcome: &Result<T, QueryError>, show: impl FnOnce(&T) -> Vec<AnyView>) -> Vec<AnyView> {
    outcome.as_ref().map_or_else(|error| vec![placeholder(error.to_string())], show)
}

impl<Q: ReactiveRequest> QueryResource<Q> {
    pub fn view(
        self,
        class: &'static str,
        show: impl Fn(&Q::Response) -> Vec<AnyView> + Send + Sync + 'static,
    ) -> AnyView {
        let contents = live(move || {
            self.latest().map_or_else(|| vec![placeholder(self.unavailable_reason())], |response| show(&response))
        });
        fading(class, Signal::derive(move || self.is_current()), vec![contents])
    }
}
