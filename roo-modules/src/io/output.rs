//! The settings of an output module.

use std::path::{Path, PathBuf};

use roo_store::{Choice, Pattern};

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
    /// The branches of the input that it copies.
    pub(crate) copied: Option<Choice>,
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

    /// Has the stream `name` copy the input's branches that `patterns` name, as `roo skim --keep` does, and its sync
    /// branches. They need no loader. Where a loader writes a branch of the same name, that one is stored instead.
    pub fn keep(&mut self, name: &str, patterns: &[&str]) -> Result<()> {
        self.choice(name, patterns)
            .map(|choice| choice.keep.extend(patterns.iter().copied().map(Pattern::from)))
    }

    /// Has the stream `name` copy all of the input's branches, or all that it [keeps](Self::keep), but for those that
    /// `patterns` name.
    pub fn drop(&mut self, name: &str, patterns: &[&str]) -> Result<()> {
        self.choice(name, patterns)
            .map(|choice| choice.drop.extend(patterns.iter().copied().map(Pattern::from)))
    }

    fn choice(&mut self, name: &str, patterns: &[&str]) -> Result<&mut Choice> {
        let sink = self.sink(name)?;
        ensure!(!sink.is_list, "{name} is an event list, and has no branches");
        ensure!(!patterns.is_empty(), "no branch is named");
        Ok(sink.copied.get_or_insert_default())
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
        self.sinks.push(Sink {
            name: name.to_owned(),
            path: path.to_owned(),
            is_list,
            paths,
            enabled: true,
            copied: None,
        });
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
