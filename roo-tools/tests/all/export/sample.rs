//! Files with random values of every kind of type, in every kind of container.

use std::path::Path;

use arbitrary::Unstructured;
use fastrand::Rng;
use hdf5_back::{Array, Field, Scalar, SeqKind, Storage, Type, json};
use roo_store::{NewEventFile, Options, Records};
use roo_utils::Origin;

/// The stream `Events`. A branch whose name ends in `_gaps` is absent where its option is none.
pub struct Sample(pub Vec<(Field, Array)>);

impl Sample {
    /// `count` branches of random types.
    pub fn random(seed: u64, count: usize, entries: usize) -> Self {
        let mut rng = Rng::with_seed(seed);
        let bytes: Vec<_> = (0..1 << 14).map(|_| rng.u8(..)).collect();
        let mut input = Unstructured::new(&bytes);
        Self::of((0..count).map(|_| roo_fuzz::values::any_type(&mut input, 5)), entries, &mut rng)
    }

    /// Each kind of type on its own, and the compound ones and a few others inside each container.
    pub fn every_type(entries: usize) -> Self {
        use Scalar::*;
        let (float, unit) = (Type::Scalar(F32), Type::UNIT);
        let named = |types: &[&Type]| {
            Vec::from_iter(types.iter().zip(["a", "é", "c"]).map(|(&ty, name)| Field::new(name, ty.clone())))
        };
        let containers = |ty: &Type| {
            [
                Type::list(ty.clone()),
                Type::Array(ty.clone().into(), 2),
                Type::Option(ty.clone().into()),
                Type::Struct(named(&[ty, &float])),
                Type::Tuple(vec![Type::Scalar(I8), ty.clone()]),
                Type::Map(Type::String.into(), ty.clone().into()),
                Type::Enum(named(&[&unit, ty, &float])),
            ]
        };
        let label = Type::Enum(named(&[&unit, &unit, &unit]));
        let inner =
            [Type::Scalar(Bool), Type::String, Type::Bytes, Type::Uuid, label, unit.clone(), Type::Ref];
        let inner = Vec::from_iter(inner.into_iter().chain(containers(&Type::Scalar(I16))));
        let numbers = [I8, I16, I32, I64, U8, U16, U32, U64, F32, F64].map(Type::Scalar);
        let set = Type::Seq(SeqKind::Set, Type::Scalar(U8).into());
        let others = [Type::Char, Type::I128, Type::U128, set, Type::Array(float.clone().into(), 0)];
        let all =
            numbers.into_iter().chain(others).chain(inner.clone()).chain(inner.iter().flat_map(containers));
        Self::of(all, entries, &mut Rng::with_seed(18))
    }

    pub fn of(types: impl Iterator<Item = Type>, entries: usize, rng: &mut Rng) -> Self {
        let branch = |(number, ty): (usize, Type)| {
            let mut values = Array::new(&ty);
            (0..entries).for_each(|_| push(rng, &ty, &mut values));
            let has_gaps =
                matches!(ty, Type::Option(_)) && number % 2 == 0 && values.children()[0].len() < entries;
            (Field::new(format!("b{number}{}", if has_gaps { "_gaps" } else { "" }), ty), values)
        };
        Self(types.enumerate().map(branch).collect())
    }

    pub fn write(&self, path: &Path) {
        let mut file = NewEventFile::create(path, &Options::default()).unwrap();
        let (mut stream, mut branches) = (file.create_stream("Events").unwrap(), Vec::new());
        for (Field { name, ty }, array) in &self.0 {
            let (ty, values) = match name.ends_with("_gaps") {
                true => (ty.children()[0], roo_store::Values::from_options(array.clone())),
                false => (ty, array.clone().into()),
            };
            let mut branch = stream.create_branch(name, ty.clone(), Storage::default(), None).unwrap();
            branch.set_origins(&Origin::new(name), &[]);
            branch.append(&roo_store::BranchBlock { values, spans: Vec::new() }).unwrap();
            branches.push(branch);
        }
        stream.add_entries(self.0[0].1.len() as u64, None);
        stream.finish(branches).unwrap();
        file.seal(&Records::default()).unwrap().publish().unwrap();
    }

    /// For each branch, its type and the list of its plain values.
    pub fn expected(&self) -> serde_json::Value {
        let branch = |(Field { name, ty }, array): &(Field, Array)| {
            let (offsets, items) = (vec![0, array.len() as i64], array.clone().into_plain(ty).into());
            let mut text = Vec::new();
            json::write_value(&mut text, &Type::list(ty.plain()), &Array::List { offsets, items }, 0)
                .unwrap();
            // As text, so that no float is parsed on its way.
            (name.clone(), serde_json::json!([ty.to_string(), String::from_utf8(text).unwrap()]))
        };
        self.0.iter().map(branch).collect()
    }
}

fn push(rng: &mut Rng, ty: &Type, array: &mut Array) {
    let inner = ty.children();
    match (ty, array) {
        (Type::Scalar(Scalar::Bool), Array::Scalars(_, values)) => values.push(rng.u8(..2)),
        (Type::Char, Array::Scalars(_, values)) => values.push(u32::from(rng.char(..))),
        (Type::Enum(labels), Array::Scalars(_, values)) => values.push(rng.u32(..labels.len() as u32)),
        (_, Array::Scalars(scalar, values)) => {
            values.extend_from_slice(&rng.u64(..).to_le_bytes()[..scalar.width()])
        }
        (Type::String, array) => array
            .push(&String::from_iter((0..rng.usize(..4)).filter_map(|_| rng.choice(['a', 'é', '"', '粒']))))
            .unwrap(),
        (_, Array::List { offsets, items }) => {
            let item = if let Type::Seq(_, item) = ty { item } else { ty };
            (0..rng.usize(..4)).for_each(|_| push(rng, item, items));
            offsets.push(items.len() as i64);
        }
        (_, Array::Fixed { len, size, items }) => {
            (0..*size).for_each(|_| push(rng, inner.first().unwrap_or(&ty), items));
            *len += 1;
        }
        (_, Array::Record { len, fields }) => {
            inner.iter().zip(fields).for_each(|(ty, field)| push(rng, ty, field));
            *len += 1;
        }
        (_, Array::Option { index, .. }) if rng.u8(..3) == 0 => index.push(-1),
        (_, Array::Option { index, items }) => {
            index.push(items.len() as i64);
            push(rng, inner[0], items);
        }
        (_, Array::Union { tags, index, variants }) => {
            let tag = rng.usize(..variants.len());
            tags.push(tag as u8);
            index.push(variants[tag].len() as i64);
            push(rng, inner[tag], &mut variants[tag]);
        }
    }
}
