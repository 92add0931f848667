//! Keeps a canvas painted: once a frame while its picture changes, and never otherwise.

use std::{rc::Rc, sync::Arc};

use gloo::{
    render::{AnimationFrame, request_animation_frame},
    timers::callback::Timeout,
};
use leptos::prelude::*;

type Task = Rc<dyn Fn() -> bool>;
type Scheduled = StoredValue<Option<(AnimationFrame, Timeout)>, LocalStorage>;

/// Runs `task` in each frame until it returns false. Waiting for a change before asking for the next frame would
/// miss every other one, since what moves the view runs in a frame too.
fn schedule(scheduled: Scheduled, task: Task) {
    let run = move || {
        scheduled.set_value(None);
        if task() {
            schedule(scheduled, task.clone());
        }
    };
    // A tab in the background gets no frames, and a script may be waiting for its picture.
    let fallback = Timeout::new(250, run.clone());
    scheduled.set_value(Some((request_animation_frame(move |_| run()), fallback)));
}

/// Returns whether the latest picture has been painted.
pub fn keep_painted<P: Send + Sync + 'static>(
    picture: impl Fn() -> P + Send + Sync + 'static,
    paint: impl FnMut(&P) + 'static,
) -> Signal<bool> {
    let picture = Memo::new_with_compare(move |_| Arc::new(picture()), |_, _| true);
    let (painted, paint) = (RwSignal::new(None::<Arc<P>>), StoredValue::new_local(paint));
    let is_painted = move || painted.get().is_some_and(|painted| Arc::ptr_eq(&painted, &picture.get()));
    let task: Task = Rc::new(move || {
        let has_changed = !untrack(is_painted);
        if has_changed {
            let picture = picture.get_untracked();
            paint.write_value()(&picture);
            painted.set(Some(picture));
        }
        has_changed
    });
    let scheduled = StoredValue::new_local(None);
    Effect::new(move || {
        picture.track();
        if scheduled.with_value(Option::is_none) {
            schedule(scheduled, task.clone());
        }
    });
    Signal::derive(is_painted)
}
