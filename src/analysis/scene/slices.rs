//! One row as shapes: a slice of a pixel or more is itself, and the narrower ones of a column become one.

use api::scene::Shape;
use foldhash::HashMap;
use model::{FrameTable, Row, RowKind, StringId};
use store::Packed;

use super::axis::Axis;

/// In CSS pixels.
const MIN_LABELLED_WIDTH: f64 = 14.0;
const INSTANT_COLUMN: f64 = 4.0;
const MAX_NAME_LEN: usize = 400;

#[derive(Default)]
pub(crate) struct Names {
    list: Vec<String>,
    numbers: HashMap<(u32, StringId), u32>,
}

impl Names {
    fn number(&mut self, (file, frame_table): (u32, &FrameTable), name: StringId) -> u32 {
        *self.numbers.entry((file, name)).or_insert_with(|| {
            let text = frame_table.text(name);
            self.list.push(text[..text.floor_char_boundary(MAX_NAME_LEN)].replace(char::is_control, " "));
            self.list.len() as u32 - 1
        })
    }

    /// For a name that is made for one slice. Returns what its shape calls it.
    pub fn add(&mut self, text: &str) -> u32 {
        self.list.push(text[..text.floor_char_boundary(MAX_NAME_LEN)].replace(char::is_control, " "));
        self.list.len() as u32
    }

    pub fn into_list(self) -> Vec<String> {
        self.list
    }
}

/// `highlighted` is for the search and for the filter: if there is one, the row's matches, if it has any.
#[inline(never)]
pub(crate) fn shapes(
    row: &Row,
    axis: &Axis,
    highlighted: [Option<Option<&Packed<u32>>>; 2],
    hides_filtered: bool,
    source: (u32, &FrameTable),
    names: &mut Names,
) -> Vec<Shape> {
    let is_instants = row.kind == RowKind::Instants;
    let column_width = if is_instants { INSTANT_COLUMN * axis.pixel_ratio } else { 1.0 };
    let is_wide = |index: usize| axis.pixels(row.slices.at(index).duration) >= 1.0;
    let (visible, mut shapes, mut next_matches) = (row.touching(axis.covered), Vec::new(), [0; 2]);
    let mut first = visible.start;
    while first < visible.end {
        let slice = row.slices.at(first);
        let (mut left, mut right) = (axis.x(slice.start), axis.x(slice.end()));
        let (mut end, mut index, mut fill) = (first + 1, first as u32, 0);
        if !is_wide(first) {
            let (column, next_column) = axis.column(slice.start, column_width);
            end = row.slices.partition_point(end, |slice| slice.start < next_column);
            // Only the last to start in a column can be wider than it.
            end -= usize::from(is_wide(end - 1));
            let aggregate = row.summarize(first..end);
            (index, fill) = (aggregate.longest, ((axis.pixels(aggregate.busy) * 255.0) as u8).max(1));
            left = if is_instants || end == first + 1 { left } else { column as f32 };
            right = left;
        }

        // No scope is applied to what is in no sum.
        let (mut is_dimmed, highlighted) =
            (false, [highlighted[0], highlighted[1].filter(|_| slice.is_counted() || end > first + 1)]);
        let mut is_hidden = false;
        for (which, matches) in [1, 0].into_iter().filter_map(|which| Some((which, highlighted[which]?))) {
            let next = &mut next_matches[which];
            let matched = matches.and_then(|matches| {
                *next = matches.partition_point(*next, |index| (index as usize) < first);
                matches.get(*next).filter(|&index| (index as usize) < end)
            });
            (index, is_dimmed) = (matched.unwrap_or(index), is_dimmed || matched.is_none());
            is_hidden |= hides_filtered && which == 1 && matched.is_none();
        }
        if is_hidden {
            first = end;
            continue;
        }
        let shown = row.slices.at(index as usize);
        let frame = source.1.get(shown.frame);
        let count = (end - first) as u32;
        let room = if is_instants && count == 1 {
            row.slices.get(end).map_or(f32::MAX, |next| axis.x(next.start)) - left
        } else {
            right - left
        };
        shapes.push(Shape {
            left,
            right,
            index,
            count,
            color: frame.color,
            fill,
            name: if f64::from(room) >= MIN_LABELLED_WIDTH * axis.pixel_ratio {
                names.number(source, frame.name) + 1
            } else {
                0
            },
            dimmed: is_dimmed.into(),
            flags: shown.flags | if frame.activity.is_busy() { 0 } else { Shape::AWAITS },
        });
        first = end;
    }
    shapes
}
