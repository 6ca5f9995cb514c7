//! Flipped bits, truncations and wiped blocks.

use std::fs;

use fastrand::Rng;

use crate::site::Site;
use crate::trials::{Trials, Verdict, require, share};

/// Trials for each of the nine files.
const FULL_ROUNDS: usize = 693;

const MERGED: &str = r#"for n in 1 2; do OUT=$n.h5 EVENTS="${n}1 ${n}6" WORDS=10000 roo-stress-job write.tcl; done
    roo merge 1.h5 2.h5 -o sound.h5
    grep -q _segments sound.h5"#;

/// With 3,000 runs, a stream's description is too large for the header that HDF5's checksum covers.
const LARGE_ATTRIBUTE: &str =
    "OUT=runs.h5 EVENTS='10 30010 10' BEFORE='module disable RooFakeScribeChk' roo-stress-job write.tcl
    roo skim runs.h5 -o sound.h5 --streams Tag --keep id";

/// A skim lists the identities of its events. This one is thinned too, and has results.
const SKIMMED: &str = "OUT=all.h5 EVENTS='1 201' roo-stress-job write.tcl
    roo skim all.h5 -o sound.h5 --where 'id.event % 3 > 0' --referred list";

/// Few of a file's bits decide how others are read. They lie around these: a zstd frame's header, a chunk index, a
/// global heap, the superblock, and a description with the name and type of its attribute.
const LANDMARKS: [&[u8]; 5] = [b"\x28\xb5\x2f\xfd", b"EAIB", b"GCOL", b"\x89HDF", b"{\"crc32\""];

/// In Cyclus's files: the nodes of an index, the heaps, a group's list of names, and a table's attributes.
const TABLE_LANDMARKS: [&[u8]; 7] =
    [b"TREE", b"GCOL", b"HEAP", b"SNOD", b"shape", b"FIELD_", b"cyclus_dbtypes"];

const READERS: [&str; 3] = ["roo dump bad.h5", "roo ls bad.h5 --json", "IN=bad.h5 roo-stress-job read.tcl"];

#[test]
fn a_damaged_split_file_gives_an_error_or_the_right_data() {
    with_each_compression(Trials::new("Damaged files, split"), true);
}

#[test]
fn a_damaged_unsplit_file_gives_an_error_or_the_right_data() {
    with_each_compression(Trials::new("Damaged files, unsplit"), false);
}

#[test]
fn damage_to_a_merge_a_skim_or_a_large_attribute_gives_an_error_or_the_right_data() {
    let mut trials = Trials::new("Damaged files, other");
    try_file(&mut trials, "merged", MERGED, &READERS);
    try_file(&mut trials, "large attribute", LARGE_ATTRIBUTE, &READERS[..2]);
    let result = "roo hist bad.h5 --result Everything.events --json";
    try_file(&mut trials, "skim", SKIMMED, &[READERS[0], result, READERS[1], READERS[2]]);
    trials.finish(&["error"]);
}

/// Its format has no checksums on its structure, so the data may be wrong. HDF5 once crashed on many of these.
#[test]
fn a_damaged_cyclus_database_never_crashes_and_a_failed_append_leaves_it_alone() {
    let (mut trials, site) = (Trials::new("Damaged Cyclus databases"), Site::new());
    site.ok("roo-stress-append sound.h5 1 --threads 1");
    let sound = fs::read(site.path("sound.h5")).unwrap();
    let landmarks = places(&sound, &TABLE_LANDMARKS);
    for round in 0..share(33, 3 * FULL_ROUNDS) {
        let (bytes, how, detail) = damage(&sound, &landmarks, round, &mut trials.rng);
        fs::write(site.path("bad.h5"), &bytes).unwrap();
        for (action, line) in
            [("read", "roo dump bad.h5"), ("append", "roo-stress-append bad.h5 2 --threads 2")]
        {
            let ran = site.run(line);
            let is_orderly = ran.failed_with("bad.h5") && fs::read(site.path("bad.h5")).unwrap() == bytes;
            let verdict =
                if ran.status.success() { Ok("done") } else { require(is_orderly, &ran).map(|()| "error") };
            trials.note(format!("{action}, {how}"), &detail, verdict);
        }
    }
    trials.finish(&["error"]);
}

fn with_each_compression(mut trials: Trials, split: bool) {
    for compression in ["zstd", "deflate", "none"] {
        let recipe = format!("OUT=sound.h5 SPLIT={split} COMPRESSION={compression} roo-stress-job write.tcl");
        try_file(&mut trials, compression, &recipe, &READERS);
    }
    trials.finish(&["error"]);
}

/// `recipe` makes `sound.h5`.
fn try_file(trials: &mut Trials, kind: &str, recipe: &str, readers: &[&str]) {
    let site = Site::new();
    site.ok(&format!("set -e; {recipe}\n cp sound.h5 bad.h5; roo verify bad.h5"));
    let right: Vec<_> = readers.iter().map(|&line| (line, site.ok(line))).collect();
    let sound = fs::read(site.path("sound.h5")).unwrap();
    let landmarks = places(&sound, &LANDMARKS);
    for round in 0..share(11, FULL_ROUNDS) {
        let (bytes, how, detail) = damage(&sound, &landmarks, round, &mut trials.rng);
        fs::write(site.path("bad.h5"), &bytes).unwrap();
        // A job reads every fourth.
        let verdict = judge(&site, if round % 4 == 1 { &right } else { &right[..2] });
        trials.note(format!("{kind}, {how}"), detail, verdict);
    }
}

/// For each of `marks` that `bytes` has, where it is.
fn places(bytes: &[u8], marks: &[&[u8]]) -> Vec<Vec<usize>> {
    let places = |mark: &&[u8]| Vec::from_iter((0..bytes.len()).filter(|&at| bytes[at..].starts_with(mark)));
    marks.iter().map(places).filter(|places| !places.is_empty()).collect()
}

/// Of eleven rounds, one cuts the file short, one fills a sector or a page with zeros, three flip a bit near a
/// landmark, and six flip one anywhere.
fn damage(
    sound: &[u8],
    landmarks: &[Vec<usize>],
    round: usize,
    rng: &mut Rng,
) -> (Vec<u8>, &'static str, String) {
    let (mut bytes, mut at) = (sound.to_vec(), rng.usize(..sound.len()));
    if round % 11 == 9 {
        return (sound[..at].to_vec(), "cut", format!("cut to {at} bytes"));
    }
    if round % 11 == 10 {
        let size = if rng.bool() { 512 } else { 4096 };
        bytes.chunks_mut(size).nth(at / size).unwrap().fill(0);
        return (bytes, "wipe", format!("block {} of {size} bytes", at / size));
    }
    if round % 11 < 3 {
        let places = rng.choice(landmarks).unwrap();
        let mark = *rng.choice(places).unwrap();
        let near = if sound[mark] == b'{' { mark - 32..mark + 16 } else { mark..mark + rng.usize(8..64) };
        at = rng.usize(near).min(sound.len() - 1);
    }
    let bit = rng.u8(..8);
    bytes[at] ^= 1 << bit;
    (bytes, "flip", format!("bit {bit} of byte {at}"))
}

/// Each reader gives what is `right`, or the start of that and an error, which `roo verify` must then report too.
fn judge(site: &Site, right: &[(&str, String)]) -> Verdict {
    let mut is_read = true;
    for (line, right) in right {
        let ran = site.run(line);
        if ran.status.success() {
            require(ran.stdout == *right, format!("{line} gave wrong data"))?;
        } else {
            require(ran.failed_with("bad.h5"), format!("{line}: {ran}"))?;
            require(right.starts_with(&ran.stdout), format!("{line} gave wrong data before its error"))?;
            is_read = false;
        }
    }
    let verified = site.run("roo verify bad.h5 >&2");
    if verified.status.success() {
        return require(is_read, "roo verify passed a file that cannot be read").map(|()| "right data");
    }
    require(verified.failed_with("bad.h5"), format!("roo verify: {verified}"))?;
    Ok(if is_read { "right data, and verify finds the damage" } else { "error" })
}
