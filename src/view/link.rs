//! The fragment of the standalone page's address: Spanloom's own, Perfetto's and speedscope's.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};

use super::state::Panel;
use crate::model::Interval;

const ESCAPED: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~').remove(b'/').remove(b':');

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Link {
    pub url: Option<String>,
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
        let find = |key: &str| {
            let value = query.rsplit('&').find_map(|pair| pair.strip_prefix(key)?.strip_prefix('='))?;
            Some(percent_decode_str(value).decode_utf8_lossy().into_owned()).filter(|value| !value.is_empty())
        };
        let time = |key| find(key)?.split('.').next()?.parse().ok();
        Self {
            url: find("url").or_else(|| find("profileURL")),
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
        let pairs =
            [("url", &self.url), ("file", &self.file), ("size", &size), ("title", &self.title), ("state", &self.state)];
        let pair = |(key, value): (_, &Option<String>)| {
            Some(format!("{key}={}", utf8_percent_encode(value.as_ref()?, ESCAPED)))
        };
        format!("#{}", pairs.into_iter().filter_map(pair).collect::<Vec<_>>().join("&"))
    }
}
