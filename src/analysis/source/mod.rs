//! A function's source file or its instructions, with the sums of each line.

mod instructions;
mod lines;
mod listing;
mod shared_lines;

use std::rc::Rc;

use api::{
    expr::literal,
    query::{AggregateQuery, Comparison, Function, QueryError, RowKey, SelectedRow},
    table::{Cell, CodeInfo, CodeView, TableKind, TablePage, TableRequest, TableRow},
    trace::{KERNEL_SYMBOLS, Metric, base_name, is_jit_map},
};
use model::{AddressKind, TraceFile};
use symbols::{Finder, RequiredFile, WRONG, required_files, short};

use self::listing::{Listing, ListingInput, Row};
use crate::{
    aggregate::{
        call_tree::CallTree,
        pass::{aggregate_sides, cached_call_tree},
        sides::sides_of_query,
    },
    cache::cached,
    context::Context,
    keys::{location::KeyLocation, table::KeyId},
    recorded_calls::RecordedCalls,
    tables::sorted_rows::{Entry, SortedRows},
};

struct Annotated {
    draft: Listing,
    /// It has a slot for each of `weighed`, and a last one of zeros.
    sorted_rows: SortedRows,
    /// The rows that have keys.
    weighed: Vec<u32>,
    anchor: Option<KeyId>,
    view: CodeView,
}

/// What is only on a baseline weighs this share, so that it is shown if nothing else can be.
const TRACE: f64 = 1e-9;

/// A stack's weight goes to its innermost frame that `can_be_shown`, since a leaf such as `malloc` often cannot.
fn hottest(call_tree: &CallTree, can_be_shown: impl Fn(KeyLocation) -> bool) -> Option<KeyId> {
    let is_shown: Vec<_> =
        call_tree.keys.ids().map(|key| call_tree.keys.location(key).is_some_and(&can_be_shown)).collect();
    let (mut nearest, mut weights) = (vec![None], vec![0.0; is_shown.len()]);
    for (stack, caller, key) in call_tree.tree.steps_from(0) {
        let key = *nearest.push_mut(if is_shown[key.index()] { Some(key) } else { nearest[caller.index()] });
        key.inspect(|key: &KeyId| {
            weights[key.index()] += call_tree.metric_set.main(call_tree.own(stack)).abs()
                + TRACE * call_tree.weight(call_tree.own(stack)).abs()
        });
    }
    let weighed = call_tree.keys.ids().zip(weights).filter(|&(_, weight)| weight > 0.0);
    weighed.max_by(|a, b| a.1.total_cmp(&b.1)).map(|(key, _)| key)
}

/// The line or the address that is selected, or else the hottest place in the function that is, or in any.
fn anchor_key(context: &Context, call_tree: &CallTree, selected_row: Option<&SelectedRow>) -> Option<KeyId> {
    let is_anywhere = |test: &dyn Fn(KeyLocation) -> bool| {
        call_tree.keys.ids().filter_map(|key_id| call_tree.keys.location(key_id)).any(test)
    };
    if let Some((id, function)) =
        selected_row.and_then(|selected_row| Some((selected_row.id, selected_row.function.as_ref()?)))
    {
        // Since it was selected, its binary may have come, or names may have changed their form.
        let tests: [&dyn Fn(KeyLocation) -> bool; 2] = [
            &|location| function.is([location.name, location.file, location.library], location.declared_at),
            &|location| short(location.name) == short(&function.name),
        ];
        if let Some(is_in_it) = tests.into_iter().find(|&test| is_anywhere(test)) {
            let is_picked = |location: KeyLocation| {
                [location.line.into(), location.address].iter().any(|&at| at > 0 && location.id(at) == id)
            };
            // A line from the stack of an event may have no sample.
            let is_it = |location: KeyLocation| is_in_it(location) && is_picked(location);
            return hottest(call_tree, is_it)
                .or_else(|| call_tree.keys.ids().find(|&key| call_tree.keys.location(key).is_some_and(is_it)))
                .or_else(|| hottest(call_tree, |location| is_in_it(location) && location.line > 0))
                .or_else(|| hottest(call_tree, is_in_it));
        }
    }
    let needs = context.trace.files().flat_map(|(_, file)| required_files(file));
    let at_hand: foldhash::HashSet<_> = needs.filter(|need| need.found.is_some()).map(|need| need.file).collect();
    hottest(call_tree, |location| at_hand.contains(location.file))
        .or_else(|| hottest(call_tree, |location| location.line > 0))
        .or_else(|| hottest(call_tree, |location| location.address > 0))
}

fn code_subject<'a>(
    context: &'a Context,
    call_tree: &'a CallTree,
    anchor: KeyLocation<'a>,
    sources: &[u32],
) -> Option<ListingInput<'a>> {
    let KeyLocation { name, file, library, line, address, .. } = anchor;
    let in_file = |(_, source): (_, &'a TraceFile)| {
        let mut frames = source.frame_table.ids().filter(|&frame| !source.is_superseded(frame));
        let frame = frames.find(|&frame| {
            let location = KeyLocation::of(&source.frame_table, frame);
            (location.address, location.line, location.name, location.file, location.library)
                == (address, line, name, file, library)
        });
        Some((source, source.frame_table.location(frame?).instruction))
    };
    let (source, instruction) = sources.iter().map(|&id| (id, context.trace.file_at(id))).find_map(in_file)?;
    let [path, folder] = instruction.map_or([""; 2], |instruction| {
        [instruction.binary, instruction.folder].map(|string_id| source.frame_table.text(string_id))
    });
    let is_found = instruction.is_some_and(|instruction| instruction.address_kind == AddressKind::Found);
    let own_files: foldhash::HashSet<_> =
        source.frame_table.locations().iter().map(|location| source.frame_table.text(location.file)).collect();
    // Another side may have been built in another folder.
    let at_home = |location: KeyLocation<'a>| {
        let is_namesake = !own_files.contains(location.file) && base_name(location.file) == base_name(file);
        if is_namesake && call_tree.metric_set.reading.is_compared() {
            KeyLocation { file, ..location }
        } else {
            location
        }
    };
    let mut weighs = vec![false; call_tree.keys.ids().len()];
    for (stack, _, key) in call_tree.tree.steps_from(0) {
        weighs[key.index()] |= call_tree.total(stack).iter().any(|&sum| sum != 0.0);
    }
    let weighed =
        call_tree.keys.ids().filter(|&key| weighs[key.index()] || call_tree.keys.location(key) == Some(anchor));
    let binary = Finder::new(&source.program_files).find(path, folder).binary().filter(|_| is_found);
    Some(ListingInput {
        anchor,
        places: weighed.filter_map(|key| Some((key, at_home(call_tree.keys.location(key)?)))).collect(),
        needs: required_files(source),
        folder,
        lacking: Some(base_name(path))
            .filter(|name| !name.is_empty() && *name != KERNEL_SYMBOLS && !is_jit_map(name) && binary.is_none()),
        binary,
    })
}

/// Whether no two sources have different texts of the anchor's file or, for instructions, different binaries.
fn is_code_shared(context: &Context, anchor: KeyLocation, is_of_binary: bool) -> bool {
    let name = base_name(if is_of_binary { anchor.library } else { anchor.file });
    let is_it = |need: &RequiredFile| need.is_binary == is_of_binary && base_name(&need.file) == name;
    let found = |(_, file): (_, &TraceFile)| required_files(file).into_iter().find(is_it).map(|need| need.found);
    let all: Vec<_> = context.trace.files().map(found).collect();
    let contents: Vec<_> = all.iter().flatten().flatten().map(|file| &file.bytes).collect();
    // A program under another name is another build.
    contents.iter().all(|&content| content == contents[0]) && (!is_of_binary || all.iter().all(Option::is_some))
}

/// Sides that have different code are listed one at a time.
async fn annotate(
    context: &Context,
    query: &AggregateQuery,
    selected_row: Option<&SelectedRow>,
    view: CodeView,
) -> Result<Annotated, QueryError> {
    let comparison = query.comparison.clone().map(|comparison| Comparison { is_exact: true, ..comparison });
    // Sampled slices have no lines, but the samples that they are made of have.
    let is_merged = context.trace.tracks().any(|(_, track)| track.samples().is_some_and(|samples| samples.is_merged));
    let with_lines = |name: &String| if is_merged && name == Metric::WALL { Metric::CPU.into() } else { name.clone() };
    let query =
        &AggregateQuery { comparison, metrics: query.metrics.iter().map(with_lines).collect(), ..query.clone() };
    let (call_tree, mut sides) = (cached_call_tree(context, query).await?, sides_of_query(query, &context.trace));
    let anchor = anchor_key(context, &call_tree, selected_row).and_then(|key| call_tree.keys.location(key));
    let are_files = sides.iter().any(|side| side.files != sides[0].files);
    let focus = call_tree.metric_set.reading.focus;
    sides.rotate_left(focus);
    // The baseline is in focus only for the pane that is its own.
    if are_files
        && (focus == 0
            || anchor.is_some_and(|location| !is_code_shared(context, location, view == CodeView::Instructions)))
    {
        let selected_row =
            selected_row.cloned().or(anchor.and_then(|location| location.row_key().function).map(SelectedRow::from));
        let selected_row = selected_row.map(|row| SelectedRow {
            function: row.function.map(|function| Function { location: None, ..function }),
            ..row
        });
        let own = Rc::new(aggregate_sides(context, query, &sides[..1], None).await?);
        // Beside a new function, the baseline shows its hottest, which may be what that replaced.
        let selected_row = selected_row.filter(|row| focus != 0 || anchor_key(context, &own, Some(row)).is_some());
        let recorded = RecordedCalls::of_sides(context, query, &sides[..1], &own)?;
        let mut annotated = annotate_from(context, own, recorded, &sides[0].files, selected_row.as_ref(), view);
        annotated.draft.about.only_side = Some(sides[0].title.clone());
        return Ok(annotated);
    }
    let sources: Vec<_> = sides.into_iter().flat_map(|side| side.files).collect();
    let recorded = RecordedCalls::of(context, query, &call_tree)?;
    Ok(annotate_from(context, call_tree, recorded, &sources, selected_row, view))
}

fn annotate_from(
    context: &Context,
    call_tree: Rc<CallTree>,
    recorded: Option<RecordedCalls>,
    sources: &[u32],
    selected_row: Option<&SelectedRow>,
    view: CodeView,
) -> Annotated {
    let anchor = anchor_key(context, &call_tree, selected_row);
    let location = anchor.and_then(|key| call_tree.keys.location(key));
    let mut draft = match (
        location.and_then(|location| code_subject(context, &call_tree, location, sources)),
        selected_row.and_then(|row| row.function.as_ref()),
    ) {
        (Some(subject), _) => match view {
            CodeView::Instructions => {
                let mut draft = instructions::list(&subject);
                shared_lines::explain_instructions(&subject, &mut draft);
                draft
            }
            CodeView::Source => {
                let mut draft = lines::list(&subject);
                shared_lines::explain_source(&subject, &mut draft);
                draft
            }
        },
        (None, Some(function)) => {
            Listing::remark(format!("{} has no weight in the current selection.", function.name), false)
        }
        (None, None) => Listing::remark("Nothing in the current selection has a line or an address.".into(), false),
    };
    let diagnostics = context.trace.files().flat_map(|(_, file)| &file.diagnostics);
    let mut wrong =
        diagnostics.filter(|diagnostic| diagnostic.kind == WRONG.kind).flat_map(|diagnostic| &diagnostic.examples);
    if let Some(name) = location.and_then(|location| wrong.find(|&name| name == location.library)) {
        draft.about.remark = format!(
            "This {name} does not contain the profiled code, so these rows are unreliable. Drop the build that was profiled."
        );
        draft.about.wants_file = true;
    }
    draft.about.function = location.and_then(|location| location.row_key().function);

    let (mut slots, mut weighed) = (vec![None; call_tree.keys.ids().len()], Vec::new());
    for (number, row) in (0..).zip(&draft.rows).filter(|&(_, row)| !row.keys.is_empty()) {
        row.keys.iter().for_each(|key| slots[key.index()] = Some(weighed.len() as u32));
        weighed.push(number);
    }
    let mut sorted_rows = SortedRows::new(call_tree, weighed.len() + 1);
    sorted_rows.add_up(|key| slots[key.index()]);
    recorded.inspect(|recorded| sorted_rows.use_recorded(recorded, |key| slots[key.index()]));

    Annotated { draft, sorted_rows, weighed, anchor, view }
}

cached!(Listings: (AggregateQuery, TableKind) => Annotated, |_| 2);

/// For a request whose kind is [`TableKind::Code`] with this row and this view.
pub async fn code_page(
    context: &Context,
    request: &TableRequest,
    selected_row: Option<&SelectedRow>,
    view: CodeView,
) -> Result<TablePage, QueryError> {
    let TableRequest { query, kind: table_kind, .. } = request;
    let make = annotate(context, query, selected_row, view);
    Ok(context.cache::<Listings>().try_get(&(query.clone(), table_kind.clone()), make).await?.part(request))
}

impl Annotated {
    /// A line that several functions share stands for the one that the listing is of, or else for the first.
    fn row_key(&self, row: &Row) -> RowKey {
        let keys = &self.sorted_rows.call_tree.keys;
        let mut locations = row.keys.iter().filter_map(|&key| keys.location(key));
        let is_listed = |location: &KeyLocation| {
            self.draft.about.function.as_ref().is_some_and(|function| function.name == location.name)
        };
        let row_key = locations.clone().find(is_listed).or_else(|| locations.next()).map(|location| {
            let (at, test) = match self.view {
                CodeView::Source => {
                    (location.line.into(), format!("file == {} && line == {}", literal(location.file), location.line))
                }
                CodeView::Instructions => (
                    location.address,
                    format!("library == {} && address == {:#x}", literal(location.library), location.address),
                ),
            };
            RowKey { id: location.id(at), test, ..location.row_key() }
        });
        RowKey { name: row.text.clone(), detail: row.remark.clone(), ..row_key.unwrap_or_default() }
    }

    fn part(&self, TableRequest { columns, rows, .. }: &TableRequest) -> TablePage {
        let (infos, all) = (self.sorted_rows.infos(columns), &self.draft.rows);
        let value = |slot: usize, column| self.sorted_rows.value(&Entry::new(KeyId::ALL, slot as u32), column);
        let line = |(number, row): (u32, &Row)| {
            let slot = self.weighed.binary_search(&number).ok().or(row.has_code.then_some(self.weighed.len()));
            let cells = slot.map(|slot| self.sorted_rows.cells(&Entry::new(KeyId::ALL, slot as u32), columns));
            let cells = cells.unwrap_or_else(|| vec![Cell::Blank; infos.len()]);
            TableRow { row_key: self.row_key(row), cells, code: Some(row.code.clone()), ..TableRow::default() }
        };
        let mut heat: Vec<_> = self.weighed.iter().map(|&row| (row, 0f32)).collect();
        for &column in columns {
            let values = || (0..self.weighed.len()).map(|slot| value(slot, column).unwrap_or(0.0).abs());
            let largest = values().fold(f64::MIN_POSITIVE, f64::max);
            heat.iter_mut().zip(values()).for_each(|(heat, value)| heat.1 = heat.1.max((value / largest) as f32));
        }
        let holds_anchor = |&&row: &&u32| self.anchor.is_some_and(|key| all[row as usize].keys.contains(&key));
        TablePage {
            columns: infos.clone(),
            first_row: rows.start,
            rows: (0..).zip(all).skip(rows.start as usize).take(rows.len()).map(line).collect(),
            row_count: all.len() as u32,
            landmark: self.weighed.iter().find(holds_anchor).copied(),
            code: Some(CodeInfo { heat, ..self.draft.about.clone() }),
            ..TablePage::default()
        }
    }
}
