//! What the steps that turn staged events into tracks share.

use api::trace::TrackRole;
use store::{Packed, Sorter, for_each};

use super::{
    finished::Finished,
    flows::StagedFlows,
    lanes::Lane,
    pairing::Pairer,
    staged::{CounterSample, Span, StagedSample},
    staged_tracks::StagedThread,
};
use crate::{
    chart::FlameChartBuilder,
    counter::{Counter, CounterAppearance, CounterSource, Point},
    diagnostics::{DiagnosticKind, Diagnostics},
    frames::FrameTable,
    row::{Row, RowKind, Slice},
    samples::{Metrics, Sample, Samples},
    trace_file::{Content, Totals, Track},
};

const TOO_DEEP: DiagnosticKind = DiagnosticKind::warning(
    "deep-slices",
    "Slices that are nested over 100,000 deep were skipped. The ends of those around them may be missing.",
);

pub struct Assembly {
    pub frame_table: FrameTable,
    pub diagnostics: Diagnostics,
    pub pairer: Pairer,
    pub flows: StagedFlows,
    /// If any samples have times.
    pub chart_builder: Option<FlameChartBuilder>,
    pub metrics: Metrics,
    pub finished: Finished,
    pub trace_end: i64,
    pub totals: Totals,
    /// The time and offset of the earliest event that is shown. One that is skipped must not stretch the trace.
    pub earliest: (i64, u64),
}

impl Assembly {
    #[inline]
    pub fn count_slice(&mut self, span: Span) -> Slice {
        let slice = span.to_slice(self.trace_end);
        self.note_time(span.start, span.offset);
        self.totals.slices += 1;
        self.totals.slice_duration += i128::from(slice.duration);
        if span.duration.is_none() {
            self.diagnostics.add(&DiagnosticKind::UNFINISHED, span.offset, self.frame_table.name(span.frame));
        }
        slice
    }

    #[inline(always)]
    fn note_time(&mut self, time: i64, offset: u64) {
        if time < self.earliest.0 {
            self.earliest = (time, offset);
        }
    }

    pub fn rows_of(&mut self, lane: Lane) -> impl Iterator<Item = Row> + use<> {
        if let Some(left_out) = &lane.too_deep {
            self.diagnostics.add_many(&TOO_DEEP, left_out.first_offset, "", left_out.count);
            self.totals.slices -= left_out.count;
            self.totals.slice_duration -= left_out.duration;
        }
        lane.into_rows()
    }

    pub fn instants_row(&mut self, instants: Sorter<Span>) -> Option<Row> {
        let mut row = Packed::default();
        for_each(instants.into_sorted(), |span| {
            self.note_time(span.start, span.offset);
            let instant = span.to_slice(self.trace_end);
            self.totals.instants += u64::from(!instant.is_step());
            row.push(instant);
        });
        (!row.is_empty()).then(|| Row::new(RowKind::Instants, row))
    }

    pub fn counter(
        &mut self,
        readings: Sorter<CounterSample>,
        look: CounterAppearance,
        source: Option<CounterSource>,
    ) -> Counter {
        let points: Packed<_> = readings
            .into_sorted()
            .inspect(|reading| self.note_time(reading.time, reading.offset))
            .map(|reading| Point { time: reading.time, value: reading.value })
            .collect();
        self.totals.counter_points += points.len() as u64;
        let mut counter = Counter::new(points, look);
        counter.source = source;
        counter
    }

    pub fn samples(&mut self, thread: &mut StagedThread) -> Option<Content> {
        let staged = Some(std::mem::take(&mut thread.samples)).filter(|staged| !staged.is_empty())?;
        let sample =
            |StagedSample { time, duration, stack, args, weights, .. }| Sample { time, duration, stack, args, weights };
        let (list, is_timed) = (staged.into_sorted().map(sample).collect(), thread.has_timed_samples);
        let has_cpu_deltas = thread.has_cpu_deltas;
        let mut samples = Samples {
            list,
            is_timed,
            has_rates: false,
            has_cpu_deltas,
            chart: Vec::new(),
            runs: None,
            is_merged: false,
        };
        if let Some(chart_builder) = self.chart_builder.as_mut().filter(|_| is_timed) {
            chart_builder.draw(&mut samples, &self.metrics, &mut self.diagnostics);
            self.note_time(samples.list.at(0).time, 0);
        }
        Some(Content::Samples(samples))
    }

    pub fn instants_track(&mut self, name: &str, instants: Sorter<Span>) -> Option<Track> {
        self.instants_row(instants).map(|row| named_track(name, Content::Async(vec![row])))
    }
}

pub fn named_track(name: &str, content: Content) -> Track {
    Track {
        name: if name.is_empty() { "(no name)" } else { name }.into(),
        recorded_name: None,
        detail: String::new(),
        subject: String::new(),
        thread: None,
        number: None,
        is_async: matches!(content, Content::Async(_)),
        role: TrackRole::Other,
        content,
    }
}
