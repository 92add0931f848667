//! gprofng's comparison of two experiments: exclusive and inclusive CPU time, by function. And a merge of two real ranks.

use analysis::{context::Context, tables::page::table_page, trace_info::trace_info};
use api::{
    query::{Comparison, DiffMode, Scope},
    table::{Cell, Column},
    trace::Unit,
};

use pollster::block_on;

use crate::{Report, support};

/// As gprofng spells it.
fn spelt(cell: &Cell, unit: Option<Unit>) -> String {
    match *cell {
        Cell::Number(ratio) if unit == Some(Unit::Real) && ratio > Comparison::MAX_RATIO => ">99.999".into(),
        Cell::Number(number) => format!("{:.3}", if unit == Some(Unit::Real) { number } else { number / 1e9 }),
        _ => String::new(),
    }
}

/// How many rows were compared, and those that differ. Those inside libraries have no names without their binaries.
pub fn compare(baseline: &[u8], archive: &[u8], mode: &str, report: &Report) -> (usize, Vec<String>) {
    let context = Context::new(support::merge(&[("after", 1, archive), ("before", 0, baseline)]));
    let form = [("delta", DiffMode::Delta), ("ratio", DiffMode::Ratio)]
        .iter()
        .find(|&&(word, _)| word == mode)
        .map_or(DiffMode::Absolute, |&(_, diff_mode)| diff_mode);
    let mut request = support::table_of(Scope::default(), "function");
    (request.columns, request.query.metrics) = (vec![Column::SelfWeight(0), Column::Total(0)], vec!["cpu".into()]);
    request.query.comparison = Some(Comparison { mode: form, ..Comparison::default() });
    let part = block_on(table_page(&context, &request)).expect("it has no filter to refuse");
    let row = |name: &str, cells: &[Cell]| {
        let values = cells.iter().zip(&part.columns).map(|(cell, info)| spelt(cell, info.unit));
        values.chain([name.into()]).collect::<Vec<_>>().join(" ")
    };
    let named = part
        .rows
        .iter()
        .filter(|row| !row.row_key.name.starts_with('<'))
        .map(|table_row| row(&table_row.row_key.name, &table_row.cells));
    let mut ours: Vec<_> = named.chain(part.totals.iter().map(|cells| row("<Total>", cells))).collect();

    let lines = report.body.lines().skip_while(|line| !line.contains("<Total>")).take_while(|line| !line.is_empty());
    let (mut compared, mut faults) = (0, Vec::new());
    for line in lines.filter(|line| !line.contains("<static>")) {
        let word = |word: &str| word.parse::<f64>().map_or(word.into(), |number| format!("{number:.3}"));
        let theirs = line.split_whitespace().filter(|&word| word != "x").map(word).collect::<Vec<_>>().join(" ");
        if ours.extract_if(.., |our_row| *our_row == theirs).count() != 1 {
            faults.push(format!("gprofng has {theirs}"));
        }
        compared += 1;
    }
    faults.extend(ours.iter().map(|row| format!("only the engine has {row}")));
    (compared, faults)
}

/// Whether Kineto's two ranks together have the slices of both, and a table that is the sum of theirs.
pub fn ranks_add_up(folder: &str) -> std::io::Result<bool> {
    let [first, second] = [0, 1].map(|rank| std::fs::read(format!("{folder}/kineto-rank{rank}.json.gz")));
    let files = [("0", 1, first?), ("1", 1, second?)];
    let (mut rest, merged) = (std::collections::HashMap::<String, [f64; 3]>::new(), support::merge(&files));
    let slices = trace_info(&merged).summary.slices;
    for (trace, sign) in [(merged, 1.0), (support::open(&files[0].2), -1.0), (support::open(&files[1].2), -1.0)] {
        for line in support::lines(&Context::new(trace), &support::table_of(Scope::default(), "name")) {
            let sums = rest.entry(line.row_key.name.clone()).or_default();
            sums.iter_mut().zip(support::numbers(&line)).for_each(|(sum, number)| *sum += sign * number);
        }
    }
    let differing = rest.values().filter(|&&sums| sums != [0.0; 3]).count();
    println!("Kineto's ranks: {slices} slices in {} rows; {differing} differ from the sum of the two", rest.len());
    Ok(slices == 9487 && differing == 0)
}
