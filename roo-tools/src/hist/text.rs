//! A histogram for the terminal: a line for each bin, or a heat map.

use super::figure::{Cell, Figure, number};

/// Characters in the longest bar.
const LONGEST: f64 = 50.0;

/// The end of a bar, in eighths of a character.
const EIGHTHS: [&str; 8] = ["", "▏", "▎", "▍", "▌", "▋", "▊", "▉"];

/// The most columns and lines of a heat map.
const MAP: [usize; 2] = [60, 30];

const SHADES: [char; 5] = ['·', '░', '▒', '▓', '█'];

pub fn draw(figure: &Figure) -> String {
    let lines = match figure.scales.len() {
        0 => Vec::from_iter(
            figure.slots().iter().map(|it| format!("{} ± {}", number(it.sum), number(it.error))),
        ),
        1 => bars(figure),
        _ => heat_map(figure),
    };
    let title =
        format!("{} in {}{}", figure.subject, figure.source, if figure.log { " (logarithmic)" } else { "" });
    [title]
        .into_iter()
        .chain(lines)
        .chain([figure.summary()])
        .map(|line| line.trim_end().to_owned() + "\n")
        .collect()
}

fn bars(figure: &Figure) -> Vec<String> {
    let cells = figure.cells();
    let (amounts, bars) = match figure.histogram.is_weighted() {
        true => (weights(&cells), error_bars(&cells, figure.log)),
        false => (aligned(cells.iter().map(|cell| number(cell.sum))), plain_bars(&cells, figure.log)),
    };
    let lines = figure.scales[0].bin_labels(1).into_iter().zip(amounts).zip(bars);
    lines.map(|((label, amount), bar)| format!("{label}  {amount} {bar}")).collect()
}

fn aligned(texts: impl Iterator<Item = String> + Clone) -> Vec<String> {
    let width = texts.clone().map(|text| text.len()).max().unwrap_or(0);
    texts.map(|text| format!("{text:>width$}")).collect()
}

/// Each sum and its error, with the decimals that give the smallest error two digits.
fn weights(cells: &[Cell]) -> Vec<String> {
    let finest =
        cells.iter().map(|cell| cell.error).filter(|&error| error > 0.0).reduce(f64::min).unwrap_or(1.0);
    let largest = cells.iter().map(|cell| cell.sum.abs().max(cell.error)).fold(0.0, f64::max);
    let decimals = (1.0 - finest.log10().floor()).max(0.0) as usize;
    let text = |value: f64| {
        if decimals > 6 || largest > 1e12 { format!("{value:.3e}") } else { format!("{value:.decimals$}") }
    };
    let (sums, errors) =
        (aligned(cells.iter().map(|it| text(it.sum))), aligned(cells.iter().map(|it| text(it.error))));
    sums.iter().zip(errors).map(|(sum, error)| format!("{sum} ± {error}")).collect()
}

fn plain_bars(cells: &[Cell], log: bool) -> Vec<String> {
    let scale = |count: f64| if log { count.ln_1p() } else { count };
    let tallest = scale(cells.iter().map(|cell| cell.sum).fold(1.0, f64::max));
    let bar = |cell: &Cell| {
        let eighths = (scale(cell.sum) / tallest * LONGEST * 8.0).ceil() as usize;
        "█".repeat(eighths / 8) + EIGHTHS[eighths % 8]
    };
    cells.iter().map(bar).collect()
}

/// A bar from zero, which ends in `├──●──┤` where the error is wide enough to show.
fn error_bars(cells: &[Cell], log: bool) -> Vec<String> {
    let finite = || cells.iter().filter(|cell| (cell.sum + cell.error).is_finite());
    let unit = finite().map(|cell| cell.sum.abs()).filter(|&sum| sum > 0.0).reduce(f64::min).unwrap_or(1.0);
    let scale = |value: f64| if log { (value.abs() / unit).ln_1p().copysign(value) } else { value };
    let least = scale(finite().map(|cell| cell.sum - cell.error).fold(0.0, f64::min));
    let most = scale(finite().map(|cell| cell.sum + cell.error).fold(0.0, f64::max));
    let column =
        |value: f64| ((scale(value) - least) / (most - least) * LONGEST).round().clamp(0.0, LONGEST) as usize;
    let bar = |cell: &Cell| {
        let [zero, low, middle, high] =
            [0.0, cell.sum - cell.error, cell.sum, cell.sum + cell.error].map(column);
        let mark = |at: usize| match at {
            _ if at == middle => '●',
            _ if at == low => '├',
            _ if at == high => '┤',
            _ if (low..high).contains(&at) => '─',
            _ if (zero.min(middle)..=zero.max(middle)).contains(&at) => '█',
            _ => ' ',
        };
        (0..=high.max(zero)).filter(|_| cell.sum != 0.0 || cell.error != 0.0).map(mark).collect()
    };
    cells.iter().map(bar).collect()
}

fn heat_map(figure: &Figure) -> Vec<String> {
    let (grid, x, y) = (figure.grid(MAP), &figure.scales[0], &figure.scales[1]);
    let (least, most) = grid.range(figure.log);
    // The greatest sum that each shade stands for.
    let limits = [1.0, 2.0, 3.0, 4.0, 5.0].map(|step: f64| step / SHADES.len() as f64);
    let limits =
        limits.map(|share| if figure.log { least * (most / least).powf(share) } else { most * share });
    let shade = |&sum: &f64| match sum {
        0.0 => ' ',
        ..0.0 => '-',
        _ => SHADES[limits[..SHADES.len() - 1].partition_point(|&limit| limit < sum)],
    };
    let repeat = (MAP[0] / grid.sums[0].len()).min(6);
    let (labels, width) = (y.bin_labels(grid.joined[1]), repeat * grid.sums[0].len());
    let margin = " ".repeat(labels[0].chars().count());

    let mut lines = vec![y.title.clone()];
    for (label, row) in labels.iter().zip(&grid.sums).rev() {
        let shades = row.iter().flat_map(|sum| std::iter::repeat_n(shade(sum), repeat));
        lines.push(format!("{label} │{}", String::from_iter(shades)));
    }
    lines.push(format!("{margin} └{}", "─".repeat(width)));
    let mut ticks = String::new();
    for (bin, label) in x.labels.iter().take(x.count() + usize::from(!x.is_centred())).enumerate() {
        let (column, used) = (bin / grid.joined[0] * repeat, ticks.chars().count());
        if bin % grid.joined[0] == 0
            && (bin == 0 || column > used && (x.is_centred() || column % 10 < repeat))
        {
            ticks += &format!("{}{label}", " ".repeat(column - used));
        }
    }
    lines.extend([format!("{margin}  {ticks}"), format!("{margin}  {:^width$}", x.title)]);
    let mut legend = Vec::from_iter(
        SHADES.iter().zip(limits).map(|(shade, limit)| format!("{shade} ≤ {}", number(limit))),
    );
    legend.extend(grid.sums.iter().flatten().any(|&sum| sum < 0.0).then(|| "- negative".to_owned()));
    lines.push(legend.join("  ") + &grid.note());
    lines
}
