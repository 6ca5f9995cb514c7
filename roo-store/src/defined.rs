//! Definitions as branches.

use hdf5_back::Layout;
use roo_arrays::expr::{Expr, Query};
use roo_arrays::{Field, Type};
use roo_utils::Origin;

use crate::{Block, BranchBlock, Column, DataSet, ErrorKind, Outline, Result, Selected, Span, Values};

impl DataSet {
    /// Its columns, and one for each of `query`'s definitions. A definition takes the place of the branches of its name.
    pub fn columns_with(&self, query: &Query) -> Result<Vec<Column>> {
        let mut columns = self.columns()?.to_vec();
        if query.defines.is_empty() {
            return Ok(columns);
        }
        let (_, offers) = self.offers(query)?;
        let defines = Query { defines: query.defines.clone(), ..Query::default() };
        defines.bind(&offers).map_err(|error| self.explain(query, error))?;
        for name in indexmap::IndexSet::<&str>::from_iter(query.defines.iter().map(|define| &*define.name)) {
            let output = Query { values: vec![Expr::name(name)], ..defines.clone() }.bind(&offers);
            let mut output = output.map(|program| program.outputs()[0].clone());
            let refuse =
                |cause: &str| Err(ErrorKind::Invalid.because(cause).at(format!("the definition of {name}")));
            let hidden = columns.iter().position(|column| column.name() == name);
            if output.as_ref().is_ok_and(|output| output.references.len() > 1) {
                output = refuse("it holds the references of several branches, which one branch cannot store");
            } else if columns.iter().any(|column| column.is_sync && column.name() == name) {
                output = refuse("it would replace a branch that identifies the events; give it another name");
            }
            let (ty, optional) =
                output.as_ref().map_or((Type::UNIT, false), |it| (it.ty.clone(), it.is_optional));
            let outline = Outline { name: name.into(), ty, class: None, layout: Layout::Columns, optional };
            let (stream, is_sync) = hidden.map_or((0, false), |at| (columns[at].stream, columns[at].is_sync));
            columns.retain(|column| column.name() != name);
            columns.insert(
                hidden.unwrap_or(columns.len()),
                Column::defined(stream, is_sync, outline, output.err()),
            );
        }
        Ok(columns)
    }
}

/// A definition on its way into a branch.
pub(crate) struct Defined {
    /// The place of its value among the query's.
    value: usize,
    view: Type,
    /// It is a new collection, so no reference leads into it.
    origin: Origin,
}

impl Defined {
    /// Adds the value of `column` to `query`.
    pub fn new(column: &Column, query: &mut Query) -> Self {
        query.values.push(Expr::name(column.name()));
        Self { value: query.values.len() - 1, view: column.ty().clone(), origin: Origin::new(column.name()) }
    }

    /// Takes its part of the `values` that `selected` has computed for `block`.
    pub fn take(&self, selected: &Selected, block: &mut Block, values: &mut [Values]) -> Result<BranchBlock> {
        let output = &selected.program().expect("it has a value").outputs()[self.value];
        let Values { places, array } =
            std::mem::replace(&mut values[self.value], Values::absent(&Type::UNIT, 0));
        let mut spans = match output.references[..] {
            [source] => block.spans(selected.wanted_for(source))?,
            _ => Vec::new(),
        };
        if spans.first().is_none_or(|first| first.from > 0) && !block.selected().is_empty() {
            spans.insert(0, Span { from: 0, origin: self.origin.clone(), targets: Vec::new() });
        }
        spans.iter_mut().for_each(|span| span.origin = self.origin.clone());
        Ok(BranchBlock { values: Values { places, array: array.into_view(&output.ty, &self.view) }, spans })
    }
}

/// The members of `ty` that are places in the list `branch` by NanoAOD's convention, as `jetIdx` is for `Jet`.
pub(crate) fn index_members<'a>(ty: &'a Type, branch: &str) -> impl Iterator<Item = &'a Field> + use<'a> {
    let start = format!("{}idx", branch.to_lowercase());
    let members = if let Type::Seq(_, item) = ty { item.fields() } else { &[] };
    members.iter().filter(move |member| member.name.to_lowercase().starts_with(&start))
}
