//! The transient event, and the scribes that move its objects to and from files.
//!
//! A file holds *streams*, and a stream holds *branches* with one entry per event. A *scribe* converts one
//! collection of the [`Event`] to or from one branch, and the [`ConversionManager`] runs the scribes.
//!
//! ```
//! use roo_scribes::{ClonesScribe, ConversionManager, Event, EventFile, Options, Placement};
//! # use roo_utils::{ClassId, Persistent, Registry};
//! # #[derive(serde::Serialize, serde::Deserialize)]
//! # struct HitR001 { charge: f32 }
//! # impl Persistent for HitR001 {
//! #     type Transient = Hit;
//! #     const CLASS: ClassId = ClassId::new("HitR", 1);
//! #     fn from_transient(hit: &Hit, _: &mut Registry) -> Self { Self { charge: hit.charge } }
//! #     fn transient(&self, _: &mut Registry) -> Hit { Hit { charge: self.charge } }
//! # }
//! # roo_utils::register_class!(HitR001);
//! # let folder = tempfile::tempdir()?;
//! # let path = folder.path().join("raw.h5");
//!
//! struct Hit { charge: f32 } // with a persistent class, as `roo_utils` shows
//! let scribe = || ClonesScribe::<Hit>::new(Placement::new("Raw", "hits"));
//!
//! let (mut manager, mut event) = (ConversionManager::default(), Event::default());
//! manager.add_for_output(scribe());
//! let raw = manager.open_output("Raw", &path, &Options::default())?;
//! event.put_list("hits", [Hit { charge: 0.5 }])?;
//! manager.convert_to_persistent(raw, &event)?;
//! manager.close()?;
//!
//! let mut manager = ConversionManager::default();
//! manager.add_for_input(scribe());
//! manager.open_input(vec![EventFile::open(&path, &Options::default())?.stream("Raw")?])?;
//! manager.read_event(0, &mut event)?;
//! assert_eq!(event.list::<Hit>("hits")?[0].charge, 0.5);
//! # Ok::<(), roo_scribes::Error>(())
//! ```
//!
//! A job on several threads gives each an [`Input`] and a [`Splitter`] per stream, and has one [`OutputFiles`].
//! The [`store`] module reads and writes the same files with no class linked.

mod event;
mod input;
mod manager;
mod output;
mod overlay;
mod scribes;

mod warnings;

pub use event::{Event, ModuleKey, Random, Seed, Target};
pub use hdf5_back::{Compression, Error, ErrorKind, Options, Pool, Result};
pub use input::{Input, ScribeId, SharedBranches};
pub use manager::ConversionManager;
pub use output::{Batch, FileReport, OutputFiles, Splitter, StreamId, StreamReport, file_identity, thin};
pub use overlay::{Drawn, Overlaid, Overlay, Pile};
pub use roo_store::{self as store, EventFile};
pub use scribes::{
    BranchBatch, BranchInput, BranchOutput, ClonesScribe, ClonesVectorScribe, CompositeScribe, DefScribe,
    ListScribe, ListView, OpenKeys, Placement, Scribe, SyncScribe, Thin, View, ViewScribe,
};
pub use warnings::Warnings;
