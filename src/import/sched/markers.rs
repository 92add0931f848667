//! What programs write to the trace themselves. Android's atrace gives it a form: a letter, a pid, and more, between bars.

use std::hash::BuildHasher;

use foldhash::fast::FixedState;

use super::entry::{NamedTrack, What};
use crate::{json::parse_real, model::Builder};

pub const CLOCK_SYNC: &str = "trace_event_clock_sync";

/// Also gives the pid of the writer, if the marker tells it.
pub fn parse(text: &str, builder: &mut Builder) -> (What, Option<u32>) {
    let mut label = |name: &str| builder.labels.named(name, "", None);
    let mut parts = text.splitn(3, '|');
    let (letter, pid, rest) = (parts.next(), parts.next().and_then(|pid| pid.trim().parse().ok()), parts.next());
    let id = |key: &str| FixedState::default().hash_one((pid, key));
    let known = match (letter, pid, rest) {
        (Some("E"), ..) => Some(What::End { label: label("") }),
        (Some("B"), Some(_), Some(name)) => return (What::Begin { label: label(name) }, pid),
        (Some("I"), Some(_), Some(name)) => Some(What::Moment { label: label(name) }),
        (Some("C"), Some(pid), Some(rest)) => {
            // A category may follow the value.
            let reading =
                |text| str::rsplit_once(text, '|').and_then(|(name, it)| Some((name, parse_real(it.as_bytes())?)));
            let found = reading(rest).or_else(|| reading(rest.rsplit_once('|')?.0));
            found.map(|(name, value)| What::Reading { label: label(name), pid, value })
        }
        (Some("S"), Some(pid), Some(rest)) => {
            rest.rsplit_once('|').map(|(name, _)| What::Start { label: label(name), pid, id: id(rest) })
        }
        (Some("F"), Some(pid), Some(rest)) => Some(What::Finish { label: label(""), pid, id: id(rest) }),
        (Some(letter @ ("G" | "H" | "N")), Some(pid), Some(rest)) => on_track(letter, pid, rest, builder),
        _ => None,
    };
    (known.unwrap_or_else(|| What::Moment { label: builder.labels.named(text, "", None) }), None)
}

/// `text` is the track's name and then, by the letter, `name|cookie`, `[name|]cookie` or `name`.
fn on_track(letter: &str, pid: u32, text: &str, builder: &mut Builder) -> Option<What> {
    let (track, rest) = text.split_once('|')?;
    let track = NamedTrack { pid, name: builder.labels.intern_string(track) };
    let (name, cookie) = rest.rsplit_once('|').unwrap_or(("", rest));
    let (id, mut label) = (FixedState::default().hash_one(cookie), |name| builder.labels.named(name, "", None));
    Some(match letter {
        "G" => What::TrackStart { label: label(name), track, id },
        "H" => What::TrackFinish { label: label(""), track, id },
        _ => What::TrackMoment { label: label(rest), track },
    })
}
