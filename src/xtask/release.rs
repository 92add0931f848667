//! The release build. Each binary is split into modules, and each of those goes through wasm-opt.

use std::{
    collections::{BTreeMap, BTreeSet},
    fmt::Write,
    fs,
    path::Path,
    process::Command,
    thread,
};

use anyhow::{Context, Result, ensure};
use wasm_encoder::{CustomSection, ExportSection, Module, RawSection};
use wasm_split_cli_support::{Options, SplitWasm};
use wasmparser::{Parser, Payload};

use crate::binary::{Output, bind, cargo_build, convert};

const APP: Binary = Binary { name: "app", profile: "page", wasm_opt_flags: &["-Oz", "--converge"] };
const WORKER: Binary = Binary {
    name: "worker",
    profile: "release",
    // A function inlined into a long loop would stay unoptimised for the whole of the first load.
    wasm_opt_flags: &["-O3", "--one-caller-inline-max-function-size=0"],
};
/// In bytes.
const SMALL_CHUNK: usize = 16_000;
/// The only lazy module that the first screen of a Chrome trace needs.
const FIRST_SCREEN_MODULE: &str = "findings";
const WASM_FEATURES: [&str; 5] = [
    "--enable-simd",
    "--enable-bulk-memory",
    "--enable-nontrapping-float-to-int",
    "--enable-reference-types",
    "--enable-multivalue",
];

#[derive(Clone, Copy)]
struct Binary {
    name: &'static str,
    profile: &'static str,
    wasm_opt_flags: &'static [&'static str],
}

pub fn build() -> Result<[Output; 2]> {
    // Linking and wasm-opt leave a core idle for each other.
    thread::scope(|scope| {
        let app = scope.spawn(|| APP.build());
        let worker = WORKER.build();
        Ok([app.join().expect("it has printed its panic")?, worker?])
    })
}

/// Rust exports the functions that it gives to SQLite's C code. The splitter keeps all that an export reaches in the
/// main module, which would be all of SQLite.
fn without_sqlite_exports(binary: &[u8]) -> Result<Vec<u8>> {
    let mut module = Module::new();
    for payload in Parser::new(0).parse_all(binary) {
        match payload? {
            Payload::ExportSection(exports) => {
                let mut kept = ExportSection::new();
                for export in exports.into_iter().collect::<Result<Vec<_>, _>>()? {
                    if !["sqlite3_", "rust_sqlite_"].iter().any(|start| export.name.starts_with(start)) {
                        kept.export(export.name, export.kind.into(), export.index);
                    }
                }
                module.section(&kept);
            }
            other if let Some((id, range)) = other.as_section() => {
                module.section(&RawSection { id, data: &binary[range.start as usize..range.end as usize] });
            }
            _ => {}
        }
    }
    Ok(module.finish())
}

impl Binary {
    fn build(self) -> Result<Output> {
        cargo_build(&[self.name], self.profile)?;
        convert(self.name, self.profile, |input, output| {
            let (bytes, main) = (without_sqlite_exports(&fs::read(input)?)?, output.scripts.join("main.wasm"));
            let mut options = Options::new(&bytes);
            options.output_dir = &output.scripts;
            options.main_out_path = &main;
            let split = wasm_split_cli_support::transform(options).map_err(anyhow::Error::msg)?;

            self.optimize(&bind(&main, output, true)?, &output.wasm.join(format!("{}.wasm", self.name)))?;
            for file in &split.split_modules {
                let stem = file.file_stem().context("a module has a name")?.to_string_lossy();
                self.optimize(file, &output.wasm.join(self.file_name(&stem)))?;
            }
            let bundled = self.bundle_small_chunks(&split, &output.wasm)?;
            fs::write(output.scripts.join("__wasm_split.js"), self.module_loaders(&split, &bundled)?)?;
            Ok(fs::remove_file(main)?)
        })
    }

    /// `stem` is the splitter's: `split_NAME` for a module, or `chunk_N` for code that several share.
    fn file_name(self, stem: &str) -> String {
        format!("{}_{}.wasm", self.name, stem.trim_start_matches("split_"))
    }

    /// The splitter makes a chunk for each set of modules that share code, and most are tiny. A request for each would
    /// delay a load by a tenth of a second, so they become the custom sections of two files, which `modules.js` takes
    /// apart. Gives the file that each such stem is now in.
    fn bundle_small_chunks(self, split: &SplitWasm, folder: &Path) -> Result<BTreeMap<String, String>> {
        let (mut bundles, mut bundled) = (BTreeMap::<String, Module>::new(), BTreeMap::new());
        let first_screen = split.prefetch_map.get(FIRST_SCREEN_MODULE);
        for stem in BTreeSet::from_iter(split.prefetch_map.values().flatten()) {
            let file = folder.join(self.file_name(stem));
            let chunk = fs::read(&file)?;
            if stem.starts_with("chunk_") && chunk.len() < SMALL_CHUNK {
                let is_needed_first = first_screen.is_some_and(|stems| stems.contains(stem));
                let name = self.file_name(if is_needed_first { "first_chunks" } else { "other_chunks" });
                bundles
                    .entry(name.clone())
                    .or_default()
                    .section(&CustomSection { name: "chunk".into(), data: chunk.into() });
                bundled.insert(stem.clone(), name);
                fs::remove_file(file)?;
            }
        }
        bundles.into_iter().try_for_each(|(name, bundle)| fs::write(folder.join(name), bundle.finish()))?;
        Ok(bundled)
    }

    /// Takes the place of the splitter's script, which would fetch by itself.
    fn module_loaders(self, split: &SplitWasm, bundled: &BTreeMap<String, String>) -> Result<String> {
        let mut script = "import {loaderOf} from '../modules.js';\n".to_owned();
        for (module, stems) in BTreeMap::from_iter(&split.prefetch_map) {
            let file = |stem: &String| bundled.get(stem).cloned().unwrap_or_else(|| self.file_name(stem));
            let files = Vec::from_iter(BTreeSet::from_iter(stems.iter().map(file)));
            writeln!(script, "export const __wasm_split_load_{module} = loaderOf({files:?});")?;
        }
        Ok(script)
    }

    fn optimize(self, input: &Path, output: &Path) -> Result<()> {
        let mut wasm_opt = Command::new("wasm-opt");
        wasm_opt.args(WASM_FEATURES).args(self.wasm_opt_flags);
        // Copies of a generic function then lie side by side, where gzip sees how alike they are.
        wasm_opt.args(["--quiet", "--reorder-functions-by-name", "--strip-debug", "--strip-producers"]);
        wasm_opt.arg("--strip-target-features");
        // It warns of name sections that it does not know, so its words are shown only if it fails.
        let result = wasm_opt.arg(input).arg("-o").arg(output).output().context("could not start wasm-opt")?;
        ensure!(result.status.success(), "wasm-opt failed: {}", String::from_utf8_lossy(&result.stderr));
        Ok(())
    }
}
