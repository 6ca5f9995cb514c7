//! `roo verify`. Each file is checked on its own, and then each pair of streams that belong together.

mod finder;
mod references;
mod relations;
mod report;
mod steps;
mod values;

use std::path::{Path, PathBuf};

use hdf5_back::{Context, ErrorKind, File, Hdf5Back, Mode, Options, QueryableBackend, Result, Series};
use roo_modules::terminal::progress_bar;
use roo_store::EventFile;
use roo_store::{Branch, Records};

use crate::Threads;
use references::References;
use relations::Catalogue;
use report::Report;
use values::Text;

/// Checks every checksum, offset and reference, and whether streams are in step
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  roo verify run1-tag.h5 run1-aod.h5 run1-truth.h5\n  roo verify cyclus.h5\n\n\
                        Give the files of all streams together, so that references between them are checked."
)]
pub struct Arguments {
    /// Event files or Cyclus databases
    #[arg(value_name = "FILE", required = true)]
    files: Vec<PathBuf>,
    #[command(flatten)]
    threads: Threads,
}

pub fn run(Arguments { files, threads }: &Arguments) -> anyhow::Result<()> {
    let options = threads.options();
    let size = |path: &PathBuf| path.metadata().map_or(0, |file| file.len());
    let bar = progress_bar(files.iter().map(size).sum());
    let (mut report, mut catalogue) = (Report::new(bar.clone()), Catalogue::new(&options));
    let mut references = References::default();
    for path in files {
        bar.set_message(path.display().to_string());
        let end = bar.position() + size(path);
        let checked = check_file(path, &options, &mut catalogue, &mut references, &mut report);
        report.take(checked);
        bar.set_position(end);
    }

    let pairs = catalogue.pairs(&mut report);
    bar.set_message("streams and references");
    bar.set_length(pairs.len() as u64);
    bar.reset();
    for pair in bar.wrap_iter(pairs.into_iter()) {
        let checked = catalogue.open(pair[0]).and_then(|one| {
            if pair[0] == pair[1] {
                return references.check(&one, &one, &mut report);
            }
            let other = catalogue.open(pair[1])?;
            if steps::check(&one, &other, &mut report)? {
                references.check(&one, &other, &mut report)?;
                references.check(&other, &one, &mut report)?;
            }
            Ok(())
        });
        report.take(checked);
    }
    references.note_unchecked(&mut report);
    report.finish(files.len() as u64)
}

fn check_file<'a>(
    path: &'a Path,
    options: &Options,
    catalogue: &mut Catalogue<'a>,
    references: &mut References,
    report: &mut Report,
) -> Result<()> {
    let file = File::open(path, options)?;
    let root = file.root().clone();
    if file.format().is_none() {
        return check_tables(&file, &Hdf5Back::new(path, Mode::Read, options.pool.clone())?, report);
    }
    let heap_is_sound = report.take(file.verify_heap()).is_some();
    let check_description =
        |series: &Series| if heap_is_sound { series.verify_description() } else { Ok(()) };
    let Some(file) = EventFile::recognise(file)? else {
        for name in root.members()?.iter().filter(|name| *name != hdf5_back::SEGMENTS_GROUP) {
            let Some(series) = report.take(root.group("series", name).and_then(Series::open)) else {
                continue;
            };
            report.take(check_description(&series));
            report.take(values::check(&series, Text::Utf8, |_, _, _| Ok(())));
        }
        return Ok(());
    };
    let history = report.take(file.history()).unwrap_or_default();
    if report.take(Records::default().add_totals(&file)).is_some() {
        for name in file.run_record_names() {
            let checked = values::check(&file.run_records(name)?, Text::Utf8, |_, _, _| Ok(()));
            report.take(checked);
        }
    }
    for name in file.stream_names() {
        let Some(stream) = report.take(file.stream(name)) else { continue };
        for name in stream.branch_names() {
            let Some(branch) = report.take(stream.branch(name)) else { continue };
            references.expect(&branch);
            report.take(check_description(branch.series()));
            let checked = check_branch(&branch, report);
            report.take(checked);
        }
        catalogue.add(path, &stream, &history);
    }
    Ok(())
}

fn check_branch(branch: &Branch, report: &Report) -> Result<()> {
    // An imported string may hold any bytes.
    let text = if branch.class().is_some() { Text::Utf8 } else { Text::Any };
    let holders = references::finder(branch, branch.series().ty());
    values::check(branch.series(), text, |entry, array, at| {
        let span = branch.span_of(entry)?;
        holders
            .visit(array, at..at + 1, &mut |(), array, range| references::check_listed(span, array, range))
            .at(|| format!("{}, entry {entry}", branch.place()))
    })?;
    report.advance(branch.series().group().stored_bytes()?);
    Ok(())
}

fn check_tables(file: &File, back: &Hdf5Back, report: &mut Report) -> Result<()> {
    let (tables, place) = (back.tables()?, file.root().place());
    if tables.is_empty() && !file.root().members()?.is_empty() {
        return Err(ErrorKind::Unsupported.because("neither a roo file nor a Cyclus database").at(place));
    }
    for table in tables {
        let check = || {
            back.scan(&table, None, &[])?.try_for_each(|rows| {
                let rows = rows?;
                values::check_array(&rows.ty(), rows.array()).at(|| format!("{place}, table {table}"))
            })
        };
        report.take(check());
    }
    Ok(())
}
