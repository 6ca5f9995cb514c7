//! `roo hist`.

mod figure;
mod svg;
mod text;

use std::io::Write;
use std::ops::Range;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use hdf5_back::{Overwritten, PartialFile};
use roo_arrays::{Bins, Histogram};
use roo_store::{Binning, DataSet, Hist, HistAxis, NewEventFile, Options, Reading, Records};

use crate::reading::{DataOptions, EventOptions};
use crate::tables::Tables;
use figure::Figure;

const USAGE: &str = "roo hist [OPTIONS] IN... STREAM EXPR\n       roo hist [OPTIONS] IN... --result NAME";

const EXAMPLES: &str = "\
Examples:
  roo hist run1-aod.h5 AOD tracks.px --log
  roo hist nano*.root Events 'Jet.pt[abs(Jet.eta) < 1]' --weight genWeight --range 15:115 -o pt.svg
  roo hist nano.root Events 'mass(Muon[0], Muon[1])' --where 'nMuon >= 2' --edges 60,80,90,100,120 --json
  roo hist nano.root Events Jet.eta --y Jet.phi
  roo hist results*.h5 --result KShortMass.mass";

/// The options that say how to fill a histogram.
const FILLING: [&str; 10] =
    ["condition", "defines", "lumis", "entries", "weight", "bins", "range", "edges", "y", "pair"];

/// Draws a histogram of an expression, or one that a job has stored
#[derive(clap::Args)]
#[command(override_usage = USAGE, after_help = EXAMPLES)]
pub struct Arguments {
    /// The files; then a stream, or a table of a Cyclus file; then an expression, of which every item counts
    #[arg(value_name = "IN... STREAM EXPR", required = true)]
    words: Vec<PathBuf>,
    /// Show this stored histogram, summed over the files; `roo ls` lists them
    #[arg(long, value_name = "NAME", conflicts_with_all = FILLING)]
    result: Option<String>,
    #[command(flatten)]
    events: EventOptions,
    /// The weight of each event, or of each item
    #[arg(long, value_name = "EXPR", allow_hyphen_values = true)]
    weight: Option<String>,
    /// The number of bins; whole numbers may get fewer [default: up to 50]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=10_000))]
    bins: Option<u16>,
    /// Bins from A up to, but without, B [default: all but far outliers]
    #[arg(long, value_name = "A:B", value_parser = parse_range, allow_hyphen_values = true)]
    range: Option<Range<f64>>,
    /// Bins between these edges
    #[arg(long, value_name = "A,B,…", value_delimiter = ',', allow_hyphen_values = true)]
    #[arg(value_parser = parse_edge, conflicts_with_all = ["bins", "range"])]
    edges: Vec<f64>,
    /// The expression for a second axis
    #[arg(long, value_name = "EXPR", allow_hyphen_values = true)]
    y: Option<String>,
    /// As --bins, for the second axis
    #[arg(long, value_name = "N", requires = "y", value_parser = clap::value_parser!(u16).range(1..=10_000))]
    y_bins: Option<u16>,
    /// As --range, for the second axis
    #[arg(long, value_name = "A:B", requires = "y", value_parser = parse_range, allow_hyphen_values = true)]
    y_range: Option<Range<f64>>,
    /// As --edges, for the second axis
    #[arg(long, value_name = "A,B,…", requires = "y", value_delimiter = ',', allow_hyphen_values = true)]
    #[arg(value_parser = parse_edge, conflicts_with_all = ["y_bins", "y_range"])]
    y_edges: Vec<f64>,
    /// Draw on a logarithmic scale
    #[arg(long)]
    log: bool,
    /// Print it in UHI's JSON schema, which Python's `hist` loads
    #[arg(long)]
    json: bool,
    /// Write it to a plot (.svg), as JSON (.json), as a stored histogram (.h5), or as a TH1D or TH2D (.root)
    #[arg(long, short, value_name = "OUT")]
    output: Option<PathBuf>,
    /// Its name in OUT [default: that of --result, or hist]
    #[arg(long, value_name = "NAME", requires = "output")]
    name: Option<String>,
    /// Replace OUT if it exists
    #[arg(long)]
    force: bool,
    #[command(flatten)]
    data: DataOptions,
}

fn parse_range(text: &str) -> Result<Range<f64>> {
    let (start, end) = text.split_once(':').context("expected A:B, such as -2.5:2.5")?;
    let range = parse_edge(start)?..parse_edge(end)?;
    ensure!(
        range.start < range.end && (range.end - range.start).is_finite(),
        "A and B must be finite, and A below B"
    );
    Ok(range)
}

fn parse_edge(text: &str) -> Result<f64> {
    Ok(text.trim().parse()?)
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let (inputs, asked) = match (&arguments.result, &arguments.words[..]) {
        (Some(_), inputs) => (inputs, None),
        (None, [inputs @ .., stream, expr]) if !inputs.is_empty() => {
            (inputs, Some((stream.to_string_lossy(), expr.to_string_lossy())))
        }
        _ => clap::Error::raw(
            clap::error::ErrorKind::TooFewValues,
            format!("too few arguments\n\nUsage: {USAGE}\n"),
        )
        .exit(),
    };
    let reading = arguments.data.reading();
    let output =
        arguments.output.as_ref().map(|path| Destination::new(path, inputs, arguments.force, &reading));
    let output = output.transpose()?;
    let mut figure = match asked {
        Some((stream, expr)) => arguments.fill(inputs, &stream, &expr, reading)?,
        None => {
            let name = arguments.result.as_deref().unwrap_or_default();
            let histogram =
                roo_store::totals(inputs, &reading)?.result(name).with_context(|| describe(inputs))?;
            Figure::stored(histogram, name, describe(inputs))
        }
    };
    figure.log = arguments.log;

    if arguments.json {
        writeln!(std::io::stdout(), "{}", figure.histogram.to_uhi()?)?;
    } else if output.is_none() {
        std::io::stdout().write_all(text::draw(&figure).as_bytes())?;
    }
    let name = arguments.name.as_deref().or(arguments.result.as_deref()).unwrap_or("hist");
    output.map_or(Ok(()), |output| output.write(name, figure))
}

impl Arguments {
    fn fill(&self, inputs: &[PathBuf], stream: &str, expr: &str, reading: Reading) -> Result<Figure> {
        let axis = |expr: &str, count: Option<u16>, range: &Option<Range<f64>>, edges: &[f64]| HistAxis {
            expr: expr.into(),
            binning: match edges {
                [] => Binning::Chosen { count: count.map(Into::into), range: range.clone() },
                _ => Binning::Given(Bins::Variable(edges.into())),
            },
        };
        let mut axes = vec![axis(expr, self.bins, &self.range, &self.edges)];
        axes.extend(self.y.as_ref().map(|y| axis(y, self.y_bins, &self.y_range, &self.y_edges)));
        let (hists, selection) = ([Hist { axes, weight: self.weight.clone() }], self.events.selection());

        let data = match Tables::open(&inputs[0], Some(stream), &reading.options)? {
            Some(_) => DataSet::of_table(inputs, stream, &reading)?,
            None => DataSet::open(inputs, &Reading { leading: Some(stream.into()), ..reading })?,
        };
        let mut filled = roo_store::hist(&data, &selection, &hists)?;
        let weight = self.weight.as_ref().map(|weight| format!(", weighted by {weight}")).unwrap_or_default();
        let condition =
            selection.condition.map(|condition| format!(" where {condition}")).unwrap_or_default();
        Ok(Figure::filled(filled.remove(0), format!("{}, {stream}{condition}{weight}", describe(inputs))))
    }
}

fn describe(inputs: &[PathBuf]) -> String {
    match inputs.len() {
        1 => inputs[0].display().to_string(),
        all => format!("{} and {} more", inputs[0].display(), all - 1),
    }
}

/// The file of `-o`. It is begun before the events are read, so that it cannot be refused after them.
enum Destination {
    Svg(PartialFile),
    Json(PartialFile),
    Root(PartialFile),
    Results(Box<NewEventFile>),
}

impl Destination {
    fn new(path: &Path, inputs: &[PathBuf], replace: bool, reading: &Reading) -> Result<Self> {
        let overwritten = Overwritten::by([path]);
        inputs.iter().try_for_each(|input| overwritten.check_input(input))?;
        Ok(match path.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
            Some("svg") => Self::Svg(PartialFile::create(path, replace)?),
            Some("json") => Self::Json(PartialFile::create(path, replace)?),
            Some("root") => Self::Root(PartialFile::create(path, replace)?),
            Some("h5") => Self::Results(
                NewEventFile::create(path, &Options { replace, ..reading.options.clone() })?.into(),
            ),
            _ => bail!("{}: its name must end in .svg, .json, .h5 or .root", path.display()),
        })
    }

    fn write(self, name: &str, figure: Figure) -> Result<()> {
        let (file, bytes) = match self {
            Self::Svg(file) => (file, svg::draw(&figure)?),
            Self::Json(file) => (file, format!("{}\n", figure.histogram.to_uhi()?)),
            Self::Root(file) => {
                return Ok(roo_store::export_results(&results(name, figure.histogram), file)?);
            }
            Self::Results(file) => return Ok(file.seal(&results(name, figure.histogram))?.publish()?),
        };
        file.file().write_all(bytes.as_bytes()).with_context(|| file.path().display().to_string())?;
        Ok(file.seal()?.publish()?)
    }
}

fn results(name: &str, histogram: Histogram) -> Records {
    let mut records = Records::default();
    records.put_result(name, histogram);
    records
}
