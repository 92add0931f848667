//! Weighs slices whose children may run side by side, on any track.
//!
//! A slice's self is the time in which none of its children ran. What they took beyond the rest of its time is
//! recorded as their overlap, so that its total is still its duration.

use super::{Facts, Forest};
use crate::{
    analysis::{
        family::{Family, Kin, covered},
        language::Owner,
        measures::{COUNT, FILTERED_OUT},
        observer::Seen,
        refusal::Refusal,
    },
    model::{Metric, StackId, TrackId},
    store::{Pace, sorted_by},
};

impl<'a> Forest<'a, '_> {
    /// `owners` and `is_chosen` are by track.
    pub async fn add_family(
        &mut self,
        Family { members, .. }: &Family,
        owners: &[Owner<'a>],
        is_chosen: &[bool],
        pace: &mut Pace,
    ) -> Result<(), Refusal> {
        let measures = &self.profile.measures;
        let (Some(wall), Some(overlap)) = (measures.place_of(Metric::WALL), measures.overlap) else { return Ok(()) };
        let Some(source) = members.first().map(|it| it.id.track.source) else { return Ok(()) };
        let (range, offset, side) = (self.range, measures.offset(self.side), self.side);
        let lanes: Vec<_> = (0..).zip(owners).map(|(index, it)| self.lane(TrackId { source, index }, it)).collect();
        // For each member, its stack, and the profile's for the nearest kept slice.
        let (mut stacks, mut seen) = (Vec::<(StackId, StackId)>::new(), Vec::new());
        for &Kin { id, slice, parent, ref children, .. } in members {
            let (callers, around) = parent.map_or_else(Default::default, |parent| stacks[parent]);
            let (stack, place) = self.places.of_slice(callers, slice.label, self.profile);
            let (within, track) = (slice.interval().clipped(range), id.track.index as usize);
            let facts = Facts { start: Some(slice.start), duration: Some(slice.duration), args: [slice.args, None] };
            let chosen = place.filter(|_| is_chosen[track]);
            let kept = chosen.and_then(|it| self.judge(&lanes[track], stack, facts, it.stack, around));
            stacks.push((stack, kept.unwrap_or(around)));
            let around = kept.unwrap_or(if place.is_some() { around } else { StackId::EMPTY });

            let children = members[children.clone()].iter().map(|it| it.slice.interval());
            let in_children = covered(children.clone(), within);
            let of_children: f64 = children.map(|it| it.clipped(range).duration() as f64).sum();
            let is_within =
                within.duration() > 0 || slice.duration == 0 && (range.start..=range.end).contains(&slice.start);
            let is_call = is_within && kept.is_some() && place.is_some_and(|it| it.is_call);
            let first_cell = around.index() * self.profile.stride() + offset;
            let cells = &mut self.profile.cells()[first_cell..];
            cells[if kept.is_some() { wall } else { FILTERED_OUT }] += (within.duration() - in_children) as f64;
            cells[overlap] += of_children - in_children as f64;
            cells[COUNT] += f64::from(u8::from(is_call));
            if let Some(kept) = kept.filter(|_| is_within && self.observer.is_some()) {
                let (start, call_of) = (slice.start - self.origin, is_call.then(|| self.profile.key(kept)));
                seen.push(Seen { id, start, weight: within.duration() as f64, call_of, side });
            }
            self.check_size()?;
            pace.after(16).await;
        }
        if let Some(observer) = &mut self.observer {
            sorted_by(seen, |a, b| a.id.cmp(&b.id)).into_iter().for_each(&mut *observer.see);
        }
        Ok(())
    }
}
