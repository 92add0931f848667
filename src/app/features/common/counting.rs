//! What the totals leave out because it is not work, and the switches that count it.

use api::{
    query::TimeKind,
    trace::Metric,
    uncounted::{UncountedTime, UncountedTimeRequest},
    units::amount,
};
use leptos::prelude::*;
use view::panel::Panel;

use crate::{
    state::{
        derived::kinds_of_uncounted_time,
        resource::{OnNewRequest, QueryResource},
        stores::Stores,
    },
    ui::widgets::{action, checkbox, group, live},
};

fn title(kind: TimeKind) -> &'static str {
    match kind {
        TimeKind::Idle => "Idle time",
        TimeKind::Wait => "Waits",
        TimeKind::Async => "Async slices",
        TimeKind::Unfinished => "Unfinished slices",
        TimeKind::Overlap => "Overlap",
    }
}

fn explanation(kind: TimeKind) -> &'static str {
    match kind {
        TimeKind::Idle => "Idle samples, and slices that only enclose other work. They are pale on the timeline.",
        TimeKind::Wait => "Time in which a thread sleeps, or is blocked until another thread or a GPU is done",
        TimeKind::Async => "Slices that are on no thread, such as requests and states. They overlap the threads' work.",
        TimeKind::Unfinished => "The time from the start of a slice that never ends to the end of the trace",
        TimeKind::Overlap => {
            "Time that another slice already counts: markers that overlap, or a build step and its compilation"
        }
    }
}

/// How much of each metric is not work, in the whole trace.
#[derive(Clone, Copy)]
pub struct Counting {
    stores: Stores,
    answer: QueryResource<UncountedTimeRequest>,
}

impl Counting {
    pub fn new(stores: Stores) -> Self {
        let request = move || {
            stores.session.is_ready().then(|| UncountedTimeRequest { wait_overrides: stores.view.waits_in_totals() })
        };
        let answer = QueryResource::new(stores.session, OnNewRequest::Overtakes, request);
        Effect::new(move || stores.session.uncounted.set(answer.latest()));
        Self { stores, answer }
    }

    fn read<T>(self, read: impl FnOnce(&UncountedTime) -> T) -> Option<T> {
        self.answer.latest().map(|uncounted| read(&uncounted))
    }

    /// What the table of the whole trace adds up to. None until that is known.
    pub fn total(self, metric: &Metric) -> Option<f64> {
        self.read(|uncounted| metric.total - uncounted.amount(&metric.name, self.stores.view.excluded()))
    }

    /// What ticking a kind would add to the first metric, if anything.
    fn left_out(self, kind: TimeKind) -> Option<String> {
        let (stores, excluded) = (self.stores, self.stores.view.excluded());
        let name = stores.view.metrics.read().first()?.clone();
        let unit =
            stores.session.trace_info(|trace_info| trace_info.summary.metric(&name).map(|metric| metric.unit))?;
        let added = self.read(|all| all.amount(&name, excluded) - all.amount(&name, excluded.without(kind)))?;
        (added > 0.0).then(|| amount(added, unit))
    }

    fn switch(self, kind: TimeKind) -> AnyView {
        let counted = self.stores.view.counted;
        let is_counted = Signal::derive(move || counted.get().contains(kind));
        let switch = checkbox(
            title(kind).into(),
            is_counted,
            action(move || counted.update(|kinds| *kinds = kinds.toggled(kind))),
        );
        // What encloses other work may be many times as long as the trace, which tells nobody anything.
        let left_out = move || {
            self.left_out(kind).filter(|_| kind != TimeKind::Idle).map(|amount| format!("{amount} in the whole trace"))
        };
        view! {
            <span title=explanation(kind)>{switch}<span class="left-out">{left_out}</span></span>
        }
        .into_any()
    }

    pub fn switches(self) -> AnyView {
        let stores = self.stores;
        let kinds = Memo::new(move |before: Option<&Vec<TimeKind>>| match stores.view.panel.get() {
            // A list of events adds nothing up.
            Panel::Events => Vec::new(),
            _ => kinds_of_uncounted_time(stores.session, stores.view).or_else(|| before.cloned()).unwrap_or_default(),
        });
        live(move || {
            let switches = kinds.get().into_iter().map(|kind| self.switch(kind));
            match kinds.read().as_slice() {
                [] | [TimeKind::Idle] => switches.collect(),
                _ => vec![group(
                    "counting",
                    [view! { <span>"Also count"</span> }.into_any()].into_iter().chain(switches).collect(),
                )],
            }
        })
    }
}
