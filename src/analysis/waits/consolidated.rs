//! A thread's chains of wakers as a profile of their own, which the ordinary flame graph can draw.

use foldhash::HashMap;

use super::faces::{Face, Faces, Tone};
use crate::{
    analysis::Analyzer,
    model::{Builder, Color, Observation, Site, StackId, Trace, Unit},
    store::Pace,
};

/// With more nodes than this, those with under one such part of the time are folded, to bound the frames.
const MOST_NODES: usize = 20_000;
const FOLDED: Face = Face::Remark("(short waits)", Color::LIGHT_GREY);

pub async fn as_profile(faces: &Faces<'_>) -> Analyzer {
    let (chains, mut totals) = (&faces.explanation.chains, faces.explanation.times.clone());
    totals.resize(chains.count(), 0);
    chains.steps_from(0).rev().for_each(|(node, parent, _)| totals[parent.index()] += totals[node.index()]);
    let least = if chains.count() > MOST_NODES { totals[0] / MOST_NODES as i64 } else { 1 };
    let is_kept = |node: StackId, parent: StackId| parent == StackId::EMPTY || totals[node.index()] >= least;

    let (mut tones, mut list, mut pace) = (HashMap::<Face, Tone>::default(), Vec::new(), Pace::default());
    for (_, _, step) in chains.steps_from(0).filter(|it| is_kept(it.0, it.1)) {
        faces.of(step, &mut list);
        pace.after(8 * list.len()).await;
        list.drain(..).for_each(|(face, tone)| tones.entry(face).or_default().add(tone));
    }

    let (mut builder, mut labels, mut stacks) = (Builder::default(), HashMap::default(), vec![Some(StackId::EMPTY)]);
    builder.metrics.declare("time", Unit::NANOSECONDS);
    let thread = builder.lone_thread(0, "");
    for (node, parent, step) in chains.steps_from(0) {
        let (Some(mut stack), is_kept) = (stacks[parent.index()], is_kept(node, parent)) else {
            stacks.push(None);
            continue;
        };
        if is_kept {
            faces.of(step, &mut list)
        } else {
            list.push((FOLDED, Tone::default()))
        }
        pace.after(16 * list.len()).await;
        for (face, _) in list.drain(..) {
            let face = if let Face::Thread { number, .. } = face {
                Face::Thread { number, began_earlier: false }
            } else {
                face
            };
            let label = *labels.entry(face).or_insert_with(|| {
                let heading = faces.heading(face, tones.get(&face).copied().unwrap_or_default());
                let place = heading.function.and_then(|function| function.place).unwrap_or_default();
                let [name, file, library] =
                    [heading.name, place.file, place.library].map(|it| builder.labels.intern_string(&it));
                builder.labels.intern_at(
                    name,
                    Default::default(),
                    heading.color,
                    Site { file, library, ..Site::default() },
                )
            });
            stack = builder.stacks.push(stack, label);
        }
        stacks.push(is_kept.then_some(stack));
        let time = if is_kept { faces.explanation.times[node.index()] } else { totals[node.index()] };
        if time > 0 {
            builder.sample(
                thread,
                Observation { stack, weights: &[time as f64], offset: node.index() as u64, ..Observation::default() },
            );
        }
    }
    Analyzer::new(Trace::new(vec![builder.finish("")]))
}
