//! Version 2: energies in GeV as `f64`, a quality, other field names, and a composite that sorts and packs.

use roo_utils::{ClassId, Persistent, Registry, RooRef, register_class};
use serde::{Deserialize, Serialize};

use crate::{ChkClass, ChkId};

#[derive(Serialize, Deserialize)]
struct ChkClassR002 {
    number: i32,
    energy: f64,
    label: String,
    samples: Vec<u16>,
    quality: Option<u8>,
    partner: RooRef,
}
register_class!(ChkClassR002);

impl Persistent for ChkClassR002 {
    type Transient = ChkClass;
    const CLASS: ClassId = ClassId::new("ChkClassR", 2);
    const HAS_SECOND_PASS: bool = false;

    fn from_transient(object: &ChkClass, registry: &mut Registry) -> Self {
        let ChkClass { number, energy, label, samples, quality, partner } = object.clone();
        Self { number, energy, label, samples, quality, partner: registry.reference(partner) }
    }

    fn transient(&self, registry: &mut Registry) -> ChkClass {
        let Self { number, energy, quality, partner, .. } = *self;
        let (label, samples) = (self.label.clone(), self.samples.clone());
        ChkClass { number, energy, label, samples, quality, partner: registry.pointer(partner) }
    }
}

/// The composite: one group for each energy, in ascending order.
#[derive(Serialize, Deserialize)]
struct ChkListR002 {
    groups: Vec<Group>,
}
register_class!(ChkListR002);

#[derive(Serialize, Deserialize)]
struct Group {
    energy: f64,
    members: Vec<Member>,
}

#[derive(Serialize, Deserialize)]
struct Member {
    number: i32,
    label: String,
    samples: Vec<u16>,
    quality: Option<u8>,
    partner: RooRef,
}

impl Persistent for ChkListR002 {
    type Transient = Vec<ChkClass>;
    const CLASS: ClassId = ClassId::new("ChkListR", 2);
    const HAS_SECOND_PASS: bool = false;

    fn from_transient(list: &Vec<ChkClass>, registry: &mut Registry) -> Self {
        let mut sorted: Vec<_> = list.iter().collect();
        sorted.sort_by(|a, b| a.energy.total_cmp(&b.energy));
        let mut pack = |object: &&ChkClass| {
            registry.register_this(*object);
            let ChkClass { number, label, samples, quality, partner, .. } = (*object).clone();
            Member { number, label, samples, quality, partner: registry.reference(partner) }
        };
        let groups = sorted
            .chunk_by(|a, b| a.energy == b.energy)
            .map(|alike| Group { energy: alike[0].energy, members: alike.iter().map(&mut pack).collect() });
        Self { groups: groups.collect() }
    }

    fn transient(&self, registry: &mut Registry) -> Vec<ChkClass> {
        let members = self.groups.iter().flat_map(|group| group.members.iter().map(|it| (group.energy, it)));
        let unpack = |(energy, member): (f64, &Member)| ChkClass {
            number: member.number,
            energy,
            label: member.label.clone(),
            samples: member.samples.clone(),
            quality: member.quality,
            partner: registry.pointer(member.partner),
        };
        members.map(unpack).collect()
    }
}

#[derive(Serialize, Deserialize)]
struct ChkIdR002 {
    run: u32,
    event: u32,
}
register_class!(ChkIdR002);

impl Persistent for ChkIdR002 {
    type Transient = ChkId;
    const CLASS: ClassId = ClassId::new("ChkIdR", 2);
    const HAS_SECOND_PASS: bool = false;

    fn from_transient(&ChkId { run, event }: &ChkId, _: &mut Registry) -> Self {
        Self { run, event }
    }

    fn transient(&self, _: &mut Registry) -> ChkId {
        ChkId { run: self.run, event: self.event }
    }
}
