//! The first screen: what was recorded, the findings, the top functions, and what was checked.

use api::{
    findings::{Check, Evidence, EvidenceKind, Finding, Findings, FindingsRequest, Rule, TopFunctions},
    query::RowKey,
    units::{amount, counted},
};
use leptos::prelude::*;
use view::{
    bug_report::markdown,
    panel::Panel,
    rows::shown_name,
    summary::{idle_remark, no_findings_text, recording_facts, stake, top_title},
};

use crate::{
    actions::{
        copy::copy_or_save,
        evidence::show_evidence,
        panels::go_to_panel,
        tour::{add_finding, caption_of},
    },
    features::common::{breadcrumbs::extent_crumbs, response::fading},
    state::{
        resource::{OnNewRequest, QueryResource},
        stores::Stores,
    },
    ui::{
        commands::command,
        icons::{self, IconButton},
        widgets::{action, button, group, live, muted, placeholder, text_button},
    },
};

/// From this share of the run, a finding is marked as serious.
const SERIOUS_SHARE: f64 = 0.1;

fn add_to_tour(stores: Stores, finding: &Finding) -> AnyView {
    let (caption, finding) = (caption_of(finding), finding.clone());
    let is_added = Signal::derive(move || stores.view.tour.read().iter().any(|step| step.caption == caption));
    let glyph = Signal::derive(move || if is_added.get() { icons::CHECK } else { icons::ADD_STEP });
    // Not disabled, which would cost it the focus.
    let add = move || {
        if !is_added.get_untracked() {
            add_finding(stores, &finding);
        }
    };
    let button = view! { <IconButton glyph label="Add to the tour" action=add /> };
    group("authoring", vec![button.into_any()])
}

fn finding_row(stores: Stores, finding: &Finding, share_of: &str) -> AnyView {
    let (Finding { rule, title, text, share, merged, .. }, own) = (finding.clone(), finding.clone());
    let show = move |_| show_evidence(stores, |view, trace_info| view.showing_finding(&own, trace_info));
    let merged =
        (!merged.is_empty()).then(|| view! { <span class="muted">"Also reported as: " {merged.join(". ")} "."</span> });
    view! {
        <li>
            <button class="finding" class:serious=share.ge(&SERIOUS_SHARE) || rule == Rule::UnreliableRecording node_ref=command(title.clone(), "Show the evidence") on:click=show>
                <strong class="finding-title">{title.clone()}</strong>
                <span class="finding-text">{text} " " {merged}</span>
                <span class="finding-stake" title="The most that a fix could gain">
                    <span class="muted">{rule.title()}</span>
                    <span>{stake(finding, share_of).map(|stake| format!("Could gain {stake}"))}</span>
                </span>
            </button>
            {add_to_tour(stores, finding)}
        </li>
    }
    .into_any()
}

fn checks(Findings { list, checks, .. }: &Findings) -> AnyView {
    let (done, skipped): (Vec<_>, Vec<_>) = checks.iter().partition(|check| check.needs.is_none());
    let titles = done.iter().map(|check| check.rule.title()).collect::<Vec<_>>().join(" · ");
    let lead = match skipped.len() {
        0 => format!("{} made", counted(done.len() as u64, "check")),
        count => format!("{} made, {count} not possible with this recording", counted(done.len() as u64, "check")),
    };
    let line =
        |Check { rule, needs }: &Check| view! { <dt>{rule.title()}</dt><dd>"Not checked. " {needs.clone()}</dd> };
    view! {
        <details class="checked" open=list.is_empty()>
            <summary>{lead}</summary>
            <dl class="pairs"><dt>"Checked"</dt><dd>{titles}</dd>{skipped.into_iter().map(line).collect_view()}</dl>
        </details>
    }
    .into_any()
}

fn top_functions(stores: Stores, top: &TopFunctions) -> AnyView {
    let line = |(row, weight): &(RowKey, f64)| {
        let (metric, by) = (top.metric.clone(), top.by.clone());
        let evidence =
            Evidence::from(EvidenceKind::Table { metric, filter: String::new(), by, row: Some(row.clone()) });
        let is_ambiguous = top.rows.iter().filter(|(other, _)| other.name == row.name).count() > 1;
        let detail = is_ambiguous.then(|| view! { " " <span class="muted">{row.detail.clone()}</span> });
        let share = format!("{:.1}%", 100.0 * weight / top.total);
        view! {
            <li>
                <button title=format!("{}\n{}", row.name, row.detail) on:click=move |_| show_evidence(stores, |view, trace_info| view.showing(&evidence, trace_info))>
                    <span class="ranked-name">{shown_name(&row.name)}{detail}</span>
                    <span class="ranked-time">{amount(*weight, top.unit)}</span>
                    <span class="ranked-share muted" style=("--share", share.clone())>{share.clone()}</span>
                </button>
            </li>
        }
    };
    let title = stores.session.trace_info(|trace_info| top_title(top, trace_info));
    view! {
        <div class="top-functions">
            <h3 title="Without idle time and waits">{title}</h3>
            <ul class="ranking">{top.rows.iter().map(line).collect_view()}</ul>
        </div>
    }
    .into_any()
}

fn body(stores: Stores, findings: &Findings, shows_all: RwSignal<bool>) -> Vec<AnyView> {
    let shown = if shows_all.get() { findings.list.len() } else { Findings::SHOWN };
    let rows: Vec<_> =
        findings.list.iter().take(shown).map(|finding| finding_row(stores, finding, &findings.share_of)).collect();
    let list = match rows.is_empty() {
        true => view! { <p class="verdict">{no_findings_text(findings)}</p> }.into_any(),
        false => view! { <ul aria-label="Findings">{rows}</ul> }.into_any(),
    };
    let more = findings.list.len().checked_sub(shown).filter(|&rest| rest > 0);
    let more =
        more.map(|rest| button(format!("Show {rest} more").into(), "", None, action(move || shows_all.set(true))));
    let idle = idle_remark(findings).map(|text| view! { <p class="muted">{text}</p> }.into_any());
    let main = group("findings", [list].into_iter().chain(more).chain(idle).chain([checks(findings)]).collect());
    // Without a timeline, the flame graph stands in its place.
    let top = findings.top.as_ref().filter(|_| stores.session.has_timeline());
    [main].into_iter().chain(top.map(|top| top_functions(stores, top))).collect()
}

pub fn summary_panel(stores: Stores, shown: Signal<bool>) -> AnyView {
    let (session, view, shows_all) = (stores.session, stores.view, RwSignal::new(false));
    let answer = QueryResource::new(session, OnNewRequest::Overtakes, move || {
        shown.get().then(|| FindingsRequest {
            range: view.range.get(),
            comparison: view.comparison.get(),
            wait_overrides: view.wait_overrides.get(),
        })
    });
    let copy = move || {
        let (findings, range) = (answer.latest()?, answer.answered()?.range);
        let text = session.trace_info(|trace_info| {
            markdown(&session.export_title().unwrap_or_default(), trace_info, range, &findings, None)
        });
        copy_or_save(stores.notices, text, session.file_name("-summary.md"));
        Some(())
    };
    let facts = Signal::derive(move || session.trace_info(recording_facts).join(" · "));
    let is_filtered = move || view.workload().scope.is_some();
    let shortcut = move || {
        let (text, title, panel) = match session.trace_info(|info| (info.summary.has_calls, info.summary.has_gpu_ops)) {
            (true, _) => ("All requests", "Latency by endpoint, and each request's waterfall", Panel::Requests),
            (_, true) => ("GPUs and ranks", "How each device spent its time, and each step", Panel::Gpus),
            _ => return Vec::new(),
        };
        vec![text_button(text, title, action(move || go_to_panel(view, stores.elements, panel)))]
    };
    let bar = vec![
        view! { <span class="recording">{facts}</span> }.into_any(),
        live(move || extent_crumbs(stores)),
        muted(Signal::derive(move || if is_filtered() { "Filters do not apply here".into() } else { String::new() })),
        group(
            "panel-actions",
            vec![
                live(shortcut),
                text_button("Copy as Markdown", "A summary for a bug report", action(move || _ = untrack(copy))),
            ],
        ),
    ];
    let contents = live(move || match answer.latest() {
        Some(findings) => body(stores, &findings, shows_all),
        None => vec![placeholder(answer.unavailable_reason())],
    });
    vec![
        group("panel-bar analysis-bar", bar),
        fading("summary", Signal::derive(move || answer.is_current()), vec![contents]),
    ]
    .into_any()
}
