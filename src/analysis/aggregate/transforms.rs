//! Library visibility and transforms. Each is a stage that maps one tree of stacks to another, a step at a time,
//! so it costs by the distinct stack and not by the event.

use std::borrow::Cow;

use api::{
    query::{Function, Scope, Transform, Visibility},
    trace::Color,
};
use model::{CodeLocation, FrameId, FrameTable, StackId, Stacks, StringId};

use crate::compare::names::{PLACEHOLDER, common_name, is_anonymous, steady};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum StageFrame {
    Frame(FrameId),
    /// It stands for a run of frames in this hidden library.
    Library(StringId),
}

impl model::Leaf for StageFrame {}

impl StageFrame {
    pub fn name(self, frame_table: &FrameTable) -> Cow<'_, str> {
        match self {
            Self::Frame(frame) => frame_table.name(frame).into(),
            Self::Library(library) => format!("<{}>", frame_table.text(library)).into(),
        }
    }

    pub fn location(self, frame_table: &FrameTable) -> CodeLocation {
        match self {
            Self::Frame(frame) => frame_table.location(frame),
            Self::Library(library) => CodeLocation { library, ..CodeLocation::default() },
        }
    }

    pub fn color(self, frame_table: &FrameTable) -> Color {
        if let Self::Frame(frame) = self { frame_table.get(frame).color } else { Color::LIGHT_GREY }
    }

    /// `is_loose` lets it be a function of another side, which may have moved or have another hash.
    fn is(self, function: &Function, frame_table: &FrameTable, is_loose: bool) -> bool {
        let (location, name) = (self.location(frame_table), self.name(frame_table));
        function.is([&name, frame_table.text(location.file), frame_table.text(location.library)], location.declared_at)
            || is_loose && !is_anonymous(&name) && steady(&name) == steady(&function.name)
            || function.name.contains(PLACEHOLDER) && common_name(&name) == function.name
    }

    /// Equal for the frames of one function.
    fn identity(self, frame_table: &FrameTable) -> impl PartialEq {
        let (location, name) = (
            self.location(frame_table),
            if let Self::Frame(frame) = self { Some(frame_table.get(frame).name) } else { None },
        );
        (name, location.file, location.library, location.declared_at)
    }
}

/// What a stack has become.
#[derive(Clone, Copy)]
pub struct TransformedStack {
    pub stack: StackId,
    /// Whether its leaf is still a call of its own, rather than a part of its caller.
    pub is_call: bool,
}

#[derive(Clone, Copy)]
enum Outcome {
    Becomes(TransformedStack),
    /// Likewise, and whatever it calls is a part of it.
    Ends(TransformedStack),
    /// Left out, though what it calls may not be.
    Outside,
    Dropped,
}

enum Rule<'a> {
    Libraries(&'a [(String, Visibility)]),
    Transform(&'a Transform),
}

struct Stage<'a> {
    rule: Rule<'a>,
    is_loose: bool,
    output: Stacks<StageFrame>,
    /// By the id of a stack in its input.
    fates: Vec<Outcome>,
}

pub struct StackTransformer<'a> {
    stages: Vec<Stage<'a>>,
    frame_table: &'a FrameTable,
}

impl<'a> StackTransformer<'a> {
    pub fn new(scope: &'a Scope, frame_table: &'a FrameTable, is_loose: bool) -> Self {
        let libraries = (!scope.libraries.is_empty()).then_some(Rule::Libraries(&scope.libraries));
        let stage = |rule| {
            let is_focus = matches!(rule, Rule::Transform(Transform::Focus(_)));
            let root = if is_focus {
                Outcome::Outside
            } else {
                Outcome::Becomes(TransformedStack { stack: StackId::EMPTY, is_call: true })
            };
            let function = match rule {
                Rule::Transform(
                    Transform::Focus(function) | Transform::Merge(function) | Transform::Drop(function),
                ) => Some(function),
                Rule::Transform(Transform::CollapseRecursion(function)) => function.as_ref(),
                Rule::Libraries(_) => None,
            };
            let is_here = |function| {
                frame_table.ids().any(|frame_id| StageFrame::Frame(frame_id).is(function, frame_table, false))
            };
            let is_loose = is_loose && !function.is_some_and(is_here);
            Stage { rule, is_loose, output: Stacks::default(), fates: vec![root] }
        };
        Self {
            stages: libraries.into_iter().chain(scope.transforms.iter().map(Rule::Transform)).map(stage).collect(),
            frame_table,
        }
    }

    pub fn is_empty(&self) -> bool {
        self.stages.is_empty()
    }

    /// Takes the stacks of its input in the order of their ids. Returns the step that this adds to its output, if any.
    pub fn add(&mut self, caller: StackId, frame: FrameId) -> Option<(StackId, StageFrame)> {
        self.stages.iter_mut().try_fold((caller, StageFrame::Frame(frame)), |(caller, frame), stage| {
            let known = stage.output.count();
            let fate = stage.decide(stage.fates[caller.index()], frame, self.frame_table);
            stage.fates.push(fate);
            stage.output.steps_from(known).next().map(|(_, caller, frame)| (caller, frame))
        })
    }

    /// None if it is left out.
    pub fn shaped(&self, stack: StackId) -> Option<TransformedStack> {
        self.stages.iter().try_fold(TransformedStack { stack, is_call: true }, |before, stage| {
            match stage.fates[before.stack.index()] {
                Outcome::Becomes(after) | Outcome::Ends(after) => {
                    Some(TransformedStack { is_call: before.is_call && after.is_call, ..after })
                }
                Outcome::Outside | Outcome::Dropped => None,
            }
        })
    }
}

impl Stage<'_> {
    fn decide(&mut self, caller: Outcome, frame: StageFrame, frame_table: &FrameTable) -> Outcome {
        let (is_loose, call) = (self.is_loose, |stack| TransformedStack { stack, is_call: true });
        let is = |function| frame.is(function, frame_table, is_loose);
        let part_of = |stack| TransformedStack { stack, is_call: false };
        let stack = match (caller, &self.rule) {
            (Outcome::Becomes(caller), _) => caller.stack,
            (Outcome::Ends(caller), _) => return Outcome::Ends(part_of(caller.stack)),
            (Outcome::Outside, Rule::Transform(Transform::Focus(function))) if is(function) => StackId::EMPTY,
            _ => return caller,
        };
        match self.rule {
            Rule::Libraries(settings) => {
                let library = frame.location(frame_table).library;
                match settings.iter().find(|(name, _)| name == frame_table.text(library)).map(|setting| setting.1) {
                    Some(Visibility::Hidden)
                        if self.output.split(stack).is_some_and(|(_, last)| last == StageFrame::Library(library)) =>
                    {
                        return Outcome::Becomes(part_of(stack));
                    }
                    Some(Visibility::Hidden) => {
                        return Outcome::Becomes(call(self.output.push(stack, StageFrame::Library(library))));
                    }
                    Some(Visibility::Api) if stack != StackId::EMPTY => {
                        return Outcome::Ends(call(self.output.push(stack, frame)));
                    }
                    _ => {}
                }
            }
            Rule::Transform(Transform::Merge(function)) if is(function) => {
                return Outcome::Becomes(part_of(stack));
            }
            Rule::Transform(Transform::Drop(function)) if is(function) => return Outcome::Dropped,
            Rule::Transform(Transform::CollapseRecursion(only)) if only.as_ref().is_none_or(is) => {
                let earlier = self
                    .output
                    .unwind(stack)
                    .find(|(_, other)| other.identity(frame_table) == frame.identity(frame_table));
                // The frame keeps its own line, so it takes the earlier one's place.
                if let Some((caller, _)) = earlier.and_then(|(earlier, _)| self.output.split(earlier)) {
                    return Outcome::Becomes(call(self.output.push(caller, frame)));
                }
            }
            Rule::Transform(_) => {}
        }
        Outcome::Becomes(call(self.output.push(stack, frame)))
    }
}
