//! Writes arrays from memory as an event file, whose events are new or are those of a data set.

use std::path::Path;

use hdf5_back::{Array, Context, Field, Overwritten, Storage, Type};
use indexmap::IndexMap;
use roo_utils::Origin;

use crate::{
    Birth, Block, BlockSize, BranchBlock, Column, DataSet, ErrorKind, Events, NewBranch, NewEventFile,
    NewStream, Options, Records, Result, Selection, Values, Wanted,
};

/// An event file that is written from arrays, a step at a time. Dropping it abandons the work.
///
/// ```no_run
/// use hdf5_back::{Array, Field, Type};
/// use roo_store::{ArrayFile, DataSet, Options, Reading, Selection};
///
/// let data = DataSet::open(["nano.root"], &Reading::default())?;
/// let busy = Selection { condition: Some("len(Jet) > 2".into()), ..Selection::default() };
/// let score = Field::new("score", Type::of::<f32>()?);
/// let mut values = Array::new(&score.ty);
/// values.push_all(&vec![0.5f32; data.count(&busy)? as usize])?;
///
/// let mut file = ArrayFile::create("score.h5", &Options::default(), Some((&data, &busy)))?;
/// file.append("Scores", vec![(score, values)])?;
/// file.finish()?;
/// # Ok::<(), roo_store::Error>(())
/// ```
pub struct ArrayFile {
    // They hold groups, so they are dropped before the file.
    streams: IndexMap<String, ArrayStream>,
    file: NewEventFile,
    records: Records,
    like: Option<(DataSet, Selection)>,
}

struct ArrayStream {
    stream: NewStream,
    /// By name, each with the type of its present entries.
    given: IndexMap<String, (Type, NewBranch)>,
    /// The sync branches of the data set.
    copied: Vec<NewBranch>,
    entries: u64,
}

impl ArrayFile {
    /// Starts the file `path`.
    ///
    /// With `like`, each stream takes a value for every event of that selection, in order. It gets their identities,
    /// runs and sync branches, and so pairs with their files. The file gets their history, and none of their totals.
    pub fn create(
        path: impl AsRef<Path>,
        options: &Options,
        like: Option<(&DataSet, &Selection)>,
    ) -> Result<Self> {
        let mut records = Records::default();
        if let Some((data, selection)) = like {
            data.select(selection, Vec::new(), BlockSize::default())?;
            let overwritten = Overwritten::by([&path]);
            for stream in 0..data.stream_names().len() {
                data.files(stream).try_for_each(|file| overwritten.check_input(file.path))?;
            }
            data.leading().parts.iter().try_for_each(|part| records.add_history(&part.open()?.0))?;
        }
        let like = like.map(|(data, selection)| (data.clone(), selection.clone()));
        Ok(Self { streams: IndexMap::new(), file: NewEventFile::create(path, options)?, records, like })
    }

    /// Adds events to `stream`. The first call sets its branches, and later values must fit their types exactly. The
    /// `None` of an array of options is an absent entry.
    ///
    /// After a failure the file must be dropped.
    pub fn append(&mut self, stream: &str, branches: Vec<(Field, Array)>) -> Result<()> {
        if !self.streams.contains_key(stream) {
            let started = self.start(stream, branches.iter().map(|(field, _)| field))?;
            self.streams.insert(stream.to_owned(), started);
        }
        let written = &mut self.streams[stream];
        written.append(branches)?;
        if self.like.is_some() && written.entries > written.stream.entries() {
            return Err(written.miscounted());
        }
        Ok(())
    }

    /// Completes the file, and gives it its name.
    ///
    /// Without `like`, streams of one length are taken to hold the same events.
    pub fn finish(self) -> Result<()> {
        let mut births = IndexMap::new();
        for (_, mut written) in self.streams {
            if self.like.is_none() {
                let mut events = Events::default();
                events.extend(
                    births.entry(written.entries).or_insert_with(Birth::here),
                    0..written.entries,
                    None,
                );
                written.stream.add_events(&events)?;
            }
            if written.entries != written.stream.entries() {
                return Err(written.miscounted());
            }
            let given = written.given.into_values().map(|(_, branch)| branch);
            written.stream.finish(written.copied.into_iter().chain(given))?;
        }
        self.file.seal(&self.records)?.publish()
    }

    fn start<'a>(&mut self, name: &str, fields: impl Iterator<Item = &'a Field>) -> Result<ArrayStream> {
        let stream = self.file.create_stream(name)?;
        let mut new = ArrayStream { stream, given: IndexMap::new(), copied: Vec::new(), entries: 0 };
        let mut sync = self.like.as_ref().map_or(Ok(Vec::new()), |(data, _)| sync_columns(data))?;
        sync.iter().for_each(|column| new.stream.add_sync(column.name()));
        for Field { name, ty } in fields {
            // What is given under a sync branch's name stands for it, and is compared wherever the streams are paired.
            let same = sync.iter().position(|column| column.name() == name).map(|at| sync.remove(at));
            let (ty, class) = same.map_or((present(ty), None), |it| (it.ty(), it.outline.class.clone()));
            let mut branch = new.stream.create_branch(name, ty.clone(), Storage::default(), class)?;
            branch.set_origins(&Origin::new(name), &[]);
            new.given.insert(name.clone(), (ty.clone(), branch));
        }
        if let Some((data, selection)) = &self.like {
            new.copy_events(data, selection, &sync)?;
        }
        Ok(new)
    }
}

impl ArrayStream {
    fn copy_events(&mut self, data: &DataSet, selection: &Selection, sync: &[&Column]) -> Result<()> {
        for column in sync {
            column.check_copyable()?;
            let (ty, class) = (column.ty().clone(), column.outline.class.clone());
            self.copied.push(self.stream.create_branch(column.name(), ty, Storage::default(), class)?);
        }
        self.stream.add_events(&data.births(0))?;
        let wanted = sync.iter().map(|&column| Wanted::from(column)).collect();
        let copy = |(): &mut (), block: &mut Block| {
            Ok((
                block.events()?,
                (0..sync.len()).map(|wanted| block.copy(wanted)).collect::<Result<Vec<_>>>()?,
            ))
        };
        let sink = |(events, blocks): (Events, Vec<BranchBlock>)| {
            self.copied.iter_mut().zip(&blocks).try_for_each(|(branch, block)| branch.append(block))?;
            self.stream.add_events(&events)
        };
        data.select(selection, wanted, BlockSize::default())?.map(|| Ok(()), copy, sink)
    }

    fn append(&mut self, branches: Vec<(Field, Array)>) -> Result<()> {
        let place = self.stream.place();
        let names = Vec::from_iter(branches.iter().map(|(field, _)| &field.name));
        if names.len() != self.given.len() || !self.given.keys().all(|name| names.contains(&name)) {
            let known = Vec::from_iter(self.given.keys());
            return Err(ErrorKind::Mismatch
                .because(format!("it has the branches {known:?}, not {names:?}"))
                .at(place));
        }
        let count = branches.first().map_or(0, |(_, array)| array.len());
        for (Field { name, ty }, array) in branches {
            let (stored, branch) = &mut self.given[&name];
            let values = fit(array, &ty, stored, count).at(|| format!("{place}, branch {name}"))?;
            branch.append(&BranchBlock { values, spans: Vec::new() })?;
        }
        self.entries += count as u64;
        Ok(())
    }

    fn miscounted(&self) -> crate::Error {
        let (given, wanted) = (self.entries, self.stream.entries());
        let cause = format!(
            "it was given {given} events, but is to be like {wanted}; it needs the selection that the values came from"
        );
        ErrorKind::Mismatch.because(cause).at(self.stream.place())
    }
}

fn sync_columns(data: &DataSet) -> Result<Vec<&Column>> {
    let leading = data.columns()?.iter().filter(|column| column.stream == 0);
    let named = |name: &String| leading.clone().find(|column| column.name() == name);
    Ok(data.sync_names(0)?.iter().filter_map(named).collect())
}

fn present(ty: &Type) -> &Type {
    if let Type::Option(item) = ty { item } else { ty }
}

/// The `count` values of `ty` in `array`, as entries of a branch of the type `stored`.
fn fit(array: Array, ty: &Type, stored: &Type, count: usize) -> Result<Values> {
    if array.len() != count || !array.fits(ty) {
        return Err(ErrorKind::Mismatch.because(format!("expected {count} values of {ty}")));
    }
    let (Values { places, array }, ty) = (Values::from_options(array), present(ty));
    if array.is_empty() {
        return Ok(Values::absent(stored, count));
    }
    if !stored.unite(ty).is_ok_and(|united| united == *stored) {
        return Err(ErrorKind::Mismatch.because(format!("it holds {stored}, but was given {ty}")));
    }
    let view = ty.view_for(stored)?;
    Ok(Values { places, array: array.into_view(ty, &view).widen(&view, stored) })
}
