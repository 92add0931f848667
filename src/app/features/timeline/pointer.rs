//! The mouse, the wheel and fingers on the timeline.

use api::trace::Interval;
use leptos::prelude::*;
use view::viewport::{Hit, RULER_HEIGHT};
use wasm_bindgen::JsCast;
use web_sys::{Element, MouseEvent, PointerEvent, WheelEvent};

use super::stage::TimelineContext;
use crate::{
    actions::{
        navigate::{move_window, scroll_tracks, turn_wheel},
        select::{clear_selection, move_selection, select_range},
    },
    platform::dom::{self, pointer_of},
    state::{moves::Move, popups::Menu},
};

type Position = (f64, f64);

/// In pixels: how far a press may wander and still be a click, and how near to a range's edge grabs it.
const SLOP: f64 = 4.0;

#[derive(Clone, Copy, PartialEq)]
enum Gesture {
    /// Not yet known to be a click or a drag.
    Press {
        from: Position,
        pans: bool,
    },
    /// The range's other edge stays at this time.
    Select(i64),
    Pan,
}

#[derive(Clone, Copy)]
pub struct Pointer {
    stage: TimelineContext,
    zoom_anchor: StoredValue<Option<f64>>,
    gesture: RwSignal<Option<Gesture>>,
    /// The pointers that are down, with their ids.
    contacts: StoredValue<Vec<(i32, Position)>>,
    /// Of a mouse that is over the canvas.
    pub position: RwSignal<Option<Position>>,
    pub hovered: Memo<Option<Hit>>,
    pub cursor: Memo<&'static str>,
}

impl TimelineContext {
    fn hit(self, position: Position) -> Option<Hit> {
        self.under(position).filter(|hit| hit.level.is_none())
    }

    /// It may be a curve, which is no event.
    fn under(self, (x, y): Position) -> Option<Hit> {
        self.viewport.get().hit(&*self.scene.latest().filter(|_| self.stores.session.is_ready())?, x, y)
    }

    /// If `x` is on an edge of the selected range, the time of its other edge.
    fn opposite_edge(self, x: f64) -> Option<i64> {
        let (range, viewport) = (self.stores.view.range.get()?, self.viewport.get());
        let is_near = |time: i64| (viewport.x_of(time) - x).abs() <= SLOP;
        is_near(range.end).then_some(range.start).or_else(|| is_near(range.start).then_some(range.end))
    }
}

impl Pointer {
    pub fn new(stage: TimelineContext, zoom_anchor: StoredValue<Option<f64>>) -> Self {
        let (gesture, position) = (RwSignal::new(None), RwSignal::new(None::<Position>));
        let is_dragging = move || matches!(gesture.get(), Some(Gesture::Select(_) | Gesture::Pan));
        let hovered = Memo::new(move |_| stage.under(position.get().filter(|_| !is_dragging())?));
        let cursor = Memo::new(move |_| match gesture.get() {
            Some(Gesture::Pan) => "grabbing",
            Some(Gesture::Select(_)) => "ew-resize",
            _ if position.get().and_then(|(x, _)| stage.opposite_edge(x)).is_some() => "ew-resize",
            _ if hovered.get().is_some_and(|hit| hit.level.is_none()) => "pointer",
            _ => "default",
        });
        Self { stage, zoom_anchor, gesture, contacts: StoredValue::new(Vec::new()), position, hovered, cursor }
    }

    fn locate(self, event: &MouseEvent) -> Position {
        self.stage.canvas.get().map_or((0.0, 0.0), |canvas| dom::position_in(&canvas, event))
    }

    /// Whether an event is on the canvas, and not on a name, a control or a scroll bar.
    fn is_on_canvas(self, event: &MouseEvent) -> bool {
        let Some(target) = event.target().map(JsCast::unchecked_into::<Element>) else { return false };
        let on_scroll_bar = target.class_list().contains("track-list") && event.offset_x() >= target.client_width();
        self.locate(event).0 >= 0.0 && !on_scroll_bar && target.closest("button, .splitter").ok().flatten().is_none()
    }

    pub fn down(self, event: &PointerEvent) {
        if event.button() > 1 || !self.is_on_canvas(event) {
            return;
        }
        dom::capture(event);
        let from = self.locate(event);
        self.contacts.update_value(|contacts| contacts.push((event.pointer_id(), from)));
        let pans =
            event.shift_key() || event.button() == 1 || event.pointer_type() == "touch" && from.1 >= RULER_HEIGHT;
        let is_pinch = self.contacts.with_value(|contacts| contacts.len() > 1);
        self.gesture.set(Some(if is_pinch { Gesture::Pan } else { Gesture::Press { from, pans } }));
    }

    pub fn moved(self, event: &PointerEvent) {
        let (stores, viewport, now) = (self.stage.stores, self.stage.viewport.get(), self.locate(event));
        let is_over = event.pointer_type() != "touch" && self.is_on_canvas(event);
        self.position.set(is_over.then_some(now));
        self.zoom_anchor.set_value(is_over.then(|| viewport.fraction_at(now.0).clamp(0.0, 1.0)));

        let time_at = |x: f64| viewport.time_at(x).clamp(0, stores.session.duration());
        match self.gesture.get() {
            Some(Gesture::Press { from, pans }) if (now.0 - from.0).hypot(now.1 - from.1) > SLOP => {
                let fixed = self.stage.opposite_edge(from.0).unwrap_or_else(|| time_at(from.0));
                self.gesture.set(Some(if pans { Gesture::Pan } else { Gesture::Select(fixed) }));
                self.moved(event);
            }
            Some(Gesture::Select(fixed)) => {
                stores.view.selection.maybe_update(|selection| selection.take().is_some());
                select_range(stores.view, stores.moves, Interval::between(fixed, time_at(now.0)));
            }
            Some(Gesture::Pan) => self.pan(event, now),
            _ => {}
        }
    }

    /// Keeps the same times under one finger, or under two.
    fn pan(self, event: &PointerEvent, now: Position) {
        let (stores, viewport) = (self.stage.stores, self.stage.viewport.get());
        let mut contacts = self.contacts.write_value();
        let other = contacts.iter().find(|(id, _)| *id != event.pointer_id()).map(|&(_, position)| position);
        let Some((_, last)) = contacts.iter_mut().find(|(id, _)| *id == event.pointer_id()) else { return };
        let before = std::mem::replace(last, now);
        match other {
            Some(other) => {
                let spread = |(x, y): Position| (x - other.0).hypot(y - other.1).max(20.0);
                let middle = |(x, _): Position| viewport.fraction_at(x.midpoint(other.0));
                move_window(stores.session, stores.view, |window| {
                    window.zoomed(spread(before) / spread(now), middle(before)).panned(middle(before) - middle(now))
                });
            }
            None => {
                move_window(stores.session, stores.view, |window| {
                    window.panned((before.0 - now.0) / viewport.plot_width())
                });
                // A finger's vertical drags are the browser's to scroll with.
                if event.pointer_type() != "touch" {
                    scroll_tracks(stores.view, stores.timeline, before.1 - now.1);
                }
            }
        }
    }

    pub fn up(self, event: &PointerEvent) {
        self.contacts.update_value(|contacts| contacts.retain(|(id, _)| *id != event.pointer_id()));
        let view = self.stage.stores.view;
        match self.gesture.get() {
            Some(Gesture::Press { from, .. }) if event.button() == 0 => self.click(from),
            Some(Gesture::Select(_)) => {
                view.range.maybe_update(|range| range.take_if(|range| range.duration() == 0).is_some())
            }
            _ => {}
        }
        if self.contacts.with_value(Vec::is_empty) {
            self.gesture.set(None);
        }
    }

    fn click(self, (x, y): Position) {
        let (stores, viewport) = (self.stage.stores, self.stage.viewport.get());
        let is_under = |interval: &Interval| {
            (viewport.x_of(interval.start) - SLOP..=viewport.x_of(interval.end) + SLOP).contains(&x)
        };
        let mark =
            stores.view.marks.get().iter().map(|mark| mark.interval).rfind(is_under).filter(|_| y < RULER_HEIGHT);
        match (self.stage.hit((x, y)), mark) {
            (Some(hit), _) => move_selection(stores, Move::Click(hit.id)),
            (None, Some(mark)) => select_range(stores.view, stores.moves, mark),
            (None, None) => clear_selection(stores.view, stores.moves),
        }
    }

    pub fn double_click(self, event: &MouseEvent) {
        let stores = self.stage.stores;
        if let Some(hit) = self.stage.hit(self.locate(event)).filter(|_| self.is_on_canvas(event)) {
            move_selection(stores, Move::Fit(hit.id));
        }
    }

    pub fn menu(self, event: &MouseEvent) {
        let (stores, at) = (self.stage.stores, pointer_of(event));
        let Some(hit) = self.stage.hit(self.locate(event)).filter(|_| self.is_on_canvas(event)) else { return };
        let time = self.stage.viewport.get().time_at(self.locate(event).0);
        event.prevent_default();
        stores.popups.open_menu(at, Menu::ActionsOfEvent(hit.id, time));
    }

    pub fn cancel(self) {
        self.contacts.update_value(Vec::clear);
        self.gesture.set(None);
    }

    pub fn leave(self) {
        self.position.set(None);
        self.zoom_anchor.set_value(None);
    }

    pub fn wheel(self, event: &WheelEvent) {
        let viewport = self.stage.viewport.get();
        turn_wheel(
            self.stage.stores.session,
            self.stage.stores.view,
            event,
            viewport.fraction_at(self.locate(event).0),
            viewport.plot_width(),
        );
    }
}
