//! What the user drops or picks: traces, folders of them, or binaries and sources that belong to one.

use api::trace::{RecordingFolders, is_binary};
use gloo::events::EventListener;
use js_sys::{Array, Uint8Array};
use leptos::{prelude::*, task::spawn_local};
use view::{
    dropped::{SortedFiles, is_program_file, needs_a_look, sort_paths},
    open_trace::OpenedBy,
};
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::JsFuture;
use web_sys::{DataTransfer, File, FileSystemEntry, HtmlInputElement};

use super::{
    load::{open_for_user, open_trace},
    update_queue::queue_update,
};
use crate::{
    platform::{
        folders::{MAX_FILES, list, pack},
        inputs::HostInput,
        runtime::Runtime,
    },
    state::{loader::Loader, session::Session, stores::Stores, updater::PendingUpdate},
};

enum Dropped {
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

async fn starts_as_binary(file: &File) -> bool {
    let Ok(head) = file.slice_with_i32_and_i32(0, 4) else { return false };
    JsFuture::from(head.array_buffer()).await.is_ok_and(|head| is_binary(&Uint8Array::new(&head).to_vec()))
}

pub fn pick_several(stores: Stores, is_folder: bool, purpose: Purpose) {
    let input: HtmlInputElement = document().create_element("input").unwrap_throw().unchecked_into();
    input.set_type("file");
    input.set_multiple(true);
    input.set_webkitdirectory(is_folder);
    let picker = input.clone();
    let take = move |_: &_| {
        picker
            .files()
            .into_iter()
            .for_each(|list| sort_in_background(stores, Dropped::Files(Array::from(&list)), purpose))
    };
    EventListener::once(&input, "change", take).forget();
    input.click();
    // An experiment needs much code, which can come while the user looks for it.
    if is_folder {
        stores.loader.workers.runtime.with_value(Runtime::link_all);
    }
}

fn takes_program_files(session: Session, loader: Loader) -> bool {
    untrack(|| session.is_ready() && session.has_code()) && !loader.is_reading()
}

pub fn take_dropped(stores: Stores, dropped: &DataTransfer, files: Array, purpose: Purpose) {
    let items = dropped.items();
    let entries: Vec<_> =
        (0..items.length()).filter_map(|index| items.get(index)?.webkit_get_as_entry().ok()?).collect();
    if entries.iter().any(FileSystemEntry::is_directory) {
        sort_in_background(stores, Dropped::Entries(entries), purpose)
    } else if purpose != Purpose::Any {
        sort_in_background(stores, Dropped::Files(files), purpose)
    } else {
        take_files(stores, files)
    }
}

pub fn take_files(stores: Stores, files: Array) {
    if files.length() > 1 {
        return sort_in_background(stores, Dropped::Files(files), Purpose::Any);
    }
    let file: File = files.get(0).unchecked_into();
    let name = file.name();
    let is_library =
        || untrack(|| stores.session.trace_info(|trace_info| trace_info.summary.libraries.contains(&name)));
    if takes_program_files(stores.session, stores.loader) && (is_program_file(&name) || is_library()) {
        queue_update(
            stores.updater,
            stores.notices,
            PendingUpdate { files: vec![(name, file.clone())], fallback: vec![file], ..PendingUpdate::default() },
        )
    } else {
        open_for_user(stores, &files)
    }
}

fn sort_in_background(stores: Stores, dropped: Dropped, purpose: Purpose) {
    spawn_local(async move {
        sort_files(stores, dropped, purpose).await.unwrap_or_else(|message| stores.notices.show_error(message));
    });
}

const UNREADABLE: &str = "The browser could not read the folder.";

async fn sort_files(stores: Stores, dropped: Dropped, purpose: Purpose) -> Result<(), String> {
    let with_path = |file: File| {
        let path = js_sys::Reflect::get(&file, &"webkitRelativePath".into()).ok().and_then(|path| path.as_string());
        (path.filter(|path| !path.is_empty()).unwrap_or_else(|| file.name()), file)
    };
    let files = match dropped {
        Dropped::Entries(entries) => list(entries).await.map_err(|_| UNREADABLE)?,
        Dropped::Files(files) => files.iter().map(|file| with_path(file.unchecked_into())).collect(),
    };
    if files.len() > MAX_FILES {
        return Err(format!("The folder has over {MAX_FILES} files. Choose a smaller one."));
    }
    let paths: Vec<_> = files.iter().map(|(path, _)| path.as_str()).collect();
    let is_folder = paths.is_empty() || paths.iter().any(|path| path.contains('/'));
    let has_recordings = purpose != Purpose::Add && !RecordingFolders::among(&paths).folders.is_empty();
    let (traces, files) =
        if purpose == Purpose::Add { (Vec::new(), files) } else { tell_apart(&files, &paths).await? };
    let is_for_the_open =
        !matches!(purpose, Purpose::Side(_)) && takes_program_files(stores.session, stores.loader) && !has_recordings;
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
        _ if open_trace(stores, &traces.iter().collect(), OpenedBy::User, None).await.is_err() => return Ok(()),
        _ => offer.is_optional = is_folder,
    }
    if !offer.traces.is_empty() || !offer.files.is_empty() && takes_program_files(stores.session, stores.loader) {
        queue_update(stores.updater, stores.notices, offer);
    }
    stores.elements.focus();
    Ok(())
}

/// Gives those that may be traces, named by their paths, and those that a trace may refer to.
async fn tell_apart(files: &[(String, File)], paths: &[&str]) -> Result<(Vec<File>, Vec<(String, File)>), String> {
    let mut binaries = Vec::new();
    for (path, file) in files {
        binaries.push(needs_a_look(path) && starts_as_binary(file).await);
    }
    let SortedFiles { recordings, traces, program_files } = sort_paths(paths, |index| binaries[index]);
    let chosen = |indexes: &[usize]| indexes.iter().map(|&index| files[index].clone()).collect::<Vec<_>>();
    let archives = recordings.iter().map(|recording| pack(&recording.name, &chosen(&recording.files)));
    let named_by_path = |(path, file): (String, File)| {
        if path == file.name() { Some(file) } else { File::new_with_blob_sequence(&Array::of1(&file), &path).ok() }
    };
    let traces: Option<_> = archives.chain(chosen(&traces).into_iter().map(named_by_path)).collect();
    Ok((traces.ok_or(UNREADABLE)?, chosen(&program_files)))
}
