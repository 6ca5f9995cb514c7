//! Operators and functions on single values.

use super::value::{Leaf, Sort, Value};
use super::{Binder, refuse, unknown};
use crate::expr::graph::{Compared, Comparison, FloatOp, Id, IntOp, Math, Op};
use crate::expr::parse::Operator;
use crate::{Result, Scalar, Type};

impl Binder<'_> {
    pub fn number(&mut self, value: &Value) -> Result<Leaf> {
        self.expect(value, "a number", Sort::is_number)?;
        self.leaf(value)
    }

    pub fn floats(&mut self, value: &Value) -> Result<Id> {
        self.number(value).map(|leaf| self.as_floats(&leaf))
    }

    pub fn bools(&mut self, value: &Value) -> Result<Id> {
        self.expect(value, "a condition such as x > 0", |sort| *sort == Sort::Bool)?;
        Ok(self.leaf(value)?.id)
    }

    pub fn operate(&mut self, operator: Operator, left: &Value, right: &Value) -> Result<Value> {
        let (on_ints, on_floats) = match operator {
            Operator::Add => (Some(IntOp::Add), Some(FloatOp::Add)),
            Operator::Subtract => (Some(IntOp::Subtract), Some(FloatOp::Subtract)),
            Operator::Multiply => (Some(IntOp::Multiply), Some(FloatOp::Multiply)),
            Operator::Divide => (None, Some(FloatOp::Divide)),
            Operator::Remainder => (Some(IntOp::Remainder), Some(FloatOp::Remainder)),
            Operator::BitAnd => (Some(IntOp::BitAnd), None),
            Operator::BitOr => (Some(IntOp::BitOr), None),
            Operator::ShiftLeft => (Some(IntOp::ShiftLeft), None),
            Operator::ShiftRight => (Some(IntOp::ShiftRight), None),
        };
        if on_floats.is_none() && (left.sort() != Sort::Int || right.sort() != Sort::Int) {
            let found = format!("{} and {}", self.describe(left), self.describe(right));
            return refuse(format!(
                "bit operators take integers, not {found}; conditions are joined by && and ||"
            ));
        }
        self.binary(on_ints, on_floats, left, right)
    }

    /// Applies `on_ints` if there is one and both sides are integers, or else `on_floats`.
    pub fn binary(
        &mut self,
        on_ints: Option<IntOp>,
        on_floats: Option<FloatOp>,
        left: &Value,
        right: &Value,
    ) -> Result<Value> {
        let leaves = [self.number(left)?, self.number(right)?];
        Ok(match (on_ints, on_floats) {
            (Some(op), _) if left.sort() == Sort::Int && right.sort() == Sort::Int => {
                let args = leaves.map(|leaf| self.as_ints(&leaf));
                Value::leaf(self.add(Op::Int(op), &args), Scalar::I64)
            }
            (_, op) => {
                let args = leaves.map(|leaf| self.as_floats(&leaf));
                Value::leaf(self.add(Op::Float(op.expect("floats were refused")), &args), Scalar::F64)
            }
        })
    }

    pub fn math(&mut self, function: Math, value: &Value) -> Result<Value> {
        let leaf = self.number(value)?;
        let is_sign = matches!(function, Math::Negate | Math::Abs);
        match (value, value.sort()) {
            (Value::Literal(text), _) if function == Math::Negate => Ok(Value::Literal(
                text.strip_prefix('-').map_or_else(|| format!("-{text}").into(), Into::into),
            )),
            (_, Sort::Int) if function == Math::Floor => Ok(value.clone()),
            (_, Sort::Int) if is_sign => {
                let negative =
                    self.binary(Some(IntOp::Subtract), None, &Value::Literal("0".into()), value)?;
                if function == Math::Abs {
                    self.binary(Some(IntOp::Max), None, value, &negative)
                } else {
                    Ok(negative)
                }
            }
            _ if is_sign && leaf.scalar() == Scalar::F32 => {
                let op = Op::NegateSingle { only_negative: function == Math::Abs };
                Ok(Value::leaf(self.add(op, &[leaf.id]), Scalar::F32))
            }
            _ => {
                let (inner, index) = self.before_repeats(value);
                let inner = self.floats(inner)?;
                let result = self.add(Op::Math(function), &[inner]);
                Ok(Value::leaf(self.gather(result, index), Scalar::F64))
            }
        }
    }

    pub fn compare(&mut self, left: &Value, comparison: Comparison, right: &Value) -> Result<Value> {
        let is_equality = matches!(comparison, Comparison::Equal | Comparison::Unequal);
        let id = match (left.sort(), right.sort()) {
            // SQL would read one of these as a column, so a constant result is not what was meant.
            (Sort::Quoted, Sort::Quoted) => {
                return refuse("both sides are strings; a column's name goes in `backquotes`");
            }
            (Sort::Quoted, Sort::Text(_) | Sort::Code(_)) => {
                return self.compare(right, comparison.mirrored(), left);
            }
            (a, b) if a.is_number() && b.is_number() => self.compare_numbers(left, comparison, right)?,
            (Sort::Text(ty), other) if other == Sort::Quoted || other == Sort::Text(ty.clone()) => {
                let (mut args, mut constant) = (self.text(left)?.to_vec(), None);
                match right {
                    Value::Quoted(text) => constant = Some(stored_text(&ty, text)?),
                    _ => args.extend(self.text(right)?),
                }
                self.add(Op::CompareText(comparison, constant), &args)
            }
            (a @ (Sort::Bool | Sort::Code(_)), b) if a == b || a != Sort::Bool && b == Sort::Quoted => {
                if !is_equality {
                    return refuse("bools, labels and chars compare only with == and !=");
                }
                let left = self.leaf(left)?;
                let right = match right {
                    Value::Quoted(text) => self.int(stored_code(&left.ty, text)?),
                    _ => self.leaf(right)?,
                };
                let args = [self.as_ints(&left), self.as_ints(&right)];
                self.add(Op::Compare(comparison, Compared::Ints), &args)
            }
            _ => {
                return refuse(format!(
                    "cannot compare {} with {}",
                    self.describe(left),
                    self.describe(right)
                ));
            }
        };
        Ok(Value::leaf(id, Scalar::Bool))
    }

    fn compare_numbers(&mut self, left: &Value, comparison: Comparison, right: &Value) -> Result<Id> {
        let (a, b) = (self.leaf(left)?, self.leaf(right)?);
        let (a, b) = (self.adapt(left, &b).unwrap_or(a.clone()), self.adapt(right, &a).unwrap_or(b));
        let is_int = |leaf: &Leaf| !matches!(leaf.scalar(), Scalar::F32 | Scalar::F64);
        let (comparison, compared, args) = match (is_int(&a), is_int(&b)) {
            _ if a.scalar() == Scalar::F32 && b.scalar() == Scalar::F32 => {
                (comparison, Compared::Singles, [a.id, b.id])
            }
            (false, false) => (comparison, Compared::Floats, [self.as_floats(&a), self.as_floats(&b)]),
            (true, true) => (comparison, Compared::Ints, [self.as_ints(&a), self.as_ints(&b)]),
            (true, false) => (comparison, Compared::IntWithFloat, [self.as_ints(&a), self.as_floats(&b)]),
            (false, true) => {
                (comparison.mirrored(), Compared::IntWithFloat, [self.as_ints(&b), self.as_floats(&a)])
            }
        };
        Ok(self.add(Op::Compare(comparison, compared), &args))
    }

    /// If `value` is a literal, reads it again with the precision of what it is compared with.
    fn adapt(&mut self, value: &Value, other: &Leaf) -> Option<Leaf> {
        let Value::Literal(text) = value else { return None };
        match other.scalar() {
            _ if self.graph.steps[other.id].is_constant => None,
            // A literal out of f32's range must not turn into zero or infinity.
            Scalar::F32 => {
                let (near, exact) = (text.parse::<f32>().ok()?, text.parse::<f64>().ok()?);
                (near.is_finite() && (near != 0.0 || exact == 0.0)).then(|| self.single(near))
            }
            Scalar::F64 => None,
            _ => whole_number(text).map(|whole| self.int(whole)),
        }
    }

    /// The starts, lengths and bytes of texts.
    fn text(&mut self, value: &Value) -> Result<[Id; 3]> {
        let list = self.list(value)?;
        Ok([list.starts, list.lengths, self.leaf(&list.items)?.id])
    }
}

/// The integer that a literal such as `1.5e3` spells, if it is one.
fn whole_number(text: &str) -> Option<i128> {
    let (mantissa, exponent) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let fraction = fraction.trim_end_matches('0');
    let zeros = exponent.parse::<u32>().ok()?.checked_sub(fraction.len() as u32)?;
    format!("{whole}{fraction}").parse::<i128>().ok()?.checked_mul(10i128.checked_pow(zeros)?)
}

fn stored_text(ty: &Type, text: &str) -> Result<Vec<u8>> {
    if *ty == Type::String {
        return Ok(text.into());
    }
    uuid::Uuid::try_parse(text)
        .map(|uuid| uuid.as_bytes().into())
        .or_else(|_| refuse(format!("{text:?} is not a UUID")))
}

fn stored_code(ty: &Type, text: &str) -> Result<i128> {
    let Type::Enum(labels) = ty else {
        let not_one = |_| refuse(format!("{text:?} is not one character"));
        return text.parse::<char>().map(|c| u32::from(c).into()).or_else(not_one);
    };
    let names = || labels.iter().map(|label| label.name.as_str());
    names()
        .position(|name| name == text)
        .map(|code| code as i128)
        .ok_or_else(|| unknown("label", text, names()))
}
