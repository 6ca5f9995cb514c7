//! The streams and branches that all inputs must agree on, and that the output gets.

use anyhow::{Result, bail, ensure};
use hdf5_back::{Field, Layout, Storage, Type};
use indexmap::IndexMap;
use roo_store::{BranchClass, NewBranch, NewEventFile, NewStream, Stream};

/// Some streams and branches, without their entries. It keeps no file open.
pub struct Outline {
    /// The files that it describes, for messages.
    source: String,
    streams: IndexMap<String, StreamOutline>,
}

struct StreamOutline {
    sync: Vec<String>,
    branches: IndexMap<String, BranchOutline>,
}

struct BranchOutline {
    class: Option<BranchClass>,
    ty: Type,
    layout: Layout,
}

/// A stream of the output.
pub struct OutputStream {
    pub name: String,
    pub stream: NewStream,
    pub branches: Vec<NewBranch>,
}

impl Outline {
    /// Describes streams of `source`, each with the branches named beside it.
    pub fn new<'a>(
        source: String,
        streams: impl IntoIterator<Item = (&'a Stream, &'a [String])>,
    ) -> Result<Self> {
        let outline = |(stream, names): (&Stream, &[String])| {
            let outline = |name: &String| {
                let branch = stream.branch(name)?;
                let (class, series) = (branch.class().cloned(), branch.series());
                Ok((name.clone(), BranchOutline { class, ty: series.ty().clone(), layout: series.layout() }))
            };
            let branches = names.iter().map(outline).collect::<Result<_>>()?;
            Ok((stream.name().to_owned(), StreamOutline { sync: stream.sync_names().to_vec(), branches }))
        };
        Ok(Self { source, streams: streams.into_iter().map(outline).collect::<Result<_>>()? })
    }

    /// Names the first difference. The order of streams and branches, and their layouts, may differ.
    pub fn check_same(&self, other: &Self) -> Result<()> {
        let compare = || {
            compare_members("stream", &self.streams, &other.streams, |ours, theirs| {
                compare_members("branch", &ours.branches, &theirs.branches, BranchOutline::compare)?;
                compare_text(|stream| format!("synced by [{}]", stream.sync.join(", ")), ours, theirs)
            })
        };
        compare().map_err(|error| error.context(format!("{} and {} differ", self.source, other.source)))
    }

    /// Starts these streams and branches in `file`.
    pub fn create(&self, file: &mut NewEventFile) -> Result<Vec<OutputStream>> {
        let create = |(name, outline): (&String, &StreamOutline)| {
            let mut stream = file.create_stream(name)?;
            outline.sync.iter().for_each(|name| stream.add_sync(name));
            let branches = outline.branches.iter().map(|(name, BranchOutline { class, ty, layout })| {
                let storage = Storage { layout: *layout, chunk_bytes: None };
                stream.create_branch(name, ty.clone(), storage, class.clone())
            });
            Ok(OutputStream { name: name.clone(), branches: branches.collect::<Result<_, _>>()?, stream })
        };
        self.streams.iter().map(create).collect()
    }
}

impl BranchOutline {
    fn compare(&self, other: &Self) -> Result<()> {
        let class = |branch: &Self| match &branch.class {
            Some(BranchClass { id, shape, .. }) => {
                format!("of class {id} ({})", format!("{shape:?}").to_lowercase())
            }
            None => "of no class".to_owned(),
        };
        compare_text(class, self, other)?;
        compare_types(&self.ty, &other.ty)
    }
}

fn compare_types(ours: &Type, theirs: &Type) -> Result<()> {
    let by_name = |fields: &[Field]| fields.iter().map(|it| (it.name.clone(), it.ty.clone())).collect();
    match (ours, theirs) {
        _ if ours == theirs => return Ok(()),
        (Type::Struct(ours), Type::Struct(theirs)) => {
            compare_members("field", &by_name(ours), &by_name(theirs), compare_types)?
        }
        (Type::Seq(_, ours), Type::Seq(_, theirs)) | (Type::Option(ours), Type::Option(theirs)) => {
            compare_types(ours, theirs)?
        }
        _ => {}
    }
    bail!("it is {ours} in the first, but {theirs} in the second")
}

/// Compares two things by what `describe` says of them.
pub fn compare_text<T>(describe: impl Fn(&T) -> String, ours: &T, theirs: &T) -> Result<()> {
    let (ours, theirs) = (describe(ours), describe(theirs));
    ensure!(ours == theirs, "it is {ours} in the first, but {theirs} in the second");
    Ok(())
}

/// Checks that both have the same members, which messages call a `what`, and compares each pair.
pub fn compare_members<T>(
    what: &str,
    ours: &IndexMap<String, T>,
    theirs: &IndexMap<String, T>,
    compare: impl Fn(&T, &T) -> Result<()>,
) -> Result<()> {
    for (which, one, other) in [("first", ours, theirs), ("second", theirs, ours)] {
        if let Some(name) = one.keys().find(|name| !other.contains_key(*name)) {
            bail!("only the {which} has the {what} {name}");
        }
    }
    ours.iter().try_for_each(|(name, member)| {
        compare(member, &theirs[name]).map_err(|error| error.context(format!("{what} {name}")))
    })
}
