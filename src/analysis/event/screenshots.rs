//! The pictures of a page that a recording holds.

use model::{Screenshot, Trace};

/// Those of the first file that has any and is no baseline, each after its time in the trace.
pub fn screenshots(trace: &Trace) -> impl Iterator<Item = (i64, &Screenshot)> {
    let first = trace.own_files().find(|(_, file)| !file.metadata.screenshots.is_empty());
    first.into_iter().flat_map(move |(id, file)| {
        file.metadata.screenshots.iter().map(move |shot| (shot.time - trace.origin(id), shot))
    })
}

/// In base64.
pub fn jpegs(trace: &Trace, places: &[u32]) -> Vec<String> {
    let jpeg =
        |&place: &u32| screenshots(trace).nth(place as usize).map_or(String::new(), |(_, shot)| shot.jpeg.clone());
    places.iter().map(jpeg).collect()
}
