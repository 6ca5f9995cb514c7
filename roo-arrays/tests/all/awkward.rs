//! Arrays go to Awkward Array's forms and buffers, and come from any of its nodes.

use std::collections::HashMap;

use roo_arrays::awkward::{from_buffers, to_buffers};
use roo_arrays::{Array, Buffer, Result, Type, json};
use serde::{Deserialize, Serialize};

#[derive(Serialize, Deserialize)]
enum Colour {
    Red,
    Green,
}

#[derive(Serialize, Deserialize)]
enum Shape {
    Point,
    Line(i8, Option<String>),
}

#[derive(Serialize, Deserialize)]
enum Only {
    Value(u16),
}

#[derive(Serialize, Deserialize)]
struct Event {
    flag: bool,
    id: uuid::Uuid,
    lists: Vec<Vec<f32>>,
    matrix: [[i16; 2]; 2],
    twice: Option<Option<u8>>,
    colour: Option<Colour>,
    shapes: Vec<Shape>,
    only: Only,
}

#[test]
fn an_array_comes_back_from_its_buffers() {
    let event = |n: u8| Event {
        flag: n > 1,
        id: uuid::Uuid::from_bytes([n; 16]),
        lists: vec![vec![1.5; n.into()], vec![]],
        matrix: [[1, 2], [3, n.into()]],
        twice: [None, Some(None), Some(Some(9))][usize::from(n)],
        colour: (n > 0).then_some(if n == 1 { Colour::Green } else { Colour::Red }),
        shapes: vec![Shape::Line(-3, Some("é".repeat(n.into()))), Shape::Point],
        only: Only::Value(n.into()),
    };
    let ty = Type::of::<Event>().unwrap();
    let mut array = Array::new(&ty);
    array.push_all(&[0, 1, 2].map(event)).unwrap();
    assert!(to_buffers(&Type::String, array.clone()).is_err());
    let parts = to_buffers(&ty, array.clone()).unwrap();
    let buffer = |name: &str| parts.buffers.get(name).map(|buffer| &buffer[..]);
    assert_eq!(from_buffers(&parts.form, parts.length, buffer).unwrap(), (ty, array));
}

/// The values of a `node` around the numbers 10 to 15.
fn values(node: &str, length: usize, buffers: &[(&str, Buffer)]) -> Result<String> {
    let numbers = r#"{"class": "NumpyArray", "primitive": "int32", "form_key": "n", "parameters": {}}"#;
    let form = format!(r#"{{"form_key": "k", {}}}"#, node.replace('N', numbers).replace('\'', "\""));
    let mut buffers: HashMap<_, _> =
        buffers.iter().map(|(role, buffer)| (format!("k-{role}"), buffer.clone())).collect();
    buffers.insert("n-data".into(), (10..16i32).collect());
    let (ty, array) = from_buffers(&form, length, |name| buffers.get(name).map(|buffer| &buffer[..]))?;
    assert!(array.fits(&ty));
    let mut text = Vec::new();
    for at in 0..length {
        json::write_value(&mut text, &ty, &array, at)?;
        text.push(b' ');
    }
    Ok(format!("{}{ty}", String::from_utf8(text).unwrap()))
}

#[test]
fn nodes_with_gaps_repeats_and_masks_are_packed() {
    let list = "'class': 'ListArray', 'starts': 'i32', 'stops': 'i32', 'content': N";
    let sliced = "'class': 'ListOffsetArray', 'offsets': 'u32', 'content': N";
    let indexed = "'class': 'IndexedArray', 'index': 'i32', 'content': N";
    let bytes = "'class': 'ByteMaskedArray', 'mask': 'i8', 'valid_when': false, 'content': N";
    let bits =
        "'class': 'BitMaskedArray', 'mask': 'u8', 'valid_when': true, 'lsb_order': false, 'content': N";
    let union = "'class': 'UnionArray', 'tags': 'i8', 'index': 'i32', 'contents': [N, N]";
    let ints = |values: &[i32]| Buffer::from(values);
    let cases = [
        (list, vec![("starts", ints(&[4, 0, 4])), ("stops", ints(&[6, 1, 4]))], "[14,15] [10] [] [i32]"),
        (sliced, vec![("offsets", ints(&[2, 3, 3, 5]))], "[12] [] [13,14] [i32]"),
        (indexed, vec![("index", ints(&[5, 5, 0]))], "15 15 10 i32"),
        (bytes, vec![("mask", vec![0u8, 1, 0].into())], "10 null 12 "),
        (bits, vec![("mask", vec![0b0110_0000u8].into())], "null 11 12 "),
        (
            union,
            vec![("tags", vec![1u8, 0, 1].into()), ("index", ints(&[3, 2, 1]))],
            r#"{"1":13} {"0":12} {"1":11} "#,
        ),
        ("'class': 'RegularArray', 'size': 2, 'content': N", vec![], "[10,11] [12,13] [14,15] "),
        (sliced, vec![("offsets", ints(&[2, 3, 3, 7]))], "buffer n-data: it has fewer than 7 elements"),
        (sliced, vec![("offsets", ints(&[2, 1, 3, 5]))], "a list ends before it starts"),
        (indexed, vec![("index", ints(&[5, -1, 0]))], "buffer k-index: it has a negative number"),
        (indexed, vec![], "buffer k-index: it is missing"),
    ];
    for (node, buffers, expected) in cases {
        let found = values(node, 3, &buffers).unwrap_or_else(|error| error.to_string());
        assert!(found.starts_with(expected), "{found}");
    }
}
