//! A histogram as an SVG plot.

use anyhow::{Result, bail};
use plotters::coord::Shift;
use plotters::coord::ranged1d::{AsRangedCoord, ValueFormatter};
use plotters::prelude::*;

use super::figure::{Cell, Figure, Scale, number};

/// In pixels.
const SIZE: (u32, u32) = (800, 560);
const CHARACTER: u32 = 9;

/// Characters that fit along the x axis or in a line of the title, and labels that fit along the y axis.
const AXIS_CHARACTERS: usize = 66;
const TITLE_CHARACTERS: usize = 84;
const AXIS_LINES: usize = 12;

/// The most cells of a heat map, along each axis.
const MAP: [usize; 2] = [200, 200];

/// An axis is drawn in this many steps, so that ticks can fall exactly on our edges.
const STEPS: i32 = 1 << 24;

const BAR: RGBColor = RGBColor(0x3f, 0x76, 0xb5);
const LABELS: (&str, u32) = ("sans-serif", 16);
const TITLES: (&str, u32) = ("sans-serif", 19);

type Area<'a> = DrawingArea<SVGBackend<'a>, Shift>;

pub fn draw(figure: &Figure) -> Result<String> {
    let mut svg = String::new();
    let mut area = SVGBackend::with_string(&mut svg, SIZE).into_drawing_area();
    area.fill(&WHITE)?;
    area = area.margin(10, 0, 0, 0);
    let is_on_axes =
        figure.scales.iter().any(|scale| !scale.title.is_empty() && figure.subject.ends_with(&scale.title));
    let title =
        if is_on_axes { figure.source.clone() } else { format!("{} in {}", figure.subject, figure.source) };
    for line in Vec::from_iter(title.chars()).chunks(TITLE_CHARACTERS).take(4) {
        area = area.titled(&String::from_iter(line), TITLES)?;
    }
    area = area.titled(&figure.summary(), ("sans-serif", 15))?;
    match figure.scales.len() {
        0 => bail!("{} is one number, which has no plot", figure.subject),
        1 => bars(&area, figure)?,
        _ => heat_map(&area, figure)?,
    }
    area.present()?;
    drop(area);
    Ok(svg)
}

fn bars(area: &Area, figure: &Figure) -> Result<()> {
    let is_weighted = figure.histogram.is_weighted();
    let mut cells = figure.cells();
    if !cells.iter().all(|cell| (cell.sum.abs() + cell.error) < 1e300) {
        bail!("a sum of weights is too large to plot");
    }
    cells.iter_mut().filter(|_| !is_weighted).for_each(|cell| cell.error = 0.0);
    let most = cells.iter().map(|cell| cell.sum + cell.error).fold(0.0, f64::max);
    let least = cells.iter().map(|cell| cell.sum - cell.error).fold(0.0, f64::min);
    let smallest = cells.iter().map(|cell| cell.sum).filter(|&sum| sum > 0.0).reduce(f64::min).unwrap_or(1.0);
    match (figure.log, is_weighted) {
        (true, _) => {
            let base = if is_weighted { (smallest / 2.0).max(most * 1e-15) } else { 0.5 };
            bars_on(area, figure, &cells, (base..(2.0 * most).max(40.0 * base)).log_scale(), base)
        }
        (false, true) if least < most => bars_on(area, figure, &cells, 1.05 * least..1.05 * most, 0.0),
        (false, _) => bars_on(area, figure, &cells, 0.0..(1.05 * most).max(5.0), 0.0),
    }
}

/// The bars rise from `base`.
fn bars_on<Y>(area: &Area, figure: &Figure, cells: &[Cell], heights: Y, base: f64) -> Result<()>
where
    Y: AsRangedCoord<Value = f64, CoordDescType: ValueFormatter<f64>>,
{
    let (x, is_weighted) = (Ruler::across(&figure.scales[0]), figure.histogram.is_weighted());
    let digits = cells.iter().map(|cell| number(cell.sum).len()).max().unwrap_or(1) as u32;
    let mut chart = ChartBuilder::on(area)
        .margin(10)
        .margin_right(45)
        .x_label_area_size(50)
        .y_label_area_size(50 + CHARACTER * digits)
        .build_cartesian_2d((0..STEPS).with_key_points(x.positions()), heights)?;
    chart
        .configure_mesh()
        .disable_x_mesh()
        .max_light_lines(0)
        .bold_line_style(BLACK.mix(0.1))
        .y_labels(8)
        .label_style(LABELS)
        .axis_desc_style(TITLES)
        .x_label_formatter(&|&at| x.label(at))
        .y_label_formatter(&|&height| match is_weighted {
            true => number(height),
            false if (height - height.round()).abs() < 0.01 => format!("{height:.0}"),
            false => String::new(),
        })
        .x_desc(shortened(&x.scale.title, TITLE_CHARACTERS - 14))
        .y_desc(if is_weighted { "weight per bin" } else { "values per bin" })
        .draw()?;
    let shown = |height: f64| if figure.log { height.max(base) } else { height };
    let filled = cells.iter().enumerate().filter(|(_, cell)| cell.sum != 0.0 || cell.error != 0.0);
    // The outline keeps a bar in sight that is thinner or lower than a pixel.
    for style in [BAR.mix(0.55).filled(), BAR.stroke_width(1)] {
        let bar = |(bin, cell): (usize, &Cell)| {
            Rectangle::new([(x.edge(bin), base), (x.edge(bin + 1), shown(cell.sum))], style)
        };
        chart.draw_series(filled.clone().map(bar))?;
    }
    let error_bar = |(bin, cell): (usize, &Cell)| {
        let ends = [cell.sum - cell.error, cell.sum + cell.error].map(|end| (x.middle(bin), shown(end)));
        PathElement::new(ends, BLACK.stroke_width(if cells.len() > 100 { 1 } else { 2 }))
    };
    chart.draw_series(filled.filter(|_| is_weighted).map(error_bar))?;
    Ok(())
}

fn heat_map(area: &Area, figure: &Figure) -> Result<()> {
    let (grid, x, y) = (figure.grid(MAP), Ruler::across(&figure.scales[0]), Ruler::up(&figure.scales[1]));
    let (least, most) = grid.range(figure.log);
    let share = |sum: f64| {
        if figure.log { (sum / least).ln() / (most / least).ln() } else { (sum - least) / (most - least) }
    };
    let colour = |share: f64| ViridisRGB::get_color(share.clamp(0.0, 1.0)).filled();
    let (map, key) = area.split_horizontally(SIZE.0 - 135);

    let characters = y.ticks.iter().map(|(_, label)| label.chars().count()).max().unwrap_or(0) as u32;
    let mut chart = ChartBuilder::on(&map)
        .margin(10)
        .margin_right(20)
        .x_label_area_size(50)
        .y_label_area_size(45 + CHARACTER * characters)
        .build_cartesian_2d(
            (0..STEPS).with_key_points(x.positions()),
            (0..STEPS).with_key_points(y.positions()),
        )?;
    let cells = grid
        .sums
        .iter()
        .enumerate()
        .flat_map(|(row, sums)| sums.iter().enumerate().map(move |it| (it.0, row, *it.1)));
    let corner = |column: usize, row: usize| (x.edge(column * grid.joined[0]), y.edge(row * grid.joined[1]));
    let shown = cells.filter(|&(.., sum)| sum != 0.0 && share(sum).is_finite());
    let cell = |(column, row, sum)| {
        Rectangle::new([corner(column, row), corner(column + 1, row + 1)], colour(share(sum)))
    };
    chart.draw_series(shown.map(cell))?;
    chart
        .configure_mesh()
        .disable_mesh()
        .label_style(LABELS)
        .axis_desc_style(TITLES)
        .x_label_formatter(&|&at| x.label(at))
        .y_label_formatter(&|&at| y.label(at))
        .x_desc(shortened(&x.scale.title, 56))
        .y_desc(shortened(&y.scale.title, 44))
        .draw()?;

    const SHADES: u32 = 64;
    let (low, high) = if figure.log { (least.log10(), most.log10()) } else { (least, most) };
    let mut chart = ChartBuilder::on(&key)
        .margin_top(10)
        .margin_bottom(60)
        .margin_right(10)
        .right_y_label_area_size(102)
        .build_cartesian_2d(0..1, low..high)?;
    let height = |step: u32| low + (high - low) * f64::from(step) / f64::from(SHADES);
    let shade = |step| {
        Rectangle::new(
            [(0, height(step)), (1, height(step + 1))],
            colour(f64::from(step) / f64::from(SHADES - 1)),
        )
    };
    chart.draw_series((0..SHADES).map(shade))?;
    chart
        .configure_mesh()
        .disable_mesh()
        .y_labels(if figure.log { 2 + 2 * (high - low) as usize } else { 8 })
        .label_style(LABELS)
        .axis_desc_style(TITLES)
        .y_label_formatter(&|&at| match figure.log {
            true if (at - at.round()).abs() < 0.01 => number(10f64.powi(at.round() as i32)),
            true => String::new(),
            false => number(at),
        })
        .y_desc(format!(
            "{}{}",
            if figure.histogram.is_weighted() { "weight" } else { "values" },
            grid.note()
        ))
        .draw()?;
    Ok(())
}

fn shortened(text: &str, characters: usize) -> String {
    if text.chars().count() <= characters {
        text.into()
    } else {
        text.chars().take(characters - 1).chain(['…']).collect()
    }
}

/// Places the bins of a scale along an axis of the plot, with the labels that have room.
struct Ruler<'a> {
    scale: &'a Scale,
    ticks: Vec<(i32, String)>,
}

impl<'a> Ruler<'a> {
    fn across(scale: &'a Scale) -> Self {
        let longest = scale.labels.iter().map(|label| label.chars().count()).max().unwrap_or(0);
        match AXIS_CHARACTERS / scale.count() {
            // A name is better cut short than left out.
            room @ 4.. if scale.labels.len() == scale.count() => Self::new(scale, scale.count(), room + 2),
            _ => Self::new(scale, (AXIS_CHARACTERS / (longest + 3)).max(1), AXIS_CHARACTERS),
        }
    }

    fn up(scale: &'a Scale) -> Self {
        Self::new(scale, AXIS_LINES, 24)
    }

    /// With room for so many labels of so many characters.
    fn new(scale: &'a Scale, room: usize, characters: usize) -> Self {
        let mut ruler = Self { scale, ticks: Vec::new() };
        let is_centred = scale.is_centred();
        let labels = &scale.labels[..scale.count() + usize::from(!is_centred)];
        let is_even =
            (0..scale.count()).all(|bin| (ruler.edge(bin + 1) - ruler.edge(bin) - ruler.edge(1)).abs() < 4);
        for at in if is_even { round_edges(labels, room) } else { (0..labels.len()).step_by(1) } {
            let position = if is_centred { ruler.middle(at) } else { ruler.edge(at) };
            if is_even
                || ruler.ticks.last().is_none_or(|(last, _)| position - last > STEPS / 4 / room as i32 * 3)
            {
                ruler.ticks.push((position, shortened(&labels[at], characters)));
            }
        }
        ruler
    }

    fn edge(&self, at: usize) -> i32 {
        // Halves keep the widest ranges finite.
        let half = |at: usize| self.scale.edges[at.min(self.scale.count())] / 2.0;
        ((half(at) - half(0)) / (half(usize::MAX) - half(0)) * f64::from(STEPS)).round() as i32
    }

    fn middle(&self, bin: usize) -> i32 {
        self.edge(bin).midpoint(self.edge(bin + 1))
    }

    fn positions(&self) -> Vec<i32> {
        self.ticks.iter().map(|(position, _)| *position).collect()
    }

    fn label(&self, position: i32) -> String {
        self.ticks.iter().find(|(at, _)| *at == position).map_or_else(String::new, |(_, label)| label.clone())
    }
}

/// Every so many of the edges: as many as there is `room` for, and the roundest such.
fn round_edges(labels: &[String], room: usize) -> std::iter::StepBy<std::ops::Range<usize>> {
    let steps = (0..8).flat_map(|power| [1, 2, 5].map(|digit| digit * 10usize.pow(power)));
    let step = steps.into_iter().find(|step| labels.len().div_ceil(*step) <= room).unwrap_or(labels.len());
    let zeros = |edge: &usize| {
        let digits = labels[*edge].split('e').next().unwrap_or("").replace('.', "");
        digits.bytes().rev().position(|digit| digit != b'0').unwrap_or(usize::MAX)
    };
    let roundest = (0..labels.len()).max_by_key(zeros).unwrap_or(0);
    (roundest % step..labels.len()).step_by(step)
}
