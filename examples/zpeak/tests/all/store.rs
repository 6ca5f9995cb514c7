//! A folder in which the example's programs run.

use std::path::{Path, PathBuf};
use std::process::Command;

use crate::peers::stdout;

const ZPEAK: &str = env!("CARGO_BIN_EXE_zpeak");

pub struct Store(tempfile::TempDir);

/// Cargo names only a package's own programs, but builds the others beside them.
pub fn roo() -> PathBuf {
    let roo = Path::new(ZPEAK).with_file_name("roo");
    assert!(roo.exists(), "these tests run roo: add --workspace or -p roo-tools");
    roo
}

impl Store {
    /// A folder that holds the ROOT file `input`, imported as `name`.
    pub fn importing(input: impl AsRef<Path>, name: &str) -> Self {
        let store = Self(tempfile::tempdir().unwrap());
        stdout(Command::new(roo()).arg("import").arg(input.as_ref()).arg(store.path().join(name)));
        store
    }

    /// A folder that holds the ROOT file `input` as it is, called `name`.
    pub fn holding(input: impl AsRef<Path>, name: &str) -> Self {
        let store = Self(tempfile::tempdir().unwrap());
        std::fs::copy(input, store.path().join(name)).unwrap();
        store
    }

    /// A folder that holds the sample, and what the first job makes of it.
    pub fn produced() -> Self {
        let store = Self::importing("data/z500.root", "z500.h5");
        store.job("produce");
        store
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }

    pub fn job(&self, name: &str) -> String {
        self.job_of(ZPEAK, name)
    }

    pub fn job_of(&self, program: &str, name: &str) -> String {
        stdout(Command::new(program).arg(format!("jobs/{name}.tcl")).env("EVENT_STORE", self.path()))
    }

    /// Runs the part of `docs/python.md` that needs no code of roo's, here.
    pub fn python_page(&self, python: &Path) -> String {
        let (_, page) = include_str!("../../../../docs/python.md").split_once("## Without roo").unwrap();
        let blocks = page.split("```python\n").skip(1);
        let code: String = blocks.map(|block| block.split_once("```").unwrap().0).collect();
        stdout(Command::new(python).args(["-c", &code]).current_dir(self.path()))
    }
}
