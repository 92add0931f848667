//! Changes to the lens and to what is picked, and the menu that offers them.

use leptos::prelude::*;
use spanloom::{
    analysis::{Brief, Direction, Function, Goal, Heading, Pick, Transform, Visibility, literal},
    model::TrackId,
};

use crate::{
    popup::menu_item,
    selecting::Move,
    state::{Panel, Viewer},
    widgets::{Action, action, heading},
};

/// `text` in few enough characters for a menu or a breadcrumb.
pub fn abridged(text: &str) -> String {
    if text.chars().count() <= 40 { text.into() } else { text.chars().take(39).chain(['…']).collect() }
}

impl Viewer {
    /// Selects a row or a box in every view, and lights up its slices.
    pub fn pick(self, heading: &Heading) {
        self.view.pick.set(Some(Pick { id: heading.id, function: heading.function.clone(), event: None }));
        self.view.pick_is_lit.set(true);
    }

    /// The keys would be lost with the panel that is hidden.
    pub fn go_to_panel(self, panel: Panel) {
        self.show_panel(panel);
        request_animation_frame(move || self.focus());
    }

    pub fn show_source(self, heading: &Heading) {
        self.pick(heading);
        self.go_to_panel(Panel::Source);
    }

    pub fn toggle_track(self, track: TrackId) {
        self.view.lens.update(|lens| match lens.tracks.binary_search(&track) {
            Ok(place) => _ = lens.tracks.remove(place),
            Err(place) => lens.tracks.insert(place, track),
        });
    }

    pub fn count_as_wait(self, name: &str, waits: bool) {
        self.view.said_to_wait.update(|names| {
            names.retain(|it| it.0 != name);
            names.push((name.into(), waits));
        });
    }

    pub fn set_visibility(self, library: &str, visibility: Visibility) {
        self.view.lens.update(|lens| {
            lens.libraries.retain(|(name, _)| name != library);
            lens.libraries.extend((visibility != Visibility::Shown).then(|| (library.into(), visibility)));
        });
    }

    pub fn transform(self, transform: Transform) {
        self.view.lens.update(|lens| {
            if lens.transforms.last() != Some(&transform) {
                lens.transforms.push(transform);
            }
        });
    }

    fn narrow_filter(self, test: &str) {
        self.view.lens.update(|lens| {
            let binds_loosely = ["||", "?", " or "].iter().any(|mark| lens.filter.to_ascii_lowercase().contains(mark));
            lens.filter = match lens.filter.trim() {
                "" => test.into(),
                old if binds_loosely => format!("({old}) && {test}"),
                old => format!("{old} && {test}"),
            };
        });
    }

    fn find_on_timeline(self, function: &Function) {
        self.search_for(function.clone().into());
        self.select(Move::Match(Direction::Forward));
    }

    pub fn offer_actions(
        self,
        at: (f64, f64),
        subject: Heading,
        filters: Vec<(String, String)>,
        pointed: Option<(Box<Brief>, i64)>,
    ) {
        let (Heading { name, test, function, .. }, mut tests) = (&subject, Vec::new());
        if !test.is_empty() {
            // A test on a name is of the leaf, which for a slice is the slice itself.
            let is_leaf = function.is_some() && !untrack(|| self.measures_slices());
            tests.push((
                format!("Keep only {}{}", if is_leaf { "the self of " } else { "" }, abridged(name)),
                test.clone(),
            ));
            // A test on the stack knows only names, so it is not offered for a function that has namesakes.
            tests.extend(
                function
                    .as_ref()
                    .filter(|it| *test == format!("name == {}", literal(&it.name)))
                    .map(|it| ("Keep it and all it calls".into(), format!("stack == {}", literal(&it.name)))),
            );
            tests.push((if is_leaf { "Leave its self out" } else { "Leave it out" }.into(), format!("!({test})")));
        }
        let filter = |(text, test): (String, String)| (text, action(move || self.narrow_filter(&test)));
        let mut sections = vec![("Filter", tests.into_iter().chain(filters).map(filter).collect::<Vec<_>>())];
        if let Some(function) = function.clone() {
            let transform =
                |text: &str, transform: Transform| (text.into(), action(move || self.transform(transform.clone())));
            let mut transforms = vec![
                transform("Focus on it", Transform::Focus(function.clone())),
                transform("Merge it into its callers", Transform::Merge(function.clone())),
                transform("Drop the stacks that hold it", Transform::Drop(function.clone())),
                transform("Collapse its recursion", Transform::CollapseRecursion(Some(function.clone()))),
                transform("Collapse all recursion", Transform::CollapseRecursion(None)),
            ];
            if let Some(library) = function.place.as_ref().map(|place| &place.library).filter(|it| !it.is_empty()) {
                for (verb, ending, visibility) in
                    [("Hide", "", Visibility::Hidden), ("Cut", " to its API", Visibility::Api)]
                {
                    let (text, library) =
                        (format!("{verb} the library {}{ending}", abridged(library)), library.clone());
                    transforms.push((text, action(move || self.set_visibility(&library, visibility))));
                }
            }
            let (picked, name) = (subject.clone(), function.name.clone());
            let mut others: Vec<(String, Action)> = vec![
                (
                    "Show its callers and callees".into(),
                    action(move || {
                        self.pick(&picked);
                        self.go_to_panel(Panel::Callers);
                    }),
                ),
                ("Copy its name".into(), action(move || _ = window().navigator().clipboard().write_text(&name))),
            ];
            if untrack(|| self.has_timeline()) {
                others.insert(1, ("Find it on the timeline".into(), action(move || self.find_on_timeline(&function))));
            }
            if untrack(|| self.outline(|outline| outline.summary.code.is_known)) {
                let picked = subject.clone();
                others.insert(1, ("Show its source".into(), action(move || self.show_source(&picked))));
            }
            sections.extend([("Transform", transforms), ("More", others)]);
        }
        sections.extend(pointed.as_ref().map(|it| ("Files", untrack(|| self.alignment_actions(&it.0)))));
        let goal = pointed.filter(|_| untrack(|| self.outline(|outline| outline.summary.links > 0)));
        let goal = goal.map(|(it, time)| Goal {
            track: it.id.track,
            time: time.clamp(it.interval.start, it.interval.end),
            row: Some(it.id.row),
        });
        let path = goal.map(|goal| ("Critical path to this moment".into(), action(move || self.show_path(goal))));
        sections.insert(0, ("Links", path.into_iter().collect()));
        sections.retain(|(_, items)| !items.is_empty());
        if sections.is_empty() {
            return;
        }
        self.pop_up(at, "Actions", move || {
            let item = |(text, action): &(String, Action)| menu_item(self, text.clone(), action.clone());
            sections
                .iter()
                .flat_map(|(title, items)| [heading(title)].into_iter().chain(items.iter().map(item)))
                .collect()
        });
    }
}
