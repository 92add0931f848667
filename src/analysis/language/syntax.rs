//! A parsed expression.

use std::cell::RefCell;

use foldhash::HashMap;
use regex_lite::Regex;

use super::fields::Field;

pub enum Node {
    Integer(i128),
    Real(f64),
    Bool(bool),
    Text(String),
    Field(Field),
    /// An index into the expression's paths.
    Arg(usize),
    /// An index into the expression's metrics.
    Metric(usize),
    Call(Function, Box<Node>),
    Binary(Operator, Box<[Node; 2]>),
    Choice(Box<[Node; 3]>),
    /// With a `memo`, the answer depends on the stack alone, and is kept in that slot.
    Among {
        relation: Relation,
        lists: Box<[Node; 2]>,
        memo: Option<usize>,
    },
    // The rest are lists, and have no value of their own.
    Items(Vec<Node>),
    /// One field of every frame, from the root.
    Stack(Field),
    Pattern(Pattern),
    Spans(Vec<Spans>),
}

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

/// How the items of one list are among those of another.
#[derive(Clone, Copy, PartialEq)]
pub enum Relation {
    All,
    Some,
    None,
    Adjacent,
}

/// One part of a range pattern such as `1:2-4,7`.
pub struct Spans {
    /// The files that it applies to, counted from 1.
    pub files: Vec<(i128, i128)>,
    pub values: Vec<(i128, i128)>,
}

pub struct Pattern {
    regex: Regex,
    /// By the place of a text in memory. Every text is interned, and outlives the evaluation.
    known: RefCell<HashMap<(usize, usize), bool>>,
}

impl Pattern {
    pub fn new(regex: &str) -> Result<Self, String> {
        let regex = Regex::new(regex).map_err(|error| format!("This is no regular expression: {error}."))?;
        Ok(Self { regex, known: RefCell::default() })
    }

    #[inline]
    pub fn matches(&self, interned: &str) -> bool {
        let place = (interned.as_ptr() as usize, interned.len());
        *self.known.borrow_mut().entry(place).or_insert_with(|| self.matches_once(interned))
    }

    pub fn matches_once(&self, text: &str) -> bool {
        self.regex.is_match(text)
    }
}
