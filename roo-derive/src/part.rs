//! Implements `Part` for a struct or an enum.

use proc_macro2::TokenStream;
use quote::quote;
use syn::{Data, DeriveInput, Error, Result};

use crate::attributes::OnType;
use crate::class::Class;
use crate::owner::Owner;
use crate::record::Record;
use crate::variants::Variants;

/// The bodies of `Part`'s items, and the items that they need.
pub struct Bodies {
    pub items: TokenStream,
    pub stored: TokenStream,
    pub summary: TokenStream,
    pub store: TokenStream,
    pub refill: TokenStream,
    pub restore: TokenStream,
    pub restore_over: TokenStream,
    pub round: TokenStream,
    pub list_rounded: TokenStream,
}

pub fn derive(input: &DeriveInput) -> Result<TokenStream> {
    let options = OnType::read(&input.attrs)?;
    let mut owner = Owner::new(input)?;
    if let (Some(class), false) = (&options.class, input.generics.params.is_empty()) {
        let advice = format!(
            "each use of a generic type is a class of its own: move `class` to `register_class!({}<…>, class = \"Name\")`",
            input.ident
        );
        return Err(Error::new(class.span(), advice));
    }
    let bodies = match (&input.data, options.dropped.first()) {
        (Data::Struct(data), _) => {
            let record = Record::read(&mut owner, 0, quote!(Self), &data.fields, &options.dropped)?;
            of_struct(&record, &owner)
        }
        (Data::Enum(_), Some(dropped)) => {
            return Err(Error::new(
                dropped.name.span(),
                "`dropped` belongs on the variant that had the field",
            ));
        }
        (Data::Enum(data), None) => Variants::read(&mut owner, data)?.bodies(&owner),
        (Data::Union(_), _) => {
            return Err(Error::new(input.ident.span(), "a union cannot be stored; use an enum"));
        }
    };
    let part = implement(&owner, bodies);
    let class = Class::new(owner.ty, &options)?.map(|class| class.register());
    Ok(quote!(#part #class))
}

fn of_struct(record: &Record, owner: &Owner) -> Bodies {
    let (pattern, store, refill) = (record.pattern(), record.store(), record.refill());
    Bodies {
        items: record.items(owner),
        stored: owner.form(&record.name).ty,
        summary: record.summary(),
        store: quote!(let #pattern = self; #store),
        refill: quote!(let #pattern = self; #refill),
        restore: record.restore(),
        restore_over: record.restore_over(),
        round: record.round(),
        list_rounded: record.list_rounded(),
    }
}

fn implement(owner: &Owner, bodies: Bodies) -> TokenStream {
    let Bodies { items, stored, summary, store, refill, restore, restore_over, round, list_rounded } = bodies;
    let ty = &owner.ty;
    let (parameters, _, conditions) = owner.generics.split_for_impl();
    quote! {
        #[allow(unused, nonstandard_style, clippy::all, clippy::pedantic)]
        const _: () = {
            use ::core::result::Result as __Result;
            use ::roo_utils::derived::{self as __roo, Otherwise as _, serde as __serde};

            #items

            #[automatically_derived]
            impl #parameters __roo::Part for #ty #conditions {
                type Stored<const __V: u32> = #stored;
                const SUMMARY: __roo::Summary = __roo::Summary::PLAIN #summary;

                #[inline(always)]
                fn store<const __V: u32>(&self, __registry: &mut ::roo_utils::Registry) -> #stored {
                    #store
                }

                #[inline(always)]
                fn refill<const __V: u32>(&self, __stored: &mut #stored, __registry: &mut ::roo_utils::Registry) {
                    #refill
                }

                #[inline(always)]
                fn restore<const __V: u32>(__stored: &#stored, __registry: &mut ::roo_utils::Registry) -> Self {
                    #restore
                }

                #[inline(always)]
                fn restore_over<const __V: u32>(&mut self, __stored: &#stored, __registry: &mut ::roo_utils::Registry) {
                    #restore_over
                }

                #[inline]
                fn round<const __V: u32>(__stored: &mut #stored, __bits: u32) {
                    #round
                }

                fn list_rounded<const __V: u32>(__path: &str, __rounded: &mut ::roo_utils::Rounded) {
                    #list_rounded
                }
            }
        };
    }
}
