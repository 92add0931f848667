//! The errors, and the limits that they quote.

pub(super) const MAX_CODECS: usize = 4;
/// Of a file that is read whole, and of what it unpacks to.
pub(super) const MAX_WHOLE: usize = 1 << 30;

/// Why a file gave no trace at all. Damage that leaves something readable gives a diagnostic instead.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum ImportError {
    #[error("The file is empty.")]
    Empty,
    #[error("This is not a trace: {0}.")]
    Unrecognized(String),
    #[error("This is {0}'s binary recording. Turn it into text with `{1}`, and open that.")]
    Unconverted(&'static str, &'static str),
    #[error("This is {0}, which Spanloom does not read. {1}")]
    Foreign(&'static str, &'static str),
    /// It has no profile in it, so one in a folder is skipped.
    #[error("This is {0}, which Spanloom does not read. {1}")]
    OtherFile(&'static str, &'static str),
    #[error("This page was saved by Spanloom and has a viewer of its own. Open it in a browser as you would any page.")]
    ExportedPage,
    #[error("The file contains no trace events.")]
    NoEvents,
    #[error("It contains no trace.")]
    NoTraces,
    #[error(
        "This file only lists gprofng experiments. Drop it together with their folders, or open the folder that contains them all."
    )]
    LoneGroup,
    #[error("This is a program or a library. Drop it on a profile that includes it to see its lines and instructions.")]
    LoneBinary,
    #[error("This is {0}. Open it together with its profile, or drop it on that.")]
    LoneSymbols(&'static str),
    #[error("The profile contains no samples.")]
    NoSamples,
    #[error("A file in this format is read into memory, and can have at most {} MiB of contents.", MAX_WHOLE >> 20)]
    TooLarge,
    #[error("The file has {0}, which exceeds Spanloom's limit.")]
    PastLimit(&'static str),
    #[error("None of the file's events could be read. {0}")]
    NothingReadable(String),
    #[error("The file has more than {} layers of compression. Unpack it first.", MAX_CODECS)]
    TooManyCodecs,
    #[error("The browser could not read the file. It may be a folder, or have changed since it was selected.")]
    Unreadable,
    /// The program that runs the importer failed, and says how.
    #[error("{0}")]
    Host(String),
}

impl ImportError {
    pub(super) const TOO_MANY_TRACKS: Self =
        Self::PastLimit("over 250,000 processes, threads, counters or other tracks");
    pub(super) const TOO_DEEP: Self = Self::PastLimit("a stack that is over 100,000 deep");
}
