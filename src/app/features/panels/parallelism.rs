//! How many threads were busy, where only one was, and what passed between them.

use api::{
    flows::{FlowMatrix, FlowMatrixRequest},
    parallelism::{Parallelism, ParallelismRequest, SerialInterval},
    trace::Color,
    units::{count, counted, duration, interval_text},
};
use leptos::prelude::*;
use view::{rows::shown_name, verdict};

use crate::{
    actions::{
        marks::mark_temporarily,
        navigate::{reveal_row, zoom_to},
        panels::show_path,
        scope::count_as_wait,
    },
    features::common::{
        breadcrumbs::{crumb, crumbs},
        ranking::{Ranked, ranking},
        response::unless_refused,
    },
    state::{
        resource::{OnNewRequest, QueryResource},
        stores::Stores,
        view::ViewSignals,
    },
    ui::{
        names::abridged,
        widgets::{action, group, heading, live, muted, select, text_button},
    },
};

const MAX_LEVELS: usize = 12;

fn serial_row(
    Stores { session, view, timeline, .. }: Stores,
    SerialInterval { interval, busy, track, thread, threads, ran }: &SerialInterval,
) -> Ranked {
    let named = |(name, _, time): &(String, Color, i64)| match ran.len() {
        1 => shown_name(name),
        _ => format!("{} ({})", abridged(&shown_name(name)), duration(*time as f64)),
    };
    let names: Vec<_> = ran.iter().take_while(|&&(_, _, time)| time >= ran[0].2 / 20).map(named).collect();
    let (interval, track, others) = (*interval, *track, if *threads > 1 { " and others" } else { "" });
    let show = move || {
        mark_temporarily(view, interval, "One thread");
        zoom_to(session, view, interval);
        reveal_row(session, view, timeline, track, 0);
    };
    Ranked {
        color: ran.first().map_or(Color::LIGHT_GREY, |&(_, color, _)| color),
        name: if names.is_empty() { "running".into() } else { names.join(", ") },
        remark: format!("{thread}{others}, {}", interval_text(interval)),
        time: *busy,
        go: Some(("Click to go there", action(show))),
    }
}

/// None and one have a line each, and the rest share lines if they are many.
fn levels(by_count: &[i64]) -> Vec<Ranked> {
    let (few, many) = by_count.split_at(by_count.len().min(2));
    let (runs, mut first) = (few.chunks(1).chain(many.chunks(many.len().div_ceil(MAX_LEVELS - 2).max(1))), 0);
    let line = |times: &[i64]| {
        let (least, most) = (first, first + times.len() as u64 - 1);
        first = most + 1;
        let name =
            if least == most { counted(most, "thread") } else { format!("{least} to {}", counted(most, "thread")) };
        let color = [Color::LIGHT_GREY, Color::RED].get(least as usize).copied().unwrap_or(Color::GREEN);
        Ranked { color, name, remark: String::new(), time: times.iter().sum(), go: None }
    };
    runs.map(line).filter(|ranked| ranked.time > 0).collect()
}

fn waits(view: ViewSignals, Parallelism { waits, serial, .. }: &Parallelism) -> AnyView {
    let chip = |name: &String| {
        let own = name.clone();
        crumb(abridged(&shown_name(name)), name.clone(), action(move || count_as_wait(view, &own, false)))
    };
    let mut options = vec![(String::new(), "Add a name…".to_owned())];
    for (name, ..) in serial.iter().flat_map(|interval| &interval.ran) {
        if options.iter().all(|(value, _)| *value != *name) && !waits.contains(name) {
            options.push((name.clone(), abridged(name)));
        }
    }
    let add = Callback::new(move |name: String| count_as_wait(view, &name, true));
    view! {
        <div class="not-busy">
            <span class="muted">"Counted as waiting, not busy:"</span>
            {select("Count a name as waiting".into(), options.into(), String::new().into(), add)}
            <ol class="crumbs" aria-label="Names counted as waiting">{waits.iter().map(chip).collect_view()}</ol>
        </div>
    }
    .into_any()
}

fn matrix(FlowMatrix { threads, left_out, counts, total, crossing, .. }: &FlowMatrix) -> Vec<AnyView> {
    let most = counts.iter().flatten().copied().max().unwrap_or(1) as f64;
    let cell = |&flow_counts: &u64| {
        view! { <td style=("--share", format!("{:.0}%", 48.0 * (flow_counts as f64 / most).sqrt()))>{(flow_counts > 0).then(|| count(flow_counts))}</td> }
    };
    let name = |scope, name: &String| view! { <th scope=scope title=name.clone()>{name.trim_start_matches("Thread ").to_owned()}</th> };
    let row = |(from, cells): (&String, &Vec<u64>)| view! { <tr>{name("row", from)}{cells.iter().map(cell).collect_view()}</tr> };
    let more = if *left_out > 0 {
        format!(" The table leaves out {}.", counted((*left_out).into(), "thread"))
    } else {
        String::new()
    };
    let table = view! {
        <div class="passed">
            <table aria-label="Flows between threads">
                <tr><th class="muted">"from \\ to"</th>{threads.iter().map(|thread| name("col", thread)).collect_view()}</tr>
                {threads.iter().zip(counts).map(row).collect_view()}
            </table>
        </div>
    };
    let remark = format!("{} of {} lead to another thread.{more}", count(*crossing), counted(*total, "flow"));
    vec![heading("Flows between threads"), table.into_any(), muted(remark.into())]
}

fn body(stores @ Stores { view, appearance, .. }: Stores, parallelism: &Parallelism) -> Vec<AnyView> {
    let ([sentence, formula], alone) =
        (verdict::parallelism(parallelism), parallelism.by_count.get(1).copied().unwrap_or(0));
    let serial_rows = parallelism.serial.iter().map(|serial| serial_row(stores, serial)).collect();
    let title = format!("Only one thread was busy for {}", duration(alone as f64));
    let columns = vec![
        group(
            "main-ranking",
            vec![
                view! { <h3>{title}</h3> }.into_any(),
                ranking(appearance, "Serial intervals", parallelism.elapsed, serial_rows),
            ],
        ),
        group(
            "side-ranking",
            vec![
                heading("Time by number of busy threads"),
                ranking(appearance, "Busy threads", parallelism.elapsed, levels(&parallelism.by_count)),
            ],
        ),
    ];
    let lead = view! { <p class="verdict">{sentence} " " <span class="formula muted">{formula}</span></p> };
    vec![
        lead.into_any(),
        group("waits-columns", if parallelism.threads > 0 { columns } else { Vec::new() }),
        waits(view, parallelism),
    ]
}

pub fn parallelism_panel(stores: Stores, shown: Signal<bool>) -> AnyView {
    let view = stores.view;
    let answer = QueryResource::new(stores.session, OnNewRequest::Overtakes, move || {
        shown.get().then(|| ParallelismRequest { workload: view.workload(), range: view.range.get() })
    })
    .marking_busy();
    let passed = QueryResource::new(stores.session, OnNewRequest::Overtakes, move || {
        (shown.get() && stores.session.has_flows()).then(|| FlowMatrixRequest(view.scope()))
    });
    let path = live(move || {
        let button = |path_target| {
            text_button(
                "Critical path",
                "Highlight the chain of flows that ends last",
                action(move || show_path(stores, path_target)),
            )
        };
        Vec::from_iter(passed.latest().and_then(|matrix| matrix.last).map(button))
    });
    let contents = answer.view("waits parallelism", move |outcome| {
        let flow_counts = live(move || {
            passed
                .latest()
                .filter(|matrix| matrix.total > 0)
                .map(|flow_matrix| matrix(&flow_matrix))
                .unwrap_or_default()
        });
        unless_refused(outcome, |parallelism| body(stores, parallelism)).into_iter().chain([flow_counts]).collect()
    });
    let bar = vec![live(move || crumbs(stores)), group("panel-actions", vec![path])];
    vec![group("panel-bar analysis-bar", bar), contents].into_any()
}
