//! Symbols as text, for code that has no binary: the kernel's kallsyms, and a JIT compiler's perf-PID.map.

use std::collections::BTreeMap;

use itertools::Itertools;

use crate::table::{Address, Symbolicated};

/// kallsyms has no sizes, and no function is larger.
const MAX_KERNEL_FUNCTION: u64 = 1 << 20;

pub(super) struct SymbolList {
    /// By their starts, each with its end and its name.
    symbols: BTreeMap<u64, (u64, String)>,
    /// What a recorded address must be moved by, if the list is from another boot.
    shift: u64,
}

fn hexadecimal(word: &str) -> Option<u64> {
    u64::from_str_radix(word.trim_start_matches("0x"), 16).ok()
}

impl SymbolList {
    /// Each line has an address, a type, a name and perhaps a module. `known` is a symbol and its recorded address.
    pub fn of_kernel(text: &str, known: Option<&(String, u64)>) -> Self {
        let parse = |line| {
            let (address, kind, name) = str::split_whitespace(line).next_tuple()?;
            Some((hexadecimal(address).filter(|&address| address > 0)?, kind, name))
        };
        let shift = known.filter(|(_, recorded)| *recorded > 0).and_then(|(symbol, recorded)| {
            text.lines()
                .filter_map(parse)
                .find(|(.., name)| name == symbol)
                .map(|(address, ..)| address.wrapping_sub(*recorded))
        });
        // Modules move by themselves from boot to boot.
        let lines =
            text.lines().filter(|line| shift.unwrap_or(0) == 0 || !line.trim_end().ends_with(']')).filter_map(parse);
        let functions = lines.filter(|(_, kind, _)| matches!(*kind, "t" | "T" | "w" | "W"));
        let symbols =
            functions.map(|(start, _, name)| (start, (start.saturating_add(MAX_KERNEL_FUNCTION), name.into())));
        Self { symbols: symbols.collect(), shift: shift.unwrap_or(0) }
    }

    /// Each line has an address, a size and a name. Code that was freed is replaced by later lines.
    pub fn of_jit(text: &str) -> Self {
        let mut symbols = BTreeMap::<u64, (u64, String)>::new();
        for (start, size, name) in text.lines().filter_map(|line| line.splitn(3, ' ').next_tuple()) {
            let Some((start, size)) = hexadecimal(start).zip(hexadecimal(size)) else { continue };
            let end = start.saturating_add(size);
            symbols.extract_if(start..end, |_, _| true).for_each(drop);
            symbols.insert(start, (end, name.into()));
        }
        Self { symbols, shift: 0 }
    }

    pub fn is_from_other_boot(&self) -> bool {
        self.shift != 0
    }

    pub fn look_up(&self, address: u64) -> Option<Symbolicated> {
        let address = address.wrapping_add(self.shift);
        let (&function_start, (_, name)) =
            self.symbols.range(..=address).next_back().filter(|(_, (end, _))| address < *end)?;
        let leaf = Address { address, symbol: Some(name.clone().into()), function_start, is_stub: false, lines: None };
        Some(Symbolicated { leaf, caller: None, is_call: None })
    }
}
