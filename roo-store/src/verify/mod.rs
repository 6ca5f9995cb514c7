//! Checks files: each on its own, then the events that they hold together, and then the references between them.

mod census;
mod finder;
mod references;
mod relations;
mod report;
mod values;

use std::path::Path;
use std::sync::Arc;

use hdf5_back::{Context, File, Hdf5Back, Mode, QueryableBackend, Series};

pub use report::{Finding, FindingKind};

use crate::{ErrorKind, EventFile, Reading, Records, Result, Stream};
use census::Census;
use references::References;
use report::Report;
use values::Subject;

/// Checks every checksum, offset, value and reference of `paths`, and whether events are missing, doubled or mixed.
/// The files may be of many runs, in any order.
///
/// `found` gets each finding as it is made. The result is the number of those that are no mere notes. Each branch or
/// table is read up to its first fault. The only error is that of `reading`'s progress.
pub fn verify(
    paths: impl IntoIterator<Item = impl AsRef<Path>>,
    reading: &Reading,
    mut found: impl FnMut(&Finding),
) -> Result<u64> {
    let paths: Vec<_> = paths.into_iter().collect();
    let size = |path: &Path| path.metadata().map_or(0, |file| file.len());
    let all = paths.iter().map(|path| size(path.as_ref())).sum();
    let mut checker = Checker {
        reading,
        report: Report::new(&mut found),
        census: Census::default(),
        references: References::default(),
    };
    let mut done = 0;
    for path in &paths {
        let checked = checker.check_file(path.as_ref());
        checker.report.take(checked);
        done += size(path.as_ref());
        reading.report(done, all)?;
    }
    let Checker { mut report, census, mut references, .. } = checker;
    census.check(&mut report);
    relations::check(&census, reading, &mut references, &mut report)?;
    references.note_unchecked(&mut report);
    Ok(report.problems())
}

struct Checker<'a> {
    reading: &'a Reading,
    report: Report<'a>,
    census: Census,
    references: References,
}

impl Checker<'_> {
    fn check_file(&mut self, path: &Path) -> Result<()> {
        let options = &self.reading.options;
        if EventFile::is_root(path) {
            return self.check_event_file(EventFile::open(path, options)?, path);
        }
        let file = File::open(path, options)?;
        let root = file.root().clone();
        if file.format().is_none() {
            return self.check_tables(&file, &Hdf5Back::new(path, Mode::Read, options.pool.clone())?);
        }
        let Some(file) = EventFile::recognise(file)? else {
            let names = root.members()?.into_iter().filter(|name| name != hdf5_back::SEGMENTS_GROUP);
            let all =
                names.filter_map(|name| self.report.take(root.group("series", &name).and_then(Series::open)));
            let all: Vec<_> = all.collect();
            for series in &all {
                self.report.take(series.verify_description());
            }
            values::check(all.into_iter().map(Subject::of_series), &options.pool, &mut self.report);
            return Ok(());
        };
        self.check_event_file(file, path)
    }

    fn check_event_file(&mut self, file: EventFile, path: &Path) -> Result<()> {
        let (file, options) = (Arc::new(file), &self.reading.options);
        let history = self.report.take(file.history()).unwrap_or_default();
        if self.report.take(Records::default().add_totals(&file)).is_some() {
            let records =
                file.run_record_names().iter().map(|name| Subject::of_series(file.run_records(name)?));
            values::check(records, &options.pool, &mut self.report);
        }
        let streams: Vec<_> =
            file.stream_names().iter().filter_map(|name| self.report.take(file.stream(name))).collect();
        for stream in &streams {
            let branches =
                stream.branch_names().iter().filter_map(|name| self.report.take(stream.branch(name)));
            let branches: Vec<_> = branches.collect();
            for branch in &branches {
                self.references.expect(branch);
                self.report.take(branch.series().map_or(Ok(()), Series::verify_description));
            }
            values::check(branches.into_iter().map(Subject::of_branch), &options.pool, &mut self.report);
            self.report.take(check_events(stream));
        }
        self.census.add(&file, &streams, &history, path, options)
    }

    fn check_tables(&mut self, file: &File, back: &Hdf5Back) -> Result<()> {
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
            self.report.take(check());
        }
        Ok(())
    }
}

/// Reads the identities and runs that are stored outside the stream's description.
fn check_events(stream: &Stream) -> Result<()> {
    let (mut identities, mut runs, mut entry) = (stream.identity_reader()?, stream.run_reader()?, 0);
    for piece in stream.identities().pieces().iter().filter(|piece| !piece.is_range()) {
        let mut cuts = crate::blocks::cut(piece.entries.clone(), crate::BlockSize::default().events);
        cuts.try_for_each(|entries| identities.indices(piece, entries).map(drop))?;
    }
    while entry < stream.entries() {
        entry = runs.at(entry)?.0.end;
    }
    Ok(())
}
