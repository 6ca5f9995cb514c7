//! Lists a writer's system calls on its outputs, and kills it at one or makes that fail, with `strace`.
//!
//! What is on disk changes only in these calls. So they are all the moments there are, however short, and no
//! trial depends on timing.

use std::collections::HashMap;
use std::fs;

use fastrand::Rng;

use crate::site::{Ran, Site};
use crate::writers::Subject;

const TRACED: &str = "/^(open|p?write|ftruncate|copy_file_range|f(data)?sync|close$|rename)";

/// This many calls before a sync count as closing: HDF5's last writes, the superblock and the descriptors.
const CLOSING_CALLS: usize = 8;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Phase {
    Opening,
    Writing,
    Closing,
    Syncing,
    Renaming,
    Ending,
}

pub const PHASES: [Phase; 6] =
    [Phase::Opening, Phase::Writing, Phase::Closing, Phase::Syncing, Phase::Renaming, Phase::Ending];

pub struct Call {
    pub name: String,
    /// With each descriptor's path.
    pub arguments: String,
    /// Among the calls of this name, from 1.
    pub number: usize,
    pub phase: Phase,
}

pub fn is_available(site: &Site) -> bool {
    site.supports("strace -o /dev/null true")
}

impl Subject<'_> {
    /// Runs the writer from the start under `strace`, and returns the trace too.
    fn trace(&self, options: &str, threads: usize) -> (Ran, String) {
        self.writer.reset(self.site);
        let names = self
            .writer
            .outputs
            .iter()
            .flat_map(|name| [format!("{name}.partial"), format!("{name}.partial.old")]);
        let moved = self.writer.outputs.iter().skip(1).map(|name| name.to_string());
        let names = names.chain(moved).chain(["out".into(), "out/".into()]);
        let paths: String = names.map(|name| format!(r#" -P {name} -P "$(pwd -P)/{name}""#)).collect();
        let line = self.writer.line(threads);
        let ran = self.site.run(&format!(
            "exec strace -f -y --quiet=all -o trace -e 'trace={TRACED}'{paths} {options} {line}"
        ));
        (ran, fs::read_to_string(self.site.path("trace")).unwrap())
    }

    /// The calls of a run on one thread.
    pub fn calls(&self) -> Vec<Call> {
        let (ran, trace) = self.trace("", 1);
        assert!(ran.status.success(), "{ran}");
        let calls: Vec<_> =
            trace.lines().filter_map(|line| line.split_once(' ')?.1.trim().split_once('(')).collect();
        let any = |calls: &[(&str, &str)], word| calls.iter().any(|(name, _)| name.contains(word));
        let mut counts = HashMap::<String, usize>::new();
        let describe = |(at, &(name, arguments)): (usize, &(&str, &str))| {
            let phase = match name {
                _ if name.contains("rename") => Phase::Renaming,
                _ if any(&calls[..at], "rename") => Phase::Ending,
                "fsync" => Phase::Syncing,
                _ if any(&calls[at..calls.len().min(at + 1 + CLOSING_CALLS)], "fsync") => Phase::Closing,
                _ if name.contains("write") => Phase::Writing,
                _ if any(&calls[..at], "fsync") => Phase::Closing,
                _ => Phase::Opening,
            };
            let number = *counts.entry(name.into()).and_modify(|count| *count += 1).or_insert(1);
            Call { name: name.into(), arguments: arguments.into(), number, phase }
        };
        calls.iter().enumerate().map(describe).collect()
    }

    /// Runs the writer with `fault`, such as `error=EIO`, at `call`, and if it `lasts` at the later ones of that name.
    ///
    /// Half the runs have two threads. `strace` counts for each thread, so those may miss, and are then run on one.
    pub fn inject(&self, call: &Call, fault: &str, lasts: bool, rng: &mut Rng) -> Ran {
        let options =
            format!("-e inject={}:{fault}:when={}{}", call.name, call.number, if lasts { "+" } else { "" });
        let runs = (1..=rng.usize(1..=2)).rev().map(|threads| self.trace(&options, threads));
        let mut hits =
            runs.filter(|(ran, trace)| trace.contains("(INJECTED)") || ran.status.code().is_none());
        hits.next().unwrap_or_else(|| panic!("{}: {options} never came about", self.writer.name)).0
    }
}

/// One of the `calls` of `phase`.
pub fn choose<'a>(calls: &'a [Call], phase: Phase, rng: &mut Rng) -> &'a Call {
    rng.choice(Vec::from_iter(calls.iter().filter(|call| call.phase == phase)))
        .expect("each writer has every phase")
}

impl std::fmt::Display for Call {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} number {}", self.name, self.number)
    }
}
