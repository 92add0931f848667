//! A thread's chains of wakers as a flame chart. Its cost depends on the pixels, and not on the switches.

use bytemuck::Zeroable;
use foldhash::HashMap;

use super::{
    chains::{Chains, Step},
    faces::{Face, Faces, Tone},
};
use crate::{
    analysis::{Flame, FlameBox, FlameRequest, Heading, search::holds},
    model::{Interval, Source, Unit},
    store::Pace,
};

/// In pixels. What is narrower does not break a frame.
const SLIVER: f64 = 2.0;

struct Chart<'a> {
    faces: &'a Faces<'a>,
    /// On the source's clock.
    shown: Interval,
    flame: Flame,
    /// For each depth, the box that is growing.
    open: Vec<(Face, Tone, usize)>,
    headings: HashMap<(Face, Tone), u32>,
    needle: String,
}

/// Of the thread's life, only what is `during` is drawn. Both intervals are on the source's clock.
pub async fn flame(faces: &Faces<'_>, thread: u32, during: Interval, shown: Interval, request: &FlameRequest) -> Flame {
    let root = FlameBox { total: shown.duration() as f64, width: 1.0, ..FlameBox::zeroed() };
    let headings = vec![Heading { name: "In view".into(), ..Heading::default() }];
    let flame = Flame {
        boxes: vec![root],
        headings,
        unit: Unit::NANOSECONDS,
        rows: 1,
        zoom_depth: 0,
        matched: None,
        is_compared: false,
    };
    let mut chart = Chart {
        faces,
        shown,
        flame,
        open: Vec::new(),
        headings: HashMap::default(),
        needle: request.search.to_lowercase(),
    };

    let (during, sliver) = (during.clipped(shown), (shown.duration() as f64 * request.least_share * SLIVER) as i64);
    let (mut chains, mut list, mut pace) = (Chains::new(faces.source, thread, during), Vec::new(), Pace::default());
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
        let (mut wait_start, most_rows) = (i64::MIN, request.most_rows.saturating_sub(1) as usize);
        for (depth, &step) in chains.chain.iter().enumerate().take(most_rows) {
            let began_earlier =
                matches!(step, Step::Thread(it) if depth > 0 && was_at_work(faces.source, it.thread, wait_start));
            wait_start = chains.slices.get(depth).map_or(wait_start, |slice| slice.start.max(wait_start));
            faces.of(step, began_earlier, &mut list);
        }
        pace.after(64 + list.len()).await;
        list.truncate(most_rows);
        chart.draw(&list, Interval { start: std::mem::replace(&mut start, chains.time), end: chains.time });
        list.clear();
    }
    chart.close_from(0);
    chart.flame
}

fn was_at_work(source: &Source, thread: u32, time: i64) -> bool {
    let history = source.thread(thread).1;
    let index = history.row().slices.partition_point(0, |slice| slice.end() <= time);
    history.row().slices.get(index).is_some_and(|slice| slice.start < time && !slice.is_idle())
}

impl Chart<'_> {
    fn draw(&mut self, faces: &[(Face, Tone)], part: Interval) {
        let shared = self.open.iter().zip(faces).take_while(|(open, new)| open.0 == new.0).count();
        self.close_from(shared);
        self.open.iter_mut().zip(faces).for_each(|(open, new)| open.1.add(new.1));
        for &(face, tone) in &faces[shared..] {
            let (left, index) =
                ((part.start - self.shown.start) as f64 / self.shown.duration() as f64, self.flame.boxes.len());
            let (parent, depth) = (self.open.last().map_or(0, |it| it.2 as u32), self.open.len() as u32 + 1);
            let id = (part.start as u64) << 12 ^ u64::from(depth);
            self.flame.boxes.push(FlameBox { id, left: left as f32, parent, depth, ..FlameBox::zeroed() });
            self.flame.rows = self.flame.rows.max(depth + 1);
            self.open.push((face, tone, index));
        }
        let time = part.duration() as f64;
        self.open.iter().for_each(|it| self.flame.boxes[it.2].total += time);
        self.open.last().inspect(|it| self.flame.boxes[it.2].own += time);
    }

    fn close_from(&mut self, depth: usize) {
        let Flame { boxes, headings, .. } = &mut self.flame;
        for (face, tone, index) in self.open.drain(depth..) {
            let heading = *self.headings.entry((face, tone)).or_insert_with(|| {
                headings.push(self.faces.heading(face, tone));
                headings.len() as u32 - 1
            });
            let it = &mut boxes[index];
            (it.heading, it.width) = (heading, (it.total / self.shown.duration() as f64) as f32);
            it.is_dimmed = u32::from(!holds(&headings[heading as usize].name, &self.needle));
        }
    }
}
