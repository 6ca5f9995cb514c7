//! Fuzz targets for the parsers that roo has of its own. `README.md` says how to run them.
//!
//! A target takes any bytes, and panics only on a fault of ours. The module [`forge`] changes files and mends their
//! checksums, so that the code behind those is reached.
//!
//! ```
//! for (_name, target) in roo_fuzz::TARGETS {
//!     target(b"any bytes");
//! }
//! ```

pub mod claims;
mod descriptions;
mod expression;
pub mod forge;
mod heap;
mod root;
mod series;
mod structure;
pub mod values;

use hdf5_back::{Compression, Layout, Options, Pool};

/// Tries one input.
pub type Target = fn(&[u8]);

/// The targets by name. One of them reaches inside `hdf5-back`, which lets it in only when it is built for fuzzing.
pub const TARGETS: &[(&str, Target)] = &[
    ("ttree", root::read),
    ("rntuple", root::read_signed),
    ("descriptions", descriptions::read_edited),
    ("expression", expression::evaluate),
    ("columns", |input| series::read_altered(input, Layout::Columns)),
    ("rows", |input| series::read_altered(input, Layout::Rows)),
    ("structure", structure::read_altered),
    ("heap", heap::read_altered),
    #[cfg(fuzzing)]
    ("chunk", hdf5_back::fuzz::chunk),
];

/// One thread makes a run repeatable, and [`forge::alter`] needs chunks that are not compressed.
fn options() -> Options {
    Options { pool: Pool::new(1), compression: Compression::None, replace: false }
}

/// Runs `work` with the name of a file that does not exist yet, and removes whatever it leaves there.
fn with_scratch<T>(work: impl FnOnce(&std::path::Path) -> T) -> T {
    work(&tempfile::tempdir().unwrap().path().join("scratch"))
}

#[cfg(test)]
mod tests {
    /// Each target gets its seeds with a few bytes changed, or noise if it has none.
    #[test]
    fn no_target_panics_on_a_seeded_sample() {
        let mut random = fastrand::Rng::with_seed(8);
        for (name, target) in super::TARGETS {
            let paths = std::fs::read_dir(format!("{}/seeds/{name}", env!("CARGO_MANIFEST_DIR")));
            let paths = paths.into_iter().flatten().map(|entry| entry.unwrap().path());
            let mut seeds: Vec<_> = paths.map(|path| std::fs::read(path).unwrap()).collect();
            seeds.sort();
            for _ in 0..60 {
                let noise = Vec::from_iter((0..200).map(|_| random.u8(..)));
                let mut input = random.choice(&seeds).unwrap_or(&noise).clone();
                for _ in 0..random.usize(..4) {
                    let at = random.usize(..input.len());
                    input[at] = random.u8(..);
                }
                target(&input);
            }
        }
    }
}
