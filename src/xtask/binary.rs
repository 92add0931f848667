//! From a crate to its wasm file and the JavaScript that binds it. Both kinds of build use these steps.

use std::{
    env, fs,
    path::{Path, PathBuf},
    process::Command,
};

use anyhow::Result;
use wasm_bindgen_cli_support::Bindgen;

use crate::files::{empty_folder, hash, run};

const TARGET: &str = "wasm32-unknown-unknown";

/// What a binary has become.
pub struct Output {
    pub name: &'static str,
    /// Has the scripts that the loader imports.
    pub scripts: PathBuf,
    /// Has the wasm files, under the names that the site gives them.
    pub wasm: PathBuf,
}

fn target_folder() -> PathBuf {
    env::var_os("CARGO_TARGET_DIR").map_or("target".into(), PathBuf::from)
}

pub fn cargo_build(names: &[&str], profile: &str) -> Result<()> {
    let mut cargo = Command::new(env::var_os("CARGO").unwrap_or("cargo".into()));
    cargo.args(["build", "--locked", "--target", TARGET, "--profile", profile]);
    cargo.args(names.iter().map(|name| format!("--package=spanloom-{name}")));
    run(&mut cargo).map(drop)
}

/// Writes `glue.js`, and gives the wasm file that goes with it.
pub fn bind(input: &Path, output: &Output, is_split: bool) -> Result<PathBuf> {
    Bindgen::new()
        .input_path(input)
        .out_name("glue")
        .web(true)?
        .typescript(true)
        .omit_default_module_path(true)
        .keep_lld_exports(is_split)
        .demangle(!is_split)
        .generate(&output.scripts)?;
    Ok(output.scripts.join("glue_bg.wasm"))
}

/// Runs `make`, unless the binary and this program are as they were when it last did.
pub fn convert(name: &'static str, profile: &str, make: impl FnOnce(&Path, &Output) -> Result<()>) -> Result<Output> {
    let built = target_folder().join(TARGET).join(profile);
    let (input, folder) = (built.join(format!("{name}.wasm")), built.join(format!("{name}-bound")));
    let output = Output { name, scripts: folder.join("scripts"), wasm: folder.join("wasm") };
    let (stamp_file, stamp) = (folder.join("stamp"), hash([input.clone(), env::current_exe()?])?.to_string());
    if fs::read_to_string(&stamp_file).ok().as_ref() != Some(&stamp) {
        [&folder, &output.scripts, &output.wasm].into_iter().try_for_each(|folder| empty_folder(folder))?;
        make(&input, &output)?;
        fs::write(stamp_file, stamp)?;
    }
    Ok(output)
}
