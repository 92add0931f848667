//! pprof: a protobuf of samples without times. Each sample type is a metric, and labels are args.

mod dropping;
mod messages;

use std::borrow::Cow;

use api::trace::{Diagnostic, Metric, Unit, base_name};
use foldhash::{HashMap, HashSet};
use json::quoted;
use model::{
    AddressKind, Builder, CodeLocation, DiagnosticKind, FrameId, Instruction, SampleInput, StackId, StringId,
    limits::MAX_DEPTH,
};
use prost::Message;
use store::for_each;

use self::{
    dropping::Dropping,
    messages::{Label, Location, Profile, Sample},
};
use crate::{
    endings::{CUT_SHORT, DAMAGED, refuse_if_empty},
    error::ImportError,
    frames::{self, ParsedFrame},
    reader::{Format, Syntax},
    whole::Whole,
};

pub const FORMAT: Format = Format {
    name: "pprof",
    title: "pprof",
    syntax: Syntax::Binary,
    sniff,
    reader: || Whole::reader(read),
    split: None,
};

const MAX_TYPES: usize = 1000;
const MISSING_TEXT: DiagnosticKind =
    DiagnosticKind::warning("missing-text", "Names are missing from the file's string table.");
const BAD_SAMPLE: DiagnosticKind =
    DiagnosticKind::warning("bad-sample", "Samples without one value for each sample type were skipped.");
const DROPPED: DiagnosticKind = DiagnosticKind::info(
    "dropped-frames",
    "Frames that the file asks to drop count towards their caller's self value, as in pprof.",
);

/// There is no magic number, so the head must decode to something that only a profile would hold.
fn sniff(head: &[u8]) -> bool {
    let mut profile = Profile::default();
    _ = profile.merge(head);
    let Profile { sample_types: types, samples, strings, locations, functions, .. } = &profile;
    let has_samples = samples
        .first()
        .is_some_and(|sample| !sample.values.is_empty() && [0, sample.values.len()].contains(&types.len()));
    let has_tables = locations.iter().filter(|location| location.id > 0).count()
        + functions.iter().filter(|function| function.id > 0).count()
        > 2;
    types.iter().all(|value_type| value_type.name > 0)
        && (has_samples || has_tables || strings.len() > 1 && strings[0].is_empty())
}

fn read(bytes: &[u8], builder: &mut Builder) -> Result<(), ImportError> {
    let (mut profile, mut rest) = (Profile::default(), bytes);
    if let Err(error) = profile.merge(&mut rest) {
        let diagnostic_kind =
            if rest.is_empty() || error.to_string().contains("underflow") { &CUT_SHORT } else { &DAMAGED };
        builder.diagnostics.add(diagnostic_kind, (bytes.len() - rest.len()) as u64, "");
    }
    if profile.sample_types.len() > MAX_TYPES {
        return Err(ImportError::PastLimit("over 1,000 sample types"));
    }
    let mut tables = Tables::new(&profile, builder);
    tables.declare_metrics();
    let frames: HashMap<u64, Vec<FrameId>> =
        profile.locations.iter().map(|location| (location.id, tables.frames(location))).collect();
    // Inlining multiplies, so that a small file could have stacks which fill the memory before they are refused.
    let depth = |sample: &Sample| {
        sample.locations.iter().map(|location| frames.get(location).map_or(1, Vec::len) as u64).sum::<u64>()
    };
    if profile.samples.iter().any(|sample| depth(sample) > MAX_DEPTH as u64) {
        return Err(ImportError::TOO_DEEP);
    }
    let (thread, mut known_args, mut weights) =
        (tables.builder.lone_thread(0, "Samples"), HashMap::default(), Vec::new());
    for_each(profile.samples.iter().zip(0..), |(sample, offset)| {
        if sample.values.len() != profile.sample_types.len() {
            return tables.builder.diagnostics.add(&BAD_SAMPLE, Diagnostic::NO_OFFSET, "");
        }
        let args = (!sample.labels.is_empty()).then(|| {
            *known_args.entry(&sample.labels).or_insert_with(|| {
                let json = tables.json(&sample.labels);
                tables.builder.args.add(json.as_bytes())
            })
        });
        let builder = &mut *tables.builder;
        let (mut stack, mut has_kept_frame) = (StackId::EMPTY, false);
        'stack: for location in sample.locations.iter().rev() {
            let unknown = if frames.contains_key(location) {
                None
            } else {
                Some(frames::unknown(Diagnostic::NO_OFFSET, builder))
            };
            for &frame in frames.get(location).map_or(unknown.as_slice(), Vec::as_slice) {
                let is_dropped = tables.dropped.contains(&frame);
                // Dropping from the root on would leave nothing of the stack.
                if is_dropped && has_kept_frame {
                    builder.diagnostics.add(&DROPPED, Diagnostic::NO_OFFSET, "");
                    break 'stack;
                }
                has_kept_frame |= !is_dropped;
                stack = builder.stacks.push(stack, frame);
            }
        }
        weights.clear();
        weights.extend(sample.values.iter().map(|&value| value as f64));
        builder.sample(thread, SampleInput { interval: None, stack, weights: &weights, args, offset });
    });
    refuse_if_empty(builder, ImportError::NoSamples)
}

struct Tables<'a> {
    profile: &'a Profile,
    builder: &'a mut Builder,
    /// From an id to a place in its list.
    functions: HashMap<u64, usize>,
    mappings: HashMap<u64, usize>,
    /// The ids of the functions that the file asks to drop, and the frames made of them so far.
    dropped_functions: HashSet<u64>,
    dropped: HashSet<FrameId>,
}

impl<'a> Tables<'a> {
    fn new(profile: &'a Profile, builder: &'a mut Builder) -> Self {
        let functions = profile.functions.iter().map(|function| function.id).zip(0..).collect();
        let mappings = profile.mappings.iter().map(|mapping| mapping.id).zip(0..).collect();
        let (dropped_functions, dropped) = Default::default();
        let mut tables = Self { profile, builder, functions, mappings, dropped_functions, dropped };
        let [drop, keep] = [profile.drop_frames, profile.keep_frames].map(|index| tables.text(index));
        if let Some(dropping) = Dropping::new(&drop, &keep, tables.builder) {
            let dropped = profile.functions.iter().filter(|function| dropping.drops(&tables.text(function.name)));
            tables.dropped_functions = dropped.map(|function| function.id).collect();
        }
        tables
    }

    fn text(&mut self, index: u64) -> Cow<'a, str> {
        match usize::try_from(index).ok().and_then(|index| self.profile.strings.get(index)) {
            Some(bytes) => String::from_utf8_lossy(bytes),
            None if index == 0 => "".into(),
            None => {
                self.builder.diagnostics.add(&MISSING_TEXT, Diagnostic::NO_OFFSET, "");
                format!("(text {index})").into()
            }
        }
    }

    /// Unless the file names one, the last is preferred.
    fn declare_metrics(&mut self) {
        let types = &self.profile.sample_types;
        for (place, kind) in types.iter().enumerate() {
            let (name, unit) = (self.text(kind.name), self.text(kind.unit));
            let mut name = self.builder.frame_table.bounded(&name).to_owned();
            if name == "sample" {
                name = Metric::SAMPLES.into();
            }
            while self.builder.metrics.position(&name).is_some() {
                name = format!("{name}_{}", place + 1);
            }
            self.builder.metrics.declare(&name, Unit::named(&unit));
        }
        let named = types.iter().position(|kind| kind.name == self.profile.default_sample_type);
        self.builder.metrics.preferred = named.unwrap_or(types.len().saturating_sub(1));
    }

    /// The outermost first.
    fn frames(&mut self, location: &Location) -> Vec<FrameId> {
        let mapping = self.mappings.get(&location.mapping).map(|&place| &self.profile.mappings[place]);
        let binary = self.text(mapping.map_or(0, |mapping| mapping.file));
        let (library, address) = (base_name(&binary), location.address);
        let is_in_file = address > 0 && !binary.is_empty() && !binary.starts_with('[');
        let instruction = mapping.filter(|_| is_in_file).map(|mapping| {
            let offset = address.wrapping_sub(mapping.memory_start).wrapping_add(mapping.file_offset);
            let address_kind = AddressKind::InFile { offset, is_named: !location.lines.is_empty(), is_call: false };
            Instruction {
                binary: self.builder.frame_table.intern_string(&binary),
                folder: StringId::EMPTY,
                address_kind,
            }
        });
        let site = CodeLocation { address, instruction, ..CodeLocation::default() };
        if location.lines.is_empty() {
            return vec![
                ParsedFrame { name: &format!("{address:#x}"), library, location: site, ..ParsedFrame::default() }
                    .frame(self.builder),
            ];
        }
        let number = |line: i64| u32::try_from(line).unwrap_or(0);
        let frame = |(depth, line): (usize, &messages::Line)| {
            let Some(function) = self.functions.get(&line.function).map(|&place| &self.profile.functions[place]) else {
                return frames::unknown(Diagnostic::NO_OFFSET, self.builder);
            };
            let [name, system_name, file] =
                [function.name, function.system_name, function.file].map(|index| self.text(index));
            let name = [&*name, &system_name].into_iter().find(|name| !name.is_empty()).unwrap_or("(anonymous)");
            let declared_at = (number(function.start_line), 0);
            let location = CodeLocation { declared_at, line: number(line.line), is_inlined: depth > 0, ..site };
            let frame =
                ParsedFrame { name, file: &file, library, location, ..ParsedFrame::default() }.frame(self.builder);
            self.dropped.extend(self.dropped_functions.contains(&function.id).then_some(frame));
            frame
        };
        location.lines.iter().rev().enumerate().map(frame).collect()
    }

    fn json(&mut self, frames: &[Label]) -> String {
        let member = |frame: &Label| {
            let value = if frame.text == 0 { frame.number.to_string() } else { quoted(&self.text(frame.text)) };
            format!("{}:{value}", quoted(&self.text(frame.key)))
        };
        format!("{{{}}}", frames.iter().map(member).collect::<Vec<_>>().join(","))
    }
}
