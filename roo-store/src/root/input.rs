//! Opens a ROOT file, and settles what it holds before any entry is read.

use std::cmp::Reverse;
use std::path::Path;

use indexmap::IndexSet;
use roo_arrays::Context;
use root_reader::{Kind, RootFile};
use uuid::Uuid;

use super::friends::Family;
use super::omissions::Omissions;
use super::options::{ImportOptions, any_matches};
use super::plan::{Planner, Role};
use super::streams::streams_of;
use crate::{Error, ErrorKind, Records, Result, Stream};

/// The trees that hold the events in the files of CMS, podio, ATLAS and Delphes.
const EVENTS: [&str; 4] = ["Events", "events", "CollectionTree", "Delphes"];

/// The trees that describe those events.
const BOOKKEEPING: [&str; 13] = [
    "Runs",
    "LuminosityBlocks",
    "MetaData",
    "MetaDataHdr",
    "ParameterSets",
    "Parentage",
    "POOLContainer",
    "POOLContainerForm",
    "POOLCollectionTree",
    "sumWeights",
    "podio_metadata",
    "metadata",
    "runs",
];

/// An open ROOT file.
pub(crate) struct RootInput {
    /// The file, for messages.
    pub place: String,
    /// Those of the events first.
    pub streams: Vec<Stream>,
    /// All but the histograms that cannot be read, which only reading them shows.
    pub omissions: Omissions,
    file: RootFile,
    /// The paths of those that are not dropped.
    histograms: IndexSet<String>,
}

impl RootInput {
    pub fn open(path: &Path, options: &ImportOptions) -> Result<Self> {
        let file = if options.recover { RootFile::recover(path) } else { RootFile::open(path) }?;
        let place = path.display().to_string();
        let mut input = Self {
            place,
            streams: Vec::new(),
            omissions: Omissions::default(),
            file,
            histograms: IndexSet::new(),
        };
        let families = input.open_trees(path, options)?;
        let mut known_names: IndexSet<_> = input.file.objects().map(|object| object.path.clone()).collect();
        for (at, (name, family)) in families.iter().enumerate() {
            let role = match at {
                0 => Role::Events,
                _ if is_one_of(&BOOKKEEPING, name) => Role::Bookkeeping,
                _ => Role::Unknown,
            };
            let mut plan =
                Planner::new(&input.file, name, family, role, options).plan(&mut input.omissions)?;
            known_names.append(&mut plan.known_names);
            input.streams.extend(streams_of(plan, &input.place));
        }
        input.sort_other_objects(options);
        check_names(options, &known_names, &families).at(|| &input.place)?;
        input.check_streams().at(|| &input.place)?;
        Ok(input)
    }

    /// Adds each histogram as a result. It gives all omissions, with the histograms that cannot be one.
    pub fn add_histograms(&self, records: &mut Records) -> Result<Omissions> {
        let mut omissions = self.omissions.clone();
        for object in self.file.objects().filter(|object| self.histograms.contains(&object.path)) {
            match self.file.histogram(object) {
                Ok((histogram, digest)) => {
                    records.add_result(&object.path, Uuid::from_u128(digest), histogram)
                }
                Err(error) if error.kind() == ErrorKind::Unsupported => {
                    omissions.remarks.add("histograms that are left out", self.without_file(&error));
                }
                Err(error) => return Err(error),
            }
        }
        Ok(omissions)
    }

    /// The chosen trees with their friends. Their order rests on no entry, so that it is the same in an empty file.
    fn open_trees(&mut self, path: &Path, options: &ImportOptions) -> Result<Vec<(String, Family)>> {
        let is_dropped = |name: &&String| options.drop.iter().any(|pattern| pattern.text == **name);
        let all = self.file.trees().map(|tree| &tree.path).filter(|name| !is_dropped(name));
        let chosen: Vec<_> =
            if options.trees.is_empty() { all.collect() } else { options.trees.iter().collect() };
        let (mut families, has_others) = (Vec::new(), chosen.len() > 1);
        for name in chosen {
            match self.file.tree(name) {
                Err(error) if error.kind() == ErrorKind::Unsupported && has_others => {
                    self.omissions.unsupported.add("the file", self.without_file(&error));
                }
                tree => families.push((without_cycle(name).to_owned(), Family::of(tree?, path))),
            }
        }
        families.sort_by_key(|(name, family)| {
            let has_event = family.parts.iter().any(|part| part.name == "event");
            (
                is_one_of(&BOOKKEEPING, name),
                !is_one_of(&EVENTS, name),
                !has_event,
                Reverse(family.parts.len()),
            )
        });
        Ok(families)
    }

    fn sort_other_objects(&mut self, options: &ImportOptions) {
        let is_chosen = |path: &str| options.trees.iter().any(|tree| without_cycle(tree) == path);
        for object in self.file.objects() {
            let path = &object.path;
            match object.kind {
                _ if options.drop.iter().any(|pattern| pattern.text == *path) => {}
                Kind::Histogram => drop(self.histograms.insert(path.clone())),
                // It only numbers the process that made the targets of references.
                Kind::Other if object.class == "TProcessID" || any_matches(&options.drop, &[path]) => {}
                Kind::Other => self
                    .omissions
                    .remarks
                    .add(format!("objects of class {} are left out", object.class), path),
                _ if options.trees.is_empty() || is_chosen(path) => {}
                _ => self.omissions.remarks.add("trees that --tree leaves out", path),
            }
        }
    }

    fn check_streams(&self) -> Result<()> {
        if self.streams.is_empty() && self.histograms.is_empty() {
            let cause = self.omissions.unsupported.lines(usize::MAX).next();
            return Err(cause.map_or_else(
                || ErrorKind::NotFound.because("the file holds no TTree, RNTuple or histogram"),
                |cause| ErrorKind::Unsupported.because(format!("nothing can be decoded in {cause}")),
            ));
        }
        let mut names = IndexSet::new();
        self.streams.iter().map(Stream::name).find(|&name| !names.insert(name)).map_or(Ok(()), |name| {
            Err(ErrorKind::Invalid
                .because(format!("two trees would fill the stream {name}; choose one with --tree")))
        })
    }

    /// The message of an error in this file, for a list that names the file once.
    fn without_file(&self, error: &Error) -> String {
        error.to_string().trim_start_matches(&self.place).trim_start_matches(", ").to_owned()
    }
}

fn is_one_of(names: &[&str], path: &str) -> bool {
    path.rsplit('/').next().is_some_and(|name| names.contains(&name))
}

fn without_cycle(name: &str) -> &str {
    name.rsplit_once(';').filter(|(_, cycle)| cycle.parse::<u16>().is_ok()).map_or(name, |(name, _)| name)
}

/// A name that no tree has is a slip, which would otherwise lose or misplace branches unseen.
fn check_names(
    options: &ImportOptions,
    known: &IndexSet<String>,
    families: &[(String, Family)],
) -> Result<()> {
    let unused = options.patterns().find(|pattern| !known.iter().any(|name| pattern.matches(name)));
    let is_branch = |name: &String| {
        families.iter().flat_map(|(_, family)| &family.parts).any(|part| part.name == *name && part.is_full())
    };
    let unused = unused
        .map(|pattern| &pattern.text)
        .or_else(|| options.sync.iter().flatten().find(|name| !is_branch(name)));
    unused.map_or(Ok(()), |name| Err(Error::unknown("branch", name, known)))
}
