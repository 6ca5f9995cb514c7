//! The output side of every scribe that has a class.

use hdf5_back::{Array, Type};
use roo_store::{BranchBlock, BranchClass, Shape, Span, Values};
use roo_utils::{Class, Origin, OriginId, Registry, Reuse};

use super::{BranchBatch, BranchOutput, Conversion, Placement, is_permutation};
use crate::event::Handle;
use crate::{ErrorKind, Event, Result};

pub(super) struct ClassOutput<T> {
    collection: Handle<T>,
    ty: Type,
    class: BranchClass,
    conversion: Conversion<T>,
    registry: Registry,
    has_second_pass: bool,
    /// Of this event's collection; `None` if it is absent.
    origin: Option<OriginId>,
    /// For each entry whose objects the converter still holds, where they end.
    waiting: Vec<usize>,
    /// The objects that it holds, and how many it may.
    held: usize,
    batch_len: usize,
    /// The other entries that are present.
    array: Array,
    /// For each entry that is absent, how many were present before it.
    absences: Vec<usize>,
    spans: Vec<Span>,
    /// What the first event that lacked the collection had in its place.
    instead: Option<String>,
}

impl<T: 'static> ClassOutput<T> {
    pub(super) fn open(placement: &Placement, shape: Shape, reuse: Reuse) -> Result<Self> {
        let choose = if shape == Shape::Composite { Class::choose::<Vec<T>> } else { Class::choose::<T> };
        let class = choose(placement.class.as_deref(), placement.version)?;
        let ty = shape.entry_type(class.schema()?);
        let conversion = Conversion::new(class, shape, reuse);
        Ok(Self {
            batch_len: if let Conversion::Objects(class) = &conversion { class.batch_len() } else { 0 },
            collection: Handle::new(&placement.key, shape != Shape::Single),
            array: Array::new(&ty),
            ty,
            class: BranchClass { id: class.id(), shape, bits: class.rounded() },
            conversion,
            registry: Registry::default(),
            has_second_pass: class.has_second_pass(),
            origin: None,
            waiting: Vec::new(),
            held: 0,
            absences: Vec::new(),
            spans: Vec::new(),
            instead: None,
        })
    }

    #[inline(never)]
    fn second_pass(&mut self, event: &Event) -> Result<()> {
        if let Some((_, objects)) = self.collection.get(event)? {
            match &mut self.conversion {
                Conversion::Objects(class) => class.fill_refs(objects, &mut self.registry),
                Conversion::Composite(class, _) => {
                    class.fill_refs(self.collection.whole(event), &mut self.registry)
                }
            }
        }
        Ok(())
    }

    #[inline(always)]
    fn is_in_span(&self, origin: OriginId) -> bool {
        self.spans.last().is_some_and(|span| {
            let targets = span.targets.iter().map(|target| target.as_ref().map(Origin::id));
            span.origin.id() == origin && targets.eq(self.registry.targets().iter().copied())
        })
    }

    /// Starts a span with this entry. `event` knows the names of the origins that are new.
    #[cold]
    fn start_span(&mut self, origin: OriginId, event: &Event) -> Result<()> {
        let named = |id: OriginId| {
            let mut known = self.spans.last().into_iter().flat_map(|span| span.targets.iter().flatten());
            let unknown = || ErrorKind::Invalid.because("a pointer leads into no collection of this event");
            known.find(|known| known.id() == id).cloned().or_else(|| event.origin(id)).ok_or_else(unknown)
        };
        let targets = self.registry.targets().iter().map(|target| target.map(named).transpose());
        let from = (self.present() + self.absences.len()) as u64;
        self.spans.push(Span { from, origin: named(origin)?, targets: targets.collect::<Result<_>>()? });
        Ok(())
    }

    fn present(&self) -> usize {
        self.array.len() + self.waiting.len()
    }

    /// Splits the entries that wait.
    #[inline(never)]
    fn flush(&mut self) -> Result<()> {
        if self.waiting.is_empty() {
            return Ok(());
        }
        let stored = match (&mut self.conversion, &mut self.array) {
            (Conversion::Objects(class), Array::List { offsets, items })
                if self.class.shape == Shape::List =>
            {
                let start = items.len();
                offsets.extend(self.waiting.iter().map(|end| (start + end) as i64));
                class.store(items)
            }
            (Conversion::Objects(class), entries) => class.store(entries),
            (Conversion::Composite(class, order), Array::Record { len, fields }) => {
                *len += 1;
                fields[0].push(order).and_then(|()| class.store(&mut fields[1]))
            }
            _ => unreachable!("a composite entry is a record"),
        };
        let count = self.waiting.len();
        self.waiting.clear();
        self.held = 0;
        stored.map_err(
            |error| if count > 1 { error.at(format!("in a batch of {count} entries")) } else { error },
        )
    }

    /// The place of each entry's value, or -1, unless none is absent.
    fn places(&self) -> Option<Vec<i64>> {
        let mut places = Vec::new();
        let mut placed = 0;
        self.absences.first()?;
        for &present in &self.absences {
            places.extend((placed..present as i64).chain([-1]));
            placed = present as i64;
        }
        places.extend(placed..self.present() as i64);
        Some(places)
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
    fn describe(&self) -> (Type, Option<BranchClass>) {
        (self.ty.clone(), Some(self.class.clone()))
    }

    #[inline(always)]
    fn make_persistent(&mut self, event: &Event) -> Result<bool> {
        let Some((origin, objects)) = self.collection.get(event)? else {
            self.origin = None;
            if self.absences.is_empty() {
                self.instead = self.collection.instead(event);
            }
            return Ok(false);
        };
        self.origin = Some(origin);
        self.held += objects.len();
        self.registry.begin_event(event.stamp());
        match &mut self.conversion {
            Conversion::Objects(class) => class.make_persistent(objects, &mut self.registry),
            Conversion::Composite(class, order) => {
                class.make_persistent(self.collection.whole(event), &mut self.registry);
                note_order(order, objects, &self.registry)?;
            }
        }
        Ok(true)
    }

    #[inline(always)]
    fn fill_refs(&mut self, event: &Event) -> Result<()> {
        if self.has_second_pass {
            self.second_pass(event)?;
        }
        self.registry.check()?;
        self.registry.take_reaches(|ty, target, reach| event.check_reach(ty, target, reach))?;
        match self.origin {
            Some(origin) if !self.is_in_span(origin) => self.start_span(origin, event),
            _ => Ok(()),
        }
    }

    #[inline(always)]
    fn store(&mut self) -> Result<()> {
        if self.origin.is_none() {
            self.absences.push(self.present());
            return Ok(());
        }
        self.waiting.push(self.held);
        if self.held.max(self.waiting.len()) >= self.batch_len { self.flush() } else { Ok(()) }
    }

    fn has_second_pass(&self) -> bool {
        self.has_second_pass
    }

    fn bytes(&self) -> usize {
        self.array.bytes() + size_of_val(&self.absences[..]) + size_of_val(&self.spans[..])
    }

    fn take(&mut self, room: Option<Array>) -> Result<BranchBatch> {
        self.flush()?;
        let places = self.places();
        self.absences.clear();
        let array = std::mem::replace(&mut self.array, room.unwrap_or_else(|| Array::new(&self.ty)));
        self.array.clear();
        Ok(BranchBatch {
            block: BranchBlock { values: Values { places, array }, spans: std::mem::take(&mut self.spans) },
            targets: std::mem::take(&mut self.registry).target_kinds(),
            instead: self.instead.take(),
        })
    }
}
