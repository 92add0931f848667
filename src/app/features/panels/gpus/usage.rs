//! Why each device was idle, and what the devices did in each step.

use api::{
    gpu::{Device, Rank, Step, Usage},
    units::{count, duration},
};
use leptos::prelude::*;
use view::rows::shown_name;

use super::time;
use crate::{
    actions::{navigate::zoom_to, select::select_range},
    state::stores::Stores,
};

const QUEUE_TITLES: [(&str, &str); 3] = [
    ("Kernels", ""),
    ("Launch delay", "From the end of a launch to the start of its work: the median, and the longest"),
    ("Queue depth", "The most kernels and copies that were launched and had not started"),
];
const IDLE_HINTS: [&str; 4] = [
    "The host had not yet launched the next work",
    "The next work waited for an event, or the host was still in a sync or a copy",
    "The next work was queued, and started within 30 µs",
    "The trace lacks the launch of the next work",
];

pub fn shares(times: &[i64], whole: f64) -> AnyView {
    let cell = |&own: &i64| view! { <td>{time(own)} <span class="share">{format!("{:.0}%", 100.0 * own as f64 / whole)}</span></td> };
    times.iter().map(cell).collect_view().into_any()
}

fn queue_cells(Usage { kernels, launch_delay, queue_depth, .. }: Usage) -> AnyView {
    let delay = launch_delay
        .map(|[median, longest]| format!("{}, up to {}", duration(median as f64), duration(longest as f64)));
    let texts = [count(kernels.into()), delay.unwrap_or("–".into()), count(queue_depth.into())];
    texts.map(|text| view! { <td>{text}</td> }).into_any()
}

fn table(label: &'static str, titles: Vec<(&'static str, &'static str)>, rows: Vec<AnyView>) -> AnyView {
    let is_empty = rows.is_empty();
    let title = |(text, hint): (&'static str, &'static str)| view! { <td title=hint>{text}</td> };
    view! {
        <table class="plain-table ranks" aria-label=label hidden=is_empty>
            <thead><tr><th>{label}</th>{titles.into_iter().map(title).collect_view()}</tr></thead>
            <tbody>{rows}</tbody>
        </table>
    }
    .into_any()
}

pub fn idle_table(ranks: &[Rank]) -> AnyView {
    let devices = || ranks.iter().flat_map(|rank| rank.devices.iter().map(move |device| (rank, device)));
    let causes = 3 + usize::from(devices().any(|(_, device)| device.usage.idle[3] > 0));
    let row = |(rank, Device { name, usage, host }): (&Rank, &Device)| {
        let host: Vec<_> = host.iter().map(|(name, own)| format!("{} {}", shown_name(name), time(*own))).collect();
        let whole = usage.times.iter().sum::<i64>().max(1) as f64;
        view! {
            <tr>
                <th scope="row">{rank.title.clone()} " " <span class="muted">{name.clone()}</span></th>
                {shares(&usage.idle[..causes], whole)}
                {queue_cells(*usage)}
            </tr>
            <tr hidden=host.is_empty()>
                <td class="host-activity muted" colspan=causes + 4>"While nothing was queued, the host ran: " {host.join(" · ")}</td>
            </tr>
        }
        .into_any()
    };
    let titles = Device::IDLE_CAUSES.into_iter().zip(IDLE_HINTS).take(causes).chain(QUEUE_TITLES);
    table("Why it was idle", titles.collect(), devices().map(row).collect())
}

/// With several devices, times are their mean, and the launch delay and the queue depth their worst.
pub fn step_table(stores: Stores, steps: &[Step]) -> AnyView {
    let row = |&Step { ref name, interval, usage }: &Step| {
        let show = move |_| {
            select_range(stores.view, stores.moves, interval);
            zoom_to(stores.session, stores.view, interval);
        };
        let cells = usage.map(|usage| {
            let [compute, overlap, communication, copies, idle] = usage.times;
            (
                shares(
                    &[compute + overlap, communication, copies, idle],
                    usage.times.iter().sum::<i64>().max(1) as f64,
                ),
                queue_cells(usage),
            )
        });
        view! { <tr on:click=show><th scope="row"><button>{shown_name(name)}</button></th><td>{time(interval.duration())}</td>{cells}</tr> }.into_any()
    };
    let of_devices = [("Compute", ""), ("Communication", "With no compute beside it"), ("Copies", ""), ("Idle", "")]
        .into_iter()
        .chain(QUEUE_TITLES);
    let titles =
        [("Duration", "")].into_iter().chain(of_devices.filter(|_| steps.iter().any(|step| step.usage.is_some())));
    table("Step", titles.collect(), steps.iter().map(row).collect())
}
