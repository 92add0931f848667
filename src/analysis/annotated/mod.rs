//! A function's source file or its instructions, with the sums of each line.

mod instructions;
mod shared_lines;
mod source;

use std::rc::Rc;

pub use self::instructions::{Disassembler, disassemble};
use super::{
    analyzer::Analyzer,
    compare::Comparison,
    export::csv,
    gather::gather_sides,
    inquiry::Inquiry,
    keys::{Heading, KeyId, Location, Pick},
    language::literal,
    lens::Function,
    listing::{Cell, CodeLine, CodePart, CodeView, Line, ListPart, ListRequest, Listing},
    profile::Profile,
    refusal::Refusal,
    sheet::{Entry, Sheet},
};
use crate::{
    code::{Binary, Need, WRONG, needs, short},
    model::{Source, Spot, base_name},
};

#[derive(Default)]
struct Row {
    text: String,
    remark: String,
    code: CodeLine,
    /// It shows zeros, where a line without code shows nothing.
    has_code: bool,
    /// The places that it sums.
    keys: Vec<KeyId>,
}

/// What a listing is made from.
struct Subject<'a> {
    /// The place in the function that the listing opens at.
    anchor: Location<'a>,
    /// All that weigh anything.
    places: Vec<(KeyId, Location<'a>)>,
    /// Those of the source that the function is in.
    needs: Vec<Need>,
    folder: &'a str,
    /// If the anchor's address is one of its own.
    binary: Option<Binary<'a>>,
    /// The name of a binary that would say more.
    lacking: Option<&'a str>,
}

#[derive(Default)]
struct Draft {
    rows: Vec<Row>,
    about: CodePart,
}

impl Draft {
    fn remark(remark: String, wants_file: bool) -> Self {
        Self { rows: Vec::new(), about: CodePart { remark, wants_file, ..CodePart::default() } }
    }
}

struct Annotated {
    draft: Draft,
    /// It has a slot for each of `weighed`, and a last one of zeros.
    sheet: Sheet,
    /// The rows that have keys.
    weighed: Vec<u32>,
    anchor: Option<KeyId>,
    view: CodeView,
}

/// What is only on a baseline weighs this share, so that it is shown if nothing else can be.
const TRACE: f64 = 1e-9;

/// A stack's weight goes to its innermost frame that `can_be_shown`, since a leaf such as `malloc` often cannot.
fn hottest(profile: &Profile, can_be_shown: impl Fn(Location) -> bool) -> Option<KeyId> {
    let is_shown: Vec<_> =
        profile.keys.ids().map(|key| profile.keys.location(key).is_some_and(&can_be_shown)).collect();
    let (mut nearest, mut weights) = (vec![None], vec![0.0; is_shown.len()]);
    for (stack, caller, key) in profile.tree.steps_from(0) {
        let key = *nearest.push_mut(if is_shown[key.index()] { Some(key) } else { nearest[caller.index()] });
        key.inspect(|key: &KeyId| {
            weights[key.index()] +=
                profile.measures.main(profile.own(stack)).abs() + TRACE * profile.weight(profile.own(stack)).abs()
        });
    }
    let weighed = profile.keys.ids().zip(weights).filter(|it| it.1 > 0.0);
    weighed.max_by(|a, b| a.1.total_cmp(&b.1)).map(|it| it.0)
}

impl Analyzer {
    /// The line or the address that is picked, or else the hottest place in the function that is, or in any.
    fn anchor(&self, profile: &Profile, pick: Option<&Pick>) -> Option<KeyId> {
        let is_anywhere =
            |test: &dyn Fn(Location) -> bool| profile.keys.ids().filter_map(|it| profile.keys.location(it)).any(test);
        if let Some((id, function)) = pick.and_then(|pick| Some((pick.id, pick.function.as_ref()?))) {
            // Since it was picked, its binary may have come, or names may have changed their form.
            let tests: [&dyn Fn(Location) -> bool; 2] =
                [&|it| function.is([it.name, it.file, it.library], it.declared_at), &|it| {
                    short(it.name) == short(&function.name)
                }];
            if let Some(is_in_it) = tests.into_iter().find(|&test| is_anywhere(test)) {
                let is_picked = |it: Location| [it.line.into(), it.address].iter().any(|&at| at > 0 && it.id(at) == id);
                return hottest(profile, |it| is_in_it(it) && is_picked(it))
                    .or_else(|| hottest(profile, |it| is_in_it(it) && it.line > 0))
                    .or_else(|| hottest(profile, is_in_it));
            }
        }
        let needs = self.trace.sources().flat_map(|it| needs(it.1));
        let at_hand: foldhash::HashSet<_> = needs.filter(|it| it.found.is_some()).map(|it| it.file).collect();
        hottest(profile, |it| at_hand.contains(it.file))
            .or_else(|| hottest(profile, |it| it.line > 0))
            .or_else(|| hottest(profile, |it| it.address > 0))
    }

    fn subject<'a>(&'a self, profile: &'a Profile, anchor: Location<'a>, sources: &[u32]) -> Option<Subject<'a>> {
        let Location { name, file, library, line, address, .. } = anchor;
        let in_source = |(_, source): (_, &'a Source)| {
            let mut frames = source.labels.ids().filter(|&frame| !source.is_superseded(frame));
            let frame = frames.find(|&frame| {
                let it = Location::of(&source.labels, frame);
                (it.address, it.line, it.name, it.file, it.library) == (address, line, name, file, library)
            });
            Some((source, source.labels.site(frame?).instruction))
        };
        let (source, instruction) = sources.iter().map(|&id| (id, self.trace.source_at(id))).find_map(in_source)?;
        let [path, folder] = instruction.map_or([""; 2], |it| [it.binary, it.folder].map(|it| source.labels.text(it)));
        let is_found = instruction.is_some_and(|it| it.spot == Spot::Found);
        let own_files: foldhash::HashSet<_> =
            source.labels.sites().iter().map(|it| source.labels.text(it.file)).collect();
        // Another side may have been built in another folder.
        let at_home = |it: Location<'a>| {
            let is_namesake = !own_files.contains(it.file) && base_name(it.file) == base_name(file);
            if is_namesake && profile.measures.reading.is_compared() { Location { file, ..it } } else { it }
        };
        let mut weighs = vec![false; profile.keys.ids().len()];
        for (stack, _, key) in profile.tree.steps_from(0) {
            weighs[key.index()] |= profile.total(stack).iter().any(|&sum| sum != 0.0);
        }
        let weighed = profile.keys.ids().filter(|key| weighs[key.index()]);
        let binary = source.files.binary(path, folder).filter(|_| is_found).and_then(|file| Binary::new(&file.bytes));
        Some(Subject {
            anchor,
            places: weighed.filter_map(|key| Some((key, at_home(profile.keys.location(key)?)))).collect(),
            needs: needs(source),
            folder,
            lacking: Some(base_name(path)).filter(|name| !name.is_empty() && binary.is_none()),
            binary,
        })
    }

    /// Whether no two sources have different texts of the anchor's file or, for instructions, different binaries.
    fn is_code_shared(&self, anchor: Location, is_of_binary: bool) -> bool {
        let name = base_name(if is_of_binary { anchor.library } else { anchor.file });
        let is_it = |need: &Need| need.is_binary == is_of_binary && base_name(&need.file) == name;
        let found = |(_, source): (_, &Source)| needs(source).into_iter().find(is_it).map(|need| need.found);
        let all: Vec<_> = self.trace.sources().map(found).collect();
        let contents: Vec<_> = all.iter().flatten().flatten().map(|file| &file.bytes).collect();
        // A program under another name is another build.
        contents.iter().all(|&it| it == contents[0]) && (!is_of_binary || all.iter().all(Option::is_some))
    }

    /// Sides that have different code are listed one at a time.
    async fn annotate(
        &self,
        inquiry: &Inquiry,
        pick: Option<&Pick>,
        disassembler: Option<Disassembler>,
    ) -> Result<Annotated, Refusal> {
        let comparison = inquiry.comparison.clone().map(|it| Comparison { is_exact: true, ..it });
        let inquiry = &Inquiry { comparison, ..inquiry.clone() };
        let (profile, mut sides) = (self.profile(inquiry).await?, inquiry.sides(&self.trace));
        let anchor = self.anchor(&profile, pick).and_then(|key| profile.keys.location(key));
        let are_files = sides.iter().any(|it| it.sources != sides[0].sources);
        let focus = profile.measures.reading.focus;
        sides.rotate_left(focus);
        // The baseline is in focus only for the pane that is its own.
        if are_files && (focus == 0 || anchor.is_some_and(|it| !self.is_code_shared(it, disassembler.is_some()))) {
            let pick = pick.cloned().or(anchor.and_then(|it| it.heading().function).map(Pick::from));
            let pick = pick.map(|it| Pick { function: it.function.map(|it| Function { place: None, ..it }), ..it });
            let own = Rc::new(gather_sides(self, inquiry, &sides[..1], None).await?);
            // Beside a new function, the baseline shows its hottest, which may be what that replaced.
            let pick = pick.filter(|it| focus != 0 || self.anchor(&own, Some(it)).is_some());
            let mut annotated = self.annotate_from(own, &sides[0].sources, pick.as_ref(), disassembler);
            annotated.draft.about.only_side = Some(sides[0].title.clone());
            return Ok(annotated);
        }
        let sources: Vec<_> = sides.into_iter().flat_map(|it| it.sources).collect();
        Ok(self.annotate_from(profile, &sources, pick, disassembler))
    }

    fn annotate_from(
        &self,
        profile: Rc<Profile>,
        sources: &[u32],
        pick: Option<&Pick>,
        disassembler: Option<Disassembler>,
    ) -> Annotated {
        let anchor = self.anchor(&profile, pick);
        let location = anchor.and_then(|key| profile.keys.location(key));
        let mut draft = match (
            location.and_then(|it| self.subject(&profile, it, sources)),
            pick.and_then(|it| it.function.as_ref()),
        ) {
            (Some(subject), _) => match disassembler {
                Some(disassembler) => {
                    let mut draft = instructions::list(&subject, disassembler);
                    shared_lines::explain_instructions(&subject, &mut draft);
                    draft
                }
                None => {
                    let mut draft = source::list(&subject);
                    shared_lines::explain_source(&subject, &mut draft);
                    draft
                }
            },
            (None, Some(function)) => {
                Draft::remark(format!("{} has no weight in what is added up.", function.name), false)
            }
            (None, None) => Draft::remark("Nothing that is added up has a line or an address.".into(), false),
        };
        let notes = self.trace.sources().flat_map(|it| &it.1.notes);
        let mut wrong = notes.filter(|note| note.kind == WRONG.kind).flat_map(|note| &note.examples);
        if let Some(name) = location.and_then(|it| wrong.find(|&name| name == it.library)) {
            draft.about.remark =
                format!("This {name} lacks the code that ran, so do not trust these rows. Drop the build that ran.");
            draft.about.wants_file = true;
        }
        draft.about.function = location.and_then(|it| it.heading().function);

        let (mut slots, mut weighed) = (vec![None; profile.keys.ids().len()], Vec::new());
        for (number, row) in (0..).zip(&draft.rows).filter(|it| !it.1.keys.is_empty()) {
            row.keys.iter().for_each(|key| slots[key.index()] = Some(weighed.len() as u32));
            weighed.push(number);
        }
        let mut sheet = Sheet::new(profile, weighed.len() + 1);
        sheet.add_up(|key| slots[key.index()]);
        let view = if disassembler.is_some() { CodeView::Instructions } else { CodeView::Source };
        Annotated { draft, sheet, weighed, anchor, view }
    }

    /// Of [`Listing::Code`]. Instructions need the `disassembler`, which is large.
    pub async fn code(&self, request: &ListRequest, disassembler: Option<Disassembler>) -> Result<ListPart, Refusal> {
        let ListRequest { inquiry, listing: listing @ Listing::Code(pick, _), .. } = request else {
            unreachable!("it is no listing of code")
        };
        let make = self.annotate(inquiry, pick.as_ref(), disassembler);
        Ok(self.shelf.last(2).get(&(inquiry.clone(), listing.clone()), make).await?.part(request))
    }

    pub(crate) async fn code_csv(
        &self,
        request: &ListRequest,
        disassembler: Option<Disassembler>,
    ) -> Result<String, Refusal> {
        csv(request, async |part| self.code(part, disassembler).await).await
    }
}

impl Annotated {
    /// A line that several functions share stands for the one that the listing is of, or else for the first.
    fn heading(&self, row: &Row) -> Heading {
        let keys = &self.sheet.profile.keys;
        let mut locations = row.keys.iter().filter_map(|&key| keys.location(key));
        let is_listed =
            |it: &Location| self.draft.about.function.as_ref().is_some_and(|function| function.name == it.name);
        let heading = locations.clone().find(is_listed).or_else(|| locations.next()).map(|it| {
            let (at, test) = match self.view {
                CodeView::Source => (it.line.into(), format!("file == {} && line == {}", literal(it.file), it.line)),
                CodeView::Instructions => {
                    (it.address, format!("library == {} && address == {:#x}", literal(it.library), it.address))
                }
            };
            Heading { id: it.id(at), test, ..it.heading() }
        });
        Heading { name: row.text.clone(), detail: row.remark.clone(), ..heading.unwrap_or_default() }
    }

    fn part(&self, ListRequest { columns, rows, .. }: &ListRequest) -> ListPart {
        let (infos, all) = (self.sheet.infos(columns), &self.draft.rows);
        let value = |slot: usize, column| self.sheet.value(&Entry::new(KeyId::ALL, slot as u32), column);
        let line = |(number, row): (u32, &Row)| {
            let slot = self.weighed.binary_search(&number).ok().or(row.has_code.then_some(self.weighed.len()));
            let cells = slot.map(|slot| self.sheet.cells(&Entry::new(KeyId::ALL, slot as u32), columns));
            let cells = cells.unwrap_or_else(|| vec![Cell::Blank; infos.len()]);
            Line { heading: self.heading(row), cells, code: Some(row.code.clone()), ..Line::default() }
        };
        let mut heat: Vec<_> = self.weighed.iter().map(|&row| (row, 0f32)).collect();
        for &column in columns {
            let values = || (0..self.weighed.len()).map(|slot| value(slot, column).unwrap_or(0.0).abs());
            let largest = values().fold(f64::MIN_POSITIVE, f64::max);
            heat.iter_mut().zip(values()).for_each(|(heat, value)| heat.1 = heat.1.max((value / largest) as f32));
        }
        let holds_anchor = |&&row: &&u32| self.anchor.is_some_and(|key| all[row as usize].keys.contains(&key));
        ListPart {
            columns: infos.clone(),
            first_row: rows.start,
            lines: (0..).zip(all).skip(rows.start as usize).take(rows.len()).map(line).collect(),
            row_count: all.len() as u32,
            landmark: self.weighed.iter().find(holds_anchor).copied(),
            code: Some(CodePart { heat, ..self.draft.about.clone() }),
            ..ListPart::default()
        }
    }
}
