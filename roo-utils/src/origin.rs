//! The identity of a collection, which is what references name.

use std::any::TypeId;
use std::fmt;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::{Error, ErrorKind, Result};

/// The bits of an [`OriginId`] that depend on the name alone. The others are the production number.
const NAME_BITS: u32 = 16;

/// The key under which a collection was first put into an event, and a random number for that *production*.
///
/// A collection keeps its origin through every file it is copied to, whatever it is called there. One that is made
/// again gets a new origin, so old references never lead into it.
#[derive(Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(into = "Stored", try_from = "Stored")]
pub struct Origin {
    id: OriginId,
    name: Arc<str>,
}

#[derive(Serialize, Deserialize)]
struct Stored {
    name: String,
    production: u64,
}

impl Origin {
    /// The origin of a new production of `name`.
    pub fn new(name: &str) -> Self {
        Production::unique().origin::<()>(name)
    }

    /// The origin of `name` in a production that `digest` stands for, as where data has the same one at every reading.
    pub fn with_digest(name: &str, digest: u64) -> Self {
        Self::with_number(name, (digest >> NAME_BITS).max(1))
    }

    fn with_number(name: &str, production: u64) -> Self {
        Self { id: OriginId(production << NAME_BITS | hash(name) >> (64 - NAME_BITS)), name: name.into() }
    }

    /// The key that the collection was made under.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// What stands for this origin in a pointer.
    #[inline]
    pub fn id(&self) -> OriginId {
        self.id
    }
}

/// An [`Origin`] in one word, without its name. It is not stored.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct OriginId(pub(crate) u64);

impl OriginId {
    /// Always true of two productions of one name, and seldom of others.
    pub(crate) fn may_have_name_of(self, other: Self) -> bool {
        self.0 as u16 == other.0 as u16
    }
}

/// One making of collections, as by one job. All its events and threads give a collection the same [`Origin`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Production(u128);

impl Production {
    /// A production unlike any other.
    pub fn unique() -> Self {
        Self(uuid::Uuid::new_v4().as_u128())
    }

    /// The origin of the collection of `T` that is made under `key`.
    pub fn origin<T: 'static>(self, key: &str) -> Origin {
        // Number 0 is left to the null pointer.
        Origin::with_number(key, (hash((self.0, TypeId::of::<T>(), key)) >> NAME_BITS).max(1))
    }

    /// The origin of what is left of `whole` where it is thinned for `place`.
    pub fn thinned(self, whole: &Origin, place: &str) -> Origin {
        Origin::with_number(whole.name(), (hash((self.0, whole.id, place)) >> NAME_BITS).max(1))
    }
}

fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

impl TryFrom<Stored> for Origin {
    type Error = Error;

    fn try_from(Stored { name, production }: Stored) -> Result<Self> {
        if production == 0 || production.leading_zeros() < NAME_BITS {
            return Err(ErrorKind::Damaged.because(format!("{production} is no production number")));
        }
        Ok(Self::with_number(&name, production))
    }
}

impl From<Origin> for Stored {
    fn from(origin: Origin) -> Self {
        Self { name: origin.name().to_owned(), production: origin.id.0 >> NAME_BITS }
    }
}

impl fmt::Debug for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{:?}", self.name, self.id)
    }
}

impl fmt::Debug for OriginId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "@{:012x}", self.0 >> NAME_BITS)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Names were once kept in a table of the process, which one file could fill for good.
    #[test]
    fn any_number_of_names_can_be_read() {
        for production in 1..70_000 {
            let name = format!("key{production}");
            assert_eq!(Origin::try_from(Stored { name: name.clone(), production }).unwrap().name(), name);
        }
    }

    #[test]
    fn a_production_has_one_origin_for_each_type_and_key() {
        let production = Production::unique();
        let hits = production.origin::<u8>("hits");
        assert_eq!(std::thread::spawn(move || production.origin::<u8>("hits")).join().unwrap(), hits);
        let remade = Production::unique().origin::<u8>("hits");
        for other in [production.origin::<u8>("tracks"), production.origin::<u16>("hits"), remade] {
            assert_ne!(other.id(), hits.id());
        }
    }
}
