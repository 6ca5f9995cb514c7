//! Persistent classes, and the references between their objects.
//!
//! A *transient* type is what analysis code works with, and knows nothing of I/O. Each way of storing it is a
//! [`Persistent`](trait@Persistent) class with a name and a version. A transient object refers to another with a [`Ptr`], a persistent
//! one with a [`RooRef`], and the [`Registry`] turns each into the other.
//!
//! [`#[derive(Persistent)]`](derive@Persistent) makes and registers the classes of a transient type:
//!
//! ```
//! use roo_utils::{Persistent, Ptr};
//!
//! #[derive(Persistent)]
//! #[roo(class = "ParticleR")]
//! struct Particle { energy: f32, mother: Ptr<Particle> }
//! ```
//!
//! A class that converts its values is written by hand. This one stores the same:
//!
//! ```
//! use roo_utils::{Class, ClassId, Persistent, Ptr, Registry, RooRef, register_class};
//!
//! struct Particle { energy: f32, mother: Ptr<Particle> }
//!
//! #[derive(serde::Serialize, serde::Deserialize)]
//! struct ParticleR001 { energy: f32, mother: RooRef }
//!
//! impl Persistent for ParticleR001 {
//!     type Transient = Particle;
//!     const CLASS: ClassId = ClassId::new("ParticleR", 1);
//!
//!     fn from_transient(particle: &Particle, registry: &mut Registry) -> Self {
//!         Self { energy: particle.energy, mother: registry.reference(particle.mother) }
//!     }
//!
//!     fn transient(&self, registry: &mut Registry) -> Particle {
//!         Particle { energy: self.energy, mother: registry.pointer(self.mother) }
//!     }
//! }
//! register_class!(ParticleR001);
//!
//! assert_eq!(Class::choose::<Particle>(None, None)?.id().to_string(), "ParticleR_001");
//! # Ok::<(), roo_utils::Error>(())
//! ```
//!
//! Only those who write an event or a scribe need the rest: a [`Class`] gives a [`Converter`] for whole lists, and
//! [`Origin`] and [`EventStamp`] say which collection of which event a pointer leads into.

mod class;
mod clones_vector;
mod converter;
pub mod derived;
mod origin;
mod persistent;
mod pointer;
mod registry;
mod rounding;
mod schemas;
mod stamp;

pub use class::Class;
pub use clones_vector::{ClonesVector, Reuse};
pub use converter::Converter;
pub use derived::Part;
/// For [`register_class!`].
pub use inventory;
pub use origin::{Origin, OriginId, Production};
pub use persistent::{ClassId, Persistent};
pub use pointer::{Pointers, Ptr, RooRef};
pub use registry::{Registry, TargetKind};
pub use roo_arrays::{Error, ErrorKind, Result};
/// ```
/// use roo_utils::{Class, Persistent, Ptr};
///
/// #[derive(Persistent)]
/// #[roo(class = "TrackR", version = 3)] // registers TrackR_001, TrackR_002 and TrackR_003
/// #[roo(dropped(quality: u8, until = 1, before = chi2))]
/// struct Track {
///     states: Vec<State>,
///     seed: Option<Ptr<Track>>,
///     #[roo(bits = 12)]
///     chi2: f32,
///     #[roo(since = 2)]
///     time: Option<f32>,
///     #[roo(was(n_hits: u8, until = 2))]
///     hits: u32,
///     #[roo(skip)]
///     cache: std::cell::OnceCell<f64>,
/// }
///
/// #[derive(Persistent)] // with no class: a part of other classes
/// struct State { covariance: [f32; 36] }
///
/// let newest = Class::choose::<Track>(None, None)?;
/// assert_eq!(
///     newest.schema()?.to_string(),
///     "{states: [{covariance: [f32; 36]}], seed: option<ref>, chi2: f32, time: option<f32>, hits: u32}"
/// );
/// # Ok::<(), roo_utils::Error>(())
/// ```
///
/// A field is a [`Part`], or else any type with `Serialize`, `Deserialize` and `Clone`.
///
/// | On | `#[roo(…)]` | Meaning |
/// |---|---|---|
/// | a type | `class = "Name"`, `version = N` | Registers the versions from 1 to N, by default 1 |
/// | | `into = Type` | These versions are read as `Type`, through `From` |
/// | a struct or variant | `dropped(name: Type, until = N)` | A field of the versions up to N. It stood last, or `before = field`. It takes `since` and `bits` too |
/// | a field or variant | `since = N` | Added in version N |
/// | a field | `was(name, until = N)` | Its name up to version N. It takes `bits` too |
/// | | `was(name: Type, until = N)` | Its name and type up to version N, converted through `From` |
/// | | `skip` | Not stored |
/// | | `default = EXPR` | Its value where it is not stored, in place of `Default::default()` |
/// | | `bits = N` | Its floats are [rounded](round_f32) to N bits of mantissa |
pub use roo_derive::Persistent;
pub use rounding::{Rounded, round_f32, round_f64};
pub use schemas::check_schemas;
pub use stamp::EventStamp;
