//! A time window and a width in, a list of shapes out. Its length depends on the pixels, not on the events.

mod annotations;
mod arrows;
mod axis;
mod colors;
mod counter;
mod derived;
pub mod legend;
pub mod pipeline;
mod slices;

use api::scene::{RowContent, RowScene, Scene, SceneRequest};
use model::{Content, Flows, RowKind, Trace};

use self::{annotations::annotate, axis::Axis, slices::Names};
use crate::event::search::Matches;

/// `flows` has those of each file. It is for the caller to add those of a summary.
pub fn add_arrows(scene: &mut Scene, trace: &Trace, flows: &mut dyn Iterator<Item = &Flows>) {
    if scene.request.scene_options.all_arrows {
        (scene.arrows, scene.arrows_sampled) = arrows::in_view(trace, flows, &scene.request);
    }
}

/// `highlighted` holds the matches of the request's search, and what its scope keeps.
pub fn build_scene(trace: &Trace, request: SceneRequest, highlighted: [Option<&Matches>; 2]) -> Scene {
    let (mut rows, mut names) = (Vec::new(), Names::default());
    for (id, track, wanted) in request.rows.iter().filter_map(|(id, rows)| Some((*id, trace.track(*id)?, rows))) {
        let axis = Axis::new(&request, trace.origin(id.file));
        if let Some(counter) = track.counter() {
            let (zero, steps) = counter::steps(counter, &axis);
            rows.push(RowScene {
                track: id,
                row: 0,
                starts_extra_rows: false,
                figure: RowContent::Counter { color: track.counter_color(), zero, steps },
            });
        }
        let mut outermost = (0..).zip(track.rows()).filter(|(_, row)| row.kind == RowKind::Slices { depth: 0 });
        let first_extra =
            outermost.nth(1).map(|(number, _)| number).filter(|_| matches!(track.content, Content::Thread(_)));
        for (number, row) in wanted.clone().filter_map(|number| Some((number, track.rows().get(number as usize)?))) {
            // No scope is applied to a resource or a query's result, which are in no sum.
            let highlighted =
                [highlighted[0], highlighted[1].filter(|_| track.resource().is_none() && !id.is_of_query())];
            let highlighted = highlighted.map(|matches| matches.map(|matches| matches.in_row(id, number)));
            let mut shapes = slices::shapes(
                row,
                &axis,
                highlighted,
                request.scene_options.hides_filtered,
                (id.file, &trace.file(id).frame_table),
                &mut names,
            );
            annotate(&mut shapes, (trace.file(id), track, number as usize), &request, &mut names);
            if request.scene_options.hides_idle {
                shapes.retain(|shape| !shape.is_idle());
            }
            let figure =
                if row.kind == RowKind::Instants { RowContent::Instants(shapes) } else { RowContent::Slices(shapes) };
            rows.push(RowScene { track: id, row: number, figure, starts_extra_rows: first_extra == Some(number) });
        }
    }
    let mut scene =
        Scene { request, rows, names: names.into_list(), arrows: Vec::new(), arrows_sampled: false, max_busy: 0 };
    if scene.request.scene_options.idle_divisor.is_none() {
        add_arrows(&mut scene, trace, &mut trace.files().map(|(_, file)| &file.flows));
    }
    scene
}
