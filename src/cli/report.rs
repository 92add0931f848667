//! `spanloom report`: the page's summary.

use api::{
    findings::{Finding, Findings, FindingsRequest},
    sql::Value,
    trace::TraceInfo,
    units::{amount, counted, interval_text},
};
use itertools::Itertools;
use serde::Serialize;
use view::{
    bug_report::markdown,
    public::{findings_json, summary_json},
    rows::shown_name,
    state::ViewState,
    stored::write::write,
    summary::{idle_remark, no_findings_text, recording_facts, stake, top_title},
};

use crate::{
    Failure, Status,
    args::{Files, ReportArgs},
    open::open,
    output::{Document, Format, Kind, Table, csv, json, print, printable},
    system::System,
};

/// A word for a POSIX shell.
fn quoted(word: &str) -> String {
    shlex::try_quote(&printable(word)).expect("it has no NUL").into()
}

/// It must read as no flag and no subcommand. Standard input cannot be read again, so the user must name a file.
fn path_word(path: &str) -> String {
    match path {
        "-" => "FILE".into(),
        _ if path.starts_with('-') || !path.contains(['.', '/', '\\']) => quoted(&format!("./{path}")),
        _ => quoted(path),
    }
}

fn evidence_command(files: &Files, finding: &Finding, view: &ViewState, info: &TraceInfo) -> String {
    let baseline = files.baseline.iter().map(|path| format!("--baseline {}", path_word(path)));
    let state = write(&view.clone().showing(&finding.evidence, info), info);
    format!(
        "spanloom {} --state {}",
        files.own.iter().map(|path| path_word(path)).chain(baseline).join(" "),
        quoted(&state)
    )
}

fn title(Files { own, .. }: &Files) -> String {
    let first = if own[0] == "-" { "Standard input" } else { &own[0] };
    if own.len() > 1 { format!("{first} and {}", counted(own.len() as u64 - 1, "more file")) } else { first.into() }
}

fn text(args: &ReportArgs, info: &TraceInfo, findings: &Findings, command: impl Fn(&Finding) -> String) -> String {
    let mut document = Document::new(Format::Text);
    let range = args.range.map(|range| format!("Only the range from {} is diagnosed.", interval_text(range)));
    document.lines([format!("{}: {}", title(&args.files), recording_facts(info).join(", "))].into_iter().chain(range));
    for (number, finding) in (1..).zip(&findings.list) {
        let stake = stake(finding, &findings.share_of).map(|stake| format!("A fix could gain {stake}."));
        let merged = finding.merged.iter().map(|title| format!("Also reported as: {title}"));
        let details = [finding.text.clone()].into_iter().chain(stake).chain(merged).chain([command(finding)]);
        let details = details.filter(|line| !line.is_empty()).map(|line| format!("   {line}"));
        document.lines([format!("{number}. {}", finding.title)].into_iter().chain(details));
    }
    document.lines(findings.list.is_empty().then(|| no_findings_text(findings)));
    document.lines(idle_remark(findings));
    if let Some(top) = &findings.top {
        let mut table =
            Table::new([("Self", Kind::Number), ("Share", Kind::Number), (&top_title(top, info), Kind::Name)]);
        for (row, weight) in &top.rows {
            let name = format!("{}  {}", shown_name(&row.name), row.detail);
            table.rows.push(vec![amount(*weight, top.unit), format!("{:.1}%", 100.0 * weight / top.total), name]);
        }
        document.table(&table);
    }
    let skipped = findings.checks.iter().filter(|check| check.needs.is_some());
    let skipped = skipped.map(|check| check.rule.title()).join(", ");
    let note = format!("Not checked with this recording: {skipped}. --markdown says what to record.");
    document.lines((!skipped.is_empty()).then_some(note));
    document.finish()
}

fn findings_csv(findings: &Findings, command: impl Fn(&Finding) -> String) -> String {
    let row = |finding: &Finding| -> [Value; 5] {
        let Finding { rule, title, text, cost, .. } = finding;
        [rule.id().into(), title.clone().into(), text.clone().into(), (*cost).into(), command(finding).into()]
    };
    csv(&["Rule", "Title", "Text", "Cost (ns)", "Command"], findings.list.iter().flat_map(row).collect())
}

pub async fn run(system: &impl System, args: ReportArgs) -> Result<Status, Failure> {
    #[derive(Serialize)]
    struct Report<S, F> {
        summary: S,
        findings: F,
    }

    let trace = open(system, &args.files.own, &args.files.baseline).await?;
    let (info, view, format) =
        (&trace.info, ViewState { range: trace.checked(args.range)?, ..trace.view.clone() }, (&args.format).into());
    let request =
        FindingsRequest { range: args.range, comparison: view.comparison.clone(), wait_overrides: Vec::new() };
    let findings = trace.ask(request).await?;
    let command = |finding: &Finding| evidence_command(&args.files, finding, &view, info);
    let text = match format {
        Format::Text => text(&args, info, &findings, command),
        Format::Markdown => markdown(&title(&args.files), info, args.range, &findings, Some(&command)),
        Format::Csv => findings_csv(&findings, command),
        Format::Json => {
            json(&Report { summary: summary_json(info), findings: findings_json(&findings.list, &view, info) })
        }
    };
    print(system, format, &text, None)?;
    Ok(Status::Success)
}
