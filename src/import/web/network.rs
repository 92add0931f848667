//! A page's network requests. Each is several instants that share an id.

use api::trace::{Interval, base_name};
use model::{Category, Slice, TraceFile, Track};

use super::events::{Events, NamedEvent, grouped_by};

const SEND: &str = "ResourceSendRequest";
const RESPONSE: &str = "ResourceReceiveResponse";
const FINISH: &str = "ResourceFinish";
/// The browser's own process starts a navigation, and says so with the first of these.
pub const NAMES: [&str; 4] = ["ResourceWillSendRequest", SEND, RESPONSE, FINISH];
const MAX_NAME_LEN: usize = 80;

fn request(file: &mut TraceFile, events: &[&NamedEvent], group: usize) -> Option<Slice> {
    let last = |name| events.iter().rfind(|event| event.name == name);
    let (send, response, start) =
        (last(SEND).filter(|send| send.group == group)?, last(RESPONSE), events[0].slice.start);
    // A busy main thread hears of the end later than the network does.
    let end = last(FINISH).map(|finish| {
        let on_network = finish.data("finishTime").real().map(|seconds| (seconds * 1e9) as i64);
        on_network.filter(|time| (start..=finish.slice.start).contains(time)).unwrap_or(finish.slice.start)
    });
    let has_failed = last(FINISH).is_some_and(|finish| finish.data("didFail").is_true())
        || response.and_then(|response| response.data("statusCode").integer()) >= Some(400);
    let url = send.data("url").text();
    let name = base_name(url.split(['?', '#', ';']).next().unwrap_or(&url).trim_end_matches('/'));
    let name = &name[..name.floor_char_boundary(MAX_NAME_LEN)];
    let frame = file.frame_table.in_category(name, if has_failed { Category::ERROR } else { Category::NETWORK });
    Some(Slice {
        end_args: response.and_then(|response| response.slice.args),
        flags: if end.is_none() { Slice::UNFINISHED } else { 0 },
        ..Slice::new(Interval::between(start, end.unwrap_or(file.span.end)), frame, send.slice.args)
    })
}

pub fn track(file: &mut TraceFile, events: &Events, group: usize) -> Track {
    let by_id = grouped_by("requestId", &mut events.named(&NAMES));
    let requests = by_id.iter().filter_map(|events| Some((request(file, events, group)?, Vec::new())));
    Track::of_slices("Network", requests.collect())
}
