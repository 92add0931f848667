//! One page that says how some work was spread over threads: its text, the timeline, the legend and the totals.
//! The report per query has such a page for each batch of jobs.

use api::{
    jobs::{Job, JobsRequest, SelectedJobs},
    legend::{Legend, LegendRequest},
    parallelism::{ParallelismRequest, WorkDefinition},
    query::Scope,
    trace::{Interval, Unit, Window},
    units::{amount, count, counted, duration, interval_text},
};
use js_sys::Array;
use leptos::prelude::*;
use view::{
    palette::{HEAT, Palette, css},
    raster::PALE_ALPHA,
    surface::Point,
    svg::{Svg, escaped},
    verdict,
};
use web_sys::Blob;

use super::{
    pictures::{as_file, remarks},
    tracks::{RATIO, Tracks},
};
use crate::{
    platform::dom,
    state::{derived::time_in_view, session::NO_TRACE, stores::Stores},
    ui::pen::{Pen, Theme},
};

/// That of A4 on its side.
const WIDTH: f64 = 1122.0;
const MARGIN: f64 = 20.0;
const INNER: f64 = WIDTH - 2.0 * MARGIN;
const NAMES_WIDTH: f64 = 150.0;
const LINE: f64 = 16.0;
const TITLE_SCALE: f64 = 1.4;
const MAX_TEXT_LINES: usize = 6;
const LEGEND_COLUMNS: usize = 4;
const MAX_ENTRIES: usize = 6 * LEGEND_COLUMNS;
const MAX_PAGES: usize = 200;

struct ReportStyle {
    title: String,
    theme: Theme,
    palette: Palette,
}

/// Cut between words, each to fit the page.
fn wrapped(pen: &Pen, text: &str, most: usize) -> Vec<String> {
    let mut lines = vec![String::new()];
    for word in text.split_whitespace() {
        let is_last = lines.len() == most;
        match lines.last_mut() {
            // What overflows the last line becomes an ellipsis.
            Some(line) if is_last && pen.text_width(line) > INNER => break,
            Some(line) if is_last || line.is_empty() || pen.text_width(line) + pen.text_width(word) < INNER - 8.0 => {
                line.extend([word, " "]);
            }
            _ => lines.push(format!("{word} ")),
        }
    }
    lines
}

fn text_lines(pen: &Pen, SelectedJobs { count, first, .. }: &SelectedJobs) -> Vec<String> {
    let each = (MAX_TEXT_LINES / first.len().max(1)).max(1);
    let text = |(number, job): &(u32, Job)| match count {
        1 => wrapped(pen, &job.text, each),
        _ => wrapped(pen, &format!("{number}. {}", job.text), each),
    };
    let more = Some(*count as usize - first.len()).filter(|&more| more > 0).map(|more| format!("and {more} more"));
    first.iter().flat_map(text).chain(more).collect()
}

fn right_text(pen: &Pen, text: &str, right: f64, middle: f64) -> f64 {
    pen.text(text, right - pen.text_width(text), middle);
    right - pen.text_width(text)
}

/// Each is a colour and its alpha, a name, a count and a time. Those that do not fit are pooled.
type Cell = (Option<(String, f64)>, String, u64, f64);

fn legend_cells(Legend { entries, rest, .. }: &Legend, palette: &Palette) -> Vec<Cell> {
    let pale = entries.iter().filter(|entry| entry.is_pale).count().min(LEGEND_COLUMNS);
    let room = if entries.len() > MAX_ENTRIES { MAX_ENTRIES - 1 } else { entries.len() };
    let (mut cells, mut pooled) = (Vec::new(), *rest);
    for (place, entry) in entries.iter().enumerate() {
        if place < room - pale || entry.is_pale && cells.len() < room {
            let alpha = if entry.is_pale { f64::from(PALE_ALPHA) / 255.0 } else { 1.0 };
            cells.push((Some((css(palette.fill(entry.color)), alpha)), entry.name.clone(), entry.count, entry.total));
        } else {
            pooled = (pooled.0 + 1, pooled.1 + entry.count, pooled.2 + entry.self_weight);
        }
    }
    cells.extend((pooled.0 > 0).then(|| (None, counted(pooled.0.into(), "other"), pooled.1, pooled.2)));
    cells
}

fn draw_legend(pen: &Pen, cells: &[Cell], unit: Option<Unit>, top: f64) {
    let (rows, width) = (cells.len().div_ceil(LEGEND_COLUMNS), (INNER + 24.0) / LEGEND_COLUMNS as f64);
    for (place, (fill, name, calls, time)) in cells.iter().enumerate() {
        let (left, middle) = (MARGIN + (place / rows) as f64 * width, top + ((place % rows) as f64 + 0.5) * LINE);
        if let Some((color, alpha)) = fill {
            pen.color(color, *alpha);
            pen.surface.rounded_rect((left, middle - 5.0), (10.0, 10.0), 2.0);
        }
        pen.color(&pen.theme.muted, 1.0);
        let calls = if unit.is_none() { format!("{} ×", count(*calls)) } else { String::new() };
        let name_end = right_text(pen, &calls, left + width - 80.0, middle);
        pen.color(&pen.theme.text, 1.0);
        right_text(pen, &amount(*time, unit.unwrap_or(Unit::NANOSECONDS)), left + width - 24.0, middle);
        pen.fitted_text(name, left + 16.0, middle, name_end - left - 20.0);
    }
}

fn draw_heat_key(pen: &Pen, title: &str, middle: f64) {
    const CELL: f64 = 34.0;
    let left = WIDTH - MARGIN - CELL * HEAT.len() as f64;
    for (place, (least, color)) in (0..).zip(HEAT) {
        let x = left + f64::from(place) * CELL;
        pen.color(&css(color), 1.0);
        pen.rect(x, middle - 5.0, CELL - 1.0, 10.0);
        pen.color(&pen.theme.muted, 1.0);
        pen.text(&format!("{:.0}%", 100.0 * least), x, middle + LINE);
    }
    right_text(pen, title, left - 6.0, middle);
}

impl ReportStyle {
    /// It is light, whatever the screen is.
    fn new(stores: Stores, title: String) -> Result<Self, String> {
        let root = stores.elements.root.get_untracked().ok_or(NO_TRACE)?;
        let (classes, rules) = (root.class_name(), stores.view.coloring.get_untracked().rules);
        _ = root.class_list().remove_1("dark");
        let theme = Theme::of(&root);
        root.set_class_name(&classes);
        Ok(Self { title, theme, palette: Palette::new(false).with_custom(&rules) })
    }

    /// Of the scope's range, or else of its jobs, or else of the time in view.
    async fn page(&self, stores: Stores, scope: Scope, number: &str) -> Result<(String, Point), String> {
        let (view, trace) = (stores.view, stores.session.trace.get_untracked().ok_or(NO_TRACE)?);
        let chosen =
            stores.session.answer(JobsRequest { scope: Scope { range: None, ..scope.clone() }, max_listed: 0 }).await?;
        let focus = chosen.span.filter(|_| !scope.jobs.is_empty());
        let range = scope.range.or(focus).or(untrack(|| time_in_view(stores.view))).unwrap_or(Interval::at(0));
        let window =
            Window { start: range.start as f64, end: range.end as f64 }.within(trace.trace_info.summary.duration);
        let (scope, zero) = (Scope { range: Some(range), ..scope }, focus.map_or(0, |interval| interval.start));
        let chosen = stores.session.answer(JobsRequest { scope: scope.clone(), max_listed: MAX_TEXT_LINES }).await?;
        let tracks = Tracks::new(stores, window, scope.clone(), INNER, NAMES_WIDTH).await?.for_report(
            self.palette.clone(),
            zero,
            number.is_empty(),
        );
        let workload = WorkDefinition { scope: scope.for_dimming(), ..untrack(|| view.workload()) };
        let parallelism = stores
            .session
            .answer(ParallelismRequest { workload, range: Some(range) })
            .await?
            .map_err(|error| error.to_string())?;
        let legend = stores
            .session
            .answer(LegendRequest { scope, coloring: view.coloring.get_untracked() })
            .await?
            .map_err(|error| error.to_string())?;

        let blank = Svg::new((0.0, 0.0), "", "");
        let (lines, cells) =
            (text_lines(&Pen::new(&blank, &self.theme, RATIO), &chosen), legend_cells(&legend, &self.palette));
        let tracks_top = MARGIN + 26.0 + lines.len() as f64 * LINE + 6.0;
        let legend_top = tracks_top + tracks.height() + 12.0;
        let footer_top = legend_top + cells.len().div_ceil(LEGEND_COLUMNS) as f64 * LINE + 10.0;
        let size = (WIDTH, (footer_top + 2.0 * LINE + 6.0 + MARGIN).ceil());
        let svg = Svg::new(size, &self.title, &self.theme.font);
        let (pen, theme) = (&Pen::new(&svg, &self.theme, RATIO), &self.theme);
        pen.color(&theme.background, 1.0);
        pen.rect(0.0, 0.0, size.0, size.1);

        let times = interval_text(range.shifted(-zero));
        let times = if range.start == zero { duration(range.duration() as f64) } else { times };
        let notes = [Some(times)]
            .into_iter()
            .chain(tracks.export_warnings())
            .chain([Some(number.into()).filter(|_| !number.is_empty())]);
        let remark = remarks(stores.view, notes);
        let remark_left = WIDTH - MARGIN - pen.text_width(&remark).min(INNER / 2.0);
        pen.color(&theme.muted, 1.0);
        pen.fitted_text(&remark, remark_left, MARGIN + 10.0, INNER / 2.0 + 1.0);
        (0..).zip(&lines).for_each(|(row, line)| {
            pen.fitted_text(line, MARGIN, MARGIN + 26.0 + (f64::from(row) + 0.5) * LINE, INNER)
        });
        pen.color(&theme.text, 1.0);
        // Bold is wider still.
        svg.heading(TITLE_SCALE, || {
            pen.fitted_text(&self.title, MARGIN, MARGIN + 10.0, (remark_left - 2.0 * MARGIN) / TITLE_SCALE / 1.15)
        });

        svg.inset((MARGIN, tracks_top), (INNER, tracks.height()), || tracks.draw(&svg, pen, &trace.trace_info));
        pen.color(&theme.border, 1.0);
        pen.frame(MARGIN, tracks_top, INNER, tracks.height(), 1.0);
        pen.rect(MARGIN, footer_top, INNER, 1.0);
        draw_legend(pen, &cells, legend.unit_of_samples, legend_top);

        let ([sentence, formula], middle) = (verdict::parallelism(&parallelism), footer_top + 6.0 + LINE / 2.0);
        let steps = legend
            .unit_of_samples
            .map_or(counted(legend.steps, &trace.trace_info.summary.step_noun) + ". ", |_| String::new());
        pen.color(&theme.text, 1.0);
        pen.text(&(steps + &sentence), MARGIN, middle);
        pen.color(&theme.muted, 1.0);
        pen.text(&formula, MARGIN, middle + LINE);
        if tracks.has_heat() {
            let has_counters = view.arrangement.read_untracked().has_counter_heat;
            draw_heat_key(pen, if has_counters { "Of maximum" } else { "Load" }, middle);
        }
        Ok((svg.finish(), size))
    }
}

pub async fn file(stores: Stores, title: String, is_png: bool) -> Result<Blob, String> {
    let (svg, size) = ReportStyle::new(stores, title)?.page(stores, untrack(|| stores.view.scope()), "").await?;
    as_file(svg, size, is_png).await
}

/// An HTML file with a page for each `batch` of the jobs that are chosen, or else of all.
pub async fn report_per_job(stores: Stores, title: String, batch: usize) -> Result<Blob, String> {
    const STYLE: &str = "@page{size:A4 landscape;margin:0}body{margin:0}\
        body>svg{display:block;margin:0 auto;max-width:100%;height:auto}body>svg+svg{break-before:page}\
        @media print{body>svg{width:297mm;height:209mm}}@media screen{body{background:#ccc}body>svg{margin-block:16px}}";
    let (style, scope) = (ReportStyle::new(stores, title)?, stores.view.scope.get_untracked());
    let SelectedJobs { count, first, .. } =
        stores.session.answer(JobsRequest { scope: scope.clone(), max_listed: MAX_PAGES * batch }).await?;
    if count as usize > first.len() {
        return Err(format!(
            "A report can have at most {MAX_PAGES} pages. Select fewer than these {count}, or put more on a page."
        ));
    }
    let head = format!(
        "<!doctype html>\n<meta charset=\"utf-8\">\n<title>{}</title>\n<style>{STYLE}</style>\n",
        escaped(&style.title)
    );
    let (parts, pages) = (Array::of1(&head.into()), first.len().div_ceil(batch));
    for (page, jobs) in (1..).zip(first.chunks(batch)) {
        let mut scope = Scope { jobs: Vec::new(), ..scope.clone() };
        jobs.iter().for_each(|&(id, _)| scope.toggle_job(id));
        parts.push(&style.page(stores, scope, &format!("page {page} of {pages}")).await?.0.into());
    }
    Ok(dom::blob(&parts, "text/html"))
}
