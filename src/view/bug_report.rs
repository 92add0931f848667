//! The summary as Markdown, for a bug report.

use api::{
    findings::{Finding, Findings},
    trace::{Interval, TraceInfo},
    units::{amount, interval_text},
};

use crate::{
    markdown::{code, code_in_table, escaped},
    summary::{idle_remark, no_findings_text, recording_facts, stake, top_title},
};

/// `command` gives the one that opens a finding's evidence.
pub fn markdown(
    name: &str,
    trace_info: &TraceInfo,
    range: Option<Interval>,
    findings: &Findings,
    command: Option<&dyn Fn(&Finding) -> String>,
) -> String {
    let range =
        range.map_or(String::new(), |range| format!(" Only the range from {} is diagnosed.", interval_text(range)));
    let mut text = format!(
        "## {}\n\n{}.{range}\n\n### Findings\n\n",
        code(name),
        escaped(&recording_facts(trace_info).join(", "))
    );
    for (number, finding) in (1..).zip(&findings.list) {
        let stake = stake(finding, &findings.share_of).map_or(String::new(), |stake| format!(" At stake: {stake}."));
        text += &format!("{number}. **{}.** {}{stake}\n", escaped(&finding.title), escaped(&finding.text));
        text.extend(finding.merged.iter().map(|title| format!("   - Also reported as: {}\n", escaped(title))));
        text.extend(command.map(|command| format!("   - Evidence: {}\n", code(&command(finding)))));
    }
    if findings.list.is_empty() {
        text += &format!("{}\n", no_findings_text(findings));
    }
    text.extend(idle_remark(findings).map(|remark| format!("\n{remark}\n")));
    let (done, skipped): (Vec<_>, Vec<_>) = findings.checks.iter().partition(|check| check.needs.is_none());
    text += &format!("\nChecked: {}.\n", done.iter().map(|check| check.rule.title()).collect::<Vec<_>>().join(", "));
    text.extend((!skipped.is_empty()).then_some("\nNot checked:\n\n"));
    for check in skipped {
        text += &format!("- {}. {}\n", check.rule.title(), escaped(check.needs.as_deref().unwrap_or_default()));
    }
    if let Some(top) = &findings.top {
        text += &format!("\n### {}\n\n| Name | Self | Share |\n|---|--:|--:|\n", escaped(&top_title(top, trace_info)));
        for (row, weight) in &top.rows {
            text += &format!(
                "| {} | {} | {:.1}% |\n",
                code_in_table(format!("{} {}", row.name, row.detail).trim_end()),
                amount(*weight, top.unit),
                100.0 * weight / top.total
            );
        }
    }
    let warnings = trace_info.summary.diagnostics.iter().filter(|diagnostic| diagnostic.is_warning());
    let warnings: String =
        warnings.map(|diagnostic| format!("- {}× {}\n", diagnostic.count, escaped(&diagnostic.message()))).collect();
    if warnings.is_empty() { text } else { format!("{text}\n### Import warnings\n\n{warnings}") }
}
