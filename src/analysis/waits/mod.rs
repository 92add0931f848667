//! Why a thread waited. [`chains`] gives each nanosecond of its life one owner, and all else here reads that.

mod blame;
mod breakdown;
pub mod chains;
mod frames;
mod in_order;
mod merged;
pub mod threads;
pub mod wakeup;

use api::{
    flame::{Flame, FlameRequest},
    query::QueryError,
    trace::Interval,
    waits::{FlameStyle, WaitAnalysis, WaitFlame, WaitQuery},
};
use model::{ThreadStates, Track};

use self::{blame::analyze_waits, frames::WaitFrames, merged::MergedWaitTree};
use crate::{batches::Boxed, cache::cached, context::Context, flame::flame_graph};

/// None unless the track is a thread's states. The interval is on its file's clock.
fn thread_life(
    context: &Context,
    WaitQuery { track: id, range }: WaitQuery,
) -> Option<((&Track, &ThreadStates), Interval)> {
    let (track, origin) = (context.trace.track(id)?, context.trace.origin(id.file));
    let slices = &track.thread_states()?.row().slices;
    let life = Interval { start: slices.at(0).start, end: slices.at(slices.len() - 1).end() };
    Some(((track, track.thread_states()?), range.map_or(life, |range| range.shifted(origin).clipped(life))))
}

#[inline(never)]
pub fn wait_analysis<'a>(context: &'a Context, waiter: WaitQuery) -> Boxed<'a, Option<WaitAnalysis>> {
    Box::pin(async move {
        let (thread, during) = thread_life(context, waiter)?;
        Some(analyze_waits((waiter.track.file, context.trace.file(waiter.track)), thread, during).await)
    })
}

cached!(MergedWaits: (WaitQuery, FlameStyle) => MergedWaitTree, |_| 1);

pub async fn wait_flame(context: &Context, of: WaitFlame, request: &FlameRequest) -> Result<Flame, QueryError> {
    let ((_, thread_states), during) = thread_life(context, of.waiter).ok_or(QueryError::NoStates)?;
    let wait_frames = WaitFrames { file: context.trace.file(of.waiter.track), style: of.style };
    if let Some(window) = of.window {
        let shown = Interval { start: window.start.floor() as i64, end: window.end.ceil() as i64 };
        return Ok(in_order::flame(
            &wait_frames,
            thread_states.number,
            during,
            shown.shifted(context.trace.origin(of.waiter.track.file)),
            request,
        )
        .await);
    }
    let make = merged::new(&wait_frames, thread_states.number, during);
    let merged = context.cache::<MergedWaits>().get(&(of.waiter, of.style), make).await;
    let mut flame =
        flame_graph(&merged.context, &FlameRequest { query: Default::default(), ..request.clone() }).await?;
    merged
        .moments
        .inspect(|moments| flame.row_keys[0].name += &format!(", estimated from {moments} evenly spaced moments"));
    Ok(flame)
}
