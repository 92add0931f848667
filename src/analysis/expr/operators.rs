//! The operators and functions of the language.

#[derive(Clone, Copy, PartialEq)]
pub enum Function {
    Not,
    Negate,
    Complement,
    Has,
    /// Makes a missing value unknown.
    Lenient,
    DurationBucket,
    SizeBucket,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Operator {
    Or,
    And,
    /// The left unless it is absent.
    OrElse,
    Equal,
    Unequal,
    Less,
    AtMost,
    Greater,
    AtLeast,
    BitOr,
    BitXor,
    BitAnd,
    ShiftLeft,
    ShiftRight,
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
}
