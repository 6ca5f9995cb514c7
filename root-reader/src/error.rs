//! What went wrong. It becomes a [`roo_arrays::Error`] where the file and the tree are known.

use std::collections::TryReserveError;

use roo_arrays::{Error, ErrorKind};

#[derive(Debug, thiserror::Error)]
pub(crate) enum Cause {
    /// The operating system could not open or read the file, or has no memory for what it holds.
    #[error(transparent)]
    Io(#[from] std::io::Error),
    #[error("not a ROOT file")]
    NotRoot,
    #[error("its writer did not close it. `roo import --recover` reads the entries that were saved")]
    Unclosed,
    /// The file is cut short, fails a checksum or contradicts itself.
    #[error("damaged: {0}")]
    Damaged(String),
    /// The file may be sound, but needs a feature that this reader lacks or exceeds its limits.
    #[error("unsupported: {0}")]
    Unsupported(String),
}

impl From<TryReserveError> for Cause {
    fn from(error: TryReserveError) -> Self {
        Self::Io(error.into())
    }
}

impl From<Cause> for Error {
    fn from(cause: Cause) -> Self {
        match cause {
            Cause::Io(error) => error.into(),
            Cause::NotRoot | Cause::Unclosed => ErrorKind::Invalid.because(cause),
            Cause::Damaged(_) => ErrorKind::Damaged.because(cause),
            Cause::Unsupported(_) => ErrorKind::Unsupported.because(cause),
        }
    }
}

impl Cause {
    /// Says in which part of the file damage was found.
    pub fn within(self, part: impl std::fmt::Display) -> Self {
        match self {
            Self::Damaged(what) => Self::Damaged(format!("{part}: {what}")),
            other => other,
        }
    }

    /// The message without its kind.
    pub fn reason(self) -> String {
        match self {
            Self::Damaged(reason) | Self::Unsupported(reason) => reason,
            other => other.to_string(),
        }
    }
}

pub(crate) type Result<T, E = Cause> = std::result::Result<T, E>;

macro_rules! damaged {
    ($($message:tt)*) => { $crate::error::Cause::Damaged(format!($($message)*)) };
}

macro_rules! unsupported {
    ($($message:tt)*) => { $crate::error::Cause::Unsupported(format!($($message)*)) };
}

/// Reports damage unless the condition holds.
macro_rules! ensure {
    ($condition:expr, $($message:tt)*) => {
        if !$condition {
            return Err($crate::error::damaged!($($message)*));
        }
    };
}

pub(crate) use {damaged, ensure, unsupported};
