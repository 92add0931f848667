//! One line of the log.

use api::trace::Interval;

pub struct Step {
    /// From the start of its build.
    pub interval: Interval,
    /// When its build may have begun, if its outputs have dates.
    pub origin: Option<Interval>,
    pub outputs: Vec<String>,
    pub offset: u64,
}

impl Step {
    /// Generators list an output under its whole path too.
    pub fn name(&self) -> &str {
        let is_relative = |path: &&String| !path.starts_with('/') && path.get(1..2) != Some(":");
        self.outputs.iter().find(is_relative).unwrap_or(&self.outputs[0])
    }
}
