//! A thread's chains of wakers as a call tree of their own, which the ordinary flame graph can draw.

use api::trace::{Interval, Unit};
use foldhash::HashMap;
use model::{Builder, CodeLocation, SampleInput, StackId, Stacks, Trace};
use store::YieldBudget;

use super::{
    chains::{ChainStep, Chains},
    frames::{FrameRole, WaitFrame, WaitFrames},
};
use crate::context::Context;

/// With more distinct chains than this, nearly all are too thin to see, and evenly spaced moments stand for them.
const MAX_NODES: usize = 60_000;
const MOMENTS: i64 = 5000;

pub struct MergedWaitTree {
    pub context: Context,
    /// How many moments it was estimated from, unless it is exact.
    pub moments: Option<i64>,
}

#[derive(Default)]
struct Tree {
    nodes: Stacks<ChainStep>,
    /// By node, the time for which it is the end of the chain.
    times: Vec<i64>,
    /// The nodes of the last chain.
    path: Vec<StackId>,
}

impl Tree {
    #[inline(never)]
    fn add(&mut self, chains: &Chains, time: i64) {
        self.path.truncate(chains.kept);
        for &step in &chains.chain[self.path.len()..] {
            self.path.push(self.nodes.push(self.path.last().copied().unwrap_or_default(), step));
        }
        self.times.resize(self.nodes.count(), 0);
        self.path.last().inspect(|node| self.times[node.index()] += time);
    }

    /// Each piece is taken to last at least `spacing`, which for one nanosecond is exact and may be given up.
    async fn new(mut chains: Chains<'_>, during: Interval, spacing: i64) -> Option<Self> {
        let (mut tree, mut budget) = (Self::default(), YieldBudget::default());
        while let Some(piece) = chains.advance() {
            let moments = (piece.duration() - 1) / spacing + 1;
            chains.time = (piece.start + moments * spacing).min(during.end);
            tree.add(&chains, chains.time - piece.start);
            if spacing == 1 && tree.nodes.count() > MAX_NODES {
                return None;
            }
            budget.after(4 + chains.chain.len() - chains.kept).await;
        }
        Some(tree)
    }
}

pub async fn new(wait_frames: &WaitFrames<'_>, thread: u32, during: Interval) -> MergedWaitTree {
    let grow = |spacing| Tree::new(Chains::new(wait_frames.file, thread, during), during, spacing);
    let (Tree { nodes, times, .. }, moments) = match grow(1).await {
        Some(exact) => (exact, None),
        None => (grow((during.duration() / MOMENTS).max(2)).await.unwrap_or_default(), Some(MOMENTS)),
    };

    let (mut tones, mut list, mut budget) =
        (HashMap::<WaitFrame, FrameRole>::default(), Vec::new(), YieldBudget::default());
    for (_, _, step) in nodes.steps_from(0) {
        wait_frames.of(step, false, &mut list);
        budget.after(8 * list.len()).await;
        list.drain(..).for_each(|(face, tone)| tones.entry(face).or_default().add(tone));
    }
    let (mut builder, mut frames, mut stacks) = (Builder::default(), HashMap::default(), vec![StackId::EMPTY]);
    builder.metrics.declare("time", Unit::NANOSECONDS);
    let thread = builder.lone_thread(0, "");
    for (node, parent, step) in nodes.steps_from(0) {
        wait_frames.of(step, false, &mut list);
        budget.after(16 * list.len()).await;
        let mut stack = stacks[parent.index()];
        for (face, _) in list.drain(..) {
            let frame = *frames.entry(face).or_insert_with(|| {
                let row_key = wait_frames.row_key(face, tones[&face]);
                let place = row_key.function.and_then(|function| function.location).unwrap_or_default();
                let [name, file, library] =
                    [row_key.name, place.file, place.library].map(|text| builder.frame_table.intern_string(&text));
                builder.frame_table.intern_at(
                    name,
                    Default::default(),
                    row_key.color,
                    CodeLocation { file, library, ..CodeLocation::default() },
                )
            });
            stack = builder.stacks.push(stack, frame);
        }
        stacks.push(stack);
        let (weights, offset) = (&[times[node.index()] as f64], node.index() as u64);
        builder.sample(thread, SampleInput { stack, weights, offset, ..SampleInput::default() });
    }
    MergedWaitTree { context: Context::new(Trace::new(String::new(), builder.finish(""))), moments }
}
