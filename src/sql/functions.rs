//! The functions that Perfetto adds to SQLite's.

use std::{cell::RefCell, rc::Rc};

use api::sql::Value;
use regex_lite::Regex;

use crate::{limits::Stop, relation::Pattern, source::Source, sqlite::Function};

/// In nanoseconds, by the endings of the names of `time_to_…` and `time_from_…`.
const TIME_UNITS: [(&str, i64); 7] = [
    ("ns", 1),
    ("us", 1_000),
    ("ms", 1_000_000),
    ("s", 1_000_000_000),
    ("min", 60_000_000_000),
    ("hours", 3_600_000_000_000),
    ("days", 86_400_000_000_000),
];
/// Matching a byte is about the work of testing this many rows.
const REGEX_WORK: usize = 8;

thread_local! {
    /// A query has few, and uses each for many rows.
    static RECENT_REGEXES: RefCell<Vec<Rc<Regex>>> = const { RefCell::new(Vec::new()) };
}

fn regex(pattern: &str) -> Result<Rc<Regex>, Stop> {
    const MAX_RECENT: usize = 16;
    RECENT_REGEXES.with_borrow_mut(|recent| {
        if let Some(regex) = recent.iter().find(|regex| regex.as_str() == pattern) {
            return Ok(regex.clone());
        }
        let regex = Regex::new(pattern).map_err(|error| Stop::Failed(format!("bad regular expression: {error}")))?;
        recent.truncate(MAX_RECENT - 1);
        Ok(recent.insert_mut(0, Rc::new(regex)).clone())
    })
}

pub fn regex_pattern(pattern: &str) -> Result<Pattern, Stop> {
    regex(pattern).map(|regex| Rc::new(move |text: &str| regex.is_match(text)) as _)
}

/// None if either is NULL.
fn with_regex<T>(
    source: Source,
    pattern: &Value,
    text: &Value,
    apply: fn(&Regex, &str) -> T,
) -> Result<Option<T>, Stop> {
    if *pattern == Value::Null || *text == Value::Null {
        return Ok(None);
    }
    let text = text.to_string();
    source.limits.spend(REGEX_WORK * text.len())?;
    Ok(Some(apply(&*regex(&pattern.to_string())?, &text)))
}

/// The first group, or the whole match if there is none.
fn extracted(regex: &Regex, text: &str) -> Option<String> {
    let groups = regex.captures(text)?;
    Some(groups.get(usize::from(regex.captures_len() > 1))?.as_str().into())
}

pub struct Definition<'a> {
    pub name: String,
    pub parameters: &'static [&'static str],
    pub function: Function<'a>,
}

pub fn functions<'a>(source: Source<'a>) -> Vec<Definition<'a>> {
    let mut all = Vec::new();
    let mut add = |name: &str, parameters, function: Function<'a>| {
        all.push(Definition { name: name.into(), parameters, function })
    };
    let extract_arg = move |arguments: &[Value]| match arguments {
        [Value::Integer(set), Value::Text(key), ..] => {
            source.arg_set(*set).map_or(Ok(Value::Null), |set| Ok(set.get(key)?.value))
        }
        [Value::Null, ..] | [_, Value::Null, ..] => Ok(Value::Null),
        _ => Err(Stop::Failed("extract_arg takes an arg_set_id and a key, such as 'args.name'".into())),
    };
    add("extract_arg", &["arg_set_id", "key"], Box::new(extract_arg));
    add("trace_start", &[], Box::new(move |_| Ok(source.start().into())));
    add("trace_end", &[], Box::new(move |_| Ok(source.start().saturating_add(source.trace.duration()).into())));
    add("trace_dur", &[], Box::new(move |_| Ok(source.trace.duration().into())));
    let regexp =
        move |arguments: &[Value]| Ok(with_regex(source, &arguments[0], &arguments[1], Regex::is_match)?.into());
    add("regexp", &["pattern", "text"], Box::new(regexp));
    let regexp_extract =
        move |arguments: &[Value]| Ok(with_regex(source, &arguments[1], &arguments[0], extracted)?.into());
    add("regexp_extract", &["text", "pattern"], Box::new(regexp_extract));
    let str_split = |arguments: &[Value]| match arguments {
        [Value::Text(text), Value::Text(delimiter), Value::Integer(index @ 0..)] if !delimiter.is_empty() => {
            Ok(usize::try_from(*index)
                .ok()
                .and_then(|index| text.split(&**delimiter).nth(index))
                .map(String::from)
                .into())
        }
        [Value::Null, ..] => Ok(Value::Null),
        _ => Err(Stop::Failed("str_split takes a text, a delimiter and an index from 0".into())),
    };
    add("str_split", &["text", "delimiter", "index"], Box::new(str_split));
    for (unit, scale) in TIME_UNITS {
        let convert = |exact: fn(i64, i64) -> Option<i64>, factor: f64| -> Function<'a> {
            Box::new(move |arguments| {
                let exactly = if let Value::Integer(time) = arguments[0] { exact(time, scale) } else { None };
                Ok(exactly.map_or_else(|| arguments[0].as_real().map(|time| time * factor).into(), Value::Integer))
            })
        };
        add(&format!("time_to_{unit}"), &["nanoseconds"], convert(i64::checked_div, 1.0 / scale as f64));
        add(&format!("time_from_{unit}"), &["time"], convert(i64::checked_mul, scale as f64));
    }
    all
}
