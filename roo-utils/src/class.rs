//! The classes linked into this program.

use std::any::{Any, TypeId, type_name};
use std::sync::OnceLock;

use roo_arrays::Type;

use crate::derived::{Family, Version};
use crate::{ClassId, ClonesVector, Converter, ErrorKind, Persistent, Result, Reuse, Rounded};

/// Makes a class known to every scribe of the program.
///
/// - `register_class!(TrackR001)` is for a hand-written [`Persistent`](trait@Persistent) class.
/// - `register_class!(Link<Track, Particle>, class = "TrackTruthR")` makes the classes of a [`Part`](crate::Part) that
///   cannot name its own, such as a generic type or a `Ptr`. It takes `version` as the derive does.
///
/// Rust links only the crates that a program names, so one that holds nothing but registrations needs
/// `use that_crate as _;`.
#[macro_export]
macro_rules! register_class {
    ($class:ty) => {
        $crate::inventory::submit! { $crate::Class::of::<$class>(option_env!("CARGO_PKG_NAME")) }
    };
    ($part:ty, $($options:tt)+) => {
        $crate::derived::register_versions!($part, $($options)+);
    };
}

const HOW_TO_LINK: &str = "a class needs `register_class!`, and the program `use its_crate as _;`";

/// A registered persistent class.
pub struct Class {
    id: fn() -> ClassId,
    /// The Cargo package that registers it.
    package: Option<&'static str>,
    /// Of two classes with one name, version and transient type, that of the lower rank counts. A hand-written class
    /// has rank 0, and a derived one the newest version of its struct.
    rank: u32,
    is_written: bool,
    has_second_pass: bool,
    persistent: TypeId,
    transient: TypeId,
    transient_name: fn() -> &'static str,
    schema: fn() -> Result<Type>,
    rounded: fn() -> Rounded,
    /// Gives a `Box<dyn Converter<Transient>>`.
    converter: fn(Reuse) -> Box<dyn Any>,
}

inventory::collect!(Class);

impl Class {
    /// The class `P`, as [`register_class!`] registers it for `package`.
    pub const fn of<P: Persistent>(package: Option<&'static str>) -> Self {
        Self {
            id: || P::CLASS,
            package,
            rank: 0,
            is_written: true,
            has_second_pass: P::HAS_SECOND_PASS,
            persistent: TypeId::of::<P>(),
            transient: TypeId::of::<P::Transient>(),
            transient_name: type_name::<P::Transient>,
            schema: Type::of::<P>,
            rounded: P::rounded,
            converter: |reuse| {
                Box::new(Box::new(ClonesVector::<P>::new(reuse)) as Box<dyn Converter<P::Transient>>)
            },
        }
    }

    /// Version `V` of `F`, as the derive registers it for `package`.
    pub const fn derived<F: Family, const V: u32>(package: Option<&'static str>) -> Self {
        Self {
            rank: F::NEWEST,
            is_written: Version::<F, V>::IS_WRITTEN,
            ..Self::of::<Version<F, V>>(package)
        }
    }

    pub(crate) fn of_package(package: &str) -> impl Iterator<Item = &'static Self> {
        all().iter().copied().filter(move |class| class.package == Some(package))
    }

    /// The class `id`, which must convert to `T`.
    pub fn find<T: 'static>(id: &ClassId) -> Result<&'static Self> {
        let (namesakes, others): (Vec<_>, Vec<_>) =
            all().iter().copied().partition(|class| class.id() == *id);
        let fitting: Vec<_> = namesakes.iter().filter(|class| class.converts::<T>()).collect();
        match (&fitting[..], namesakes.first()) {
            ([class], _) => Ok(class),
            ([], Some(class)) => {
                let (stored, wanted) = ((class.transient_name)(), type_name::<T>());
                Err(ErrorKind::Mismatch.because(format!("{id} holds a {stored}, but is read as a {wanted}")))
            }
            ([], None) => {
                let known = list(
                    others.into_iter().filter(|class| class.id().name == id.name || class.converts::<T>()),
                );
                Err(ErrorKind::NotFound
                    .because(format!("{id} is not linked in (known: {known}); {HOW_TO_LINK}")))
            }
            _ => Err(ErrorKind::Invalid.because(format!("two Rust types are registered as {id}"))),
        }
    }

    /// The class to write `T` with. `name` is needed only if `T` has classes of several names, and without `version`
    /// the newest is taken.
    pub fn choose<T: 'static>(name: Option<&str>, version: Option<u32>) -> Result<&'static Self> {
        let classes = || all().iter().copied().filter(|class| class.converts::<T>());
        let named: Vec<_> =
            classes().map(Self::id).filter(|id| name.is_none_or(|name| id.name == name)).collect();
        let (transient, known) = (type_name::<T>(), list(classes()));
        match named.last() {
            Some(newest) if named.iter().all(|id| id.name == newest.name) => {
                let id = ClassId { version: version.unwrap_or(newest.version), ..newest.clone() };
                let only_read = || {
                    ErrorKind::Unsupported
                        .because(format!("{id} can only be read, because {transient} has changed since"))
                };
                Some(Self::find::<T>(&id)?).filter(|class| class.is_written).ok_or_else(only_read)
            }
            Some(_) => {
                Err(ErrorKind::Invalid
                    .because(format!("{transient} has several classes ({known}); name one")))
            }
            None => {
                let class = name.map_or("no class".to_owned(), |name| format!("no class {name}"));
                Err(ErrorKind::NotFound
                    .because(format!("{class} for {transient} is linked in (known: {known}); {HOW_TO_LINK}")))
            }
        }
    }

    /// The stored name and version.
    pub fn id(&self) -> ClassId {
        (self.id)()
    }

    /// The type tree of the persistent objects.
    pub fn schema(&self) -> Result<Type> {
        (self.schema)()
    }

    /// The fields that it rounds.
    pub fn rounded(&self) -> Rounded {
        (self.rounded)()
    }

    /// Its [`Persistent::HAS_SECOND_PASS`].
    pub fn has_second_pass(&self) -> bool {
        self.has_second_pass
    }

    /// A converter for one branch.
    ///
    /// # Panics
    ///
    /// If `T` is not the type that this class was looked up for.
    pub fn converter<T: 'static>(&self, reuse: Reuse) -> Box<dyn Converter<T>> {
        *(self.converter)(reuse).downcast().expect("the class was looked up for this type")
    }

    /// Whether any class of the transient type `T` is linked in.
    pub fn exists_for<T: 'static>() -> bool {
        all().iter().any(|class| class.converts::<T>())
    }

    fn converts<T: 'static>(&self) -> bool {
        self.transient == TypeId::of::<T>()
    }
}

/// Sorted by name and version. A type that is registered twice counts once, and one that is outranked not at all.
fn all() -> &'static [&'static Class] {
    static ALL: OnceLock<Vec<&'static Class>> = OnceLock::new();
    ALL.get_or_init(|| {
        let mut classes: Vec<_> = inventory::iter::<Class>.into_iter().collect();
        classes.sort_by_key(|class| (class.id(), class.transient, class.rank, class.persistent));
        classes.dedup_by(|later, first| {
            let is_outranked =
                (later.id(), later.transient) == (first.id(), first.transient) && later.rank > first.rank;
            is_outranked || later.persistent == first.persistent
        });
        classes
    })
}

fn list<'a>(classes: impl Iterator<Item = &'a Class>) -> String {
    let ids: Vec<_> = classes.map(|class| class.id().to_string()).collect();
    if ids.is_empty() { "none".to_owned() } else { ids.join(", ") }
}
