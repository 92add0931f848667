//! What the events of a trace measure.

use serde::{Deserialize, Serialize};

use super::Operation;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Unit {
    Count,
    /// Of this many nanoseconds.
    Time(f64),
    /// Of this many bytes.
    Size(f64),
    /// Of this many bytes a second.
    Throughput(f64),
    /// Of this many a second.
    Frequency(f64),
    /// A ratio, or what a formula gives if its unit is not known.
    Real,
}

impl Unit {
    pub const NANOSECONDS: Self = Self::Time(1.0);
    pub const BYTES: Self = Self::Size(1.0);

    /// How many of `other` it is, if they measure the same thing.
    pub fn in_terms_of(self, other: Self) -> f64 {
        match (self, other) {
            (Self::Time(own), Self::Time(other)) | (Self::Size(own), Self::Size(other)) => own / other,
            _ => 1.0,
        }
    }

    /// From the word that files have for it.
    pub fn named(word: &str) -> Self {
        match word.to_ascii_lowercase().trim_end_matches('s') {
            "nanosecond" | "n" => Self::NANOSECONDS,
            "microsecond" | "u" => Self::Time(1e3),
            "millisecond" | "m" => Self::Time(1e6),
            "second" => Self::Time(1e9),
            "byte" => Self::BYTES,
            "kilobyte" | "kb" => Self::Size(1024.0),
            "megabyte" | "mb" => Self::Size(1024.0 * 1024.0),
            "" if !word.is_empty() => Self::Time(1e9),
            _ => Self::Count,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Metric {
    pub name: String,
    pub unit: Unit,
    pub total: f64,
    /// It comes from samples that are taken whether or not their thread is running.
    pub is_wall_clock: bool,
    /// From its importer, where the name would mislead.
    pub description: Option<String>,
    /// The args by which its events are worth grouping.
    pub key_args: Vec<KeyArg>,
    /// If it measures traced calls, what they do.
    pub operation: Operation,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct KeyArg {
    pub key: String,
    /// It follows "By".
    pub title: String,
}

impl KeyArg {
    /// The grouping, and its title.
    pub fn grouping(&self) -> (String, String) {
        (format!("args.{}", self.key), format!("By {}", self.title))
    }
}

impl Metric {
    pub fn new(name: &str, unit: Unit, total: f64) -> Self {
        Self {
            name: name.into(),
            unit,
            total,
            is_wall_clock: false,
            description: None,
            key_args: Vec::new(),
            operation: Operation::Other,
        }
    }

    /// What to call it on screen. The names are fixed by the API, and `cpu` is not always CPU time.
    pub fn title(&self) -> &str {
        if self.name == Self::CPU && self.is_wall_clock { "sampled time" } else { &self.name }
    }

    /// What it measures, if its name does not say.
    pub fn meaning(&self) -> Option<&str> {
        match &*self.name {
            Self::WALL => Some("elapsed time"),
            Self::THREAD_CPU => Some("CPU time"),
            Self::GPU if self.description.is_none() => Some("kernel time"),
            Self::CPU if self.is_wall_clock => Some("elapsed, on or off the CPU"),
            Self::CPU => Some("CPU time"),
            _ => self.description.as_deref(),
        }
    }

    /// The arg in which a wait for a lock names the thread that held that.
    pub const HOLDER_ARG: &str = "holder";

    /// The self time of slices.
    pub const WALL: &str = "wall";
    /// The CPU time that threads used in the self time of slices.
    pub const THREAD_CPU: &str = "thread-cpu";
    /// The time of a device's kernels, under the stacks that launched them.
    pub const GPU: &str = "gpu";
    pub const SAMPLES: &str = "samples";
    /// The time that samples stand for.
    pub const CPU: &str = "cpu";
    pub const RUNNING: &str = "running";
    pub const RUNNABLE: &str = "runnable";
    pub const BLOCKED: &str = "blocked";
    /// Runnable or blocked.
    pub const OFF_CPU: &str = "off-cpu";
}
