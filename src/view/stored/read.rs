//! From a text to a view of whatever trace is open.

use api::{
    events::EventLocator,
    flows::PathTarget,
    legend::ColorRule,
    query::{Extent, Function, FunctionLocation, NameArg, SelectedRow, TimeKind, Transform},
    search::{SearchMode, SearchQuery},
    sql::QueryTrack,
    table::{CodeView, Column, SortOrder},
    trace::{FileSettings, FileStatus, Interval, MAX_TIME, TraceInfo, TrackId},
};
use foldhash::HashMap;

use super::{
    CHANGE_COLUMNS, CHOICES, FILE_STATUSES, FORMS, JAVA_VIEWS, NAME_FORMS, SCALES, TIME_KINDS, VERSION, VISIBILITIES,
    WAIT_VIEW, columns,
    names::{Files, Listed, Names},
    text::{Fields, settings},
    version1,
};
use crate::{
    diff::order::DiffOrder,
    layout::Layout,
    panel::Panel,
    state::{Mark, ShownFinding, ViewState},
    tour::{MAX_STEPS, Step},
};

/// In one view, beside those that name a file, a group or a track. Far more than a user makes by hand.
const MAX_SETTINGS: usize = 20_000;
/// Beside the one that is shown. The page makes no more than this either, so that each of its links can be read.
pub const MAX_VIEWS: usize = 100;
/// Likewise. Each takes a copy of the stacks, and running out of memory would cost the user the trace.
pub const MAX_TRANSFORMS: usize = 500;
/// Likewise. Grouping by them reads each arg.
pub const MAX_NAME_ARGS: usize = 24;
/// These go through all tracks, so a view may have each only once.
const COSTLY_KEYS: [&str; 5] = ["top", "topgroup", "openall", "closeall", "unfoldall"];

pub struct Restored {
    pub view: ViewState,
    /// How many settings were damaged or unknown, or named a track or a metric that this trace lacks.
    pub left_out: usize,
}

/// For a text from outside the page, which is held to limits.
pub fn read(text: &str, trace_info: &TraceInfo) -> Result<Restored, &'static str> {
    let text = text.trim();
    let initial = match settings(text).next().map_or("", |setting| setting.0) {
        "1" => version1::first_view(trace_info),
        VERSION => ViewState::initial(trace_info),
        other if other.parse::<u8>().is_ok() => return Err("The saved view is from a newer release of Spanloom."),
        _ => return Err("The saved view is damaged."),
    };
    // A group or a track can be named by three settings, such as `fold`, `pin` and `tick`.
    let of_the_trace =
        trace_info.summary.file_infos.len() + 3 * (trace_info.groups.len() + trace_info.tracks().count());
    let is_too_large = |view: &str| view.matches('~').count() > MAX_SETTINGS + of_the_trace;
    if text.matches("~another").count() > MAX_VIEWS
        || text.matches("~step").count() > MAX_STEPS
        || text.split("~another").flat_map(|views| views.split("~step")).any(is_too_large)
    {
        return Err("The saved view is too large.");
    }
    Ok(read_settings(text, trace_info, &initial, Files::ByName, MAX_TRANSFORMS))
}

pub(super) fn read_settings(
    text: &str,
    trace_info: &TraceInfo,
    initial: &ViewState,
    files: Files,
    max_transforms: usize,
) -> Restored {
    let labels = files.labels(trace_info);
    let mut members = HashMap::<_, Vec<_>>::default();
    for (place, file_info) in trace_info.summary.file_infos.iter().enumerate() {
        members.entry(if files == Files::ById { &*labels[place] } else { &file_info.name }).or_default().push(place);
    }
    let names = Names::new(trace_info, files, &labels);
    let mut reader = Reader { trace_info, names, members, max_transforms, view: initial.clone(), used: Vec::new() };
    // A view has a caption if it is a step's.
    let (mut views, mut captions, mut left_out) = (Vec::new(), vec![None], 0);
    for ((key, mut fields), setting) in settings(text).zip(text.split('~')).skip(1) {
        if key == "another" || key == "step" {
            let caption = if fields.is_empty() { Some(String::new()) } else { fields.text() };
            left_out += usize::from(caption.is_none());
            captions.push((key == "step").then(|| caption.unwrap_or_default()));
            views.push(std::mem::replace(&mut reader.view, initial.clone()));
            reader.used.clear();
        } else if key == "finding" && files == Files::ById {
            let panel = fields.text().and_then(|name| Panel::named(&name));
            reader.view.finding = panel.zip(fields.text()).map(|(panel, title)| ShownFinding { panel, title });
        } else if reader.apply(key, &mut fields).is_none() {
            left_out += 1;
            if files == Files::ById && ["pin", "tick", "off", "dropped"].contains(&key) {
                reader.view.settings_of_absent_files.push(setting.into());
            }
        }
    }
    views.push(reader.view);
    let mut view = views.remove(0);
    for (other, caption) in views.into_iter().zip(captions.drain(1..)) {
        if let Some(caption) = caption {
            view.tour.push(Step { caption, view: other });
            continue;
        }
        let place = view.other_views.binary_search_by_key(&other.number, |view| view.number);
        match place {
            Err(place) if other.number != view.number => view.other_views.insert(place, other),
            _ => left_out += 1,
        }
    }
    Restored { view, left_out }
}

struct Reader<'a> {
    trace_info: &'a TraceInfo,
    names: Names<'a>,
    /// The places of those with each name.
    members: HashMap<&'a str, Vec<usize>>,
    max_transforms: usize,
    view: ViewState,
    /// The costly keys that this view has had.
    used: Vec<&'static str>,
}

/// A mark lies before zero once the file that it was made on is switched off.
fn interval(fields: &mut Fields) -> Option<Interval> {
    let mut time = || fields.number().filter(|time| (-MAX_TIME / 2..=MAX_TIME).contains(time));
    Some(Interval::between(time()?, time()?))
}

fn file_settings(fields: &mut Fields) -> Option<FileSettings> {
    let side = fields.number().filter(|&side| side < FileSettings::SIDES)?;
    let shift = fields.number::<i64>()?.clamp(-FileSettings::MAX_SHIFT, FileSettings::MAX_SHIFT);
    Some(FileSettings { side, shift, status: fields.word(&FILE_STATUSES)? })
}

fn pixels(fields: &mut Fields) -> Option<f64> {
    fields.number::<u32>().map(f64::from)
}

fn add_jobs(runs: &mut Vec<(u32, u32)>, fields: &mut Fields, trace_info: &TraceInfo) -> Option<()> {
    let (first, last) = (fields.number()?, fields.number::<u32>()?.min(trace_info.summary.jobs));
    (runs.last().map_or(0, |&(_, end)| end) < first && first <= last).then(|| runs.push((first, last)))
}

fn function(fields: &mut Fields) -> Option<Function> {
    let name = fields.text()?;
    if fields.is_empty() {
        return Some(Function { name, location: None });
    }
    let (file, library) = (fields.text()?, fields.text()?);
    Some(Function {
        name,
        location: Some(FunctionLocation { file, library, declared_at: (fields.number()?, fields.number()?) }),
    })
}

fn column(fields: &mut Fields) -> Option<Column> {
    let index = fields.number()?;
    fields.word(&columns(index))
}

fn query(fields: &mut Fields) -> Option<SearchQuery> {
    let text = fields.text()?;
    let mode = match &*fields.text()? {
        "part" => SearchMode::InName,
        "args" => SearchMode::Anywhere,
        "whole" => SearchMode::WholeName,
        "unfinished" => SearchMode::Unfinished,
        "function" => SearchMode::Function((fields.number()?, fields.number()?)),
        _ => return None,
    };
    Some(SearchQuery { text, mode })
}

impl Reader<'_> {
    fn listed(&self, fields: &mut Fields, is_group: bool) -> Option<Listed> {
        let mut texts: [String; 6] = Default::default();
        for text in &mut texts[..if is_group { 2 } else { 5 }] {
            *text = fields.text()?;
        }
        let nth = fields.number()?;
        texts[5] = fields.text().unwrap_or_default();
        self.names.find((texts.each_ref().map(String::as_str), nth))
    }

    fn track(&self, fields: &mut Fields) -> Option<TrackId> {
        if let Listed::Track(track) = self.listed(fields, false)? { Some(track) } else { None }
    }

    fn use_once(&mut self, key: &'static str) -> Option<()> {
        (!self.used.contains(&key)).then(|| self.used.push(key))
    }

    fn apply(&mut self, key: &str, fields: &mut Fields) -> Option<()> {
        if let Some(key) = COSTLY_KEYS.into_iter().find(|&costly| costly == key) {
            self.use_once(key)?;
        }
        match key {
            "open" | "close" => {
                let Listed::Group(group) = self.listed(fields, true)? else { return None };
                let closed = &mut self.view.arrangement.collapsed_groups;
                _ = if key == "open" { closed.remove(&group) } else { closed.insert(group) };
            }
            "off" | "dropped" => {
                let Listed::Group(group) = self.listed(fields, true)? else { return None };
                let view = &mut self.view;
                let groups =
                    if key == "off" { &mut view.scope.groups_off } else { &mut view.arrangement.dropped_groups };
                groups.insert(groups.binary_search(&group).err()?, group);
            }
            "fold" | "unfold" | "pin" | "tick" => {
                let (track, view) = (self.track(fields)?, &mut self.view);
                match key {
                    "fold" => _ = view.arrangement.folded_tracks.insert(track),
                    "unfold" => _ = view.arrangement.folded_tracks.remove(&track),
                    "pin" if view.arrangement.pinned.contains(&track) => return None,
                    "pin" => view.arrangement.pinned.push(track),
                    _ => view.scope.tracks.insert(view.scope.tracks.binary_search(&track).err()?, track),
                }
            }
            "top" | "topgroup" => {
                let (offset, listed) = (fields.number::<u32>()?, self.listed(fields, key == "topgroup")?);
                let list = Layout::new(self.trace_info, &self.view.arrangement).main;
                let entry = list.between(0.0..f64::MAX).iter().find(|entry| {
                    listed == entry.track.map_or(Listed::Group(entry.group), |track| Listed::Track(track.id))
                })?;
                self.view.main_scroll = entry.top + f64::from(offset).min(entry.height);
            }
            "waiter" => self.view.waiting_thread = Some(self.track(fields)?),
            "path" => {
                let time = fields.number().filter(|time| (0..=self.trace_info.summary.duration).contains(time))?;
                self.view.path_target = Some(PathTarget { time, track: self.track(fields)?, row: None });
            }
            "pathrow" => self.view.path_target.as_mut()?.row = Some(fields.number()?),
            "event" => {
                let (interval, name) = (interval(fields)?, fields.text()?);
                self.view.pending_event = Some(EventLocator {
                    name,
                    exactly: Some((self.track(fields)?, interval)),
                    ..EventLocator::default()
                });
            }
            _ => return self.apply_plain(key, fields),
        }
        Some(())
    }

    /// The settings that name no track.
    fn apply_plain(&mut self, key: &str, fields: &mut Fields) -> Option<()> {
        let (view, trace_info) = (&mut self.view, self.trace_info);
        let no_selected_row = SelectedRow { id: 0, function: None, event: None };
        match key {
            "window" => view.look_at(interval(fields)?, trace_info),
            "range" => view.range = Some(interval(fields)?),
            "mark" | "passing" => {
                view.marks.push(Mark {
                    interval: interval(fields)?,
                    kept: key == "mark",
                    note: if fields.is_empty() { String::new() } else { fields.text()? },
                });
            }
            "eventlast" => view.selection_is_newer = true,
            "search" => view.search = query(fields)?,
            "arrows" | "noarrows" => view.all_arrows = key == "arrows",
            "raw" => view.has_raw_times = true,
            "dates" => view.shows_dates = true,
            "sampletracks" => view.arrangement.shows_merged_samples = true,
            "recordedonly" => view.scope.omits_sampled_slices = true,
            "namearg" | "noarg" if view.scope.name_args.len() < MAX_NAME_ARGS => {
                let name = fields.text()?;
                view.scope
                    .name_args
                    .push(NameArg { name, path: if key == "noarg" { String::new() } else { fields.text()? } });
            }
            "endpoint" => view.request_filter.endpoint = Some(fields.number()?),
            "latency" => {
                view.request_filter.durations =
                    Some(interval(fields).map(|range| (range.start as f64, range.end as f64))?)
            }
            "failed" => view.request_filter.has_errors = true,
            "request" if view.requests.len() < 2 => view.requests.push(fields.number()?),
            "nosleeps" => view.arrangement.hides_sleeps = true,
            "stacks" | "nostacks" => view.arrangement.hides_stacks = key == "nostacks",
            "busy" | "nobusy" => view.arrangement.shows_busy_threads = key == "busy",
            "byload" | "fileorder" => view.arrangement.is_by_load = key == "byload",
            "nearidle" => view.arrangement.shows_near_idle = true,
            "counthidden" => view.arrangement.counts_hidden_tracks = true,
            "hidefiltered" => view.arrangement.hides_filtered = true,
            "counterheat" => view.arrangement.has_counter_heat = true,
            "threadheat" => view.arrangement.has_thread_heat = true,
            "colorby" => view.coloring.by = fields.text()?,
            "adaptive" => view.coloring.is_adaptive = true,
            "color" => {
                let pattern = fields.text()?;
                view.coloring
                    .rules
                    .push(ColorRule { pattern, rgb: [fields.number()?, fields.number()?, fields.number()?] });
            }
            "entry" => view.highlighted_entry = Some(fields.text()?),
            "bylinks" => view.arrangement.is_by_flows = true,
            "summary" => view.arrangement.idle_divisor = Some(fields.number().filter(|&parts| parts > 0)?),
            "openall" => view.arrangement.collapsed_groups.clear(),
            "closeall" => view.arrangement.collapsed_groups = (0..trace_info.groups.len()).collect(),
            "unfoldall" => view.arrangement.folded_tracks.clear(),
            "scroll" => view.main_scroll = pixels(fields)?,
            "pinnedscroll" => view.pinned_scroll = pixels(fields)?,
            "tracks" => view.arrangement.filter = fields.text()?,

            "files" => {
                let (given_side, wanted) = (fields.number::<u8>()?, file_settings(fields)?);
                self.use_once(if given_side == FileSettings::BASELINE { "baseline files" } else { "files" })?;
                for (file_info, settings) in trace_info.summary.file_infos.iter().zip(&mut self.view.file_settings) {
                    if file_info.initial_side == given_side && file_info.settings.status != FileStatus::Removed {
                        *settings = wanted;
                    }
                }
            }
            "file" => {
                let (name, nth, wanted) = (fields.text()?, fields.number::<usize>()?, file_settings(fields)?);
                match self.members.get(&*name).and_then(|places| places.get(nth)) {
                    Some(&place) if trace_info.summary.file_infos[place].settings.status != FileStatus::Removed => {
                        view.file_settings[place] = wanted
                    }
                    None if wanted.status != FileStatus::Removed => return None,
                    _ => {}
                }
            }
            "side" if view.comparison.pinned.len() + 1 < FileSettings::SIDES.into() => {
                let range = if fields.is_empty() { None } else { Some(interval(fields)?) };
                view.comparison.pinned.push(Extent { range, jobs: Vec::new() });
            }
            "sidequeries" => add_jobs(&mut view.comparison.pinned.last_mut()?.jobs, fields, trace_info)?,
            "against" => view.comparison.focus = Some(fields.number().filter(|&side| side > 0)?),
            "form" => view.comparison.mode = fields.word(&FORMS)?,
            "scale" => view.comparison.normalization = fields.word(&SCALES)?,
            "breakdown" => view.preset = fields.text()?,

            "filter" => view.scope.filter = fields.text()?,
            "queries" => add_jobs(&mut view.scope.jobs, fields, trace_info)?,
            "waiting" | "working" => view.wait_overrides.push((fields.text()?, key == "waiting")),
            "define" => view.scope.definitions.push(fields.text()?),
            "library" => view.scope.libraries.push((fields.text()?, fields.word(&VISIBILITIES)?)),
            "focus" | "merge" | "drop" | "collapse" | "collapseall"
                if view.scope.transforms.len() == self.max_transforms =>
            {
                return None;
            }
            "focus" => view.scope.transforms.push(Transform::Focus(function(fields)?)),
            "merge" => view.scope.transforms.push(Transform::Merge(function(fields)?)),
            "drop" => view.scope.transforms.push(Transform::Drop(function(fields)?)),
            "collapse" => view.scope.transforms.push(Transform::CollapseRecursion(Some(function(fields)?))),
            "collapseall" => view.scope.transforms.push(Transform::CollapseRecursion(None)),

            "panel" => view.panel = Panel::named(&fields.text()?)?,
            "nopanel" => view.drawer_open = false,
            "maximized" => view.drawer_maximized = true,
            "measures" => {
                let metrics: Vec<_> = std::iter::from_fn(|| fields.text()).take(u8::MAX.into()).collect();
                trace_info.summary.metrics.iter().find(|metric| metrics.first() == Some(&metric.name))?;
                view.metrics = metrics;
            }
            "formula" => view.unused_formulas.push(fields.text()?),
            "idle" => view.counted = view.counted.with(TimeKind::Idle),
            "count" => view.counted = view.counted.with(fields.word(&TIME_KINDS)?),
            "by" => view.by = fields.text()?,
            "ascending" | "descending" => {
                view.table_order =
                    SortOrder { column: column(fields)?, descending: key == "descending", side: fields.number() };
            }
            "changesdown" => view.diff_order = DiffOrder::Descending(fields.word(&CHANGE_COLUMNS)?),
            "changesup" => view.diff_order = DiffOrder::Ascending(fields.word(&CHANGE_COLUMNS)?),
            "column" => view.toggled_columns.push(column(fields)?),
            "pick" => view.selected_row = Some(function(fields)?.into()),
            "row" => view.selected_row.get_or_insert(no_selected_row).id = fields.number()?,
            "lit" => view.row_is_highlighted = true,
            "chain" => view.chain.push(function(fields)?),
            "inverted" => (view.is_inverted, view.expansion.is_inverted) = (true, true),
            "branch" => view.expansion.choices.push((fields.number()?, fields.word(&CHOICES)?)),
            "zoom" => view.flame_zoom = std::iter::from_fn(|| fields.number()).collect(),
            "waits" => view.wait_view = fields.word(&WAIT_VIEW)?,
            "kernel" => view.flame_style.has_kernel_frames = true,
            "mergethreads" => view.flame_style.merges_threads = true,
            "names" => view.symbol_options.names = fields.word(&NAME_FORMS)?,
            "inlined" | "noinlined" => view.symbol_options.has_inlined = Some(key == "inlined"),
            "java" => view.symbol_options.java = fields.word(&JAVA_VIEWS)?,
            "instructions" => view.code_style.view = CodeView::Instructions,
            "bytes" => view.code_style.has_bytes = true,
            "hot" => view.code_style.thresholds = [fields.number::<u8>()?.min(100), fields.number::<u8>()?.min(100)],
            "sql" => view.sql = fields.text()?,
            "sqltrack" if view.query_tracks.len() < QueryTrack::MAX_COUNT => {
                let name = fields.text().filter(|name| view.query_tracks.iter().all(|track| track.name != *name))?;
                view.query_tracks.push(QueryTrack { name, sql: fields.text()? });
            }
            "number" => view.number = fields.number::<u16>()?.into(),
            "name" => view.name = fields.text()?,
            _ => return None,
        }
        Some(())
    }
}
