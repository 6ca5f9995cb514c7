//! Modules that show what the framework does, or give it trouble.

use std::path::PathBuf;
use std::time::Duration;

use roo_modules::{
    Context, Directory, Entries, Event, Module, Parallel, Parameters, Result, Run, Selector, Setup, Verdict,
    ensure, register_module,
};
use roo_scribes::store::Stream;
use roo_scribes_test::ChkId;

struct RooChkFilter {
    every: u32,
}
register_module!(RooChkFilter, "Passes events by their number");

impl Parallel for RooChkFilter {
    fn new(parameters: &mut Parameters) -> Self {
        Self { every: parameters.get("every", 2, "The numbers that pass are multiples of this") }
    }

    fn event(&self, event: &mut Event) -> Result<Verdict> {
        Ok(Verdict::pass_if(event.get::<ChkId>("id")?.event.is_multiple_of(self.every)))
    }
}

struct RooChkTrace {
    label: String,
    fail_in: String,
    panic_in: String,
}
register_module!(RooChkTrace, "Prints each call that it gets, and fails or panics in a chosen one");

impl RooChkTrace {
    fn trace(&self, call: &str) -> Result<()> {
        println!("{} {call}", self.label);
        assert!(call != self.panic_in, "asked to panic");
        ensure!(call != self.fail_in, "asked to fail");
        Ok(())
    }
}

impl Module for RooChkTrace {
    fn new(parameters: &mut Parameters) -> Self {
        Self {
            label: parameters.get("label", "trace".into(), "What each line starts with"),
            fail_in: parameters.get("failIn", String::new(), "The call to fail in, such as {event 2}"),
            panic_in: parameters.get("panicIn", String::new(), "The call to panic in"),
        }
    }

    fn begin_job(&mut self, _: &mut Setup) -> Result<()> {
        self.trace("beginJob")
    }

    fn begin_run(&mut self, run: &mut Run) -> Result<()> {
        self.trace(&format!("beginRun {}", run.number()))
    }

    fn event(&mut self, event: &mut Event) -> Result<Verdict> {
        self.trace(&format!("event {}", event.index())).map(|()| Verdict::Pass)
    }

    fn end_run(&mut self, run: &mut Run) -> Result<()> {
        self.trace(&format!("endRun {}", run.number()))
    }

    fn end_job(&mut self) -> Result<()> {
        self.trace("endJob")
    }
}

struct RooChkDelay {
    microseconds: u64,
}
register_module!(RooChkDelay, "Waits for a time that differs from event to event");

impl Parallel for RooChkDelay {
    fn new(parameters: &mut Parameters) -> Self {
        Self { microseconds: parameters.get("microseconds", 1000, "The longest wait") }
    }

    fn event(&self, event: &mut Event) -> Result<Verdict> {
        std::thread::sleep(Duration::from_micros(self.microseconds * (event.index() * 5 % 8) / 7));
        Ok(Verdict::Pass)
    }
}

struct RooChkRunCount {
    record: String,
    events: u64,
}
register_module!(
    RooChkRunCount,
    "Records how many events each run has, and prints the records made and kept"
);

impl Module for RooChkRunCount {
    fn new(parameters: &mut Parameters) -> Self {
        Self { record: parameters.get("record", "made".into(), "The name of its own record"), events: 0 }
    }

    fn event(&mut self, _: &mut Event) -> Result<Verdict> {
        self.events += 1;
        Ok(Verdict::Pass)
    }

    fn end_run(&mut self, run: &mut Run) -> Result<()> {
        run.put(&self.record, &std::mem::take(&mut self.events))?;
        let [made, kept] = ["made", "kept"].map(|name| run.get::<u64>(name));
        println!("run {}: made {:?}, kept {:?}", run.number(), made?, kept?);
        Ok(())
    }

    fn is_shardable(&self) -> bool {
        true
    }
}

/// Its parameters take the names of commands on purpose.
#[derive(Clone)]
struct RooChkSetup {
    entries: Vec<u64>,
    catalogue: Option<PathBuf>,
}
register_module!(RooChkSetup, "Gives RooEventInput a selector or a directory service as the job begins");

impl Module for RooChkSetup {
    fn new(parameters: &mut Parameters) -> Self {
        Self {
            entries: parameters.get("select", Vec::new(), "The entries to take from each collection"),
            catalogue: parameters.get("file", None, "A text file with lines of COLLECTION SUFFIX FILE"),
        }
    }

    fn begin_job(&mut self, setup: &mut Setup) -> Result<()> {
        if !self.entries.is_empty() {
            setup.input().select(self.clone());
        }
        if let Some(file) = &self.catalogue {
            setup.input().set_directory(Catalogue(std::fs::read_to_string(file)?));
        }
        Ok(())
    }

    fn event(&mut self, _: &mut Event) -> Result<Verdict> {
        Ok(Verdict::Pass)
    }
}

impl Selector for RooChkSetup {
    fn select(&mut self, _: &[Stream]) -> Result<Entries> {
        Ok(Box::new(self.entries.clone().into_iter().map(Ok)))
    }
}

struct Catalogue(String);

impl Directory for Catalogue {
    fn file(&self, collection: &str, suffix: &str) -> Result<PathBuf> {
        let file = self.0.lines().find_map(|line| line.strip_prefix(&format!("{collection} {suffix} ")));
        file.map(PathBuf::from).with_context(|| format!("the catalogue lacks {collection}"))
    }
}
