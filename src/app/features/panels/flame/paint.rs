//! Paints the rows of a flame graph that are in view, with the root at the top.

use std::sync::Arc;

use api::{
    flame::{Flame, FlameNode},
    query::SelectedRow,
    trace::Color,
};
use leptos::prelude::*;
use view::{
    diff::percent,
    palette::{CHANGE_STEPS, Palette, change_fill, change_step, css},
};

use crate::{state::stores::Stores, ui::pen::Pen};

pub const ROW_HEIGHT: f64 = 19.0;
const DIMMED_ALPHA: f64 = 0.25;

pub struct FlamePicture {
    pub flame: Option<Arc<Flame>>,
    pub size: (f64, f64),
    pub scroll: f64,
    pub palette: Palette,
    pub is_dark: bool,
    pub selected_row: Option<SelectedRow>,
    /// The ids of nodes.
    pub cursor: Option<u64>,
    pub hovered: Option<u64>,
}

impl FlamePicture {
    /// From the top, with no cursor and no pointer.
    pub fn still(stores: Stores, flame: Option<Arc<Flame>>, size: (f64, f64)) -> Self {
        Self {
            flame,
            size,
            scroll: 0.0,
            palette: stores.appearance.palette.get(),
            is_dark: stores.appearance.is_dark(),
            selected_row: stores.view.selected_row.get(),
            cursor: None,
            hovered: None,
        }
    }

    pub fn draw(&self, pen: &Pen) {
        self.flame.iter().for_each(|flame| paint(pen, flame, self));
    }
}

fn paint(pen: &Pen, flame: &Flame, picture: &FlamePicture) {
    let ((width, height), theme) = (picture.size, pen.theme);
    let place = |node: &FlameNode| {
        let across = f64::from(node.width) * width;
        let gap = if across > 3.0 { pen.hairline() } else { 0.0 };
        (f64::from(node.left) * width, f64::from(node.depth) * ROW_HEIGHT - picture.scroll, across - gap)
    };
    let in_view = || flame.nodes.iter().filter(|node| (-ROW_HEIGHT..height).contains(&place(node).1));
    let row_key = |node: &FlameNode| &flame.row_keys[node.heading as usize];
    let is_faint = |node: &FlameNode| node.is_dimmed() || node.depth < flame.zoom_depth;

    // Setting a colour costs far more than filling a node.
    let fills: Vec<_> = match flame.is_compared {
        true => (-CHANGE_STEPS..=CHANGE_STEPS).map(|step| change_fill(step, picture.is_dark)).collect(),
        false => Color::all().map(|color| picture.palette.fill(color)).collect(),
    };
    let fill_of = |node: &FlameNode| match flame.is_compared {
        true => (change_step(node.change()) + CHANGE_STEPS) as usize,
        false => row_key(node).color.unwrap_or(Color::LIGHT_GREY).index(),
    };
    let mut by_color = vec![Vec::new(); 2 * fills.len()];
    in_view().for_each(|node| by_color[2 * fill_of(node) + usize::from(is_faint(node))].push(node));
    for (fill, pair) in fills.into_iter().zip(by_color.chunks(2)) {
        for (boxes, alpha) in pair.iter().zip([1.0, DIMMED_ALPHA]).filter(|(boxes, _)| !boxes.is_empty()) {
            pen.color(&css(fill), alpha);
            boxes
                .iter()
                .map(|node| place(node))
                .for_each(|(x, y, across)| pen.rect(x, y, across, ROW_HEIGHT - pen.hairline()));
        }
    }
    for faint in [false, true] {
        pen.color(&theme.slice_text, if faint { 0.55 } else { 1.0 });
        for node in in_view().filter(|node| is_faint(node) == faint && place(node).2 > 20.0) {
            let (x, y, across) = place(node);
            let name = &row_key(node).name;
            let change = match node.diff_status() {
                _ if !flame.is_compared => String::new(),
                Some(diff_status) => diff_status.word().into(),
                None => percent(node.total - node.baseline_total, node.baseline_total),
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
    let picked = picture.selected_row.as_ref().and_then(|selected_row| selected_row.function.as_ref());
    let is_picked: Vec<_> = flame
        .row_keys
        .iter()
        .map(|row_key| row_key.function.as_ref().zip(picked).is_some_and(|(a, b)| a.overlaps(b)))
        .collect();
    pen.color(&theme.text, 1.0);
    for node in in_view()
        .filter(|node| is_picked[node.heading as usize] || [picture.hovered, picture.cursor].contains(&Some(node.id)))
    {
        let ((x, y, across), is_cursor) = (place(node), picture.cursor == Some(node.id));
        pen.frame(
            x,
            y,
            across.max(2.0),
            ROW_HEIGHT - pen.hairline(),
            if is_cursor { pen.snap(2.0) } else { pen.hairline() },
        );
    }
}
