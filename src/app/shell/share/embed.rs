//! The HTML for a docs site, and the files that it refers to.

use std::sync::Arc;

use leptos::{prelude::*, task::spawn_local};
use view::{
    embed::{Embed, SITES, embed, file_name},
    html_export::view_warnings,
};
use web_sys::Blob;

use super::pictures::{self, PictureKind};
use crate::{
    actions::{tour::go_to_own_step, views::show_kept_view},
    platform::dom,
    state::{derived::is_drawn, session::NO_TRACE, stores::Stores},
    ui::widgets::{Action, action, group, heading, live, muted, remark, select, text_button},
};

/// Few sites would have more, and a build has thousands.
const MAX_LISTED: usize = 50;

fn html_for(stores: Stores, site: usize) -> Result<Embed, &'static str> {
    let (trace, program) =
        (stores.session.trace.get_untracked().ok_or(NO_TRACE)?, stores.updater.program_files.get_value());
    // The same file may have been dropped twice.
    let mut program = Vec::from_iter(program.iter().map(|(path, _)| file_name(path)));
    program.sort_unstable();
    program.dedup();
    embed(&untrack(|| stores.view.save()), &trace.trace_info, &trace.inputs, &program, &SITES[site])
}

/// Of the first step, if there is one. Pictures are drawn from the view that is shown.
async fn poster(stores: Stores) -> Result<Blob, String> {
    let (before, place) = (untrack(|| stores.view.save()), stores.tour.own_place.get_untracked());
    let has_steps = !before.tour.is_empty();
    if has_steps {
        go_to_own_step(stores, 0);
        stores.timeline.transition.set(None);
        dom::until(move || is_drawn(stores.session, stores.view)).await;
    }
    let kind = if untrack(|| stores.session.has_timeline()) { PictureKind::Timeline } else { PictureKind::Flame };
    let picture = pictures::file(stores, kind, false).await;
    if has_steps {
        show_kept_view(stores, before);
        stores.tour.own_place.set(place);
        stores.tour.arrival.set(None);
    }
    picture
}

fn file_row(name: &str, save: Action) -> AnyView {
    let name = name.to_owned();
    view! { <div class="setting" role="group" aria-label=name.clone()>{name.clone()}{text_button("Save", "Save this file", save)}</div> }
        .into_any()
}

fn files(stores: Stores, Embed { inputs, poster: poster_name, .. }: &Embed) -> Vec<AnyView> {
    let name = poster_name.clone();
    let save_poster = action(move || {
        let name = name.clone();
        spawn_local(async move {
            stores.notices.error.set(poster(stores).await.map(|blob| dom::download(&name, &blob)).err())
        });
    });
    let mut rows = vec![file_row(poster_name, save_poster)];
    let Some(trace) = stores.session.trace.get_untracked() else { return rows };
    for &input in inputs.iter().take(MAX_LISTED) {
        let name = file_name(&trace.inputs[input].name).to_owned();
        rows.push(file_row(
            &name.clone(),
            Arc::new(move |_| {
                let blob =
                    stores.session.engine.with_value(|engine| engine.as_ref()?.files.borrow().get(input).cloned());
                blob.inspect(|blob| _ = dom::download(&name, blob));
            }),
        ));
    }
    let has_more = inputs.len() > MAX_LISTED || !stores.updater.program_files.read_value().is_empty();
    rows.extend(has_more.then(|| remark("And the other files that the attribute “with” names.")));
    rows
}

pub fn embed_menu(stores: Stores) -> Vec<AnyView> {
    let (site, outcome) = (RwSignal::new(0), RwSignal::new(String::new()));
    let first = match html_for(stores, 0) {
        Ok(first) => first,
        Err(reason) => return vec![heading("Embed"), remark(reason)],
    };
    let html = Memo::new(move |_| html_for(stores, site.get()).map(|embed| embed.html).unwrap_or_default());
    let copy = move || {
        let copying = dom::copy(&html.get_untracked());
        spawn_local(async move {
            outcome.try_set(if copying.await { "Copied." } else { "Select the text above, and copy it." }.into());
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
    let mut items = vec![
        heading("Paste this into a page"),
        view! { <textarea class="embed-html" readonly rows="9" aria-label="HTML" prop:value=html /> }.into_any(),
        group("checks", controls),
        live(move || {
            vec![remark(&format!("Put these in {}. Readers can download the whole trace.", SITES[site.get()].folder))]
        }),
        group("settings", files(stores, &first)),
    ];
    let warnings = untrack(|| stores.session.trace_info(|trace_info| view_warnings(&stores.view.save(), trace_info)));
    items.extend(warnings.iter().map(|warning| remark(warning)));
    items
}
