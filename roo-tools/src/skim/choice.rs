//! Which streams a skim reads, and which branches it keeps.

use anyhow::{Result, ensure};
use hdf5_back::Error;
use roo_store::EventFile;
use roo_store::Stream;

use crate::pattern::Pattern;

#[derive(clap::Args)]
pub struct Choice {
    /// Keep only these: BRANCH, STREAM or STREAM/BRANCH, where * and ? are wildcards. Sync branches always stay
    #[arg(long, value_name = "NAME", num_args = 1.., value_delimiter = ',')]
    keep: Vec<Pattern>,
    /// Leave these out, even if --keep names them
    #[arg(long, value_name = "NAME", num_args = 1.., value_delimiter = ',')]
    drop: Vec<Pattern>,
    /// Read only these streams, of which the first gives the events [default: all]
    #[arg(long, value_name = "NAME", num_args = 1.., value_delimiter = ',')]
    streams: Vec<String>,
}

impl Choice {
    /// The streams of `file` that are read. There must be one.
    pub fn streams_of(&self, file: &EventFile) -> Result<Vec<Stream>> {
        let is_read = |name: &&String| self.streams.is_empty() || self.streams.contains(name);
        let names: Vec<_> = file.stream_names().iter().filter(is_read).collect();
        if let (None, Some(wanted)) = (names.first(), self.streams.first()) {
            file.stream(wanted)?;
        }
        ensure!(!names.is_empty(), "{}: it has no stream", file.file().root().place());
        Ok(names.into_iter().map(|name| file.stream(name)).collect::<Result<_, _>>()?)
    }

    /// Puts the streams of a collection in the order asked for. None may be missing.
    pub fn order(&self, streams: &mut [Stream]) -> Result<()> {
        let known = || streams.iter().map(Stream::name);
        if let Some(missing) = self.streams.iter().find(|name| !known().any(|known| known == *name)) {
            return Err(Error::unknown("stream", missing, known()).into());
        }
        streams.sort_by_key(|stream| self.streams.iter().position(|name| name == stream.name()));
        Ok(())
    }

    /// The streams that are written, each with its branches. With `strict`, a name that matches nothing is an error.
    pub fn kept<'a>(&self, streams: &'a [Stream], strict: bool) -> Result<Vec<(&'a Stream, Vec<String>)>> {
        let Self { keep, drop, .. } = self;
        let all =
            || streams.iter().flat_map(|stream| stream.branch_names().iter().map(move |name| (stream, name)));
        let is_idle =
            |pattern: &&Pattern| strict && !all().any(|(stream, name)| matches(pattern, stream, name));
        if let Some(idle) = keep.iter().chain(drop).find(is_idle) {
            let known = streams.iter().map(Stream::name).chain(all().map(|(_, name)| name.as_str()));
            let known: indexmap::IndexSet<_> = known.collect();
            return Err(Error::unknown("stream or branch", &idle.text, known).into());
        }

        let choose = |stream: &'a Stream| {
            let any = |patterns: &[Pattern], name: &String| {
                patterns.iter().any(|pattern| matches(pattern, stream, name))
            };
            let is_wanted = |name: &String| (keep.is_empty() || any(keep, name)) && !any(drop, name);
            let (names, is_sync) =
                (stream.branch_names(), |name: &String| stream.sync_names().contains(name));
            // A stream is not written for its sync branches alone, unless they are asked for or all that it has.
            let is_reason =
                |name| is_wanted(name) && (!is_sync(name) || !keep.is_empty() || names.iter().all(is_sync));
            let kept = names.iter().filter(|name| is_sync(name) || is_wanted(name));
            names.iter().any(is_reason).then(|| (stream, kept.cloned().collect()))
        };
        let kept: Vec<_> = streams.iter().filter_map(choose).collect();
        ensure!(!kept.is_empty(), "{}: no branch is left to write", streams[0].place());
        Ok(kept)
    }
}

/// A wildcard stands for part of a branch's name, so `T*` does not take in the whole stream `Tag`.
fn matches(pattern: &Pattern, stream: &Stream, branch: &str) -> bool {
    pattern.text == stream.name()
        || pattern.matches(branch)
        || pattern.text.contains('/') && pattern.matches(&format!("{}/{branch}", stream.name()))
}
