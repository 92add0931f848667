//! How exports are named.

const CONTAINER_EXTENSIONS: &str = "gz zst tar tgz zip";
const FORMAT_EXTENSIONS: &str = "json jsonl txt html htm log er erg pb pprof prof cpuprofile heapprofile pftrace \
    perfetto-trace trace folded collapsed ninja_log";

fn without_extension<'a>(name: &'a str, extensions: &str) -> Option<&'a str> {
    let (stem, extension) = name.rsplit_once('.')?;
    let is_known = extensions.split(' ').any(|known| known.eq_ignore_ascii_case(extension));
    (is_known && !stem.is_empty()).then_some(stem)
}

/// A trace's name without the extensions that say its format. Other dots are part of the name.
pub fn stem(name: &str) -> &str {
    let mut name = name.trim_start_matches('.');
    while let Some(inner) = without_extension(name, CONTAINER_EXTENSIONS) {
        name = inner;
    }
    if name.is_empty() { "trace" } else { without_extension(name, FORMAT_EXTENSIONS).unwrap_or(name) }
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_known_extensions_are_taken_off_a_name() {
        for (name, stem) in [
            ("llama-3.1-8b.rank0.json.gz", "llama-3.1-8b.rank0"),
            ("test.1.er", "test.1"),
            ("v2.0.TAR.GZ", "v2.0"),
            ("run.2026.01.05", "run.2026.01.05"),
            (".ninja_log", "ninja_log"),
            ("...", "trace"),
        ] {
            assert_eq!(super::stem(name), stem);
        }
    }
}
