//! The branches of a tree's friends, which ROOT reads as if they were the tree's own.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use root_reader::{Friend, RootFile, Tree};

use super::recipe::Part;
use crate::{ErrorKind, Result};

/// A tree's branches, and then those of its friends.
#[derive(Default)]
pub(super) struct Family {
    pub parts: Vec<Part>,
    pub trees: Vec<Arc<Tree>>,
    /// Each friend that cannot be read, with the reason.
    pub lost: Vec<(String, String)>,
    pub renamings: Vec<String>,
}

impl Family {
    /// `path` is the file that holds `tree`.
    pub fn of(tree: Tree, path: &Path) -> Self {
        let mut family = Self::default();
        family.add(Arc::new(tree), "", path);
        family
    }

    fn add(&mut self, tree: Arc<Tree>, alias: &str, path: &Path) {
        let mut taken: HashSet<_> = self.parts.iter().map(|part| part.name.clone()).collect();
        let mut names = Vec::new();
        for branch in tree.branches() {
            let mut name = branch.name.clone();
            while taken.contains(&name) || name != branch.name && tree.find(&name).is_some() {
                name = format!("{alias}_{name}");
            }
            if name != branch.name {
                self.renamings.push(format!("{alias}.{} is named {name}", branch.name));
                taken.insert(name.clone());
            }
            names.push(name);
        }
        for (index, branch) in tree.branches().iter().enumerate() {
            let counter = match &branch.counter {
                Some(counter) if taken.contains(counter) => tree.find(counter).map(|at| names[at].clone()),
                counter => counter.clone(),
            };
            self.parts.push(Part { name: names[index].clone(), counter, tree: tree.clone(), index });
        }
        self.trees.push(tree.clone());
        for friend in &tree.extras().friends {
            let path = locate(friend, path);
            match self.open(friend, &path) {
                Ok(Some(opened)) => self.add(Arc::new(opened), &friend.alias, &path),
                Ok(None) => {}
                Err(error) => self.lost.push((friend.alias.clone(), error.to_string())),
            }
        }
    }

    /// `None` for a tree that is in the family already, as where two trees are each other's friends.
    fn open(&self, friend: &Friend, path: &Path) -> Result<Option<Tree>> {
        const MAX_TREES: usize = 64;
        let tree = RootFile::open(path)?.tree(&friend.tree)?;
        let (entries, wanted) = (tree.entries(), self.trees[0].entries());
        let cause = if self.trees.iter().any(|known| known.fingerprint() == tree.fingerprint()) {
            return Ok(None);
        } else if tree.extras().is_indexed {
            "it is matched through an index; `--pair sync` reads it beside the tree".to_owned()
        } else if entries != wanted {
            format!("it has {entries} entries, and the tree {wanted}")
        } else if self.trees.len() == MAX_TREES {
            format!("a tree has at most {} friends", MAX_TREES - 1)
        } else {
            return Ok(Some(tree));
        };
        Err(ErrorKind::Unsupported.because(cause))
    }
}

/// The writer named the friend's file from its own working directory, and the files may have moved since. They are
/// never sought in ours, where a file of the same name may belong to another tree.
fn locate(friend: &Friend, beside: &Path) -> PathBuf {
    if friend.file.is_empty() {
        return beside.to_owned();
    }
    let named = beside.with_file_name(&friend.file);
    match named.file_name() {
        Some(name) if !named.exists() => beside.with_file_name(name),
        _ => named,
    }
}
