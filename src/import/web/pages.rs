//! Tells the renderers of web pages from the browser's own processes, and gives their main threads their URLs.

use api::trace::TrackRole;
use foldhash::HashMap;
use json::Value;
use model::{RecordedId, TraceFile};

use super::events::Events;

pub const NAMES: [&str; 3] = ["TracingStartedInBrowser", "FrameCommittedInBrowser", "CommitLoad"];
const MAX_URL_LEN: usize = 300;

/// By process: whether it has a tab's outermost frame, and the last URL of such a frame or else of any.
fn urls(file: &TraceFile, events: &Events) -> HashMap<Option<RecordedId>, (bool, String)> {
    let mut urls = HashMap::<_, (bool, String)>::default();
    for event in events.named(&NAMES) {
        for frame in event.data("frames").items().chain([event.arg("data")]).map(Value::object) {
            let process = frame.get("processId").integer().map(RecordedId::Number);
            let process = process.or(file.groups[event.group].process.filter(|_| event.name == "CommitLoad"));
            let (url, is_outermost) = (frame.get("url").text(), !frame.get("parent").is_there());
            let is_own = url.is_empty()
                || ["about:", "chrome", "devtools:", "edge:"].iter().any(|scheme| url.starts_with(scheme));
            if !is_own && urls.get(&process).is_none_or(|&(was_outermost, _)| is_outermost >= was_outermost) {
                urls.insert(process, (is_outermost, url[..url.floor_char_boundary(MAX_URL_LEN)].into()));
            }
        }
    }
    urls
}

/// Gives the group of each page, and the last track of its main thread.
pub fn mark(file: &mut TraceFile, events: &Events) -> Vec<(usize, usize)> {
    let (urls, mut pages) = (urls(file, events), Vec::new());
    let url_of = |process: Option<RecordedId>| urls.get(&process).filter(|_| process.is_some());
    for (number, group) in file.groups.iter().enumerate() {
        let Some((is_outermost, url)) = url_of(group.process) else { continue };
        let mut last = None;
        for index in group.tracks.clone() {
            let track = &mut file.tracks[index];
            if track.role == TrackRole::Interactive {
                track.subject.clone_from(url);
                track.role = if *is_outermost { TrackRole::Interactive } else { TrackRole::Other };
                last = Some((number, index));
            }
        }
        pages.extend(last.filter(|_| *is_outermost));
    }
    for group in file.groups.iter().filter(|group| !pages.is_empty() && url_of(group.process).is_none()) {
        file.tracks[group.tracks.clone()].iter_mut().for_each(|track| track.role = TrackRole::Background);
    }
    pages
}
