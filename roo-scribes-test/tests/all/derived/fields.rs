//! What a derived class can hold.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use roo_scribes::{
    ClonesScribe, ClonesVectorScribe, DefScribe, Event, ListScribe, Placement, Result, Scribe,
};
use roo_utils::{Class, Persistent, Pointers, Ptr, register_class};
use serde::{Deserialize, Serialize};

use crate::support::*;

#[derive(Clone, Debug, PartialEq, Persistent)]
#[roo(class = "NodeR")]
struct Node {
    r#type: u16,
    label: String,
    parents: Vec<Ptr<Self>>,
    twin: Option<Ptr<Node>>,
    edges: Vec<Edge>,
    by_layer: HashMap<u8, [Ptr<Node>; 2]>,
    pair: (f64, Box<Weighted<Ptr<Node>, 2>>),
    covariance: [f32; 36],
    tags: BTreeSet<Tag>,
    side: Side,
    #[roo(skip, default = 7)]
    cache: u8,
}

#[derive(Clone, Debug, PartialEq, Persistent)]
enum Edge {
    Cut,
    One(Ptr<Node>),
    Two(Ptr<Node>, u8),
    Many { to: Vec<Ptr<Node>>, cost: Cost },
}

#[derive(Clone, Debug, PartialEq, Persistent)]
struct Cost(f32);

#[derive(Clone, Debug, PartialEq, Persistent)]
enum Side {
    Left,
    Right,
}

#[derive(Clone, Debug, PartialEq, Persistent)]
struct Weighted<T, const N: usize = 1> {
    value: T,
    weights: [f32; N],
}

/// A type that knows only serde.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
struct Tag {
    code: u32,
}

/// Lengths and variants change from event to event, so that what is left of an earlier object would show.
fn nodes(event: u64, to: &Pointers<Node>) -> Vec<Node> {
    let count = (event * 3 % 5) as usize;
    let node = |at: usize| {
        let (n, next) = (event as usize + at, to.to((at + 1) % count));
        let edges = [
            Edge::Cut,
            Edge::One(next),
            Edge::Two(Ptr::NULL, n as u8),
            Edge::Many { to: vec![next; n % 3], cost: Cost(n as f32) },
        ];
        Node {
            r#type: n as u16,
            label: "x".repeat(n % 4),
            parents: (0..at).map(|parent| to.to(parent)).collect(),
            twin: (n % 2 == 1).then_some(next),
            edges: edges.into_iter().cycle().skip(n).take(n % 6).collect(),
            by_layer: (0..n as u8 % 3).map(|layer| (layer, [Ptr::NULL, next])).collect(),
            pair: (n as f64 / 3.0, Box::new(Weighted { value: to.to(at), weights: [0.5, n as f32] })),
            covariance: std::array::from_fn(|cell| (n * 36 + cell) as f32),
            tags: (0..n as u32 % 3).map(|code| Tag { code }).collect(),
            side: if n % 3 == 1 { Side::Left } else { Side::Right },
            cache: 7,
        }
    };
    (0..count).map(node).collect()
}

/// Reads the list `nodes`, and compares it with the one made again, pointers and all.
fn check_nodes<S: Scribe + 'static>(scribe: fn(Placement) -> S, split: bool) -> Result<()> {
    let store = Store::new();
    store.write(scribe(Placement { split, ..at("nodes") }), 30, |event| {
        let made = nodes(event.index(), &event.pointers("nodes")?);
        event.put_list("nodes", made.into_iter().map(|node| Node { cache: 99, ..node }))
    })?;
    let compare = |event: &mut Event| {
        let expected = nodes(event.index(), &event.pointers("nodes")?);
        assert_eq!(event.list::<Node>("nodes")?, expected);
        Ok(expected.len())
    };
    assert_eq!(store.read_mut(scribe(at("nodes")), compare)?.iter().sum::<usize>(), 60);
    Ok(())
}

#[test]
fn values_and_references_come_back_from_any_depth_with_every_scribe() -> Result<()> {
    for split in [true, false] {
        check_nodes(ListScribe::<Node>::new, split)?;
        check_nodes(ClonesScribe::<Node>::new, split)?;
        check_nodes(ClonesVectorScribe::<Node>::new, split)?;
    }
    Ok(())
}

#[test]
fn the_schema_is_the_one_that_serde_would_give() -> Result<()> {
    assert_eq!(
        Class::choose::<Node>(None, None)?.schema()?.to_string(),
        "{type: u16, label: string, parents: [ref], twin: option<ref>, \
         edges: [enum {Cut, One: ref, Two: (ref, u8), Many: {to: [ref], cost: f32}}], by_layer: map<u8, [ref; 2]>, \
         pair: (f64, {value: ref, weights: [f32; 2]}), covariance: [f32; 36], tags: set<{code: u32}>, \
         side: enum {Left, Right}}"
    );
    Ok(())
}

#[derive(Debug, PartialEq, Persistent)]
struct Link<A, B> {
    from: Ptr<A>,
    to: Ptr<B>,
    weight: f32,
}
register_class!(Link<Side, Cost>, class = "SideCostR");
register_class!(Link<Cost, Side>, class = "CostSideR");
register_class!(Ptr<Side>, class = "SideSubsetR");

#[test]
fn links_and_subsets_are_collections_of_their_own() -> Result<()> {
    let store = Store::new();
    store.write(ClonesScribe::<Link<Cost, Side>>::new(at("links")), 1, |event| {
        event.put_list("costs", (0..4).map(|_| Cost(1.5)))?;
        event.put_list("sides", (0..6).map(|_| Side::Right))?;
        let (from, to) = (event.pointers::<Cost>("costs")?.to(3), event.pointers::<Side>("sides")?.to(5));
        event.put_list("links", [Link { from, to, weight: 0.25 }])
    })?;
    assert_eq!(store.branch("links")?.class().unwrap().id.to_string(), "CostSideR_001");
    let read = store.read(ClonesScribe::<Link<Cost, Side>>::new(at("links")), |event| {
        let link = &event.list::<Link<Cost, Side>>("links")?[0];
        let unloaded = event.resolve(link.to).unwrap_err().to_string();
        Ok((link.from.index(), unloaded.contains("at sides[5] is unavailable"), link.weight))
    })?;
    assert_eq!(read, [(Some(3), true, 0.25)]);

    store.write(ClonesScribe::<Ptr<Side>>::new(at("some")), 1, |event| {
        event.put_list("sides", (0..6).map(|_| Side::Right))?;
        let sides = event.pointers::<Side>("sides")?;
        event.put_list("some", [sides.to(4), Ptr::NULL, sides.to(2)])
    })?;
    let read = store.read(ClonesScribe::<Ptr<Side>>::new(at("some")), |event| {
        Ok(Vec::from_iter(event.list::<Ptr<Side>>("some")?.iter().map(|side| side.index())))
    })?;
    assert_eq!(read, [[Some(4), None, Some(2)]]);
    Ok(())
}

#[derive(Clone, Debug, PartialEq, Persistent)]
#[roo(class = "FitR")]
struct Fit {
    exact: f32,
    #[roo(bits = 3)]
    chi2: f64,
    #[roo(bits = 2)]
    costs: Vec<Option<Cost>>,
    states: Vec<State>,
}

#[derive(Clone, Debug, PartialEq, Persistent)]
struct State {
    #[roo(bits = 1)]
    errors: [f32; 2],
}

#[test]
fn floats_are_rounded_at_any_depth_and_the_file_says_which() -> Result<()> {
    let fit = |[chi2, cost, error]: [f32; 3]| Fit {
        exact: 1.1,
        chi2: chi2.into(),
        costs: vec![None, Some(Cost(cost))],
        states: vec![State { errors: [error, f32::NEG_INFINITY] }],
    };
    let (store, made, rounded) = (Store::new(), fit([1.1, 1.2, 1.3]), fit([1.125, 1.25, 1.5]));
    // The second event refills the objects of the first.
    store.write(ClonesVectorScribe::<Fit>::new(at("fits")), 2, |event| {
        event.put_list("fits", [made.clone()])
    })?;
    let read =
        store.read(ClonesScribe::<Fit>::new(at("fits")), |event| Ok(event.list::<Fit>("fits")?.to_vec()))?;
    assert_eq!(read, [[rounded.clone()], [rounded]]);

    store.write(DefScribe::<Fit>::new(at("fit")), 0, |_| Ok(()))?;
    let bits =
        [("chi2", 3), ("costs", 2), ("states.errors", 1)].map(|(field, bits)| (field.to_owned(), bits));
    assert_eq!(store.branch("fit")?.class().unwrap().bits, BTreeMap::from(bits));
    Ok(())
}
