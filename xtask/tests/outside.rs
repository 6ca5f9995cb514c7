//! `new-loader` as a user outside the workspace meets it.

use std::fs;
use std::path::Path;
use std::process::{Command, Output};

/// Writes with the loader, or reads with no loader and so only needs the class. The feature `linked` names the crate.
const PROGRAM: &str = r#"
#[cfg(feature = "linked")]
use calo_hit as _;

use roo_modules::scribes::{ClonesScribe, ConversionManager, EventFile, Options, Placement};

fn main() -> roo_modules::Result<()> {
    if std::env::args().nth(1).is_some_and(|task| task == "write") {
        let mut job = roo_modules::Job::new()?;
        job.set_replace(true)?;
        job.create_path("Everything", &["RooCreateCM", "CaloHitLoad"])?;
        job.output()?.add_stream("AOD", "run-aod.h5", &["Everything"])?;
        job.begin(Some(3))?;
        job.finish()?;
    }
    let stream = EventFile::open("run-aod.h5", &Options::default())?.stream("AOD")?;
    println!("{} events of {}", stream.entries(), stream.branch("calo_hit")?.class().unwrap().id);
    if cfg!(not(feature = "linked")) {
        let mut manager = ConversionManager::default();
        manager.add_for_input(ClonesScribe::<()>::new(Placement::new("AOD", "calo_hit")));
        manager.open_input(vec![stream])?;
    }
    Ok(())
}
"#;

fn new_loader(folder: &Path) -> Output {
    Command::new(env!("CARGO_BIN_EXE_xtask")).arg("new-loader").arg(folder).output().unwrap()
}

#[track_caller]
fn stdout(output: Output) -> String {
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

#[track_caller]
fn assert_fails(output: Output, message: &str) {
    let stderr = String::from_utf8_lossy(&output.stderr);
    assert!(!output.status.success() && stderr.contains(message), "{stderr}");
}

/// Runs cargo with the user's crates optimised or not. Their settings decide which registrations the linker keeps,
/// so all builds share one unoptimised copy of the dependencies, which takes a third of the time.
fn cargo(folder: &Path, optimised: bool, arguments: &[&str]) -> Output {
    let mut cargo = Command::new(env!("CARGO"));
    for (profile, optimised) in [("profile.dev", optimised), ("profile.dev.package.'*'", false)] {
        cargo.arg(format!("--config={profile}.opt-level={}", if optimised { 3 } else { 0 }));
        cargo.arg(format!("--config={profile}.debug-assertions={}", !optimised));
    }
    cargo.args(arguments).current_dir(folder).env("CARGO_TARGET_DIR", target());
    cargo.envs([("CARGO_PROFILE_DEV_DEBUG", "false"), ("CARGO_INCREMENTAL", "0")]);
    cargo.env("RUSTFLAGS", "-Cembed-bitcode=yes").output().unwrap()
}

fn target() -> std::path::PathBuf {
    Path::new(env!("CARGO_TARGET_TMPDIR")).join("outside")
}

#[test]
#[ignore = "builds roo a second time; CI runs it"]
fn new_loader_works_unoptimised_optimised_and_with_lto_or_says_how_to_link_it() {
    let folder = tempfile::tempdir().unwrap();
    let root = &folder.path().join("a user's code/calo-hit");
    stdout(new_loader(root));
    assert!(stdout(cargo(root, false, &["test"])).contains("objects_and_references_come_back ... ok"));

    let library = fs::read_to_string(root.join("src/lib.rs")).unwrap();
    fs::write(root.join("src/lib.rs"), library.replace("energy: f32", "energy: f64")).unwrap();
    let refusal = String::from_utf8(cargo(root, false, &["test", "--lib"]).stdout).unwrap();
    assert!(refusal.contains("CaloHitR_001 was edited (`energy` was f32, and is now f64)"), "{refusal}");
    fs::write(root.join("src/lib.rs"), library).unwrap();

    let manifest = fs::read_to_string(root.join("Cargo.toml")).unwrap();
    fs::write(root.join("Cargo.toml"), manifest + "\n[features]\nlinked = []\n").unwrap();
    fs::write(root.join("src/main.rs"), PROGRAM).unwrap();
    let run =
        |task| Command::new(target().join("debug/calo-hit")).arg(task).current_dir(root).output().unwrap();
    for (optimised, lto) in [(false, "-Clto=off"), (true, "-Clto=off"), (true, "-Clto=fat")] {
        stdout(cargo(root, optimised, &["rustc", "--bin=calo-hit", "--features=linked", "--", lto]));
        assert_eq!(stdout(run("write")), "3 events of CaloHitR_001\n");
    }

    stdout(cargo(root, false, &["build"]));
    assert_fails(run("write"), "a module of another crate needs `use that_crate as _;`");
    assert_fails(
        run("read"),
        "run-aod.h5, stream AOD, branch calo_hit: CaloHitR_001 is not linked in (known: none); \
         a class needs `register_class!`, and the program `use its_crate as _;`",
    );
}

#[test]
fn new_loader_refuses_a_name_that_would_not_build_and_an_existing_folder() {
    let folder = tempfile::tempdir().unwrap();
    assert_fails(new_loader(&folder.path().join("event")), "uses the name Event for something else");
    assert_fails(new_loader(&folder.path().join("CaloHit")), "try calo_hit");
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 0);

    fs::create_dir(folder.path().join("taken")).unwrap();
    assert_fails(new_loader(&folder.path().join("taken")), "already exists");
}

#[test]
fn a_class_and_its_loader_take_five_lines_beside_their_fields() {
    let folder = tempfile::tempdir().unwrap();
    stdout(new_loader(&folder.path().join("hit")));
    let library = fs::read_to_string(folder.path().join("hit/src/lib.rs")).unwrap();
    let class =
        library.lines().skip_while(|line| !line.starts_with("#[derive")).take_while(|line| !line.is_empty());
    assert_eq!(class.filter(|line| !line.starts_with(' ')).count(), 5);
}
