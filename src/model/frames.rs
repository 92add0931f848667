//! The texts of a file. An event holds one id for its name, category, colour and place in the code
//! together, and a stack is a list of such ids.

use api::trace::{Color, KERNEL_SYMBOLS, Operation, base_name, is_jit_map};
use foldhash::HashMap;
use serde::{Deserialize, Serialize};
use store::for_each;

use crate::{
    category::Category,
    ids::{FrameId, StringId},
    limits::MAX_NAME_LEN,
    strings::Strings,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Frame {
    pub name: StringId,
    pub category: StringId,
    pub color: Color,
    pub activity: Activity,
    pub gpu_op: GpuOpKind,
    pub operation: Operation,
    /// One more than an index into the locations, or zero.
    location: u32,
}

/// What a thread does during a slice, apart from its children, as far as its format tells. `analysis::work` decides from
/// this and from other evidence what counts as work.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Activity {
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

impl Activity {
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

    pub fn is_step(self) -> bool {
        !matches!(self, Self::Overhead | Self::Enclosing)
    }
}

/// What a slice does for a job that runs on accelerators, or on several machines.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum GpuOpKind {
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

impl GpuOpKind {
    #[inline]
    pub fn is_kernel(self) -> bool {
        matches!(self, Self::Compute | Self::Collective)
    }

    pub fn is_on_device(self) -> bool {
        self.is_kernel() || self == Self::Copy
    }
}

/// Where in a program a frame or a slice is. What the file does not say is empty or zero.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct CodeLocation {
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
    pub address_kind: AddressKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum AddressKind {
    /// Unless the frame `is_named`, its name only stands in for the symbol's. If a call is known to start there, that
    /// tells whether a binary is the right one.
    InFile { offset: u64, is_named: bool, is_call: bool },
    /// Likewise, from the address that the binary's start is loaded at.
    InImage { offset: u64, is_named: bool },
    /// From the start of the function of the frame's name, if that is known. The address is the one at run time, and in
    /// a caller the one that it returns to.
    InFunction { offset: Option<u32> },
    /// It stands for the callers that unwinding this one of the file's stack snapshots gives.
    Callers { snapshot: u32 },
    /// The location's address is the binary's own.
    Found,
}

impl AddressKind {
    /// If only the binary can give the frame its name.
    pub fn nameless_offset(self) -> Option<u64> {
        match self {
            Self::InFile { offset, is_named: false, .. } | Self::InImage { offset, is_named: false } => Some(offset),
            _ => None,
        }
    }
}

/// A deserialized copy can be read, but not added to.
#[derive(Default, Serialize, Deserialize)]
pub struct FrameTable {
    strings: Strings,
    frames: Vec<Frame>,
    locations: Vec<CodeLocation>,
    /// For each location, the frame of its whole function.
    functions: Vec<FrameId>,
    /// By name. Nearly every name has one frame, which this finds without hashing.
    #[serde(skip)]
    first_of_name: Vec<Option<FrameId>>,
    /// The frames that are not the first of their name, or that have a colour or a location from the file.
    #[serde(skip)]
    others: HashMap<(StringId, StringId, Option<Color>, CodeLocation), FrameId>,
}

impl FrameTable {
    /// The category of the frames of an operating system.
    pub const KERNEL: &str = "kernel";

    #[inline]
    pub fn find_string(&self, bytes: &[u8]) -> Option<StringId> {
        self.strings.find(bytes)
    }

    /// One that is too long is cut, and is then still [too long](Self::cut_strings), so that cutting it again changes nothing.
    pub fn intern_string(&mut self, string: &str) -> StringId {
        if string.len() <= MAX_NAME_LEN {
            return self.strings.intern(string);
        }
        self.strings.intern(&[&string[..string.ceil_char_boundary(MAX_NAME_LEN)], "…"].concat())
    }

    /// For a text that is kept elsewhere: what is left of it once it is cut like the others.
    pub fn bounded(&mut self, string: &str) -> &str {
        let id = self.intern_string(string);
        self.text(id)
    }

    pub(super) fn cut_strings(&self) -> impl Iterator<Item = &str> {
        self.strings().filter(|string| string.len() > MAX_NAME_LEN)
    }

    pub fn named(&mut self, name: &str, category: &str, color: Option<Color>) -> FrameId {
        let [name, category] = [name, category].map(|text| self.intern_string(text));
        self.intern(name, category, color)
    }

    pub fn in_category(&mut self, name: &str, category: Category) -> FrameId {
        self.named(name, category.name, Some(category.color))
    }

    /// Without a `color`, the name decides it.
    #[inline]
    pub fn intern(&mut self, name: StringId, category: StringId, color: Option<Color>) -> FrameId {
        match self.first_of_name.get(name.index()) {
            Some(&Some(id)) if color.is_none() && self.get(id).category == category => id,
            _ => self.intern_other(name, category, color, CodeLocation::default()),
        }
    }

    pub fn intern_at(
        &mut self,
        name: StringId,
        category: StringId,
        color: Option<Color>,
        location: CodeLocation,
    ) -> FrameId {
        if location == CodeLocation::default() {
            self.intern(name, category, color)
        } else {
            self.intern_other(name, category, color, location)
        }
    }

    fn intern_other(
        &mut self,
        name: StringId,
        category: StringId,
        color: Option<Color>,
        location: CodeLocation,
    ) -> FrameId {
        if let Some(&id) = self.others.get(&(name, category, color, location)) {
            return id;
        }
        let whole =
            CodeLocation { line: 0, address: 0, is_inlined: false, hidden_in: 0, instruction: None, ..location };
        let function = (whole != location).then(|| self.intern_at(name, category, color, whole));
        let (id, has_location) = (FrameId::new(self.frames.len()), location != CodeLocation::default());
        self.locations.extend(has_location.then_some(location));
        self.functions.extend(has_location.then_some(function.unwrap_or(id)));
        self.frames.push(Frame {
            name,
            category,
            color: color.unwrap_or_else(|| Color::of_name(self.text(name))),
            activity: Activity::of_name(self.text(name)),
            gpu_op: GpuOpKind::Other,
            operation: Operation::Other,
            location: if has_location { self.locations.len() as u32 } else { 0 },
        });
        self.first_of_name.resize(self.strings.len(), None);
        match &mut self.first_of_name[name.index()] {
            first @ None if color.is_none() && !has_location => *first = Some(id),
            _ => _ = self.others.insert((name, category, color, location), id),
        }
        id
    }

    pub fn set_activity(&mut self, id: FrameId, activity: Activity) {
        self.frames[id.index()].activity = activity;
    }

    pub fn set_gpu_op(&mut self, id: FrameId, gpu_op: GpuOpKind) {
        self.frames[id.index()].gpu_op = gpu_op;
    }

    pub fn set_operation(&mut self, id: FrameId, operation: Operation) {
        self.frames[id.index()].operation = operation;
    }

    /// The frame of the whole function that `id` is a place in.
    #[inline]
    pub fn function_of(&self, id: FrameId) -> FrameId {
        self.functions.get((self.get(id).location as usize).wrapping_sub(1)).copied().unwrap_or(id)
    }

    /// Like `id` in category, colour and activity.
    pub fn intern_like(&mut self, id: FrameId, name: &str, location: CodeLocation) -> FrameId {
        let name = self.intern_string(name);
        let like = self.intern_at(name, self.get(id).category, self.chosen_color(id), location);
        if !self.get(id).activity.is_busy() {
            [like, self.function_of(like)]
                .into_iter()
                .for_each(|frame_id| self.set_activity(frame_id, self.get(id).activity));
        }
        like
    }

    /// The frame of a line of the function that `id` is in.
    pub fn at_line(&mut self, id: FrameId, line: u32) -> FrameId {
        let frame = self.get(id);
        self.intern_at(frame.name, frame.category, None, CodeLocation { line, ..self.location(id) })
    }

    /// A place that only a binary can name. `offset` is in its file or, for a list of symbols, the address.
    pub fn unnamed(&mut self, binary: StringId, offset: u64) -> FrameId {
        let (category, library) = match base_name(self.text(binary)) {
            KERNEL_SYMBOLS => (Self::KERNEL, Self::KERNEL.to_owned()),
            name if is_jit_map(name) => ("", "[JIT]".into()),
            name => ("", name.into()),
        };
        let [name, category, library] = ["[unknown]", category, &library].map(|text| self.intern_string(text));
        let address_kind = AddressKind::InFile { offset, is_named: false, is_call: false };
        let instruction = Some(Instruction { binary, folder: StringId::EMPTY, address_kind });
        self.intern_at(
            name,
            category,
            None,
            CodeLocation { library, address: offset, instruction, ..CodeLocation::default() },
        )
    }

    /// Changes a frame wherever it is used. It must have a location.
    pub fn relocate(&mut self, id: FrameId, name: StringId, location: CodeLocation) {
        let (old, color) = (self.get(id), self.chosen_color(id));
        self.others.remove(&(old.name, old.category, color, self.location(id)));
        self.others.entry((name, old.category, color, location)).or_insert(id);
        self.frames[id.index()] =
            Frame { name, color: color.unwrap_or_else(|| Color::of_name(self.text(name))), ..old };
        self.locations[old.location as usize - 1] = location;
    }

    pub fn chosen_color(&self, id: FrameId) -> Option<Color> {
        Some(self.get(id).color).filter(|&color| color != Color::of_name(self.name(id)))
    }

    /// Merging interns each frame again, so it keeps nothing that was set later, nor what a copy lacks.
    pub(super) fn can_be_merged(&self) -> bool {
        let is_as_interned = |frame: Frame| {
            (frame.activity, frame.gpu_op, frame.operation)
                == (Activity::of_name(self.text(frame.name)), GpuOpKind::Other, Operation::Other)
        };
        self.iter().all(is_as_interned)
            && self.locations.iter().all(|location| location.hidden_in == 0 && location.instruction.is_none())
    }

    /// Adds all of `other`, and returns the ids here of its strings and of its frames.
    pub(super) fn merge(&mut self, other: &Self) -> (Vec<StringId>, Vec<FrameId>) {
        let (mut strings, mut frames) = (Vec::new(), Vec::new());
        for_each(other.strings(), |string| strings.push(self.intern_string(string)));
        for_each(other.ids(), |id| {
            let (frame, location, ours) =
                (other.get(id), other.location(id), |theirs: StringId| strings[theirs.index()]);
            let location = CodeLocation { file: ours(location.file), library: ours(location.library), ..location };
            frames.push(self.intern_at(ours(frame.name), ours(frame.category), other.chosen_color(id), location));
        });
        (strings, frames)
    }

    /// A copy that cannot be added to.
    pub(super) fn for_reading(&self) -> Self {
        Self {
            strings: self.strings.for_reading(),
            frames: self.frames.clone(),
            locations: self.locations.clone(),
            functions: self.functions.clone(),
            ..Self::default()
        }
    }

    /// With room for each table to double, and for a table of times by name.
    pub(super) fn peak_bytes(&self) -> u64 {
        3 * self.strings.text_bytes() as u64
            + 200 * (self.strings.len().max(self.frames.len()) + self.locations.len()) as u64
    }

    #[inline]
    pub fn get(&self, id: FrameId) -> Frame {
        self.frames[id.index()]
    }

    #[inline]
    pub fn text(&self, id: StringId) -> &str {
        self.strings.get(id)
    }

    #[inline]
    pub fn location(&self, id: FrameId) -> CodeLocation {
        self.locations.get((self.get(id).location as usize).wrapping_sub(1)).copied().unwrap_or_default()
    }

    pub fn ids(&self) -> impl ExactSizeIterator<Item = FrameId> + use<> {
        (0..self.frames.len()).map(FrameId::new)
    }

    pub fn locations(&self) -> &[CodeLocation] {
        &self.locations
    }

    pub fn name(&self, id: FrameId) -> &str {
        self.text(self.get(id).name)
    }

    pub fn is_kernel(&self, id: FrameId) -> bool {
        self.text(self.get(id).category) == Self::KERNEL
    }

    /// Of a stack, leaf first, the frame that says best what it was doing: the innermost one of the program, or else the
    /// innermost that is not the scheduler's or the tracer's own.
    pub fn representative_frame(&self, frames: impl Iterator<Item = FrameId> + Clone) -> Option<FrameId> {
        let mut named = frames.filter(|&frame| self.name(frame) != "[unknown]");
        let is_plumbing = |name: &str| ["schedule", "trace", "__switch_to"].iter().any(|word| name.contains(word));
        named
            .clone()
            .find(|&frame_id| !self.is_kernel(frame_id))
            .or_else(|| named.find(|&frame_id| !is_plumbing(self.name(frame_id))))
    }

    /// In the order of their ids.
    pub fn iter(&self) -> impl Iterator<Item = Frame> {
        self.frames.iter().copied()
    }

    /// In the order of their ids.
    pub fn strings(&self) -> impl ExactSizeIterator<Item = &str> {
        (0..self.strings.len()).map(|index| self.text(StringId::new(index)))
    }
}
