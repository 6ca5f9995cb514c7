//! `roo merge`, `roo skim` and `roo verify`, on files that real scribes write and read.

mod limits;
mod merge;
mod sample;
mod skim;
mod verify;

use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::Command;

use hdf5::dataset::{AllocTime, FillTime};

/// A folder in which `roo` runs.
pub struct Folder(tempfile::TempDir);

impl Folder {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    /// The exit status, and all that is printed. `line` is split at spaces.
    fn run(&self, line: &str) -> (Option<i32>, String) {
        let mut command = Command::new(env!("CARGO_BIN_EXE_roo"));
        // Histories record the command line, and frozen files hold no path of this machine.
        command.arg0("roo");
        let output = command.args(line.split(' ')).current_dir(&self.0).output().unwrap();
        (output.status.code(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
    }

    #[track_caller]
    pub fn ok(&self, line: &str) -> String {
        let (status, text) = self.run(line);
        assert_eq!(status, Some(0), "roo {line}: {text}");
        text
    }

    /// The command must fail, say each of `wanted`, and leave no new file.
    #[track_caller]
    pub fn fails(&self, line: &str, wanted: &[&str]) -> String {
        let count = || self.0.path().read_dir().unwrap().count();
        let (before, (status, text)) = (count(), self.run(line));
        assert!(
            status == Some(1) && wanted.iter().all(|it| text.contains(it)),
            "roo {line}: {status:?} {text}"
        );
        assert_eq!(count(), before, "roo {line}");
        text
    }

    fn listing(&self, name: &str) -> serde_json::Value {
        serde_json::from_str(&self.ok(&format!("ls --json {name}"))).unwrap()
    }

    /// Changes one byte in the middle of the first chunk of `dataset`. One that lies in its header gets a chunk first.
    fn damage(&self, name: &str, dataset: &str) {
        let file = roo_fuzz::forge::open(&self.path(name));
        if let Some(compact) = file.dataset(dataset).ok().filter(|found| !found.is_chunked()) {
            let (element, len) = (compact.dtype().unwrap().to_descriptor().unwrap(), compact.size());
            file.unlink(dataset).unwrap();
            let chunked = file.new_dataset_builder().empty_as(&element).fletcher32().chunk(len);
            let filled = chunked.alloc_time(Some(AllocTime::Early)).fill_time(FillTime::Alloc);
            filled.shape(len).create(dataset).unwrap();
        }
        drop(file);
        let chunk =
            hdf5::File::open(self.path(name)).unwrap().dataset(dataset).unwrap().chunk_info(0).unwrap();
        let mut bytes = std::fs::read(self.path(name)).unwrap();
        bytes[(chunk.addr + chunk.size / 2) as usize] ^= 0x10;
        std::fs::write(self.path(name), bytes).unwrap();
    }
}
