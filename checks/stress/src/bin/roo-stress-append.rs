//! Adds a simulation to a Cyclus database: `roo-stress-append FILE SIMULATION --threads N`.

use std::collections::BTreeMap;
use std::error::Error;

use hdf5_back::{Hdf5Back, Mode, Pool, Recorder, Uuid};

fn main() -> Result<(), Box<dyn Error>> {
    roo_modules::terminal::survive_file_size_limit();
    let arguments: Vec<_> = std::env::args().collect();
    let [_, path, simulation, _, threads] = &arguments[..] else { return Err("wrong usage".into()) };
    let simulation: i32 = simulation.parse()?;

    let mut recorder = Recorder::with_sim_id(Some(Uuid::from_u128(simulation as u128)));
    recorder.register(Hdf5Back::new(path, Mode::Append, Pool::new(threads.parse()?))?)?;
    for time in 1..=300 {
        let (commodity, amounts) =
            (format!("ore {}", time % 7), BTreeMap::from([(simulation + time % 3, 0.5)]));
        let trade = recorder.datum("Trades").add("Time", &time).add("Commodity", &commodity);
        trade.add("Amounts", &amounts).record()?;
        if time % 100 == 0 {
            recorder.flush()?;
        }
    }
    Ok(recorder.close()?)
}
