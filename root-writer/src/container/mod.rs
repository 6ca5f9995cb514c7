//! The ROOT file: a header, then records that each begin with a key. Directories list the keys of their objects.
//!
//! Every position has 64 bits, so a file that passes 4 GB is written like any other.

mod directory;
mod key;
pub(crate) mod object;
mod streamer_info;

use std::io::{BufWriter, Seek, SeekFrom, Write};

use chrono::{Datelike, Timelike, Utc};
use directory::Directory;
use key::{Key, Label};
use object::Object;
use roo_arrays::{ErrorKind, Result};

use crate::Compression;

/// Where the first record is. It is the top directory's.
const BEGIN: u64 = 100;

/// ROOT 6.34, the first with version 1 of RNTuple. The million says that positions have 64 bits.
const VERSION: u32 = 1_063_400;

/// The most bytes in a record, and so in an RNTuple's blob.
pub(crate) const MAX_RECORD_BYTES: usize = 1 << 30;

/// A ROOT file being written. The [crate's page](crate) has an example.
///
/// It is no ROOT file until [`finish`](Self::finish) has succeeded, which it cannot after a failed write.
pub struct RootWriter<W: Write + Seek> {
    out: BufWriter<W>,
    end: u64,
    has_failed: bool,
    compression: Compression,
    /// As ROOT's `TDatime`.
    date: u32,
    /// The top one is first.
    directories: Vec<Directory>,
}

impl<W: Write + Seek> RootWriter<W> {
    /// Starts a file in `out`, which is empty. ROOT shows `name` where it lists the file.
    pub fn new(out: W, name: &str, compression: Compression) -> Result<Self> {
        let now = Utc::now();
        let day = (now.year() as u32).saturating_sub(1995) << 9 | now.month() << 5 | now.day();
        let date = day << 17 | now.hour() << 12 | now.minute() << 6 | now.second();
        let out = BufWriter::with_capacity(1 << 18, out);
        let mut file = Self { out, end: 0, has_failed: false, compression, date, directories: Vec::new() };
        file.write(&[0; BEGIN as usize])?;
        file.start_directory(name, None)?;
        Ok(file)
    }

    /// The compression that it was started with.
    pub fn compression(&self) -> Compression {
        self.compression
    }

    /// Writes the lists of objects and the header, and gives back the output.
    pub fn finish(mut self) -> Result<W> {
        let label = Label { class: "TList", name: "StreamerInfo", title: "Doubly linked list" };
        let descriptions = self.write_object(label, BEGIN, streamer_info::list())?;
        let directories = std::mem::take(&mut self.directories);
        let lists: Vec<_> = directories.iter().map(|it| self.write_key_list(it)).collect::<Result<_>>()?;
        let top = &directories[0];
        let free = self.write_free_segments(top)?;

        let mut header = Object::default();
        header.bytes(b"root").u32(VERSION).u32(BEGIN as u32).u64(self.end);
        header.u64(free.position).u32(free.stored_len).u32(1).u32(top.name_bytes());
        header.u8(8).u32(self.compression.setting()).u64(descriptions.position).u32(descriptions.stored_len);
        header.uuid(top.uuid);
        for (directory, list) in directories.iter().zip(&lists) {
            self.overwrite(directory.record_position(), &directory.record(self.date, list))?;
        }
        self.overwrite(0, &header)?;
        Ok(self.out.into_inner().map_err(|error| error.into_error())?)
    }

    /// Writes a record that no directory lists, and gives the position of its contents.
    pub(crate) fn write_blob(&mut self, parts: &[&[u8]]) -> Result<u64> {
        let label = Label { class: "RBlob", name: "", title: "" };
        Ok(self.write_record(label, BEGIN, None, parts)?.contents_position())
    }

    /// Writes an object that its directory lists. `path` is the directories and its name, joined by `/`.
    pub(crate) fn add_object(&mut self, path: &str, class: &str, title: &str, object: Object) -> Result<()> {
        let (directory, name) = self.place_for(path)?;
        let key =
            self.write_object(Label { class, name, title }, self.directories[directory].position, object)?;
        self.directories[directory].list(name, key, None);
        Ok(())
    }

    fn write_object(&mut self, label: Label, directory: u64, object: Object) -> Result<Key> {
        let stored = self.compression.pack(&object, 1)?;
        self.write_record(label, directory, Some(object.len()), &[&stored])
    }

    /// `unpacked` is the length of `parts` before compression.
    fn write_record(
        &mut self,
        label: Label,
        directory: u64,
        unpacked: Option<usize>,
        parts: &[&[u8]],
    ) -> Result<Key> {
        let stored = parts.iter().map(|part| part.len()).sum();
        let key = Key::new(label, self.date, self.end, directory, stored, unpacked.unwrap_or(stored))?;
        self.write(&key.bytes)?;
        parts.iter().try_for_each(|part| self.write(part))?;
        Ok(key)
    }

    /// ROOT adds to a file in the one segment that this lists: from its end to a round number far beyond.
    fn write_free_segments(&mut self, top: &Directory) -> Result<Key> {
        const STEP: u64 = 1_000_000_000;
        let segment = |first: u64| {
            let mut segment = Object::default();
            segment.u16(1001).u64(first).u64((first / STEP + 2) * STEP);
            segment
        };
        let end = self.end + (top.label().key_len() + segment(0).len()) as u64;
        self.write_record(top.label(), BEGIN, None, &[&segment(end)])
    }

    fn write(&mut self, bytes: &[u8]) -> Result<()> {
        if std::mem::replace(&mut self.has_failed, true) {
            return Err(ErrorKind::Io.because("an earlier write has failed"));
        }
        self.out.write_all(bytes)?;
        self.end += bytes.len() as u64;
        self.has_failed = false;
        Ok(())
    }

    fn overwrite(&mut self, position: u64, bytes: &[u8]) -> Result<()> {
        self.out.seek(SeekFrom::Start(position))?;
        Ok(self.out.write_all(bytes)?)
    }
}
