//! Scribes. Each knows which collection of the event belongs to which branch, and how to convert it.

mod placement;
mod reading;
mod span;
mod sync;
mod view;
mod writing;

use std::marker::PhantomData;

pub use placement::Placement;
use roo_utils::Reuse;
pub use sync::SyncScribe;
pub use view::{ListView, View, ViewScribe};

use crate::{Event, Result};
use roo_store::{Branch, Keys, NewBranch, NewStream, Shape};

/// What the conversion manager needs of a scribe.
///
/// A scribe that reads names only the transient type: the class and version stored with a branch pick the code that
/// reads it. The list scribes and the composite one read each other's branches.
#[doc(alias = "RooGenericScribe")]
pub trait Scribe {
    /// Where its objects are, in the event and in the file.
    fn placement(&self) -> &Placement;

    /// Prepares to read `branch`. It is called for each input file.
    fn open_input(&self, branch: Branch) -> Result<Box<dyn BranchInput>>;

    /// Creates its branch in `stream`.
    fn open_output(&self, stream: &mut NewStream) -> Result<Box<dyn BranchOutput>>;

    /// Whether it can write at all.
    fn writes(&self) -> bool {
        true
    }

    /// Whether it goes to every stream, to identify the event.
    fn is_sync(&self) -> bool {
        false
    }

    /// For a sync scribe: keys of the transient objects in `branch`, which compare across class versions.
    #[allow(unused_variables)]
    fn sync_keys(&self, branch: Branch) -> Result<Box<dyn Keys>> {
        Err(crate::ErrorKind::Invalid.because("not a sync scribe"))
    }
}

/// For a scribe that is chosen at run time.
impl Scribe for Box<dyn Scribe> {
    fn placement(&self) -> &Placement {
        (**self).placement()
    }

    fn open_input(&self, branch: Branch) -> Result<Box<dyn BranchInput>> {
        (**self).open_input(branch)
    }

    fn open_output(&self, stream: &mut NewStream) -> Result<Box<dyn BranchOutput>> {
        (**self).open_output(stream)
    }

    fn writes(&self) -> bool {
        (**self).writes()
    }

    fn is_sync(&self) -> bool {
        (**self).is_sync()
    }

    fn sync_keys(&self, branch: Branch) -> Result<Box<dyn Keys>> {
        (**self).sync_keys(branch)
    }
}

/// A scribe at work on one stored branch.
pub trait BranchInput {
    /// Puts the objects of `entry` into the event, and says whether the entry is present.
    #[doc(alias = "attemptTransient")]
    fn make_transient(&mut self, entry: u64, event: &mut Event) -> Result<bool>;

    /// Sets the pointers of those objects. It is called only for an entry that is present.
    fn fill_pointers(&mut self, event: &mut Event) -> Result<()>;

    /// With `false`, [`fill_pointers`](Self::fill_pointers) may be left out. The answer never changes.
    fn has_second_pass(&self) -> bool {
        true
    }
}

/// A scribe at work on one new branch. For each event its methods are called in this order.
pub trait BranchOutput {
    /// Makes the persistent objects, and says whether the event has the collection.
    #[doc(alias = "attemptTransient")]
    fn make_persistent(&mut self, event: &Event) -> Result<bool>;

    /// Sets their references.
    fn fill_refs(&mut self, event: &Event) -> Result<()>;

    /// Adds them to the branch as one entry, or adds an absent entry.
    fn store(&mut self) -> Result<()>;

    /// With `false`, the three steps may be taken together, with no regard to other scribes. The answer never changes.
    fn has_second_pass(&self) -> bool {
        true
    }

    /// Takes the three steps together, and says whether the event has the collection.
    fn write(&mut self, event: &Event) -> Result<bool> {
        let is_present = self.make_persistent(event)?;
        self.fill_refs(event)?;
        self.store().map(|()| is_present)
    }

    /// Hands back the branch, with every entry.
    fn into_branch(self: Box<Self>) -> Result<NewBranch>;
}

macro_rules! scribes {
    ($($(#[$doc:meta])* $name:ident: $shape:ident, $reuse:ident;)*) => {$(
        $(#[$doc])*
        pub struct $name<T>(Placement, PhantomData<fn() -> T>);

        impl<T> $name<T> {
            /// A scribe for the objects at `placement`.
            pub fn new(placement: Placement) -> Self {
                Self(placement, PhantomData)
            }
        }

        impl<T: 'static> Scribe for $name<T> {
            fn placement(&self) -> &Placement {
                &self.0
            }

            fn open_input(&self, branch: Branch) -> Result<Box<dyn BranchInput>> {
                Ok(Box::new(reading::ClassInput::<T>::open(&self.0.key, branch, Shape::$shape, Reuse::$reuse)?))
            }

            fn open_output(&self, stream: &mut NewStream) -> Result<Box<dyn BranchOutput>> {
                Ok(Box::new(writing::ClassOutput::<T>::open(&self.0, stream, Shape::$shape, Reuse::$reuse)?))
            }
        }
    )*};
}

scribes! {
    /// Converts a single `T`.
    #[doc(alias = "RooDefScribe")]
    DefScribe: Single, Storage;

    /// Converts a list of `T`, and frees the persistent objects' memory after each event.
    #[doc(alias = "RooAListScribe")]
    ListScribe: List, Nothing;

    /// Converts a list of `T`, and keeps the room for the persistent objects from event to event. The usual choice.
    #[doc(alias = "RooAListClonesScribe")]
    ClonesScribe: List, Storage;

    /// Converts a list of `T`, and keeps the persistent objects themselves, which suits classes with lists or strings.
    #[doc(alias = "RooAListRCVScribe")]
    ClonesVectorScribe: List, Objects;

    /// Converts a list of `T` as one object of a class whose transient type is `Vec<T>`.
    ///
    /// The class may pack or reorder the objects, and must call [`register_this`](roo_utils::Registry::register_this)
    /// on each. The list comes back in its first order, so references to it hold.
    #[doc(alias = "RooCompositeScribe")]
    CompositeScribe: Composite, Storage;
}

/// The class of a branch at work: on the objects one by one, or on their list as a whole.
enum Conversion<T> {
    Objects(Box<dyn roo_utils::Converter<T>>),
    /// With the place in the list of each object in the composite; empty if none has moved.
    Composite(Box<dyn roo_utils::Converter<Vec<T>>>, Vec<u32>),
}

impl<T: 'static> Conversion<T> {
    fn new(class: &roo_utils::Class, shape: Shape, reuse: Reuse) -> Self {
        match shape {
            Shape::Single | Shape::List => Self::Objects(class.converter(reuse)),
            Shape::Composite => Self::Composite(class.converter(reuse), Vec::new()),
        }
    }
}

/// Whether `order` holds each of `0..len` once.
fn is_permutation(order: &[u32], len: usize) -> bool {
    let mut seen = vec![false; len];
    order.len() == len
        && order
            .iter()
            .all(|&place| seen.get_mut(place as usize).is_some_and(|seen| !std::mem::replace(seen, true)))
}
