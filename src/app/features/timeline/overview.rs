//! The whole trace in a strip, with the window on it.

use api::trace::{Interval, TraceInfo, Window};
use leptos::{
    html::{Canvas, Div},
    prelude::*,
};
use view::{ruler::ruler, viewport};
use web_sys::PointerEvent;

use crate::{
    actions::navigate::{move_window, show_whole_trace},
    platform::dom::{self, px},
    state::{
        derived::{drawn_window, selected_interval},
        stores::Stores,
    },
    ui::{
        painting,
        pen::{Pen, ThemeCache},
    },
};

/// How near to an edge of the window, in pixels, grabs that edge.
const GRIP: f64 = 6.0;

#[derive(Clone, Copy)]
enum Drag {
    /// Held this long after the window's start.
    Move(f64),
    /// The other edge stays at this time.
    Resize(f64),
    /// Outside the window: a click moves it there, and a drag draws a new one.
    Press(f64),
}

#[component]
pub fn Overview(stores: Stores, pixel_ratio: Signal<f64>) -> impl IntoView {
    let (node, canvas) = (NodeRef::<Div>::new(), NodeRef::<Canvas>::new());
    let size = dom::size_of(node);
    let mut theme = ThemeCache::default();
    let picture = move || (stores.session.trace.get(), size.get(), pixel_ratio.get(), stores.appearance.restyled.get());
    painting::keep_painted(picture, move |(trace, size, ratio, restyled)| {
        if let Some((canvas, trace)) = canvas.get_untracked().zip(trace.as_ref()) {
            theme.paint(&canvas, *restyled, *size, *ratio, &mut |pen| paint(pen, &trace.trace_info, *size));
        }
    });

    let whole = move || Window::whole(stores.session.duration());
    let window = move || drawn_window(stores.session, stores.view, stores.timeline).unwrap_or_else(whole);
    let time_at = move |event: &PointerEvent| {
        let x = node.get().map_or(0.0, |node| dom::position_in(&node, event).0);
        whole().at((x / size.get().0).clamp(0.0, 1.0))
    };
    let grip = move || whole().span() * GRIP / size.get().0;
    let grab = move |time: f64| {
        let Window { start, end } = window();
        // A narrow window keeps its inside for moving, and has its grips beside it.
        let inset = if end - start > 4.0 * grip() { grip() } else { (end - start - 1.5 * grip()).min(0.0) / 2.0 };
        let outset = grip() - inset.min(0.0);
        if time < start - outset || time > end + outset {
            Drag::Press(time)
        } else if time < start + inset {
            Drag::Resize(end)
        } else if time > end - inset {
            Drag::Resize(start)
        } else if window() == whole() {
            Drag::Press(time)
        } else {
            Drag::Move(time - start)
        }
    };

    let (drag, cursor) = (StoredValue::new(None), RwSignal::new("crosshair"));
    let on_move = move |event: PointerEvent| {
        let time = time_at(&event);
        match drag.get_value() {
            None => cursor.set(match grab(time) {
                Drag::Move(_) => "grab",
                Drag::Resize(_) => "ew-resize",
                Drag::Press(_) => "crosshair",
            }),
            Some(Drag::Move(held)) => move_window(stores.session, stores.view, |window| Window {
                start: time - held,
                end: time - held + window.span(),
            }),
            Some(Drag::Press(from)) if (time - from).abs() < grip() / 2.0 => {}
            Some(Drag::Resize(fixed) | Drag::Press(fixed)) => {
                drag.set_value(Some(Drag::Resize(fixed)));
                move_window(stores.session, stores.view, |_| Window { start: fixed.min(time), end: fixed.max(time) });
            }
        }
    };
    let on_up = move |_| {
        if let Some(Drag::Press(time)) = drag.write_value().take() {
            move_window(stores.session, stores.view, |window| window.centred_on(time));
        }
    };
    let x_of = move |time: f64| whole().fraction_of(time) * size.get().0;
    let band = move |class: &'static str, interval: Interval| {
        view! { <div class=class style:left=px(x_of(interval.start as f64)) style:width=px(x_of(interval.duration() as f64)) /> }
    };

    view! {
        <div
            class="overview"
            title="Events over the whole trace. Drag to choose what is shown."
            node_ref=node
            style:margin=format!("0 {}px 0 {}px", viewport::RIGHT_MARGIN, viewport::LEFT_MARGIN)
            style:cursor=move || cursor.get()
            on:pointerdown=move |event| if event.button() == 0 {
                dom::capture(&event);
                drag.set_value(Some(grab(time_at(&event))));
            }
            on:pointermove=on_move
            on:pointerup=on_up
            on:pointercancel=move |_| drag.set_value(None)
            on:dblclick=move |_| show_whole_trace(stores.session, stores.view)
        >
            <canvas node_ref=canvas />
            {move || stores.view.marks.get().into_iter().map(|mark| band("overview-mark", mark.interval)).collect_view()}
            {move || selected_interval(stores.view).map(|interval| band("overview-selection", interval))}
            <div class="overview-shade" style:left="0" style:width=move || px(x_of(window().start)) />
            <div class="overview-shade" style:right="0" style:left=move || px(x_of(window().end)) />
            <div class="overview-window" style:left=move || px(x_of(window().start)) style:width=move || px(x_of(window().span())) />
        </div>
    }
    .into_any()
}

fn paint(pen: &Pen, TraceInfo { activity, summary, .. }: &TraceInfo, (width, height): (f64, f64)) {
    const BAR_WIDTH: f64 = 3.0;
    const LABEL_HEIGHT: f64 = 14.0;
    let whole = Window::whole(summary.duration);
    let bars = ((width / BAR_WIDTH) as usize).clamp(1, activity.len());
    let mean = |bar: usize| {
        let bins = &activity[bar * activity.len() / bars..(bar + 1) * activity.len() / bars];
        bins.iter().map(|&events| f64::from(events)).sum::<f64>() / bins.len() as f64
    };
    let busiest = (0..bars).map(mean).fold(0.0, f64::max);
    let across = width / bars as f64;
    pen.color(&pen.theme.accent, 0.5);
    for bar in (0..bars).filter(|&bar| mean(bar) > 0.0) {
        // The square root keeps quiet stretches visible beside a burst.
        let rise = ((mean(bar) / busiest).sqrt() * (height - LABEL_HEIGHT - 2.0)).max(1.5);
        pen.rect(bar as f64 * across, height - rise, across, rise);
    }

    pen.color(&pen.theme.muted, 1.0);
    for (time, label) in ruler(whole, width * 0.7, None).ticks {
        let x = whole.fraction_of(time as f64) * width;
        if x < width - 50.0 {
            pen.text(&label, x + 6.0, 8.0);
            pen.rect(x, 4.0, pen.hairline(), 9.0);
        }
    }
}
