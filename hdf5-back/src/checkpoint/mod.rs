//! Checkpoints of files that are being written.
//!
//! A kill can leave HDF5's own structures in any state, but a chunk is written once and never moves. So a checkpoint
//! holds the address of each chunk, the elements that fill no chunk yet, and what the writers have counted. It
//! copies no chunk, and changes nothing in the file. A later process starts the file anew, copies the chunks out of
//! the old one, and ends with what one process would have written.

mod links;
mod snapshot;
#[cfg(test)]
mod tests;

use std::collections::BTreeSet;
use std::io::{self, Cursor, Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::thread::{self, JoinHandle};
use std::{fs, panic};

use links::{Link, Tag};
use snapshot::Mode;
pub(crate) use snapshot::{Chunks, misfit};
pub use snapshot::{Earlier, Snapshot};

use crate::partial::sync_folder;
use crate::{Context, ErrorKind, PartialFile, Result};

/// The first bytes of the file. What follows is for the program that wrote it alone, and ends in a CRC-32.
const SIGNATURE: &[u8] = concat!("roo checkpoint ", env!("CARGO_PKG_VERSION"), "\n").as_bytes();

/// What that starts with in every release.
const KIND: &[u8] = b"roo checkpoint ";

/// The latest checkpoint of some files that are written together. It survives a kill or a power cut at any moment, and
/// stays until it is [discarded](Self::discard).
///
/// ```
/// use hdf5_back::{ArrayWriter, Checkpoint, File, NewFile, Options, Reader, Snapshot, Storage, Type};
///
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path().join("numbers.h5");
/// let start = || {
///     let file = NewFile::create(&path, &Options::default())?;
///     let group = file.root().create_group("series", "numbers")?;
///     Ok::<_, hdf5_back::Error>((ArrayWriter::create(group, Type::of::<u32>()?, Storage::default())?, file))
/// };
///
/// let (mut numbers, mut file) = start()?;
/// numbers.push_with(|array| array.push(&7u32))?;
/// let mut snapshot = Snapshot::saving();
/// file.track(&mut snapshot)?;
/// numbers.track(&mut snapshot)?;
/// Checkpoint::of([&path]).save(snapshot)?;
/// drop((numbers, file));
///
/// let (mut numbers, mut file) = start()?;
/// let mut checkpoint = Checkpoint::of([&path]);
/// let mut snapshot = checkpoint.load()?.unwrap();
/// file.track(&mut snapshot)?;
/// numbers.track(&mut snapshot)?;
/// numbers.finish()?;
/// file.close()?;
/// checkpoint.discard()?;
///
/// let file = File::open(&path, &Options::default())?;
/// assert_eq!(Reader::<u32>::open(file.root(), "numbers")?.get(0)?, Some(7));
/// # Ok::<(), hdf5_back::Error>(())
/// ```
pub struct Checkpoint {
    names: Names,
    /// Whether this process has begun to save one.
    has_saved: bool,
    writing: Option<JoinHandle<Result<()>>>,
}

#[derive(Clone)]
struct Names {
    /// It is there, though perhaps empty, for as long as any link is.
    path: PathBuf,
    folders: BTreeSet<PathBuf>,
    own: Tag,
    loaded: Option<Tag>,
}

impl Checkpoint {
    /// That of `files`, or of any others in their folders. It is the file `NAME.checkpoint` beside the first. This
    /// touches no file, and panics if `files` is empty.
    pub fn of(files: impl IntoIterator<Item = impl AsRef<Path>>) -> Self {
        let files = Vec::from_iter(files.into_iter().map(|file| file.as_ref().to_owned()));
        let path = files[0].with_added_extension("checkpoint");
        let folders = files.iter().map(|file| Path::new(".").join(file).with_file_name("")).collect();
        let names = Names { own: Tag::new(&path), loaded: None, path, folders };
        Self { names, has_saved: false, writing: None }
    }

    /// Its own file.
    pub fn path(&self) -> &Path {
        &self.names.path
    }

    /// Whether one has been saved, by any process.
    pub fn exists(&self) -> bool {
        fs::metadata(self.path()).is_ok_and(|file| file.len() > 0)
    }

    /// A snapshot that restores what was last saved, if anything was.
    pub fn load(&mut self) -> Result<Option<Snapshot>> {
        if !self.exists() {
            return Ok(None);
        }
        let place = self.path().display().to_string();
        let bytes = fs::read(self.path()).at(|| &place)?;
        if !bytes.starts_with(SIGNATURE) {
            return Err(ErrorKind::Unsupported.because("not a checkpoint of this release of roo").at(place));
        }
        if bytes.split_last_chunk().is_none_or(|(rest, sum)| crc32fast::hash(rest).to_le_bytes() != *sum) {
            return Err(ErrorKind::Damaged.because("wrong checksum").at(place));
        }
        let mut bytes = Cursor::new(bytes);
        bytes.set_position(SIGNATURE.len() as u64);
        let tag = rmp_serde::from_read(&mut bytes).map_err(misfit).at(|| &place)?;
        self.names.loaded = Some(tag);
        Ok(Some(Snapshot::new(Mode::Restoring { bytes, tag, place })))
    }

    /// Puts what a [saving](Snapshot::saving) snapshot has been shown in the last one's place. Another thread waits
    /// for the disk, so writing can go on at once.
    ///
    /// If the checkpoint cannot be stored, as on a file system without hard links, that is logged and the last one
    /// stays. An error is one of the files themselves, perhaps from the call before, and they must be abandoned.
    pub fn save(&mut self, snapshot: Snapshot) -> Result<()> {
        let Mode::Saving { bytes, links } = snapshot.mode else { panic!("the snapshot has saved nothing") };
        self.wait()?;
        self.has_saved = true;
        let names = self.names.clone();
        if let Err(error) = names.link(&links) {
            log::warn!("no checkpoint was saved: {error}");
            return Ok(());
        }
        let write = move || {
            // The system reports a failed write to one sync only, which may be this one.
            links.iter().try_for_each(Link::sync)?;
            names.commit(&bytes).unwrap_or_else(|error| log::warn!("no checkpoint was saved: {error}"));
            Ok(())
        };
        self.writing = Some(thread::Builder::new().name("roo-checkpoint".into()).spawn(write)?);
        Ok(())
    }

    /// Waits until the last one is on disk. No file may be published before this has succeeded.
    pub fn wait(&mut self) -> Result<()> {
        let joined = self.writing.take().map_or(Ok(Ok(())), JoinHandle::join);
        joined.unwrap_or_else(|payload| panic::resume_unwind(payload))
    }

    /// Whether this process has begun to save one, or has loaded one.
    pub fn is_in_use(&self) -> bool {
        self.has_saved || self.names.loaded.is_some()
    }

    /// Removes it, with all that it has kept.
    pub fn discard(&mut self) -> Result<()> {
        self.wait()?;
        let Names { path, .. } = &self.names;
        if !self.names.is_ours() {
            return Ok(());
        }
        self.names.remove_links(None)?;
        PartialFile::remove_leftovers(path)?;
        remove(path)
    }
}

impl Drop for Checkpoint {
    fn drop(&mut self) {
        // Whoever has not waited is abandoning the files, for a failure that is the one to report.
        let _ = self.writing.take().map(JoinHandle::join);
    }
}

impl Names {
    /// Whether the file is there, and no other that happens to have its name.
    fn is_ours(&self) -> bool {
        let mut start = Vec::new();
        let read = |file: fs::File| file.take(KIND.len() as u64).read_to_end(&mut start);
        self.path.is_file() && fs::File::open(&self.path).and_then(read).is_ok() && KIND.starts_with(&start)
    }

    fn link(&self, links: &[Link]) -> Result<()> {
        fs::File::options().append(true).create(true).open(&self.path).at(|| self.path.display())?;
        if !self.is_ours() {
            return Err(ErrorKind::Invalid.because("another file has its name").at(self.path.display()));
        }
        links.iter().try_for_each(|link| link.make(self.own))
    }

    /// The links and their bytes are on disk before the file that names them, and the old links go only after it.
    fn commit(&self, state: &[u8]) -> Result<()> {
        self.folders.iter().try_for_each(|folder| sync_folder(folder).at(|| folder.display()))?;
        let earlier = fs::File::open(&self.path).ok().and_then(|mut file| {
            file.seek(io::SeekFrom::Start(SIGNATURE.len() as u64)).ok()?;
            rmp_serde::from_read::<_, Tag>(file).ok()
        });
        let file = PartialFile::create(&self.path, true)?;
        let tag = rmp_serde::to_vec(&self.own).expect("a tag is plain data");
        let mut sum = crc32fast::Hasher::new();
        for bytes in [SIGNATURE, &tag, state] {
            sum.update(bytes);
            file.file().write_all(bytes).at(|| self.path.display())?;
        }
        file.file().write_all(&sum.finalize().to_le_bytes()).at(|| self.path.display())?;
        file.seal()?.publish()?;
        if earlier == Some(self.own) { Ok(()) } else { self.remove_links(Some(self.own)) }
    }

    fn remove_links(&self, except: Option<Tag>) -> Result<()> {
        let is_spent = |tag: Tag| {
            Some(tag) != except
                && self.loaded.iter().chain([&self.own]).any(|it| it.is_of_same_checkpoint(tag))
        };
        for folder in &self.folders {
            for entry in fs::read_dir(folder).at(|| folder.display())? {
                let path = entry.at(|| folder.display())?.path();
                if Tag::of(&path).is_some_and(is_spent) {
                    remove(&path)?;
                }
            }
        }
        Ok(())
    }
}

fn remove(path: &Path) -> Result<()> {
    match fs::remove_file(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        removed => removed.at(|| path.display()),
    }
}
