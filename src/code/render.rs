//! Makes the stacks that are shown from those recorded, the binaries at hand, and the user's choices.

use foldhash::HashMap;

use super::{
    Binary, Origin, names,
    symbols::{Address, Lines, SymbolTable, Symbolicated, symbolicate},
};
use crate::{
    model::{
        Files, Instruction, LabelId, Labels, NameForm, Notes, Presentation, Problem, Rendition, Site, Source, Spot,
        StackId, Stacks, StringId, base_name,
    },
    store::{for_each, sorted_by},
};

const MISSING: Problem = Problem::info(
    "missing-binary",
    "Functions have no names in binaries that did not come with the profile. Drop those on the viewer.",
);
pub(crate) const WRONG: Problem = Problem::warning(
    "wrong-binary",
    "Binaries lack the code that ran, so they are of another build. Their names and lines are not to be trusted.",
);
const BAD_DEBUG: Problem = Problem::warning(
    "bad-dwarf",
    "Binaries have debug information that is damaged, or that inflates to over 256 MiB. They give names, but no lines.",
);
const TWO_BUILDS: Problem = Problem::warning(
    "two-builds",
    "Different binaries have one name, so their lines and addresses are added up together. Switch off the processes of all but one.",
);

pub fn present(source: &mut Source, presentation: Presentation) {
    let files = source.files.clone();
    source.show_anew(|labels, recorded, before, notes| render(labels, recorded, before, &files, presentation, notes));
}

pub(crate) fn render(
    labels: &mut Labels,
    recorded: &Stacks,
    before: Option<Rendition>,
    files: &Files,
    presentation: Presentation,
    notes: &mut Notes,
) -> Rendition {
    let mut superseded = before.as_ref().map(|it| it.superseded.clone()).unwrap_or_default();
    let frames_of = |stacks| Stacks::steps_from(stacks, 0).map(|(.., frame)| frame);
    let has_own_inlining = frames_of(recorded).any(|frame| labels.site(frame).is_inlined);
    let (symbols, binaries) = (SymbolTable::of(files), HashMap::default());
    let mut renderer = Renderer { labels, files, symbols, presentation, has_own_inlining, binaries };

    // A recorded stack is rendered as a sample's whole stack, and as the callers of a longer one.
    let (mut stacks, mut known) = (Stacks::default(), HashMap::default());
    let (mut of_recorded, mut as_callers) = (vec![StackId::EMPTY], vec![StackId::EMPTY]);
    for_each(recorded.steps_from(0), |(_, caller, frame)| {
        let labels = &*renderer.labels;
        let [whole, callers] = if labels.site(frame).hidden_in & presentation.java.bit() != 0 {
            [of_recorded[caller.index()], as_callers[caller.index()]]
        } else {
            // The kernel interrupts a program, which has not called it.
            let base = if labels.is_kernel(frame) { &of_recorded } else { &as_callers }[caller.index()];
            let Rendered { leaf, call, is_stub } = known.entry(frame).or_insert_with(|| renderer.frame(frame));
            let mut on_base = |frames: &[LabelId]| frames.iter().fold(base, |stack, &frame| stacks.push(stack, frame));
            let whole = on_base(leaf);
            [if *is_stub && base != StackId::EMPTY { base } else { whole }, call.as_deref().map_or(whole, on_base)]
        };
        of_recorded.push(whole);
        as_callers.push(callers);
    });
    stacks.seal();
    renderer.report(notes);

    superseded.resize(labels.ids().len(), false);
    let earlier = frames_of(recorded).chain(before.iter().flat_map(|it| frames_of(&it.stacks)));
    for (frame, is_superseded) in earlier.map(|it| (it, true)).chain(frames_of(&stacks).map(|it| (it, false))) {
        superseded[frame.index()] = is_superseded;
        superseded[labels.function_of(frame).index()] = is_superseded;
    }
    Rendition { presentation, stacks, of_recorded, superseded }
}

/// What one recorded frame becomes, the outermost first.
struct Rendered {
    leaf: Vec<LabelId>,
    /// Where it is a caller, if that differs.
    call: Option<Vec<LabelId>>,
    /// As a leaf it counts for its caller, since it is a nameless step on the way to another library.
    is_stub: bool,
}

/// A binary that frames are in, and how it has fitted them.
struct Lookup<'a> {
    binary: Option<Binary<'a>>,
    /// How many frames were not found in it, and how many were.
    found: [u32; 2],
    /// Likewise for the calls that must be there.
    calls: [u32; 2],
    is_needed_for_names: bool,
}

struct Renderer<'a> {
    labels: &'a mut Labels,
    files: &'a Files,
    /// For frames whose binary is not among the files.
    symbols: SymbolTable,
    presentation: Presentation,
    has_own_inlining: bool,
    /// By path and folder.
    binaries: HashMap<[StringId; 2], Lookup<'a>>,
}

impl Renderer<'_> {
    fn frame(&mut self, recorded: LabelId) -> Rendered {
        let site = Site { hidden_in: 0, ..self.labels.site(recorded) };
        if site.is_inlined && self.presentation.has_inlined == Some(false) {
            return Rendered { leaf: Vec::new(), call: None, is_stub: false };
        }
        let name = self.labels.name(recorded).to_owned();
        let found = site.instruction.and_then(|instruction| Some((instruction, self.look_up(recorded, instruction)?)));
        let Some((instruction, Symbolicated { leaf, caller, .. })) = found else {
            let leaf = self.labels.intern_like(recorded, in_form(&name, self.presentation.names), site);
            return Rendered { leaf: vec![leaf], call: None, is_stub: false };
        };
        let call = caller.map(|caller| self.at(recorded, instruction, caller).leaf);
        Rendered { call, ..self.at(recorded, instruction, leaf) }
    }

    fn look_up(&mut self, frame: LabelId, instruction: Instruction) -> Option<Symbolicated> {
        let Instruction { binary, folder, spot } = instruction;
        let lookup = self.binaries.entry([binary, folder]).or_insert_with(|| {
            let file = self.files.binary(self.labels.text(binary), self.labels.text(folder));
            Lookup {
                binary: file.and_then(|it| Binary::new(&it.bytes)),
                found: [0; 2],
                calls: [0; 2],
                is_needed_for_names: false,
            }
        });
        lookup.is_needed_for_names |= spot.nameless_offset().is_some();
        let found = match &lookup.binary {
            Some(binary) => symbolicate(binary, self.labels.name(frame), self.labels.site(frame), spot),
            None => self.symbols.get(self.labels, frame, instruction)?.clone(),
        };
        lookup.found[usize::from(found.is_some())] += 1;
        found.as_ref().and_then(|found| found.is_call).inspect(|&is_call| lookup.calls[usize::from(is_call)] += 1);
        found
    }

    /// What the recording says of a frame stands, and the binary adds the rest.
    fn at(&mut self, recorded: LabelId, instruction: Instruction, place: Address) -> Rendered {
        let (labels, form) = (&mut *self.labels, self.presentation.names);
        let Address { address, symbol, function_start, is_stub, lines } = place;
        let found = Some(Instruction { spot: Spot::Found, ..instruction });
        let mut site = Site { address, hidden_in: 0, instruction: found, ..labels.site(recorded) };
        let spelled = |symbol: &[u8]| match form {
            NameForm::Mangled => String::from_utf8_lossy(symbol).into_owned(),
            _ => in_form(&names::demangled(symbol), form).into(),
        };

        let name = match (symbol.as_deref(), instruction.spot.nameless_offset()) {
            (Some(symbol), Some(_)) => spelled(symbol),
            (Some(symbol), _) if form == NameForm::Mangled => spelled(symbol),
            (None, Some(offset)) => {
                let start = offset.saturating_sub(address.saturating_sub(function_start));
                in_form(&format!("<static>@{start:#x} (<{}>)", labels.text(site.library)), form).into()
            }
            _ => in_form(labels.name(recorded), form).into(),
        };

        let mut inlined = Vec::new();
        if let Some(Lines { entry: Origin { file, declared_line, .. }, origins }) = lines {
            let mut origins = origins.into_iter();
            site.line = origins.next().filter(|it| it.file == file).map_or(0, |it| it.line);
            (site.file, site.declared_at) = (labels.intern_string(&file), (declared_line, 0));
            inlined.extend(origins.filter(|_| self.presentation.has_inlined == Some(true) && !self.has_own_inlining));
        }
        let mut leaf = vec![labels.intern_like(recorded, &name, site)];
        for Origin { symbol, declared_line, file, line } in inlined.into_iter().filter(|it| !it.symbol.is_empty()) {
            let (file, declared_at) = (labels.intern_string(&file), (declared_line, 0));
            leaf.push(labels.intern_like(
                recorded,
                &spelled(&symbol),
                Site { file, declared_at, line, is_inlined: true, ..site },
            ));
        }
        let is_nameless = instruction.spot.nameless_offset().is_some();
        Rendered { leaf, call: None, is_stub: is_nameless && is_stub }
    }

    fn report(self, notes: &mut Notes) {
        [&MISSING, &WRONG, &BAD_DEBUG, &TWO_BUILDS].into_iter().for_each(|problem| notes.withdraw(problem));
        let named = self.binaries.iter().map(|(&[path, _], lookup)| (base_name(self.labels.text(path)), lookup));
        let mut last = None;
        for (name, lookup) in sorted_by(named.collect(), |a, b| a.0.cmp(b.0)) {
            if let Some(binary) = &lookup.binary {
                if last.replace((name, binary)).is_some_and(|last| last.0 == name && !binary.is_same_as(last.1)) {
                    notes.add(&TWO_BUILDS, Problem::NOWHERE, name);
                }
                if binary.has_bad_debug() {
                    notes.add(&BAD_DEBUG, Problem::NOWHERE, name);
                }
            }
            // Tools spell a few names differently and a signal's handler has no call, but an offset is never beside the code.
            let is_often_off = [lookup.found, lookup.calls].iter().any(|[off, right]| *off > right / 3);
            if is_often_off || lookup.is_needed_for_names && lookup.found[0] > 0 {
                notes.add(&WRONG, Problem::NOWHERE, name);
            } else if lookup.binary.is_none() && lookup.found == [0; 2] && lookup.is_needed_for_names {
                notes.add(&MISSING, Problem::NOWHERE, name);
            }
        }
    }
}

fn in_form(name: &str, form: NameForm) -> &str {
    if form == NameForm::Short { names::short(name) } else { name }
}
