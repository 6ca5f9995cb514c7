//! A job as it is set up, which the engine then runs.

use std::collections::HashSet;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use roo_scribes::{Options, file_identity};

use crate::engine::Routes;
use crate::long_jobs::Checkpointing;
use crate::paths::{Kind, List, Lists};
use crate::registry::{Build, Role};
use crate::{InputSetup, OutputSetup, Parameters, Result, Rollover, Shard, anyhow, bail, ensure};

/// Everything that is decided before the first event.
#[derive(Default)]
pub(crate) struct Plan {
    pub(crate) modules: Vec<Entry>,
    pub(crate) lists: Lists,
    /// The module that events come from.
    pub(crate) source: usize,
    pub(crate) input: InputSetup,
    pub(crate) options: Options,
    pub(crate) shard: Option<Shard>,
    pub(crate) seed: Option<u64>,
    /// The events to leave out at the start.
    pub(crate) skip: u64,
    /// A file for the results alone, and the one that takes them if nothing else would.
    pub(crate) results_file: Option<PathBuf>,
    pub(crate) spare_results_file: Option<PathBuf>,
    /// The text of the scripts, and their files.
    pub(crate) script: String,
    pub(crate) scripts: Vec<PathBuf>,
    /// What they have told the framework, with variables substituted.
    pub(crate) commands: Vec<Vec<String>>,
    pub(crate) checkpointing: Checkpointing,
    pub(crate) rollover: Rollover,
    pub(crate) progress: bool,
    pub(crate) stop: Arc<AtomicBool>,
}

pub(crate) struct Entry {
    pub(crate) name: String,
    pub(crate) help: &'static str,
    pub(crate) enabled: bool,
    /// Whether the user says that it can be sharded.
    pub(crate) is_vouched_for: bool,
    /// Whether the user says that it can be resumed.
    pub(crate) is_resumable: bool,
    /// How many events its errors may skip.
    pub(crate) most_skipped: u64,
    pub(crate) verbose: bool,
    pub(crate) parameters: Parameters,
    pub(crate) role: Role,
    /// Used by output modules only.
    pub(crate) output: OutputSetup,
    pub(crate) build: Build,
}

impl Plan {
    pub(crate) fn position(&self, module: &str) -> Result<usize> {
        self.modules
            .iter()
            .position(|entry| entry.name == module)
            .ok_or_else(|| self.unknown("module", module, None))
    }

    pub(crate) fn module(&self, name: &str) -> Result<&Entry> {
        Ok(&self.modules[self.position(name)?])
    }

    pub(crate) fn module_mut(&mut self, name: &str) -> Result<&mut Entry> {
        self.position(name).map(|at| &mut self.modules[at])
    }

    fn unknown(&self, what: &str, name: &str, also: Option<Kind>) -> crate::Error {
        let lists = also.into_iter().flat_map(|kind| self.lists.of_kind(kind)).map(|list| &list.name);
        let unknown = roo_scribes::Error::unknown(
            what,
            name,
            self.modules.iter().map(|entry| &entry.name).chain(lists),
        );
        anyhow!("{unknown}; a module of another crate needs `use that_crate as _;` in the program")
    }

    pub(crate) fn check_unused(&self, name: &str) -> Result<()> {
        let mut names =
            self.modules.iter().map(|entry| &entry.name).chain(self.lists.0.iter().map(|list| &list.name));
        ensure!(
            !names.any(|other| other == name),
            "there is a module, sequence or path called {name} already"
        );
        Ok(())
    }

    pub(crate) fn create_list(&mut self, kind: Kind, name: &str, items: &[&str]) -> Result<()> {
        self.check_unused(name)?;
        let items = self.checked_items(items)?;
        self.lists.0.push(List { kind, name: name.to_owned(), items, enabled: true });
        Ok(())
    }

    /// `items`, if each can be on a path.
    pub(crate) fn checked_items(&self, items: &[&str]) -> Result<Vec<String>> {
        let check = |item: &&str| match self
            .modules
            .iter()
            .find(|entry| entry.name == *item)
            .map(|entry| &entry.role)
        {
            Some(Role::Input | Role::Source(_)) => {
                bail!("{item} is on no path; `module input {item}` makes it the input")
            }
            Some(Role::Output(_)) => {
                bail!("{item} is on no path; its `output paths` says which paths it writes")
            }
            None if self.lists.position(Kind::Sequence, item).is_err() => {
                Err(self.unknown("module or sequence", item, Some(Kind::Sequence)))
            }
            _ => Ok(item.to_string()),
        };
        items.iter().map(check).collect()
    }

    /// The files that the job writes, in alphabetical order and without the names of shards or parts.
    pub(crate) fn output_paths(&self) -> Vec<PathBuf> {
        let mut paths: Vec<_> = self.outputs().map(|(_, sink)| sink.path.clone()).collect();
        paths.extend(self.results_path().cloned());
        paths.sort();
        let mut seen = HashSet::new();
        paths.retain(|path| seen.insert(file_identity(path).unwrap_or(path.clone())));
        paths
    }

    /// The file that is written for the results alone.
    pub(crate) fn results_path(&self) -> Option<&PathBuf> {
        let has_results = |routes: Routes| {
            routes
                .all_modules(self)
                .into_iter()
                .any(|module| !self.modules[module].parameters.results.is_empty())
        };
        let would_be_lost =
            || self.outputs().all(|(_, sink)| sink.is_list) && Routes::new(self).is_ok_and(has_results);
        self.results_file.as_ref().or(self.spare_results_file.as_ref().filter(|_| would_be_lost()))
    }

    /// The streams and event lists that are switched on, each after the number of its module.
    pub(crate) fn outputs(&self) -> impl Iterator<Item = (usize, &crate::io::Sink)> {
        let modules = self.modules.iter().enumerate().filter(|(_, entry)| entry.enabled);
        modules.flat_map(|(at, entry)| {
            entry.output.sinks.iter().filter(|sink| sink.enabled).map(move |sink| (at, sink))
        })
    }
}
