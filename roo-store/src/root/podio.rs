//! The files of podio, such as EDM4hep's.
//!
//! A collection `X` is a list of plain data. Each relation or vector member `m` is in the branch `_X_m`, which has an
//! item for each object, or else the items from `m_begin` to `m_end`. A related object is an `ObjectID`.

use std::sync::Arc;

use foldhash::HashMap;
use roo_arrays::{Array, Field, Scalar, Type};
use root_reader::{RootFile, Tree};

use super::collections::Names;
use super::recipe::{Need, Part, Recipe, into_lists, into_members, list_of_records, numbers, references};
use crate::limits::MAX_TARGETS;
use crate::{ErrorKind, Result};

const METADATA: &str = "podio_metadata";

/// The collections that an `ObjectID` can name.
pub(super) struct IdTable {
    names: Vec<String>,
    places: HashMap<u32, u8>,
}

impl IdTable {
    /// The table of the tree `category`, if podio wrote it and references can number its collections.
    pub fn read(file: &RootFile, category: &str, names: &Names) -> Result<Option<Arc<Self>>> {
        if category == METADATA || file.trees().all(|tree| tree.path != METADATA) {
            return Ok(None);
        }
        let metadata = file.tree(METADATA)?;
        let forms =
            [("idTable", ["m_collectionIDs", "m_names"]), ("CollectionTypeInfo", ["collectionID", "name"])];
        for (branch, members) in forms {
            let Some(mut table) = first_entry(&metadata, &format!("{category}___{branch}"), members)? else {
                continue;
            };
            table.retain(|(_, name)| names.get(name).is_some_and(is_collection));
            let places = table.iter().map(|&(id, _)| id).zip(0..=u8::MAX).collect();
            let names: Vec<_> = table.into_iter().map(|(_, name)| name).collect();
            return Ok((names.len() <= MAX_TARGETS).then(|| Arc::new(Self { names, places })));
        }
        Ok(None)
    }

    /// An object that podio would not find either becomes null.
    fn resolve(&self, ids: Array, view: &Type) -> Array {
        let members = into_members(ids);
        let ids = numbers::<i32>(&members[0]).iter().zip(numbers::<u32>(&members[1]));
        let objects: Vec<_> =
            ids.map(|(&index, id)| Some((*self.places.get(id).filter(|_| index >= 0)?, index))).collect();
        references(&objects).into_view(&Type::Ref, view)
    }
}

/// The numbers and names in the first entry of a branch, which is a record of two lists or a list of records.
fn first_entry(tree: &Tree, branch: &str, [id, name]: [&str; 2]) -> Result<Option<Vec<(u32, String)>>> {
    let Some(index) = tree.find(branch).filter(|_| tree.entries() > 0) else { return Ok(None) };
    let record = |wrap: fn(Type) -> Type| {
        Type::Struct(vec![
            Field::new(id, wrap(Type::Scalar(Scalar::U32))),
            Field::new(name, wrap(Type::String)),
        ])
    };
    let (stored, reading) = (&tree.branches()[index].ty, tree.reading(0..1));
    let is_list = matches!(stored, Type::Seq(..));
    let view = if is_list { Type::list(record(|ty| ty)) } else { record(Type::list) };
    let columns: Vec<_> = match reading.read(index, &view) {
        Err(error) if error.kind() == ErrorKind::Mismatch => return Ok(None),
        array if is_list => into_members(into_lists(array?).1),
        array => into_members(array?).into_iter().map(|lists| into_lists(lists).1).collect(),
    };
    let names = (0..columns[1].len()).filter_map(|at| columns[1].value_bytes(at));
    let names = names.map(|name| String::from_utf8_lossy(name).into_owned());
    Ok(Some(numbers(&columns[0]).iter().copied().zip(names).collect()))
}

fn object_id() -> Type {
    Type::Struct(vec![
        Field::new("index", Type::Scalar(Scalar::I32)),
        Field::new("collectionID", Type::Scalar(Scalar::U32)),
    ])
}

fn holds_ids(part: &Part) -> bool {
    part.item() == Some(&object_id()) && part.is_full()
}

fn is_collection(part: &Part) -> bool {
    part.branch().type_name.contains("Data>")
        && matches!(part.item(), Some(Type::Struct(_)))
        && part.is_full()
}

fn bounds_of(member: &str) -> [Field; 2] {
    ["begin", "end"].map(|bound| Field::new(format!("{member}_{bound}"), Type::Scalar(Scalar::U32)))
}

fn has_bounds(data: &Part, member: &str) -> bool {
    data.item().is_some_and(|item| bounds_of(member).iter().all(|bound| item.fields().contains(bound)))
}

/// The collection that `part` holds a member of, and that member's name.
pub(super) fn owner<'a>(part: &'a Part, names: &Names<'a>) -> Option<(&'a Part, &'a str)> {
    let name = part.name.strip_prefix('_').filter(|_| part.item().is_some() && part.is_full())?;
    name.rmatch_indices('_').find_map(|(at, _)| {
        let (data, member) = (names.get(&name[..at]).filter(|data| is_collection(data))?, &name[at + 1..]);
        let is_free = data.item()?.fields().iter().all(|field| field.name != member);
        (is_free && (has_bounds(data, member) || holds_ids(part))).then_some((data, member))
    })
}

/// A collection that only lists objects of others.
pub(super) struct Subset {
    ids: Part,
    table: Arc<IdTable>,
}

impl Subset {
    pub fn new(part: &Part, table: &Arc<IdTable>) -> Option<Self> {
        holds_ids(part).then(|| Self { ids: part.clone(), table: table.clone() })
    }
}

impl Recipe for Subset {
    fn ty(&self) -> Type {
        Type::list(Type::Ref)
    }

    fn needs(&self, _: &Type) -> Vec<Need> {
        vec![self.ids.whole()]
    }

    fn assemble(&self, view: &Type, mut arrays: Vec<Array>, _: usize) -> Result<Array> {
        let (offsets, ids) = into_lists(arrays.remove(0));
        Ok(Array::List { offsets, items: self.table.resolve(ids, view.children()[0]).into() })
    }

    fn targets(&self) -> &[String] {
        &self.table.names
    }
}

/// A collection with its relations and vector members.
pub(super) struct Objects {
    pub data: Part,
    pub members: Vec<(String, Part)>,
    pub table: Arc<IdTable>,
}

impl Objects {
    fn member(&self, name: &str) -> Option<&Part> {
        self.members.iter().find(|(member, _)| member == name).map(|(_, part)| part)
    }
}

impl Recipe for Objects {
    fn ty(&self) -> Type {
        let mut fields = self.data.item().map_or(&[][..], Type::fields).to_vec();
        for (name, part) in &self.members {
            let item = if holds_ids(part) { Type::Ref } else { part.ty().children()[0].clone() };
            let is_list = has_bounds(&self.data, name);
            fields.retain(|field| !(is_list && bounds_of(name).contains(field)));
            fields.push(Field::new(name, if is_list { Type::list(item) } else { item }));
        }
        Type::list(Type::Struct(fields))
    }

    /// The plain data, with the bounds of each list in its place, and then the branch of each other member.
    fn needs(&self, view: &Type) -> Vec<Need> {
        let (mut plain, mut needs) = (Vec::new(), Vec::new());
        for field in view.children()[0].fields() {
            let Some(part) = self.member(&field.name) else {
                plain.push(field.clone());
                continue;
            };
            if has_bounds(&self.data, &field.name) {
                plain.extend(bounds_of(&field.name));
            }
            needs.push(if holds_ids(part) { part.whole() } else { part.need(field.ty.clone()) });
        }
        needs.insert(0, self.data.need(Type::list(Type::Struct(plain))));
        needs
    }

    fn assemble(&self, view: &Type, arrays: Vec<Array>, _: usize) -> Result<Array> {
        let mut arrays = arrays.into_iter().map(into_lists);
        let (objects, plain) = arrays.next().expect("the data is always needed");
        let mut plain = into_members(plain).into_iter();
        let mut next_plain = || plain.next().expect("it was needed");
        let mut fields = Vec::new();
        for Field { name, ty } in view.children()[0].fields() {
            let Some(part) = self.member(name) else {
                fields.push(next_plain());
                continue;
            };
            let misfit = || ErrorKind::Damaged.because(format!("{} does not fit its collection", part.name));
            let (events, items) = arrays.next().expect("it was needed");
            let resolve = |items, view| if holds_ids(part) { self.table.resolve(items, view) } else { items };
            fields.push(if has_bounds(&self.data, name) {
                let bounds = [next_plain(), next_plain()];
                let items = resolve(items, ty.children()[0]);
                slice(&items, &events, &objects, bounds.each_ref().map(numbers)).ok_or_else(misfit)?
            } else {
                (events == objects).then(|| resolve(items, ty)).ok_or_else(misfit)?
            });
        }
        Ok(list_of_records(objects, fields))
    }

    fn targets(&self) -> &[String] {
        if self.members.iter().any(|(_, part)| holds_ids(part)) { &self.table.names } else { &[] }
    }
}

/// A list for each object. `events` and `objects` are the offsets of each event among the items and the objects, and
/// the bounds count from the event's first item. `None` unless the lists follow one another within their event.
fn slice(items: &Array, events: &[i64], objects: &[i64], [begins, ends]: [&[u32]; 2]) -> Option<Array> {
    let (mut offsets, mut ranges) = (vec![0], Vec::new());
    for (event, objects) in events.windows(2).zip(objects.windows(2)) {
        let mut free = event[0];
        for object in objects[0] as usize..objects[1] as usize {
            let [begin, end] = [begins[object], ends[object]].map(|bound| event[0] + i64::from(bound));
            if begin != end {
                [free, begin, end, event[1]].is_sorted().then_some(())?;
                ranges.push(begin as usize..end as usize);
                free = end;
            }
            offsets.push(offsets[offsets.len() - 1] + end - begin);
        }
    }
    Some(Array::List { offsets, items: items.take(&ranges).into() })
}
