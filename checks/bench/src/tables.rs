//! The table workloads, as `peers/cyclus/oracle.cc` defines them, through the recorder and dynamic rows.

use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::Instant;

use anyhow::{Result, ensure};
use clap::ValueEnum;
use hdf5_back::{Cond, Hdf5Back, Mode, Op, Pool, QueryableBackend, Recorder, Uuid};

#[derive(clap::Args)]
pub struct Query {
    file: PathBuf,
    workload: Workload,
    /// Threads that work [default: the cores available]
    #[arg(long, value_name = "N")]
    threads: Option<NonZeroUsize>,
}

#[derive(clap::Args)]
pub struct Write {
    #[command(flatten)]
    target: Query,
    #[arg(value_parser = clap::value_parser!(i32).range(1..))]
    rows: i32,
}

impl Query {
    fn open(&self, mode: Mode) -> hdf5_back::Result<Hdf5Back> {
        Hdf5Back::new(
            &self.file,
            mode,
            self.threads.map_or_else(Pool::default, |threads| Pool::new(threads.get())),
        )
    }
}

#[derive(Clone, Copy, ValueEnum)]
enum Workload {
    /// Numbers only.
    Fixed,
    /// Also two strings and a map, from a few that repeat.
    Repeated,
    /// Also a string and a vector that differ in each row.
    Unique,
}

impl Workload {
    fn name(self) -> String {
        self.to_possible_value().expect("none is skipped").get_name().to_owned()
    }

    fn table(self) -> String {
        format!("Bench_{}", self.name())
    }
}

/// The time runs from opening the file to closing it, and includes building the rows.
pub fn write(Write { target, rows }: &Write) -> Result<()> {
    let Query { file, workload, .. } = target;
    ensure!(!file.exists(), "{} exists already", file.display());
    let table = workload.table();
    let names: Vec<_> = (0..100).map(|k| format!("commodity-{k:03}")).collect();
    let composition =
        |k| (0..8).map(|j| (922_300_000 + 10_000 * j, f64::from(k + 1) / f64::from(j + 1))).collect();
    let compositions: Vec<BTreeMap<i32, f64>> = (0..50).map(composition).collect();

    let start = Instant::now();
    let mut recorder = Recorder::with_sim_id(Some(Uuid::from_bytes(std::array::from_fn(|at| at as u8))));
    recorder.register(target.open(Mode::Create)?)?;
    for i in 0..*rows {
        let (at, hash) = (i as usize, (i as u32).wrapping_mul(2_654_435_761));
        let datum = recorder
            .datum(&table)
            .add("Id", &i)
            .add("Time", &(i / 1000))
            .add("Agent", &(i % 100))
            .add("Code", &((hash >> 12) as i32))
            .add("Quantity", &(f64::from(i) * 0.5))
            .add("Fraction", &(f64::from(hash) / 4_294_967_296.0));
        match workload {
            Workload::Fixed => datum,
            Workload::Repeated => datum
                .add("Origin", &names[at % 100])
                .add("Target", &names[at / 100 % 100])
                .add("Comp", &compositions[at % 50]),
            Workload::Unique => {
                let samples: [f64; 8] = std::array::from_fn(|j| f64::from(i) + j as f64 / 8.0);
                datum.add("Label", &format!("item-{i:010}")).add("Samples", &samples[..])
            }
        }
        .record()?;
    }
    recorder.close()?;
    let seconds = start.elapsed().as_secs_f64();
    println!("write {} rows={rows} seconds={seconds:.4} bytes={}", workload.name(), file.metadata()?.len());
    Ok(())
}

/// Each time covers opening the file and one query. The selective one keeps 1% of the rows.
pub fn query(target: &Query) -> Result<()> {
    let workload = target.workload;
    for (name, conds) in [("full", &[][..]), ("selective", &[Cond::new("Agent", Op::Eq, 7)])] {
        let start = Instant::now();
        let back = target.open(Mode::Read)?;
        let found = back.query(&workload.table(), conds)?;
        let seconds = start.elapsed().as_secs_f64();
        println!("query-{name} {} rows={} seconds={seconds:.4}", workload.name(), found.rows.len());
    }
    Ok(())
}
