//! On a CPU with several kinds of core, perf opens each event once for each kind: `cpu_core/cycles/` and `cpu_atom/cycles/`.

use foldhash::HashMap;

/// For each event that is also counted by another PMU, the name that it would have without one, such as `cycles:P`.
pub fn common_names(events: &[&str]) -> Vec<Option<String>> {
    let parsed: Vec<_> = events.iter().map(|name| PmuEvent::parse(name)).collect();
    let mut groups = HashMap::<_, Vec<&PmuEvent>>::default();
    parsed.iter().flatten().for_each(|event| groups.entry(event.key()).or_default().push(event));
    let common_name = |event: &PmuEvent| {
        let group = &groups[&event.key()];
        let PmuEvent { pmu, name, modifiers } = group[0];
        let separator = if modifiers.is_empty() { "" } else { ":" };
        (event.pmu != *pmu || group.iter().take(MAX_PMUS).any(|other| other.pmu != *pmu))
            .then(|| format!("{name}{separator}{modifiers}"))
    };
    parsed.iter().map(|event| common_name(event.as_ref()?)).collect()
}

const MAX_PMUS: usize = 64;

struct PmuEvent<'a> {
    pmu: &'a str,
    name: &'a str,
    modifiers: String,
}

impl<'a> PmuEvent<'a> {
    /// `pmu/name/modifiers` or `pmu/name:modifiers/`. None for `name/terms/`, which has the same shape.
    fn parse(event: &'a str) -> Option<Self> {
        const FLAGS: [&str; 6] = ["inherit", "no-inherit", "overwrite", "no-overwrite", "percore", "aux-output"];
        let (pmu, rest) = event.split_once('/')?;
        let (terms, outer) = rest.rsplit_once('/')?;
        let (name, inner) = terms.split_once(':').unwrap_or((terms, ""));
        let first_term = name.split(',').next()?;
        let names_event = match first_term.split_once('=') {
            Some((key, _)) => ["event", "config"].contains(&key),
            None => !first_term.is_empty() && !FLAGS.contains(&first_term),
        };
        names_event.then(|| Self { pmu, name, modifiers: [inner, outer.trim_start_matches(':')].concat() })
    }

    /// Kinds of core differ in how precise their samples can be.
    fn key(&self) -> (&'a str, String) {
        (self.name, self.modifiers.replace(['p', 'P'], ""))
    }
}
