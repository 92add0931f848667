//! Adds to a row's shapes what needs more than their slices: warnings, and the args that are shown after names.

use api::scene::{SceneRequest, Shape};
use model::{ArgsReader, TraceFile, Track};

use super::slices::Names;
use crate::{
    event::warnings::warning,
    labels::{path_of, short_label, value_of},
};

/// Beyond what the name takes, in CSS pixels. Reading an arg is far slower than drawing a shape.
const MIN_ROOM_FOR_ARG: f64 = 24.0;
const CHARACTER_WIDTH: f64 = 6.0;

#[inline(never)]
pub(super) fn annotate(
    shapes: &mut [Shape],
    (file, track, row): (&TraceFile, &Track, usize),
    request: &SceneRequest,
    names: &mut Names,
) {
    let mut reader = ArgsReader::new(&file.args);
    for shape in shapes.iter_mut().filter(|shape| shape.fill == 0 && track.has_own_slices()) {
        let slice = track.rows()[row].slices.at(shape.index as usize);
        if warning(file, track, row, shape.index as usize, &slice).is_some() {
            shape.flags |= Shape::HAS_WARNING;
        }
        let (name, width) =
            (file.frame_table.name(slice.frame), f64::from(shape.right - shape.left) / request.pixel_ratio);
        if shape.name().is_some()
            && width > CHARACTER_WIDTH * name.len().min(16) as f64 + MIN_ROOM_FOR_ARG
            && let Some(value) = value_of(&mut reader, &slice, path_of(file, &request.derived.name_args, name))
        {
            shape.name = names.add(&short_label(name, &value));
        }
    }
}
