//! From tokens to a tree, with C's precedence. What could never be meant is refused here, with its column.

mod lists;
mod words;

use api::{
    expr::{ExpressionRole, ParseError, Token, is_spelled, precedence, split_name, tokens},
    trace::{Metric, Unit},
};

use super::{
    arg_column::ArgPath,
    fields::{Field, NAMES},
    operators::{Function, Operator},
    syntax::{Node, Pattern, Relation},
    value::Buckets,
};

pub struct Expression {
    pub(super) root: Node,
    /// The args that it reads.
    pub paths: Vec<ArgPath>,
    /// Whether it looks at more of a stack than its leaf.
    pub reads_callers: bool,
    /// The metrics that a formula reads.
    pub metrics: Vec<String>,
    pub(super) memos: usize,
}

/// The names that an expression may use beside the built-in ones.
#[derive(Clone, Copy, Default)]
pub struct Vocabulary<'a> {
    /// The user's own groupings, each `name = expression`.
    pub definitions: &'a [String],
    pub metrics: &'a [Metric],
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    Number,
    /// The outcome of a comparison that has no brackets round it.
    Comparison,
    Text,
    Any,
    List,
}

pub(super) struct Term {
    pub node: Node,
    pub kind: Kind,
    pub column: usize,
}

/// Bound the recursion in parsing and in evaluating.
const MAX_DEPTH: usize = 60;
const MAX_OPERATORS: usize = 400;
/// Each use of a definition is a copy of it, so a short text could otherwise fill the memory with lists.
const MAX_TERMS: usize = 100_000;

#[derive(Clone, Copy)]
enum Infix {
    Plain(Operator),
    Matches(Relation),
    Among(Relation),
    Choice,
}

const COMPARISONS: std::ops::RangeInclusive<u8> = 8..=9;
/// `not` takes in comparisons, as `!` does not.
const NOT: u8 = 4;
const PREFIX: u8 = 13;
const INFIXES: [(&str, Infix); 26] = [
    ("?", Infix::Choice),
    ("||", Infix::Plain(Operator::Or)),
    ("or", Infix::Plain(Operator::Or)),
    ("&&", Infix::Plain(Operator::And)),
    ("and", Infix::Plain(Operator::And)),
    ("|", Infix::Plain(Operator::BitOr)),
    ("^", Infix::Plain(Operator::BitXor)),
    ("&", Infix::Plain(Operator::BitAnd)),
    ("==", Infix::Plain(Operator::Equal)),
    ("!=", Infix::Plain(Operator::Unequal)),
    ("~", Infix::Matches(Relation::Some)),
    ("!~", Infix::Matches(Relation::None)),
    ("<", Infix::Plain(Operator::Less)),
    ("<=", Infix::Plain(Operator::AtMost)),
    (">", Infix::Plain(Operator::Greater)),
    (">=", Infix::Plain(Operator::AtLeast)),
    ("in", Infix::Among(Relation::All)),
    ("some", Infix::Among(Relation::Some)),
    ("ordered", Infix::Among(Relation::Adjacent)),
    ("<<", Infix::Plain(Operator::ShiftLeft)),
    (">>", Infix::Plain(Operator::ShiftRight)),
    ("+", Infix::Plain(Operator::Add)),
    ("-", Infix::Plain(Operator::Subtract)),
    ("*", Infix::Plain(Operator::Multiply)),
    ("/", Infix::Plain(Operator::Divide)),
    ("%", Infix::Plain(Operator::Remainder)),
];

impl Expression {
    /// A grouping or a formula may start with `name =`.
    pub fn parse(text: &str, role: ExpressionRole, vocabulary: Vocabulary) -> Result<Self, ParseError> {
        let built =
            Self { root: Node::Bool(true), paths: Vec::new(), reads_callers: false, metrics: Vec::new(), memos: 0 };
        let mut parser = Parser { tokens: Vec::new(), role, vocabulary, built, depth: 0, operators: 0, terms: 0 };
        if role == ExpressionRole::Grouping
            && split_name(text)
                .is_some_and(|(name, _)| NAMES.iter().any(|&(taken, _, _)| taken.eq_ignore_ascii_case(name)))
        {
            return Err(ParseError::new(0, "This name is taken by a field. Choose another, or use == to compare."));
        }
        let body = split_name(text).filter(|_| role != ExpressionRole::Filter).map_or(text, |(_, body)| body);
        let term = parser.whole(body).map_err(|error| ParseError {
            column: error.column + text[..text.len() - body.len()].chars().count(),
            ..error
        })?;
        match term.kind {
            Kind::List => Err(ParseError::new(term.column, "A list needs a comparison, as in stack ~ \"name\".")),
            Kind::Text if role == ExpressionRole::Filter => {
                Err(ParseError::new(term.column, "A string needs a comparison, as in name ~ \"text\"."))
            }
            _ => Ok(Self { root: term.node, ..parser.built }),
        }
    }

    /// What its numbers are in, where that is plain, and the buckets that they are the tops of.
    pub fn unit(&self) -> Option<(Unit, Option<Buckets>)> {
        match self.root {
            Node::Field(Field::Start | Field::End | Field::Duration) => Some((Unit::NANOSECONDS, None)),
            Node::Call(Function::DurationBucket, _) => Some((Unit::NANOSECONDS, Some(Buckets::DURATIONS))),
            Node::Call(Function::SizeBucket, _) => Some((Unit::BYTES, Some(Buckets::SIZES))),
            _ => None,
        }
    }
}

struct Parser<'a> {
    /// The next is last. The end is never taken off.
    tokens: Vec<(Token, usize)>,
    role: ExpressionRole,
    vocabulary: Vocabulary<'a>,
    built: Expression,
    depth: usize,
    operators: usize,
    terms: usize,
}

impl Term {
    fn value(self) -> Result<Node, ParseError> {
        if self.kind == Kind::List {
            Err(ParseError::new(self.column, "A list can only be tested with IN, == or ~."))
        } else {
            Ok(self.node)
        }
    }

    fn number(self) -> Result<Node, ParseError> {
        if self.kind == Kind::Text {
            Err(ParseError::new(self.column, "Expected a number or a condition, not a string."))
        } else {
            self.value()
        }
    }

    pub fn quoted_text(self) -> Result<String, ParseError> {
        if let Node::Text(text) = self.node {
            Ok(text)
        } else {
            Err(ParseError::new(self.column, "Expected a string in quotes."))
        }
    }
}

impl Parser<'_> {
    fn whole(&mut self, text: &str) -> Result<Term, ParseError> {
        let outer = std::mem::replace(&mut self.tokens, tokens(text)?.into_iter().rev().collect());
        self.count_operator(0)?;
        let term = self.term(0)?;
        match self.next() {
            (Token::End, _) => self.tokens = outer,
            (Token::Mark("="), column) => return Err(ParseError::new(column, "Use == to compare.")),
            (Token::Mark(","), column) => {
                return Err(ParseError::new(
                    column,
                    "A list needs brackets, as in (1, 2). A number has no commas: write 1.5ms or 1500.",
                ));
            }
            (Token::Mark(")"), column) => return Err(ParseError::new(column, "Unmatched closing bracket.")),
            (_, column) => return Err(ParseError::new(column, "Expected an operator, such as == or &&.")),
        }
        Ok(term)
    }

    fn count_operator(&mut self, column: usize) -> Result<(), ParseError> {
        self.operators += 1;
        if self.operators > MAX_OPERATORS {
            return Err(ParseError::new(column, "There are too many operators. A list is shorter: tid IN (1, 2, 3)."));
        }
        Ok(())
    }

    fn next(&mut self) -> (Token, usize) {
        self.tokens.pop_if(|token| token.0 != Token::End).unwrap_or_else(|| (Token::End, self.column()))
    }

    fn column(&self) -> usize {
        self.tokens.last().map_or(0, |token| token.1)
    }

    fn sees(&self, spelling: &str) -> bool {
        self.tokens.last().is_some_and(|(token, _)| is_spelled(token, spelling))
    }

    fn take(&mut self, spelling: &str) -> bool {
        self.sees(spelling) && self.tokens.pop().is_some()
    }

    fn expect(&mut self, spelling: &str) -> Result<(), ParseError> {
        if self.take(spelling) {
            Ok(())
        } else {
            Err(ParseError::new(self.column(), format!("Expected “{spelling}”.")))
        }
    }

    /// Takes operators for as long as they bind at least as tightly as `loosest`.
    fn term(&mut self, loosest: u8) -> Result<Term, ParseError> {
        (self.depth, self.terms) = (self.depth + 1, self.terms + 1);
        if self.terms > MAX_TERMS {
            return Err(ParseError::new(self.column(), "These lists are too long."));
        }
        if self.depth > MAX_DEPTH {
            return Err(ParseError::new(self.column(), "This nests too deeply, or is defined by itself."));
        }
        let mut left = self.operand()?;
        while let Some(level) =
            self.tokens.last().and_then(|(token, _)| precedence(token)).filter(|&level| level >= loosest)
            && let Some(&(spelling, infix)) = INFIXES.iter().find(|(spelling, _)| self.sees(spelling))
        {
            let (column, start) = (self.next().1, left.column);
            self.count_operator(column)?;
            if level == *COMPARISONS.end() && left.kind == Kind::Comparison {
                return Err(ParseError::new(column, "Join two comparisons with &&."));
            } else if matches!(spelling, "some" | "ordered") {
                self.expect("IN")?;
            }
            let (node, kind) = self.infix(left, infix, level, column)?;
            let is_test = kind == Kind::Comparison && self.role != ExpressionRole::Formula;
            left =
                Term { node: if is_test { node.optimized(&mut self.built.memos) } else { node }, kind, column: start };
        }
        self.depth -= 1;
        Ok(left)
    }

    fn infix(&mut self, left: Term, infix: Infix, level: u8, column: usize) -> Result<(Node, Kind), ParseError> {
        let right = self.term(if let Infix::Choice = infix { 0 } else { level + 1 })?;
        let kinds = [left.kind, right.kind];
        let (relation, right) = match infix {
            Infix::Choice => {
                self.expect(":")?;
                let nodes = [left.number()?, right.value()?, self.term(level)?.value()?];
                return Ok((Node::Choice(nodes.into()), Kind::Any));
            }
            Infix::Matches(relation) => {
                let column = right.column;
                (
                    relation,
                    Node::Pattern(
                        Pattern::new(&right.quoted_text()?).map_err(|message| ParseError::new(column, message))?,
                    ),
                )
            }
            _ if COMPARISONS.contains(&level) && kinds.contains(&Kind::Text) && kinds.contains(&Kind::Number) => {
                return Err(ParseError::new(column, "This compares a string with a number."));
            }
            Infix::Among(relation) => (relation, right.node),
            Infix::Plain(Operator::Equal) if kinds.contains(&Kind::List) => (Relation::Some, right.node),
            Infix::Plain(Operator::Unequal) if kinds.contains(&Kind::List) => (Relation::None, right.node),
            Infix::Plain(operator) if COMPARISONS.contains(&level) => {
                return Ok((Node::Binary(operator, [left.value()?, right.value()?].into()), Kind::Comparison));
            }
            Infix::Plain(operator) => {
                return Ok((Node::Binary(operator, [left.number()?, right.number()?].into()), Kind::Number));
            }
        };
        Ok((Node::Among(relation, [left.node, right].into()), Kind::Comparison))
    }

    fn operand(&mut self) -> Result<Term, ParseError> {
        let ((token, column), role) = (self.next(), self.role);
        let mut prefix = |function, level| Ok((Node::Call(function, self.term(level)?.number()?.into()), Kind::Number));
        let (node, kind) = match token {
            Token::Integer(number) if role == ExpressionRole::Formula => Ok((Node::Real(number as f64), Kind::Number)),
            Token::Integer(number) => Ok((Node::Integer(number), Kind::Number)),
            Token::Real(number) => Ok((Node::Real(number), Kind::Number)),
            Token::Text(text) => Ok((Node::Text(text), Kind::Text)),
            Token::Mark("!") => prefix(Function::Not, PREFIX),
            Token::Mark("-") => prefix(Function::Negate, PREFIX),
            Token::Mark("~") => prefix(Function::Complement, PREFIX),
            Token::Word(word) if word.eq_ignore_ascii_case("not") => prefix(Function::Not, NOT),
            Token::Mark("(") => self.bracketed().map(|mut terms| match terms.pop() {
                Some(Term { node, kind: Kind::Comparison, .. }) if terms.is_empty() => (node, Kind::Number),
                Some(only) if terms.is_empty() => (only.node, only.kind),
                last => (Node::Items(terms.into_iter().chain(last).map(|term| term.node).collect()), Kind::List),
            }),
            Token::Word(word) if role == ExpressionRole::Formula && self.sees("(") => Err(ParseError::new(
                column,
                format!("There is no function “{word}”. A formula has only metrics, numbers and operators."),
            )),
            Token::Word(word) if role == ExpressionRole::Formula => self.metric(&word, column),
            Token::Word(word) if self.take("(") => self.call(&word, column),
            Token::Word(word) => self.name(&word, column),
            Token::End => Err(ParseError::new(column, "Something is missing at the end.")),
            Token::Mark(mark) => {
                Err(ParseError::new(column, format!("Expected a name, a number or a string before “{mark}”.")))
            }
        }?;
        Ok(Term { node, kind, column })
    }

    /// One term or more, up to the closing bracket.
    fn bracketed(&mut self) -> Result<Vec<Term>, ParseError> {
        let mut terms = vec![self.term(0)?];
        while self.take(",") {
            terms.push(self.term(0)?);
        }
        self.expect(")").map(|()| terms)
    }
}
