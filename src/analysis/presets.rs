//! The tables that say where a compiler spent its time. They go by the names of LLVM's time trace.

use api::trace::TablePreset;

pub fn build_presets() -> Vec<TablePreset> {
    let preset = |title: &str, filter: &str, by: &str, chains_title: &str| TablePreset {
        title: title.into(),
        filter: filter.into(),
        by: by.into(),
        chains_title: chains_title.into(),
    };
    vec![
        preset("Headers", r#"name == "Source""#, "path(args.detail)", "Include chains"),
        preset("Templates", r#"name ~ "^Instantiate(Class|Function)$""#, "args.detail", "Instantiated from"),
        preset("Functions", r#"name ~ "^(OptFunction|PassManager<(llvm::)?Function>)$""#, "demangled(args.detail)", ""),
        preset("Files", r#"name == "ExecuteCompiler""#, "trace", ""),
        preset("Phases", r#"name != "Source""#, "name", ""),
    ]
}
