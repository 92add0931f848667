//! A tar or zip archive, read whole. It is one recording, or else gives a file that only encloses others.

use std::{borrow::Cow, io::Read};

use api::trace::{Diagnostic, is_binary};
use model::{Builder, DiagnosticKind};

use super::gprofng;
use crate::{
    endings::refuse_if_empty,
    error::{ImportError, MAX_WHOLE},
    reader::{Files, FolderFormat, Format, Syntax},
    whole::Whole,
};

pub const TAR_FORMAT: Format = Format {
    name: "archive",
    title: "a tar or zip archive of these",
    syntax: Syntax::Archive,
    sniff: is_tar,
    reader: || Whole::reader(|bytes, builder| open(untar(bytes, builder)?, builder)),
    split: None,
};
pub const ZIP_FORMAT: Format = Format {
    sniff: is_zip,
    reader: || Whole::reader(|bytes, builder| open(unzip(bytes, builder)?, builder)),
    ..TAR_FORMAT
};

/// Any other files in an archive are opened one by one.
pub const FOLDER_FORMAT: FolderFormat = gprofng::FORMAT;

pub fn is_tar(head: &[u8]) -> bool {
    head.get(257..263).is_some_and(|magic| magic == b"ustar\0" || magic == b"ustar ") && head[..257].contains(&0)
}

fn is_zip(head: &[u8]) -> bool {
    head.starts_with(b"PK\x03\x04")
}

const TAR_BLOCK: u64 = 512;

const DAMAGED: DiagnosticKind = DiagnosticKind::data_loss(
    "archive-damaged",
    "The archive is truncated or damaged, and was read only up to that point.",
);
const UNREADABLE: DiagnosticKind = DiagnosticKind::warning(
    "archive-unreadable",
    "Files that are damaged, encrypted or compressed with an unknown method were read as far as possible.",
);

pub struct Archive<'a> {
    pub files: Files<'a>,
    pub is_damaged: bool,
}

/// An archive of either kind, as the importer sees it.
pub fn read(bytes: &[u8]) -> Result<Archive<'_>, ImportError> {
    let builder = &mut Builder::default();
    let files = if is_zip(bytes) { unzip(bytes, builder) } else { untar(bytes, builder) }?;
    Ok(Archive { files, is_damaged: builder.diagnostics.0.iter().any(|diagnostic| diagnostic.kind == DAMAGED.kind) })
}

fn open(files: Files, builder: &mut Builder) -> Result<(), ImportError> {
    if (FOLDER_FORMAT.sniff)(&files) {
        builder.format = Some(FOLDER_FORMAT.name);
        return (FOLDER_FORMAT.read)(&files, builder);
    }
    let owned = |(path, bytes): (String, Cow<[u8]>)| (path, bytes.into_owned());
    builder.enclosed = files.into_iter().map(owned).collect();
    if builder.enclosed.iter().all(|(_, bytes)| bytes.is_empty()) {
        builder.enclosed.clear();
    }
    if builder.enclosed.is_empty() { refuse_if_empty(builder, ImportError::NoTraces) } else { Ok(()) }
}

fn untar<'a>(bytes: &'a [u8], builder: &mut Builder) -> Result<Files<'a>, ImportError> {
    let (mut archive, mut files) = (tar::Archive::new(std::io::Cursor::new(bytes)), Files::new());
    let (mut is_whole, mut end, mut links) = (true, 0, Vec::new());
    for entry in archive.entries_with_seek().into_iter().flatten() {
        let Ok(entry) = entry else {
            is_whole = false;
            break;
        };
        let rest =
            usize::try_from(entry.raw_file_position()).ok().and_then(|start| bytes.get(start..)).unwrap_or_default();
        let path = String::from_utf8_lossy(&entry.path_bytes()).into_owned();
        let stored_size = entry.header().entry_size().unwrap_or(0);
        is_whole &= entry.size() <= rest.len() as u64 || entry.header().entry_type().is_gnu_sparse();
        end = entry.raw_file_position().saturating_add(stored_size);
        match entry.header().entry_type() {
            tar::EntryType::Regular => files.push((path, rest[..entry.size().min(rest.len() as u64) as usize].into())),
            tar::EntryType::Link => {
                links.push((path, String::from_utf8_lossy(&entry.link_name_bytes().unwrap_or_default()).into_owned()))
            }
            tar::EntryType::GNUSparse => builder.diagnostics.add(&UNREADABLE, Diagnostic::NO_OFFSET, &path),
            _ => {}
        }
    }
    // Build tools give a binary its name by a hard link. A trace with two names is still one trace.
    let binaries: foldhash::HashMap<_, _> = files.iter().filter(|(_, bytes)| is_binary(bytes)).cloned().collect();
    let mut room = bytes.len();
    for (path, binary) in links.into_iter().filter_map(|(path, target)| Some((path, binaries.get(&target)?))) {
        match room.checked_sub(binary.len()) {
            Some(rest) => {
                room = rest;
                files.push((path, binary.clone()));
            }
            None => builder.diagnostics.add(&UNREADABLE, Diagnostic::NO_OFFSET, &path),
        }
    }
    // An archive ends with blocks of zeros. Without one, it was cut between two files.
    if !is_whole || end.div_ceil(TAR_BLOCK) >= bytes.len() as u64 / TAR_BLOCK {
        builder.diagnostics.add(&DAMAGED, Diagnostic::NO_OFFSET, "");
    }
    Ok(files)
}

fn unzip<'a>(bytes: &'a [u8], builder: &mut Builder) -> Result<Files<'a>, ImportError> {
    let cut = |_| {
        ImportError::NothingReadable("The zip archive is truncated or damaged: its list of files is missing.".into())
    };
    let (mut archive, mut files) = (zip::ZipArchive::new(std::io::Cursor::new(bytes)).map_err(cut)?, Files::new());
    let mut room = MAX_WHOLE;
    for index in 0..archive.len() {
        let (path, mut contents) =
            (archive.name_for_index(index).and_then(Result::ok).unwrap_or_default().replace('\\', "/"), Vec::new());
        let read = archive.by_index(index).map(|file| file.take(room as u64 + 1).read_to_end(&mut contents));
        room = room.checked_sub(contents.len()).ok_or(ImportError::TooLarge)?;
        if !matches!(read, Ok(Ok(_))) {
            builder.diagnostics.add(&UNREADABLE, Diagnostic::NO_OFFSET, &path);
        }
        contents.shrink_to_fit();
        files.push((path, contents.into()));
    }
    Ok(files)
}
