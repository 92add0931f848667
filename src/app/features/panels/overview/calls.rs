//! The statistics of allocations, reads, waits and the like, and the heap's peak.

use api::{
    overview::{Overview, Peak, Statistics},
    query::BY_STACK,
    trace::{Interval, KeyArg, Unit},
    units::{count, duration, exact_amount, exact_time},
};
use leptos::prelude::*;

use super::card::{card, facts, show_table};
use crate::{
    actions::{marks::mark_temporarily, requested_view::request_window},
    state::{elements::Elements, session::Session, stores::Stores, view::ViewSignals},
    ui::widgets::{action, button, group, text_button},
};

fn limit(bytes: f64) -> String {
    let (size, unit) = [(1 << 30, "GiB"), (1 << 20, "MiB")]
        .into_iter()
        .find(|&(size, _)| bytes >= f64::from(size))
        .unwrap_or((1 << 10, "KiB"));
    format!("{} {unit}", bytes / f64::from(size))
}

fn histogram(sizes: &[u64]) -> Option<AnyView> {
    let (first, last) = (sizes.iter().position(|&count| count > 0)?, sizes.iter().rposition(|&count| count > 0)?);
    let (limits, fullest) = (Statistics::SIZE_LIMITS, *sizes.iter().max()? as f64);
    let bar = |place: usize| {
        let title = if limits[place].is_finite() { format!("up to {}", limit(limits[place])) } else { "larger".into() };
        let share = format!("{:.1}%", 100.0 * sizes[place] as f64 / fullest);
        view! { <dt>{title}</dt><dd class="bar-value" style=("--share", share)>{count(sizes[place])}</dd> }
    };
    Some(view! { <dl class="pairs sizes" aria-label="Sizes">{(first..=last).map(bar).collect_view()}</dl> }.into_any())
}

fn statistics(
    session: Session,
    view: ViewSignals,
    elements: Elements,
    Statistics { title, metrics, count: calls, bytes, time, sizes }: &Statistics,
) -> AnyView {
    let of_bytes = bytes.map(|sizes| {
        ["Smallest", "Largest", "Bytes"].into_iter().zip(sizes.map(|size| exact_amount(size, Unit::BYTES)))
    });
    let of_time = time.map(|[_, most, sum]| [("Longest", duration(most)), ("Time", duration(sum))]);
    let lines =
        of_bytes.into_iter().flatten().chain(of_time.into_iter().flatten()).map(|(title, text)| (title.into(), text));
    let table = |(by, text): (String, String)| {
        let metrics = metrics.clone();
        button(
            text.into(),
            "Show them in the table",
            None,
            action(move || show_table(view, elements, &metrics, Some(&by))),
        )
    };
    let key_args =
        session.trace_info(|info| Some(info.summary.metric(&metrics[0])?.key_args.clone())).unwrap_or_default();
    let groupings = key_args.iter().map(KeyArg::grouping);
    let buttons =
        group("checks", [(BY_STACK.into(), "By stack".into())].into_iter().chain(groupings).map(table).collect());
    let contents = [facts(lines.collect())].into_iter().chain(histogram(sizes)).chain([buttons]);
    card(format!("{title} · {}", count(*calls)), contents.collect())
}

fn peak(stores: Stores, Peak { bytes, time, process }: &Peak) -> AnyView {
    let lines = [("Live", exact_amount(*bytes, Unit::BYTES)), ("At", exact_time(*time)), ("In", process.clone())];
    let interval = Interval::at(*time);
    let mark = move || {
        mark_temporarily(stores.view, interval, "Peak of the heap");
        request_window(stores, None);
    };
    let button = group("checks", vec![text_button("Mark it on the timeline", "", action(mark))]);
    card("Peak of the heap".into(), vec![facts(lines.map(|(title, text)| (title.into(), text)).into()), button])
}

pub fn cards(stores: Stores, overview: &Overview) -> Vec<AnyView> {
    let kinds = overview
        .statistics
        .iter()
        .filter(|statistics| statistics.count > 0)
        .map(|kind| statistics(stores.session, stores.view, stores.elements, kind));
    kinds.chain(overview.peak.iter().map(|heap_peak| peak(stores, heap_peak))).collect()
}
