//! Why a thread waited. [`chains`] gives each nanosecond of its life one owner, and all else here reads that.

mod account;
mod blame;
mod chains;
mod consolidated;
mod faces;
mod in_order;
mod story;
mod threads;

use self::faces::Faces;
pub(super) use self::story::{as_phase, blocker_at};
pub use self::{
    account::TimeBreakdownRow,
    blame::{Blocker, Wait, WaitAnalysis},
    story::{WakeupDetails, wakeup_details},
    threads::{ThreadTimes, thread_times},
};
use super::{Analyzer, Flame, FlameRequest, QueryError, WaitFlame, WaitQuery};
use crate::model::{Interval, ThreadStates, Track};

impl Analyzer {
    /// None unless the track is a thread's states. The interval is on its file's clock.
    fn life(&self, WaitQuery { track: id, range }: WaitQuery) -> Option<((&Track, &ThreadStates), Interval)> {
        let (track, origin) = (self.trace.track(id)?, self.trace.origin(id.file));
        let slices = &track.thread_states()?.row().slices;
        let life = Interval { start: slices.at(0).start, end: slices.at(slices.len() - 1).end() };
        Some(((track, track.thread_states()?), range.map_or(life, |range| range.shifted(origin).clipped(life))))
    }

    pub async fn blame(&self, waiter: WaitQuery) -> Option<WaitAnalysis> {
        let (thread, during) = self.life(waiter)?;
        Some(WaitAnalysis::new((waiter.track.file, self.trace.file(waiter.track)), thread, during).await)
    }

    pub async fn wait_flame(&self, of: WaitFlame, request: &FlameRequest) -> Result<Flame, QueryError> {
        let ((_, thread_states), during) = self.life(of.waiter).ok_or(QueryError::NoStates)?;
        let faces = Faces { file: self.trace.file(of.waiter.track), style: of.style };
        if let Some(window) = of.window {
            let shown = Interval { start: window.start.floor() as i64, end: window.end.ceil() as i64 };
            return Ok(in_order::flame(
                &faces,
                thread_states.number,
                during,
                shown.shifted(self.trace.origin(of.waiter.track.file)),
                request,
            )
            .await);
        }
        let make = consolidated::new(&faces, thread_states.number, during);
        let merged = self.shelf.last(1).surely(&(of.waiter, of.style), make).await;
        let mut flame = merged.analyzer.flame(&FlameRequest { query: Default::default(), ..request.clone() }).await?;
        merged
            .moments
            .inspect(|moments| flame.row_keys[0].name += &format!(", estimated from {moments} evenly spaced moments"));
        Ok(flame)
    }
}
