//! Names the buffers of a type, and describes them to Awkward Array.

use std::borrow::Cow;
use std::collections::HashSet;

use serde_json::{Value, json};

use super::{Column, Columns};
use crate::{Array, Buffer, Field, Scalar, Type};

/// The form key of [`MASK`].
const MASK_KEY: &str = "present";

/// The buffer of the index that tells the present entries of a stored series from the absent ones.
pub const MASK: &str = "present-index";

/// The form key of what lies in no field.
const TOP_KEY: &str = "entries";

/// What Awkward Array needs to know of a type.
#[derive(Clone, Debug)]
pub struct Form {
    /// The form itself.
    pub json: Value,
    /// The buffers that depend on the type alone: the names of the variants of enums without data.
    pub constants: Vec<(Column, Buffer)>,
}

impl Form {
    /// The form of values of `ty`. If they are `masked`, the buffer [`MASK`] makes an option of each.
    pub fn new(ty: &Type, masked: bool) -> Self {
        let mut planner = Planner::new(true);
        let (_, form) = planner.plan(ty, "");
        Self { json: if masked { option(MASK_KEY, ty, form) } else { form }, constants: planner.constants }
    }
}

impl Columns<Column> {
    /// The buffers that hold the values of `ty`.
    pub fn of(ty: &Type) -> Self {
        Planner::new(false).plan(ty, "").0
    }
}

/// Percent-encodes what HDF5 would take for a path.
pub fn escape_name(name: &str) -> Cow<'_, str> {
    match name {
        "." => "%2E".into(),
        _ if name.contains(['%', '/', '\0']) => {
            name.replace('%', "%25").replace('/', "%2F").replace('\0', "%00").into()
        }
        _ => name.into(),
    }
}

struct Planner {
    /// Without it the forms are left incomplete. They take longer to build than a small file's columns to open.
    wants_form: bool,
    taken: HashSet<String>,
    constants: Vec<(Column, Buffer)>,
}

type Plan = (Columns<Column>, Value);

impl Planner {
    fn new(wants_form: bool) -> Self {
        Self { wants_form, taken: [MASK.to_owned()].into(), constants: Vec::new() }
    }

    /// A form key for the field `path`, and its buffers. Nested lists repeat a path, and get `_` added.
    fn claim<const N: usize>(&mut self, path: &str, roles: [(&str, Scalar); N]) -> (String, [Column; N]) {
        let mut key = if path.is_empty() { TOP_KEY.to_owned() } else { escape_name(path).into_owned() };
        while roles.iter().any(|(role, _)| self.taken.contains(&format!("{key}-{role}"))) {
            key.push('_');
        }
        let buffers = roles.map(|(role, scalar)| Column { name: format!("{key}-{role}"), scalar });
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
                (Columns::Option { index, items: items.into() }, option(&key, item, content))
            }
            Type::Enum(labels) if ty.is_label() => self.labels(labels, path),
            Type::Enum(variants) => self.union(variants, path),
        }
    }

    fn scalars(&mut self, scalar: Scalar, path: &str) -> Plan {
        let (key, [data]) = self.claim(path, [("data", scalar)]);
        if !self.wants_form {
            return (Columns::Scalars(data), Value::Null);
        }
        let primitive = scalar.to_string().replace('i', "int").replace('u', "uint").replace('f', "float");
        (Columns::Scalars(data), json!({"class": "NumpyArray", "primitive": primitive, "form_key": key}))
    }

    fn list(&mut self, path: &str, items: impl FnOnce(&mut Self) -> Plan) -> Plan {
        let (key, [offsets]) = self.claim(path, [("offsets", Scalar::I64)]);
        let (items, content) = items(self);
        let form =
            || json!({"class": "ListOffsetArray", "offsets": "i64", "form_key": key, "content": content});
        (Columns::List { offsets, items: items.into() }, self.wants_form.then(form).into())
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
        (Columns::Record(fields), self.wants_form.then(form).into())
    }

    /// Python sees the variants' names, looked up in two small buffers.
    fn labels(&mut self, labels: &[Field], path: &str) -> Plan {
        let (key, [index]) = self.claim(path, [("index", Scalar::U32)]);
        let (names, content) = self.plan(&Type::String, &join(path, "names"));
        let mut values = Array::new(&Type::String);
        labels.iter().for_each(|label| values.push(&label.name).expect("a string fits"));
        if let (Columns::List { offsets, items }, Array::List { offsets: ends, items: text }) =
            (names, values)
            && let (Columns::Scalars(data), Array::Scalars(_, text)) = (*items, *text)
        {
            self.constants.extend([(offsets, ends.into()), (data, text)]);
        }
        let form = json!({"class": "IndexedArray", "index": "u32", "form_key": key, "content": content});
        tagged("categorical", (Columns::Scalars(index), form))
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
        (Columns::Union { tags, index, variants }, form)
    }
}

fn join(path: &str, name: &str) -> String {
    if path.is_empty() { name.to_owned() } else { format!("{path}.{name}") }
}

fn fixed(size: usize, (items, content): Plan) -> Plan {
    (
        Columns::Fixed { size, items: items.into() },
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
