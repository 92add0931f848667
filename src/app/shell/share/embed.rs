//! The HTML for a docs site, and the files that it refers to.

use std::sync::Arc;

use api::export::{HtmlContents, Include};
use leptos::{prelude::*, task::spawn_local};
use view::{
    embed::{Embed, SITES, SiteFile, embed},
    html_export::{loses_files, view_warnings},
    panel::Panel,
};
use wasm_bindgen::JsCast;
use wasm_bindgen_futures::JsFuture;
use web_sys::Blob;

use super::{
    contents::{self, copies, message_of, program_files},
    pictures::{self, PictureKind},
    save::{Saving, save_as},
};
use crate::{
    actions::{tour::go_to_own_step, views::show_kept_view},
    platform::{dom, folders},
    state::{derived::is_drawn, session::NO_TRACE, stores::Stores},
    ui::widgets::{action, group, heading, live, muted, remark, select, text_button},
};

/// In pixels. It has to fit on a printed page.
const MAX_POSTER_HEIGHT: f64 = 720.0;

/// One for each of the sites. They do not depend on what the author then chooses to include.
async fn embeds(stores: Stores) -> Result<(Arc<[Embed]>, HtmlContents), String> {
    let plan = contents::plan(stores, Include::default()).await?;
    let listing = contents::listing(stores.session).await?;
    let has_program = plan.program.len() + listing.binaries.len() + listing.sources.len() > 0;
    let is_repacked = |input| has_program || plan.repacks.contains_key(&(input as u32));
    let (trace, view) = (stores.session.trace.get_untracked().ok_or(NO_TRACE)?, untrack(|| stores.view.save()));
    let embeds = SITES.iter().map(|site| embed(&view, &trace.trace_info, &trace.inputs, &is_repacked, site));
    Ok((embeds.collect::<Result<_, _>>()?, listing))
}

/// Of the first step, unless that would show a file that stays out. Pictures are drawn from the view that is shown.
async fn poster(stores: Stores) -> Result<Blob, String> {
    let trace = stores.session.trace.get_untracked().ok_or(NO_TRACE)?;
    let (before, place) = (untrack(|| stores.view.save()), stores.tour.own_place.get_untracked());
    let history = stores.history.history.get_untracked();
    let shows_step = before.tour.first().is_some_and(|step| !loses_files(&step.view, &trace.trace_info));
    if shows_step {
        go_to_own_step(stores, 0);
        stores.timeline.transition.set(None);
        dom::until(move || is_drawn(stores.session, stores.view)).await;
    }
    let shows_flame = untrack(|| !stores.session.has_timeline() || stores.view.panel.get() == Panel::Flame);
    let kind = if shows_flame { PictureKind::Flame } else { PictureKind::Timeline };
    let picture = pictures::file(stores, kind, false, MAX_POSTER_HEIGHT).await;
    if shows_step && stores.session.trace.get_untracked().is_some_and(|now| now.load == trace.load) {
        show_kept_view(stores, before);
        stores.history.replace(history);
        stores.tour.arrive(place);
    }
    picture
}

async fn site_file(stores: Stores, file: SiteFile, include: Include) -> Result<Blob, String> {
    let plan = contents::plan(stores, include).await?;
    let (inputs, paths): (Vec<_>, Vec<_>) = file.members.into_iter().unzip();
    let blobs = copies(stores, &plan, &inputs).await?.into_iter().map(|(_, blob)| blob);
    let mut members = Vec::from_iter(paths.into_iter().zip(blobs));
    if !file.is_archive {
        return Ok(members.pop().ok_or(NO_TRACE)?.1);
    }
    members.extend(program_files(&plan));
    let archive =
        folders::pack(&file.name, &members).ok_or("A path starts with “/” or has “..”, so it cannot be packed.")?;
    let packing = stores.loader.workers.runtime.with_value(|runtime| runtime.gzip(&archive));
    JsFuture::from(packing).await.map(JsCast::unchecked_into).map_err(message_of)
}

fn file_row(stores: Stores, name: String, make: Arc<dyn Fn() -> Saving + Send + Sync>) -> AnyView {
    let label = name.clone();
    let save = action(move || {
        if stores.notices.saving.read_untracked().is_none() {
            save_as(stores.notices, name.clone(), make());
        }
    });
    view! { <div class="setting" role="group" aria-label=label.clone()>{label.clone()}{text_button("Save", "Save this file", save)}</div> }
        .into_any()
}

fn items(stores: Stores, embeds: Arc<[Embed]>, listing: HtmlContents) -> Vec<AnyView> {
    let (site, outcome, include) = (RwSignal::new(0), RwSignal::new(String::new()), RwSignal::new(Include::default()));
    let trace_row = |file: &SiteFile| {
        let file = file.clone();
        file_row(
            stores,
            file.name.clone(),
            Arc::new(move || Box::pin(site_file(stores, file.clone(), include.get_untracked()))),
        )
    };
    let poster_row = file_row(stores, embeds[0].poster.clone(), Arc::new(move || Box::pin(poster(stores))));
    let rows = [poster_row].into_iter().chain(embeds[0].files.iter().map(trace_row)).collect();

    let html = Memo::new(move |_| embeds[site.get()].html.clone());
    let copy = move || {
        let copying = dom::copy(&html.get_untracked());
        spawn_local(async move {
            outcome.try_set(if copying.await { "Copied." } else { "Not copied yet." }.into());
        });
    };
    copy();
    let options =
        Vec::from_iter(SITES.iter().enumerate().map(|(place, site)| (place.to_string(), site.name.to_owned())));
    let choose = Callback::new(move |place: String| {
        site.set(place.parse().unwrap_or(0));
        copy();
    });
    let controls = vec![
        select("Site".into(), options.into(), Signal::derive(move || site.get().to_string()), choose),
        text_button("Copy", "Copy the HTML again", action(copy)),
        view! { <span role="status">{muted(outcome.into())}</span> }.into_any(),
    ];
    let advice = move || {
        let site = &SITES[site.get()];
        vec![remark(&format!("Put these in {}. {}", site.folder, site.exception))]
    };
    let shows_code = untrack(|| {
        let view = stores.view.save();
        if view.tour.is_empty() {
            view.panel == Panel::Source
        } else {
            view.tour.iter().any(|step| step.view.panel == Panel::Source)
        }
    });
    let lacks_code = shows_code && listing.binaries.len() + listing.sources.len() > 0;
    let mut items = vec![
        view! { <textarea class="embed-html" readonly rows="9" aria-label="HTML" prop:value=html /> }.into_any(),
        group("checks", controls),
        remark("Readers can download all of:"),
        contents::listed(listing, include),
    ];
    items.extend(
        lacks_code.then(|| remark("The Source panel will show code only if you include its sources or binaries.")),
    );
    items.extend([live(advice), group("settings", rows)]);
    let warnings = untrack(|| stores.session.trace_info(|trace_info| view_warnings(&stores.view.save(), trace_info)));
    items.extend(warnings.iter().map(|warning| remark(warning)));
    items
}

pub fn embed_menu(stores: Stores) -> Vec<AnyView> {
    let answer = RwSignal::new(None);
    spawn_local(async move { _ = answer.try_set(Some(embeds(stores).await)) });
    let contents = live(move || match answer.get() {
        None => vec![remark("Listing the files…")],
        Some(Err(reason)) => vec![remark(&reason)],
        Some(Ok((embeds, listing))) => untrack(|| items(stores, embeds, listing)),
    });
    vec![heading("Paste this into a page"), contents]
}
