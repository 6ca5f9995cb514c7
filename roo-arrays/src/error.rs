//! The error of every storage layer. Each layer adds the place it knows, so that the message leads to the fix.

use std::fmt::{self, Display};
use std::io;
use std::sync::Arc;

/// The result of a storage operation.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A cause and the places it happened in, such as `run7-aod.h5, stream AOD, entry 41: wrong checksum`.
///
/// The message is complete. If the operating system refused, its [`io::Error`] is also the error's `source`.
#[derive(Clone)]
pub struct Error(Box<Details>);

#[derive(Clone)]
struct Details {
    kind: ErrorKind,
    /// Innermost first.
    places: Vec<String>,
    cause: String,
    source: Option<Arc<io::Error>>,
}

/// What a caller can do about an [`Error`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The operating system or HDF5 refused.
    Io,
    /// Stored data contradicts its checksum or its description.
    Damaged,
    /// A format, type or size that this release does not handle.
    Unsupported,
    /// A value or type differs from the stored or declared one.
    Mismatch,
    /// Nothing has this name.
    NotFound,
    /// The request itself is wrong.
    Invalid,
}

impl ErrorKind {
    /// An error of this kind.
    #[cold]
    pub fn because(self, cause: impl Display) -> Error {
        Error(Box::new(Details { kind: self, places: Vec::new(), cause: cause.to_string(), source: None }))
    }
}

impl Error {
    /// Says that there is no `what` called `name`, with the nearest name and those that do exist.
    #[cold]
    pub fn unknown(what: &str, name: &str, known: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        const LISTED: usize = 30;
        let known: Vec<String> = known.into_iter().map(|name| name.as_ref().to_owned()).collect();
        let distance = |other: &&String| strsim::osa_distance(&name.to_lowercase(), &other.to_lowercase());
        let nearest = known
            .iter()
            .min_by_key(distance)
            .filter(|near| distance(near) <= name.chars().count().div_ceil(3));
        let hint = nearest.map(|near| format!("; did you mean {near:?}?")).unwrap_or_default();
        let list = match known.len() {
            0 => "there is none".to_owned(),
            1..=LISTED => format!("known: {}", known.join(", ")),
            all => format!("known: {} and {} more", known[..LISTED].join(", "), all - LISTED),
        };
        // Escapes show what the eye cannot: a no-break space, or an accent that is a character of its own.
        ErrorKind::NotFound.because(format!("no {what} {name:?}{hint} ({list})"))
    }

    /// The kind of cause.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// The operating system's error behind this one, if there is any.
    pub fn io_error(&self) -> Option<&io::Error> {
        self.0.source.as_deref()
    }

    /// Keeps `source` as the [`io_error`](Self::io_error). The message should already give its reason.
    #[cold]
    pub fn with_source(mut self, source: io::Error) -> Self {
        self.0.source = Some(source.into());
        self
    }

    /// Adds a remark after the cause.
    #[cold]
    pub fn and(mut self, remark: impl Display) -> Self {
        self.0.cause += &format!("; {remark}");
        self
    }

    /// Adds a place that encloses those named so far.
    #[cold]
    pub fn at(mut self, place: impl Display) -> Self {
        self.0.places.push(place.to_string());
        self
    }
}

/// Adds a place to the error of a result.
pub trait Context<T> {
    /// Calls [`Error::at`] on a failure.
    fn at<P: Display>(self, place: impl FnOnce() -> P) -> Result<T>;
}

impl<T, E: Into<Error>> Context<T> for Result<T, E> {
    #[inline]
    fn at<P: Display>(self, place: impl FnOnce() -> P) -> Result<T> {
        self.map_err(|error| error.into().at(place()))
    }
}

impl Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (depth, place) in self.0.places.iter().enumerate().rev() {
            write!(f, "{place}{} ", if depth == 0 { ':' } else { ',' })?;
        }
        f.write_str(&self.0.cause)
    }
}

// `unwrap` and a `main` that returns a `Result` print this form.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Display::fmt(self, f)
    }
}

impl std::error::Error for Error {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        self.io_error().map(|source| source as _)
    }
}

/// The messages of any `error` and of its sources in one line, without those that an earlier one has already given.
pub fn full_message(error: &dyn std::error::Error) -> String {
    let sources = std::iter::successors(error.source(), |source| source.source());
    sources.map(ToString::to_string).fold(error.to_string(), |message, source| {
        if message.contains(&source) { message } else { format!("{message}: {source}") }
    })
}

impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        let missing = error.kind() == io::ErrorKind::NotFound;
        if missing { ErrorKind::NotFound } else { ErrorKind::Io }.because(&error).with_source(error)
    }
}

impl serde::ser::Error for Error {
    fn custom<T: Display>(cause: T) -> Self {
        ErrorKind::Mismatch.because(cause)
    }
}

impl serde::de::Error for Error {
    fn custom<T: Display>(cause: T) -> Self {
        ErrorKind::Mismatch.because(cause)
    }
}

#[cfg(test)]
mod tests {
    use std::error::Error as _;

    use super::*;

    #[test]
    fn the_systems_error_is_the_source_and_is_printed_once() {
        let error = Error::from(io::Error::from_raw_os_error(28)).at("out.h5").clone();
        let source = error.source().and_then(|source| source.downcast_ref::<io::Error>()).unwrap();
        assert_eq!(source.kind(), io::ErrorKind::StorageFull);
        assert_eq!(full_message(&error), format!("out.h5: {source}"));
    }
}
