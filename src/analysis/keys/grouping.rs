//! What events can be grouped by.

use api::{
    expr::{ExpressionRole, ParseError, split_name},
    query::BY_STACK,
};

use crate::expr::parse::{Expression, Vocabulary};

/// These take a key from each frame of a stack.
#[derive(Clone, Copy, PartialEq)]
pub enum OfFrames {
    Name,
    Function,
    Line,
    Address,
    /// As exact as the frame is. The table has a row for each whole stack of these.
    Place,
    File,
    Library,
    Category,
}

/// The others take one from each event.
pub enum Grouping {
    Frames(OfFrames),
    Thread,
    Process,
    Expression(Expression),
}

impl Grouping {
    pub fn of_frames(&self) -> Option<OfFrames> {
        if let Self::Frames(of_frames) = self { Some(*of_frames) } else { None }
    }

    /// Also gives the expression whose values its groups are, for filters to test.
    pub fn parse(by: &str, vocabulary: Vocabulary) -> Result<(Self, String), ParseError> {
        let word = by.trim().to_ascii_lowercase();
        let of_frames = match &*word {
            "name" => OfFrames::Name,
            "" | "function" => OfFrames::Function,
            "line" => OfFrames::Line,
            "address" => OfFrames::Address,
            BY_STACK => OfFrames::Place,
            "file" => OfFrames::File,
            "library" => OfFrames::Library,
            "category" | "cat" => OfFrames::Category,
            "thread" => return Ok((Self::Thread, word)),
            "process" => return Ok((Self::Process, word)),
            _ => {
                let text = if word == "duration" || word == "size" { format!("{word}_bucket") } else { by.into() };
                let expression = Expression::parse(&text, ExpressionRole::Grouping, vocabulary)?;
                let body = split_name(&text).map_or(&*text, |(_, body)| body).trim();
                let is_bare = body.chars().all(|character| character.is_alphanumeric() || "._".contains(character));
                return Ok((Self::Expression(expression), if is_bare { body.into() } else { format!("({body})") }));
            }
        };
        Ok((Self::Frames(of_frames), word))
    }
}
