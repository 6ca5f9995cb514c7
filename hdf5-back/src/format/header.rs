//! Object headers: runs of messages, in blocks. From version 2 on, each block ends with a checksum.

use std::ops::Range;

use super::RawFile;
use super::bytes::{Bytes, CHECKSUM_BYTES, damaged, has_checksum, unknown_version};
use crate::{ErrorKind, Result};

// The types of messages.
const NIL: u16 = 0;
pub(super) const DATASPACE: u16 = 1;
pub(super) const LINK_INFO: u16 = 2;
pub(super) const DATATYPE: u16 = 3;
pub(super) const LINK: u16 = 6;
pub(super) const LAYOUT: u16 = 8;
pub(super) const PIPELINE: u16 = 11;
pub(super) const ATTRIBUTE: u16 = 12;
pub(super) const SHARED_TABLE: u16 = 15;
const CONTINUATION: u16 = 16;
pub(super) const SYMBOL_TABLE: u16 = 17;
pub(super) const ATTRIBUTE_INFO: u16 = 21;
const LAST_KNOWN: u16 = 24;

// The flags of a message.
pub(super) const IS_SHARED: u8 = 2;
const MUST_BE_KNOWN: u8 = 0x80;

// The flags of a header. The two lowest size the first block's length.
const HAS_CREATION_ORDER: u8 = 4;
const HAS_ATTRIBUTE_LIMITS: u8 = 0x10;
const HAS_TIMES: u8 = 0x20;

/// Most first blocks are smaller, and so take one read.
const USUAL_BYTES: u64 = 1000;

/// They end blocks that lead in a circle. A table of the most columns has about 200 KiB, in 3,000 blocks at worst.
const MAX_BYTES: u64 = 64 << 20;
const MAX_BLOCKS: usize = 1 << 16;

pub(super) struct Header {
    /// All blocks, end to end.
    pub bytes: Vec<u8>,
    pub messages: Vec<Message>,
}

pub(super) struct Message {
    pub kind: u16,
    pub flags: u8,
    pub body: Range<usize>,
}

impl Header {
    pub fn read(file: &RawFile, address: u64) -> Result<Self> {
        let wrong = |cause: &str| damaged(format!("the object header at byte {address} {cause}"));
        let mut bytes = file.read_up_to(address, USUAL_BYTES)?;
        let (form, mut block) = first_block(file.bytes(&bytes))?.ok_or_else(|| wrong("is not there"))?;
        let checksum = if form.is_old { 0 } else { CHECKSUM_BYTES };
        match block.end as u64 + checksum {
            len if len > MAX_BYTES => return Err(wrong("is too large")),
            len if len > bytes.len() as u64 => file.read_into(address, len, &mut bytes)?,
            len => bytes.truncate(len as usize),
        }
        let (mut header, mut further, mut start) =
            (Self { bytes, messages: Vec::with_capacity(8) }, Vec::new(), 0);
        for _ in 0..MAX_BLOCKS {
            if !form.is_old && !has_checksum(&header.bytes[start..]) {
                return Err(wrong("has a wrong checksum"));
            }
            header.add_messages(file, form, block, &mut further)?;
            let Some((address, len)) = further.pop() else { return Ok(header) };
            start = header.bytes.len();
            if len > MAX_BYTES - start as u64 {
                break;
            }
            let signature: &[u8] = if form.is_old { b"" } else { b"OCHK" };
            header.bytes.extend(file.read(address, len)?);
            if len < 2 * checksum || !header.bytes[start..].starts_with(signature) {
                return Err(wrong("does not go on where it says"));
            }
            block = start + signature.len()..header.bytes.len() - checksum as usize;
        }
        Err(wrong("has no end"))
    }

    pub fn all(&self, kind: u16) -> impl Iterator<Item = &Message> {
        self.messages.iter().filter(move |message| message.kind == kind)
    }

    pub fn first(&self, kind: u16) -> Option<&Message> {
        self.all(kind).next()
    }

    pub fn body(&self, message: &Message) -> &[u8] {
        &self.bytes[message.body.clone()]
    }

    /// `further` gets the addresses and sizes of the blocks that this one leads to.
    fn add_messages(
        &mut self,
        file: &RawFile,
        form: Form,
        block: Range<usize>,
        further: &mut Vec<(u64, u64)>,
    ) -> Result<()> {
        let mut fields = file.bytes(&self.bytes[block.clone()]);
        // A gap too short for a message may end a block.
        while fields.rest.len() as u64 >= form.prefix_bytes {
            let mut prefix = fields.part(form.prefix_bytes)?;
            let kind = prefix.number(if form.is_old { 2 } else { 1 })? as u16;
            let (size, flags) = (prefix.number(2)?, prefix.byte()?);
            let start = block.end - fields.rest.len();
            let mut body = fields.part(size)?;
            match kind {
                NIL => {}
                CONTINUATION => further.push((body.address()?, body.length()?)),
                _ if kind > LAST_KNOWN && flags & MUST_BE_KNOWN != 0 => {
                    return Err(ErrorKind::Unsupported.because(format!("HDF5's message {kind} is not known")));
                }
                _ => self.messages.push(Message { kind, flags, body: start..start + size as usize }),
            }
        }
        Ok(())
    }
}

#[derive(Clone, Copy)]
struct Form {
    is_old: bool,
    /// Before the body of each message.
    prefix_bytes: u64,
}

/// The form of the header that starts with `fields`, and where the messages of its first block are.
fn first_block(mut fields: Bytes) -> Result<Option<(Form, Range<usize>)>> {
    let all = fields.rest.len();
    let (form, size) = match fields.take(4)? {
        b"OHDR" => {
            let (version, flags) = (fields.byte()?, fields.byte()?);
            if version != 2 {
                return Err(unknown_version("an object header", version));
            }
            let bytes_if = |flag: u8, bytes| if flags & flag == 0 { 0 } else { bytes };
            fields.skip(bytes_if(HAS_TIMES, 16) + bytes_if(HAS_ATTRIBUTE_LIMITS, 4))?;
            let form = Form { is_old: false, prefix_bytes: 4 + bytes_if(HAS_CREATION_ORDER, 2) };
            (form, fields.number(1 << (flags & 3))?)
        }
        // The version and the number of messages. That of links follows, and padding ends it.
        [1, 0, ..] => {
            fields.skip(4)?;
            (Form { is_old: true, prefix_bytes: 8 }, fields.part(8)?.number(4)?)
        }
        _ => return Ok(None),
    };
    let start = all - fields.rest.len();
    Ok(Some((form, start..start + size.min(MAX_BYTES) as usize)))
}
