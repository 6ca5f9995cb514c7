//! The job program of the stress tests: the modules of `roo-modules-test`, and three more.

use roo_modules::{Context, Event, Module, Parameters, Result, Verdict, register_loader, register_module};
use roo_modules_test as _;
use roo_scribes::DefScribe;
use roo_scribes_test::ChkId;
use roo_utils::{ClassId, Persistent, Registry, register_class};
use serde::{Deserialize, Serialize};

fn main() -> std::process::ExitCode {
    roo_modules::main()
}

/// Text is the quickest way to a column that is large enough for a merge to copy its chunks.
#[derive(Clone, Serialize, Deserialize)]
struct Note(String);
register_class!(Note);
register_loader!(NoteLoad: DefScribe<Note>, "Notes", "note");

impl Persistent for Note {
    type Transient = Self;
    const CLASS: ClassId = ClassId::new("Note", 1);

    fn from_transient(note: &Self, _: &mut Registry) -> Self {
        note.clone()
    }

    fn transient(&self, _: &mut Registry) -> Self {
        self.clone()
    }
}

struct MakeNote {
    words: usize,
}
register_module!(MakeNote, "Gives four events in five a note");

impl Module for MakeNote {
    fn new(parameters: &mut Parameters) -> Self {
        Self { words: parameters.get("words", 2, "The length of a note") }
    }

    fn event(&mut self, event: &mut Event) -> Result<Verdict> {
        let number = event.get::<ChkId>("id")?.event;
        if number % 5 > 0 {
            event.put("note", Note(format!("note-{number} ").repeat(self.words)))?;
        }
        Ok(Verdict::Pass)
    }
}

struct PrintNote;
register_module!(PrintNote, "Prints the run and the note");

impl Module for PrintNote {
    fn new(_: &mut Parameters) -> Self {
        Self
    }

    fn event(&mut self, event: &mut Event) -> Result<Verdict> {
        println!("run {:?}: {}", event.run(), event.get::<Note>("note").map_or("no note", |note| &note.0));
        Ok(Verdict::Pass)
    }
}

struct PrintUsage;
register_module!(
    PrintUsage,
    "Prints the open descriptors of the process, and its heap in KiB, HDF5's included"
);

impl Module for PrintUsage {
    fn new(_: &mut Parameters) -> Self {
        Self
    }

    fn event(&mut self, _: &mut Event) -> Result<Verdict> {
        let status = std::fs::read_to_string("/proc/self/status")?;
        let heap = status.lines().find_map(|line| line.strip_prefix("VmData:")?.strip_suffix("kB"));
        println!("{} {}", std::fs::read_dir("/proc/self/fd")?.count(), heap.context("no VmData")?.trim());
        Ok(Verdict::Pass)
    }
}
