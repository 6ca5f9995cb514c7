//! RNTuple's metadata: little-endian numbers in frames, and those in envelopes with a checksum.

use xxhash_rust::xxh3::xxh3_64;

#[derive(Clone, Copy)]
pub(super) enum Kind {
    Header = 1,
    Footer = 2,
    PageList = 3,
}

/// The contents of a frame or an envelope.
#[derive(Clone, Default)]
pub(super) struct Frames(Vec<u8>);

macro_rules! numbers {
    ($($number:ident)*) => {$(
        pub fn $number(&mut self, value: $number) -> &mut Self {
            self.bytes(&value.to_le_bytes())
        }
    )*};
}

impl Frames {
    /// An envelope with its checksum, which is also given apart.
    pub fn envelope(kind: Kind, payload: impl FnOnce(&mut Self) -> &mut Self) -> (Vec<u8>, u64) {
        let mut envelope = Self::default();
        let len = payload(envelope.u64(0)).0.len() as u64 + 8;
        envelope.0[..8].copy_from_slice(&(len << 16 | kind as u64).to_le_bytes());
        let checksum = xxh3_64(&envelope.0);
        envelope.u64(checksum);
        (envelope.0, checksum)
    }

    numbers!(u16 u32 u64);

    pub fn string(&mut self, text: &str) -> &mut Self {
        self.u32(text.len() as u32).bytes(text.as_bytes())
    }

    pub fn record(&mut self, payload: impl FnOnce(&mut Self) -> &mut Self) -> &mut Self {
        let start = self.0.len();
        let len = (payload(self.u64(0)).0.len() - start) as u64;
        self.0[start..][..8].copy_from_slice(&len.to_le_bytes());
        self
    }

    /// A negative size tells a list from a record.
    pub fn list(&mut self, list: &List) -> &mut Self {
        self.u64((12 + list.payload.0.len() as u64).wrapping_neg()).u32(list.len).bytes(&list.payload.0)
    }

    fn bytes(&mut self, bytes: &[u8]) -> &mut Self {
        self.0.extend_from_slice(bytes);
        self
    }
}

/// A list frame that grows.
#[derive(Clone, Default)]
pub(super) struct List {
    len: u32,
    payload: Frames,
}

impl List {
    pub fn len(&self) -> u32 {
        self.len
    }

    /// Counts an item, which the caller then writes.
    pub fn item(&mut self) -> &mut Frames {
        self.len += 1;
        &mut self.payload
    }

    /// For what the frame holds beside its items.
    pub fn after_items(&mut self) -> &mut Frames {
        &mut self.payload
    }
}
