//! Lists folders that are dropped, and makes a tar archive of a folder without reading it. All else then sees one file.

use js_sys::{Array, Promise, Uint8Array};
use wasm_bindgen::{JsCast, JsValue};
use wasm_bindgen_futures::JsFuture;
use web_sys::{Blob, File, FilePropertyBag, FileSystemDirectoryEntry, FileSystemEntry, FileSystemFileEntry};

/// One worker reads such a file.
pub const TAR: &str = "application/x-tar";
const BLOCK: u64 = 512;
pub const MAX_FILES: usize = 200_000;

/// Each file after its path.
pub async fn list(mut entries: Vec<FileSystemEntry>) -> Result<Vec<(String, File)>, JsValue> {
    let mut files = Vec::new();
    while let Some(entry) = entries.pop().filter(|_| files.len() <= MAX_FILES) {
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
            Some(Array::from(&JsFuture::from(Promise::new(&mut ask)).await?)).filter(|array| array.length() > 0)
        {
            entries.extend(more.iter().map(JsCast::unchecked_into));
        }
    }
    Ok(files)
}

pub fn pack(name: &str, files: &[(String, impl AsRef<Blob>)]) -> Option<File> {
    let (parts, mut headers) = (Array::new(), tar::Builder::new(Vec::new()));
    for (path, file) in files {
        let file = file.as_ref();
        let (mut header, size) = (tar::Header::new_gnu(), file.size() as u64);
        header.set_size(size);
        headers.append_data(&mut header, path, std::io::empty()).ok()?;
        parts.push(&Uint8Array::from(&std::mem::take(headers.get_mut())[..]));
        parts.push(file);
        headers.get_mut().resize((size.next_multiple_of(BLOCK) - size) as usize, 0);
    }
    parts.push(&Uint8Array::from(&headers.into_inner().ok()?[..]));
    let options = FilePropertyBag::new();
    options.set_type(TAR);
    File::new_with_blob_sequence_and_options(&parts, name, &options).ok()
}
