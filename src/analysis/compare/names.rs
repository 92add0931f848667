//! What stays of a name from one run or build to the next.

use std::borrow::Cow;

const MIN_ADDRESS_DIGITS: usize = 4;
const MIN_HASH_DIGITS: usize = 8;
/// Stands for the part of a name that differs between the sides.
pub const PLACEHOLDER: &str = "…";
/// A number after one of these counts repetitions, whatever separates the two.
const STEP_WORDS: [&str; 9] = ["step", "iter", "iteration", "epoch", "frame", "frames", "tick", "seq", "op_id"];
/// So does one after these, except in an identifier such as `batch_32`.
const ITEM_WORDS: [&str; 9] =
    ["batch", "microbatch", "request", "job", "task", "round", "run", "sequence", "transaction"];

/// `name` with an ellipsis for each address and each hash, which differ from run to run or from build to build.
pub fn steady(name: &str) -> Cow<'_, str> {
    let is_hex = |digits: &str, least| digits.len() >= least && digits.bytes().all(|byte| byte.is_ascii_hexdigit());
    let (mut text, mut copied, mut at) = (String::new(), 0, 0);
    for word in name.as_bytes().split(|byte| !byte.is_ascii_alphanumeric()) {
        let (start, before) = (at, &name.as_bytes()[..at]);
        at += word.len() + 1;
        let word = str::from_utf8(word).unwrap_or_default();
        let is_unsteady = match word.strip_prefix("0x") {
            Some(digits) => is_hex(digits, MIN_ADDRESS_DIGITS),
            // Java numbers its lambdas as they are loaded.
            None if before.ends_with(b"Lambda$") => is_hex(word, 1),
            // A plain number is more likely a size or a date, unless it is a suffix or very long.
            None if word.bytes().all(|byte| byte.is_ascii_digit()) => {
                word.len() >= if before.ends_with(b".") { MIN_HASH_DIGITS } else { 2 * MIN_HASH_DIGITS }
            }
            // Rust's hashes start with an h.
            None => is_hex(word.strip_prefix('h').unwrap_or(word), MIN_HASH_DIGITS),
        };
        if is_unsteady {
            text.extend([&name[copied..start], PLACEHOLDER]);
            copied = start + word.len();
        }
    }
    if copied == 0 { name.into() } else { (text + &name[copied..]).into() }
}

/// Whether the last word of `text` is `word`, also in camel case.
fn ends_with_word(text: &str, word: &str) -> bool {
    let Some((start, end)) = text.len().checked_sub(word.len()).and_then(|at| text.split_at_checked(at)) else {
        return false;
    };
    end.eq_ignore_ascii_case(word) && (!start.ends_with(char::is_alphabetic) || end.starts_with(char::is_uppercase))
}

fn is_step_number(before: &str, after: &str) -> bool {
    let is_fraction = after.strip_prefix('.').is_some_and(|rest| rest.starts_with(|next: char| next.is_ascii_digit()));
    if is_fraction || after.starts_with(char::is_alphanumeric) {
        return false;
    } else if before.ends_with('#') {
        // Demangled names tell different closures apart as `{lambda()#2}` or `{closure#2}`.
        return !after.starts_with('}');
    }
    let label = before.trim_end_matches([' ', '_', '-', ':', '=']);
    let items = if before.ends_with('_') { &[][..] } else { &ITEM_WORDS };
    label.len() < before.len() && STEP_WORDS.iter().chain(items).any(|word| ends_with_word(label, word))
}

/// `name` with a placeholder for each step or sequence number, as in `ProfilerStep#551` or `Iteration 3`.
pub fn without_step_numbers(name: &str) -> Cow<'_, str> {
    let (mut text, mut copied, mut start) = (String::new(), 0, 0);
    for run in name.as_bytes().chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit()) {
        let end = start + run.len();
        if run[0].is_ascii_digit() && is_step_number(&name[..start], &name[end..]) {
            text.extend([&name[copied..start], PLACEHOLDER]);
            copied = end;
        }
        start = end;
    }
    if copied == 0 { name.into() } else { (text + &name[copied..]).into() }
}

/// What the names that match `name` have in common.
pub fn common_name(name: &str) -> String {
    without_step_numbers(&steady(name)).into()
}

/// Only its line tells such a function from its neighbours.
pub fn is_anonymous(name: &str) -> bool {
    name.is_empty() || ["(anonymous)", "<anonymous>", "<lambda>"].iter().any(|prefix| name.starts_with(prefix))
}

#[cfg(test)]
mod tests {
    #[test]
    fn step_numbers_go_and_numbers_that_tell_functions_apart_stay() {
        for (name, common) in [
            ("ProfilerStep#551", "ProfilerStep#…"),
            ("é Iteration 3/10", "é Iteration …/10"),
            ("train_step_12", "train_step_…"),
            ("Choreographer#doFrame 8841", "Choreographer#doFrame …"),
            ("aten::add, seq = 7, op_id = 19", "aten::add, seq = …, op_id = …"),
            ("Task-12", "Task-…"),
        ] {
            assert_eq!(super::without_step_numbers(name), common);
        }
        for name in [
            "conv1",
            "step2",
            "layer_3",
            "batch_32",
            "HTTP 404",
            "main::{closure#1}",
            "f()::{lambda(int)#2}::operator()",
            "frame 16.6ms",
            "Frame 1920x1080",
            "arbiter 2",
            "step (a.py:12)",
        ] {
            assert_eq!(super::without_step_numbers(name), name);
        }
    }

    #[test]
    fn addresses_and_hashes_go_and_other_numbers_stay() {
        for (name, steady) in [
            ("core::fmt::write::h1a2b3c4d5e6f7a8b", "core::fmt::write::…"),
            ("<Foo object at 0x7f3a5c> é", "<Foo object at …> é"),
            ("App$$Lambda$42/0x0000000800c03000.run", "App$$Lambda$…/….run"),
            ("parse.llvm.1234567890123", "parse.llvm.…"),
            ("main.3f2a9c1d.js", "main.….js"),
            ("sha256 worker 33554432 0x10 decade", "sha256 worker 33554432 0x10 decade"),
        ] {
            assert_eq!(super::steady(name), steady);
        }
    }
}
