//! How an experiment was recorded, in words.

use std::time::{Duration, UNIX_EPOCH};

use super::{log::Log, tags::Tag};

/// Each is the name of a tag, and the title for an attribute of it.
const ATTRIBUTES: [(&str, &str, &str); 5] = [
    ("process", "cwd", "Directory"),
    ("system", "hostname", "Host"),
    ("system", "os", "System"),
    ("system", "arch", "Architecture"),
    ("setting", "linetrace", "Follows"),
];

/// From Unix seconds.
fn date(seconds: u64) -> String {
    let time = UNIX_EPOCH + Duration::from_secs(seconds.min(1 << 36));
    humantime::format_rfc3339_seconds(time).to_string().replace('T', " ").replace('Z', " UTC")
}

fn recorded(tag: &Tag) -> Option<String> {
    Some(match tag.get("name")? {
        "profile" => format!("the clock every {} ms", tag.number("ptimer")? as f64 / 1000.0),
        "hwcounter" => format!("every {} {}", tag.number("interval").unwrap_or(1), tag.get("hwcname")?),
        "synctrace" => match tag.number("threshold") {
            Some(least @ 1..) => format!("lock waits over {least} µs"),
            _ => "lock waits".into(),
        },
        "heaptrace" => "the heap".into(),
        "iotrace" => "I/O".into(),
        "jprofile" => "Java".into(),
        _ => return None,
    })
}

pub fn of(log: &Log, folder: &str) -> Vec<(&'static str, String)> {
    let named = |name| log.descriptions.iter().filter(move |tag| tag.name == name);
    let number = |name, key| named(name).find_map(|tag| tag.number(key));
    let event = |kind| named("event").find(|tag| tag.get("kind") == Some(kind));
    let memory = number("system", "pagesz")
        .zip(number("system", "npages"))
        .map(|(page_size, pages)| page_size as f64 * pages as f64);
    let ending = event("exit").and_then(|tag| tag.stamp()).map(|time| format!("after {:.3} s", time as f64 / 1e9));
    let facts = [
        ("Command", Some(log.command.clone())),
        ("Experiment", Some(folder.trim_end_matches('/').into())),
        ("Started", number("event", "time").map(date)),
        ("Ended", Some(ending.unwrap_or("by a crash or an exec".into()))),
        ("Recorded", Some(named("profile").filter_map(recorded).collect::<Vec<_>>().join(", "))),
        ("Collector", named("collector").next().map(|tag| format!("gprofng {}", tag.text))),
    ];
    let attributes =
        ATTRIBUTES.map(|(name, key, title)| (title, named(name).find_map(|tag| tag.get(key)).map(String::from)));
    let machine = [
        ("CPUs", number("cpu", "clk").map(|clock| format!("{} at {clock} MHz", named("cpu").count()))),
        ("Memory", memory.map(|bytes| format!("{:.1} GB", bytes / 1e9))),
    ];
    let all = facts.into_iter().chain(attributes).chain(machine);
    all.filter_map(|(title, text)| Some((title, text.filter(|text| !text.is_empty())?))).collect()
}
