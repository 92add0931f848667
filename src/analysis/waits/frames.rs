//! The frames that stand for each step of a chain, in either flame graph.

use api::{
    query::RowKey,
    trace::{Color, ThreadState},
    waits::FlameStyle,
};
use model::{FrameId, StackId, TraceFile};

use super::chains::{Doing, Holder, Step};
use crate::keys::row_keys::function_of_frame;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Face {
    Thread { number: u32, began_earlier: bool },
    Frame(FrameId),
    Cause { index: u32, is_queued: bool },
    Behind(u32),
    Remark(&'static str, Color),
}

/// What the threads did under a frame, as a set of [`ThreadState`]s.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Tone(u8);

impl Tone {
    pub fn add(&mut self, other: Self) {
        self.0 |= other.0;
    }

    fn color(self) -> Color {
        let has = |state: ThreadState| self.0 & 1 << state as u8 != 0;
        match (has(ThreadState::Running), has(ThreadState::Sleeping) || has(ThreadState::Uninterruptible)) {
            (true, true) => Color::PURPLE,
            (true, false) => ThreadState::Running.color(),
            (false, true) => ThreadState::Sleeping.color(),
            _ if has(ThreadState::Runnable) => ThreadState::Runnable.color(),
            _ => ThreadState::Unknown.color(),
        }
    }
}

pub struct Faces<'a> {
    pub file: &'a TraceFile,
    pub style: FlameStyle,
}

impl Faces<'_> {
    /// Adds them, the outermost first.
    pub fn of(&self, step: Step, began_earlier: bool, faces: &mut Vec<(Face, Tone)>) {
        let Doing { thread: number, state, stack, .. } = match step {
            Step::Thread(doing) => doing,
            Step::Cause { index, is_queued } => return faces.push((Face::Cause { index, is_queued }, Tone::default())),
            Step::Behind(cpu_contender) => {
                let face = match cpu_contender {
                    Holder::Thread(cpu_contender) => Face::Behind(cpu_contender),
                    Holder::Nobody => Face::Remark("CPU idle", ThreadState::Runnable.color()),
                    Holder::Unknown => Face::Remark("behind threads unknown", Color::DARK_GREY),
                };
                return faces.push((face, Tone::default()));
            }
            Step::Unknown => return faces.push((Face::Remark("cause unknown", Color::DARK_GREY), Tone::default())),
        };
        let (frame_table, tone) = (&self.file.frame_table, Tone(1 << state as u8));
        faces.push((Face::Thread { number, began_earlier }, tone));
        let (first, frames) = (faces.len(), self.file.frames(stack));
        let shown = frames.clone().filter(|&frame| self.style.has_kernel_frames || !frame_table.is_kernel(frame));
        faces.extend(shown.map(|frame| (Face::Frame(frame), tone)));
        faces[first..].reverse();
        if faces.len() == first {
            faces.extend(frame_table.telling_frame(frames).map(|frame| (Face::Frame(frame), tone)));
        }
        let remark = match state {
            ThreadState::Runnable => Some("waiting for a CPU"),
            ThreadState::Unknown => Some("switches lost"),
            ThreadState::Running => (stack == StackId::EMPTY).then_some("running, no samples"),
            _ => (faces.len() == first).then_some(state.name()),
        };
        faces.extend(remark.map(|remark| (Face::Remark(remark, state.color()), tone)));
    }

    fn thread_name(&self, number: u32) -> String {
        let track = self.file.thread(number).0;
        if self.style.merges_threads { track.name.clone() } else { format!("{} ({})", track.name, track.tid()) }
    }

    pub fn row_key(&self, face: Face, tone: Tone) -> RowKey {
        let named = |name: String, color| RowKey { name, color: Some(color), ..RowKey::default() };
        match face {
            Face::Thread { number, began_earlier: false } => named(self.thread_name(number), Color::LIGHT_GREY),
            Face::Thread { number, .. } => RowKey {
                detail: "It was already at work when the wait began".into(),
                ..named(format!("… {}", self.thread_name(number)), Color::LIGHT_GREY)
            },
            Face::Frame(frame) => {
                let function = function_of_frame(&self.file.frame_table, frame);
                let detail = function.location.as_ref().map(|place| place.describe()).unwrap_or_default();
                RowKey { detail, function: Some(function.clone()), ..named(function.name, tone.color()) }
            }
            Face::Cause { index, is_queued } => {
                let cause = &self.file.schedule.causes[index as usize];
                let name = format!("{} {}{}", cause.name, cause.operation, if is_queued { ", queued" } else { "" });
                named(name.trim_end().into(), cause.kind.color())
            }
            Face::Behind(cpu_contender) => {
                named(format!("behind {}", self.thread_name(cpu_contender)), ThreadState::Runnable.color())
            }
            Face::Remark(remark, color) => named(remark.into(), color),
        }
    }
}
