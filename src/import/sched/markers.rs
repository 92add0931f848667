//! What programs write to the trace themselves. Android's atrace gives it a form: a letter, a pid, and more, between bars.

use std::hash::BuildHasher;

use foldhash::fast::FixedState;
use json::parse_real;
use model::Builder;

use super::entry::{NamedTrack, SchedEvent};

pub const CLOCK_SYNC: &str = "trace_event_clock_sync";

/// Also gives the pid of the writer, if the marker tells it.
pub fn parse(text: &str, builder: &mut Builder) -> (SchedEvent, Option<u32>) {
    let mut frame = |name: &str| builder.frame_table.named(name, "", None);
    let mut parts = text.splitn(3, '|');
    let (letter, pid, rest) = (parts.next(), parts.next().and_then(|pid| pid.trim().parse().ok()), parts.next());
    let id = |key: &str| FixedState::default().hash_one((pid, key));
    let known = match (letter, pid, rest) {
        (Some("E"), ..) => Some(SchedEvent::End { frame: frame("") }),
        (Some("B"), Some(_), Some(name)) => return (SchedEvent::Begin { frame: frame(name) }, pid),
        (Some("I"), Some(_), Some(name)) => Some(SchedEvent::Moment { frame: frame(name) }),
        (Some("C"), Some(pid), Some(rest)) => {
            // A category may follow the value.
            let reading = |text| {
                str::rsplit_once(text, '|').and_then(|(name, value)| Some((name, parse_real(value.as_bytes())?)))
            };
            let found = reading(rest).or_else(|| reading(rest.rsplit_once('|')?.0));
            found.map(|(name, value)| SchedEvent::Reading { frame: frame(name), pid, value })
        }
        (Some("S"), Some(pid), Some(rest)) => {
            rest.rsplit_once('|').map(|(name, _)| SchedEvent::Start { frame: frame(name), pid, id: id(rest) })
        }
        (Some("F"), Some(pid), Some(rest)) => Some(SchedEvent::Finish { frame: frame(""), pid, id: id(rest) }),
        (Some(letter @ ("G" | "H" | "N")), Some(pid), Some(rest)) => on_track(letter, pid, rest, builder),
        _ => None,
    };
    (known.unwrap_or_else(|| SchedEvent::Moment { frame: builder.frame_table.named(text, "", None) }), None)
}

/// `text` is the track's name and then, by the letter, `name|cookie`, `[name|]cookie` or `name`.
fn on_track(letter: &str, pid: u32, text: &str, builder: &mut Builder) -> Option<SchedEvent> {
    let (track, rest) = text.split_once('|')?;
    let track = NamedTrack { pid, name: builder.frame_table.intern_string(track) };
    let (name, cookie) = rest.rsplit_once('|').unwrap_or(("", rest));
    let (id, mut frame) = (FixedState::default().hash_one(cookie), |name| builder.frame_table.named(name, "", None));
    Some(match letter {
        "G" => SchedEvent::TrackStart { frame: frame(name), track, id },
        "H" => SchedEvent::TrackFinish { frame: frame(""), track, id },
        _ => SchedEvent::TrackMoment { frame: frame(rest), track },
    })
}
