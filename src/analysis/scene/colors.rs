//! Colours for the timeline other than the file's.

use std::rc::Rc;

use api::{
    legend::Coloring,
    query::{AggregateQuery, QueryError, Scope},
    table::{Column, SortOrder},
    trace::{Color, EventId, TrackId},
};
use foldhash::{HashMap, HashSet};
use model::{FrameId, FrameTable, StackId, Stacks, TraceFile};
use regex_lite::Regex;

use crate::{
    aggregate::pass::{cached_call_tree, owners},
    cache::cached,
    context::Context,
    event::span_tree::{cached_span_tree, frames_of},
    expr::{cached_columns::arg_columns, evaluate::Evaluator, fields::EventRef},
    keys::{
        grouping::{Grouping, OfFrames},
        table::{Keys, NO_VALUE},
    },
    tables::{groups::table, sorted_rows::SortedRows},
};

/// Some slices of one row: each one's index, and its colour.
pub(crate) struct Colored<'a> {
    pub track: TrackId,
    pub row: u32,
    pub slices: Vec<(u32, &'a mut Color)>,
}

/// From a group's text to its colour.
pub(crate) struct Painter {
    rules: Vec<Option<Regex>>,
    /// What is not among these is grey if they are adaptive.
    known: HashMap<String, Color>,
    is_adaptive: bool,
}

impl Painter {
    pub(crate) fn color(&self, text: &str, own: Option<Color>) -> Color {
        let rule = self.rules.iter().position(|rule| rule.as_ref().is_some_and(|regex| regex.is_match(text)));
        let usual = || {
            if self.is_adaptive || text == NO_VALUE {
                Color::LIGHT_GREY
            } else {
                own.unwrap_or_else(|| Color::of_name(text))
            }
        };
        rule.and_then(Color::custom).or_else(|| self.known.get(text).copied()).unwrap_or_else(usual)
    }

    fn of_frame(&self, frame_table: &FrameTable, id: FrameId, grouping: &Grouping) -> Color {
        let (frame, location) = (frame_table.get(id), frame_table.location(id));
        let text = match grouping.of_frames() {
            Some(OfFrames::Category) => frame.category,
            Some(OfFrames::File) => location.file,
            Some(OfFrames::Library) => location.library,
            _ => return self.color(frame_table.name(id), Some(frame.color)),
        };
        self.color(Some(frame_table.text(text)).filter(|text| !text.is_empty()).unwrap_or(NO_VALUE), None)
    }
}

fn regex_of(pattern: &str) -> Option<Regex> {
    let wild = |part: &str| part.split('*').map(regex_lite::escape).collect::<Vec<_>>().join(".*");
    Regex::new(&format!("(?s)^{}$", pattern.split("\\*").map(wild).collect::<Vec<_>>().join("\\*"))).ok()
}

pub async fn color_groups(context: &Context, query: &AggregateQuery) -> Result<SortedRows, QueryError> {
    Ok(table(
        &cached_call_tree(context, query).await?,
        Rc::default(),
        "",
        SortOrder::largest(Column::Total(0)),
        true,
        None,
    ))
}

/// The groups whose slices only ever wait, where their frames tell.
pub fn pale_groups<'a>(context: &'a Context, coloring: &Coloring) -> HashSet<&'a str> {
    let mut is_pale = HashMap::<&str, bool>::default();
    for (_, TraceFile { frame_table, .. }) in
        context.trace.files().filter(|_| ["", "category"].contains(&&*coloring.by))
    {
        for frame in frame_table.iter() {
            let text = frame_table.text(if coloring.by.is_empty() { frame.name } else { frame.category });
            *is_pale.entry(text).or_insert(true) &= !frame.activity.is_busy();
        }
    }
    is_pale.into_iter().filter_map(|(text, is_pale)| is_pale.then_some(text)).collect()
}

cached!(Painters: Coloring => Painter, |_| 2);

pub async fn cached_painter(context: &Context, coloring: &Coloring) -> Rc<Painter> {
    let make = async {
        let mut known = HashMap::default();
        if coloring.is_adaptive {
            // Of the whole trace, so that a range or a filter changes no colour.
            if let Ok(sorted_rows) = color_groups(context, &coloring.query(Scope::default())).await {
                let pale = pale_groups(context, coloring);
                let names = sorted_rows
                    .entries
                    .iter()
                    .map(|entry| sorted_rows.call_tree.keys.name(entry.key))
                    .filter(|&name| !pale.contains(name) && name != NO_VALUE);
                known.extend(names.map(String::from).zip((0..).map_while(Color::distinct)));
            }
        } else if coloring.by == "category" {
            for (_, TraceFile { frame_table, .. }) in context.trace.files() {
                for (id, color) in frame_table.ids().filter_map(|id| Some((id, frame_table.chosen_color(id)?))) {
                    known.entry(frame_table.text(frame_table.get(id).category).into()).or_insert(color);
                }
            }
        }
        let rules = coloring.rules.iter().take(Color::MAX_CUSTOM).map(|rule| regex_of(&rule.pattern)).collect();
        Painter { rules, known, is_adaptive: coloring.is_adaptive }
    };
    context.cache::<Painters>().get(coloring, make).await
}

/// Works out what recolouring needs.
pub async fn prepare_coloring(context: &Context, coloring: &Coloring) {
    cached_painter(context, coloring).await;
}

/// A grouping that has an error changes nothing.
pub async fn recolor_rows(context: &Context, colored: &mut [Colored<'_>], coloring: &Coloring) {
    let painter = cached_painter(context, coloring).await;
    let Ok((grouping, tested)) = Grouping::parse(&coloring.query(Scope::default()).by, context.vocabulary(&[])) else {
        return;
    };
    let expression = if let Grouping::Expression(expression) = &grouping { Some(expression) } else { None };
    let in_view: Vec<_> = colored.iter().map(|row| row.track.file).collect();
    for (id, file) in context.trace.files().filter(|&(id, _)| in_view.contains(&id)) {
        let Ok(args) = arg_columns(context, id, expression.map_or(&[], |expression| &expression.paths)).await else {
            return;
        };
        let (evaluator, owners) = (
            expression.map(|expression| Evaluator::new(expression, &args)),
            expression.map(|_| owners(&context.trace, id)),
        );
        let span_tree = if expression.is_some() { cached_span_tree(context, id).await } else { None };
        let (mut keys, mut stacks) = (Keys::new(&grouping, tested.clone(), false), Stacks::default());
        let (mut of_frames, mut of_keys) = (HashMap::default(), HashMap::default());
        for row in colored.iter_mut().filter(|row| row.track.file == id) {
            let track = &file.tracks[row.track.index as usize];
            let is_chart = track.thread_states().is_none() && track.samples().is_some() && expression.is_none();
            for (index, color) in row.slices.iter_mut().filter(|_| track.has_own_slices() || is_chart) {
                let slice = track.rows()[row.row as usize].slices.at(*index as usize);
                **color = match evaluator.as_ref().zip(owners.as_ref()) {
                    _ if !slice.is_counted() => continue,
                    Some((evaluator, owners)) => {
                        let event = EventId { track: row.track, row: row.row, index: *index };
                        let frames = frames_of(&context.trace, span_tree.as_deref(), event, usize::MAX).into_iter();
                        let stack = frames.rfold(StackId::EMPTY, |stack, frame| stacks.push(stack, frame));
                        let owner = &owners[row.track.index as usize];
                        let (start, duration) = (Some(slice.start - context.trace.origin(id)), Some(slice.duration));
                        let subject = EventRef {
                            owner,
                            stacks: &stacks,
                            stack,
                            start,
                            duration,
                            args: [slice.args, slice.end_args],
                        };
                        let key = keys.of_value(evaluator.of_event(&subject));
                        *of_keys.entry(key).or_insert_with(|| painter.color(keys.name(key), None))
                    }
                    None => *of_frames
                        .entry(slice.frame)
                        .or_insert_with(|| painter.of_frame(&file.frame_table, slice.frame, &grouping)),
                };
            }
        }
    }
}
