//! What opening a TTree or an RNTuple yields.

use std::cell::RefCell;
use std::collections::HashMap;
use std::ops::Range;
use std::rc::Rc;

use roo_arrays::{Array, Type};

use crate::container::Storage;
use crate::error::Result;
use crate::ranges::Extent;

/// A top-level branch of a TTree, or a top-level field of an RNTuple, that can be read.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Branch {
    /// Its name, without the dot that may end the name of a split object.
    pub name: String,
    /// The branch's title or the field's description.
    pub title: String,
    /// The C++ type, or the leaf list.
    pub type_name: String,
    /// The type of an entry.
    pub ty: Type,
    /// For a list, the branch that holds its length: `nMuon` for `Muon_pt[nMuon]`. In an RNTuple,
    /// the cardinality field projected from the same collection. Lengths come from the branch's own
    /// baskets, so compare the offsets of branches before joining them into records.
    pub counter: Option<String>,
    /// The entries for which it has a value: all of the tree's, unless it was filled less often.
    pub entries: Range<u64>,
    /// What has another name than in the file, as `Hit::id is named Hit_id`.
    pub renamings: Vec<String>,
}

/// A branch, or a member of a split object, that cannot be read.
#[derive(Clone, Debug, thiserror::Error)]
#[error("branch {name} of type {type_name} is unsupported: {reason}")]
#[non_exhaustive]
pub struct Unsupported {
    /// The top-level branch. If that is also among [`Tree::branches`](crate::Tree::branches), it is read without
    /// this member.
    pub branch: String,
    /// The name of the branch or member itself.
    pub name: String,
    /// The C++ type, or the leaf list.
    pub type_name: String,
    /// What stands in the way.
    pub reason: String,
}

/// What a TTree holds beside its branches.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Extras {
    /// The factor that `TTree::Draw` gives to each entry; usually 1.
    pub weight: f64,
    /// The trees whose branches ROOT reads as if they were this tree's.
    pub friends: Vec<Friend>,
    /// Each alias, with the formula that it stands for.
    pub aliases: Vec<(String, String)>,
    /// The objects of `GetUserInfo`, each described as `TNamed version: v9`.
    pub user_info: Vec<String>,
    /// Whether it has a `TTreeIndex`. As a friend, such a tree is matched by value, and not by position.
    pub is_indexed: bool,
}

/// A friend of a TTree.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Friend {
    /// What the tree calls it.
    pub alias: String,
    /// Its path in its file.
    pub tree: String,
    /// That file as the writer named it, or empty for the same file.
    pub file: String,
}

impl Default for Extras {
    fn default() -> Self {
        Self {
            weight: 1.0,
            friends: Vec::new(),
            aliases: Vec::new(),
            user_info: Vec::new(),
            is_indexed: false,
        }
    }
}

#[derive(Default)]
pub(crate) struct Contents {
    pub entries: u64,
    pub branches: Vec<Branch>,
    /// One for each branch.
    pub readers: Vec<Box<dyn BranchReader>>,
    pub unsupported: Vec<Unsupported>,
    pub extras: Extras,
}

pub(crate) trait BranchReader: Send + Sync {
    fn read(&self, pass: &Pass, view: View, entries: Range<u64>) -> Result<Array>;
    /// Appends the baskets, or the parts of clusters, that a read of `view` needs.
    fn extents(&self, view: View, extents: &mut Vec<Extent>);
}

/// What the reads of several branches over the same entries share.
pub(crate) struct Pass<'a> {
    pub storage: &'a Storage,
    /// The offsets of an RNTuple's collections, which each field that is projected from them needs again.
    pub bounds: RefCell<HashMap<BoundsKey, Rc<[u64]>>>,
}

#[derive(PartialEq, Eq, Hash)]
pub(crate) struct BoundsKey {
    pub column: usize,
    pub cluster_start: u64,
    pub lists: Range<u64>,
}

/// A stored type, and the part of it to read: the same, with some members of its structs left out or reordered.
#[derive(Clone, Copy)]
pub(crate) struct View<'a> {
    pub stored: &'a Type,
    pub wanted: &'a Type,
}

impl<'a> View<'a> {
    /// The view of the one type inside a list, array or option.
    pub fn item(self) -> Self {
        Self { stored: self.stored.children()[0], wanted: self.wanted.children()[0] }
    }

    /// Each wanted member or variant, with its place among the stored ones.
    pub fn members(self) -> impl Iterator<Item = (usize, Self)> {
        let stored = self.stored.children();
        let places = self.stored.places_of(self.wanted).into_iter();
        places.zip(self.wanted.children()).map(move |(at, wanted)| (at, Self { stored: stored[at], wanted }))
    }

    /// Whether `wanted` is a part of `stored`, as the other methods assume.
    pub fn is_sound(self) -> bool {
        match (self.stored, self.wanted) {
            (stored, wanted) if stored == wanted => true,
            (Type::Struct(_), Type::Struct(wanted)) => {
                let mut places = self.stored.places_of(self.wanted);
                places.sort_unstable();
                places.dedup();
                places.len() == wanted.len() && self.members().all(|(_, member)| member.is_sound())
            }
            (Type::Array(_, stored), Type::Array(_, wanted)) => stored == wanted && self.item().is_sound(),
            (Type::Seq(..), Type::Seq(..)) | (Type::Option(_), Type::Option(_)) => self.item().is_sound(),
            (Type::Map(..), Type::Map(..)) | (Type::Tuple(_), Type::Tuple(_)) => {
                self.stored.children().len() == self.wanted.children().len()
                    && self.members().all(|(_, member)| member.is_sound())
            }
            _ => false,
        }
    }
}
