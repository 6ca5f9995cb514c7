//! The macros behind `#[derive(Persistent)]`. Use them through `roo-utils`, which documents them.
//!
//! The derive gives a type one stored form, which is generic over the version, and implements `roo_utils::Part` with
//! it. A class is that form at one version. All that is the same for every type is in `roo_utils::derived`.

mod attributes;
mod class;
mod member;
mod owner;
mod part;
mod record;
mod variants;

use proc_macro::TokenStream;
use syn::{DeriveInput, Error, parse_macro_input};

/// Lets a struct or an enum be stored, and with `#[roo(class = "…")]` registers its persistent classes.
#[proc_macro_derive(Persistent, attributes(roo))]
pub fn derive_persistent(input: TokenStream) -> TokenStream {
    part::derive(&parse_macro_input!(input as DeriveInput)).unwrap_or_else(Error::into_compile_error).into()
}

/// Registers the classes of a type that can be stored: `Type, class = "Name", version = 2`.
#[proc_macro]
pub fn register_versions(input: TokenStream) -> TokenStream {
    parse_macro_input!(input as class::Class).register().into()
}
