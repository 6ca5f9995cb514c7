//! `roo ls`.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::io::Write;
use std::path::PathBuf;

use anyhow::Result;
use hdf5_back::{Layout, Options, Pool, Series};
use indicatif::DecimalBytes;
use roo_store::EventFile;
use roo_store::{Birth, Branch, JobRecord, Omissions, Records, Shard, Stream};
use roo_utils::Rounded;
use serde::Serialize;

use crate::tables::Tables;

/// Lists streams, branches, classes, sizes and history, or the tables of a Cyclus file
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  roo ls run1-aod.h5\n  roo ls run1-aod.h5 --json | jq '.history[-1].script'"
)]
pub struct Arguments {
    /// The file
    file: PathBuf,
    /// Print everything as one JSON object, with the whole history
    #[arg(long)]
    json: bool,
}

/// Births, jobs and characters of a type that the plain listing shows.
const SHOWN_BIRTHS: usize = 5;
const SHOWN_JOBS: usize = 10;
const SHOWN_TYPE: usize = 160;

#[derive(Serialize)]
struct Listing {
    file: String,
    /// A ROOT file has none.
    format: Option<u32>,
    bytes: u64,
    streams: Vec<StreamListing>,
    run_records: Vec<String>,
    results: Vec<String>,
    shards: Vec<Shard>,
    /// What a ROOT file has beside all this.
    omissions: Vec<String>,
    history: Vec<JobRecord>,
}

#[derive(Serialize)]
struct StreamListing {
    name: String,
    entries: u64,
    bytes: u64,
    sync: Vec<String>,
    runs: Vec<u64>,
    births: Vec<BirthListing>,
    branches: Vec<BranchListing>,
}

#[derive(Serialize)]
struct BirthListing {
    id: String,
    place: String,
    events: u64,
}

#[derive(Serialize)]
struct BranchListing {
    name: String,
    class: Option<String>,
    version: Option<u32>,
    #[serde(rename = "type")]
    ty: String,
    split: bool,
    entries: u64,
    present: u64,
    /// The bits of mantissa that each rounded field keeps.
    bits: Rounded,
    bytes: u64,
    refers_to: Vec<String>,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let options = Options { pool: Pool::new(1), compression: Default::default(), replace: false };
    if let Some(tables) = Tables::open(&arguments.file, None, &options)? {
        return tables.list(arguments.json);
    }
    let file = EventFile::open(&arguments.file, &options)?;
    let mut totals = Records::default();
    totals.add_totals(&file)?;
    let listing = Listing {
        file: arguments.file.display().to_string(),
        format: file.file().and_then(|file| file.format()),
        bytes: arguments.file.metadata()?.len(),
        streams: file.streams()?.iter().map(list_stream).collect::<Result<_>>()?,
        run_records: file.run_record_names().to_vec(),
        results: totals.result_names(),
        shards: file.shards().to_vec(),
        omissions: file
            .omissions()?
            .lines(if arguments.json { usize::MAX } else { Omissions::USUALLY_SHOWN })
            .collect(),
        history: file.history()?,
    };
    let mut out = std::io::BufWriter::new(std::io::stdout().lock());
    if arguments.json {
        writeln!(out, "{}", serde_json::to_string(&listing)?)?;
    } else {
        print(&listing, &mut out)?;
    }
    Ok(out.flush()?)
}

fn sorted_once<T: Ord>(items: impl Iterator<Item = T>) -> Vec<T> {
    items.collect::<BTreeSet<_>>().into_iter().collect()
}

fn list_stream(stream: &Stream) -> Result<StreamListing> {
    let branches: Vec<_> = stream.branches()?.iter().map(list_branch).collect::<Result<_>>()?;
    Ok(StreamListing {
        name: stream.name().to_owned(),
        entries: stream.entries(),
        bytes: branches.iter().map(|branch| branch.bytes).sum(),
        sync: stream.sync_names().to_vec(),
        runs: runs(stream)?,
        births: stream.identities().births().iter().map(|birth| list_birth(stream, birth)).collect(),
        branches,
    })
}

fn runs(stream: &Stream) -> Result<Vec<u64>> {
    let (mut reader, mut runs, mut entry) = (stream.run_reader()?, BTreeSet::new(), 0);
    while entry < stream.entries() {
        let (entries, run) = reader.at(entry)?;
        runs.extend(run);
        entry = entries.end;
    }
    Ok(runs.into_iter().collect())
}

fn list_birth(stream: &Stream, birth: &Birth) -> BirthListing {
    BirthListing {
        id: birth.id().to_string(),
        place: birth.place().to_owned(),
        events: stream.identities().count(birth),
    }
}

/// A branch of a ROOT file that may have gaps must be read to count them.
fn present(branch: &Branch) -> Result<u64> {
    const STEP: u64 = 8192;
    if branch.series().is_some() || !branch.outline().optional {
        return Ok(branch.series().map_or(branch.entries(), Series::present));
    }
    let (mut reader, all) = (branch.reader(branch.ty())?, branch.entries());
    let count = |at: u64| Ok(reader.read(at..all.min(at + STEP))?.array.len() as u64);
    (0..all).step_by(STEP as usize).map(count).sum()
}

fn list_branch(branch: &Branch) -> Result<BranchListing> {
    Ok(BranchListing {
        name: branch.name().to_owned(),
        class: branch.class().map(|class| class.id.name.to_string()),
        version: branch.class().map(|class| class.id.version),
        ty: branch.ty().to_string(),
        split: branch.outline().layout == Layout::Columns,
        entries: branch.entries(),
        present: present(branch)?,
        bits: branch.class().map(|class| class.bits.clone()).unwrap_or_default(),
        bytes: branch.stored_bytes()?,
        refers_to: sorted_once(
            branch
                .spans()
                .iter()
                .flat_map(|span| span.targets.iter().flatten())
                .map(|target| target.name().to_owned()),
        ),
    })
}

fn print(listing: &Listing, out: &mut impl Write) -> Result<()> {
    writeln!(
        out,
        "{}: {}, {}",
        listing.file,
        DecimalBytes(listing.bytes),
        listing.format.map_or("ROOT".into(), |format| format!("format {format}"))
    )?;
    for stream in &listing.streams {
        let runs = match stream.runs[..] {
            [] => String::new(),
            [run] => format!(", run {run}"),
            [first, .., last] => format!(", {} runs from {first} to {last}", stream.runs.len()),
        };
        writeln!(
            out,
            "\nstream {}: {} entries{runs}, {}",
            stream.name,
            stream.entries,
            DecimalBytes(stream.bytes)
        )?;
        let births: Vec<_> = stream.births.iter().filter(|birth| birth.events > 0).collect();
        for BirthListing { id, place, events } in births.iter().take(SHOWN_BIRTHS) {
            writeln!(out, "  {events} born in {place} ({})", &id[id.len() - 8..])?;
        }
        if let Some(hidden @ 1..) = births.len().checked_sub(SHOWN_BIRTHS) {
            writeln!(out, "  and in {hidden} more places, which --json shows")?;
        }
        let width = stream.branches.iter().map(|branch| branch.name.chars().count()).max().unwrap_or(0);
        let mut largest_first: Vec<_> = stream.branches.iter().collect();
        largest_first.sort_by_key(|branch| Reverse(branch.bytes));
        for branch in largest_first {
            let (size, share) =
                (DecimalBytes(branch.bytes).to_string(), 100.0 * branch.bytes as f64 / listing.bytes as f64);
            writeln!(
                out,
                "  {:<width$} {size:>10} {share:>5.1}%  {}",
                branch.name,
                describe(stream, branch)
            )?;
        }
    }
    for (what, names) in [("run records", &listing.run_records), ("results", &listing.results)] {
        if !names.is_empty() {
            writeln!(out, "\n{what}: {}", names.join(", "))?;
        }
    }
    for shards in listing.shards.chunk_by(|one, next| (one.job, one.count) == (next.job, next.count)) {
        match shards {
            [only] => writeln!(out, "\nit holds {only} of a job")?,
            [first, ..] if first.part.is_some() => {
                writeln!(out, "\nit holds {} parts of a job", shards.len())?
            }
            _ => writeln!(out, "\nit holds {} of the {} shards of a job", shards.len(), shards[0].count)?,
        }
    }
    if !listing.omissions.is_empty() {
        writeln!(out, "\nleft out or changed:\n  {}", listing.omissions.join("\n  "))?;
    }
    if !listing.history.is_empty() {
        writeln!(out, "\nhistory:")?;
    }
    let hidden = listing.history.len().saturating_sub(SHOWN_JOBS);
    if hidden > 0 {
        writeln!(out, "  {hidden} earlier jobs, which --json shows")?;
    }
    for job in &listing.history[hidden..] {
        let started = humantime::format_rfc3339(
            std::time::UNIX_EPOCH + std::time::Duration::from_secs(job.started.min(u32::MAX.into())),
        );
        writeln!(out, "  {started}  {}", job.program.join(" "))?;
    }
    Ok(())
}

fn describe(stream: &StreamListing, branch: &BranchListing) -> String {
    let cut = branch.ty.char_indices().nth(SHOWN_TYPE).map(|(end, _)| format!("{}...", &branch.ty[..end]));
    let notes = [
        branch.class.as_ref().zip(branch.version).map(|(class, version)| format!("{class}_{version:03}")),
        stream.sync.contains(&branch.name).then(|| "sync".to_owned()),
        (!branch.split).then(|| "unsplit".to_owned()),
        (!branch.bits.is_empty()).then(|| {
            Vec::from_iter(branch.bits.iter().map(|(field, bits)| format!("{field} in {bits} bits")))
                .join(", ")
        }),
        (branch.present < branch.entries).then(|| format!("absent from {}", branch.entries - branch.present)),
        (!branch.refers_to.is_empty()).then(|| format!("refers to {}", branch.refers_to.join(" and "))),
        Some(cut.unwrap_or(branch.ty.clone())),
    ];
    notes.into_iter().flatten().collect::<Vec<_>>().join(", ")
}
