//! The example's jobs, and what only a rich model can show of thinning and pile-up.

mod chain;
mod folder;
mod pile_up;
mod thinning;
