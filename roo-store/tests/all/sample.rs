//! Simulated samples that all number their events from 0, in run 1.

use std::ops::Range;
use std::path::PathBuf;

use hdf5_back::{Storage, Type};
use roo_store::{
    Birth, Block, BlockSize, DataSet, Events, Merge, NewEventFile, Options, Output, Reading, Records, Result,
    Shard, Skim, Wanted, merge, skim, verify,
};
use roo_utils::Origin;
use serde::Serialize;
use serde::de::DeserializeOwned;

pub struct Folder(tempfile::TempDir);

impl Folder {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    /// `names` is split at spaces.
    pub fn paths(&self, names: &str) -> Vec<PathBuf> {
        names.split(' ').map(|name| self.path(name)).collect()
    }

    /// Writes `NAME-Tag` and `NAME-AOD`, whose branches `tag` and `aod` hold `first` plus the event's number.
    pub fn sample(&self, name: &str, first: u64, events: u64) {
        self.shard(name, first, 0..events, None);
    }

    pub fn shard(&self, name: &str, first: u64, numbers: Range<u64>, shard: Option<Shard>) {
        let (mut events, records) = (Events::default(), Records::default());
        events.extend(&Birth::new(name, 0), numbers.clone(), Some(1));
        for stream in ["Tag", "AOD"] {
            let mut file =
                NewEventFile::create(self.path(&format!("{name}-{stream}")), &Options::default()).unwrap();
            let mut new = file.create_stream(stream).unwrap();
            let id = branch(&mut new, "id", &Vec::from_iter(numbers.clone()));
            let data = branch(
                &mut new,
                &stream.to_lowercase(),
                &Vec::from_iter(numbers.clone().map(|it| first + it)),
            );
            new.add_sync("id");
            new.add_events(&events).and_then(|()| new.finish([id, data])).unwrap();
            file.set_shards(Vec::from_iter(shard));
            file.seal(&records).unwrap().publish().unwrap();
        }
    }

    /// Writes the stream `S`, whose branches `fill` makes for `events` events.
    pub fn write(
        &self,
        name: &str,
        events: u64,
        fill: impl FnOnce(&mut roo_store::NewStream) -> Vec<roo_store::NewBranch>,
    ) {
        let mut file = NewEventFile::create(self.path(name), &Options::default()).unwrap();
        let mut stream = file.create_stream("S").unwrap();
        let branches = fill(&mut stream);
        stream.add_entries(events - stream.entries(), None);
        stream.finish(branches).unwrap();
        file.seal(&Records::default()).unwrap().publish().unwrap();
    }

    pub fn skim(&self, inputs: &str, output: &str, condition: &str, reading: &Reading) -> Result<u64> {
        let mut wanted = Skim::default();
        wanted.selection.condition = Some(condition.into());
        Ok(skim(self.paths(inputs), reading, &wanted, &Output::new(self.path(output)))?.selected)
    }

    pub fn merge(&self, inputs: &str, output: &str, reading: &Reading) -> Result<()> {
        merge(self.paths(inputs), reading, &Merge::default(), &Output::new(self.path(output)))
    }

    /// The branch `name` for each event of `inputs`, read in blocks of 7.
    pub fn read<T: DeserializeOwned + Send>(
        &self,
        inputs: &str,
        name: &str,
        reading: &Reading,
    ) -> Result<Vec<Option<T>>> {
        let data = DataSet::open(self.paths(inputs), reading)?;
        let column = data.columns()?.iter().find(|column| column.name() == name).expect("a file has it");
        let plan = data.plan(vec![Wanted::from(column)], BlockSize { events: 7, ..BlockSize::default() })?;
        let read = |(): &mut (), block: &mut Block| {
            let array = block.copy(0)?.values.into_options();
            (0..array.len()).map(|at| array.get(at)).collect::<Result<Vec<_>>>()
        };
        let mut all = Vec::new();
        plan.map(
            data.positions(),
            || Ok(()),
            read,
            |some| {
                all.extend(some);
                Ok(())
            },
        )?;
        assert_eq!(all.len() as u64, data.len());
        Ok(all)
    }

    /// The findings, one per line, with no folder in them.
    pub fn verify(&self, inputs: &str) -> String {
        let mut lines = String::new();
        verify(self.paths(inputs), &Reading::default(), |finding| lines += &format!("{finding}\n")).unwrap();
        self.shorten(lines)
    }

    /// The message of a failure, with no folder in it.
    #[track_caller]
    pub fn refusal<T>(&self, result: Result<T>) -> String {
        self.shorten(result.map(drop).expect_err("it is refused").to_string())
    }

    fn shorten(&self, text: String) -> String {
        text.replace(&format!("{}/", self.0.path().display()), "")
    }
}

pub fn branch<T: Serialize + DeserializeOwned>(
    stream: &mut roo_store::NewStream,
    name: &str,
    values: &[T],
) -> roo_store::NewBranch {
    let mut branch = stream.create_branch(name, Type::of::<T>().unwrap(), Storage::default(), None).unwrap();
    branch.set_origins(&Origin::new(name), &[]);
    branch.writer().push_with(|array| array.push_all(values)).unwrap();
    branch
}

pub fn all(values: impl IntoIterator<Item = u64>) -> Vec<Option<u64>> {
    values.into_iter().map(Some).collect()
}
