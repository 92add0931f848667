//! What programs write to the trace themselves. Android's atrace gives it a form: a letter, a pid, and more, between bars.

use std::hash::BuildHasher;

use foldhash::fast::FixedState;

use crate::{import::sched::What, json::parse_real, model::Builder};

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
        (Some("I" | "N"), Some(_), Some(name)) => Some(What::Moment { label: label(name) }),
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
        (Some("G"), Some(pid), Some(rest)) => rest.split_once('|').and_then(|(track, rest)| {
            let (name, cookie) = rest.rsplit_once('|')?;
            Some(What::Start { label: label(name), pid, id: id(&format!("{track}|{cookie}")) })
        }),
        (Some("F" | "H"), Some(pid), Some(rest)) => Some(What::Finish { label: label(""), pid, id: id(rest) }),
        _ => None,
    };
    (known.unwrap_or_else(|| What::Moment { label: label(text) }), None)
}
