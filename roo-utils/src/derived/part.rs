//! The trait of what a derived class can hold.

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::AS_PART;
use crate::{Registry, Rounded};

/// A type that a derived class can hold. [`#[derive(Persistent)]`](derive@crate::Persistent) implements it.
///
/// Numbers, `bool`, `char`, `String` and [`Ptr`](crate::Ptr) are parts, and so are lists, arrays, options, boxes,
/// tuples and maps of parts. `V` is always the version of the class that holds the value.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be stored here",
    note = "give it `#[derive(Persistent)]`"
)]
pub trait Part<const WAY: u8 = AS_PART>: Sized {
    /// What files hold.
    type Stored<const V: u32>: Serialize + DeserializeOwned + 'static;

    /// What holds for the type and for all that is in it.
    const SUMMARY: Summary = Summary::PLAIN;

    /// Makes the stored form.
    fn store<const V: u32>(&self, registry: &mut Registry) -> Self::Stored<V>;

    /// Like [`store`](Self::store), but over that of an earlier value, whose memory is used again.
    #[inline(always)]
    fn refill<const V: u32>(&self, stored: &mut Self::Stored<V>, registry: &mut Registry) {
        *stored = self.store(registry);
    }

    /// Makes the transient value.
    fn restore<const V: u32>(stored: &Self::Stored<V>, registry: &mut Registry) -> Self;

    /// Like [`restore`](Self::restore), but over an earlier value, whose memory is used again.
    #[inline(always)]
    fn restore_over<const V: u32>(&mut self, stored: &Self::Stored<V>, registry: &mut Registry) {
        *self = Self::restore(stored, registry);
    }

    /// Rounds every float to `bits` bits of mantissa.
    #[allow(unused_variables)]
    #[inline(always)]
    fn round<const V: u32>(stored: &mut Self::Stored<V>, bits: u32) {}

    /// Adds the fields that [`store`](Self::store) rounds, for a value that is the field `path`.
    #[allow(unused_variables)]
    fn list_rounded<const V: u32>(path: &str, rounded: &mut Rounded) {}
}

/// What a class needs to know of its parts as it is compiled.
#[derive(Clone, Copy)]
pub struct Summary {
    /// The version of the last change.
    pub newest: u32,
    /// The first version that can be written. Older ones need a value or a variant that no longer fits.
    pub oldest_written: u32,
    /// Whether there is anything to round.
    pub has_floats: bool,
}

impl Summary {
    /// Of a type that has never changed, and holds no float.
    pub const PLAIN: Self = Self { newest: 1, oldest_written: 1, has_floats: false };

    /// With what `other` says of a part.
    pub const fn and(self, other: Self) -> Self {
        const fn max(a: u32, b: u32) -> u32 {
            if a > b { a } else { b }
        }
        Self {
            newest: max(self.newest, other.newest),
            oldest_written: max(self.oldest_written, other.oldest_written),
            has_floats: self.has_floats || other.has_floats,
        }
    }

    /// With a change in `version`.
    pub const fn changed_in(self, version: u32) -> Self {
        self.and(Self { newest: version, ..Self::PLAIN })
    }

    /// With a change in `version`, after which the versions before it are only read.
    pub const fn written_from(self, version: u32) -> Self {
        self.and(Self { newest: version, oldest_written: version, has_floats: false })
    }
}

/// The path of the field `name` of the field `path`. Either may be empty.
pub fn join(path: &str, name: &str) -> String {
    if path.is_empty() || name.is_empty() { format!("{path}{name}") } else { format!("{path}.{name}") }
}

/// Stands where a stored form would lack a member that its version has.
#[cold]
pub fn absent() -> ! {
    unreachable!("a stored form has the members of its version")
}
