//! The classes of the made-up samples, as in `peers/root/samples.h`, and their loaders.

use roo_modules::register_loader;
use roo_scribes::{ClonesScribe, ClonesVectorScribe, CompositeScribe, DefScribe, ListScribe};
use roo_utils::{ClassId, Persistent, Registry, register_class};
use serde::{Deserialize, Serialize};

// The newest versions are derived, and store the same as the hand-written ones before them.
register_class!(Hit, class = "HitR", version = 3);
register_class!(Jet, class = "JetR", version = 2);
register_class!(Block, class = "BlockR", version = 2);

register_loader!(HitListLoad: ListScribe<Hit>, "Made", "items");
register_loader!(HitClonesLoad: ClonesScribe<Hit>, "Made", "items");
register_loader!(HitVectorLoad: ClonesVectorScribe<Hit>, "Made", "items");
register_loader!(HitCompositeLoad: CompositeScribe<Hit>, "Made", "items");
register_loader!(JetLoad: ClonesVectorScribe<Jet>, "Made", "items");
register_loader!(BlockLoad: DefScribe<Block>, "Made", "block");

/// A transient type, and a hand-written class with the same fields.
macro_rules! classes {
    ($($transient:ident, $class:ident = $name:literal $version:literal { $($field:ident: $ty:ty),* })*) => {$(
        #[derive(Persistent)]
        pub struct $transient { $(pub $field: $ty),* }

        // The derived `clone_from` would not assign field by field, as C++ does.
        impl Clone for $transient {
            fn clone(&self) -> Self {
                Self { $($field: self.$field.clone()),* }
            }

            fn clone_from(&mut self, source: &Self) {
                $(self.$field.clone_from(&source.$field);)*
            }
        }

        #[derive(Serialize, Deserialize)]
        struct $class { $($field: $ty),* }
        register_class!($class);

        impl Persistent for $class {
            type Transient = $transient;
            const CLASS: ClassId = ClassId::new($name, $version);
            const HAS_SECOND_PASS: bool = false;

            fn from_transient(transient: &$transient, _: &mut Registry) -> Self {
                Self { $($field: transient.$field.clone()),* }
            }

            fn refill(&mut self, transient: &$transient, _: &mut Registry) {
                $(self.$field.clone_from(&transient.$field);)*
            }

            fn transient(&self, _: &mut Registry) -> $transient {
                $transient { $($field: self.$field.clone()),* }
            }

            fn refill_transient(&self, transient: &mut $transient, _: &mut Registry) {
                $(transient.$field.clone_from(&self.$field);)*
            }
        }
    )*};
}

classes! {
    Hit, HitR002 = "HitR" 2 { x: f32, y: f32, z: f32, charge: f32 }
    Jet, JetR001 = "JetR" 1 { label: String, energies: Vec<f32> }
    Block, BlockR001 = "BlockR" 1 { a: f32, b: f32, c: f32, d: f32, e: f32, f: f32, g: f32, h: f32, i: f32, j: f32 }
}

/// The old version, which stored the charge in sixteenths.
#[derive(Serialize, Deserialize)]
struct HitR001 {
    x: f32,
    y: f32,
    z: f32,
    counts: u16,
}
register_class!(HitR001);

impl Persistent for HitR001 {
    type Transient = Hit;
    const CLASS: ClassId = ClassId::new("HitR", 1);
    const HAS_SECOND_PASS: bool = false;

    fn from_transient(&Hit { x, y, z, charge }: &Hit, _: &mut Registry) -> Self {
        Self { x, y, z, counts: (charge * 16.0) as u16 }
    }

    fn transient(&self, _: &mut Registry) -> Hit {
        Hit { x: self.x, y: self.y, z: self.z, charge: f32::from(self.counts) / 16.0 }
    }
}

/// All hits of an event as one object.
#[derive(Serialize, Deserialize)]
struct HitsR001 {
    hits: Vec<HitR002>,
}
register_class!(HitsR001);

impl Persistent for HitsR001 {
    type Transient = Vec<Hit>;
    const CLASS: ClassId = ClassId::new("HitsR", 1);
    const HAS_SECOND_PASS: bool = false;

    fn from_transient(hits: &Vec<Hit>, registry: &mut Registry) -> Self {
        hits.iter().for_each(|hit| registry.register_this(hit));
        Self { hits: hits.iter().map(|hit| HitR002::from_transient(hit, registry)).collect() }
    }

    fn transient(&self, registry: &mut Registry) -> Vec<Hit> {
        self.hits.iter().map(|hit| hit.transient(registry)).collect()
    }
}
