//! Runs the programs of the two test packages, and compares what they print with what is expected.
//!
//! All scribes and both split modes must give the same text, so there is one expected file per package and version.

use std::collections::HashSet;
use std::fs;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};

use crate::setup;
use crate::shell::Run;
use crate::workspace::{Workspace, cargo};

/// Each folder in it holds the files of one released format.
const FROZEN: &str = "checks/frozen";

/// The folder of such a set that holds the files of the check class.
const SCRIBES: &str = "scribes";

/// The test of `roo-tools` that writes the rest of a set. It refuses a version that has been frozen.
const GENERATOR: &str = "frozen::todays_writers_make_a_set_that_passes";

#[derive(clap::Args)]
pub struct Options {
    /// Part of the names of the cases to run, such as `scribes`, `frozen` or `composite-v2` [default: all]
    name: Option<String>,
    /// Take what the programs print as the expected output. Frozen files are still only compared
    #[arg(long)]
    bless: bool,
    /// First write the frozen files of a new format version, in checks/frozen/SET, such as `format-2`
    #[arg(long, value_name = "SET")]
    freeze: Option<String>,
    /// Run the programs as they were last built
    #[arg(long)]
    no_build: bool,
}

struct Case {
    name: String,
    /// What the last one prints is compared.
    commands: Vec<Command>,
    expected: PathBuf,
}

/// One way to write the check class.
struct Variant {
    scribe: &'static str,
    version: &'static str,
    mode: &'static str,
}

pub fn run(workspace: &Workspace, options: &Options) -> Result<()> {
    if !options.no_build {
        setup::ensure(setup::BUILD)?;
        cargo().args(["build", "-p", "roo-scribes-test", "-p", "roo-modules-test"]).run()?;
    }
    if let Some(set) = &options.freeze {
        let folder = Path::new(FROZEN).join(set);
        ensure!(!folder.exists(), "{} is frozen, and is never made again", folder.display());
        fs::create_dir_all(folder.join(SCRIBES))?;
        freeze(workspace, &folder)
            .or_else(|error| fs::remove_dir_all(&folder).context("cannot clean up").and(Err(error)))?;
    }
    let mut cases = cases(workspace)?;
    let (example, wanted) = (cases[0].name.clone(), options.name.as_deref().unwrap_or_default());
    cases.retain(|case| case.name.contains(wanted));
    ensure!(!cases.is_empty(), "no case has \"{wanted}\" in its name; they are named like {example}");

    let (mut blessed, mut failed) = (HashSet::new(), 0);
    for case in &mut cases {
        let bless =
            options.bless && !case.name.starts_with("frozen") && blessed.insert(case.expected.clone());
        match case.check(bless) {
            Ok(()) => println!("ok      {}", case.name),
            Err(error) => {
                println!("FAILED  {}\n{error:#}", case.name);
                failed += 1;
            }
        }
    }
    ensure!(failed == 0, "{failed} of {} cases failed", cases.len());
    println!("{} cases passed", cases.len());
    Ok(())
}

fn freeze(workspace: &Workspace, folder: &Path) -> Result<()> {
    variants().try_for_each(|variant| variant.job(workspace, "write", &folder.join(SCRIBES)).run())?;
    let mut generator = cargo();
    generator.args(["test", "--workspace", "--test", "all", "--", "--exact", "--nocapture", GENERATOR]);
    generator.env("ROO_FREEZE", folder.canonicalize()?).run()?;
    // A name that matches no test passes too.
    ensure!(folder.read_dir()?.count() > 1, "the test {GENERATOR} wrote nothing");
    Ok(())
}

fn cases(workspace: &Workspace) -> Result<Vec<Case>> {
    let (scratch, mut cases) = (workspace.fresh_folder("regress")?, Vec::new());
    for variant in variants() {
        let file = scratch.join(format!("scribes-{}.h5", variant.name()));
        let [mut write, mut read] =
            ["roo-scribes-output", "roo-scribes-input"].map(|name| program(workspace, name));
        write.arg(&file).args([variant.scribe, variant.version, variant.mode]);
        read.arg(&file).arg(variant.scribe);
        cases.push(variant.case("scribes", "roo-scribes-test", [write, read]));
    }
    for variant in variants() {
        let jobs = ["write", "read"].map(|job| variant.job(workspace, job, &scratch));
        cases.push(variant.case("modules", "roo-modules-test", jobs));
    }
    for folder in glob::glob(&format!("{FROZEN}/*"))? {
        let folder = folder?;
        let group = format!("frozen/{}", folder.strip_prefix(FROZEN)?.display());
        let read = |it: Variant| {
            it.case(&group, "roo-modules-test", [it.job(workspace, "read", &folder.join(SCRIBES))])
        };
        cases.extend(variants().map(read));
    }
    Ok(cases)
}

fn variants() -> impl Iterator<Item = Variant> {
    ["list", "clones", "vector", "composite"].into_iter().flat_map(|scribe| {
        ["1", "2"]
            .into_iter()
            .flat_map(move |version| ["split", "unsplit"].map(|mode| Variant { scribe, version, mode }))
    })
}

fn program(workspace: &Workspace, name: &str) -> Command {
    let mut command = Command::new(workspace.target.join("debug").join(name));
    // A file's history holds the command line, and a frozen file should hold no path of this machine.
    command.arg0(name);
    command
}

impl Variant {
    fn name(&self) -> String {
        format!("{}-v{}-{}", self.scribe, self.version, self.mode)
    }

    fn job(&self, workspace: &Workspace, job: &str, folder: &Path) -> Command {
        let mut command = program(workspace, &format!("roo-modules-{job}"));
        command
            .arg(format!("roo-modules-test/jobs/{job}.tcl"))
            .env("CHK_COLLECTION", folder.join(self.name()));
        let split = if self.mode == "split" { "true" } else { "false" };
        command.envs([("CHK_SCRIBE", self.scribe), ("CHK_VERSION", self.version), ("CHK_SPLIT", split)]);
        command
    }

    fn case(&self, group: &str, package: &str, commands: impl Into<Vec<Command>>) -> Case {
        let expected = format!("{package}/expected/v{}.txt", self.version).into();
        Case { name: format!("{group}/{}", self.name()), commands: commands.into(), expected }
    }
}

impl Case {
    fn check(&mut self, bless: bool) -> Result<()> {
        let mut printed = String::new();
        for command in &mut self.commands {
            let output = command.output().with_context(|| format!("cannot start {command:?}"))?;
            ensure!(output.status.success(), "{command:?}\n{}", String::from_utf8_lossy(&output.stderr));
            printed = String::from_utf8(output.stdout)?;
        }
        let name = self.expected.display().to_string();
        if bless {
            fs::write(&self.expected, &printed).context(name.clone())?;
        }
        let expected = fs::read_to_string(&self.expected).context(name.clone())?;
        let diff = similar::TextDiff::from_lines(&expected, &printed);
        ensure!(printed == expected, "{}", diff.unified_diff().context_radius(1).header(&name, "printed"));
        Ok(())
    }
}
