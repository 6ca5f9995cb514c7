//! ROOT's serialisation of C++ objects, driven by the class descriptions that each file carries.
//!
//! Metadata, read once, becomes a [`Graph`] of dynamic objects. For entries, a [`Compiler`] turns a
//! class into a [`Layout`], which a [`Decoder`] follows straight into columns.

mod classes;
mod compile;
mod decode;
mod descriptions;
mod enums;
mod frame;
mod graph;
mod layout;
mod number;
mod type_name;

pub(crate) use classes::{ClassInfo, Classes, Element};
pub(crate) use compile::Compiler;
pub(crate) use decode::Decoder;
pub(crate) use descriptions::{format_classes, read_classes};
pub(crate) use graph::{Graph, Object};
pub(crate) use layout::{Class, Count, Header, Layout, Member, Namer, Step};
pub(crate) use number::Number;
