//! Copies the selected events of a data set, with some or all of their branches, into one file.

mod choice;
mod copier;
pub(crate) mod extract;
pub(crate) mod members;
mod thin;

use std::path::{Path, PathBuf};

pub use choice::{Choice, Kept};
pub use copier::{Copied, Copier};
use extract::{Extract, KeptStream};

use crate::{Output, Reading, Result, Selection, StreamSink};

/// What a skim keeps. The default is everything.
#[derive(Clone, Debug, Default)]
pub struct Skim {
    /// The events.
    pub selection: Selection,
    /// The branches.
    pub choice: Choice,
    /// Whether events that damage has made unreadable are left out, and named in the log and the history.
    pub salvage: bool,
    /// Lists of which only some objects are kept, each as `BRANCH = MASK`.
    pub thin: Vec<String>,
    /// Lists of which the objects that other kept branches refer to are kept, and else only those of a mask.
    pub referred: Vec<String>,
}

/// What a skim did.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Skimmed {
    /// The events that it wrote.
    pub selected: u64,
    /// The events of its inputs.
    pub events: u64,
    /// The streams that it carried whole, because they are not about those events.
    pub bookkeeping: Vec<String>,
}

/// Writes the events of `inputs` that `skim` selects. The [crate's page](crate) has an example.
///
/// The output has every stream in step, the events' identities, and all bookkeeping. Whatever cannot work is refused
/// before it is begun, and after a failure there is none.
pub fn skim(
    inputs: impl IntoIterator<Item = impl AsRef<Path>>,
    reading: &Reading,
    skim: &Skim,
    output: &Output,
) -> Result<Skimmed> {
    let inputs: Vec<PathBuf> = inputs.into_iter().map(|path| path.as_ref().to_owned()).collect();
    output.check(&inputs)?;
    let extract = Extract::open(&inputs, reading, skim, |_| true)?;
    let (events, data) = (&extract.events, &extract.events.data);

    let mut file = output.create(&inputs, &reading.options)?;
    let mut sinks = Vec::new();
    for KeptStream { number, name, branches } in &events.streams {
        let mut sink = StreamSink::create(&mut file, name, branches, data.sync_names(*number)?)?;
        sink.append(&data.births(0), [])?;
        sinks.push(sink);
    }
    events.map(
        |block, branches| Ok((block.events()?, branches)),
        |(events, branches)| {
            let mut branches = branches.into_iter();
            sinks.iter_mut().try_for_each(|sink| sink.append(&events, &mut branches))
        },
    )?;
    let written = sinks[0].entries();
    sinks.into_iter().try_for_each(StreamSink::finish)?;
    for (data, columns) in &extract.bookkeeping {
        data.copy_leading(&Vec::from_iter(columns), &mut file)?;
    }
    file.set_shards(data.shards().to_vec());
    file.seal(&extract.records)?.publish()?;
    Ok(extract.report(written))
}
