//! The transient event. It owns what is put into it, and lends it out read-only.

#[allow(unsafe_code)]
mod erased;
mod handle;
mod pointers;
mod random;
mod thinning;

use std::any::{TypeId, type_name};
use std::cell::{Cell, RefCell};
use std::ops::Range;
use std::sync::Arc;

use erased::AnyList;
use foldhash::HashMap;
pub(crate) use handle::Handle;
pub use pointers::Target;
use random::Dice;
pub(crate) use random::Group;
pub use random::{ModuleKey, Random, Seed};
use roo_utils::{EventStamp, Origin, OriginId, Production};

use crate::store::Span;
use crate::{Error, ErrorKind, Result, Warnings};

/// The objects of one event, each single object or list under its type and a key.
///
/// ```
/// use roo_scribes::{Event, Target};
/// use roo_utils::Ptr;
///
/// struct Particle { pdg: i32, mother: Ptr<Particle> }
///
/// let mut event = Event::default();
/// let particles = event.pointers::<Particle>("truth")?;
/// event.put_list("truth", [Particle { pdg: 310, mother: Ptr::NULL }, Particle { pdg: 211, mother: particles.to(0) }])?;
///
/// let pion = &event.list::<Particle>("truth")?[1];
/// assert!(matches!(event.follow(pion.mother)?, Target::Object(kaon) if kaon.pdg == 310));
/// # Ok::<(), roo_scribes::Error>(())
/// ```
///
/// One `Event` serves a whole job: [`begin`](Self::begin) empties it and keeps its memory.
#[doc(alias = "AbsEvent")]
pub struct Event {
    production: Production,
    stamp: EventStamp,
    index: u64,
    run: Option<u64>,
    weight: f64,
    dice: Dice,
    slots: Vec<Slot>,
    slots_by_key: HashMap<String, Vec<usize>>,
    /// By a hash of a key's address, the slot that was last found for it. Most keys are constants, so this spares
    /// hashing their text.
    guesses: Box<[Cell<u32>; GUESSES]>,
    /// The slots filled in this event.
    present: Vec<(OriginId, usize)>,
    /// The origins that pointers were made for before their collection was ever put.
    promised: RefCell<Vec<Origin>>,
    notes: RefCell<thinning::Notes>,
    warnings: Warnings,
}

const GUESSES: usize = 1 << 12;

const ALL: Range<usize> = 0..usize::MAX;

/// Names the objects that a scribe has made for several events, until something else takes their slot.
#[derive(Clone, Copy)]
pub(crate) struct Stock {
    slot: usize,
    laid_in: EventStamp,
}

impl Default for Stock {
    fn default() -> Self {
        Self { slot: usize::MAX, laid_in: EventStamp::NONE }
    }
}

/// The room for one type and key.
struct Slot {
    key: String,
    type_name: &'static str,
    /// The origin of what this job puts here. What is read from a file brings its own.
    own: Origin,
    origin: OriginId,
    /// Of what was last read into it: its origin, and those that its pointers can have.
    span: Option<Arc<Span>>,
    filled: EventStamp,
    is_list: bool,
    /// It has one for a single object.
    objects: AnyList,
    /// Those that are this event's. It may reach past the end.
    shown: Range<usize>,
    /// If they are a scribe's stock for several events: the event in which that was laid in.
    stocked: EventStamp,
}

impl Event {
    /// An empty event whose collections are of `production`. The events of one job's threads share theirs, whereas
    /// each [`default`](Self::default) event has its own.
    pub fn new(production: Production) -> Self {
        Self {
            production,
            stamp: EventStamp::unique(),
            index: 0,
            run: None,
            weight: 1.0,
            dice: Dice::new(),
            slots: Vec::new(),
            slots_by_key: HashMap::default(),
            guesses: Box::new([const { Cell::new(0) }; GUESSES]),
            present: Vec::new(),
            promised: RefCell::default(),
            notes: RefCell::default(),
            warnings: Warnings::default(),
        }
    }

    /// Empties the event for event number `index` of the job. Pointers into the last event become errors.
    #[inline]
    pub fn begin(&mut self, index: u64) {
        self.stamp.advance();
        self.index = index;
        self.run = None;
        self.weight = 1.0;
        self.dice.identity[1] = index;
        self.present.clear();
    }

    /// The place of this event among the job's events, from 0. All shards of a job count together.
    #[inline]
    pub fn index(&self) -> u64 {
        self.index
    }

    /// The run that this event belongs to, if it has one.
    #[inline]
    pub fn run(&self) -> Option<u64> {
        self.run
    }

    /// Sets the run. Streams store it, and give it back on input.
    #[inline]
    pub fn set_run(&mut self, run: Option<u64>) {
        self.run = run;
    }

    /// The product of all factors given to [`scale_weight`](Self::scale_weight) in this event, on any path. It is
    /// not stored.
    #[inline]
    pub fn weight(&self) -> f64 {
        self.weight
    }

    /// Multiplies the weight, which starts at 1.
    #[inline]
    pub fn scale_weight(&mut self, factor: f64) {
        self.weight *= factor;
    }

    /// Random numbers. They depend on the job's seed, the module's name and the event's identity: not on threads,
    /// shards, other modules, or whether the event comes from a skim. A second call goes on where the first left off.
    #[inline]
    pub fn rng(&self) -> Random {
        self.dice.random(self.stamp)
    }

    /// Sets the seed of [`rng`](Self::rng), for this event and all that follow. A job does so.
    pub fn set_seed(&mut self, seed: Seed) {
        self.dice.seed = seed;
    }

    /// Says which module [`rng`](Self::rng) serves from now on. A job does so.
    #[inline]
    pub fn set_module(&mut self, module: ModuleKey) {
        self.dice.module = module;
    }

    /// Tells [`rng`](Self::rng) which event this is: the key of its birth, and its index there. A job does so.
    #[inline]
    pub fn set_identity(&mut self, birth_key: u64, index: u64) {
        self.dice.identity = [birth_key, index];
    }

    /// The job's warnings.
    pub fn warnings(&mut self) -> &mut Warnings {
        &mut self.warnings
    }

    /// Adds a single object. A type and key take one per event.
    #[inline]
    pub fn put<T: 'static>(&mut self, key: &str, object: T) -> Result<()> {
        let slot = self.slot_for::<T>(key);
        let objects = self.claim(slot, None, false)?;
        objects.clear();
        objects.push(object);
        Ok(())
    }

    /// Adds a list, which may be empty.
    #[inline]
    pub fn put_list<T: 'static>(&mut self, key: &str, objects: impl IntoIterator<Item = T>) -> Result<()> {
        let slot = self.slot_for::<T>(key);
        let list = self.claim(slot, None, true)?;
        list.clear();
        list.extend(objects);
        Ok(())
    }

    /// Adds a copy of `objects`. It is made with [`Clone::clone_from`] over an earlier event's, so that a type with
    /// lists or strings can save allocating them.
    #[inline]
    pub fn put_slice<T: Clone + 'static>(&mut self, key: &str, objects: &[T]) -> Result<()> {
        self.put_over(key, |list| objects.clone_into(list))
    }

    /// Adds the list that `fill` makes of an earlier event's. It must overwrite or remove every old object, and so can
    /// keep the memory of their lists and strings.
    #[inline]
    pub fn put_over<T: 'static>(&mut self, key: &str, fill: impl FnOnce(&mut Vec<T>)) -> Result<()> {
        let slot = self.slot_for::<T>(key);
        fill(self.claim(slot, None, true)?);
        Ok(())
    }

    /// Whether there is an object or a list of this type and key.
    pub fn contains<T: 'static>(&self, key: &str) -> bool {
        self.find::<T>(key).is_some_and(|slot| self.slots[slot].filled == self.stamp)
    }

    /// The single object of this type and key. Its absence is an error of kind [`ErrorKind::NotFound`].
    #[inline(always)]
    pub fn get<T: 'static>(&self, key: &str) -> Result<&T> {
        Ok(&self.required(key, false)?[0])
    }

    /// The list of this type and key. Its absence is an error of kind [`ErrorKind::NotFound`].
    #[inline(always)]
    pub fn list<T: 'static>(&self, key: &str) -> Result<&[T]> {
        self.required(key, true)
    }

    #[inline(always)]
    fn required<T: 'static>(&self, key: &str, is_list: bool) -> Result<&[T]> {
        if let Some(slot) = self.slots.get(self.guess(key).get() as usize)
            && (slot.filled, slot.is_list) == (self.stamp, is_list)
            && slot.key == key
            && let Some(objects) = slot.objects()
        {
            return Ok(objects);
        }
        self.required_elsewhere(key, is_list)
    }

    #[cold]
    #[inline(never)]
    fn required_elsewhere<T: 'static>(&self, key: &str, is_list: bool) -> Result<&[T]> {
        if let Some(slot) = self.find::<T>(key)
            && let Some((_, objects)) = self.contents::<T>(slot, is_list)?
        {
            return Ok(objects);
        }
        Err(self.absent(type_name::<T>(), key))
    }

    #[cold]
    fn absent(&self, type_name: &str, key: &str) -> Error {
        let present = self.present.iter().map(|(_, slot)| &self.slots[*slot]);
        match present.clone().find(|slot| slot.key == key) {
            Some(other) => {
                ErrorKind::NotFound.because(format!("\"{key}\" is a {}, not a {type_name}", other.type_name))
            }
            None => Error::unknown(
                &format!("{type_name} in the event under the key"),
                key,
                present.map(|slot| &slot.key),
            ),
        }
    }

    #[inline(always)]
    fn guess(&self, key: &str) -> &Cell<u32> {
        let hash = (key.as_ptr().addr() as u64).wrapping_mul(0x9E37_79B9_7F4A_7C15);
        &self.guesses[(hash >> (64 - GUESSES.ilog2())) as usize]
    }

    #[inline(always)]
    fn guessed<T: 'static>(&self, key: &str) -> Option<usize> {
        let at = self.guess(key).get() as usize;
        self.slots
            .get(at)
            .is_some_and(|slot| slot.objects.ty() == TypeId::of::<T>() && slot.key == key)
            .then_some(at)
    }

    #[inline]
    fn find<T: 'static>(&self, key: &str) -> Option<usize> {
        self.guessed::<T>(key).or_else(|| self.search(key, TypeId::of::<T>()))
    }

    #[cold]
    fn search(&self, key: &str, ty: TypeId) -> Option<usize> {
        let slot =
            self.slots_by_key.get(key)?.iter().copied().find(|&slot| self.slots[slot].objects.ty() == ty)?;
        self.guess(key).set(slot as u32);
        Some(slot)
    }

    #[inline(always)]
    fn slot_for<T: 'static>(&mut self, key: &str) -> usize {
        self.guessed::<T>(key).unwrap_or_else(|| self.find_or_add::<T>(key))
    }

    #[cold]
    fn find_or_add<T: 'static>(&mut self, key: &str) -> usize {
        if let Some(slot) = self.find::<T>(key) {
            return slot;
        }
        let own = self.production.origin::<T>(key);
        self.slots_by_key.entry(key.to_owned()).or_default().push(self.slots.len());
        self.slots.push(Slot {
            key: key.into(),
            type_name: type_name::<T>(),
            origin: own.id(),
            own,
            span: None,
            filled: EventStamp::NONE,
            is_list: false,
            objects: AnyList::of::<T>(),
            shown: ALL,
            stocked: EventStamp::NONE,
        });
        self.slots.len() - 1
    }

    /// Marks a slot as filled, and returns its list, which still has the objects of an earlier event. What is read
    /// from a file comes with its `span`.
    #[inline(always)]
    fn claim<T: 'static>(
        &mut self,
        at: usize,
        span: Option<&Arc<Span>>,
        is_list: bool,
    ) -> Result<&mut Vec<T>> {
        let slot = &mut self.slots[at];
        slot.prepare(self.stamp, span, is_list)?;
        slot.filled = self.stamp;
        self.present.push((slot.origin, at));
        Ok(slot.objects_mut())
    }

    /// Puts the objects `range` of `stock` into this event, and says whether the stock was still there.
    #[inline(always)]
    pub(crate) fn show(&mut self, stock: Stock, range: Range<usize>) -> bool {
        let is_intact = |slot: &&mut Slot| slot.stocked == stock.laid_in && slot.filled != self.stamp;
        let Some(slot) = self.slots.get_mut(stock.slot).filter(is_intact) else { return false };
        slot.shown = range;
        slot.filled = self.stamp;
        self.present.push((slot.origin, stock.slot));
        true
    }

    #[inline(always)]
    fn contents<T: 'static>(&self, slot: usize, is_list: bool) -> Result<Option<(OriginId, &[T])>> {
        match &self.slots[slot] {
            slot if slot.filled != self.stamp => Ok(None),
            slot if slot.is_list == is_list => Ok(slot.objects().map(|objects| (slot.origin, objects))),
            slot => Err(slot.error(if is_list {
                "is a single object, not a list"
            } else {
                "is a list, not a single object"
            })),
        }
    }

    pub(crate) fn production(&self) -> Production {
        self.production
    }

    #[inline]
    pub(crate) fn stamp(&self) -> EventStamp {
        self.stamp
    }
}

impl Default for Event {
    fn default() -> Self {
        Self::new(Production::unique())
    }
}

impl Slot {
    /// Makes way for other objects, unless the event `stamp` has these.
    #[inline(always)]
    fn prepare(&mut self, stamp: EventStamp, span: Option<&Arc<Span>>, is_list: bool) -> Result<()> {
        if self.filled == stamp {
            return Err(self.error("is in the event already"));
        }
        if let Some(span) = span
            && !self.span.as_ref().is_some_and(|known| Arc::ptr_eq(known, span))
        {
            self.span = Some(Arc::clone(span));
        }
        self.origin = span.map_or(&self.own, |span| &span.origin).id();
        self.is_list = is_list;
        self.shown = ALL;
        self.stocked = EventStamp::NONE;
        Ok(())
    }

    #[inline(always)]
    fn objects<T: 'static>(&self) -> Option<&[T]> {
        let all: &Vec<T> = self.objects.get()?;
        all.get(self.shown.start..self.shown.end.min(all.len()))
    }

    fn len(&self) -> usize {
        self.shown.end.min(self.objects.len()) - self.shown.start
    }

    #[inline]
    fn objects_mut<T: 'static>(&mut self) -> &mut Vec<T> {
        self.objects.get_mut().expect("the slot was found by its type")
    }

    #[cold]
    fn error(&self, what: &str) -> Error {
        ErrorKind::Invalid.because(format!("the {} \"{}\" {what}", self.type_name, self.key))
    }
}
