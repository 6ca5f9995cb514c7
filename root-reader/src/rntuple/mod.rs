//! RNTuple 1.x: a tree of fields over flat columns, whose pages are grouped in clusters.

mod cluster;
mod column;
mod encoding;
mod envelope;
mod field;
mod original;
mod plan;
mod schema;

use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::sync::Arc;

use roo_arrays::Array;

use crate::cache::Cache;
use crate::container::Storage;
use crate::contents::{Branch, BranchReader, Contents, Pass, Unsupported, View};
use crate::error::{Cause, Result, ensure};
use crate::limits::check_entries;
use crate::ranges::{Extent, overlapping};
use cluster::{Cluster, PageOf};
use column::Pages;
pub(crate) use envelope::PRERELEASE;
use envelope::{Anchor, Kind, Link, record, records, refuse_features, string};
use field::Field;
use plan::Planner;
use schema::Schema;

/// A cluster may be far larger than a range should be, so it is offered in parts of about this size,
const PART_BYTES: u64 = 16 << 20;
/// but in no more parts than this.
const MAX_PARTS: u64 = 256;

struct Ntuple {
    anchor: Anchor,
    clusters: Arc<[Cluster]>,
    /// The number of parts in each cluster.
    parts: Vec<u64>,
    pages: Cache<PageOf>,
}

/// A top-level field.
struct FieldReader {
    ntuple: Arc<Ntuple>,
    field: Field,
}

pub(crate) fn open(storage: &Storage, anchor: &[u8]) -> Result<Contents> {
    let anchor = Anchor::parse(anchor)?;
    let (schema, clusters) = read_metadata(storage, &anchor)?;
    let mut contents = Contents::default();
    for Cluster { entries, .. } in &clusters {
        ensure!(entries.start == contents.entries, "no cluster begins at entry {}", contents.entries);
        contents.entries = entries.end;
    }
    check_entries(contents.entries)?;

    let mut fields = Vec::new();
    for (id, info) in schema.fields.iter().enumerate().filter(|(id, info)| info.parent == *id) {
        let (name, type_name) = (info.name.clone(), info.type_name.clone());
        let mut planner = Planner { schema: &schema, renamings: Vec::new() };
        match planner.field(id, Some(1), 0) {
            Ok(field) => {
                planner.renamings.sort();
                planner.renamings.dedup();
                contents.branches.push(Branch {
                    name,
                    title: info.description.clone(),
                    type_name,
                    ty: field.ty(),
                    counter: None,
                    entries: 0..contents.entries,
                    renamings: planner.renamings,
                });
                fields.push(field);
            }
            Err(Cause::Unsupported(reason)) => {
                contents.unsupported.push(Unsupported { branch: name.clone(), name, type_name, reason });
            }
            Err(cause) => return Err(cause.within(format!("field {name}"))),
        }
    }
    name_counters(&fields, &mut contents.branches);

    let columns: Vec<_> = fields
        .iter()
        .zip(&contents.branches)
        .flat_map(|(field, Branch { ty, .. })| field.columns(View { stored: ty, wanted: ty }))
        .collect();
    // A byte for each entry keeps the parts small where fields have no columns.
    let bytes = |cluster: &Cluster| {
        let entries = cluster.entries.end - cluster.entries.start;
        columns.iter().map(|column| column.bytes(cluster)).fold(entries, u64::saturating_add)
    };
    let parts =
        clusters.iter().map(|cluster| bytes(cluster).div_ceil(PART_BYTES).clamp(1, MAX_PARTS)).collect();
    let ntuple = Arc::new(Ntuple { anchor, clusters: clusters.into(), parts, pages: Cache::default() });
    for (field, branch) in fields.into_iter().zip(&mut contents.branches) {
        contents.readers.push(original::reader(branch, FieldReader { ntuple: ntuple.clone(), field }));
    }
    Ok(contents)
}

fn read_metadata(storage: &Storage, anchor: &Anchor) -> Result<(Schema, Vec<Cluster>)> {
    let mut schema = Schema::default();
    let header = anchor.envelope(storage, &anchor.header, Kind::Header)?;
    let mut cursor = header.payload();
    refuse_features(&mut cursor)?;
    let (_name, _description, _writer) = (string(&mut cursor)?, string(&mut cursor)?, string(&mut cursor)?);
    schema.extend(&mut cursor)?;

    let footer = anchor.envelope(storage, &anchor.footer, Kind::Footer)?;
    let mut cursor = footer.payload();
    refuse_features(&mut cursor)?;
    ensure!(cursor.u64_le()? == header.checksum, "the footer belongs to another header");
    let mut extension = record(&mut cursor)?;
    if !extension.rest().is_empty() {
        schema.extend(&mut extension)?;
    }

    let (mut clusters, mut positions) = (Vec::new(), HashSet::new());
    // A group's entries and number of clusters come first, and its page list repeats them.
    for link in records(&mut cursor, |group| group.take(20).and_then(|_| Link::parse(group)))? {
        ensure!(positions.insert(link.position()), "the footer names a page list twice");
        let page_list = anchor.envelope(storage, &link, Kind::PageList)?;
        let mut cursor = page_list.payload();
        ensure!(cursor.u64_le()? == header.checksum, "a page list belongs to another header");
        clusters.extend(cluster::parse(&mut cursor)?);
    }
    clusters.sort_by_key(|cluster| (cluster.entries.start, cluster.entries.end));
    Ok((schema, clusters))
}

/// Links each list to the cardinality field that shares its offsets.
fn name_counters(fields: &[Field], branches: &mut [Branch]) {
    let mut counters = HashMap::new();
    for (field, branch) in fields.iter().zip(&*branches) {
        if let Field::Cardinality(_, offsets) = field {
            counters.entry(offsets.representations[0].0).or_insert_with(|| branch.name.clone());
        }
    }
    for (field, branch) in fields.iter().zip(branches) {
        if let Field::List(offsets, _) = field {
            branch.counter = counters.get(&offsets.representations[0].0).cloned();
        }
    }
}

impl BranchReader for FieldReader {
    fn read(&self, pass: &Pass, view: View, entries: Range<u64>) -> Result<Array> {
        let Ntuple { anchor, clusters, pages: cache, .. } = &*self.ntuple;
        let mut out = Array::new(view.wanted);
        for (cluster, wanted) in overlapping(clusters, entries, |cluster| &cluster.entries) {
            let pages = Pages { pass, cache, anchor, clusters, cluster, unstored: 0.into() };
            let read = self.field.read(&pages, view, wanted, &mut out);
            read.map_err(|cause| cause.within(format!("cluster of entries {:?}", cluster.entries)))?;
        }
        Ok(out)
    }

    fn extents(&self, view: View, extents: &mut Vec<Extent>) {
        let columns = self.field.columns(view);
        for (cluster, &parts) in self.ntuple.clusters.iter().zip(&self.ntuple.parts) {
            let Range { start, end } = cluster.entries;
            let bytes = columns.iter().map(|column| column.bytes(cluster)).fold(0, u64::saturating_add);
            let bytes = bytes.max(end - start) / parts;
            let stored = columns.iter().map(|column| column.stored_bytes(cluster));
            let stored_bytes = stored.fold(0, u64::saturating_add) / parts;
            let boundary = |part| start + (end - start) * part / parts;
            let spans = (0..parts).map(|part| boundary(part)..boundary(part + 1));
            extents.extend(spans.filter(|entries| !entries.is_empty()).map(|entries| Extent {
                entries,
                bytes,
                stored_bytes,
            }));
        }
    }
}
