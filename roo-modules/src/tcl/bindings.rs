//! Makes the job's commands and its modules' parameters commands of Tcl.

use std::panic::{self, AssertUnwindSafe};
use std::rc::Rc;
use std::sync::atomic::Ordering::Relaxed;

use jimtcl::error::ExitCode;
use jimtcl::{Interp, JimError, JimObject, JimResult};

use super::commands::COMMANDS;
use super::standard::exact_text;
use super::{PANICKED, Shared, call, evaluate, print};

/// Where a Tcl command goes when a parameter takes its name, as `file` or `read` may.
const HIDDEN: &str = "roo_hidden_";

type Command = fn(&Rc<Shared>, &Interp, &[JimObject], &[&str]) -> JimResult<String>;

pub(super) fn define_all(interp: &Interp, shared: &Rc<Shared>) -> JimResult<()> {
    let special: [(_, Command); 4] =
        [("exit", exit), ("source", source), ("talkto", talkto), ("unknown", unknown)];
    let mut all = COMMANDS.map(|name| (name, framework as Command)).into_iter().chain(special);
    all.try_for_each(|(name, command)| define(interp, shared, name, command))
}

fn define(interp: &Interp, shared: &Rc<Shared>, name: &str, command: Command) -> JimResult<()> {
    let shared = shared.clone();
    interp.add_command(name, move |interp: &Interp, objects: &[JimObject]| {
        let words: Vec<_> = objects.iter().map(exact_text).collect::<JimResult<_>>()?;
        let words = Vec::from_iter(words.iter().map(String::as_str));
        check_quotes(&words)?;
        command(&shared, interp, objects, &words)
    })
}

fn failure(error: crate::Error) -> JimError {
    hdf5_back::full_message(&*error).into()
}

/// Word processors curl quotes. Tcl takes those for letters, so they would end up in the name of a file.
fn check_quotes(words: &[&str]) -> JimResult<()> {
    match words.iter().find(|word| word.starts_with(['“', '„', '‘']) && words[0] != "echo") {
        Some(word) => Err(format!("{word} starts with a curly quote; Tcl quotes with \"…\" or {{…}}").into()),
        None => Ok(()),
    }
}

fn framework(shared: &Rc<Shared>, interp: &Interp, _: &[JimObject], words: &[&str]) -> JimResult<String> {
    let runs_events = matches!(words[0], "events" | "ev");
    if shared.record(words) && runs_events {
        return Err(JimError::OtherCode(ExitCode::Exit));
    }
    print(interp, "")?;
    let menu = shared.session.borrow().menu.clone();
    shared.idle.store(!runs_events, Relaxed);
    let executed = panic::catch_unwind(AssertUnwindSafe(|| shared.session.borrow_mut().execute(words)));
    shared.idle.store(true, Relaxed);
    print(interp, &executed.map_err(|_| PANICKED)?.map_err(failure)?)?;
    if shared.session.borrow().menu != menu {
        let names = shared.session.borrow().parameter_names();
        names.iter().try_for_each(|name| share_name(shared, interp, name))?;
    }
    Ok(String::new())
}

/// Lets a parameter and a command of the same name both work.
fn share_name(shared: &Rc<Shared>, interp: &Interp, name: &str) -> JimResult<()> {
    let (hidden, exists) =
        (format!("{HIDDEN}{name}"), |name| call(interp, &["exists", "-command", name]).map(|it| it == "1"));
    if !exists(name)? || exists(&hidden)? {
        return Ok(());
    }
    interp.rename_command(name, &hidden)?;
    define(interp, shared, name, |shared, interp, _, words| {
        let is_parameter = shared.session.borrow().parameter_names().iter().any(|name| name == words[0]);
        match words {
            [_, "set", _] | [_, "get" | "list"] if is_parameter => parameter(shared, interp, words),
            _ if COMMANDS.contains(&words[0]) => framework(shared, interp, &[], words),
            _ => call(interp, &[&[format!("{HIDDEN}{}", words[0]).as_str()], &words[1..]].concat()),
        }
    })
}

fn parameter(shared: &Shared, interp: &Interp, words: &[&str]) -> JimResult<String> {
    shared.record(words);
    let (result, printed) = shared.session.borrow_mut().parameter(words).map_err(failure)?;
    print(interp, &printed).map(|()| result)
}

/// Tcl calls this for a command that it does not know, which is how parameters are set.
fn unknown(shared: &Rc<Shared>, interp: &Interp, _: &[JimObject], words: &[&str]) -> JimResult<String> {
    let parameters = shared.session.borrow().parameter_names();
    match &words[1..] {
        [name, rest @ ..]
            if parameters.iter().any(|known| known == name)
                || !parameters.is_empty() && rest.first() == Some(&"set") =>
        {
            parameter(shared, interp, &words[1..])
        }
        [name, "set", _] => {
            Err(format!("\"{name}\" is no command; a parameter is set after `module talk MODULE`").into())
        }
        unknown => {
            let tcl = call(interp, &["lsort", &call(interp, &["info", "commands"])?])?;
            let known = COMMANDS
                .into_iter()
                .chain(["talkto", "source", "exit"])
                .chain(parameters.iter().map(String::as_str))
                .chain(
                    tcl.split(' ').filter(|name| name.bytes().all(|letter| letter.is_ascii_alphanumeric())),
                );
            Err(failure(roo_scribes::Error::unknown("command", unknown.first().unwrap_or(&""), known).into()))
        }
    }
}

fn exit(shared: &Rc<Shared>, _: &Interp, _: &[JimObject], words: &[&str]) -> JimResult<String> {
    match words {
        [_] if shared.session.borrow_mut().menu.take().is_some() => Ok(String::new()),
        [_] | [_, "0"] => Err(JimError::OtherCode(ExitCode::Exit)),
        _ => Err(format!("the script ended with `{}`", words.join(" ")).into()),
    }
}

fn source(shared: &Rc<Shared>, interp: &Interp, _: &[JimObject], words: &[&str]) -> JimResult<String> {
    let [_, path] = words else { return Err("usage: source FILE".into()) };
    evaluate(shared, interp, path, &shared.read(path.as_ref()).map_err(failure)?)
        .map(|()| interp.result().to_string())
}

fn talkto(shared: &Rc<Shared>, interp: &Interp, objects: &[JimObject], words: &[&str]) -> JimResult<String> {
    let ([_, module] | [_, module, _]) = words else { return Err("usage: talkto MODULE {SCRIPT}".into()) };
    let outer = shared.session.borrow().menu.clone();
    framework(shared, interp, objects, &["module", "talk", module])?;
    let Some(body) = objects.get(2) else { return Ok(String::new()) };
    // The object knows the file and line that it came from.
    let result =
        interp.eval_object(&JimObject::wrap(interp, body.get_raw())).map(|result| result.to_string());
    shared.session.borrow_mut().menu = outer;
    result
}
