//! The fields of a struct or of a variant, the struct that stores them, and the conversions between the two.

mod read;
pub mod serde;

use proc_macro2::TokenStream;
use quote::{format_ident, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Expr, Ident, Type};

use crate::member::{Member, OPEN, Role};
use crate::owner::{Form, Owner};

pub struct Record {
    /// Of the struct that stores it.
    pub name: Ident,
    /// The transient struct or variant, as in `Self::Pixel`.
    path: TokenStream,
    has_names: bool,
    fields: Vec<Field>,
    pub members: Vec<Member>,
}

/// A field of the transient type.
struct Field {
    member: syn::Member,
    ty: Type,
    default: Option<Expr>,
}

fn binding(field: usize) -> Ident {
    format_ident!("__field{field}")
}

impl Record {
    /// The struct that stores it.
    pub fn items(&self, owner: &Owner) -> TokenStream {
        let form = owner.form(&self.name);
        let Form { parameters, conditions, .. } = &form;
        let (name, owner) = (&self.name, &owner.ty);
        let checks = self.members.iter().map(Member::checks);
        let declarations = self.members.iter().map(Member::declaration);
        let serde = self.serde(&form);
        quote! {
            #(#checks)*
            pub struct #name<#parameters> #conditions {
                #(#declarations,)*
                owner: ::core::marker::PhantomData<fn() -> #owner>,
            }
            #serde
        }
    }

    /// Matches the transient value, and binds its fields for [`store`](Self::store) and [`refill`](Self::refill).
    pub fn pattern(&self) -> TokenStream {
        let path = &self.path;
        let members = self.fields.iter().map(|field| &field.member);
        let bindings = (0..self.fields.len()).map(binding);
        quote!(#path { #(#members: #bindings),* })
    }

    /// Makes the stored struct.
    pub fn store(&self) -> TokenStream {
        let initial = |member: &Member| {
            let Role::Field(field) = member.role else { return quote!(::core::option::Option::None) };
            let (part, field, round) = (member.part(), binding(field), member.round());
            member.initial(quote!({
                let mut __made = #part::store::<__V>(#field, __registry);
                let __value = &mut __made;
                #round
                __made
            }))
        };
        self.construct(self.members.iter().map(initial))
    }

    /// The stored struct with these values for its members.
    fn construct(&self, values: impl Iterator<Item = TokenStream>) -> TokenStream {
        let (name, idents) = (&self.name, self.members.iter().map(|member| &member.ident));
        quote!(#name { #(#idents: #values,)* owner: ::core::marker::PhantomData })
    }

    /// Overwrites `__stored`.
    pub fn refill(&self) -> TokenStream {
        let refill = |member: &Member| {
            let Role::Field(field) = member.role else { return None };
            let (part, field, round) = (member.part(), binding(field), member.round());
            let statements = quote!(#part::refill::<__V>(#field, __value, __registry); #round);
            Some(member.visit(quote!(&mut), quote!(__stored), statements))
        };
        self.members.iter().filter_map(refill).collect()
    }

    /// Makes the transient value of `__stored`.
    pub fn restore(&self) -> TokenStream {
        let path = &self.path;
        let members = self.fields.iter().map(|field| &field.member);
        let values = (0..self.fields.len()).map(|field| self.restore_field(field));
        quote!(#path { #(#members: #values),* })
    }

    /// Overwrites `self`, which is a struct, with the transient value of `__stored`.
    pub fn restore_over(&self) -> TokenStream {
        let overwrite = |at: usize| {
            let field = binding(at);
            match self.members.iter().find(|it| it.role == Role::Field(at) && it.is_in_all_versions()) {
                Some(member) => {
                    let part = member.part();
                    let statement = quote!(#part::restore_over::<__V>(#field, __value, __registry););
                    member.visit(quote!(&), quote!(__stored), statement)
                }
                None => {
                    let value = self.restore_field(at);
                    quote!(*#field = #value;)
                }
            }
        };
        let (pattern, statements) = (self.pattern(), (0..self.fields.len()).map(overwrite));
        quote!(let #pattern = self; #(#statements)*)
    }

    fn restore_field(&self, at: usize) -> TokenStream {
        let Field { ty, default, .. } = &self.fields[at];
        let eras = Vec::from_iter(
            self.members.iter().filter(|member| [Role::Field(at), Role::Retyped(at)].contains(&member.role)),
        );
        let otherwise = match default {
            _ if eras.iter().any(|member| member.versions.contains(&1)) => quote!(__roo::absent()),
            Some(default) => quote!(#default),
            None => quote_spanned!(ty.span()=> <#ty as ::core::default::Default>::default()),
        };
        eras.into_iter().fold(otherwise, |otherwise, member| {
            let (part, old) = (member.part(), &member.ty);
            let mut value = quote!(#part::restore::<__V>(__value, __registry));
            if member.role == Role::Retyped(at) {
                value = quote_spanned!(old.span()=> <#ty as ::core::convert::From<#old>>::from(#value));
            }
            let value = member.visit(quote!(&), quote!(__stored), value);
            if member.is_in_all_versions() { value } else { quote!(#value else { #otherwise }) }
        })
    }

    /// Rounds every float of `__stored` to `__bits`.
    pub fn round(&self) -> TokenStream {
        let round = |member: &Member| {
            let part = member.part();
            member.visit(quote!(&mut), quote!(__stored), quote!(#part::round::<__V>(__value, __bits);))
        };
        self.members.iter().map(round).collect()
    }

    /// Adds the fields that are rounded to `__rounded`, each under `__path`.
    pub fn list_rounded(&self) -> TokenStream {
        let is_transparent = !self.has_names && self.members.len() == 1;
        let list = |member: &Member| {
            let (part, is_present) = (member.part(), member.is_present());
            let name = if is_transparent { "" } else { &member.name };
            let own = member.bits.map(|bits| quote!(__rounded.insert(__path.clone(), #bits);));
            quote!(if #is_present {
                let __path = __roo::join(__path, #name);
                #own
                #part::list_rounded::<__V>(&__path, __rounded);
            })
        };
        self.members.iter().map(list).collect()
    }

    /// Calls on a `Summary` that add what the members change, and what their types hold.
    pub fn summary(&self) -> TokenStream {
        let add = |member: &Member| {
            let (part, newest) = (member.part(), member.newest());
            match member.role {
                Role::Field(_) if *member.versions.end() == OPEN => {
                    quote!(.changed_in(#newest).and(#part::SUMMARY))
                }
                Role::Field(_) => quote!(.changed_in(#newest)),
                Role::Retyped(_) | Role::Dropped => quote!(.written_from(#newest)),
            }
        };
        self.members.iter().map(add).collect()
    }
}

/// An expression that is `value(version)` in each version `__V`. It is the same from `newest` on.
pub fn by_version(newest: u32, value: impl Fn(u32) -> TokenStream) -> TokenStream {
    let (versions, values, last) = (1..newest, (1..newest).map(&value), value(newest));
    quote!(match __V { #(#versions => #values,)* _ => #last })
}
