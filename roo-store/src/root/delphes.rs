//! The `TRef`s of Delphes. Each holds the `fUniqueID` of an object in one of the event's `TClonesArray`s.

use std::sync::Arc;

use foldhash::HashMap;
use roo_arrays::{Array, Field, Scalar, Type};

use super::recipe::{Need, Part, Recipe, into_lists, into_members, list_of_records, numbers, references};
use crate::Result;
use crate::limits::MAX_TARGETS;

/// In other trees a `TRef` may as well lead out of the event, so it stays a number.
const TREE: &str = "Delphes";

/// `TObject::kIsReferenced`
const IS_REFERENCED: u32 = 1 << 4;

/// The bits above these number the process that made the object.
const ID_MASK: u32 = 0xff_ffff;

const U32: Type = Type::Scalar(Scalar::U32);

/// The branches whose objects a `TRef` can name.
pub(super) struct Targets {
    parts: Vec<Part>,
    names: Vec<String>,
}

impl Targets {
    pub fn find(tree: &str, parts: &[Part]) -> Option<Arc<Self>> {
        let is_target = |part: &&Part| {
            part.is_full()
                && part.item().is_some_and(|item| identity().iter().all(|it| item.fields().contains(it)))
        };
        let parts: Vec<_> = parts.iter().filter(|_| tree == TREE).filter(is_target).cloned().collect();
        let names = parts.iter().map(|part| part.name.clone()).collect();
        (1..=MAX_TARGETS).contains(&parts.len()).then(|| Arc::new(Self { parts, names }))
    }
}

fn identity() -> Vec<Field> {
    vec![Field::new("fUniqueID", U32), Field::new("fBits", U32)]
}

/// For a `TRef` or a `TRefArray`, the view of it that has just the numbers.
fn ids_view(ty: &Type) -> Option<Type> {
    let ids = match ty.fields() {
        [ids] if *ids == Field::new("ref", U32) => ids,
        [_name, _size, ids] if *ids == Field::new("refs", Type::list(U32)) => ids,
        _ => return None,
    };
    Some(Type::Struct(vec![ids.clone()]))
}

/// A list of objects, some of whose members are references.
pub(super) struct Linked {
    part: Part,
    targets: Arc<Targets>,
}

impl Linked {
    pub fn new(part: &Part, targets: &Arc<Targets>) -> Option<Self> {
        let has_references = part.item()?.fields().iter().any(|field| ids_view(&field.ty).is_some());
        (has_references && part.is_full()).then(|| Self { part: part.clone(), targets: targets.clone() })
    }

    fn stored(&self) -> &[Field] {
        self.part.item().map_or(&[], Type::fields)
    }

    fn ids_view_of(&self, member: &str) -> Option<Type> {
        ids_view(&self.stored().iter().find(|field| field.name == member)?.ty)
    }
}

impl Recipe for Linked {
    fn ty(&self) -> Type {
        let linked = |Field { name, ty }: &Field| match ids_view(ty) {
            Some(ids) if ids.fields()[0].ty == U32 => Field::new(name, Type::Ref),
            Some(_) => Field::new(name, Type::list(Type::Ref)),
            None => Field::new(name, ty.clone()),
        };
        Type::list(Type::Struct(self.stored().iter().map(linked).collect()))
    }

    /// The objects, and then the identities of all targets if a reference is wanted.
    fn needs(&self, view: &Type) -> Vec<Need> {
        let wanted = view.children()[0].fields();
        let stored = |Field { name, ty }: &Field| {
            Field::new(name, self.ids_view_of(name).unwrap_or_else(|| ty.clone()))
        };
        let mut needs = vec![self.part.need(Type::list(Type::Struct(wanted.iter().map(stored).collect())))];
        if wanted.iter().any(|field| self.ids_view_of(&field.name).is_some()) {
            needs.extend(
                self.targets.parts.iter().map(|part| part.need(Type::list(Type::Struct(identity())))),
            );
        }
        needs
    }

    fn assemble(&self, view: &Type, arrays: Vec<Array>, _: usize) -> Result<Array> {
        let mut arrays = arrays.into_iter().map(into_lists);
        let (objects, members) = arrays.next().expect("the objects are always needed");
        let index = Index::new(arrays);
        let link = |(array, Field { name, ty }): (Array, &Field)| {
            if self.ids_view_of(name).is_none() {
                return array;
            }
            match into_members(array).remove(0) {
                Array::List { offsets, items } => {
                    let events: Vec<_> = objects.iter().map(|&object| offsets[object as usize]).collect();
                    Array::List { offsets, items: index.resolve(&items, &events, ty.children()[0]).into() }
                }
                ids => index.resolve(&ids, &objects, ty),
            }
        };
        let fields = into_members(members).into_iter().zip(view.children()[0].fields()).map(link).collect();
        Ok(list_of_records(objects, fields))
    }

    fn parts(&self) -> Vec<Need> {
        vec![self.part.whole()]
    }

    fn targets(&self) -> &[String] {
        &self.targets.names
    }
}

/// The target and index of each object, by its event and number.
struct Index(HashMap<(usize, u32), (u8, i32)>);

impl Index {
    /// Of two objects with one number the later counts, as when ROOT reads all branches.
    fn new(targets: impl Iterator<Item = (Vec<i64>, Array)>) -> Self {
        let mut index = HashMap::default();
        for ((events, objects), target) in targets.zip(0..=u8::MAX) {
            let [ids, bits] = [0, 1].map(|member| numbers::<u32>(&objects.children()[member]));
            for (event, bounds) in events.windows(2).enumerate() {
                let objects = (bounds[0] as usize..bounds[1] as usize).zip(0..);
                let referenced = objects.filter(|&(object, _)| bits[object] & IS_REFERENCED != 0);
                index.extend(referenced.map(|(object, at)| ((event, ids[object] & ID_MASK), (target, at))));
            }
        }
        Self(index)
    }

    /// `events` are the offsets of each event among `ids`. An object that is not in the file becomes null, as in ROOT.
    fn resolve(&self, ids: &Array, events: &[i64], view: &Type) -> Array {
        let mut objects = Vec::with_capacity(ids.len());
        for (event, bounds) in events.windows(2).enumerate() {
            let ids =
                numbers::<u32>(ids)[bounds[0] as usize..bounds[1] as usize].iter().map(|id| id & ID_MASK);
            objects.extend(ids.map(|id| self.0.get(&(event, id)).copied().filter(|_| id != 0)));
        }
        references(&objects).into_view(&Type::Ref, view)
    }
}
