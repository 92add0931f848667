//! Suggests what could come next in an expression that is being typed.

use api::expr::{Completion, Completions, ExpressionRole, Token, arg_path, is_word_part, literal, split_name, tokens};
use model::{Trace, TraceFile};
use store::YieldBudget;

use super::{
    fields::{Field, Meaning, NAMES},
    parse::Vocabulary,
};

const MAX_OFFERED: usize = 40;
const MAX_ARG_KEYS: usize = 300;

const OPERATORS: [(&str, &str); 7] = [
    ("== ", "is"),
    ("!= ", "is not"),
    ("~ \"", "matches a regular expression"),
    ("!~ \"", "does not match"),
    ("> ", "is more than"),
    ("< ", "is less than"),
    ("IN (", "is one of a list"),
];
const JOINTS: [(&str, &str); 2] = [("&& ", "and"), ("|| ", "or")];
const CALLS: [(&str, &str); 4] = [
    ("has(", "whether the event has a field"),
    ("path(", "an arg as a normalised path"),
    ("demangled(", "an arg as a C++ or Rust name"),
    ("FNAME(\"", "the functions whose whole name matches"),
];

/// The args that a sample of the events has, as expressions.
pub async fn arg_keys(trace: &Trace) -> Vec<String> {
    let mut keys = Vec::<Vec<u8>>::new();
    for (_, file) in trace.files() {
        let mut add = |json: &[u8]| {
            for (key, _) in json::members(json) {
                if keys.len() < MAX_ARG_KEYS && keys.iter().all(|known| known != key) {
                    keys.push(key.into());
                }
            }
        };
        file.args.visit(24, &mut YieldBudget::default(), &mut add).await;
    }
    keys.iter().map(|key| arg_path([json::to_text(key).as_str()])).collect()
}

struct Suggestions {
    typed: String,
    completions: Completions,
}

impl Suggestions {
    fn fits(&self, text: &str) -> bool {
        self.completions.items.len() < MAX_OFFERED && text.len() < 400 && text.to_lowercase().contains(&self.typed)
    }

    fn add(&mut self, text: &str, hint: &str) {
        let items = &mut self.completions.items;
        if items.iter().all(|item| item.text != text) {
            let starts = |text: &str| text.trim_start_matches('"').to_lowercase().starts_with(&self.typed);
            let place = if starts(text) { items.partition_point(|item| starts(&item.text)) } else { items.len() };
            items.insert(place, Completion { text: text.into(), hint: hint.into() });
        }
    }

    fn add_fitting<'a>(&mut self, candidates: impl IntoIterator<Item = (&'a str, &'a str)>) {
        for (text, hint) in candidates {
            if self.fits(text) {
                self.add(text, hint);
            }
        }
    }
}

/// `typed` is the text before the caret.
pub fn complete(
    typed: &str,
    role: ExpressionRole,
    trace: &Trace,
    vocabulary: Vocabulary,
    arg_keys: &[String],
) -> Completions {
    // The lexer's warning about an open quote says where it is.
    let unclosed = tokens(typed).err().and_then(|error| typed.char_indices().nth(error.column));
    let quote = unclosed.filter(|(_, mark)| matches!(mark, '"' | '\'')).map(|(at, _)| at);
    let kept = quote.unwrap_or_else(|| typed.trim_end_matches(is_word_part).len());
    let mut offer = Suggestions {
        typed: typed[kept + usize::from(quote.is_some())..].to_lowercase(),
        completions: Completions { kept, items: Vec::new() },
    };
    let before: Vec<_> = tokens(&typed[..kept]).unwrap_or_default().into_iter().map(|(token, _)| token).collect();
    match before.split_last().map_or(&[][..], |(_end, tokens)| tokens) {
        _ if role == ExpressionRole::Formula => {
            for name in vocabulary.metrics.iter().map(|metric| &metric.name) {
                let spelled = if name.chars().all(is_word_part) { name.clone() } else { format!("`{name}`") };
                offer.add_fitting([(&*spelled, "")]);
            }
        }
        [.., Token::Word(word), Token::Mark(mark @ ("==" | "!=" | "~" | "!~" | "("))]
            if *mark != "(" || quote.is_some() =>
        {
            for (_, file) in trace.files() {
                offer_values(&mut offer, file, word, matches!(*mark, "~" | "!~" | "("));
            }
        }
        _ if quote.is_some() => {}
        [.., Token::Word(_) | Token::Mark("]")] => offer.add_fitting(OPERATORS),
        [.., Token::Integer(_) | Token::Real(_) | Token::Text(_) | Token::Mark(")")] => offer.add_fitting(JOINTS),
        [.., Token::Mark("<" | "<=" | ">" | ">=")] if offer.typed.is_empty() => {}
        _ => {
            let is_offered = |(_, _, help): &&(&str, _, &str)| !help.is_empty() || typed[kept..].len() > 1;
            offer.add_fitting(NAMES.iter().filter(is_offered).map(|&(name, _, help)| (name, help)));
            offer.add_fitting(vocabulary.definitions.iter().filter_map(|definition| split_name(definition)));
            offer.add_fitting(arg_keys.iter().map(|key| (&**key, "")));
            offer.add_fitting(CALLS);
        }
    }
    offer.completions.items.retain(|item| item.text != typed[kept..]);
    offer.completions
}

fn offer_values(offer: &mut Suggestions, file: &TraceFile, word: &str, is_regex: bool) {
    let mut add = |text: &str| {
        if !text.is_empty() && offer.fits(text) {
            offer.add(&literal(&if is_regex { regex_lite::escape(text) } else { text.into() }), "");
        }
    };
    let meaning = NAMES.iter().find(|&&(name, _, _)| name.eq_ignore_ascii_case(word)).map(|&(_, meaning, _)| meaning);
    let (frame_table, locations) = (&file.frame_table, file.frame_table.locations().iter());
    match meaning.or(word.eq_ignore_ascii_case("fname").then_some(Meaning::Field(Field::Name))) {
        Some(Meaning::Field(Field::Name) | Meaning::Stack(Field::Name)) => {
            frame_table.iter().for_each(|frame| add(frame_table.text(frame.name)))
        }
        Some(Meaning::Field(Field::Category)) => {
            frame_table.iter().for_each(|frame| add(frame_table.text(frame.category)))
        }
        Some(Meaning::Field(Field::File)) => locations.for_each(|location| add(frame_table.text(location.file))),
        Some(Meaning::Field(Field::Library)) => locations.for_each(|location| add(frame_table.text(location.library))),
        Some(Meaning::Field(Field::Thread)) => file.tracks.iter().for_each(|track| add(&track.name)),
        Some(Meaning::Field(Field::Process)) => file.groups.iter().for_each(|group| add(&group.name)),
        _ => {}
    }
}
