//! A parsed expression.

use std::cell::RefCell;

use foldhash::HashMap;
use regex_lite::{Regex, RegexBuilder};

use super::{
    fields::Field,
    operators::{Function, Operator},
};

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
    Among(Relation, Box<[Node; 2]>),
    /// A test that depends on the stack alone. Its answers are kept in the slot with this number.
    PerStack(usize, Box<Node>),
    /// The commonest test of each event, which needs no general arithmetic. Both bounds are included.
    DurationWithin(i64, i64),
    // The rest are lists, and have no value of their own.
    Items(Vec<Node>),
    /// One field of every frame, from the root.
    Stack(Field),
    Pattern(Pattern),
    Spans(Vec<Spans>),
}

impl Node {
    fn depends_on_the_stack_alone(&self) -> bool {
        match self {
            Self::Integer(_) | Self::Real(_) | Self::Bool(_) | Self::Text(_) | Self::Pattern(_) => true,
            Self::Stack(_) | Self::PerStack(..) => true,
            Self::Field(field) => field.is_of_the_stack(),
            Self::Binary(_, nodes) | Self::Among(_, nodes) => nodes.iter().all(Self::depends_on_the_stack_alone),
            Self::Items(nodes) => nodes.iter().all(Self::depends_on_the_stack_alone),
            _ => false,
        }
    }

    /// The quickest form of a comparison. `slots` counts those in use.
    pub(crate) fn optimized(self, slots: &mut usize) -> Self {
        if let Self::Binary(operator, sides) = &self
            && let [Self::Field(Field::Duration), Self::Integer(bound)] = **sides
            && let Ok(bound) = i64::try_from(bound)
        {
            match operator {
                Operator::Less => return Self::DurationWithin(0, bound - 1),
                Operator::AtMost => return Self::DurationWithin(0, bound),
                Operator::Greater if bound < i64::MAX => return Self::DurationWithin(bound + 1, i64::MAX),
                Operator::AtLeast => return Self::DurationWithin(bound, i64::MAX),
                _ => {}
            }
        }
        if !self.depends_on_the_stack_alone() {
            return self;
        }
        *slots += 1;
        Self::PerStack(*slots - 1, self.into())
    }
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

/// In bytes, for a compiled pattern. Counted repeats would let each of 400 short ones take the library's 10 MB.
const ROOM_FOR_REPEATS: usize = 256 << 10;
const ROOM_FOR_A_BYTE: usize = 256;

pub struct Pattern {
    regex: Regex,
    /// By the place of a text in memory. Every text is interned, and outlives the evaluation.
    known: RefCell<HashMap<(usize, usize), bool>>,
}

impl Pattern {
    pub fn new(regex: &str) -> Result<Self, String> {
        let room = ROOM_FOR_REPEATS + ROOM_FOR_A_BYTE * regex.len();
        let regex = RegexBuilder::new(regex).size_limit(room).build();
        let regex = regex.map_err(|error| format!("Invalid regular expression: {error}."))?;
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
