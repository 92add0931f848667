//! A user's colours as text: a line for each, with a pattern, or a module and a function, and then the colour.

use api::{legend::ColorRule, trace::Color};

use crate::palette::css;

fn rule(line: &str) -> Result<ColorRule, String> {
    let is_tabbed = line.contains('\t');
    let mut fields: Vec<_> =
        line.split(if is_tabbed { '\t' } else { ' ' }).map(str::trim).filter(|line| !line.is_empty()).collect();
    let name = fields.pop().filter(|_| !fields.is_empty()).ok_or("It needs a pattern and then a colour.")?;
    // gnuplot writes dark-green where CSS has darkgreen.
    let color =
        csscolorparser::parse(&name.replace(['-', ' '], "")).map_err(|_| format!("“{name}” is not a colour."))?;
    let [red, green, blue, _] = color.to_rgba8();
    let pattern = match fields[..] {
        ["*", "*"] => "*".into(),
        _ => fields.join(if is_tabbed { "." } else { " " }),
    };
    Ok(ColorRule { pattern, rgb: [red, green, blue] })
}

pub fn parse(text: &str) -> Result<Vec<ColorRule>, String> {
    let lines = (1..).zip(text.trim_start_matches('\u{feff}').lines().map(str::trim));
    let lines: Vec<_> = lines.filter(|(_, line)| !line.is_empty() && !line.starts_with('#')).collect();
    if lines.len() > Color::MAX_CUSTOM {
        return Err(format!("A map may have {} lines.", Color::MAX_CUSTOM));
    }
    lines.into_iter().map(|(number, line)| rule(line).map_err(|error| format!("Line {number}: {error}"))).collect()
}

pub fn write(rules: &[ColorRule]) -> String {
    rules.iter().map(|rule| format!("{}\t{}\n", rule.pattern, css(rule.rgb))).collect()
}

/// The pattern that fits `text` alone.
pub fn pattern_of(text: &str) -> String {
    text.replace('*', "\\*").replace(char::is_control, "*")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_forms_of_line_are_read_and_written_back() {
        let rules = parse("\u{feff}# mine\r\nalgebra\t*\tdark-green\r\n\nRun task #f00\n*\t*\tgray").unwrap();
        assert_eq!(write(&rules), "algebra.*\t#006400\nRun task\t#ff0000\n*\t#808080\n");
        assert_eq!(parse(&write(&rules)), Ok(rules));
        assert_eq!(parse("a red\nb\tbleu"), Err("Line 2: “bleu” is not a colour.".into()));
    }
}
