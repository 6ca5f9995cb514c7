//! Compares the type that code asks for with the one that was stored, and names the first difference.

use crate::{Context, Error, ErrorKind, Field, Result, Type};

impl Type {
    /// Checks that `wanted` is this stored type, field for field. A reference passes for the struct of its members.
    pub fn check_same(&self, wanted: &Self) -> Result<()> {
        compare(self, wanted, true)
    }

    /// Checks that `view` is this stored type with, at most, fields of its structs left out or reordered.
    pub fn check_view(&self, view: &Self) -> Result<()> {
        compare(self, view, false)
    }

    /// For each child of `view`, which passed [`check_view`](Self::check_view), its place among this type's.
    pub fn places_of(&self, view: &Self) -> Vec<usize> {
        match (self, view) {
            (Self::Struct(_) | Self::Ref, Self::Struct(_) | Self::Ref) => {
                let wanted = view.fields().iter().enumerate();
                wanted.filter_map(|(at, field)| place(self.fields(), field, at)).collect()
            }
            _ => (0..view.children().len()).collect(),
        }
    }
}

impl crate::Array {
    /// The part of an array of `stored` that `view` names, in the view's order. `view` passed [`Type::check_view`].
    pub fn into_view(self, stored: &Type, view: &Type) -> Self {
        let item = |items: Box<Self>| Box::new(items.into_view(stored.children()[0], view.children()[0]));
        match (self, stored) {
            (array, _) if stored == view => array,
            // The pairs of a map are a record with the map's own children.
            (Self::List { offsets, items }, Type::Map(..)) => {
                Self::List { offsets, items: items.into_view(stored, view).into() }
            }
            (Self::List { offsets, items }, _) => Self::List { offsets, items: item(items) },
            (Self::Fixed { len, size, items }, _) => Self::Fixed { len, size, items: item(items) },
            (Self::Option { index, items }, _) => Self::Option { index, items: item(items) },
            (Self::Record { len, fields }, _) => {
                let mut fields: Vec<_> = fields.into_iter().zip(stored.children()).map(Some).collect();
                let chosen = stored.places_of(view).into_iter().filter_map(|place| fields[place].take());
                let kept =
                    chosen.zip(view.children()).map(|((array, stored), view)| array.into_view(stored, view));
                Self::Record { len, fields: kept.collect() }
            }
            // A view takes an enum whole.
            (array, _) => array,
        }
    }
}

/// Tries `likely` first, which keeps the comparison of a thousand equal fields linear.
fn place(stored: &[Field], wanted: &Field, likely: usize) -> Option<usize> {
    let is_it = |&at: &usize| stored.get(at).is_some_and(|field| field.name == wanted.name);
    [likely].into_iter().chain(0..stored.len()).find(is_it)
}

fn compare(stored: &Type, wanted: &Type, exact: bool) -> Result<()> {
    use Type::{Array, Enum, Map, Option, Ref, Seq, Struct, Tuple};
    let alike = match (stored, wanted) {
        (Struct(_) | Ref, Struct(_) | Ref) => {
            return compare_fields(stored.fields(), wanted.fields(), "field", exact);
        }
        (Enum(stored), Enum(wanted)) => return compare_fields(stored, wanted, "variant", true),
        (Array(_, stored), Array(_, wanted)) => stored == wanted,
        (Tuple(stored), Tuple(wanted)) => stored.len() == wanted.len(),
        (Seq(..), Seq(..)) | (Map(..), Map(..)) | (Option(_), Option(_)) => true,
        _ => stored == wanted,
    };
    if !alike {
        return Err(ErrorKind::Mismatch.because(format!("stored as {stored}, but read as {wanted}")));
    }
    stored.children().into_iter().zip(wanted.children()).try_for_each(|(a, b)| compare(a, b, exact))
}

fn compare_fields(stored: &[Field], wanted: &[Field], what: &str, exact: bool) -> Result<()> {
    let differs = |cause: String| Err(ErrorKind::Mismatch.because(cause));
    let mut moved = None;
    for (at, field) in wanted.iter().enumerate() {
        let Some(place) = place(stored, field, at) else {
            let known = stored.iter().map(|field| &field.name);
            return differs(Error::unknown(&format!("stored {what}"), &field.name, known).to_string());
        };
        compare(&stored[place].ty, &field.ty, exact).at(|| format!("{what} {}", field.name))?;
        moved = moved.or((place != at).then_some(&field.name));
    }
    if !exact {
        return Ok(());
    }
    let lost = stored.iter().enumerate().find(|(at, field)| place(wanted, field, *at).is_none());
    match (lost, moved) {
        (Some((_, lost)), _) => {
            differs(format!("the stored {what} \"{}\" is missing from the code", lost.name))
        }
        (None, Some(moved)) => differs(format!("the {what} \"{moved}\" was stored in another position")),
        (None, None) => Ok(()),
    }
}
