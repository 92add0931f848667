//! The subcommands of `spanloom`. They ask the engine what the page asks it, and print the answers.
//!
//! Nothing here does I/O of its own: a [`System`] gives the files, the engine and the terminal.

mod args;
mod diff;
mod export;
mod gate;
mod open;
mod output;
mod query;
mod report;
mod system;
mod top;

pub use self::system::{NamedInput, Stream, System};
use self::{args::Command, output::printable};

/// The exit status. Scripts depend on these numbers.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Status {
    Success = 0,
    Failure = 1,
    Usage = 2,
    Slower = 3,
    Undecided = 4,
}

struct Failure {
    status: Status,
    message: String,
}

impl Failure {
    fn usage(message: impl ToString) -> Self {
        Self { status: Status::Usage, message: message.to_string() }
    }
}

impl<E: ToString> From<E> for Failure {
    fn from(error: E) -> Self {
        Self { status: Status::Failure, message: error.to_string() }
    }
}

fn warn(system: &impl System, message: &str) {
    _ = system.print(Stream::Error, &format!("spanloom: {}\n", printable(message)));
}

/// `args` start with the subcommand.
pub async fn run(system: &impl System, args: &[String]) -> Status {
    let outcome = match args::parse(args) {
        Ok(Command::Report(args)) => report::run(system, args).await,
        Ok(Command::Top(args)) => top::run(system, args).await,
        Ok(Command::Query(args)) => query::run(system, args).await,
        Ok(Command::Diff(args)) => diff::run(system, args).await,
        Ok(Command::Export(args)) => export::run(system, args).await,
        Err(error) => {
            let text: String = error.to_string().lines().map(|line| printable(line) + "\n").collect();
            _ = system.print(if error.use_stderr() { Stream::Error } else { Stream::Output }, &text);
            Ok(if error.use_stderr() { Status::Usage } else { Status::Success })
        }
    };
    outcome.unwrap_or_else(|Failure { status, message }| {
        warn(system, &message);
        status
    })
}
