//! The keyboard. Letters and punctuation do what they do in Perfetto.

use api::search::{Direction, SearchQuery};
use gloo::render::{AnimationFrame, request_animation_frame};
use leptos::prelude::*;
use wasm_bindgen::JsCast;
use web_sys::{Element, KeyboardEvent};

use crate::{actions::ZOOM_STEP, menus::Menu, selecting::Move, state::Viewer};

/// What a key stands for. One that types no ASCII, as on a Cyrillic or Greek layout, goes by its place.
fn meaning(event: &KeyboardEvent) -> String {
    const PLACES: [(&str, &str); 7] = [
        ("Comma", ","),
        ("Period", "."),
        ("BracketLeft", "["),
        ("BracketRight", "]"),
        ("Slash", "/"),
        ("Backslash", "\\"),
        ("Digit0", "0"),
    ];
    let (key, code) = (event.key(), event.code());
    let by_place = || code.strip_prefix("Key").or_else(|| Some(PLACES.iter().find(|it| it.0 == code)?.1));
    (!key.is_ascii() || key == "Dead").then(by_place).flatten().unwrap_or(&key).to_ascii_lowercase()
}

/// By their place on the keyboard, whatever its layout: zoom in, zoom out, left, right.
const MOTION_KEYS: [&str; 4] = ["KeyW", "KeyS", "KeyA", "KeyD"];
/// Per second that a key is held.
const DOUBLINGS: f64 = 4.5;
const WIDTHS: f64 = 1.1;
/// A tap moves as far as holding for this many seconds.
const TAP: f64 = 0.06;

#[derive(Clone, Copy)]
pub struct Keyboard {
    viewer: Viewer,
    /// Where the pointer is across the timeline, from 0 to 1.
    zoom_anchor: StoredValue<Option<f64>>,
    held: StoredValue<[bool; 4]>,
    frame: StoredValue<Option<AnimationFrame>, LocalStorage>,
}

impl Keyboard {
    pub fn new(viewer: Viewer, zoom_anchor: StoredValue<Option<f64>>) -> Self {
        Self { viewer, zoom_anchor, held: StoredValue::new([false; 4]), frame: StoredValue::new_local(None) }
    }

    pub fn press(self, event: &KeyboardEvent) {
        let target = event.target();
        let is_typing = target
            .as_ref()
            .and_then(|target| target.dyn_ref::<Element>())
            .is_some_and(|element| element.matches("input[type=text], select") == Ok(true));
        let on_root = self.viewer.root.get().is_some_and(|root| target.as_ref() == Some(root.as_ref()));
        // AltGr, which some layouts need for brackets, reads as Ctrl with Alt.
        let handled = if (event.ctrl_key() && !event.alt_key()) || event.meta_key() {
            self.command(&meaning(event), event.shift_key(), is_typing)
        } else if is_typing || self.viewer.help_open.get() {
            false
        } else if let Some(motion) = MOTION_KEYS.iter().position(|&code| code == event.code() && event.key() != ",") {
            !event.alt_key() && self.start_motion(motion)
        } else {
            // On some layouts, the key that types Q is in the place of A, and pans.
            let key = if event.code() == "KeyQ" { "q".into() } else { meaning(event) };
            // With Alt, letters and digits are the browser's.
            let is_ours = !event.alt_key() || !key.bytes().all(|it| it.is_ascii_alphanumeric());
            is_ours && shortcut(self.viewer, &key, event.shift_key())
                || on_root && !event.alt_key() && self.navigate(event)
        };
        if handled {
            event.prevent_default();
        }
        // Docs sites turn the page on a bare letter or arrow, which would cost the reader the view.
        let is_bare = !(event.ctrl_key() || event.meta_key() || event.alt_key());
        if event.default_prevented() || is_bare && !matches!(&*event.key(), "Tab" | "Escape") {
            event.stop_propagation();
        }
    }

    pub fn release(self, event: &KeyboardEvent) {
        if let Some(motion) = MOTION_KEYS.iter().position(|&code| code == event.code()) {
            self.held.update_value(|held| held[motion] = false);
        }
    }

    pub fn release_all(self) {
        self.held.set_value([false; 4]);
    }

    fn command(self, key: &str, shift: bool, is_typing: bool) -> bool {
        match key {
            "k" => self.viewer.open_menu(self.viewer.under_toolbar(), Menu::Commands),
            "o" => self.viewer.pick_file(),
            "f" if self.viewer.has_trace() => start_typing(self.viewer.search_input),
            "z" | "y" if self.viewer.is_ready() && !is_typing => self.viewer.go(shift || key == "y"),
            _ => return false,
        }
        true
    }

    /// Keys that a focused button or list has its own use for.
    fn navigate(self, event: &KeyboardEvent) -> bool {
        let viewer = self.viewer;
        let scroll = |by: f64| viewer.scroll_tracks(by);
        match event.key().as_str() {
            _ if !viewer.has_trace() => return false,
            "Enter" => {
                viewer.select(Move::Match(if event.shift_key() { Direction::Backward } else { Direction::Forward }))
            }
            "ArrowUp" if event.shift_key() => viewer.select(Move::Row(Direction::Backward)),
            "ArrowDown" if event.shift_key() => viewer.select(Move::Row(Direction::Forward)),
            "ArrowLeft" => viewer.move_window(|window| window.panned(-0.1)),
            "ArrowRight" => viewer.move_window(|window| window.panned(0.1)),
            "ArrowUp" => scroll(-54.0),
            "ArrowDown" => scroll(54.0),
            "PageUp" => scroll(-360.0),
            "PageDown" => scroll(360.0),
            "Home" => scroll(-1e8),
            "End" => scroll(1e8),
            _ => return false,
        }
        true
    }

    fn start_motion(self, motion: usize) -> bool {
        if !self.held.get_value()[motion] {
            self.held.update_value(|held| held[motion] = true);
            self.advance(TAP);
            self.animate(None);
        }
        self.viewer.has_trace()
    }

    fn animate(self, previous: Option<f64>) {
        self.frame.set_value(Some(request_animation_frame(move |now| {
            if self.held.get_value().contains(&true) {
                self.advance(previous.map_or(0.0, |previous| (now - previous) / 1000.0).min(0.1));
                self.animate(Some(now));
            }
        })));
    }

    fn advance(self, seconds: f64) {
        let [zoom_in, zoom_out, left, right] = self.held.get_value().map(|held| if held { seconds } else { 0.0 });
        let anchor = self.zoom_anchor.get_value().unwrap_or(0.5);
        self.viewer.move_window(|window| {
            window
                .zoomed(js_sys::Math::pow(2.0, (zoom_out - zoom_in) * DOUBLINGS), anchor)
                .panned((right - left) * WIDTHS)
        });
    }
}

/// Says whether the key has a use.
pub fn shortcut(viewer: Viewer, key: &str, shift: bool) -> bool {
    let on_selection = |action: &dyn Fn(_)| viewer.selected_interval().into_iter().for_each(action);
    match key {
        "?" => viewer.help_open.set(true),
        "escape" if viewer.loader.progress.get().is_some() => viewer.cancel_load(),
        "escape" if viewer.error.get().is_some() => viewer.error.set(None),
        _ if !viewer.has_trace() => return false,
        "escape" if viewer.selected_interval().is_some() || viewer.view.selected_row.read().is_some() => {
            viewer.clear_selection()
        }
        "escape" => viewer.search_for(SearchQuery::default()),
        "/" => start_typing(viewer.search_input),
        "\\" => start_typing(viewer.filter_input),
        "," => viewer.select(Move::Neighbour(Direction::Backward)),
        "." => viewer.select(Move::Neighbour(Direction::Forward)),
        "[" => viewer.select(Move::Flow(Direction::Backward)),
        "]" => viewer.select(Move::Flow(Direction::Forward)),
        "e" => viewer.open_menu(viewer.under_toolbar(), Menu::ActionsOfSelection),
        "f" => viewer.focus_selection(),
        "m" => on_selection(&|interval| viewer.toggle_mark(interval, shift)),
        "delete" | "backspace" => on_selection(&|interval| viewer.unmark(interval)),
        "r" => viewer
            .selected_interval()
            .or(viewer.time_in_view())
            .into_iter()
            .for_each(|interval| viewer.select_range(interval)),
        "q" => viewer.view.drawer_open.update(|open| *open = !*open),
        "0" => viewer.show_whole_trace(),
        "+" | "=" => viewer.zoom(1.0 / ZOOM_STEP),
        "-" => viewer.zoom(ZOOM_STEP),
        _ => return false,
    }
    true
}

fn start_typing(input: NodeRef<leptos::html::Input>) {
    if let Some(input) = input.get() {
        _ = input.focus();
        input.select();
    }
}
