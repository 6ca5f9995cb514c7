//! Writes values as JSON, as `roo dump` prints them.
//!
//! Lists and tuples are arrays, and a map is an array of `[key, value]`. Bytes are lowercase hex, and a UUID is
//! hyphenated. An enum is `"Variant"`, or `{"Variant": data}` if any variant has data. Floats take the shortest
//! form that reads back at their own width, or are `"NaN"`, `"Infinity"` or `"-Infinity"`.

use std::io::{self, Write};
use std::ops::Range;

use crate::{Array, ErrorKind, Field, Result, Scalar, Type};

/// Appends value `at` of `array`, whose type is `ty`.
pub fn write_value(out: &mut Vec<u8>, ty: &Type, array: &Array, at: usize) -> Result<()> {
    match (ty, array) {
        (Type::Scalar(Scalar::Bool), _) => {
            out.extend_from_slice(if array.get(at)? { b"true" } else { b"false" })
        }
        (Type::Scalar(Scalar::F32), _) => write_float(out, array.get::<f32>(at)?),
        (Type::Scalar(Scalar::F64), _) => write_float(out, array.get::<f64>(at)?),
        (Type::Scalar(Scalar::U64), _) => write_integer(out, array.get::<u64>(at)?),
        (Type::Scalar(scalar), _) => {
            write_integer(out, scalar.integer(array.get(at)?).expect("floats are handled above") as i64);
        }
        (Type::I128, _) => write_integer(out, array.get::<i128>(at)?),
        (Type::U128, _) => write_integer(out, array.get::<u128>(at)?),
        (Type::Char, _) => write_string(out, array.get::<char>(at)?.to_string().as_bytes()),
        (Type::String, _) => {
            let text: &[u8] = array.get(at)?;
            // The longest escape has 6 bytes.
            out.try_reserve(text.len() + 5 * text.iter().filter(|&&byte| needs_escape(byte)).count() + 2)
                .map_err(io::Error::from)?;
            write_string(out, text);
        }
        (Type::Uuid, _) => write!(out, "\"{}\"", array.get::<uuid::Uuid>(at)?)?,
        (Type::Bytes, _) => {
            let bytes: &[u8] = array.get(at)?;
            out.try_reserve(2 * bytes.len() + 2).map_err(io::Error::from)?;
            out.push(b'"');
            out.extend(bytes.iter().flat_map(|&byte| hex(byte)));
            out.push(b'"');
        }
        (Type::Array(item, _) | Type::Seq(_, item), _) => {
            let (items, range) = items(array, at)?;
            enclose(out, *b"[]", range, |out, at| write_value(out, item, items, at))?;
        }
        (Type::Map(key, value), _) => {
            let (pairs, range) = items(array, at)?;
            enclose(out, *b"[]", range, |out, at| write_tuple(out, [&**key, value], pairs, at))?;
        }
        (Type::Tuple(members), _) => write_tuple(out, members, array, at)?,
        (Type::Struct(_) | Type::Ref, _) => {
            let members = ty.fields().iter().zip(array.children());
            enclose(out, *b"{}", members, |out, (Field { name, ty }, array)| {
                write_member(out, name, ty, array, at)
            })?;
        }
        (Type::Option(item), Array::Option { index, items }) => match usize::try_from(index[at]) {
            Ok(at) if item.needs_some() => write_tagged(out, "Some", item, items, at)?,
            Ok(at) => write_value(out, item, items, at)?,
            Err(_) => out.extend_from_slice(b"null"),
        },
        (Type::Enum(fields), Array::Union { tags, index, variants }) => {
            let tag = usize::from(tags[at]);
            write_tagged(out, &fields[tag].name, &fields[tag].ty, &variants[tag], index[at] as usize)?;
        }
        (Type::Enum(labels), _) => {
            let label = labels.get(array.get::<u32>(at)? as usize).ok_or_else(not_of_type)?;
            write_string(out, label.name.as_bytes());
        }
        (Type::Option(_), _) => return Err(not_of_type()),
    }
    Ok(())
}

/// Appends a quoted string. Bytes above 0x7f pass unchanged.
pub fn write_string(out: &mut Vec<u8>, text: &[u8]) {
    out.push(b'"');
    for &byte in text {
        match byte {
            ..0x20 => out.extend(b"\\u00".iter().chain(&hex(byte))),
            b'"' | b'\\' => out.extend([b'\\', byte]),
            _ => out.push(byte),
        }
    }
    out.push(b'"');
}

fn needs_escape(byte: u8) -> bool {
    matches!(byte, ..0x20 | b'"' | b'\\')
}

fn not_of_type() -> crate::Error {
    ErrorKind::Damaged.because("a value is not of its declared type")
}

fn items(array: &Array, at: usize) -> Result<(&Array, Range<usize>)> {
    array.items(at..at + 1).ok_or_else(not_of_type)
}

fn hex(byte: u8) -> [u8; 2] {
    [byte >> 4, byte & 15].map(|digit| b"0123456789abcdef"[usize::from(digit)])
}

fn enclose<T>(
    out: &mut Vec<u8>,
    [open, close]: [u8; 2],
    items: impl IntoIterator<Item = T>,
    mut write: impl FnMut(&mut Vec<u8>, T) -> Result<()>,
) -> Result<()> {
    out.push(open);
    for (at, item) in items.into_iter().enumerate() {
        // Text can take many times the memory of its values. With room for a few numbers, only this fails for lack of it.
        out.try_reserve(128).map_err(io::Error::from)?;
        if at > 0 {
            out.push(b',');
        }
        write(out, item)?;
    }
    out.push(close);
    Ok(())
}

fn write_tuple<'a>(
    out: &mut Vec<u8>,
    members: impl IntoIterator<Item = &'a Type>,
    array: &Array,
    at: usize,
) -> Result<()> {
    enclose(out, *b"[]", members.into_iter().zip(array.children()), |out, (ty, array)| {
        write_value(out, ty, array, at)
    })
}

fn write_member(out: &mut Vec<u8>, name: &str, ty: &Type, array: &Array, at: usize) -> Result<()> {
    write_string(out, name.as_bytes());
    out.push(b':');
    write_value(out, ty, array, at)
}

fn write_tagged(out: &mut Vec<u8>, name: &str, ty: &Type, array: &Array, at: usize) -> Result<()> {
    enclose(out, *b"{}", [()], |out, ()| write_member(out, name, ty, array, at))
}

fn write_integer(out: &mut Vec<u8>, value: impl itoa::Integer) {
    out.extend_from_slice(itoa::Buffer::new().format(value).as_bytes());
}

/// Follows C++'s `to_chars`, so that a dump of a Cyclus file equals Cyclus's own: the shorter of the fixed and
/// the scientific form, and the fixed one on a tie.
fn write_float<F: ryu::Float + Into<f64>>(out: &mut Vec<u8>, value: F) {
    let wide: f64 = value.into();
    if !wide.is_finite() {
        let name = if wide.is_nan() {
            "NaN"
        } else if wide > 0.0 {
            "Infinity"
        } else {
            "-Infinity"
        };
        return write_string(out, name.as_bytes());
    }
    let mut buffer = ryu::Buffer::new();
    let shortest = buffer.format_finite(value);
    if wide == 0.0 || (1e-3..1e5).contains(&wide.abs()) {
        return out.extend_from_slice(shortest.as_bytes());
    }
    let (mantissa, exponent) =
        shortest.trim_start_matches('-').split_once('e').unwrap_or((shortest.trim_start_matches('-'), "0"));
    let all = mantissa.replace('.', "");
    let digits = all.trim_matches('0');
    let point = mantissa.find('.').unwrap_or(mantissa.len()) as i32;
    let leading_zeros = (all.len() - all.trim_start_matches('0').len()) as i32;
    let exponent = exponent.parse::<i32>().expect("ryu prints an integer") + point - leading_zeros - 1;

    let decimals = (digits.len() as i32 - 1 - exponent).max(0) as usize;
    let fixed_len = exponent.max(0) as usize + 1 + decimals + usize::from(decimals > 0);
    let (sign, (first, rest)) = (if wide < 0.0 { "-" } else { "" }, digits.split_at(1));
    let scientific = format!("{first}{}{rest}e{exponent:+03}", if rest.is_empty() { "" } else { "." });
    let text = match decimals {
        _ if scientific.len() < fixed_len => format!("{sign}{scientific}"),
        0 => format!("{wide:.1}"),
        _ if exponent < 0 => format!("{sign}0.{digits:0>decimals$}"),
        _ => shortest.to_owned(),
    };
    out.extend_from_slice(text.as_bytes());
}

#[cfg(test)]
mod tests {
    use super::*;

    fn text(value: impl ryu::Float + Into<f64>) -> String {
        let mut out = Vec::new();
        write_float(&mut out, value);
        String::from_utf8(out).unwrap()
    }

    #[test]
    fn floats_print_as_to_chars_does() {
        let doubles = [
            (0.001, "0.001"),
            (0.0001, "1e-04"),
            (-0.00012, "-0.00012"),
            (1.5e-5, "1.5e-05"),
            (10_000.0, "10000.0"),
            (100_000.0, "1e+05"),
            (-120_000.0, "-120000.0"),
            (123_456.789, "123456.789"),
            (1.25e300, "1.25e+300"),
            (-0.0, "-0.0"),
            (f64::NEG_INFINITY, "\"-Infinity\""),
        ];
        for (value, expected) in doubles {
            assert_eq!(text(value), expected);
        }
        assert_eq!(text(0.1f32), "0.1");
        assert_eq!(text(123_456_792f32), "123456792.0");
    }
}
