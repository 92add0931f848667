//! Colours for the timeline other than the file's.

use std::rc::Rc;

use foldhash::{HashMap, HashSet};
use regex_lite::Regex;
use serde::{Deserialize, Serialize};

use super::{
    Analyzer, Column, Inquiry, Lens, Order, Refusal,
    family::frames_of,
    gather::owners,
    keys::{Grouping, Keys, NO_VALUE, OfFrames},
    language::{Evaluator, Subject},
    sheet::Sheet,
    table::table,
};
use crate::model::{Color, EventId, LabelId, Labels, Source, StackId, Stacks, TrackId};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Coloring {
    /// A grouping: empty for names, `category`, or an expression.
    pub by: String,
    /// The groups that take the most time get the colours that differ most. Otherwise a group's text decides.
    pub is_adaptive: bool,
    /// The user's own. The first whose pattern fits a group's text wins.
    pub rules: Vec<Rule>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Rule {
    /// A star is any text, unless a backslash is before it.
    pub pattern: String,
    pub rgb: [u8; 3],
}

impl Coloring {
    pub(super) fn inquiry(&self, lens: Lens) -> Inquiry {
        Inquiry { lens, by: if self.by.is_empty() { "name".into() } else { self.by.clone() }, ..Inquiry::default() }
    }
}

/// Some slices of one row: each one's index, and its colour.
pub(crate) struct Colored<'a> {
    pub track: TrackId,
    pub row: u32,
    pub slices: Vec<(u32, &'a mut Color)>,
}

/// From a group's text to its colour.
pub(super) struct Painter {
    rules: Vec<Option<Regex>>,
    /// What is not among these is grey if they are adaptive.
    known: HashMap<String, Color>,
    is_adaptive: bool,
}

impl Painter {
    pub(super) fn color(&self, text: &str, own: Option<Color>) -> Color {
        let rule = self.rules.iter().position(|rule| rule.as_ref().is_some_and(|it| it.is_match(text)));
        let usual = || {
            if self.is_adaptive || text == NO_VALUE {
                Color::LIGHT_GREY
            } else {
                own.unwrap_or_else(|| Color::of_name(text))
            }
        };
        rule.and_then(Color::custom).or_else(|| self.known.get(text).copied()).unwrap_or_else(usual)
    }

    fn of_label(&self, labels: &Labels, id: LabelId, grouping: &Grouping) -> Color {
        let (label, site) = (labels.get(id), labels.site(id));
        let text = match grouping.of_frames() {
            Some(OfFrames::Category) => label.category,
            Some(OfFrames::File) => site.file,
            Some(OfFrames::Library) => site.library,
            _ => return self.color(labels.name(id), Some(label.color)),
        };
        self.color(Some(labels.text(text)).filter(|it| !it.is_empty()).unwrap_or(NO_VALUE), None)
    }
}

fn regex_of(pattern: &str) -> Option<Regex> {
    let wild = |part: &str| part.split('*').map(regex_lite::escape).collect::<Vec<_>>().join(".*");
    Regex::new(&format!("(?s)^{}$", pattern.split("\\*").map(wild).collect::<Vec<_>>().join("\\*"))).ok()
}

impl Analyzer {
    pub(super) async fn groups(&self, inquiry: &Inquiry) -> Result<Sheet, Refusal> {
        Ok(table(&self.profile(inquiry).await?, Rc::default(), "", Order::largest(Column::Total(0)), true))
    }

    /// The groups whose slices only ever wait, where their labels tell.
    pub(super) fn pale_groups(&self, coloring: &Coloring) -> HashSet<&str> {
        let mut is_pale = HashMap::<&str, bool>::default();
        for (_, Source { labels, .. }) in self.trace.sources().filter(|_| ["", "category"].contains(&&*coloring.by)) {
            for label in labels.iter() {
                let text = labels.text(if coloring.by.is_empty() { label.name } else { label.category });
                *is_pale.entry(text).or_insert(true) &= !label.effort.is_busy();
            }
        }
        is_pale.into_iter().filter_map(|(text, is_pale)| is_pale.then_some(text)).collect()
    }

    pub(super) async fn painter(&self, coloring: &Coloring) -> Rc<Painter> {
        let make = async {
            let mut known = HashMap::default();
            if coloring.is_adaptive {
                // Of the whole trace, so that a range or a filter changes no colour.
                if let Ok(sheet) = self.groups(&coloring.inquiry(Lens::default())).await {
                    let pale = self.pale_groups(coloring);
                    let names = sheet
                        .entries
                        .iter()
                        .map(|it| sheet.profile.keys.name(it.key))
                        .filter(|&it| !pale.contains(it) && it != NO_VALUE);
                    known.extend(names.map(String::from).zip((0..).map_while(Color::distinct)));
                }
            } else if coloring.by == "category" {
                for (_, Source { labels, .. }) in self.trace.sources() {
                    for (id, color) in labels.ids().filter_map(|id| Some((id, labels.chosen_color(id)?))) {
                        known.entry(labels.text(labels.get(id).category).into()).or_insert(color);
                    }
                }
            }
            let rules = coloring.rules.iter().take(Color::MOST_CUSTOM).map(|it| regex_of(&it.pattern)).collect();
            Painter { rules, known, is_adaptive: coloring.is_adaptive }
        };
        self.shelf.last(2).surely(coloring, make).await
    }

    /// Works out what recolouring needs.
    pub(crate) async fn prepare_coloring(&self, coloring: &Coloring) {
        self.painter(coloring).await;
    }

    /// A grouping that has a fault changes nothing.
    pub(crate) async fn recolor_rows(&self, colored: &mut [Colored<'_>], coloring: &Coloring) {
        let painter = self.painter(coloring).await;
        let Ok((grouping, tested)) = Grouping::parse(&coloring.inquiry(Lens::default()).by, self.vocabulary(&[]))
        else {
            return;
        };
        let expression = if let Grouping::Expression(it) = &grouping { Some(it) } else { None };
        let in_view: Vec<_> = colored.iter().map(|row| row.track.source).collect();
        for (id, source) in self.trace.sources().filter(|it| in_view.contains(&it.0)) {
            let args = self.arg_columns(id, expression.map_or(&[], |it| &it.paths)).await;
            let (evaluator, owners) =
                (expression.map(|it| Evaluator::new(it, &args)), expression.map(|_| owners(&self.trace, id)));
            let family = if expression.is_some() { self.family(id).await } else { None };
            let (mut keys, mut stacks) = (Keys::new(&grouping, tested.clone(), false), Stacks::default());
            let (mut of_labels, mut of_keys) = (HashMap::default(), HashMap::default());
            for row in colored.iter_mut().filter(|row| row.track.source == id) {
                let track = &source.tracks[row.track.index as usize];
                let is_chart = track.history().is_none() && track.samples().is_some() && expression.is_none();
                for (index, color) in row.slices.iter_mut().filter(|_| track.has_own_slices() || is_chart) {
                    let slice = track.rows()[row.row as usize].slices.at(*index as usize);
                    **color = match evaluator.as_ref().zip(owners.as_ref()) {
                        _ if !slice.is_counted() => continue,
                        Some((evaluator, owners)) => {
                            let event = EventId { track: row.track, row: row.row, index: *index };
                            let frames = frames_of(&self.trace, family.as_deref(), event, usize::MAX).into_iter();
                            let stack = frames.rfold(StackId::EMPTY, |stack, label| stacks.push(stack, label));
                            let owner = &owners[row.track.index as usize];
                            let (start, duration) = (Some(slice.start - self.trace.origin(id)), Some(slice.duration));
                            let subject = Subject {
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
                        None => *of_labels
                            .entry(slice.label)
                            .or_insert_with(|| painter.of_label(&source.labels, slice.label, &grouping)),
                    };
                }
            }
        }
    }
}
