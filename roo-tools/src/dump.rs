//! `roo dump`.

use std::collections::VecDeque;
use std::io::Write;
use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use hdf5_back::{Array, Error, Pool, Task, Type, json};
use roo_store::EventFile;
use roo_store::Stream;

use crate::Threads;
use crate::blocks::{self, Blocks};
use crate::tables::Tables;

/// Prints entries or rows as JSON Lines; an absent branch is null
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  roo dump run1-aod.h5 AOD --entries 0:10\n  roo dump run1-aod.h5 --branches id,tracks | jq .branches.id"
)]
pub struct Arguments {
    /// The file
    file: PathBuf,
    /// The stream or table [default: all]
    name: Option<String>,
    /// Entries from A up to, but without, B; either may be left out
    #[arg(long, value_name = "A:B", value_parser = parse_range, default_value = ":")]
    entries: Range<u64>,
    /// The branches or columns to print [default: all]
    #[arg(long, value_name = "NAME", num_args = 1.., value_delimiter = ',')]
    branches: Vec<String>,
    #[command(flatten)]
    threads: Threads,
}

fn parse_range(text: &str) -> Result<Range<u64>> {
    let (start, end) = text.split_once(':').context("expected A:B, such as 0:10")?;
    let bound = |text: &str, default| if text.is_empty() { Ok(default) } else { text.parse() };
    let range = bound(start, 0)?..bound(end, u64::MAX)?;
    ensure!(range.start <= range.end, "A is past B");
    Ok(range)
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let options = arguments.threads.options();
    if let Some(tables) = Tables::open(&arguments.file, arguments.name.as_deref(), &options)? {
        return tables.dump(&arguments.entries, &arguments.branches);
    }
    let file = EventFile::open(&arguments.file, &options)?;
    let streams =
        arguments.name.as_ref().map_or_else(|| file.streams(), |name| Ok(vec![file.stream(name)?]))?;
    let known = || streams.iter().flat_map(Stream::branch_names);
    if let Some(unknown) = arguments.branches.iter().find(|name| !known().any(|known| known == *name)) {
        return Err(Error::unknown("branch", unknown, known()).at(arguments.file.display()).into());
    }
    for stream in &streams {
        let wanted = |name: &&String| arguments.branches.is_empty() || arguments.branches.contains(name);
        let names: Vec<_> = stream.branch_names().iter().filter(wanted).collect();
        if arguments.branches.is_empty() || !names.is_empty() {
            dump_stream(
                stream,
                &names,
                arguments.entries.start..arguments.entries.end.min(stream.entries()),
                &options.pool,
            )?;
        }
    }
    Ok(std::io::stdout().flush()?)
}

fn dump_stream(stream: &Stream, names: &[&String], entries: Range<u64>, pool: &Pool) -> Result<()> {
    let open =
        |name: &&String| stream.branch(name).and_then(|branch| branch.series().reader(branch.series().ty()));
    let mut readers: Vec<_> = names.iter().map(open).collect::<Result<_, _>>()?;
    let branches =
        names.iter().zip(&readers).map(|(name, reader)| (name.to_string(), reader.entry_type())).collect();
    let printer = Arc::new(Printer { stream: stream.name().to_owned(), branches });

    let write = |task: Task<hdf5_back::Result<Vec<u8>>>| -> Result<()> {
        Ok(std::io::stdout().write_all(&task.wait().map_err(|error| error.at(stream.place()))?)?)
    };
    let (mut blocks, mut printing) = (Blocks::new(entries, blocks::BYTES), VecDeque::new());
    while let Some(block) = blocks.next() {
        let arrays: Vec<_> =
            readers.iter_mut().map(|reader| reader.read(block.clone())).collect::<Result<_, _>>()?;
        blocks.measured(arrays.iter().map(Array::bytes).sum());
        let printer = printer.clone();
        printing.push_back(pool.spawn(move || printer.print(block, &arrays)));
        printing.drain(..printing.len().saturating_sub(2 * pool.threads())).try_for_each(write)?;
    }
    printing.into_iter().try_for_each(write)
}

struct Printer {
    stream: String,
    branches: Vec<(String, Type)>,
}

impl Printer {
    fn print(&self, entries: Range<u64>, arrays: &[Array]) -> hdf5_back::Result<Vec<u8>> {
        let mut out = Vec::new();
        for (at, entry) in entries.enumerate() {
            out.extend(b"{\"stream\":");
            json::write_string(&mut out, self.stream.as_bytes());
            write!(out, ",\"entry\":{entry},\"branches\":{{")?;
            for (number, ((name, ty), array)) in self.branches.iter().zip(arrays).enumerate() {
                out.extend(if number > 0 { &b","[..] } else { b"" });
                json::write_string(&mut out, name.as_bytes());
                out.push(b':');
                json::write_value(&mut out, ty, array, at)
                    .map_err(|error| error.at(format!("branch {name}, entry {entry}")))?;
            }
            out.extend(b"}}\n");
        }
        Ok(out)
    }
}
