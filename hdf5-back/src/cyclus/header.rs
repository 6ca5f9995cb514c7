//! The attributes that describe the columns of a Cyclus table.

use foldhash::HashMap;
use hdf5::Dataset;
use hdf5::types::{CompoundField, TypeDescriptor};

use super::dbtypes::{DbType, Numbering};
use super::digest_store;
use super::file::CyclusFile;
use crate::cells::{MAX_DESCRIPTION_BYTES, descriptor_of, json};
use crate::format::Attribute;
use crate::sys;
use crate::{Column, Context, ErrorKind, Result, Type};

const DB_TYPES: &str = "cyclus_dbtypes";

/// The id of a type that Cyclus lacks. The attribute `roo_type<i>` then has the type as JSON.
const OWN_TYPE: i32 = -1;

/// What a table says of one column.
pub(super) struct Stated {
    field: CompoundField,
    id: i32,
    /// Empty if the file has none.
    shape: Vec<i32>,
    own_type: Option<Vec<u8>>,
}

pub(super) fn is_table(file: &CyclusFile, name: &str, dataset: &Dataset) -> bool {
    matches!(descriptor_of(dataset), Ok(TypeDescriptor::Compound(_)))
        || file.object(name).is_ok_and(|object| matches!(object.attribute(DB_TYPES), Ok(Some(_))))
}

pub(super) fn read(file: &CyclusFile, name: &str, dataset: &Dataset) -> Result<Vec<Stated>> {
    let TypeDescriptor::Compound(row) = descriptor_of(dataset)? else {
        return Err(ErrorKind::Unsupported.because("its rows have no columns"));
    };
    let unreadable = |error| ErrorKind::Damaged.because(format!("its attributes cannot be read: {error}"));
    let object = file.object(name).map_err(unreadable)?;
    let attributes = object.attributes().map_err(unreadable)?;
    let attributes: HashMap<_, _> =
        attributes.iter().map(|attribute| (attribute.name(), attribute)).collect();
    let integers = |name: &str| {
        let found = attributes.get(name.as_bytes()).copied();
        found.map_or(Ok(Vec::new()), Attribute::integers::<i32>).at(|| format!("attribute {name}"))
    };
    let text = |name: &str| {
        let found =
            attributes.get(name.as_bytes()).ok_or_else(|| ErrorKind::Damaged.because("it is missing"));
        found.and_then(|found| found.text()).map(Vec::from).at(|| format!("attribute {name}"))
    };
    let ids = integers(DB_TYPES)?;
    if ids.len() != row.fields.len() {
        return Err(ErrorKind::Unsupported.because(format!("it lacks an id for each column in {DB_TYPES}")));
    }
    let stated = |(field, id): (CompoundField, i32)| {
        let own_type = (id == OWN_TYPE).then(|| text(&format!("roo_type{}", field.index)));
        Ok(Stated {
            shape: integers(&format!("shape{}", field.index))?,
            own_type: own_type.transpose()?,
            field,
            id,
        })
    };
    row.fields.into_iter().zip(ids).map(stated).collect()
}

impl Stated {
    /// The numbering that this column's id must be in, if it can be in only one.
    pub fn evidence(&self, file: &CyclusFile) -> Option<Numbering> {
        match self.candidates(file)[..] {
            [(only, _)] => only.numbering(self.id),
            _ => None,
        }
    }

    /// The types that the column may have, with their shapes. Where its HDF5 type and shape leave two, the one whose
    /// store is in `file` is right.
    fn candidates(&self, file: &CyclusFile) -> Vec<(&'static DbType, Vec<i32>)> {
        let mut found = DbType::candidates(self.id, &self.field.ty, &self.shape);
        let has_store = |(known, shape): &(&DbType, Vec<i32>)| {
            let cell = digest_store::cell(&known.ty, shape);
            cell.is_ok_and(|cell| {
                cell.stores().first().is_none_or(|store| file.hdf5().link_exists(&store.names()[1]))
            })
        };
        if found.len() > 1 && found.iter().any(has_store) {
            found.retain(has_store);
        }
        found
    }

    /// `numbering` is asked only if the column itself leaves its type open.
    pub fn column(self, file: &CyclusFile, numbering: impl FnOnce() -> Result<Numbering>) -> Result<Column> {
        let mut found = self.candidates(file);
        let Self { field: CompoundField { name, ty: descriptor, .. }, id, shape: stated, own_type } = self;
        let place = || format!("column {name}");
        if let Some(text) = own_type {
            let ty: Type =
                serde_json::from_slice(&text).map_err(|error| ErrorKind::Damaged.because(error)).at(place)?;
            return Ok(Column { name, ty, shape: stated, dbtype: None });
        }
        if found.len() > 1 {
            let numbering = numbering().at(place)?;
            found.retain(|(known, _)| known.numbering(id) == Some(numbering));
        }
        let unknown = || {
            ErrorKind::Unsupported.because(format!("Cyclus has no type {id} that is stored as {descriptor}"))
        };
        let (known, shape) = found.pop().ok_or_else(unknown).at(place)?;
        let is_plain = !stated.is_empty() && stated.iter().chain(&shape).all(|&slot| slot <= 0);
        Ok(Column {
            name,
            ty: known.ty.clone(),
            shape: if is_plain { stated } else { shape },
            dbtype: Some(id),
        })
    }
}

/// Describes `columns`, whose ids have been looked up.
pub(super) fn write(dataset: &Dataset, title: &str, columns: &[Column]) -> hdf5::Result<()> {
    let numbers = |name: &str, values: &[i32]| {
        dataset.new_attr::<i32>().shape(values.len()).create(name)?.write_raw(values)
    };
    for (name, text) in [("CLASS", "TABLE"), ("VERSION", "3.0"), ("TITLE", title)] {
        sys::write_c_text(dataset, name, text)?;
    }
    numbers(DB_TYPES, &columns.iter().map(|column| column.dbtype.unwrap_or(OWN_TYPE)).collect::<Vec<_>>())?;
    for (at, column) in columns.iter().enumerate() {
        sys::write_c_text(dataset, &format!("FIELD_{at}_NAME"), &column.name)?;
        numbers(&format!("shape{at}"), if column.shape.is_empty() { &[-1] } else { &column.shape })?;
        if column.dbtype.is_none() {
            sys::write_text(dataset, &format!("roo_type{at}"), &json(&column.ty))?;
        }
    }
    Ok(())
}

/// Refuses a type that its attribute could not hold.
pub(super) fn check_own_type(ty: &Type) -> Result<()> {
    let too_large = || {
        ErrorKind::Unsupported.because("too many fields or variants: HDF5 describes a type in 64 KiB at most")
    };
    (json(ty).len() <= MAX_DESCRIPTION_BYTES).then_some(()).ok_or_else(too_large)
}
