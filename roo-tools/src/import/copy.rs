//! Copies a tree's entries, a range at a time. The pool decodes the next few branches while this thread hands
//! earlier ones on to be encoded.

use std::collections::VecDeque;
use std::ops::Range;

use anyhow::{Result, bail};
use hdf5_back::{Array, Pool, Storage};
use indicatif::ProgressBar;
use roo_store::{NewBranch, NewEventFile, NewStream};
use roo_utils::Origin;

use super::collections::has_lengths;
use super::plan::{Output, Plan};
use super::{RANGE_BYTES, convert};

pub fn copy(plan: &Plan, file: &mut NewEventFile, pool: &Pool, progress: &ProgressBar) -> Result<()> {
    let mut streams: Vec<_> =
        plan.streams.iter().map(|name| file.create_stream(name)).collect::<Result<_, _>>()?;
    let mut branches: Vec<_> =
        plan.outputs.iter().map(|output| create(output, &mut streams)).collect::<Result<_>>()?;
    let is_run = |output: &Output| {
        let ty = &plan.tree.branches()[output.sources[0]].ty;
        output.stream.is_none() && output.name == "run" && convert::is_integer(ty)
    };

    let sources: Vec<_> = plan.outputs.iter().flat_map(|output| output.sources.clone()).collect();
    let ranges = plan.tree.ranges(&sources, RANGE_BYTES);
    let reads =
        ranges.iter().flat_map(|entries| sources.iter().map(move |&source| (source, entries.clone())));
    let mut tasks = reads.map(|(source, entries)| {
        let tree = plan.tree.clone();
        pool.spawn(move || tree.read(source, entries))
    });
    let mut ahead: VecDeque<_> = tasks.by_ref().take(2 * pool.threads()).collect();
    let mut next = || {
        ahead.extend(tasks.next());
        ahead.pop_front().expect("there is a task for each source and range").wait()
    };

    let birth = roo_store::Birth::new(&plan.place, 0);
    let add = |stream: &mut NewStream, count, run| {
        let mut events = roo_store::Events::default();
        events.extend(&birth, stream.entries()..stream.entries() + count, run);
        stream.add_events(&events)
    };
    for entries in &ranges {
        for (output, branches) in plan.outputs.iter().zip(&mut branches) {
            let arrays = output.sources.iter().map(|_| next()).collect::<Result<_, _>>()?;
            let array = join(plan, output, arrays, entries)?;
            branches.iter_mut().try_for_each(|(_, branch)| branch.writer().append(&array))?;
            if is_run(output) {
                for run in convert::integers(&array) {
                    streams.iter_mut().try_for_each(|stream| add(stream, 1, run.try_into().ok()))?;
                }
            }
        }
        // Without a run, the entries are still to be counted.
        streams.iter_mut().try_for_each(|stream| add(stream, entries.end - stream.entries(), None))?;
        progress.set_position(entries.end);
    }

    let mut branches: Vec<_> = branches.into_iter().flatten().collect();
    for (at, stream) in streams.into_iter().enumerate() {
        stream.finish(branches.extract_if(.., |(of, _)| *of == at).map(|(_, branch)| branch))?;
    }
    Ok(())
}

/// Starts `output` in each stream that gets it, and gives each branch with the place of its stream.
fn create(output: &Output, streams: &mut [NewStream]) -> Result<Vec<(usize, NewBranch)>> {
    let (origin, mut branches) = (Origin::new(&output.name), Vec::new());
    for at in output.stream.map_or(0..streams.len(), |at| at..at + 1) {
        let mut branch =
            streams[at].create_branch(&output.name, output.ty.clone(), Storage::default(), None)?;
        branch.set_origins(&origin, &[]);
        if output.stream.is_none() {
            streams[at].add_sync(&output.name);
        }
        branches.push((at, branch));
    }
    Ok(branches)
}

/// Makes one array of those of the output's sources.
fn join(plan: &Plan, output: &Output, mut arrays: Vec<Array>, entries: &Range<u64>) -> Result<Array> {
    let (first, mut shared, mut fields) = (arrays.remove(0), None, Vec::new());
    for (array, &member) in arrays.into_iter().zip(&output.sources[1..]) {
        match array {
            Array::List { offsets, items }
                if shared
                    .as_ref()
                    .map_or_else(|| has_lengths(&offsets, &first), |shared| *shared == offsets) =>
            {
                shared = Some(offsets);
                fields.push(*items);
            }
            _ => {
                let [counter, member] = [output.sources[0], member].map(|at| &plan.tree.branches()[at].name);
                bail!(
                    "{}, branch {member}: its lengths differ from {counter} in entries {entries:?}; \
                     --flat imports each branch as it is",
                    plan.place
                );
            }
        }
    }
    Ok(shared.map_or(first, |offsets| Array::List {
        offsets,
        items: Array::Record { len: fields[0].len(), fields }.into(),
    }))
}
