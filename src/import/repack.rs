//! Makes the copy of a file that is exported. Of an archive, that is a new tar archive with only the chosen files.

use std::collections::{BTreeMap, VecDeque};

use api::export::{ArchivedTrace, Repack};

use crate::{
    decompressor::Decompressor,
    error::{ImportError, MAX_WHOLE},
    formats::archive,
    reader::Files,
    registry::{LoadRegistry, Readers},
};

const STEP_BYTES: usize = 1 << 22;

/// Takes off gzip and the like.
async fn decompress(file: &[u8], registry: &impl LoadRegistry) -> Result<Vec<u8>, ImportError> {
    let (mut decompressor, mut archive) = (Decompressor::default(), Vec::new());
    for piece in file.chunks(STEP_BYTES).map(Some).chain([None]) {
        match piece {
            Some(piece) => decompressor.feed(piece),
            None => decompressor.end(),
        }
        if decompressor.format(registry).await?.is_none() {
            continue;
        }
        while let Some(bytes) = decompressor.text(STEP_BYTES) {
            if archive.len() + bytes.len() > MAX_WHOLE {
                return Err(ImportError::TooLarge);
            }
            archive.extend_from_slice(bytes);
        }
    }
    Ok(archive)
}

struct Tar {
    builder: tar::Builder<Vec<u8>>,
    /// An archive that it is copied from was cut short.
    is_incomplete: bool,
}

impl Tar {
    fn files_of<'a>(&mut self, bytes: &'a [u8]) -> Result<Files<'a>, ImportError> {
        let archive = archive::read(bytes)?;
        self.is_incomplete |= archive.is_damaged;
        Ok(archive.files)
    }

    /// A copy of a cut archive gets no end marker, so that its reader is warned too.
    fn finish(mut self) -> Vec<u8> {
        if !self.is_incomplete {
            self.builder.finish().expect("memory takes every write");
        }
        std::mem::take(self.builder.get_mut())
    }

    /// The library's own way to set a path refuses `/` at its start and `..`, but views name files by their paths.
    fn add(&mut self, path: &str, bytes: &[u8]) {
        let mut entry = |kind, name: &[u8], bytes: &[u8]| {
            let mut header = tar::Header::new_gnu();
            header.as_old_mut().name.iter_mut().zip(name).for_each(|(field, byte)| *field = *byte);
            header.set_entry_type(kind);
            header.set_mode(0o644);
            header.set_size(bytes.len() as u64);
            header.set_cksum();
            self.builder.append(&header, bytes).expect("memory takes every write");
        };
        const MAX_SHORT_PATH: usize = 100;
        if path.len() > MAX_SHORT_PATH {
            entry(tar::EntryType::GNULongName, b"././@LongLink", &[path.as_bytes(), b"\0"].concat());
        }
        entry(tar::EntryType::Regular, path.as_bytes(), bytes);
    }

    /// `waiting` has the traces that are still to be found, by path.
    async fn add_traces(
        &mut self,
        file: &[u8],
        prefix: &str,
        waiting: &mut BTreeMap<&str, VecDeque<&ArchivedTrace>>,
        registry: &impl LoadRegistry,
    ) -> Result<(), ImportError> {
        let archive = decompress(file, registry).await?;
        for (path, bytes) in self.files_of(&archive)?.into_iter().filter(|(_, bytes)| !bytes.is_empty()) {
            let path = [prefix, path.trim_start_matches("./")].concat();
            let folder = format!("{path}/");
            match waiting.get_mut(&*path).and_then(VecDeque::pop_front) {
                Some(ArchivedTrace { is_kept: false, .. }) => {}
                Some(ArchivedTrace { repack: Some(inner), .. }) => {
                    self.add(&path, &Box::pin(repack(&bytes, inner, registry)).await?)
                }
                Some(_) => self.add(&path, &bytes),
                None => {
                    let after = (std::ops::Bound::Included(&*folder), std::ops::Bound::Unbounded);
                    if waiting.range::<str, _>(after).next().is_some_and(|(inner, _)| inner.starts_with(&folder)) {
                        Box::pin(self.add_traces(&bytes, &folder, waiting, registry)).await?;
                    }
                }
            }
        }
        Ok(())
    }
}

/// Fails if a file is missing, since the archive has then changed.
pub async fn repack(file: &[u8], what: &Repack, registry: &impl LoadRegistry) -> Result<Vec<u8>, ImportError> {
    let mut tar = Tar { builder: tar::Builder::new(Vec::new()), is_incomplete: false };
    match what {
        Repack::Redacted(places) => {
            let mut bytes = decompress(file, registry).await?;
            for place in places {
                let text = bytes.get_mut(place.start as usize..place.end as usize).ok_or(ImportError::Unreadable)?;
                // The high bit stays, since a varint's length depends on it.
                text.iter_mut().for_each(|byte| *byte = *byte & 0x80 | b'*');
            }
            return Ok(bytes);
        }
        Repack::ReadRows => {
            return (registry(Readers::Sqlite).await?.copy_read_rows)(&decompress(file, registry).await?);
        }
        Repack::Recording { paths, added } => {
            let archive = decompress(file, registry).await?;
            let files = tar.files_of(&archive)?;
            let by_path: foldhash::HashMap<_, _> = files.iter().map(|(path, bytes)| (path, bytes)).collect();
            for path in paths {
                tar.add(path, by_path.get(path).ok_or(ImportError::Unreadable)?);
            }
            added.iter().for_each(|file| tar.add(&file.path, &file.bytes));
        }
        Repack::Traces(traces) => {
            let mut waiting = BTreeMap::<_, VecDeque<_>>::new();
            traces.iter().for_each(|trace| waiting.entry(&*trace.path).or_default().push_back(trace));
            tar.add_traces(file, "", &mut waiting, registry).await?;
            if waiting.values().flatten().any(|trace| trace.is_kept) {
                return Err(ImportError::Unreadable);
            }
        }
    }
    Ok(tar.finish())
}
