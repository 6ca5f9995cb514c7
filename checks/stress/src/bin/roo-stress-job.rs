//! The job program of the stress tests: the modules of `roo-modules-test`, and a few more.

use roo_modules::rand::RngExt;
use roo_modules::{
    Context, Event, Module, Parallel, Parameters, Result, Verdict, register_loader, register_module,
};
use roo_modules_test as _;
use roo_scribes::DefScribe;
use roo_scribes_test::{ChkClass, ChkId};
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

struct Scatter {
    words: usize,
}
register_module!(Scatter, "Gives events a random weight and note, and now and then a warning");

impl Parallel for Scatter {
    fn new(parameters: &mut Parameters) -> Self {
        Self { words: parameters.get("words", 4, "The most words of a note") }
    }

    fn event(&self, event: &mut Event) -> Result<Verdict> {
        let mut rng = event.rng();
        event.scale_weight(rng.random_range(-0.5..2.0));
        match rng.random_range(0..=self.words) {
            0 => event.warnings().warn("events with no note", || "an event has no note"),
            words => event
                .put("note", Note((0..words).map(|_| format!("{:x} ", rng.random::<u64>())).collect()))?,
        }
        Ok(Verdict::pass_if(rng.random_ratio(4, 5)))
    }
}

/// The event is in a variable, since another parameter would make it another job.
struct Crash(Option<u64>);
register_module!(Crash, "Aborts the process at the event CRASH, or fails at the event FAIL");

impl Parallel for Crash {
    fn new(_: &mut Parameters) -> Self {
        Self(["CRASH", "FAIL"].into_iter().find_map(|name| std::env::var(name).ok()?.parse().ok()))
    }

    fn event(&self, event: &mut Event) -> Result<Verdict> {
        match self.0 == Some(event.index()) {
            true if std::env::var_os("CRASH").is_some() => std::process::abort(),
            true => roo_modules::bail!("asked to fail"),
            false => Ok(Verdict::Pass),
        }
    }
}

struct Flaky;
register_module!(Flaky, "Marks one of the check objects, and fails in one event of 50");

impl Parallel for Flaky {
    fn new(_: &mut Parameters) -> Self {
        Self
    }

    fn event(&self, event: &mut Event) -> Result<Verdict> {
        roo_modules::ensure!(event.index() % 50 != 17, "a bad event");
        event.keep(event.pointers::<ChkClass>("list")?.to(event.index() as usize % 3))?;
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
