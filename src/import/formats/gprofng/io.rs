//! Follows descriptors, so that each call is put down to a file and to one opening of it.

use std::rc::Rc;

use api::trace::Unit;
use foldhash::HashMap;
use json::quoted;
use model::Builder;
use store::for_each;

use super::{
    events::{Packet, in_time_order},
    process::{Process, Scale},
    sampled::call_of,
};

const READ: i64 = 0;
const WRITE: i64 = 1;
const OPEN: i64 = 2;
const CLOSE: i64 = 3;
const OTHER: i64 = 4;
/// It is added to the kind of a call that failed.
const FAILED: i64 = 5;
const FIRST_OPENING: u32 = 10;

/// A file's name, and gprofng's number for this opening of it.
type Opening = (Rc<str>, u32);

pub fn read(packets: &[Packet], process: &mut Process, builder: &mut Builder) {
    let [read_bytes, write_bytes] =
        ["io.readBytes", "io.writeBytes"].map(|name| Scale::new(name, Unit::BYTES, builder));
    let [reads, writes, others, errors] = ["read", "write", "other", "error"].map(|kind| {
        [("Count", Unit::Count), ("Time", Unit::NANOSECONDS)]
            .map(|(what, unit)| Scale::new(&format!("io.{kind}{what}"), unit, builder))
    });
    for (title, [count, time], bytes) in [
        ("Reads", reads, Some(read_bytes)),
        ("Writes", writes, Some(write_bytes)),
        ("Other I/O", others, None),
        ("Failed I/O", errors, None),
    ] {
        count.tally(title, bytes, Some(time), builder);
    }
    let standard = (0..)
        .zip(["<stdin>", "<stdout>", "<stderr>"])
        .map(|(descriptor, name)| (descriptor, (name.into(), descriptor as u32 + 1)));
    let (mut table, mut next): (HashMap<i64, Opening>, _) = (standard.collect(), FIRST_OPENING);
    let [other, unknown]: [Opening; 2] =
        [("<Other IO activity>".into(), 4), ("<pipe(), socket(), or other fds>".into(), 5)];

    for_each(in_time_order(packets).iter(), |packet| {
        let [kind, descriptor, bytes, requested, original] = packet.values;
        let (has_failed, call) = (kind >= FAILED, call_of(packet, requested, process, builder));
        let known = |descriptor| table.get(&descriptor).unwrap_or(&unknown).clone();
        let opening = match kind.rem_euclid(FAILED) {
            OTHER => other.clone(),
            OPEN if !packet.text.is_empty() || original > 0 => {
                let name = if packet.text.is_empty() {
                    known(original).0
                } else {
                    String::from_utf8_lossy(packet.text).into()
                };
                next += 1;
                (name, next - 1)
            }
            OPEN => unknown.clone(),
            _ => known(descriptor),
        };
        match kind {
            OPEN => _ = table.insert(descriptor, opening.clone()),
            CLOSE => _ = table.remove(&descriptor),
            _ => {}
        }
        let ([count, time], moved) = match kind {
            READ => (reads, Some(read_bytes)),
            WRITE => (writes, Some(write_bytes)),
            _ => (if has_failed { errors } else { others }, None),
        };
        let weights: Vec<_> = [(count, 1.0), (time, call.duration() as f64)]
            .into_iter()
            .chain(moved.map(|scale| (scale, bytes.max(0) as f64)))
            .collect();
        let (file, number) = (&*opening.0, opening.1);
        let detail = if descriptor < 0 || [other.1, unknown.1].contains(&number) {
            String::new()
        } else {
            format!(", FD={descriptor}")
        };
        let [file, opening] = [file, &format!("{file} (IOVFD={number}{detail})")].map(quoted);
        let size = moved.map_or(String::new(), |_| format!(",\"bytes\":{bytes}"));
        let members = format!(",\"file\":{file},\"opening\":{opening},\"IOVFD\":{number},\"IONBYTE\":{bytes}{size}");
        process.add(packet, call, &weights, &members, builder);
    });
}
