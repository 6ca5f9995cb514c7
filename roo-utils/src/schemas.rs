//! Guards a crate's released classes against edits, with a list of their fields that is kept beside the code.

use std::fs;
use std::io::ErrorKind::NotFound;
use std::path::Path;

use roo_arrays::{Context, Type};

use crate::{Class, ErrorKind, Result, Rounded};

/// Defines a test that fails if a class of this crate differs from what the crate's `schemas.txt` lists for it.
///
/// The test adds new classes and versions to that file. Keep the file in git.
#[macro_export]
macro_rules! test_schemas {
    () => {
        #[test]
        fn released_classes_are_unchanged() -> $crate::Result<()> {
            $crate::check_schemas(env!("CARGO_PKG_NAME"), concat!(env!("CARGO_MANIFEST_DIR"), "/schemas.txt"))
        }
    };
}

const HEADING: &str =
    "# The stored fields of each class. `cargo test` adds new versions, and refuses edits to these.\n";

/// Checks the classes that `package` registers against the file `path`, and adds those that are new to it.
/// [`test_schemas!`](crate::test_schemas) calls this.
pub fn check_schemas(package: &str, path: impl AsRef<Path>) -> Result<()> {
    let path = path.as_ref();
    let check = || {
        let linked = Class::of_package(package).map(Listing::of).collect::<Result<Vec<_>>>()?;
        let text = match fs::read_to_string(path) {
            Err(error) if error.kind() == NotFound => HEADING.to_owned(),
            other => other?,
        };
        let added = new_listings(&text, &linked)?;
        if !added.is_empty() {
            fs::write(path, text + &added)?;
        }
        Result::<()>::Ok(())
    };
    check().at(|| path.display())
}

/// The text to add to `text` for those of `linked` that it lacks. All that it has must be as they are.
fn new_listings(text: &str, linked: &[Listing]) -> Result<String> {
    let released = Listing::parse(text)?;
    for old in &released {
        let class = &old.class;
        if !linked.iter().any(|new| new.class == *class) {
            return Err(ErrorKind::Mismatch.because(format!(
                "{class} is no longer registered, so its files cannot be read; restore it, or delete it from this file"
            )));
        }
        if let Some(edit) =
            linked.iter().filter(|new| new.class == *class).find_map(|new| old.difference(new))
        {
            return Err(ErrorKind::Mismatch.because(format!(
                "{class} was edited ({edit}); make the change in a new version, or, if no file holds {class}, \
                 delete it from this file"
            )));
        }
    }
    let mut added =
        Vec::from_iter(linked.iter().filter(|new| released.iter().all(|old| old.class != new.class)));
    added.dedup_by_key(|new| &new.class);
    Ok(added.into_iter().map(Listing::text).collect())
}

/// One version of a class.
struct Listing {
    class: String,
    /// The path and the type of each field that has no fields of its own.
    fields: Vec<(String, String)>,
}

impl Listing {
    fn of(class: &Class) -> Result<Self> {
        let mut listing = Self { class: class.id().to_string(), fields: Vec::new() };
        listing.add(&class.schema().at(|| class.id())?, "", "");
        listing.add_bits(&class.rounded());
        Ok(listing)
    }

    /// `path` leads to the containers `around`, and those to `ty`.
    fn add(&mut self, ty: &Type, path: &str, around: &str) {
        let inside = |name: &str| format!("{path}{around}.{name}").trim_start_matches('.').to_owned();
        match ty {
            Type::Struct(fields) if !fields.is_empty() => {
                fields.iter().for_each(|field| self.add(&field.ty, &inside(&field.name), ""));
            }
            Type::Seq(_, item) if has_fields(item) => self.add(item, path, &format!("{around}[]")),
            Type::Array(item, len) if has_fields(item) => self.add(item, path, &format!("{around}[{len}]")),
            Type::Option(item) if has_fields(item) => self.add(item, path, &format!("{around}?")),
            _ => self.fields.push((if path.is_empty() { "self" } else { path }.to_owned(), ty.to_string())),
        }
    }

    fn add_bits(&mut self, rounded: &Rounded) {
        self.fields.extend(rounded.iter().map(|(path, bits)| (format!("bits of {path}"), bits.to_string())));
    }

    fn parse(text: &str) -> Result<Vec<Self>> {
        let mut listings = Vec::<Self>::new();
        for (line, number) in text.trim_start_matches('\u{feff}').lines().zip(1..) {
            match (line.trim(), listings.last_mut()) {
                (content, _) if content.is_empty() || content.starts_with('#') => {}
                (class, _) if line.starts_with(class) => {
                    listings.push(Self { class: class.into(), fields: Vec::new() })
                }
                (field, listing) => {
                    let (Some((path, ty)), Some(listing)) = (field.split_once(": "), listing) else {
                        return Err(ErrorKind::Invalid
                            .because("not a field of a class")
                            .at(format!("line {number}")));
                    };
                    listing.fields.push((path.into(), ty.into()));
                }
            }
        }
        Ok(listings)
    }

    fn text(&self) -> String {
        let fields = self.fields.iter().map(|(path, ty)| format!("    {path}: {ty}\n"));
        format!("\n{}\n{}", self.class, String::from_iter(fields))
    }

    fn type_of(&self, path: &str) -> Option<&str> {
        self.fields.iter().find(|(other, _)| other == path).map(|(_, ty)| ty.as_str())
    }

    /// The first way in which `new` differs.
    fn difference(&self, new: &Self) -> Option<String> {
        let changed = self.fields.iter().chain(&new.fields).find_map(|(path, _)| {
            match (self.type_of(path), new.type_of(path)) {
                (Some(old), Some(new)) => {
                    (old != new).then(|| format!("`{path}` was {old}, and is now {new}"))
                }
                (Some(_), None) => Some(format!("`{path}` is gone")),
                (None, _) => Some(format!("`{path}` is new")),
            }
        });
        let moved = || self.fields.iter().zip(&new.fields).find(|(old, new)| old != new);
        changed.or_else(|| moved().map(|((path, _), _)| format!("`{path}` has moved")))
    }
}

/// Whether `ty` is a struct with fields, or holds one directly.
fn has_fields(ty: &Type) -> bool {
    match ty {
        Type::Seq(_, item) | Type::Array(item, _) | Type::Option(item) => has_fields(item),
        _ => matches!(ty, Type::Struct(fields) if !fields.is_empty()),
    }
}
