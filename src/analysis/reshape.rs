//! Library visibility and transforms. Each is a stage that maps one tree of stacks to another, a step at a time,
//! so it costs by the distinct stack and not by the event.

use std::borrow::Cow;

use super::{
    compare::{PLACEHOLDER, common_name, is_anonymous, steady},
    lens::{Function, Lens, Transform, Visibility},
};
use crate::model::{Color, LabelId, Labels, Site, StackId, Stacks, StringId};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Frame {
    Label(LabelId),
    /// It stands for a run of frames in this hidden library.
    Library(StringId),
}

impl Frame {
    pub fn name(self, labels: &Labels) -> Cow<'_, str> {
        match self {
            Self::Label(label) => labels.name(label).into(),
            Self::Library(library) => format!("<{}>", labels.text(library)).into(),
        }
    }

    pub fn site(self, labels: &Labels) -> Site {
        match self {
            Self::Label(label) => labels.site(label),
            Self::Library(library) => Site { library, ..Site::default() },
        }
    }

    pub fn color(self, labels: &Labels) -> Color {
        if let Self::Label(label) = self { labels.get(label).color } else { Color::LIGHT_GREY }
    }

    /// `is_loose` lets it be a function of another side, which may have moved or have another hash.
    fn is(self, function: &Function, labels: &Labels, is_loose: bool) -> bool {
        let (site, name) = (self.site(labels), self.name(labels));
        function.is([&name, labels.text(site.file), labels.text(site.library)], site.declared_at)
            || is_loose && !is_anonymous(&name) && steady(&name) == steady(&function.name)
            || function.name.contains(PLACEHOLDER) && common_name(&name) == function.name
    }

    /// Equal for the frames of one function.
    fn identity(self, labels: &Labels) -> impl PartialEq {
        let (site, name) =
            (self.site(labels), if let Self::Label(label) = self { Some(labels.get(label).name) } else { None });
        (name, site.file, site.library, site.declared_at)
    }
}

/// What a stack has become.
#[derive(Clone, Copy)]
pub struct Shaped {
    pub stack: StackId,
    /// Whether its leaf is still a call of its own, rather than a part of its caller.
    pub is_call: bool,
}

#[derive(Clone, Copy)]
enum Fate {
    Becomes(Shaped),
    /// Likewise, and whatever it calls is a part of it.
    Ends(Shaped),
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
    output: Stacks<Frame>,
    /// By the id of a stack in its input.
    fates: Vec<Fate>,
}

pub struct Reshaper<'a> {
    stages: Vec<Stage<'a>>,
    labels: &'a Labels,
}

impl<'a> Reshaper<'a> {
    pub fn new(lens: &'a Lens, labels: &'a Labels, is_loose: bool) -> Self {
        let libraries = (!lens.libraries.is_empty()).then_some(Rule::Libraries(&lens.libraries));
        let stage = |rule| {
            let is_focus = matches!(rule, Rule::Transform(Transform::Focus(_)));
            let root =
                if is_focus { Fate::Outside } else { Fate::Becomes(Shaped { stack: StackId::EMPTY, is_call: true }) };
            let function = match rule {
                Rule::Transform(Transform::Focus(it) | Transform::Merge(it) | Transform::Drop(it)) => Some(it),
                Rule::Transform(Transform::CollapseRecursion(it)) => it.as_ref(),
                Rule::Libraries(_) => None,
            };
            let is_here = |function| labels.ids().any(|it| Frame::Label(it).is(function, labels, false));
            let is_loose = is_loose && !function.is_some_and(is_here);
            Stage { rule, is_loose, output: Stacks::default(), fates: vec![root] }
        };
        Self {
            stages: libraries.into_iter().chain(lens.transforms.iter().map(Rule::Transform)).map(stage).collect(),
            labels,
        }
    }

    /// Takes the stacks of its input in the order of their ids. Returns the step that this adds to its output, if any.
    pub fn add(&mut self, caller: StackId, label: LabelId) -> Option<(StackId, Frame)> {
        self.stages.iter_mut().try_fold((caller, Frame::Label(label)), |(caller, frame), stage| {
            let known = stage.output.count();
            let fate = stage.decide(stage.fates[caller.index()], frame, self.labels);
            stage.fates.push(fate);
            stage.output.steps_from(known).next().map(|(_, caller, frame)| (caller, frame))
        })
    }

    /// None if it is left out.
    pub fn shaped(&self, stack: StackId) -> Option<Shaped> {
        self.stages.iter().try_fold(Shaped { stack, is_call: true }, |before, stage| {
            match stage.fates[before.stack.index()] {
                Fate::Becomes(after) | Fate::Ends(after) => {
                    Some(Shaped { is_call: before.is_call && after.is_call, ..after })
                }
                Fate::Outside | Fate::Dropped => None,
            }
        })
    }
}

impl Stage<'_> {
    fn decide(&mut self, caller: Fate, frame: Frame, labels: &Labels) -> Fate {
        let (is_loose, call) = (self.is_loose, |stack| Shaped { stack, is_call: true });
        let is = |function| frame.is(function, labels, is_loose);
        let part_of = |stack| Shaped { stack, is_call: false };
        let stack = match (caller, &self.rule) {
            (Fate::Becomes(caller), _) => caller.stack,
            (Fate::Ends(caller), _) => return Fate::Ends(part_of(caller.stack)),
            (Fate::Outside, Rule::Transform(Transform::Focus(function))) if is(function) => StackId::EMPTY,
            _ => return caller,
        };
        match self.rule {
            Rule::Libraries(settings) => {
                let library = frame.site(labels).library;
                match settings.iter().find(|(name, _)| name == labels.text(library)).map(|setting| setting.1) {
                    Some(Visibility::Hidden)
                        if self.output.split(stack).is_some_and(|it| it.1 == Frame::Library(library)) =>
                    {
                        return Fate::Becomes(part_of(stack));
                    }
                    Some(Visibility::Hidden) => {
                        return Fate::Becomes(call(self.output.push(stack, Frame::Library(library))));
                    }
                    Some(Visibility::Api) if stack != StackId::EMPTY => {
                        return Fate::Ends(call(self.output.push(stack, frame)));
                    }
                    _ => {}
                }
            }
            Rule::Transform(Transform::Merge(function)) if is(function) => {
                return Fate::Becomes(part_of(stack));
            }
            Rule::Transform(Transform::Drop(function)) if is(function) => return Fate::Dropped,
            Rule::Transform(Transform::CollapseRecursion(only)) if only.as_ref().is_none_or(is) => {
                let earlier =
                    self.output.unwind(stack).find(|(_, other)| other.identity(labels) == frame.identity(labels));
                // The frame keeps its own line, so it takes the earlier one's place.
                if let Some((caller, _)) = earlier.and_then(|(earlier, _)| self.output.split(earlier)) {
                    return Fate::Becomes(call(self.output.push(caller, frame)));
                }
            }
            Rule::Transform(_) => {}
        }
        Fate::Becomes(call(self.output.push(stack, frame)))
    }
}
