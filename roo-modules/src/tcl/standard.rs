//! Makes Jim do as Tcl does, where a job script would notice.

use std::path::{Component, Path, PathBuf};

use jimtcl::{Interp, JimError, JimObject, JimResult};

use super::call;
use super::expression::with_functions;

/// Where Jim's own command goes when ours takes its name.
const JIM: &str = "roo_jim_";

/// Says whether a word of a command is an expression, given its place and the word before it.
type IsExpression = fn(usize, &[u8]) -> bool;

pub(super) fn define_all(interp: &Interp) -> JimResult<()> {
    interp.eval(include_str!("functions.tcl"))?;
    interp.rename_command("expr", &format!("{JIM}expr"))?;
    interp.add_command("expr", expr)?;
    let conditional: [(_, IsExpression); 3] = [
        ("if", |at, before| at == 1 || before == b"elseif"),
        ("while", |at, _| at == 1),
        ("for", |at, _| at == 2),
    ];
    for (name, is_expression) in conditional {
        interp.rename_command(name, &format!("{JIM}{name}"))?;
        interp.add_command(name, move |interp: &Interp, words: &[JimObject]| {
            pass_on(interp, name, words, is_expression)
        })?;
    }
    interp.rename_command("file", &format!("{JIM}file"))?;
    interp.add_command("file", |interp: &Interp, words: &[JimObject]| match words {
        [_, verb, path] if verb.as_bytes() == b"normalize" => {
            Ok(normalize(path.as_str()?.as_ref())?.into_os_string().into_encoded_bytes())
        }
        _ => pass_on(interp, "file", words, |_, _| false),
    })
}

/// Runs Jim's command `name` with `words`, of which the first is left out.
fn pass_on(
    interp: &Interp,
    name: &str,
    words: &[JimObject],
    is_expression: IsExpression,
) -> JimResult<Vec<u8>> {
    let place = Place::of(interp, words)?;
    let command = interp.new_string(&format!("{JIM}{name}"));
    for (at, word) in words.iter().enumerate().skip(1) {
        // `clone` would lose the file and line that a word came from.
        command.list_append_obj(match is_expression(at, words[at - 1].as_bytes()) {
            true => place.expression(interp, word.as_str()?)?,
            false => JimObject::wrap(interp, word.get_raw()),
        });
    }
    Ok(place.run(interp, command)?.as_bytes().to_vec())
}

/// Jim's takes one word, and its result has only 12 digits.
fn expr(interp: &Interp, words: &[JimObject]) -> JimResult<String> {
    // Of several words, some are the values of variables, typed elsewhere.
    let place = if words.len() == 2 { Place::of(interp, words)? } else { Place::default() };
    let expression = words[1..].iter().map(exact_text).collect::<JimResult<Vec<_>>>()?.join(" ");
    let expression = place.expression(interp, &expression)?;
    let result = if place.file.is_empty() {
        interp.eval_expr(expression.as_str()?)?
    } else {
        let command = interp.new_string(&format!("{JIM}expr"));
        command.list_append_obj(expression);
        place.run(interp, command)?
    };
    Ok(float(&result).map_or_else(|| result.to_string(), all_digits))
}

/// Where a command stands in its script, for the errors of what runs in its place.
#[derive(Default)]
struct Place {
    file: String,
    line: u32,
}

impl Place {
    /// That of the first word that was typed as it is, if any.
    fn of(interp: &Interp, words: &[JimObject]) -> JimResult<Self> {
        for word in &words[1..] {
            let command = interp.new_string("info source");
            command.list_append_obj(JimObject::wrap(interp, word.get_raw()));
            let source = interp.eval_object(&command)?;
            let file = source.list_index(0)?.to_string();
            if !file.is_empty() {
                return Ok(Self { file, line: u32::try_from(&source.list_index(1)?)? });
            }
        }
        Ok(Self::default())
    }

    /// `text` as Jim can evaluate it.
    fn expression<'a>(&self, interp: &'a Interp, text: &str) -> JimResult<JimObject<'a>> {
        let exists = |command: &str| call(interp, &["exists", "-command", command]).is_ok_and(|it| it == "1");
        let command = interp.new_string("info source");
        command.list_append(with_functions(text, &exists));
        command.list_append(self.file.as_str());
        command.list_append(self.line);
        interp.eval_object(&command)
    }

    fn run<'a>(&self, interp: &'a Interp, command: JimObject) -> JimResult<JimObject<'a>> {
        interp.set_variable("::roo_command", command)?;
        match interp.eval_source(&self.file, self.line, "{*}$::roo_command") {
            Ok(()) => Ok(interp.result()),
            Err(JimError::Error(message)) => Err(message.replace(JIM, "").into()),
            Err(other) => Err(other),
        }
    }
}

/// The text of `word`, with the digits that Jim leaves out of a number that it has computed.
pub(super) fn exact_text(word: &JimObject) -> JimResult<String> {
    let text = word.as_str()?;
    Ok(float(word).filter(|value| text.parse() != Ok(*value)).map_or_else(|| text.to_owned(), all_digits))
}

/// The value of `word`, if it is a finite number and no integer.
fn float(word: &JimObject) -> Option<f64> {
    let text = word.as_str().ok()?;
    let is_float = text.contains(['.', 'e', 'E']) && text.parse().is_ok_and(f64::is_finite);
    is_float.then(|| f64::try_from(word).ok())?
}

/// The shortest text that reads back as `value`, as Tcl writes it.
fn all_digits(value: f64) -> String {
    match value.abs() {
        1e17.. => format!("{value:e}").replace('e', "e+"),
        size if size < 1e-4 && size > 0.0 => format!("{value:e}"),
        _ if value.fract() == 0.0 => format!("{value}.0"),
        _ => value.to_string(),
    }
}

/// An absolute path with no `.`, `..` or linked folder. It need not exist.
fn normalize(path: &Path) -> std::io::Result<PathBuf> {
    let mut normal = PathBuf::new();
    if path.as_os_str().is_empty() {
        return Ok(normal);
    }
    for part in std::path::absolute(path)?.components() {
        normal = normal.canonicalize().unwrap_or(normal);
        match part {
            Component::ParentDir => drop(normal.pop()),
            part => normal.push(part),
        }
    }
    Ok(normal)
}
