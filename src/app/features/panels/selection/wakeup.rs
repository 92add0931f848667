//! For a selected run, sleep or wait for a CPU: who woke the thread, from where, and behind whom it then waited.

use api::{events::EventSummary, trace::EventId, units::duration, waits::WakeupDetails};
use leptos::prelude::*;

use super::relatives::{relative, relatives};
use crate::{state::stores::Stores, ui::widgets::muted};

fn length(summary: &EventSummary) -> String {
    duration(summary.interval.duration() as f64)
}

/// The kernel's frames are many and mostly alike, so they are folded if the program has any of its own.
fn stack(heading: &'static str, frames: &[(String, bool)]) -> Option<AnyView> {
    let list = |frames: &[(String, bool)]| {
        let frame = |(name, is_kernel): &(String, bool)| view! { <li class:muted=*is_kernel>{name.clone()}</li> };
        view! { <ul class="frames" aria-label=heading>{frames.iter().map(frame).collect_view()}</ul> }.into_any()
    };
    let (kernel, own) = frames.split_at(frames.iter().position(|frame| !frame.1).unwrap_or(0));
    let folded = (!kernel.is_empty()).then(|| {
        view! { <details><summary class="muted">{format!("{} in the kernel", kernel.len())}</summary>{list(kernel)}</details> }
    });
    (!frames.is_empty()).then(|| view! { <h3>{heading}</h3> {folded} {list(own)} }.into_any())
}

pub fn sections(stores: Stores, wakeup: &WakeupDetails, selected: EventId) -> Vec<AnyView> {
    let WakeupDetails { sleep, waker, cause, queued, cpu_contenders, idle, .. } = wakeup;
    let thread =
        |run: &EventSummary, remark| relative(stores, &EventSummary { name: run.track.clone(), ..run.clone() }, remark);
    let line = |text: String| view! { <li class="plain">{muted(text.into())}</li> }.into_any();
    let ending = match (waker, cause, sleep) {
        (Some(waker), ..) => Some(thread(waker, String::new())),
        (_, Some(cause), _) => Some(view! { <li class="plain">{cause.clone()}</li> }.into_any()),
        (.., Some(_)) => Some(line("The file records no wakeup.".into())),
        _ => None,
    };
    let mut behind: Vec<_> = cpu_contenders.iter().map(|(run, time)| thread(run, duration(*time as f64))).collect();
    behind.extend((*idle > 0).then(|| line(format!("The CPU was idle for {}.", duration(*idle as f64)))));
    let wait = queued.as_ref().map(|queued| {
        let heading = format!(
            "{} {} for a CPU{}",
            if sleep.is_some() { "Then waited" } else { "Waited" },
            length(queued),
            if cpu_contenders.is_empty() { "" } else { ", behind" }
        );
        view! { <h3>{heading}</h3> <ul class="relatives" aria-label="Behind">{behind}</ul> }.into_any()
    });
    let lists = [
        relatives(
            "Slept in",
            sleep
                .iter()
                .filter(|summary| summary.id != selected)
                .map(|summary| relative(stores, summary, length(summary)))
                .collect(),
            0,
            "",
        ),
        relatives(if sleep.is_some() { "Woken by" } else { "Forked by" }, ending.into_iter().collect(), 0, ""),
        wait,
    ];
    let stacks = [
        stack("The waker's stack", &wakeup.wake_stack),
        stack(if sleep.is_some() { "Its own stack, asleep" } else { "Its own stack, preempted" }, &wakeup.stack),
    ];
    let section = |parts: Vec<Option<AnyView>>| {
        parts.iter().any(Option::is_some).then(|| view! { <section>{parts}</section> }.into_any())
    };
    [section(lists.into()), section(stacks.into())].into_iter().flatten().collect()
}
