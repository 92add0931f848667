//! A network request is two markers with one id: `STATUS_START`, up to when it is sent, and one for the rest, whose
//! status is `STATUS_STOP`, `STATUS_REDIRECT` or `STATUS_CANCEL`.

use foldhash::{HashMap, HashSet};
use json::{Object, contents};
use store::{InOrder, for_each};

use super::table::Table;

/// What a marker is to its request.
#[derive(Clone, Copy)]
pub enum Phase {
    /// The marker of a later phase stands for the request.
    Continued,
    /// The request was still going when the recording ended.
    Unfinished,
    /// With the row of the first phase, or its own if that was not recorded.
    Last { first: usize },
}

struct Marker<'a> {
    row: usize,
    id: &'a [u8],
    is_start: bool,
    time: f64,
}

/// By row, for the markers that are of requests. `start_of` gives a marker's start, if its times are usable.
pub fn phases(table: &Table, start_of: impl Fn(usize, &Object) -> Option<f64>) -> HashMap<usize, Phase> {
    let (mut markers, payloads) = (Vec::new(), &table.payloads);
    let finder = memchr::memmem::Finder::new(b"\"STATUS_");
    let rows = if finder.find(&payloads.text).is_some() { 0..table.len } else { 0..0 };
    for_each(rows.filter(|&row| finder.find(payloads.at(row).token).is_some()), |row| {
        let data = payloads.at(row).object();
        if contents(data.get("type").token) == b"Network" && data.get("id").is_there() {
            let (id, is_start) = (data.get("id").token, contents(data.get("status").token) == b"STATUS_START");
            markers.extend(start_of(row, &data).map(|time| Marker { row, id, is_start, time }));
        }
    });
    let (mut phases, mut open) = (HashMap::default(), HashMap::default());
    let order = |a: &Marker, b: &Marker| a.time.total_cmp(&b.time).then(b.is_start.cmp(&a.is_start));
    for Marker { row, id, is_start, .. } in markers.into_iter().in_order_by(order) {
        let first = *open.entry(id).or_insert(row);
        if is_start {
            phases.insert(row, if first == row { Phase::Unfinished } else { Phase::Continued });
        } else {
            open.remove(id);
            phases.insert(first, Phase::Continued);
            phases.insert(row, Phase::Last { first });
        }
    }
    phases
}

/// Makes the payload of a request's last marker that of the whole request. As in the Firefox Profiler, the start of the
/// last phase becomes `fetchStart`.
pub fn merge_payloads<'a>(last: &mut Object<'a>, first: Object<'a>) {
    last.0.iter_mut().filter(|(key, _)| *key == b"startTime").for_each(|(key, _)| *key = b"fetchStart");
    let keys: HashSet<_> = last.0.iter().map(|&(key, _)| key).collect();
    last.0.extend(first.0.into_iter().filter(|(key, _)| !keys.contains(key)));
}
