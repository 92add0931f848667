//! Splits a query into statements, and turns those of PerfettoSQL into SQLite's.

use api::sql::{
    MAX_SQL_LEN, SqlError,
    lex::{Token, TokenKind, tokens},
};

/// Their tables and functions are always there.
const MODULES: [&str; 4] = ["slices.with_context", "slices.self_dur", "sched.with_context", "time.conversion"];

pub struct Statement {
    /// Where `text` starts in the query. Words are only ever blanked out, so that errors keep their places.
    pub start: usize,
    pub text: String,
}

fn missing(what: &str, from: &Token, to: &Token) -> SqlError {
    SqlError::new(format!("Spanloom does not have {what}.")).at(from.start..to.place().end)
}

fn starts_with(code: &[Token], words: &[&str]) -> bool {
    code.len() >= words.len() && code.iter().zip(words).all(|(token, word)| token.is(word))
}

fn check_module(code: &[Token]) -> Result<(), SqlError> {
    let name: String = code[3..].iter().map(|token| token.text).collect();
    if MODULES.contains(&&*name) || ["*", "slices.*", "sched.*", "time.*"].contains(&&*name) {
        return Ok(());
    }
    let error = missing(&format!("the module {name}"), code.get(3).unwrap_or(&code[0]), &code[code.len() - 1]);
    Err(SqlError { message: format!("{} It has {}.", error.message, MODULES.join(", ")), ..error })
}

fn check_features(code: &[Token]) -> Result<(), SqlError> {
    for words in code.windows(3) {
        match words {
            [name, mark, open] if name.kind == TokenKind::Word && mark.is("!") && open.is("(") => {
                return Err(missing(&format!("macros, such as {}!", name.text), name, mark));
            }
            [using, name, _] if using.is("using") && name.text.to_ascii_lowercase().starts_with("span_") => {
                return Err(missing(&name.text.to_ascii_uppercase(), name, name));
            }
            _ => {}
        }
    }
    Ok(())
}

/// `rest` is what follows `CREATE [OR REPLACE] PERFETTO`.
fn create(sql: &str, code: &[Token], rest: &[Token], all: &mut Vec<Statement>) -> Result<(), SqlError> {
    let [kind, name, ..] = rest else { return Err(SqlError::new("incomplete input").at(code[code.len() - 1].place())) };
    if kind.is("index") {
        return Ok(());
    }
    if !kind.is("table") && !kind.is("view") {
        return Err(missing(&format!("CREATE PERFETTO {}", kind.text.to_ascii_uppercase()), &code[0], kind));
    }
    if code[1].is("or") {
        all.push(Statement { start: code[0].start, text: format!("DROP {} IF EXISTS {}", kind.text, name.text) });
    }
    // The types of the columns may come before the query.
    let query = rest.iter().find(|token| token.is("as")).map_or(name.place().end, |token| token.start);
    let (start, end) = (code[0].start, code[code.len() - 1].place().end);
    let [before, after] = [code[0].place().end..kind.start, name.place().end..query.max(name.place().end)];
    let text = [
        code[0].text,
        &" ".repeat(before.len()),
        &sql[before.end..after.start],
        &" ".repeat(after.len()),
        &sql[after.end..end],
    ];
    all.push(Statement { start, text: text.concat() });
    Ok(())
}

pub fn statements(sql: &str) -> Result<Vec<Statement>, SqlError> {
    if sql.len() > MAX_SQL_LEN {
        return Err(SqlError::new(format!("A query can have at most {} kB.", MAX_SQL_LEN / 1000)));
    }
    // Text that is copied from a web page often has other blanks than SQLite's.
    let blanked = |token: Token| match token.kind {
        TokenKind::Blank if !token.text.is_ascii() => " ".repeat(token.text.len()),
        _ => token.text.into(),
    };
    let (sql, mut all): (String, _) = (tokens(sql).map(blanked).collect(), Vec::new());
    let code: Vec<_> = tokens(&sql).filter(Token::is_code).collect();
    for code in code.split(|token| token.is(";")).filter(|code| !code.is_empty()) {
        check_features(code)?;
        let prefixes: [&[&str]; 2] = [&["create", "perfetto"], &["create", "or", "replace", "perfetto"]];
        if let Some(prefix) = prefixes.into_iter().find(|prefix| starts_with(code, prefix)) {
            create(&sql, code, &code[prefix.len()..], &mut all)?;
        } else if starts_with(code, &["include", "perfetto", "module"]) {
            check_module(code)?;
        } else if !starts_with(code, &["drop", "perfetto", "index"]) {
            all.push(Statement {
                start: code[0].start,
                text: sql[code[0].start..code[code.len() - 1].place().end].into(),
            });
        }
    }
    Ok(all)
}
