//! What the user drops or picks: a trace, a folder that is one, or binaries and sources that belong to one.

use std::pin::Pin;

use gloo::events::EventListener;
use js_sys::{Array, Uint8Array};
use leptos::{prelude::*, task::spawn_local};
use spanloom::{model::is_binary, parts::MissingPart};
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::JsFuture;
use wasm_split_helpers::wasm_split;
use web_sys::{DataTransfer, File, FileSystemEntry, HtmlInputElement};

use super::folders::{MOST_FILES, list, pack};
use crate::{
    element::Runtime,
    revising::Offer,
    state::{Opener, Viewer},
};

/// Only a hint, since a trace may have any name.
const SOURCE_ENDINGS: &str =
    "c h cc cpp cxx hh hpp hxx inl rs go zig s f f90 m mm swift cs java kt scala py rb php lua js mjs cjs jsx ts tsx";

enum Handed {
    Entries(Vec<FileSystemEntry>),
    Files(Array),
}

/// What the user has asked for.
#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    Any,
    /// The files are for the trace that is open.
    Add,
}

fn is_source(name: &str) -> bool {
    name.rsplit_once('.').is_some_and(|(_, ending)| SOURCE_ENDINGS.split(' ').any(|it| it.eq_ignore_ascii_case(ending)))
}

async fn is_of_a_program(name: &str, file: &File) -> bool {
    let Ok(head) = file.slice_with_i32_and_i32(0, 4) else { return false };
    is_source(name)
        || JsFuture::from(head.array_buffer()).await.is_ok_and(|it| is_binary(&Uint8Array::new(&it).to_vec()))
}

impl Viewer {
    pub fn pick_several(self, is_folder: bool, purpose: Purpose) {
        let input: HtmlInputElement = document().create_element("input").unwrap_throw().unchecked_into();
        input.set_type("file");
        input.set_multiple(true);
        input.set_webkitdirectory(is_folder);
        let picker = input.clone();
        let take = move |_: &_| {
            picker.files().into_iter().for_each(|it| self.sort_out(Handed::Files(Array::from(&it)), purpose))
        };
        EventListener::once(&input, "change", take).forget();
        input.click();
        // An experiment needs much code, which can come while the user looks for it.
        if is_folder {
            self.runtime.with_value(Runtime::link_all);
        }
    }

    fn takes_program_files(self) -> bool {
        untrack(|| self.is_ready() && self.outline(|outline| outline.summary.code.is_known))
            && !self.loader.is_reading()
    }

    pub fn take_dropped(self, dropped: &DataTransfer, files: Array) {
        let items = dropped.items();
        let entries: Vec<_> =
            (0..items.length()).filter_map(|index| items.get(index)?.webkit_get_as_entry().ok()?).collect();
        if entries.iter().any(FileSystemEntry::is_directory) {
            self.sort_out(Handed::Entries(entries), Purpose::Any)
        } else {
            self.take_files(files)
        }
    }

    pub fn take_files(self, files: Array) {
        if files.length() > 1 {
            return self.sort_out(Handed::Files(files), Purpose::Any);
        }
        let file: File = files.get(0).unchecked_into();
        let name = file.name();
        let is_library = || untrack(|| self.outline(|it| it.summary.libraries.contains(&name)));
        if self.takes_program_files() && (is_source(&name) || is_library()) {
            self.offer(Offer { files: vec![(name, file)], may_be_trace: true })
        } else {
            self.open_for_user(&files)
        }
    }

    fn sort_out(self, handed: Handed, purpose: Purpose) {
        spawn_local(async move {
            let work = async { start(self, handed, purpose).await.map_err(|missing| missing.to_string())?.await };
            work.await.unwrap_or_else(|message| self.show_error(message));
        });
    }
}

type Work = Pin<Box<dyn Future<Output = Result<(), String>>>>;

#[wasm_split(menus, fallible)]
fn start(viewer: Viewer, handed: Handed, purpose: Purpose) -> Result<Work, MissingPart> {
    Ok(Box::pin(sort_out(viewer, handed, purpose)))
}

async fn sort_out(viewer: Viewer, handed: Handed, purpose: Purpose) -> Result<(), String> {
    const UNREADABLE: &str = "The browser could not read the folder.";
    let with_path = |file: File| {
        let path = js_sys::Reflect::get(&file, &"webkitRelativePath".into()).ok().and_then(|it| it.as_string());
        (path.filter(|it| !it.is_empty()).unwrap_or_else(|| file.name()), file)
    };
    let files = match handed {
        Handed::Entries(entries) => list(entries).await.map_err(|_| UNREADABLE)?,
        Handed::Files(files) => files.iter().map(|it| with_path(it.unchecked_into())).collect(),
    };
    if files.len() > MOST_FILES {
        return Err(format!("The folder has over {MOST_FILES} files. Choose a smaller one."));
    }
    // Other programs write a log.xml too.
    let is_experiment = |folder: &str| {
        let mut own = files.iter().filter_map(|it| it.0.strip_prefix(folder));
        folder.ends_with(".er") || own.any(|name| name == "/map.xml")
    };
    if purpose == Purpose::Any
        && files.iter().filter_map(|it| it.0.strip_suffix("/log.xml")).take(1000).any(is_experiment)
    {
        viewer.open_for_user(&Array::of1(&pack(&files).ok_or(UNREADABLE)?.into()));
        return Ok(());
    }
    let (traces, mut rest) = (Array::new(), Vec::new());
    for (path, file) in files {
        if purpose == Purpose::Add || path.contains('/') || is_of_a_program(&path, &file).await {
            rest.push((path, file));
        } else {
            traces.push(&file);
        }
    }
    if traces.length() > 0 {
        // It shows its own failure.
        if viewer.open(&traces, Opener::User, None).await.is_err() {
            return Ok(());
        }
    } else if !viewer.takes_program_files() {
        return Err(match rest.iter().any(|it| it.0.contains('/')) || rest.is_empty() {
            true => "This folder holds no gprofng experiment, which is a folder with a log.xml. Open any other trace as a file.",
            false => "These are binaries or sources. Open a profile of them first, or drop it with them.",
        }
        .into());
    }
    viewer.offer(Offer { files: rest, may_be_trace: false });
    viewer.focus();
    Ok(())
}
