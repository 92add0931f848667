//! How exports are named, and how they name the files that a trace was merged from.

use crate::model::{Member, Placement, sides_of};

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

/// A process's name after its side and its file or rank, as its header in the timeline has them.
pub fn group_label(members: &[Member], member: usize, name: &str) -> String {
    let is_compared = sides_of(members.iter().map(|member| member.placement)).len() > 1;
    let side = is_compared.then(|| Placement::side_title(members[member].placement.side));
    let file = (members.len() > 1).then(|| members[member].title());
    side.into_iter().chain(file).chain([name.into()]).collect::<Vec<_>>().join(" · ")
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
