//! The menu that says which rows are shown and in what order, and what their colours and arrows mean.

use leptos::prelude::*;
use view::{
    layout::Arrangement,
    palette::{HEAT, css},
};

use super::stage::BUSY_THREADS;
use crate::{
    features::common::schedule_legend::schedule_legend,
    state::{appearance::Appearance, session::Session, view::ViewSignals},
    ui::widgets::{action, checkbox, group, heading, live, select},
};

const DEFAULT_IDLE_DIVISOR: u32 = 300;
const IDLE_DIVISORS: [u32; 7] = [10, 30, 100, DEFAULT_IDLE_DIVISOR, 1000, 3000, 10_000];

fn heat_legend() -> AnyView {
    let shade = |(least, color): (f32, _)| view! { <span style:background=css(color) title=format!("Over {:.0}%", 100.0 * least) /> };
    view! { <span class="change-key muted">"idle" <span>{HEAT.map(shade)}</span> "busy, or of a counter's maximum"</span> }
        .into_any()
}

pub fn tracks_menu(session: Session, view: ViewSignals, appearance: Appearance) -> Vec<AnyView> {
    let arrangement = view.arrangement;
    let rearrange = move |change: &dyn Fn(&mut Arrangement)| {
        arrangement.update(change);
        view.main_scroll.set(0.0);
    };
    let shown = |label: &str, shown_if: bool, field: fn(&mut Arrangement) -> &mut bool| {
        let is_checked = Signal::derive(move || *field(&mut arrangement.get()) == shown_if);
        checkbox(
            label.into(),
            is_checked,
            action(move || arrangement.update(|arrangement| *field(arrangement) ^= true)),
        )
    };
    let parts = Memo::new(move |_| arrangement.read().idle_divisor);
    let threshold = live(move || {
        let Some(now) = parts.get() else { return Vec::new() };
        let options = IDLE_DIVISORS.into_iter().chain((!IDLE_DIVISORS.contains(&now)).then_some(now));
        let options: Vec<_> = options.map(|parts| (parts.to_string(), format!("1/{parts} of the trace"))).collect();
        let choose =
            Callback::new(move |text: String| rearrange(&|arrangement| arrangement.idle_divisor = text.parse().ok()));
        let label = "Keep threads that ran for more than";
        vec![group(
            "setting",
            vec![label.into_any(), select(label.into(), options.into(), now.to_string().into(), choose)],
        )]
    });
    let (is_schedule, has_stacks) =
        session.trace_info(|trace_info| (trace_info.summary.switches > 0, trace_info.has_charts()));

    let (has_flows, has_counters) =
        session.trace_info(|trace_info| (trace_info.summary.flows > 0, trace_info.summary.counter_points > 0));
    let if_linked = |item: AnyView| if has_flows { item } else { ().into_any() };

    let mut items = vec![
        heading("Threads"),
        checkbox(
            "Busiest first, and fold the near-idle".into(),
            Signal::derive(move || arrangement.read().is_by_load),
            action(move || rearrange(&|arrangement| arrangement.is_by_load ^= true)),
        ),
        if_linked(checkbox(
            "Sort by communication".into(),
            Signal::derive(move || arrangement.read().is_by_flows),
            action(move || rearrange(&|arrangement| arrangement.is_by_flows ^= true)),
        )),
        checkbox(
            format!("Hide idle threads{}", if has_flows { ", and reroute their flows" } else { "" }),
            Signal::derive(move || parts.get().is_some()),
            action(move || {
                rearrange(&|arrangement| {
                    arrangement.idle_divisor = arrangement.idle_divisor.xor(Some(DEFAULT_IDLE_DIVISOR))
                })
            }),
        ),
        threshold,
        heading("Show"),
        if_linked(checkbox(
            "All arrows".into(),
            view.all_arrows.into(),
            action(move || view.all_arrows.update(|is_on| *is_on ^= true)),
        )),
    ];
    items.extend(is_schedule.then(|| shown("Sleeps", false, |arrangement| &mut arrangement.hides_sleeps)));
    items.extend(has_stacks.then(|| shown("Sampled stacks", false, |arrangement| &mut arrangement.hides_stacks)));
    if session.trace_info(|trace_info| trace_info.tracks().any(|track| track.is_merged)) {
        let is_counted = Signal::derive(move || !view.scope.read().omits_sampled_slices);
        items.extend([
            shown("JavaScript samples as a track too", true, |arrangement| &mut arrangement.shows_merged_samples),
            checkbox(
                "JavaScript functions in the tables".into(),
                is_counted,
                action(move || view.scope.update(|scope| scope.omits_sampled_slices ^= true)),
            ),
        ]);
    }
    items.extend([
        shown(BUSY_THREADS, true, |arrangement| &mut arrangement.shows_busy_threads),
        shown("Thread load as a heat map", true, |arrangement| &mut arrangement.has_thread_heat),
    ]);
    items.extend(
        has_counters.then(|| shown("Counters as a heat map", true, |arrangement| &mut arrangement.has_counter_heat)),
    );
    let has_heat =
        Memo::new(move |_| arrangement.with(|arrangement| arrangement.has_thread_heat || arrangement.has_counter_heat));
    items.push(live(move || Vec::from_iter(has_heat.get().then(heat_legend))));
    items.push(checkbox(
        "Raw timestamps from the file".into(),
        view.has_raw_times.into(),
        action(move || view.has_raw_times.update(|is_on| *is_on ^= true)),
    ));
    let dates = || {
        checkbox(
            "Dates and times of day".into(),
            view.shows_dates.into(),
            action(move || view.shows_dates.update(|is_on| *is_on ^= true)),
        )
    };
    items.extend(session.trace_info(|trace_info| trace_info.summary.date_start).map(|_| dates()));
    items.extend(is_schedule.then(|| [heading("Legend"), schedule_legend(appearance)]).into_iter().flatten());
    items
}
