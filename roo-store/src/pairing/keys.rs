//! Sync values as keys, by which events are told apart with no class linked.

use hdf5_back::{Array, Type, json};
use xxhash_rust::xxh3::xxh3_128;

use crate::{BranchReader, ErrorKind, Result, Stream};

/// A 128-bit digest of an event's sync values.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Key(u128);

impl Key {
    /// The key of sync values that are spelled as `bytes`.
    pub fn of_bytes(bytes: &[u8]) -> Self {
        Self(xxh3_128(bytes))
    }

    pub(super) fn of_value(array: &Array, at: usize) -> Self {
        let mut bytes = Vec::new();
        write_canonical(array, at, &mut bytes);
        Self::of_bytes(&bytes)
    }

    /// The key of sync values that are these integers, of whatever widths.
    pub fn of_integers(integers: &[i128]) -> Self {
        Self::of_bytes(&integers.iter().flat_map(|integer| integer.to_le_bytes()).collect::<Vec<_>>())
    }
}

/// Gives the key of each entry of a stream.
pub trait Keys {
    /// The key of `entry`, or `None` if its sync value is absent.
    fn key(&mut self, entry: u64) -> Result<Option<Key>>;
}

impl<F: FnMut(u64) -> Result<Option<Key>>> Keys for F {
    fn key(&mut self, entry: u64) -> Result<Option<Key>> {
        self(entry)
    }
}

/// The keys of a stream, from its sync branches as they are stored.
pub struct KeyReader {
    branches: Vec<BranchReader>,
    /// The innermost fields, and whether each is an integer.
    pub(super) fields: Vec<(String, bool)>,
    bytes: Vec<u8>,
}

impl KeyReader {
    /// Opens the sync branches of `stream`. A stream without any is an error.
    pub fn open(stream: &Stream) -> Result<Self> {
        if stream.sync_names().is_empty() {
            let cause = "it has no sync branch to tell its events by; write it with a sync scribe";
            return Err(ErrorKind::Invalid.because(cause).at(stream.place()));
        }
        let (mut branches, mut fields) = (Vec::new(), Vec::new());
        for name in stream.sync_names() {
            let branch = stream.branch(name)?;
            list_fields(name, branch.ty(), &mut fields);
            branches.push(branch.reader(branch.ty())?);
        }
        Ok(Self { branches, fields, bytes: Vec::new() })
    }

    /// The names of the sync values, if all of them are integers.
    pub fn integer_names(&self) -> Option<Vec<&str>> {
        self.fields.iter().map(|(name, integer)| integer.then_some(name.as_str())).collect()
    }

    /// The sync values of `entry`, which must be [integers](Self::integer_names).
    pub fn integers(&mut self, entry: u64) -> Result<Option<Vec<i128>>> {
        let present = self.key(entry)?.is_some();
        Ok(present.then(|| self.bytes.as_chunks().0.iter().copied().map(i128::from_le_bytes).collect()))
    }

    /// The sync values of `entry` as JSON, for messages.
    pub fn show(&mut self, entry: u64) -> Result<String> {
        let mut text = Vec::new();
        for branch in &mut self.branches {
            let ty = branch.view().clone();
            branch
                .entry(entry)?
                .map(|(array, at)| json::write_value(&mut text, &ty, array, at))
                .transpose()?;
            text.push(b' ');
        }
        Ok(String::from_utf8_lossy(&text).trim_end().to_owned())
    }
}

impl Keys for KeyReader {
    fn key(&mut self, entry: u64) -> Result<Option<Key>> {
        self.bytes.clear();
        for branch in &mut self.branches {
            let Some((array, at)) = branch.entry(entry)? else { return Ok(None) };
            write_canonical(array, at, &mut self.bytes);
        }
        Ok(Some(Key::of_bytes(&self.bytes)))
    }
}

fn list_fields(name: &str, ty: &Type, fields: &mut Vec<(String, bool)>) {
    match ty {
        Type::Struct(_) | Type::Ref => {
            ty.fields().iter().for_each(|member| list_fields(&member.name, &member.ty, fields))
        }
        Type::Tuple(members) => members.iter().for_each(|member| list_fields(name, member, fields)),
        _ => fields
            .push((name.to_owned(), matches!(ty, Type::Scalar(scalar) if scalar.integer(&[0]).is_some()))),
    }
}

/// Writes a value so that different values never give the same bytes, and an integer's width does not matter.
fn write_canonical(array: &Array, at: usize, out: &mut Vec<u8>) {
    let (marker, inner) = match array {
        Array::Scalars(scalar, _) => {
            let bytes = array.value_bytes(at).unwrap_or_default();
            return match scalar.integer(bytes) {
                Some(integer) => out.extend(integer.to_le_bytes()),
                None => out.extend(bytes),
            };
        }
        Array::Record { fields, .. } => {
            return fields.iter().for_each(|field| write_canonical(field, at, out));
        }
        Array::Option { index, items } => {
            let place = usize::try_from(index[at]).map_or(0..0, |place| place..place + 1);
            (place.len(), Some((&**items, place)))
        }
        Array::Union { tags, index, variants } => {
            let (tag, place) = (usize::from(tags[at]), index[at] as usize);
            (tag, Some((&variants[tag], place..place + 1)))
        }
        Array::List { .. } | Array::Fixed { .. } => {
            let items = array.items(at..at + 1);
            (items.as_ref().map_or(0, |(_, range)| range.len()), items)
        }
    };
    out.extend((marker as u64).to_le_bytes());
    if let Some((items, range)) = inner {
        range.for_each(|at| write_canonical(items, at, out));
    }
}
