//! Marks on the ruler.

use api::trace::Interval;
use leptos::prelude::*;
use view::state::Mark;

use crate::state::view::ViewSignals;

pub fn has_mark(view: ViewSignals, interval: Interval) -> bool {
    view.marks.with(|marks| marks.iter().any(|mark| mark.interval == interval))
}

/// Marks it until the next mark, and uncovers the timeline.
pub fn mark_temporarily(view: ViewSignals, interval: Interval, note: &str) {
    view.marks.update(|marks| {
        marks.retain(|mark| mark.kept);
        marks.push(Mark { interval, kept: false, note: note.into() });
    });
    view.drawer_maximized.set(false);
}

/// Marking what is marked in the same way takes the mark off.
pub fn toggle_mark(view: ViewSignals, interval: Interval, kept: bool) {
    view.marks.update(|marks| {
        let was_marked = marks.iter().any(|mark| mark.interval == interval && (mark.kept || !kept));
        marks.retain(|mark| mark.interval != interval && (mark.kept || kept || was_marked));
        marks.extend((!was_marked).then_some(Mark { interval, kept, note: String::new() }));
    });
}

pub fn remove_mark(view: ViewSignals, interval: Interval) {
    view.marks.update(|marks| marks.retain(|mark| mark.interval != interval));
}
