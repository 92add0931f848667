//! A tour: views with captions, which a reader goes through in order.

use api::{
    trace::{Interval, TraceInfo, Window},
    units::{duration, interval_text},
};

use crate::{
    panel::Panel,
    rows::shown_name,
    state::{Mark, ViewState},
};

/// The page makes no more than this, so that each of its links can be read.
pub const MAX_STEPS: usize = 100;

#[derive(Clone, Debug, PartialEq)]
pub struct Step {
    /// Plain text.
    pub caption: String,
    pub view: ViewState,
}

impl Step {
    pub fn new(caption: String, view: ViewState) -> Self {
        let (other_views, tour) = Default::default();
        Self { caption, view: ViewState { number: 0, name: String::new(), finding: None, other_views, tour, ..view } }
    }
}

impl ViewState {
    /// Shows a step in place of this view. The tour, the named views and the user's own marks stay.
    #[must_use]
    pub fn at_step(self, index: usize) -> Self {
        let Some(mut view) = self.tour.get(index).map(|step| step.view.clone()) else { return self };
        let is_own = |mark: &Mark| self.tour.iter().all(|step| !step.view.marks.contains(mark));
        view.keep_user_work(&self, is_own);
        Self { tour: self.tour, ..view }
    }

    /// Takes the named views from the view that a step replaces, and those of its marks that are the user's own.
    pub fn keep_user_work(&mut self, before: &Self, is_own: impl Fn(&Mark) -> bool) {
        for own in before.marks.iter().filter(|mark| mark.kept && is_own(mark)) {
            // It may be the step's mark, with the user's note.
            self.marks.retain(|mark| mark.interval != own.interval);
            self.marks.push(own.clone());
        }
        (self.number, self.name, self.other_views) = (before.number, before.name.clone(), before.other_views.clone());
    }

    pub(crate) fn shows_selected_row(&self) -> bool {
        self.row_is_highlighted || self.drawer_open && matches!(self.panel, Panel::Callers | Panel::Source)
    }

    /// Says what the view shows, until the author writes something better.
    pub fn suggested_caption(&self, panel_title: &str, trace_info: &TraceInfo) -> String {
        if let Some(finding) = self.finding.as_ref().filter(|finding| finding.panel == self.panel) {
            return format!("{}.", finding.title);
        }
        let row = || {
            Some(shown_name(&self.selected_row.as_ref().filter(|_| self.row_is_highlighted)?.function.as_ref()?.name))
        };
        let event = || {
            let event = &self.selection.as_ref()?.summary;
            let length = Some(event.interval.duration()).filter(|&length| length > 0);
            let length = length.map(|length| format!(", {}", duration(length as f64))).unwrap_or_default();
            Some(format!("{} on {}{length}", shown_name(&event.name), event.track))
        };
        let zoomed = self.window.filter(|&window| window != Window::whole(trace_info.summary.duration));
        let range = self.range.or(zoomed.map(|window| Interval { start: window.start as i64, end: window.end as i64 }));
        let names_panel = self.drawer_open && !matches!(self.panel, Panel::Summary | Panel::Selection);
        // A table or a graph is not about the selected event.
        let subject = row()
            .or_else(|| event().filter(|_| !names_panel))
            .or_else(|| Some(format!("From {}", interval_text(range?))));
        let mut caption = subject.unwrap_or_else(|| "The whole trace".into());
        if !self.scope.filter.is_empty() {
            caption += &format!(", where {}", self.scope.filter);
        }
        if !self.search.text.is_empty() {
            caption += &format!(", searched for “{}”", self.search.text);
        }
        if names_panel { format!("{panel_title}: {caption}.") } else { format!("{caption}.") }
    }
}
