//! Every kind of program that writes, and what each may leave behind.

use std::fs;

use crate::site::{Ran, Site};
use crate::trials::{Verdict, require};

pub struct Writer {
    pub name: &'static str,
    line: &'static str,
    /// In the order that they get their names.
    pub outputs: &'static [&'static str],
    /// The file of which each output is a copy at the start.
    earlier: Option<&'static str>,
}

const JOB: &str = "env 'OUT=out/*.h5' roo-stress-job write.tcl --force";
const STREAMS: &[&str] = &["out/Tag.h5", "out/AOD.h5", "out/Notes.h5"];
const ONE: &[&str] = &["out/new.h5"];

pub const WRITERS: [Writer; 8] = [
    Writer { name: "job", line: JOB, outputs: STREAMS, earlier: None },
    Writer { name: "job over earlier files", line: JOB, outputs: STREAMS, earlier: Some("b.h5") },
    Writer {
        name: "merge",
        line: "roo merge a.h5 b.h5 -o out/new.h5 --force",
        outputs: ONE,
        earlier: Some("b.h5"),
    },
    Writer {
        name: "skim",
        line: "roo skim b.h5 -o out/new.h5 --force --where 'id.event > 52'",
        outputs: ONE,
        earlier: None,
    },
    Writer {
        name: "export",
        line: "roo export long.h5 -o out/new.root --force --compression none",
        outputs: &["out/new.root"],
        earlier: Some("names.root"),
    },
    Writer {
        name: "import",
        line: "roo import names.root out/new.h5 --force --tree Events",
        outputs: ONE,
        earlier: Some("b.h5"),
    },
    Writer {
        name: "Cyclus append",
        line: "roo-stress-append out/new.h5 3",
        outputs: ONE,
        earlier: Some("sim-1.h5"),
    },
    Writer {
        name: "Cyclus merge",
        line: "roo merge sim-1.h5 sim-2.h5 -o out/new.h5 --force",
        outputs: ONE,
        earlier: None,
    },
];

/// A site with the inputs of all writers.
pub fn site_with_inputs() -> Site {
    let site = Site::new();
    site.ok(r#"set -e
        OUT=a.h5 EVENTS='1 6' WORDS=10000 roo-stress-job write.tcl
        OUT=b.h5 EVENTS='50 60' roo-stress-job write.tcl
        OUT=long.h5 EVENTS='1 9' WORDS=100000 roo-stress-job write.tcl
        for n in 1 2; do roo-stress-append sim-$n.h5 $n --threads 1; done
        cp "$CARGO_MANIFEST_DIR"/../../roo-tools/tests/fixtures/names.root ."#);
    site
}

/// A writer, and what it makes when nothing goes wrong.
pub struct Subject<'a> {
    pub site: &'a Site,
    pub writer: &'a Writer,
    dumps: Vec<String>,
    /// The size of its largest output, and of all.
    pub bytes: (u64, u64),
}

impl Writer {
    pub fn line(&self, threads: usize) -> String {
        format!("{} --threads {threads}", self.line)
    }

    /// Leaves only the earlier files in `out`.
    pub fn reset(&self, site: &Site) {
        site.written().iter().for_each(|name| fs::remove_file(site.path(name)).unwrap());
        for (output, earlier) in self.outputs.iter().zip(self.earlier.iter().cycle()) {
            fs::copy(site.path(earlier), site.path(output)).unwrap();
        }
    }
}

impl<'a> Subject<'a> {
    pub fn new(site: &'a Site, writer: &'a Writer) -> Self {
        writer.reset(site);
        site.ok(&writer.line(1));
        let dumps = writer.outputs.iter().map(|name| site.ok(&format!("roo dump {name}"))).collect();
        let sizes = writer.outputs.iter().map(|name| site.path(name).metadata().unwrap().len());
        Self { site, writer, dumps, bytes: (sizes.clone().max().unwrap(), sizes.sum()) }
    }

    /// Whether the file `name` holds all of output number `at`.
    fn is_complete(&self, at: usize, name: &str) -> bool {
        let ran = self.site.run(&format!("roo dump {name}"));
        ran.status.success() && ran.stdout == self.dumps[at]
    }

    /// How many outputs are new. If any is, the others must lie complete under their unfinished names, and no earlier
    /// file under a final one. An earlier file that no new one has replaced must be there, or have been moved aside.
    pub fn published(&self) -> Result<usize, String> {
        let read = |name: &str| fs::read(self.site.path(name)).ok();
        let (outputs, earlier) = (self.writer.outputs, self.writer.earlier.and_then(read));
        let is_new: Vec<_> =
            outputs.iter().map(|name| read(name).is_some() && read(name) != earlier).collect();
        for (at, name) in outputs.iter().enumerate() {
            if !is_new[at] {
                require(
                    read(name).or(read(&format!("{name}.partial.old"))) == earlier,
                    format!("the earlier {name} is lost"),
                )?;
            }
            if is_new.contains(&true) {
                require(
                    is_new[at] || read(name).is_none(),
                    format!("the earlier {name} lies beside new files"),
                )?;
                let name = if is_new[at] { name.to_string() } else { format!("{name}.partial") };
                require(self.is_complete(at, &name), format!("{name} is missing or incomplete"))?;
            }
        }
        Ok(is_new.iter().filter(|&&is_new| is_new).count())
    }

    pub fn leftovers(&self) -> Vec<String> {
        self.site.written().into_iter().filter(|name| !self.writer.outputs.contains(&name.as_str())).collect()
    }

    pub fn check_success(&self, ran: &Ran) -> Result<(), String> {
        require(ran.status.success(), ran)?;
        require(self.published()? == self.writer.outputs.len(), "it succeeded, but an output is not new")?;
        require(self.leftovers().is_empty(), "it succeeded, but left an unfinished file")
    }

    /// Judges a run in which the system refused something, for the reason `cause`.
    pub fn judge_refusal(&self, ran: &Ran, cause: &str) -> Verdict {
        if ran.status.success() {
            return self.check_success(ran).map(|()| "complete");
        }
        require(ran.failed_with(cause), format!("it did not fail with \"{cause}\": {ran}"))?;
        require(
            self.writer.outputs.iter().any(|name| ran.stderr.contains(name)),
            format!("no file is named: {ran}"),
        )?;
        if self.published()? == 0 {
            // Where renames go on failing, an earlier file cannot be moved back.
            let is_told = |name: &String| name.ends_with(".old") && ran.stderr.contains(name);
            require(self.leftovers().iter().all(is_told), "it left an unfinished file")?;
            return Ok("failed, nothing changed");
        }
        let is_told =
            ran.stderr.contains("published") && self.leftovers().iter().all(|it| ran.stderr.contains(it));
        require(is_told, format!("it does not tell what was published and what is kept: {ran}"))?;
        Ok("failed after a rename, all files complete")
    }
}
