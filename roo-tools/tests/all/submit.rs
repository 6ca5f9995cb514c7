//! `roo submit`, on the example's jobs. `cargo xtask interop` runs the ignored tests, beside real pools.

use std::collections::BTreeSet;
use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use crate::peers::{required, stdout};
use crate::roo;

/// Has what shells, Slurm's file patterns and HTCondor's macros would each take for their own.
const AWKWARD: &str = "a 'b' \"c\" $HOME $(JOB) %j é";

/// The job program. It notes each run of a shard, and files in its working folder make shard 3 wait or be killed.
const PROGRAM: &str = r#"#!/bin/sh
case "$*" in *--list-outputs*) exec "$PROGRAMS/zpeak" "$@" ;; esac
echo "$3" >>runs
echo "$*" | grep -o -e '--seed[= ][0-9]*' >>seeds
printf %s "$NOTE" >note
if [ "$3" = 3/4 ]; then
    for _ in $(seq 1200); do [ -e hold ] && sleep 0.1; done
    # It is killed once it has a checkpoint. The script keeps it from ending before that.
    if rm preempt 2>/dev/null; then
        STAY=1 "$PROGRAMS/zpeak" "$@" --checkpoint 0.000001 &
        until [ -s "$EVENT_STORE/shard-3-of-4.z500-aod.h5.checkpoint" ] || ! kill -0 $!; do sleep 0.01; done
        kill -KILL $!
        wait $!
        exit
    fi
    # It is killed, and leaves half-written files.
    if [ -e kill ]; then
        for stream in aod tag truth; do echo half >"$EVENT_STORE/shard-3-of-4.z500-$stream.h5.partial"; done
        kill -KILL $$
    fi
fi
exec "$PROGRAMS/zpeak" "$@"
"#;

const OUTPUTS: [&str; 3] = ["z500-aod.h5", "z500-tag.h5", "z500-truth.h5"];

/// Programs and an imported sample, where a pool's user can reach them.
struct Site {
    root: tempfile::TempDir,
    engine: &'static str,
    /// Takes variables and a command, as `env` does.
    user: PathBuf,
    work: PathBuf,
    /// Each is `NAME=VALUE`.
    variables: Vec<String>,
}

impl Site {
    fn new(engine: &'static str, user: impl Into<PathBuf>) -> Self {
        let root = tempfile::tempdir_in("/tmp").unwrap();
        let site =
            Self { work: root.path().join(AWKWARD), root, engine, user: user.into(), variables: Vec::new() };
        let roo = Path::new(env!("CARGO_BIN_EXE_roo"));
        let zpeak = roo.with_file_name("zpeak");
        assert!(zpeak.exists(), "build the example first, or run `cargo test --workspace`");
        // Another process writes what is to be run: one of ours that is forked meanwhile would keep the file busy.
        let copy: &[_] = if engine == "local" { &["-s"] } else { &[] };
        stdout(Command::new("cp").args(copy).args([roo, &zpeak, site.root.path()]));
        for folder in [site.root.path(), &site.work, &site.path("store"), &site.path("whole")] {
            fs::create_dir_all(folder).unwrap();
            fs::set_permissions(folder, Permissions::from_mode(0o777)).unwrap();
        }
        site.write("job $1", PROGRAM);
        site.write(&format!("{AWKWARD}.tcl"), include_str!("../../../examples/zpeak/jobs/produce.tcl"));
        let sample = "../examples/zpeak/data/z500.root";
        stdout(Command::new(roo).args(["import", sample]).arg(site.path("store/z500.h5")));
        fs::copy(site.path("store/z500.h5"), site.path("whole/z500.h5")).unwrap();
        stdout(Command::new("install").arg(site.path("job $1")).arg(site.path("job $2")));
        site
    }

    fn local() -> Self {
        Self::new("local", "env")
    }

    fn path(&self, name: &str) -> PathBuf {
        self.work.join(name)
    }

    fn write(&self, name: &str, text: &str) {
        fs::write(self.path(name), text).unwrap();
    }

    fn edit_script(&self, from: &str, to: &str) {
        let name = format!("{AWKWARD}.tcl");
        self.write(&name, &fs::read_to_string(self.path(&name)).unwrap().replace(from, to));
    }

    fn command(&self, store: &str, program: impl AsRef<Path>) -> Command {
        let mut command = Command::new(&self.user);
        command.current_dir(&self.work).args([
            format!("PROGRAMS={}", self.root.path().display()),
            format!("EVENT_STORE={}", self.path(store).display()),
            format!("NOTE={AWKWARD}\n`id`;\\"),
        ]);
        command.args(&self.variables).arg(program.as_ref());
        command
    }

    /// All that `roo submit` says, as an error for status 1.
    fn roo_submit(&self, arguments: &[&str]) -> Result<String, String> {
        let output = self
            .command("store", self.root.path().join("roo"))
            .arg("submit")
            .args(arguments)
            .output()
            .unwrap();
        let said = String::from_utf8([output.stderr, output.stdout].concat()).unwrap();
        assert!(matches!(output.status.code(), Some(0 | 1)), "{said}");
        if output.status.success() { Ok(said) } else { Err(said) }
    }

    fn submit(&self, options: &str) -> Result<String, String> {
        let shards = if options.contains("--shards") { "" } else { "--shards 4" };
        let (options, script) =
            (format!("--engine {} {shards} {options}", self.engine), format!("{AWKWARD}.tcl"));
        self.roo_submit(&Vec::from_iter(options.split_whitespace().chain(["--", "./job $2", &script])))
    }

    fn status(&self) -> Result<String, String> {
        self.roo_submit(&["--status", "store/z500-aod.h5.submit"])
    }

    fn fail_shard_3(&self, options: &str) -> String {
        self.write("kill", "");
        let message = self.submit(options).unwrap_err();
        fs::remove_file(self.path("kill")).unwrap();
        message
    }

    /// The shards that have run since the last call.
    fn take_runs(&self) -> String {
        let runs = fs::read_to_string(self.path("runs")).unwrap_or_default();
        let _ = fs::remove_file(self.path("runs"));
        let mut runs: Vec<_> = runs.lines().collect();
        runs.sort();
        runs.join(" ")
    }

    /// The one seed that all shards have had since the last call.
    fn take_seed(&self) -> String {
        let seeds = fs::read_to_string(self.path("seeds")).unwrap();
        fs::remove_file(self.path("seeds")).unwrap();
        let [seed] = Vec::from_iter(BTreeSet::from_iter(seeds.lines()))[..] else { panic!("{seeds}") };
        seed.to_owned()
    }

    fn stored(&self) -> BTreeSet<String> {
        self.path("store")
            .read_dir()
            .unwrap()
            .map(|it| it.unwrap().file_name().into_string().unwrap())
            .collect()
    }

    fn assert_same_as_one_process(&self) {
        stdout(
            self.command("whole", self.root.path().join("zpeak"))
                .args([&format!("{AWKWARD}.tcl"), "--force"]),
        );
        for name in OUTPUTS {
            let dump = |store| stdout(roo().arg("dump").arg(self.path(store).join(name)));
            let whole = dump("whole");
            assert!(!whole.is_empty() && dump("store") == whole, "{name} differs");
        }
        assert_eq!(self.stored().iter().find(|name| name.starts_with("shard-")), None);
    }
}

#[track_caller]
fn assert_says(message: &str, parts: &[&str]) {
    assert!(parts.iter().all(|part| message.contains(part)), "not all of {parts:?} in: {message}");
}

/// What every engine must do.
fn shards_merge_to_the_whole_even_after_a_kill(site: &Site) {
    site.write("hold", "");
    assert_says(&site.submit("--no-wait").unwrap(), &["submitted 4 of 4 shards", "running: "]);
    assert_says(&site.submit("--no-wait").unwrap(), &["still under way", "running: "]);
    assert_says(&site.submit("--shards 5 --force").unwrap_err(), &["different job is still under way"]);
    assert_says(&site.status().unwrap(), &["running: "]);
    fs::remove_file(site.path("hold")).unwrap();
    assert_says(&site.submit("").unwrap(), &["nothing is submitted", "complete: "]);
    assert_eq!(site.take_runs(), "1/4 2/4 3/4 4/4");
    assert_eq!(fs::read_to_string(site.path("note")).unwrap(), format!("{AWKWARD}\n`id`;\\"));
    site.assert_same_as_one_process();

    OUTPUTS.iter().for_each(|name| fs::remove_file(site.path("store").join(name)).unwrap());
    let failure = ["1 of 4 shards failed, so nothing was merged", "shard-3.log", "SIGKILL"];
    assert_says(&site.fail_shard_3(""), &failure);
    assert_says(&site.status().unwrap_err(), &failure);
    assert_eq!(site.take_runs(), "1/4 2/4 3/4 3/4 4/4");
    assert!(OUTPUTS.iter().all(|name| !site.stored().contains(*name)));

    assert_says(&site.submit("").unwrap(), &["submitted 1 of 4 shards", "complete: "]);
    assert_eq!(site.take_runs(), "3/4");
    site.take_seed();
    site.assert_same_as_one_process();

    site.edit_script("events begin", "events begin; if {[info exists env(STAY)]} { sleep 120 }");
    site.write("preempt", "");
    site.submit("--force").unwrap();
    assert_eq!(site.take_runs(), "1/4 2/4 3/4 3/4 4/4");
    let log = fs::read_to_string(site.path("store/z500-aod.h5.submit/shard-3.log")).unwrap();
    assert_says(&log, &["resuming from the checkpoint after "]);
    site.assert_same_as_one_process();
}

#[test]
fn on_this_machine() {
    shards_merge_to_the_whole_even_after_a_kill(&Site::local());
}

#[test]
#[ignore = "needs a pool"]
fn on_htcondor() {
    let Some(user) = required("ROO_POOL_USER") else { return };
    shards_merge_to_the_whole_even_after_a_kill(&Site::new("htcondor", user));
}

#[test]
#[ignore = "needs a pool"]
fn on_slurm() {
    let Some(user) = required("ROO_POOL_USER") else { return };
    shards_merge_to_the_whole_even_after_a_kill(&Site::new("slurm", user));
}

/// Stands in for Slurm with the clusters `home` and `away`, each a file of its jobs' states. Nothing is run. As the
/// real one may, `sbatch` chooses otherwise each time that it is given both.
const TWO_CLUSTERS: &str = r#"#!/bin/sh
cluster=$SLURM_CLUSTERS
[ "${0##*/}" = sbatch ] && cluster=${SBATCH_CLUSTERS:-$cluster}
for word; do case $word in --clusters=*) cluster=${word#*=} ;; -M?*) cluster=${word#-M} ;; esac; done
[ "$cluster" = away,home ] && if [ -s "$PROGRAMS/away" ]; then cluster=home; else cluster=away; fi
queue=$PROGRAMS/${cluster:-home}
case ${0##*/} in
    sbatch) echo PENDING >>"$queue"; echo "7${cluster:+;$cluster}" ;;
    squeue) [ -z "$cluster" ] || echo "CLUSTER: $cluster"; cat "$queue" ;;
esac
"#;

/// `squeue` was once asked about the local cluster, so the job seemed to have failed and was queued again.
#[test]
fn a_job_on_another_slurm_cluster_is_followed_there() {
    let mut site = Site::local();
    site.engine = "slurm";
    let root = site.root.path().to_owned();
    site.write("slurm", TWO_CLUSTERS);
    for program in ["sbatch", "squeue"] {
        stdout(Command::new("install").arg(site.path("slurm")).arg(root.join(program)));
    }
    let path = format!("PATH={}:{}", root.display(), std::env::var("PATH").unwrap());
    let cases = [
        ("away", "--option=--clusters=away", "SBATCH_CLUSTERS=home"),
        ("away", "--option=-Maway,home", "SBATCH_CLUSTERS="),
        ("away", "", "SBATCH_CLUSTERS=away"),
        ("home", "", "SLURM_CLUSTERS="),
    ];
    for (cluster, option, variable) in cases {
        ["home", "away"].iter().for_each(|queue| fs::write(root.join(queue), "").unwrap());
        site.variables = vec![path.clone(), variable.to_owned()];
        assert_says(
            &site.submit(&format!("--no-wait {option}")).unwrap(),
            &["submitted 4 of 4", "running: "],
        );
        // Another shell has other variables.
        site.variables[1] = format!("SLURM_CLUSTERS={}", if cluster == "home" { "away" } else { "home" });
        assert_says(&site.submit("--no-wait").unwrap(), &["still under way", "running: "]);
        assert_eq!(fs::read_to_string(root.join(cluster)).unwrap(), "PENDING\nPENDING\n");
        fs::write(root.join(cluster), "FAILED\nCANCELLED\n").unwrap();
        assert_says(&site.status().unwrap_err(), &["4 of 4 shards failed"]);
    }
}

#[test]
fn shards_of_different_jobs_are_never_mixed() {
    let site = Site::local();
    site.edit_script("events begin", "echo [pid]; events begin -nev [exec cat events]");
    site.write("events", "40");
    site.fail_shard_3("--retries 0");
    assert_eq!(site.take_runs(), "1/4 2/4 3/4 4/4");
    let assert_refused = |options, cause| {
        assert_says(&site.submit(options).unwrap_err(), &["of a different job", cause, "--force"]);
    };
    assert_refused("--shards 3", "it had 4 shards");
    site.write("events", "60");
    assert_refused("", "`events begin -nev 40`, and now has `events begin -nev 60`");
    site.write("events", "40");
    site.edit_script("# Reads", "#  Reads");
    assert_refused("", ".tcl has changed");
    site.edit_script("#  Reads", "# Reads");
    fs::rename(site.path("store/z500.h5"), site.path("kept.h5")).unwrap();
    site.write("store/z500.h5", "another");
    assert_refused("", "z500.h5 has changed");
    fs::rename(site.path("kept.h5"), site.path("store/z500.h5")).unwrap();

    site.write("store/shard-1-of-4.z500-tag.h5", "overwritten since");
    site.fail_shard_3("--retries 0");
    assert_eq!(site.take_runs(), "1/4 3/4");

    let kept_seed = site.take_seed();
    site.submit("--shards 2 --force").unwrap();
    assert_ne!(site.take_seed(), kept_seed);
    assert_eq!(site.take_runs(), "1/2 2/2");
    site.assert_same_as_one_process();
}

#[test]
fn a_script_edited_under_way_fails_its_shards() {
    let site = Site::local();
    site.edit_script("events begin", "events begin -nev 8");
    site.write("hold", "");
    site.submit("--no-wait").unwrap();
    site.edit_script("-nev 8", "-nev 12");
    fs::remove_file(site.path("hold")).unwrap();
    while site.status().is_ok_and(|said| said.starts_with("running")) {
        std::thread::sleep(Duration::from_millis(50));
    }
    assert_says(&site.status().unwrap_err(), &["nothing was merged", "no longer the job that was submitted"]);
}

#[test]
fn event_lists_merge_too_and_shards_may_be_empty() {
    let site = Site::local();
    site.edit_script("events begin", "events begin -nev 3");
    site.submit("--shards 5").unwrap();
    site.assert_same_as_one_process();
    let script = "talkto RooEventInput { input stream Tag tag; collection add $env(EVENT_STORE)/z500 }
        path create All RooCreateCM EventIdLoad RooEventUpdate
        talkto RooEventOutput { output events Some \"$env(EVENT_STORE)/a\\nlist.h5\"; output paths Some All }
        puts -nonewline chatter
        events begin";
    site.write(&format!("{AWKWARD}.tcl"), script);
    site.submit("").unwrap();
    stdout(site.command("whole", site.root.path().join("zpeak")).arg(format!("{AWKWARD}.tcl")));
    let list = |store| fs::read_to_string(site.path(store).join("a\nlist.h5")).unwrap();
    assert_eq!((list("store"), list("store").lines().count()), (list("whole"), 4));
}

#[test]
fn nothing_is_replaced_without_force_and_an_input_never() {
    let site = Site::local();
    site.edit_script("events begin", "events begin -nev 8");
    for name in ["store/shard-2-of-4.z500-tag.h5", "store/z500-truth.h5"] {
        site.write(name, "precious");
        assert_says(&site.submit("").unwrap_err(), &[name, "exists already"]);
    }
    assert_eq!(site.take_runs(), "");
    site.submit("--force").unwrap();
    site.take_runs();
    assert_says(&site.submit("").unwrap(), &["this job is complete"]);
    assert_eq!(site.take_runs(), "");

    site.edit_script("z500-[string tolower $stream].h5", "../store/z500.h5");
    assert_says(&site.submit("--force").unwrap_err(), &["both an input and an output"]);
}

#[test]
fn a_job_that_cannot_work_is_not_submitted() {
    let cases = [
        ("events begin", "", "no `events begin`"),
        ("talkto EventIdLoad", "talkto EventIdLod", "EventIdLod"),
        ("/z500.h5", "/z501.h5", "z501"),
        ("{Tag AOD Truth}", "{}", "nothing to merge"),
        ("/z500-", "/nowhere/z500-", "nowhere"),
    ];
    let site = Site::local();
    let script = fs::read_to_string(site.path(&format!("{AWKWARD}.tcl"))).unwrap();
    for (from, to, cause) in cases {
        site.write(&format!("{AWKWARD}.tcl"), &script.replace(from, to));
        assert_says(&site.submit("").unwrap_err(), &[cause]);
    }
    assert_eq!(Vec::from_iter(site.stored()), ["z500.h5"]);
}

#[test]
fn a_dry_run_prints_the_submission_and_writes_nothing() {
    let mut site = Site::local();
    let cases: [(_, _, &[_]); 3] = [
        ("local", "", &["--retries 1 1 2 3 4"]),
        ("slurm", "--option=--comment=$x", &["--array=1-4", "afterok:", "'--comment=$x'"]),
        ("htcondor", "--retries 3", &["RETRY shard-4 3", "PARENT shard-4 CHILD merge", "condor_submit_dag"]),
    ];
    for (engine, options, parts) in cases {
        site.engine = engine;
        assert_says(&site.submit(&format!("--dry-run {options}")).unwrap(), parts);
    }
    assert_eq!((Vec::from_iter(site.stored()), site.take_runs()), (vec!["z500.h5".into()], String::new()));
}
