//! A file, and the objects in its directories.

use std::cmp::Reverse;
use std::path::Path;
use std::sync::Arc;

use roo_arrays::{Context, Error, ErrorKind, Histogram, Result};
use twox_hash::XxHash3_128;

use crate::container::{Index, Key, Storage};
use crate::error::unsupported;
use crate::streamer::{self, Classes};
use crate::tree::Tree;
use crate::{histogram, rntuple, ttree};

/// A ROOT file.
///
/// ```
/// let file = root_reader::RootFile::open("tests/fixtures/leaves.root")?;
/// assert!(file.trees().any(|key| key.path == "codecs/lz4/tree"));
/// assert_eq!(file.tree("cycles")?.entries(), 2);
/// assert_eq!(file.tree("cycles;1")?.entries(), 1);
/// # Ok::<(), root_reader::Error>(())
/// ```
pub struct RootFile {
    storage: Arc<Storage>,
    classes: Classes,
    identity: [u8; 16],
    /// Every cycle of every object, by path and then from the newest to the oldest.
    cycles: Vec<ObjectKey>,
}

/// An object as its directory lists it.
#[derive(Clone, Debug)]
pub struct ObjectKey {
    /// Directories and name, joined by `/`.
    pub path: String,
    /// Each save of an object adds a cycle. The highest is the complete object.
    pub cycle: u16,
    /// Its C++ class.
    pub class: String,
    /// What it can be read as.
    pub kind: Kind,
    key: Key,
}

/// What this crate makes of an object.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// `TTree`, or a class derived from it such as `TNtuple`.
    TTree,
    /// `ROOT::RNTuple`.
    RNTuple,
    /// `TH1D`, `TH2F` and their kin with one or two axes.
    Histogram,
    /// Nothing: it cannot be read.
    Other,
}

impl RootFile {
    /// Reads the file's directories. Fails if it is not a ROOT file, is cut short, or was never closed.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        Self::read(path.as_ref(), false).at(|| path.as_ref().display())
    }

    /// Like [`open`](Self::open), but searches a file that was never closed, or is cut short, for the objects that
    /// were saved, as ROOT does. A tree then has the entries of its last autosave.
    pub fn recover(path: impl AsRef<Path>) -> Result<Self> {
        Self::read(path.as_ref(), true).at(|| path.as_ref().display())
    }

    /// The highest cycle of each object, in all directories, sorted by path.
    pub fn objects(&self) -> impl Iterator<Item = &ObjectKey> {
        self.cycles.chunk_by(|a, b| a.path == b.path).map(|cycles| &cycles[0])
    }

    /// Those of the [`objects`](Self::objects) that are a TTree or an RNTuple.
    pub fn trees(&self) -> impl Iterator<Item = &ObjectKey> {
        self.objects().filter(|object| object.is_tree())
    }

    /// Opens the tree at `path`, such as `muons/Events`. `Events;2` picks a cycle other than the highest.
    pub fn tree(&self, path: &str) -> Result<Tree> {
        let named = |tree: &&ObjectKey| tree.path == path || format!("{};{}", tree.path, tree.cycle) == path;
        let Some(tree) = self.cycles.iter().filter(|object| object.is_tree()).find(named) else {
            let known = self.trees().map(|tree| &tree.path);
            return Err(Error::unknown("tree", path, known).at(self.storage.path().display()));
        };
        let open = || {
            // The anchor had other members before the class left this namespace.
            if tree.class == "ROOT::Experimental::RNTuple" {
                return Err(unsupported!("{}", rntuple::PRERELEASE));
            }
            let bytes = self.storage.object(&tree.key)?;
            let contents = match tree.kind {
                Kind::RNTuple => rntuple::open(&self.storage, &bytes)?,
                _ => ttree::open(&self.storage, &self.classes, &tree.key, &bytes)?,
            };
            let fingerprint = self.digest(tree, &bytes);
            let is_rntuple = tree.kind == Kind::RNTuple;
            Ok(Tree {
                name: path.to_owned(),
                is_rntuple,
                fingerprint,
                storage: self.storage.clone(),
                contents,
            })
        };
        open().at(|| format!("{}, tree {path}", self.storage.path().display()))
    }

    /// Reads a histogram. With it comes a digest of the file's UUID and the histogram's key, which is the same in
    /// every copy of the file.
    ///
    /// An axis keeps its bins' labels in place of its edges, if it has any.
    pub fn histogram(&self, object: &ObjectKey) -> Result<(Histogram, u128)> {
        let read = || -> Result<_> {
            if object.kind != Kind::Histogram {
                return Err(ErrorKind::Mismatch.because(format!("it is a {}", object.class)));
            }
            let bytes = self.storage.object(&object.key)?;
            let parts = histogram::read(&self.classes, &object.key, &bytes)?;
            let refused = |error| ErrorKind::Unsupported.because(error);
            Ok((parts.try_into().map_err(refused)?, self.digest(object, &bytes)))
        };
        read().at(|| format!("{}, histogram {}", self.storage.path().display(), object.path))
    }

    fn digest(&self, object: &ObjectKey, bytes: &[u8]) -> u128 {
        let content = XxHash3_128::oneshot(bytes).to_le_bytes();
        let position = object.key.position.to_le_bytes();
        XxHash3_128::oneshot(&[&self.identity[..], &content, &position, object.path.as_bytes()].concat())
    }

    fn read(path: &Path, may_recover: bool) -> crate::error::Result<Self> {
        let storage = Storage::open(path)?;
        let Index { keys, streamer_info, identity } = Index::read(&storage, may_recover)?;
        let classes = match streamer_info {
            Some(key) => {
                storage.object(&key).and_then(|bytes| streamer::read_classes(&bytes, key.header_len))
            }
            None => Ok(streamer::format_classes()),
        };
        let classes = classes.map_err(|cause| cause.within("streamer information"))?;

        let mut cycles = Vec::new();
        for (path, key) in keys {
            let kind = match key.class.as_str() {
                "ROOT::RNTuple" | "ROOT::Experimental::RNTuple" => Kind::RNTuple,
                "TTree" | "TNtuple" | "TNtupleD" => Kind::TTree,
                // A chain only names other files.
                class if class != "TChain" && classes.inherits(class, "TTree") => Kind::TTree,
                class if histogram::rank(class).is_some() => Kind::Histogram,
                _ => Kind::Other,
            };
            cycles.push(ObjectKey { path, cycle: key.cycle, class: key.class.clone(), kind, key });
        }
        // An overwritten object that a recovery finds can share its cycle with the later one.
        let age = |object: &ObjectKey| Reverse((object.cycle, object.key.position));
        cycles.sort_by(|a, b| a.path.cmp(&b.path).then(age(a).cmp(&age(b))));
        Ok(Self { storage: Arc::new(storage), classes, identity, cycles })
    }
}

impl ObjectKey {
    fn is_tree(&self) -> bool {
        matches!(self.kind, Kind::TTree | Kind::RNTuple)
    }
}
