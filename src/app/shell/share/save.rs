//! Saves a file that takes a while to make.

use std::sync::Arc;

use leptos::{prelude::*, task::spawn_local};
use web_sys::Blob;

use crate::{
    platform::dom,
    state::{notices::Notices, popups::Popups, session::Session},
    ui::widgets::{Action, action},
};

pub type Saving = std::pin::Pin<Box<dyn Future<Output = Result<Blob, String>>>>;

/// What saves a file with this ending.
pub fn save(
    session: Session,
    notices: Notices,
    popups: Popups,
    ending: String,
    make: Arc<dyn Fn() -> Saving + Send + Sync>,
) -> Action {
    action(move || {
        save_as(notices, session.file_name(&ending), make());
        popups.popup.set(None);
    })
}

pub fn save_as(notices: Notices, name: String, saving: Saving) {
    notices.saving.set(Some(name.clone()));
    spawn_local(async move {
        notices.error.set(saving.await.map(|blob| dom::download(&name, &blob)).err());
        notices.saving.set(None);
    });
}
