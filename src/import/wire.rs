//! Takes fields out of a message where it lies. Most packets are a few bytes, so building structs would cost more than all else.

use std::borrow::Cow;

use protozero::{
    Error, Message,
    field::{Field, FieldValue},
};

pub type Decoded<T = ()> = Result<T, Error>;

/// One that is missing, or of another type than is asked for, reads as zero or as empty.
#[derive(Clone, Copy, Default)]
pub struct Value<'a> {
    pub number: Option<u64>,
    pub bytes: Option<&'a [u8]>,
}

impl<'a> Value<'a> {
    #[inline(always)]
    pub fn of(value: &FieldValue<'a>) -> Self {
        Self { number: value.get_uint64().or(value.get_fixed64()).ok(), bytes: value.get_bytes().ok() }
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
pub fn each<'a>(message: &'a [u8], mut take: impl FnMut(u64, &FieldValue<'a>) -> Decoded) -> Decoded {
    Message::new(message).fields().try_for_each(|field| field.and_then(|Field { number, value }| take(number, &value)))
}

/// Declares a variable for each of a message's fields that is named, as in `decode!(thread => pid = 1, name = 5)`.
macro_rules! decode {
    ($message:expr => $($name:ident = $number:literal),+) => {
        $(let mut $name = $crate::wire::Value::default();)+
        $crate::wire::each($message, |number, value| {
            match number {
                $($number => $name = $crate::wire::Value::of(value),)+
                _ => {}
            }
            Ok(())
        })?;
    };
}
pub(crate) use decode;

fn all(message: &[u8], number: u64) -> impl Iterator<Item = FieldValue<'_>> {
    Message::new(message)
        .fields()
        .map_while(Result::ok)
        .filter(move |field| field.number == number)
        .map(|field| field.value)
}

/// The values of a repeated field, up to any damage.
pub fn repeated(message: &[u8], number: u64) -> impl Iterator<Item = Value<'_>> {
    all(message, number).map(|value| Value::of(&value))
}

/// Likewise for varints, which may be packed.
pub fn varints(message: &[u8], number: u64) -> impl Iterator<Item = u64> {
    all(message, number)
        .filter_map(|value| value.get_repeated_uint64().ok())
        .flat_map(|repeated| repeated.map_while(Result::ok))
}
