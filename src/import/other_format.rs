//! Any JSON whose head tells nothing is tried as Trace Event JSON. The keys of another format may still come, after any
//! amount of other data, so the text is kept until the first event.

use crate::{
    error::{ImportError, MAX_WHOLE},
    registry::is_other_json,
};

#[derive(Default)]
pub struct OtherFormat {
    pub text: Vec<u8>,
    /// The rest of the text is then only kept.
    pub is_recognized: bool,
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
        self.is_recognized = self.is_recognized || is_other_json(&self.text);
        self.is_recognized
    }
}
