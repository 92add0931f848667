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
pub(super) use self::story::{as_phase, culprit_at};
pub use self::{
    account::AccountLine,
    blame::{Blame, Culprit, Wait},
    story::{Story, story},
    threads::{ThreadTimes, thread_times},
};
use super::{Analyzer, Flame, FlameRequest, Refusal, WaitFlame, Waiter};
use crate::model::{History, Interval, Track};

impl Analyzer {
    /// None unless the track is a thread's states. The interval is on its source's clock.
    fn life(&self, Waiter { track: id, range }: Waiter) -> Option<((&Track, &History), Interval)> {
        let (track, origin) = (self.trace.track(id)?, self.trace.origin(id.source));
        let slices = &track.history()?.row().slices;
        let life = Interval { start: slices.at(0).start, end: slices.at(slices.len() - 1).end() };
        Some(((track, track.history()?), range.map_or(life, |range| range.shifted(origin).clipped(life))))
    }

    pub async fn blame(&self, waiter: Waiter) -> Option<Blame> {
        let (thread, during) = self.life(waiter)?;
        Some(Blame::new((waiter.track.source, self.trace.source(waiter.track)), thread, during).await)
    }

    pub async fn wait_flame(&self, of: WaitFlame, request: &FlameRequest) -> Result<Flame, Refusal> {
        let ((_, history), during) = self.life(of.waiter).ok_or(Refusal::NoStates)?;
        let faces = Faces { source: self.trace.source(of.waiter.track), style: of.style };
        if let Some(window) = of.window {
            let shown = Interval { start: window.start.floor() as i64, end: window.end.ceil() as i64 };
            return Ok(in_order::flame(
                &faces,
                history.number,
                during,
                shown.shifted(self.trace.origin(of.waiter.track.source)),
                request,
            )
            .await);
        }
        let make = consolidated::new(&faces, history.number, during);
        let merged = self.shelf.last(1).surely(&(of.waiter, of.style), make).await;
        let mut flame = merged.analyzer.flame(&FlameRequest { inquiry: Default::default(), ..request.clone() }).await?;
        merged
            .moments
            .inspect(|moments| flame.headings[0].name += &format!(", estimated from {moments} evenly spaced moments"));
        Ok(flame)
    }
}
