//! Directories. Each has a record, which is filled in last, and a list of keys.

use std::io::{Seek, Write};

use indexmap::IndexMap;
use roo_arrays::{ErrorKind, Result};
use uuid::Uuid;

use super::RootWriter;
use super::key::{Key, Label};
use super::object::Object;

const RECORD_BYTES: usize = 60;

pub(super) struct Directory {
    name: String,
    pub uuid: Uuid,
    /// The position of its key.
    pub position: u64,
    /// That of its parent's. The top directory has none.
    parent: Option<u64>,
    members: IndexMap<String, Member>,
}

struct Member {
    key: Key,
    /// Its number, if it is a directory.
    directory: Option<usize>,
}

impl Directory {
    pub fn label(&self) -> Label<'_> {
        Label {
            class: if self.parent.is_some() { "TDirectory" } else { "TFile" },
            name: &self.name,
            title: "",
        }
    }

    pub fn list(&mut self, name: &str, key: Key, directory: Option<usize>) {
        self.members.insert(name.to_owned(), Member { key, directory });
    }

    /// The bytes from the start of its key to its record.
    pub fn name_bytes(&self) -> u32 {
        (self.label().key_len() + self.preamble().len()) as u32
    }

    pub fn record_position(&self) -> u64 {
        self.position + u64::from(self.name_bytes())
    }

    pub fn record(&self, date: u32, list: &Key) -> Object {
        let mut record = Object::default();
        record.u16(1005).u32(date).u32(date).u32(list.stored_len).u32(self.name_bytes());
        record.u64(self.position).u64(self.parent.unwrap_or(0)).u64(list.position).uuid(self.uuid);
        record
    }

    /// The top directory repeats its name and title after its key.
    fn preamble(&self) -> Object {
        let mut preamble = Object::default();
        if self.parent.is_none() {
            preamble.string(&self.name).string("");
        }
        preamble
    }
}

impl<W: Write + Seek> RootWriter<W> {
    /// Gives the new directory's number.
    pub(super) fn start_directory(&mut self, name: &str, parent: Option<usize>) -> Result<usize> {
        let directory = Directory {
            name: name.to_owned(),
            uuid: Uuid::new_v4(),
            position: self.end,
            parent: parent.map(|parent| self.directories[parent].position),
            members: IndexMap::new(),
        };
        let contents = [&directory.preamble()[..], &[0; RECORD_BYTES]];
        let key = self.write_record(directory.label(), directory.parent.unwrap_or(0), None, &contents)?;
        let number = self.directories.len();
        self.directories.push(directory);
        if let Some(parent) = parent {
            self.directories[parent].list(name, key, Some(number));
        }
        Ok(number)
    }

    /// Makes the directories on the way to `path`. Gives the last of them, and a name that is free there.
    pub(super) fn place_for<'a>(&mut self, path: &'a str) -> Result<(usize, &'a str)> {
        let taken = |name| ErrorKind::Invalid.because(format!("the file has another object called {name}"));
        // ROOT takes what follows a semicolon for a cycle.
        if path.split('/').any(|name| name.is_empty() || name.contains([';', '\0'])) {
            return Err(
                ErrorKind::Unsupported.because("a name in a ROOT file is not empty, and has no semicolon")
            );
        }
        let (mut directory, mut rest) = (0, path);
        while let Some((name, inner)) = rest.split_once('/') {
            directory = match self.directories[directory].members.get(name) {
                Some(member) => member.directory.ok_or_else(|| taken(name))?,
                None => self.start_directory(name, Some(directory))?,
            };
            rest = inner;
        }
        if self.directories[directory].members.contains_key(rest) {
            Err(taken(rest))
        } else {
            Ok((directory, rest))
        }
    }

    pub(super) fn write_key_list(&mut self, directory: &Directory) -> Result<Key> {
        let mut list = Object::default();
        list.u32(directory.members.len() as u32);
        for member in directory.members.values() {
            list.bytes(&member.key.bytes);
        }
        self.write_record(directory.label(), directory.position, None, &[&list])
    }
}
