//! What a binary says of one recorded frame, and a table of such answers. An exported page holds the table in place
//! of the binaries, so it has their names and line numbers but none of their code.

use std::{
    collections::BTreeMap,
    hash::{Hash, Hasher},
};

use api::trace::{Interval, KERNEL_SYMBOLS, is_binary};
use foldhash::HashMap;
use model::{
    AddressKind, CodeLocation, FrameId, FrameTable, Instruction, ProgramFile, ProgramFiles, StackSnapshots, StringId,
    TraceFile,
};
use serde::{Deserialize, Serialize};
use twox_hash::XxHash64;

use crate::{
    binary::Binary,
    debug::Origin,
    find::{Finder, FoundFiles},
    list::SymbolList,
    names,
    source_maps::Original,
    text_of,
    unwind::Unwinder,
};

/// The base name of a file that holds a [`SymbolTable`].
pub const SYMBOL_TABLE_FILE: &str = "spanloom.symbols";

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Symbolicated {
    pub leaf: Address,
    /// The call, if the recorded address is the one that it returns to.
    pub caller: Option<Address>,
    /// Whether a call is there, if the recording says that one must be.
    pub is_call: Option<bool>,
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Address {
    /// The binary's own.
    pub address: u64,
    /// None for code between symbols, and for a frame that the recording says is inlined.
    pub symbol: Option<Vec<u8>>,
    pub function_start: u64,
    pub is_stub: bool,
    /// None if the recording has a line itself, or the binary has none.
    pub lines: Option<Lines>,
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Lines {
    /// Of the function's first instruction.
    pub entry: Origin,
    /// Of this instruction, the outermost first.
    pub origins: Vec<Origin>,
}

/// What names the addresses of one binary.
pub(super) enum Symbols<'a> {
    Elf(Box<Binary<'a>>),
    List(SymbolList),
}

impl<'a> Symbols<'a> {
    pub fn new(found: FoundFiles<'a>, path: &str, files: &ProgramFiles) -> Option<Self> {
        let bytes = &found.main?.bytes;
        Some(match path {
            _ if is_binary(bytes) => Self::Elf(found.binary()?.into()),
            KERNEL_SYMBOLS => Self::List(SymbolList::of_kernel(&text_of(bytes), files.kernel_symbol.as_ref())),
            _ => Self::List(SymbolList::of_jit(&text_of(bytes))),
        })
    }

    pub fn look_up(&self, frame_table: &FrameTable, frame: FrameId, address_kind: AddressKind) -> Option<Symbolicated> {
        match self {
            Self::Elf(binary) => {
                look_up_address(binary, frame_table.name(frame), frame_table.location(frame), address_kind)
            }
            Self::List(list) => list.look_up(address_kind.nameless_offset()?),
        }
    }
}

/// None if the binary lacks the frame's code.
fn look_up_address(
    binary: &Binary,
    name: &str,
    location: CodeLocation,
    address_kind: AddressKind,
) -> Option<Symbolicated> {
    let fits = |address: u64, is_named: bool| {
        let is_other = |symbol: String| is_named && !location.is_inlined && names::stem(&symbol) != names::stem(name);
        binary.function_at(address).is_some_and(|function| !function.name().is_some_and(is_other))
    };
    let address = match address_kind {
        AddressKind::InFile { offset, is_named, .. } => {
            binary.address_at(offset).filter(|&address| fits(address, is_named))
        }
        AddressKind::InImage { offset, is_named } => {
            binary.address_at(0).map(|start| start.wrapping_add(offset)).filter(|&address| fits(address, is_named))
        }
        AddressKind::InFunction { offset } => binary.address_in(name, location.address, offset),
        AddressKind::Found => Some(location.address),
        AddressKind::Callers { .. } => None,
    }?;
    Some(Symbolicated {
        leaf: describe(binary, address, location),
        caller: matches!(address_kind, AddressKind::InFunction { .. })
            .then(|| describe(binary, address.saturating_sub(1), location)),
        is_call: matches!(address_kind, AddressKind::InFile { is_call: true, .. })
            .then(|| binary.is_call(address))
            .flatten(),
    })
}

fn describe(binary: &Binary, address: u64, location: CodeLocation) -> Address {
    let function = binary.function_at(address);
    let symbol = function.as_ref().and_then(|function| function.symbol).filter(|_| !location.is_inlined);
    let function_start = function.as_ref().map_or(address, |function| function.addresses.start);
    let debug = if symbol.is_some() && location.line == 0 { binary.debug() } else { None };
    Address {
        address,
        symbol: symbol.map(Vec::from),
        function_start,
        is_stub: function.is_some_and(|function| function.is_stub),
        lines: debug.map(|debug| Lines {
            entry: debug.origins(function_start).into_iter().next().unwrap_or_default(),
            origins: debug.origins(address),
        }),
    }
}

/// The answers of binaries and source maps, by a hash of each question. Its bytes have no version, since a page holds the
/// viewer that wrote them.
#[derive(Default, Serialize, Deserialize)]
pub struct SymbolTable {
    places: BTreeMap<u64, Option<Symbolicated>>,
    callers: BTreeMap<u64, Vec<(u32, u64)>>,
    originals: BTreeMap<u64, Original>,
}

fn hash(value: impl Hash) -> u64 {
    let mut hasher = XxHash64::with_seed(0);
    value.hash(&mut hasher);
    hasher.finish()
}

/// Two builds of a binary often have one path, so `span`, the time of the recording, tells them apart.
fn key(
    span: Interval,
    frame_table: &FrameTable,
    frame: FrameId,
    Instruction { binary, folder, address_kind }: Instruction,
) -> u64 {
    let (location, texts) =
        (frame_table.location(frame), [frame_table.text(binary), frame_table.text(folder), frame_table.name(frame)]);
    hash((span.start, span.end, texts, location.address, location.line, location.is_inlined, address_kind))
}

fn script_key(file: &TraceFile, name: StringId, location: CodeLocation) -> u64 {
    let texts = [name, location.file].map(|text| file.frame_table.text(text));
    hash((file.span.start, file.span.end, texts, location.declared_at, location.line))
}

fn snapshot_key(snapshots: &StackSnapshots, snapshot: u32) -> u64 {
    hash((snapshot, snapshots.list[snapshot as usize].registers))
}

impl SymbolTable {
    /// All the tables among the files, as one.
    pub(super) fn of(files: &ProgramFiles) -> Self {
        let mut all = Self::default();
        for table in
            files.named(SYMBOL_TABLE_FILE).iter().filter_map(|file| postcard::from_bytes::<Self>(&file.bytes).ok())
        {
            all.places.extend(table.places);
            all.callers.extend(table.callers);
            all.originals.extend(table.originals);
        }
        all
    }

    /// None if the table does not know the frame's binary.
    pub(super) fn get(
        &self,
        span: Interval,
        frame_table: &FrameTable,
        frame: FrameId,
        at: Instruction,
    ) -> Option<&Option<Symbolicated>> {
        if self.places.is_empty() { None } else { self.places.get(&key(span, frame_table, frame, at)) }
    }

    pub(super) fn has_callers(&self) -> bool {
        !self.callers.is_empty()
    }

    /// The table may have been made with other binaries than those that unwinding has `found` its callers with.
    pub(super) fn longer_callers(
        &self,
        found: Vec<(u32, u64)>,
        snapshots: &StackSnapshots,
        snapshot: u32,
    ) -> Vec<(u32, u64)> {
        self.callers
            .get(&snapshot_key(snapshots, snapshot))
            .filter(|known| known.len() >= found.len())
            .cloned()
            .unwrap_or(found)
    }

    pub(super) fn original(&self, file: &TraceFile, frame: FrameId) -> Option<&Original> {
        self.originals.get(&script_key(file, file.frame_table.get(frame).name, file.frame_table.location(frame)))
    }

    /// Adds what is known of a source's frames, except those in a binary that `is_included` itself.
    pub fn add(&mut self, source: &TraceFile, is_included: impl Fn(&ProgramFile) -> bool) {
        let TraceFile { frame_table, program_files: files, metadata, .. } = source;
        let (earlier, finder, mut binaries) = (Self::of(files), Finder::new(files), HashMap::default());
        let mut unwinder = Unwinder::new(&metadata.stack_snapshots, &finder);
        for frame in frame_table.ids() {
            let Some(instruction @ Instruction { binary, folder, address_kind }) =
                frame_table.location(frame).instruction
            else {
                continue;
            };
            if let AddressKind::Callers { snapshot } = address_kind {
                let found = unwinder.callers(snapshot, frame_table);
                let callers = earlier.longer_callers(found, &metadata.stack_snapshots, snapshot);
                self.callers.extend(
                    (!callers.is_empty()).then(|| (snapshot_key(&metadata.stack_snapshots, snapshot), callers)),
                );
            } else if address_kind != AddressKind::Found {
                let symbols = binaries.entry([binary, folder]).or_insert_with(|| {
                    let found = finder.find(frame_table.text(binary), frame_table.text(folder));
                    Some((Symbols::new(found, frame_table.text(binary), files)?, is_included(found.main?)))
                });
                let key = key(source.span, frame_table, frame, instruction);
                match symbols {
                    Some((_, true)) => {}
                    Some((symbols, false)) => {
                        _ = self.places.entry(key).or_insert_with(|| symbols.look_up(frame_table, frame, address_kind))
                    }
                    None => self.places.extend(earlier.places.get(&key).map(|answer| (key, answer.clone()))),
                }
            }
        }
        let original =
            |&(frame, name, location)| (script_key(source, name, location), Original::of(frame_table, frame));
        self.originals.extend(metadata.source_maps.generated.iter().map(original));
    }

    /// None if it is empty.
    pub fn to_bytes(&self) -> Option<Vec<u8>> {
        postcard::to_allocvec(self).ok().filter(|_| self.places.len() + self.callers.len() + self.originals.len() > 0)
    }
}
