//! From a view to its text.

use api::{
    events::EventLocator,
    legend::ColorRule,
    query::{Extent, Function, NameArg, TimeKind, Transform},
    requests::RequestFilter,
    search::SearchMode,
    table::{CodeView, Column},
    trace::{FileSettings, Interval, SymbolOptions, TraceInfo, TrackId},
};
use foldhash::HashMap;

use super::{
    CHANGE_COLUMNS, CHOICES, FILE_STATUSES, FORMS, JAVA_VIEWS, NAME_FORMS, SCALES, TIME_KINDS, VERSION, VISIBILITIES,
    WAIT_VIEW, columns,
    names::{Files, Listed, Names},
    text::Writer,
};
use crate::{diff::order::DiffOrder, layout::Layout, state::ViewState};

/// With its track and its times, this much of a name is enough to know an event by.
const MAX_EVENT_NAME_LEN: usize = 80;

/// Up to this many files that are placed alike are still named one by one.
const MAX_FILES_NAMED: usize = 16;

/// The view that is shown comes first, then the others that the user keeps, then the steps of the tour.
pub fn write(view: &ViewState, trace_info: &TraceInfo) -> String {
    write_settings(view, trace_info, Files::ByName)
}

pub(super) fn write_settings(view: &ViewState, trace_info: &TraceInfo, files: Files) -> String {
    let (initial, labels) = (ViewState::initial(trace_info), files.labels(trace_info));
    let mut out = Out { text: Writer(VERSION.into()), initial, names: Names::new(trace_info, files, &labels) };
    let named = [view].into_iter().chain(&view.other_views).map(|view| (None, view));
    let steps = view.tour.iter().map(|step| (Some(&step.caption), &step.view));
    for (place, (caption, view)) in named.chain(steps).enumerate() {
        match caption {
            // Chat and Markdown take a last `_` off a link.
            Some(caption) if caption.is_empty() => out.flag("step", true),
            Some(caption) => out.unless_empty("step", caption),
            None => out.flag("another", place > 0),
        }
        out.files(view, trace_info, files);
        out.comparison(view);
        out.timeline(view);
        out.tracks(view, trace_info);
        out.scope(view);
        out.code(view);
        out.colors(view);
        out.requests(view);
        out.sql(view);
        out.panels(view);
        if files == Files::ById {
            view.finding
                .iter()
                .for_each(|finding| _ = out.text.setting("finding").field(&finding.panel.name()).field(&finding.title));
            view.settings_of_absent_files.iter().for_each(|setting| out.flag(setting, true));
        }
    }
    out.text.0
}

struct Out<'a> {
    text: Writer,
    initial: ViewState,
    names: Names<'a>,
}

impl Out<'_> {
    fn flag(&mut self, key: &str, is_set: bool) {
        if is_set {
            self.text.setting(key);
        }
    }

    fn unless_empty(&mut self, key: &str, text: &str) {
        if !text.is_empty() {
            self.text.setting(key).field(&text);
        }
    }

    fn interval(&mut self, key: &str, Interval { start, end }: Interval) -> &mut Writer {
        self.text.setting(key).field(&start).field(&end)
    }

    fn name(&mut self, listed: Listed) {
        let (texts, nth) = self.names.of(listed);
        for text in &texts[..if matches!(listed, Listed::Group(_)) { 2 } else { 5 }] {
            self.text.field(text);
        }
        self.text.field(&nth);
        if !texts[5].is_empty() {
            self.text.field(&texts[5]);
        }
    }

    fn each_track(&mut self, key: &str, tracks: &mut dyn Iterator<Item = &TrackId>) {
        for &track in tracks {
            self.text.setting(key);
            self.name(Listed::Track(track));
        }
    }

    fn each_group(&mut self, key: &str, groups: &[usize]) {
        for &group in groups {
            self.text.setting(key);
            self.name(Listed::Group(group));
        }
    }

    fn function(&mut self, key: &str, Function { name, location: place }: &Function) {
        self.text.setting(key).field(name);
        if let Some(place) = place {
            self.text.field(&place.file).field(&place.library).field(&place.declared_at.0).field(&place.declared_at.1);
        }
    }

    fn column(&mut self, key: &str, column: Column) {
        let index = if let Column::Total(index) | Column::SelfWeight(index) = column { index } else { 0 };
        self.text.setting(key).field(&index).word(&columns(index), column);
    }

    fn settings(&mut self, settings: FileSettings) {
        self.text.field(&settings.side).field(&settings.shift).word(&FILE_STATUSES, settings.status);
    }

    /// Swapping the sides moves thousands of files alike, and an address has a limited length.
    fn common_settings(&mut self, view: &ViewState, trace_info: &TraceInfo, given_side: u8) -> FileSettings {
        let placed = trace_info.summary.file_infos.iter().zip(&view.file_settings);
        let placed: Vec<_> =
            placed.filter(|(file_info, _)| file_info.initial_side == given_side).map(|(_, &own)| own).collect();
        let as_given = FileSettings::on(given_side);
        // Moves are alike for a whole side or else rare, so the file in the middle is a good guess.
        let Some(&guess) = placed.get(placed.len() / 2) else { return as_given };
        let count = |settings| placed.iter().filter(|&&own| own == settings).count();
        if count(guess) <= count(as_given) + MAX_FILES_NAMED {
            return as_given;
        }
        self.text.setting("files").field(&given_side);
        self.settings(guess);
        guess
    }

    fn files(&mut self, view: &ViewState, trace_info: &TraceInfo, files: Files) {
        // Ids are for a trace that may gain files, which must not be moved along.
        let common = [FileSettings::BASELINE, FileSettings::CURRENT].map(|side| match files {
            Files::ByName => self.common_settings(view, trace_info, side),
            Files::ById => FileSettings::on(side),
        });
        let mut same_named = HashMap::<_, usize>::default();
        for (file_info, &own) in trace_info.summary.file_infos.iter().zip(&view.file_settings) {
            let nth = *same_named.entry(&file_info.name).and_modify(|nth| *nth += 1).or_default();
            if own != common[usize::from(file_info.initial_side)] {
                match files {
                    Files::ByName => self.text.setting("file").field(&file_info.name).field(&nth),
                    Files::ById => self.text.setting("file").field(&file_info.id).field(&0),
                };
                self.settings(own);
            }
        }
    }

    fn comparison(&mut self, ViewState { comparison, preset, .. }: &ViewState) {
        for Extent { range, jobs } in &comparison.pinned {
            let side = self.text.setting("side");
            range.iter().for_each(|interval| _ = side.field(&interval.start).field(&interval.end));
            jobs.iter().for_each(|(first, last)| _ = self.text.setting("sidequeries").field(first).field(last));
        }
        comparison.focus.inspect(|side| _ = self.text.setting("against").field(side));
        if comparison.mode != self.initial.comparison.mode {
            self.text.setting("form").word(&FORMS, comparison.mode);
        }
        if comparison.normalization != self.initial.comparison.normalization {
            self.text.setting("scale").word(&SCALES, comparison.normalization);
        }
        self.unless_empty("breakdown", preset);
    }

    fn timeline(&mut self, view: &ViewState) {
        if let Some(window) = view.window.filter(|_| view.window != self.initial.window) {
            self.interval("window", Interval { start: window.start.round() as i64, end: window.end.round() as i64 });
        }
        if let Some(range) = view.range {
            self.interval("range", range);
        }
        for mark in &view.marks {
            self.interval(if mark.kept { "mark" } else { "passing" }, mark.interval);
            // Chat and Markdown take a last `_` off a link.
            if !mark.note.is_empty() {
                self.text.field(&mark.note);
            }
        }
        let event = view.pending_event.clone().or_else(|| Some(EventLocator::from(&view.selection.as_ref()?.summary)));
        if let Some(EventLocator { name, exactly: Some((track, interval)), .. }) = event {
            self.interval("event", interval).field(&&name[..name.floor_char_boundary(MAX_EVENT_NAME_LEN)]);
            self.name(Listed::Track(track));
        }
        self.flag("eventlast", view.selection_is_newer && view.range.is_some());
        if !view.search.text.is_empty() {
            let search = self.text.setting("search").field(&view.search.text);
            match view.search.mode {
                SearchMode::InName => search.field(&"part"),
                SearchMode::Anywhere => search.field(&"args"),
                SearchMode::WholeName => search.field(&"whole"),
                SearchMode::Unfinished => search.field(&"unfinished"),
                SearchMode::Function((line, column)) => search.field(&"function").field(&line).field(&column),
            };
        }
        self.flag(if view.all_arrows { "arrows" } else { "noarrows" }, view.all_arrows != self.initial.all_arrows);
        self.flag("raw", view.has_raw_times);
        self.flag("dates", view.shows_dates);
        if let Some(path_target) = view.path_target {
            self.text.setting("path").field(&path_target.time);
            self.name(Listed::Track(path_target.track));
            path_target.row.inspect(|row| _ = self.text.setting("pathrow").field(row));
        }
    }

    fn tracks(&mut self, view: &ViewState, trace_info: &TraceInfo) {
        let (arrangement, initial) = (&view.arrangement, self.initial.arrangement.clone());
        if arrangement.collapsed_groups != initial.collapsed_groups {
            let most_are_closed = 2 * arrangement.collapsed_groups.len() > trace_info.groups.len();
            self.text.setting(if most_are_closed { "closeall" } else { "openall" });
            let is_exception = |group: &usize| arrangement.collapsed_groups.contains(group) != most_are_closed;
            for group in (0..trace_info.groups.len()).filter(is_exception) {
                self.text.setting(if most_are_closed { "open" } else { "close" });
                self.name(Listed::Group(group));
            }
        }
        let folded = &arrangement.folded_tracks;
        let unfolds_all = folded.len() < folded.symmetric_difference(&initial.folded_tracks).count();
        self.flag("unfoldall", unfolds_all);
        let was_folded = |id: &TrackId| !unfolds_all && initial.folded_tracks.contains(id);
        for (key, is_folded) in [("fold", true), ("unfold", false)] {
            let is_changed = |id: &&TrackId| folded.contains(id) == is_folded && was_folded(id) != is_folded;
            self.each_track(key, &mut trace_info.tracks().map(|track| &track.id).filter(is_changed));
        }
        self.each_group("dropped", &arrangement.dropped_groups);
        self.each_track("pin", &mut arrangement.pinned.iter());
        self.unless_empty("tracks", &arrangement.filter);
        self.flag("nosleeps", arrangement.hides_sleeps);
        self.flag(
            if arrangement.hides_stacks { "nostacks" } else { "stacks" },
            arrangement.hides_stacks != initial.hides_stacks,
        );
        self.flag(
            if arrangement.shows_busy_threads { "busy" } else { "nobusy" },
            arrangement.shows_busy_threads != initial.shows_busy_threads,
        );
        self.flag(
            if arrangement.is_by_load { "byload" } else { "fileorder" },
            arrangement.is_by_load != initial.is_by_load,
        );
        self.flag("sampletracks", arrangement.shows_merged_samples);
        self.flag("nearidle", arrangement.shows_near_idle);
        self.flag("counthidden", arrangement.counts_hidden_tracks);
        self.flag("hidefiltered", arrangement.hides_filtered);
        self.flag("counterheat", arrangement.has_counter_heat);
        self.flag("threadheat", arrangement.has_thread_heat);
        self.flag("bylinks", arrangement.is_by_flows);
        arrangement.idle_divisor.inspect(|parts| _ = self.text.setting("summary").field(parts));

        if view.pinned_scroll >= 1.0 {
            self.text.setting("pinnedscroll").field(&(view.pinned_scroll as u32));
        }
        // Only the worker knows the order by flows and the tracks that a filter keeps, so a place cannot be named here.
        let is_from_worker = arrangement.is_by_flows || arrangement.hides_filtered;
        if is_from_worker && view.main_scroll >= 1.0 {
            self.text.setting("scroll").field(&(view.main_scroll as u32));
        }
        let top = if is_from_worker { 0.0 } else { view.main_scroll };
        let layout = if top > 0.0 { Layout::new(trace_info, arrangement) } else { Layout::default() };
        if let Some(entry) = layout.main.between(top..top + 1.0).first() {
            self.text
                .setting(if entry.track.is_some() { "top" } else { "topgroup" })
                .field(&((top - entry.top) as u32));
            self.name(entry.track.map_or(Listed::Group(entry.group), |track| Listed::Track(track.id)));
        }
    }

    fn scope(&mut self, ViewState { scope, wait_overrides, .. }: &ViewState) {
        self.each_track("tick", &mut scope.tracks.iter());
        self.each_group("off", &scope.groups_off);
        scope.jobs.iter().for_each(|(first, last)| _ = self.text.setting("queries").field(first).field(last));
        wait_overrides
            .iter()
            .for_each(|(name, waits)| _ = self.text.setting(if *waits { "waiting" } else { "working" }).field(name));
        self.flag("recordedonly", scope.omits_sampled_slices);
        self.unless_empty("filter", &scope.filter);
        for NameArg { name, path } in &scope.name_args {
            self.text.setting(if path.is_empty() { "noarg" } else { "namearg" }).field(name);
            if !path.is_empty() {
                self.text.field(path);
            }
        }
        scope.definitions.iter().for_each(|definition| self.unless_empty("define", definition));
        for (name, visibility) in &scope.libraries {
            self.text.setting("library").field(name).word(&VISIBILITIES, *visibility);
        }
        for transform in &scope.transforms {
            match transform {
                Transform::Focus(function) => self.function("focus", function),
                Transform::Merge(function) => self.function("merge", function),
                Transform::Drop(function) => self.function("drop", function),
                Transform::CollapseRecursion(Some(function)) => self.function("collapse", function),
                Transform::CollapseRecursion(None) => self.flag("collapseall", true),
            }
        }
    }

    fn code(&mut self, ViewState { symbol_options, code_style, .. }: &ViewState) {
        let SymbolOptions { names, has_inlined, java } = *symbol_options;
        if names != self.initial.symbol_options.names {
            self.text.setting("names").word(&NAME_FORMS, names);
        }
        self.flag(if has_inlined == Some(true) { "inlined" } else { "noinlined" }, has_inlined.is_some());
        if java != self.initial.symbol_options.java {
            self.text.setting("java").word(&JAVA_VIEWS, java);
        }
        self.flag("instructions", code_style.view == CodeView::Instructions);
        self.flag("bytes", code_style.has_bytes);
        if code_style.thresholds != self.initial.code_style.thresholds {
            self.text.setting("hot").field(&code_style.thresholds[0]).field(&code_style.thresholds[1]);
        }
    }

    fn colors(&mut self, ViewState { coloring, highlighted_entry, .. }: &ViewState) {
        self.unless_empty("colorby", &coloring.by);
        self.flag("adaptive", coloring.is_adaptive);
        for ColorRule { pattern, rgb: [red, green, blue] } in &coloring.rules {
            self.text.setting("color").field(pattern).field(red).field(green).field(blue);
        }
        self.unless_empty("entry", highlighted_entry.as_deref().unwrap_or(""));
    }

    fn requests(&mut self, ViewState { request_filter, requests, .. }: &ViewState) {
        let RequestFilter { endpoint, durations, has_errors } = *request_filter;
        endpoint.inspect(|id| _ = self.text.setting("endpoint").field(id));
        durations
            .inspect(|&(start, end)| _ = self.interval("latency", Interval { start: start as i64, end: end as i64 }));
        self.flag("failed", has_errors);
        requests.iter().for_each(|number| _ = self.text.setting("request").field(number));
    }

    fn sql(&mut self, ViewState { sql, query_tracks, .. }: &ViewState) {
        self.unless_empty("sql", sql);
        query_tracks.iter().for_each(|track| _ = self.text.setting("sqltrack").field(&track.name).field(&track.sql));
    }

    fn panels(&mut self, view: &ViewState) {
        if view.panel != self.initial.panel {
            self.text.setting("panel").field(&view.panel.name());
        }
        self.flag("nopanel", !view.drawer_open);
        self.flag("maximized", view.drawer_maximized);
        if view.metrics != self.initial.metrics {
            view.metrics.iter().fold(self.text.setting("measures"), |text, measure| text.field(measure));
        }
        view.unused_formulas.iter().for_each(|formula| self.unless_empty("formula", formula));
        self.flag("idle", view.counted.contains(TimeKind::Idle));
        for (kind, _) in TIME_KINDS.into_iter().filter(|(kind, _)| view.counted.contains(*kind)) {
            self.text.setting("count").word(&TIME_KINDS, kind);
        }
        self.unless_empty("by", &view.by);
        if view.table_order != self.initial.table_order {
            self.column(if view.table_order.descending { "descending" } else { "ascending" }, view.table_order.column);
            view.table_order.side.inspect(|side| _ = self.text.field(side));
        }
        match view.diff_order {
            DiffOrder::SlowerFirst => {}
            DiffOrder::Descending(column) => _ = self.text.setting("changesdown").word(&CHANGE_COLUMNS, column),
            DiffOrder::Ascending(column) => _ = self.text.setting("changesup").word(&CHANGE_COLUMNS, column),
        }
        view.toggled_columns.iter().for_each(|&column| self.column("column", column));
        match &view.selected_row {
            Some(selected_row) if !view.row_is_highlighted && selected_row.event.is_some() => {}
            Some(selected_row) => {
                selected_row.function.iter().for_each(|function| self.function("pick", function));
                self.text.setting("row").field(&selected_row.id);
            }
            None => {}
        }
        self.flag("lit", view.row_is_highlighted);
        view.chain.iter().for_each(|function| self.function("chain", function));
        self.flag("inverted", view.is_inverted);
        for &(id, choice) in view.expansion.choices.iter().filter(|_| view.expansion.is_inverted == view.is_inverted) {
            self.text.setting("branch").field(&id).word(&CHOICES, choice);
        }
        if !view.flame_zoom.is_empty() {
            view.flame_zoom.iter().fold(self.text.setting("zoom"), |text, id| text.field(id));
        }
        self.each_track("waiter", &mut view.waiting_thread.iter());
        if view.wait_view != self.initial.wait_view {
            self.text.setting("waits").word(&WAIT_VIEW, view.wait_view);
        }
        self.flag("kernel", view.flame_style.has_kernel_frames);
        self.flag("mergethreads", view.flame_style.merges_threads);
        if view.number > 0 {
            self.text.setting("number").field(&view.number);
        }
        self.unless_empty("name", &view.name);
    }
}
