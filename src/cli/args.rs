//! The command line. The comments on its fields are the text of `--help`.

use api::{trace::Interval, units::typed::parse_range};
use clap::{Args, CommandFactory, FromArgMatches, Parser, ValueEnum, error::ErrorKind};

use crate::gate::{
    budget::Budget,
    limit::{Limit, parse_percent},
};

#[derive(Parser)]
#[command(name = "spanloom", disable_help_subcommand = true)]
pub enum Command {
    /// Print what was recorded, the findings and the top functions
    Report(ReportArgs),
    /// Print the functions, or other groups, that take the most
    Top(TopArgs),
    /// Run an SQL query
    Query(QueryArgs),
    /// Compare runs with a baseline, and fail if something got slower
    #[command(after_help = "Exit status: 3 if something got slower or is over its budget, \
        4 if the runs are too few or too noisy to tell, and otherwise 0.")]
    Diff(DiffArgs),
    /// Write the trace in another format
    Export(ExportArgs),
}

/// `--baseline` takes all the files after it, so that `--baseline old-*.json` works. If that leaves none to compare,
/// it takes one, unless it is then unclear where a single list of them ends.
pub fn parse(args: &[String]) -> Result<Command, clap::Error> {
    let words = || ["spanloom"].into_iter().chain(args.iter().map(String::as_str));
    Command::try_parse_from(words()).or_else(|error| {
        let one_file = |arg: clap::Arg| if arg.get_id() == "baseline" { arg.num_args(1) } else { arg };
        let parser = Command::command().mut_subcommands(|command| command.mut_args(one_file));
        let matches = parser.try_get_matches_from(words()).ok().filter(|matches| {
            let count =
                |id| matches.subcommand().and_then(|(_, own)| own.try_get_raw(id).ok()?).map_or(0, |files| files.len());
            error.kind() == ErrorKind::MissingRequiredArgument && (count("own") == 1 || count("baseline") > 1)
        });
        Command::from_arg_matches(&matches.ok_or(error)?)
    })
}

#[derive(Args)]
pub struct Files {
    /// Traces, profiles or folders, and the binaries that they refer to. "-" is standard input
    #[arg(value_name = "FILE", required = true)]
    pub own: Vec<String>,
    /// Compare with these files or folders, a file for each run
    #[arg(long, value_name = "FILE", num_args = 1..)]
    pub baseline: Vec<String>,
}

#[derive(Args)]
#[group(multiple = false)]
pub struct FormatArgs {
    /// Print Markdown
    #[arg(long)]
    pub markdown: bool,
    /// Print CSV, with exact numbers
    #[arg(long)]
    pub csv: bool,
    /// Print JSON, with exact numbers
    #[arg(long)]
    pub json: bool,
}

#[derive(Args)]
pub struct Selection {
    /// What to sum, such as wall, cpu or samples [default: the trace's main metric]
    #[arg(long)]
    pub metric: Option<String>,
    /// Count only the events that pass, as in 'tid == 7 && dur > 1ms'
    #[arg(long)]
    pub filter: Option<String>,
    /// Count only this time from the start of the trace, as in 100-250ms
    #[arg(long, value_parser = range)]
    pub range: Option<Interval>,
}

#[derive(Args)]
pub struct ReportArgs {
    #[command(flatten)]
    pub files: Files,
    /// Diagnose only this time from the start of the trace, as in 100-250ms
    #[arg(long, value_parser = range)]
    pub range: Option<Interval>,
    #[command(flatten)]
    pub format: FormatArgs,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Sort {
    #[value(name = "self")]
    SelfWeight,
    Total,
    Count,
}

#[derive(Args)]
pub struct TopArgs {
    #[command(flatten)]
    pub files: Files,
    /// Group by function, name, line, file, library, category, thread, process or an expression
    #[arg(long, default_value = "function", value_name = "GROUPING")]
    pub by: String,
    #[command(flatten)]
    pub selection: Selection,
    /// Count idle time, waits, async and unfinished slices too
    #[arg(long)]
    pub all: bool,
    /// The column to sort by
    #[arg(long, default_value = "self")]
    pub sort: Sort,
    /// The most rows to print, or "all"
    #[arg(long, default_value = "20", value_name = "N", value_parser = row_limit)]
    pub limit: u32,
    #[command(flatten)]
    pub format: FormatArgs,
}

#[derive(Args)]
pub struct QueryArgs {
    /// The query, in SQLite's dialect and over Perfetto's tables
    pub sql: String,
    #[command(flatten)]
    pub files: Files,
    /// The most rows to print, or "all"
    #[arg(long, default_value = "1000", value_name = "N", value_parser = row_limit)]
    pub limit: u32,
    #[command(flatten)]
    pub format: FormatArgs,
}

#[derive(Args)]
pub struct DiffArgs {
    #[command(flatten)]
    pub files: Files,
    /// What to compare, such as wall, cpu or samples [default: the trace's main metric]
    #[arg(long)]
    pub metric: Option<String>,
    /// Count only the events that pass, as in 'thread == "main"'
    #[arg(long)]
    pub filter: Option<String>,
    /// Count idle time, waits, async and unfinished slices too
    #[arg(long)]
    pub all: bool,
    /// A regression must exceed this share of the function's baseline [default: 5%]
    #[arg(long, value_name = "PERCENT", value_parser = parse_percent, requires = "baseline")]
    pub fail_above: Option<f64>,
    /// A regression must also exceed this amount, as in 2ms, or share of the total [default: 1%]
    #[arg(long, value_name = "LIMIT", requires = "baseline")]
    pub min_change: Option<Limit>,
    /// Fail if a function's total exceeds an amount (parse=20ms), a share of the total (parse=30%) or a growth
    /// (parse=+10%). A * in the name stands for any text
    #[arg(long, value_name = "NAME=LIMIT")]
    pub budget: Vec<Budget>,
    /// Fail if the total exceeds an amount (2s) or a growth (+10%)
    #[arg(long, value_name = "LIMIT")]
    pub total_budget: Option<Limit>,
    /// The most rows to print beside those that decide the verdict, or "all"
    #[arg(long, default_value = "10", value_name = "N", value_parser = row_limit)]
    pub limit: u32,
    #[command(flatten)]
    pub format: FormatArgs,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum ExportFormat {
    /// Trace Event JSON, for Perfetto and others
    #[value(alias = "trace-event", alias = "chrome")]
    Json,
    /// A gzipped pprof profile
    Pprof,
    /// Folded stacks, for flame graph tools
    Folded,
    /// The SQL tables, as OUT/TABLE/NAME.parquet
    Parquet,
}

#[derive(Args)]
pub struct ExportArgs {
    /// Traces, profiles or folders, and the binaries that they refer to. "-" is standard input
    #[arg(value_name = "FILE", required = true)]
    pub files: Vec<String>,
    /// The format to write
    #[arg(long, value_name = "FORMAT")]
    pub to: ExportFormat,
    /// The file to write, or the folder for Parquet [default: standard output]
    #[arg(short, long, value_name = "OUT", required_if_eq("to", "parquet"))]
    pub output: Option<String>,
    /// Replace files that exist
    #[arg(long)]
    pub force: bool,
    /// For Parquet: what to call the trace in rows and paths [default: the file's name]
    #[arg(long)]
    pub name: Option<String>,
    #[command(flatten)]
    pub selection: Selection,
}

fn range(text: &str) -> Result<Interval, &'static str> {
    parse_range(text).ok_or("a range is written as 100-250ms")
}

fn row_limit(text: &str) -> Result<u32, &'static str> {
    let number = if text == "all" { Some(u32::MAX) } else { text.parse().ok() };
    number.filter(|&number| number > 0).ok_or("it is a number from 1, or \"all\"")
}
