//! Four-vectors.

use super::value::{Packed, Sort, Value};
use super::{Binder, refuse};
use crate::expr::graph::{FloatOp, Id, Math, Measure, Op};
use crate::{Result, Scalar};

impl Binder<'_> {
    /// Something of the sum of `values`: objects, and lists of objects.
    pub fn measure(&mut self, measure: Measure, values: &[Value]) -> Result<Value> {
        self.within(values, &Self::holds_lists, &|binder, values| {
            let mut terms = Vec::new();
            values.iter().try_for_each(|value| binder.add_terms(measure, value, &mut terms))?;
            let id = match binder.whole_choices(&terms) {
                Some(args) if matches!(measure, Measure::Mass | Measure::Pt) => {
                    binder.add(Op::MeasureChoices(measure, terms.len() / 2), &args)
                }
                _ => binder.add(Op::Measure(measure), &terms),
            };
            Ok(Value::leaf(id, Scalar::F64))
        })
    }

    /// The four-vectors and both offsets, if `terms` are all members of every choice of three or more.
    fn whole_choices(&self, terms: &[Id]) -> Option<[Id; 3]> {
        let (size, first) = (terms.len() / 2, &self.graph.steps[terms[1]]);
        let is_member = |(member, term): (usize, &[Id])| {
            let index = &self.graph.steps[term[1]];
            term[0] == terms[0] && index.op == Op::Member { size, member } && index.args == first.args
        };
        (size > 2 && terms.chunks(2).enumerate().all(is_member))
            .then(|| [terms[0], first.args[0], first.args[1]])
    }

    /// Adds four-vectors, and an index into them, for each term of `value`.
    fn add_terms(&mut self, measure: Measure, value: &Value, terms: &mut Vec<Id>) -> Result<()> {
        let (vectors, index) = match value.sort() {
            Sort::Choice(size) => {
                return (0..size).try_for_each(|at| {
                    let member = self.member(value, at)?;
                    self.add_terms(measure, &member, terms)
                });
            }
            Sort::List => {
                let Packed { offsets, items } = self.packed(value)?;
                let (vectors, index) = self.vectors(measure, &items)?;
                let vectors = self.gather(vectors, index);
                (self.add(Op::SumVectors, &[offsets, vectors]), None)
            }
            _ => self.vectors(measure, value)?,
        };
        terms.extend([vectors, index.unwrap_or_else(|| self.add(Op::Rows, &[vectors]))]);
        Ok(())
    }

    /// The four-vectors of `objects`, computed once for each, and the index that leads to them.
    fn vectors(&mut self, measure: Measure, objects: &Value) -> Result<(Id, Option<Id>)> {
        let (objects, index) = self.before_repeats(objects);
        let names = self.members(objects)?;
        let has = |name: &str| names.iter().any(|other| other == name);
        let is_polar = has("pt") && has("phi");
        let fourth = ["mass", "e", "energy"].into_iter().find(|name| has(name));
        let [first, second, third] = if is_polar { ["pt", "phi", "eta"] } else { ["px", "py", "pz"] };
        let wanted = [first, second, third, fourth.unwrap_or("mass")];
        let needed = match measure {
            Measure::Pt | Measure::Phi => 2,
            Measure::Eta => 3,
            Measure::Mass | Measure::Energy => 4,
        };
        if !wanted[..needed].iter().all(|name| has(name)) {
            let fourth = if needed == 4 { ", and mass, e or energy" } else { "" };
            return refuse(format!(
                "expected pt, eta, phi or px, py, pz{fourth}; found {}",
                self.describe(objects)
            ));
        }
        let mut args = [self.float(0.0).id; 4];
        for (arg, name) in args.iter_mut().zip(wanted).take(needed) {
            *arg = self.component(objects, name)?;
        }
        Ok((self.add(Op::Vector { is_polar, has_mass: wanted[3] == "mass" }, &args), index))
    }

    /// The names of the members of objects, or of the targets of references.
    fn members(&mut self, objects: &Value) -> Result<Vec<String>> {
        self.expect(objects, "an object or a list of objects", |sort| {
            matches!(sort, Sort::Object | Sort::Ref)
        })?;
        if objects.sort() == Sort::Object {
            return Ok(objects.names().into_iter().map(Into::into).collect());
        }
        let names = ["pt", "eta", "phi", "px", "py", "pz", "mass", "e", "energy"];
        Ok(names.into_iter().filter(|name| self.follow(objects, name).is_ok()).map(Into::into).collect())
    }

    fn component(&mut self, objects: &Value, name: &str) -> Result<Id> {
        let member =
            if objects.sort() == Sort::Ref { self.follow(objects, name) } else { self.field(objects, name) }?;
        self.floats(&member)
    }

    pub fn delta_r(&mut self, left: &Value, right: &Value) -> Result<Value> {
        let etas = [self.angle(Measure::Eta, left)?, self.angle(Measure::Eta, right)?];
        let phis = [self.angle(Measure::Phi, left)?, self.angle(Measure::Phi, right)?];
        let differences =
            [self.add(Op::Float(FloatOp::Subtract), &etas), self.add(Op::Float(FloatOp::DeltaPhi), &phis)];
        let squares = differences.map(|it| self.add(Op::Float(FloatOp::Multiply), &[it, it]));
        let sum = self.add(Op::Float(FloatOp::Add), &squares);
        Ok(Value::leaf(self.add(Op::Math(Math::Sqrt), &[sum]), Scalar::F64))
    }

    /// The `eta` or `phi` that objects have, or else that of their momenta.
    fn angle(&mut self, measure: Measure, objects: &Value) -> Result<Id> {
        let name = if measure == Measure::Eta { "eta" } else { "phi" };
        if self.members(objects)?.iter().any(|other| other == name) {
            return self.component(objects, name);
        }
        let (objects, index) = self.before_repeats(objects);
        let angles = self.measure(measure, std::slice::from_ref(objects))?;
        self.floats(&angles).map(|angles| self.gather(angles, index))
    }
}
