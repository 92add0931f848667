//! Back and forward through filters, transforms and zooms, and the named views of one trace.

use gloo::timers::callback::Timeout;
use leptos::prelude::*;
use spanloom::{analysis::Lens, view::state::Step};

use crate::state::{SavedView, Viewer};

/// Without what a drag or a held key changes many times a second.
fn at_rest(step: &Step) -> Step {
    Step { lens: Lens { range: None, ..step.lens.clone() }, window: None, ..step.clone() }
}

/// In milliseconds. A zoom or a drag becomes a step once it has stopped for this long.
const SETTLING: u32 = 400;

impl Viewer {
    fn step(self) -> Step {
        let view = self.view;
        Step {
            lens: Lens { definitions: Vec::new(), ..view.lens() },
            window: view.window.get(),
            flame_zoom: view.flame_zoom.get(),
            is_inverted: view.is_inverted.get(),
            chain: view.chain.get(),
        }
    }

    pub fn keep_history(self) {
        let history = self.view.history;
        // An effect keeps what it returns until it runs again, which cancels the timer.
        Effect::new(move |_: Option<Option<Timeout>>| {
            let step = self.is_ready().then(|| self.step())?;
            if history.with_untracked(|history| history.present().is_some_and(|it| at_rest(it) == at_rest(&step))) {
                return Some(Timeout::new(SETTLING, move || history.update(|history| history.record(step))));
            }
            history.update(|history| history.record(step));
            None
        });
    }

    pub fn go(self, forward: bool) {
        let (view, present) = (self.view, untrack(|| self.step()));
        let mut history = view.history.write();
        history.record(present);
        if let Some(Step { lens, window, flame_zoom, is_inverted, chain }) = history.go(forward).cloned() {
            view.range.set(lens.range);
            view.lens
                .update(|present| *present = Lens { range: None, definitions: present.definitions.clone(), ..lens });
            view.window.set(window);
            view.flame_zoom.set(flame_zoom);
            view.is_inverted.set(is_inverted);
            view.chain.set(chain);
        }
    }

    /// The number and the name of each view, in the order in which they were made.
    pub fn views(self) -> Vec<(u32, String)> {
        let mut views: Vec<_> =
            self.view.other_views.with(|others| others.iter().map(|it| (it.number, it.name.clone())).collect());
        let number = self.view.number.get();
        views.insert(views.partition_point(|it| it.0 < number), (number, self.view.name.get()));
        views
    }

    /// `change` gets the present view and the others, and gives the next.
    fn change_view(self, change: impl FnOnce(SavedView, &mut Vec<SavedView>) -> SavedView) {
        let mut present = untrack(|| self.view.save());
        let mut others = std::mem::take(&mut present.other_views);
        let next = change(present, &mut others);
        self.give_up_moves();
        self.view.restore(SavedView { other_views: others, ..next });
    }

    pub fn switch_view(self, number: u32) {
        self.change_view(|present, others| {
            others.insert(others.partition_point(|it| it.number < present.number), present);
            others.remove(others.iter().position(|it| it.number == number).unwrap_or(0))
        });
    }

    /// It starts as a copy of the present one.
    pub fn add_view(self) {
        let number = untrack(|| self.views()).last().map_or(0, |last| last.0) + 1;
        self.change_view(|present, others| {
            let copy = SavedView { number, name: String::new(), history: Default::default(), ..present.clone() };
            others.insert(others.partition_point(|it| it.number < present.number), present);
            copy
        });
    }

    pub fn remove_view(self) {
        self.change_view(|present, others| others.pop().unwrap_or(present));
    }
}
