//! Turns the columns of a batch into arrays and into points.

use super::Batch;
use super::column::{Column, GOOD};
use super::logic::truths;
use super::numbers::to_floats;
use super::simd::map_into;
use super::stored::contents;
use crate::expr::bind::{Layout, PointColumns};
use crate::expr::{Outcome, Points};
use crate::{Array, Buffer, ErrorKind, Result, Scalar, Type};

/// Points that are converted together.
const POINTS: usize = 1024;

impl Batch<'_> {
    /// Adds the results of the rows that have just run.
    pub fn deliver(&mut self, outcome: &mut Outcome, take: &mut dyn FnMut(Points)) -> Result<()> {
        let plan = &self.program.plan;
        match plan.condition {
            Some(id) => outcome.selected.extend(truths(&self.columns[id]).iter().map(|&truth| truth == 1)),
            None => outcome.selected.resize(self.rows.end, true),
        }
        for (layout, all) in plan.layouts.iter().zip(&mut outcome.values) {
            let (Array::Option { index, items }, Array::Option { index: more, items: new }) =
                (all, self.array(layout)?)
            else {
                unreachable!("a value is an option")
            };
            index.extend(more.iter().map(|&at| if at < 0 { at } else { at + items.len() as i64 }));
            items.extend_from(&new, 0..new.len());
        }
        let mut buffers = std::mem::take(&mut self.buffers);
        plan.fills
            .iter()
            .enumerate()
            .for_each(|(fill, columns)| self.points(fill, columns, &mut buffers, take));
        self.buffers = buffers;
        Ok(())
    }

    fn array(&self, layout: &Layout) -> Result<Array> {
        let whole = |id: &usize| match &self.columns[*id] {
            column if column.statuses.iter().flat_map(|it| it.iter()).all(|&status| status == GOOD) => {
                Ok(column)
            }
            _ => Err(ErrorKind::Invalid.because("a part of a value is missing; wrap it in default(…)")),
        };
        Ok(match layout {
            Layout::Leaf(id, ty) => leaves(whole(id)?, ty)?,
            Layout::List(offsets, items) => Array::List {
                offsets: whole(offsets)?.values::<u32>().iter().map(|&offset| offset.into()).collect(),
                items: self.array(items)?.into(),
            },
            Layout::Record(shape, members) => Array::Record {
                len: whole(shape)?.len,
                fields: members.iter().map(|member| self.array(member)).collect::<Result<_>>()?,
            },
            Layout::Copy(place, positions) => {
                let (array, range) = contents(&self.columns[*place]);
                let runs = whole(positions)?.values::<u32>().chunk_by(|a, b| a + 1 == *b);
                let runs =
                    runs.map(|run| range.start + run[0] as usize..range.start + run[0] as usize + run.len());
                array.take(&Vec::from_iter(runs))
            }
            Layout::Option(shape, items) => {
                let shape = &self.columns[*shape];
                let mut places = 0..;
                let place = |row| if shape.status(row) == GOOD { places.next() } else { None }.unwrap_or(-1);
                Array::Option { index: (0..shape.len).map(place).collect(), items: self.array(items)?.into() }
            }
        })
    }

    fn points(
        &self,
        fill: usize,
        ids: &PointColumns,
        buffers: &mut Vec<Vec<f64>>,
        take: &mut dyn FnMut(Points),
    ) {
        let columns = Vec::from_iter(
            ids.axes.iter().chain(&ids.weight).map(|&(id, scalar)| (&self.columns[id], scalar)),
        );
        let (count, axes) = (self.columns[ids.rows].len, ids.axes.len());
        buffers.resize(columns.len().max(1), Vec::new());
        for from in (0..count).step_by(POINTS) {
            let rows = from..count.min(from + POINTS);
            buffers.iter_mut().for_each(|buffer| buffer.resize(rows.len(), 1.0));
            if columns.is_empty() {
                buffers[0].fill(1.0);
            }
            for (at, (&(column, scalar), buffer)) in columns.iter().zip(&mut *buffers).enumerate() {
                let (from, own) =
                    if column.len == count { (from, &mut buffer[..]) } else { (0, &mut buffer[..1]) };
                match scalar {
                    Scalar::F32 if at < axes => map_into(own, &column.values()[from..], greatest_rounding_to),
                    _ => to_floats(scalar, column, from, own),
                }
                if column.len != count {
                    let constant = buffer[0];
                    buffer.fill(constant);
                }
                if at == axes && column.statuses.is_some() {
                    let missing =
                        buffer.iter_mut().zip(rows.clone()).filter(|(_, row)| column.status(*row) != GOOD);
                    missing.for_each(|(weight, _)| *weight = f64::NAN);
                }
            }
            if columns[..axes].iter().any(|(column, _)| column.statuses.is_some()) {
                let is_there =
                    |row: &usize| columns[..axes].iter().all(|(column, _)| column.status(*row) == GOOD);
                let kept = super::logic::index_of(&Vec::from_iter(rows.map(|row| u8::from(is_there(&row)))));
                buffers.iter_mut().for_each(|all| *all = kept.iter().map(|&row| all[row as usize]).collect());
            }
            let slices = Vec::from_iter(buffers.iter().map(Vec::as_slice));
            take(Points { fill, axes: &slices[..axes], weights: slices.get(axes).copied() });
        }
    }
}

#[inline(always)]
fn greatest_rounding_to(single: f32) -> f64 {
    const NEARLY_HALF_A_STEP: i64 = (1 << (f64::MANTISSA_DIGITS - f32::MANTISSA_DIGITS - 1)) - 1;
    let exact = f64::from(single);
    let step = if exact < 0.0 { -NEARLY_HALF_A_STEP } else { NEARLY_HALF_A_STEP };
    if exact != 0.0 && exact.is_finite() {
        f64::from_bits(exact.to_bits().wrapping_add_signed(step))
    } else {
        exact
    }
}

fn leaves(column: &Column, ty: &Type) -> Result<Array> {
    Ok(match (ty, Array::new(ty)) {
        (Type::I128 | Type::U128, _) => {
            let halves = Buffer::from(bytemuck::cast_slice::<_, u64>(&column.wide_ints()));
            Array::Fixed { len: column.len, size: 2, items: Array::Scalars(Scalar::U64, halves).into() }
        }
        (Type::Scalar(Scalar::I64), _) if column.narrow_ints().is_none() => {
            let narrow =
                column.wide_ints().iter().map(|&value| i64::try_from(value)).collect::<Result<Buffer, _>>();
            let too_wide =
                |_| ErrorKind::Unsupported.because("a computed integer is kept only if it fits an i64");
            Array::Scalars(Scalar::I64, narrow.map_err(too_wide)?)
        }
        (_, Array::Scalars(scalar, _)) => Array::Scalars(scalar, column.bytes().into()),
        _ => unreachable!("{ty} is not a leaf"),
    })
}
