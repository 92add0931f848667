//! The page's decisions while a trace loads.

use api::{
    protocol::LoadProgress,
    trace::{TraceInfo, Window},
};

use crate::state::ViewState;

/// When memory runs out, half as much of the file is tried, for as long as that is at least this much.
const MIN_RETRIED_TEXT: u64 = 1 << 20;

/// In milliseconds. A shorter time says little about the rate.
const MIN_TIMED: f64 = 350.0;

/// How much text to try next, after memory ran out at `read_bytes` under `limit`. None if it is not worth it.
pub fn limit_for_retry(read_bytes: u64, limit: u64) -> Option<u64> {
    Some(read_bytes.min(limit) / 2).filter(|&limit| limit >= MIN_RETRIED_TEXT)
}

/// Measures from the first report, since starting up says nothing about the rate.
#[derive(Default)]
pub struct RateMeter {
    /// Its time in milliseconds, and its bytes.
    first: Option<(f64, u64)>,
}

impl RateMeter {
    /// Bytes of the file a second, once that can be told.
    pub fn rate(&mut self, now: f64, LoadProgress { file_bytes, .. }: LoadProgress) -> Option<f64> {
        let (time, bytes) = *self.first.get_or_insert((now, file_bytes));
        (now - time > MIN_TIMED && file_bytes > bytes).then(|| 1000.0 * (file_bytes - bytes) as f64 / (now - time))
    }
}

/// The first view of `trace_info`, with what the user has done in a preview of it.
pub fn view_after_preview(preview_view: ViewState, preview: &TraceInfo, trace_info: &TraceInfo) -> ViewState {
    let ViewState { window, arrangement, main_scroll, search, marks, range, scope, panel, drawer_open, .. } =
        preview_view;
    let mut view = ViewState { main_scroll, search, marks, range, ..ViewState::initial(trace_info) };
    let moved = window.filter(|&window| window != Window::whole(preview.summary.duration));
    view.window = moved.map(|window| window.within(trace_info.summary.duration)).or(view.window);
    let untouched = ViewState::initial(preview);
    if (panel, drawer_open) != (untouched.panel, untouched.drawer_open) {
        (view.panel, view.drawer_open) = (panel, drawer_open);
    }
    view.arrangement.filter = arrangement.filter;
    view.scope.filter = scope.filter;
    view
}
