//! From the rows of a stack table to stacks.

use std::rc::Rc;

use api::trace::{Color, Diagnostic, base_name};
use foldhash::HashMap;
use itertools::Itertools;
use json::{Object, Value};
use model::{Activity, Builder, CodeLocation, DiagnosticKind, FrameId, FrameTable, StackId};
use store::InOrder;

use super::{
    contents::{Contents, TableName},
    profile::Profile,
    table::{Column, Table, Values},
};
use crate::frames::{self, ParsedFrame};

// From version 71 on, a row's flags say which of its cells mean anything.
const IS_INLINED: usize = 1;
const HAS_ADDRESS: usize = 1 << 1;
const HAS_CATEGORY: usize = 1 << 2;
const HAS_RESOURCE: usize = 1 << 2;
const HAS_SOURCE: usize = 1 << 3;
const HAS_LINE: usize = 1 << 4;
const HAS_COLUMN: usize = 1 << 5;

pub struct Library {
    path: String,
    /// Where it was loaded, if the profile is Gecko's.
    addresses: std::ops::Range<u64>,
    /// Of the first of those, in its file.
    offset: u64,
}

const NO_SYMBOLS: DiagnosticKind = DiagnosticKind::info(
    "no-symbols",
    "Some frames are only addresses. Drop their programs and libraries here to symbolicate them.",
);

pub struct Libraries {
    list: Vec<Library>,
    by_address: Vec<usize>,
}

pub fn libraries(list: Value) -> Libraries {
    let library = |object: Object| {
        let [start, end, offset] = ["start", "end", "offset"].map(|key| object.get(key).integer().unwrap_or(0) as u64);
        let path = ["path", "name"].into_iter().map(|key| object.get(key).text()).find(|text| !text.is_empty());
        Library { path: path.unwrap_or_default(), addresses: start..end, offset }
    };
    let list: Vec<_> = list.items().map(Value::object).map(library).collect();
    let by_address =
        (0..list.len()).in_order_by(|&a, &b| list[a].addresses.start.cmp(&list[b].addresses.start)).collect_vec();
    Libraries { list, by_address }
}

impl Libraries {
    fn holding(&self, address: u64) -> Option<&Library> {
        let after = self.by_address.partition_point(|&index| self.list[index].addresses.start <= address);
        Some(&self.list[self.by_address[after.checked_sub(1)?]]).filter(|library| library.addresses.contains(&address))
    }
}

pub struct Tables {
    strings: Rc<Values>,
    sources: Rc<Table>,
    stacks: Table,
    frames: Table,
    functions: Table,
    resources: Table,
    /// Before version 41, each thread has its own.
    libraries: Option<Libraries>,
}

impl Tables {
    pub fn new(owner: &mut Contents, shared: Option<&Self>) -> Self {
        let (strings, sources) = (owner.strings.take(), owner.table(TableName::Sources).take());
        Self {
            strings: strings.map(Rc::new).or(shared.map(|shared| shared.strings.clone())).unwrap_or_default(),
            sources: sources.map(Rc::from).or(shared.map(|shared| shared.sources.clone())).unwrap_or_default(),
            libraries: Some(owner.members.object().get("libs")).filter(|value| value.is_there()).map(libraries),
            stacks: owner.take(TableName::Stacks),
            frames: owner.take(TableName::Frames),
            functions: owner.take(TableName::Functions),
            resources: owner.take(TableName::Resources),
        }
    }

    pub fn bytes(&self) -> usize {
        self.strings.bytes() + self.stacks.bytes() + self.frames.bytes() + self.functions.bytes()
    }

    pub fn string(&self, index: Option<usize>) -> Value<'_> {
        index.map(|index| self.strings.at(index)).unwrap_or_default()
    }

    /// None for a root. A caller always comes first.
    fn caller(&self, stack: usize) -> Option<usize> {
        match self.stacks.index(Column::PrefixOffset, stack) {
            Some(distance) => stack.checked_sub(distance),
            None => self.stacks.index(Column::Prefix, stack),
        }
        .filter(|&caller| caller < stack)
    }

    /// Gecko has one string for a frame: a frame, an address, or "name (url:line:column)[source]".
    fn located<'t>(&self, text: &'t str, libraries: &'t Libraries, builder: &mut Builder) -> ParsedFrame<'t> {
        let address = text.strip_prefix("0x").and_then(|digits| u64::from_str_radix(digits, 16).ok());
        if let Some((address, library)) = address.and_then(|address| Some((address, libraries.holding(address)?))) {
            // A library starts before its mapping by as much as the mapping starts into its file.
            let address = (address - library.addresses.start).wrapping_add(library.offset);
            let location = frames::in_image(&library.path, address, false, builder);
            return ParsedFrame { library: base_name(&library.path), location, ..ParsedFrame::default() };
        }
        let bare = text
            .strip_suffix(']')
            .and_then(|rest| rest.rsplit_once('['))
            .filter(|&(_, number)| number.parse::<u32>().is_ok());
        let bare = bare.map_or(text, |(bare, _)| bare);
        let (name, place) = bare.strip_suffix(')').and_then(|rest| rest.rsplit_once(" (")).unwrap_or(("", bare));
        let number =
            |text: &'t str| text.rsplit_once(':').and_then(|(rest, digits)| Some((rest, digits.parse::<u32>().ok()?)));
        match (number(place), place.strip_prefix("in ")) {
            (Some((file, last)), _) if !name.is_empty() || place.contains(":/") && !place.contains(' ') => {
                let (file, declared_at) = number(file).map_or((file, (last, 0)), |(file, line)| (file, (line, last)));
                let name = if name.is_empty() { "(root scope)" } else { name };
                ParsedFrame {
                    name,
                    file,
                    location: CodeLocation { declared_at, ..CodeLocation::default() },
                    ..ParsedFrame::default()
                }
            }
            (_, Some(library)) if !name.is_empty() => ParsedFrame { name, library, ..ParsedFrame::default() },
            _ => ParsedFrame { name: text, ..ParsedFrame::default() },
        }
    }

    fn frame(
        &self,
        row: Option<usize>,
        category: (&str, Option<Color>),
        libraries: &Libraries,
        builder: &mut Builder,
    ) -> FrameId {
        let (libraries, function) =
            (self.libraries.as_ref().unwrap_or(libraries), self.frames.index(Column::Function, row));
        let of_frame = |name, flag| flagged(&self.frames, name, row, flag);
        let of_function = |name, flag| flagged(&self.functions, name, function, flag);
        let name = self.string(if function.is_some() {
            self.functions.index(Column::Name, function)
        } else {
            self.frames.index(Column::Location, row)
        });
        if name.whole().is_empty() {
            return frames::unknown(self.frames.offset, builder);
        }
        let source = self.sources.index(Column::SourceName, of_function(Column::Source, HAS_SOURCE));
        let file = self.string(source.or(self.functions.index(Column::FileName, function))).text();
        let (name, number) = (name.text(), |cell: Option<usize>| cell.unwrap_or(0) as u32);
        let mut frame = if function.is_none() {
            self.located(&name, libraries, builder)
        } else {
            let of_resource = self.resources.index(Column::Library, of_function(Column::Resource, HAS_RESOURCE));
            let library =
                of_frame(Column::Library, HAS_ADDRESS).or(of_resource).and_then(|index| libraries.list.get(index));
            let (path, address) = (library.map_or("", |library| &library.path), of_frame(Column::Address, HAS_ADDRESS));
            let location =
                address.map(|address| frames::in_image(path, address as u64, !name.starts_with("0x"), builder));
            let declared_at = (
                number(of_function(Column::LineNumber, HAS_LINE)),
                number(of_function(Column::CharacterNumber, HAS_COLUMN)),
            );
            let flags = self.frames.index(Column::Flags, row);
            let is_inlined =
                flags.map_or(number(self.frames.index(Column::InlineDepth, row)) > 0, |flags| flags & IS_INLINED != 0);
            let location = CodeLocation { declared_at, is_inlined, ..location.unwrap_or_default() };
            ParsedFrame { name: &name, file: &file, library: base_name(path), location, ..ParsedFrame::default() }
        };
        let offset;
        if frame.name.is_empty() && frame.location.address > 0 {
            builder.diagnostics.add(&NO_SYMBOLS, Diagnostic::NO_OFFSET, frame.library);
            offset = format!("{:#x}", frame.location.address);
            frame.name = &offset;
        }
        frame.location.line = if frame.file.is_empty() { 0 } else { number(of_frame(Column::Line, HAS_LINE)) };
        (frame.category, frame.color) =
            (if category.0 == "Kernel" { FrameTable::KERNEL } else { category.0 }, category.1);
        let label = frame.frame(builder);
        if category.0 == "Idle" {
            [label, builder.frame_table.function_of(label)]
                .into_iter()
                .for_each(|frame_id| builder.frame_table.set_activity(frame_id, Activity::Waiting));
        }
        label
    }
}

fn flagged(table: &Table, column: Column, row: Option<usize>, flag: usize) -> Option<usize> {
    table.index(column, row.filter(|_| table.index(Column::Flags, row).is_none_or(|flags| flags & flag != 0)))
}

/// Tables, and what has been made of them so far.
pub struct Code {
    pub tables: Tables,
    /// By row, with the category that its callees inherit.
    stacks: Vec<Option<(StackId, Option<usize>)>>,
    frames: HashMap<(Option<usize>, Option<usize>), FrameId>,
}

impl Code {
    pub fn new(tables: Tables) -> Self {
        Self { stacks: vec![None; tables.stacks.len], tables, frames: HashMap::default() }
    }

    #[inline(always)]
    pub fn stack(&mut self, row: usize, profile: &Profile, libraries: &Libraries, builder: &mut Builder) -> StackId {
        match self.stacks.get(row) {
            Some(&Some((stack, _))) => stack,
            _ => self.new_stack(row, profile, libraries, builder),
        }
    }

    #[inline(never)]
    fn new_stack(&mut self, row: usize, profile: &Profile, libraries: &Libraries, builder: &mut Builder) -> StackId {
        let Self { tables, stacks, frames } = self;
        if row >= stacks.len() {
            let frame = frames::unknown(tables.stacks.offset, builder);
            return builder.stacks.push(StackId::EMPTY, frame);
        }
        let (mut way, mut next) = (Vec::new(), Some(row));
        while let Some(row) = next.filter(|&row| stacks[row].is_none()) {
            way.push(row);
            next = tables.caller(row);
        }
        let (mut stack, mut category) = next.and_then(|row| stacks[row]).unwrap_or_default();
        for row in way.into_iter().rev() {
            let frame = tables.stacks.index(Column::Frame, row);
            category = flagged(&tables.frames, Column::Category, frame, HAS_CATEGORY).or(category);
            let make = || tables.frame(frame, profile.category(category), libraries, builder);
            let label = *frames.entry((frame, category)).or_insert_with(make);
            stack = builder.stacks.push(stack, label);
            stacks[row] = Some((stack, category));
        }
        stack
    }
}
