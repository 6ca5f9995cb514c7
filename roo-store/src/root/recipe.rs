//! How a branch of ours is made of ROOT's, and the reading of it.

use std::ops::Range;
use std::sync::Arc;

use roo_arrays::{Array, Context, Scalar, Type};
use root_reader::Tree;

use crate::{BranchSource, EntrySource, Result, Values};

/// A top-level branch of a tree, or of one of its friends.
#[derive(Clone)]
pub(super) struct Part {
    /// ROOT's name, unless a friend's branch had to give way to another.
    pub name: String,
    /// The name of the part that the file says holds its length.
    pub counter: Option<String>,
    pub tree: Arc<Tree>,
    pub index: usize,
}

impl Part {
    pub fn branch(&self) -> &root_reader::Branch {
        &self.tree.branches()[self.index]
    }

    pub fn ty(&self) -> &Type {
        &self.branch().ty
    }

    /// The type of its items, if it is a list.
    pub fn item(&self) -> Option<&Type> {
        if let Type::Seq(_, item) = self.ty() { Some(item) } else { None }
    }

    pub fn is_integer(&self) -> bool {
        is_integer(self.ty())
    }

    /// Whether it has a value in every entry of its tree.
    pub fn is_full(&self) -> bool {
        self.branch().entries == (0..self.tree.entries())
    }

    pub fn need(&self, view: Type) -> Need {
        Need { part: self.clone(), view }
    }

    pub fn whole(&self) -> Need {
        self.need(self.ty().clone())
    }
}

pub(super) fn is_integer(ty: &Type) -> bool {
    matches!(ty, Type::Scalar(scalar) if ![Scalar::Bool, Scalar::F32, Scalar::F64].contains(scalar))
}

/// Some members of a part.
pub(super) struct Need {
    pub part: Part,
    pub view: Type,
}

/// Makes a branch. A view is its type, with any members left out.
pub(super) trait Recipe: Send + Sync {
    fn ty(&self) -> Type;

    /// What has to be read for `view`.
    fn needs(&self, view: &Type) -> Vec<Need>;

    /// Makes `len` entries of `view` from an array for each of its needs.
    fn assemble(&self, view: &Type, arrays: Vec<Array>, len: usize) -> Result<Array>;

    /// What it takes up of the file.
    fn parts(&self) -> Vec<Need> {
        self.needs(&self.ty())
    }

    /// The branches that its references lead into.
    fn targets(&self) -> &[String] {
        &[]
    }

    /// The entries that have a value, unless all do.
    fn filled(&self) -> Option<Range<u64>> {
        None
    }

    /// Whether it assembles options, of which those without a value are absent entries.
    fn has_gaps(&self) -> bool {
        false
    }
}

impl Recipe for Part {
    fn ty(&self) -> Type {
        self.ty().clone()
    }

    fn needs(&self, view: &Type) -> Vec<Need> {
        vec![self.need(view.clone())]
    }

    fn assemble(&self, _: &Type, mut arrays: Vec<Array>, _: usize) -> Result<Array> {
        Ok(arrays.remove(0))
    }

    fn filled(&self) -> Option<Range<u64>> {
        (!self.is_full()).then(|| self.branch().entries.clone())
    }
}

/// The line in the description of an exported option which says that it stands for a branch with absent entries.
pub(crate) const GAPS: &str = "an event may lack it";

/// A branch with absent entries, as an export has it.
pub(super) struct Gapped {
    part: Part,
    ty: Type,
}

impl Gapped {
    pub fn new(part: &Part) -> Option<Self> {
        let Type::Option(ty) = part.ty() else { return None };
        let is_marked = part.is_full() && part.branch().title.lines().any(|line| line == GAPS);
        is_marked.then(|| Self { part: part.clone(), ty: (**ty).clone() })
    }
}

impl Recipe for Gapped {
    fn ty(&self) -> Type {
        self.ty.clone()
    }

    fn needs(&self, view: &Type) -> Vec<Need> {
        vec![self.part.need(Type::Option(view.clone().into()))]
    }

    fn assemble(&self, _: &Type, mut arrays: Vec<Array>, _: usize) -> Result<Array> {
        Ok(arrays.remove(0))
    }

    fn has_gaps(&self) -> bool {
        true
    }
}

/// The same number in every entry.
pub(super) struct Constant(pub f64);

impl Recipe for Constant {
    fn ty(&self) -> Type {
        Type::Scalar(Scalar::F64)
    }

    fn needs(&self, _: &Type) -> Vec<Need> {
        Vec::new()
    }

    fn assemble(&self, _: &Type, _: Vec<Array>, len: usize) -> Result<Array> {
        Ok(Array::Scalars(Scalar::F64, vec![self.0; len].into()))
    }
}

/// The offsets and the items of an array of lists.
pub(super) fn into_lists(array: Array) -> (Vec<i64>, Array) {
    let Array::List { offsets, items } = array else { unreachable!("its type is a list") };
    (offsets, *items)
}

/// The members of an array of records.
pub(super) fn into_members(array: Array) -> Vec<Array> {
    let Array::Record { fields, .. } = array else { unreachable!("its type is a struct") };
    fields
}

/// The numbers of an array whose type is `T`.
pub(super) fn numbers<T: bytemuck::Pod>(array: &Array) -> &[T] {
    let Array::Scalars(_, numbers) = array else { unreachable!("its type is a number") };
    numbers.as_slice()
}

pub(super) fn list_of_records(offsets: Vec<i64>, fields: Vec<Array>) -> Array {
    let len = offsets[offsets.len() - 1] as usize;
    Array::List { offsets, items: Box::new(Array::Record { len, fields }) }
}

/// An array of references, each to an object of a target or null.
pub(super) fn references(objects: &[Option<(u8, i32)>]) -> Array {
    let pairs = objects.iter().map(|object| object.unwrap_or((0, -1)));
    let targets = Array::Scalars(Scalar::U8, pairs.clone().map(|(target, _)| target).collect());
    let indices = Array::Scalars(Scalar::I32, pairs.map(|(_, index)| index).collect());
    Array::Record { len: objects.len(), fields: vec![targets, indices] }
}

/// A branch that a recipe makes.
#[derive(Clone)]
pub(super) struct Made {
    pub recipe: Arc<dyn Recipe>,
    /// The file, the tree and the branch, for messages.
    pub place: String,
}

impl BranchSource for Made {
    fn open(&self, view: &Type) -> Result<Box<dyn EntrySource>> {
        let needs = self.recipe.needs(view);
        let bytes = needs
            .iter()
            .map(|Need { part, view }| part.tree.bytes(part.index, view))
            .fold(0, u64::saturating_add);
        Ok(Box::new(Arc::new(Reader { branch: self.clone(), view: view.clone(), needs, bytes })))
    }

    fn stored_bytes(&self) -> u64 {
        let needs = self.recipe.parts();
        needs
            .iter()
            .map(|Need { part, view }| part.tree.stored_bytes(part.index, view))
            .fold(0, u64::saturating_add)
    }
}

struct Reader {
    branch: Made,
    view: Type,
    needs: Vec<Need>,
    bytes: u64,
}

impl EntrySource for Arc<Reader> {
    fn read(&mut self, entries: Range<u64>) -> Result<Values> {
        let Made { recipe, place } = &self.branch;
        let mut arrays = Vec::new();
        for needs in self.needs.chunk_by(|a, b| Arc::ptr_eq(&a.part.tree, &b.part.tree)) {
            let reading = needs[0].part.tree.reading(entries.clone());
            for Need { part, view } in needs {
                arrays.push(reading.read(part.index, view)?);
            }
        }
        let array = recipe.assemble(&self.view, arrays, (entries.end - entries.start) as usize);
        let array = array.at(|| format!("{place}, entries {entries:?}"))?;
        if recipe.has_gaps() {
            return Ok(Values::from_options(array));
        }
        let Some(filled) = recipe.filled() else { return Ok(array.into()) };
        let first = filled.start.max(entries.start);
        let places = entries.map(|entry| if filled.contains(&entry) { (entry - first) as i64 } else { -1 });
        Ok(Values::new(places.collect(), array))
    }

    fn bytes(&self) -> u64 {
        self.bytes
    }

    fn share(&self) -> Box<dyn EntrySource> {
        Box::new(self.clone())
    }
}
