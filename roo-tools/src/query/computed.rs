//! The rows that meet a condition, with a column for each definition.

use std::ops::Range;

use hdf5_back::expr::{Expr, Offer, Program, Query};
use hdf5_back::{Array, Column, Result, Type};
use indexmap::IndexSet;
use roo_store::Values;

pub struct Computed {
    stored: Vec<Column>,
    /// The places of the stored columns that no definition hides.
    shown: Vec<usize>,
    /// Those, and then the definitions.
    pub columns: Vec<Column>,
    program: Program,
}

impl Computed {
    pub fn new(stored: Vec<Column>, mut query: Query) -> Result<Self> {
        let names = IndexSet::<String>::from_iter(query.defines.iter().map(|define| define.name.clone()));
        query.values.extend(names.iter().map(|name| Expr::name(name)));
        let program = query.bind(&Vec::from_iter(stored.iter().map(|it| Offer::new(&it.name, &it.ty))))?;
        let shown = Vec::from_iter((0..stored.len()).filter(|&at| !names.contains(&stored[at].name)));
        let mut columns = Vec::from_iter(shown.iter().map(|&at| stored[at].clone()));
        for (name, output) in names.into_iter().zip(program.outputs()) {
            let ty = output.ty.clone();
            columns.push(Column::new(name, if output.is_optional { Type::Option(ty.into()) } else { ty }));
        }
        Ok(Self { stored, shown, columns, program })
    }

    /// `rows` are records of the stored columns, with these `numbers`.
    pub fn apply(&self, numbers: Range<u64>, rows: &Array) -> Result<Array> {
        let inputs = self.program.inputs().iter();
        let inputs =
            inputs.map(|it| rows.children()[it.index].clone().into_view(&self.stored[it.index].ty, &it.view));
        let outcome = self.program.evaluate(&numbers, &Vec::from_iter(inputs), &mut |_| ())?;
        let selected =
            Vec::from_iter((0..rows.len()).filter(|&at| outcome.selected[at]).map(|at| at..at + 1));
        let mut fields = Vec::from_iter(self.shown.iter().map(|&at| rows.children()[at].take(&selected)));
        for (values, output) in outcome.values.into_iter().zip(self.program.outputs()) {
            fields.push(if output.is_optional {
                Values::from_options(values).into_options()
            } else {
                values
            });
        }
        Ok(Array::Record { len: selected.len(), fields })
    }
}
