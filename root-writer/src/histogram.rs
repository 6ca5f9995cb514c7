//! `TH1D` and `TH2D`. Their members come in the order of the descriptions in `streamer_info`.

use std::io::{Seek, Write};

use roo_arrays::{Axis, Bins, Context, Histogram, Result};

use crate::RootWriter;
use crate::container::object::Object;

impl<W: Write + Seek> RootWriter<W> {
    /// Adds a `TH1D` or a `TH2D`, with its variances and its flow bins. `path` is any directories and its name,
    /// joined by `/`. A histogram without an axis gets one bin, from 0 to 1.
    ///
    /// ROOT's mean and standard deviation are those of the bins' centres.
    pub fn add_histogram(&mut self, path: &str, histogram: &Histogram) -> Result<()> {
        let (name, cells) = (path.rsplit('/').next().unwrap_or(path), Cells::of(histogram));
        let mut object = Object::default();
        let class = if histogram.axes().len() < 2 {
            object.class(3, |out| base(out, name, histogram, &cells).doubles(&cells.sums));
            "TH1D"
        } else {
            let moments = [cells.moment(|_, y| y), cells.moment(|_, y| y * y), cells.moment(|x, y| x * y)];
            let scale = 1.0;
            object.class(4, |out| {
                out.class(5, |out| {
                    moments.into_iter().fold(base(out, name, histogram, &cells).f64(scale), Object::f64)
                });
                out.doubles(&cells.sums)
            });
            "TH2D"
        };
        self.add_object(path, class, histogram.title(), object).at(|| format!("histogram {path}"))
    }
}

/// The slots of a histogram, in ROOT's order: x varies fastest.
struct Cells {
    sums: Vec<f64>,
    variances: Vec<f64>,
    /// The centres of the bins in x and in y. The flow bins have none.
    centres: [Vec<Option<f64>>; 2],
}

impl Cells {
    fn of(histogram: &Histogram) -> Self {
        let centres_of = |axis: &Axis| {
            let edges = axis.edges();
            let inner = edges.windows(2).map(|bin| Some(bin[0].midpoint(bin[1])));
            [None].into_iter().chain(inner).chain([None]).collect::<Vec<_>>()
        };
        let axes = histogram.axes();
        let x = centres_of(axes.first().unwrap_or(&no_axis()));
        let y = axes.get(1).map_or(vec![Some(0.0)], centres_of);
        let reorder = |slots: Vec<f64>| match slots[..] {
            [only] => vec![0.0, only, 0.0],
            _ => (0..slots.len()).map(|at| slots[at % x.len() * y.len() + at / x.len()]).collect(),
        };
        Self { sums: reorder(histogram.sums()), variances: reorder(histogram.variances()), centres: [x, y] }
    }

    /// The sum over the bins of their weight times `term` of their centre.
    fn moment(&self, term: impl Fn(f64, f64) -> f64) -> f64 {
        self.inner(&self.sums).map(|(sum, x, y)| sum * term(x, y)).sum()
    }

    /// Those of `values` that are of no flow bin, with their centres.
    fn inner(&self, values: &[f64]) -> impl Iterator<Item = (f64, f64, f64)> {
        let [xs, ys] = &self.centres;
        let centres = ys.iter().flat_map(move |y| xs.iter().map(move |x| x.zip(*y)));
        values.iter().zip(centres).filter_map(|(&value, centre)| centre.map(|(x, y)| (value, x, y)))
    }
}

fn no_axis() -> Axis {
    Axis::regular(1, 0.0, 1.0)
}

/// The base class `TH1`, with the looks that ROOT gives a new histogram.
fn base<'a>(out: &'a mut Object, name: &str, histogram: &Histogram, cells: &Cells) -> &'a mut Object {
    const UNSET: f64 = -1111.0;
    out.class(8, |out| {
        out.named(name, histogram.title());
        out.class(2, |line| line.u16(602).u16(1).u16(1));
        out.class(2, |fill| fill.u16(0).u16(1001));
        out.class(2, |marker| marker.u16(1).u16(1).f32(1.0));
        out.u32(cells.sums.len() as u32);
        for (at, name) in ["xaxis", "yaxis", "zaxis"].into_iter().enumerate() {
            axis(out, name, histogram.axes().get(at).unwrap_or(&no_axis()));
        }
        let (bar_offset, bar_width) = (0, 1000);
        out.u16(bar_offset).u16(bar_width).f64(histogram.entries() as f64);
        out.f64(cells.moment(|_, _| 1.0))
            .f64(cells.inner(&cells.variances).map(|(variance, ..)| variance).sum());
        out.f64(cells.moment(|x, _| x)).f64(cells.moment(|x, _| x * x));
        let (maximum, minimum, norm, contours) = (UNSET, UNSET, 0.0, &[]);
        out.f64(maximum).f64(minimum).f64(norm).doubles(contours).doubles(&cells.variances);
        // No option, no functions, and no buffer of entries.
        out.string("").list([(); 0], |list, ()| list).u32(0).u8(0);
        let (normal_errors, flow_as_set_globally) = (0, 2);
        out.u32(normal_errors).u32(flow_as_set_globally)
    })
}

fn axis(out: &mut Object, name: &str, axis: &Axis) {
    let (edges, count) = (axis.edges(), axis.count());
    out.class(10, |out| {
        out.named(name, &axis.title).class(4, |looks| {
            let (divisions, colour, font, size) = (510, 1, 42, 0.035);
            // With no offset, ROOT moves the title clear of the labels.
            let title_offset = if name == "yaxis" { 0.0 } else { 1.0 };
            looks.u32(divisions).u16(colour).u16(colour).u16(font).f32(0.005).f32(size).f32(0.03);
            looks.f32(title_offset).f32(size).u16(colour).u16(font)
        });
        out.u32(count as u32).f64(edges[0]).f64(edges[count]);
        out.doubles(if let Bins::Variable(_) = axis.bins { &edges } else { &[] });
        // No zoom, no flags, and no times.
        out.u32(0).u32(0).u16(0).u8(0).string("");
        match &axis.bins {
            Bins::Labelled(labels) => out.pointer("THashList", |list| {
                list.list(labels.iter().enumerate(), |list, (at, label)| {
                    let bin = at as u32 + 1;
                    list.pointer("TObjString", |text| {
                        text.class(1, |text| text.base_object(bin).string(label))
                    })
                })
            }),
            _ => out.null(),
        }
        .null()
    });
}
