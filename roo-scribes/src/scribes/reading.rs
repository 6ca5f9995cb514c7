//! The input side of every scribe that has a class. What is stored picks the class, and so the schema evolves.

use std::ops::Range;

use hdf5_back::Context;
use roo_utils::{Class, Registry, Reuse};

use super::span::CurrentSpan;
use super::{BranchInput, Conversion, is_permutation};
use crate::event::{Handle, Stock};
use crate::{ErrorKind, Event, Result};
use roo_store::{Branch, BranchClass, BranchReader, Shape};

/// Single objects that are made together. One at a time, each would wait for as many cache lines as it has columns.
const AHEAD: u64 = 64;

pub(super) struct ClassInput<T> {
    collection: Handle<T>,
    branch: Branch,
    reader: BranchReader,
    shape: Shape,
    conversion: Conversion<T>,
    registry: Registry,
    entry: u64,
    /// The span whose targets the registry has.
    span: Option<CurrentSpan>,
    has_second_pass: bool,
    /// Whether its objects can be made before their event: single plain ones, with no pointer.
    may_stock: bool,
    /// The objects that have been made ahead, and their entries.
    stock: Stock,
    ahead: Range<u64>,
    /// If transient objects are worth using again: those that a longer list has left.
    spares: Option<Vec<T>>,
}

impl<T: 'static> ClassInput<T> {
    pub(super) fn open(
        key: &str,
        branch: Branch,
        reader: BranchReader,
        wanted: Shape,
        reuse: Reuse,
    ) -> Result<Self> {
        let (class, shape) = find_class::<T>(&branch, wanted).at(|| branch.place())?;
        Ok(Self {
            collection: Handle::new(key, shape != Shape::Single),
            may_stock: shape == Shape::Single
                && !(class.has_second_pass()
                    || std::mem::needs_drop::<T>()
                    || class.schema()?.has_references()),
            stock: Stock::default(),
            reader,
            branch,
            shape,
            conversion: Conversion::new(class, shape, reuse),
            registry: Registry::default(),
            entry: 0,
            span: None,
            has_second_pass: class.has_second_pass(),
            ahead: 0..0,
            spares: (reuse == Reuse::Objects && std::mem::needs_drop::<T>()).then(Vec::new),
        })
    }

    #[cold]
    fn place(&self) -> String {
        format!("{}, entry {}", self.branch.place(), self.entry)
    }
}

pub(crate) fn find_class<T: 'static>(branch: &Branch, wanted: Shape) -> Result<(&'static Class, Shape)> {
    let mismatch = |cause: &str| Err(ErrorKind::Mismatch.because(cause));
    let Some(BranchClass { id, shape, .. }) = branch.class() else {
        return mismatch("it has no class; read it through a view");
    };
    let class = match (shape, wanted) {
        (Shape::Single, Shape::Single) | (Shape::List, Shape::List | Shape::Composite) => {
            Class::find::<T>(id)?
        }
        (Shape::Composite, Shape::List | Shape::Composite) => Class::find::<Vec<T>>(id)?,
        (Shape::Single, _) => return mismatch("it holds single objects, but is read as lists"),
        (_, Shape::Single) => return mismatch("it holds lists, but is read as single objects"),
    };
    match branch.ty().check_same(&shape.entry_type(class.schema()?)) {
        Ok(()) => Ok((class, *shape)),
        Err(difference) => mismatch(&format!(
            "{id} was edited after this file was written ({difference}); restore it, and add a new version"
        )),
    }
}

impl<T: 'static> BranchInput for ClassInput<T> {
    fn make_transient(&mut self, entry: u64, event: &mut Event) -> Result<bool> {
        if self.ahead.contains(&entry) && self.show(entry, event) {
            return Ok(true);
        }
        self.read(entry, event)
    }

    fn fill_pointers(&mut self, event: &mut Event) -> Result<()> {
        if self.has_second_pass {
            self.complete(event);
        }
        self.registry.check().at(|| self.place())
    }

    fn has_second_pass(&self) -> bool {
        self.has_second_pass
    }
}

impl<T: 'static> ClassInput<T> {
    #[inline(never)]
    fn read(&mut self, entry: u64, event: &mut Event) -> Result<bool> {
        let follows = entry == std::mem::take(&mut self.ahead).end.max(self.entry + 1);
        if follows && self.may_stock && self.make_ahead(entry, event) {
            return Ok(true);
        }
        let Some((array, at)) = self.reader.entry(entry)? else { return Ok(false) };
        let registry = &mut self.registry;
        // An event that failed in another branch may have left a fault here unreported.
        drop(registry.check());
        let current = match &mut self.span {
            Some(current) if current.entries.contains(&entry) => current,
            stale => {
                let current = stale.insert(CurrentSpan::of(&self.branch, entry)?);
                registry.set_targets(&current.span.targets);
                current
            }
        };
        self.entry = entry;
        registry.begin_event(event.stamp());
        let converted = self.collection.put_over(event, Some(&current.span)).and_then(|objects| {
            match &mut self.conversion {
                Conversion::Objects(class) => {
                    let list = if self.shape == Shape::List { array.items(at..at + 1) } else { None };
                    let (array, range) = list.unwrap_or((array, at..at + 1));
                    keep_at_most(range.len(), objects, self.spares.as_mut());
                    class.make_transient(array, range, objects, registry).inspect_err(|_| objects.clear())
                }
                Conversion::Composite(class, order) => {
                    let mut lists = Vec::new();
                    objects.clear();
                    array.children()[0].get_into(at, order)?;
                    class.make_transient(&array.children()[1], at..at + 1, &mut lists, registry)?;
                    *objects = lists.remove(0);
                    Ok(())
                }
            }
        });
        converted.at(|| self.place())?;
        if !self.has_second_pass {
            if self.shape == Shape::Composite {
                self.complete(event);
            }
            self.registry.check().at(|| self.place())?;
        }
        Ok(true)
    }

    #[inline(always)]
    fn show(&self, entry: u64, event: &mut Event) -> bool {
        let at = (entry - self.ahead.start) as usize;
        event.show(self.stock, at..at + 1)
    }

    /// Makes the objects from `entry` on, and says whether the event has the first. A failure is left for the entry that
    /// causes it, if that is ever asked for.
    fn make_ahead(&mut self, entry: u64, event: &mut Event) -> bool {
        let (Some(current), Conversion::Objects(class)) = (&self.span, &mut self.conversion) else {
            return false;
        };
        let entries = entry..current.entries.end.min(entry + AHEAD);
        let Some(Ok(Some((array, run)))) = (!entries.is_empty()).then(|| self.reader.run(entries)) else {
            return false;
        };
        let make = |objects: &mut Vec<T>| {
            objects.clear();
            class.make_transient(array, run.clone(), objects, &mut self.registry)?;
            self.registry.check()
        };
        let Ok(stock) = self.collection.stock(event, &current.span, make) else { return false };
        (self.stock, self.ahead, self.entry) = (stock, entry..entry + run.len() as u64, entry);
        self.show(entry, event)
    }

    /// Takes the class's second pass, if it has one, and puts a composite's objects back in order.
    fn complete(&mut self, event: &mut Event) {
        match (self.collection.get_mut(event), &mut self.conversion) {
            (Some(objects), Conversion::Objects(class)) => class.fill_pointers(objects, &mut self.registry),
            (Some(objects), Conversion::Composite(class, order)) => {
                if self.has_second_pass {
                    class.fill_pointers(std::slice::from_mut(objects), &mut self.registry);
                }
                if order.is_empty() || is_permutation(order, objects.len()) {
                    restore_order(objects, order);
                } else {
                    self.registry.fail(format!(
                        "the class stored {} objects, but returned {}",
                        order.len(),
                        objects.len()
                    ));
                }
            }
            (None, _) => {}
        }
    }
}

/// Leaves up to `len` old objects in `objects`, to be refilled. With no `spares` it leaves none.
#[inline(always)]
pub(crate) fn keep_at_most<T>(len: usize, objects: &mut Vec<T>, spares: Option<&mut Vec<T>>) {
    match (spares, len.checked_sub(objects.len())) {
        (None, _) => objects.clear(),
        (Some(spares), None) => {
            spares.extend(objects.drain(len..));
            // Lists that a module puts under the same key would add to them without end.
            spares.truncate(objects.capacity());
        }
        (Some(spares), Some(lacking)) => objects.extend(spares.drain(spares.len().saturating_sub(lacking)..)),
    }
}

/// Moves object `i` to place `order[i]`.
fn restore_order<T>(objects: &mut [T], order: &mut [u32]) {
    for at in 0..order.len() {
        while order[at] as usize != at {
            let place = order[at] as usize;
            objects.swap(at, place);
            order.swap(at, place);
        }
    }
}
