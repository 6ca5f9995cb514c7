//! The output side of every scribe that has a class.

use std::slice;

use hdf5_back::{Array, Context};
use roo_utils::{Class, Origin, OriginId, Registry, Reuse};

use super::{BranchOutput, Conversion, Placement, is_permutation};
use crate::event::Handle;
use crate::{ErrorKind, Event, Result};
use roo_store::{BranchClass, NewBranch, NewStream, Shape};

pub(super) struct ClassOutput<T> {
    collection: Handle<T>,
    branch: NewBranch,
    shape: Shape,
    conversion: Conversion<T>,
    registry: Registry,
    /// Of this event's collection; `None` if it is absent.
    origin: Option<OriginId>,
    /// The origin and the targets that the branch was last told.
    told_origin: Option<OriginId>,
    told_targets: Vec<Option<Origin>>,
    has_second_pass: bool,
    /// For each entry whose objects the converter still holds, where they end.
    waiting: Vec<usize>,
    /// The objects that it holds, and how many it may.
    held: usize,
    batch_len: usize,
}

impl<T: 'static> ClassOutput<T> {
    pub(super) fn open(
        placement: &Placement,
        stream: &mut NewStream,
        shape: Shape,
        reuse: Reuse,
    ) -> Result<Self> {
        let choose = if shape == Shape::Composite { Class::choose::<Vec<T>> } else { Class::choose::<T> };
        let class = choose(placement.class.as_deref(), placement.version)
            .and_then(|class| Ok((class, class.schema()?)));
        let (class, schema) = class.at(|| format!("{}, branch {}", stream.place(), placement.branch))?;
        let (ty, described) =
            (shape.entry_type(schema), BranchClass { id: class.id(), shape, bits: class.rounded() });
        let conversion = Conversion::new(class, shape, reuse);
        Ok(Self {
            batch_len: if let Conversion::Objects(class) = &conversion { class.batch_len() } else { 0 },
            collection: Handle::new(&placement.key, shape != Shape::Single),
            branch: stream.create_branch(&placement.branch, ty, placement.storage(), Some(described))?,
            shape,
            conversion,
            registry: Registry::default(),
            origin: None,
            told_origin: None,
            told_targets: Vec::new(),
            has_second_pass: class.has_second_pass(),
            waiting: Vec::new(),
            held: 0,
        })
    }

    #[inline(always)]
    fn convert(&mut self, event: &Event) -> Result<bool> {
        self.origin = None;
        let Some((origin, objects)) = self.collection.get(event)? else { return Ok(false) };
        self.origin = Some(origin);
        self.held += objects.len();
        self.registry.begin_event(event.stamp());
        match &mut self.conversion {
            Conversion::Objects(class) => class.make_persistent(objects, &mut self.registry),
            Conversion::Composite(class, order) => {
                class.make_persistent(slice::from_ref(objects), &mut self.registry);
                note_order(order, objects, &self.registry)?;
            }
        }
        Ok(true)
    }

    #[inline(never)]
    fn second_pass(&mut self, event: &Event) -> Result<()> {
        if let Some((_, objects)) = self.collection.get(event)? {
            match &mut self.conversion {
                Conversion::Objects(class) => class.fill_refs(objects, &mut self.registry),
                Conversion::Composite(class, _) => {
                    class.fill_refs(slice::from_ref(objects), &mut self.registry)
                }
            }
        }
        Ok(())
    }

    #[inline(always)]
    fn has_told_origins(&self) -> bool {
        let told = self.told_targets.iter().map(|target| target.as_ref().map(Origin::id));
        self.origin == self.told_origin && told.eq(self.registry.targets().iter().copied())
    }

    /// Starts a span with this entry. `event` knows the names of the origins that are new.
    #[cold]
    fn tell_origins(&mut self, origin: OriginId, event: &Event) -> Result<()> {
        let named = |id: OriginId| {
            let told = self.told_targets.iter().flatten().find(|told| told.id() == id);
            let unknown = || ErrorKind::Invalid.because("a pointer leads into no collection of this event");
            told.cloned().or_else(|| event.origin(id)).ok_or_else(unknown)
        };
        let targets = self.registry.targets().iter().map(|target| target.map(named).transpose());
        let targets = targets.collect::<Result<Vec<_>>>()?;
        let origin = named(origin)?;
        let entry = self.entry();
        self.branch.change_origins(entry, &origin, &targets)?;
        (self.told_origin, self.told_targets) = (Some(origin.id()), targets);
        Ok(())
    }

    /// Hands the entries that wait to the branch.
    #[inline(never)]
    fn flush(&mut self) -> Result<()> {
        if self.waiting.is_empty() {
            return Ok(());
        }
        let stored = self.branch.writer().push_with(|entries| match (&mut self.conversion, entries) {
            (Conversion::Objects(class), Array::List { offsets, items }) if self.shape == Shape::List => {
                let start = items.len();
                offsets.extend(self.waiting.iter().map(|end| (start + end) as i64));
                class.store(items)
            }
            (Conversion::Objects(class), entries) => class.store(entries),
            (Conversion::Composite(class, order), Array::Record { len, fields }) => {
                *len += 1;
                fields[0].push(order)?;
                class.store(&mut fields[1])
            }
            _ => unreachable!("a composite entry is a record"),
        });
        let count = self.waiting.len();
        self.waiting.clear();
        self.held = 0;
        stored.map_err(
            |error| if count > 1 { error.at(format!("in a batch of {count} entries")) } else { error },
        )
    }

    /// The number of the entry being made.
    fn entry(&mut self) -> u64 {
        self.branch.writer().entries() + self.waiting.len() as u64
    }

    #[cold]
    fn place(&mut self) -> String {
        let entry = self.entry();
        format!("{}, entry {entry}", self.branch.writer().group().place())
    }
}

/// Fills `order` with the place in `objects` of each object that a composite class has registered.
fn note_order<T>(order: &mut Vec<u32>, objects: &[T], registry: &Registry) -> Result<()> {
    order.clear();
    order.extend(registry.registered(objects).map(|place| place as u32));
    if order.iter().copied().eq(0..objects.len() as u32) {
        order.clear();
    } else if !is_permutation(order, objects.len()) {
        let cause = "a composite class must call register_this once on each object of its list";
        return Err(ErrorKind::Invalid.because(cause));
    }
    Ok(())
}

impl<T: 'static> BranchOutput for ClassOutput<T> {
    #[inline(always)]
    fn make_persistent(&mut self, event: &Event) -> Result<bool> {
        self.convert(event).at(|| self.place())
    }

    #[inline(always)]
    fn fill_refs(&mut self, event: &Event) -> Result<()> {
        if self.has_second_pass {
            self.second_pass(event)?;
        }
        self.registry.check().at(|| self.place())?;
        match self.origin {
            Some(origin) if !self.has_told_origins() => self.tell_origins(origin, event).at(|| self.place()),
            _ => Ok(()),
        }
    }

    #[inline(always)]
    fn store(&mut self) -> Result<()> {
        if self.origin.is_none() {
            return self.flush().and_then(|()| self.branch.writer().push_absent());
        }
        self.waiting.push(self.held);
        if self.held.max(self.waiting.len()) >= self.batch_len { self.flush() } else { Ok(()) }
    }

    fn has_second_pass(&self) -> bool {
        self.has_second_pass
    }

    fn into_branch(mut self: Box<Self>) -> Result<NewBranch> {
        self.flush().map(|()| self.branch)
    }
}
