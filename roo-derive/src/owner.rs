//! The type that the derive is on, and the generics of the items made for it.

use proc_macro2::{Group, TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::{DeriveInput, Error, GenericParam, Generics, Ident, Result, Type, parse_quote};

pub struct Owner {
    /// With its parameters, as in `Link<A, B>`.
    pub ty: Type,
    pub generics: Generics,
}

impl Owner {
    pub fn new(input: &DeriveInput) -> Result<Self> {
        if let Some(lifetime) = input.generics.lifetimes().next() {
            return Err(Error::new_spanned(
                lifetime,
                "a stored type cannot borrow; refer to objects with a `Ptr`",
            ));
        }
        let mut generics = input.generics.clone();
        for parameter in &mut generics.params {
            // The version comes after these, and a default may only come last.
            match parameter {
                GenericParam::Type(parameter) => {
                    parameter.default = None;
                    parameter.bounds.push(parse_quote!('static));
                }
                GenericParam::Const(parameter) => parameter.default = None,
                GenericParam::Lifetime(_) => {}
            }
        }
        let name = &input.ident;
        let (_, arguments, _) = generics.split_for_impl();
        Ok(Self { ty: parse_quote!(#name #arguments), generics })
    }

    /// `ty` with `Self` spelled out, so that it means the same in other items.
    pub fn spell_out(&self, ty: &Type) -> Result<Type> {
        syn::parse2(replace_self(ty.to_token_stream(), &self.ty))
    }

    /// Whether `ty` depends on a generic parameter.
    pub fn is_generic(&self, ty: &Type) -> bool {
        let types = self.generics.type_params().map(|parameter| &parameter.ident);
        let constants = self.generics.const_params().map(|parameter| &parameter.ident);
        types.chain(constants).any(|parameter| mentions(ty.to_token_stream(), parameter))
    }

    /// Makes it a condition of every item that `ty` is a part.
    pub fn require_part(&mut self, ty: &Type) {
        self.generics.make_where_clause().predicates.push(parse_quote!(#ty: ::roo_utils::Part));
    }

    /// The stored form called `name`.
    pub fn form(&self, name: &Ident) -> Form {
        let mut generics = self.generics.clone();
        generics.params.push(parse_quote!(const __V: u32));
        let (_, arguments, conditions) = generics.split_for_impl();
        Form {
            parameters: generics.params.to_token_stream(),
            ty: quote!(#name #arguments),
            conditions: conditions.to_token_stream(),
        }
    }
}

/// A type that has the owner's parameters and the version `__V`, in the pieces that its items need.
pub struct Form {
    pub parameters: TokenStream,
    pub ty: TokenStream,
    pub conditions: TokenStream,
}

fn replace_self(tokens: TokenStream, owner: &Type) -> TokenStream {
    let replace = |token| match token {
        TokenTree::Ident(word) if word == "Self" => owner.to_token_stream(),
        TokenTree::Group(group) => {
            let mut replaced = Group::new(group.delimiter(), replace_self(group.stream(), owner));
            replaced.set_span(group.span());
            replaced.into_token_stream()
        }
        other => other.into(),
    };
    tokens.into_iter().map(replace).collect()
}

fn mentions(tokens: TokenStream, name: &Ident) -> bool {
    tokens.into_iter().any(|token| match token {
        TokenTree::Ident(word) => word == *name,
        TokenTree::Group(group) => mentions(group.stream(), name),
        _ => false,
    })
}
