//! What the kernel's events say, in each form that they are printed in. A payload that is cut short gives none.

use api::trace::ThreadState;

use super::words::{first_word, id, number, split_at, split_at_last, value};
use crate::sched::{SwitchDetails, Transfer, codes};

/// A name and a tid.
pub type Named<'a> = (&'a [u8], u32);

/// `NAME_KEY…ID_KEY…`, and what follows it.
#[inline(always)]
pub fn keyed<'a>(payload: &'a [u8], name_key: &str, id_key: &str) -> Option<(Named<'a>, &'a [u8])> {
    let (name, rest) = split_at(split_at(payload, name_key)?.1, id_key)?;
    let (tid, rest) = first_word(rest);
    Some(((name, id(tid)?), rest))
}

/// The plugins' `comm:tid [prio]`, and what follows it.
fn abridged(text: &[u8]) -> Option<(Named<'_>, i16, &[u8])> {
    memchr::memchr_iter(b'[', text).find_map(|at| {
        let (name, tid) = split_at_last(text[..at].strip_suffix(b" ")?, b':')?;
        let (word, rest) = split_at(&text[at + 1..], "]")?;
        Some(((name, id(tid)?), priority(word)?, rest))
    })
}

fn priority(word: &[u8]) -> Option<i16> {
    word.strip_prefix(b"-").map_or_else(|| Some(id(word)? as i16), |digits| Some((id(digits)? as i16).wrapping_neg()))
}

/// The thread that leaves, and the thread that comes.
pub fn switch(payload: &[u8]) -> Option<(Named<'_>, SwitchDetails, Named<'_>)> {
    if payload.starts_with(b"prev_comm=") {
        let (left, rest) = keyed(payload, "prev_comm=", " prev_pid=")?;
        let (word, rest) = first_word(split_at(rest, "prev_state=")?.1);
        let (came, rest) = keyed(rest, "next_comm=", " next_pid=")?;
        let priority =
            rest.trim_ascii_start().strip_prefix(b"next_prio=").and_then(|rest| priority(first_word(rest).0));
        Some((left, details(word, priority)?, came)).filter(|_| !rest.is_empty())
    } else {
        let (left, _, rest) = abridged(payload)?;
        let (word, rest) = split_at(rest, " ==> ")?;
        let (came, priority, _) = abridged(rest)?;
        Some((left, details(word.trim_ascii(), Some(priority))?, came))
    }
}

fn details(word: &[u8], priority: Option<i16>) -> Option<SwitchDetails> {
    if let Some(bits) = word.strip_prefix(b"0x").map_or_else(|| number(word, 10), |hex| number(hex, 16)) {
        return Some(SwitchDetails { state: codes::state(bits), letters: codes::letters(bits), priority });
    }
    let state = match word.first()? {
        b'R' => Some(ThreadState::Runnable),
        b'D' => Some(ThreadState::Uninterruptible),
        b'X' | b'Z' | b'x' => None,
        _ => Some(ThreadState::Sleeping),
    };
    let second = word[1..].iter().copied().find(|&letter| letter != b'|');
    Some(SwitchDetails { state, letters: [word[0], second.unwrap_or(0)], priority })
}

pub fn woken(payload: &[u8]) -> Option<Named<'_>> {
    let keyed = || keyed(payload, "comm=", " pid=").filter(|(_, rest)| !rest.is_empty());
    Some(if payload.starts_with(b"comm=") { keyed()?.0 } else { abridged(payload)?.0 })
}

pub fn target_cpu(payload: &[u8]) -> Option<u32> {
    value(payload, "target_cpu=").or_else(|| value(payload, " CPU:")).and_then(id)
}

/// The device as its major above its 20-bit minor, and the first sector.
pub fn request(payload: &[u8]) -> Option<(u32, u64, Transfer)> {
    let (device, flags, sector, sectors) = if let Some(device) = payload.strip_prefix(b"dev=") {
        let (sector, sectors) = (value(payload, " sector=")?, value(payload, " nr_sector=")?);
        (id(first_word(device).0)?, value(payload, " rwbs=")?, sector, sectors)
    } else {
        let (device, rest) = first_word(payload);
        let ((major, minor), (flags, rest)) = (split_at(device, ",")?, first_word(rest));
        let (sector, rest) = split_at(split_at(rest, ") ")?.1, " + ")?;
        let sectors = Some(first_word(rest)).filter(|(_, rest)| !rest.is_empty())?.0;
        (id(major)? << 20 | id(minor)?, flags, sector, sectors)
    };
    let (sector, transfer) = codes::request(flags, if sector == b"-1" { 0 } else { number(sector, 10)? }, id(sectors)?);
    Some((device, sector, transfer))
}

pub fn soft_interrupt(payload: &[u8]) -> Option<&[u8]> {
    let named = value(payload, "[action=").and_then(|rest| rest.strip_suffix(b"]"));
    named.or_else(|| Some(codes::SOFT_INTERRUPTS.get(id(value(payload, "vec=")?)? as usize)?.as_bytes()))
}

pub fn socket(payload: &[u8]) -> Option<u64> {
    let address = value(payload, "sk=")?;
    number(address.strip_prefix(b"0x").unwrap_or(address), 16)
}
