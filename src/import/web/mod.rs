//! What a Chromium trace says about its pages, whether it is JSON or protobuf: their URLs, screenshots, interactions,
//! paint milestones and network requests.

mod events;
mod interactions;
mod milestones;
mod network;
mod pages;

use model::{DiagnosticKind, Event, FrameTable, Screenshot, TraceFile};
use store::InOrder;

use self::events::Events;

const NAME_ARGS: &[(&str, &str)] = &[
    ("FunctionCall", "data.functionName"),
    ("EventDispatch", "data.type"),
    ("EventTiming", "data.type"),
    ("EvaluateScript", "data.url"),
    ("v8.compile", "fileName"),
    ("v8.parseOnBackground", "data.url"),
    ("ParseHTML", "beginData.url"),
    ("ParseAuthorStyleSheet", "data.styleSheetUrl"),
    ("XHRLoad", "data.url"),
    ("ThreadControllerImpl::RunTask", "src_func"),
    ("TaskQueueManager::ProcessTaskFromWorkQueue", "src_func"),
    ("MessageLoop::RunTask", "src_func"),
];
/// Each inserts tracks, which takes a pass over all flows.
const MAX_PAGES: usize = 32;

const MANY_PAGES: DiagnosticKind =
    DiagnosticKind::info("many-pages", "Only the first 32 pages have milestones, interactions and network requests.");
const OTHER_SCREENSHOTS: DiagnosticKind =
    DiagnosticKind::info("other-screenshots", "Screenshots that hold no JPEG image are not in the filmstrip.");

pub fn is_of_browser(frame_table: &FrameTable) -> bool {
    ["CrRendererMain", "devtools.timeline"].iter().any(|text| frame_table.find_string(text.as_bytes()).is_some())
}

/// `others` are those that are on no track.
fn screenshots(file: &TraceFile, events: &Events, others: Vec<Event>) -> Vec<Screenshot> {
    let instants = events.named(&["Screenshot"]).map(|event| (event.slice.start, event.slice.args));
    let screenshot = |(time, args): (i64, Option<_>)| {
        let jpeg = json::Value { token: &file.args.json(args?), ..Default::default() }.get("snapshot").text();
        let is_base64 = jpeg.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"+/=".contains(&byte));
        (is_base64 && jpeg.starts_with("/9j/")).then_some(Screenshot { time, args: args?, jpeg })
    };
    let all = instants.chain(others.into_iter().map(|event| (event.time, event.args)));
    all.in_order_by(|a, b| a.0.cmp(&b.0)).filter_map(screenshot).collect()
}

pub fn describe(file: &mut TraceFile, other_screenshots: Vec<Event>) {
    if file.metadata.display_names.name_args.is_empty() {
        file.metadata.display_names.name_args = NAME_ARGS;
    }
    let names = [&["Screenshot", interactions::NAME][..], &pages::NAMES, &milestones::NAMES, &network::NAMES].concat();
    let events = Events::find(file, &names);
    let recorded = events.named(&["Screenshot"]).count() + other_screenshots.len();
    file.metadata.screenshots = screenshots(file, &events, other_screenshots);
    if file.metadata.screenshots.len() < recorded {
        file.note(&OTHER_SCREENSHOTS);
    }
    let pages = pages::mark(file, &events);
    let page_count = pages.len();
    if page_count > MAX_PAGES {
        file.note(&MANY_PAGES);
    }
    // From the last, so that the tracks of the others keep their indexes.
    for (group, main_thread) in pages.into_iter().take(MAX_PAGES).rev() {
        let tracks = vec![
            milestones::track(file, &events, group),
            interactions::track(file, &events, group),
            network::track(file, &events, group),
        ];
        file.insert_tracks(main_thread, tracks);
    }
    if page_count > 1 {
        // They would not say which page they are about.
        file.metadata.highlights.clear();
    }
}
