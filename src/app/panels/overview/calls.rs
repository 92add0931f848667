//! The statistics of allocations, reads, waits and the like, and the heap's peak.

use api::{
    overview::{Overview, Peak, Statistics},
    query::BY_STACK,
    trace::{Interval, Unit},
};
use leptos::prelude::*;
use view::units::{count, duration, exact_amount, exact_time};

use super::{card, facts, show_table};
use crate::{
    panels::table::GROUPINGS_OF_METRICS,
    state::Viewer,
    widgets::{action, group, text_button},
};

fn limit(bytes: f64) -> String {
    let (size, unit) = [(1 << 30, "GiB"), (1 << 20, "MiB")]
        .into_iter()
        .find(|it| bytes >= f64::from(it.0))
        .unwrap_or((1 << 10, "KiB"));
    format!("{} {unit}", bytes / f64::from(size))
}

fn histogram(sizes: &[u64]) -> Option<AnyView> {
    let (first, last) = (sizes.iter().position(|&it| it > 0)?, sizes.iter().rposition(|&it| it > 0)?);
    let (limits, fullest) = (Statistics::SIZE_LIMITS, *sizes.iter().max()? as f64);
    let bar = |place: usize| {
        let title = if limits[place].is_finite() { format!("up to {}", limit(limits[place])) } else { "larger".into() };
        let share = format!("{:.1}%", 100.0 * sizes[place] as f64 / fullest);
        view! { <dt>{title}</dt><dd class="bar-value" style=("--share", share)>{count(sizes[place])}</dd> }
    };
    Some(view! { <dl class="pairs sizes" aria-label="Sizes">{(first..=last).map(bar).collect_view()}</dl> }.into_any())
}

fn statistics(viewer: Viewer, Statistics { title, metrics, count: calls, bytes, time, sizes }: &Statistics) -> AnyView {
    let of_bytes =
        bytes.map(|it| ["Smallest", "Largest", "Bytes"].into_iter().zip(it.map(|it| exact_amount(it, Unit::BYTES))));
    let of_time = time.map(|[_, most, sum]| [("Longest", duration(most)), ("Time", duration(sum))]);
    let lines =
        of_bytes.into_iter().flatten().chain(of_time.into_iter().flatten()).map(|(title, text)| (title.into(), text));
    let table = |(by, text): (&'static str, &'static str)| {
        let metrics = metrics.clone();
        text_button(text, "Show them in the table", action(move || show_table(viewer, &metrics, Some(by))))
    };
    let groupings = GROUPINGS_OF_METRICS.into_iter().filter(|it| metrics[0].starts_with(it.0)).map(|it| (it.1, it.2));
    let buttons = group("checks", [(BY_STACK, "By stack")].into_iter().chain(groupings).map(table).collect());
    let contents = [facts(lines.collect())].into_iter().chain(histogram(sizes)).chain([buttons]);
    card(format!("{title} · {}", count(*calls)), contents.collect())
}

fn peak(viewer: Viewer, Peak { bytes, time, process }: &Peak) -> AnyView {
    let lines = [("Live", exact_amount(*bytes, Unit::BYTES)), ("At", exact_time(*time)), ("In", process.clone())];
    let interval = Interval::at(*time);
    let mark = move || {
        viewer.point_out(interval, "Peak of the heap");
        viewer.set_window(None);
    };
    let button = group("checks", vec![text_button("Mark it on the timeline", "", action(mark))]);
    card("Peak of the heap".into(), vec![facts(lines.map(|(title, text)| (title.into(), text)).into()), button])
}

pub fn cards(viewer: Viewer, overview: &Overview) -> Vec<AnyView> {
    let kinds = overview.statistics.iter().filter(|statistics| statistics.count > 0).map(|it| statistics(viewer, it));
    kinds.chain(overview.peak.iter().map(|it| peak(viewer, it))).collect()
}
