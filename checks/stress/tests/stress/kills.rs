//! SIGKILL, and the order of calls that a power cut depends on.

use crate::site::Ran;
use crate::tracer::{self, Call, PHASES, Phase};
use crate::trials::{Trials, Verdict, require, share};
use crate::writers::{Subject, WRITERS, site_with_inputs};

#[test]
fn a_killed_writer_leaves_nothing_the_earlier_file_or_a_complete_one() {
    let site = site_with_inputs();
    if !tracer::is_available(&site) {
        return;
    }
    let mut trials = Trials::new("Kills");
    let rounds = share(3, 5 * PHASES.len());
    for (at, writer) in WRITERS.iter().enumerate() {
        let subject = Subject::new(&site, writer);
        let calls = subject.calls();
        check_order(&subject, &calls);
        let phases = PHASES.iter().cycle().skip(at * rounds).take(rounds);
        let mut moments: Vec<_> =
            phases.map(|&phase| tracer::choose(&calls, phase, &mut trials.rng)).collect();
        // Between two renames.
        moments.extend(calls.iter().filter(|call| call.phase == Phase::Renaming).skip(1));
        for call in moments {
            let ran = subject.inject(call, "signal=KILL", false, &mut trials.rng);
            trials.note(
                format!("{:?}", call.phase),
                format!("{}, {call}", writer.name),
                judge(&subject, &ran),
            );
        }
    }
    trials.finish(&["nothing changed, a leftover", "some published, the rest complete", "all published"]);
}

fn judge(subject: &Subject, ran: &Ran) -> Verdict {
    require(ran.status.code().is_none(), format!("it was not killed: {ran}"))?;
    let (published, leftovers) = (subject.published()?, subject.leftovers());
    for name in
        leftovers.iter().filter(|name| !name.ends_with(".partial.lock") && !name.ends_with(".partial.old"))
    {
        let listing = subject.site.run(&format!("roo ls {name}"));
        let is_told = matches!(listing.status.code(), Some(0 | 1)) && listing.stderr.contains("unfinished");
        require(is_told, format!("{name} is not recognised as unfinished: {listing}"))?;
    }
    if published == subject.writer.outputs.len() || leftovers.is_empty() {
        return Ok(if published == 0 { "nothing changed" } else { "all published" });
    }
    subject
        .check_success(&subject.site.run(&subject.writer.line(2)))
        .map_err(|fault| format!("rerun: {fault}"))?;
    Ok(if published == 0 { "nothing changed, a leftover" } else { "some published, the rest complete" })
}

/// Each file is synced after its last change and before the first rename, and the folder after the last.
fn check_order(Subject { writer, .. }: &Subject, calls: &[Call]) {
    let renames = |call: &Call| call.phase == Phase::Renaming;
    let (first, last) = (calls.iter().position(renames).unwrap(), calls.iter().rposition(renames).unwrap());
    for name in writer.outputs {
        let changes = |call: &Call| call.name != "close" && !renames(call) && call.arguments.contains(name);
        let at = calls.iter().rposition(changes).unwrap();
        assert!(at < first && calls[at].name == "fsync", "{}: {name} ends with {}", writer.name, calls[at]);
    }
    let syncs_folder = |call: &Call| call.name == "fsync" && call.arguments.contains("/out>");
    if let Some(moved) =
        calls.iter().rposition(|call| renames(call) && call.arguments.contains(".partial.old"))
    {
        let next = calls[moved + 1..].iter().find(|call| renames(call) || syncs_folder(call)).unwrap();
        assert!(syncs_folder(next), "{}: the earlier files' move is not synced", writer.name);
    }
    assert!(calls[last..].iter().any(syncs_folder), "{}: the folder is not synced", writer.name);
}
