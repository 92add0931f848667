//! Any JSON whose head tells nothing is tried as Trace Event JSON. The keys of another format may still come, after any
//! amount of other data, so the text is kept until the first event.

use crate::import::{
    ImportError,
    error::MAX_WHOLE,
    formats::{Fetch, recognize_json},
};

#[derive(Default)]
pub struct OtherFormat {
    pub text: Vec<u8>,
    /// Once it is known. The rest of the text is then only kept.
    pub format: Option<Fetch>,
}

impl OtherFormat {
    pub fn keep(&mut self, text: &[u8]) -> Result<(), ImportError> {
        if self.text.len() + text.len() > MAX_WHOLE {
            return Err(ImportError::TooLarge);
        }
        self.text.extend_from_slice(text);
        Ok(())
    }

    /// Whether the text so far is of another format.
    pub fn recognize(&mut self) -> bool {
        self.format = self.format.or_else(|| recognize_json(&self.text));
        self.format.is_some()
    }
}
