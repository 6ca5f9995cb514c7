//! A member of a stored form: one field, over the versions in which its name and type stay the same.
//!
//! A member that some versions lack is kept in an `Option`. The version is a constant, so no test of it is run.

use std::ops::RangeInclusive;

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Ident, Type};

/// The end of the versions of a member that is still stored.
pub const OPEN: u32 = u32::MAX;

pub struct Member {
    /// In files.
    pub name: String,
    pub span: Span,
    /// In the stored form.
    pub ident: Ident,
    pub ty: Type,
    /// Whether `ty` depends on a generic parameter, and so must be a part.
    pub is_generic: bool,
    pub versions: RangeInclusive<u32>,
    pub bits: Option<u32>,
    pub role: Role,
}

/// What a member is to the transient type. A number is that of a field.
#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    Field(usize),
    /// It has an earlier type of the field, and is only read.
    Retyped(usize),
    /// It is read and ignored.
    Dropped,
}

impl Member {
    /// The member's type as a `Part`, to call that trait's items on.
    pub fn part(&self) -> TokenStream {
        let (ty, way) = (&self.ty, self.way());
        if self.is_generic { quote!(<#ty as __roo::Part>) } else { quote!(<#ty as __roo::Part<#way>>) }
    }

    fn way(&self) -> Ident {
        format_ident!("__WAY_OF_{}", self.ident)
    }

    /// Finds the way in which the type is stored, and refuses it with one error if there is none.
    pub fn checks(&self) -> TokenStream {
        if self.is_generic {
            return TokenStream::new();
        }
        let (ty, way, part) = (&self.ty, self.way(), self.part());
        let unstorable = format!(
            "the type of `{}` cannot be stored: give it `#[derive(Persistent)]`, or `Serialize`, `Deserialize` and \
             `Clone`, or mark the field `#[roo(skip)]`",
            self.name
        );
        let no_floats = format!(
            "`bits` rounds floats, and finds none in `{}`: remove it, or give the type `#[derive(Persistent)]`",
            self.name
        );
        let has_bits = self.bits.is_some();
        let refusal = quote_spanned! {ty.span()=>
            const _: () = {
                ::core::assert!(#way != ::roo_utils::derived::NO_WAY, "{}", #unstorable);
                ::core::assert!(!#has_bits || #part::SUMMARY.has_floats, "{}", #no_floats);
            };
        };
        quote! {
            const #way: u8 = __roo::way(__roo::Probe::<#ty>::IS_PART, __roo::Probe::<#ty>::IS_SERDE);
            #refusal
        }
    }

    pub fn is_in_all_versions(&self) -> bool {
        self.versions == (1..=OPEN)
    }

    /// The first version in which nothing about it changes any more.
    pub fn newest(&self) -> u32 {
        if *self.versions.end() == OPEN { *self.versions.start() } else { self.versions.end() + 1 }
    }

    /// Whether the version `__V` has it.
    pub fn is_present(&self) -> TokenStream {
        let (first, last) = (self.versions.start(), self.versions.end());
        quote!(::core::matches!(__V, #first..=#last))
    }

    pub fn declaration(&self) -> TokenStream {
        let (ident, part) = (&self.ident, self.part());
        match self.is_in_all_versions() {
            true => quote!(#ident: #part::Stored<__V>),
            false => quote!(#ident: ::core::option::Option<#part::Stored<__V>>),
        }
    }

    /// The member's value, for which `value` is evaluated only if the version has it.
    pub fn initial(&self, value: TokenStream) -> TokenStream {
        let is_present = self.is_present();
        match self.is_in_all_versions() {
            true => value,
            false => {
                quote!(if #is_present { ::core::option::Option::Some(#value) } else { ::core::option::Option::None })
            }
        }
    }

    /// Runs `statements` if the version has the member, with `__value` borrowed from `record` by `borrow`.
    pub fn visit(&self, borrow: TokenStream, record: impl ToTokens, statements: TokenStream) -> TokenStream {
        let (ident, is_present) = (&self.ident, self.is_present());
        match self.is_in_all_versions() {
            true => quote!({ let __value = #borrow #record.#ident; #statements }),
            false => quote!(if #is_present {
                let ::core::option::Option::Some(__value) = #borrow #record.#ident else { __roo::absent() };
                #statements
            }),
        }
    }

    /// Rounds `__value`, if the member has `bits`.
    pub fn round(&self) -> Option<TokenStream> {
        let part = self.part();
        self.bits.map(|bits| quote!(#part::round::<__V>(__value, #bits);))
    }
}
