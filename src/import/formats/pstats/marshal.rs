//! The few types of Python's `marshal` format that a profile uses.

use std::rc::Rc;

use crate::bytes::Bytes;

const MAX_DEPTH: u8 = 8;
const MAX_TEXT_LEN: usize = 2000;
/// In a type's code: later values may refer to this one.
const IS_REFERRED_TO: u8 = 0x80;

/// How many lists are nested in one. References could make a chain that is too long to drop.
type Depth = u8;

#[derive(Clone, Default)]
pub enum Value<'a> {
    /// It also ends a dict.
    #[default]
    Null,
    Number(f64),
    Text(&'a [u8]),
    /// A dict's keys and values alternate.
    List(Rc<[Value<'a>]>, Depth),
}

impl<'a> Value<'a> {
    fn list(items: Rc<[Self]>) -> Option<Self> {
        let depth =
            items.iter().map(|item| if let Self::List(_, depth) = item { depth + 1 } else { 0 }).max().unwrap_or(0);
        (depth < MAX_DEPTH).then_some(Self::List(items, depth))
    }

    pub fn items(&self) -> &[Value<'a>] {
        if let Self::List(items, _) = self { items } else { &[] }
    }
}

pub struct Unmarshaller<'a> {
    pub bytes: Bytes<'a>,
    references: Vec<Value<'a>>,
    /// Python 2 refers to strings by a numbering of their own.
    interned: Vec<Value<'a>>,
}

impl<'a> Unmarshaller<'a> {
    /// Goes into the dict that `bytes` start with, so that its entries can be read one at a time.
    pub fn in_dict(bytes: &'a [u8]) -> Option<Self> {
        let mut bytes = Bytes(bytes);
        let code = bytes.u8().filter(|code| code & !IS_REFERRED_TO == b'{')?;
        Some(Self { bytes, references: vec![Value::Null; usize::from(code != b'{')], interned: Vec::new() })
    }

    pub fn value(&mut self, depth: u8) -> Option<Value<'a>> {
        let code = self.bytes.u8().filter(|_| depth < MAX_DEPTH)?;
        let slot = (code & IS_REFERRED_TO != 0).then_some(self.references.len());
        self.references.extend(slot.map(|_| Value::Null));
        let code = code & !IS_REFERRED_TO;
        let len = match code {
            b'z' | b'Z' | b')' | b'f' => self.bytes.u8()?.into(),
            b's' | b't' | b'u' | b'a' | b'A' | b'(' | b'[' | b'r' | b'R' | b'i' | b'l' => self.bytes.u32()?,
            _ => 0,
        };
        let value = match code {
            b'0' => Value::Null,
            b'i' => Value::Number((len as i32).into()),
            b'I' => Value::Number(self.bytes.u64()? as i64 as f64),
            b'l' => {
                let digits = self.bytes.take(2 * u64::from((len as i32).unsigned_abs()))?.as_chunks().0;
                Value::Number(
                    digits.iter().rfold(0.0, |high, &digit| high * 32768.0 + f64::from(u16::from_le_bytes(digit))),
                )
            }
            b'g' => Value::Number(f64::from_bits(self.bytes.u64()?)),
            b'f' => Value::Number(str::from_utf8(self.bytes.take(len.into())?).ok()?.parse().ok()?),
            b'z' | b'Z' | b's' | b't' | b'u' | b'a' | b'A' => {
                let text = self.bytes.take(len.into())?;
                Value::Text(&text[..text.len().min(MAX_TEXT_LEN)])
            }
            b')' | b'(' | b'[' => Value::list((0..len).map(|_| self.value(depth + 1)).collect::<Option<_>>()?)?,
            b'{' => {
                let items = std::iter::repeat_with(|| self.value(depth + 1));
                Value::list(items.take_while(|item| !matches!(item, Some(Value::Null))).collect::<Option<_>>()?)?
            }
            b'r' => self.references.get(len as usize)?.clone(),
            b'R' => self.interned.get(len as usize)?.clone(),
            _ => return None,
        };
        self.interned.extend((code == b't').then(|| value.clone()));
        slot.inspect(|&slot| self.references[slot] = value.clone());
        Some(value)
    }
}
