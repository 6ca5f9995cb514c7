//! Types in plain terms, and as Arrow's.

use std::collections::BTreeMap;

use roo_arrays::{Array, Type, json};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

#[derive(Serialize, Deserialize)]
enum Shape {
    Point,
    Circle(f32),
    Named(Option<String>),
}

#[derive(Serialize, Deserialize)]
enum Colour {
    Red,
    Green,
}

fn values<T: Serialize + DeserializeOwned>(values: &[T]) -> (Type, Array) {
    let ty = Type::of::<T>().unwrap();
    let mut array = Array::new(&ty);
    array.push_all(values).unwrap();
    (ty, array)
}

fn shapes() -> (Type, Array) {
    values(&[Shape::Circle(0.5), Shape::Named(None), Shape::Point])
}

#[test]
fn plain_values_say_the_same_and_come_back() {
    let cases = [
        (
            shapes(),
            concat!(
                r#"{"Point":null,"Circle":0.5,"Named":null}"#,
                r#"{"Point":null,"Circle":null,"Named":{"Some":null}}"#,
                r#"{"Point":true,"Circle":null,"Named":null}"#
            ),
        ),
        (values(&[BTreeMap::from([('a', (3u8, ()))])]), r#"[{"key":97,"value":{"_0":3,"_1":true}}]"#),
        (values(&[None, Some(None), Some(Some(7u128 << 64))]), r#"null{"Some":null}{"Some":[0,7]}"#),
    ];
    for ((ty, array), expected) in cases {
        let (plain, mut text) = (array.clone().into_plain(&ty), Vec::new());
        assert!(plain.fits(&ty.plain()), "{ty}");
        (0..plain.len()).for_each(|at| json::write_value(&mut text, &ty.plain(), &plain, at).unwrap());
        assert_eq!(String::from_utf8(text).unwrap(), expected);
        assert_eq!(Array::from_plain(plain, &ty).unwrap(), array);
    }
}

#[test]
fn what_the_type_does_not_have_is_refused_on_the_way_back() {
    type Options = (Option<bool>, Option<f32>, Option<(Option<String>,)>);
    let cases = [
        (values::<Options>(&[(None, None, None)]).1, shapes().0),
        (values::<Options>(&[(Some(true), Some(0.5), None)]).1, shapes().0),
        (values(&["Blue".to_owned()]).1, Type::of::<Colour>().unwrap()),
        (values(&[vec![1u8], vec![2, 3, 4]]).1, Type::of::<[u8; 2]>().unwrap()),
    ];
    for (plain, ty) in cases {
        assert!(Array::from_plain(plain, &ty).is_err(), "{ty}");
    }
}

#[cfg(feature = "arrow")]
mod arrow {
    use arrow_array::cast::AsArray;
    use arrow_array::types::{Float32Type, Int32Type};
    use roo_arrays::Field;

    use super::*;

    fn convert((ty, array): (Type, Array)) -> roo_arrays::Result<arrow_array::ArrayRef> {
        let columns = [Field::new("x", ty)];
        let batch = roo_arrays::arrow::batch(&columns, vec![array])?;
        assert_eq!(batch.schema(), roo_arrays::arrow::schema(&columns)?);
        batch.column(0).to_data().validate_full()?;
        Ok(batch.column(0).clone())
    }

    #[test]
    fn numbers_are_not_copied() {
        let (ty, array) = values(&[vec![1.5f32], vec![], vec![2.5, 3.5]]);
        let start = array.value_bytes(0).unwrap().as_ptr();
        let lists = convert((ty, array)).unwrap();
        let numbers = lists.as_list::<i64>().values().as_primitive::<Float32Type>().values();
        assert_eq!((&numbers[..], numbers.as_ptr().cast()), (&[1.5, 2.5, 3.5][..], start));
    }

    #[test]
    fn options_get_room_for_their_nulls() {
        let shapes = convert(shapes()).unwrap();
        let circles = shapes.as_struct().column(1).as_primitive::<Float32Type>();
        assert_eq!(Vec::from_iter(circles), [Some(0.5), None, None]);
        let colours = convert(values(&[None, Some(Colour::Green), Some(Colour::Red)])).unwrap();
        assert_eq!(Vec::from_iter(colours.as_dictionary::<Int32Type>().keys()), [None, Some(1), Some(0)]);
        assert_eq!(convert(values(&[None::<[(u8, String); 2]>])).unwrap().null_count(), 1);
    }

    #[test]
    fn text_that_is_not_utf8_is_refused() {
        let error = convert((Type::String, values(&[vec![0xe9u8]]).1)).unwrap_err();
        assert_eq!(error.to_string(), "branch x: a string is not UTF-8");
    }
}
