//! Names the datasets of a type, and describes them to Awkward Array. The names are part of the file format.

use std::collections::HashSet;

use hdf5::Datatype;
use hdf5::types::VarLenUnicode;
use serde_json::{Value, json};

use super::Tree;
use crate::chunks::{ChunkReader, ChunkWriter};
use crate::group::link_name;
use crate::sys::Hdf5Result;
use crate::{Array, Context, ErrorKind, Field, Group, Result, Scalar, Type};

/// The form key of the index that tells present entries from absent ones.
const MASK_KEY: &str = "present";

/// The dataset of that index.
pub(crate) const MASK: &str = "present-index";

/// The form key of what lies in no field.
const TOP_KEY: &str = "entries";

/// A dataset to be.
pub(crate) struct Buffer {
    pub(crate) name: String,
    pub(crate) scalar: Scalar,
}

impl Buffer {
    pub(crate) fn create(&self, group: &Group, chunk_bytes: Option<usize>) -> Result<ChunkWriter> {
        let datatype = match self.scalar {
            Scalar::Bool => Datatype::from_type::<bool>(),
            Scalar::I8 => Datatype::from_type::<i8>(),
            Scalar::I16 => Datatype::from_type::<i16>(),
            Scalar::I32 => Datatype::from_type::<i32>(),
            Scalar::I64 => Datatype::from_type::<i64>(),
            Scalar::U8 => Datatype::from_type::<u8>(),
            Scalar::U16 => Datatype::from_type::<u16>(),
            Scalar::U32 => Datatype::from_type::<u32>(),
            Scalar::U64 => Datatype::from_type::<u64>(),
            Scalar::F32 => Datatype::from_type::<f32>(),
            Scalar::F64 => Datatype::from_type::<f64>(),
        };
        ChunkWriter::new(group, &self.name, datatype.or_io()?, chunk_bytes)
    }
}

/// The datasets of `ty`.
pub(super) fn buffers(ty: &Type) -> Tree<Buffer> {
    Planner::new(false).plan(ty, "").0
}

/// Writes what only Python needs: the attributes `form` and `length`, and the names of enum variants.
pub(crate) fn write_form(group: &Group, ty: &Type, entries: u64, masked: bool) -> Result<()> {
    let (form, constants) = form(ty, masked);
    for (buffer, bytes) in constants {
        let mut writer = buffer.create(group, None)?;
        writer.append(&bytes)?;
        writer.finish()?;
    }
    // h5py gives a `str`, which Awkward Array needs, only for a variable-length string.
    let form: VarLenUnicode = form.to_string().parse().map_err(|error| ErrorKind::Invalid.because(error))?;
    let attributes = || {
        group.hdf5.get()?.new_attr::<VarLenUnicode>().create("form")?.write_scalar(&form)?;
        group.hdf5.get()?.new_attr::<u64>().create("length")?.write_scalar(&entries)
    };
    attributes().or_io().at(|| group.place())
}

/// Checks that `group` holds what [`write_form`] writes. The form has no checksum of its own.
pub(crate) fn verify_form(group: &Group, ty: &Type, entries: u64, masked: bool) -> Result<()> {
    let (form, constants) = form(ty, masked);
    for (buffer, bytes) in constants {
        let (mut reader, mut stored) =
            (ChunkReader::open(group, &buffer.name, buffer.scalar.width())?, Vec::<u8>::new());
        reader.read(0..(bytes.len() / reader.width()) as u64, &mut stored)?;
        if stored != bytes {
            return Err(reader.damaged("these are not the names of the labels"));
        }
    }
    let attributes = || {
        let length = group.hdf5.get().and_then(|group| group.attr("length")?.read_scalar::<u64>());
        Ok::<_, crate::Error>((serde_json::from_slice(&group.heap_text("form")?).ok(), length.or_damaged()?))
    };
    let differs =
        || ErrorKind::Damaged.because("its form or length is not that of its schema").at(group.place());
    (attributes().at(|| group.place())? == (Some(form), entries)).then_some(()).ok_or_else(differs)
}

/// The form of a whole series, and the datasets that depend on its type alone.
fn form(ty: &Type, masked: bool) -> (Value, Vec<(Buffer, Vec<u8>)>) {
    let mut planner = Planner::new(true);
    let (_, form) = planner.plan(ty, "");
    (if masked { option(MASK_KEY, ty, form) } else { form }, planner.constants)
}

struct Planner {
    /// Without it the forms are left incomplete. They take longer to build than a small file's columns to open.
    wants_form: bool,
    taken: HashSet<String>,
    constants: Vec<(Buffer, Vec<u8>)>,
}

type Plan = (Tree<Buffer>, Value);

impl Planner {
    fn new(wants_form: bool) -> Self {
        Self { wants_form, taken: [MASK.to_owned()].into(), constants: Vec::new() }
    }

    /// A form key for the field `path`, and its buffers. Nested lists repeat a path, and get `_` added.
    fn claim<const N: usize>(&mut self, path: &str, roles: [(&str, Scalar); N]) -> (String, [Buffer; N]) {
        let mut key = if path.is_empty() { TOP_KEY.to_owned() } else { link_name(path).into_owned() };
        while roles.iter().any(|(role, _)| self.taken.contains(&format!("{key}-{role}"))) {
            key.push('_');
        }
        let buffers = roles.map(|(role, scalar)| Buffer { name: format!("{key}-{role}"), scalar });
        self.taken.extend(buffers.iter().map(|buffer| buffer.name.clone()));
        (key, buffers)
    }

    fn plan(&mut self, ty: &Type, path: &str) -> Plan {
        match ty {
            Type::Scalar(scalar) => self.scalars(*scalar, path),
            Type::Char => self.scalars(Scalar::U32, path),
            Type::I128 | Type::U128 => fixed(2, self.scalars(Scalar::U64, path)),
            Type::Uuid => tagged("bytestring", fixed(16, tagged("byte", self.scalars(Scalar::U8, path)))),
            Type::String => {
                tagged("string", self.list(path, |it| tagged("char", it.scalars(Scalar::U8, path))))
            }
            Type::Bytes => {
                tagged("bytestring", self.list(path, |it| tagged("byte", it.scalars(Scalar::U8, path))))
            }
            Type::Array(item, size) => fixed(*size, self.plan(item, path)),
            Type::Seq(_, item) => self.list(path, |it| it.plan(item, path)),
            Type::Map(..) => self.list(path, |it| it.record(ty, path, ["key", "value"], false)),
            Type::Tuple(_) => self.record(ty, path, 0.., false),
            Type::Struct(_) | Type::Ref => {
                self.record(ty, path, ty.fields().iter().map(|field| &field.name), true)
            }
            Type::Option(item) => {
                let (key, [index]) = self.claim(path, [("index", Scalar::I64)]);
                let (items, content) = self.plan(item, path);
                (Tree::Option { index, items: items.into() }, option(&key, item, content))
            }
            Type::Enum(labels) if ty.is_label() => self.labels(labels, path),
            Type::Enum(variants) => self.union(variants, path),
        }
    }

    fn scalars(&mut self, scalar: Scalar, path: &str) -> Plan {
        let (key, [data]) = self.claim(path, [("data", scalar)]);
        if !self.wants_form {
            return (Tree::Scalars(data), Value::Null);
        }
        let primitive = scalar.to_string().replace('i', "int").replace('u', "uint").replace('f', "float");
        (Tree::Scalars(data), json!({"class": "NumpyArray", "primitive": primitive, "form_key": key}))
    }

    fn list(&mut self, path: &str, items: impl FnOnce(&mut Self) -> Plan) -> Plan {
        let (key, [offsets]) = self.claim(path, [("offsets", Scalar::I64)]);
        let (items, content) = items(self);
        let form =
            || json!({"class": "ListOffsetArray", "offsets": "i64", "form_key": key, "content": content});
        (Tree::List { offsets, items: items.into() }, self.wants_form.then(form).into())
    }

    fn record(
        &mut self,
        ty: &Type,
        path: &str,
        names: impl IntoIterator<Item = impl ToString>,
        named: bool,
    ) -> Plan {
        let members: Vec<_> =
            ty.children().into_iter().zip(names).map(|(ty, name)| (ty, name.to_string())).collect();
        let (fields, contents) = members.iter().map(|(ty, name)| self.plan(ty, &join(path, name))).unzip();
        let form =
            || record(named.then(|| members.iter().map(|(_, name)| name.as_str()).collect()), contents);
        (Tree::Record(fields), self.wants_form.then(form).into())
    }

    /// Python sees the variants' names, looked up in two small datasets.
    fn labels(&mut self, labels: &[Field], path: &str) -> Plan {
        let (key, [index]) = self.claim(path, [("index", Scalar::U32)]);
        let (names, content) = self.plan(&Type::String, &join(path, "names"));
        let mut values = Array::new(&Type::String);
        labels.iter().for_each(|label| values.push(&label.name).expect("a string fits"));
        if let (Tree::List { offsets, items }, Array::List { offsets: ends, items: text }) = (names, values)
            && let (Tree::Scalars(data), Array::Scalars(_, text)) = (*items, *text)
        {
            self.constants.extend([(offsets, bytemuck::cast_slice(&ends).to_vec()), (data, text.to_vec())]);
        }
        let form = json!({"class": "IndexedArray", "index": "u32", "form_key": key, "content": content});
        tagged("categorical", (Tree::Scalars(index), form))
    }

    fn union(&mut self, variants: &[Field], path: &str) -> Plan {
        let (key, [tags, index]) = self.claim(path, [("tags", Scalar::I8), ("index", Scalar::I64)]);
        let variant = |Field { name, ty }: &Field| {
            let (tree, content) = self.plan(ty, &join(path, name));
            (tree, record(Some(vec![name]), vec![content]))
        };
        let (variants, mut contents): (_, Vec<_>) = variants.iter().map(variant).unzip();
        // Awkward Array has no union of one.
        contents.resize(contents.len().max(2), record(None, Vec::new()));
        let form = json!({"class": "UnionArray", "tags": "i8", "index": "i64", "form_key": key, "contents": contents});
        (Tree::Union { tags, index, variants }, form)
    }
}

fn join(path: &str, name: &str) -> String {
    if path.is_empty() { name.to_owned() } else { format!("{path}.{name}") }
}

fn fixed(size: usize, (items, content): Plan) -> Plan {
    (
        Tree::Fixed { size, items: items.into() },
        json!({"class": "RegularArray", "size": size, "content": content}),
    )
}

fn tagged(behaviour: &str, (tree, mut form): Plan) -> Plan {
    form["parameters"] = json!({"__array__": behaviour});
    (tree, form)
}

fn record(names: Option<Vec<&str>>, contents: Vec<Value>) -> Value {
    json!({"class": "RecordArray", "fields": names, "contents": contents})
}

fn option(key: &str, item: &Type, content: Value) -> Value {
    let content = if item.needs_some() { record(Some(vec!["Some"]), vec![content]) } else { content };
    json!({"class": "IndexedOptionArray", "index": "i64", "form_key": key, "content": content})
}
