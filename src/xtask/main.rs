//! Trunk's last step. It builds the two binaries and the loader, and puts all that belongs to this build alone in a
//! folder named for its contents.

mod binary;
mod files;
mod site;

use std::{env, path::PathBuf, thread};

use anyhow::{Context, Result};

use self::binary::Binary;

const APP: Binary = Binary { name: "app", release_profile: "page", wasm_opt_flags: &["-Oz", "--converge"] };
const WORKER: Binary = Binary {
    name: "worker",
    release_profile: "release",
    // A function inlined into a long loop would stay unoptimised for the whole of the first load.
    wasm_opt_flags: &["-O3", "--one-caller-inline-max-function-size=0"],
};

fn main() -> Result<()> {
    let site = PathBuf::from(env::var_os("TRUNK_STAGING_DIR").context("Trunk runs this: use ./dev build")?);
    let is_release = env::var("TRUNK_PROFILE")? == "release";
    let outputs = if is_release {
        // Linking and wasm-opt leave a core idle for each other.
        thread::scope(|scope| {
            let app = scope.spawn(|| APP.release());
            let worker = WORKER.release();
            anyhow::Ok([app.join().expect("it has printed its panic")?, worker?])
        })?
    } else {
        binary::development([APP, WORKER])?
    };
    site::assemble(&site, &outputs)
}
