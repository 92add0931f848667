//! The frames that stand for each step of a chain, in either flame graph.

use api::{
    query::RowKey,
    trace::{Color, ThreadState},
    waits::FlameStyle,
};
use model::{FrameId, StackId, TraceFile};

use super::chains::{ChainStep, CpuOwner, ThreadStep};
use crate::keys::row_keys::function_of_frame;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum WaitFrame {
    Thread { number: u32, began_earlier: bool },
    Frame(FrameId),
    Cause { index: u32, is_queued: bool },
    Behind(u32),
    Remark(&'static str, Color),
}

/// What the threads did under a frame, as a set of [`ThreadState`]s.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct FrameRole(u8);

impl FrameRole {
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

pub struct WaitFrames<'a> {
    pub file: &'a TraceFile,
    pub style: FlameStyle,
}

impl WaitFrames<'_> {
    /// Adds them, the outermost first.
    pub fn of(&self, step: ChainStep, began_earlier: bool, wait_frames: &mut Vec<(WaitFrame, FrameRole)>) {
        let ThreadStep { thread: number, state, stack, .. } = match step {
            ChainStep::Thread(doing) => doing,
            ChainStep::Cause { index, is_queued } => {
                return wait_frames.push((WaitFrame::Cause { index, is_queued }, FrameRole::default()));
            }
            ChainStep::Behind(cpu_contender) => {
                let face = match cpu_contender {
                    CpuOwner::Thread(cpu_contender) => WaitFrame::Behind(cpu_contender),
                    CpuOwner::Nobody => WaitFrame::Remark("CPU idle", ThreadState::Runnable.color()),
                    CpuOwner::Unknown => WaitFrame::Remark("behind threads unknown", Color::DARK_GREY),
                };
                return wait_frames.push((face, FrameRole::default()));
            }
            ChainStep::Unknown => {
                return wait_frames.push((WaitFrame::Remark("cause unknown", Color::DARK_GREY), FrameRole::default()));
            }
        };
        let (frame_table, tone) = (&self.file.frame_table, FrameRole(1 << state as u8));
        wait_frames.push((WaitFrame::Thread { number, began_earlier }, tone));
        let (first, frames) = (wait_frames.len(), self.file.frames(stack));
        let shown = frames.clone().filter(|&frame| self.style.has_kernel_frames || !frame_table.is_kernel(frame));
        wait_frames.extend(shown.map(|frame| (WaitFrame::Frame(frame), tone)));
        wait_frames[first..].reverse();
        if wait_frames.len() == first {
            wait_frames.extend(frame_table.representative_frame(frames).map(|frame| (WaitFrame::Frame(frame), tone)));
        }
        let remark = match state {
            ThreadState::Runnable => Some("waiting for a CPU"),
            ThreadState::Unknown => Some("switches lost"),
            ThreadState::Running => (stack == StackId::EMPTY).then_some("running, no samples"),
            _ => (wait_frames.len() == first).then_some(state.name()),
        };
        wait_frames.extend(remark.map(|remark| (WaitFrame::Remark(remark, state.color()), tone)));
    }

    fn thread_name(&self, number: u32) -> String {
        let track = self.file.thread(number).0;
        if self.style.merges_threads { track.name.clone() } else { format!("{} ({})", track.name, track.tid()) }
    }

    pub fn row_key(&self, face: WaitFrame, tone: FrameRole) -> RowKey {
        let named = |name: String, color| RowKey { name, color: Some(color), ..RowKey::default() };
        match face {
            WaitFrame::Thread { number, began_earlier: false } => named(self.thread_name(number), Color::LIGHT_GREY),
            WaitFrame::Thread { number, .. } => RowKey {
                detail: "It was already at work when the wait began".into(),
                ..named(format!("… {}", self.thread_name(number)), Color::LIGHT_GREY)
            },
            WaitFrame::Frame(frame) => {
                let function = function_of_frame(&self.file.frame_table, frame);
                let detail = function.location.as_ref().map(|place| place.describe()).unwrap_or_default();
                RowKey { detail, function: Some(function.clone()), ..named(function.name, tone.color()) }
            }
            WaitFrame::Cause { index, is_queued } => {
                let cause = &self.file.schedule.causes[index as usize];
                let name = format!("{} {}{}", cause.name, cause.operation, if is_queued { ", queued" } else { "" });
                named(name.trim_end().into(), cause.kind.color())
            }
            WaitFrame::Behind(cpu_contender) => {
                named(format!("behind {}", self.thread_name(cpu_contender)), ThreadState::Runnable.color())
            }
            WaitFrame::Remark(remark, color) => named(remark.into(), color),
        }
    }
}
