//! The fragment of the standalone page's address: Spanloom's own, Perfetto's and speedscope's.

use api::trace::Interval;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};

use crate::panel::Panel;

pub(crate) const ESCAPED_IN_PATH: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');
const ESCAPED: &AsciiSet = &ESCAPED_IN_PATH.remove(b'/').remove(b':');

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Link {
    pub url: Option<String>,
    /// Further files to merge with it.
    pub with: Vec<String>,
    pub baseline: Vec<String>,
    /// The name of a local baseline.
    pub against: Option<String>,
    /// The name of a local file, which the page has to ask for.
    pub file: Option<String>,
    /// Its bytes, by which it is known if it has been renamed.
    pub size: Option<u64>,
    pub title: Option<String>,
    pub state: Option<String>,
    /// On the file's own clock.
    pub window: Option<Interval>,
    /// It gets all the room.
    pub panel: Option<Panel>,
}

impl Link {
    pub fn parse(fragment: &str) -> Self {
        let fragment = fragment.trim_start_matches('#');
        let query = fragment.strip_prefix('!').map_or(fragment, |route| route.split_once('?').unwrap_or_default().1);
        let all = |key: &str| {
            let values = query.split('&').filter_map(|pair| pair.strip_prefix(key)?.strip_prefix('='));
            values.map(|value| percent_decode_str(value).decode_utf8_lossy().into_owned()).collect::<Vec<_>>()
        };
        let find = |key| all(key).pop().filter(|value| !value.is_empty());
        let time = |key| find(key)?.split('.').next()?.parse().ok();
        Self {
            url: find("url").or_else(|| find("profileURL")),
            with: all("with"),
            baseline: all("baseline"),
            against: find("against"),
            file: find("file"),
            size: find("size").and_then(|size| size.parse().ok()),
            title: find("title"),
            state: find("state"),
            window: time("visStart").zip(time("visEnd")).map(|(start, end)| Interval::between(start, end)),
            panel: match find("view").as_deref() {
                Some("left-heavy") => Some(Panel::Flame),
                Some("sandwich") => Some(Panel::Table),
                _ => None,
            },
        }
    }

    /// With its `#`. The window and the panel are not written: the state holds them.
    pub fn fragment(&self) -> String {
        let size = self.size.map(|size| size.to_string());
        let lists: [(_, &[String]); 8] = [
            ("url", self.url.as_slice()),
            ("with", &self.with),
            ("file", self.file.as_slice()),
            ("size", size.as_slice()),
            ("baseline", &self.baseline),
            ("against", self.against.as_slice()),
            ("title", self.title.as_slice()),
            ("state", self.state.as_slice()),
        ];
        let mut pairs = Vec::new();
        for (key, values) in lists {
            pairs.extend(values.iter().map(|value| format!("{key}={}", utf8_percent_encode(value, ESCAPED))));
        }
        format!("#{}", pairs.join("&"))
    }
}
