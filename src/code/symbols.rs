//! What a binary says of one recorded frame, and a table of such answers. An exported page holds the table in place
//! of the binaries, so it has their names and line numbers but none of their code.

use std::hash::{Hash, Hasher};

use foldhash::HashMap;
use serde::{Deserialize, Serialize};
use twox_hash::XxHash64;

use super::{Binary, Origin, names};
use crate::model::{File, Files, Instruction, LabelId, Labels, Site, Source, Spot};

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
pub(super) fn symbolicate(binary: &Binary, name: &str, site: Site, spot: Spot) -> Option<Symbolicated> {
    let fits = |address: u64, is_named: bool| {
        let is_other = |symbol: String| is_named && !site.is_inlined && names::stem(&symbol) != names::stem(name);
        binary.function_at(address).is_some_and(|function| !function.name().is_some_and(is_other))
    };
    let address = match spot {
        Spot::InFile { offset, is_named, .. } => binary.address_at(offset).filter(|&address| fits(address, is_named)),
        Spot::InImage { offset, is_named } => {
            binary.address_at(0).map(|start| start.wrapping_add(offset)).filter(|&address| fits(address, is_named))
        }
        Spot::InFunction { offset } => binary.address_in(name, site.address, offset),
        Spot::Found => Some(site.address),
    }?;
    Some(Symbolicated {
        leaf: describe(binary, address, site),
        caller: matches!(spot, Spot::InFunction { .. }).then(|| describe(binary, address.saturating_sub(1), site)),
        is_call: matches!(spot, Spot::InFile { is_call: true, .. }).then(|| binary.is_call(address)).flatten(),
    })
}

fn describe(binary: &Binary, address: u64, site: Site) -> Address {
    let function = binary.function_at(address);
    let symbol = function.as_ref().and_then(|function| function.symbol).filter(|_| !site.is_inlined);
    let function_start = function.as_ref().map_or(address, |function| function.addresses.start);
    let debug = if symbol.is_some() && site.line == 0 { binary.debug() } else { None };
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

/// The answers of [`symbolicate`], by a hash of its arguments. Its bytes have no version, since a page holds the
/// viewer that wrote them.
#[derive(Default, Serialize, Deserialize)]
pub struct SymbolTable(std::collections::BTreeMap<u64, Option<Symbolicated>>);

fn key(labels: &Labels, frame: LabelId, Instruction { binary, folder, spot }: Instruction) -> u64 {
    let (site, mut hasher) = (labels.site(frame), XxHash64::with_seed(0));
    [labels.text(binary), labels.text(folder), labels.name(frame)].hash(&mut hasher);
    (site.address, site.line, site.is_inlined, spot).hash(&mut hasher);
    hasher.finish()
}

impl SymbolTable {
    /// All the tables among the files, as one.
    pub(super) fn of(files: &Files) -> Self {
        let tables = files.named(SYMBOL_TABLE_FILE).iter().filter_map(|file| postcard::from_bytes(&file.bytes).ok());
        Self(tables.flat_map(|table: Self| table.0).collect())
    }

    /// None if the table does not know the frame's binary.
    pub(super) fn get(&self, labels: &Labels, frame: LabelId, at: Instruction) -> Option<&Option<Symbolicated>> {
        if self.0.is_empty() { None } else { self.0.get(&key(labels, frame, at)) }
    }

    /// Adds what is known of a source's frames, except those in a binary that `is_included` itself.
    pub fn add(&mut self, source: &Source, is_included: impl Fn(&File) -> bool) {
        let (labels, earlier, mut binaries) = (&source.labels, Self::of(&source.files), HashMap::default());
        for (.., frame) in source.stacks.steps_from(0) {
            let site = labels.site(frame);
            let Some(instruction @ Instruction { binary, folder, spot }) = site.instruction else { continue };
            let binary = binaries.entry([binary, folder]).or_insert_with(|| {
                let file = source.files.binary(labels.text(binary), labels.text(folder))?;
                Some((Binary::new(&file.bytes)?, is_included(file)))
            });
            let key = key(labels, frame, instruction);
            match binary {
                Some((_, true)) => {}
                Some((binary, false)) => {
                    self.0.entry(key).or_insert_with(|| symbolicate(binary, labels.name(frame), site, spot));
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
