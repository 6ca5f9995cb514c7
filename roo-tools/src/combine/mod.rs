//! What `roo merge` and `roo skim` share: both check many inputs, and then copy their branches into one file.

mod outline;

use std::collections::HashMap;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use hdf5_back::{Compression, Context, Options, Overwritten};
use roo_store::EventFile;
use roo_store::{Lineage, Records, Stream};

pub use outline::{Outline, OutputStream, compare_members, compare_text};

use crate::Threads;

/// The arguments of a command that makes one file of many.
#[derive(clap::Args)]
pub struct Files {
    /// The files to read, in order
    #[arg(value_name = "IN", required = true)]
    pub inputs: Vec<PathBuf>,
    /// The file to write
    #[arg(short, long, value_name = "OUT")]
    pub output: PathBuf,
    /// Replace OUT if it exists
    #[arg(long)]
    pub force: bool,
    /// zstd, deflate or none [default: that of the first input]
    #[arg(long, value_name = "NAME")]
    pub compression: Option<Compression>,
    #[command(flatten)]
    pub threads: Threads,
}

impl Files {
    /// Refuses a file that is named twice, however it is spelled, and an output that would destroy an input.
    pub fn check_names(&self) -> Result<()> {
        let identity = |path: &Path| path.metadata().map(|file| (file.dev(), file.ino()));
        let mut seen = HashMap::new();
        for input in &self.inputs {
            if let Some(earlier) = seen.insert(identity(input).at(|| input.display())?, input) {
                let (earlier, input) = (earlier.display(), input.display());
                bail!("{earlier} and {input} are the same file, whose contents would count twice");
            }
        }
        let overwritten = Overwritten::by([&self.output]);
        self.inputs.iter().try_for_each(|input| overwritten.check_input(input))?;
        let is_free = self.force || !self.output.exists();
        ensure!(is_free, "{}: exists already; --force replaces it", self.output.display());
        Ok(())
    }

    /// The options for the output, given those that the inputs are read with.
    pub fn output_options(&self, reading: &Options) -> Result<Options> {
        let first = || EventFile::open(&self.inputs[0], reading)?.compression();
        let compression = self.compression.map_or_else(first, Ok)?;
        Ok(Options { compression, replace: self.force, ..reading.clone() })
    }
}

/// What is known of the inputs so far.
#[derive(Default)]
pub struct Survey {
    pub records: Records,
    /// The file in which each part of each stream was found.
    parts: HashMap<(String, Lineage), String>,
}

impl Survey {
    /// Takes in the records of `file`, unless one of `streams` holds events that an earlier file holds too.
    pub fn add(&mut self, file: &EventFile, streams: &[Stream]) -> Result<()> {
        let path = file.file().root().place();
        for stream in streams {
            for &part in stream.parts() {
                if let Some(earlier) = self.parts.insert((stream.name().to_owned(), part), path.to_owned()) {
                    bail!(
                        "{earlier} and {path} hold the same events of stream {}, which would count twice: \
                         they are copies, or were merged from the same file",
                        stream.name()
                    );
                }
            }
        }
        Ok(self.records.add(file)?)
    }
}
