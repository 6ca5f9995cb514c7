//! What a job reports at its end.

use std::collections::BTreeMap;
use std::fmt;
use std::time::Duration;

use indicatif::DecimalBytes;
use roo_scribes::{FileReport, Warnings};

use crate::terminal::counted;

/// The counts and times of a finished job. It prints as a table.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Summary {
    /// The events that went through the paths.
    pub events: u64,
    /// The time spent on them, opening and closing included.
    pub time: Duration,
    /// Each path, and how many events passed it.
    pub paths: Vec<(String, u64)>,
    /// The results of the modules, each as `Module.name`.
    pub results: BTreeMap<String, roo_arrays::Histogram>,
    /// The seed of the random numbers.
    pub seed: u64,
    /// The files written.
    pub files: Vec<FileReport>,
    /// Each module that ran.
    pub modules: Vec<ModuleTime>,
    /// The warnings given through [`Event::warnings`](crate::Event::warnings).
    pub warnings: Warnings,
}

/// The work of one module.
#[derive(Clone, Debug, Default)]
pub struct ModuleTime {
    /// The module's name.
    pub name: String,
    /// How often it ran.
    pub calls: u64,
    /// How long that took. Where events take under 50 µs, it is estimated from a sample of them.
    pub time: Duration,
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} in {:.2} s", counted(self.events, "event"), self.time.as_secs_f64())?;
        for (name, passed) in &self.paths {
            write!(f, "\npath    {name:<24} {passed:>12} passed")?;
        }
        for FileReport { path, bytes, streams } in &self.files {
            write!(f, "\nfile    {} ({})", path.display(), DecimalBytes(*bytes))?;
            for stream in streams {
                write!(f, "\n  stream {:<23} {:>12} written", stream.name, stream.events)?;
                stream
                    .absent
                    .iter()
                    .try_for_each(|(branch, count)| write!(f, ", {count} without {branch}"))?;
            }
        }
        for ModuleTime { name, calls, time } in &self.modules {
            write!(f, "\nmodule  {name:<24} {calls:>12} calls {:>10.3} s", time.as_secs_f64())?;
        }
        write!(f, "\n{}", counted(self.warnings.counts().map(|(_, count)| count).sum(), "warning"))?;
        self.warnings.counts().try_for_each(|(topic, count)| write!(f, "\n  {topic}: {count}"))
    }
}
