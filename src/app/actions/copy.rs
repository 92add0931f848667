//! Copying to the clipboard, with a word on whether it worked.

use gloo::timers::future::TimeoutFuture;
use leptos::{prelude::*, task::spawn_local};

use crate::{platform::dom, state::notices::Notices};

/// In milliseconds.
const CONFIRMATION_TIME: u32 = 2000;

/// Only secure pages have a clipboard. Elsewhere the text is saved as a file of this name.
pub fn copy_or_save(notices: Notices, text: String, file_name: String) {
    let copying = dom::copy(&text);
    spawn_local(async move {
        if copying.await {
            notices.has_copied.try_set(true);
            TimeoutFuture::new(CONFIRMATION_TIME).await;
            notices.has_copied.try_set(false);
        } else {
            dom::download_text(&file_name, &text, "text/plain");
        }
    });
}
