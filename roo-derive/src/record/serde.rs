//! serde for the struct that stores a record. Each version shows the members that it has, and so has the type tree
//! that serde's derive gives a hand-written class with the same fields.

use proc_macro2::TokenStream;
use quote::quote;

use super::{Record, by_version};
use crate::member::Member;
use crate::owner::Form;

impl Record {
    pub(super) fn serde(&self, form: &Form) -> TokenStream {
        if self.has_names { self.as_struct(form) } else { self.as_tuple(form) }
    }

    fn as_struct(&self, form: &Form) -> TokenStream {
        let Form { parameters, ty, conditions } = form;
        let newest = self.members.iter().map(Member::newest).max().unwrap_or(1);
        let names = by_version(newest, |version| {
            let present = self.members.iter().filter(|member| member.versions.contains(&version));
            let names = present.map(|member| &member.name);
            quote!(&[#(#names),*])
        });
        let write = self.members.iter().map(|member| {
            let name = &member.name;
            member.visit(quote!(&), quote!(self), quote!(__out.serialize_field(#name, __value)?;))
        });
        let read = self.construct(
            self.members.iter().map(|member| member.initial(quote!(__roo::next(&mut __members)?))),
        );
        let read_over = self.members.iter().map(|member| {
            member.visit(quote!(&mut), quote!(self), quote!(__roo::next_over(&mut __members, __value)?;))
        });
        let serde = implement(
            form,
            quote!(__roo::serialize_record(self, __serializer)),
            quote!(__roo::deserialize_record(__deserializer)),
            quote!(__roo::deserialize_record_over(__deserializer, __place)),
        );
        quote! {
            impl<#parameters> __roo::Record for #ty #conditions {
                const NAMES: &'static [&'static str] = #names;

                #[inline(always)]
                fn write<__S: __serde::ser::SerializeStruct>(&self, __out: &mut __S) -> __Result<(), __S::Error> {
                    #(#write)*
                    __Result::Ok(())
                }

                #[inline(always)]
                fn read<'de, __A: __serde::de::SeqAccess<'de>>(mut __members: __A) -> __Result<Self, __A::Error> {
                    __Result::Ok(#read)
                }

                #[inline(always)]
                fn read_over<'de, __A: __serde::de::SeqAccess<'de>>(&mut self, mut __members: __A) -> __Result<(), __A::Error> {
                    #(#read_over)*
                    __Result::Ok(())
                }
            }
            #serde
        }
    }

    /// Parentheses make the right thing of any number of members: `()`, the one member itself, or a tuple.
    fn as_tuple(&self, form: &Form) -> TokenStream {
        let idents = Vec::from_iter(self.members.iter().map(|member| &member.ident));
        let made = self.construct(idents.iter().map(|ident| quote!(#ident)));
        let read_over = match idents[..] {
            [only] => quote!(__serde::Deserialize::deserialize_in_place(__deserializer, &mut __place.#only)),
            _ => quote!(__serde::Deserialize::deserialize(__deserializer).map(|__made| *__place = __made)),
        };
        implement(
            form,
            quote!(__serde::Serialize::serialize(&(#(&self.#idents),*), __serializer)),
            quote!(__serde::Deserialize::deserialize(__deserializer).map(|(#(#idents),*)| #made)),
            read_over,
        )
    }
}

/// Implements `Serialize` and `Deserialize` with these bodies.
pub fn implement(form: &Form, write: TokenStream, read: TokenStream, read_over: TokenStream) -> TokenStream {
    let Form { parameters, ty, conditions } = form;
    quote! {
        impl<#parameters> __serde::Serialize for #ty #conditions {
            #[inline(always)]
            fn serialize<__S: __serde::Serializer>(&self, __serializer: __S) -> __Result<__S::Ok, __S::Error> {
                #write
            }
        }

        impl<'de, #parameters> __serde::Deserialize<'de> for #ty #conditions {
            #[inline(always)]
            fn deserialize<__D: __serde::Deserializer<'de>>(__deserializer: __D) -> __Result<Self, __D::Error> {
                #read
            }

            #[inline(always)]
            fn deserialize_in_place<__D: __serde::Deserializer<'de>>(__deserializer: __D, __place: &mut Self) -> __Result<(), __D::Error> {
                #read_over
            }
        }
    }
}
