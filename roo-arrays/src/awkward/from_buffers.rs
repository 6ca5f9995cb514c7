//! Builds an array from any form. Awkward Array's nodes may leave gaps, repeat values or reorder them, so each is asked
//! for the *runs* of its values that its parent shows.

use std::ops::Range;

use serde::Deserialize;

use crate::{Array, Buffer, Context, Error, ErrorKind, Field, Result, Scalar, Type};

/// The most values of one node. Those that hold nothing, or repeat, have no buffer to vouch for their number.
const MAX_VALUES: usize = 1 << 40;

/// The type and the values that Awkward Array's `to_buffers` describes. `buffer` gives the little-endian bytes of the
/// buffer with a name such as `node1-data`. Every offset and index is checked.
///
/// A union becomes an enum. If each of its contents is a record of one field, the fields name the variants, and
/// otherwise their numbers do. Categorical text becomes an enum without data, and an empty node of no type is of `f64`.
pub fn from_buffers<'a>(
    form: &str,
    length: usize,
    buffer: impl Fn(&str) -> Option<&'a [u8]>,
) -> Result<(Type, Array)> {
    let form: Node =
        serde_json::from_str(form).map_err(|error| ErrorKind::Invalid.because(error).at("the form"))?;
    let (ty, array) = Source(&buffer).build(&form, &Runs::first(length)?)?;
    ty.validate().map(|()| (ty, array))
}

#[derive(Deserialize)]
struct Node {
    #[serde(flatten)]
    class: Class,
    form_key: Option<String>,
    parameters: Option<Parameters>,
}

#[derive(Deserialize)]
struct Parameters {
    #[serde(rename = "__array__")]
    behaviour: Option<String>,
}

#[derive(Deserialize)]
#[serde(tag = "class")]
#[allow(clippy::enum_variant_names, reason = "they are Awkward Array's")]
enum Class {
    EmptyArray,
    NumpyArray {
        primitive: String,
        #[serde(default)]
        inner_shape: Vec<usize>,
    },
    RegularArray {
        size: usize,
        content: Box<Node>,
    },
    ListOffsetArray {
        offsets: Scalar,
        content: Box<Node>,
    },
    ListArray {
        starts: Scalar,
        stops: Scalar,
        content: Box<Node>,
    },
    RecordArray {
        fields: Option<Vec<String>>,
        contents: Vec<Node>,
    },
    IndexedArray {
        index: Scalar,
        content: Box<Node>,
    },
    IndexedOptionArray {
        index: Scalar,
        content: Box<Node>,
    },
    ByteMaskedArray {
        valid_when: bool,
        content: Box<Node>,
    },
    BitMaskedArray {
        valid_when: bool,
        lsb_order: bool,
        content: Box<Node>,
    },
    UnmaskedArray {
        content: Box<Node>,
    },
    UnionArray {
        index: Scalar,
        contents: Vec<Node>,
    },
}

impl Node {
    fn behaviour(&self) -> Option<&str> {
        self.parameters.as_ref()?.behaviour.as_deref()
    }
}

struct Source<'f, 'a>(&'f dyn Fn(&str) -> Option<&'a [u8]>);

impl<'a> Source<'_, 'a> {
    fn build(&self, node: &Node, runs: &Runs) -> Result<(Type, Array)> {
        match &node.class {
            Class::EmptyArray if runs.len > 0 => {
                Err(ErrorKind::Invalid.because("an empty node has no values"))
            }
            Class::EmptyArray => Ok((Type::Scalar(Scalar::F64), Array::Scalars(Scalar::F64, Buffer::new()))),
            Class::NumpyArray { primitive, inner_shape } => {
                self.numbers(node, scalar(primitive)?, inner_shape, runs)
            }
            Class::RegularArray { size, content } => {
                let (item, items) = self.build(content, &runs.times(*size)?)?;
                Ok(match node.behaviour() {
                    Some("bytestring") if *size == 16 && item == Type::Scalar(Scalar::U8) => {
                        (Type::Uuid, fixed(runs, *size, item, items).1)
                    }
                    Some("string" | "bytestring") => {
                        list(node, (0..=runs.len).map(|at| (at * size) as i64).collect(), item, items)
                    }
                    _ => fixed(runs, *size, item, items),
                })
            }
            Class::ListOffsetArray { offsets, content } => {
                let offsets = self.integers(node, "offsets", *offsets)?;
                self.lists(node, content, runs, |at| Ok(offsets.place(at)?..offsets.place(at + 1)?))
            }
            Class::ListArray { starts, stops, content } => {
                let (starts, stops) =
                    (self.integers(node, "starts", *starts)?, self.integers(node, "stops", *stops)?);
                self.lists(node, content, runs, |at| Ok(starts.place(at)?..stops.place(at)?))
            }
            Class::RecordArray { fields: names, contents } => {
                let built = contents.iter().map(|content| self.build(content, runs));
                let (types, fields): (Vec<_>, _) = built.collect::<Result<_>>()?;
                let ty = match names {
                    Some(names) if names.len() != types.len() => {
                        return Err(ErrorKind::Invalid.because("a record lacks a name or a content"));
                    }
                    Some(names) => {
                        Type::Struct(names.iter().zip(types).map(|(name, ty)| Field::new(name, ty)).collect())
                    }
                    None => Type::Tuple(types),
                };
                Ok((ty, Array::Record { len: runs.len, fields }))
            }
            Class::IndexedArray { index, content } => {
                self.indexed(node, &self.integers(node, "index", *index)?, content, runs)
            }
            Class::IndexedOptionArray { index, content } => {
                let index = self.integers(node, "index", *index)?;
                self.options(content, runs, |at| Ok(index.get(at)?.try_into().ok()))
            }
            Class::ByteMaskedArray { valid_when, content } => {
                let mask = self.integers(node, "mask", Scalar::U8)?;
                self.options(content, runs, |at| Ok(((mask.get(at)? != 0) == *valid_when).then_some(at)))
            }
            Class::BitMaskedArray { valid_when, lsb_order, content } => {
                let (mask, bit) =
                    (
                        self.integers(node, "mask", Scalar::U8)?,
                        |at| if *lsb_order { at % 8 } else { 7 - at % 8 },
                    );
                self.options(content, runs, |at| {
                    Ok(((mask.get(at / 8)? >> bit(at) & 1 == 1) == *valid_when).then_some(at))
                })
            }
            Class::UnmaskedArray { content } => {
                let (item, items) = self.build(content, runs)?;
                Ok(option(item, (0..runs.len as i64).collect(), items))
            }
            Class::UnionArray { index, contents } => {
                self.union(node, &self.integers(node, "index", *index)?, contents, runs)
            }
        }
    }

    fn numbers(&self, node: &Node, scalar: Scalar, shape: &[usize], runs: &Runs) -> Result<(Type, Array)> {
        if let Some((&size, inner)) = shape.split_first().filter(|_| shape.len() <= crate::MAX_DEPTH) {
            let (item, items) = self.numbers(node, scalar, inner, &runs.times(size)?)?;
            return Ok(fixed(runs, size, item, items));
        }
        let (data, mut bytes) = (self.integers(node, "data", scalar)?, Buffer::new());
        for run in &runs.ranges {
            let part = data.bytes_of(run.clone())?;
            bytes.try_reserve(part.len())?;
            bytes.extend_from_slice(part);
        }
        match shape {
            [] => Ok((Type::Scalar(scalar), Array::Scalars(scalar, bytes))),
            _ => Err(ErrorKind::Unsupported.because("too many dimensions")),
        }
    }

    fn lists(
        &self,
        node: &Node,
        content: &Node,
        runs: &Runs,
        items_of: impl Fn(usize) -> Result<Range<usize>>,
    ) -> Result<(Type, Array)> {
        let (mut offsets, mut inner) = (vec![0], Runs::default());
        for at in runs.places() {
            inner.push(items_of(at)?)?;
            offsets.push(inner.len as i64);
        }
        self.build(content, &inner).map(|(item, items)| list(node, offsets, item, items))
    }

    fn options(
        &self,
        content: &Node,
        runs: &Runs,
        place_of: impl Fn(usize) -> Result<Option<usize>>,
    ) -> Result<(Type, Array)> {
        let (mut index, mut inner) = (Vec::new(), Runs::default());
        for at in runs.places() {
            index.push(place_of(at)?.map_or(Ok(-1), |place| inner.push_one(place))?);
        }
        self.build(content, &inner).map(|(item, items)| option(item, index, items))
    }

    fn indexed(&self, node: &Node, index: &Integers, content: &Node, runs: &Runs) -> Result<(Type, Array)> {
        let mut inner = Runs::default();
        runs.places().try_for_each(|at| inner.push_one(index.place(at)?).map(drop))?;
        let (Some("categorical"), Some("string"), Class::ListOffsetArray { offsets, .. }) =
            (node.behaviour(), content.behaviour(), &content.class)
        else {
            return self.build(content, &inner);
        };
        let count =
            (self.integers(content, "offsets", *offsets)?.bytes.len() / offsets.width()).saturating_sub(1);
        let (_, names) = self.build(content, &Runs::first(count)?)?;
        let labels = (0..count).map(|at| Ok(Field::new(names.get::<String>(at)?, Type::UNIT)));
        if inner.places().any(|label| label >= count) {
            return Err(index.invalid("it names a category that is not there"));
        }
        Ok((
            Type::Enum(labels.collect::<Result<_>>()?),
            Array::Scalars(Scalar::U32, inner.places().map(|label| label as u32).collect()),
        ))
    }

    fn union(&self, node: &Node, places: &Integers, contents: &[Node], runs: &Runs) -> Result<(Type, Array)> {
        let stored_tags = self.integers(node, "tags", Scalar::I8)?;
        let (mut tags, mut index, mut inner) =
            (Vec::new(), Vec::new(), vec![Runs::default(); contents.len()]);
        for at in runs.places() {
            let tag = stored_tags.place(at)?;
            index.push(
                inner
                    .get_mut(tag)
                    .ok_or_else(|| stored_tags.invalid("a tag names no content"))?
                    .push_one(places.place(at)?)?,
            );
            tags.push(tag as u8);
        }
        let mut built = contents
            .iter()
            .zip(&inner)
            .map(|(content, runs)| self.build(content, runs))
            .collect::<Result<Vec<_>>>()?;
        // Awkward Array has no union of one, so that has a second content which is never used.
        if matches!(&built[..], [(Type::Struct(_), _), (Type::Tuple(none), unused)] if none.is_empty() && unused.is_empty())
        {
            built.pop();
        }
        let is_named = built.iter().all(|(ty, _)| matches!(ty, Type::Struct(fields) if fields.len() == 1));
        let variant = |(number, built): (usize, (Type, Array))| match built {
            (Type::Struct(mut one), Array::Record { mut fields, .. }) if is_named => {
                (one.remove(0), fields.remove(0))
            }
            (ty, array) => (Field::new(number.to_string(), ty), array),
        };
        let (fields, variants) = built.into_iter().enumerate().map(variant).unzip();
        Ok(match Type::Enum(fields) {
            ty if ty.is_label() => {
                (ty, Array::Scalars(Scalar::U32, tags.into_iter().map(u32::from).collect()))
            }
            ty => (ty, Array::Union { tags, index, variants }),
        })
    }

    fn integers(&self, node: &Node, role: &str, scalar: Scalar) -> Result<Integers<'a>> {
        let name = format!("{}-{role}", node.form_key.as_deref().unwrap_or("None"));
        let bytes = self.0(&name)
            .ok_or_else(|| ErrorKind::NotFound.because("it is missing"))
            .at(|| format!("buffer {name}"))?;
        Ok(Integers { name, scalar, bytes })
    }
}

fn scalar(primitive: &str) -> Result<Scalar> {
    let name = primitive.replace("uint", "u").replace("int", "i").replace("float", "f");
    serde_json::from_value(name.into())
        .map_err(|_| ErrorKind::Unsupported.because(format!("{primitive} cannot be stored")))
}

fn fixed(runs: &Runs, size: usize, item: Type, items: Array) -> (Type, Array) {
    (Type::Array(item.into(), size), Array::Fixed { len: runs.len, size, items: items.into() })
}

fn list(node: &Node, offsets: Vec<i64>, item: Type, items: Array) -> (Type, Array) {
    let ty = match (node.behaviour(), item) {
        (Some("string"), Type::Scalar(Scalar::U8)) => Type::String,
        (Some("bytestring"), Type::Scalar(Scalar::U8)) => Type::Bytes,
        (_, item) => Type::list(item),
    };
    (ty, Array::List { offsets, items: items.into() })
}

/// Undoes the record that a form has between an option and an option or enum.
fn option(item: Type, index: Vec<i64>, items: Array) -> (Type, Array) {
    let (item, items) = match (item, items) {
        (Type::Struct(mut one), Array::Record { mut fields, .. }) if matches!(&one[..], [some] if some.name == "Some" && some.ty.needs_some()) => {
            (one.remove(0).ty, fields.remove(0))
        }
        plain => plain,
    };
    (Type::Option(item.into()), Array::Option { index, items: items.into() })
}

/// A buffer, which need not be aligned.
struct Integers<'a> {
    name: String,
    scalar: Scalar,
    bytes: &'a [u8],
}

impl Integers<'_> {
    fn bytes_of(&self, elements: Range<usize>) -> Result<&[u8]> {
        let [start, end] = [elements.start, elements.end].map(|at| at.saturating_mul(self.scalar.width()));
        self.bytes
            .get(start..end)
            .ok_or_else(|| self.invalid(&format!("it has fewer than {} elements", elements.end)))
    }

    fn get(&self, at: usize) -> Result<i128> {
        self.scalar.integer(self.bytes_of(at..at + 1)?).ok_or_else(|| self.invalid("it is not of integers"))
    }

    fn place(&self, at: usize) -> Result<usize> {
        self.get(at)?.try_into().map_err(|_| self.invalid("it has a negative number"))
    }

    fn invalid(&self, cause: &str) -> Error {
        ErrorKind::Invalid.because(cause).at(format!("buffer {}", self.name))
    }
}

/// Some values of a node, in order.
#[derive(Clone, Default)]
struct Runs {
    ranges: Vec<Range<usize>>,
    len: usize,
}

impl Runs {
    fn first(len: usize) -> Result<Self> {
        let mut runs = Self::default();
        runs.push(0..len).map(|()| runs)
    }

    fn places(&self) -> impl Iterator<Item = usize> {
        self.ranges.iter().cloned().flatten()
    }

    fn push(&mut self, range: Range<usize>) -> Result<()> {
        if range.start > range.end {
            return Err(ErrorKind::Invalid.because("a list ends before it starts"));
        }
        self.len = self.len.saturating_add(range.len());
        if self.len > MAX_VALUES {
            return Err(ErrorKind::Unsupported.because(format!("a node has over {MAX_VALUES} values")));
        }
        match self.ranges.last_mut() {
            _ if range.is_empty() => {}
            Some(last) if last.end == range.start => last.end = range.end,
            _ => self.ranges.push(range),
        }
        Ok(())
    }

    /// Returns the value's place among these.
    fn push_one(&mut self, place: usize) -> Result<i64> {
        self.push(place..place.wrapping_add(1)).map(|()| self.len as i64 - 1)
    }

    /// The items of these lists, which have `size` each.
    fn times(&self, size: usize) -> Result<Self> {
        let mut items = Self::default();
        for run in &self.ranges {
            let end =
                run.end.checked_mul(size).ok_or_else(|| ErrorKind::Unsupported.because("too many items"))?;
            items.push(run.start * size..end)?;
        }
        Ok(items)
    }
}
