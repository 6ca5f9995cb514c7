//! References that go wrong, and composites that move their objects.

use expect_test::expect;
use roo_scribes::{ClonesScribe, CompositeScribe, Event, Placement, Result, View};
use roo_scribes_test::ChkClass;
use roo_utils::{ClassId, Persistent, Ptr, Registry, register_class};
use serde::{Deserialize, Serialize};

use crate::support::*;

#[test]
fn composite_really_reorders_and_its_list_comes_back_in_the_first_order() -> Result<()> {
    #[derive(Deserialize)]
    struct Stored {
        order: Vec<u32>,
    }
    let store = Store::new();
    store.write(CompositeScribe::<ChkClass>::new(at("list")), 1, |event| put_ring(event, 1, 4))?;
    let orders =
        store.read(View::<Stored>::new(at("list")), |it| Ok(it.get::<Stored>("list")?.order.clone()))?;
    assert_eq!(orders, [[1, 3, 0, 2]]);
    assert_eq!(store.read(CompositeScribe::<ChkClass>::new(at("list")), links)?, ["1>2 2>3 3>4 4>1"]);
    Ok(())
}

/// Sorts its objects, and does not say so.
#[derive(Serialize, Deserialize)]
struct Careless(Vec<u8>);
register_class!(Careless);

impl Persistent for Careless {
    type Transient = Vec<u8>;
    const CLASS: ClassId = ClassId::new("Careless", 1);

    fn from_transient(list: &Vec<u8>, _: &mut Registry) -> Self {
        let mut sorted = list.clone();
        sorted.sort();
        Self(sorted)
    }

    fn transient(&self, _: &mut Registry) -> Vec<u8> {
        self.0.clone()
    }
}

#[test]
fn composite_that_does_not_register_its_objects_is_refused() {
    let store = Store::new();
    let written = store.write(CompositeScribe::<u8>::new(at("list")), 1, |it| it.put_list("list", [2u8, 1]));
    expect!["store.h5, stream S, branch list, entry 0: a composite class must call register_this once on each object of its list"].assert_eq(&store.message(written));
    assert!(!store.path().exists());
}

#[test]
fn pointer_kept_from_another_event_is_an_error_never_another_object() -> Result<()> {
    let mut event = Event::default();
    let kept = event.pointers::<ChkClass>("list")?.to(0);
    event.begin(1);
    put_ring(&mut event, 1, 2)?;
    expect!["a Ptr<roo_scribes_test::ChkClass> was kept from another event"]
        .assert_eq(&event.follow(kept).unwrap_err().to_string());

    let store = Store::new();
    let stale = |event: &mut Event| event.put_list("list", [ChkClass::new(1, kept)]);
    expect!["store.h5, stream S, branch list, entry 0: a Ptr<roo_scribes_test::ChkClass> was kept from another event"].assert_eq(&store.message(store.write(ClonesScribe::<ChkClass>::new(at("list")), 1, stale)));
    Ok(())
}

#[test]
fn null_and_unavailable_references_read_back_distinctly() -> Result<()> {
    let store = Store::new();
    for (kind, placement) in variants() {
        store.write(kind.maker()(placement), 1, |event| {
            let (dropped, list) = (event.pointers("dropped")?, event.pointers("list")?);
            event.put_list("dropped", [ChkClass::new(9, Ptr::NULL)])?;
            let partners = [Ptr::NULL, dropped.to(0), list.to(0)];
            event.put_list("list", (1..).zip(partners).map(|(number, to)| ChkClass::new(number, to)))
        })?;
        assert_eq!(store.read(kind.maker()(at("list")), links)?, ["1>null 2>unavailable 3>1"]);
    }
    Ok(())
}

#[test]
fn references_hold_when_a_collection_is_written_and_read_under_other_keys() -> Result<()> {
    let store = Store::new();
    let scribe = |key: &str| ClonesScribe::<ChkClass>::new(Placement { key: key.to_owned(), ..at("branch") });
    store.write(scribe("list"), 1, |event| put_ring(event, 1, 2))?;
    assert_eq!(
        store.read(scribe("other"), |event| event.list::<ChkClass>("other")?[0].link(event))?,
        ["1>2"]
    );
    Ok(())
}
