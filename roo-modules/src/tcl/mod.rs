//! Runs job scripts in Jim Tcl.

mod bindings;
mod commands;
mod expression;
mod standard;

use std::cell::{Cell, RefCell};
use std::io::{ErrorKind, IsTerminal, Write};
use std::path::Path;
use std::rc::Rc;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use commands::Session;
pub(crate) use commands::describe;
use jimtcl::error::ExitCode;
use jimtcl::{Interp, JimError, JimObject, JimResult};

use crate::{Job, Result, anyhow, bail, text};

/// The deepest nesting of `source`.
const MAX_SOURCES: usize = 64;

pub(crate) const PANICKED: &str = "the job panicked, and nothing was published";

impl Job {
    /// Runs the script `path` on this job, and hands the job back to be [finished](Self::finish).
    pub fn script(self, path: impl AsRef<Path>) -> Result<Self> {
        let shell = Shell::new(self)?;
        shell.set_arguments(path.as_ref(), &[])?;
        shell.run_file(path.as_ref())?;
        Ok(shell.into_job())
    }
}

/// An interpreter with the commands of one job.
pub(crate) struct Shell {
    interp: Interp,
    shared: Rc<Shared>,
}

struct Shared {
    session: RefCell<Session>,
    sources: Cell<usize>,
    /// Whether `events` ends the script.
    is_dry: Cell<bool>,
    idle: Arc<AtomicBool>,
}

impl Shared {
    fn read(&self, script: &Path) -> Result<String> {
        self.session.borrow_mut().job.plan.scripts.push(script.to_owned());
        text::read(script)
    }

    /// Keeps the command, and says whether this is a dry run.
    fn record(&self, words: &[&str]) -> bool {
        let job = &mut self.session.borrow_mut().job;
        if !job.has_begun() {
            job.plan.commands.push(words.iter().map(ToString::to_string).collect());
        }
        self.is_dry.get()
    }
}

/// Whether a script wants the job to go on.
#[derive(PartialEq)]
pub(crate) enum Flow {
    Continue,
    Exit,
}

impl Shell {
    pub(crate) fn new(job: Job) -> Result<Self> {
        let shared = Rc::new(Shared {
            session: Session { job, menu: None }.into(),
            sources: 0.into(),
            is_dry: false.into(),
            idle: Arc::new(true.into()),
        });
        let start = || {
            let interp = Interp::new()?;
            standard::define_all(&interp)?;
            bindings::define_all(&interp, &shared)?;
            JimResult::Ok(interp)
        };
        Ok(Self { interp: start().map_err(|error| anyhow!("Tcl did not start: {error}"))?, shared })
    }

    pub(crate) fn stop_before_events(&self) {
        self.shared.is_dry.set(true);
    }

    /// A flag that is set while Tcl has control, when nothing would notice the job's stop flag.
    pub(crate) fn idle_flag(&self) -> Arc<AtomicBool> {
        self.shared.idle.clone()
    }

    /// Sets `argv0`, `argv` and `argc`.
    pub(crate) fn set_arguments(&self, script: &Path, arguments: &[String]) -> Result<()> {
        let set = self.interp.set_script_args(Some(script), arguments);
        set.and_then(|()| self.interp.set_variable("argc", arguments.len()))
            .map_err(|error| anyhow!("{error}"))
    }

    pub(crate) fn run_file(&self, path: &Path) -> Result<Flow> {
        self.run(&path.to_string_lossy(), &self.shared.read(path)?)
    }

    /// Runs `script`, which errors call `name`.
    pub(crate) fn run(&self, name: &str, script: &str) -> Result<Flow> {
        match evaluate(&self.shared, &self.interp, name, script) {
            Ok(()) => Ok(Flow::Continue),
            Err(JimError::OtherCode(ExitCode::Exit)) => Ok(Flow::Exit),
            Err(JimError::Error(message)) => {
                // The trace has a procedure, file, line and command for each level, the innermost first.
                let trace: Vec<_> =
                    self.interp.stack_trace().list_iter().map(|word| word.to_string()).collect();
                let mut levels =
                    trace.chunks_exact(4).filter(|level| level[1] == name || Path::new(&level[1]).is_file());
                match levels.next().filter(|level| !level[1].is_empty()) {
                    Some(level) => {
                        let caller = levels.find(|outer| outer[1] != level[1] && !outer[1].is_empty());
                        let from = caller.map(|outer| format!(" (from {}:{})", outer[1], outer[2]));
                        bail!("{}:{}{}: {message}", level[1], level[2], from.unwrap_or_default())
                    }
                    None if name.is_empty() => bail!("{message}"),
                    None => bail!("{name}: {message}"),
                }
            }
            Err(other) => bail!("{name}: {other}"),
        }
    }

    /// Takes commands from the terminal until `exit` or the end of input. An error is shown, and the prompt returns.
    pub(crate) fn prompt(&self) -> Result<()> {
        let mut script = String::new();
        loop {
            let menu = self.shared.session.borrow().menu.clone().unwrap_or_else(|| "roo".to_owned());
            let prompt = if script.is_empty() { format!("{menu}> ") } else { "... ".to_owned() };
            match self.read_line(&prompt) {
                Ok(line) => script += &format!("{line}\n"),
                Err(ErrorKind::WouldBlock) => script.clear(),
                Err(_) => return Ok(()),
            }
            if call(&self.interp, &["info", "complete", &script]).is_ok_and(|complete| complete == "0") {
                continue;
            }
            let _ = call(&self.interp, &["history", "add", script.trim()]);
            let flow = self.run("", &std::mem::take(&mut script));
            let result = self.interp.result().to_string();
            let _ = print(&self.interp, "");
            match flow {
                Ok(Flow::Exit) => return Ok(()),
                Ok(Flow::Continue) if result.is_empty() => {}
                Ok(Flow::Continue) => writeln!(std::io::stdout(), "{result}")?,
                Err(error) => eprintln!("error: {}", hdf5_back::full_message(&*error)),
            }
        }
    }

    /// Jim's line editor gives no line for both Ctrl-C and the end of input, and sets `EAGAIN` for the first.
    fn read_line(&self, prompt: &str) -> Result<String, ErrorKind> {
        // This fails, and so replaces any earlier `EAGAIN`.
        let _ = std::fs::metadata("");
        let length = call(&self.interp, &["history", "getline", prompt, "::roo_line"]);
        let cause = std::io::Error::last_os_error().kind();
        let line =
            length.is_ok_and(|length| length != "-1").then(|| self.interp.get_global_variable("roo_line"));
        let cause = if std::io::stdin().is_terminal() { cause } else { ErrorKind::UnexpectedEof };
        line.flatten().map(|line| line.to_string()).ok_or(cause)
    }

    pub(crate) fn into_job(self) -> Job {
        self.shared.idle.store(false, Relaxed);
        drop(self.interp);
        Rc::into_inner(self.shared).expect("the commands ended with the interpreter").session.into_inner().job
    }
}

fn call(interp: &Interp, words: &[&str]) -> JimResult<String> {
    let command = JimObject::empty(interp);
    words.iter().for_each(|word| command.list_append(*word));
    interp.eval_object(&command).map(|result| result.to_string())
}

fn evaluate(shared: &Shared, interp: &Interp, name: &str, script: &str) -> JimResult<()> {
    if shared.sources.get() == MAX_SOURCES {
        return Err(format!("scripts source each other more than {MAX_SOURCES} deep").into());
    }
    let header = if name.is_empty() { String::new() } else { format!("# {name}\n") };
    shared.session.borrow_mut().job.plan.script += &format!("{header}{}\n", script.trim_end());
    let outer = call(interp, &["info", "script"])?;
    call(interp, &["info", "script", name])?;
    shared.sources.update(|depth| depth + 1);
    let result = interp.eval_source(name, 1, script);
    shared.sources.update(|depth| depth - 1);
    let value = interp.result().to_string();
    // Any command would wipe the trace of an error.
    if !matches!(result, Err(JimError::Error(_))) {
        call(interp, &["info", "script", &outer])?;
        interp.set_result(&interp.new_string(&value));
    }
    match result {
        Err(JimError::OtherCode(ExitCode::Return)) => Ok(()),
        other => other,
    }
}

/// Tcl's `puts` has a buffer of its own, which must be empty before we print.
fn print(interp: &Interp, text: &str) -> JimResult<()> {
    call(interp, &["stdout", "flush"])?;
    Ok(std::io::stdout().write_all(text.as_bytes())?)
}
