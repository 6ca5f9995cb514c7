//! Thinning: keeps some objects of a list, and lets every reference to those still find them.
//!
//! What is left is a new collection with an origin of its own, so no reference to the old one leads into it by chance.
//! References that go to the same file are changed to lead there. For all others, its stream records a [`Move`].

mod member;
mod moves;
mod references;

use member::Entry;
pub use member::{Cut, Member};
pub use moves::Move;
pub use references::for_each_reference;
use roo_utils::{Origin, OriginId, Production, RooRef};

use crate::{BranchBlock, Result, Span};

/// Thins the branches of some events together. Skims and jobs make one for each block.
pub struct Thinning {
    production: Production,
    /// For each event.
    moves: Vec<Vec<Move>>,
    /// Objects to keep, each as its event, its collection and its index.
    marks: Vec<(usize, OriginId, usize)>,
}

/// In one event, a member's value.
struct Holder {
    origin: OriginId,
    member: usize,
    value: usize,
}

impl Thinning {
    /// For `events` events. All blocks of a skim or a job have the same `production`.
    pub fn new(production: Production, events: usize) -> Self {
        Self { production, moves: vec![Vec::new(); events], marks: Vec::new() }
    }

    /// Takes in what earlier thinnings did to the collections of `event`.
    pub fn add(&mut self, event: usize, moves: impl IntoIterator<Item = Move>) {
        let known = &mut self.moves[event];
        for new in moves {
            match known.iter_mut().find(|old| (&old.from, &old.to) == (&new.from, &new.to)) {
                // A stream that lacks the collection in this event has no places for it.
                Some(old) if old.places.is_empty() => *old = new,
                Some(_) => {}
                None => known.push(new),
            }
        }
    }

    /// Has `objects` of `event` kept, whatever the cuts say. Each is a collection and an index.
    pub fn mark(&mut self, event: usize, objects: impl IntoIterator<Item = (OriginId, usize)>) {
        self.marks.extend(objects.into_iter().map(|(origin, index)| (event, origin, index)));
    }

    /// Thins the members that have a cut, and changes the references of all.
    pub fn apply(&mut self, members: &mut [Member]) -> Result<()> {
        let mut cuts = Vec::from_iter(members.iter_mut().map(|member| member.cut.take()));
        if !self.marks.is_empty() {
            self.keep_marked(members, &mut cuts)?;
        }
        if cuts.iter().flatten().any(|cut| cut.keeps_referred) {
            self.keep_referred(members, &mut cuts)?;
        }
        for (member, cut) in members.iter_mut().zip(cuts) {
            cut.map(|cut| self.cut(member, &cut.keep)).transpose()?;
        }
        let referring = Vec::from_iter((0..members.len()).filter(|&at| members[at].ty.has_references()));
        if !referring.is_empty() {
            let holders = self.holders(members, |_| true)?;
            referring.into_iter().try_for_each(|at| self.redirect(members, at, &holders))?;
        }
        Ok(())
    }

    /// The entries of [`Move::BRANCH`] for `stream`, which has `events`, once its members are thinned.
    pub fn moves_of(&self, members: &[Member], stream: usize, events: &[usize]) -> Result<BranchBlock> {
        let holders = self.holders(members, |at| members[at].stream == stream)?;
        let moves = |&event: &usize| {
            let is_held = |it: &&Move| holders[event].iter().any(|holder| holder.origin == it.to.id());
            Vec::from_iter(self.moves[event].iter().filter(is_held))
        };
        Move::write(&Vec::from_iter(events.iter().map(moves)), self.production)
    }

    /// For each event, the values of the members that are wanted.
    fn holders(&self, members: &[Member], is_wanted: impl Fn(usize) -> bool) -> Result<Vec<Vec<Holder>>> {
        let mut holders = Vec::from_iter(self.moves.iter().map(|_| Vec::new()));
        for (at, member) in members.iter().enumerate().filter(|&(at, _)| is_wanted(at)) {
            for (value, Entry { event, span, .. }) in member.entries()?.into_iter().enumerate() {
                holders[event].push(Holder {
                    origin: member.block.spans[span].origin.id(),
                    member: at,
                    value,
                });
            }
        }
        Ok(holders)
    }

    /// The index in `holder` of object `index` of `target`, if it has that object.
    fn find(&self, event: usize, target: OriginId, index: usize, holder: &Holder) -> Option<usize> {
        if holder.origin == target {
            return Some(index);
        }
        self.moves[event]
            .iter()
            .find(|it| (it.from.id(), it.to.id()) == (target, holder.origin))?
            .follow(index)
    }

    fn keep_marked(&self, members: &[Member], cuts: &mut [Option<Cut>]) -> Result<()> {
        let holders = self.holders(members, |at| cuts[at].is_some())?;
        for &(event, origin, index) in &self.marks {
            for holder in &holders[event] {
                let cut = cuts[holder.member].as_mut().expect("it has a cut");
                let objects = &mut cut.keep[members[holder.member].objects(holder.value)];
                if let Some(is_kept) =
                    self.find(event, origin, index, holder).and_then(|at| objects.get_mut(at))
                {
                    *is_kept = true;
                }
            }
        }
        Ok(())
    }

    /// An object that is kept for a reference may itself refer to more, so this goes on until nothing is added.
    fn keep_referred(&self, members: &mut [Member], cuts: &mut [Option<Cut>]) -> Result<()> {
        let holders = self.holders(members, |at| cuts[at].as_ref().is_some_and(|cut| cut.keeps_referred))?;
        let mut unseen = Vec::from_iter((0..members.len()).filter(|&at| members[at].ty.has_references()));
        while let Some(source) = unseen.pop() {
            for (holder, index) in self.referred(&mut members[source], cuts[source].as_ref(), &holders)? {
                let (target, cut) =
                    (&members[holder.member], cuts[holder.member].as_mut().expect("it has a cut"));
                let Some(is_kept) = cut.keep[target.objects(holder.value)].get_mut(index) else { continue };
                if holder.member != source && !std::mem::replace(is_kept, true) {
                    unseen.extend(
                        Some(holder.member).filter(|at| !unseen.contains(at) && target.ty.has_references()),
                    );
                }
            }
        }
        Ok(())
    }

    /// The objects of `holders` that are referred to by what `cut` keeps of `source`.
    fn referred<'h>(
        &self,
        source: &mut Member,
        cut: Option<&Cut>,
        holders: &'h [Vec<Holder>],
    ) -> Result<Vec<(&'h Holder, usize)>> {
        let (entries, mut referred) = (source.entries()?, Vec::new());
        let BranchBlock { values, spans } = &mut *source.block;
        let mut kept = cut.map(|cut| member::cut(&values.array, &cut.keep));
        for_each_reference(
            source.ty,
            kept.as_mut().unwrap_or(&mut values.array),
            &mut |value, number, index| {
                let Entry { event, span, .. } = entries[value];
                let Some(Some(target)) = spans[span].targets.get(usize::from(*number)) else { return };
                for holder in &holders[event] {
                    referred.extend(
                        self.find(event, target.id(), *index as usize, holder).map(|place| (holder, place)),
                    );
                }
            },
        );
        Ok(referred)
    }

    fn cut(&mut self, member: &mut Member, keep: &[bool]) -> Result<()> {
        let place = format!("{}/{}", member.stream, member.name);
        let spans = member.block.spans.iter();
        let origins = Vec::from_iter(spans.map(|span| self.production.thinned(&span.origin, &place)));
        for (value, Entry { event, span, .. }) in member.entries()?.into_iter().enumerate() {
            let places = (0..).zip(&keep[member.objects(value)]).filter(|(_, is_kept)| **is_kept);
            let from = member.block.spans[span].origin.clone();
            let new =
                Move { from, to: origins[span].clone(), places: places.map(|(place, _)| place).collect() };
            let earlier = self.moves[event].iter().filter(|earlier| earlier.to == new.from);
            let through = Vec::from_iter(earlier.map(|earlier| earlier.then(&new)));
            self.moves[event].extend(through.into_iter().chain([new]));
        }
        member.block.values.array = member::cut(&member.block.values.array, keep);
        member.block.spans.iter_mut().zip(origins).for_each(|(span, origin)| span.origin = origin);
        Ok(())
    }

    /// Changes the references of member `source` that lead into a collection of which its file has only a part.
    fn redirect(&self, members: &mut [Member], source: usize, holders: &[Vec<Holder>]) -> Result<()> {
        let (entries, Member { file, stream, .. }) = (members[source].entries()?, &members[source]);
        let find_move = |event: usize, target: &Origin| {
            let holder = |origin: &Origin| {
                let in_file = holders[event].iter().filter(|it| members[it.member].file == *file);
                in_file
                    .filter(|it| it.origin == origin.id())
                    .map(|it| members[it.member].stream != *stream)
                    .min()
            };
            let moves = self.moves[event].iter().filter(|it| it.from == *target && holder(target).is_none());
            // A part in its own stream comes first.
            moves
                .filter_map(|it| Some((holder(&it.to)?, it)))
                .min_by_key(|(is_far, _)| *is_far)
                .map(|(_, it)| it)
        };
        let old = &members[source].block.spans;
        let moves = Vec::from_iter(entries.iter().map(|&Entry { event, span, .. }| {
            Vec::from_iter(old[span].targets.iter().map(|target| find_move(event, target.as_ref()?)))
        }));
        if moves.iter().flatten().all(Option::is_none) {
            return Ok(());
        }
        let mut spans = Vec::<Span>::new();
        for (&Entry { row, span, .. }, moves) in entries.iter().zip(&moves) {
            let Span { origin, targets, .. } = &old[span];
            let targets = || targets.iter().zip(moves).map(|(old, it)| it.map(|it| &it.to).or(old.as_ref()));
            if !spans.last().is_some_and(|last| {
                last.origin == *origin && last.targets.iter().map(Option::as_ref).eq(targets())
            }) {
                spans.push(Span {
                    from: row as u64,
                    origin: origin.clone(),
                    targets: targets().map(|it| it.cloned()).collect(),
                });
            }
        }
        let Member { ty, block, .. } = &mut members[source];
        block.spans = spans;
        for_each_reference(ty, &mut block.values.array, &mut |value, number, index| {
            if let Some(Some(moved)) = moves[value].get(usize::from(*number)) {
                *index = moved.follow(*index as usize).map_or(RooRef::DROPPED_INDEX, |place| place as i32);
            }
        });
        Ok(())
    }
}
