//! The files of the trace: which are on, which side each is on, and when each starts.

use api::{
    trace::{FileInfo, FileSettings, FileStatus},
    units::{count, counted, duration, exact_time, typed::parse_shift},
};
use leptos::prelude::*;

use crate::{
    actions::{
        compare::free_side,
        dropped_files::{Purpose, pick_several},
    },
    state::{notices::Notices, stores::Stores, view::ViewSignals},
    ui::{
        icons::{self, IconButton},
        widgets::{action, group, muted, remark, select, text_button},
    },
};

const MAX_LISTED: usize = 200;

/// It is updated in place, so that a change to another file keeps the focus and what is being typed.
fn row(view: ViewSignals, notices: Notices, file_infos: Memo<Vec<FileInfo>>, index: usize, first: FileInfo) -> AnyView {
    let change = move |change: &dyn Fn(&mut FileSettings)| {
        view.file_settings.update(|all| all.get_mut(index).into_iter().for_each(change))
    };
    let (name, format, length) = (first.name.clone(), first.format.clone(), duration(first.duration as f64));
    let rank = first.rank.map(|_| first.title());
    let info = Memo::new(move |_| file_infos.read().get(index).unwrap_or(&first).clone());
    let is_on = move || info.read().settings.is_on();
    let is_only_one_on =
        Signal::derive(move || is_on() && file_infos.read().iter().filter(|file| file.settings.is_on()).count() == 1);
    let sides = Memo::new(move |_| {
        let last_side = free_side(view).unwrap_or(FileSettings::SIDES - 1);
        Vec::from_iter((0..=last_side).map(|side| (side.to_string(), FileSettings::side_title(side))))
    });
    let side = Signal::derive(move || info.read().settings.side.to_string());
    let choose = move |text: String| change(&|settings| settings.side = text.parse().unwrap_or(settings.side));
    let shift = move |text: String| {
        notices.error.set(
            parse_shift(&text)
                .is_none()
                .then(|| format!("“{text}” is not a valid shift. Write 1.5ms, or -20us for earlier, without commas.")),
        );
        parse_shift(&text).inspect(|&shift| change(&|settings| settings.shift = shift));
    };
    let shift_text = Memo::new(move |_| match info.read().settings.shift {
        0 => String::new(),
        shift => exact_time(shift).replace(',', ""),
    });
    let start = move || is_on().then(|| exact_time(info.read().start));
    let toggle = move |event| {
        let status = if event_target_checked(&event) { FileStatus::On } else { FileStatus::Off };
        change(&|settings| settings.status = status)
    };
    view! {
        <tr class:noise=move || !is_on()>
            <th scope="row" title=name.clone()>
                <label class="check">
                    <input type="checkbox" prop:checked=is_on disabled=is_only_one_on on:change=toggle />
                    <span>{name.clone()}</span>
                    <span class="muted">{rank}</span>
                </label>
            </th>
            <td class="muted">{format}</td>
            <td>{length}</td>
            <td>{start} <span class="muted" hidden=move || !is_on() || !info.read().shares_clock>" by its clock"</span></td>
            <td>
                <label class="field">
                    <input type="text" aria-label=format!("Shift of {name}") placeholder="as in -1.5ms" prop:value=shift_text on:change=move |event| shift(event_target_value(&event)) />
                </label>
            </td>
            <td>{select(format!("Side of {name}"), sides.into(), side, Callback::new(choose))}</td>
            <td><IconButton glyph=icons::CLOSE label="Remove" disabled=is_only_one_on action=move || change(&|settings| settings.status = FileStatus::Removed) /></td>
        </tr>
    }
    .into_any()
}

pub fn files_panel(stores: Stores, shown: Signal<bool>) -> AnyView {
    let view = stores.view;
    let file_infos = Memo::new(move |_| stores.session.trace_info(|trace_info| trace_info.summary.file_infos.clone()));
    let listed = Memo::new(move |_| {
        let (file_infos, needle) =
            (if shown.get() { file_infos.get() } else { Vec::new() }, view.name_search().to_lowercase());
        let is_short = file_infos.len() <= MAX_LISTED;
        let is_listed = |file: &FileInfo| {
            file.settings.status != FileStatus::Removed && (is_short || file.name.to_lowercase().contains(&needle))
        };
        Vec::from_iter(file_infos.into_iter().enumerate().filter(|(_, file)| is_listed(file)))
    });
    let more = move || {
        let rest = listed.read().len().saturating_sub(MAX_LISTED);
        (rest > 0).then(|| format!("{} more. Search for a name to find one.", count(rest as u64)))
    };
    let table = view! {
        <table class="plain-table files" aria-label="Files">
            <thead><tr><th>"File"</th><td>"Format"</td><td>"Duration"</td><td>"Start"</td><td>"Shift"</td><td>"Side"</td><td /></tr></thead>
            <tbody>
                <For
                    each=move || Vec::from_iter(listed.read().iter().take(MAX_LISTED).cloned())
                    key=|(index, file)| (*index, file.name.clone(), file.format.clone(), file.duration, file.rank)
                    children=move |(index, file)| row(view, stores.notices, file_infos, index, file)
                />
            </tbody>
        </table>
        <p class="muted">{more}</p>
    }
    .into_any();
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
