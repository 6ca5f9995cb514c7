//! What a skim takes from its inputs, whichever format it is then written in.

use std::borrow::Borrow;
use std::path::PathBuf;

use super::thin::Thinner;
use super::{Kept, Skim, Skimmed};
use crate::defined::Defined;
use crate::{
    Block, BlockSize, BranchBlock, Column, DataSet, ErrorKind, Inputs, Move, Outline, Reading, Records,
    Result, Selected, Selection, Wanted,
};

/// The events, bookkeeping and records that a [`Skim`] keeps of some files.
pub(crate) struct Extract {
    pub events: Excerpt,
    /// Each stream that is carried whole, with the branches that are kept.
    pub bookkeeping: Vec<(DataSet, Vec<Column>)>,
    pub records: Records,
}

/// Some branches of some events of a data set.
pub(crate) struct Excerpt {
    pub data: DataSet,
    pub streams: Vec<KeptStream>,
    /// One for each branch of each stream.
    sources: Vec<Source>,
    thinner: Option<Thinner>,
    selected: Selected,
}

enum Source {
    /// The place among the wanted branches.
    Stored(usize),
    Defined(Defined),
}

pub(crate) struct KeptStream {
    /// Its number in the data set.
    pub number: usize,
    pub name: String,
    pub branches: Vec<Outline>,
}

impl Extract {
    /// Reads no event yet, and refuses whatever cannot work. `is_written` chooses among the streams of the events.
    pub fn open(
        inputs: &[PathBuf],
        reading: &Reading,
        skim: &Skim,
        is_written: impl Fn(&str) -> bool,
    ) -> Result<Self> {
        let mut records = Records::default();
        let data = DataSet::survey(&Inputs::Files(inputs.to_vec()), reading, |file| records.add(file))?;
        Self::of(data, records, skim, is_written)
    }

    /// Like [`open`](Self::open), for files that are open already.
    pub fn of(
        data: DataSet,
        mut records: Records,
        skim: &Skim,
        is_written: impl Fn(&str) -> bool,
    ) -> Result<Self> {
        let bookkeeping = data.bookkeeping()?;
        let Kept { mut streams, bookkeeping } =
            skim.choice.apply(&data, &data.columns_with(&skim.selection.query()?)?, &bookkeeping)?;
        streams.retain(|&(stream, _)| is_written(data.stream_names()[stream]));
        if streams.is_empty() {
            return Err(ErrorKind::Invalid.because("no branch is left to write").at(data.place()));
        }
        let mut events = Excerpt::thinned(&data, &streams, skim)?;
        for lost in if skim.salvage { events.selected.salvage()? } else { Vec::new() } {
            log::warn!("{lost}");
            records.job.parameters.push(("lost".to_owned(), lost.to_string()));
            records.note_events_left_out();
        }
        let positions = events.selected.positions();
        if positions.start > 0 || positions.end < data.positions().end {
            records.note_events_left_out();
        }
        let owned = |(data, columns): (&DataSet, Vec<&Column>)| {
            (data.clone(), columns.into_iter().cloned().collect())
        };
        Ok(Self { events, bookkeeping: bookkeeping.into_iter().map(owned).collect(), records })
    }

    /// The report, once `selected` events and all bookkeeping are written.
    pub fn report(&self, selected: u64) -> Skimmed {
        let bookkeeping =
            self.bookkeeping.iter().map(|(data, _)| data.stream_names()[0].to_owned()).collect();
        Skimmed { selected, events: self.events.data.len(), bookkeeping }
    }
}

impl Excerpt {
    /// `streams` has the number of each stream, and its branches.
    pub fn new(
        data: &DataSet,
        streams: &[(usize, Vec<impl Borrow<Column>>)],
        selection: &Selection,
    ) -> Result<Self> {
        Self::build(data, streams, selection, None)
    }

    /// Like [`new`](Self::new), with the thinning of `skim`. What earlier thinnings have recorded always goes along.
    fn thinned(data: &DataSet, streams: &[(usize, Vec<Column>)], skim: &Skim) -> Result<Self> {
        if skim.thin.is_empty() && skim.referred.is_empty() && !data.has_thinned_lists() {
            return Self::new(data, streams, &skim.selection);
        }
        let without_moves = |(number, columns): &(usize, Vec<Column>)| {
            (*number, Vec::from_iter(columns.iter().filter(|column| column.name() != Move::BRANCH).cloned()))
        };
        Self::build(data, &Vec::from_iter(streams.iter().map(without_moves)), &skim.selection, Some(skim))
    }

    fn build(
        data: &DataSet,
        streams: &[(usize, Vec<impl Borrow<Column>>)],
        selection: &Selection,
        thinning: Option<&Skim>,
    ) -> Result<Self> {
        let (mut query, mut wanted, mut sources) = (selection.query()?, Vec::new(), Vec::new());
        for column in streams.iter().flat_map(|(_, columns)| columns).map(Borrow::borrow) {
            column.check_copyable()?;
            if column.is_defined {
                sources.push(Source::Defined(Defined::new(column, &mut query)));
            } else {
                sources.push(Source::Stored(wanted.len()));
                wanted.push(source(data, column)?);
            }
        }
        let streams = streams.iter().map(|&(number, ref columns)| KeptStream {
            number,
            name: data.stream_names()[number].to_owned(),
            branches: columns.iter().map(|column| column.borrow().outline.clone()).collect(),
        });
        let mut streams = Vec::from_iter(streams);
        let thinner = thinning
            .map(|skim| Thinner::new(skim, data, &mut streams, &mut query, &mut wanted))
            .transpose()?;
        let selected = data.compute(&query, selection.entries.clone(), wanted, BlockSize::default())?;
        thinner.iter().try_for_each(|thinner| thinner.check_masks(selected.program()))?;
        Ok(Self { data: data.clone(), streams, sources, thinner, selected })
    }

    /// All rows of a stream of bookkeeping.
    #[cfg(feature = "export")]
    pub fn whole(data: &DataSet, columns: &[Column]) -> Result<Self> {
        Self::new(data, &[(0, columns.to_vec())], &Selection::default())
    }

    /// Like [`Selected::map`]. With each block, `work` gets its selected entries of every branch of every stream.
    pub fn map<T: Send>(
        &self,
        work: impl Fn(&mut Block, Vec<BranchBlock>) -> Result<T> + Sync,
        sink: impl FnMut(T) -> Result<()>,
    ) -> Result<()> {
        let copy = |(): &mut (), block: &mut Block, mut values: Vec<_>| {
            let branch = |source: &Source| match source {
                Source::Stored(wanted) => block.copy(*wanted),
                Source::Defined(defined) => defined.take(&self.selected, block, &mut values),
            };
            let mut branches = self.sources.iter().map(branch).collect::<Result<_>>()?;
            if let Some(thinner) = &self.thinner {
                branches = thinner.apply(block, &values, branches)?;
            }
            work(block, branches)
        };
        self.selected.map_values(|| Ok(()), copy, sink)
    }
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
