//! The input is some definitions and an expression, with `;` between them, and its bytes also give the values that it is evaluated on.

use std::sync::LazyLock;

use arbitrary::Unstructured;
use hdf5_back::expr::{Events, Expr, Fill, Offer, Query};
use hdf5_back::{Field, Scalar, Type};

use crate::values::any_values;

const ENTRIES: usize = 5;

/// A value of each kind: alone, in the struct `r`, in the option `o`, in the list `l` and in the fixed array `a`.
static OFFER: LazyLock<Vec<Field>> = LazyLock::new(|| {
    use Scalar::*;
    let (number, variant) = (Type::Scalar(I32), |name| Field::new(name, Type::UNIT));
    let kinds = [
        ("b", Type::Scalar(Bool)),
        ("i", Type::Scalar(I64)),
        ("u", Type::Scalar(U64)),
        ("f", Type::Scalar(F32)),
        ("d", Type::Scalar(F64)),
        ("w", Type::I128),
        ("v", Type::U128),
        ("c", Type::Char),
        ("s", Type::String),
        ("y", Type::Bytes),
        ("g", Type::Uuid),
        ("e", Type::Enum(vec![variant("A"), variant("B")])),
        ("x", Type::Enum(vec![variant("A"), Field::new("B", number.clone())])),
        ("t", Type::Tuple(vec![number.clone(), Type::list(Type::String)])),
        ("m", Type::Map(Type::String.into(), number.clone().into())),
        ("n", Type::list(Type::Option(Type::list(number).into()))),
        ("p", Type::Ref),
        ("pt", Type::Scalar(F32)),
        ("eta", Type::Scalar(F64)),
        ("phi", Type::Scalar(F32)),
        ("mass", Type::Scalar(I8)),
    ];
    let kinds = Vec::from(kinds.map(|(name, ty)| Field::new(name, ty)));
    let record = || Box::new(Type::Struct(kinds.clone()));
    let holders = [
        ("r", *record()),
        ("o", Type::Option(record())),
        ("l", Type::list(*record())),
        ("a", Type::Array(record(), 2)),
    ];
    kinds.iter().cloned().chain(holders.map(|(name, ty)| Field::new(name, ty))).collect()
});

/// Its references lead into the list `l`, or the option `o`, or nowhere.
struct Linked;

fn targets() -> [usize; 2] {
    [OFFER.len() - 2, OFFER.len() - 3]
}

impl Events for Linked {
    fn count(&self) -> usize {
        ENTRIES
    }

    fn entry(&self, row: usize) -> u64 {
        7 + row as u64
    }

    fn target(&self, _: usize, _: usize, collection: u8) -> Option<usize> {
        targets().get(usize::from(collection % 3)).copied()
    }
}

pub fn evaluate(input: &[u8]) {
    let text = String::from_utf8_lossy(input);
    let (defines, last) = text.rsplit_once(';').unwrap_or(("", &text));
    let Ok(expr) = Expr::parse(last) else { return };
    let base =
        Query { defines: defines.split(';').filter_map(|it| it.parse().ok()).collect(), ..Query::default() };
    let queries = [
        Query { condition: Some(expr.clone()), ..base.clone() },
        Query { values: vec![expr.clone()], ..base.clone() },
        Query { fills: vec![Fill { axes: vec![expr.clone()], weight: Some(expr) }], ..base },
    ];
    let offer =
        |field: &'static Field| Offer { targets: targets().into(), ..Offer::new(&field.name, &field.ty) };
    let (offers, noise) = (Vec::from_iter(OFFER.iter().map(offer)), input.repeat(8));
    let mut values = Unstructured::new(&noise);
    for program in queries.iter().filter_map(|query| query.bind(&offers).ok()) {
        program.inputs().iter().for_each(|input| OFFER[input.index].ty.check_view(&input.view).unwrap());
        let arrays = Vec::from_iter(
            program.inputs().iter().map(|input| any_values(&mut values, &input.view, ENTRIES)),
        );
        let Ok(outcome) = program.evaluate(&Linked, &arrays, &mut |_| ()) else { continue };
        assert_eq!(outcome.selected.len(), ENTRIES);
        for (array, output) in outcome.values.iter().zip(program.outputs()) {
            let fits = array.fits(&output.ty)
                || output.is_optional && array.fits(&Type::Option(output.ty.clone().into()));
            assert!(fits && array.len() == ENTRIES, "{array:?} is not of {output:?}");
        }
    }
}
