//! From the rows of a stack table to stacks.

use std::rc::Rc;

use api::trace::{Color, Diagnostic, base_name};
use foldhash::HashMap;
use itertools::Itertools;
use json::{Object, Value};
use model::{Activity, Builder, CodeLocation, DiagnosticKind, FrameId, FrameTable, StackId};
use store::InOrder;

use super::{profile::Profile, table::Table};
use crate::frames::{self, ParsedFrame};

// From version 71 on, a row's flags say which of its cells mean anything.
const IS_INLINED: i64 = 1;
const HAS_ADDRESS: i64 = 1 << 1;
const HAS_CATEGORY: i64 = 1 << 2;
const HAS_RESOURCE: i64 = 1 << 2;
const HAS_SOURCE: i64 = 1 << 3;
const HAS_LINE: i64 = 1 << 4;
const HAS_COLUMN: i64 = 1 << 5;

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

#[derive(Default)]
pub struct Tables<'a> {
    strings: Rc<[Value<'a>]>,
    sources: Rc<Table<'a>>,
    stacks: Table<'a>,
    frames: Table<'a>,
    functions: Table<'a>,
    resources: Table<'a>,
    /// Before version 41, each thread has its own.
    libraries: Option<Libraries>,
}

impl<'a> Tables<'a> {
    pub fn new(owner: &Object<'a>, shared: &Self) -> Self {
        let (strings, sources) = (owner.either(&["stringArray", "stringTable"]), owner.get("sources"));
        let [stacks, frames, functions, resources] =
            ["stackTable", "frameTable", "funcTable", "resourceTable"].map(|key| Table::new(owner.get(key)));
        Self {
            strings: if strings.is_there() { strings.items().collect() } else { shared.strings.clone() },
            sources: if sources.is_there() { Rc::new(Table::new(sources)) } else { shared.sources.clone() },
            libraries: Some(owner.get("libs")).filter(|value| value.is_there()).map(libraries),
            stacks,
            frames,
            functions,
            resources,
        }
    }

    pub fn string(&self, index: Value) -> Value<'a> {
        index.index().and_then(|index| self.strings.get(index)).copied().unwrap_or_default()
    }

    /// None for a root. A caller always comes first.
    fn caller(&self, stack: usize) -> Option<usize> {
        match self.stacks.cell("prefixOffset", Some(stack)).index() {
            Some(distance) => stack.checked_sub(distance),
            None => self.stacks.cell("prefix", Some(stack)).index(),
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
            (self.libraries.as_ref().unwrap_or(libraries), self.frames.cell("func", row).index());
        let of_frame = |name, flag| flagged(&self.frames, name, row, flag);
        let of_function = |name, flag| flagged(&self.functions, name, function, flag);
        let name = self.string(if function.is_some() {
            self.functions.cell("name", function)
        } else {
            self.frames.cell("location", row)
        });
        if name.whole().is_empty() {
            return frames::unknown(self.frames.offset, builder);
        }
        let source = self.sources.cell("filename", of_function("source", HAS_SOURCE).index());
        let file =
            self.string(if source.is_there() { source } else { self.functions.cell("fileName", function) }).text();
        let (name, number) = (name.text(), |value: Value| value.index().unwrap_or(0) as u32);
        let mut frame = if function.is_none() {
            self.located(&name, libraries, builder)
        } else {
            let of_resource = self.resources.cell("lib", of_function("resource", HAS_RESOURCE).index());
            let library = of_frame("lib", HAS_ADDRESS)
                .index()
                .or(of_resource.index())
                .and_then(|index| libraries.list.get(index));
            let (path, address) =
                (library.map_or("", |library| &library.path), of_frame("address", HAS_ADDRESS).index());
            let location =
                address.map(|address| frames::in_image(path, address as u64, !name.starts_with("0x"), builder));
            let declared_at =
                (number(of_function("lineNumber", HAS_LINE)), number(of_function("columnNumber", HAS_COLUMN)));
            let flags = self.frames.cell("flags", row).integer();
            let is_inlined =
                flags.map_or(number(self.frames.cell("inlineDepth", row)) > 0, |flags| flags & IS_INLINED != 0);
            let location = CodeLocation { declared_at, is_inlined, ..location.unwrap_or_default() };
            ParsedFrame { name: &name, file: &file, library: base_name(path), location, ..ParsedFrame::default() }
        };
        let offset = format!("{:#x}", frame.location.address);
        if frame.name.is_empty() && frame.location.address > 0 {
            builder.diagnostics.add(&NO_SYMBOLS, Diagnostic::NO_OFFSET, frame.library);
        }
        frame.name = if frame.name.is_empty() && frame.location.address > 0 { &offset } else { frame.name };
        frame.location.line = if frame.file.is_empty() { 0 } else { number(of_frame("line", HAS_LINE)) };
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

fn flagged<'a>(table: &Table<'a>, name: &str, row: Option<usize>, flag: i64) -> Value<'a> {
    let is_meant = table.cell("flags", row).integer().is_none_or(|flags| flags & flag != 0);
    table.cell(name, row.filter(|_| is_meant))
}

/// Tables, and what has been made of them so far.
pub struct Code<'a> {
    pub tables: Rc<Tables<'a>>,
    /// By row, with the category that its callees inherit.
    stacks: Vec<Option<(StackId, Option<usize>)>>,
    frames: HashMap<(Option<usize>, Option<usize>), FrameId>,
}

impl<'a> Code<'a> {
    pub fn new(tables: Rc<Tables<'a>>) -> Self {
        Self { stacks: vec![None; tables.stacks.len], tables, frames: HashMap::default() }
    }

    pub fn stack(&mut self, row: usize, profile: &Profile, libraries: &Libraries, builder: &mut Builder) -> StackId {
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
            let frame = tables.stacks.cell("frame", Some(row)).index();
            category = flagged(&tables.frames, "category", frame, HAS_CATEGORY).index().or(category);
            let make = || tables.frame(frame, profile.category(category), libraries, builder);
            let label = *frames.entry((frame, category)).or_insert_with(make);
            stack = builder.stacks.push(stack, label);
            stacks[row] = Some((stack, category));
        }
        stack
    }
}
