//! The names of the files that take an output's place when a job rolls over.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use hdf5_back::{Context, PartialFile};

use crate::{ErrorKind, Result};

/// All numbers have as many, so that the names sort in order.
const DIGITS: usize = 5;

/// Names the parts of one output: `part-00001.run-aod.h5` for `run-aod.h5`. The suffix stays last, so the parts can be
/// read as the collections `part-*.run`.
#[derive(Clone, Debug)]
pub struct PartNames {
    folder: PathBuf,
    /// What stands on either side of the number.
    before: OsString,
    after: OsString,
}

impl PartNames {
    /// Those of `output`.
    pub fn new(output: &Path) -> Self {
        Self::of_shard(output, output)
    }

    /// Those of the shard that writes `output` as `shard`. They start as that name does, and so sort by shard first.
    pub fn of_shard(output: &Path, shard: &Path) -> Self {
        let [name, longer] = [output, shard].map(|path| path.file_name().unwrap_or_default());
        let prefix = longer.as_encoded_bytes().strip_suffix(name.as_encoded_bytes()).unwrap_or_default();
        let before = format!("{}part-", String::from_utf8_lossy(prefix)).into();
        Self { folder: output.with_file_name(""), before, after: [".".as_ref(), name].into_iter().collect() }
    }

    /// Part `number`, counted from 1.
    pub fn path(&self, number: u32) -> Result<PathBuf> {
        let digits = OsString::from(format!("{number:0DIGITS$}"));
        let path = self.folder.join(OsString::from_iter([&*self.before, &digits, &self.after]));
        if digits.len() > DIGITS {
            let cause = format!("an output has at most {} parts; make them larger", number - 1);
            return Err(ErrorKind::Unsupported.because(cause).at(path.display()));
        }
        Ok(path)
    }

    /// The parts that exist, in order.
    pub fn existing(&self) -> Result<Vec<PathBuf>> {
        self.numbers(<[u8]>::is_empty)?.into_iter().map(|number| self.path(number)).collect()
    }

    /// The first part, and those that follow it without a gap, finished or not. It does not list their folder.
    pub fn begun(&self) -> Vec<PathBuf> {
        let is_begun = |path: &PathBuf| path.exists() || path.with_added_extension("partial").exists();
        let later = (2..).map_while(|number| self.path(number).ok()).take_while(is_begun);
        self.path(1).into_iter().chain(later).collect()
    }

    /// Removes the parts after the first `count`, finished or not.
    pub fn remove_after(&self, count: u32) -> Result<()> {
        let is_ours = |ending: &[u8]| ending.is_empty() || ending.starts_with(b".partial");
        for number in self.numbers(is_ours)?.into_iter().filter(|&number| number > count) {
            let path = self.path(number)?;
            PartialFile::remove_leftovers(&path)?;
            if path.exists() {
                std::fs::remove_file(&path).at(|| path.display())?;
            }
        }
        Ok(())
    }

    /// Of the files that are named as a part is, with an ending after it that `counts`.
    fn numbers(&self, counts: impl Fn(&[u8]) -> bool) -> Result<BTreeSet<u32>> {
        let number_of = |name: OsString| {
            let rest = name.as_encoded_bytes().strip_prefix(self.before.as_encoded_bytes())?;
            let (digits, rest) = rest.split_at_checked(DIGITS)?;
            let is_part = digits.iter().all(u8::is_ascii_digit)
                && counts(rest.strip_prefix(self.after.as_encoded_bytes())?);
            str::from_utf8(digits).ok().filter(|_| is_part)?.parse().ok()
        };
        let folder = Path::new(".").join(&self.folder);
        let names = folder.read_dir().and_then(|entries| entries.map(|it| Ok(it?.file_name())).collect());
        let names: Vec<_> = names.at(|| self.folder.display())?;
        Ok(names.into_iter().filter_map(number_of).collect())
    }
}
