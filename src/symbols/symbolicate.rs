//! Makes the stacks that are shown from those recorded, the binaries at hand, and the user's choices.

use api::trace::{Diagnostic, Interval, NameForm, SymbolOptions, base_name};
use foldhash::HashMap;
use itertools::Itertools;
use model::{
    AddressKind, CodeLocation, DiagnosticKind, Diagnostics, FrameId, FrameTable, Instruction, ProgramFiles, StackId,
    StackSnapshots, Stacks, StringId, SymbolicatedStacks, TraceFile,
};
use store::for_each;

use crate::{
    debug::Origin,
    find::Finder,
    names, source_maps,
    table::{Address, Lines, SymbolTable, Symbolicated, Symbols},
    unwind::Unwinder,
};

const MISSING: DiagnosticKind = DiagnosticKind::info(
    "missing-binary",
    "Functions have no names in binaries that did not come with the profile. Drop those on the viewer.",
);
pub const WRONG: DiagnosticKind = DiagnosticKind::warning(
    Diagnostic::WRONG_BINARY,
    "Some binaries do not contain the profiled code, so they are from another build. Their names and lines are unreliable.",
);
pub const REFUSED: DiagnosticKind = DiagnosticKind::warning(
    "wrong-build-id",
    "Binaries whose build id is not the recorded one were refused. Drop the build that was profiled.",
);
const NOT_UNWOUND: DiagnosticKind = DiagnosticKind::info(
    "not-unwound",
    "Stacks can be unwound only through binaries that are at hand, so they lack the callers of these. Drop them on the viewer.",
);
const BAD_DEBUG: DiagnosticKind = DiagnosticKind::warning(
    "bad-dwarf",
    "Binaries have debug information that is damaged, or that decompresses to over 256 MiB. They give names, but no lines.",
);
const OTHER_BOOT: DiagnosticKind = DiagnosticKind::warning(
    "other-boot",
    "The kernel's symbols are from another boot. Their names are right only if that ran the same kernel, and modules get none.",
);
const TWO_BUILDS: DiagnosticKind = DiagnosticKind::warning(
    "two-builds",
    "Different binaries have the same name, so their lines and addresses are combined. Disable the processes of all but one.",
);

pub fn symbolicate(file: &mut TraceFile, symbol_options: SymbolOptions) {
    let symbols = SymbolTable::of(&file.program_files);
    source_maps::apply(file, &symbols);
    let (files, snapshots) = (file.program_files.clone(), std::mem::take(&mut file.metadata.stack_snapshots));
    let span = file.span;
    file.set_symbolicated(|frame_table, recorded, before, diagnostics| {
        let has_own_inlining = recorded.steps_from(0).any(|(.., frame)| frame_table.location(frame).is_inlined);
        let finder = &Finder::new(&files);
        let (unwinder, binaries) = (Unwinder::new(&snapshots, finder), HashMap::default());
        let symbolicator = Symbolicator {
            frame_table,
            files: &files,
            finder,
            snapshots: &snapshots,
            unwinder,
            symbols,
            span,
            symbol_options,
            has_own_inlining,
            binaries,
            unwound: HashMap::default(),
        };
        symbolicate_stacks(symbolicator, recorded, before, diagnostics)
    });
    file.metadata.stack_snapshots = snapshots;
}

fn symbolicate_stacks(
    mut symbolicator: Symbolicator,
    recorded: &Stacks,
    before: Option<SymbolicatedStacks>,
    diagnostics: &mut Diagnostics,
) -> SymbolicatedStacks {
    let mut superseded = before.as_ref().map(|symbolicated| symbolicated.superseded.clone()).unwrap_or_default();
    let frames_of = |stacks| Stacks::steps_from(stacks, 0).map(|(.., frame)| frame);
    let symbol_options = symbolicator.symbol_options;

    // A recorded stack is rendered as a sample's whole stack, and as the callers of a longer one.
    let (mut stacks, mut known) = (Stacks::default(), HashMap::default());
    let (mut of_recorded, mut as_callers) = (vec![StackId::EMPTY], vec![StackId::EMPTY]);
    for_each(recorded.steps_from(0), |(_, caller, frame)| {
        let frame_table = &*symbolicator.frame_table;
        let [whole, callers] = if frame_table.location(frame).hidden_in & symbol_options.java.bit() != 0 {
            [of_recorded[caller.index()], as_callers[caller.index()]]
        } else {
            // The kernel interrupts a program, which has not called it.
            let base = if frame_table.is_kernel(frame) { &of_recorded } else { &as_callers }[caller.index()];
            let SymbolicatedFrames { leaf, call, is_stub } =
                known.entry(frame).or_insert_with(|| symbolicator.frame(frame));
            let mut on_base = |frames: &[FrameId]| frames.iter().fold(base, |stack, &frame| stacks.push(stack, frame));
            let whole = on_base(leaf);
            [if *is_stub && base != StackId::EMPTY { base } else { whole }, call.as_deref().map_or(whole, on_base)]
        };
        of_recorded.push(whole);
        as_callers.push(callers);
    });
    stacks.seal();
    symbolicator.report(diagnostics);
    let frame_table = symbolicator.frame_table;

    superseded.resize(frame_table.ids().len(), false);
    let earlier = frames_of(recorded)
        .chain(symbolicator.unwound.into_keys())
        .chain(before.iter().flat_map(|symbolicated| frames_of(&symbolicated.stacks)));
    for (frame, is_superseded) in
        earlier.map(|frame_id| (frame_id, true)).chain(frames_of(&stacks).map(|frame_id| (frame_id, false)))
    {
        superseded[frame.index()] = is_superseded;
        superseded[frame_table.function_of(frame).index()] = is_superseded;
    }
    SymbolicatedStacks { symbol_options, stacks, of_recorded, superseded }
}

/// What one recorded frame becomes, the outermost first.
struct SymbolicatedFrames {
    leaf: Vec<FrameId>,
    /// Where it is a caller, if that differs.
    call: Option<Vec<FrameId>>,
    /// As a leaf it counts for its caller, since it is a nameless step on the way to another library.
    is_stub: bool,
}

/// A binary that frames are in, and how it has fitted them.
struct Lookup<'a> {
    binary: Option<Symbols<'a>>,
    is_refused: bool,
    /// Its build id is the recorded one.
    is_verified: bool,
    /// How many frames were not found in it, and how many were.
    found: [u32; 2],
    /// Likewise for the calls that must be there.
    calls: [u32; 2],
    is_needed_for_names: bool,
}

struct Symbolicator<'a> {
    frame_table: &'a mut FrameTable,
    files: &'a ProgramFiles,
    finder: &'a Finder<'a>,
    snapshots: &'a StackSnapshots,
    unwinder: Unwinder<'a>,
    /// What the callers that unwinding has found become.
    unwound: HashMap<FrameId, Vec<FrameId>>,
    /// For frames whose binary is not among the files.
    symbols: SymbolTable,
    span: Interval,
    symbol_options: SymbolOptions,
    has_own_inlining: bool,
    /// By path and folder.
    binaries: HashMap<[StringId; 2], Lookup<'a>>,
}

impl Symbolicator<'_> {
    /// The outermost first.
    fn callers_in(&mut self, snapshot: u32) -> Vec<FrameId> {
        let found = self.unwinder.callers(snapshot, self.frame_table);
        let callers = self.symbols.longer_callers(found, self.snapshots, snapshot);
        let (mappings, mut frames) =
            (&self.snapshots.spaces[self.snapshots.list[snapshot as usize].space as usize], Vec::new());
        for (mapping, offset) in
            callers.into_iter().rev().filter_map(|(place, offset)| Some((mappings.get(place as usize)?, offset)))
        {
            let call = self.frame_table.unnamed(mapping.binary, offset);
            if !self.unwound.contains_key(&call) {
                let shown = self.frame(call).leaf;
                self.unwound.insert(call, shown);
            }
            frames.extend(&self.unwound[&call]);
        }
        frames
    }

    fn frame(&mut self, recorded: FrameId) -> SymbolicatedFrames {
        let location = CodeLocation { hidden_in: 0, ..self.frame_table.location(recorded) };
        if let Some(Instruction { address_kind: AddressKind::Callers { snapshot }, .. }) = location.instruction {
            return SymbolicatedFrames { leaf: self.callers_in(snapshot), call: None, is_stub: false };
        }
        if location.is_inlined && self.symbol_options.has_inlined == Some(false) {
            return SymbolicatedFrames { leaf: Vec::new(), call: None, is_stub: false };
        }
        let name = self.frame_table.name(recorded).to_owned();
        let found =
            location.instruction.and_then(|instruction| Some((instruction, self.look_up(recorded, instruction)?)));
        let Some((instruction, Symbolicated { leaf, caller, .. })) = found else {
            let leaf = self.frame_table.intern_like(recorded, in_form(&name, self.symbol_options.names), location);
            return SymbolicatedFrames { leaf: vec![leaf], call: None, is_stub: false };
        };
        let call = caller.map(|caller| self.at(recorded, instruction, caller).leaf);
        SymbolicatedFrames { call, ..self.at(recorded, instruction, leaf) }
    }

    fn look_up(&mut self, frame: FrameId, instruction: Instruction) -> Option<Symbolicated> {
        let Instruction { binary, folder, address_kind } = instruction;
        let lookup = self.binaries.entry([binary, folder]).or_insert_with(|| {
            let path = self.frame_table.text(binary);
            let found = self.finder.find(path, self.frame_table.text(folder));
            Lookup {
                binary: Symbols::new(found, path, self.files),
                is_refused: found.is_refused,
                is_verified: found.main.is_some() && self.files.build_ids.contains_key(path),
                found: [0; 2],
                calls: [0; 2],
                is_needed_for_names: false,
            }
        });
        lookup.is_needed_for_names |= address_kind.nameless_offset().is_some();
        let found = match &lookup.binary {
            Some(symbols) => symbols.look_up(self.frame_table, frame, address_kind),
            None => self.symbols.get(self.span, self.frame_table, frame, instruction)?.clone(),
        };
        lookup.found[usize::from(found.is_some())] += 1;
        found.as_ref().and_then(|found| found.is_call).inspect(|&is_call| lookup.calls[usize::from(is_call)] += 1);
        found
    }

    /// What the recording says of a frame stands, and the binary adds the rest.
    fn at(&mut self, recorded: FrameId, instruction: Instruction, place: Address) -> SymbolicatedFrames {
        let (frame_table, form) = (&mut *self.frame_table, self.symbol_options.names);
        let Address { address, symbol, function_start, is_stub, lines } = place;
        let found = Some(Instruction { address_kind: AddressKind::Found, ..instruction });
        let mut location = CodeLocation { address, hidden_in: 0, instruction: found, ..frame_table.location(recorded) };
        let spelled = |symbol: &[u8]| match form {
            NameForm::Mangled => String::from_utf8_lossy(symbol).into_owned(),
            _ => in_form(&names::demangled(symbol), form).into(),
        };

        let name = match (symbol.as_deref(), instruction.address_kind.nameless_offset()) {
            (Some(symbol), Some(_)) => spelled(symbol),
            (Some(symbol), _) if form == NameForm::Mangled => spelled(symbol),
            (None, Some(offset)) => {
                let start = offset.saturating_sub(address.saturating_sub(function_start));
                in_form(&format!("<static>@{start:#x} (<{}>)", frame_table.text(location.library)), form).into()
            }
            _ => in_form(frame_table.name(recorded), form).into(),
        };

        let mut inlined = Vec::new();
        if let Some(Lines { entry: Origin { file, declared_line, .. }, origins }) = lines {
            let mut origins = origins.into_iter();
            location.line = origins.next().filter(|origin| origin.file == file).map_or(0, |origin| origin.line);
            (location.file, location.declared_at) = (frame_table.intern_string(&file), (declared_line, 0));
            inlined.extend(origins.filter(|_| self.symbol_options.has_inlined == Some(true) && !self.has_own_inlining));
        }
        let mut leaf = vec![frame_table.intern_like(recorded, &name, location)];
        for Origin { symbol, declared_line, file, line } in
            inlined.into_iter().filter(|origin| !origin.symbol.is_empty())
        {
            let (file, declared_at) = (frame_table.intern_string(&file), (declared_line, 0));
            leaf.push(frame_table.intern_like(
                recorded,
                &spelled(&symbol),
                CodeLocation { file, declared_at, line, is_inlined: true, ..location },
            ));
        }
        let is_nameless = instruction.address_kind.nameless_offset().is_some();
        SymbolicatedFrames { leaf, call: None, is_stub: is_nameless && is_stub }
    }

    fn report(&self, diagnostics: &mut Diagnostics) {
        [&MISSING, &REFUSED, &NOT_UNWOUND, &WRONG, &BAD_DEBUG, &OTHER_BOOT, &TWO_BUILDS]
            .into_iter()
            .for_each(|diagnostic_kind| diagnostics.withdraw(diagnostic_kind));
        if !self.symbols.has_callers() {
            for &binary in &self.unwinder.lacking {
                diagnostics.add(&NOT_UNWOUND, Diagnostic::NO_OFFSET, base_name(self.frame_table.text(binary)));
            }
        }
        let named = self.binaries.iter().map(|(&[path, _], lookup)| (base_name(self.frame_table.text(path)), lookup));
        let mut last = None;
        for (name, lookup) in named.sorted_by(|a, b| a.0.cmp(b.0)) {
            if let Some(Symbols::Elf(binary)) = &lookup.binary {
                if last.replace((name, binary)).is_some_and(|last| last.0 == name && !binary.is_same_as(last.1)) {
                    diagnostics.add(&TWO_BUILDS, Diagnostic::NO_OFFSET, name);
                }
                if binary.has_bad_debug() {
                    diagnostics.add(&BAD_DEBUG, Diagnostic::NO_OFFSET, name);
                }
            }
            // Tools spell a few names differently and a signal's handler has no call, but an offset is never beside the code.
            let is_often_off = [lookup.found, lookup.calls].iter().any(|[off, right]| *off > right / 3);
            if lookup.is_refused {
                diagnostics.add(&REFUSED, Diagnostic::NO_OFFSET, name);
            } else if let Some(Symbols::List(list)) = &lookup.binary {
                if list.is_from_other_boot() {
                    diagnostics.add(&OTHER_BOOT, Diagnostic::NO_OFFSET, name);
                }
                // A list may lack code that was freed, and one that was read without root has no addresses.
                if lookup.found[1] == 0 {
                    diagnostics.add(&MISSING, Diagnostic::NO_OFFSET, name);
                }
            } else if !lookup.is_verified && (is_often_off || lookup.is_needed_for_names && lookup.found[0] > 0) {
                diagnostics.add(&WRONG, Diagnostic::NO_OFFSET, name);
            } else if lookup.binary.is_none() && lookup.found == [0; 2] && lookup.is_needed_for_names {
                diagnostics.add(&MISSING, Diagnostic::NO_OFFSET, name);
            }
        }
    }
}

fn in_form(name: &str, form: NameForm) -> &str {
    if form == NameForm::Short { names::short(name) } else { name }
}
