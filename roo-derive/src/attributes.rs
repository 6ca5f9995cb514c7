//! Reads `#[roo(…)]` on a type, a variant and a field.

use syn::meta::ParseNestedMeta;
use syn::parse::{ParseStream, Parser};
use syn::{Attribute, Error, Expr, Ident, LitInt, LitStr, Result, Token, Type, parenthesized};

/// Each version is compiled, and shown with three digits.
const MAX_VERSION: u32 = 999;

/// The mantissa of an `f64`.
const MAX_BITS: u32 = 52;

#[derive(Default)]
pub struct OnType {
    pub class: Option<LitStr>,
    pub version: Option<u32>,
    pub into: Option<Type>,
    pub dropped: Vec<Former>,
}

#[derive(Default)]
pub struct OnVariant {
    pub since: Option<u32>,
    pub dropped: Vec<Former>,
}

#[derive(Default)]
pub struct OnField {
    pub since: Option<u32>,
    pub default: Option<Expr>,
    pub bits: Option<u32>,
    pub skip: bool,
    pub was: Vec<Former>,
}

/// A field as earlier versions store it: the contents of `was(…)` or `dropped(…)`.
pub struct Former {
    pub name: Ident,
    pub ty: Option<Type>,
    pub since: Option<u32>,
    /// The last version that has it.
    pub until: u32,
    pub bits: Option<u32>,
    /// The field that followed it.
    pub before: Option<Ident>,
}

impl OnType {
    pub fn read(attributes: &[Attribute]) -> Result<Self> {
        let mut read = Self::default();
        for_each_option(attributes, |option| read.take(&option))?;
        Ok(read)
    }

    /// Reads the options that make up the rest of `input`.
    pub fn read_list(input: ParseStream) -> Result<Self> {
        let mut read = Self::default();
        syn::meta::parser(|option| read.take(&option)).parse2(input.parse()?)?;
        Ok(read)
    }

    fn take(&mut self, option: &ParseNestedMeta) -> Result<()> {
        match name(option).as_str() {
            "class" => set(&mut self.class, option.value()?.parse()?, option),
            "version" => set(&mut self.version, version(option)?, option),
            "into" => set(&mut self.into, option.value()?.parse()?, option),
            "dropped" => Former::dropped(option).map(|former| self.dropped.push(former)),
            _ => Err(option.error("a type takes `class`, `version`, `into` and `dropped`")),
        }
    }
}

impl OnVariant {
    pub fn read(attributes: &[Attribute]) -> Result<Self> {
        let mut read = Self::default();
        for_each_option(attributes, |option| match name(&option).as_str() {
            "since" => set(&mut read.since, version(&option)?, &option),
            "dropped" => Former::dropped(&option).map(|former| read.dropped.push(former)),
            _ => Err(option.error("a variant takes `since` and `dropped`")),
        })?;
        Ok(read)
    }
}

impl OnField {
    pub fn read(attributes: &[Attribute]) -> Result<Self> {
        let mut read = Self::default();
        for_each_option(attributes, |option| match name(&option).as_str() {
            "since" => set(&mut read.since, version(&option)?, &option),
            "default" => set(&mut read.default, option.value()?.parse()?, &option),
            "bits" => set(&mut read.bits, bits(&option)?, &option),
            "was" => Former::was(&option).map(|former| read.was.push(former)),
            "skip" => {
                read.skip = true;
                Ok(())
            }
            _ => Err(option.error("a field takes `since`, `default`, `bits`, `was` and `skip`")),
        })?;
        read.was.sort_by_key(|former| former.until);
        Ok(read)
    }
}

impl Former {
    fn was(option: &ParseNestedMeta) -> Result<Self> {
        let usage = "write `was(old_name, until = 1)` or `was(old_name: OldType, until = 1)`";
        Self::read(option, &["until", "bits"], usage)
    }

    fn dropped(option: &ParseNestedMeta) -> Result<Self> {
        let usage = "write `dropped(name: Type, until = 1, before = next_field)`";
        let former = Self::read(option, &["since", "until", "bits", "before"], usage)?;
        if former.ty.is_some() { Ok(former) } else { Err(Error::new(former.name.span(), usage)) }
    }

    fn read(outer: &ParseNestedMeta, allowed: &[&str], usage: &str) -> Result<Self> {
        if !outer.input.peek(syn::token::Paren) {
            return Err(outer.error(usage));
        }
        let input;
        parenthesized!(input in outer.input);
        let field: Ident = input.parse().map_err(|error| Error::new(error.span(), usage))?;
        let ty = input.parse::<Option<Token![:]>>()?.map(|_| input.parse()).transpose()?;
        input.parse::<Option<Token![,]>>()?;
        let mut former = Self { name: field, ty, since: None, until: 0, bits: None, before: None };
        let mut until = None;
        let options = syn::meta::parser(|option| match name(&option).as_str() {
            other if !allowed.contains(&other) => Err(option.error(usage)),
            "since" => set(&mut former.since, version(&option)?, &option),
            "until" => set(&mut until, version(&option)?, &option),
            "bits" => set(&mut former.bits, bits(&option)?, &option),
            _ => set(&mut former.before, option.value()?.parse()?, &option),
        });
        options.parse2(input.parse()?)?;
        former.until = until.ok_or_else(|| Error::new(former.name.span(), usage))?;
        Ok(former)
    }
}

fn for_each_option(
    attributes: &[Attribute],
    mut take: impl FnMut(ParseNestedMeta) -> Result<()>,
) -> Result<()> {
    let mut ours = attributes.iter().filter(|attribute| attribute.path().is_ident("roo"));
    ours.try_for_each(|attribute| attribute.parse_nested_meta(&mut take))
}

fn name(option: &ParseNestedMeta) -> String {
    option.path.get_ident().map(Ident::to_string).unwrap_or_default()
}

fn set<T>(place: &mut Option<T>, value: T, option: &ParseNestedMeta) -> Result<()> {
    match place.replace(value) {
        Some(_) => Err(option.error(format!("`{}` is given twice", name(option)))),
        None => Ok(()),
    }
}

fn version(option: &ParseNestedMeta) -> Result<u32> {
    number(option, MAX_VERSION)
}

fn bits(option: &ParseNestedMeta) -> Result<u32> {
    number(option, MAX_BITS)
}

fn number(option: &ParseNestedMeta, max: u32) -> Result<u32> {
    let literal: LitInt = option.value()?.parse()?;
    let number = literal.base10_parse().ok().filter(|number| (1..=max).contains(number));
    number.ok_or_else(|| Error::new(literal.span(), format!("`{}` is from 1 to {max}", name(option))))
}
