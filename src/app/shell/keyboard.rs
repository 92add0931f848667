//! The keyboard. It moves the view while keys are held, and hands other keys to the shortcuts.

use api::search::Direction;
use gloo::render::{AnimationFrame, request_animation_frame};
use leptos::prelude::*;
use wasm_bindgen::JsCast;
use web_sys::{Element, KeyboardEvent};

use super::shortcuts::{run_shortcut, start_typing};
use crate::{
    actions::{
        navigate::{move_window, scroll_tracks},
        select::move_selection,
        undo::go_in_history,
    },
    state::{moves::Move, popups::Menu, stores::Stores},
};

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
    let by_place = || code.strip_prefix("Key").or_else(|| Some(PLACES.iter().find(|&&(place, _)| place == code)?.1));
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
    stores: Stores,
    /// Where the pointer is across the timeline, from 0 to 1.
    zoom_anchor: StoredValue<Option<f64>>,
    held: StoredValue<[bool; 4]>,
    frame: StoredValue<Option<AnimationFrame>, LocalStorage>,
}

impl Keyboard {
    pub fn new(stores: Stores, zoom_anchor: StoredValue<Option<f64>>) -> Self {
        Self { stores, zoom_anchor, held: StoredValue::new([false; 4]), frame: StoredValue::new_local(None) }
    }

    pub fn press(self, event: &KeyboardEvent) {
        let target = event.target();
        let is_on = |selector| {
            let element = target.as_ref().and_then(|target| target.dyn_ref::<Element>());
            element.is_some_and(|element| element.matches(selector) == Ok(true))
        };
        let is_typing = is_on("input[type=text], textarea, select");
        let on_root = self.stores.elements.root.get().is_some_and(|root| target.as_ref() == Some(root.as_ref()));
        let has_notice = self.stores.loader.is_busy() || self.stores.notices.error.read().is_some();
        let was_taken = event.default_prevented() || self.stores.popups.help_open.get() || has_notice;
        // AltGr, which some layouts need for brackets, reads as Ctrl with Alt.
        let handled = if (event.ctrl_key() && !event.alt_key()) || event.meta_key() {
            // Undoing the text of an applied filter would leave the filter in effect.
            self.command(&meaning(event), event.shift_key(), is_typing && !is_on("[data-unedited]"))
        } else if is_typing || self.stores.popups.help_open.get() {
            false
        } else if let Some(motion) = MOTION_KEYS.iter().position(|&code| code == event.code() && event.key() != ",") {
            !event.alt_key() && self.start_motion(motion)
        } else {
            // On some layouts, the key that types Q is in the place of A, and pans.
            let key = if event.code() == "KeyQ" { "q".into() } else { meaning(event) };
            // With Alt, letters and digits are the browser's.
            let is_ours = !event.alt_key() || !key.bytes().all(|byte| byte.is_ascii_alphanumeric());
            is_ours && run_shortcut(self.stores, &key, event.shift_key())
                || on_root && !event.alt_key() && self.navigate(event)
        };
        if handled {
            event.prevent_default();
        }
        if event.key() == "Escape" && !is_typing && !was_taken && self.stores.appearance.is_embedded() {
            self.stores.elements.release_focus();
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
            "k" => self.stores.popups.open_menu_under_toolbar(Menu::Commands),
            "o" => self.stores.elements.pick_file(),
            "f" if self.stores.session.has_trace() => start_typing(self.stores.elements.search_input),
            "z" | "y" if self.stores.session.is_ready() && !is_typing => {
                go_in_history(self.stores, shift || key == "y")
            }
            _ => return false,
        }
        true
    }

    /// Keys that a focused button or list has its own use for.
    fn navigate(self, event: &KeyboardEvent) -> bool {
        let stores = self.stores;
        let scroll = |by: f64| scroll_tracks(stores.view, stores.timeline, by);
        match event.key().as_str() {
            _ if !stores.session.has_trace() => return false,
            "Enter" => move_selection(
                stores,
                Move::Match(if event.shift_key() { Direction::Backward } else { Direction::Forward }),
            ),
            "ArrowUp" if event.shift_key() => move_selection(stores, Move::Row(Direction::Backward)),
            "ArrowDown" if event.shift_key() => move_selection(stores, Move::Row(Direction::Forward)),
            "ArrowLeft" => move_window(stores.session, stores.view, |window| window.panned(-0.1)),
            "ArrowRight" => move_window(stores.session, stores.view, |window| window.panned(0.1)),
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
        self.stores.session.has_trace()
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
        move_window(self.stores.session, self.stores.view, |window| {
            window
                .zoomed(js_sys::Math::pow(2.0, (zoom_out - zoom_in) * DOUBLINGS), anchor)
                .panned((right - left) * WIDTHS)
        });
    }
}
