//! The view as an exported page stores it. It says nothing of the files that are left out.

use api::{
    export::ListedFile,
    trace::{FileSettings, FileStatus, TraceInfo},
};

use crate::{
    inputs::{in_use, name_of},
    state::{ViewState, view_title},
    stored::write,
    tour::Step,
};

pub struct ExportedView {
    /// The inputs that the page opens.
    pub own: Vec<usize>,
    /// Those that it compares them with.
    pub baseline: Vec<usize>,
    pub title: String,
    pub state: String,
}

/// Whether `other` shows a file that is switched off now, and so stays out of the page.
pub fn loses_files(other: &ViewState, trace_info: &TraceInfo) -> bool {
    let mut files = trace_info.summary.file_infos.iter().zip(&other.file_settings);
    files.any(|(file_info, settings)| file_info.settings.status == FileStatus::Off && settings.is_on())
}

/// For the user to read before saving: a line for each other view or step that the page cannot show as it is.
pub fn view_warnings(view: &ViewState, trace_info: &TraceInfo) -> Vec<String> {
    let warning = |other: &ViewState| {
        format!(
            "The view \"{}\" uses files that are disabled in this one. They are left out, so it will show other \
             data. Its notes are kept.",
            view_title(other.number, &other.name)
        )
    };
    let steps = (1..).zip(&view.tour).filter(|(_, step)| loses_files(&step.view, trace_info)).map(|(number, _)| {
        format!(
            "Step {number} uses files that are disabled in this view. They are left out, so it will show other data."
        )
    });
    view.other_views.iter().filter(|other| loses_files(other, trace_info)).map(warning).chain(steps).collect()
}

/// The view and the trace as they are once only the files that are on have been opened again. Also the inputs to open,
/// and those of the baseline.
pub(crate) fn reopened(view: &ViewState, trace_info: &TraceInfo) -> (ViewState, TraceInfo, [Vec<usize>; 2]) {
    let is_kept: Vec<_> = trace_info.summary.file_infos.iter().map(|file_info| file_info.settings.is_on()).collect();
    let kept: Vec<_> = (0..is_kept.len()).filter(|&index| is_kept[index]).collect();

    let (mut view, mut trace_info) = (view.clone(), trace_info.clone());
    let keep = |file_settings: &mut Vec<FileSettings>| {
        *file_settings =
            file_settings.iter().zip(&is_kept).filter(|(_, is_kept)| **is_kept).map(|(own, _)| *own).collect()
    };
    // What was last clicked may be a function that only a file that stays out has.
    let forget_selection = |view: &mut ViewState| {
        if kept.len() < is_kept.len() {
            (view.selected_row, view.row_is_highlighted, view.highlighted_entry, view.pending_event) =
                (None, false, None, None);
            view.chain.clear();
        }
    };
    keep(&mut view.file_settings);
    forget_selection(&mut view);
    view.other_views.iter_mut().for_each(forget_selection);
    // Whoever opens the page has not seen the warning.
    for other in view.other_views.iter_mut().filter(|other| loses_files(other, &trace_info)) {
        other.name = format!("{} (files left out)", view_title(other.number, &other.name));
    }
    for Step { caption, view } in &mut view.tour {
        if loses_files(view, &trace_info) {
            *caption += " (files left out)";
            forget_selection(view);
        } else if !view.shows_selected_row() && kept.len() < is_kept.len() {
            view.selected_row = None;
        }
    }
    let shown_settings = view.file_settings.clone();
    for other in view.kept_views() {
        keep(&mut other.file_settings);
        if !other.file_settings.iter().any(FileSettings::is_on) {
            other.file_settings.clone_from(&shown_settings);
        }
    }
    trace_info
        .groups
        .iter_mut()
        .for_each(|group| group.info_index = kept.partition_point(|&index| index < group.info_index));
    trace_info.summary.file_infos.retain(|file_info| file_info.settings.is_on());

    let [own, baseline] = in_use(&trace_info.summary.file_infos, false);
    for file_info in &mut trace_info.summary.file_infos {
        if own.binary_search(&(file_info.input as usize)).is_ok() {
            file_info.initial_side = FileSettings::CURRENT;
        }
    }
    (view, trace_info, [own, baseline])
}

/// For when an input will be opened under another name.
pub(crate) fn rename_input(trace_info: &mut TraceInfo, input: usize, old: &str, new: &str) {
    for file_info in trace_info.summary.file_infos.iter_mut().filter(|file_info| file_info.input as usize == input) {
        file_info.name = [new, file_info.name.strip_prefix(old).unwrap_or_default()].concat();
    }
}

/// `title` is the trace's, if it was given one.
pub fn exported_view(
    view: &ViewState,
    trace_info: &TraceInfo,
    inputs: &[ListedFile],
    title: Option<&str>,
) -> ExportedView {
    let (view, mut trace_info, [own, baseline]) = reopened(view, trace_info);
    let names: Vec<_> = own.iter().map(|&input| &*inputs[input].name).collect();
    let title = title.map_or_else(|| name_of(&names), String::from);
    // The page names a single file by the title.
    if let [only] = own[..] {
        rename_input(&mut trace_info, only, names[0], &title);
    }
    ExportedView { own, baseline, title, state: write::write(&view, &trace_info) }
}
