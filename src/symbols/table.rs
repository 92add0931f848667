//! What a binary says of one recorded frame, and a table of such answers. An exported page holds the table in place
//! of the binaries, so it has their names and line numbers but none of their code.

use std::hash::{Hash, Hasher};

use foldhash::HashMap;
use model::{AddressKind, CodeLocation, FrameId, FrameTable, Instruction, ProgramFile, ProgramFiles, TraceFile};
use serde::{Deserialize, Serialize};
use twox_hash::XxHash64;

use crate::{binary::Binary, debug::Origin, names};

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

/// None if the binary lacks the frame's code.
pub(super) fn look_up_address(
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

/// The answers of [`look_up_address`], by a hash of its arguments. Its bytes have no version, since a page holds the
/// viewer that wrote them.
#[derive(Default, Serialize, Deserialize)]
pub struct SymbolTable(std::collections::BTreeMap<u64, Option<Symbolicated>>);

fn key(frame_table: &FrameTable, frame: FrameId, Instruction { binary, folder, address_kind }: Instruction) -> u64 {
    let (location, mut hasher) = (frame_table.location(frame), XxHash64::with_seed(0));
    [frame_table.text(binary), frame_table.text(folder), frame_table.name(frame)].hash(&mut hasher);
    (location.address, location.line, location.is_inlined, address_kind).hash(&mut hasher);
    hasher.finish()
}

impl SymbolTable {
    /// All the tables among the files, as one.
    pub(super) fn of(files: &ProgramFiles) -> Self {
        let tables = files.named(SYMBOL_TABLE_FILE).iter().filter_map(|file| postcard::from_bytes(&file.bytes).ok());
        Self(tables.flat_map(|table: Self| table.0).collect())
    }

    /// None if the table does not know the frame's binary.
    pub(super) fn get(
        &self,
        frame_table: &FrameTable,
        frame: FrameId,
        at: Instruction,
    ) -> Option<&Option<Symbolicated>> {
        if self.0.is_empty() { None } else { self.0.get(&key(frame_table, frame, at)) }
    }

    /// Adds what is known of a source's frames, except those in a binary that `is_included` itself.
    pub fn add(&mut self, source: &TraceFile, is_included: impl Fn(&ProgramFile) -> bool) {
        let (frame_table, earlier, mut binaries) =
            (&source.frame_table, Self::of(&source.program_files), HashMap::default());
        for (.., frame) in source.stacks.steps_from(0) {
            let location = frame_table.location(frame);
            let Some(instruction @ Instruction { binary, folder, address_kind }) = location.instruction else {
                continue;
            };
            let binary = binaries.entry([binary, folder]).or_insert_with(|| {
                let file = source.program_files.binary(frame_table.text(binary), frame_table.text(folder))?;
                Some((Binary::new(&file.bytes)?, is_included(file)))
            });
            let key = key(frame_table, frame, instruction);
            match binary {
                Some((_, true)) => {}
                Some((binary, false)) => {
                    self.0
                        .entry(key)
                        .or_insert_with(|| look_up_address(binary, frame_table.name(frame), location, address_kind));
                }
                None => self.0.extend(earlier.0.get(&key).map(|answer| (key, answer.clone()))),
            }
        }
    }

    /// None if it is empty.
    pub fn to_bytes(&self) -> Option<Vec<u8>> {
        postcard::to_allocvec(self).ok().filter(|_| !self.0.is_empty())
    }
}
