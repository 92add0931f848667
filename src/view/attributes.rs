//! The element's attributes that choose a view. Their names and values are promises: see docs/element.md.

use super::{
    layout::Layout,
    state::{Panel, SavedView},
    units::parse_time,
};
use crate::{
    analysis::{Outline, Query, Whereabouts},
    model::Interval,
};

pub const OF_THE_VIEW: [&str; 7] = ["tracks", "metric", "filter", "search", "range", "selection", "panel"];

fn interval(text: &str) -> Option<Interval> {
    let (start, end) = text.split_once("..")?;
    Some(Interval::between(parse_time(start)?, parse_time(end)?))
}

fn event(text: &str, view: &SavedView, outline: &Outline) -> Whereabouts {
    let timed = text.rsplit_once('@').and_then(|(name, time)| Some((name.trim_end(), Some(parse_time(time)?))));
    let (name, time) = timed.unwrap_or((text, None));
    let is_filtered = !view.arrangement.filter.is_empty();
    let tracks = if is_filtered { Layout::new(outline, &view.arrangement).tracks() } else { Vec::new() };
    let shown = view.window.map(|it| Interval { start: it.start as i64, end: it.end.ceil() as i64 });
    Whereabouts { name: name.into(), time, preferred: (tracks, shown), exactly: None }
}

/// An empty `value` puts back what the trace starts with. The error is for the page's author.
pub fn apply(view: &mut SavedView, name: &str, value: &str, outline: &Outline) -> Result<(), String> {
    let (value, summary) = (value.trim(), &outline.summary);
    let refusal = |expected: &str| format!("The attribute {name}=\"{value}\" should be {expected}.");
    match name {
        "tracks" => {
            view.arrangement.set_filter(value.into());
            view.main_scroll = 0.0;
        }
        "metric" if value.is_empty() => view.measures = vec![summary.default_metric.clone()],
        "metric" if summary.metrics.iter().any(|metric| metric.name == value) => view.measures = vec![value.into()],
        "metric" => {
            let names: Vec<_> = summary.metrics.iter().map(|metric| &*metric.name).collect();
            return Err(refusal(&format!("one of this trace's metrics: {}", names.join(", "))));
        }
        "filter" => view.lens.filter = value.into(),
        "search" => view.search = Query { text: value.into(), ..Query::default() },
        "range" if value.is_empty() => view.look_at(Interval::ALL, outline),
        "range" => {
            let interval = interval(value).ok_or_else(|| refusal("two times, as in 1.5ms..20ms"))?;
            view.look_at(interval, outline);
        }
        "selection" => {
            (view.selection, view.pick, view.range) = (None, None, interval(value));
            view.sought_event = (!value.is_empty() && view.range.is_none()).then(|| event(value, view, outline));
        }
        "panel" => {
            let panel = Panel::named(value)
                .or_else(|| ["", "none"].contains(&value).then(|| SavedView::initial(outline).panel));
            let names = || Panel::ALL.map(|it| it.1).join(", ");
            view.panel = panel.ok_or_else(|| refusal(&format!("{} or none", names())))?;
            view.drawer_open = value != "none";
        }
        _ => {}
    }
    Ok(())
}
