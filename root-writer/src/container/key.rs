//! The header in front of every record.

use roo_arrays::{ErrorKind, Result};

use super::MAX_RECORD_BYTES;
use super::object::Object;

/// The bytes of a key before its strings.
const NUMBER_BYTES: usize = 34;

/// What a key says of its record.
#[derive(Clone, Copy)]
pub(super) struct Label<'a> {
    pub class: &'a str,
    pub name: &'a str,
    pub title: &'a str,
}

#[derive(Clone)]
pub(super) struct Key {
    pub bytes: Object,
    pub position: u64,
    /// The bytes of the record, with this key.
    pub stored_len: u32,
}

impl Label<'_> {
    pub fn key_len(self) -> usize {
        NUMBER_BYTES + self.strings().len()
    }

    fn strings(self) -> Object {
        // The object has the whole title. ROOT lists only the start of it.
        let title = &self.title[..self.title.floor_char_boundary(1000)];
        let mut strings = Object::default();
        strings.string(self.class).string(self.name).string(title);
        strings
    }
}

impl Key {
    pub fn new(
        label: Label,
        date: u32,
        position: u64,
        directory: u64,
        stored: usize,
        unpacked: usize,
    ) -> Result<Self> {
        let too_long = |_| ErrorKind::Unsupported.because("the name is too long for a ROOT file");
        let key_len = i16::try_from(label.key_len()).map_err(too_long)? as u16;
        if stored.max(unpacked) > MAX_RECORD_BYTES {
            return Err(ErrorKind::Unsupported.because("an object in a ROOT file has at most 1 GiB"));
        }
        let stored_len = u32::from(key_len) + stored as u32;
        let (version, cycle) = (1004, 1);
        let mut bytes = Object::default();
        bytes.u32(stored_len).u16(version).u32(unpacked as u32).u32(date).u16(key_len).u16(cycle);
        bytes.u64(position).u64(directory).bytes(&label.strings());
        Ok(Self { bytes, position, stored_len })
    }

    pub fn contents_position(&self) -> u64 {
        self.position + self.bytes.len() as u64
    }
}
