//! Data sets: files of any format, one after another or side by side, read as one run of events.

pub(crate) mod chains;
mod columns;
pub(crate) mod duplicates;
mod links;
mod reading;
pub(crate) mod survey;

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use indexmap::IndexSet;
use roaring::RoaringTreemap;

pub use columns::Column;
pub use reading::{Duplicates, Inputs, Progress, Reading, SyncKeys};

use crate::{Error, ErrorKind, EventFile, Result, Shards, Stream};
use chains::Chain;
use links::Link;
use survey::{Part, Survey};

/// Files that are read together. The entries of the *leading* stream are the events, and every other stream is paired
/// with it. The [crate's page](crate) has an example.
///
/// Opening looks at each file once, and reads no events. It refuses files that hold an event twice or that do not
/// belong together. Afterwards a file is open only while it is read. A clone is the same data set.
#[derive(Clone)]
pub struct DataSet(Arc<Opened>);

struct Opened {
    reading: Reading,
    /// The leading one first.
    chains: Vec<Chain>,
    /// One per chain. A failure matters only to whoever reads that chain.
    links: Vec<Result<Link>>,
    /// The positions of the events that are dropped as duplicates.
    repeats: RoaringTreemap,
    bookkeeping: Vec<Chain>,
    shards: Shards,
    columns: OnceLock<Result<Vec<Column>>>,
}

/// A stream of one file of a data set.
#[derive(Clone, Debug)]
pub struct FileOutline<'a> {
    /// The file.
    pub path: &'a Path,
    /// Where its entries lie among those of all the stream's files.
    pub positions: Range<u64>,
    /// The names of its branches.
    pub branches: &'a [String],
}

impl DataSet {
    /// Opens `paths`. Files that have a stream in common follow each other, and others lie side by side.
    pub fn open(paths: impl IntoIterator<Item = impl AsRef<Path>>, reading: &Reading) -> Result<Self> {
        let paths = paths.into_iter().map(|path| path.as_ref().to_owned()).collect();
        Self::survey(&Inputs::Files(paths), reading, |_| Ok(()))
    }

    /// Opens `inputs`, and lends each file to `visit`, in order: for instance to take in its [`Records`](crate::Records).
    pub fn survey(
        inputs: &Inputs,
        reading: &Reading,
        visit: impl FnMut(&EventFile) -> Result<()>,
    ) -> Result<Self> {
        match inputs {
            Inputs::Files(paths) => {
                Self::of_files(paths, Survey::take(paths, &reading.options, visit)?, reading)
            }
            Inputs::Streams(streams) => {
                let paths: IndexSet<&PathBuf> = streams.iter().flat_map(|(_, paths)| paths).collect();
                let survey =
                    Survey::take(&Vec::from_iter(paths.iter().copied().cloned()), &reading.options, visit)?;
                let chain = |(name, files): &(String, Vec<PathBuf>)| {
                    let part = |path: &PathBuf| {
                        find(&survey.files[paths.get_index_of(&path).expect("it was listed")], name, path)
                    };
                    Ok(Chain::new(name.clone(), files.iter().map(part).collect::<Result<_>>()?))
                };
                let events = streams.iter().map(chain).collect::<Result<_>>()?;
                Self::new(events, &survey, reading)
            }
        }
    }

    fn of_files(paths: &[PathBuf], survey: Survey, reading: &Reading) -> Result<Self> {
        let (mut all, bookkeeping) =
            (chains::link(&survey.files, reading.pair)?, chains::bookkeeping(&survey.files, reading.pair));
        let known: Vec<_> = all.iter().map(|chain| chain.name.clone()).collect();
        let unknown = |name: &str| Error::unknown("stream", name, &known).at(paths[0].display());
        let mut events = Vec::new();
        for name in IndexSet::<&String>::from_iter(reading.leading.iter().chain(&reading.streams)) {
            events.push(all.remove(all.iter().position(|it| it.name == *name).ok_or_else(|| unknown(name))?));
        }
        let leads_bookkeeping = events.first().is_some_and(|chain| bookkeeping.contains(&*chain.name));
        if leads_bookkeeping && events.len() == 1 {
            let duplicates =
                if reading.duplicates == Duplicates::Keep { Duplicates::Keep } else { Duplicates::Drop };
            return Self::of_chain(events.remove(0), &Reading { duplicates, ..reading.clone() });
        }
        if reading.streams.is_empty() {
            events.extend(all.into_iter().filter(|chain| !bookkeeping.contains(&*chain.name)));
        }
        let data = Self::new(events, &survey, reading)?;
        data.check_all_take_part(paths, &survey).map(|()| data)
    }

    /// Each stream of `file` as a data set of its own, with every entry that it holds. `path` is the file's name.
    pub fn each_stream(file: EventFile, path: &Path, reading: &Reading) -> Result<Vec<Self>> {
        let reading = Reading { duplicates: Duplicates::Keep, ..reading.clone() };
        let parts = Part::all_of(&Arc::new(file), path, &reading.options, true)?;
        chains::by_name(&parts).into_iter().map(|chain| Self::of_chain(chain, &reading)).collect()
    }

    /// The data set of `chain` alone.
    pub(crate) fn of_chain(chain: Chain, reading: &Reading) -> Result<Self> {
        Self::new(vec![chain], &Survey { files: Vec::new(), shards: Shards::default() }, reading)
    }

    fn new(chains: Vec<Chain>, survey: &Survey, reading: &Reading) -> Result<Self> {
        let leading =
            chains.first().ok_or_else(|| ErrorKind::NotFound.because("the files hold no stream"))?;
        check_overlap(&survey.shards, reading.duplicates)?;
        // One shard alone is surely meant.
        survey.shards.gap(2).inspect(|gap| log::warn!("{gap}"));
        let check = |chain: &Chain| {
            let overlap = match reading.duplicates {
                Duplicates::Refuse => duplicates::first_overlap(&chain.parts)?.map(|overlap| {
                    format!("{overlap}, which would count twice; `--duplicates drop` takes each event once")
                }),
                Duplicates::Drop => duplicates::merged_overlap(&chain.parts).map(|overlap| {
                    format!("{overlap}, and format 1 does not say which those are; leave one file out")
                }),
                Duplicates::Keep => None,
            };
            overlap.map_or(Ok(()), |cause| Err(ErrorKind::Mismatch.because(cause)))
        };
        check(leading)?;
        let drops = reading.duplicates == Duplicates::Drop;
        let repeats = if drops { duplicates::repeats(leading)? } else { RoaringTreemap::new() };
        let link = |(number, chain): (usize, &Chain)| {
            if number > 0 {
                check(chain)?;
            }
            Link::new(leading, chain, reading.pair)
        };
        let links = chains.iter().enumerate().map(link).collect();
        let names = chains::bookkeeping(&survey.files, reading.pair);
        let is_bookkeeping =
            |name: &str| names.contains(name) && chains.iter().all(|chain| chain.name != name);
        let bookkeeping =
            chains::by_name(survey.files.iter().flatten().filter(|part| is_bookkeeping(&part.stream)));
        let (reading, shards, columns) = (reading.clone(), survey.shards.clone(), OnceLock::new());
        Ok(Self(Arc::new(Opened { reading, chains, links, repeats, bookkeeping, shards, columns })))
    }

    /// A file that has neither the leading stream nor partners for it would be left out in silence.
    fn check_all_take_part(&self, paths: &[PathBuf], survey: &Survey) -> Result<()> {
        let files =
            |chain: &Chain| chain.parts.iter().map(|part| Arc::as_ptr(&part.file)).collect::<IndexSet<_>>();
        let (leading, mut read) = (files(self.leading()), files(self.leading()));
        for (number, chain) in
            self.0.chains.iter().enumerate().filter(|(_, it)| !files(it).is_subset(&leading))
        {
            if let Some(unused) = self.link(number)?.unused {
                let cause =
                    format!("it has none of the events of stream {}; leave it out", self.leading().name);
                return Err(ErrorKind::Mismatch.because(cause).at(chain.parts[unused].place()));
            }
            read.extend(files(chain));
        }
        let is_left_out =
            |parts: &[Part]| parts.first().is_some_and(|it| !read.contains(&Arc::as_ptr(&it.file)));
        let left_out = survey.files.iter().zip(paths).find(|(parts, _)| is_left_out(parts));
        left_out.map_or(Ok(()), |(parts, path)| find(parts, &self.leading().name, path).map(drop))
    }

    /// The number of events, less the duplicates that are dropped.
    pub fn len(&self) -> u64 {
        self.leading().entries() - self.0.repeats.len()
    }

    /// Whether there is no event.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The *positions* of all events: their places in the leading stream's files, end to end.
    pub fn positions(&self) -> Range<u64> {
        0..self.leading().entries()
    }

    /// How it is read.
    pub fn reading(&self) -> &Reading {
        &self.0.reading
    }

    /// The names of the streams of its events. Other methods take a place in this list, whose first is the leading one.
    pub fn stream_names(&self) -> Vec<&str> {
        self.0.chains.iter().map(|chain| chain.name.as_str()).collect()
    }

    /// The files of `stream`, in order. It opens none.
    pub fn files(&self, stream: usize) -> impl Iterator<Item = FileOutline<'_>> {
        let chain = self.chain(stream);
        chain.parts.iter().enumerate().map(|(number, part)| FileOutline {
            path: &part.file.path,
            positions: chain.range_of(number),
            branches: &part.branches,
        })
    }

    /// Opens `stream` in file number `file` of its [`files`](Self::files).
    pub fn open_stream(&self, stream: usize, file: usize) -> Result<Stream> {
        Ok(self.chain(stream).parts[file].open()?.1)
    }

    /// Opens `stream` once for each set of branches, classes and types that it has in some file with events.
    pub fn samples(&self, stream: usize) -> impl Iterator<Item = Result<Stream>> {
        columns::samples(self.chain(stream)).map(|(_, part)| Ok(part.open()?.1))
    }

    /// Every branch of every stream.
    pub fn columns(&self) -> Result<&[Column]> {
        let find = || {
            let is_complete = |stream| self.link(stream).is_ok_and(|link| link.is_complete);
            let chains = self.0.chains.iter().enumerate();
            let columns = chains.map(|(stream, chain)| columns::of_chain(chain, stream, is_complete(stream)));
            Ok(columns.collect::<Result<Vec<_>>>()?.concat())
        };
        self.0.columns.get_or_init(find).as_deref().map_err(Error::clone)
    }

    /// The shards of jobs that its files hold.
    pub fn shards(&self) -> &Shards {
        &self.0.shards
    }

    /// The streams that are not about its events, such as NanoAOD's `Runs`. Each has every row once, however many
    /// files hold it.
    pub fn bookkeeping(&self) -> Result<Vec<Self>> {
        self.bookkeeping_of(|_| true)
    }

    pub(crate) fn bookkeeping_of(&self, is_wanted: impl Fn(&Path) -> bool) -> Result<Vec<Self>> {
        let parts = self.0.bookkeeping.iter().flat_map(|chain| &chain.parts);
        let chains = chains::by_name(parts.filter(|part| is_wanted(&part.file.path)));
        let reading = Reading { duplicates: Duplicates::Drop, progress: None, ..self.0.reading.clone() };
        chains.into_iter().map(|chain| Self::of_chain(chain, &reading)).collect()
    }

    /// Names the leading stream, for messages.
    pub fn place(&self) -> String {
        match &self.leading().parts[..] {
            [only] => only.place(),
            parts => format!("stream {} of {} files", self.leading().name, parts.len()),
        }
    }

    pub(crate) fn leading(&self) -> &Chain {
        self.chain(0)
    }

    pub(crate) fn chain(&self, stream: usize) -> &Chain {
        &self.0.chains[stream]
    }

    pub(crate) fn link(&self, stream: usize) -> Result<&Link> {
        self.0.links[stream].as_ref().map_err(Error::clone)
    }

    pub(crate) fn repeats(&self) -> &RoaringTreemap {
        &self.0.repeats
    }
}

/// The stream `name` among `parts`, which are those of the file `path`.
fn find(parts: &[Part], name: &str, path: &Path) -> Result<Part> {
    let unknown = || Error::unknown("stream", name, parts.iter().map(|part| &part.stream)).at(path.display());
    parts.iter().find(|part| part.stream == name).cloned().ok_or_else(unknown)
}

/// Dropping events cannot mend an overlap of shards, whose results would still count twice.
pub(crate) fn check_overlap(shards: &Shards, duplicates: Duplicates) -> Result<()> {
    if let Some(overlap) = shards.overlap().filter(|_| duplicates != Duplicates::Keep) {
        let cause = format!("{overlap}; leave the stale files out, or take both with `--duplicates keep`");
        return Err(ErrorKind::Mismatch.because(cause));
    }
    Ok(())
}
