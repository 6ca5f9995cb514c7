//! The settings of `RooEventInput`.

use std::fmt;
use std::path::{Path, PathBuf};

use roo_store::{Duplicates, Options, PairBy, Reading, Selection};

use super::event_list::EventList;
use super::input_files::{InputFiles, StreamFiles};
use super::list_file::{self, Line};
use super::selector::Choice;
use crate::{Directory, Result, Selector, SuffixDirectory, ensure};

/// The streams, collections and selector of `RooEventInput`.
#[doc(alias = "RooInputCommand")]
pub struct InputSetup {
    pub(crate) streams: Vec<InputStream>,
    /// Each with the file and line that list it, if any.
    pub(crate) collections: Vec<(String, Option<String>)>,
    /// The list files that were read, which no output may replace.
    pub(crate) lists: Vec<PathBuf>,
    pub(crate) selection: Selection,
    pub(crate) choice: Option<Choice>,
    pub(crate) pair: Option<PairBy>,
    pub(crate) duplicates: Duplicates,
    directory: Box<dyn Directory>,
}

pub(crate) struct InputStream {
    pub(crate) name: String,
    suffix: String,
    /// Empty if it is read from the job's collections.
    collections: Vec<(String, Option<String>)>,
}

impl fmt::Display for InputStream {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{} {}{}",
            self.name,
            self.suffix,
            if self.collections.is_empty() { "" } else { " -from" }
        )?;
        self.collections.iter().try_for_each(|(collection, _)| write!(f, " {collection}"))
    }
}

impl Default for InputSetup {
    fn default() -> Self {
        Self {
            streams: Vec::new(),
            collections: Vec::new(),
            lists: Vec::new(),
            selection: Selection::default(),
            choice: None,
            pair: None,
            duplicates: Duplicates::default(),
            directory: Box::new(SuffixDirectory),
        }
    }
}

impl InputSetup {
    /// Reads the stream `name` from each collection's file with `suffix`. The first stream leads: its entries are
    /// the events, and the others are paired with it.
    pub fn add_stream(&mut self, name: &str, suffix: &str) -> Result<()> {
        ensure!(
            self.streams.iter().all(|other| other.name != name),
            "there is an input stream called {name} already"
        );
        self.streams.push(InputStream {
            name: name.to_owned(),
            suffix: suffix.to_owned(),
            collections: Vec::new(),
        });
        Ok(())
    }

    /// Like [`add_stream`](Self::add_stream), for a stream that lies in other `collections` than the leading one, as
    /// the parent of a skim does. They may be cut into files in any way.
    pub fn add_stream_from(&mut self, name: &str, suffix: &str, collections: &[&str]) -> Result<()> {
        ensure!(
            !self.streams.is_empty(),
            "the first stream leads, and is read from those of `collection add`"
        );
        ensure!(!collections.is_empty(), "stream {name} needs a collection to be read from");
        self.add_stream(name, suffix)?;
        let added = self.streams.last_mut().expect("just added");
        added.collections.extend(collections.iter().map(|name| (name.to_string(), None)));
        Ok(())
    }

    /// Adds a collection: a path without its `-SUFFIX.h5`, or a glob pattern of such paths.
    #[doc(alias = "RooInputCollection")]
    pub fn add_collection(&mut self, name: impl AsRef<Path>) {
        self.collections.push((name.as_ref().to_string_lossy().into_owned(), None));
    }

    /// Adds the collections that `file` lists, one per line, as if each were given to
    /// [`add_collection`](Self::add_collection). Blank lines and lines that start with `#` are skipped.
    pub fn add_collection_list(&mut self, file: impl AsRef<Path>) -> Result<()> {
        let file = file.as_ref();
        let mut listed = Vec::new();
        list_file::read(file, |number, line| {
            if let Line::Entry(name) = line {
                listed.push((
                    list_file::unquote(list_file::trim(name)),
                    Some(format!("{}:{number}", file.display())),
                ));
            }
            Ok(())
        })?;
        ensure!(!listed.is_empty(), "{} lists no collection", file.display());
        self.collections.extend(listed);
        self.lists.push(file.to_owned());
        Ok(())
    }

    /// Says how to pair streams whose events were not born together. Without this they are refused.
    pub fn set_pair(&mut self, pair: PairBy) {
        self.pair = Some(pair);
    }

    /// Says what becomes of events that the input holds more than once.
    pub fn set_duplicates(&mut self, duplicates: Duplicates) {
        self.duplicates = duplicates;
    }

    /// Replaces the selector with one of your own.
    #[doc(alias = "setSelector")]
    pub fn select(&mut self, selector: impl Selector + 'static) {
        self.lists.extend(selector.file().map(Path::to_owned));
        self.set_selector(None, Some(Choice::Own(Box::new(selector))));
    }

    /// Selects every event, as is the default.
    #[doc(alias = "RooInputSelectAll")]
    pub fn select_all(&mut self) {
        self.set_selector(None, None);
        self.selection.lumis = None;
    }

    /// Leaves out the events that lie outside the luminosity blocks of the CMS mask `file`, whatever the selector is.
    pub fn select_lumis(&mut self, file: impl AsRef<Path>) -> Result<()> {
        let lumis = Some(file.as_ref().to_owned());
        Selection { lumis: lumis.clone(), ..Selection::default() }.query()?;
        self.lists.extend(lumis.clone());
        self.selection.lumis = lumis;
        Ok(())
    }

    /// Names an expression, for later definitions and for [`select_where`](Self::select_where).
    pub fn define(&mut self, name: &str, expression: &str) -> Result<()> {
        let definition = format!("{name} = {expression}");
        Selection { defines: vec![definition.clone()], ..Selection::default() }.query()?;
        self.selection.defines.push(definition);
        Ok(())
    }

    /// Replaces the selector with a condition on stored columns, which needs no class.
    pub fn select_where(&mut self, condition: &str) -> Result<()> {
        Selection { condition: Some(condition.to_owned()), ..Selection::default() }.query()?;
        self.set_selector(Some(condition.to_owned()), None);
        Ok(())
    }

    /// Replaces the selector with the events that `file` lists.
    pub fn select_list(&mut self, file: impl AsRef<Path>) -> Result<()> {
        self.set_selector(None, Some(Choice::List(EventList::read(file.as_ref())?)));
        self.lists.push(file.as_ref().to_owned());
        Ok(())
    }

    fn set_selector(&mut self, condition: Option<String>, choice: Option<Choice>) {
        self.selection.condition = condition;
        self.choice = choice;
    }

    /// Whether anything may leave events out.
    pub(crate) fn selects(&self) -> bool {
        self.choice.is_some() || self.selection.condition.is_some() || self.selection.lumis.is_some()
    }

    /// Replaces the directory service.
    pub fn set_directory(&mut self, directory: impl Directory + 'static) {
        self.directory = Box::new(directory);
    }

    pub(crate) fn reading(&self, options: &Options) -> Reading {
        Reading {
            options: options.clone(),
            pair: self.pair,
            duplicates: self.duplicates,
            ..Reading::default()
        }
    }

    /// Finds every file now, so that a missing one fails the job before its first event.
    pub(crate) fn find_files(&self) -> Result<InputFiles> {
        let Some(leading) = self.streams.first() else {
            ensure!(self.collections.is_empty(), "there are collections, but no `input stream`");
            return Ok(InputFiles::default());
        };
        ensure!(!self.collections.is_empty(), "there are input streams, but no `collection add`");
        let common = self.expand(&self.collections, &leading.suffix)?;
        let find = |stream: &InputStream| {
            let by_collection = stream.collections.is_empty();
            let own = self.expand(&stream.collections, &stream.suffix)?;
            let file = |(name, listed_at): &(String, Option<&String>)| {
                self.directory.file(name, &stream.suffix).map_err(|error| listed(error, *listed_at))
            };
            let files = if by_collection { &common } else { &own }.iter().map(file).collect::<Result<_>>()?;
            Ok(StreamFiles { name: stream.name.clone(), files, by_collection })
        };
        self.streams.iter().map(find).collect::<Result<_>>().map(InputFiles)
    }

    /// The collections that `names` stand for, each with the place that lists it.
    fn expand<'a>(
        &self,
        names: &'a [(String, Option<String>)],
        suffix: &str,
    ) -> Result<Vec<(String, Option<&'a String>)>> {
        let mut all = Vec::new();
        for (name, listed_at) in names {
            let found = self
                .directory
                .collections(name, suffix)
                .map_err(|error| listed(error, listed_at.as_ref()))?;
            all.extend(found.into_iter().map(|collection| (collection, listed_at.as_ref())));
        }
        Ok(all)
    }
}

fn listed(error: crate::Error, place: Option<&String>) -> crate::Error {
    place.into_iter().cloned().fold(error, crate::Error::context)
}
