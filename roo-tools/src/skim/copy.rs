//! Copies the selected events of one collection.

use std::ops::Range;

use anyhow::{Context, Result, bail, ensure};
use hdf5_back::ArrayReader;
use indicatif::ProgressBar;
use roo_store::{Branch, Joined, KeyReader, NewBranch, Partner, Selection};

use crate::combine::OutputStream;

/// Selected events that are copied together, branch by branch.
const BLOCK: usize = 4096;

/// Consecutive entries, or `None` for one event that the stream lacks.
type Run = Option<Range<u64>>;

pub fn copy(mut selection: Selection, outputs: &mut [OutputStream], bar: &ProgressBar) -> Result<()> {
    check_related(selection.joined())?;
    let open = |output: &OutputStream| Source::open(selection.joined(), output);
    let mut sources: Vec<_> = outputs.iter().map(open).collect::<Result<_>>()?;
    let (leading, start) = (selection.joined().streams()[0].clone(), bar.position());
    loop {
        let events: Vec<_> = selection.by_ref().take(BLOCK).collect::<Result<_, _>>()?;
        let Some(last) = events.last() else { break };
        for (source, output) in sources.iter_mut().zip(&mut *outputs) {
            source.copy(selection.joined(), &events, &mut output.branches)?;
            events.iter().for_each(|&event| output.stream.add_entries(1, leading.run_of(event)));
        }
        bar.set_position(start + last);
    }
    bar.set_position(start + leading.entries());
    for Source { stream, missing, .. } in sources.iter().filter(|source| source.missing > 0) {
        let (place, leading) = (selection.joined().streams()[*stream].place(), leading.place());
        bar.suspend(|| {
            log::warn!(
                "{place} lacks {missing} of the events selected from {leading}; they get no data from it"
            )
        });
    }
    Ok(())
}

/// What fills one stream of the output.
struct Source {
    /// Its number among the joined streams.
    stream: usize,
    branches: Vec<SourceBranch>,
    missing: usize,
}

struct SourceBranch {
    branch: Branch,
    reader: ArrayReader,
    /// Whether this is a sync branch of the leading stream. It stands in where a stream may lack events, so
    /// that those still have their sync values.
    leads: bool,
}

impl Source {
    fn open(joined: &mut Joined, output: &OutputStream) -> Result<Self> {
        let number = joined.streams().iter().position(|stream| stream.name() == output.name);
        let number = number.with_context(|| format!("the stream {} has gone from the input", output.name))?;
        let in_step = joined.pairing(number)?.is_in_step();
        let (leading, stream) = (&joined.streams()[0], &joined.streams()[number]);
        let open = |output: &NewBranch| {
            let (name, own) = (output.name(), stream.branch(output.name())?);
            let is_sync = !in_step && leading.sync_names().iter().any(|sync| sync == name);
            let is_alike =
                |lead: &Branch| lead.class() == own.class() && lead.series().ty() == own.series().ty();
            let lead = is_sync.then(|| leading.branch(name)).transpose()?.filter(is_alike);
            let (leads, branch) = (lead.is_some(), lead.unwrap_or(own));
            Ok(SourceBranch { reader: branch.series().reader(branch.series().ty())?, branch, leads })
        };
        Ok(Self {
            stream: number,
            branches: output.branches.iter().map(open).collect::<Result<_>>()?,
            missing: 0,
        })
    }

    fn copy(&mut self, joined: &mut Joined, events: &[u64], outputs: &mut [NewBranch]) -> Result<()> {
        let partners = events.iter().map(|&event| partner(joined, self.stream, event));
        let own = runs(partners.collect::<Result<Vec<_>>>()?);
        let leading = runs(events.iter().copied().map(Some));
        self.missing += own.iter().filter(|run| run.is_none()).count();
        for (SourceBranch { branch, reader, leads }, output) in self.branches.iter_mut().zip(outputs) {
            for run in if *leads { &leading } else { &own } {
                match run {
                    Some(entries) => output.copy(branch, reader, entries.clone())?,
                    None => output.writer().push_absent()?,
                }
            }
        }
        Ok(())
    }
}

fn partner(joined: &mut Joined, stream: usize, event: u64) -> Result<Option<u64>> {
    match joined.pairing(stream)?.partner(event)? {
        Partner::Entry(entry) => Ok(Some(entry)),
        Partner::Missing => Ok(None),
        Partner::Ambiguous => {
            let (leading, other) = (&joined.streams()[0], &joined.streams()[stream]);
            let value = KeyReader::open(leading)?.show(event)?;
            bail!("cannot pair {} with {}: two events are {value}", leading.place(), other.place())
        }
    }
}

/// Refuses a stream that has events, but none of the leading stream's: it belongs to another collection.
fn check_related(joined: &mut Joined) -> Result<()> {
    for number in 1..joined.streams().len() {
        let events = if joined.streams()[number].entries() == 0 { 0 } else { joined.entries() };
        let advice = "to read only some streams, name them with --streams";
        let pairing = joined.pairing(number).map_err(|error| anyhow::anyhow!("{error}; {advice}"))?;
        let mut partners = (0..events).map(|event| pairing.partner(event));
        let found = partners.find(|partner| !matches!(partner, Ok(Partner::Missing))).transpose()?;
        let (leading, other) = (joined.streams()[0].place(), joined.streams()[number].place());
        ensure!(events == 0 || found.is_some(), "{leading} and {other} have no event in common");
    }
    Ok(())
}

fn runs(entries: impl IntoIterator<Item = Option<u64>>) -> Vec<Run> {
    let mut runs: Vec<Run> = Vec::new();
    for entry in entries {
        match (runs.last_mut(), entry) {
            (Some(Some(run)), Some(entry)) if run.end == entry => run.end += 1,
            _ => runs.push(entry.map(|entry| entry..entry + 1)),
        }
    }
    runs
}
