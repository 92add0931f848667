//! When a page first painted and finished loading, counted from the start of its navigation.

use api::units::duration;
use model::{Category, Slice, TraceFile, Track};

use super::events::{Events, NamedEvent};

pub const NAMES: [&str; 5] =
    ["navigationStart", "firstContentfulPaint", "largestContentfulPaint::Candidate", "MarkDOMContent", "MarkLoad"];
const TITLES: [&str; 5] = ["Navigation", "FCP", "LCP", "DOMContentLoaded", "Load"];
const LARGEST_PAINT: usize = 2;

fn frame_of(event: &NamedEvent) -> &[u8] {
    Some(event.arg("frame")).filter(|frame| frame.is_there()).unwrap_or_else(|| event.data("frame")).whole()
}

pub fn track(file: &mut TraceFile, events: &Events, group: usize) -> Track {
    // Each has its latest event of each kind, since a larger paint replaces the one before.
    let mut navigations = Vec::<[Option<&NamedEvent>; NAMES.len()]>::new();
    for event in events.named(&NAMES).filter(|event| event.group == group) {
        let kind = NAMES.iter().position(|&name| name == event.name).unwrap_or(0);
        if kind == 0 && event.data("isLoadingMainFrame").is_true() && !event.data("documentLoaderURL").text().is_empty()
        {
            navigations.push([Some(event), None, None, None, None]);
        } else if let Some(latest) =
            navigations.last_mut().filter(|latest| kind > 0 && latest[0].map(frame_of) == Some(frame_of(event)))
        {
            latest[kind] = Some(event);
        }
    }
    let mut instants = Vec::new();
    for (number, navigation) in navigations.iter().enumerate() {
        let start = navigation[0].map_or(0, |event| event.slice.start);
        for (kind, &NamedEvent { slice, .. }) in
            navigation.iter().enumerate().filter_map(|(kind, &event)| Some((kind, event?)))
        {
            let name = if kind == 0 {
                TITLES[0].into()
            } else {
                format!("{} {}", TITLES[kind], duration((slice.start - start) as f64))
            };
            let frame = file.frame_table.in_category(&name, Category::MILESTONE);
            instants.push(Slice { frame, duration: 0, flags: 0, ..slice });
            file.metadata.highlights.extend((kind == LARGEST_PAINT && number + 1 == navigations.len()).then_some(name));
        }
    }
    Track::of_instants("Milestones", instants)
}
