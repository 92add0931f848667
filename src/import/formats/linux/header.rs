//! The start of an event's line: who, where and when. A task's name may hold anything, so it is read from the time back.

use api::trace::MAX_TIME;

use super::words::{id, last_word, number, split_at, split_at_last};
use crate::sched::{Context, MAX_CPUS};

#[derive(Clone, Copy, PartialEq)]
pub enum Dialect {
    Perf,
    Ftrace,
}

#[derive(Debug, Default, PartialEq)]
pub struct Header<'a> {
    pub name: &'a [u8],
    pub pid: Option<u32>,
    /// None for a task that has exited, or if the file has no tids.
    pub tid: Option<u32>,
    pub cpu: Option<u32>,
    pub context: Context,
    /// None if perf was told to leave it out, or has none for the sample.
    pub time: Option<i64>,
    pub rest: &'a [u8],
}

const MAX_LEN: usize = 160;

#[inline]
pub fn parse(line: &[u8], dialect: Dialect) -> Option<Header<'_>> {
    let mut readings = memchr::memchr_iter(b':', &line[..line.len().min(MAX_LEN)]).filter_map(|colon| {
        let rest = Some(&line[colon + 1..]).filter(|rest| rest.first().is_none_or(u8::is_ascii_whitespace))?;
        let (before, seconds) = last_word(&line[..colon]);
        let time = parse_time(seconds)?;
        let who = if dialect == Dialect::Perf { of_perf(before) } else { of_ftrace(before) }?;
        Some((
            Header { name: who.name.trim_ascii(), time, rest, ..who },
            seconds.iter().rev().take(6).all(u8::is_ascii_digit),
        ))
    });
    // A name that looks like a header has no room for a time with six decimals.
    let (first, is_exact) = readings.next()?;
    Some(if is_exact {
        first
    } else {
        readings.find(|&(_, is_certain)| is_certain).map_or(first, |(header, _)| header)
    })
}

/// None if it is no time that can be shown. The inner one is none for the stamp that `perf record --off-cpu` gives its sums.
pub fn parse_time(seconds: &[u8]) -> Option<Option<i64>> {
    const OFF_CPU_STAMP: u64 = (!0 << 32) / 1000 * 1000;
    let (whole, fraction) = split_at(seconds, ".")?;
    let scale = 10u64.pow(9usize.checked_sub(fraction.len())? as u32);
    let whole = number(whole, 10).filter(|&whole| whole <= u64::MAX / 1_000_000_000)?;
    let time = (whole * 1_000_000_000).checked_add(number(fraction, 10)? * scale)?;
    match time {
        OFF_CPU_STAMP.. => Some(None),
        // A sample lasts on past its time.
        _ => (time <= MAX_TIME as u64 / 2).then_some(Some(time as i64)),
    }
}

fn bracketed_cpu(word: &[u8]) -> Option<u32> {
    id(word.strip_prefix(b"[")?.strip_suffix(b"]")?).filter(|&cpu| cpu < MAX_CPUS)
}

/// `perf script -F +tod` prints the date and the time of day before the time.
pub fn without_date(text: &[u8]) -> &[u8] {
    let (before, clock) = last_word(text);
    if clock.get(2) != Some(&b':') {
        return text;
    }
    let (before, date) = last_word(before);
    if matches!(date, [_, _, _, _, b'-', _, _, b'-', _, _]) { before } else { text }
}

/// `comm [pid/]tid [cpu] [misc]`
pub fn of_perf(text: &[u8]) -> Option<Header<'_>> {
    let (before, word) = last_word(without_date(text));
    let is_misc = (1..=4).contains(&word.len()) && word.iter().all(|byte| b"KUHGgMESp".contains(byte));
    let (before, word) = if is_misc { last_word(before) } else { (before, word) };
    let cpu = bracketed_cpu(word);
    let (name, ids) = if cpu.is_some() || word == b"[-01]" { last_word(before) } else { (before, word) };
    let (pid, tid) = split_at(ids, "/").map_or((None, ids), |(pid, tid)| (id(pid), tid));
    if id(tid).is_some() || tid == b"-1" {
        return Some(Header { name, pid, tid: id(tid), cpu, ..Header::default() });
    }
    // A CPU's switches tell which thread it runs, even if the tids were left out.
    let is_ftrace = tid.iter().rev().find(|byte| !byte.is_ascii_digit()) == Some(&b'-');
    (cpu.is_some() && !is_ftrace).then(|| Header { name: before, cpu, ..Header::default() })
}

/// `comm-tid [(tgid)] [cpu] [flags]`, or with the CPU and the flags as one word.
fn of_ftrace(text: &[u8]) -> Option<Header<'_>> {
    let (before, word) = last_word(text);
    let (earlier, second_last) = last_word(before);
    let (mut task, cpu, flags) = match (bracketed_cpu(word), bracketed_cpu(second_last)) {
        (Some(cpu), _) => (before, cpu, &[][..]),
        (_, Some(cpu)) => (earlier, cpu, word),
        _ => {
            let (cpu, flags) = word.split_at(word.iter().position(|byte| !byte.is_ascii_digit())?);
            (before, id(cpu).filter(|&cpu| cpu < MAX_CPUS && flags.len() >= 3 && !flags.contains(&b':'))?, flags)
        }
    };
    let mut pid = None;
    if let Some((before, tgid)) = task.trim_ascii_end().strip_suffix(b")").and_then(|rest| split_at_last(rest, b'(')) {
        (task, pid) = (before, id(tgid.trim_ascii()));
    }
    let (name, tid) = split_at_last(task.trim_ascii_end(), b'-')?;
    // Kernels differ in how many flags come before this one, but no other uses its letters.
    let context = match flags.iter().find(|flag| matches!(flag, b'h' | b'H' | b'z' | b'Z' | b's')) {
        Some(b's') => Context::Soft,
        Some(_) => Context::Hard,
        None if flags.len() >= 3 => Context::Task,
        None => Context::Untold,
    };
    Some(Header { name, pid, tid: Some(id(tid)?), cpu: Some(cpu), context, ..Header::default() })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn told(line: &str, dialect: Dialect) -> String {
        let Header { name, pid, tid, cpu, context, time, .. } = parse(line.as_bytes(), dialect).unwrap();
        let time = time.unwrap();
        format!("{}|{pid:?} {tid:?} {cpu:?} {context:?} {time}", String::from_utf8_lossy(name)).replace("Some", "")
    }

    #[test]
    fn names_may_hold_what_looks_like_the_fields_around_them() {
        for (line, expected) in [
            ("  stage 2 [a] 7/8 [003]  1.000002: x:", "stage 2 [a]|(7) (8) (3) Untold 1000002000"),
            ("v 1.5: x 9 12345678.123456789:", "v 1.5: x|None (9) None Untold 12345678123456789"),
            ("srv 1 [2] 3.4: 7 [001] U 2.500000: x:", "srv 1 [2] 3.4:|None (7) (1) Untold 2500000000"),
            (":-1    -1 [001] 2.5: x:", ":-1|None None (1) Untold 2500000000"),
        ] {
            assert_eq!(told(line, Dialect::Perf), expected);
        }
        for (line, expected) in [
            ("a-1 (b)-22 (   20) [001] dnh6 1.000001: x:", "a-1 (b)|(20) (22) (1) Hard 1000001000"),
            ("<...>-5 (-----) [002] ..s1. 1.5: x:", "<...>|None (5) (2) Soft 1500000000"),
            ("  <idle>-0      12d..2.  3.000000: x:", "<idle>|None (0) (12) Task 3000000000"),
            ("rt-7 [001] dNLh2.1 1.5: x:", "rt|None (7) (1) Hard 1500000000"),
            ("rt-7      1d..s1.. 1.5: x:", "rt|None (7) (1) Soft 1500000000"),
            ("k/0:0-9 [000] 4.000000: 0: E", "k/0:0|None (9) (0) Untold 4000000000"),
        ] {
            assert_eq!(told(line, Dialect::Ftrace), expected);
        }
    }
}
