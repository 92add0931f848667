//! Runs programs, and lists and hashes files.

use std::{
    fs,
    hash::Hasher,
    path::{Path, PathBuf},
    process::{Command, Stdio},
};

use anyhow::{Context, Result, ensure};
use twox_hash::XxHash64;
use walkdir::WalkDir;

/// Gives what the program prints.
pub fn run(command: &mut Command) -> Result<Vec<u8>> {
    let output = command.stderr(Stdio::inherit()).output().with_context(|| format!("could not start {command:?}"))?;
    ensure!(output.status.success(), "{command:?} failed");
    Ok(output.stdout)
}

/// All the files in and below a folder, relative to it and in order.
pub fn list(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for entry in WalkDir::new(folder).sort_by_file_name() {
        let entry = entry?;
        if entry.file_type().is_file() {
            files.push(entry.path().strip_prefix(folder)?.into());
        }
    }
    Ok(files)
}

pub fn hash(files: impl IntoIterator<Item = PathBuf>) -> Result<u64> {
    let mut hasher = XxHash64::with_seed(0);
    for file in files {
        hasher.write(&fs::read(&file).with_context(|| format!("could not read {}", file.display()))?);
    }
    Ok(hasher.finish())
}

pub fn empty_folder(folder: &Path) -> Result<()> {
    if folder.exists() {
        fs::remove_dir_all(folder)?;
    }
    Ok(fs::create_dir_all(folder)?)
}

pub fn copy_folder(from: &Path, to: &Path) -> Result<()> {
    for file in list(from)? {
        let target = to.join(&file);
        fs::create_dir_all(target.parent().context("a file has a folder")?)?;
        fs::copy(from.join(file), target)?;
    }
    Ok(())
}
