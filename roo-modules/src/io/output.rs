//! The settings of an output module.

use std::path::{Path, PathBuf};

use crate::{Result, ensure};

/// The streams and event lists of one output module. Each takes an event once if any of its paths passed.
#[doc(alias = "RooOutputCommand")]
#[derive(Default)]
pub struct OutputSetup {
    pub(crate) sinks: Vec<Sink>,
}

/// A stream or an event list.
pub(crate) struct Sink {
    pub(crate) name: String,
    pub(crate) path: PathBuf,
    pub(crate) is_list: bool,
    pub(crate) paths: Vec<String>,
    pub(crate) enabled: bool,
}

impl OutputSetup {
    /// Adds the stream `name`, written to `file` for the events that pass any of `paths`. Streams may share a file.
    pub fn add_stream(&mut self, name: &str, file: impl AsRef<Path>, paths: &[&str]) -> Result<()> {
        self.add(name, file.as_ref(), false, paths)
    }

    /// Adds an event list, for [`InputSetup::select_list`](crate::InputSetup::select_list).
    pub fn add_event_list(&mut self, name: &str, file: impl AsRef<Path>, paths: &[&str]) -> Result<()> {
        self.add(name, file.as_ref(), true, paths)
    }

    fn add(&mut self, name: &str, path: &Path, is_list: bool, paths: &[&str]) -> Result<()> {
        ensure!(self.sink(name).is_err(), "this module has an output called {name} already");
        let is_new = self.sinks.iter().all(|sink| sink.path != path);
        if is_new
            && !is_list
            && path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("root"))
        {
            log::info!("{} will be an HDF5 file, whatever its name says", path.display());
        }
        let paths = paths.iter().map(ToString::to_string).collect();
        self.sinks.push(Sink { name: name.to_owned(), path: path.to_owned(), is_list, paths, enabled: true });
        Ok(())
    }

    pub(crate) fn sink(&mut self, name: &str) -> Result<&mut Sink> {
        match self.sinks.iter().position(|sink| sink.name == name) {
            Some(at) => Ok(&mut self.sinks[at]),
            None => Err(roo_scribes::Error::unknown(
                "output stream",
                name,
                self.sinks.iter().map(|sink| &sink.name),
            )
            .into()),
        }
    }
}
