//! A thread's chains of wakers as a flame chart. Its cost depends on the pixels, and not on the switches.

use api::{
    flame::{Flame, FlameNode, FlameRequest},
    query::RowKey,
    trace::{Interval, Unit},
};
use bytemuck::Zeroable;
use foldhash::HashMap;
use model::TraceFile;
use store::YieldBudget;

use super::{
    chains::{ChainStep, Chains},
    frames::{FrameRole, WaitFrame, WaitFrames},
};
use crate::text::contains_ignoring_case;

/// In pixels. What is narrower does not break a frame.
const SLIVER: f64 = 2.0;

struct Chart<'a> {
    wait_frames: &'a WaitFrames<'a>,
    /// On the file's clock.
    shown: Interval,
    flame: Flame,
    /// For each depth, the node that is growing.
    open: Vec<(WaitFrame, FrameRole, usize)>,
    headings: HashMap<(WaitFrame, FrameRole), u32>,
    needle: String,
}

/// Of the thread's life, only what is `during` is drawn. Both intervals are on the file's clock.
pub async fn flame(
    wait_frames: &WaitFrames<'_>,
    thread: u32,
    during: Interval,
    shown: Interval,
    request: &FlameRequest,
) -> Flame {
    let root = FlameNode { total: shown.duration() as f64, width: 1.0, ..FlameNode::zeroed() };
    let row_keys = vec![RowKey { name: "In view".into(), ..RowKey::default() }];
    let flame = Flame {
        nodes: vec![root],
        row_keys,
        unit: Unit::NANOSECONDS,
        rows: 1,
        zoom_depth: 0,
        matched: None,
        is_compared: false,
    };
    let mut chart = Chart {
        wait_frames,
        shown,
        flame,
        open: Vec::new(),
        headings: HashMap::default(),
        needle: request.search.to_lowercase(),
    };

    let (during, sliver) = (during.clipped(shown), (shown.duration() as f64 * request.min_share * SLIVER) as i64);
    let (mut chains, mut list, mut budget) =
        (Chains::new(wait_frames.file, thread, during), Vec::new(), YieldBudget::default());
    let mut start = during.start;
    while let Some(piece) = chains.advance() {
        if piece.end - start < sliver && piece.end < during.end {
            // What goes on in the middle of a sliver stands for all of it.
            let middle = start + sliver / 2;
            if piece.end <= middle {
                chains.time = middle.min(during.end - 1);
                continue;
            }
            chains.time = (start + sliver).min(during.end);
        }
        let (mut wait_start, max_rows) = (i64::MIN, request.max_rows.saturating_sub(1) as usize);
        for (depth, &step) in chains.chain.iter().enumerate().take(max_rows) {
            let began_earlier = matches!(step, ChainStep::Thread(doing) if depth > 0 && was_at_work(wait_frames.file, doing.thread, wait_start));
            wait_start = chains.slices.get(depth).map_or(wait_start, |slice| slice.start.max(wait_start));
            wait_frames.of(step, began_earlier, &mut list);
        }
        budget.after(64 + list.len()).await;
        list.truncate(max_rows);
        chart.draw(&list, Interval { start: std::mem::replace(&mut start, chains.time), end: chains.time });
        list.clear();
    }
    chart.close_from(0);
    chart.flame
}

fn was_at_work(file: &TraceFile, thread: u32, time: i64) -> bool {
    let thread_states = file.thread(thread).1;
    let index = thread_states.row().slices.partition_point(0, |slice| slice.end() <= time);
    thread_states.row().slices.get(index).is_some_and(|slice| slice.start < time && !slice.is_idle())
}

impl Chart<'_> {
    fn draw(&mut self, wait_frames: &[(WaitFrame, FrameRole)], part: Interval) {
        let shared = self.open.iter().zip(wait_frames).take_while(|(open, new)| open.0 == new.0).count();
        self.close_from(shared);
        self.open.iter_mut().zip(wait_frames).for_each(|(open, new)| open.1.add(new.1));
        for &(face, tone) in &wait_frames[shared..] {
            let (left, index) =
                ((part.start - self.shown.start) as f64 / self.shown.duration() as f64, self.flame.nodes.len());
            let (parent, depth) = (self.open.last().map_or(0, |&(_, _, node)| node as u32), self.open.len() as u32 + 1);
            let id = (part.start as u64) << 12 ^ u64::from(depth);
            self.flame.nodes.push(FlameNode { id, left: left as f32, parent, depth, ..FlameNode::zeroed() });
            self.flame.rows = self.flame.rows.max(depth + 1);
            self.open.push((face, tone, index));
        }
        let time = part.duration() as f64;
        self.open.iter().for_each(|&(_, _, node)| self.flame.nodes[node].total += time);
        self.open.last().inspect(|&&(_, _, node)| self.flame.nodes[node].self_weight += time);
    }

    fn close_from(&mut self, depth: usize) {
        let Flame { nodes: boxes, row_keys, .. } = &mut self.flame;
        for (face, tone, index) in self.open.drain(depth..) {
            let heading = *self.headings.entry((face, tone)).or_insert_with(|| {
                row_keys.push(self.wait_frames.row_key(face, tone));
                row_keys.len() as u32 - 1
            });
            let node = &mut boxes[index];
            (node.heading, node.width) = (heading, (node.total / self.shown.duration() as f64) as f32);
            node.is_dimmed = u32::from(!contains_ignoring_case(&row_keys[heading as usize].name, &self.needle));
        }
    }
}
