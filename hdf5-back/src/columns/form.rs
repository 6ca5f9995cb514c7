//! What only Python needs: the attributes `form` and `length`, and the names of enum variants.

use hdf5::types::VarLenUnicode;
use roo_arrays::awkward::Form;

use crate::chunks::{ChunkReader, ChunkWriter, Element, Segments};
use crate::sys::Hdf5Result;
use crate::{Buffer, Context, ErrorKind, Group, Result, Type};

/// The attribute with the number of entries.
pub(crate) const LENGTH: &str = "length";

pub(crate) fn write_form(group: &Group, ty: &Type, entries: u64, masked: bool) -> Result<()> {
    let Form { json, constants } = Form::new(ty, masked);
    for (column, bytes) in constants {
        let mut writer = ChunkWriter::of_scalars(group, &column.name, column.scalar, None)?;
        writer.append(&bytes)?;
        writer.finish()?;
    }
    // h5py gives a `str`, which Awkward Array needs, only for a variable-length string.
    let form: VarLenUnicode = json.to_string().parse().map_err(|error| ErrorKind::Invalid.because(error))?;
    let hdf5 = group.hdf5()?;
    let attributes = || {
        hdf5.new_attr::<VarLenUnicode>().create("form")?.write_scalar(&form)?;
        match u32::try_from(entries) {
            Ok(entries) => hdf5.new_attr::<u32>().create(LENGTH)?.write_scalar(&entries),
            Err(_) => hdf5.new_attr::<u64>().create(LENGTH)?.write_scalar(&entries),
        }
    };
    attributes().or_io().at(|| group.place())
}

/// Checks that `group` holds what [`write_form`] writes. The form has no checksum of its own.
pub(crate) fn verify_form(group: &Group, ty: &Type, entries: u64, masked: bool) -> Result<()> {
    let Form { json, constants } = Form::new(ty, masked);
    for (column, bytes) in constants {
        let mut reader =
            ChunkReader::open(group, &Segments::default(), &column.name, Element::Scalar(column.scalar))?;
        let mut stored = Buffer::new();
        reader.read(0..(bytes.len() / reader.width()) as u64, &mut stored)?;
        if stored != bytes {
            return Err(reader.damaged("these are not the names of the labels"));
        }
    }
    let object = group.object()?;
    let check = || {
        let differs = || ErrorKind::Damaged.because("its form or length is not that of its schema");
        let attribute = |name| object.attribute(name)?.ok_or_else(differs);
        let form = serde_json::from_slice(&attribute("form")?.text()?).ok();
        (form == Some(json) && attribute(LENGTH)?.integers::<u64>()? == [entries])
            .then_some(())
            .ok_or_else(differs)
    };
    check().at(|| group.place())
}
