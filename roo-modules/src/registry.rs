//! The modules linked into this program.

use std::rc::Rc;
use std::sync::Arc;

use roo_scribes::{Compression, Placement, Scribe};

use crate::parallel::OnOneThread;
use crate::{Loader, Module, Parallel, ParallelSource, Parameters, Result, ScribeLoader, Scribes, Source};

/// Makes a [`Parallel`] or a [`Module`] known to every job of the program, under its type's name: `register_module!(Type, "help")`.
///
/// Rust links only the crates that a program names, so one that holds nothing but registrations needs
/// `use that_crate as _;`.
#[macro_export]
macro_rules! register_module {
    ($module:ident, $help:expr) => {
        $crate::inventory::submit! { $crate::Registration::module::<$module, _>(stringify!($module), $help) }
    };
}

/// Makes a [`ParallelSource`] or a [`Source`] known, as [`register_module!`] does.
#[macro_export]
macro_rules! register_source {
    ($source:ident, $help:expr) => {
        $crate::inventory::submit! { $crate::Registration::source::<$source, _>(stringify!($source), $help) }
    };
}

/// Makes a loader known, as [`register_module!`] does.
///
/// - `register_loader!(TrackLoad: ClonesScribe<Track>, "AOD", "tracks")` is a whole loader: one scribe, its default
///   stream and branch, and the parameters of [`ScribeLoader`].
/// - `register_loader!(Type, "help")` is for a [`Loader`] of your own.
#[macro_export]
macro_rules! register_loader {
    ($name:ident: $scribe:ty, $stream:literal, $branch:literal) => {
        $crate::inventory::submit! {
            $crate::Registration::new(
                stringify!($name),
                concat!("Loads the branch ", $branch, " with a ", stringify!($scribe)),
                |parameters| $crate::Registration::scribe_loader(parameters, $stream, $branch, <$scribe>::new),
            )
        }
    };
    ($loader:ident, $help:expr) => {
        $crate::inventory::submit! { $crate::Registration::loader::<$loader>(stringify!($loader), $help) }
    };
}

/// A module, built with its parameters' values.
pub struct Built(pub(crate) Role);

/// The kinds of modules and sources. The compiler finds which one a type has.
pub struct Serial;
pub struct Concurrent;

/// A type that `register_module!` takes.
#[diagnostic::on_unimplemented(
    message = "`{Self}` implements neither `Parallel` nor `Module`",
    note = "a source is registered with `register_source!`, and a loader with `register_loader!`"
)]
pub trait AnyModule<Kind> {
    const IS_SERIAL: bool;
    fn build(parameters: &mut Parameters) -> Built;
}

impl<M: Module> AnyModule<Serial> for M {
    const IS_SERIAL: bool = true;
    fn build(parameters: &mut Parameters) -> Built {
        Built(Role::Module(Box::new(M::new(parameters))))
    }
}

impl<P: Parallel> AnyModule<Concurrent> for P {
    const IS_SERIAL: bool = false;
    fn build(parameters: &mut Parameters) -> Built {
        Built(Role::Module(Box::new(OnOneThread(P::new(parameters)))))
    }
}

/// A type that `register_source!` takes.
#[diagnostic::on_unimplemented(
    message = "`{Self}` implements neither `ParallelSource` nor `Source`",
    note = "a module is registered with `register_module!`"
)]
pub trait AnySource<Kind> {
    const IS_SERIAL: bool;
    fn build(parameters: &mut Parameters) -> Built;
}

impl<S: Source> AnySource<Serial> for S {
    const IS_SERIAL: bool = true;
    fn build(parameters: &mut Parameters) -> Built {
        Built(Role::Source(Box::new(S::new(parameters))))
    }
}

impl<P: ParallelSource> AnySource<Concurrent> for P {
    const IS_SERIAL: bool = false;
    fn build(parameters: &mut Parameters) -> Built {
        Built(Role::Source(Box::new(OnOneThread(P::new(parameters)))))
    }
}

pub(crate) enum Role {
    Module(Box<dyn Module>),
    Source(Box<dyn Source>),
    Loader(AddScribes),
    Input,
    CreateManager,
    Update,
    Output(Compression),
    /// In the plan: the engine has the module.
    AtWork,
}

type AddScribes = Box<dyn Fn(&mut Scribes) -> Result<()>>;

/// Makes a module.
#[derive(Clone)]
pub(crate) enum Build {
    Serial(Rc<dyn Fn(&mut Parameters) -> Built>),
    /// Any thread may make one.
    Parallel(SharedBuild),
}

pub(crate) type SharedBuild = Arc<dyn Fn(&mut Parameters) -> Built + Send + Sync>;

impl Build {
    pub(crate) fn run(&self, parameters: &mut Parameters) -> Role {
        match self {
            Self::Serial(build) => build(parameters).0,
            Self::Parallel(build) => build(parameters).0,
        }
    }
}

pub(crate) const INPUT: &str = "RooEventInput";
pub(crate) const OUTPUT: &str = "RooEventOutput";

/// What the `register_` macros submit.
pub struct Registration {
    pub(crate) name: &'static str,
    pub(crate) help: &'static str,
    build: fn(&mut Parameters) -> Built,
    is_serial: bool,
}

inventory::collect!(Registration);

#[allow(missing_docs)]
impl Registration {
    pub const fn new(name: &'static str, help: &'static str, build: fn(&mut Parameters) -> Built) -> Self {
        Self { name, help, build, is_serial: false }
    }

    pub const fn module<M: AnyModule<Kind>, Kind>(name: &'static str, help: &'static str) -> Self {
        Self { name, help, build: M::build, is_serial: M::IS_SERIAL }
    }

    pub const fn source<S: AnySource<Kind>, Kind>(name: &'static str, help: &'static str) -> Self {
        Self { name, help, build: S::build, is_serial: S::IS_SERIAL }
    }

    pub const fn loader<L: Loader>(name: &'static str, help: &'static str) -> Self {
        Self::new(name, help, |parameters| {
            let loader = L::new(parameters);
            Built(Role::Loader(Box::new(move |scribes| loader.add_scribes(scribes))))
        })
    }

    pub fn scribe_loader<S: Scribe + 'static>(
        parameters: &mut Parameters,
        stream: &str,
        branch: &str,
        scribe: fn(Placement) -> S,
    ) -> Built {
        let loader = ScribeLoader::new(parameters, Placement::new(stream, branch), scribe);
        Built(Role::Loader(Box::new(move |scribes| loader.add_scribes(scribes))))
    }

    pub(crate) fn build(&self) -> Build {
        if self.is_serial {
            Build::Serial(Rc::new(self.build))
        } else {
            Build::Parallel(Arc::new(self.build))
        }
    }

    /// The four I/O modules, and then all others by name.
    pub(crate) fn all() -> impl Iterator<Item = &'static Self> {
        static BUILT_IN: [Registration; 4] = [
            Registration::new(INPUT, "Finds the next event in the input collections", |_| Built(Role::Input)),
            Registration::new(
                "RooCreateCM",
                "Starts an event's conversions; comes before any loader",
                |_| Built(Role::CreateManager),
            ),
            Registration::new("RooEventUpdate", "Reads what the loaders before it have asked for", |_| {
                Built(Role::Update)
            }),
            Registration::new(OUTPUT, "Writes the streams whose paths have passed", |parameters| {
                Built(Role::Output(parameters.get(
                    "compression",
                    Compression::default(),
                    "How its files are compressed",
                )))
            }),
        ];
        let mut linked: Vec<_> = inventory::iter::<Self>.into_iter().collect();
        linked.sort_by_key(|registration| registration.name);
        BUILT_IN.iter().chain(linked)
    }
}
