//! How a struct is seen by the containers: as a few 64-bit fields.

/// A value that fits 64 bits. Values that are close should share their high bits, or they pack badly.
pub trait Field: Copy {
    fn to_bits(self) -> i64;
    fn from_bits(bits: i64) -> Self;
}

macro_rules! integer_fields {
    ($($integer:ty),*) => {$(
        impl Field for $integer {
            #[inline]
            fn to_bits(self) -> i64 {
                self as i64
            }
            #[inline]
            fn from_bits(bits: i64) -> Self {
                bits as Self
            }
        }
    )*};
}
integer_fields!(u8, u32, u64, i64);

impl Field for f64 {
    #[inline]
    fn to_bits(self) -> i64 {
        f64::to_bits(self) as i64
    }
    #[inline]
    fn from_bits(bits: i64) -> Self {
        f64::from_bits(bits as u64)
    }
}

/// For fields that are neither negative nor the largest `i64`.
impl<T: Field> Field for Option<T> {
    #[inline]
    fn to_bits(self) -> i64 {
        self.map_or(0, |value| value.to_bits() + 1)
    }
    #[inline]
    fn from_bits(bits: i64) -> Self {
        (bits != 0).then(|| T::from_bits(bits - 1))
    }
}

pub trait Record: Copy {
    /// An array of at most [`super::page::MAX_FIELDS`] fields.
    type Bits: Copy + Default + AsRef<[i64]> + AsMut<[i64]> + serde::Serialize + serde::de::DeserializeOwned;
    fn to_bits(&self) -> Self::Bits;
    fn from_bits(bits: Self::Bits) -> Self;
}

macro_rules! integer_records {
    ($($integer:ty),*) => {$(
        impl Record for $integer {
            type Bits = [i64; 1];

            #[inline]
            fn to_bits(&self) -> Self::Bits {
                [i64::from(*self)]
            }

            #[inline]
            fn from_bits([bits]: Self::Bits) -> Self {
                bits as Self
            }
        }
    )*};
}

integer_records!(u32, i64);

/// Declares a struct of [`Field`]s and makes it a [`Record`].
#[macro_export]
macro_rules! record {
    ($(#[$meta:meta])* $visibility:vis struct $name:ident {
        $($(#[$field_meta:meta])* $field_visibility:vis $field:ident: $type:ty,)*
    }) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq)]
        $visibility struct $name {
            $($(#[$field_meta])* $field_visibility $field: $type,)*
        }

        impl $crate::Record for $name {
            type Bits = [i64; [$(stringify!($field)),*].len()];
            #[inline(always)]
            fn to_bits(&self) -> Self::Bits {
                [$($crate::Field::to_bits(self.$field)),*]
            }
            #[inline(always)]
            fn from_bits([$($field),*]: Self::Bits) -> Self {
                Self { $($field: $crate::Field::from_bits($field)),* }
            }
        }
    };
}

/// Declares an enum without data and makes it a [`Field`].
#[macro_export]
macro_rules! field_enum {
    ($(#[$meta:meta])* $visibility:vis $name:ident { $($(#[$variant_meta:meta])* $variant:ident,)* }) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
        $(#[$meta])*
        $visibility enum $name { $($(#[$variant_meta])* $variant,)* }

        impl $crate::Field for $name {
            #[inline]
            fn to_bits(self) -> i64 {
                self as i64
            }
            #[inline]
            fn from_bits(bits: i64) -> Self {
                [$(Self::$variant),*][bits as usize]
            }
        }
    };
}
