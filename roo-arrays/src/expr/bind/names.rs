//! Names: of branches, of their members, and of what references lead to.

use super::value::{List, Place, Sort, Value};
use super::{Binder, refuse, unknown};
use crate::expr::graph::Op;
use crate::expr::offer::{Offer, bare, root_counters, root_spellings};
use crate::expr::parse::Part;
use crate::{Result, Scalar, Type};

impl Binder<'_> {
    /// What `name` stands for, and how many of the `parts` after it belong to the name, as in `STREAM.branch`.
    pub fn resolve(&mut self, name: &str, parts: &[(usize, Part)]) -> Result<(Value, usize)> {
        if let Some(value) = self.variable(name) {
            return Ok((value, 0));
        }
        let next = if let Some((_, Part::Field(next))) = parts.first() { Some(next.as_str()) } else { None };
        let in_stream = self.offers.iter().position(|offer| offer.stream == name && Some(offer.name) == next);
        if let Some(offer) = in_stream.filter(|_| !self.hides_stream(name, next)) {
            return Ok((self.branch(offer)?, 1));
        }
        if let Some(value) = self.own_name(name)? {
            return Ok((value, 0));
        }
        if let Some(next) = next {
            let dotted = format!("{name}.{next}");
            let is_stream = self.offers.iter().any(|offer| offer.stream == name);
            let imported = if is_stream { self.root_name(Some(name), next)? } else { None };
            if let Some(value) = imported.or(self.own_name(&dotted)?).or(self.root_name(None, &dotted)?) {
                return Ok((value, 1));
            }
            if is_stream {
                let known = self.offers.iter().filter(|offer| offer.stream == name).map(|offer| offer.name);
                return Err(unknown(&format!("branch of {name} called"), next, known));
            }
        }
        match self.root_name(None, name)? {
            Some(value) => Ok((value, 0)),
            None => Err(unknown("column", name, self.known_names(name).iter().map(String::as_str))),
        }
    }

    /// Whether `name.next` has a meaning without `name` being a stream.
    fn hides_stream(&self, name: &str, next: Option<&str>) -> bool {
        let has_next = |ty| objects_in(ty).fields().iter().any(|field| Some(field.name.as_str()) == next);
        self.definition(name).is_some()
            || self.offers.iter().any(|offer| offer.name == name && has_next(offer.ty))
    }

    /// A definition, a branch, a member that only one branch has, or `entry`.
    fn own_name(&mut self, name: &str) -> Result<Option<Value>> {
        let has_member = |at: usize| bare(self.offers[at].ty).fields().iter().any(|field| field.name == name);
        let owners = self.preferred(has_member);
        let is_preferred = |offer: &Offer| offer.is_preferred && offer.name == name;
        let member_is_nearer = owners.iter().any(|&at| self.offers[at].is_preferred)
            && !self.offers.iter().any(is_preferred)
            && self.definition(name).is_none();
        if !member_is_nearer && let Some(value) = self.collection(name)? {
            return Ok(Some(value));
        }
        let choices =
            Vec::from_iter(owners.iter().take(3).map(|&at| format!("{}.{name}", self.full_name(at))));
        match owners[..] {
            [] if name == "entry" => {
                let entry = Value::leaf(self.add(Op::Entry, &[]), Scalar::I64);
                Ok(Some(self.lift(entry, 0)))
            }
            [] => Ok(None),
            [owner] => {
                let owner = self.branch(owner)?;
                self.field(&owner, name).map(Some)
            }
            _ => refuse(format!("\"{name}\" is ambiguous; write {}", choices.join(" or "))),
        }
    }

    /// The definition or the branch called `name`.
    fn collection(&mut self, name: &str) -> Result<Option<Value>> {
        if let Some(definition) = self.definition(name) {
            return self.defined(definition).map(Some);
        }
        match self.preferred(|at| self.offers[at].name == name)[..] {
            [] => Ok(None),
            [offer] => self.branch(offer).map(Some),
            [a, b, ..] if self.offers[a].stream != self.offers[b].stream => refuse(format!(
                "\"{name}\" is ambiguous; write {} or {}",
                self.full_name(a),
                self.full_name(b)
            )),
            ref all => refuse(format!("{} columns are called \"{name}\"", all.len())),
        }
    }

    /// The offers that pass `test`: only the preferred ones, if any of those do.
    fn preferred(&self, test: impl Fn(usize) -> bool) -> Vec<usize> {
        let all = Vec::from_iter((0..self.offers.len()).filter(|&at| test(at)));
        let best = Vec::from_iter(all.iter().copied().filter(|&at| self.offers[at].is_preferred));
        if best.is_empty() { all } else { best }
    }

    fn full_name(&self, at: usize) -> String {
        let offer = &self.offers[at];
        let is_shared =
            self.offers.iter().any(|other| other.name == offer.name && other.stream != offer.stream);
        if is_shared { format!("{}.{}", offer.stream, offer.name) } else { offer.name.into() }
    }

    /// What a branch of ROOT has become on import: `Jet_pt` is `Jet.pt`, and `nJet` is `len(Jet)`.
    fn root_name(&mut self, stream: Option<&str>, name: &str) -> Result<Option<Value>> {
        let owners =
            self.offers.iter().map(|offer| offer.name).chain(self.visible().iter().map(|it| &*it.name));
        let mut owners = Vec::from_iter(owners.filter(|owner| name.contains(owner)));
        owners.sort_by_key(|owner| std::cmp::Reverse(owner.len()));
        for owner in owners {
            let is_counter = root_counters(owner).iter().any(|counter| counter == name);
            let member = root_spellings(owner, "").into_iter().find_map(|start| name.strip_prefix(&start));
            // uproot writes a counter for each member.
            let counted = name.strip_prefix(&format!("n{owner}_"));
            let is_related = is_counter || member.or(counted).is_some();
            let objects = match stream {
                _ if !is_related => None,
                Some(stream) => {
                    let offer = self.offers.iter().position(|it| it.stream == stream && it.name == owner);
                    offer.map(|offer| self.branch(offer)).transpose()?
                }
                None => self.collection(owner)?,
            };
            let Some(objects) = objects else { continue };
            if let Some(member) = member.and_then(|member| self.field(&objects, member).ok()) {
                return Ok(Some(member));
            }
            if objects.sort().is_list()
                && (is_counter || counted.is_some_and(|it| self.field(&objects, it).is_ok()))
            {
                return self.outer_len(&objects).map(Some);
            }
        }
        Ok(None)
    }

    /// The names to suggest for `typed`.
    fn known_names(&self, typed: &str) -> Vec<String> {
        let mut names =
            Vec::from_iter(self.variable_names().chain(self.visible().iter().map(|it| it.name.clone())));
        names.extend(self.offers.iter().map(|offer| offer.name.to_owned()));
        for offer in self.offers {
            let members = objects_in(offer.ty).fields().iter().map(|field| &field.name);
            match bare(offer.ty) {
                Type::Seq(..) if typed.contains('_') => {
                    names.extend(members.map(|it| format!("{}_{it}", offer.name)))
                }
                Type::Seq(..) if typed.starts_with('n') => names.push(format!("n{}", offer.name)),
                Type::Seq(..) => {
                    names.extend(members.filter(|it| *it == typed).map(|it| format!("{}.{it}", offer.name)))
                }
                _ => names.extend(members.cloned()),
            }
        }
        names
    }

    fn branch(&mut self, offer: usize) -> Result<Value> {
        self.whole_branch(offer).map(|value| self.lift(value, 0))
    }

    /// A branch, for all events.
    fn whole_branch(&mut self, offer: usize) -> Result<Value> {
        self.offers[offer].fault.clone().map_or(Ok(()), Err)?;
        let id = self.add(Op::Input(offer), &[]);
        if self.offers[offer].is_optional {
            self.graph.optional.insert(id);
        }
        Ok(self.stored(id, self.offers[offer].ty, offer, self.all_events()))
    }

    /// `value.name`.
    pub fn field(&mut self, value: &Value, name: &str) -> Result<Value> {
        self.through_lists(value, &|binder, object| {
            if !matches!(object.sort(), Sort::Object | Sort::Ref) {
                return refuse(format!("{} has no field \"{name}\"", binder.describe(object)));
            }
            if !object.names().contains(&name) {
                return match object.sort() {
                    Sort::Ref => refuse(format!("a reference is followed with an arrow; write ->{name}")),
                    _ => Err(unknown("field", name, object.names())),
                };
            }
            binder.below(object, &|binder, base| {
                let Value::Stored(place) = base else { unreachable!("objects are stored") };
                let at = place.ty.fields().iter().position(|field| field.name == name);
                Ok(binder.stored_member(place, at.expect("every part has the field")))
            })
        })
    }

    /// `value->name`.
    pub fn follow(&mut self, value: &Value, name: &str) -> Result<Value> {
        self.through_lists(value, &|binder, reference| {
            binder.expect(reference, "a reference before ->", |sort| *sort == Sort::Ref)?;
            binder.below(reference, &|binder, base| {
                let Value::Stored(place) = base else { unreachable!("references are stored") };
                let targets = binder.targets(place, name)?;
                binder.field(&targets, name)
            })
        })
    }

    /// Applies `get` to what is inside any lists, without moving their items.
    fn through_lists(
        &mut self,
        value: &Value,
        get: &dyn Fn(&mut Self, &Value) -> Result<Value>,
    ) -> Result<Value> {
        match value.sort() {
            Sort::List => {
                let list = self.list(value)?;
                let items = self.through_lists(&list.items, get)?;
                let is_passage = match (list.items.sort().is_list(), &items) {
                    (true, Value::List(inner)) => inner.is_passage,
                    (true, _) => false,
                    (false, _) => matches!(items.sort(), Sort::List | Sort::Tuple(_)),
                };
                Ok(Value::List(List { items: items.into(), is_passage, ..list }))
            }
            Sort::Choice(_) => self.below(value, &|binder, base| {
                let Value::Choice(shape, members) = base else { unreachable!("it is a choice") };
                let members = members.iter().map(|member| binder.through_lists(member, get));
                Ok(Value::Choice(*shape, members.collect::<Result<_>>()?))
            }),
            _ => get(self, value),
        }
    }

    /// The objects that the references at `place` lead to, among those of its targets that have the member `name`.
    fn targets(&mut self, place: &Place, name: &str) -> Result<Value> {
        let source = &self.offers[place.offer];
        let members =
            |target: &usize| objects_in(self.offers[*target].ty).fields().iter().map(|it| it.name.as_str());
        let targets =
            Vec::from_iter(source.targets.iter().copied().filter(|it| members(it).any(|it| it == name)));
        if source.targets.is_empty() {
            return refuse(format!("the references in {} lead to no branch among the inputs", source.name));
        } else if targets.is_empty() {
            let what = format!("target of {} among the inputs has the field", source.name);
            return Err(unknown(&what, name, source.targets.iter().flat_map(members)));
        }
        let [collection, index] = [0, 1].map(|at| self.stored_member(place, at));
        let mut args = vec![self.leaf(&collection)?.id, self.leaf(&index)?.id, place.events];
        let lists = targets.iter().map(|&target| self.whole_branch(target)).collect::<Result<Vec<_>>>()?;
        let lists = lists.iter().map(|branch| self.one_or_more(branch)).collect::<Result<Vec<_>>>()?;
        let (objects, starts) = self.stack_items(&lists)?;
        args.extend(starts.into_iter().zip(&lists).flat_map(|(starts, list)| [starts, list.lengths]));
        Ok(objects.taken(self.add(Op::Follow { source: place.offer, targets }, &args)))
    }
}

/// The type of a branch's objects: of its items, if it is a list.
fn objects_in(ty: &Type) -> &Type {
    if let Type::Seq(_, item) = bare(ty) { bare(item) } else { bare(ty) }
}
