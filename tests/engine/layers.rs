//! Cargo enforces the order of the crates. This enforces the order of the page's folders.

use std::{
    fs,
    path::{Path, PathBuf},
};

/// Each may use only those before it.
const LAYERS: [&str; 7] = ["platform", "state", "ui", "actions", "features", "shell", "element"];

fn files_under(path: &Path) -> Vec<PathBuf> {
    match fs::read_dir(path) {
        Ok(entries) => entries.flat_map(|entry| files_under(&entry.unwrap().path())).collect(),
        Err(_) => vec![path.into()],
    }
}

#[test]
fn no_layer_of_the_page_uses_a_later_one() {
    let app = Path::new(env!("CARGO_MANIFEST_DIR")).join("src/app");
    for (index, layer) in LAYERS.iter().enumerate() {
        for file in files_under(&app.join(layer)) {
            let text = fs::read_to_string(&file).unwrap().replace("crate::", " ");
            let paths = text.split(|letter: char| !letter.is_alphanumeric() && !"_:".contains(letter));
            for (root, rest) in paths.filter_map(|path| path.split_once("::")) {
                assert!(!LAYERS[index + 1..].contains(&root), "{} uses {root}::{rest}", file.display());
            }
        }
    }
}
