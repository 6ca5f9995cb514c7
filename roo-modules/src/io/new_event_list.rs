//! Writes event lists. A line has an event's sync values and, as a comment that other programs skip, its identity.

use std::fmt::Write as _;
use std::fs::File;
use std::io::{BufRead, BufReader, BufWriter, Read, Write};
use std::path::Path;

use hdf5_back::{PartialFile, SealedFile, Snapshot};
use roo_store::{Birth, Block, Key, KeyReader, Keys, Stream};
use uuid::Uuid;

use crate::{Context, Result, ensure};

/// An event list being written.
pub(crate) struct NewEventList {
    out: BufWriter<File>,
    file: PartialFile,
    heading: String,
    /// The bytes so far, and their CRC-32.
    written: (u64, u32),
    pub(crate) events: u64,
}

/// Some lines of a list, and the names of their columns.
#[derive(Default)]
pub(crate) struct ListLines {
    heading: String,
    text: String,
    events: u64,
}

impl NewEventList {
    pub(crate) fn create(path: &Path, replace: bool) -> Result<Self> {
        let file = PartialFile::create(path, replace)?;
        Ok(Self {
            out: BufWriter::new(file.file().try_clone()?),
            file,
            heading: String::new(),
            written: (0, 0),
            events: 0,
        })
    }

    pub(crate) fn append(&mut self, lines: ListLines) -> Result<()> {
        if lines.events > 0 && lines.heading != self.heading {
            self.write(format!("# {}\n", lines.heading).as_bytes())?;
            self.heading = lines.heading;
        }
        self.events += lines.events;
        self.write(lines.text.as_bytes())
    }

    fn write(&mut self, bytes: &[u8]) -> Result<()> {
        let mut sum = crc32fast::Hasher::new_with_initial(self.written.1);
        sum.update(bytes);
        self.written = (self.written.0 + bytes.len() as u64, sum.finalize());
        self.out.write_all(bytes).with_context(|| self.file.path().display().to_string())
    }

    pub(crate) fn track(&mut self, snapshot: &mut Snapshot) -> Result<()> {
        let Self { out, file, heading, written, events } = self;
        out.flush().with_context(|| file.path().display().to_string())?;
        snapshot.track(heading)?;
        snapshot.track(events)?;
        let written = snapshot.tracked(*written)?;
        let Some(earlier) = snapshot.track_file(file)? else { return Ok(()) };
        let (mut text, place) = (BufReader::new((&*earlier.file).take(written.0)), earlier.path.display());
        while let bytes @ [_, ..] = text.fill_buf().with_context(|| place.to_string())? {
            let len = bytes.len();
            self.write(bytes)?;
            text.consume(len);
        }
        ensure!(self.written == written, "{place}: it has changed since the checkpoint");
        Ok(())
    }

    pub(crate) fn seal(mut self) -> Result<SealedFile> {
        self.out.flush().with_context(|| self.file.path().display().to_string())?;
        Ok(self.file.seal()?)
    }
}

/// Makes the lines for a list, on one thread.
#[derive(Default)]
pub(crate) struct Lister {
    values: Option<SyncValues>,
    /// The entry of the block's first row.
    first: u64,
    pub(crate) lines: ListLines,
}

impl Lister {
    pub(crate) fn enter(&mut self, block: &Block) -> Result<()> {
        SyncValues::of(&mut self.values, block)?;
        self.first = block.entries(0).and_then(|entries| entries.get(0)).unwrap_or_default();
        Ok(())
    }

    /// Adds `row` of the block, which is event `index` of `birth`.
    pub(crate) fn add(&mut self, row: u64, birth: &Birth, index: u64) -> Result<()> {
        let SyncValues { stream, keys, names } = self.values.as_mut().expect("a block was entered");
        let entry = self.first + row;
        let values = keys.integers(entry)?;
        let values =
            values.with_context(|| format!("{}: entry {entry} has no sync value", stream.place()))?;
        if self.lines.heading.is_empty() {
            self.lines.heading = names.join(" ");
        }
        self.lines.text += &Vec::from_iter(values.iter().map(i128::to_string)).join(" ");
        if !birth.is_presumed() {
            write!(self.lines.text, " # {}/{index}", birth.id().simple())?;
        }
        self.lines.text.push('\n');
        self.lines.events += 1;
        Ok(())
    }
}

/// The identity that the comment of a line starts with, if any.
pub(super) fn parse_identity(comment: &str) -> Option<(Uuid, u64)> {
    let (birth, rest) = comment.trim_start().split_once('/')?;
    let index = rest.split(|letter: char| !letter.is_ascii_digit()).next()?;
    Some((birth.parse().ok()?, index.parse().ok()?))
}

/// The sync values of a stream, which must be integers.
pub(super) struct SyncValues {
    stream: Stream,
    keys: KeyReader,
    pub(super) names: Vec<String>,
}

impl SyncValues {
    pub(super) fn open(stream: &Stream) -> Result<Self> {
        let keys = KeyReader::open(stream)?;
        let names = keys.integer_names();
        let names = names.with_context(|| {
            format!("{}: an event list needs sync values that are integers", stream.place())
        })?;
        Ok(Self { stream: stream.clone(), names: names.into_iter().map(str::to_owned).collect(), keys })
    }

    /// Those of the leading stream of `block`. `open` keeps them from block to block.
    pub(super) fn of<'a>(open: &'a mut Option<Self>, block: &Block) -> Result<&'a mut Self> {
        let stream = block.stream(0).expect("a block has the leading stream");
        let same = open.take().filter(|values| values.stream.is(stream));
        Ok(open.insert(same.map_or_else(|| Self::open(stream), Ok)?))
    }

    /// Checks that they have `names`, as those of `other` do.
    pub(super) fn check_names(&self, names: &[String], other: &Stream) -> Result<()> {
        ensure!(
            self.names == names,
            "an event list needs one kind of sync values, but {} has ({}) and {} has ({})",
            other.place(),
            names.join(" "),
            self.stream.place(),
            self.names.join(" ")
        );
        Ok(())
    }

    pub(super) fn key(&mut self, entry: u64) -> Result<Option<Key>> {
        Ok(self.keys.key(entry)?)
    }
}
