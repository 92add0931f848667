//! A thread's chains of wakers as a flame chart. Its cost depends on the pixels, and not on the switches.

use bytemuck::Zeroable;
use foldhash::HashMap;

use super::faces::{Face, Faces, Tone};
use crate::{
    analysis::{Flame, FlameBox, FlameRequest, Heading, search::holds},
    model::{Interval, StackId, Unit},
    scene::Window,
    store::Pace,
};

/// In pixels. What is narrower does not break a frame.
const SLIVER: f64 = 2.0;
/// Of the pieces in a sliver, the longest of about this many stands for all.
const MOST_COMPARED: usize = 32;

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

pub async fn flame(faces: &Faces<'_>, origin: i64, window: Window, request: &FlameRequest) -> Flame {
    let shown = Interval { start: window.start.floor() as i64, end: window.end.ceil() as i64 }.shifted(origin);
    let root = FlameBox { total: shown.duration() as f64, width: 1.0, ..FlameBox::zeroed() };
    let headings = vec![Heading { name: "In view".into(), ..Heading::default() }];
    let flame = Flame { boxes: vec![root], headings, unit: Unit::NANOSECONDS, rows: 1, zoom_depth: 0, matched: None };
    let mut chart = Chart {
        faces,
        shown,
        flame,
        open: Vec::new(),
        headings: HashMap::default(),
        needle: request.search.to_lowercase(),
    };

    let (pieces, sliver) = (&faces.explanation.pieces, (shown.duration() as f64 * request.least_share * SLIVER) as i64);
    let mut first = pieces.partition_point(1, |piece| piece.end <= shown.start);
    let (mut steps, mut list, mut pace) = (Vec::new(), Vec::new(), Pace::default());
    while let Some(start) =
        pieces.get(first).map(|_| pieces.at(first - 1).end.max(shown.start)).filter(|&it| it < shown.end)
    {
        let end = pieces.partition_point(first + 1, |piece| piece.end <= start + sliver);
        let length = |&index: &usize| pieces.at(index).end - pieces.at(index - 1).end;
        let longest = (first..end).step_by((end - first).div_ceil(MOST_COMPARED)).max_by_key(length).unwrap_or(first);
        let part = Interval { start, end: pieces.at(end - 1).end.min(shown.end) };
        let node = pieces.at(longest).node;
        first = end;
        if part.duration() < sliver && node != StackId::EMPTY && !chart.open.is_empty() {
            chart.extend(part);
            continue;
        }
        steps.extend(faces.explanation.chains.unwind(node).map(|it| it.1));
        pace.after(64 + steps.len()).await;
        for step in steps.drain(..).rev().take(request.most_rows as usize) {
            faces.of(step, &mut list);
        }
        list.truncate(request.most_rows.saturating_sub(1) as usize);
        chart.draw(&list, part);
        list.clear();
    }
    chart.close_from(0);
    chart.flame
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
        self.extend(part);
    }

    fn extend(&mut self, part: Interval) {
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
