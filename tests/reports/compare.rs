//! Compares the engine's tables with gprofng's own reports: `NAME.expected.txt` beside each `NAME.tar.gz` in a folder.

mod listings;
mod sides;

use std::{collections::BTreeMap, process::ExitCode};

use analysis::{context::Context, trace_info::trace_info};
use api::{
    query::{AggregateQuery, Function, Scope, Visibility},
    table::{Column, TableKind, TableRequest, TableRow},
    trace::{JavaView, NameForm, SymbolOptions},
};

#[expect(dead_code, reason = "the engine's tests use the rest")]
#[path = "../engine/support.rs"]
mod support;

/// gprofng's name, ours, and how many of our units are in one of its.
const METRICS: [(&str, &str, f64); 13] = [
    ("totalcpu", "cpu", 1e9),
    ("sync", "sync.waitTime", 1e9),
    ("syncn", "sync.waitCount", 1.0),
    ("heapallocbytes", "heap.allocatedBytes", 1.0),
    ("heapalloccnt", "heap.allocations", 1.0),
    ("heapleakbytes", "heap.leakedBytes", 1.0),
    ("heapleakcnt", "heap.leaks", 1.0),
    ("ioreadbytes", "io.readBytes", 1.0),
    ("ioreadcnt", "io.readCount", 1.0),
    ("iowritebytes", "io.writeBytes", 1.0),
    ("iowritecnt", "io.writeCount", 1.0),
    ("ioothercnt", "io.otherCount", 1.0),
    ("ioerrorcnt", "io.errorCount", 1.0),
];

/// Each option and our grouping. Rows of the last few are compared by their numbers alone, since their names differ.
const TABLES: [(&str, &str); 14] = [
    ("-functions", "function"),
    ("-csingle", "name"),
    ("-lines", "line"),
    ("-pcs", "address"),
    ("-ioactivity", "args.file"),
    ("-iodetail", "args.opening"),
    ("-threads", "thread"),
    ("-processes", "process"),
    ("-cpus", "cpu"),
    ("-seconds", "second"),
    ("-samples", "SAMPLE_MAP"),
    ("Datasize", "size"),
    ("Duration", "duration"),
    ("Half", "TSTAMP / 500000000"),
];
const NAMED_TABLES: usize = 6;

type Rows = BTreeMap<String, Vec<Vec<i64>>>;

struct Report<'a> {
    words: Vec<&'a str>,
    body: &'a str,
}

impl<'a> Report<'a> {
    fn new(text: &'a str) -> Self {
        let (command, body) = text.split_once('\n').unwrap_or((text, ""));
        let parts = command.split('\'').enumerate();
        let words =
            parts.flat_map(|(index, part)| if index % 2 == 1 { vec![part] } else { part.split_whitespace().collect() });
        Self { words: words.collect(), body }
    }

    fn option(&self, name: &str) -> Option<&'a str> {
        self.words.iter().position(|&word| word == name).map(|at| self.words[at + 1])
    }

    /// Its rows under the line that holds `heading`, each with the numbers of `columns` in thousandths.
    fn rows(&self, heading: &str, columns: usize) -> Rows {
        let (mut rows, has_shares) = (Rows::new(), self.option("-metrics").is_none());
        let width = if has_shares { 2 * columns } else { columns };
        let lines = self.body.lines().skip_while(|line| !line.contains(heading)).skip(1);
        for line in lines.take_while(|line| !line.starts_with("====")) {
            let words: Vec<_> = line.split_whitespace().collect();
            let numbers: Option<Vec<f64>> = words.iter().take(width).map(|word| word.parse().ok()).collect();
            if let Some(numbers) = numbers.filter(|_| words.len() > width && words[width] != "<Total>") {
                let numbers = numbers.iter().step_by(width / columns).map(|number| (number * 1000.0).round() as i64);
                rows.entry(our_name(&words[width..].join(" "))).or_default().push(numbers.collect());
            }
        }
        rows
    }

    fn symbol_options(&self) -> SymbolOptions {
        let names = [("short", NameForm::Short), ("mangled", NameForm::Mangled)];
        let views = [("expert", JavaView::Expert), ("machine", JavaView::Machine)];
        SymbolOptions {
            names: names
                .iter()
                .find(|&&(word, _)| self.option("-name") == Some(word))
                .map_or(NameForm::Long, |&(_, form)| form),
            java: views
                .iter()
                .find(|&&(word, _)| self.option("-viewmode") == Some(word))
                .map_or(JavaView::User, |&(_, view)| view),
            has_inlined: None,
        }
    }

    fn scope(&self) -> Scope {
        let threads = self.option("-thread_select").map(|pattern| format!("THRID IN RANGE(\"{pattern}\")"));
        let libraries = [("-object_hide", Visibility::Hidden), ("-object_api", Visibility::Api)];
        Scope {
            filter: threads.or(self.option("-filters").map(String::from)).unwrap_or_default(),
            libraries: libraries
                .into_iter()
                .filter_map(|(name, visibility)| Some((self.option(name)?.into(), visibility)))
                .collect(),
            ..Scope::default()
        }
    }
}

/// An address is left out, since gprofng gives it from the start of its function.
fn our_name(name: &str) -> String {
    if let Some((function, _)) = name.split_once(" + 0x") {
        function.into()
    } else if let Some((function, (line, file))) =
        name.split_once(", line ").and_then(|(function, place)| Some((function, place.split_once(" in ")?)))
    {
        format!("{function} ({}:{line})", file.trim_matches('"'))
    } else {
        name.trim_start_matches("<Function: ").trim_end_matches(", instructions without line numbers>").into()
    }
}

fn our_rows(lines: Vec<TableRow>, units: &[f64]) -> Rows {
    let mut rows = Rows::new();
    for line in lines.iter().filter(|line| !line.is_remainder && line.row_key.name != "(self)") {
        let name =
            line.row_key.name.trim_end_matches(" (without line numbers)").trim_end_matches(" (without addresses)");
        let numbers =
            support::numbers(line).into_iter().zip(units).map(|(it, unit)| (it / unit * 1000.0).round() as i64);
        rows.entry(name.split(" (0x").next().unwrap_or(name).into()).or_default().push(numbers.collect());
    }
    rows
}

/// None if it is not a report that is compared. Otherwise how many rows were, and those that differ.
fn compare(context: &Context, report: &Report) -> Option<(usize, Vec<String>)> {
    let table = TABLES.iter().rposition(|&(command, ..)| report.words.contains(&command))?;
    let (option, by) = TABLES[table];
    // 2.47.50 takes one from every address.
    let is_shifted = ["-lines", "-pcs"].contains(&option) && report.words[0] != "2.40:";
    if is_shifted {
        return None;
    }
    let usual = if table >= NAMED_TABLES || option == "-csingle" { "i.totalcpu" } else { "e.totalcpu:i.totalcpu" };
    let metrics: Vec<_> =
        report.option("-metrics").unwrap_or(usual).split(':').filter_map(|metric| metric.split_once('.')).collect();
    let known = |name| METRICS.iter().find(|&&(known, ..)| known == name).expect("a metric that the table lacks");
    let column = |(index, (flavour, _)): (usize, &(&str, _))| {
        if *flavour == "e" { Column::SelfWeight(index as u8) } else { Column::Total(index as u8) }
    };
    let query = AggregateQuery {
        scope: report.scope(),
        by: by.into(),
        metrics: metrics.iter().map(|&(_, name)| known(name).1.into()).collect(),
        ..AggregateQuery::default()
    };
    let units: Vec<_> = metrics.iter().map(|&(_, name)| known(name).2).collect();
    let chain = || vec![Function { name: report.option("-csingle").unwrap_or("").into(), location: None }];
    let parts = match option {
        "-csingle" => vec![("= Callers", TableKind::Callers(chain())), ("= Callees", TableKind::Callees(chain()))],
        _ => vec![("Name", TableKind::Table(String::new()))],
    };

    let lacks_binaries =
        trace_info(&context.trace).summary.diagnostics.iter().any(|diagnostic| diagnostic.kind == "missing-binary");
    let (mut compared, mut faults) = (0, Vec::new());
    for (heading, listing) in parts {
        let columns = metrics.iter().enumerate().map(column).collect();
        let request = TableRequest { query: query.clone(), columns, ..support::request(Scope::default(), "", listing) };
        let [mut ours, mut theirs] =
            [our_rows(support::lines(context, &request), &units), report.rows(heading, units.len())];
        for rows in [&mut ours, &mut theirs] {
            // The two versions name the collector's own frame differently, and neither as its symbols do.
            rows.retain(|name, _| {
                !(name.contains("libgp-collector.so") || lacks_binaries && name.starts_with("<static>"))
            });
            // gprofng has a row for each time that a Java method was compiled.
            for same in rows.values_mut().filter(|_| report.symbol_options().java == JavaView::Machine) {
                *same = vec![(0..units.len()).map(|column| same.iter().map(|row| row[column]).sum()).collect()];
            }
            if table >= NAMED_TABLES {
                *rows = [(String::new(), std::mem::take(rows).into_values().flatten().collect())].into();
            }
            rows.values_mut().for_each(|numbers| numbers.retain(|row| row.iter().any(|&number| number != 0)));
            rows.retain(|_, numbers| !numbers.is_empty());
        }
        for (name, rows) in theirs
            .iter()
            .filter(|&(name, _)| ours.contains_key(name) || !lacks_binaries)
            .map(|(name, rows)| (name.clone(), rows.clone()))
            .collect::<Vec<_>>()
        {
            for row in rows {
                let candidates = ours.entry(name.clone()).or_default();
                match candidates.iter().position(|candidate| *candidate == row) {
                    Some(place) => _ = candidates.remove(place),
                    None => faults.push(format!("{name}: gprofng has {row:?}, and the engine {candidates:?}")),
                }
                compared += 1;
            }
        }
        let extra = ours.iter().filter(|&(_, rows)| !rows.is_empty() && report.option("-limit").is_none());
        faults.extend(extra.map(|(name, rows)| format!("{name}: only the engine has {rows:?}")));
    }
    Some((compared, faults))
}

fn main() -> Result<ExitCode, Box<dyn std::error::Error>> {
    let folder = std::env::args().nth(1).ok_or("name the folder")?;
    let (mut reports, mut rows, mut failed) = (0, 0, 0);
    for entry in std::fs::read_dir(&folder)? {
        let path = entry?.path().to_string_lossy().into_owned();
        let Some(stem) = path.strip_suffix(".expected.txt") else { continue };
        let archive = std::fs::read(format!("{stem}.tar.gz"))?;
        for report in std::fs::read_to_string(&path)?.split("\n===== gprofng ").skip(1).map(Report::new) {
            let context = Context::new(support::presented(support::try_open(&archive)?, report.symbol_options()));
            let outcome = match report.option("-compare") {
                Some(mode) => {
                    let baseline = std::fs::read(format!("{}.tar.gz", stem.replace("-after", "-before")))?;
                    Some(sides::compare(&baseline, &archive, mode, &report))
                }
                None => listings::compare(&context, &report).or_else(|| compare(&context, &report)),
            };
            let Some((compared, faults)) = outcome else { continue };
            (reports, rows, failed) = (reports + 1, rows + compared, failed + usize::from(!faults.is_empty()));
            if !faults.is_empty() {
                println!("FAIL {stem}: {}\n     {}", report.words[4..].join(" "), faults.join("\n     "));
            }
        }
    }
    println!("gprofng's reports: {reports} compared, with {rows} rows; {failed} differ");
    failed += usize::from(!sides::ranks_add_up(&format!("{folder}/../chrome-json"))?);
    Ok(if failed == 0 && rows > 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
