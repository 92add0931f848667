//! The fast way to split an event. A writer prints the same text between the values of all its events, such as
//! `, "ts": `. That text is learned from the first events, and then checked with one vector comparison instead
//! of being lexed. An event that does not fit goes to [`Fields::scan`], which is the judge of what is valid.

use std::ops::Range;

use json::{Stop, value_end};
use wide::u8x16;

use super::fields::{Field, Fields};

/// Up to sixteen bytes of fixed text, and what follows it. Joints form a tree: one path for each layout.
#[derive(Clone, Copy)]
struct TemplateNode {
    text: u8x16,
    /// A bit for each byte of `text` that is not part of it.
    unused: u16,
    len: u8,
    then: Then,
    next: Transition,
    /// The joint to try in this one's place.
    alternative: Transition,
}

#[derive(Clone, Copy, PartialEq)]
enum Then {
    Value(Field),
    MoreText,
    End,
}

/// An index into the joints. Zero, the root, stands for none.
type Transition = u8;

pub struct LayoutTemplates {
    joints: Box<[TemplateNode; 256]>,
    len: usize,
    /// Events that found no room to be learned. After many, the file has moved on and the tree starts afresh.
    unlearned: u32,
}

const MAX_UNLEARNED: u32 = 1000;

impl Default for LayoutTemplates {
    fn default() -> Self {
        let root =
            TemplateNode { text: u8x16::splat(0), unused: 0, len: 0, then: Then::MoreText, next: 0, alternative: 0 };
        Self { joints: Box::new([root; 256]), len: 1, unlearned: 0 }
    }
}

impl LayoutTemplates {
    /// The position after the event at `start`, if it has a known layout.
    #[inline(always)]
    pub fn apply<'a>(&self, bytes: &'a [u8], start: usize, fields: &mut Fields<'a>) -> Option<usize> {
        let (mut rest, mut link) = (bytes.get(start..)?, self.joints[0].next);
        loop {
            let block = u8x16::from_array(*rest.first_chunk()?);
            let joint = loop {
                let joint = &self.joints[usize::from(link)];
                if link == 0 {
                    return None;
                } else if block.simd_eq(joint.text).to_bitmask() as u16 | joint.unused == u16::MAX {
                    break joint;
                }
                link = joint.alternative;
            };
            (rest, link) = (rest.get(usize::from(joint.len)..)?, joint.next);
            match joint.then {
                Then::Value(field) => {
                    let (token, after) = rest.split_at_checked(quick_value_end(rest).ok()?)?;
                    fields.set(field, token);
                    rest = after;
                }
                Then::MoreText => {}
                Then::End => return Some(bytes.len() - rest.len()),
            }
        }
    }

    /// `values` are where the valid event at `event` has them.
    pub fn learn(&mut self, bytes: &[u8], event: Range<usize>, values: &[(Field, Range<usize>)]) {
        if self.unlearned > MAX_UNLEARNED {
            *self = Self::default();
        }
        let ends = values.iter().map(|(field, value)| (Then::Value(*field), value.clone()));
        let (mut at, mut parent) = (event.start, 0);
        for (then, value) in ends.chain([(Then::End, event.end..event.end)]) {
            let mut pieces = bytes[at..value.start].chunks(16).peekable();
            while let Some(text) = pieces.next() {
                let then = if pieces.peek().is_some() { Then::MoreText } else { then };
                let Some(joint) = self.child(parent, text, then) else { return self.unlearned += 1 };
                parent = joint;
            }
            at = value.end;
        }
    }

    /// Finds or adds a joint that follows `parent`. Longer texts are tried first, lest their prefixes shadow them.
    fn child(&mut self, parent: usize, text: &[u8], then: Then) -> Option<usize> {
        let (mut link, mut before) = (self.joints[parent].next, None);
        while let Some(joint) =
            Some(&self.joints[usize::from(link)]).filter(|joint| usize::from(joint.len) >= text.len())
        {
            if joint.then == then && joint.text.as_array()[..usize::from(joint.len)] == *text {
                return Some(link.into());
            }
            (before, link) = (Some(usize::from(link)), joint.alternative);
        }
        let added = Transition::try_from(self.len).ok()?;
        let mut padded = [0; 16];
        padded[..text.len()].copy_from_slice(text);
        let (unused, len) = ((u32::MAX << text.len()) as u16, text.len() as u8);
        self.joints[self.len] =
            TemplateNode { text: u8x16::from_array(padded), unused, len, then, next: 0, alternative: link };
        self.len += 1;
        match before {
            Some(before) => self.joints[before].alternative = added,
            None => self.joints[parent].next = added,
        }
        Some(added.into())
    }
}

/// [`value_end`] from the start of `rest`, with shortcuts for plain numbers and strings.
#[inline(always)]
fn quick_value_end(rest: &[u8]) -> Result<usize, Stop> {
    #[inline(never)]
    fn in_general(rest: &[u8]) -> Result<usize, Stop> {
        value_end(rest, 0, *rest.first().ok_or(Stop::Incomplete)?)
    }
    let Some(window) = rest.first_chunk::<33>() else { return in_general(rest) };
    let block = |at: usize| u8x16::from_array(window[at..].first_chunk().copied().unwrap_or_default());
    let first_of = |test: &dyn Fn(u8x16) -> u8x16, from: usize| match test(block(from)).to_bitmask() {
        0 => 16 + (test(block(from + 16)).to_bitmask() | 1 << 15).trailing_zeros() as usize + from,
        bits => (bits | 1 << 15).trailing_zeros() as usize + from,
    };
    if window[0] == b'"' {
        let at = first_of(&|block| block.simd_eq(u8x16::splat(b'"')) | block.simd_eq(u8x16::splat(b'\\')), 1);
        if window[at] == b'"' {
            return Ok(at + 1);
        }
    } else {
        // The bytes from '-' to '9' are the minus, the point, the slash and the digits.
        let at = first_of(&|block| (block - u8x16::splat(b'-')).simd_gt(u8x16::splat(b'9' - b'-')), 0);
        if at > 0 && matches!(window[at], b',' | b'}') {
            return Ok(at);
        }
    }
    in_general(rest)
}

#[cfg(test)]
mod tests {
    use super::{super::fields::Object, *};

    #[test]
    fn whatever_fits_a_template_is_what_the_lexer_would_have_found() {
        let mut rng = fastrand::Rng::with_seed(7);
        let keys = ["ph", "name", "ts", "args", "a key that is longer than two joints are"];
        let values =
            ["1", "-12.5", "1e9", "true", "\"X\"", r#""a\"b""#, "{}", r#"{"a":[1,"}"]}"#, "1700000000000000.123"];
        let long = format!("\"{}\"", "x".repeat(31));
        let (mut templates, mut fitted) = (LayoutTemplates::default(), 0);
        for _ in 0..20_000 {
            let blank = ["", " ", "\r\n    "][rng.usize(..3)];
            let members: Vec<_> = (0..rng.usize(1..3))
                .map(|_| {
                    (
                        keys[rng.usize(..keys.len())],
                        values.get(rng.usize(..=values.len())).unwrap_or(&&*long).to_owned(),
                    )
                })
                .map(|(key, value)| format!("{blank}\"{key}\":{blank}{value}"))
                .collect();
            let mut bytes = format!("{{{}{blank}}},{}", members.join(","), " ".repeat(40)).into_bytes();
            if rng.u32(..4) == 0 {
                let at = rng.usize(1..bytes.len());
                bytes[at] = b"\"\\,:{}[ 0e"[rng.usize(..10)];
            }

            let (mut lexed, mut fast, mut found) = (Fields::default(), Fields::default(), Vec::new());
            let outcome = lexed.scan(&bytes, 0, &mut |field, value| found.push((field, value)));
            if let Some(end) = templates.apply(&bytes, 0, &mut fast) {
                assert_eq!((Ok(Object::Closed(end)), fast), (outcome, lexed), "{}", bytes.escape_ascii());
                fitted += 1;
            } else if let Ok(Object::Closed(end)) = outcome {
                templates.learn(&bytes, 0..end, &found);
            }
        }
        assert!(fitted > 3000, "only {fitted} events took the fast path");
    }
}
