//! Copies the selected events of a data set, with some or all of their branches, into one file.

mod choice;

use std::path::{Path, PathBuf};

pub use choice::{Choice, Kept};

use crate::{
    Block, BlockSize, Column, DataSet, Inputs, Output, Reading, Records, Result, Selection, StreamSink,
    Wanted,
};

/// What a skim keeps. The default is everything.
#[derive(Clone, Debug, Default)]
pub struct Skim {
    /// The events.
    pub selection: Selection,
    /// The branches.
    pub choice: Choice,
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
    let mut records = Records::default();
    let data = DataSet::survey(&Inputs::Files(inputs.clone()), reading, |file| records.add(file))?;
    let bookkeeping = data.bookkeeping()?;
    let Kept { streams, bookkeeping } = skim.choice.apply(&data, &bookkeeping)?;
    let columns = || streams.iter().flat_map(|(_, columns)| columns);
    columns().try_for_each(|column| column.check_copyable())?;
    let wanted: Vec<_> = columns().map(|column| source(&data, column)).collect::<Result<_>>()?;
    let count = wanted.len();
    let selected = data.select(&skim.selection, wanted, BlockSize::default())?;

    let mut file = output.create(&inputs, &reading.options)?;
    let mut sinks = Vec::new();
    for (stream, columns) in &streams {
        let (name, outlines) = (data.stream_names()[*stream], columns.iter().map(|column| &column.outline));
        let mut sink = StreamSink::create(&mut file, name, outlines, data.sync_names(*stream)?)?;
        sink.append(&data.births(0), [])?;
        sinks.push(sink);
    }
    let copy = |(): &mut (), block: &mut Block| {
        Ok((block.events()?, (0..count).map(|wanted| block.copy(wanted)).collect::<Result<Vec<_>>>()?))
    };
    selected.map(
        || Ok(()),
        copy,
        |(events, branches)| {
            let mut branches = branches.into_iter();
            sinks.iter_mut().try_for_each(|sink| sink.append(&events, &mut branches))
        },
    )?;
    let written = sinks[0].entries();
    sinks.into_iter().try_for_each(StreamSink::finish)?;
    for (data, columns) in &bookkeeping {
        data.copy_leading(columns, &mut file)?;
    }
    if selected.positions().start > 0 || selected.positions().end < data.positions().end {
        records.note_events_left_out();
    }
    file.set_shards(data.shards().to_vec());
    file.seal(&records)?.publish()?;
    let bookkeeping = bookkeeping.iter().map(|(data, _)| data.stream_names()[0].to_owned()).collect();
    Ok(Skimmed { selected: written, events: data.len(), bookkeeping })
}

/// Where a stream may lack events, the leading one's sync branch stands in, so that those still have their values.
fn source(data: &DataSet, column: &Column) -> Result<Wanted> {
    let stands_in = |leading: &&Column| {
        let (ours, theirs) = (&leading.outline, &column.outline);
        leading.stream == 0
            && leading.is_sync
            && (&ours.name, &ours.ty, &ours.class) == (&theirs.name, &theirs.ty, &theirs.class)
    };
    let needs_one = column.is_sync && column.outline.optional;
    Ok(data.columns()?.iter().take_while(|_| needs_one).find(stands_in).unwrap_or(column).into())
}
