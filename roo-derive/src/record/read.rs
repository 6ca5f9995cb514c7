//! Finds the members of a record from its fields and their attributes.

use std::ops::RangeInclusive;

use proc_macro2::{Span, TokenStream};
use quote::format_ident;
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::{Error, Fields, Ident, Result, Type};

use super::{Field, Record};
use crate::attributes::{Former, OnField};
use crate::member::{Member, OPEN, Role};
use crate::owner::Owner;

/// serde's limit.
const MAX_UNNAMED: usize = 16;

impl Record {
    /// Record number `number` of `owner`, which is written `path`.
    pub fn read(
        owner: &mut Owner,
        number: usize,
        path: TokenStream,
        fields: &Fields,
        dropped: &[Former],
    ) -> Result<Self> {
        let mut record = Self {
            name: format_ident!("__Record{number}"),
            path,
            has_names: matches!(fields, Fields::Named(_)),
            fields: Vec::new(),
            members: Vec::new(),
        };
        for (field, member) in fields.iter().zip(fields.members()) {
            if field.ident.is_some() {
                record.add_dropped(owner, dropped, field.ident.as_ref())?;
            }
            record.add_field(owner, field, member)?;
        }
        record.add_dropped(owner, dropped, None)?;
        let is_field = |name: &&Ident| fields.iter().any(|field| field.ident.as_ref() == Some(name));
        if let Some(unknown) =
            dropped.iter().filter_map(|former| former.before.as_ref()).find(|name| !is_field(name))
        {
            return Err(Error::new(unknown.span(), "`before` must name a field that the struct still has"));
        }
        record.check().map(|()| record)
    }

    fn add_field(&mut self, owner: &mut Owner, field: &syn::Field, member: syn::Member) -> Result<()> {
        let OnField { since, default, bits, skip, was } = OnField::read(&field.attrs)?;
        let (name, span) = match &member {
            syn::Member::Named(name) => (name.unraw().to_string(), name.span()),
            syn::Member::Unnamed(_) => (self.members.len().to_string(), field.ty.span()),
        };
        if skip && (since.is_some() || bits.is_some() || !was.is_empty()) {
            return Err(Error::new(span, "a field that is skipped takes only `default`"));
        }
        if default.is_some() && !skip && since.is_none() {
            return Err(Error::new(span, "`default` is for a field with `since` or `skip`"));
        }
        let at = self.fields.len();
        self.fields.push(Field { member, ty: field.ty.clone(), default });
        if skip {
            return Ok(());
        }
        let mut first = since.unwrap_or(1);
        for Former { name, ty, until, bits, .. } in &was {
            let role = if ty.is_some() { Role::Retyped(at) } else { Role::Field(at) };
            let ty = ty.as_ref().unwrap_or(&field.ty);
            self.add(owner, (name.unraw().to_string(), name.span()), ty, first..=*until, *bits, role)?;
            first = until + 1;
        }
        self.add(owner, (name, span), &field.ty, first..=OPEN, bits, Role::Field(at))
    }

    /// Adds those of `dropped` that stood before the field `next`, or last.
    fn add_dropped(&mut self, owner: &mut Owner, dropped: &[Former], next: Option<&Ident>) -> Result<()> {
        for Former { name, ty, since, until, bits, .. } in
            dropped.iter().filter(|it| it.before.as_ref() == next)
        {
            let ty = ty.as_ref().expect("a dropped field has a type");
            let versions = since.unwrap_or(1)..=*until;
            self.add(owner, (name.unraw().to_string(), name.span()), ty, versions, *bits, Role::Dropped)?;
        }
        Ok(())
    }

    fn add(
        &mut self,
        owner: &mut Owner,
        (name, span): (String, Span),
        ty: &Type,
        versions: RangeInclusive<u32>,
        bits: Option<u32>,
        role: Role,
    ) -> Result<()> {
        let ty = owner.spell_out(ty)?;
        let is_generic = owner.is_generic(&ty);
        if is_generic {
            owner.require_part(&ty);
        }
        let ident = format_ident!("{}_{}", self.name, self.members.len());
        self.members.push(Member { name, span, ident, ty, is_generic, versions, bits, role });
        Ok(())
    }

    fn check(&self) -> Result<()> {
        for (at, member) in self.members.iter().enumerate() {
            let refuse = |cause: String| Err(Error::new(member.span, cause));
            let (name, versions) = (&member.name, &member.versions);
            let clashes = |other: &Member| {
                other.name == *name
                    && other.versions.start() <= versions.end()
                    && versions.start() <= other.versions.end()
            };
            if versions.is_empty() {
                return refuse(format!(
                    "no version has `{name}`: `until` must be at least {}",
                    versions.start()
                ));
            }
            if self.members[..at].iter().any(clashes) {
                return refuse(format!("one version would have two fields called `{name}`"));
            }
            if !self.has_names && (!member.is_in_all_versions() || at >= MAX_UNNAMED) {
                return refuse(format!("fields need names to change, or to be more than {MAX_UNNAMED}"));
            }
        }
        Ok(())
    }
}
