//! gprofng's XML is not well formed: it has no root, escapes almost nothing and is padded with NULs. So it is scanned for tags.

#[derive(Clone, Copy)]
pub struct Tag<'a> {
    pub name: &'a str,
    attributes: &'a str,
    /// Up to its end tag, if that is on its line.
    pub text: &'a str,
}

pub fn tags(xml: &str) -> impl Iterator<Item = Tag<'_>> {
    xml.lines().filter_map(|line| {
        let line =
            line.trim_matches(|character: char| character == '\0' || character.is_whitespace()).strip_prefix('<')?;
        // A name such as operator> may stand in an attribute.
        let mut is_quoted = false;
        let end = line.find(|character| {
            is_quoted ^= character == '"';
            character == '>' && !is_quoted
        })?;
        let (name, attributes) = line[..end].split_at(line[..end].find(' ').unwrap_or(end));
        Some(Tag { name, attributes, text: line[end + 1..].rsplit_once("</").map_or("", |(text, _)| text) })
    })
}

impl<'a> Tag<'a> {
    pub fn get(self, key: &str) -> Option<&'a str> {
        let mut parts = self.attributes.split('"');
        std::iter::from_fn(|| parts.next().zip(parts.next()))
            .find(|&(name, _)| name.trim().strip_suffix('=') == Some(key))
            .map(|(_, value)| value)
    }

    /// Decimal, or hexadecimal after `0x`.
    pub fn number(self, key: &str) -> Option<u64> {
        let text = self.get(key)?.trim_start_matches('+');
        text.strip_prefix("0x").map_or_else(|| text.parse().ok(), |digits| u64::from_str_radix(digits, 16).ok())
    }

    /// In nanoseconds.
    pub fn stamp(self) -> Option<i64> {
        let (seconds, nanoseconds) = self.get("tstamp")?.split_once('.')?;
        let [seconds, nanoseconds] = [seconds, nanoseconds]
            .map(|digits| digits.parse::<u32>().ok().filter(|&number| number < 1 << 30).map(i64::from));
        Some(seconds? * 1_000_000_000 + nanoseconds?)
    }
}
