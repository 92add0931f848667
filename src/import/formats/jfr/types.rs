//! The types that a chunk declares in its metadata event, and the encodings of numbers and strings.

use std::rc::Rc;

use foldhash::HashMap;

use crate::bytes::Bytes;

const MAX_DEPTH: u8 = 16;
const MAX_TEXT_LEN: usize = 4096;

/// Unlike protobuf's, its ninth byte is whole.
#[inline]
pub fn varint(bytes: &mut Bytes) -> Option<u64> {
    let mut value = 0;
    for shift in (0..56).step_by(7) {
        let byte = bytes.u8()?;
        value |= u64::from(byte & 0x7f) << shift;
        if byte < 0x80 {
            return Some(value);
        }
    }
    Some(value | u64::from(bytes.u8()?) << 56)
}

#[derive(Clone, Copy)]
pub enum Text<'a> {
    Utf8(&'a [u8]),
    Latin1(&'a [u8]),
    /// A varint for each UTF-16 unit.
    Units(&'a [u8]),
    /// Its key in the pool of strings.
    Constant(u64),
}

impl<'a> Text<'a> {
    pub fn read(bytes: &mut Bytes<'a>) -> Option<Self> {
        let encoding = bytes.u8()?;
        let number = if encoding < 2 { 0 } else { varint(bytes)? };
        Some(match encoding {
            0 | 1 | 3 => Self::Utf8(bytes.take(number)?),
            2 => Self::Constant(number),
            4 => {
                let start = bytes.0;
                (0..number).try_for_each(|_| varint(bytes).map(drop))?;
                Self::Units(&start[..start.len() - bytes.0.len()])
            }
            5 => Self::Latin1(bytes.take(number)?),
            _ => return None,
        })
    }

    /// Empty for a constant.
    pub fn decode(self) -> String {
        match self {
            Self::Utf8(bytes) => String::from_utf8_lossy(&bytes[..bytes.len().min(MAX_TEXT_LEN)]).into(),
            Self::Latin1(bytes) => bytes.iter().take(MAX_TEXT_LEN).copied().map(char::from).collect(),
            Self::Units(bytes) => {
                let mut bytes = Bytes(bytes);
                let units = std::iter::from_fn(|| Some(varint(&mut bytes)? as u16));
                String::from_utf16_lossy(&Vec::from_iter(units.take(MAX_TEXT_LEN)))
            }
            Self::Constant(_) => String::new(),
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Encoding {
    Byte,
    Int,
    Long,
    Float,
    Double,
    Text,
    Object,
}

pub struct Field {
    pub name: Rc<str>,
    pub class: u64,
    pub encoding: Encoding,
    pub is_constant: bool,
    pub is_array: bool,
}

pub struct Class {
    pub name: Rc<str>,
    pub encoding: Encoding,
    pub fields: Vec<Field>,
}

/// By id.
pub type Classes = HashMap<u64, Class>;

/// The metadata is a tree of elements. Fields are the children of their class, and are gathered in `fields`.
fn read_element(
    bytes: &mut Bytes,
    strings: &[Rc<str>],
    depth: u8,
    fields: &mut Vec<Field>,
    classes: &mut Classes,
) -> Option<()> {
    let string = |bytes: &mut Bytes| strings.get(usize::try_from(varint(bytes)?).ok()?);
    let tag = string(bytes).filter(|_| depth < MAX_DEPTH)?;
    let attributes: Vec<_> =
        (0..varint(bytes)?).map(|_| Some((string(bytes)?, string(bytes)?))).collect::<Option<_>>()?;
    let attribute = |key: &str| attributes.iter().find(|(own, _)| ***own == *key).map(|&(_, value)| value);
    let mut own_fields = Vec::new();
    (0..varint(bytes)?).try_for_each(|_| read_element(bytes, strings, depth + 1, &mut own_fields, classes))?;

    match &**tag {
        "class" => {
            let name = attribute("name")?.clone();
            let encoding = match &*name {
                "boolean" | "byte" => Encoding::Byte,
                "int" => Encoding::Int,
                "char" | "short" | "long" => Encoding::Long,
                "float" => Encoding::Float,
                "double" => Encoding::Double,
                "java.lang.String" => Encoding::Text,
                _ => Encoding::Object,
            };
            classes.insert(attribute("id")?.parse().ok()?, Class { name, encoding, fields: own_fields });
        }
        "field" => fields.push(Field {
            name: attribute("name")?.clone(),
            class: attribute("class")?.parse().ok()?,
            encoding: Encoding::Object,
            is_constant: attribute("constantPool").is_some_and(|value| &**value == "true"),
            is_array: attribute("dimension").is_some_and(|value| &**value != "0"),
        }),
        _ => {}
    }
    Some(())
}

/// `bytes` follow the event's type.
pub fn read_metadata(mut bytes: Bytes) -> Option<Classes> {
    // Its time, its duration and its id.
    (0..3).try_for_each(|_| varint(&mut bytes).map(drop))?;
    let strings: Vec<Rc<str>> =
        (0..varint(&mut bytes)?).map(|_| Some(Text::read(&mut bytes)?.decode().into())).collect::<Option<_>>()?;
    let mut classes = Classes::default();
    read_element(&mut bytes, &strings, 0, &mut Vec::new(), &mut classes)?;

    let encodings: HashMap<_, _> = classes.iter().map(|(&id, class)| (id, class.encoding)).collect();
    for field in classes.values_mut().flat_map(|class| &mut class.fields) {
        field.encoding = encodings.get(&field.class).copied().unwrap_or(Encoding::Object);
    }
    Some(classes)
}
