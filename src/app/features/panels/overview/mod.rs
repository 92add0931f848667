//! A run as a whole: its metrics, its calls, its processes and how they were recorded, and the files it refers to.

mod calls;
mod card;
mod processes;

use api::{
    overview::{Overview, OverviewRequest, ProgramFileStatus},
    trace::{Metric, base_name},
    units::{amount, count, counted, exact_amount},
};
use leptos::prelude::*;

use self::card::{card, show_table};
use super::source::add_files_buttons;
use crate::{
    features::common::{
        breadcrumbs::crumbs,
        counting::Counting,
        response::{fading, unless_refused},
    },
    state::{
        elements::Elements,
        resource::{OnNewRequest, QueryResource},
        session::Session,
        stores::Stores,
        view::ViewSignals,
    },
    ui::widgets::{group, live, placeholder, remark},
};

const MAX_FILES_LISTED: usize = 300;

fn metrics(session: Session, view: ViewSignals, elements: Elements, counting: Counting) -> AnyView {
    let line = |metric: Metric| {
        let (total, unit) = (counting.total(&metric).unwrap_or(metric.total), metric.unit);
        let whole =
            (total != metric.total).then(|| format!("\n{} including non-work time", amount(metric.total, unit)));
        let title = format!("{}{}\nClick to see where", exact_amount(total, unit), whole.unwrap_or_default());
        let (name, chosen) = (metric.title().to_owned(), [metric.name.clone()]);
        let meaning = metric.meaning().map(|meaning| view! { <span class="muted">" · "{meaning.to_owned()}</span> });
        view! {
            <li>
                <button title=title on:click=move |_| show_table(view, elements, &chosen, None)>
                    <span class="ranked-name">{name}{meaning}</span>
                    <span class="ranked-time">{amount(total, unit)}</span>
                </button>
            </li>
        }
    };
    let lines =
        session.trace_info(|trace_info| trace_info.summary.metrics.clone()).into_iter().map(line).collect_view();
    card("Totals of the whole trace".into(), vec![view! { <ul class="ranking">{lines}</ul> }.into_any()])
}

fn files(stores: Stores, all: &[ProgramFileStatus]) -> Option<AnyView> {
    let section = |(is_binary, noun): (bool, &str)| {
        let of_kind = all.iter().filter(|status| status.is_binary == is_binary);
        let lacking: Vec<_> = of_kind.clone().filter(|status| !status.is_at_hand).collect();
        let [lacks, total] = [lacking.len(), of_kind.count()].map(|number| number as u64);
        let lead = if lacks == 0 {
            format!("{noun}: none of {} missing", count(total))
        } else {
            format!("{noun}: {} of {} missing", count(lacks), count(total))
        };
        let name =
            |file: &&ProgramFileStatus| view! { <li title=file.path.clone()>{base_name(&file.path).to_owned()}</li> };
        let names = lacking.iter().take(MAX_FILES_LISTED).map(name).collect_view();
        let more = lacking
            .len()
            .checked_sub(MAX_FILES_LISTED + 1)
            .map(|rest| format!("and {}", counted(rest as u64 + 1, "other")));
        (total > 0).then(|| view! { <p>{lead}</p><ul class="lacking">{names}<li>{more}</li></ul> }.into_any())
    };
    let mut contents: Vec<_> = [(true, "Binaries"), (false, "Sources")].into_iter().filter_map(section).collect();
    let hint = remark("or drop them here");
    contents.push(group("checks", add_files_buttons(stores).into_iter().chain([hint]).collect()));
    (!all.is_empty()).then(|| card("Binaries and sources".into(), contents))
}

pub fn overview_panel(stores: Stores, shown: Signal<bool>) -> AnyView {
    let answer = QueryResource::new(stores.session, OnNewRequest::Overtakes, move || {
        shown.get().then(|| OverviewRequest(stores.view.scope()))
    });
    let overview = Memo::new(move |before: Option<&Overview>| match answer.latest().as_deref() {
        Some(Ok(overview)) => overview.clone(),
        _ => Overview { statistics: Vec::new(), peak: None, ..before.cloned().unwrap_or_default() },
    });
    let trouble = live(move || match answer.latest().as_deref() {
        None => vec![placeholder(answer.unavailable_reason())],
        Some(outcome) => unless_refused(outcome, |_| Vec::new()),
    });
    let counting = Counting::new(stores);
    let cards = vec![
        live(move || overview.with(|overview| calls::cards(stores, overview))),
        live(move || vec![metrics(stores.session, stores.view, stores.elements, counting)]),
        processes::cards(stores, Memo::new(move |_| overview.read().facts.clone())),
        live(move || Vec::from_iter(files(stores, &overview.read().files))),
        trouble,
    ];
    // Only a recording's statistics follow the scope.
    let follows = Memo::new(move |_| {
        overview.read().facts.iter().any(|facts| !facts.is_empty()) || !stores.view.scope.read().groups_off.is_empty()
    });
    let scope =
        live(move || if follows.get() { crumbs(stores) } else { vec![remark("Whole trace, whatever is selected")] });
    vec![
        group("panel-bar analysis-bar", vec![scope]),
        fading("cards", Signal::derive(move || answer.is_current()), vec![group("", cards)]),
    ]
    .into_any()
}
