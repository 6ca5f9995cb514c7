//! `roo dump`.

use std::collections::HashSet;
use std::io::Write;
use std::ops::Range;
use std::path::PathBuf;

use anyhow::Result;
use hdf5_back::{Array, Error, Type, json};
use roo_store::{Block, BlockSize, DataSet, EventFile, Reading, Stream, Wanted};

use crate::reading::{Threads, parse_range};
use crate::tables::Tables;

/// Decoded bytes in a block, whose text is several times as long.
const BLOCK_BYTES: u64 = 256 << 10;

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
        let reason = streams.iter().find_map(|stream| stream.why_unlisted(unknown));
        return Err(reason
            .unwrap_or_else(|| Error::unknown("branch", unknown, known()).at(arguments.file.display()))
            .into());
    }
    for data in DataSet::each_stream(file, &arguments.file, &Reading { options, ..Reading::default() })? {
        let Some(stream) = streams.iter().find(|stream| stream.name() == data.stream_names()[0]) else {
            continue;
        };
        let wanted = |name: &&String| arguments.branches.is_empty() || arguments.branches.contains(name);
        let names: Vec<_> = stream.branch_names().iter().filter(wanted).collect();
        if arguments.branches.is_empty() || !names.is_empty() {
            dump_stream(&data, &names, arguments.entries.clone())?;
        }
    }
    Ok(std::io::stdout().flush()?)
}

fn dump_stream(data: &DataSet, names: &[&String], entries: Range<u64>) -> Result<()> {
    let names = HashSet::<_>::from_iter(names.iter().map(|name| name.as_str()));
    let wanted = data.columns()?.iter().filter(|column| names.contains(column.name())).map(Wanted::from);
    let plan = data.plan(wanted.collect(), BlockSize { bytes: BLOCK_BYTES, events: 8192 })?;
    // A branch of options is spelled alike in every file, whether or not it is ever absent.
    let is_optional = |at: usize| matches!(plan.entry_type(at), Type::Option(_));
    let branches = plan.wanted().iter().enumerate().map(|(at, Wanted { branch, view, .. })| {
        (branch.clone(), if is_optional(at) { Type::Option(view.clone().into()) } else { view.clone() })
    });
    let branches: Vec<_> = branches.collect();
    let masked: Vec<_> = (0..branches.len()).map(is_optional).collect();
    let printer = Printer { stream: data.stream_names()[0].to_owned(), branches };
    let print = |(): &mut (), block: &mut Block| {
        let read = |(at, &is_masked)| {
            block.copy(at).map(|it| if is_masked { it.values.into_options() } else { it.values.array })
        };
        let arrays: Vec<_> = masked.iter().enumerate().map(read).collect::<Result<_, _>>()?;
        Ok(printer.print(block.positions(), &arrays).map_err(|error| error.at(data.place()))?)
    };
    plan.map(entries, || Ok(()), print, |text| Ok(std::io::stdout().write_all(&text)?))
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
