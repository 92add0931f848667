//! Adds files to a trace, and puts each where the user wants it.

use std::collections::BTreeMap;

use super::{
    Member, Note, Notes, Placement, Presence, Problem, Source, Trace,
    alignment::{Step, align, steps},
    builder::compare_names,
    sides_of,
    trace::Seat,
};
use crate::store::sorted_by;

const FAR_APART: Problem = Problem::info(
    "far-apart",
    "Files that were recorded over an hour apart are aligned at their starts, and not by their clock.",
);

/// Removed files that take more memory than this give way to new ones.
const MAX_REMOVED_BYTES: u64 = 256_000_000;

impl Trace {
    /// They are shown once the trace has been [arranged](Self::arrange).
    pub fn add(&mut self, files: Vec<(Member, Source)>, notes: Vec<Note>) {
        // A folder has no order of its own.
        let place = |it: &Member| if it.name.contains('/') { u32::MAX } else { it.lot };
        let order = |a: &Member, b: &Member| place(a).cmp(&place(b)).then_with(|| compare_names(&a.name, &b.name));
        for (member, source) in sorted_by(files, |a, b| order(&a.0, &b.0)) {
            self.resting.push((self.members.len(), source));
            self.members.push(Member { id: (self.members.len() + self.unlisted.len()) as u32, ..member });
        }
        self.notes.extend(notes);
    }

    /// `placements` are for the first of the members. They are ignored if they would leave nothing on. Sources and
    /// members are numbered anew.
    pub fn arrange(&mut self, placements: &[Placement]) {
        let wanted = |(index, member): (usize, &Member)| {
            let wanted = placements.get(index).filter(|_| member.placement.presence != Presence::Removed);
            wanted.copied().unwrap_or(member.placement)
        };
        let placements: Vec<_> = self.members.iter().enumerate().map(wanted).collect();
        if placements.iter().any(Placement::is_on) {
            self.members.iter_mut().zip(placements).for_each(|(member, placement)| member.placement = placement);
        }
        let mut all = Vec::new();
        for (index, source) in self.take_sources() {
            match &self.members[index] {
                member if member.placement.presence == Presence::Removed => _ = self.removed.insert(member.id, source),
                _ => all.push((index, source)),
            }
        }
        self.forget_removed_lots(&mut all);

        let order = |index: usize| (self.members[index].placement.side, self.members[index].rank, index);
        let on: Vec<_>;
        (on, self.resting) = sorted_by(all, |a, b| order(a.0).cmp(&order(b.0)))
            .into_iter()
            .partition(|it| self.members[it.0].placement.is_on());
        self.place_in_time(&on);
        let sides = sides_of(self.members.iter().map(|it| it.placement));
        let (mut side, mut first_number, mut episodes_before) = (0, 1, 0);
        for (index, source) in on {
            let member = &self.members[index];
            let own_side = sides.partition_point(|&it| it < member.placement.side);
            if std::mem::replace(&mut side, own_side) != own_side {
                episodes_before = 0;
            }
            self.seats.push(Seat {
                member: index,
                origin: source.span.start - member.start,
                side,
                is_baseline: sides.len() > 1 && side == 0,
                first_number,
                episodes_before,
            });
            first_number += source.groups.iter().filter_map(|it| it.number).max().unwrap_or(1);
            episodes_before += source.particulars.episodes.len() as u32;
            self.sources.push(source);
        }
    }

    /// Puts the files as they once were: removed ones come back, and those whose ids are not wanted are removed.
    /// Gives the names of those that cannot come back, since their memory was freed.
    pub fn restore(&mut self, wanted: &BTreeMap<u32, Placement>) -> Vec<String> {
        let mut sources = std::mem::take(&mut self.removed);
        sources.extend(self.take_sources().into_iter().map(|(index, source)| (self.members[index].id, source)));
        self.members.append(&mut self.unlisted);
        self.members.sort_by_key(|member| member.id);

        let leaves_any_on = wanted.iter().any(|(id, placement)| placement.is_on() && sources.contains_key(id));
        let mut lost = Vec::new();
        for (index, member) in self.members.iter_mut().enumerate() {
            match (sources.remove(&member.id), wanted.get(&member.id)) {
                (None, wanted) => lost.extend(wanted.map(|_| member.name.clone())),
                (Some(source), wanted) => {
                    let removed = Placement { presence: Presence::Removed, ..member.placement };
                    if leaves_any_on {
                        member.placement = wanted.copied().unwrap_or(removed);
                    }
                    self.resting.push((index, source));
                }
            }
        }
        self.arrange(&[]);
        lost
    }

    /// To be called before further files are read.
    pub fn free_removed(&mut self) {
        if self.removed.values().map(|source| source.estimated_bytes).sum::<u64>() > MAX_REMOVED_BYTES {
            self.removed.clear();
        }
    }

    /// Those that are on or off, each after its place among the members.
    fn take_sources(&mut self) -> Vec<(usize, Source)> {
        let mut all = std::mem::take(&mut self.resting);
        all.extend(self.seats.drain(..).map(|seat| seat.member).zip(self.sources.drain(..)));
        all
    }

    /// By source, the places of those of its compilations whose own trace is on the same side.
    pub(crate) fn traced_compilations(&self) -> Vec<Vec<u32>> {
        let (ids, mut traced) = (Vec::from_iter(0..self.sources.len() as u32), vec![Vec::new(); self.sources.len()]);
        for side in ids.chunk_by(|&a, &b| self.seat(a).side == self.seat(b).side) {
            let files: Vec<_> = side.iter().map(|&id| (&*self.member(id).name, self.source_at(id))).collect();
            for Step { log, compilation, .. } in steps(&files).into_iter().flatten() {
                traced[side[log] as usize].push(compilation);
            }
        }
        traced
    }

    fn forget_removed_lots(&mut self, sources: &mut [(usize, Source)]) {
        let lots: foldhash::HashSet<_> = sources.iter().map(|it| self.members[it.0].lot).collect();
        let (mut kept, mut places) = (0, Vec::new());
        self.unlisted.extend(self.members.extract_if(.., |member| {
            places.push(kept);
            kept += usize::from(lots.contains(&member.lot));
            !lots.contains(&member.lot)
        }));
        sources.iter_mut().for_each(|it| it.0 = places[it.0]);
    }

    /// `on` is in the order of the sides, each of which is aligned by itself.
    fn place_in_time(&mut self, on: &[(usize, Source)]) {
        let (mut notes, members) = (Notes(std::mem::take(&mut self.notes)), &mut self.members);
        notes.withdraw(&FAR_APART);
        let is_compared = sides_of(members.iter().map(|it| it.placement)).len() > 1;
        for side in on.chunk_by(|a, b| members[a.0].placement.side == members[b.0].placement.side).collect::<Vec<_>>() {
            name_apart(side, members);
            let steps = steps(&side.iter().map(|it| (&*members[it.0].name, &it.1)).collect::<Vec<_>>());
            let free = side.iter().zip(&steps).filter(|it| it.1.is_none()).map(|it| it.0);
            let (mut aligned, are_far_apart) = align(&free.clone().map(|it| &it.1).collect::<Vec<_>>());
            let is_one_run = aligned.iter().any(|it| it.overlaps)
                || side.iter().any(|(_, it)| {
                    it.particulars.rank.is_some()
                        || !it.particulars.breakdowns.is_empty()
                        || it.format != side[0].1.format
                });
            if is_compared && !is_one_run {
                aligned.fill(Default::default());
            }
            for (&(index, _), aligned) in free.zip(aligned) {
                let member = &mut members[index];
                (member.start, member.shares_clock) = (aligned.start + member.placement.shift, aligned.shares_clock);
            }
            for (&(index, _), step) in side.iter().zip(steps) {
                (members[index].is_part, members[index].is_in_step) = (is_one_run, step.is_some());
                if let Some(Step { log, delay, .. }) = step {
                    members[index].start = members[side[log].0].start + delay + members[index].placement.shift;
                    members[index].shares_clock = true;
                }
            }
            if are_far_apart && (is_one_run || !is_compared) {
                notes.add(&FAR_APART, Problem::NOWHERE, "");
            }
        }
        let earliest = on.iter().map(|it| members[it.0].start).min().unwrap_or(0);
        on.iter().for_each(|it| members[it.0].start -= earliest);
        self.notes = notes.0;
    }
}

fn name_apart(side: &[(usize, Source)], members: &mut [Member]) {
    let outermost = |index: usize| members[index].name.split_inclusive('/').next().filter(|it| it.ends_with('/'));
    let shared = outermost(side[0].0).filter(|&first| side.iter().all(|it| outermost(it.0) == Some(first)));
    let (skipped, mut seen) = (shared.map_or(0, str::len), foldhash::HashMap::<_, u32>::default());
    for &(index, _) in side {
        let name = members[index].name[skipped..].to_owned();
        let count = seen.entry(name.clone()).and_modify(|count| *count += 1).or_insert(1);
        members[index].inner_name = if *count == 1 { name } else { format!("{name} ({count})") };
    }
}
