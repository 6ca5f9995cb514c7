//! Objects as ROOT streams them: big-endian, and each class's members in a frame with its length and version.

use std::ops::Deref;

use uuid::Uuid;

/// Marks a frame's length.
const HAS_LENGTH: u32 = 1 << 30;

/// Comes before the name of a class.
const NEW_CLASS: u32 = u32::MAX;

/// The bytes of an object, or of a part of one.
#[derive(Clone, Default)]
pub(crate) struct Object(Vec<u8>);

macro_rules! numbers {
    ($($number:ident)*) => {$(
        pub fn $number(&mut self, value: $number) -> &mut Self {
            self.bytes(&value.to_be_bytes())
        }
    )*};
}

impl Object {
    numbers!(u8 u16 u32 u64 f32 f64);

    pub fn bytes(&mut self, bytes: &[u8]) -> &mut Self {
        self.0.extend_from_slice(bytes);
        self
    }

    /// A `TString`.
    pub fn string(&mut self, text: &str) -> &mut Self {
        match u8::try_from(text.len()) {
            Ok(short) if short < u8::MAX => self.u8(short),
            _ => self.u8(u8::MAX).u32(text.len() as u32),
        };
        self.bytes(text.as_bytes())
    }

    /// A `TUUID`.
    pub fn uuid(&mut self, uuid: Uuid) -> &mut Self {
        self.u16(1).bytes(uuid.as_bytes())
    }

    /// A `TArrayD`.
    pub fn doubles(&mut self, values: &[f64]) -> &mut Self {
        self.u32(values.len() as u32);
        values.iter().fold(self, |object, &value| object.f64(value))
    }

    /// The `members` of this `version` of a class.
    pub fn class(&mut self, version: u16, members: impl FnOnce(&mut Self) -> &mut Self) -> &mut Self {
        self.frame(|object| members(object.u16(version)))
    }

    /// A pointer to an `object` of `class`.
    pub fn pointer(&mut self, class: &str, object: impl FnOnce(&mut Self) -> &mut Self) -> &mut Self {
        self.frame(|out| object(out.u32(NEW_CLASS).bytes(class.as_bytes()).u8(0)))
    }

    pub fn null(&mut self) -> &mut Self {
        self.u32(0)
    }

    /// The base class `TObject`, with its `fUniqueID`.
    pub fn base_object(&mut self, id: u32) -> &mut Self {
        self.u16(1).u32(id).u32(0)
    }

    /// The base class `TNamed`.
    pub fn named(&mut self, name: &str, title: &str) -> &mut Self {
        self.class(1, |named| named.base_object(0).string(name).string(title))
    }

    /// A `TList`. `pointer` writes one of its `items`.
    pub fn list<T>(
        &mut self,
        items: impl IntoIterator<Item = T, IntoIter: ExactSizeIterator>,
        pointer: impl Fn(&mut Self, T) -> &mut Self,
    ) -> &mut Self {
        let items = items.into_iter();
        self.class(5, |list| {
            list.base_object(0).string("").u32(items.len() as u32);
            // Each item has an option for drawing it.
            items.fold(list, |list, item| pointer(list, item).string(""))
        })
    }

    fn frame(&mut self, contents: impl FnOnce(&mut Self) -> &mut Self) -> &mut Self {
        let start = self.u32(0).len();
        let len = (contents(self).len() - start) as u32;
        self.0[start - 4..start].copy_from_slice(&(len | HAS_LENGTH).to_be_bytes());
        self
    }
}

impl Deref for Object {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &self.0
    }
}
