//! Groups, their JSON descriptions, and the place that each gives to errors.

use std::sync::Arc;

use hdf5::plist::group_create::LinkPhaseChange;
use percent_encoding::percent_decode_str;
use roo_arrays::awkward::escape_name;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use crate::chunks::{Memory, Outbox, Segments};
use crate::format::{Dataset, Object, check_description_size};
use crate::sys::{self, Hdf5Result};
use crate::{Context, Error, ErrorKind, Pool, Result};

/// Up to 64 links lie in a group's own header, which is smaller and quicker to read than a heap. HDF5's default is 8.
const LINKS_IN_HEADER: LinkPhaseChange = LinkPhaseChange { max_compact: 64, min_dense: 48 };

/// What the smallest series needs in its header: one link, `form` and `length`. More lies in further blocks, each of
/// which costs 28 bytes and a read.
const HEADER_BYTES: u32 = 147;

/// A group of a [`File`](crate::File), which can only be read, or of a [`NewFile`](crate::NewFile), which can only be
/// written.
#[derive(Clone)]
pub struct Group {
    side: Side,
    pool: Pool,
    place: Arc<str>,
}

#[derive(Clone)]
enum Side {
    Stored {
        object: Object,
        memory: Arc<Memory>,
    },
    /// The handle is shared, because a clone of HDF5's own would wait for its lock.
    New {
        hdf5: Arc<hdf5::Group>,
        outbox: Arc<Outbox>,
    },
}

/// HDF5 leaves large attributes without a checksum, so a description carries its own.
#[derive(Serialize, Deserialize)]
struct Description<'a> {
    crc32: u32,
    #[serde(borrow)]
    value: &'a RawValue,
}

impl Group {
    pub(crate) fn stored(object: Object, place: &str, pool: Pool) -> Self {
        Self {
            side: Side::Stored { object, memory: Memory::new(pool.threads()).into() },
            pool,
            place: place.into(),
        }
    }

    pub(crate) fn new(hdf5: hdf5::Group, outbox: Arc<Outbox>, place: &str, pool: Pool) -> Self {
        Self { side: Side::New { hdf5: hdf5.into(), outbox }, pool, place: place.into() }
    }

    /// Where this is, for messages: `run7-aod.h5, stream AOD`.
    pub fn place(&self) -> &str {
        &self.place
    }

    /// The names of the groups and datasets inside, sorted.
    pub fn members(&self) -> Result<Vec<String>> {
        let links = self.object()?.members().at(|| self.place())?;
        Ok(links.iter().map(|link| percent_decode_str(link).decode_utf8_lossy().into_owned()).collect())
    }

    /// Opens the group `name`, which messages call a `what`, such as "stream".
    pub fn group(&self, what: &str, name: &str) -> Result<Self> {
        let place = [&self.place, ", ", what, " ", name].concat();
        match self.object()?.find(&escape_name(name)).at(|| &place)?.filter(|_| !name.is_empty()) {
            Some(object) if object.is_group() => {
                let side = Side::Stored { object, memory: self.memory()?.clone() };
                Ok(Self { side, pool: self.pool.clone(), place: place.into() })
            }
            Some(_) => Err(ErrorKind::Damaged.because("it is not a group").at(place)),
            None => Err(Error::unknown(what, name, self.members()?).at(self.place())),
        }
    }

    /// Creates the group `name`, which messages call a `what`.
    pub fn create_group(&self, what: &str, name: &str) -> Result<Self> {
        let (link, hdf5, place) = (escape_name(name), self.hdf5()?, format!("{}, {what} {name}", self.place));
        if name.is_empty() || hdf5.link_exists(&link) {
            return Err(ErrorKind::Invalid.because("the name is empty, or used twice").at(place));
        }
        let roomy = sys::group_with_room(HEADER_BYTES).or_io().at(|| &place)?;
        let builder = hdf5.create_group_builder().set_gcpl(&roomy).obj_track_times(false);
        let created = builder.with_gcpl(|it| it.link_phase_change(LINKS_IN_HEADER)).create(&*link).or_io();
        Ok(Self::new(created.at(|| &place)?, self.outbox()?.clone(), &place, self.pool.clone()))
    }

    /// Stores `value` as JSON, with a checksum, in the attribute `name`.
    pub fn describe<T: Serialize>(&self, name: &str, value: &T) -> Result<()> {
        let invalid = |error| ErrorKind::Invalid.because(error).at(self.place());
        let value = serde_json::value::to_raw_value(value).map_err(invalid)?;
        let description = Description { crc32: crc32fast::hash(value.get().as_bytes()), value: &value };
        let text = serde_json::to_string(&description).map_err(invalid)?;
        check_description_size(text.len() as u64).at(|| format!("{}, attribute {name}", self.place))?;
        sys::write_text(self.hdf5()?, name, &text).or_io().at(|| self.place())
    }

    /// What [`describe`](Self::describe) stored under `name`, if anything.
    pub fn description<T: DeserializeOwned>(&self, name: &str) -> Result<Option<T>> {
        let object = self.object()?;
        let read = || {
            let Some(attribute) = object.attribute(name)? else { return Ok(None) };
            let (damaged, text) = (|error| ErrorKind::Damaged.because(error), attribute.text()?);
            let Description { crc32, value } = serde_json::from_slice(&text).map_err(damaged)?;
            if crc32 != crc32fast::hash(value.get().as_bytes()) {
                return Err(ErrorKind::Damaged.because("wrong checksum"));
            }
            serde_json::from_str(value.get()).map(Some).map_err(damaged)
        };
        read().at(|| format!("{}, attribute {name}", self.place))
    }

    /// The bytes that the data of the datasets inside takes on disk, their segments included.
    pub fn stored_bytes(&self) -> Result<u64> {
        let add = |sum: u64, (path, dataset): (String, Dataset)| {
            Ok(sum.saturating_add(dataset.stored_bytes().at(|| self.place_of(&path))?))
        };
        self.datasets()?.try_fold(0, |sum, found| add(sum, found?))
    }

    /// The datasets that hold the data inside, with their paths.
    pub(crate) fn datasets(&self) -> Result<impl Iterator<Item = Result<(String, Dataset)>>> {
        let (segments, object) = (Segments::of(self)?, self.object()?);
        let paths = object
            .members()
            .at(|| self.place())?
            .into_iter()
            .flat_map(move |name| segments.datasets(self, name));
        Ok(paths.filter_map(move |path| {
            let open = || match object.find(&path)? {
                Some(found) => found.is_dataset().then(|| Dataset::open(found)).transpose(),
                None => Err(missing()),
            };
            open()
                .at(|| self.place_of(&path))
                .map(|dataset| dataset.map(|dataset| (path, dataset)))
                .transpose()
        }))
    }

    /// The dataset at `path`. An error has no place yet.
    pub(crate) fn dataset(&self, path: &str) -> Result<Dataset> {
        Dataset::open(self.object()?.find(path)?.ok_or_else(missing)?)
    }

    /// The place of the dataset `name`.
    pub(crate) fn place_of(&self, name: &str) -> String {
        [&self.place, ", dataset ", name].concat()
    }

    /// The path in its file.
    pub(crate) fn path(&self) -> String {
        match &self.side {
            Side::Stored { object, .. } => object.path().to_owned(),
            Side::New { hdf5, .. } => hdf5.name().trim_end_matches('/').to_owned(),
        }
    }

    pub(crate) fn pool(&self) -> &Pool {
        &self.pool
    }

    pub(crate) fn object(&self) -> Result<&Object> {
        if let Side::Stored { object, .. } = &self.side {
            Ok(object)
        } else {
            Err(self.is_open_for("writing"))
        }
    }

    pub(crate) fn memory(&self) -> Result<&Arc<Memory>> {
        if let Side::Stored { memory, .. } = &self.side {
            Ok(memory)
        } else {
            Err(self.is_open_for("writing"))
        }
    }

    pub(crate) fn hdf5(&self) -> Result<&hdf5::Group> {
        if let Side::New { hdf5, .. } = &self.side { Ok(hdf5) } else { Err(self.is_open_for("reading")) }
    }

    pub(crate) fn outbox(&self) -> Result<&Arc<Outbox>> {
        if let Side::New { outbox, .. } = &self.side { Ok(outbox) } else { Err(self.is_open_for("reading")) }
    }

    fn is_open_for(&self, what: &str) -> Error {
        ErrorKind::Invalid.because(format!("the file is open for {what}")).at(self.place())
    }
}

fn missing() -> Error {
    ErrorKind::Damaged.because("it is missing")
}
