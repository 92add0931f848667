//! From a crate to its wasm files and the JavaScript that binds them.

use std::{
    collections::BTreeMap,
    env,
    fmt::Write,
    fs,
    path::{Path, PathBuf},
    process::Command,
};

use anyhow::{Context, Result, ensure};
use wasm_bindgen_cli_support::Bindgen;
use wasm_split_cli_support::{Options, SplitWasm};

use crate::files::{empty_folder, hash, run};

const TARGET: &str = "wasm32-unknown-unknown";
const DEVELOPMENT_PROFILE: &str = "serve";
const WASM_FEATURES: [&str; 5] = [
    "--enable-simd",
    "--enable-bulk-memory",
    "--enable-nontrapping-float-to-int",
    "--enable-reference-types",
    "--enable-multivalue",
];

#[derive(Clone, Copy)]
pub struct Binary {
    pub name: &'static str,
    pub release_profile: &'static str,
    pub wasm_opt_flags: &'static [&'static str],
}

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

fn cargo_build(binaries: &[Binary], profile: &str) -> Result<()> {
    let mut cargo = Command::new(env::var_os("CARGO").unwrap_or("cargo".into()));
    cargo.args(["build", "--locked", "--target", TARGET, "--profile", profile]);
    cargo.args(binaries.iter().map(|binary| format!("--package=spanloom-{}", binary.name)));
    run(&mut cargo).map(drop)
}

/// The binaries are built together, are not split, and skip wasm-opt.
pub fn development([first, second]: [Binary; 2]) -> Result<[Output; 2]> {
    cargo_build(&[first, second], DEVELOPMENT_PROFILE)?;
    let convert = |binary: Binary| {
        binary.convert(DEVELOPMENT_PROFILE, |input, output| {
            let bound = bind(input, output, false)?;
            Ok(fs::rename(bound, output.wasm.join(format!("{}.wasm", binary.name)))?)
        })
    };
    Ok([convert(first)?, convert(second)?])
}

/// Writes `glue.js`, and gives the wasm file that goes with it.
fn bind(input: &Path, output: &Output, is_split: bool) -> Result<PathBuf> {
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

impl Binary {
    pub fn release(self) -> Result<Output> {
        cargo_build(&[self], self.release_profile)?;
        self.convert(self.release_profile, |input, output| {
            let (bytes, main) = (fs::read(input)?, output.scripts.join("main.wasm"));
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

    /// Runs `make`, unless the binary and this program are as they were when it last did.
    fn convert(self, profile: &str, make: impl FnOnce(&Path, &Output) -> Result<()>) -> Result<Output> {
        let built = target_folder().join(TARGET).join(profile);
        let (input, folder) = (built.join(format!("{}.wasm", self.name)), built.join(format!("{}-bound", self.name)));
        let output = Output { name: self.name, scripts: folder.join("scripts"), wasm: folder.join("wasm") };
        let (stamp_file, stamp) = (folder.join("stamp"), hash([input.clone(), env::current_exe()?])?.to_string());
        if fs::read_to_string(&stamp_file).ok().as_ref() != Some(&stamp) {
            [&folder, &output.scripts, &output.wasm].into_iter().try_for_each(|folder| empty_folder(folder))?;
            make(&input, &output)?;
            fs::write(stamp_file, stamp)?;
        }
        Ok(output)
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
        // It warns of name sections that it does not know, so its words are shown only if it fails.
        let result = wasm_opt.arg(input).arg("-o").arg(output).output().context("could not start wasm-opt")?;
        ensure!(result.status.success(), "wasm-opt failed: {}", String::from_utf8_lossy(&result.stderr));
        Ok(())
    }
}
