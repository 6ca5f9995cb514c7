//! Lets another thread open the branches of the next file, while the scribes are still at work on this one.

use crate::{Placement, Scribe};
use roo_store::Stream;

/// The branch that an input scribe reads. Unlike the scribe, it can go to another thread.
#[derive(Clone)]
pub struct Wanted {
    /// `None` for the leading stream.
    stream: Option<String>,
    branch: String,
    /// Whether all its columns are read.
    is_whole: bool,
}

impl Wanted {
    pub(crate) fn by(scribe: &dyn Scribe) -> Self {
        let Placement { stream, branch, .. } = scribe.placement();
        // Only a view, which cannot write, leaves columns out.
        Self {
            is_whole: scribe.writes(),
            stream: (!scribe.is_sync()).then(|| stream.clone()),
            branch: branch.clone(),
        }
    }

    /// Opens the branch now, so that [`open_input`](crate::ConversionManager::open_input) has less to do. A failure
    /// is left for that to report.
    pub fn open_ahead(&self, streams: &mut [Stream]) {
        if let Some(at) = self.stream_among(streams)
            && let Ok(branch) = streams[at].open_ahead(&self.branch)
            && self.is_whole
        {
            branch.open_reader_ahead();
        }
    }

    pub(crate) fn stream_among(&self, streams: &[Stream]) -> Option<usize> {
        streams.iter().position(|stream| self.stream.as_ref().is_none_or(|name| name == stream.name()))
    }
}
