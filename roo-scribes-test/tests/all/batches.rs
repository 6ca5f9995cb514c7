//! Persistent objects outlive their event: plain ones wait to be stored together, and others may be refilled.

use roo_scribes::{
    ClonesScribe, ClonesVectorScribe, ConversionManager, DefScribe, Event, EventFile, ListView, Placement,
    Result,
};
use roo_utils::{ClassId, Persistent, Ptr, Registry, RooRef, register_class};
use serde::{Deserialize, Serialize};

use crate::support::*;

struct Hit {
    number: u64,
    next: Ptr<Hit>,
}

#[derive(Serialize, Deserialize)]
struct HitR001 {
    number: u64,
    next: RooRef,
}
register_class!(HitR001);

impl Persistent for HitR001 {
    type Transient = Hit;
    const CLASS: ClassId = ClassId::new("HitR", 1);
    // Its `fill_refs` must run all the same.
    const HAS_SECOND_PASS: bool = false;

    fn from_transient(hit: &Hit, _: &mut Registry) -> Self {
        Self { number: hit.number, next: RooRef::NULL }
    }

    fn fill_refs(&mut self, hit: &Hit, registry: &mut Registry) {
        self.next = registry.reference(hit.next);
    }

    fn transient(&self, registry: &mut Registry) -> Hit {
        Hit { number: self.number, next: registry.pointer(self.next) }
    }
}

/// Absent now and then, often empty, and once longer than a batch.
fn count(index: u64) -> Option<u64> {
    (index % 97 != 5).then_some(if index == 700 { 2000 } else { index * 7 % 5 })
}

#[test]
fn lists_that_wait_keep_their_entries_and_references() -> Result<()> {
    let store = Store::new();
    store.write(ClonesScribe::<Hit>::new(at("hits")), 2000, |event| {
        let (index, hits) = (event.index(), event.pointers("hits")?);
        let Some(count) = count(index) else { return Ok(()) };
        let hit = |at| Hit { number: index + at, next: hits.to(((at + 1) % count) as usize) };
        event.put_list("hits", (0..count).map(hit))
    })?;
    let read = store.read(ClonesScribe::<Hit>::new(at("hits")), |event| {
        let next = |hit: &Hit| event.resolve(hit.next).unwrap().unwrap().number;
        Ok(event.list("hits").ok().map(|hits| hits.iter().map(next).collect::<Vec<_>>()))
    })?;
    let nexts = |index| count(index).map(|count| (0..count).map(|at| index + (at + 1) % count).collect());
    assert_eq!(read, Vec::from_iter((0..2000).map(nexts)));
    Ok(())
}

#[test]
fn a_change_of_origin_and_a_fault_name_their_own_entry_within_a_batch() -> Result<()> {
    let store = Store::new();
    let put = |event: &mut Event| event.put("hit", Hit { number: 0, next: Ptr::NULL });
    store.write(DefScribe::<Hit>::new(at("hit")), 10, |event| {
        // Another `Event` makes another production.
        if event.index() == 6 {
            *event = Event::default();
        }
        put(event)
    })?;
    assert_eq!(Vec::from_iter(store.branch("hit")?.spans().iter().map(|span| span.from)), [0, 6]);

    let mut stale = Ptr::NULL;
    let result = store.write(DefScribe::<Hit>::new(at("hit")), 10, |event| {
        let next = if event.index() == 7 { stale } else { event.pointers("hit")?.to(0) };
        stale = next;
        event.put("hit", Hit { number: 0, next })
    });
    assert!(store.message(result).starts_with("store.h5, stream S, branch hit, entry 7: a Ptr<"));
    Ok(())
}

/// Runs of entries cross batches, absent entries and changes of origin, and the jumps between them go both ways.
#[test]
fn single_objects_that_are_read_ahead_keep_their_entries_and_references() -> Result<()> {
    for (split, gap) in [(true, u64::MAX), (true, 97), (false, u64::MAX), (false, 97)] {
        let (store, is_present) = (Store::new(), |index| index % gap != gap - 1);
        let scribe = || DefScribe::<Hit>::new(Placement { split, ..at("hit") });
        store.write(scribe(), 3000, |event| {
            let number = event.index();
            if number % 701 == 0 {
                *event = Event::default();
            }
            let next = if number % 3 == 0 { Ptr::NULL } else { event.pointers("hit")?.to(0) };
            if is_present(number) { event.put("hit", Hit { number, next }) } else { Ok(()) }
        })?;
        let (mut manager, mut event) = (ConversionManager::default(), Event::default());
        manager.add_for_input(scribe());
        manager.open_input(EventFile::open(store.path(), &store.options)?.streams()?)?;
        for entry in (0..30).flat_map(|run| (0..run * 7).map(move |step| (run * 677 + step) % 3000)) {
            manager.read_event(entry, &mut event)?;
            let next = |hit: &Hit| event.resolve(hit.next).unwrap().map(|next| next.number);
            let read = event.get::<Hit>("hit").ok().map(|hit| (hit.number, next(hit)));
            assert_eq!(read, is_present(entry).then_some((entry, (entry % 3 != 0).then_some(entry))));
        }
    }
    Ok(())
}

/// All streams have as many events, which lie on both sides of the end of a block of stamps.
#[test]
fn only_streams_of_the_same_events_have_equal_identities() -> Result<()> {
    let (store, mut manager, mut event) = (Store::new(), ConversionManager::default(), Event::default());
    let choices =
        [[0, 1, 2, 3], [0, 1, 2, 3], [1, 2, 3, 4], [0, 1, 3, 4], [0, 2, 3, 4], [0, 1, 1, 3], [0, 1, 3, 3]];
    let mut streams = Vec::new();
    for name in (0..choices.len()).map(|number| number.to_string()) {
        manager.add_for_output(DefScribe::<Hit>::new(Placement::new(&name, "hit")));
        streams.push(manager.open_output(&name, store.path(), &store.options)?);
    }
    (0..65_533).for_each(|index| event.begin(index));
    for index in 0..5 {
        event.begin(index);
        for (stream, chosen) in streams.iter().zip(choices) {
            let mut times = chosen.into_iter().filter(|other| *other == index);
            times.try_for_each(|_| manager.convert_to_persistent(*stream, &event))?;
        }
    }
    manager.close()?;
    let streams = EventFile::open(store.path(), &store.options)?.streams()?;
    let first_alike =
        |at: usize| streams.iter().position(|other| other.identities() == streams[at].identities());
    assert_eq!(Vec::from_iter((0..choices.len()).filter_map(first_alike)), [0, 0, 2, 3, 4, 5, 6]);
    Ok(())
}

#[derive(Clone, Debug, PartialEq)]
struct Label(String);

/// The text, and whether it went into an earlier object.
#[derive(Serialize, Deserialize)]
struct LabelR001(String, bool);
register_class!(LabelR001);

impl Persistent for LabelR001 {
    type Transient = Label;
    const CLASS: ClassId = ClassId::new("LabelR", 1);

    fn from_transient(label: &Label, _: &mut Registry) -> Self {
        Self(label.0.clone(), false)
    }

    fn refill(&mut self, label: &Label, _: &mut Registry) {
        self.0.clone_from(&label.0);
        self.1 = true;
    }

    fn transient(&self, _: &mut Registry) -> Label {
        Label(if self.1 { self.0.to_uppercase() } else { self.0.clone() })
    }
}

#[test]
fn a_clones_vector_refills_the_objects_that_it_has() -> Result<()> {
    let (store, texts) = (Store::new(), ["a b", "c", "d e f"]);
    store.write(ClonesVectorScribe::<Label>::new(at("labels")), 3, |event| {
        let labels: Vec<_> = texts[event.index() as usize].split(' ').map(|it| Label(it.into())).collect();
        event.put_slice("labels", &labels)
    })?;
    let read = store.read(ClonesScribe::<Label>::new(at("labels")), |event| {
        Ok(event.list::<Label>("labels")?.iter().map(|label| &*label.0).collect::<Vec<_>>().join(" "))
    })?;
    assert_eq!(read, ["a b", "C", "D E f"]);
    Ok(())
}

/// A view makes the objects of several entries at once, and leaves them in the event.
#[test]
fn view_shows_each_entry_whatever_happens_between_them() -> Result<()> {
    #[derive(Deserialize)]
    struct Number {
        number: std::num::NonZeroU64,
    }
    let numbers =
        |index: u64| (0..index * 7 % 5).map(move |at| if index == 601 { 0 } else { 10 * index + at + 1 });
    let store = Store::new();
    store.write(ClonesScribe::<Hit>::new(at("hits")), 2000, |event| {
        event.put_list("hits", numbers(event.index()).map(|number| Hit { number, next: Ptr::NULL }))
    })?;
    let mut manager = ConversionManager::default();
    manager.add_for_input(ListView::<Number>::new(at("hits")));
    manager.open_input(vec![EventFile::open(store.path(), &store.options)?.stream("S")?])?;
    let mut events = [Event::default(), Event::default()];
    for entry in (0..1000).chain((1000..2000).step_by(2)).chain([1998, 3, 2, 1999]) {
        let event = &mut events[usize::from(entry % 300 == 299)];
        if entry % 200 == 150 {
            event.begin(0);
            event.put_list("hits", [Number { number: std::num::NonZeroU64::MAX }])?;
            assert_eq!(event.list::<Number>("hits")?.len(), 1);
        }
        let read = manager.read_event(entry, event);
        if entry == 601 {
            assert!(store.message(read).contains("branch hits, entry 601: "));
            continue;
        }
        read?;
        assert!(event.list::<Number>("hits")?.iter().map(|it| it.number.get()).eq(numbers(entry)), "{entry}");
    }
    Ok(())
}
