//! What the user drops or picks: traces, folders of them, or binaries and sources that belong to one.

use std::pin::Pin;

use api::{
    protocol::ModuleLoadError,
    trace::{has_trace_extension, is_binary},
};
use gloo::events::EventListener;
use js_sys::{Array, Uint8Array};
use leptos::{prelude::*, task::spawn_local};
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::JsFuture;
use web_sys::{DataTransfer, File, FileSystemEntry, HtmlInputElement};

use super::{
    folders::{MAX_FILES, experiments, is_within, list, pack},
    input::HostInput,
};
use crate::{
    element::Runtime,
    revising::PendingUpdate,
    split,
    state::{Opener, Viewer},
};

/// Only a hint, since a trace may have any name.
const SOURCE_ENDINGS: &str =
    "c h cc cpp cxx hh hpp hxx inl rs go zig s f f90 m mm swift cs java kt scala py rb php lua js mjs cjs jsx ts tsx";

/// Of what else a build leaves in its folder.
const BUILT_ENDINGS: &str = "o obj a lib so dll d pch gch pcm cmake make pyc class jar";

enum Handed {
    Entries(Vec<FileSystemEntry>),
    Files(Array),
}

/// What the user has asked for.
#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    Any,
    /// The files are binaries and sources for the trace that is open.
    Add,
    /// They are traces for this side of it.
    Side(u8),
}

fn ends_in(name: &str, endings: &str) -> bool {
    name.rsplit_once('.').is_some_and(|(_, ending)| endings.split(' ').any(|it| it.eq_ignore_ascii_case(ending)))
}

fn is_source(name: &str) -> bool {
    ends_in(name, SOURCE_ENDINGS)
}

/// Looking into a file takes over a millisecond, and there may be thousands.
async fn is_of_a_program(name: &str, file: &File) -> bool {
    let Some(Ok(head)) = (!has_trace_extension(name)).then(|| file.slice_with_i32_and_i32(0, 4)) else { return false };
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
            picker.files().into_iter().for_each(|list| self.sort_out(Handed::Files(Array::from(&list)), purpose))
        };
        EventListener::once(&input, "change", take).forget();
        input.click();
        // An experiment needs much code, which can come while the user looks for it.
        if is_folder {
            self.runtime.with_value(Runtime::link_all);
        }
    }

    fn takes_program_files(self) -> bool {
        untrack(|| self.is_ready() && self.has_code()) && !self.loader.is_reading()
    }

    pub fn take_dropped(self, dropped: &DataTransfer, files: Array, purpose: Purpose) {
        let items = dropped.items();
        let entries: Vec<_> =
            (0..items.length()).filter_map(|index| items.get(index)?.webkit_get_as_entry().ok()?).collect();
        if entries.iter().any(FileSystemEntry::is_directory) {
            self.sort_out(Handed::Entries(entries), purpose)
        } else if purpose != Purpose::Any {
            self.sort_out(Handed::Files(files), purpose)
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
        let is_library = || untrack(|| self.trace_info(|trace_info| trace_info.summary.libraries.contains(&name)));
        if self.takes_program_files() && (is_source(&name) || is_library()) {
            self.offer(PendingUpdate {
                files: vec![(name, file.clone())],
                fallback: vec![file],
                ..PendingUpdate::default()
            })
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

const UNREADABLE: &str = "The browser could not read the folder.";

type Work = Pin<Box<dyn Future<Output = Result<(), String>>>>;

split!(
    menus,
    fn start(viewer: Viewer, handed: Handed, purpose: Purpose) -> Result<Work, ModuleLoadError> {
        Ok(Box::pin(sort_out(viewer, handed, purpose)))
    }
);

async fn sort_out(viewer: Viewer, handed: Handed, purpose: Purpose) -> Result<(), String> {
    let with_path = |file: File| {
        let path = js_sys::Reflect::get(&file, &"webkitRelativePath".into()).ok().and_then(|it| it.as_string());
        (path.filter(|it| !it.is_empty()).unwrap_or_else(|| file.name()), file)
    };
    let files = match handed {
        Handed::Entries(entries) => list(entries).await.map_err(|_| UNREADABLE)?,
        Handed::Files(files) => files.iter().map(|it| with_path(it.unchecked_into())).collect(),
    };
    if files.len() > MAX_FILES {
        return Err(format!("The folder has over {MAX_FILES} files. Choose a smaller one."));
    }
    let is_folder = files.is_empty() || files.iter().any(|it| it.0.contains('/'));
    let has_experiments = purpose != Purpose::Add && !experiments(&files).is_empty();
    let (traces, files) = if purpose == Purpose::Add { (Vec::new(), files) } else { tell_apart(files).await? };
    let is_for_the_open = !matches!(purpose, Purpose::Side(_)) && viewer.takes_program_files() && !has_experiments;
    let mut offer = PendingUpdate { files, ..PendingUpdate::default() };
    match purpose {
        _ if is_for_the_open && (is_folder || traces.is_empty()) => offer.fallback = traces,
        _ if traces.is_empty() && is_folder => return Err("This folder contains no trace.".into()),
        _ if traces.is_empty() => {
            return Err("These are binaries or sources. Open a profile of them first, or drop it with them.".into());
        }
        Purpose::Side(side) => {
            (offer.traces, offer.side) = (traces.into_iter().map(|file| HostInput::Bytes(file.into())).collect(), side)
        }
        // It shows its own failure.
        _ if viewer.open(&traces.iter().collect(), Opener::User, None).await.is_err() => return Ok(()),
        _ => offer.is_optional = is_folder,
    }
    if !offer.traces.is_empty() || !offer.files.is_empty() && viewer.takes_program_files() {
        viewer.offer(offer);
    }
    viewer.focus();
    Ok(())
}

/// Gives those that may be traces, named by their paths, and those that a trace may refer to. Each experiment is a
/// trace of its own, unless a group lists them.
async fn tell_apart(files: Vec<(String, File)>) -> Result<(Vec<File>, Vec<(String, File)>), String> {
    let (folders, mut traces, mut rest) = (experiments(&files), Vec::new(), Vec::new());
    let is_grouped = !folders.is_empty() && files.iter().any(|it| it.0.ends_with(".erg"));
    let is_outside = |path: &str| !folders.iter().any(|folder| is_within(path, folder));
    for folder in &folders[..if is_grouped { 1 } else { folders.len() }] {
        let is_alone = is_grouped || folders.len() == 1;
        let own: Vec<_> = files
            .iter()
            .filter(|it| is_alone && !(is_outside(&it.0) && has_trace_extension(&it.0)) || is_within(&it.0, folder))
            .cloned()
            .collect();
        traces.push(
            pack(if is_alone { folder.split('/').next().unwrap_or(folder) } else { folder }, &own).ok_or(UNREADABLE)?,
        );
    }
    for (path, file) in files.iter().filter(|it| is_outside(&it.0)) {
        let is_found = path.contains('/');
        let may_be_trace = match is_found {
            true => {
                (folders.is_empty() || has_trace_extension(path))
                    && !is_source(path)
                    && !ends_in(path, BUILT_ENDINGS)
                    && !path.contains("/.git/")
            }
            false => !is_grouped && !is_of_a_program(path, file).await,
        };
        if may_be_trace {
            let named = if is_found { File::new_with_blob_sequence(&Array::of1(file), path) } else { Ok(file.clone()) };
            traces.push(named.map_err(|_| UNREADABLE)?);
        }
        if (is_found || !may_be_trace) && (folders.len() != 1 && !is_grouped) {
            rest.push((path.clone(), file.clone()));
        }
    }
    Ok((traces, rest))
}
