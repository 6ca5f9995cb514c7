//! Events with no class: data sets, streams and blocks, and the work that needs no more than those.
//!
//! A file holds *streams*, and a stream holds *branches* with one entry per event. Each event has an *identity*, which
//! it keeps through every job, skim and merge. A [`DataSet`] is files read together, and yields [`Block`]s.
//! `docs/format.md` describes the bytes.
//!
//! ```
//! use roo_store::{DataSet, Merge, Output, Reading, Skim, merge, skim};
//! # use hdf5_back::{Array, Storage, Type};
//! # let folder = tempfile::tempdir()?;
//! # let [a, b, all, hard] = ["a.h5", "b.h5", "all.h5", "hard.h5"].map(|name| folder.path().join(name));
//! # for (path, energies) in [(&a, [10.0, 60.0]), (&b, [70.0, 20.0f32])] {
//! #     let mut file = roo_store::NewEventFile::create(path, &Default::default())?;
//! #     let mut stream = file.create_stream("Events")?;
//! #     let mut branch = stream.create_branch("energy", Type::of::<f32>()?, Storage::default(), None)?;
//! #     branch.set_origins(&roo_utils::Origin::new("energy"), &[]);
//! #     branch.writer().push_with(|array: &mut Array| array.push_all(&energies))?;
//! #     stream.add_entries(2, None);
//! #     stream.finish([branch])?;
//! #     file.seal(&Default::default())?.publish()?;
//! # }
//!
//! // `a` and `b` each hold two events, with the branch `energy`.
//! let reading = Reading::default();
//! merge([&a, &b], &reading, &Merge::default(), &Output::new(&all))?;
//!
//! let mut wanted = Skim::default();
//! wanted.selection.condition = Some("energy > 50".into());
//! assert_eq!(skim([&all], &reading, &wanted, &Output::new(&hard))?.selected, 2);
//!
//! // The skim's events are still those of `a` and `b`, so they would count twice here.
//! assert!(DataSet::open([&a, &hard], &reading).is_err());
//! # Ok::<(), roo_store::Error>(())
//! ```

mod array_file;
mod blocks;
mod branch;
mod collect;
mod data_set;
mod defined;
#[cfg(feature = "export")]
mod export;
mod file;
mod hist;
mod identity;
mod limits;
mod merge;
mod pairing;
mod parts;
mod pattern;
mod positions;
mod records;
mod root;
mod selection;
mod shards;
mod sink;
mod skim;
mod stamp;
mod stream;
mod tables;
mod targets;
mod thin;
mod verify;

pub use array_file::ArrayFile;
pub use blocks::{Block, BlockReader, BlockSize, Lost, Plan, Wanted};
pub use branch::{
    Branch, BranchBlock, BranchClass, BranchReader, BranchSource, EntrySource, NewBranch, Outline, Shape,
    Span, Values,
};
pub use collect::Collector;
pub use data_set::{Column, DataSet, Duplicates, FileOutline, Inputs, Progress, Reading, SyncKeys};
#[cfg(feature = "export")]
pub use export::{Export, export, export_results};
pub use file::{EventFile, NewEventFile};
pub use hdf5_back::{Compression, Error, ErrorKind, Options, Pool, Result};
pub use hist::{Binning, Filled, Hist, HistAxis, hist, totals};
pub use identity::{Birth, Identities, IdentityReader};
pub use merge::{Merge, merge};
pub use pairing::{Key, KeyReader, KeySource, Keys, PairBy, Pairing};
pub use parts::PartNames;
pub use pattern::Pattern;
pub use positions::Positions;
pub use records::{JobRecord, Records, RunTable};
pub use root::{ImportOptions, Listing, Omissions, Route, import};
pub use selection::{Selected, Selection};
pub use shards::{OutputPart, Shard, Shards};
pub use sink::{Output, StreamSink};
pub use skim::{Choice, Copied, Copier, Kept, Skim, Skimmed, skim};
pub use stamp::Stamp;
pub use stream::{Events, ForeignStream, NewStream, RunReader, Stream, StreamSource};
pub use tables::tables_of;
pub use thin::{Cut, Member, Move, Thinning, for_each_reference};
pub use verify::{Finding, FindingKind, verify};
