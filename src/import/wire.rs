//! Takes fields out of a message where it lies. Most packets are a few bytes, so building structs would cost more than all else.

use std::borrow::Cow;

use prost::encoding::decode_varint;

/// The bytes are no message, or a field is of the wrong type.
#[derive(Clone, Copy, Debug)]
pub struct Error;

pub type Decoded<T = ()> = Result<T, Error>;

#[derive(Clone, Copy)]
pub enum FieldValue<'a> {
    Varint(u64),
    Fixed64(u64),
    Bytes(&'a [u8]),
    /// No field that is read has 32 bits, or is a group.
    Other,
}

#[inline(always)]
fn varint(bytes: &mut &[u8]) -> Decoded<u64> {
    #[inline(never)]
    fn long(mut bytes: &[u8]) -> Decoded<(u64, &[u8])> {
        Ok((decode_varint(&mut bytes).map_err(|_| Error)?, bytes))
    }
    let seven = |byte: u8| u64::from(byte & 0x7f);
    let value;
    (value, *bytes) = match **bytes {
        [a @ ..0x80, ref rest @ ..] => (a.into(), rest),
        [a, b @ ..0x80, ref rest @ ..] => (seven(a) | seven(b) << 7, rest),
        [a, b, c @ ..0x80, ref rest @ ..] => (seven(a) | seven(b) << 7 | seven(c) << 14, rest),
        _ => long(bytes)?,
    };
    Ok(value)
}

/// The libraries make a call for each field, which costs more than reading it does.
#[inline(always)]
fn field<'a>(message: &mut &'a [u8]) -> Decoded<(u64, FieldValue<'a>)> {
    let tag = Some(varint(message)?).filter(|tag| tag >> 3 != 0).ok_or(Error)?;
    let value = match tag & 7 {
        0 => FieldValue::Varint(varint(message)?),
        2 => {
            let len = usize::try_from(varint(message)?).map_err(|_| Error)?;
            FieldValue::Bytes(message.split_off(..len).ok_or(Error)?)
        }
        1 => FieldValue::Fixed64(fixed64(message)?),
        3 | 4 => FieldValue::Other,
        5 => message.split_off(..4).map(|_| FieldValue::Other).ok_or(Error)?,
        _ => return Err(Error),
    };
    Ok((tag >> 3, value))
}

#[inline(always)]
fn fixed64(bytes: &mut &[u8]) -> Decoded<u64> {
    let value;
    (value, *bytes) = bytes.split_first_chunk().ok_or(Error)?;
    Ok(u64::from_le_bytes(*value))
}

impl<'a> FieldValue<'a> {
    #[inline(always)]
    pub fn uint(self) -> Decoded<u64> {
        if let Self::Varint(number) = self { Ok(number) } else { Err(Error) }
    }

    #[inline(always)]
    pub fn int(self) -> Decoded<i64> {
        self.uint().map(|number| number as i64)
    }

    #[inline(always)]
    pub fn is_true(self) -> Decoded<bool> {
        self.uint().map(|number| number != 0)
    }

    #[inline(always)]
    pub fn real(self) -> Decoded<f64> {
        if let Self::Fixed64(bits) = self { Ok(f64::from_bits(bits)) } else { Err(Error) }
    }

    #[inline(always)]
    pub fn bytes(self) -> Decoded<&'a [u8]> {
        if let Self::Bytes(bytes) = self { Ok(bytes) } else { Err(Error) }
    }

    /// For a repeated field, which may be packed.
    #[inline(always)]
    pub fn each_varint(self, mut take: impl FnMut(u64)) -> Decoded {
        let Self::Varint(number) = self else { return self.each_packed(varint, &mut take) };
        take(number);
        Ok(())
    }

    #[inline(always)]
    pub fn each_fixed64(self, mut take: impl FnMut(u64)) -> Decoded {
        let Self::Fixed64(bits) = self else { return self.each_packed(fixed64, &mut take) };
        take(bits);
        Ok(())
    }

    #[inline(never)]
    fn each_packed(self, read: fn(&mut &[u8]) -> Decoded<u64>, take: &mut dyn FnMut(u64)) -> Decoded {
        let mut rest = self.bytes()?;
        while !rest.is_empty() {
            take(read(&mut rest)?);
        }
        Ok(())
    }
}

/// One that is missing, or of another type than is asked for, reads as zero or as empty.
#[derive(Clone, Copy, Default)]
pub struct Value<'a> {
    pub number: Option<u64>,
    pub bytes: Option<&'a [u8]>,
}

impl<'a> Value<'a> {
    #[inline(always)]
    pub fn of(value: FieldValue<'a>) -> Self {
        let number =
            if let FieldValue::Varint(number) | FieldValue::Fixed64(number) = value { Some(number) } else { None };
        Self { number, bytes: value.bytes().ok() }
    }

    pub fn is_there(self) -> bool {
        self.number.is_some() || self.bytes.is_some()
    }

    pub fn uint(self) -> u64 {
        self.number.unwrap_or(0)
    }

    pub fn int(self) -> i64 {
        self.uint() as i64
    }

    pub fn real(self) -> f64 {
        f64::from_bits(self.uint())
    }

    pub fn message(self) -> &'a [u8] {
        self.bytes.unwrap_or_default()
    }

    pub fn text(self) -> Cow<'a, str> {
        String::from_utf8_lossy(self.message())
    }
}

#[inline(always)]
pub fn each<'a>(mut message: &'a [u8], mut take: impl FnMut(u64, FieldValue<'a>) -> Decoded) -> Decoded {
    while !message.is_empty() {
        let (number, value) = field(&mut message)?;
        take(number, value)?;
    }
    Ok(())
}

/// The same with less code, for all but the commonest messages.
#[inline(never)]
pub fn each_by_call<'a>(message: &'a [u8], take: &mut dyn FnMut(u64, FieldValue<'a>) -> Decoded) -> Decoded {
    each(message, take)
}

/// Declares a variable for each of a message's fields that is named, as in `decode!(thread => pid = 1, name = 5)`.
macro_rules! decode {
    ($message:expr => $($name:ident = $number:literal),+) => {
        $(let mut $name = $crate::wire::Value::default();)+
        $crate::wire::each_by_call($message, &mut |number, value| {
            match number {
                $($number => $name = $crate::wire::Value::of(value),)+
                _ => {}
            }
            Ok(())
        })?;
    };
}
pub(crate) use decode;

fn all(mut message: &[u8], wanted: u64) -> impl Iterator<Item = FieldValue<'_>> {
    #[inline(never)]
    fn next<'a>(message: &mut &'a [u8], wanted: u64) -> Option<FieldValue<'a>> {
        std::iter::from_fn(|| field(message).ok()).find(|&(number, _)| number == wanted).map(|(_, value)| value)
    }
    std::iter::from_fn(move || next(&mut message, wanted)).fuse()
}

/// The values of a repeated field, up to any damage.
pub fn repeated(message: &[u8], number: u64) -> impl Iterator<Item = Value<'_>> {
    all(message, number).map(Value::of)
}

/// Likewise for varints, which may be packed.
pub fn varints(message: &[u8], number: u64) -> impl Iterator<Item = u64> {
    all(message, number).flat_map(|value| {
        let mut packed = value.bytes().unwrap_or_default();
        value.uint().into_iter().chain(std::iter::from_fn(move || varint(&mut packed).ok()).fuse())
    })
}
