//! The texts of a source. An event holds one id for its name, category, colour and place in the code
//! together, and a stack is a list of such ids.

use foldhash::HashMap;
use serde::{Deserialize, Serialize};

use super::{Color, LabelId, StringId, limits::LONGEST_NAME, strings::Strings};
use crate::store::for_each;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Label {
    pub name: StringId,
    pub category: StringId,
    pub color: Color,
    pub effort: Effort,
    pub duty: Duty,
    /// One more than an index into the sites, or zero.
    site: u32,
}

/// What a thread does during a slice, apart from its children, as far as its format tells. `analysis::work` decides from
/// this and from other evidence what counts as work.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Effort {
    Work,
    /// Work that is no step of the program, such as compiling it.
    Overhead,
    /// Work that another thread of the process has handed over, and waits for.
    Delegated,
    /// A step that only awaits other work.
    Waiting,
    /// It is blocked until a device is done.
    Blocked,
    /// No step, but a bracket around some.
    Enclosing,
}

impl Effort {
    /// Profilers of any format find an idle thread in these: V8's, and the loops in which Linux halts a CPU.
    fn of_name(name: &str) -> Self {
        let is_idle = matches!(name, "(idle)" | "default_idle" | "poll_idle" | "cpu_do_idle" | "acpi_idle_do_entry")
            || name.ends_with("_safe_halt")
            || name.starts_with("intel_idle")
            || name.starts_with("mwait_idle");
        if is_idle { Self::Waiting } else { Self::Work }
    }

    #[inline(always)]
    pub fn is_busy(self) -> bool {
        matches!(self, Self::Work | Self::Overhead | Self::Delegated)
    }

    pub(crate) fn is_step(self) -> bool {
        !matches!(self, Self::Overhead | Self::Enclosing)
    }
}

/// What a slice does for a job that runs on accelerators, or on several machines.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Duty {
    Other,
    Compute,
    /// A device moves or fills memory.
    Copy,
    /// A device takes part in an operation of several ranks, which ends on all of them together.
    Collective,
    /// Likewise, with no device.
    HostCollective,
    /// A thread blocks until its device has done what was queued.
    DeviceSync,
}

/// Where in a program a frame or a slice is. What the file does not say is empty or zero.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Site {
    pub file: StringId,
    pub library: StringId,
    /// The line and the column at which the function starts, from 1. They tell apart functions of one name.
    pub declared_at: (u32, u32),
    pub line: u32,
    pub address: u64,
    pub is_inlined: bool,
    /// A bit for each [`super::JavaView`] that leaves the frame out. A recorded stack holds those of all views.
    #[serde(skip)]
    pub hidden_in: u8,
    #[serde(skip)]
    pub instruction: Option<Instruction>,
}

/// Enough to find a frame in a binary, which may be given later.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Instruction {
    /// Its path when the program ran.
    pub binary: StringId,
    /// The recording's own folder among the files that came with it, if it has one.
    pub folder: StringId,
    pub spot: Spot,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Spot {
    /// Unless the frame `is_named`, its name only stands in for the symbol's. If a call is known to start there, that
    /// tells whether a binary is the right one.
    InFile { offset: u64, is_named: bool, is_call: bool },
    /// Likewise, from the address that the binary's start is loaded at.
    InImage { offset: u64, is_named: bool },
    /// From the start of the function of the frame's name, if that is known. The address is the one at run time, and in
    /// a caller the one that it returns to.
    InFunction { offset: Option<u32> },
    /// The site's address is the binary's own.
    Found,
}

impl Spot {
    /// If only the binary can give the frame its name.
    pub(crate) fn nameless_offset(self) -> Option<u64> {
        match self {
            Self::InFile { offset, is_named: false, .. } | Self::InImage { offset, is_named: false } => Some(offset),
            _ => None,
        }
    }
}

/// A deserialized copy can be read, but not added to.
#[derive(Default, Serialize, Deserialize)]
pub struct Labels {
    strings: Strings,
    labels: Vec<Label>,
    sites: Vec<Site>,
    /// For each site, the label of its whole function.
    functions: Vec<LabelId>,
    /// By name. Nearly every name has one label, which this finds without hashing.
    #[serde(skip)]
    first_of_name: Vec<Option<LabelId>>,
    /// The labels that are not the first of their name, or that have a colour or a site from the file.
    #[serde(skip)]
    others: HashMap<(StringId, StringId, Option<Color>, Site), LabelId>,
}

impl Labels {
    /// The category of the frames of an operating system.
    pub(crate) const KERNEL: &str = "kernel";

    #[inline]
    pub(crate) fn find_string(&self, bytes: &[u8]) -> Option<StringId> {
        self.strings.find(bytes)
    }

    /// One that is too long is cut, and is then still [too long](Self::cut_strings), so that cutting it again changes nothing.
    pub(crate) fn intern_string(&mut self, string: &str) -> StringId {
        if string.len() <= LONGEST_NAME {
            return self.strings.intern(string);
        }
        self.strings.intern(&[&string[..string.ceil_char_boundary(LONGEST_NAME)], "…"].concat())
    }

    /// For a text that is kept elsewhere: what is left of it once it is cut like the others.
    pub(crate) fn bounded(&mut self, string: &str) -> &str {
        let id = self.intern_string(string);
        self.text(id)
    }

    pub(super) fn cut_strings(&self) -> impl Iterator<Item = &str> {
        self.strings().filter(|string| string.len() > LONGEST_NAME)
    }

    pub(crate) fn named(&mut self, name: &str, category: &str, color: Option<Color>) -> LabelId {
        let [name, category] = [name, category].map(|text| self.intern_string(text));
        self.intern(name, category, color)
    }

    /// Without a `color`, the name decides it.
    #[inline]
    pub(crate) fn intern(&mut self, name: StringId, category: StringId, color: Option<Color>) -> LabelId {
        match self.first_of_name.get(name.index()) {
            Some(&Some(id)) if color.is_none() && self.get(id).category == category => id,
            _ => self.intern_other(name, category, color, Site::default()),
        }
    }

    pub(crate) fn intern_at(
        &mut self,
        name: StringId,
        category: StringId,
        color: Option<Color>,
        site: Site,
    ) -> LabelId {
        if site == Site::default() {
            self.intern(name, category, color)
        } else {
            self.intern_other(name, category, color, site)
        }
    }

    fn intern_other(&mut self, name: StringId, category: StringId, color: Option<Color>, site: Site) -> LabelId {
        if let Some(&id) = self.others.get(&(name, category, color, site)) {
            return id;
        }
        let whole = Site { line: 0, address: 0, is_inlined: false, hidden_in: 0, instruction: None, ..site };
        let function = (whole != site).then(|| self.intern_at(name, category, color, whole));
        let (id, has_site) = (LabelId::new(self.labels.len()), site != Site::default());
        self.sites.extend(has_site.then_some(site));
        self.functions.extend(has_site.then_some(function.unwrap_or(id)));
        self.labels.push(Label {
            name,
            category,
            color: color.unwrap_or_else(|| Color::of_name(self.text(name))),
            effort: Effort::of_name(self.text(name)),
            duty: Duty::Other,
            site: if has_site { self.sites.len() as u32 } else { 0 },
        });
        self.first_of_name.resize(self.strings.len(), None);
        match &mut self.first_of_name[name.index()] {
            first @ None if color.is_none() && !has_site => *first = Some(id),
            _ => _ = self.others.insert((name, category, color, site), id),
        }
        id
    }

    /// It does not outlast [`Self::absorb`].
    pub(crate) fn set_effort(&mut self, id: LabelId, effort: Effort) {
        self.labels[id.index()].effort = effort;
    }

    /// Nor does this.
    pub(crate) fn set_duty(&mut self, id: LabelId, duty: Duty) {
        self.labels[id.index()].duty = duty;
    }

    /// The label of the whole function that `id` is a place in.
    #[inline]
    pub(crate) fn function_of(&self, id: LabelId) -> LabelId {
        self.functions.get((self.get(id).site as usize).wrapping_sub(1)).copied().unwrap_or(id)
    }

    /// Like `id` in category, colour and effort.
    pub(crate) fn intern_like(&mut self, id: LabelId, name: &str, site: Site) -> LabelId {
        let name = self.intern_string(name);
        let like = self.intern_at(name, self.get(id).category, self.chosen_color(id), site);
        if !self.get(id).effort.is_busy() {
            [like, self.function_of(like)].into_iter().for_each(|it| self.set_effort(it, self.get(id).effort));
        }
        like
    }

    pub(crate) fn chosen_color(&self, id: LabelId) -> Option<Color> {
        Some(self.get(id).color).filter(|&color| color != Color::of_name(self.name(id)))
    }

    /// Adds all of `other`, and returns the ids here of its strings and of its labels.
    pub(super) fn absorb(&mut self, other: &Self) -> (Vec<StringId>, Vec<LabelId>) {
        let (mut strings, mut labels) = (Vec::new(), Vec::new());
        for_each(other.strings(), |string| strings.push(self.intern_string(string)));
        for_each(other.ids(), |id| {
            let (label, site, ours) = (other.get(id), other.site(id), |theirs: StringId| strings[theirs.index()]);
            let site = Site { file: ours(site.file), library: ours(site.library), ..site };
            labels.push(self.intern_at(ours(label.name), ours(label.category), other.chosen_color(id), site));
        });
        (strings, labels)
    }

    /// A copy that cannot be added to.
    pub(super) fn for_reading(&self) -> Self {
        Self {
            strings: self.strings.for_reading(),
            labels: self.labels.clone(),
            sites: self.sites.clone(),
            functions: self.functions.clone(),
            ..Self::default()
        }
    }

    /// With room for each table to double, and for a table of times by name.
    pub(super) fn peak_bytes(&self) -> u64 {
        3 * self.strings.text_bytes() as u64
            + 200 * (self.strings.len().max(self.labels.len()) + self.sites.len()) as u64
    }

    #[inline]
    pub fn get(&self, id: LabelId) -> Label {
        self.labels[id.index()]
    }

    #[inline]
    pub fn text(&self, id: StringId) -> &str {
        self.strings.get(id)
    }

    #[inline]
    pub fn site(&self, id: LabelId) -> Site {
        self.sites.get((self.get(id).site as usize).wrapping_sub(1)).copied().unwrap_or_default()
    }

    pub fn ids(&self) -> impl ExactSizeIterator<Item = LabelId> + use<> {
        (0..self.labels.len()).map(LabelId::new)
    }

    pub fn sites(&self) -> &[Site] {
        &self.sites
    }

    pub fn name(&self, id: LabelId) -> &str {
        self.text(self.get(id).name)
    }

    pub fn is_kernel(&self, id: LabelId) -> bool {
        self.text(self.get(id).category) == Self::KERNEL
    }

    /// Of a stack, leaf first, the frame that says best what it was doing: the innermost one of the program, or else the
    /// innermost that is not the scheduler's or the tracer's own.
    pub(crate) fn telling_frame(&self, frames: impl Iterator<Item = LabelId> + Clone) -> Option<LabelId> {
        let mut named = frames.filter(|&frame| self.name(frame) != "[unknown]");
        let is_plumbing = |name: &str| ["schedule", "trace", "__switch_to"].iter().any(|it| name.contains(it));
        named.clone().find(|&it| !self.is_kernel(it)).or_else(|| named.find(|&it| !is_plumbing(self.name(it))))
    }

    /// In the order of their ids.
    pub fn iter(&self) -> impl Iterator<Item = Label> {
        self.labels.iter().copied()
    }

    /// In the order of their ids.
    pub fn strings(&self) -> impl ExactSizeIterator<Item = &str> {
        (0..self.strings.len()).map(|index| self.text(StringId::new(index)))
    }
}
