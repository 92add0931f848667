//! From a file's bytes, in pieces of any size, to a [`Source`].

mod container;
mod formats;
mod trace_event;

use self::{
    container::Container,
    formats::{Format, Reader, Recognized, SNIFF_BYTES},
};
use crate::model::{Builder, Source};

/// Why a file gave no trace at all. Damage that leaves something readable gives a note instead.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum ImportError {
    #[error("The file is empty.")]
    Empty,
    #[error("This is not a trace: {0}. Expected {expected}.", expected = formats::EXPECTED)]
    Unrecognized(String),
    #[error("This is {0}, which Spanloom cannot open. Expected {expected}.", expected = formats::EXPECTED)]
    Unsupported(&'static str),
    #[error("The file holds no trace events. Expected {expected}.", expected = formats::EXPECTED)]
    NoEvents,
    #[error("None of the file's events could be read. {0}")]
    NothingReadable(String),
    #[error("The file is packed more than {MOST_CONTAINERS} times over. Unpack it first.")]
    TooManyContainers,
}

const MOST_CONTAINERS: usize = 4;

/// One layer of the file. A container passes what it holds to the next.
enum Layer {
    Sniffing { head: Vec<u8>, depth: usize },
    Container(Box<dyn Container>, Box<Layer>),
    Format(&'static Format, Box<dyn Reader>),
}

impl Layer {
    fn push(&mut self, bytes: &[u8], builder: &mut Builder) -> Result<(), ImportError> {
        match self {
            Self::Sniffing { head, .. } => {
                let (wanted, rest) = bytes.split_at(bytes.len().min(SNIFF_BYTES - head.len()));
                head.extend_from_slice(wanted);
                if head.len() == SNIFF_BYTES {
                    self.recognize(builder)?;
                    self.push(rest, builder)?;
                }
                Ok(())
            }
            Self::Container(container, inner) => container.push(bytes, &mut |content| inner.push(content, builder)),
            Self::Format(_, reader) => reader.push(bytes, builder),
        }
    }

    fn recognize(&mut self, builder: &mut Builder) -> Result<(), ImportError> {
        let Self::Sniffing { head, depth } = self else { return Ok(()) };
        let (head, depth) = (std::mem::take(head), *depth + 1);
        *self = match formats::recognize(&head)? {
            Recognized::Container(_) if depth > MOST_CONTAINERS => return Err(ImportError::TooManyContainers),
            Recognized::Container(open) => {
                Self::Container(open(), Box::new(Self::Sniffing { head: Vec::new(), depth }))
            }
            Recognized::Format(format) => Self::Format(format, (format.reader)()),
        };
        self.push(&head, builder)
    }

    fn finish(&mut self, builder: &mut Builder) -> Result<&'static Format, ImportError> {
        match self {
            Self::Sniffing { .. } => self.recognize(builder).and_then(|()| self.finish(builder)),
            Self::Container(container, inner) => {
                let damage = container.damage();
                damage.inspect(|&(problem, offset)| builder.notes.add(problem, offset, ""));
                inner.finish(builder).map_err(|error| match (error, damage) {
                    (ImportError::Empty | ImportError::NoEvents, Some((problem, _))) => {
                        ImportError::NothingReadable(problem.text.into())
                    }
                    (error, _) => error,
                })
            }
            Self::Format(format, reader) => reader.finish(builder).map(|()| *format),
        }
    }
}

pub struct Importer {
    outermost: Layer,
    builder: Builder,
}

impl Default for Importer {
    fn default() -> Self {
        Self { outermost: Layer::Sniffing { head: Vec::new(), depth: 0 }, builder: Builder::default() }
    }
}

impl Importer {
    pub fn push(&mut self, bytes: &[u8]) -> Result<(), ImportError> {
        self.outermost.push(bytes, &mut self.builder)
    }

    pub fn finish(mut self) -> Result<Source, ImportError> {
        let format = self.outermost.finish(&mut self.builder)?;
        drop(self.outermost);
        Ok(self.builder.finish(format.name))
    }
}
