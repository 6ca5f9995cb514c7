//! The trait of persistent classes, and their stored names.

use std::borrow::Cow;
use std::fmt;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::{Registry, Rounded};

/// One stored form of a transient type. The [crate's page](crate) has an example.
///
/// Once files have been written with a class, leave its fields alone and add a new version beside it. Each version
/// needs a [`register_class!`](crate::register_class). [The derive](derive@crate::Persistent) does all that for a class
/// that stores its fields as they are.
#[doc(alias = "RooEvtObj")]
pub trait Persistent: Serialize + DeserializeOwned + 'static {
    /// The type that analysis code sees. For a composite class it is a `Vec` of the objects.
    type Transient: 'static;

    /// The name and version stored in files. The Rust type may be renamed freely.
    const CLASS: ClassId;

    /// Whether [`fill_refs`](Self::fill_refs) and [`fill_pointers`](Self::fill_pointers) wait until all scribes of the
    /// stream have made their objects. With `false` they follow at once, and small objects convert faster.
    const HAS_SECOND_PASS: bool = true;

    /// Makes the persistent object.
    fn from_transient(transient: &Self::Transient, registry: &mut Registry) -> Self;

    /// Turns this object of an earlier event into what [`from_transient`](Self::from_transient) would make. A class
    /// with lists or strings can save allocating them, if its scribe keeps the objects.
    #[inline(always)]
    fn refill(&mut self, transient: &Self::Transient, registry: &mut Registry) {
        *self = Self::from_transient(transient, registry);
    }

    /// Makes the transient object.
    fn transient(&self, registry: &mut Registry) -> Self::Transient;

    /// Turns the transient object of an earlier event into what [`transient`](Self::transient) would make. It is to
    /// reading what [`refill`](Self::refill) is to writing.
    #[inline(always)]
    fn refill_transient(&self, transient: &mut Self::Transient, registry: &mut Registry) {
        *transient = self.transient(registry);
    }

    /// Sets references, once all persistent objects of the stream are made. The registry gives the same answers
    /// in [`from_transient`](Self::from_transient), so a class may set them there instead.
    #[allow(unused_variables)]
    #[inline]
    fn fill_refs(&mut self, transient: &Self::Transient, registry: &mut Registry) {}

    /// Sets pointers, once all transient objects of the stream are made. The registry gives the same answers in
    /// [`transient`](Self::transient), so a class may set them there instead.
    #[allow(unused_variables)]
    #[inline]
    fn fill_pointers(&self, transient: &mut Self::Transient, registry: &mut Registry) {}

    /// The fields that it [rounds](crate::round_f32), which files record.
    fn rounded() -> Rounded {
        Rounded::new()
    }
}

/// The name and version of a persistent class, shown as `TrackR_002`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct ClassId {
    /// The name that all versions share.
    pub name: Cow<'static, str>,
    /// The version.
    pub version: u32,
}

impl ClassId {
    /// Version `version` of the class `name`.
    pub const fn new(name: &'static str, version: u32) -> Self {
        Self { name: Cow::Borrowed(name), version }
    }
}

impl fmt::Display for ClassId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}_{:03}", self.name, self.version)
    }
}
