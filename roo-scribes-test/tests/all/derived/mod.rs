//! Classes made by `#[derive(Persistent)]`.

mod fields;
mod schemas;
mod versions;
