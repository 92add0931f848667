//! The processes, which can be switched off or dropped, and how the chosen one was recorded.

use api::{
    expr::{CheckRequest, ExpressionRole, filter_tests, literal, narrow_replacing, range_pattern_of},
    units::counted,
};
use leptos::{prelude::*, task::spawn_local};

use super::card::{card, facts};
use crate::{
    state::stores::Stores,
    ui::{
        icons::{self, IconButton},
        widgets::{action, group, live, muted, text_button},
    },
};

const MAX_LISTED: usize = 500;

fn put(groups: &mut Vec<usize>, group: usize, is_in: bool) {
    match groups.binary_search(&group) {
        Ok(place) if !is_in => _ = groups.remove(place),
        Err(place) if is_in => groups.insert(place, group),
        _ => {}
    }
}

/// Each pattern is one test of the filter, whose other tests stay.
fn patterns(stores: Stores) -> AnyView {
    const FIELDS: [(&str, &str); 3] = [("Threads", "THRID"), ("CPUs", "CPUID"), ("Intervals", "SAMPLE_MAP")];
    let scope = stores.view.scope;
    let pattern = move |field: &str| {
        let tests = scope.with(|scope| filter_tests(&scope.filter));
        tests.iter().find_map(|test| range_pattern_of(test, field)).unwrap_or_default()
    };
    let apply = move |field: &'static str, text: String| {
        let test = match text.trim() {
            "" => String::new(),
            pattern => format!("{field} IN RANGE({})", literal(pattern)),
        };
        spawn_local(async move {
            let check =
                CheckRequest { text: test.clone(), caret: 0, role: ExpressionRole::Filter, definitions: Vec::new() };
            let is_bad = !test.is_empty() && stores.session.ask(check).await.is_none_or(|(error, _)| error.is_some());
            stores
                .notices
                .error
                .set(is_bad.then(|| {
                    format!("“{text}” is not a valid pattern. Write 2-4,7 or, for two processes, 1:2-4+2:1.")
                }));
            if !is_bad {
                let is_replaced = |old: &str| range_pattern_of(old, field).is_some();
                scope.update(|scope| scope.filter = narrow_replacing(&scope.filter, is_replaced, &test));
            }
        });
    };
    let input = |(title, field): (&'static str, &'static str)| {
        view! {
            <label>
                {title}
                <span class="field">
                    <input type="text" placeholder="all" title="Such as 2-4,7 or, for two processes, 1:2-4+2:1" prop:value=move || pattern(field) on:change=move |event| apply(field, event_target_value(&event)) />
                </span>
            </label>
        }
        .into_any()
    };
    group("patterns", FIELDS.map(input).into())
}

pub fn cards(stores: Stores, all_facts: Memo<Vec<Vec<(String, String)>>>) -> AnyView {
    let (scope, arrangement, chosen) = (stores.view.scope, stores.view.arrangement, RwSignal::new(0));
    Effect::new(move || {
        chosen.set(
            stores
                .session
                .trace_info(|trace_info| trace_info.groups.iter().take_while(|group| group.is_baseline).count()),
        )
    });
    let dropped = Memo::new(move |_| arrangement.read().dropped_groups.clone());
    let has_facts = Memo::new(move |_| all_facts.read().iter().any(|facts| !facts.is_empty()));
    let switch_off = move |number, is_off| scope.update(|scope| put(&mut scope.groups_off, number, is_off));
    let line = move |(number, (name, detail)): (usize, (String, String))| {
        let is_on = move || !scope.read().groups_off.contains(&number);
        let drop = move || {
            switch_off(number, true);
            arrangement.update(|arrangement| put(&mut arrangement.dropped_groups, number, true));
        };
        view! {
            <li>
                <input type="checkbox" aria-label=format!("Count {name}") title="Count it in tables and graphs" prop:checked=is_on on:change=move |_| switch_off(number, untrack(is_on)) />
                <button disabled=move || !has_facts.get() aria-pressed=move || (has_facts.get() && chosen.get() == number).to_string() title=name.clone() on:click=move |_| chosen.set(number)>
                    <span class="muted" hidden=move || !has_facts.get()>{number + 1}</span>
                    <span class="ranked-name">{name.clone()}</span>
                    <span class="muted">{detail}</span>
                </button>
                <IconButton glyph=icons::CLOSE label="Remove it, from the timeline too" action=drop />
            </li>
        }
    };
    let bring_back = move || {
        dropped.get_untracked().into_iter().for_each(|number| switch_off(number, false));
        arrangement.update(|arrangement| arrangement.dropped_groups.clear());
    };
    let list = live(move || {
        let groups: Vec<_> = stores.session.trace_info(|trace_info| {
            trace_info.groups.iter().map(|group| (group.name.clone(), group.detail.clone())).collect()
        });
        let (dropped, is_cut) = (dropped.get(), groups.len() > MAX_LISTED);
        let lines = groups
            .into_iter()
            .enumerate()
            .filter(|&(index, _)| !dropped.contains(&index))
            .take(MAX_LISTED)
            .map(line)
            .collect_view();
        let back = || {
            let text = muted(format!("{} dropped", counted(dropped.len() as u64, "process")).into());
            group("checks", vec![text, text_button("Restore", "", action(bring_back))])
        };
        [view! { <ul class="ranking processes">{lines}</ul> }.into_any()]
            .into_iter()
            .chain(is_cut.then(|| muted(format!("These are the first {MAX_LISTED}.").into())))
            .chain((!dropped.is_empty()).then(back))
            .collect()
    });
    let selectors = live(move || Vec::from_iter(has_facts.get().then(|| patterns(stores))));
    let recording = live(move || {
        let lines = all_facts
            .with(|all| {
                let shown = |number: &usize| !dropped.read().contains(number);
                all.get([chosen.get()].into_iter().chain(0..all.len()).find(shown)?).or(all.first()).cloned()
            })
            .filter(|text| !text.is_empty());
        Vec::from_iter(lines.map(|lines| card("Recording".into(), vec![facts(lines)])))
    });
    vec![card("Processes".into(), vec![list, selectors]), recording].into_any()
}
