//! A job that is all computation, to show how it scales with its threads.

use anyhow::Result;
use roo_modules::rand::RngExt;
use roo_modules::{Event, Job, Parallel, Parameters, Sum, Verdict};

use crate::best;

/// About a millisecond's worth.
const DRAWS: u32 = 120_000;

#[derive(clap::Args)]
pub struct Arguments {
    /// Threads that work, this one included
    threads: usize,
    /// The number of events
    #[arg(default_value_t = 1000)]
    events: u64,
    /// Runs, of which the quickest counts
    #[arg(default_value_t = 3)]
    repeats: u32,
}

struct Integrate(Sum);

impl Parallel for Integrate {
    fn new(parameters: &mut Parameters) -> Self {
        Self(parameters.sum("integral"))
    }

    fn event(&self, event: &mut Event) -> Result<Verdict> {
        let mut rng = event.rng();
        self.0.add((0..DRAWS).map(|_| rng.random::<f64>().exp()).sum::<f64>() / f64::from(DRAWS));
        Ok(Verdict::Pass)
    }
}

pub fn run(&Arguments { threads, events, repeats }: &Arguments) -> Result<()> {
    let (seconds, result) = best(repeats, || {
        let mut job = Job::new()?;
        job.set_threads(threads)?;
        job.set_seed(1)?;
        job.add_parallel("Integrate", Integrate::new)?;
        job.create_path("All", &["Integrate"])?;
        job.begin(Some(events))?;
        Ok(job.finish()?.results["Integrate.integral"].total())
    })?;
    println!(
        "{}",
        serde_json::json!({"threads": threads, "events": events, "seconds": seconds, "result": result})
    );
    Ok(())
}
