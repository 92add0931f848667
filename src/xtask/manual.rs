//! Builds the manual with MkDocs, into the site.

use std::{fs, path::Path, process::Command};

use anyhow::{Context, Result};

use crate::files::{copy_folder, empty_folder, run};

/// The pages keep their places in the repository, so that the same links work in both. docs/mkdocs.yml names it too.
const WORK: &str = "target/manual";
/// What the pages in docs/ link to.
const OUTSIDE_DOCS: [&str; 8] = [
    "README.md",
    "CHANGELOG.md",
    "CONTRIBUTING.md",
    "LICENSE-APACHE",
    "LICENSE-MIT",
    "assets/recipes/README.md",
    "src/loader/types.d.ts",
    "tests/fixtures/README.md",
];

pub fn build(site: &Path) -> Result<()> {
    let work = Path::new(WORK);
    empty_folder(work)?;
    copy_folder(Path::new("docs"), &work.join("docs"))?;
    for file in OUTSIDE_DOCS {
        let target = work.join(file);
        fs::create_dir_all(target.parent().context("a file has a folder")?)?;
        fs::copy(file, target)?;
    }
    let mut mkdocs = Command::new("mkdocs");
    mkdocs.args(["build", "--strict", "--config-file", "docs/mkdocs.yml", "--site-dir"]).arg(site.join("manual"));
    run(mkdocs.env("NO_MKDOCS_2_WARNING", "1")).map(drop)
}
