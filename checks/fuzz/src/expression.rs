//! The input is an expression, and its bytes also give the values that it is evaluated on.

use std::sync::LazyLock;

use arbitrary::Unstructured;
use hdf5_back::expr::Expr;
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

pub fn evaluate(input: &[u8]) {
    let Ok(expr) = Expr::parse(&String::from_utf8_lossy(input)) else { return };
    let offer = || OFFER.iter().map(|field| (field.name.as_str(), &field.ty));
    let (noise, entries) = (input.repeat(8), 7..7 + ENTRIES as u64);
    let mut values = Unstructured::new(&noise);
    if let Ok(filter) = expr.bind(offer()) {
        filter.inputs().iter().for_each(|input| OFFER[input.index].ty.check_view(&input.view).unwrap());
        let arrays =
            Vec::from_iter(filter.inputs().iter().map(|input| any_values(&mut values, &input.view, ENTRIES)));
        assert!(filter.evaluate(entries.clone(), &arrays).map_or(true, |verdicts| verdicts.len() == ENTRIES));
    }
    if let Ok(column) = expr.bind_numbers(offer()) {
        let numbers = column.values(entries.clone(), &any_values(&mut values, &column.input().view, ENTRIES));
        assert!(numbers.iter().flatten().all(|(entry, _)| entries.contains(entry)));
    }
}
