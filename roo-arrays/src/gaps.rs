//! Lets a view have fields with `#[serde(default)]` that the stored type lacks.
//!
//! In the view's type such a field is a *gap*: an option that nothing else is. Like any optional field that is not
//! stored, it is read as all `None`, and [`Array::get_over_gaps`] then leaves it to serde's default.

use serde::de::DeserializeOwned;

use crate::{Array, Result, Type};

impl Type {
    /// Like [`of_view`](Self::of_view), with a gap for each field that has a default and that `stored` lacks.
    pub fn of_view_on<T: DeserializeOwned>(stored: &Self) -> Result<Self> {
        let mut view = Self::of_view::<T>()?;
        let mut paths = Vec::new();
        find_lacking(&view, stored, &mut Vec::new(), &mut paths);
        for path in paths {
            let mut gapped = view.clone();
            *path.into_iter().fold(&mut gapped, child) = Self::gap();
            if crate::trace::can_be_made_of::<T>(&gapped) {
                view = gapped;
            }
        }
        Ok(view)
    }

    /// Whether it has a gap, at any depth.
    pub fn has_gaps(&self) -> bool {
        *self == Self::gap() || self.children().into_iter().any(Self::has_gaps)
    }

    pub(crate) fn gap() -> Self {
        Self::Option(Self::Array(Self::UNIT.into(), 0).into())
    }
}

impl Array {
    pub(crate) fn is_gap(&self) -> bool {
        matches!(self, Self::Option { items, .. } if matches!(**items, Self::Fixed { size: 0, .. }))
    }
}

/// Adds to `found` the way from child to child to each field of `view` that is not stored.
fn find_lacking(view: &Type, stored: &Type, path: &mut Vec<usize>, found: &mut Vec<Vec<usize>>) {
    let stored = if let Type::Option(value) = stored { value } else { stored };
    let children: Vec<_> = match (view, stored) {
        (Type::Option(value), _) => vec![(&**value, Some(stored))],
        (Type::Seq(_, item), Type::Seq(_, stored)) | (Type::Array(item, _), Type::Array(stored, _)) => {
            vec![(&**item, Some(&**stored))]
        }
        (Type::Struct(fields), Type::Struct(stored)) => {
            let namesake =
                |name: &String| stored.iter().find(|field| field.name == *name).map(|field| &field.ty);
            fields.iter().map(|field| (&field.ty, namesake(&field.name))).collect()
        }
        _ => return,
    };
    for (at, (view, stored)) in children.into_iter().enumerate() {
        path.push(at);
        match stored {
            Some(stored) => find_lacking(view, stored, path, found),
            None => found.push(path.clone()),
        }
        path.pop();
    }
}

fn child(ty: &mut Type, at: usize) -> &mut Type {
    match ty {
        Type::Struct(fields) => &mut fields[at].ty,
        Type::Option(item) | Type::Seq(_, item) | Type::Array(item, _) => item,
        _ => unreachable!("the way was found in this type"),
    }
}
