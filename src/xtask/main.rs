//! Trunk's last step. It builds the two binaries and the loader, and puts all that belongs to this build alone in a
//! folder named for its contents.

mod binary;
mod development;
mod files;
mod manual;
#[cfg(feature = "release")]
mod release;
mod site;

use std::{env, path::PathBuf};

use anyhow::{Context, Result, bail};

fn main() -> Result<()> {
    let site = PathBuf::from(env::var_os("TRUNK_STAGING_DIR").context("Trunk runs this: use ./dev build")?);
    let outputs = match &*env::var("TRUNK_PROFILE")? {
        "debug" => development::build()?,
        #[cfg(feature = "release")]
        "release" => release::build()?,
        other => bail!("this program was compiled without the profile {other}"),
    };
    site::assemble(&site, &outputs)?;
    // Last, so that it is in no list of the files that the page keeps for use offline.
    manual::build(&site)
}
