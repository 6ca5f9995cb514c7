//! Turns HDF5's errors into ours.

use std::io;

use hdf5::{MajorErrorCode as Major, MinorErrorCode as Minor};

use crate::{Error, ErrorKind, Result};

/// Call these right after the failure, while `errno` still has the operating system's reason.
pub(crate) trait Hdf5Result<T> {
    /// For a failure to write.
    fn or_io(self) -> Result<T>;
    /// For a failure to read what should be there.
    fn or_damaged(self) -> Result<T>;
}

impl<T> Hdf5Result<T> for hdf5::Result<T> {
    fn or_io(self) -> Result<T> {
        self.map_err(|error| convert(ErrorKind::Io, &error))
    }

    fn or_damaged(self) -> Result<T> {
        self.map_err(|error| convert(ErrorKind::Damaged, &error))
    }
}

fn convert(kind: ErrorKind, error: &hdf5::Error) -> Error {
    let refusal = io::Error::last_os_error();
    let stack = error.stack().unwrap_or_default();
    // The last frame is where the failure began. With these codes, that is a system call of HDF5's file driver.
    let is_refused = stack.last().is_some_and(|frame| {
        matches!(
            (frame.major_code(), frame.minor_code()),
            (Major::Io, Minor::ReadError | Minor::WriteError | Minor::SeekError | Minor::CantCloseFile)
                | (
                    Major::File | Major::VirtualFileLayer,
                    Minor::CantOpenFile | Minor::CantLockFile | Minor::BadFile
                )
        )
    });
    match &stack[..] {
        _ if is_refused && refusal.raw_os_error() != Some(0) => {
            ErrorKind::Io.because(&refusal).with_source(refusal)
        }
        [first, .., last] => kind.because(format!("HDF5 failed: {}: {}", first.desc(), last.desc())),
        _ => kind.because(format!("HDF5 failed: {error}")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_systems_refusal_is_the_source_and_a_stale_one_is_not() {
        let folder = tempfile::tempdir().unwrap();
        let error = hdf5::File::create(folder.path().join("no/such.h5")).or_io().unwrap_err();
        assert_eq!(error.io_error().map(io::Error::kind), Some(io::ErrorKind::NotFound), "{error}");

        let file = hdf5::File::create(folder.path().join("a.h5")).unwrap();
        std::fs::read(folder.path().join("missing")).unwrap_err();
        assert!(file.group("missing").or_damaged().unwrap_err().io_error().is_none());
    }
}
