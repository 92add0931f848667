//! Folded stacks: a line for each stack, `outermost;…;leaf weight`.

mod shape;

use api::trace::{Diagnostic, Metric, Unit};
use foldhash::HashSet;
use json::parse_real;
use model::{Builder, CodeLocation, DiagnosticKind, FrameId, SampleInput, StackId};
use store::common_prefix;

use self::shape::Shape;
use crate::{
    endings::refuse_if_empty,
    error::ImportError,
    frames::ParsedFrame,
    head::SNIFF_BYTES,
    lines::{INVALID_TEXT, Lines, whole_lines},
    reader::{Format, Reader, Syntax},
};

pub const FORMAT: Format = Format {
    name: "folded",
    title: "folded stacks",
    syntax: Syntax::Text,
    sniff,
    reader: || Box::<Folded<1>>::default(),
    split: None,
};
pub const PAIRS_FORMAT: Format = Format { sniff: sniff_pairs, reader: || Box::<Folded<2>>::default(), ..FORMAT };

const BAD_LINE: DiagnosticKind = DiagnosticKind::warning("bad-line", "Lines that do not end in a weight were skipped.");
const PAIRS: DiagnosticKind = DiagnosticKind::info(
    "two-weights",
    "Every line ends in two numbers. The first is the metric \"before\", and the second is \"samples\".",
);

/// The stack and the `N` weights that follow it.
fn split<const N: usize>(mut line: &[u8]) -> Option<(&[u8], [f64; N])> {
    let mut weights = [0.0; N];
    for weight in weights.iter_mut().rev() {
        let blank = line.iter().rposition(u8::is_ascii_whitespace)?;
        (*weight, line) = (parse_real(&line[blank + 1..])?, line[..blank].trim_ascii_end());
    }
    Some((line, weights))
}

/// Logs and tables have lines that end in numbers too, so the text before the number must look like a stack.
fn sniff(head: &[u8]) -> bool {
    let lines = whole_lines(head);
    let stacks: Vec<_> = lines.iter().filter_map(|line| split::<1>(line)).collect();
    let shapes: Vec<_> = stacks.iter().map(|(stack, _)| Shape::of(stack)).collect();
    let is_folded = if lines.is_empty() {
        // One long stack.
        head.len() == SNIFF_BYTES && head.iter().filter(|&&byte| byte == b';').count() > 100
    } else if shapes.contains(&Shape::Stack) {
        2 * shapes.iter().filter(|&&shape| shape != Shape::Other).count() >= lines.len()
    } else {
        // With no callers to go by, every line must be a function and a count.
        stacks.len() == lines.len()
            && shapes.iter().all(|&shape| shape == Shape::Symbol)
            && stacks.iter().all(|(_, [weight])| weight.fract() == 0.0)
    };
    let is_binary = head.contains(&0) && head.iter().any(|byte| (1..b'\t').contains(byte));
    is_folded && !is_binary
}

fn sniff_pairs(head: &[u8]) -> bool {
    let mut lines = whole_lines(head);
    // The last line may be cut between its weights.
    if lines.len() > 2 && !head.ends_with(b"\n") {
        lines.pop();
    }
    let stacks: Option<HashSet<_>> = lines.iter().map(|line| Some(split::<2>(line)?.0)).collect();
    // Stacks that differ only in a last number, as in "worker 1", have that number in their names.
    sniff(head) && lines.len() > 1 && stacks.is_some_and(|stacks| stacks.len() == lines.len())
}

#[derive(Default)]
struct Folded<const WEIGHTS: usize> {
    lines: Lines,
    parser: StackParser<WEIGHTS>,
}

#[derive(Default)]
struct StackParser<const WEIGHTS: usize> {
    offset: u64,
    /// By the id of a frame's text.
    frames: Vec<Option<FrameId>>,
    /// The last stack's text, and for each of its frames where that ends and the stack so far. Sorted lines share
    /// most of their frames with the one before.
    previous: Vec<u8>,
    prefixes: Vec<(usize, StackId)>,
}

impl<const WEIGHTS: usize> Reader for Folded<WEIGHTS> {
    fn push(&mut self, bytes: &[u8], builder: &mut Builder) -> Result<(), ImportError> {
        self.lines.push(bytes, builder, |line, builder| {
            self.parser.line(line.text, line.offset, builder);
            0
        });
        Ok(())
    }

    fn skip_damage(&mut self, len: u64, _: &mut Builder) -> Result<(), ImportError> {
        self.lines.skip_damage(len);
        Ok(())
    }

    fn finish(&mut self, builder: &mut Builder) -> Result<(), ImportError> {
        self.lines.finish(builder, |line, builder| {
            self.parser.line(line.text, line.offset, builder);
            true
        });
        if WEIGHTS == 2 {
            builder.diagnostics.add(&PAIRS, Diagnostic::NO_OFFSET, "");
        }
        // Many other files have lines that end in numbers.
        builder.metadata.is_doubtful = builder.stacks.depth() < 2;
        refuse_if_empty(builder, ImportError::NoSamples)
    }
}

impl<const WEIGHTS: usize> StackParser<WEIGHTS> {
    /// It may start with the blank before its weight, if its stack is empty.
    fn line(&mut self, line: &[u8], offset: u64, builder: &mut Builder) {
        self.offset = offset;
        match split::<WEIGHTS>(line) {
            // A frame may start with a hash, but a comment has no frames.
            _ if line.starts_with(b"#") && !line.contains(&b';') => {}
            Some((stack, weights)) => self.stack(stack.trim_ascii_start(), &weights, builder),
            None => builder.diagnostics.add(&BAD_LINE, offset, &String::from_utf8_lossy(line)),
        }
    }

    fn stack(&mut self, text: &[u8], weights: &[f64], builder: &mut Builder) {
        if builder.metrics.list.is_empty() {
            for name in &["before", Metric::SAMPLES][2 - WEIGHTS..] {
                builder.metrics.preferred = builder.metrics.declare(name, Unit::Count);
            }
            builder.lone_thread(0, "Samples");
        }
        let shared = common_prefix(&self.previous, text);
        self.prefixes.truncate(self.prefixes.partition_point(|&(end, _)| end < shared));
        self.previous.truncate(shared);
        self.previous.extend_from_slice(&text[shared..]);
        let (first, mut stack) = self.prefixes.last().map_or((0, StackId::EMPTY), |&(end, stack)| (end + 1, stack));
        let mut start = first;
        for end in memchr::memchr_iter(b';', &text[first..]).map(|at| first + at).chain([text.len()]) {
            let frame = &text[std::mem::replace(&mut start, end + 1)..end];
            if !frame.is_empty() {
                let known = builder.frame_table.find_string(frame).and_then(|id| *self.frames.get(id.index())?);
                let label = known.unwrap_or_else(|| self.new_frame(frame, builder));
                stack = builder.stacks.push(stack, label);
                self.prefixes.push((end, stack));
            }
        }
        builder
            .sample(Default::default(), SampleInput { stack, weights, offset: self.offset, ..SampleInput::default() });
    }

    #[inline(never)]
    fn new_frame(&mut self, bytes: &[u8], builder: &mut Builder) -> FrameId {
        let text = String::from_utf8_lossy(bytes);
        if text.as_bytes() != bytes {
            builder.diagnostics.add(&INVALID_TEXT, self.offset, &text);
        }
        let (label, id) = (frame(&text).frame(builder), builder.frame_table.intern_string(&text).index());
        self.frames.resize(self.frames.len().max(id + 1), None);
        self.frames[id] = Some(label);
        label
    }
}

/// For the suffixes of async-profiler and of FlameGraph's scripts.
fn category_of(suffix: u8) -> &'static str {
    match suffix {
        b'k' => "kernel",
        b'j' => "jit",
        b'i' => "inlined",
        b'0' => "interpreted",
        b'1' => "c1",
        b'w' => "waker",
        _ => "",
    }
}

/// Writers say what they can in the name: `name_[k]`, ``library`name`` and `name (file:line)`.
fn frame(text: &str) -> ParsedFrame<'_> {
    let (name, category) = match text.as_bytes() {
        [_, .., b'_', b'[', kind, b']'] if kind.is_ascii_alphanumeric() => {
            (&text[..text.len() - "_[k]".len()], category_of(*kind))
        }
        _ => (text, ""),
    };
    // .NET and MSVC have backticks of their own: List`1, and ns::`anonymous namespace'.
    let is_library = |(before, after): &(&str, &str)| {
        !before.ends_with("::") && !after.starts_with(|first: char| first.is_ascii_digit())
    };
    let usual_library = if category == "kernel" { category } else { "" };
    let library = name.split_once('`').filter(is_library).map_or(usual_library, |parts| parts.0);
    let place = name.strip_suffix(')').and_then(|rest| rest.rsplit_once(" (")?.1.rsplit_once(':'));
    let (file, line) = place.and_then(|(file, line)| Some((file, line.parse().ok()?))).unwrap_or_default();
    ParsedFrame {
        name,
        category,
        file,
        library,
        color: None,
        location: CodeLocation { line, is_inlined: category == "inlined", ..CodeLocation::default() },
    }
}
