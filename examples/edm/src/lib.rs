//! A small experiment at the Z pole, in the shapes of EDM4hep. The scripts in `jobs/` run its chain.
//!
//! | Module | Step |
//! |---|---|
//! | [`model`] | The classes and their loaders |
//! | `generate` | Z bosons that decay to muons, over a spray of pions |
//! | `simulate` | Hits and clusters in a barrel `detector` |
//! | `pile_up` | Other collisions laid over them, and thinning |
//! | `reconstruct` | Tracks, and particles linked to the truth |
//! | `analyse` | The Z peak, and the momentum resolution |

mod analyse;
mod detector;
mod generate;
pub mod model;
mod pile_up;
mod reconstruct;
mod simulate;
mod species;

#[cfg(doctest)]
#[doc = include_str!("../../../docs/classes.md")]
struct ManualOfClasses;

#[cfg(doctest)]
#[doc = include_str!("../../../README.md")]
struct Readme;

#[cfg(doctest)]
#[doc = include_str!("../../../docs/modules.md")]
struct Modules;

#[cfg(doctest)]
#[doc = include_str!("../../../docs/scribes.md")]
struct Scribes;

#[cfg(doctest)]
#[doc = include_str!("../../../docs/tables.md")]
struct Tables;

#[cfg(doctest)]
#[doc = include_str!("../../../docs/babar.md")]
struct FromBabar;

#[cfg(doctest)]
#[doc = include_str!("../../../docs/recipes.md")]
struct Recipes;

#[cfg(doctest)]
#[doc = include_str!("../../../docs/thinning.md")]
struct ThinningAndPileUp;
