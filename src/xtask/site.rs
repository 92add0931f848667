//! Bundles the loader and the styles, and lays the site out.

use std::{fmt::Write, fs, path::Path, process::Command};

use anyhow::Result;

use crate::{
    binary::Output,
    files::{copy_folder, empty_folder, hash, list, run},
};

const LOADER: &str = "src/loader";
/// The loader, with the files that it imports and that only a build can write. tsconfig.json names it too.
const WORK: &str = "target/loader";
/// Vite would make a smaller file a `data:` address, which a strict policy refuses.
const VITE_INLINE_LIMIT: u64 = 4096;

const COMMAND_MODULE: &str = "worker_command.wasm";

fn esbuild(entry: &Path, flags: &[&str]) -> Result<Vec<u8>> {
    run(Command::new("esbuild").arg(entry).args(["--bundle", "--minify", "--log-level=error"]).args(flags))
}

fn bundle(entry: &str, format: &str) -> Result<Vec<u8>> {
    esbuild(&Path::new(WORK).join(entry), &["--target=es2022", &format!("--format={format}")])
}

pub fn assemble(site: &Path, outputs: &[Output]) -> Result<()> {
    let work = Path::new(WORK);
    let build = work.join("build");
    empty_folder(work)?;
    copy_folder(Path::new(LOADER), work)?;
    for Output { name, scripts, wasm } in outputs {
        copy_folder(scripts, &work.join(name))?;
        copy_folder(wasm, &build)?;
    }
    // No browser needs this module, so it is in no list of the site's files. A development build has none.
    let (built_module, module) = (build.join(COMMAND_MODULE), work.join(COMMAND_MODULE));
    if built_module.exists() {
        fs::rename(built_module, &module)?;
    }
    finish_page(&site.join("index.html"))?;

    fs::write(work.join("worker.txt"), bundle("worker.js", "iife")?)?;
    fs::write(work.join("styles.txt"), esbuild(Path::new("style/viewer.css"), &[])?)?;
    fs::write(
        work.join("texts.js"),
        "export {default as WORKER} from './worker.txt'; export {default as STYLES} from './styles.txt';",
    )?;
    fs::write(work.join("texts.d.ts"), "export const WORKER: string, STYLES: string;")?;
    fs::write(build.join("embedded.js"), bundle("embedded.js", "esm")?)?;
    fs::copy(work.join("types.d.ts"), site.join("spanloom.d.ts"))?;
    fs::write(site.join("offline.js"), bundle("offline.js", "esm")?)?;

    let build_name = build_name(&[&build, site, Path::new(LOADER)])?;
    fs::write(work.join("files.js"), file_addresses(&build, &build_name)?)?;
    fs::write(site.join("spanloom.js"), bundle("spanloom.js", "esm")?)?;
    copy_folder(&build, &site.join(&build_name))?;

    fs::write(work.join("service-worker/site.js"), offline_files(site, &build_name)?)?;
    fs::write(site.join("service-worker.js"), bundle("service-worker/main.js", "iife")?)?;

    let command = site.join("command");
    empty_folder(&command)?;
    if module.exists() {
        fs::copy(module, command.join(COMMAND_MODULE))?;
    }
    Ok(fs::write(command.join("headless.js"), bundle("headless.js", "esm")?)?)
}

/// Takes out the lines that are only for Trunk.
fn finish_page(file: &Path) -> Result<()> {
    let page = fs::read_to_string(file)?;
    // The development server reloads the page with an inline script, which the policy would refuse.
    let is_served = page.contains("__TRUNK_ADDRESS__");
    let is_dropped = |line: &str| line.contains("data-trunk") || is_served && line.contains("Content-Security-Policy");
    Ok(fs::write(file, page.split_inclusive('\n').filter(|line| !is_dropped(line)).collect::<String>())?)
}

fn build_name(folders: &[&Path]) -> Result<String> {
    let mut files = Vec::new();
    for folder in folders {
        files.extend(list(folder)?.into_iter().map(|file| folder.join(file)));
    }
    Ok(format!("build-{:010x}", hash(files)? >> 24))
}

/// Each address is spelt out, so that a site's bundler finds the files too.
fn file_addresses(build: &Path, build_name: &str) -> Result<String> {
    let mut script = "/** @type {Record<string, URL>} */ export const FILES = {\n".to_owned();
    for file in list(build)? {
        let query = if fs::metadata(build.join(&file))?.len() < VITE_INLINE_LIMIT { "?no-inline" } else { "" };
        let name = file.display();
        writeln!(script, "'{name}': new URL('./{build_name}/{name}{query}', import.meta.url),")?;
    }
    Ok(script + "};\n")
}

fn offline_files(site: &Path, build_name: &str) -> Result<String> {
    let paths = list(site)?.into_iter().map(|file| format!("./{}", file.display()));
    let paths: Vec<_> = paths.filter(|path| path != "./index.html" && !path.ends_with(".d.ts")).collect();
    Ok(format!("export const BUILD = '{build_name}', SITE = ['./', ...{paths:?}];\n"))
}
