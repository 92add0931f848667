//! Seeded random traces with every kind of event in them.

use fastrand::Rng;

/// Events in the notation of [`crate::support::event`]. Times are few, so that ties and overlaps are many.
pub fn messy_events(rng: &mut Rng, count: usize) -> Vec<String> {
    let horizon = count as u32 * 2;
    let one = |_| {
        let name = ["a", "b", "c", "é\\\"q\\\"", "a_name_that_is_longer_than_two_vectors_are_wide"][rng.usize(..5)];
        let (time, id) = (rng.u32(..horizon), rng.u32(..6));
        let mut rest = format!(r#""pid":{},"tid":{}"#, rng.u32(1..3), rng.u32(1..3));
        match rng.u32(..12) {
            0 => rest += &format!(r#","args":{{"n":{time},"s":"}},{{\"ph\":\"X\"}} \\"}}"#),
            1 => {
                rest += r#","args":{"copies":[{"ph":"X","ts":1,"dur":1},{"ph":"X","name":"ghost","ts":2,"dur":1},{"ph":"i","ts":3}]}"#
            }
            _ => {}
        }
        match rng.u32(..16) {
            0..6 => {
                let longest = if rng.u32(..8) == 0 { horizon } else { 30 };
                format!("X {name} {time}+{} {rest}", rng.u32(..longest))
            }
            6..10 => format!("{} {name} {time} {rest}", ["B", "E"][rng.usize(..2)]),
            10 => format!(r#"i {name} {time} {rest},"s":"{}""#, ["t", "p", "g"][rng.usize(..3)]),
            11 => format!(r#"C {name} {time} "args":{{"x":{id},"y":-{time}.5}}"#),
            12 | 13 => format!(r#"{} {name} {time} {rest},"id":{id}"#, ["b", "e", "n", "S", "F"][rng.usize(..5)]),
            14 => format!(r#"{} link {time} {rest},"id":{id},"bp":"e""#, ["s", "t", "f"][rng.usize(..3)]),
            _ => format!(r#"M thread_name 0 "pid":1,"tid":{},"args":{{"name":"t{id}"}}"#, rng.u32(1..3)),
        }
    };
    (0..count).map(one).collect()
}

/// A slice of a proper tree, with the index of its parent.
pub struct Call {
    pub name: String,
    pub start: u32,
    pub end: u32,
    pub parent: Option<usize>,
}

/// Parents before children. No two slices share a start or an end.
pub fn call_tree(rng: &mut Rng, count: usize) -> Vec<Call> {
    let (mut calls, mut open, mut time) = (Vec::<Call>::new(), Vec::<usize>::new(), 0);
    while calls.len() < count || !open.is_empty() {
        if calls.len() < count && (open.is_empty() || rng.usize(..12) >= open.len()) {
            calls.push(Call { name: format!("f{}", rng.u32(..7)), start: time, end: 0, parent: open.last().copied() });
            open.push(calls.len() - 1);
        } else {
            calls[open.pop().unwrap()].end = time;
        }
        let longest = if rng.u32(..50) == 0 { 2000 } else { 5 };
        time += rng.u32(1..longest);
    }
    calls
}

/// Each call as one event or as two, all in random order.
pub fn shuffled_events(rng: &mut Rng, calls: &[Call]) -> Vec<String> {
    let mut events = Vec::new();
    for Call { name, start, end, .. } in calls {
        if rng.bool() {
            events.push(format!("X {name} {start}+{}", end - start));
        } else {
            events.extend([format!("B {name} {start}"), format!("E _ {end}")]);
        }
    }
    rng.shuffle(&mut events);
    events
}

/// Overwrites, removes and inserts a few bytes, but not the first.
pub fn mangle(rng: &mut Rng, bytes: &mut Vec<u8>) {
    for _ in 0..rng.usize(1..12) {
        let at = rng.usize(20..bytes.len());
        match rng.u32(..3) {
            0 => bytes[at] = b"\"\\{}[],:\n\0\xff-9e"[rng.usize(..14)],
            1 => drop(bytes.drain(at..(at + rng.usize(..30)).min(bytes.len()))),
            _ => drop(bytes.splice(at..at, *b"999999999999999")),
        }
    }
}
