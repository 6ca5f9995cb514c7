//! The variants of an enum, and the enum that stores them. Each variant of that holds one record.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::ext::IdentExt;
use syn::{DataEnum, Error, Result};

use crate::attributes::OnVariant;
use crate::owner::{Form, Owner};
use crate::part::Bodies;
use crate::record::{Record, by_version, serde};

pub struct Variants(Vec<Variant>);

struct Variant {
    name: String,
    since: u32,
    record: Record,
}

impl Variants {
    pub fn read(owner: &mut Owner, data: &DataEnum) -> Result<Self> {
        let mut variants = Vec::new();
        for (number, variant) in data.variants.iter().enumerate() {
            let OnVariant { since, dropped } = OnVariant::read(&variant.attrs)?;
            let ident = &variant.ident;
            let record = Record::read(owner, number, quote!(Self::#ident), &variant.fields, &dropped)?;
            variants.push(Variant { name: ident.unraw().to_string(), since: since.unwrap_or(1), record });
        }
        if variants.is_empty() {
            return Err(Error::new(data.enum_token.span, "an enum needs a variant to be stored"));
        }
        Ok(Self(variants))
    }

    pub fn bodies(&self, owner: &Owner) -> Bodies {
        let each =
            |make: fn(&Record) -> TokenStream| Vec::from_iter(self.0.iter().map(|it| make(&it.record)));
        let (patterns, stores, refills) = (each(Record::pattern), each(Record::store), each(Record::refill));
        let (restores, rounds, lists) =
            (each(Record::restore), each(Record::round), each(Record::list_rounded));
        let summaries = each(Record::summary);
        let records = Vec::from_iter(self.0.iter().map(|variant| &variant.record.name));
        let names = self.0.iter().map(|variant| &variant.name);
        let sinces = self.0.iter().map(|variant| variant.since);
        let (form, newest) = (owner.form(&format_ident!("__Stored")), self.newest());
        Bodies {
            items: self.items(owner, &form),
            stored: form.ty,
            // An older version has no place for a newer variant.
            summary: quote!(.written_from(#newest) #(#summaries)*),
            store: quote!(match self { #(#patterns => __Stored::#records(#stores),)* }),
            refill: quote!(match (self, __stored) {
                #((#patterns, __Stored::#records(__stored)) => { #refills })*
                (_, __stored) => *__stored = <Self as __roo::Part>::store::<__V>(self, __registry),
            }),
            restore: quote!(match __stored { #(__Stored::#records(__stored) => #restores,)* }),
            restore_over: quote!(*self = <Self as __roo::Part>::restore::<__V>(__stored, __registry)),
            round: quote!(match __stored { #(__Stored::#records(__stored) => { #rounds })* }),
            list_rounded: quote!(#(if __V >= #sinces { let __path = &__roo::join(__path, #names); #lists })*),
        }
    }

    fn newest(&self) -> u32 {
        self.0.iter().map(|variant| variant.since).max().unwrap_or(1)
    }

    fn items(&self, owner: &Owner, form: &Form) -> TokenStream {
        let Form { parameters, ty, conditions } = form;
        let items = self.0.iter().map(|variant| variant.record.items(owner));
        let records = Vec::from_iter(self.0.iter().map(|variant| &variant.record.name));
        let types = records.iter().map(|name| owner.form(name).ty);
        let names = self.0.iter().map(|variant| &variant.name);
        let sinces = self.0.iter().map(|variant| variant.since);
        // Each version numbers the variants that it has.
        let tags = Vec::from_iter((0..self.0.len()).map(|at| {
            by_version(self.newest(), |version| {
                let tag = self.0[..at].iter().filter(|variant| variant.since <= version).count() as u32;
                quote!(#tag)
            })
        }));
        let present = by_version(self.newest(), |version| {
            let names = self.0.iter().filter(|variant| variant.since <= version).map(|variant| &variant.name);
            quote!(&[#(#names),*])
        });
        let serde = serde::implement(
            form,
            quote!(match self {
                #(Self::#records(__record) => __serializer.serialize_newtype_variant("", #tags, #names, __record),)*
            }),
            quote!(__roo::deserialize_variant(__deserializer)),
            quote!(__roo::deserialize_variant(__deserializer).map(|__made| *__place = __made)),
        );
        quote! {
            #(#items)*

            pub enum __Stored<#parameters> #conditions { #(#records(#types),)* }

            impl<#parameters> __roo::Variants for #ty #conditions {
                const NAMES: &'static [&'static str] = #present;

                #[inline(always)]
                fn read<'de, __A: __serde::de::VariantAccess<'de>>(__tag: u32, __data: __A) -> __Result<Self, __A::Error> {
                    #(if __V >= #sinces && __tag == #tags {
                        return __data.newtype_variant().map(Self::#records);
                    })*
                    __Result::Err(__roo::unknown_variant(__tag))
                }
            }
            #serde
        }
    }
}
