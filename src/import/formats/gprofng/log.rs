//! An experiment's `log.xml`: its settings, the layouts of its packets, and what happened to the process.

use api::trace::Interval;
use foldhash::HashMap;

use super::{
    packets::{Encoding, Field},
    tags::{Tag, tags},
};

pub struct JavaThread<'a> {
    pub tid: i64,
    /// Before this it is not yet a thread of Java's.
    pub start: i64,
    pub name: &'a str,
    pub group: &'a str,
}

#[derive(Default)]
pub struct Log<'a> {
    pub major_version: Option<u32>,
    pub arch: &'a str,
    is_big_endian: bool,
    is_32_bit: bool,
    pub pid: Option<u64>,
    pub command: String,
    /// On the machine's clock, as are all times here.
    pub start: i64,
    /// In nanoseconds, if the clock was profiled.
    pub tick: Option<i64>,
    /// The names of hardware counters, by their tags.
    pub counters: Vec<(i64, &'a str)>,
    pub is_java: bool,
    pub java_threads: Vec<JavaThread<'a>>,
    pub collections: Vec<Interval>,
    /// Where each interval of the overview starts.
    pub intervals: Vec<i64>,
    pub was_paused: bool,
    /// The collector's errors and warnings.
    pub messages: Vec<Tag<'a>>,
    /// All that says how it was recorded.
    pub descriptions: Vec<Tag<'a>>,
    /// By the kind of packet and the field's name.
    fields: HashMap<(u16, &'a str), Field>,
}

/// The command is the one text that the collector escapes. Line ends and tabs become spaces, since it is a name.
fn unescaped_command(text: &str) -> String {
    const ESCAPES: [(&str, &str); 8] = [
        ("%0a%", " "),
        ("%0d%", " "),
        ("%09%", " "),
        ("&lt;", "<"),
        ("&gt;", ">"),
        ("&quot;", "\""),
        ("&apos;", "'"),
        ("&amp;", "&"),
    ];
    ESCAPES.iter().fold(text.into(), |text, (escape, sign)| text.replace(escape, sign))
}

impl<'a> Log<'a> {
    pub fn new(xml: &'a str) -> Self {
        let (mut log, mut packet_kind, mut collection) = (Self::default(), 0, None);
        for tag in tags(xml) {
            if !matches!(tag.name, "field" | "event") || matches!(tag.get("kind"), Some("run" | "exit")) {
                log.descriptions.push(tag);
            }
            match (tag.name, tag.get("kind").or(tag.get("name")).unwrap_or("")) {
                ("experiment", _) => {
                    log.major_version = tag.get("version").and_then(|version| version.split('.').next()?.parse().ok())
                }
                ("system", _) => {
                    log.arch = tag.get("arch").unwrap_or("");
                    log.is_big_endian = tag.number("bigendian").map_or(log.arch.starts_with("sparc"), |flag| flag == 1);
                }
                ("process", _) => {
                    log.pid = tag.number("pid").or(log.pid);
                    log.is_32_bit |= tag.number("wsize") == Some(32);
                    if !tag.text.is_empty() {
                        log.command = unescaped_command(tag.text);
                    }
                }
                ("profile", "profile") => {
                    log.tick = tag.number("ptimer").map(|microseconds| 1000 * microseconds.min(1 << 30) as i64)
                }
                ("profile", "hwcounter") => {
                    log.counters.extend(tag.number("tag").map(|number| number as i64).zip(tag.get("hwcname")))
                }
                ("profile", "jprofile") => log.is_java = true,
                ("profpckt", _) => packet_kind = tag.number("kind").unwrap_or(0) as u16,
                ("field", name) => log.fields.extend(Field::of(tag).map(|field| ((packet_kind, name), field))),
                ("event", "run") => log.start = tag.stamp().unwrap_or(log.start),
                ("event", "sample") => log.intervals.extend(tag.stamp()),
                ("event", "pause") => log.was_paused = true,
                ("event", "gc_start") => collection = tag.stamp(),
                ("event", "gc_end") => {
                    log.collections.extend(collection.take().zip(tag.stamp()).map(|(a, b)| Interval::between(a, b)))
                }
                ("event", "jthread_start") => log.java_threads.extend(tag.number("tid").map(|tid| JavaThread {
                    tid: tid as i64,
                    start: tag.stamp().unwrap_or(0),
                    name: tag.get("name").unwrap_or(""),
                    group: tag.get("grpname").unwrap_or(""),
                })),
                ("event", "cerror" | "cwarn") => log.messages.push(tag),
                _ => {}
            }
        }
        log.intervals.iter_mut().for_each(|time| *time += log.start);
        log
    }

    pub fn encoding(&self) -> Encoding {
        Encoding { is_big_endian: self.is_big_endian, word: if self.is_32_bit { 4 } else { 8 } }
    }

    pub fn field(&self, kind: u16, name: &str) -> Option<Field> {
        self.fields.get(&(kind, name)).copied()
    }

    pub fn has_packets(&self, kind: u16) -> bool {
        self.field(kind, "TSTAMP").is_some()
    }
}
