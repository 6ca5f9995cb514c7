//! The attributes of an object: in its header, or in a fractal heap.

use std::borrow::Cow;
use std::ops::Range;

use super::bytes::{damaged, lookup3, unknown_version};
use super::fractal_heap::FractalHeap;
use super::header::{ATTRIBUTE, ATTRIBUTE_INFO, DATASPACE, DATATYPE, Header, IS_SHARED};
use super::links::dense_storage;
use super::types::{Class, Datatype, element_count};
use super::{GlobalHeap, RawFile, btree2, shared};
use crate::{ErrorKind, Result};

/// The most bytes in a description.
const MAX_DESCRIPTION_BYTES: u64 = 128 << 20;

// The flags of an attribute.
const HAS_SHARED_TYPE: u8 = 1;
const HAS_SHARED_SPACE: u8 = 2;

pub(crate) fn check_description_size(bytes: u64) -> Result<()> {
    let cause =
        || format!("a description has at most {} MiB, not {bytes} bytes", MAX_DESCRIPTION_BYTES >> 20);
    (bytes <= MAX_DESCRIPTION_BYTES).then_some(()).ok_or_else(|| ErrorKind::Unsupported.because(cause()))
}

pub(crate) struct Attribute<'a> {
    file: &'a RawFile,
    heap: &'a GlobalHeap,
    message: Cow<'a, [u8]>,
    flags: u8,
    /// Parts of the message. The data runs to its end.
    name: Range<usize>,
    datatype: Range<usize>,
    space: Range<usize>,
    data: usize,
}

impl<'a> Attribute<'a> {
    /// Those of `header`, or `only` the one of that name.
    pub(super) fn list(
        file: &'a RawFile,
        heap: &'a GlobalHeap,
        header: &'a Header,
        only: Option<&str>,
    ) -> Result<Vec<Self>> {
        let (allowance, mut found) = (file.allowance(), Vec::new());
        let mut add = |message: Cow<'a, [u8]>| {
            allowance.spend(message.len() as u64 / 2)?;
            let attribute = Self::parse(file, heap, message)?;
            found.extend(only.is_none_or(|name| attribute.name() == name.as_bytes()).then_some(attribute));
            Ok(())
        };
        header.all(ATTRIBUTE).try_for_each(|message| add(shared::body(file, header, message)?))?;
        if let Some((fractal, names)) = dense_storage(file, header, ATTRIBUTE_INFO, 2)? {
            let mut fractal = FractalHeap::open(file, fractal, &allowance)?;
            let hash = only.map(|name| u64::from(lookup3(name.as_bytes())));
            btree2::records(file, names, btree2::ATTRIBUTE_NAMES, &allowance, |mut record| {
                let (id, flags, _creation_order, own_hash) =
                    (record.part(8)?, record.byte()?, record.number(4)?, record.number(4)?);
                match flags & IS_SHARED {
                    _ if hash.is_some_and(|hash| hash != own_hash) => Ok(()),
                    0 => add(fractal.get(id)?.into()),
                    _ => add(shared::in_heap(file, ATTRIBUTE, id)?.into()),
                }
            })?;
        }
        Ok(found)
    }

    pub(crate) fn name(&self) -> &[u8] {
        let name = &self.message[self.name.clone()];
        name.strip_suffix(&[0]).unwrap_or(name)
    }

    fn parse(file: &'a RawFile, heap: &'a GlobalHeap, message: Cow<'a, [u8]>) -> Result<Self> {
        let mut fields = file.bytes(&message);
        let (version, flags) = (fields.byte()?, fields.byte()?);
        let sizes = [fields.number(2)?, fields.number(2)?, fields.number(2)?];
        // Version 1 pads each part, and version 3 gives the name's character set.
        let (step, mut data, flags) = match version {
            1 => (8, 8, 0),
            2 => (1, 8, flags),
            3 => (1, 9, flags),
            _ => return Err(unknown_version("an attribute", version)),
        };
        let [name, datatype, space] = sizes.map(|size| {
            let part = data..data + size as usize;
            data += part.len().next_multiple_of(step);
            part
        });
        file.bytes(&message).skip(data as u64)?;
        Ok(Self { file, heap, message, flags, name, datatype, space, data })
    }

    /// Its value, which must be one string.
    pub(crate) fn text(&self) -> Result<Cow<'_, [u8]>> {
        match self.elements()? {
            (Datatype { class: Class::FixedString, width }, data) if data.len() as u64 == width => {
                let padding = data.iter().rev().take_while(|&&byte| byte == 0).count();
                Ok(data[..data.len() - padding].into())
            }
            (Datatype { class: Class::VariableLength, width }, data) if data.len() as u64 == width => {
                self.heap.value(self.file, data, 1).map(Cow::Owned)
            }
            _ => Err(damaged("it is not a string")),
        }
    }

    /// Its values, which must be integers that `T` can hold.
    pub(crate) fn integers<T: TryFrom<i128>>(&self) -> Result<Vec<T>> {
        let misfit = || damaged("it is not a list of integers of the right size");
        let (Datatype { class: Class::Integer { is_signed }, width: width @ 1..=8 }, data) =
            self.elements()?
        else {
            return Err(misfit());
        };
        let unused = if is_signed { 128 - 8 * width } else { 0 };
        let integer = |bytes| {
            let bits = i128::from(self.file.bytes(bytes).number(width)?);
            T::try_from(bits << unused >> unused).map_err(|_| misfit())
        };
        data.chunks_exact(width as usize).map(integer).collect()
    }

    fn elements(&self) -> Result<(Datatype, &[u8])> {
        let Self { file, message, flags, .. } = self;
        let part = |flag, kind, part: &Range<usize>| {
            shared::follow_if(flags & flag != 0, file, kind, &message[part.clone()])
        };
        let datatype = Datatype::parse(file.bytes(&part(HAS_SHARED_TYPE, DATATYPE, &self.datatype)?))?;
        let count = element_count(file.bytes(&part(HAS_SHARED_SPACE, DATASPACE, &self.space)?))?;
        let len = count.ok_or_else(|| damaged("it is not a list"))?.saturating_mul(datatype.width);
        Ok((datatype, file.bytes(&message[self.data..]).take(len)?))
    }
}
