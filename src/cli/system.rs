//! What the subcommands need of the program that runs them.

use std::{io, rc::Rc};

use analysis::context::Context;
use api::{
    export::{ExportError, ExportRequest},
    request::AnyRequest,
};
use convert::Output;
use model::Trace;
use spanloom::{Opened, Outcome};

#[derive(Clone, Copy, PartialEq)]
pub enum Stream {
    Output,
    Error,
}

pub struct NamedInput<'a> {
    /// Of a file or a folder, or `-` for standard input.
    pub path: &'a str,
    pub is_baseline: bool,
}

#[expect(async_fn_in_trait, reason = "the engine runs on one thread, so its futures need not be Send")]
pub trait System {
    /// An error is a whole sentence.
    async fn open(&self, inputs: &[NamedInput]) -> Result<Opened, String>;

    fn context(&self, trace: Trace) -> Context;

    async fn respond(&self, context: Rc<Context>, request: AnyRequest) -> Outcome;

    async fn export(
        &self,
        context: &Context,
        request: &ExportRequest,
        output: &mut dyn Output,
    ) -> Result<(), ExportError>;

    /// A closed pipe is no error.
    fn print(&self, stream: Stream, text: &str) -> io::Result<()>;

    /// The file, or the folder for several, or else standard output. No file is there before [`Self::commit_output`].
    fn output(&self, path: Option<&str>, is_folder: bool, may_replace: bool) -> io::Result<Box<dyn Output>>;

    fn commit_output(&self) -> io::Result<()>;
}
