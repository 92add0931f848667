//! A choice of tracks by their names.

/// Words that must all be in a track's name or its group's. Commas separate alternatives.
pub struct TrackFilter(Vec<Vec<String>>);

impl TrackFilter {
    pub fn new(text: &str) -> Self {
        let alternatives =
            text.split(',').map(|words| words.split_whitespace().map(str::to_lowercase).collect::<Vec<_>>());
        Self(alternatives.filter(|words| !words.is_empty()).collect())
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The texts are the name and the detail of a group, and then those of its track, with its subject.
    pub fn keeps(&self, texts: [&str; 5]) -> bool {
        self.is_empty() || {
            let title = texts.join(" ").to_lowercase();
            self.0.iter().any(|words| words.iter().all(|word| title.contains(word)))
        }
    }
}
