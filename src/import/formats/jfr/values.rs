//! The values of a chunk. They are left in its bytes, and decoded when they are asked for.

use foldhash::HashMap;

use super::types::{Class, Classes, Encoding, Field, Text, varint};
use crate::bytes::Bytes;

/// Of objects within objects. Those in a pool start anew.
const MAX_DEPTH: u8 = 8;

#[derive(Clone, Copy, Default)]
pub enum Value<'a> {
    #[default]
    Missing,
    Integer(i64),
    Real(f64),
    Text(Text<'a>),
    /// The id of its class, and its key in that one's pool.
    Constant(u64, u64),
    Object(&'a Class, Bytes<'a>),
    Array(&'a Field, u64, Bytes<'a>),
}

impl Value<'_> {
    pub fn integer(self) -> Option<i64> {
        if let Self::Integer(value) = self { Some(value) } else { None }
    }

    pub fn real(self) -> Option<f64> {
        if let Self::Real(value) = self { Some(value).filter(|value| value.is_finite()) } else { None }
    }

    /// What tells a constant from the others of its class.
    pub fn key(self) -> Option<u64> {
        if let Self::Constant(_, key) = self { Some(key) } else { None }
    }
}

pub struct Values<'a> {
    pub classes: &'a Classes,
    constants: HashMap<(u64, u64), Value<'a>>,
    string_class: u64,
}

impl<'a> Values<'a> {
    pub fn new(classes: &'a Classes) -> Self {
        let string_class =
            classes.iter().filter(|(_, class)| class.encoding == Encoding::Text).map(|(&id, _)| id).min();
        Self { classes, constants: HashMap::default(), string_class: string_class.unwrap_or(0) }
    }

    #[inline]
    fn plain(&self, class: u64, encoding: Encoding, bytes: &mut Bytes<'a>, depth: u8) -> Option<Value<'a>> {
        Some(match encoding {
            Encoding::Byte => Value::Integer(bytes.u8()?.into()),
            Encoding::Int => Value::Integer((varint(bytes)? as i32).into()),
            Encoding::Long => Value::Integer(varint(bytes)? as i64),
            Encoding::Float => Value::Real(f32::from_be_bytes(bytes.array()?).into()),
            Encoding::Double => Value::Real(f64::from_be_bytes(bytes.array()?)),
            Encoding::Text => Value::Text(Text::read(bytes)?),
            Encoding::Object => {
                // Within another, one without fields would take time and no bytes.
                let class = self
                    .classes
                    .get(&class)
                    .filter(|class| depth == 0 || depth < MAX_DEPTH && !class.fields.is_empty())?;
                let start = *bytes;
                class.fields.iter().try_for_each(|field| self.field(field, bytes, depth + 1).map(drop))?;
                Value::Object(class, start)
            }
        })
    }

    #[inline]
    fn item(&self, field: &Field, bytes: &mut Bytes<'a>, depth: u8) -> Option<Value<'a>> {
        match field.is_constant {
            true => Some(Value::Constant(field.class, varint(bytes)?)),
            false => self.plain(field.class, field.encoding, bytes, depth),
        }
    }

    #[inline]
    fn field(&self, field: &'a Field, bytes: &mut Bytes<'a>, depth: u8) -> Option<Value<'a>> {
        if !field.is_array {
            return self.item(field, bytes, depth);
        }
        let (len, start) = (varint(bytes)?, *bytes);
        (0..len).try_for_each(|_| self.item(field, bytes, depth).map(drop))?;
        Some(Value::Array(field, len, start))
    }

    /// `bytes` follow the type of a checkpoint event.
    pub fn read_pools(&mut self, mut bytes: Bytes<'a>) -> Option<()> {
        // Its time, its duration, the way to the previous one, and its purpose.
        (0..4).try_for_each(|_| varint(&mut bytes).map(drop))?;
        for _ in 0..varint(&mut bytes)? {
            let (class, len) = (varint(&mut bytes)?, varint(&mut bytes)?);
            let encoding = self.classes.get(&class)?.encoding;
            for _ in 0..len {
                let (key, value) = (varint(&mut bytes)?, self.plain(class, encoding, &mut bytes, 0)?);
                self.constants.insert((class, key), value);
            }
        }
        Some(())
    }

    fn resolved(&self, value: Value<'a>) -> Value<'a> {
        let Value::Constant(class, key) = value else { return value };
        self.constants.get(&(class, key)).copied().unwrap_or_default()
    }

    /// Some fields of an object, in one pass over it.
    pub fn fields<const N: usize>(&self, object: Value<'a>, names: [&str; N]) -> [Value<'a>; N] {
        let mut found = [Value::Missing; N];
        if let Value::Object(class, mut bytes) = self.resolved(object) {
            for field in &class.fields {
                let Some(value) = self.field(field, &mut bytes, 1) else { break };
                names.iter().position(|&name| *name == *field.name).inspect(|&place| found[place] = value);
            }
        }
        found
    }

    pub fn get(&self, object: Value<'a>, name: &str) -> Value<'a> {
        self.fields(object, [name])[0]
    }

    /// Some fields of each object in an array, in one pass over it.
    pub fn rows<const N: usize>(&self, array: Value<'a>, names: [&str; N]) -> Vec<[Value<'a>; N]> {
        let Value::Array(list, len, mut bytes) = array else { return Vec::new() };
        let Some(class) = self.classes.get(&list.class).filter(|_| !list.is_constant) else {
            return (0..len).map_while(|_| Some(self.fields(self.item(list, &mut bytes, 1)?, names))).collect();
        };
        let places: Vec<_> =
            class.fields.iter().map(|field| names.iter().position(|&name| *name == *field.name)).collect();
        let row = |_| {
            let mut found = [Value::Missing; N];
            for (field, place) in class.fields.iter().zip(&places) {
                let value = self.field(field, &mut bytes, 1)?;
                place.inspect(|&place| found[place] = value);
            }
            Some(found)
        };
        (0..len).map_while(row).collect()
    }

    /// Symbols and the members of enumerations are objects whose first field is their text.
    fn find_text(&self, mut value: Value<'a>) -> Option<Text<'a>> {
        for _ in 0..MAX_DEPTH {
            value = match self.resolved(value) {
                Value::Text(Text::Constant(key)) => Value::Constant(self.string_class, key),
                Value::Text(text) => return Some(text),
                Value::Object(class, mut bytes) => {
                    // Anything else could be long, and would be read again at each use.
                    let is_short =
                        |field: &&Field| !field.is_array && (field.is_constant || field.encoding != Encoding::Object);
                    self.field(class.fields.first().filter(is_short)?, &mut bytes, 1)?
                }
                _ => break,
            };
        }
        None
    }

    pub fn text(&self, value: Value<'a>) -> String {
        self.find_text(value).map(Text::decode).unwrap_or_default()
    }

    /// The bytes of the chunk that encode it.
    pub fn raw_text(&self, value: Value<'a>) -> Option<&'a [u8]> {
        match self.find_text(value)? {
            Text::Utf8(bytes) | Text::Latin1(bytes) | Text::Units(bytes) => Some(bytes),
            Text::Constant(_) => None,
        }
    }
}
