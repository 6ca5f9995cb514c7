//! Registers each version of a class.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote, quote_spanned};
use syn::parse::{Parse, ParseStream};
use syn::spanned::Spanned;
use syn::{Error, LitStr, Result, Token, Type};

use crate::attributes::OnType;

pub struct Class {
    part: Type,
    name: LitStr,
    newest: u32,
    /// The transient type, where `part` is only how its older versions were stored.
    into: Option<Type>,
}

impl Class {
    /// The class that `options` give `part`, if any.
    pub fn new(part: Type, options: &OnType) -> Result<Option<Self>> {
        match &options.class {
            Some(name) if name.value().is_empty() => Err(Error::new(name.span(), "a class needs a name")),
            Some(name) => {
                let newest = options.version.unwrap_or(1);
                Ok(Some(Self { part, name: name.clone(), newest, into: options.into.clone() }))
            }
            None if options.version.is_some() || options.into.is_some() => Err(Error::new_spanned(
                part,
                "`version` and `into` need `class = \"Name\"`; a part has the versions of the classes that hold it",
            )),
            None => Ok(None),
        }
    }

    pub fn register(&self) -> TokenStream {
        let Self { part, name, newest, into } = self;
        let outdated = format!(
            "`{}` or a part of it changes after version {newest}: raise `version`",
            part.to_token_stream()
        );
        let is_current = into.is_none();
        let check = quote_spanned! {name.span()=>
            const _: () = ::core::assert!(
                !#is_current || <#part as ::roo_utils::Part>::SUMMARY.newest <= #newest, "{}", #outdated
            );
        };
        let (transient, as_part) = match into {
            Some(into) => (quote_spanned!(into.span()=> #into), quote!(::core::option::Option::None)),
            None => (quote!(#part), quote!(::core::option::Option::Some(_transient))),
        };
        let versions = 1..=*newest;
        quote! {
            #check
            const _: () = {
                struct __Family;

                impl ::roo_utils::derived::Family for __Family {
                    type Part = #part;
                    type Transient = #transient;
                    const NAME: &'static str = #name;
                    const NEWEST: u32 = #newest;
                    const IS_CURRENT: bool = #is_current;

                    #[inline(always)]
                    fn as_part(_transient: &Self::Transient) -> ::core::option::Option<&Self::Part> {
                        #as_part
                    }

                    #[inline(always)]
                    fn as_part_mut(_transient: &mut Self::Transient) -> ::core::option::Option<&mut Self::Part> {
                        #as_part
                    }
                }

                #(::roo_utils::inventory::submit! {
                    ::roo_utils::Class::derived::<__Family, #versions>(::core::option_env!("CARGO_PKG_NAME"))
                })*
            };
        }
    }
}

impl Parse for Class {
    fn parse(input: ParseStream) -> Result<Self> {
        let part = input.parse()?;
        input.parse::<Token![,]>()?;
        let options = OnType::read_list(input)?;
        if let Some(dropped) = options.dropped.first() {
            return Err(Error::new(dropped.name.span(), "`dropped` belongs on the struct"));
        }
        Self::new(part, &options)?.ok_or_else(|| input.error("write `class = \"Name\"`"))
    }
}
