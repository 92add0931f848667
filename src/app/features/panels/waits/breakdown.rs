//! One thread's verdict, whom and what it waited for, and the breakdown of its time.

use api::{
    trace::{Color, Diagnostic, ThreadState},
    units::{counted, duration},
    waits::{Blocker, Wait, WaitAnalysis, WaitQuery},
};
use leptos::prelude::*;
use view::verdict::{breakdown_as_tsv, total, verdict};

use super::caution::caution;
use crate::{
    actions::panels::show_waits,
    features::common::ranking::{Ranked, ranking},
    platform::dom,
    state::{appearance::Appearance, resource::QueryResource, session::Session, stores::Stores, view::ViewSignals},
    ui::widgets::{action, group, muted, placeholder, text_button},
};

const MAX_LISTED: usize = 12;

pub fn save_button(session: Session, blame: QueryResource<WaitQuery>) -> AnyView {
    let save = move || {
        let text = breakdown_as_tsv(blame.latest()?.as_ref().as_ref()?);
        dom::download_text(&session.file_name("-time-breakdown.tsv"), &text, "text/tab-separated-values");
        Some(())
    };
    text_button("TSV", "Save the time breakdown", action(move || _ = untrack(save)))
}

fn remark(waiter: &str, Wait { time, runnable, doing, blocked_in, via, blocker, .. }: &Wait) -> String {
    let tid = if let Blocker::Thread { tid, .. } = blocker { Some(tid.to_string()) } else { None };
    let with_share = |lead: &str, found: &Option<(String, f64)>| {
        found.as_ref().map(|(name, share)| {
            if *share < 0.9 { format!("{:.0}% {lead} {name}", 100.0 * share) } else { format!("{lead} {name}") }
        })
    };
    let parts = [
        tid,
        with_share("in", doing),
        (10 * runnable > *time).then(|| format!("{} of it without a CPU", duration(*runnable as f64))),
        with_share("via", via),
        with_share(&format!("while {waiter} slept in"), blocked_in),
    ];
    parts.into_iter().flatten().collect::<Vec<_>>().join(" · ")
}

fn section(heading: String, lines: AnyView) -> AnyView {
    view! { <h3>{heading}</h3> {lines} }.into_any()
}

/// `state` is the waiter's.
fn blockers(
    view: ViewSignals,
    appearance: Appearance,
    waiter: &str,
    heading: &'static str,
    waits: &[Wait],
    state: ThreadState,
) -> Option<AnyView> {
    let line = |wait: &Wait| Ranked {
        color: match wait.blocker {
            Blocker::Thread { .. } | Blocker::Nobody => state.color(),
            Blocker::Cause(kind) => kind.color(),
            Blocker::Unknown => Color::DARK_GREY,
        },
        name: wait.name.clone(),
        remark: remark(waiter, wait),
        time: wait.time,
        go: match wait.blocker {
            Blocker::Thread { track, .. } => {
                Some(("Click to see why that thread waited", action(move || show_waits(view, track))))
            }
            _ => None,
        },
    };
    let (listed, rest) = waits.split_at(if waits.len() > MAX_LISTED + 1 { MAX_LISTED } else { waits.len() });
    let others = (!rest.is_empty()).then(|| Ranked {
        color: Color::LIGHT_GREY,
        name: counted(rest.len() as u64, "other"),
        remark: String::new(),
        time: total(rest),
        go: None,
    });
    let lines = ranking(appearance, heading, total(waits), listed.iter().map(line).chain(others).collect());
    (!waits.is_empty()).then(|| section(format!("{heading} · {}", duration(total(waits) as f64)), lines))
}

pub fn body(stores: Stores, blame: Option<&WaitAnalysis>) -> Vec<AnyView> {
    let Some(blame @ WaitAnalysis { time_breakdown, waits, cpu_contenders, former_names, .. }) = blame else {
        return vec![placeholder("This track has no scheduler events.".into())];
    };
    let mut rankings = [
        blockers(stores.view, stores.appearance, &blame.name, "Blocked on", waits, ThreadState::Sleeping),
        blockers(
            stores.view,
            stores.appearance,
            &blame.name,
            "Waited for a CPU behind",
            cpu_contenders,
            ThreadState::Runnable,
        ),
    ];
    if total(cpu_contenders) > total(waits) {
        rankings.reverse();
    }
    let whole = time_breakdown.iter().map(|line| line.time).sum();
    let lines = time_breakdown.iter().map(|row| Ranked {
        color: row.color,
        name: row.title.clone(),
        remark: String::new(),
        time: row.time,
        go: None,
    });
    let heading = if stores.view.range.read().is_some() { "Time in the range" } else { "Thread lifetime" };
    let time_breakdown = section(
        format!("{heading} · {}", duration(whole as f64)),
        ranking(stores.appearance, "Time breakdown", whole, lines.collect()),
    );
    let formerly = (!former_names.is_empty()).then(|| format!("Previously named {}.", former_names.join(", then ")));
    let columns = vec![
        group("main-ranking", rankings.into_iter().flatten().collect()),
        group("side-ranking", vec![time_breakdown, muted(formerly.unwrap_or_default().into())]),
    ];
    let lead = view! { <p class="verdict">{verdict(blame)}</p> };
    let blames_threads = waits.iter().any(|wait| matches!(wait.blocker, Blocker::Thread { .. }));
    let doubt = caution(stores, Diagnostic::doubts_wakers).filter(|_| blames_threads);
    [lead.into_any()].into_iter().chain(doubt).chain([group("waits-columns", columns)]).collect()
}
