//! Reads ROOT's TTree and RNTuple into the columns of `roo-arrays`, and its histograms, without ROOT.
//! It knows nothing of HDF5 or of jobs.
//!
//! ```
//! use root_reader::{Array, RootFile};
//!
//! let file = RootFile::open("tests/fixtures/leaves.root")?;
//! let tree = file.tree("flushed")?;
//! assert!(tree.unsupported().is_empty());
//!
//! let branch = tree.find("counted").expect("the tree has this branch");
//! assert_eq!(tree.branches()[branch].ty.to_string(), "[f32]");
//! assert_eq!(tree.branches()[branch].counter.as_deref(), Some("n"));
//!
//! for entries in tree.ranges(&[branch], 64 << 20) {
//!     let Array::List { offsets, items } = tree.read(branch, entries)? else { unreachable!() };
//!     let Array::Scalars(_, values) = *items else { unreachable!() };
//!     assert_eq!(values.as_slice::<f32>()[offsets[2] as usize..offsets[3] as usize], [2.5, 3.5]);
//! }
//! # Ok::<(), root_reader::Error>(())
//! ```
//!
//! # Types
//!
//! | In the file | [`Type`] |
//! |---|---|
//! | Numbers and enums | `Scalar`; `Float16_t` is `F32` and `Double32_t` is `F64`, rounded as ROOT rounds them |
//! | `std::string`, `TString`, `char*`, `/C` leaves | `String`, which need not be UTF-8 |
//! | Counted arrays, `std::vector`, `RVec`, sets, `TArrayF` and its kin, a split `TClonesArray` | `Seq` |
//! | `T[n]`, `std::array` | `Array`, one for each dimension |
//! | `std::bitset` | `Bool`s, lowest bit first: a `Seq` in a TTree, an `Array` in an RNTuple |
//! | Leaf lists, and objects whether split or not | `Struct`, with the members of base classes inline |
//! | Pairs and tuples | `Struct` of `first` and `second` in a TTree, of `_0`, `_1`, … in an RNTuple |
//! | Maps | `Seq` of pairs |
//! | `std::optional`, `std::unique_ptr`, a pointer member | `Option`; of `()` for a polymorphic one that is always null |
//! | `std::variant` | `Enum` of `_0`, `_1`, … and `None` |
//! | `TRef`, `TRefArray` | `Struct` with the `fUniqueID` of the targets, in `ref` or `refs` |
//! | A field that `root-writer` has marked with the type that it was given | That type |
//!
//! `TObject`'s own `fUniqueID` and `fBits` appear only where they have branches. A member that a derived class hides
//! is named after its own class, as `Hit_id`, and another name that repeats gets a suffix, as `x_2`.
//! [`Branch::renamings`] lists both.
//!
//! [`Tree::unsupported`] lists the rest: ROOT's polymorphic containers (`TList`, `TObjArray`, an unsplit
//! `TClonesArray`), polymorphic pointers to objects, recursive classes, RNTuple's streamer fields, and branches that
//! are longer than their tree. A file does not say which classes have a hand-written streamer, so
//! opening a tree decodes the first basket of each unsplit class, and lists those whose sizes or
//! versions differ from their description. It decodes all baskets that hold a polymorphic pointer, up to the first
//! that is not null.
//!
//! # Damaged files
//!
//! Every checksum is verified: those of zlib, LZMA and LZ4 blocks, and of RNTuple's anchor, envelopes
//! and pages. ROOT stores none for a TTree's zstd or uncompressed baskets, so there a changed value
//! goes unseen unless it breaks the structure. Input past the [`limits`] is refused.

mod buffers;
mod cache;
mod container;
mod contents;
mod cursor;
mod error;
mod file;
mod histogram;
pub mod limits;
mod names;
mod ranges;
mod rntuple;
mod streamer;
mod tree;
mod ttree;

pub use contents::{Branch, Extras, Friend, Unsupported};
pub use file::{Kind, ObjectKey, RootFile};
pub use roo_arrays::{Array, Error, ErrorKind, Type};
pub use tree::{Reading, Tree};
