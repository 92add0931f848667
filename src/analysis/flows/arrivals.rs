//! Flows by the track that they lead to, and which of them set off a piece of work.

use api::trace::{Interval, ThreadState};
use model::{Content, Flow, Row, RowKind, TraceFile};
use store::YieldBudget;

use crate::batches::for_each_paced;

/// For each track, the index of each flow to it after the time that it takes effect, in that order.
pub struct Arrivals(Vec<Vec<(i64, u32)>>);

impl Arrivals {
    pub async fn new(file: &TraceFile) -> Self {
        let (mut tracks, mut budget) = (vec![Vec::new(); file.tracks.len()], YieldBudget::default());
        for_each_paced(0..file.flows.count(), 2, &mut budget, |index| {
            let Flow { to_time, to_track, to_index, .. } = file.flows.at(index);
            // The wait for a CPU is the woken thread's own.
            let before = file.tracks[to_track as usize]
                .thread_states()
                .zip(to_index.checked_sub(1))
                .map(|(states, index)| states.state_span(index as usize));
            let queued = before
                .filter(|(slice, state_span)| state_span.state == ThreadState::Runnable && slice.end() == to_time);
            let time = queued.map_or(to_time, |(slice, _)| slice.start);
            tracks[to_track as usize].push((time, index as u32));
        })
        .await;
        for arrivals in &mut tracks {
            arrivals.sort_unstable();
            budget.after(arrivals.len()).await;
        }
        Self(tracks)
    }

    /// Those at a track up to and at `time`.
    #[inline]
    pub fn until(&self, track: u32, time: i64) -> &[(i64, u32)] {
        let all = &self.0[track as usize];
        &all[..all.partition_point(|arrival| arrival.0 <= time)]
    }

    /// The flow that set off the work which `flow` leaves from.
    pub fn before(&self, file: &TraceFile, flow: &Flow) -> Option<u32> {
        self.setting_off(file, (flow.from_track, flow.from_row, flow.from_index), flow.from_time).map(|(_, flow)| flow)
    }

    /// The last arrival within the work that a slice is part of: a thread's since it slept, an outermost slice, or a request.
    pub fn setting_off(&self, file: &TraceFile, (track, row, index): (u32, u32, u32), time: i64) -> Option<(i64, u32)> {
        let (contents, mut arrivals) = (&file.tracks[track as usize], self.until(track, time).iter().rev().copied());
        let (rows, index) = (contents.rows(), index as usize);
        let slices = &rows[row as usize].slices;
        let start = match &contents.content {
            Content::States(thread_states) => {
                slices.at(index - thread_states.state_spans.at(index).since_sleep as usize).start
            }
            Content::Resource(_) => {
                let (own, before) = (slices.at(index), slices.get(index.wrapping_sub(1)));
                let start = before.filter(|slice| slice.args.is_some() && slice.args == own.args).unwrap_or(own).start;
                return arrivals
                    .take_while(|&(arrived, _)| arrived >= start)
                    .find(|&(_, flow)| file.flows.at(flow as usize).to_row == row);
            }
            _ => outermost(rows)
                .and_then(|row| row.slices.get(row.touching(Interval::at(time)).last()?))
                .map_or(time, |slice| slice.start)
                .min(slices.at(index).start),
        };
        arrivals.next().filter(|&(arrived, _)| arrived >= start)
    }
}

pub fn outermost(rows: &[Row]) -> Option<&Row> {
    rows.iter().find(|row| row.kind != RowKind::Instants)
}
