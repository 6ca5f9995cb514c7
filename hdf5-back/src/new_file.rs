//! HDF5 files being written.

use std::path::Path;
use std::sync::Arc;

use hdf5::file::{FileCloseDegree, LibraryVersion};

use crate::checkpoint::Chunks;
use crate::chunks::Outbox;
use crate::file::FORMAT_ATTRIBUTE;
use crate::format::{Objects, RawFile};
use crate::sys::Hdf5Result;
use crate::{Context, FORMAT_VERSION, Group, Options, PartialFile, Result, SealedFile, Snapshot};

/// A file being written. [`close`](Self::close) gives it its name; dropping it abandons the work.
pub struct NewFile {
    root: Group,
    outbox: Arc<Outbox>,
    file: hdf5::File,
    partial: PartialFile,
}

impl NewFile {
    /// Starts the file `path`. An existing file is refused, or with [`Options::replace`] stays until the close.
    pub fn create(path: impl AsRef<Path>, options: &Options) -> Result<Self> {
        Self::start(path.as_ref(), options, |partial, _| {
            // The 1.10 format has checksums on all its metadata.
            let file = Self::builder(LibraryVersion::V110).create(partial).or_io()?;
            file.new_attr::<u32>()
                .create(FORMAT_ATTRIBUTE)
                .and_then(|it| it.write_scalar(&FORMAT_VERSION))
                .or_io()?;
            Ok(file)
        })
    }

    /// Opens files that HDF5 1.10 can read, and writes no older format than `oldest`.
    pub(crate) fn builder(oldest: LibraryVersion) -> hdf5::FileBuilder {
        let mut builder = hdf5::File::with_options();
        // `PartialFile` holds the lock.
        let access = builder.fapl().libver_bounds(oldest, LibraryVersion::V110).file_locking(false);
        access.fclose_degree(FileCloseDegree::Strong);
        builder
    }

    /// Claims the unfinished name of `path`, which `open` gets with a handle on it.
    pub(crate) fn start(
        path: &Path,
        options: &Options,
        open: impl FnOnce(&Path, &std::fs::File) -> Result<hdf5::File>,
    ) -> Result<Self> {
        let partial = PartialFile::create(path, options.replace)?;
        let create = || -> Result<_> {
            let file = open(partial.path(), partial.file())?;
            let outbox = Arc::new(Outbox::new(options, partial.file().try_clone()?));
            let (top, place) = (file.group("/").or_damaged()?, path.display().to_string());
            let root = Group::new(top, outbox.clone(), &place, options.pool.clone());
            Ok(Self { root, outbox, file, partial })
        };
        create().at(|| path.display())
    }

    pub(crate) fn hdf5(&self) -> &hdf5::File {
        &self.file
    }

    /// The top group.
    pub fn root(&self) -> &Group {
        &self.root
    }

    /// Shows `snapshot` the file. Each of its unfinished writers must follow, before any other file.
    pub fn track(&mut self, snapshot: &mut Snapshot) -> Result<()> {
        self.outbox.drain()?;
        if let Some(bytes) = snapshot.measured() {
            *bytes += self.file.size();
            return Ok(());
        }
        let flush = || {
            self.file.flush().or_io()?;
            Objects::new(RawFile::beside_writer(self.partial.file().try_clone()?)?, None).root()
        };
        snapshot.chunks = Some(match snapshot.track_file(&self.partial)? {
            Some(earlier) => Chunks::Earlier(earlier),
            None => Chunks::Flushed(flush().at(|| self.root.place())?),
        });
        Ok(())
    }

    /// Completes the file and gives it its final name. Each of its writers must have finished.
    pub fn close(self) -> Result<()> {
        self.seal()?.publish()
    }

    /// Completes the file on disk, still under its unfinished name. Files that belong together are all sealed
    /// before any is published.
    pub fn seal(self) -> Result<SealedFile> {
        let Self { root, outbox, file, partial } = self;
        outbox.drain()?;
        outbox
            .check_finished()
            .and_then(|()| file.flush().and_then(|()| file.close()).or_io())
            .at(|| root.place())?;
        partial.seal()
    }
}

#[cfg(test)]
mod tests {
    use std::panic::{AssertUnwindSafe, catch_unwind};

    use super::*;
    use crate::{ErrorKind, Pool};

    /// No input makes an encoder panic, so the test sends the work itself.
    #[test]
    fn a_worker_that_fails_or_panics_fails_the_close_and_leaves_no_file() {
        for (threads, panics) in [(1, false), (1, true), (3, false), (3, true)] {
            let folder = tempfile::tempdir().unwrap();
            let options = Options { pool: Pool::new(threads), ..Options::default() };
            let write = || {
                let file = NewFile::create(folder.path().join("data.h5"), &options)?;
                for number in 0..20 {
                    file.outbox.send(&mut vec![1; 64], move |_| match number {
                        7 if panics => panic!("asked to panic"),
                        7 => Err(ErrorKind::Io.because("asked to fail")),
                        _ => Ok(()),
                    })?;
                }
                file.close()
            };
            match catch_unwind(AssertUnwindSafe(write)) {
                Ok(written) => assert!(!panics && written.unwrap_err().to_string().contains("asked to fail")),
                Err(_) => assert!(panics),
            }
            assert_eq!(folder.path().read_dir().unwrap().count(), 0);
            assert_eq!(options.pool.spawn(|| 5).wait(), 5);
        }
    }
}
