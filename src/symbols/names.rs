//! The forms of a function's name.

pub fn demangled(symbol: &[u8]) -> String {
    let text = String::from_utf8_lossy(symbol);
    // Any other would be read as a type, and a function `f` as `float`.
    if symbol.starts_with(b"_") { addr2line::demangle_auto(text, None) } else { text }.into_owned()
}

/// Without the parameters at its end, and what qualifies them.
pub fn short(name: &str) -> &str {
    let call = name.trim_end_matches(['&', ' ']).trim_end_matches(" volatile").trim_end_matches(" const");
    let mut depth = 0;
    let opening = call.strip_suffix(')').and_then(|_| {
        call.bytes().rposition(|byte| {
            depth += i32::from(byte == b')') - i32::from(byte == b'(');
            depth == 0
        })
    });
    let bare = opening.map(|at| call[..at].trim_end());
    bare.filter(|bare| !bare.is_empty() && !bare.ends_with("operator")).unwrap_or(name)
}

/// What is left of it however a tool prints it: without version, parameters, template arguments, return type or hash.
pub fn stem(name: &str) -> String {
    let name = name.split_once(" [clone ").map_or(name, |(original, _)| original);
    let name = short(name.split_once('@').map_or(name, |(unversioned, _)| unversioned));
    let is_hash = |last: &str| last.len() == 16 && last.bytes().all(|byte| byte.is_ascii_hexdigit());
    let name = name.rsplit_once("::h").filter(|&(_, suffix)| is_hash(suffix)).map_or(name, |(path, _)| path);
    let mut depth = 0;
    let is_outside = |&letter: &char| {
        let before = depth;
        depth = (depth + i32::from("<([{".contains(letter)) - i32::from(">)]}".contains(letter))).max(0);
        before == 0 && depth == 0
    };
    let outside: String = name.chars().filter(is_outside).collect();
    outside.split_whitespace().next_back().unwrap_or_default().into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_short_name_has_no_parameters() {
        for (long, expected) in [
            ("geo::Circle::area(int) const", "geo::Circle::area"),
            ("double sum<double>(double, void (*)(long))", "double sum<double>"),
            ("main::{lambda()#1}::operator()() &&", "main::{lambda()#1}::operator()"),
            ("a::operator()", "a::operator()"),
            ("main.(*Tree).Walk", "main.(*Tree).Walk"),
            ("(anonymous)", "(anonymous)"),
            ("a)", "a)"),
        ] {
            assert_eq!(short(long), expected);
        }
    }

    #[test]
    fn a_name_of_c_is_left_alone() {
        assert_eq!([&b"f"[..], b"Ss", b"_start", b"_Z1fv"].map(demangled), ["f", "Ss", "_start", "f()"]);
    }

    #[test]
    fn tools_agree_on_the_stem() {
        for (one, other) in [
            ("double geo::sum<double>(double, long)", "geo::sum<double>"),
            ("memcpy@@GLIBC_2.14", "memcpy"),
            ("app::run::h0123456789abcdef", "app::run"),
            ("(anonymous namespace)::f(int) [clone .isra.0]", "(anonymous namespace)::f"),
        ] {
            assert_eq!(stem(one), stem(other));
        }
        assert_ne!(stem("a::f"), stem("b::f"));
    }
}
