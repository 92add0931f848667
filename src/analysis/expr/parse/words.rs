//! What the words in an expression stand for: functions, metrics, fields and args.

use api::expr::{ParseError, Token, split_name};

use super::{Kind, Parser, Term, lists};
use crate::expr::{
    arg_column::{ArgPath, Refinement},
    fields::{Field, Meaning, NAMES},
    operators::{Function, Operator},
    syntax::Node,
};

/// Each with its number of arguments.
const FUNCTIONS: [(&str, usize); 10] = [
    ("has", 1),
    ("or_else", 2),
    ("path", 1),
    ("demangled", 1),
    ("duration_bucket", 1),
    ("size_bucket", 1),
    ("lenient", 1),
    ("FNAME", 1),
    ("RANGE", 1),
    ("HAS_PROP", 1),
];

fn unknown_function(word: &str, column: usize) -> ParseError {
    let known = FUNCTIONS.map(|(name, _)| name).join(", ");
    ParseError::new(column, format!("There is no function “{word}”. The functions are {known}."))
}

impl Parser<'_> {
    pub(super) fn call(&mut self, word: &str, column: usize) -> Result<(Node, Kind), ParseError> {
        // The name comes first: what is wrong with the arguments of an unknown function is beside the point.
        let known = FUNCTIONS.into_iter().find(|(name, _)| name.eq_ignore_ascii_case(word));
        let (name, arity) = known.ok_or_else(|| unknown_function(word, column))?;
        let terms = if self.take(")") { Vec::new() } else { self.bracketed()? };
        let (given, mut terms) = (terms.len(), terms.into_iter());
        let (Some(first), second) = (terms.next().filter(|_| given == arity), terms.next()) else {
            let expected = if arity == 1 { "1 argument".into() } else { format!("{arity} arguments") };
            return Err(ParseError::new(column, format!("“{name}” takes {expected}, not {given}.")));
        };
        let of = |function, term: Term| Ok((Node::Call(function, term.value()?.into()), Kind::Number));
        match (&*word.to_ascii_lowercase(), second) {
            ("fname", None) => {
                // It is a `~`, and its pattern takes as much room.
                self.count_operator(column)?;
                lists::whole_names(first).map(|node| (node, Kind::List))
            }
            ("range", None) => lists::range_pattern(first).map(|node| (node, Kind::List)),
            ("has" | "has_prop", None) => of(Function::Has, first),
            ("lenient", None) => of(Function::Lenient, first),
            ("duration_bucket", None) => of(Function::DurationBucket, first),
            ("size_bucket", None) => of(Function::SizeBucket, first),
            ("path", None) => self.refined(first, Refinement::Path),
            ("demangled", None) => self.refined(first, Refinement::Demangled),
            ("or_else", Some(second)) => {
                Ok((Node::Binary(Operator::OrElse, [first.value()?, second.value()?].into()), Kind::Any))
            }
            _ => Err(unknown_function(word, column)),
        }
    }

    fn refined(&mut self, term: Term, refinement: Refinement) -> Result<(Node, Kind), ParseError> {
        let Node::Arg(index) = term.node else {
            return Err(ParseError::new(term.column, "This takes an arg, as in args.file."));
        };
        let path = ArgPath { refinement: Some(refinement), ..self.built.paths[index].clone() };
        Ok((Node::Arg(position_in(&mut self.built.paths, path)), Kind::Any))
    }

    pub(super) fn metric(&mut self, word: &str, column: usize) -> Result<(Node, Kind), ParseError> {
        let names = || self.vocabulary.metrics.iter().map(|metric| metric.name.as_str());
        let Some(name) =
            names().find(|name| *name == word).or_else(|| names().find(|name| name.eq_ignore_ascii_case(word)))
        else {
            let known = names().collect::<Vec<_>>().join(", ");
            return Err(ParseError::new(column, format!("This trace has no metric “{word}”. It has: {known}.")));
        };
        Ok((Node::Metric(position_in(&mut self.built.metrics, name.into())), Kind::Number))
    }

    pub(super) fn name(&mut self, word: &str, column: usize) -> Result<(Node, Kind), ParseError> {
        let (lower, mut keys) = (word.to_ascii_lowercase(), word.split('.').map(String::from));
        if keys.next().is_some_and(|first| first.eq_ignore_ascii_case("args")) {
            return self.arg(keys.collect(), column);
        }
        let definitions = self.vocabulary.definitions.iter().filter_map(|definition| split_name(definition));
        let defined = definitions.rev().find(|(name, _)| name.eq_ignore_ascii_case(word)).map(|(_, body)| body);
        let lenient = |node| Ok((Node::Call(Function::Lenient, Box::new(node)), Kind::Number));
        // A definition goes first, so that a stored one keeps its meaning when a field of its name is added.
        let short = match (NAMES.iter().find(|&&(name, _, _)| name == lower).map(|&(_, meaning, _)| meaning), defined) {
            (_, Some(short)) | (Some(Meaning::Short(short)), _) => short,
            (Some(Meaning::Field(field)), _) => return Ok((Node::Field(field), kind_of(field))),
            (Some(Meaning::Stack(field)), _) => {
                self.built.reads_callers = true;
                return Ok((Node::Stack(field), Kind::List));
            }
            (Some(Meaning::LenientArg), _) => return lenient(self.arg(vec![word.to_ascii_uppercase()], column)?.0),
            _ if lower == "true" || lower == "false" => return Ok((Node::Bool(lower == "true"), Kind::Any)),
            _ => {
                return Err(ParseError::new(
                    column,
                    format!("There is no field “{word}”. A string needs quotes, as in name ~ \"{word}\"."),
                ));
            }
        };
        let term = self.whole(short).map_err(|error| ParseError { column, ..error })?;
        Ok((term.node, if term.kind == Kind::Comparison { Kind::Number } else { term.kind }))
    }

    fn arg(&mut self, mut path: Vec<String>, column: usize) -> Result<(Node, Kind), ParseError> {
        while self.take("[") {
            path.push(match self.next() {
                (Token::Text(key), _) => key,
                (Token::Integer(index), _) => index.to_string(),
                (_, column) => return Err(ParseError::new(column, "Expected a key in quotes, or an index.")),
            });
            self.expect("]")?;
            if let Some((Token::Word(more), _)) =
                self.tokens.pop_if(|(token, _)| matches!(&token, Token::Word(word) if word.starts_with('.')))
            {
                path.extend(more.split('.').skip(1).map(String::from));
            }
        }
        if path.last().is_none_or(String::is_empty) {
            return Err(ParseError::new(column, "Name the arg, as in args.id or args[\"Input Dims\"]."));
        }
        Ok((Node::Arg(position_in(&mut self.built.paths, ArgPath { keys: path, refinement: None })), Kind::Any))
    }
}

fn kind_of(field: Field) -> Kind {
    match field {
        Field::Name
        | Field::Category
        | Field::File
        | Field::Library
        | Field::Thread
        | Field::Process
        | Field::Trace => Kind::Text,
        Field::Tid | Field::Pid => Kind::Any,
        _ => Kind::Number,
    }
}

fn position_in<T: PartialEq>(list: &mut Vec<T>, item: T) -> usize {
    list.iter().position(|known| *known == item).unwrap_or_else(|| {
        list.push(item);
        list.len() - 1
    })
}
