//! The workloads of `peers/root/wide.cc`, each as a user's job. A workload first makes its input, unless the
//! scratch folder has it, and then gives the work to be timed.

mod classes;
mod edm;
mod pythia;
mod rounded;
mod samples;

use std::path::PathBuf;
use std::time::Instant;

use anyhow::Result;

use crate::events::Arguments as Bench;

#[derive(clap::Args)]
#[group(skip)]
pub struct Arguments {
    /// The workload. With 0 repeats, only its input is made
    workload: String,
    #[command(flatten)]
    bench: Bench,
}

/// Returns a sum or a count, which the peer must give too.
type Work<'a> = Box<dyn Fn() -> Result<f64> + 'a>;

/// No repeat starts once the runs have taken this many seconds.
const PATIENCE: f64 = 3.0;

pub fn run(Arguments { workload, bench }: &Arguments) -> Result<()> {
    let work = match workload.as_str() {
        "tiny_select" => samples::select(bench),
        "rounded_size" => rounded::size(bench),
        "in_order" => samples::edm_file(bench).map(|file| edm::in_order(bench, file)),
        "overlay" => samples::edm_file(bench).map(|file| edm::overlay(bench, file)),
        "view" => pythia::view(bench),
        "event_list" => pythia::event_list(bench),
        "skim_beside_parent" => pythia::skim_beside_parent(bench),
        "small_files" => pythia::small_files(bench),
        "one_event" => pythia::one_event(bench),
        "deflate_write" => pythia::DEFLATE.write(bench),
        "deflate_read" => pythia::DEFLATE.read(bench),
        "stream_1x" => pythia::stream(bench, 1),
        "stream_10x" => pythia::stream(bench, 10),
        "handles_200" => pythia::handles(bench, 200),
        "handles_2000" => pythia::handles(bench, 2000),
        _ => samples::find(bench, workload),
    }?;
    let (mut times, mut result) = (Vec::new(), 0.0);
    while times.len() < bench.repeats as usize && times.iter().sum::<f64>() < PATIENCE {
        let start = Instant::now();
        result = work()?;
        times.push(start.elapsed().as_secs_f64());
    }
    if let Some(seconds) = times.into_iter().reduce(f64::min) {
        let line = serde_json::json!({"side": "roo", "seconds": seconds, "result": result, "peak": crate::peak_bytes()?});
        println!("{line}");
    }
    Ok(())
}

/// The file of the sample `name`, which `write` makes if it is not there.
fn written<'a>(bench: &Bench, name: &str, write: impl FnOnce() -> Result<Work<'a>>) -> Result<PathBuf> {
    let file = file(bench, name);
    if !file.exists() {
        write()?()?;
    }
    Ok(file)
}

/// All files are of the collection `roo`, with the sample's name as their suffix.
fn file(bench: &Bench, name: &str) -> PathBuf {
    bench.scratch.join(format!("roo-{name}.h5"))
}
