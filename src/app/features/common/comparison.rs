//! The controls of a comparison, in the bar of each analysis.

use api::{
    query::{Comparison, DiffMode, Normalization},
    trace::FileSettings,
};
use leptos::prelude::*;
use view::panel::Panel;

use crate::{
    actions::compare::swap_sides,
    state::{derived::has_slice_metric, session::Session, view::ViewSignals},
    ui::widgets::{action, live, remark, select, switches, text_button},
};

const FORMS: [(DiffMode, &str, &str); 3] = [
    (DiffMode::Absolute, "Both", "Each side's values, side by side"),
    (DiffMode::Delta, "Change", "The baseline's values, and how much more each other side has"),
    (DiffMode::Ratio, "Ratio", "The baseline's values, and how many times as much each other side has"),
];
const SCALES: [(Normalization, &str); 4] = [
    (Normalization::Sum, "As measured"),
    (Normalization::PerRun, "Per run"),
    (Normalization::ByTotal, "Same total"),
    (Normalization::PerCall, "Per call"),
];

pub fn side_titles(session: Session, view: ViewSignals) -> Vec<String> {
    match view.comparison.read().pinned.len() {
        0 => session.sides().into_iter().map(FileSettings::side_title).collect(),
        count => (0..=count).map(|place| Comparison::pinned_title(place, count)).collect(),
    }
}

/// `panel` is the one that they are in.
pub fn controls(session: Session, view: ViewSignals, panel: Panel, titles: Vec<String>) -> Vec<AnyView> {
    let (comparison, count) = (view.comparison, titles.len());
    let has_columns = !matches!(panel, Panel::Flame | Panel::Diff);
    let forms = move || {
        switches(
            &FORMS,
            move || comparison.read().mode,
            move |form| comparison.update(|comparison| comparison.mode = form),
        )
    };
    let chosen = Memo::new(move |_| comparison.read().normalization);
    let has_runs = move || view.file_settings.read().len() > count;
    let applies = move |scale| match scale {
        // The list of changes always has means over the runs.
        Normalization::Sum => panel != Panel::Diff || !has_runs(),
        Normalization::PerRun => has_runs(),
        Normalization::PerCall => panel != Panel::Flame && has_slice_metric(session, view),
        Normalization::ByTotal => true,
    };
    // Every panel shows the same choice, and says so where it cannot follow it.
    let scales = Signal::derive(move || {
        let offered = SCALES.into_iter().filter(|&(scale, _)| applies(scale) || scale == chosen.get());
        offered.map(|(_, text)| (text.into(), text.into())).collect()
    });
    let scale = Signal::derive(move || SCALES[chosen.get() as usize].1.to_owned());
    let exception = live(move || {
        let instead = if has_runs() { "per run" } else { "as measured" };
        let is_ignored = chosen.get() != Normalization::PerRun && !applies(chosen.get());
        Vec::from_iter(is_ignored.then(|| remark(&format!("does not apply here: shown {instead}"))))
    });
    let rescale = move |text: String| {
        comparison.update(|comparison| {
            comparison.normalization = SCALES.into_iter().find(|&(_, label)| label == text).unwrap_or(SCALES[0]).0
        })
    };

    let mut controls = Vec::from_iter(has_columns.then(forms));
    controls.push(select("Normalise".into(), scales, scale, Callback::new(rescale)));
    controls.push(exception);
    if count > 2 {
        let options: Vec<_> =
            titles.into_iter().enumerate().skip(1).map(|(side, title)| (side.to_string(), title)).collect();
        let focus = Signal::derive(move || comparison.read().focus(count).to_string());
        let choose = move |text: String| comparison.update(|comparison| comparison.focus = text.parse().ok());
        controls.push(select(
            "The side to compare with the baseline".into(),
            options.into(),
            focus,
            Callback::new(choose),
        ));
    }
    controls.push(text_button("Swap", "Make the other side the baseline", action(move || swap_sides(session, view))));
    controls
}
