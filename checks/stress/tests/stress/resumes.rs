//! Kills a job again and again, and resumes it each time.

use fastrand::Rng;

use crate::long_jobs::{JOB, counts};
use crate::portrait::Portrait;
use crate::site::{Ran, Site};
use crate::tracer;
use crate::trials::{Trials, require, share};

/// The variables of each job.
const JOBS: [&str; 6] = [
    "",
    "IN=in.h5 'ROLLOVER=-events 120'",
    "SPLIT=false IN=in.h5 'RUN=events begin -skip 30 -nev 200; events continue'",
    "'ROLLOVER=-events 250' 'BEFORE=talkto RooEventOutput { compression set none; output results $folder/results.h5 }'",
    "IN=in.h5 'BEFORE=path append All MakeNote; path remove Some Scatter; module resumable MakeNote'",
    "IN=in.h5 'BEFORE=talkto RooEventOutput { output keep Notes * }; talkto RooScribeChkLoad { thin set marked }; \
     path append All Flaky; module onError Flaky skip 100'",
];

const KILLS_PER_JOB: usize = 4;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Moment {
    Writing,
    Checkpoint,
    Resume,
    Publication,
}

impl Moment {
    /// The options with which `strace` kills the job at a random call of this kind. It counts for each thread.
    fn aim(self, site: &Site, rng: &mut Rng) -> String {
        let paths = |ending: &str| {
            let names = ["AOD.h5", "Notes.h5", "chosen.txt", "part-00001.Notes.h5", "part-00002.AOD.h5"];
            String::from_iter(names.map(|name| format!(" -P out/{name}{ending}")))
        };
        let state = format!(" -P '{}'", site.path("out/AOD.h5.checkpoint.partial").display());
        let (call, most, only) = match (self, rng.usize(..6)) {
            (Self::Writing, _) => ("pwrite", 300, String::new()),
            (Self::Checkpoint, 0) => ("link", 12, String::new()),
            (Self::Checkpoint, 1) => ("fdatasync", 2, String::new()),
            (Self::Checkpoint, 2) => ("write", 4, state),
            (Self::Checkpoint, 3) => ("fsync", 1, state),
            (Self::Checkpoint, 4) => ("rename", 1, " -P out/AOD.h5.checkpoint.partial".to_owned()),
            (Self::Checkpoint, _) => ("unlink", 1, " -P out/AOD.h5.checkpoint.partial.lock".to_owned()),
            (Self::Resume, ..2) => ("unlink", 2, String::new()),
            (Self::Resume, _) => ("pwrite", 12, String::new()),
            (Self::Publication, ..4) => ("rename", 2, paths(".partial")),
            (Self::Publication, 4) => ("unlink", 1, paths(".partial.old")),
            (Self::Publication, _) => ("unlink", 1, " -P out/AOD.h5.checkpoint".to_owned()),
        };
        format!("-e 'trace=/^{call}' -e 'inject=/^{call}:signal=KILL:when={}'{only}", rng.usize(1..=most))
    }
}

/// After a kill the final names hold nothing, unless the publication has begun.
fn judge_kill(site: &Site, moment: Moment, ran: &Ran) -> Result<(), String> {
    require(
        ran.status.code().is_none() && !ran.stderr.contains("panicked"),
        format!("it was not killed: {ran}"),
    )?;
    let written = site.written();
    let published =
        Vec::from_iter(written.iter().filter(|name| name.ends_with(".h5") || name.ends_with(".txt")));
    require(moment == Moment::Publication || published.is_empty(), format!("it published {published:?}"))
}

#[test]
fn a_job_that_is_killed_at_any_moment_ends_as_an_undisturbed_one() {
    let site = Site::new();
    if !tracer::is_available(&site) {
        return;
    }
    site.ok("OUT=in.h5 EVENTS='1 601' roo-stress-job write.tcl");
    let mut trials = Trials::new("Kills of a job that resumes");
    let undisturbed = JOBS.map(|variables| {
        let ran = site.run(&format!("rm -f out/*; env {variables} {JOB} --checkpoint 0 --threads 1"));
        assert!(ran.status.success(), "{ran}");
        (Portrait::of(&site, "out"), counts(&ran))
    });
    assert!(
        undisturbed
            .iter()
            .all(|(portrait, _)| portrait.has("(9, 2.5)") && portrait.has("RooChkWeigh.numbers"))
    );

    let mut kills = 0;
    for (variables, (portrait, expected)) in JOBS.iter().zip(&undisturbed).cycle() {
        if kills >= share(22, 200) {
            break;
        }
        site.ok("rm -f out/*");
        let rng = &mut trials.rng;
        let run = |tracer: &str, rng: &mut Rng| {
            let options = format!("--resume --checkpoint 0.000001 --threads {}", rng.usize(1..=3));
            site.run(&format!("exec {tracer} env {variables} {JOB} {options}"))
        };
        let (mut hits, mut finished, mut verdict) = (Vec::new(), None, Ok(()));
        while finished.is_none() && hits.len() < KILLS_PER_JOB {
            let can_resume = site.path("out/AOD.h5.checkpoint").metadata().is_ok_and(|file| file.len() > 0);
            let moment = match hits.last() {
                Some((Moment::Publication, _)) => [Moment::Resume, Moment::Publication][rng.usize(..2)],
                Some((Moment::Writing | Moment::Checkpoint, _)) if can_resume && rng.bool() => Moment::Resume,
                _ if hits.len() + 1 == KILLS_PER_JOB => Moment::Publication,
                _ => [Moment::Writing, Moment::Checkpoint][rng.usize(..2)],
            };
            let aim = moment.aim(&site, rng);
            let ran = run(&format!("strace -f --quiet=all -o /dev/null {aim}"), rng);
            if ran.status.success() {
                finished = Some(ran);
                continue;
            }
            let was_publishing = hits.last().is_some_and(|(moment, _)| *moment == Moment::Publication);
            let moment = match moment {
                // It has come further than the resume.
                Moment::Resume if ran.stderr.contains("resuming") && was_publishing => Moment::Publication,
                Moment::Resume if ran.stderr.contains("resuming") => Moment::Writing,
                _ => moment,
            };
            let is_publishing =
                was_publishing || hits.iter().any(|(moment, _)| *moment == Moment::Publication);
            verdict = verdict.and(judge_kill(
                &site,
                if is_publishing { Moment::Publication } else { moment },
                &ran,
            ));
            hits.push((moment, aim));
        }
        let ran = finished.unwrap_or_else(|| run("", rng));
        let verdict = verdict
            .and(require(ran.status.success(), &ran))
            .and_then(|()| portrait.compare(&Portrait::of(&site, "out")))
            .and(require(counts(&ran) == *expected, format!("its summary is {}", counts(&ran))));
        kills += hits.len();
        let outcome = if ran.stderr.contains("resuming") {
            "resumed, and the same"
        } else {
            "begun again, and the same"
        };
        for (moment, _) in &hits {
            trials.note(
                format!("{moment:?}"),
                format!("{variables} {hits:?}"),
                verdict.clone().map(|()| outcome),
            );
        }
        assert!(!hits.is_empty() || verdict.is_ok(), "{variables}, with no kill: {verdict:?}");
    }
    trials.finish(&["resumed, and the same"]);
}

/// No power is cut, but what one leaves depends on this order alone.
#[test]
fn all_that_a_checkpoint_names_is_on_disk_before_it_and_the_last_is_kept_until_after() {
    let site = Site::new();
    if !tracer::is_available(&site) {
        return;
    }
    crate::long_jobs::crash(&site, "", 300);
    let calls = "-e 'trace=/^(link|unlink|rename|f(data)?sync)'";
    site.ok(&format!("strace -f -y -o trace {calls} {JOB} --resume --checkpoint 0.000001 --threads 1"));
    let trace = std::fs::read_to_string(site.path("trace")).unwrap();
    let mut lines = trace.lines();
    let in_order = [
        ("link", "/AOD.h5.checkpoint-"),
        ("link", "/Notes.h5.checkpoint-"),
        ("fdatasync", "/AOD.h5.partial>"),
        ("fdatasync", "/Notes.h5.partial>"),
        ("fsync", "/out>"),
        ("fsync", "/AOD.h5.checkpoint.partial>"),
        ("rename", "/AOD.h5.checkpoint.partial"),
        ("fsync", "/out>"),
    ];
    for (call, path) in in_order {
        let mut before =
            lines.by_ref().take_while(|line| !(line.contains(&format!(" {call}")) && line.contains(path)));
        let is_early = |line: &&str| {
            line.contains(" rename") || line.contains(" unlink") && line.contains(".checkpoint-")
        };
        assert_eq!(before.find(is_early), None, "before {call} of {path}");
    }
    assert!(lines.any(|line| line.contains(" unlink") && line.contains(".checkpoint-")), "{trace}");
}
