//! Looks inside a value that the scanner has stepped over.

use api::trace::ArgNode;

use crate::{
    nested::{repaired_value_end, value_end},
    scan::{repaired_string_end, skip_blanks, string_end},
    text::to_text,
};

/// The key and value tokens of an object, up to any damage.
pub fn members(object: &[u8]) -> Members<'_> {
    Members { object, separator: 0 }
}

pub struct Members<'a> {
    object: &'a [u8],
    /// The position of the brace or comma before the next member.
    separator: usize,
}

impl Members<'_> {
    pub fn reached_the_end(&self) -> bool {
        let rest = self.object.get(self.separator..).unwrap_or_default();
        rest.strip_prefix(b",").unwrap_or(rest).trim_ascii() == b"}"
    }
}

impl<'a> Iterator for Members<'a> {
    type Item = (&'a [u8], &'a [u8]);

    fn next(&mut self) -> Option<Self::Item> {
        let Self { object, separator } = *self;
        object.get(separator).filter(|&&byte| byte == if separator == 0 { b'{' } else { b',' })?;
        let (key, b'"') = skip_blanks(object, separator + 1).ok()? else { return None };
        let key_end = string_end(object, key).ok()?;
        let (colon, b':') = skip_blanks(object, key_end).ok()? else { return None };
        let (value, first) = skip_blanks(object, colon + 1).ok()?;
        let end = repaired_value_end(object, value, first).or_else(|_| value_end(object, value, first)).ok()?;
        self.separator = skip_blanks(object, end).ok()?.0;
        Some((&object[key..key_end], &object[value..end]))
    }
}

const MAX_SHOWN_VALUE_LEN: usize = 20_000;
const MAX_INLINE_ARRAY_LEN: usize = 80;

/// The contents of an object or array, depth first, and whether `limit` or damage left some out.
pub fn flatten(bytes: &[u8], limit: usize) -> (Vec<ArgNode>, bool) {
    let mut nodes = Vec::new();
    let complete = walk(bytes, limit, &mut nodes).is_some();
    (nodes, !complete)
}

fn walk(bytes: &[u8], limit: usize, nodes: &mut Vec<ArgNode>) -> Option<()> {
    // For each open container: the next index if it is an array.
    let mut open = match bytes.first()? {
        b'{' => vec![None],
        b'[' => vec![Some(0u32)],
        _ => {
            nodes.push(ArgNode { depth: 0, key: "value".into(), value: Some(shown(bytes)) });
            return Some(());
        }
    };
    let mut next = 1;
    while let Some(depth) = open.len().checked_sub(1) {
        let (mut at, mut first) = skip_blanks(bytes, next).ok()?;
        if matches!(first, b',' | b'}' | b']') {
            open.truncate(depth + usize::from(first == b','));
            next = at + 1;
            continue;
        }
        if nodes.len() >= limit {
            return None;
        }
        let key = if let Some(index) = &mut open[depth] {
            *index += 1;
            (*index - 1).to_string()
        } else {
            let end = string_end(bytes, at).ok()?;
            let key = shown(&bytes[at..end]);
            (at, first) = skip_blanks(bytes, skip_blanks(bytes, end).ok()?.0 + 1).ok()?;
            key
        };
        let end = match first {
            b'{' | b'[' => inline_end(bytes, at, first),
            b'"' => {
                Some(repaired_string_end(bytes, at, open[depth].is_some()).or_else(|_| string_end(bytes, at)).ok()?)
            }
            _ => Some(value_end(bytes, at, first).ok()?),
        };
        nodes.push(ArgNode { depth: depth as u32, key, value: end.map(|end| shown(&bytes[at..end])) });
        if end.is_none() {
            open.push((first == b'[').then_some(0));
        }
        next = end.unwrap_or(at + 1);
    }
    Some(())
}

/// An empty container or a short array, such as a tensor's shape, reads better on one line.
fn inline_end(bytes: &[u8], at: usize, first: u8) -> Option<usize> {
    let end = value_end(&bytes[..bytes.len().min(at + MAX_INLINE_ARRAY_LEN)], at, first).ok()?;
    let inner = bytes[at + 1..end - 1].trim_ascii();
    (inner.is_empty() || first == b'[' && !inner.iter().any(|byte| b"{\\\n".contains(byte))).then_some(end)
}

fn shown(token: &[u8]) -> String {
    if token.len() <= MAX_SHOWN_VALUE_LEN {
        return to_text(token);
    }
    let mut text = to_text(token);
    let kept = text.floor_char_boundary(MAX_SHOWN_VALUE_LEN);
    let left_out = text.len() - kept;
    text.truncate(kept);
    if left_out > 0 { format!("{text}… ({left_out} more bytes)") } else { text }
}
