//! What a job reports at its end.

use std::collections::BTreeMap;
use std::fmt;
use std::time::Duration;

use indicatif::DecimalBytes;
use roo_arrays::{Axis, Bins};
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
    /// The results of the modules, each as `Module.name`, and for each path its cut-flow: the weights as
    /// `Path.cutflow`, and the numbers of events as `Path.events`.
    pub results: BTreeMap<String, roo_arrays::Histogram>,
    /// The seed of the random numbers.
    pub seed: u64,
    /// The serial module that held the modules to one thread, if there were more.
    pub serial_module: Option<String>,
    /// The files written.
    pub files: Vec<FileReport>,
    /// Each module that ran.
    pub modules: Vec<ModuleTime>,
    /// The warnings given through [`Event::warnings`](crate::Event::warnings).
    pub warnings: Warnings,
}

/// An event that a module's error has [skipped](crate::Job::set_skipping). The outputs list each as a run record.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct SkippedEvent {
    /// The module's name.
    pub module: String,
    /// Its error.
    pub error: String,
    /// The event's [index](crate::Event::index) in the job.
    pub index: u64,
    /// The ID of the event's birth.
    pub birth: String,
    /// Its index there.
    pub birth_index: u64,
}

impl SkippedEvent {
    /// The name of those records. Events with no run are listed under run 0.
    pub const RECORD: &str = "skipped_events";
}

/// The work of one module.
#[derive(Clone, Debug, Default)]
pub struct ModuleTime {
    /// The module's name.
    pub name: String,
    /// How often it ran.
    pub calls: u64,
    /// How long that took, on all threads together. Where events take under 50 µs, it is estimated from a sample of them.
    pub time: Duration,
}

impl Summary {
    /// Unless no module of `path` stopped an event, and all weigh 1.
    fn show_cut_flow(&self, path: &str, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [Some(events), Some(weights)] =
            ["events", "cutflow"].map(|it| self.results.get(&format!("{path}.{it}")))
        else {
            return Ok(());
        };
        let [Axis { bins: Bins::Labelled(steps), .. }] = events.axes() else { return Ok(()) };
        let counts = &events.sums()[1..=steps.len()];
        let is_weighted = weights != events;
        if !is_weighted && counts.first() == counts.last() {
            return Ok(());
        }
        let weights = weights.sums().into_iter().zip(weights.variances()).skip(1);
        for ((step, count), (weight, variance)) in steps.iter().zip(counts).zip(weights) {
            write!(f, "\n  step   {step:<23} {count:>12}")?;
            if is_weighted {
                write!(f, " weighing {} +- {}", rounded(weight), rounded(variance.sqrt()))?;
            }
        }
        Ok(())
    }
}

/// Whole numbers in full, and others to six digits.
fn rounded(value: f64) -> f64 {
    if value.fract() == 0.0 { value } else { format!("{value:.5e}").parse().unwrap_or(value) }
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} in {:.2} s", counted(self.events, "event"), self.time.as_secs_f64())?;
        for (name, passed) in &self.paths {
            write!(f, "\npath    {name:<24} {passed:>12} passed")?;
            self.show_cut_flow(name, f)?;
        }
        let is_of_path =
            |name: &str| name.rsplit_once('.').is_some_and(|(of, _)| self.paths.iter().any(|it| it.0 == of));
        for (name, result) in self.results.iter().filter(|(name, _)| !is_of_path(name)) {
            write!(
                f,
                "\nresult  {name:<24} {:>12} entries, sum {}",
                result.entries(),
                rounded(result.total())
            )?;
            if result.nans() > 0 {
                write!(f, ", {} not a number", result.nans())?;
            }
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
        if let Some(module) = &self.serial_module {
            write!(f, "\nserial  {module} held the modules to one thread")?;
        }
        write!(f, "\nseed    {}", self.seed)?;
        write!(f, "\n{}", counted(self.warnings.counts().map(|(_, count)| count).sum(), "warning"))?;
        self.warnings.counts().try_for_each(|(topic, count)| write!(f, "\n  {topic}: {count}"))
    }
}
