//! The release build. Each binary is split into modules, and each of those goes through wasm-opt.

use std::{collections::BTreeMap, fmt::Write, fs, path::Path, process::Command, thread};

use anyhow::{Context, Result, ensure};
use wasm_encoder::{ExportSection, Module, RawSection};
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
            fs::write(output.scripts.join("__wasm_split.js"), self.module_loaders(&split)?)?;
            self.optimize(&bind(&main, output, true)?, &output.wasm.join(format!("{}.wasm", self.name)))?;
            for file in &split.split_modules {
                let stem = file.file_stem().context("a module has a name")?.to_string_lossy();
                self.optimize(file, &output.wasm.join(self.file_name(&stem)))?;
            }
            Ok(fs::remove_file(main)?)
        })
    }

    /// `stem` is the splitter's: `split_NAME` for a module, or `chunk_N` for code that several share.
    fn file_name(self, stem: &str) -> String {
        format!("{}_{}.wasm", self.name, stem.trim_start_matches("split_"))
    }

    /// Takes the place of the splitter's script, which would fetch by itself.
    fn module_loaders(self, split: &SplitWasm) -> Result<String> {
        let mut script = "import {loaderOf} from '../modules.js';\n".to_owned();
        for (module, stems) in BTreeMap::from_iter(&split.prefetch_map) {
            let files: Vec<_> = stems.iter().map(|stem| self.file_name(stem)).collect();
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
