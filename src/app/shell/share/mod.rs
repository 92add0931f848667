//! The menu of ways to pass a view on. None of them uploads anything.

mod contents;
pub mod embed;
mod formats;
mod html;
mod pictures;
mod report;
mod save;
mod tracks;

use std::sync::Arc;

use api::units::counted;
use leptos::{prelude::*, task::spawn_local};
use view::open_trace::OpenedBy;

use self::{
    pictures::PictureKind,
    save::{Saving, save},
};
use super::standalone::address::link_to_view;
use crate::{
    actions::requested_view::current_state,
    platform::dom,
    state::{
        notices::Notices,
        popups::{Menu, Popups},
        session::Session,
        stores::Stores,
    },
    ui::{
        commands::{command, command_group},
        popup::menu_item,
        widgets::{action, group, heading, muted, remark, select, text_button, text_field},
    },
};

fn setting(title: &'static str, controls: impl FnOnce() -> Vec<AnyView> + Send + 'static) -> AnyView {
    let controls = vec![command_group(title.into(), controls)];
    view! { <div class="setting" role="group" aria-label=title>{title}{group("checks", controls)}</div> }.into_any()
}

/// `make` is told whether it is to be a PNG.
fn picture_item(
    session: Session,
    notices: Notices,
    popups: Popups,
    title: &'static str,
    stem: &str,
    make: Arc<dyn Fn(bool) -> Saving + Send + Sync>,
) -> AnyView {
    let stem = stem.to_owned();
    let button = move |(text, is_png)| {
        let make = make.clone();
        text_button(
            text,
            title,
            save(
                session,
                notices,
                popups,
                format!("-{stem}.{}", str::to_lowercase(text)),
                Arc::new(move || make(is_png)),
            ),
        )
    };
    setting(title, move || [("SVG", false), ("PNG", true)].map(button).into())
}

fn report_items(stores: Stores) -> Vec<AnyView> {
    let name = untrack(|| stores.session.export_title()).unwrap_or_default();
    let (typed, batch, hint) = (RwSignal::new(String::new()), RwSignal::new(1), format!("Title: {name}"));
    let name = StoredValue::new(name);
    let title =
        move || Some(typed.get_untracked()).filter(|text| !text.trim().is_empty()).unwrap_or_else(|| name.get_value());
    let mut items = vec![
        picture_item(
            stores.session,
            stores.notices,
            stores.popups,
            "One-page report",
            "report",
            Arc::new(move |is_png| Box::pin(report::file(stores, title(), is_png))),
        ),
        remark("One page with the timeline, its legend and its parallelism."),
    ];
    let (jobs, noun) =
        stores.session.trace_info(|trace_info| (trace_info.summary.jobs, trace_info.summary.job_noun.clone()));
    if jobs > 0 {
        let options =
            Vec::from([1, 2, 4, 8, 16].map(|batch| (batch.to_string(), format!("{} per page", counted(batch, &noun)))));
        let choose = Callback::new(move |text: String| batch.set(text.parse().unwrap_or(1)));
        let make = move || Box::pin(report::report_per_job(stores, title(), batch.get_untracked())) as Saving;
        let controls = move || {
            vec![
                select("Batch".into(), options.into(), "1".to_owned().into(), choose),
                text_button(
                    "HTML",
                    "Report per query",
                    save(stores.session, stores.notices, stores.popups, "-reports.html".into(), Arc::new(make)),
                ),
            ]
        };
        items.extend([
            setting("Report per query", controls),
            remark("One report for each selected item, or for all. Print it to get a PDF."),
        ]);
    }
    items.push(text_field(
        stores.popups,
        "Title",
        hint.into(),
        typed.into(),
        Callback::new(move |text| typed.set(text)),
    ));
    items
}

pub fn share_menu(stores: Stores) -> Vec<AnyView> {
    let mut items = copy_items(stores);
    items.push(heading("Save"));
    items.extend(html::menu_items(stores));
    items.extend(formats::menu_items(stores));
    items.push(heading("Save a picture"));
    let picture = |title, stem, subject| {
        picture_item(
            stores.session,
            stores.notices,
            stores.popups,
            title,
            stem,
            Arc::new(move |is_png| Box::pin(pictures::file(stores, subject, is_png, f64::INFINITY))),
        )
    };
    items.extend(stores.session.has_timeline().then(|| picture("Timeline", "timeline", PictureKind::Timeline)));
    items.push(picture("Flame graph", "flame", PictureKind::Flame));
    items.extend(if stores.session.has_timeline() { report_items(stores) } else { Vec::new() });
    items
}

fn copy_item(label: &'static str, help: &str, text: Arc<dyn Fn() -> String + Send + Sync>) -> [AnyView; 2] {
    let outcome = RwSignal::new(help.to_owned());
    let copy = move |_| {
        let text = untrack(|| text());
        let copying = dom::copy(&text);
        spawn_local(async move {
            let is_copied = copying.await;
            outcome.try_set(if is_copied { "Copied.".into() } else { text });
        });
    };
    let item = view! { <button class="menu-item" node_ref=command(label, "") on:click=copy>{label}</button> };
    [item.into_any(), muted(outcome.into())]
}

fn copy_items(stores: Stores) -> Vec<AnyView> {
    let mut items = vec![heading("Copy")];
    let link = move || link_to_view(stores.session, stores.view).unwrap_or_default();
    // The address of a page that the viewer is a guest in says nothing of its view.
    let is_standalone = stores.appearance.is_standalone.get();
    if is_standalone {
        let is_local = stores
            .session
            .trace
            .get()
            .is_some_and(|trace| trace.own.addresses.is_empty() && trace.opener == OpenedBy::User);
        let help = match () {
            _ if is_local => "It contains this view and your marks, and asks for the file.",
            _ if link().starts_with("file:") => "It opens this view, on this machine only.",
            _ => "It opens this trace with this view and your marks.",
        };
        items.extend(copy_item("Copy a link", help, Arc::new(link)));
    }
    let state = Arc::new(move || current_state(stores));
    items.extend(copy_item("Copy the view's state", "For the state attribute of a viewer or a step.", state));
    if is_standalone {
        let embed = action(move || stores.popups.open_menu_under_toolbar(Menu::Embed));
        items.extend([
            menu_item(stores.popups, "Embed".into(), embed),
            remark("HTML for a docs site, with this view or your tour."),
        ]);
    }
    items
}
