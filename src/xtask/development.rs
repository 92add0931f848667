//! The development build. Its binaries are built together, are not split, and skip wasm-opt.

use std::fs;

use anyhow::Result;

use crate::binary::{Output, bind, cargo_build, convert};

const PROFILE: &str = "serve";

pub fn build() -> Result<[Output; 2]> {
    cargo_build(&["app", "worker"], PROFILE)?;
    Ok([bound("app")?, bound("worker")?])
}

fn bound(name: &'static str) -> Result<Output> {
    convert(name, PROFILE, |input, output| {
        Ok(fs::rename(bind(input, output, false)?, output.wasm.join(format!("{name}.wasm")))?)
    })
}
