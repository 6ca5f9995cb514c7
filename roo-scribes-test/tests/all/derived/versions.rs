//! Old files are written by a type as it once was, and read by the type as it is. Both have the same class.

use expect_test::expect;
use roo_scribes::{DefScribe, Placement, Result};
use roo_utils::{Class, ClassId, Persistent, Ptr, Registry, RooRef, register_class};
use serde::{Deserialize, Serialize};

use crate::support::*;

/// Writes `old` in `version`, or else its newest, and reads it as a `New`.
fn reread<Old: Clone + 'static, New: Clone + 'static>(old: Old, version: Option<u32>) -> Result<New> {
    let store = Store::new();
    let scribe = DefScribe::<Old>::new(Placement { version, ..at("one") });
    store.write(scribe, 1, |event| event.put("one", old.clone()))?;
    Ok(store.read(DefScribe::<New>::new(at("one")), |event| event.get::<New>("one").cloned())?.remove(0))
}

#[derive(Clone, Persistent)]
#[roo(class = "TrackR")]
struct Track1 {
    n_hits: u8,
    quality: String,
    chisq: f32,
    fit: Fit1,
}

#[derive(Clone, Persistent)]
enum Fit1 {
    Line { slope: f32 },
    Failed,
}

#[derive(Clone, Persistent)]
#[roo(class = "TrackR", version = 2)]
struct Track2 {
    n_hits: u16,
    time: Option<f32>,
    chisq: f32,
    fit: Fit1,
}

#[derive(Clone, Debug, PartialEq, Persistent)]
#[roo(class = "TrackR", version = 4)]
#[roo(dropped(quality: String, until = 1, before = chi2))]
struct Track {
    #[roo(was(n_hits: u8, until = 1), was(n_hits: u16, until = 2))]
    hits: u32,
    #[roo(since = 2)]
    time: Option<f32>,
    #[roo(was(chisq, until = 3))]
    chi2: f32,
    fit: Fit,
    #[roo(since = 4, default = -1)]
    charge: i8,
}

#[derive(Clone, Debug, PartialEq, Persistent)]
enum Fit {
    #[roo(since = 3)]
    Helix(f32),
    Line {
        slope: f32,
        #[roo(since = 4)]
        offset: f32,
    },
    Failed,
}

const TRACK: Track =
    Track { hits: 70_000, time: Some(2.5), chi2: 1.5, fit: Fit::Line { slope: 0.5, offset: 3.0 }, charge: 1 };

#[test]
fn added_renamed_widened_and_dropped_fields_are_read_from_each_version() -> Result<()> {
    let line = Fit::Line { slope: 0.5, offset: 0.0 };
    let first = Track1 { n_hits: 9, quality: "good".into(), chisq: 1.5, fit: Fit1::Line { slope: 0.5 } };
    assert_eq!(
        reread::<_, Track>(first, None)?,
        Track { hits: 9, time: None, fit: line.clone(), charge: -1, ..TRACK }
    );
    let second = Track2 { n_hits: 300, time: Some(2.5), chisq: 1.5, fit: Fit1::Failed };
    assert_eq!(reread::<_, Track>(second, None)?, Track { hits: 300, fit: Fit::Failed, charge: -1, ..TRACK });
    assert_eq!(reread::<_, Track>(TRACK, Some(3))?, Track { fit: line, charge: -1, ..TRACK });
    for fit in [Fit::Helix(4.5), TRACK.fit, Fit::Failed] {
        let track = Track { fit, ..TRACK };
        assert_eq!(reread::<_, Track>(track.clone(), None)?, track);
    }
    Ok(())
}

#[test]
fn a_version_that_cannot_hold_todays_values_is_not_written() {
    let refusal = Class::choose::<Track>(None, Some(2)).err().unwrap();
    expect!["TrackR_002 can only be read, because all::derived::versions::Track has changed since"]
        .assert_eq(&refusal.to_string());
    assert!(Class::choose::<Hit>(None, Some(2)).is_err());
}

#[derive(Clone, Debug, PartialEq, Persistent)]
#[roo(class = "CaloHitR", version = 3)]
struct Hit {
    gev: f32,
    next: Ptr<Hit>,
}

/// Version 2, which had another unit.
#[derive(Persistent)]
#[roo(class = "CaloHitR", version = 2, into = Hit)]
struct HitInMev {
    mev: f32,
}

impl From<HitInMev> for Hit {
    fn from(old: HitInMev) -> Self {
        Self { gev: old.mev / 1000.0, next: Ptr::NULL }
    }
}

/// Version 1, by hand.
#[derive(Serialize, Deserialize)]
struct HitR001 {
    kev: u32,
}
register_class!(HitR001);

impl Persistent for HitR001 {
    type Transient = Hit;
    const CLASS: ClassId = ClassId::new("CaloHitR", 1);

    fn from_transient(hit: &Hit, _: &mut Registry) -> Self {
        Self { kev: (hit.gev * 1e6) as u32 }
    }

    fn transient(&self, _: &mut Registry) -> Hit {
        Hit { gev: self.kev as f32 / 1e6, next: Ptr::NULL }
    }
}

/// Version 3 as another program has it, by hand.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct HitR003 {
    gev: f32,
    next: RooRef,
}
register_class!(HitR003);

impl Persistent for HitR003 {
    type Transient = Self;
    const CLASS: ClassId = ClassId::new("CaloHitR", 3);

    fn from_transient(hit: &Self, _: &mut Registry) -> Self {
        hit.clone()
    }

    fn transient(&self, _: &mut Registry) -> Self {
        self.clone()
    }
}

const HIT: Hit = Hit { gev: 0.5, next: Ptr::NULL };

#[test]
fn any_other_change_is_a_conversion_from_the_old_struct() -> Result<()> {
    #[derive(Clone, Persistent)]
    #[roo(class = "CaloHitR", version = 2)]
    struct AsItWas {
        mev: f32,
    }
    assert_eq!(reread::<_, Hit>(AsItWas { mev: 500.0 }, None)?, HIT);
    Ok(())
}

#[test]
fn hand_written_versions_stand_beside_derived_ones_and_either_reads_the_other() -> Result<()> {
    assert_eq!(Class::choose::<Hit>(None, Some(1))?.schema()?.to_string(), "{kev: u32}");
    assert_eq!(reread::<_, Hit>(HIT, Some(1))?, HIT);
    let by_hand = HitR003 { gev: 0.5, next: RooRef::NULL };
    assert_eq!(reread::<_, HitR003>(HIT, None)?, by_hand);
    assert_eq!(reread::<_, Hit>(by_hand, None)?, HIT);
    Ok(())
}
