//! How the stacks of samples are shown, where that is not as they were recorded.

use serde::{Deserialize, Serialize};

use super::{Content, LabelId, Labels, Notes, Source, StackId, Stacks, chart::Charter};

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Presentation {
    pub names: NameForm,
    /// Whether inlined functions are frames. None leaves it as the recording has it.
    pub has_inlined: Option<bool>,
    pub java: JavaView,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum NameForm {
    #[default]
    Long,
    /// Without parameters.
    Short,
    Mangled,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum JavaView {
    /// Java's stacks, and one frame for the JVM's own work.
    #[default]
    User,
    /// Java's stacks where there are any, and else the native ones.
    Expert,
    Machine,
}

impl JavaView {
    pub const fn bit(self) -> u8 {
        1 << self as u8
    }
}

pub struct Rendition {
    pub presentation: Presentation,
    pub stacks: Stacks,
    /// By the id of a recorded stack.
    pub of_recorded: Vec<StackId>,
    /// By label: it is of a recorded stack or an earlier rendition, and not of this one.
    pub superseded: Vec<bool>,
}

impl Source {
    /// Those that are summed and drawn.
    pub fn shown_stacks(&self) -> &Stacks {
        self.rendition.as_ref().map_or(&self.stacks, |it| &it.stacks)
    }

    /// What a recorded stack is among [`Self::shown_stacks`].
    #[inline(always)]
    pub fn shown(&self, recorded: StackId) -> StackId {
        self.rendition.as_ref().map_or(recorded, |it| it.of_recorded[recorded.index()])
    }

    pub fn is_superseded(&self, label: LabelId) -> bool {
        self.rendition.as_ref().is_some_and(|it| it.superseded[label.index()])
    }

    /// `render` is given the labels, the recorded stacks and the rendition so far.
    pub(crate) fn show_anew(
        &mut self,
        render: impl FnOnce(&mut Labels, &Stacks, Option<Rendition>, &mut Notes) -> Rendition,
    ) {
        let mut notes = Notes(std::mem::take(&mut self.notes));
        self.rendition = Some(render(&mut self.labels, &self.stacks, self.rendition.take(), &mut notes));
        let mut charter = Charter::new(&self.stacks, self.rendition.as_ref(), &self.labels, &mut notes);
        for track in &mut self.tracks {
            if let Content::Samples(samples) = &mut track.content
                && samples.is_timed
            {
                charter.draw(samples, &self.metrics, &mut notes);
            }
        }
        self.notes = notes.to_sorted();
    }
}
