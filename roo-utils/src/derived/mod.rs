//! What the code of [`#[derive(Persistent)]`](derive@crate::Persistent) is built on. A program names none of it.

mod containers;
mod family;
mod part;
mod probe;
mod records;
mod values;

pub use containers::Items;
pub use family::{Family, Version};
pub use part::{Part, Summary, absent, join};
pub use probe::{AS_PART, AS_SERDE, NO_WAY, Otherwise, Probe, way};
pub use records::{
    Record, Variants, deserialize_record, deserialize_record_over, deserialize_variant, next, next_over,
    serialize_record, unknown_variant,
};
pub use roo_derive::register_versions;
pub use serde;
