//! The reports that are no plain tables: source, disassembly, call trees, whole stacks and statistics.

use analysis::{context::Context, overview::overview};
use api::{
    overview::Statistics,
    query::{AggregateQuery, BY_STACK, Scope},
    table::{CodeView, Column, TableKind, TableRequest, TableRow},
    tree::{Expansion, TreeExpansion},
};

use pollster::block_on;

use crate::{Report, support};

/// Each row as text, so that the two sides can be compared as sets.
type Rows = Vec<String>;

fn seconds(nanoseconds: f64) -> String {
    format!("{:.3}", nanoseconds / 1e9)
}

/// gprofng has names in the libraries that the archives lack, such as those of the collector's wrappers.
fn is_the_programs(name: &str) -> bool {
    !["<static>", "<Total>", "pthread_", "mmap"].iter().any(|prefix| name.starts_with(prefix))
}

fn lines(context: &Context, by: &str, metrics: &[&str], listing: TableKind, column: fn(u8) -> Column) -> Vec<TableRow> {
    let query = AggregateQuery {
        by: by.into(),
        metrics: metrics.iter().map(|&metric| metric.into()).collect(),
        ..AggregateQuery::default()
    };
    let columns = (0..metrics.len() as u8).map(column).collect();
    support::lines(context, &TableRequest { query, columns, ..support::request(Scope::default(), "", listing) })
}

/// The lines or the instructions that have weight, and for the source whether they are hot.
fn code(context: &Context, report: &Report, option: &str, view: CodeView) -> [Rows; 2] {
    let (part, is_source) = (support::code(context, report.option(option), view, "cpu"), view == CodeView::Source);
    let ours = part.code.iter().flat_map(|code| &code.heat).map(|&(row, heat)| {
        let (line, [own, total]) =
            (&part.rows[row as usize], [0, 1].map(|column| support::numbers(&part.rows[row as usize])[column]));
        let text = line.row_key.name.split_whitespace().next().unwrap_or("");
        format!(
            "{} {text} {} {} {}",
            line.code.as_ref().map_or("", |line| &line.place),
            seconds(own),
            seconds(total),
            heat > 0.75
        )
    });
    let theirs = report.body.lines().filter_map(|line| {
        let words: Vec<_> = line.trim_start_matches("##").split_whitespace().collect();
        let [own, total] = [words.first()?, words.get(1)?].map(|word| word.parse::<f64>().ok());
        let (own, total, rest) = (own?, total.filter(|&total| total > 0.0)?, &words[if is_source { 2 } else { 3 }..]);
        Some(format!(
            "{} {} {own:.3} {total:.3} {}",
            rest[0].trim_end_matches(['.', ':']),
            rest[1],
            line.starts_with("##")
        ))
    });
    [ours.collect(), theirs.collect()]
}

fn tree(context: &Context, report: &Report) -> [Rows; 2] {
    let metric = if report.option("-metrics").is_some() { "sync.waitTime" } else { "cpu" };
    let mut expansion = TreeExpansion::default();
    let all = loop {
        let lines = lines(context, "", &[metric], TableKind::Tree(expansion.clone()), Column::Total);
        let closed: Vec<_> = lines
            .iter()
            .filter_map(|row| row.fold.filter(|&(_, is_open)| !is_open))
            .map(|(node, _)| (node, Expansion::Open))
            .collect();
        if closed.is_empty() {
            break lines;
        }
        expansion.choices.extend(closed);
    };
    let ours = all.iter().map(|row| (&*row.row_key.name, seconds(support::numbers(row)[0])));
    let theirs = report.body.lines().filter_map(|line| {
        let value: f64 = line.split_whitespace().next()?.parse().ok()?;
        Some((line.split_once("+-")?.1, format!("{value:.3}")))
    });
    let text =
        |(name, value): (&str, String)| (is_the_programs(name) && value != "0.000").then(|| format!("{name} {value}"));
    let is_cut = report.body.contains("trimmed");
    let theirs: Rows = theirs.filter_map(text).collect();
    [ours.filter_map(text).filter(|row| !is_cut || theirs.contains(row)).collect(), theirs]
}

/// Each pair is what the report writes before a number, and our metric.
fn stacks(context: &Context, report: &Report, metrics: &[(&str, &str)]) -> [Rows; 2] {
    let row = |names: Vec<&str>, numbers: Vec<f64>| {
        format!("{:?} {numbers:?}", names.into_iter().filter(|name| is_the_programs(name)).collect::<Vec<_>>())
    };
    let table = lines(
        context,
        BY_STACK,
        &Vec::from_iter(metrics.iter().map(|&(_, metric)| metric)),
        TableKind::Table(String::new()),
        Column::SelfWeight,
    );
    let ours =
        table.iter().map(|line| row(line.stack.iter().map(|row_key| &*row_key.name).collect(), support::numbers(line)));
    let theirs = report.body.split("\n\n").filter(|block| block.contains(" + 0x")).map(|block| {
        let number = |(label, _): &(&str, _)| block.split_once(label)?.1.split([' ', '\n', ',']).next()?.parse().ok();
        let names = block.lines().filter_map(|line| Some(line.split_once(" + 0x")?.0.trim()));
        row(names.collect(), metrics.iter().map(|metric| number(metric).unwrap_or(0.0)).collect())
    });
    [ours.collect(), theirs.collect()]
}

/// The overview leaves out the blocks that `realloc` took, which gprofng counts.
fn leaks_for_gprofng(context: &Context) -> Statistics {
    let mut leaks = Statistics::default();
    for line in lines(
        context,
        "HLEAKED",
        &["heap.leaks", "heap.leakedBytes"],
        TableKind::Table(String::new()),
        Column::SelfWeight,
    ) {
        let [count, bytes] = support::numbers(&line)[..] else { unreachable!("there are two columns") };
        let (size, [least, most, sum]) = (bytes / count, leaks.bytes.unwrap_or([f64::INFINITY, 0.0, 0.0]));
        leaks.count += count as u64;
        leaks.bytes = Some([least.min(size), most.max(size), sum + bytes]);
        leaks.sizes[Statistics::SIZE_LIMITS.partition_point(|&limit| limit < size)] += count as u64;
    }
    leaks
}

/// The whole numbers of each section, in order.
fn statistics(context: &Context, report: &Report) -> [Rows; 2] {
    let mut overview = block_on(overview(context, &Scope::default())).expect("there is no filter");
    overview.statistics.retain(|statistics| statistics.title != "Possible leaks");
    for leaks in overview.statistics.iter_mut().filter(|statistics| statistics.title == "Leaks") {
        *leaks = leaks_for_gprofng(context);
    }
    let figures = |Statistics { count, bytes, sizes, .. }: &Statistics| {
        let sizes = sizes.iter().filter(|&&size| size > 0).map(|&size| size as f64);
        let totals = bytes.map_or(vec![*count as f64], |[least, most, sum]| vec![least, most, *count as f64, sum]);
        format!("{:?}", sizes.chain(totals).collect::<Vec<_>>())
    };
    let peak = overview.peak.iter().map(|peak| format!("{:?}", [peak.bytes]));
    let sections = report.body.split("Statistics\n").map(|section| {
        let lines = section.lines().filter(|line| !line.contains(" Id "));
        Vec::from_iter(lines.filter_map(|line| line.split_whitespace().next_back()?.parse::<f64>().ok()))
    });
    let theirs = sections.filter(|numbers| !numbers.is_empty()).map(|numbers| format!("{numbers:?}"));
    [peak.chain(overview.statistics.iter().map(figures)).collect(), theirs.collect()]
}

/// None if it is no such report. Otherwise how many rows were compared, and those that differ.
pub fn compare(context: &Context, report: &Report) -> Option<(usize, Vec<String>)> {
    const LEAKED: (&str, &str) = ("Bytes Leaked = ", "heap.leakedBytes");
    const ALLOCATED: (&str, &str) = ("Bytes Allocated = ", "heap.allocatedBytes");
    const IO: [(&str, &str); 6] = [
        ("Read Bytes=", "io.readBytes"),
        ("Read Count=", "io.readCount"),
        ("Write Bytes=", "io.writeBytes"),
        ("Write Count=", "io.writeCount"),
        ("Other I/O Count=", "io.otherCount"),
        ("I/O Error Count=", "io.errorCount"),
    ];
    let [mut ours, theirs] = report.words.iter().find_map(|&word| {
        Some(match word {
            "-source" => code(context, report, word, CodeView::Source),
            "-disasm" => code(context, report, word, CodeView::Instructions),
            "-calltree" => tree(context, report),
            "-leaks" => stacks(context, report, &[("Instances = ", "heap.leaks"), LEAKED]),
            "-allocs" => stacks(context, report, &[("Instances = ", "heap.allocations"), ALLOCATED]),
            "-heap" => stacks(context, report, &[ALLOCATED, LEAKED]),
            "-iocallstack" => stacks(context, report, &IO),
            "-heapstat" | "-iostat" => statistics(context, report),
            _ => return None,
        })
    })?;
    let mut faults = Vec::from_iter(theirs.is_empty().then(|| "no row of the report was understood".into()));
    for row in &theirs {
        match ours.iter().position(|our_row| our_row == row) {
            Some(place) => _ = ours.remove(place),
            None => faults.push(format!("only gprofng has {row}")),
        }
    }
    faults.extend(ours.iter().map(|row| format!("only the engine has {row}")));
    Some((theirs.len(), faults))
}
