//! Random numbers that depend on a job's seed, a module and an event, and on nothing else.

use std::cell::{Cell, RefCell};
use std::convert::Infallible;
use std::rc::Rc;
use std::sync::{Arc, Once};

use rand::rngs::Xoshiro256PlusPlus;
use rand::{SeedableRng, TryRng};
use roo_utils::EventStamp;
use xxhash_rust::xxh3::{xxh3_64, xxh3_128_with_seed};

/// The random numbers of one module for one event, from [`Event::rng`](crate::Event::rng). Draw them with
/// [`rand::RngExt`]. It does not borrow the event, and all copies draw from one sequence.
#[derive(Clone)]
pub struct Random(Rc<RefCell<Xoshiro256PlusPlus>>);

impl TryRng for Random {
    type Error = Infallible;

    #[inline]
    fn try_next_u32(&mut self) -> Result<u32, Infallible> {
        self.0.borrow_mut().try_next_u32()
    }

    #[inline]
    fn try_next_u64(&mut self) -> Result<u64, Infallible> {
        self.0.borrow_mut().try_next_u64()
    }

    fn try_fill_bytes(&mut self, bytes: &mut [u8]) -> Result<(), Infallible> {
        self.0.borrow_mut().try_fill_bytes(bytes)
    }
}

/// What all random numbers of a job come from.
#[derive(Clone, Debug)]
pub struct Seed {
    value: u64,
    /// One that was drawn is logged at its first use, so that even a job that crashes can be repeated.
    announced: Option<Arc<Once>>,
}

impl Seed {
    /// The seed `value`.
    pub fn given(value: u64) -> Self {
        Self { value, announced: None }
    }

    /// A fresh seed. It has 53 bits, so that it survives any reader of JSON.
    pub fn drawn() -> Self {
        Self::drawn_as(xxh3_64(uuid::Uuid::new_v4().as_bytes()) >> 11)
    }

    /// One that has been [drawn](Self::drawn) already, and was `value`.
    pub fn drawn_as(value: u64) -> Self {
        Self { value, announced: Some(Arc::new(Once::new())) }
    }

    /// The number.
    pub fn value(&self) -> u64 {
        self.value
    }
}

/// Tells one module's random numbers from another's.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ModuleKey(u64);

impl ModuleKey {
    /// The key of the module called `name`.
    pub fn of(name: &str) -> Self {
        Self(xxh3_64(name.as_bytes()))
    }
}

/// The generator of an `Event`. It is seeded only for a module that asks.
pub(super) struct Dice {
    pub(super) seed: Seed,
    pub(super) module: ModuleKey,
    /// The key of the event's birth, and its index there.
    pub(super) identity: [u64; 2],
    seeded_for: Cell<(EventStamp, ModuleKey)>,
    random: Random,
}

impl Dice {
    pub(super) fn new() -> Self {
        Self {
            seed: Seed::drawn(),
            module: ModuleKey::default(),
            identity: [0; 2],
            seeded_for: Cell::new((EventStamp::NONE, ModuleKey::default())),
            random: Random(Rc::new(Xoshiro256PlusPlus::seed_from_u64(0).into())),
        }
    }

    #[inline]
    pub(super) fn random(&self, event: EventStamp) -> Random {
        if self.seeded_for.replace((event, self.module)) != (event, self.module) {
            self.reseed();
        }
        self.random.clone()
    }

    fn reseed(&self) {
        self.random.0.replace(self.generator(self.module, self.identity));
    }

    fn generator(&self, module: ModuleKey, identity: [u64; 2]) -> Xoshiro256PlusPlus {
        let Seed { value, announced } = &self.seed;
        if let Some(announced) = announced {
            announced.call_once(|| log::info!("--seed {value} repeats this job's random numbers"));
        }
        let causes = [*value, module.0, identity[0], identity[1]].map(u64::to_le_bytes);
        let halves = [0, 1].map(|half| xxh3_128_with_seed(causes.as_flattened(), half).to_le_bytes());
        let state = halves.as_flattened().try_into().expect("two halves of 16 bytes");
        Xoshiro256PlusPlus::from_seed(state)
    }
}

/// Events of one birth whose indices follow each other, as one module sees them.
#[derive(PartialEq)]
pub(crate) struct Group(ModuleKey, [u64; 2]);

impl super::Event {
    /// Its group among those of `size` events, and its place there.
    pub(crate) fn group(&self, size: u64) -> (Group, u64) {
        let [birth, index] = self.dice.identity;
        // No event has an index with the top bit.
        (Group(self.dice.module, [birth, (index / size) | (1 << 63)]), index % size)
    }

    /// Random numbers that are the same for all events of `group`.
    pub(crate) fn rng_of(&self, group: &Group) -> Xoshiro256PlusPlus {
        self.dice.generator(group.0, group.1)
    }
}
