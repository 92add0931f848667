//! What kind of change lies between two views.

use crate::state::ViewState;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Field {
    /// Of the mark with this index.
    Note(usize),
    /// Of the step with this index.
    Caption(usize),
    ViewName,
    Search,
    TrackFilter,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Edit {
    /// At most the selection, the panel or the scroll position changed, which is not a step.
    Navigate,
    Zoom,
    DragRange,
    /// By a slider or a colour picker.
    Adjust,
    Insert(Field),
    Delete(Field),
    Other,
}

impl Edit {
    pub fn between(before: &ViewState, after: &ViewState) -> Self {
        if before.number != after.number {
            return Self::Other;
        }
        // Each kind is tried by taking it back in a copy.
        let mut rest = after.clone();
        rest.keep_navigation(before);
        let mut edit = Self::Navigate;
        if rest.window != before.window {
            (edit, rest.window) = (Self::Zoom, before.window);
        } else if rest.range != before.range && rest.range.is_some() {
            (edit, rest.range) = (Self::DragRange, before.range);
        } else if rest.code_style.thresholds != before.code_style.thresholds {
            (edit, rest.code_style.thresholds) = (Self::Adjust, before.code_style.thresholds);
        } else if rest.coloring != before.coloring && rest.coloring.rules.len() == before.coloring.rules.len() {
            edit = Self::Adjust;
            rest.coloring.rules.iter_mut().zip(&before.coloring.rules).for_each(|(new, old)| new.rgb = old.rgb);
        } else if rest.name != before.name {
            edit = Self::typing(Field::ViewName, &before.name, &mut rest.name);
        } else if rest.search.text != before.search.text {
            edit = Self::typing(Field::Search, &before.search.text, &mut rest.search.text);
        } else if rest.arrangement.filter != before.arrangement.filter {
            edit = Self::typing(Field::TrackFilter, &before.arrangement.filter, &mut rest.arrangement.filter);
            // Typing there opens the groups.
            rest.arrangement.collapsed_groups.clone_from(&before.arrangement.collapsed_groups);
        } else if let Some(index) = rest.marks.iter().zip(&before.marks).position(|(new, old)| new.note != old.note) {
            edit = Self::typing(Field::Note(index), &before.marks[index].note, &mut rest.marks[index].note);
            rest.marks[index].kept = before.marks[index].kept;
        } else if let Some(index) = rest.tour.iter().zip(&before.tour).position(|(new, old)| new.caption != old.caption)
        {
            edit = Self::typing(Field::Caption(index), &before.tour[index].caption, &mut rest.tour[index].caption);
        }
        if rest == *before { edit } else { Self::Other }
    }

    /// Also takes the typing back in `new`.
    fn typing(field: Field, old: &str, new: &mut String) -> Self {
        let typed = std::mem::replace(new, old.into());
        let prefix = old.bytes().zip(typed.bytes()).take_while(|(a, b)| a == b).count();
        let suffix = old.bytes().rev().zip(typed.bytes().rev()).take_while(|(a, b)| a == b).count();
        match prefix + suffix >= old.len().min(typed.len()) {
            true if typed.len() > old.len() => Self::Insert(field),
            true => Self::Delete(field),
            false => Self::Other,
        }
    }

    /// In milliseconds. Edits of this kind that follow each other sooner are one step.
    pub fn max_pause(self) -> f64 {
        match self {
            Self::Zoom | Self::DragRange | Self::Adjust => 400.0,
            Self::Insert(_) | Self::Delete(_) => 2000.0,
            Self::Navigate | Self::Other => 0.0,
        }
    }
}

impl ViewState {
    /// Takes from `other` what only says where the user is looking. Any other field is restored by Undo.
    pub(super) fn keep_navigation(&mut self, other: &Self) {
        self.selection.clone_from(&other.selection);
        self.pending_event.clone_from(&other.pending_event);
        self.selected_row.clone_from(&other.selected_row);
        self.highlighted_entry.clone_from(&other.highlighted_entry);
        self.expansion.clone_from(&other.expansion);
        self.preset.clone_from(&other.preset);
        self.selection_is_newer = other.selection_is_newer;
        (self.match_number, self.row_is_highlighted, self.waiting_thread) =
            (other.match_number, other.row_is_highlighted, other.waiting_thread);
        (self.pinned_scroll, self.main_scroll) = (other.pinned_scroll, other.main_scroll);
        self.keep_panel(other);
    }

    pub(super) fn keep_panel(&mut self, other: &Self) {
        (self.panel, self.drawer_open, self.drawer_maximized) =
            (other.panel, other.drawer_open, other.drawer_maximized);
    }
}
