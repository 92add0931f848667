//! Why a thread waited. [`explanation`] gives each nanosecond of its life one owner, and all else here reads that.

mod account;
mod consolidated;
mod explanation;
mod faces;
mod in_order;
mod story;
mod threads;

use std::rc::Rc;

use serde::{Deserialize, Serialize};

pub(super) use self::story::as_phase;
pub use self::{
    account::{AccountLine, Blame, Culprit, Wait},
    story::{Story, story},
    threads::{ThreadTimes, thread_times},
};
use self::{explanation::Explanation, faces::Faces};
use super::{Analyzer, Flame, FlameRequest, Refusal, kept::Kept};
use crate::{
    model::{Interval, TrackId},
    scene::Window,
};

/// A thread's track, and the part of its life that is asked about.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Waiter {
    pub track: TrackId,
    pub range: Option<Interval>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct FlameStyle {
    pub has_kernel_frames: bool,
    /// Threads of one name count as one.
    pub merges_threads: bool,
}

/// A flame graph in which each waker's stack stands on the sleeper's.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct WaitFlame {
    pub waiter: Waiter,
    pub style: FlameStyle,
    /// With one, time runs across it. Without, equal stacks are merged.
    pub window: Option<Window>,
}

impl Analyzer {
    async fn explanation(&self, waiter: Waiter) -> Rc<Explanation> {
        let kept: Rc<Kept<_, _>> = self.shelf.get(2);
        kept.surely(&waiter, Explanation::new(&self.trace, waiter)).await
    }

    /// None unless the track is a thread's states.
    pub async fn blame(&self, waiter: Waiter) -> Option<Blame> {
        let track = self.trace.track(waiter.track).filter(|track| track.history().is_some())?;
        Some(
            Blame::new(self.trace.source(waiter.track), waiter.track.source, track, &*self.explanation(waiter).await)
                .await,
        )
    }

    pub async fn wait_flame(&self, of: WaitFlame, request: &FlameRequest) -> Result<Flame, Refusal> {
        let explanation = self.explanation(of.waiter).await;
        let faces = Faces { source: self.trace.source(of.waiter.track), explanation: &explanation, style: of.style };
        if let Some(window) = of.window {
            return Ok(in_order::flame(&faces, self.trace.origin(of.waiter.track.source), window, request).await);
        }
        let kept: Rc<Kept<_, _>> = self.shelf.get(1);
        let stacks = kept.surely(&(of.waiter, of.style), consolidated::as_profile(&faces)).await;
        stacks.flame(&FlameRequest { inquiry: Default::default(), ..request.clone() }).await
    }
}
