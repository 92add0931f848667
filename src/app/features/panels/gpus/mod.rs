//! Each rank's devices, and the collectives in which one rank kept the others waiting.

mod usage;

use api::{
    expr::narrow_replacing,
    gpu::{Collective, Device, Rank, Ranks, RanksRequest},
    table::{Column, SortOrder},
    trace::{Color, Metric},
    units::{count, counted, duration, exact_time},
};
use itertools::Itertools;
use leptos::prelude::*;
use view::{palette::css, panel::Panel};

use crate::{
    actions::{marks::mark_temporarily, navigate::zoom_to, panels::go_to_panel, select::move_selection},
    features::common::breadcrumbs::range_crumbs,
    state::{
        appearance::Appearance,
        elements::Elements,
        moves::Move,
        resource::{OnNewRequest, QueryResource},
        stores::Stores,
        view::ViewSignals,
    },
    ui::widgets::{Swatch, action, group, live, muted, text_button},
};

/// As in [`Device::PARTS`].
const COLORS: [Color; 5] = [Color::BLUE, Color::PURPLE, Color::ORANGE, Color::TEAL, Color::LIGHT_GREY];

fn time(nanoseconds: i64) -> String {
    if nanoseconds > 0 { duration(nanoseconds as f64) } else { "–".into() }
}

fn headline(Ranks { ranks, matched, unmatched, skew, world_size, .. }: &Ranks) -> String {
    let mut text = match ranks.iter().max_by_key(|rank| rank.late_by) {
        Some(Rank { title, came_last, late_by: waits @ 1.., .. }) => format!(
            "{title} arrived last at {} of {}, and kept the others waiting for {} each.",
            count((*came_last).into()),
            counted((*matched).into(), "collective"),
            time(*waits)
        ),
        _ if *matched > 0 => "No rank waited for another.".into(),
        _ => "No collective was found on more than one rank.".into(),
    };
    text.extend(world_size.map(|size| {
        format!(" The trace has {} of {size}, so a missing rank may be slower.", counted(ranks.len() as u64, "rank"))
    }));
    if *unmatched > 0 {
        text += &format!(" {} had no match on another rank.", counted((*unmatched).into(), "call"));
    }
    if *skew > 0 {
        text += &format!(" The clocks differ by up to {}, which is corrected for.", time(*skew));
    }
    text
}

/// `longest` is the time that a bar of full length stands for.
fn rank_rows(
    view: ViewSignals,
    elements: Elements,
    appearance: Appearance,
    rank: &Rank,
    tests: StoredValue<Vec<String>>,
    longest: i64,
    has_waits: bool,
) -> Vec<AnyView> {
    let has_devices = longest > 0;
    let row = |(place, device): (usize, Option<&Device>)| {
        let (times, test) = (device.map_or([0; 5], |device| device.usage.times), rank.test.clone());
        let whole = times.iter().sum::<i64>().max(1) as f64;
        let part = |(time, color): (i64, Color)| {
            let color = move || css(appearance.palette.read().fill(color));
            view! { <span style:width=format!("{:.2}%", 100.0 * time as f64 / longest.max(1) as f64) style:background=color /> }
        };
        let cells = usage::shares(&times, whole);
        let waits = [count(rank.came_last.into()), time(rank.kept_waiting), time(rank.waited)];
        let waits =
            waits.into_iter().filter(|_| has_waits).map(|text| view! { <td>{(place == 0).then_some(text)}</td> });
        let show_table = move |_| {
            // No event is on two ranks, so this one takes the place of any other in the filter.
            let is_rank = |other: &str| tests.read_value().iter().any(|test| test == other);
            view.scope.update(|scope| scope.filter = narrow_replacing(&scope.filter, is_rank, &test));
            go_to_panel(view, elements, Panel::Table);
        };
        view! {
            <tr on:click=show_table>
                <th scope="row" title=device.map(|device| device.name.clone())><button>{rank.title.clone()} <span class="muted">{device.map(|device| device.name.clone())}</span></button></th>
                <td class="stacked" aria-hidden="true" hidden=!has_devices><span class="states">{times.into_iter().zip(COLORS).map(part).collect_view()}</span></td>
                {has_devices.then_some(cells)}
                {waits.collect_view()}
            </tr>
        }
        .into_any()
    };
    rank.devices.iter().map(Some).chain(rank.devices.is_empty().then_some(None)).enumerate().map(row).collect()
}

fn collective_row(stores: Stores, collective: &Collective, ranks: &[Rank]) -> AnyView {
    let &Collective { ref name, interval, last, event, ref waits } = collective;
    let mut others: Vec<_> = waits.iter().filter(|&&(rank, _)| rank != last).collect();
    others.sort_by_key(|&&(_, wait)| -wait);
    let each: Vec<_> = others
        .iter()
        .take(16)
        .map(|&&(rank, wait)| format!("{} {}", ranks[rank].title, time(wait)))
        .chain((others.len() > 16).then(|| format!("and {} more", others.len() - 16)))
        .collect();
    let show = move |_| {
        mark_temporarily(stores.view, interval, "Collective");
        zoom_to(stores.session, stores.view, interval);
        move_selection(stores, Move::Listed(event));
    };
    view! {
        <tr on:click=show>
            <th scope="row" title=name.clone()><button><span>{name.clone()}</span></button></th>
            <td>{exact_time(interval.start)}</td>
            <td>{time(interval.duration())}</td>
            <td>{ranks[last].title.clone()}</td>
            <td>{time(collective.waited())}</td>
            <td class="words muted" title=each.join(", ")>{each.join(", ")}</td>
        </tr>
    }
    .into_any()
}

/// What the tables leave out.
fn limits(all: &Ranks) -> String {
    let steps = format!("The table has at most the first {} steps.", count(Ranks::MAX_STEPS as u64));
    let collectives = format!("Of the collectives, the {} with the longest waits are listed.", all.collectives.len());
    let notes = [
        (all.steps.len() >= Ranks::MAX_STEPS, steps),
        (all.matched as usize > all.collectives.len(), collectives),
        (all.ranks.len() == 1, "Merge the traces of more ranks to see which arrives last at each collective.".into()),
    ];
    notes.into_iter().filter_map(|(applies, note)| applies.then_some(note)).join(" ")
}

fn report(stores: Stores, all: &Ranks) -> Vec<AnyView> {
    let devices = all.ranks.iter().flat_map(|rank| &rank.devices);
    let (longest, has_waits) =
        (devices.map(|device| device.usage.times.iter().sum()).max().unwrap_or(0), all.matched > 0);
    let part = |(title, color): (&'static str, Color)| view! { <td><Swatch appearance=stores.appearance color /> " " {title}</td> };
    let of_waits = ["Arrived last", "Others waited, in sum", "It waited"]
        .into_iter()
        .filter(|_| has_waits)
        .map(|heading| view! { <td>{heading}</td> });
    let tests = StoredValue::new(all.ranks.iter().map(|rank| rank.test.clone()).collect());
    let rows: Vec<_> = all
        .ranks
        .iter()
        .flat_map(|rank| rank_rows(stores.view, stores.elements, stores.appearance, rank, tests, longest, has_waits))
        .collect();
    let collectives: Vec<_> =
        all.collectives.iter().map(|collective| collective_row(stores, collective, &all.ranks)).collect();
    let parts = view! {
        <p class="headline" hidden=all.ranks.len() == 1>{headline(all)}</p>
        <table class="plain-table ranks" aria-label="GPUs">
            <thead><tr><th>"Rank"</th><td hidden=longest == 0 />{Device::PARTS.into_iter().zip(COLORS).filter(|_| longest > 0).map(part).collect_view()}{of_waits.collect_view()}</tr></thead>
            <tbody>{rows}</tbody>
        </table>
        {usage::idle_table(&all.ranks)}
        {usage::step_table(stores, &all.steps)}
        <p class="muted">{limits(all)}</p>
        <table class="plain-table" aria-label="Collectives" hidden=!has_waits>
            <thead><tr><th>"Collective"</th><td>"Start"</td><td>"Duration"</td><td>"Arrived last"</td><td>"Others waited, in sum"</td><td class="words">"Who waited"</td></tr></thead>
            <tbody>{collectives}</tbody>
        </table>
    };
    vec![parts.into_any()]
}

pub fn gpus_panel(stores: Stores, shown: Signal<bool>) -> AnyView {
    let answer = QueryResource::new(stores.session, OnNewRequest::Overtakes, move || {
        shown.get().then(|| RanksRequest(stores.view.range.get()))
    });
    let scope = live(move || match range_crumbs(stores.view) {
        Some(crumbs) => vec![crumbs],
        None => {
            let side = if stores.session.sides().len() > 1 { "Without the baseline. " } else { "" };
            let has_devices = stores.session.trace_info(|info| info.summary.metric(Metric::GPU).is_some());
            let extent = if has_devices { "From each GPU's first slice to its last" } else { "The whole trace" };
            vec![muted(format!("{side}{extent}. Select a range to narrow that.").into())]
        }
    });
    let by_operator =
        move || {
            let show = move || {
                stores.view.metrics.set(vec![Metric::GPU.into()]);
                stores.view.by.set(String::new());
                stores.view.table_order.set(SortOrder::largest(Column::Total(0)));
                go_to_panel(stores.view, stores.elements, Panel::Table);
            };
            let has_kernels = stores.session.trace_info(|info| info.summary.metric(Metric::GPU).is_some());
            Vec::from_iter(has_kernels.then(|| {
                text_button("GPU time by operator", "Each kernel under the stack that launched it", action(show))
            }))
        };
    let contents = answer.view("report", move |ranks| report(stores, ranks));
    vec![
        group("panel-bar analysis-bar", vec![scope, group("panel-actions", vec![live(by_operator)])]),
        group("panel-body", vec![contents]),
    ]
    .into_any()
}
