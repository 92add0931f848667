//! pprof: a protobuf of samples without times. Each sample type is a metric, and labels are args.

mod dropping;
mod messages;

use std::borrow::Cow;

use foldhash::{HashMap, HashSet};
use prost::Message;

use self::{
    dropping::Dropping,
    messages::{Label, Location, Profile, Sample},
};
use super::{
    ImportError, Method,
    endings::{CUT_SHORT, DAMAGED, verdict},
    frames::{self, Frame},
    whole::Whole,
};
use crate::{
    json::quoted,
    model::{
        Builder, Instruction, LabelId, Metric, Observation, Problem, Site, Spot, StackId, StringId, Unit, base_name,
        limits::DEEPEST,
    },
    store::for_each,
};

pub(super) const METHOD: Method = Method { name: "pprof", reader: || Whole::reader(read) };

const MOST_TYPES: usize = 1000;
const MISSING_TEXT: Problem = Problem::warning("missing-text", "Names are missing from the file's table of strings.");
const BAD_SAMPLE: Problem =
    Problem::warning("bad-sample", "Samples without one value for each sample type were skipped.");
const DROPPED: Problem =
    Problem::info("dropped-frames", "Frames that the file asks to drop count as their caller's self, as in pprof.");

/// There is no magic number, so the head must decode to something that only a profile would hold.
pub(super) fn sniff(head: &[u8]) -> bool {
    let mut profile = Profile::default();
    _ = profile.merge(head);
    let Profile { sample_types: types, samples, strings, locations, functions, .. } = &profile;
    let has_samples =
        samples.first().is_some_and(|it| !it.values.is_empty() && [0, it.values.len()].contains(&types.len()));
    let has_tables =
        locations.iter().filter(|it| it.id > 0).count() + functions.iter().filter(|it| it.id > 0).count() > 2;
    types.iter().all(|it| it.name > 0) && (has_samples || has_tables || strings.len() > 1 && strings[0].is_empty())
}

fn read(bytes: &[u8], builder: &mut Builder) -> Result<(), ImportError> {
    let (mut profile, mut rest) = (Profile::default(), bytes);
    if let Err(error) = profile.merge(&mut rest) {
        let problem = if rest.is_empty() || error.to_string().contains("underflow") { &CUT_SHORT } else { &DAMAGED };
        builder.notes.add(problem, (bytes.len() - rest.len()) as u64, "");
    }
    if profile.sample_types.len() > MOST_TYPES {
        return Err(ImportError::PastLimit("over 1,000 sample types"));
    }
    let mut tables = Tables::new(&profile, builder);
    tables.declare_metrics();
    let frames: HashMap<u64, Vec<LabelId>> = profile.locations.iter().map(|it| (it.id, tables.frames(it))).collect();
    // Inlining multiplies, so that a small file could have stacks which fill the memory before they are refused.
    let depth =
        |sample: &Sample| sample.locations.iter().map(|it| frames.get(it).map_or(1, Vec::len) as u64).sum::<u64>();
    if profile.samples.iter().any(|sample| depth(sample) > DEEPEST as u64) {
        return Err(ImportError::TOO_DEEP);
    }
    let (thread, mut known_args, mut weights) =
        (tables.builder.lone_thread(0, "Samples"), HashMap::default(), Vec::new());
    for_each(profile.samples.iter().zip(0..), |(sample, offset)| {
        if sample.values.len() != profile.sample_types.len() {
            return tables.builder.notes.add(&BAD_SAMPLE, Problem::NOWHERE, "");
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
            let unknown =
                if frames.contains_key(location) { None } else { Some(frames::unknown(Problem::NOWHERE, builder)) };
            for &label in frames.get(location).map_or(unknown.as_slice(), Vec::as_slice) {
                let is_dropped = tables.dropped.contains(&label);
                // Dropping from the root on would leave nothing of the stack.
                if is_dropped && has_kept_frame {
                    builder.notes.add(&DROPPED, Problem::NOWHERE, "");
                    break 'stack;
                }
                has_kept_frame |= !is_dropped;
                stack = builder.stacks.push(stack, label);
            }
        }
        weights.clear();
        weights.extend(sample.values.iter().map(|&value| value as f64));
        builder.sample(thread, Observation { interval: None, stack, weights: &weights, args, offset });
    });
    verdict(builder, ImportError::NoSamples)
}

struct Tables<'a> {
    profile: &'a Profile,
    builder: &'a mut Builder,
    /// From an id to a place in its list.
    functions: HashMap<u64, usize>,
    mappings: HashMap<u64, usize>,
    /// The ids of the functions that the file asks to drop, and the frames made of them so far.
    dropped_functions: HashSet<u64>,
    dropped: HashSet<LabelId>,
}

impl<'a> Tables<'a> {
    fn new(profile: &'a Profile, builder: &'a mut Builder) -> Self {
        let functions = profile.functions.iter().map(|it| it.id).zip(0..).collect();
        let mappings = profile.mappings.iter().map(|it| it.id).zip(0..).collect();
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
                self.builder.notes.add(&MISSING_TEXT, Problem::NOWHERE, "");
                format!("(text {index})").into()
            }
        }
    }

    /// Unless the file names one, the last is preferred.
    fn declare_metrics(&mut self) {
        let types = &self.profile.sample_types;
        for (place, kind) in types.iter().enumerate() {
            let (name, unit) = (self.text(kind.name), self.text(kind.unit));
            let mut name = self.builder.labels.bounded(&name).to_owned();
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
    fn frames(&mut self, location: &Location) -> Vec<LabelId> {
        let mapping = self.mappings.get(&location.mapping).map(|&place| &self.profile.mappings[place]);
        let binary = self.text(mapping.map_or(0, |it| it.file));
        let (library, address) = (base_name(&binary), location.address);
        let is_in_file = address > 0 && !binary.is_empty() && !binary.starts_with('[');
        let instruction = mapping.filter(|_| is_in_file).map(|it| {
            let offset = address.wrapping_sub(it.memory_start).wrapping_add(it.file_offset);
            let spot = Spot::InFile { offset, is_named: !location.lines.is_empty(), is_call: false };
            Instruction { binary: self.builder.labels.intern_string(&binary), folder: StringId::EMPTY, spot }
        });
        let site = Site { address, instruction, ..Site::default() };
        if location.lines.is_empty() {
            return vec![
                Frame { name: &format!("{address:#x}"), library, site, ..Frame::default() }.label(self.builder),
            ];
        }
        let number = |line: i64| u32::try_from(line).unwrap_or(0);
        let frame = |(depth, line): (usize, &messages::Line)| {
            let Some(function) = self.functions.get(&line.function).map(|&place| &self.profile.functions[place]) else {
                return frames::unknown(Problem::NOWHERE, self.builder);
            };
            let [name, system_name, file] =
                [function.name, function.system_name, function.file].map(|it| self.text(it));
            let name = [&*name, &system_name].into_iter().find(|name| !name.is_empty()).unwrap_or("(anonymous)");
            let declared_at = (number(function.start_line), 0);
            let site = Site { declared_at, line: number(line.line), is_inlined: depth > 0, ..site };
            let label = Frame { name, file: &file, library, site, ..Frame::default() }.label(self.builder);
            self.dropped.extend(self.dropped_functions.contains(&function.id).then_some(label));
            label
        };
        location.lines.iter().rev().enumerate().map(frame).collect()
    }

    fn json(&mut self, labels: &[Label]) -> String {
        let member = |label: &Label| {
            let value = if label.text == 0 { label.number.to_string() } else { quoted(&self.text(label.text)) };
            format!("{}:{value}", quoted(&self.text(label.key)))
        };
        format!("{{{}}}", labels.iter().map(member).collect::<Vec<_>>().join(","))
    }
}
