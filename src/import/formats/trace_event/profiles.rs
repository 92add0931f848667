//! V8's samples inside a trace. A `Profile` event starts a profile on the thread that is sampled; its
//! `ProfileChunk`s come from another thread, and share its process and id. A `CpuProfile` is a whole one.

use foldhash::HashMap;
use itertools::Itertools;
use json::Cursor;
use model::{Builder, Deferred, DiagnosticKind, ThreadId};
use store::InOrder;

use super::fields::{Field, Fields};
use crate::formats::v8::{Coverage, Profile};

const BAD_CHUNK: DiagnosticKind =
    DiagnosticKind::warning("bad-profile-chunk", "Parts of a JavaScript profile are damaged, and were truncated.");
const NO_START: DiagnosticKind = DiagnosticKind::warning(
    "profile-without-start",
    "Samples whose \"Profile\" event is missing are on the thread that wrote them, at estimated times.",
);

#[inline]
pub(super) fn is_part(fields: &Fields) -> bool {
    matches!(&fields[Field::Name], b"\"Profile\"" | b"\"ProfileChunk\"" | b"\"CpuProfile\"")
}

pub fn is_part_name(name: &str) -> bool {
    matches!(name, "Profile" | "ProfileChunk" | "CpuProfile")
}

/// Reports the profiles that the builder's deferred events are the parts of.
pub fn join(builder: &mut Builder) {
    builder.args.seal();
    let parts = std::mem::take(&mut builder.deferred)
        .into_iter()
        .in_order_by(|a, b| a.event.time.cmp(&b.event.time))
        .collect_vec();
    let (mut profiles, mut latest) = (Vec::<(ThreadId, Profile)>::new(), HashMap::default());
    for Deferred { thread, event, id } in parts {
        let name = builder.frame_table.name(event.frame);
        let (key, is_start, is_chunk) = ((builder.process_of(thread), id), name == "Profile", name == "ProfileChunk");
        let known = latest.get(&key).copied().filter(|_| is_chunk);
        let index = known.unwrap_or(profiles.len());
        if known.is_none() {
            latest.insert(key, index);
            profiles.push((thread, Profile::default()));
        }
        let profile = &mut profiles[index].1;
        profile.offset = event.offset;
        let json = event.args.map(|args| builder.args.json(args));
        if json.is_some_and(|json| profile.read(&mut Cursor::new(&json), builder).is_err()) {
            builder.diagnostics.add(&BAD_CHUNK, event.offset, "");
        }
        profile.end_chunk(builder);
        if is_start {
            // Its own `startTime` is on V8's clock, which need not be the trace's.
            profile.start_in_trace = Some(event.time);
        } else if known.is_none() && (is_chunk || !profile.has_start()) {
            if is_chunk {
                builder.diagnostics.add(&NO_START, event.offset, "");
            }
            profile.start_in_trace = Some(event.time.saturating_sub(profile.elapsed()));
        }
    }
    profiles.retain(|(_, profile)| profile.has_samples());
    builder.metadata.has_script_samples |= !profiles.is_empty();
    let mut coverages = HashMap::<ThreadId, Coverage>::default();
    for (thread, profile) in profiles.into_iter().in_order_by(|(_, a), (_, b)| a.source.cmp(&b.source)) {
        profile.report(thread, coverages.entry(thread).or_default(), builder);
    }
}
