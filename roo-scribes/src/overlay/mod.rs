//! Pile-up: events of a second data set, laid over the job's own.
//!
//! Reading one event at random costs a chunk of every column. So events whose identities follow each other form a
//! *group*, which draws from one window of the data set. The window lies at random, is read once and is shuffled, and
//! each event of the group takes the next stretch of it.

mod collection;
mod pile;

use std::cell::RefCell;
use std::ops::Range;
use std::rc::Rc;
use std::sync::Arc;

pub use collection::Overlaid;
use hdf5_back::Context;
pub use pile::Pile;
use pile::{Part, SharedWindow, Window};
use rand::RngExt;
use rand::seq::SliceRandom;
use roo_store::{DataSet, Shape, Span, for_each_reference};
use roo_utils::{Class, Production, Registry, RooRef};

use crate::event::Group;
use crate::{ErrorKind, Event, Result};

/// A reference names its collection in one byte.
const MAX_COLLECTIONS: usize = 256;

/// Draws events from a second data set, and puts their objects into the job's event. In a job, a module gets one from
/// its parameters. A clone is the same overlay.
///
/// Each collection of the drawn events becomes one list, and pointers between these lists lead to the objects that they
/// led to before. Pointers into any other collection are unavailable.
#[derive(Clone)]
pub struct Overlay(Rc<RefCell<State>>);

struct State {
    pile: Arc<Pile>,
    collections: Vec<Overlaid>,
    mean: f64,
    window_len: u64,
    hand: Option<Hand>,
    /// Its targets are the lists that the collections become, in events of this production.
    registry: (Option<Production>, Registry),
}

/// What one group draws from.
struct Hand {
    group: Group,
    window: Arc<SharedWindow>,
    /// The window's slots, shuffled.
    order: Vec<u32>,
    /// For each part of the window, the class of each collection.
    classes: Vec<Vec<Option<&'static Class>>>,
}

/// The events that were laid over one event.
#[derive(Clone, Debug)]
pub struct Drawn {
    /// The place of each in its data set.
    pub positions: Vec<u64>,
    /// For each collection, in the overlay's order: the objects that each event has added to its list.
    pub objects: Vec<Vec<Range<usize>>>,
}

/// What one drawn event has of one collection.
#[derive(Clone)]
struct Share<'a> {
    /// Its value and its span, unless it is absent.
    entry: Option<(usize, &'a Span)>,
    /// Where its objects go.
    objects: Range<usize>,
}

impl Overlay {
    /// For about `mean` events over each, from windows of `window_len` events. The copies of all threads share `pile`.
    pub fn new(pile: Arc<Pile>, collections: Vec<Overlaid>, mean: f64, window_len: u32) -> Self {
        let registry = (None, Registry::default());
        Self(Rc::new(
            State { pile, collections, mean, window_len: window_len.into(), hand: None, registry }.into(),
        ))
    }

    /// Gives the pile its data set, and refuses one that lacks a branch or has a class that cannot be read.
    pub fn open(&self, data: &DataSet) -> Result<()> {
        let State { pile, collections, mean, window_len, .. } = &*self.0.borrow();
        if !(mean.is_finite() && *mean >= 0.0) || *window_len == 0 || collections.len() > MAX_COLLECTIONS {
            return Err(ErrorKind::Invalid.because(format!(
                "an overlay needs a mean of 0 or more, a window of 1 or more, and at most {MAX_COLLECTIONS} collections"
            )));
        }
        let names = collections.iter().map(|collection| collection.branch.as_str());
        pile.open(data, names, |at, branch| collections[at].list.class(branch).map(drop))
    }

    /// Draws `count` different events, and puts their collections into `event`.
    ///
    /// The draw depends on the job's seed, the module's name and the event's identity, and on the overlay's data set,
    /// mean and window.
    pub fn put(&self, event: &mut Event, count: usize) -> Result<Drawn> {
        let state = &mut *self.0.borrow_mut();
        let slots = state.draw(event, count)?;
        let State { collections, hand, registry: (production, registry), .. } = state;
        if production.replace(event.production()) != Some(event.production()) {
            // A null reference keeps its number, so every number needs a target.
            let lists = collections.iter().map(|it| Some(it.list.origin(event.production())));
            registry.set_targets(&Vec::from_iter(
                lists.collect::<Vec<_>>().into_iter().cycle().take(MAX_COLLECTIONS),
            ));
        }
        registry.begin_event(event.stamp());
        collections.iter_mut().try_for_each(|collection| collection.list.begin(event))?;

        let hand = hand.as_ref().expect("it has drawn");
        let mut drawn = Drawn { positions: Vec::new(), objects: vec![Vec::new(); collections.len()] };
        for (part, classes) in hand.window().parts.iter().zip(&hand.classes) {
            let slots = slots.iter().filter(|slot| part.slots.contains(slot));
            let rows = Vec::from_iter(slots.map(|slot| slot - part.slots.start));
            let shares = drawn.add(part, &rows)?;
            for (at, (collection, class)) in collections.iter_mut().zip(classes).enumerate() {
                if let (Some(loaded), Some(class), false) = (&part.branches[at], class, rows.is_empty()) {
                    let values = gather(loaded, at, &shares).at(|| loaded.branch.place())?;
                    let all = 0..values.len();
                    let (array, range) =
                        values.items(all.clone()).filter(|_| is_list(loaded)).unwrap_or((&values, all));
                    let extended = collection.list.extend(class, array, range, registry, event);
                    extended.at(|| format!("{}, as {}", loaded.branch.place(), collection.list.key()))?;
                }
            }
        }
        Ok(drawn)
    }
}

impl State {
    /// The slots for `event`, in order.
    fn draw(&mut self, event: &Event, count: usize) -> Result<Vec<usize>> {
        let all = self.pile.len()?;
        let len = self.window_len.min(all);
        if count as u64 > len {
            let limit = if len == all { "the data set has" } else { "the parameter window allows" };
            return Err(
                ErrorKind::Invalid.because(format!("{count} events are to be overlaid, but {limit} {len}"))
            );
        }
        let (group, place) = event.group(((len as f64 / self.mean) as u64).max(1));
        if self.hand.as_ref().is_none_or(|hand| hand.group != group) {
            let mut rng = event.rng_of(&group);
            let start = if len == all { 0 } else { rng.random_range(0..all) };
            // The old window goes first, unless it is the new one too.
            let _kept = self.hand.take().filter(|_| len == all);
            let mut order = Vec::from_iter(0..len as u32);
            order.shuffle(&mut rng);
            let mut hand = Hand { group, window: self.pile.window(start, len)?, order, classes: Vec::new() };
            hand.classes =
                hand.window().parts.iter().map(|part| self.classes(part)).collect::<Result<_>>()?;
            self.hand = Some(hand);
        }
        let (order, first) =
            (&self.hand.as_ref().expect("it was just dealt").order, (place as f64 * self.mean) as usize);
        let mut slots = Vec::from_iter((first..first + count).map(|at| order[at % order.len()] as usize));
        slots.sort_unstable();
        Ok(slots)
    }

    fn classes(&self, part: &Part) -> Result<Vec<Option<&'static Class>>> {
        let branches = self.collections.iter().zip(&part.branches);
        branches
            .map(|(it, loaded)| loaded.as_ref().map(|loaded| it.list.class(&loaded.branch)).transpose())
            .collect()
    }
}

impl Hand {
    fn window(&self) -> &Window {
        self.window.get().and_then(|window| window.as_ref().ok()).expect("it was read")
    }
}

impl Drawn {
    /// Adds `rows` of `part`, and gives each one's share of each collection.
    fn add<'a>(&mut self, part: &'a Part, rows: &[usize]) -> Result<Vec<Vec<Share<'a>>>> {
        let mut shares = Vec::new();
        for &row in rows {
            self.positions.push(part.first_position + row as u64);
            let share = |(loaded, objects): (&'a Option<pile::Loaded>, &mut Vec<Range<usize>>)| {
                let entry = loaded.as_ref().map_or(Ok(None), |loaded| loaded.entry(row))?;
                let count = loaded.as_ref().zip(entry).map_or(0, |(loaded, (value, _))| {
                    let items = loaded.values.array.items(value..value + 1).filter(|_| is_list(loaded));
                    items.map_or(1, |(_, items)| items.len())
                });
                let start = objects.last().map_or(0, |last| last.end);
                objects.push(start..start + count);
                Ok(Share { entry, objects: start..start + count })
            };
            shares.push(part.branches.iter().zip(&mut self.objects).map(share).collect::<Result<_>>()?);
        }
        Ok(shares)
    }
}

fn is_list(loaded: &pile::Loaded) -> bool {
    loaded.branch.class().is_some_and(|class| class.shape == Shape::List)
}

/// The values that the events of `shares` have of collection `at`, whose references now count in the joined lists.
fn gather(loaded: &pile::Loaded, at: usize, shares: &[Vec<Share>]) -> Result<hdf5_back::Array> {
    let present = Vec::from_iter(shares.iter().filter_map(|event| Some((event, event[at].entry?))));
    let mut values =
        loaded.values.array.take(&Vec::from_iter(present.iter().map(|&(_, (value, _))| value..value + 1)));
    let mut is_sound = true;
    for_each_reference(loaded.branch.ty(), &mut values, &mut |value, number, index| {
        let (event, (_, span)) = present[value];
        let target =
            span.targets.get(usize::from(*number)).and_then(Option::as_ref).map(|target| target.id());
        let holds = |share: &Share| share.entry.is_some_and(|(_, span)| Some(span.origin.id()) == target);
        match event.iter().position(holds) {
            Some(collection) => {
                let objects = &event[collection].objects;
                is_sound &= (*index as usize) < objects.len() && i32::try_from(objects.end).is_ok();
                *number = collection as u8;
                *index = index.wrapping_add(objects.start as i32);
            }
            None => *index = RooRef::DROPPED_INDEX,
        }
    });
    is_sound
        .then_some(values)
        .ok_or_else(|| ErrorKind::Damaged.because("a reference leads past the end of its list"))
}
