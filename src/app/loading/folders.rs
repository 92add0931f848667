//! Makes one tar archive of folders that are dropped or picked, without reading them. All else then sees one file.

use std::pin::Pin;

use gloo::events::EventListener;
use js_sys::{Array, Promise, Uint8Array};
use leptos::{prelude::*, task::spawn_local};
use spanloom::parts::MissingPart;
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::JsFuture;
use wasm_split_helpers::wasm_split;
use web_sys::{DataTransfer, File, FileSystemDirectoryEntry, FileSystemEntry, FileSystemFileEntry, HtmlInputElement};

use crate::state::Viewer;

const BLOCK: u64 = 512;
const MOST_FILES: usize = 200_000;

enum Offer {
    Dropped(Vec<FileSystemEntry>),
    Picked(Array),
}

type Packing = Pin<Box<dyn Future<Output = Result<File, String>>>>;

impl Viewer {
    pub fn pick_folder(self) {
        let input: HtmlInputElement = document().create_element("input").unwrap_throw().unchecked_into();
        input.set_type("file");
        input.set_webkitdirectory(true);
        let picker = input.clone();
        let take = move |_: &_| {
            picker.files().into_iter().for_each(|files| self.open_folders(Offer::Picked(Array::from(&files))))
        };
        EventListener::once(&input, "change", take).forget();
        input.click();
    }

    /// Says whether there is a folder among what was dropped. If so, all of it is opened together.
    pub fn take_folders(self, dropped: &DataTransfer) -> bool {
        let items = dropped.items();
        let entries: Vec<_> =
            (0..items.length()).filter_map(|index| items.get(index)?.webkit_get_as_entry().ok()?).collect();
        let has_folder = entries.iter().any(FileSystemEntry::is_directory);
        if has_folder {
            self.open_folders(Offer::Dropped(entries));
        }
        has_folder
    }

    fn open_folders(self, offer: Offer) {
        spawn_local(async move {
            let archive = async { start(offer).await.map_err(|missing| missing.to_string())?.await };
            match archive.await {
                Ok(file) => self.open_for_user(&Array::of1(&file)),
                Err(message) => self.show_error(message),
            }
        });
    }
}

#[wasm_split(menus, fallible)]
fn start(offer: Offer) -> Result<Packing, MissingPart> {
    Ok(Box::pin(async {
        let path_of = |file: &File| js_sys::Reflect::get(file, &"webkitRelativePath".into()).ok()?.as_string();
        let files = match offer {
            Offer::Dropped(entries) => list(entries).await.map_err(|_| "The browser could not read the folder.")?,
            Offer::Picked(files) => {
                files.iter().map(File::unchecked_from_js).filter_map(|it| Some((path_of(&it)?, it))).collect()
            }
        };
        if files.len() > MOST_FILES {
            Err(format!("The folder has over {MOST_FILES} files. Choose the experiment's own."))
        } else if files.iter().any(|(path, _)| path.ends_with("/log.xml")) {
            pack(&files).ok_or("The browser could not read the folder.".into())
        } else {
            Err("This folder holds no gprofng experiment, which is a folder with a log.xml. Open any other trace as a file.".into())
        }
    }))
}

/// Each file after its path.
async fn list(mut entries: Vec<FileSystemEntry>) -> Result<Vec<(String, File)>, JsValue> {
    let mut files = Vec::new();
    while let Some(entry) = entries.pop().filter(|_| files.len() <= MOST_FILES) {
        if entry.is_file() {
            let mut ask =
                |done, fail| entry.unchecked_ref::<FileSystemFileEntry>().file_with_callback_and_callback(&done, &fail);
            files.push((entry.full_path()[1..].into(), JsFuture::from(Promise::new(&mut ask)).await?.unchecked_into()));
            continue;
        }
        // A folder gives its entries a hundred at a time.
        let reader = entry.unchecked_ref::<FileSystemDirectoryEntry>().create_reader();
        let mut ask = |done, fail| _ = reader.read_entries_with_callback_and_callback(&done, &fail);
        while let Some(more) =
            Some(Array::from(&JsFuture::from(Promise::new(&mut ask)).await?)).filter(|it| it.length() > 0)
        {
            entries.extend(more.iter().map(JsCast::unchecked_into));
        }
    }
    Ok(files)
}

fn pack(files: &[(String, File)]) -> Option<File> {
    let (parts, mut headers) = (Array::new(), tar::Builder::new(Vec::new()));
    for (path, file) in files {
        let (mut header, size) = (tar::Header::new_gnu(), file.size() as u64);
        header.set_size(size);
        headers.append_data(&mut header, path, std::io::empty()).ok()?;
        parts.push(&Uint8Array::from(&std::mem::take(headers.get_mut())[..]));
        parts.push(file);
        headers.get_mut().resize((size.next_multiple_of(BLOCK) - size) as usize, 0);
    }
    parts.push(&Uint8Array::from(&headers.into_inner().ok()?[..]));
    let log = files.iter().map(|it| &it.0).filter(|path| path.ends_with("/log.xml")).min_by_key(|path| path.len())?;
    File::new_with_blob_sequence(&parts, log.split('/').next()?).ok()
}
