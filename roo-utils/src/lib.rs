//! Persistent classes, and the references between their objects.
//!
//! A *transient* type is what analysis code works with, and knows nothing of I/O. Each way of storing it is a
//! [`Persistent`] class with a name and a version. A transient object refers to another with a [`Ptr`], a persistent
//! one with a [`RooRef`], and the [`Registry`] turns each into the other.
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
mod origin;
mod persistent;
mod pointer;
mod registry;
mod stamp;

pub use class::Class;
pub use clones_vector::{ClonesVector, Reuse};
pub use converter::Converter;
/// For [`register_class!`].
pub use inventory;
pub use origin::{Origin, OriginId, Production};
pub use persistent::{ClassId, Persistent};
pub use pointer::{Pointers, Ptr, RooRef};
pub use registry::Registry;
pub use roo_arrays::{Error, ErrorKind, Result};
pub use stamp::EventStamp;
