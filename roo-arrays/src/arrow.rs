//! Types and arrays as Apache Arrow's, in forms that pyarrow, polars, DuckDB and Parquet all have.
//!
//! ```
//! use roo_arrays::{Array, Field, Type, arrow};
//!
//! let pt = Field::new("pt", Type::of::<Vec<f32>>()?);
//! let mut values = Array::new(&pt.ty);
//! values.push(&vec![41.5f32, 20.25])?;
//!
//! let batch = arrow::batch(&[pt], vec![values])?;
//! assert_eq!(batch.num_rows(), 1);
//! assert_eq!(batch.schema().field(0).name(), "pt");
//! # Ok::<(), roo_arrays::Error>(())
//! ```
//!
//! A type is first made [plain](Type::plain). Lists, strings and bytes are Arrow's large kinds, an enum without data
//! is a dictionary of its names, and a UUID is the extension `arrow.uuid`. Only options are nullable.
//!
//! Arrow takes over the memory of numbers and offsets. Bools are copied, as it packs them, and so are the values of
//! an option that lacks some, as it leaves room for those.

use std::sync::Arc;

use arrow_array::types::{self, ArrowPrimitiveType};
use arrow_array::{
    Array as _, ArrayRef, BooleanArray, DictionaryArray, FixedSizeBinaryArray, FixedSizeListArray,
    Int64Array, LargeBinaryArray, LargeListArray, LargeStringArray, PrimitiveArray, RecordBatch, StringArray,
    StructArray,
};
use arrow_buffer::{BooleanBuffer, NullBuffer, OffsetBuffer};
use arrow_schema::{ArrowError, SchemaRef};

use crate::{Array, Buffer, Context, Error, ErrorKind, Field, Result, Scalar, Type};

/// The schema of each [`batch`] of these `columns`.
pub fn schema(columns: &[Field]) -> Result<SchemaRef> {
    Ok(batch(columns, columns.iter().map(|column| Array::new(&column.ty)).collect())?.schema())
}

/// A table with an array for each of the `columns`, of which there is at least one.
///
/// A string that is not UTF-8 is an error, which names its branch.
pub fn batch(columns: &[Field], arrays: Vec<Array>) -> Result<RecordBatch> {
    let (mut fields, mut converted) = (Vec::new(), Vec::new());
    for (Field { name, ty }, values) in columns.iter().zip(arrays) {
        let plain = ty.plain();
        let values = convert(&plain, values.into_plain(ty)).at(|| format!("branch {name}"))?;
        fields.push(field(name, &plain, &values));
        converted.push(values);
    }
    Ok(RecordBatch::try_new(arrow_schema::Schema::new(fields).into(), converted)?)
}

fn field(name: &str, ty: &Type, values: &ArrayRef) -> arrow_schema::Field {
    let field = arrow_schema::Field::new(name, values.data_type().clone(), matches!(ty, Type::Option(_)));
    match ty {
        Type::Option(item) => self::field(name, item, values).with_nullable(true),
        Type::Uuid => field.with_metadata([("ARROW:extension:name", "arrow.uuid")]),
        _ => field,
    }
}

fn convert(ty: &Type, array: Array) -> Result<ArrayRef> {
    let item_field = |ty, items: &ArrayRef| Arc::new(field("item", ty, items));
    Ok(match (ty, array) {
        (Type::Scalar(_), Array::Scalars(scalar, values)) => scalars(scalar, values),
        (Type::String, Array::List { offsets, items }) => {
            let text = LargeStringArray::try_new(OffsetBuffer::new(offsets.into()), bytes(*items)?, None);
            Arc::new(text.map_err(|_| ErrorKind::Unsupported.because("a string is not UTF-8"))?)
        }
        (Type::Bytes, Array::List { offsets, items }) => {
            Arc::new(LargeBinaryArray::try_new(OffsetBuffer::new(offsets.into()), bytes(*items)?, None)?)
        }
        (Type::Uuid, Array::Fixed { items, .. }) => {
            Arc::new(FixedSizeBinaryArray::try_new(16, bytes(*items)?, None)?)
        }
        (Type::Enum(labels), Array::Scalars(_, numbers)) => {
            let names = StringArray::from_iter_values(labels.iter().map(|label| &label.name));
            Arc::new(DictionaryArray::try_new(primitive::<types::Int32Type>(numbers), Arc::new(names))?)
        }
        (Type::Seq(_, item), Array::List { offsets, items }) => {
            let (offsets, items) = (OffsetBuffer::new(offsets.into()), convert(item, *items)?);
            Arc::new(LargeListArray::try_new(item_field(item, &items), offsets, items, None)?)
        }
        (Type::Array(item, _), Array::Fixed { len, size, items }) => {
            let too_long = |_| ErrorKind::Unsupported.because(format!("Arrow has no array of {size} items"));
            let (size, items) = (i32::try_from(size).map_err(too_long)?, convert(item, *items)?);
            Arc::new(FixedSizeListArray::try_new_with_length(
                item_field(item, &items),
                size,
                items,
                None,
                len,
            )?)
        }
        (Type::Struct(members), Array::Record { fields, .. }) => {
            let values = members.iter().zip(fields).map(|(member, values)| convert(&member.ty, values));
            let values: Vec<_> = values.collect::<Result<_>>()?;
            let fields = members.iter().zip(&values).map(|(it, values)| field(&it.name, &it.ty, values));
            Arc::new(StructArray::try_new(fields.collect(), values, None)?)
        }
        (Type::Option(item), Array::Option { index, items }) => spread(convert(item, *items)?, index)?,
        _ => return Err(not_of_type()),
    })
}

/// Puts a null between `items` wherever `index` is negative.
fn spread(items: ArrayRef, mut index: Vec<i64>) -> Result<ArrayRef> {
    if items.len() == index.len() {
        return Ok(items);
    }
    if items.is_empty() {
        return Ok(arrow_array::new_null_array(items.data_type(), index.len()));
    }
    let present = NullBuffer::new(BooleanBuffer::collect_bool(index.len(), |at| index[at] >= 0));
    index.iter_mut().for_each(|at| *at = 0.max(*at));
    Ok(arrow_select::take::take(&items, &Int64Array::new(index.into(), Some(present)), None)?)
}

fn scalars(scalar: Scalar, values: Buffer) -> ArrayRef {
    match scalar {
        Scalar::Bool => {
            Arc::new(BooleanArray::from(BooleanBuffer::collect_bool(values.len(), |at| values[at] != 0)))
        }
        Scalar::I8 => Arc::new(primitive::<types::Int8Type>(values)),
        Scalar::I16 => Arc::new(primitive::<types::Int16Type>(values)),
        Scalar::I32 => Arc::new(primitive::<types::Int32Type>(values)),
        Scalar::I64 => Arc::new(primitive::<types::Int64Type>(values)),
        Scalar::U8 => Arc::new(primitive::<types::UInt8Type>(values)),
        Scalar::U16 => Arc::new(primitive::<types::UInt16Type>(values)),
        Scalar::U32 => Arc::new(primitive::<types::UInt32Type>(values)),
        Scalar::U64 => Arc::new(primitive::<types::UInt64Type>(values)),
        Scalar::F32 => Arc::new(primitive::<types::Float32Type>(values)),
        Scalar::F64 => Arc::new(primitive::<types::Float64Type>(values)),
    }
}

fn primitive<T: ArrowPrimitiveType>(values: Buffer) -> PrimitiveArray<T> {
    PrimitiveArray::new(hand_over(values).into(), None)
}

fn bytes(array: Array) -> Result<arrow_buffer::Buffer> {
    if let Array::Scalars(_, values) = array { Ok(hand_over(values)) } else { Err(not_of_type()) }
}

fn hand_over(buffer: Buffer) -> arrow_buffer::Buffer {
    bytes::Bytes::from_owner(buffer).into()
}

fn not_of_type() -> Error {
    ErrorKind::Mismatch.because("the values are not of their declared type")
}

impl From<ArrowError> for Error {
    fn from(error: ArrowError) -> Self {
        ErrorKind::Mismatch.because(error)
    }
}
