//! The files of the trace: which are on, which side each is on, and when each starts.

use api::trace::{FileInfo, FileSettings, FileStatus};
use leptos::prelude::*;
use view::units::{count, counted, duration, exact_time, typed::parse_shift};

use crate::{
    actions::{
        compare::free_side,
        dropped_files::{Purpose, pick_several},
    },
    state::{notices::Notices, stores::Stores, view::ViewSignals},
    ui::{
        icons::{self, IconButton},
        widgets::{action, group, live, muted, remark, select, text_button},
    },
};

const MAX_LISTED: usize = 200;

/// `is_last` says that no other is on.
fn row(view: ViewSignals, notices: Notices, index: usize, file_info: &FileInfo, is_last: bool) -> AnyView {
    let change = move |change: &dyn Fn(&mut FileSettings)| {
        view.file_settings.update(|all| all.get_mut(index).into_iter().for_each(change))
    };
    let (FileInfo { name, settings, shares_clock, .. }, is_on) = (file_info.clone(), file_info.settings.is_on());
    let last_side = untrack(|| free_side(view)).unwrap_or(FileSettings::SIDES - 1);
    let sides: Vec<_> = (0..=last_side).map(|side| (side.to_string(), FileSettings::side_title(side))).collect();
    let choose = move |text: String| change(&|settings| settings.side = text.parse().unwrap_or(settings.side));
    let shift = move |text: String| {
        notices.error.set(
            parse_shift(&text)
                .is_none()
                .then(|| format!("“{text}” is not a valid shift. Write 1.5ms, or -20us for earlier, without commas.")),
        );
        parse_shift(&text).inspect(|&shift| change(&|settings| settings.shift = shift));
    };
    let shift_text = if settings.shift == 0 { String::new() } else { exact_time(settings.shift).replace(',', "") };
    let start = if is_on { exact_time(file_info.start) } else { String::new() };
    view! {
        <tr class:noise=!is_on>
            <th scope="row" title=name.clone()>
                <label class="check">
                    <input type="checkbox" checked=is_on disabled=is_last && is_on on:change=move |_| change(&|file_settings| file_settings.status = if is_on { FileStatus::Off } else { FileStatus::On }) />
                    <span>{name.clone()}</span>
                    <span class="muted">{file_info.rank.map(|_| file_info.title())}</span>
                </label>
            </th>
            <td class="muted">{file_info.format.clone()}</td>
            <td>{duration(file_info.duration as f64)}</td>
            <td>{start} <span class="muted" hidden=!is_on || !shares_clock>" by its clock"</span></td>
            <td>
                <label class="field">
                    <input type="text" aria-label=format!("Shift of {name}") placeholder="as in -1.5ms" prop:value=shift_text on:change=move |event| shift(event_target_value(&event)) />
                </label>
            </td>
            <td>{select(format!("Side of {name}"), sides.into(), settings.side.to_string().into(), Callback::new(choose))}</td>
            <td><IconButton glyph=icons::CLOSE label="Remove" disabled=is_last && is_on action=move || change(&|settings| settings.status = FileStatus::Removed) /></td>
        </tr>
    }
    .into_any()
}

pub fn files_panel(stores: Stores, shown: Signal<bool>) -> AnyView {
    let (view, file_infos) = (
        stores.view,
        Memo::new(move |_| stores.session.trace_info(|trace_info| trace_info.summary.file_infos.clone())),
    );
    let table = live(move || {
        let (file_infos, needle) =
            (if shown.get() { file_infos.get() } else { Vec::new() }, view.name_search().to_lowercase());
        let is_last = file_infos.iter().filter(|file_info| file_info.settings.is_on()).count() == 1;
        let is_listed = |file_info: &FileInfo| {
            file_info.settings.status != FileStatus::Removed
                && (file_infos.len() <= MAX_LISTED || file_info.name.to_lowercase().contains(&needle))
        };
        let listed: Vec<_> = file_infos.iter().enumerate().filter(|&(_, file)| is_listed(file)).collect();
        let rows: Vec<_> = listed
            .iter()
            .take(MAX_LISTED)
            .map(|&(index, file_info)| row(stores.view, stores.notices, index, file_info, is_last))
            .collect();
        let more = listed
            .len()
            .checked_sub(MAX_LISTED + 1)
            .map(|rest| format!("{} more. Search for a name to find one.", count(rest as u64 + 1)));
        let table = view! {
            <table class="plain-table files" aria-label="Files">
                <thead><tr><th>"File"</th><td>"Format"</td><td>"Duration"</td><td>"Start"</td><td>"Shift"</td><td>"Side"</td><td /></tr></thead>
                <tbody>{rows}</tbody>
            </table>
            <p class="muted">{more}</p>
        };
        vec![table.into_any()]
    });
    let align_starts = move || {
        view.file_settings.update(|all| {
            all.iter_mut()
                .zip(file_infos.get_untracked())
                .filter(|(settings, _)| settings.is_on())
                .for_each(|(settings, file_info)| settings.shift -= file_info.start)
        })
    };
    let add = |text, is_folder| {
        text_button(
            text,
            "Merge them into this trace",
            action(move || pick_several(stores, is_folder, Purpose::Side(FileSettings::CURRENT))),
        )
    };
    let tally = Signal::derive(move || {
        counted(file_infos.read().iter().filter(|file_info| file_info.settings.is_on()).count() as u64, "file") + " on"
    });
    let bar = vec![
        add("Add files", false),
        add("Add a folder", true),
        text_button("Align the starts", "Shift each file so that all start together", action(align_starts)),
        text_button(
            "Undo shifts",
            "",
            action(move || view.file_settings.update(|all| all.iter_mut().for_each(|settings| settings.shift = 0))),
        ),
        group("wide-only", vec![remark("Or right-click a slice to align another file to it.")]),
        group("panel-actions", vec![muted(tally)]),
    ];
    vec![group("panel-bar analysis-bar", bar), group("panel-body", vec![group("report", vec![table])])].into_any()
}
