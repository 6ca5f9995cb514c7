//! The number, the seed and the outcomes of one test's trials.

use std::collections::BTreeMap;
use std::env;

use fastrand::Rng;

/// An outcome that is allowed, or what is wrong.
pub type Verdict = Result<&'static str, String>;

pub struct Trials {
    title: &'static str,
    seed: u64,
    pub rng: Rng,
    outcomes: BTreeMap<(String, &'static str), usize>,
    faults: Vec<String>,
}

/// The size of the quick share, or in a full run `full`.
pub fn share(quick: usize, full: usize) -> usize {
    if env::var_os("ROO_STRESS_FULL").is_some() { full } else { quick }
}

impl Trials {
    pub fn new(title: &'static str) -> Self {
        let seed = env::var("ROO_STRESS_SEED").map_or(1, |seed| seed.parse().unwrap());
        Self { title, seed, rng: Rng::with_seed(seed), outcomes: BTreeMap::new(), faults: Vec::new() }
    }

    /// Counts a trial under its `kind`. `detail` tells how to repeat it.
    pub fn note(&mut self, kind: impl ToString, detail: impl ToString, verdict: Verdict) {
        let outcome = verdict.unwrap_or_else(|fault| {
            self.faults.push(format!("{}, {}: {fault}", kind.to_string(), detail.to_string()));
            "FAULT"
        });
        *self.outcomes.entry((kind.to_string(), outcome)).or_default() += 1;
    }

    /// Prints the counts. There must be no fault, and each of `expected` must have come about.
    #[track_caller]
    pub fn finish(self, expected: &[&str]) {
        let Self { title, seed, outcomes, faults, .. } = self;
        let rows = outcomes.iter().map(|((kind, outcome), count)| format!("{count:>8}  {kind}: {outcome}\n"));
        let total: usize = outcomes.values().sum();
        println!("\n{title}, seed {seed}: {total} trials\n{}", String::from_iter(rows));
        assert!(faults.is_empty(), "{} faults:\n{}", faults.len(), faults.join("\n"));
        for expected in expected {
            assert!(outcomes.keys().any(|(_, outcome)| outcome == expected), "no trial ended in: {expected}");
        }
    }
}

pub fn require(holds: bool, fault: impl ToString) -> Result<(), String> {
    if holds { Ok(()) } else { Err(fault.to_string()) }
}
