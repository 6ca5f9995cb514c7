//! Groups and datasets, and the paths that lead to them.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use foldhash::HashMap;
use parking_lot::Mutex;

use super::attributes::Attribute;
use super::bytes::damaged;
use super::header::{Header, LAYOUT, LINK_INFO, SYMBOL_TABLE};
use super::links::{Link, Links};
use super::{GlobalHeap, RawFile};
use crate::{Context, ErrorKind, Result};

/// The most soft and external links on the way to one object, as in HDF5.
const MAX_HOPS: u32 = 16;

/// A group with more members is listed only once for its file.
const FEW_LINKS: usize = 64;

/// The objects of one file.
pub(crate) struct Objects {
    pub(super) file: RawFile,
    pub(super) heap: GlobalHeap,
    /// Where its external links count from. Without one they are refused.
    folder: Option<PathBuf>,
    /// By address: large groups, and those that paths lead through.
    kept: Mutex<HashMap<u64, Arc<Node>>>,
}

struct Node {
    address: u64,
    header: Header,
    links: OnceLock<Result<Links>>,
}

/// A group or a dataset.
#[derive(Clone)]
pub(crate) struct Object {
    pub(super) all: Arc<Objects>,
    node: Arc<Node>,
    /// By hard links, in its own file. That of the top group is empty.
    path: Arc<str>,
}

impl Objects {
    /// `path` is the file's own, if it has one.
    pub(crate) fn new(file: RawFile, path: Option<&Path>) -> Arc<Self> {
        let folder = path.map(|path| path.with_file_name(""));
        Arc::new(Self { file, heap: GlobalHeap::default(), folder, kept: Mutex::default() })
    }

    pub(crate) fn root(self: &Arc<Self>) -> Result<Object> {
        self.at(self.file.root, "")
    }

    /// The object whose header is at `address`.
    pub(crate) fn at(self: &Arc<Self>, address: u64, path: &str) -> Result<Object> {
        let kept = self.kept.lock().get(&address).cloned();
        let node = match kept {
            Some(node) => node,
            None => {
                Arc::new(Node { address, header: Header::read(&self.file, address)?, links: OnceLock::new() })
            }
        };
        Ok(Object { all: self.clone(), node, path: path.into() })
    }

    /// The value in the global heap that `reference` points to.
    pub(crate) fn heap_value(&self, reference: &[u8], item_width: usize) -> Result<Vec<u8>> {
        self.heap.value(&self.file, reference, item_width)
    }

    /// The top group of another file. As in HDF5, one that has moved is also looked for beside this one.
    fn external(&self, name: &Path) -> Result<Object> {
        let folder = self
            .folder
            .as_ref()
            .ok_or_else(|| ErrorKind::Unsupported.because("a link leads out of this file"))?;
        let places = [folder.join(name), folder.join(name.file_name().unwrap_or_default()), name.to_owned()];
        let path = places.iter().find(|path| path.exists()).unwrap_or(&places[0]);
        let open =
            || Self::new(RawFile::open(path)?.ok_or_else(|| damaged("not an HDF5 file"))?, Some(path)).root();
        open().at(|| format!("link to {}", path.display()))
    }
}

impl Object {
    pub(crate) fn path(&self) -> &str {
        &self.path
    }

    /// Of its header. It tells the objects of one file apart.
    pub(crate) fn address(&self) -> u64 {
        self.node.address
    }

    pub(super) fn header(&self) -> &Header {
        &self.node.header
    }

    pub(crate) fn is_group(&self) -> bool {
        self.header().first(LINK_INFO).or(self.header().first(SYMBOL_TABLE)).is_some()
    }

    pub(crate) fn is_dataset(&self) -> bool {
        self.header().first(LAYOUT).is_some()
    }

    pub(crate) fn attribute(&self, name: &str) -> Result<Option<Attribute<'_>>> {
        Ok(Attribute::list(&self.all.file, &self.all.heap, self.header(), Some(name))?.pop())
    }

    pub(crate) fn attributes(&self) -> Result<Vec<Attribute<'_>>> {
        Attribute::list(&self.all.file, &self.all.heap, self.header(), None)
    }

    /// The names of a group's links, sorted.
    pub(crate) fn members(&self) -> Result<Vec<String>> {
        Ok(self.links()?.names().map(|name| String::from_utf8_lossy(name).into_owned()).collect())
    }

    /// What `path` leads to, from here or, after a slash, from the top group.
    pub(crate) fn find(&self, path: &str) -> Result<Option<Self>> {
        self.follow(path.as_bytes(), &mut { MAX_HOPS })
    }

    fn follow(&self, path: &[u8], hops: &mut u32) -> Result<Option<Self>> {
        let mut found = if path.starts_with(b"/") { self.all.root()? } else { self.clone() };
        for name in path.split(|&byte| byte == b'/').filter(|name| !matches!(name, [] | [b'.'])) {
            if name.len() < path.len() {
                found.keep();
            }
            let Some(next) = found.step(name, hops)? else { return Ok(None) };
            found = next;
        }
        Ok(Some(found))
    }

    fn step(&self, name: &[u8], hops: &mut u32) -> Result<Option<Self>> {
        let (start, path) = match self.links()?.get(name) {
            None => return Ok(None),
            Some(Link::Hard(address)) => {
                return self
                    .all
                    .at(*address, &[&self.path, "/", &String::from_utf8_lossy(name)].concat())
                    .map(Some);
            }
            Some(_) if *hops == 0 => {
                return Err(damaged(format!("over {MAX_HOPS} links lead to it, or in a circle")));
            }
            Some(Link::Soft(path)) => (self.clone(), path),
            Some(Link::External { file, path }) => {
                (self.all.external(OsStr::from_bytes(file).as_ref())?, path)
            }
            Some(Link::Other) => return Err(ErrorKind::Unsupported.because("its link is of no known kind")),
        };
        *hops -= 1;
        let nowhere =
            || damaged(format!("its link leads to {}, which is not there", String::from_utf8_lossy(path)));
        start.follow(path, hops)?.ok_or_else(nowhere).map(Some)
    }

    fn links(&self) -> Result<&Links> {
        let read = || {
            let links = Links::read(&self.all.file, self.header())?;
            if links.names().len() > FEW_LINKS {
                self.keep();
            }
            Ok(links)
        };
        self.node.links.get_or_init(read).as_ref().map_err(Clone::clone)
    }

    fn keep(&self) {
        self.all.kept.lock().entry(self.node.address).or_insert_with(|| self.node.clone());
    }
}
