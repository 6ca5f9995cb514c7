//! Scribes. Each knows which collection of the event belongs to which branch, and how to convert it.

mod placement;
mod reading;
mod span;
mod sync;
mod thinned;
mod view;
mod writing;

use std::marker::PhantomData;

use hdf5_back::{Array, Type};
pub use placement::{Placement, Thin};
pub(crate) use reading::find_class;
pub(crate) use reading::keep_at_most;
use roo_utils::{Reuse, TargetKind};
pub use sync::SyncScribe;
pub(crate) use thinned::ThinnedInput;
pub use view::{ListView, View, ViewScribe};

use crate::{Event, Result};
use roo_store::{Branch, BranchBlock, BranchClass, BranchReader, Keys, Shape};

/// What the conversion manager needs of a scribe.
///
/// A scribe that reads names only the transient type: the class and version stored with a branch pick the code that
/// reads it. The list scribes and the composite one read each other's branches.
#[doc(alias = "RooGenericScribe")]
pub trait Scribe {
    /// Where its objects are, in the event and in the file.
    fn placement(&self) -> &Placement;

    /// The type that it reads `branch` as.
    fn view(&self, branch: &Branch) -> Result<Type> {
        Ok(branch.ty().clone())
    }

    /// Prepares to read `branch` with `reader`, which gives that view. It is called for each input file, on each thread.
    fn open_input(&self, branch: Branch, reader: BranchReader) -> Result<Box<dyn BranchInput>>;

    /// Prepares to write its branch. It is called on each thread.
    fn open_output(&self) -> Result<Box<dyn BranchOutput>>;

    /// Whether it can write at all.
    fn writes(&self) -> bool {
        true
    }

    /// Whether it goes to every stream, to identify the event.
    fn is_sync(&self) -> bool {
        false
    }

    /// For a sync scribe: the way to keys of its transient objects, which compare across class versions.
    fn sync_keys(&self) -> Option<Box<OpenKeys>> {
        None
    }
}

/// Gives the keys of a sync branch, on any thread.
pub type OpenKeys = dyn Fn(Branch) -> Result<Box<dyn Keys>> + Send + Sync;

/// For a scribe that is chosen at run time.
impl Scribe for Box<dyn Scribe> {
    fn placement(&self) -> &Placement {
        (**self).placement()
    }

    fn view(&self, branch: &Branch) -> Result<Type> {
        (**self).view(branch)
    }

    fn open_input(&self, branch: Branch, reader: BranchReader) -> Result<Box<dyn BranchInput>> {
        (**self).open_input(branch, reader)
    }

    fn open_output(&self) -> Result<Box<dyn BranchOutput>> {
        (**self).open_output()
    }

    fn writes(&self) -> bool {
        (**self).writes()
    }

    fn is_sync(&self) -> bool {
        (**self).is_sync()
    }

    fn sync_keys(&self) -> Option<Box<OpenKeys>> {
        (**self).sync_keys()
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

/// A scribe at work on one new branch. For each event it takes three steps, in the order of their methods.
pub trait BranchOutput {
    /// The type of an entry, and the class.
    fn describe(&self) -> (Type, Option<BranchClass>);

    /// Makes the persistent objects, and says whether the event has the collection.
    #[doc(alias = "attemptTransient")]
    fn make_persistent(&mut self, event: &Event) -> Result<bool>;

    /// Sets their references.
    fn fill_refs(&mut self, event: &Event) -> Result<()>;

    /// Adds them as one entry, or adds an absent entry.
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

    /// About the bytes of the entries that wait to be [taken](Self::take).
    fn bytes(&self) -> usize;

    /// The entries since the last call. `room` is the array of an earlier batch, whose memory it may go on in.
    fn take(&mut self, room: Option<Array>) -> Result<BranchBatch>;
}

/// Entries of one branch, on their way from a scribe to the file.
pub struct BranchBatch {
    /// The values, and the spans with the batch's own numbers for their targets.
    pub block: BranchBlock,
    /// One for each of those numbers.
    pub targets: Vec<TargetKind>,
    /// What the first event that lacked the collection had in its place, for a warning about a wrong key.
    pub instead: Option<String>,
}

/// Entries whose references have their numbers already.
impl From<BranchBlock> for BranchBatch {
    fn from(block: BranchBlock) -> Self {
        Self { block, targets: Vec::new(), instead: None }
    }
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

            fn view(&self, branch: &Branch) -> Result<Type> {
                reading::find_class::<T>(branch, Shape::$shape).map(|_| branch.ty().clone())
            }

            fn open_input(&self, branch: Branch, reader: BranchReader) -> Result<Box<dyn BranchInput>> {
                Ok(Box::new(reading::ClassInput::<T>::open(&self.0.key, branch, reader, Shape::$shape, Reuse::$reuse)?))
            }

            fn open_output(&self) -> Result<Box<dyn BranchOutput>> {
                Ok(Box::new(writing::ClassOutput::<T>::open(&self.0, Shape::$shape, Reuse::$reuse)?))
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

    /// Converts a list of `T`, and keeps the objects themselves to refill them, which suits classes with lists or strings.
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
