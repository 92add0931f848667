//! Several files that are opened together. One that is bad is named, and does not stop the others.

use serde::{Deserialize, Serialize};

use super::ImportError;
use crate::model::{Member, Note, Notes, Problem, Severity, Source, StackId, base_name};

const BAD_FILE: Problem = Problem::warning("bad-file", "Files that could not be opened were left out.");
const PASSED_OVER: Problem = Problem::info("passed-over", "Files that are no traces were passed over.");

const MOST_FILES: usize = 20_000;
/// An archive in a folder or in another archive is opened, but none below that.
const DEEPEST: u8 = 2;

/// A file as it is handed over.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Given {
    /// One with a slash was found in a folder or an archive, and so need not be a trace.
    pub name: String,
    /// Its number among all that were handed over for this trace.
    pub lot: u32,
    pub side: u8,
    /// Why it could not be had.
    pub failure: Option<String>,
    /// How many archives it is in.
    pub depth: u8,
}

/// With the notes about them as a set.
pub type Opened = (Vec<(Member, Source)>, Vec<Note>);

#[derive(Default)]
pub struct Batch {
    sources: Vec<(Member, Source)>,
    notes: Notes,
    /// Each after the name of its file.
    failures: Vec<(String, String)>,
    enclosed: usize,
    /// What is wrong with the first archive that could not be read to its end.
    archive_damage: Option<String>,
    /// The memory that the sources take, on the high side.
    pub estimated_bytes: u64,
}

/// Many a file in a folder has lines that end in numbers.
fn only_resembles_stacks(source: &Source) -> bool {
    source.format == super::folded::METHOD.name && source.stacks.steps_from(0).all(|step| step.1 == StackId::EMPTY)
}

impl Batch {
    /// Returns the files that it holds if it is an archive, to be imported and added in their turn.
    pub fn add(&mut self, given: &Given, outcome: Result<Source, ImportError>) -> Vec<(Given, Vec<u8>)> {
        use ImportError::*;
        let is_found = given.name.contains('/');
        match outcome {
            Ok(source) if !source.enclosed.is_empty() => return self.unpack(given, source),
            Ok(source) if is_found && only_resembles_stacks(&source) => self.pass_over(given),
            Ok(source) => {
                self.estimated_bytes += source.estimated_bytes;
                self.sources.push((Member::new(given.name.clone(), given.lot, given.side, &source), source));
            }
            Err(Empty | Unrecognized(_) | NoEvents | NoTraces | LoneBinary | LoneGroup | ExportedPage) if is_found => {
                self.pass_over(given)
            }
            Err(error) => self.fail(given, &error.to_string(), error.message()),
        }
        Vec::new()
    }

    fn pass_over(&mut self, given: &Given) {
        self.notes.add(&PASSED_OVER, Problem::NOWHERE, base_name(&given.name));
    }

    pub fn refuse(&mut self, given: &Given, reason: &str) {
        self.fail(given, reason, reason.into());
    }

    /// The note has room only for the `cause`.
    fn fail(&mut self, given: &Given, cause: &str, message: String) {
        self.notes.add(&BAD_FILE, Problem::NOWHERE, &format!("{}: {cause}", given.name));
        self.failures.push((given.name.clone(), message));
    }

    fn unpack(&mut self, archive: &Given, source: Source) -> Vec<(Given, Vec<u8>)> {
        self.enclosed += source.enclosed.len();
        if archive.depth >= DEEPEST || self.enclosed > MOST_FILES {
            let limits =
                format!("Archives may lie {DEEPEST} deep, and hold {MOST_FILES} files in all. Unpack it first.");
            self.refuse(archive, &limits);
            return Vec::new();
        }
        self.notes.absorb_file(&archive.name, &source.notes);
        if self.archive_damage.is_none() {
            let warning = source.notes.iter().find(|note| note.severity == Severity::Warning);
            self.archive_damage = warning.map(|note| note.text.clone());
        }
        let given = |path: &str| Given {
            name: format!("{}/{}", archive.name, path.trim_start_matches("./")),
            depth: archive.depth + 1,
            ..archive.clone()
        };
        source.enclosed.into_iter().map(|(path, bytes)| (given(&path), bytes)).collect()
    }

    /// What to tell the user at once, if some files could not be opened.
    pub fn complaint(&self) -> Option<String> {
        let ((name, reason), others) = self.failures.split_first()?;
        let more = if others.is_empty() { String::new() } else { format!(" {} more failed too.", others.len()) };
        Some(format!("Could not open {name}. {reason}{more}"))
    }

    /// Fails if nothing could be opened, with a reason that follows the name of the whole.
    pub fn finish(self) -> Result<Opened, String> {
        match self.complaint() {
            _ if !self.sources.is_empty() => Ok((self.sources, self.notes.0)),
            Some(_) if self.notes.0.len() == 1 && self.failures.len() == 1 && self.enclosed == 0 => {
                Err(self.failures[0].1.clone())
            }
            complaint => Err(match (self.archive_damage, complaint) {
                (Some(damage), Some(complaint)) => format!("{damage} {complaint}"),
                (Some(damage), None) => format!("{damage} No trace was found in what could be read."),
                (None, complaint) => complaint.unwrap_or_else(|| ImportError::NoTraces.message()),
            }),
        }
    }
}
