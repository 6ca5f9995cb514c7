use std::path::PathBuf;

use roo_scribes::store::Branch;
use roo_scribes::{ConversionManager, Event, EventFile, Options, Placement, Result, Scribe};
use roo_scribes_test::{ChkClass, ListKind};

pub const KINDS: [ListKind; 4] = [ListKind::List, ListKind::Clones, ListKind::Vector, ListKind::Composite];

/// One file with the stream `S`.
pub struct Store {
    pub options: Options,
    folder: tempfile::TempDir,
}

/// The branch `branch` of a [`Store`].
pub fn at(branch: &str) -> Placement {
    Placement::new("S", branch)
}

/// Each list scribe in each version, split and unsplit, for the branch `list`.
pub fn variants() -> impl Iterator<Item = (ListKind, Placement)> {
    let placements = [(1, true), (1, false), (2, true), (2, false)].map(|(version, split)| Placement {
        version: Some(version),
        split,
        ..at("list")
    });
    KINDS.into_iter().flat_map(move |kind| placements.clone().map(|placement| (kind, placement)))
}

/// Puts `count` objects under `list`, numbered from `first`, each referring to the next.
pub fn put_ring(event: &mut Event, first: i32, count: usize) -> Result<()> {
    let list = event.pointers("list")?;
    event.put_list("list", (0..count).map(|at| ChkClass::new(first + at as i32, list.to((at + 1) % count))))
}

/// Who refers to whom under `list`, or `absent`.
pub fn links(event: &Event) -> Result<String> {
    if !event.contains::<ChkClass>("list") {
        return Ok("absent".to_owned());
    }
    let links: Result<Vec<_>> = event.list::<ChkClass>("list")?.iter().map(|it| it.link(event)).collect();
    Ok(links?.join(" "))
}

impl Store {
    pub fn new() -> Self {
        Self {
            options: Options { replace: true, ..Options::default() },
            folder: tempfile::tempdir().unwrap(),
        }
    }

    pub fn path(&self) -> PathBuf {
        self.folder.path().join("store.h5")
    }

    /// The error of `result`, without the folder's name.
    #[track_caller]
    pub fn message<T>(&self, result: Result<T>) -> String {
        let error = result.err().expect("it should fail").to_string();
        error.replace(&format!("{}/", self.folder.path().display()), "")
    }

    pub fn write(
        &self,
        scribe: impl Scribe + 'static,
        events: u64,
        mut fill: impl FnMut(&mut Event) -> Result<()>,
    ) -> Result<()> {
        let (mut manager, mut event) = (ConversionManager::default(), Event::default());
        manager.add_for_output(scribe);
        let stream = manager.open_output("S", self.path(), &self.options)?;
        for index in 0..events {
            event.begin(index);
            fill(&mut event)?;
            manager.convert_to_persistent(stream, &event)?;
        }
        manager.close().map(drop)
    }

    pub fn read<T>(
        &self,
        scribe: impl Scribe + 'static,
        look: impl Fn(&Event) -> Result<T>,
    ) -> Result<Vec<T>> {
        self.read_mut(scribe, |event| look(event))
    }

    pub fn read_mut<T>(
        &self,
        scribe: impl Scribe + 'static,
        look: impl Fn(&mut Event) -> Result<T>,
    ) -> Result<Vec<T>> {
        let (mut manager, mut event) = (ConversionManager::default(), Event::default());
        let stream = EventFile::open(self.path(), &self.options)?.stream("S")?;
        let entries = 0..stream.entries();
        manager.add_for_input(scribe);
        manager.open_input(vec![stream])?;
        entries.map(|entry| manager.read_event(entry, &mut event).and_then(|()| look(&mut event))).collect()
    }

    pub fn branch(&self, name: &str) -> Result<Branch> {
        EventFile::open(self.path(), &self.options)?.stream("S")?.branch(name)
    }
}
