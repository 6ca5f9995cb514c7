//! One interface to TTree and RNTuple.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use roo_arrays::{Array, Context, ErrorKind, Result, Type};

use crate::container::Storage;
use crate::contents::{Branch, Contents, Extras, Pass, Unsupported, View};
use crate::ranges::{self, Extent};

/// An open TTree or RNTuple. Any number of threads can read it at once.
///
/// ```
/// let tree = root_reader::RootFile::open("tests/fixtures/ntuples.root")?.tree("split")?;
/// for (index, branch) in tree.branches().iter().enumerate() {
///     let array = tree.read(index, 3..10)?;
///     assert!(array.len() == 7 && array.fits(&branch.ty));
/// }
/// # Ok::<(), root_reader::Error>(())
/// ```
///
/// Beside its metadata, it holds the baskets or pages that were read in part, until their other entries have been
/// read too: at most two for each column that is read, and 32 MiB. So reads that go forward decompress each once,
/// wherever they are cut and whichever threads do them.
///
/// Methods take a branch as its index in [`branches`](Self::branches), and panic at any other number.
pub struct Tree {
    pub(crate) name: String,
    pub(crate) is_rntuple: bool,
    pub(crate) fingerprint: u128,
    pub(crate) storage: Arc<Storage>,
    pub(crate) contents: Contents,
}

/// Reads branches over the same entries, and decodes what they share only once.
pub struct Reading<'a> {
    tree: &'a Tree,
    entries: Range<u64>,
    pass: Pass<'a>,
}

impl Tree {
    /// The number of entries.
    pub fn entries(&self) -> u64 {
        self.contents.entries
    }

    /// Whether it is an RNTuple, and not a TTree.
    pub fn is_rntuple(&self) -> bool {
        self.is_rntuple
    }

    /// A digest of the file's UUID and the tree's key. It is the same in every copy of the file.
    pub fn fingerprint(&self) -> u128 {
        self.fingerprint
    }

    /// The branches that can be read, in the file's order.
    pub fn branches(&self) -> &[Branch] {
        &self.contents.branches
    }

    /// Everything that [`branches`](Self::branches) leaves out. A faithful copy needs this to be empty.
    pub fn unsupported(&self) -> &[Unsupported] {
        &self.contents.unsupported
    }

    /// Its weight, friends, aliases and user info.
    pub fn extras(&self) -> &Extras {
        &self.contents.extras
    }

    /// The index of the branch with this name.
    pub fn find(&self, name: &str) -> Option<usize> {
        self.branches().iter().position(|branch| branch.name == name)
    }

    /// Consecutive ranges that cover the tree, in each of which `branches` take roughly
    /// `target_bytes` of memory. They end on clusters where they can, and otherwise on baskets.
    /// A range exceeds the target by up to one basket for each branch.
    pub fn ranges(&self, branches: &[usize], target_bytes: u64) -> Vec<Range<u64>> {
        // Most branches share their boundaries. Adding those up keeps this far smaller than branches times baskets.
        let mut sizes = HashMap::<_, u64>::new();
        for &branch in branches {
            for Extent { entries, bytes, .. } in self.extents(branch, &self.branches()[branch].ty) {
                let size = sizes.entry(entries).or_default();
                *size = size.saturating_add(bytes);
            }
        }
        let extents = sizes.into_iter().map(|(entries, bytes)| Extent { entries, bytes, stored_bytes: 0 });
        ranges::cut(extents.collect(), self.entries(), target_bytes)
    }

    /// Roughly the memory that all entries of a [part](Reading::read) of a branch take.
    pub fn bytes(&self, branch: usize, view: &Type) -> u64 {
        self.extents(branch, view).iter().fold(0, |sum, extent| sum.saturating_add(extent.bytes))
    }

    /// The bytes that a [part](Reading::read) of a branch takes in the file.
    pub fn stored_bytes(&self, branch: usize, view: &Type) -> u64 {
        self.extents(branch, view).iter().fold(0, |sum, extent| sum.saturating_add(extent.stored_bytes))
    }

    /// Decodes those of `entries` that the branch [has](Branch::entries).
    pub fn read(&self, branch: usize, entries: Range<u64>) -> Result<Array> {
        self.reading(entries).read(branch, &self.branches()[branch].ty)
    }

    /// Prepares to read several branches, or parts of them.
    pub fn reading(&self, entries: Range<u64>) -> Reading<'_> {
        Reading { tree: self, entries, pass: Pass { storage: &self.storage, bounds: Default::default() } }
    }

    fn extents(&self, branch: usize, wanted: &Type) -> Vec<Extent> {
        let view = View { stored: &self.branches()[branch].ty, wanted };
        let mut extents = Vec::new();
        if view.is_sound() {
            self.contents.readers[branch].extents(view, &mut extents);
        }
        extents
    }
}

impl Reading<'_> {
    /// Decodes a part of a branch, in those of the entries that it [has](Branch::entries). `view` is the branch's
    /// type, with any members of its structs left out. Their baskets or pages are not read, unless the object is
    /// stored whole.
    pub fn read(&self, branch: usize, view: &Type) -> Result<Array> {
        let Self { tree, entries, pass } = self;
        let Branch { name, ty, entries: filled, .. } = &tree.branches()[branch];
        let view = View { stored: ty, wanted: view };
        let array = if entries.start > entries.end || entries.end > tree.entries() {
            Err(ErrorKind::NotFound
                .because(format!("entries {entries:?} are not among its {}", tree.entries())))
        } else if !view.is_sound() {
            Err(ErrorKind::Mismatch.because(format!("{} is not a part of {ty}", view.wanted)))
        } else {
            let [start, end] =
                [entries.start, entries.end].map(|entry| entry.clamp(filled.start, filled.end));
            tree.contents.readers[branch].read(pass, view, start..end).map_err(Into::into)
        };
        array.at(|| format!("{}, tree {}, branch {name}", tree.storage.path().display(), tree.name))
    }
}
