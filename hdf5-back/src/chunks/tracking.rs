//! A column's part of a [`Snapshot`].

use std::os::unix::fs::FileExt;

use super::ChunkWriter;
use super::codec::{self, Recipe};
use crate::checkpoint::{Chunks, misfit};
use crate::format::{Dataset, Filter, Object, Place};
use crate::{Compression, Context, Earlier, ErrorKind, Result, Snapshot};

/// About what the header and the link of a dataset take.
const HEADER_BYTES: u64 = 300;

impl ChunkWriter {
    pub(crate) fn track(&mut self, snapshot: &mut Snapshot) -> Result<()> {
        if let Some(bytes) = snapshot.measured() {
            *bytes += self.unsent_size()?;
            return Ok(());
        }
        snapshot.track(&mut self.chunk_bytes)?;
        let places = match &snapshot.chunks {
            Some(Chunks::Flushed(top)) => self.places(top).at(|| self.group.place_of(&self.name))?,
            Some(Chunks::Earlier(_)) => Vec::new(),
            None => {
                return Err(ErrorKind::Invalid.because("its file is tracked first").at(self.group.place()));
            }
        };
        let places = snapshot.tracked(places)?;
        if let Some(Chunks::Earlier(earlier)) = &snapshot.chunks {
            places.into_iter().try_for_each(|place| self.copy(earlier, place))?;
        }
        snapshot.track_bytes(&mut self.chunk)
    }

    /// The address, size and skipped filters of each chunk that was sent.
    fn places(&self, top: &Object) -> Result<Vec<(u64, u64, u32)>> {
        if self.chunks_sent == 0 {
            return Ok(Vec::new());
        }
        let found = top.find(&format!("{}/{}", self.group.path(), self.name))?;
        let dataset = Dataset::open(found.ok_or_else(|| ErrorKind::Damaged.because("it is missing"))?)?;
        let place =
            |number| dataset.place(number).map(|Place { address, size, skipped }| (address, size, skipped));
        (0..self.chunks_sent).map(place).collect()
    }

    /// Adds a chunk as it is stored, once it has passed its checksum.
    fn copy(&mut self, earlier: &Earlier, (address, size, skipped): (u64, u64, u32)) -> Result<()> {
        let (chunk_bytes, earlier) = (self.chunk_bytes, earlier.clone());
        if size > crate::format::max_encoded_bytes(chunk_bytes as u64) {
            return Err(misfit(format!("a chunk has {size} bytes")));
        }
        let place = move |earlier: &Earlier| format!("{}, byte {address}", earlier.path.display());
        let mut encoded = vec![0; size as usize];
        earlier.file.read_exact_at(&mut encoded, address).at(|| place(&earlier))?;
        let outbox = self.group.outbox()?.clone();
        let (filters, store) = (filters_of(outbox.compression), self.next_chunk(chunk_bytes, false)?);
        outbox.send(&mut encoded, move |encoded| {
            codec::decode(&filters, skipped, &mut encoded.to_vec(), chunk_bytes, &mut Vec::new())
                .at(|| place(&earlier))?;
            store(skipped, encoded)
        })
    }

    /// What [`finish`](Self::finish) would add to the file.
    fn unsent_size(&self) -> Result<u64> {
        let (mut last, mut size) = (self.chunk.clone(), 0);
        match self.chunks_sent {
            0 => size += HEADER_BYTES,
            _ => last.resize(self.chunk_bytes, 0),
        }
        if !self.chunk.is_empty() {
            let choose = || Recipe::choose(self.group.outbox()?.compression, self.width, &last);
            let recipe = self.recipe.get().cloned().unwrap_or_else(choose)?;
            size += recipe.encode(&last, |_, encoded| Ok(encoded.len() as u64))?;
        }
        Ok(size)
    }
}

fn filters_of(compression: Compression) -> Vec<Filter> {
    Filter::all_optional(compression.filters())
}
