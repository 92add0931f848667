//! Paints the rows of a flame graph that are in view, with the root at the top.

use std::sync::Arc;

use leptos::prelude::Get;
use spanloom::{
    analysis::{Flame, FlameBox, Pick},
    model::Color,
    view::{
        changes::percent,
        palette::{CHANGE_STEPS, Palette, change_fill, change_step, css},
    },
};

use crate::{pen::Pen, state::Viewer};

pub const ROW_HEIGHT: f64 = 19.0;
const DIMMED_ALPHA: f64 = 0.25;

pub struct Picture {
    pub flame: Option<Arc<Flame>>,
    pub size: (f64, f64),
    pub scroll: f64,
    pub palette: Palette,
    pub is_dark: bool,
    pub pick: Option<Pick>,
    /// The ids of boxes.
    pub cursor: Option<u64>,
    pub hovered: Option<u64>,
}

impl Picture {
    /// From the top, with no cursor and no pointer.
    pub fn still(viewer: Viewer, flame: Option<Arc<Flame>>, size: (f64, f64)) -> Self {
        Self {
            flame,
            size,
            scroll: 0.0,
            palette: viewer.palette.get(),
            is_dark: viewer.appearance.is_dark(),
            pick: viewer.view.pick.get(),
            cursor: None,
            hovered: None,
        }
    }

    pub fn draw(&self, pen: &Pen) {
        self.flame.iter().for_each(|flame| paint(pen, flame, self));
    }
}

fn paint(pen: &Pen, flame: &Flame, picture: &Picture) {
    let ((width, height), theme) = (picture.size, pen.theme);
    let place = |it: &FlameBox| {
        let across = f64::from(it.width) * width;
        let gap = if across > 3.0 { pen.hairline() } else { 0.0 };
        (f64::from(it.left) * width, f64::from(it.depth) * ROW_HEIGHT - picture.scroll, across - gap)
    };
    let in_view = || flame.boxes.iter().filter(|it| (-ROW_HEIGHT..height).contains(&place(it).1));
    let heading = |it: &FlameBox| &flame.headings[it.heading as usize];
    let is_faint = |it: &FlameBox| it.is_dimmed() || it.depth < flame.zoom_depth;

    // Setting a colour costs far more than filling a box.
    let fills: Vec<_> = match flame.is_compared {
        true => (-CHANGE_STEPS..=CHANGE_STEPS).map(|step| change_fill(step, picture.is_dark)).collect(),
        false => Color::all().map(|color| picture.palette.fill(color)).collect(),
    };
    let fill_of = |it: &FlameBox| match flame.is_compared {
        true => (change_step(it.change()) + CHANGE_STEPS) as usize,
        false => heading(it).color.unwrap_or(Color::LIGHT_GREY).index(),
    };
    let mut by_color = vec![Vec::new(); 2 * fills.len()];
    in_view().for_each(|it| by_color[2 * fill_of(it) + usize::from(is_faint(it))].push(it));
    for (fill, pair) in fills.into_iter().zip(by_color.chunks(2)) {
        for (boxes, alpha) in pair.iter().zip([1.0, DIMMED_ALPHA]).filter(|(boxes, _)| !boxes.is_empty()) {
            pen.color(&css(fill), alpha);
            boxes
                .iter()
                .map(|it| place(it))
                .for_each(|(x, y, across)| pen.rect(x, y, across, ROW_HEIGHT - pen.hairline()));
        }
    }
    for faint in [false, true] {
        pen.color(&theme.slice_text, if faint { 0.55 } else { 1.0 });
        for it in in_view().filter(|it| is_faint(it) == faint && place(it).2 > 20.0) {
            let (x, y, across) = place(it);
            let name = &heading(it).name;
            let change = match it.novelty() {
                _ if !flame.is_compared => String::new(),
                Some(novelty) => novelty.word().into(),
                None => percent(it.total - it.baseline_total, it.baseline_total),
            };
            let gap = if change.is_empty() { "" } else { "  " };
            pen.fitted_text(
                &[&name[..name.floor_char_boundary(400)], gap, &change].concat().replace(char::is_control, " "),
                x + 4.0,
                y + ROW_HEIGHT / 2.0 - 0.5,
                across - 6.0,
            );
        }
    }
    let picked = picture.pick.as_ref().and_then(|pick| pick.function.as_ref());
    let is_picked: Vec<_> =
        flame.headings.iter().map(|it| it.function.as_ref().zip(picked).is_some_and(|(a, b)| a.overlaps(b))).collect();
    pen.color(&theme.text, 1.0);
    for it in in_view()
        .filter(|it| is_picked[it.heading as usize] || [picture.hovered, picture.cursor].contains(&Some(it.id)))
    {
        let ((x, y, across), is_cursor) = (place(it), picture.cursor == Some(it.id));
        pen.frame(
            x,
            y,
            across.max(2.0),
            ROW_HEIGHT - pen.hairline(),
            if is_cursor { pen.snap(2.0) } else { pen.hairline() },
        );
    }
}
