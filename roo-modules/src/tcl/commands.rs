//! The commands of the job language, on plain words. `help.txt` lists them, and errors quote from it.

use std::fmt::Write;

use crate::paths::Kind;
use crate::plan::Entry;
use crate::registry::Role;
use crate::{Context, Job, Result, Rollover, anyhow, bail, ensure};

const HELP: &str = include_str!("help.txt");

/// The commands that [`Session::execute`] takes.
pub(super) const COMMANDS: [&str; 15] = [
    "module",
    "mod",
    "sequence",
    "seq",
    "path",
    "events",
    "ev",
    "input",
    "collection",
    "select",
    "define",
    "output",
    "show",
    "help",
    "echo",
];

/// A job, and the module whose menu is open.
pub(super) struct Session {
    pub(super) job: Job,
    pub(super) menu: Option<String>,
}

impl Session {
    /// Runs a command, and returns what it prints.
    pub(super) fn execute(&mut self, words: &[&str]) -> Result<String> {
        let mut out = String::new();
        match words {
            ["module" | "mod", rest @ ..] => self.module(rest, &mut out)?,
            ["sequence" | "seq", rest @ ..] => self.list(Kind::Sequence, rest, &mut out)?,
            ["path", rest @ ..] => self.list(Kind::Path, rest, &mut out)?,
            ["events" | "ev", rest @ ..] => self.events(rest)?,
            ["input" | "collection" | "select" | "define", ..] => self.input(words, &mut out)?,
            ["output", rest @ ..] => self.output(rest, &mut out)?,
            ["echo", rest @ ..] => writeln!(out, "{}", rest.join(" "))?,
            ["show"] => describe(self.talking()?, &mut out)?,
            ["help"] => {
                out.push_str(HELP);
                self.talking().map_or(Ok(()), |entry| describe(entry, &mut out))?;
            }
            _ => return Err(usage(words[0], &words[1..])),
        }
        Ok(out)
    }

    /// Runs `NAME set|get|list`, and returns its result and what it prints.
    pub(super) fn parameter(&mut self, words: &[&str]) -> Result<(String, String)> {
        let entry = self.talking()?;
        let (module, value) = (entry.name.clone(), entry.parameters.find(words[0])?.value.clone());
        match words {
            [name, "set", value] => self.job.set(&module, name, value).map(|()| Default::default()),
            [_, "get"] => Ok((value, String::new())),
            [name, "list"] => Ok((String::new(), format!("{name} = {value}\n"))),
            _ => bail!("usage: {0} set VALUE, {0} get, or {0} list", words[0]),
        }
    }

    /// The parameters of the module whose menu is open.
    pub(super) fn parameter_names(&self) -> Vec<String> {
        self.talking()
            .iter()
            .flat_map(|entry| &entry.parameters.declared)
            .map(|declared| declared.name.clone())
            .collect()
    }

    fn talking(&self) -> Result<&Entry> {
        self.job.plan.module(
            self.menu.as_deref().context("this needs a module's menu; enter it with `module talk MODULE`")?,
        )
    }

    fn module(&mut self, words: &[&str], out: &mut String) -> Result<()> {
        let job = &mut self.job;
        match words {
            ["list"] => {
                for Entry { name, help, enabled, .. } in &job.plan.modules {
                    writeln!(out, "{name:<24} {help}{}", if *enabled { "" } else { " (disabled)" })?;
                }
            }
            ["talk" | "talkTo" | "talkto", module] => self.menu = Some(job.plan.module(module)?.name.clone()),
            // As in BaBar, `all` leaves the input and output modules alone.
            [verb @ ("enable" | "disable"), "all"] => {
                let on_paths = |entry: &&mut Entry| {
                    !matches!(entry.role, Role::Input | Role::Source(_) | Role::Output(_))
                };
                job.editable()?
                    .modules
                    .iter_mut()
                    .filter(on_paths)
                    .for_each(|entry| entry.enabled = *verb == "enable");
            }
            [verb @ ("enable" | "disable"), modules @ ..] if !modules.is_empty() => {
                modules.iter().try_for_each(|module| job.enable(module, *verb == "enable"))?;
            }
            ["shardable", modules @ ..] if !modules.is_empty() => {
                modules.iter().try_for_each(|module| job.set_shardable(module))?;
            }
            ["resumable", modules @ ..] if !modules.is_empty() => {
                modules.iter().try_for_each(|module| job.set_resumable(module))?;
            }
            ["onError", module, "fail"] => job.set_skipping(module, 0)?,
            ["onError", module, "skip", most] => {
                let number =
                    most.parse().ok().with_context(|| format!("skip takes a whole number, not {most:?}"));
                job.set_skipping(module, number?)?
            }
            ["clone", module, name] => job.clone_module(module, name)?,
            ["input", module] => job.set_source(module)?,
            ["output", module] => job.output_of(module).map(drop).and_then(|()| job.enable(module, true))?,
            _ => return Err(usage("module", words)),
        }
        Ok(())
    }

    fn list(&mut self, kind: Kind, words: &[&str], out: &mut String) -> Result<()> {
        if words == ["list"] {
            for list in self.job.plan.lists.of_kind(kind) {
                writeln!(
                    out,
                    "{}{}: {}",
                    list.name,
                    if list.enabled { "" } else { " (disabled)" },
                    list.items.join(" ")
                )?;
            }
            return Ok(());
        }
        let plan = self.job.editable()?;
        let place = |items: &[String], item: &str| {
            items
                .iter()
                .position(|other| other == item)
                .ok_or_else(|| roo_scribes::Error::unknown("item", item, items))
        };
        match words {
            ["create", name, items @ ..] => plan.create_list(kind, name, items)?,
            [verb @ ("append" | "insert"), name, rest @ ..] if !rest.is_empty() => {
                let list = plan.lists.position(kind, name)?;
                let items = &plan.lists.0[list].items;
                let (at, new) = match (*verb, rest) {
                    ("append", ["-after", item, new @ ..]) => (place(items, item)? + 1, new),
                    ("insert", ["-before", item, new @ ..]) => (place(items, item)?, new),
                    ("append", new) => (items.len(), new),
                    (_, new) => (0, new),
                };
                let new = plan.checked_items(new)?;
                plan.lists.0[list].items.splice(at..at, new);
            }
            ["remove", name, gone @ ..] if !gone.is_empty() => {
                let list = plan.lists.position(kind, name)?;
                for item in gone {
                    let at = place(&plan.lists.0[list].items, item)?;
                    plan.lists.0[list].items.remove(at);
                }
            }
            [verb @ ("delete" | "enable" | "disable"), names @ ..] if !names.is_empty() => {
                for name in names {
                    let list = plan.lists.position(kind, name)?;
                    plan.lists.0[list].enabled = *verb == "enable";
                    if *verb == "delete" {
                        plan.lists.0.remove(list);
                        let sinks = plan.modules.iter_mut().flat_map(|entry| &mut entry.output.sinks);
                        let users = plan.lists.0.iter_mut().map(|other| &mut other.items);
                        users
                            .chain(sinks.map(|sink| &mut sink.paths))
                            .for_each(|items| items.retain(|item| item != name));
                    }
                }
            }
            _ => return Err(usage(kind.noun(), words)),
        }
        Ok(())
    }

    fn events(&mut self, words: &[&str]) -> Result<()> {
        let Some((verb, mut options)) = words.split_first() else { return Err(usage("events", words)) };
        let begins = match *verb {
            "begin" | "beg" => true,
            "continue" | "cont" => false,
            _ => return Err(usage("events", words)),
        };
        let mut count = None;
        while let [option, value, rest @ ..] = options {
            let number = || {
                value.parse().ok().with_context(|| format!("{option} takes a whole number, not {value:?}"))
            };
            match *option {
                "-nev" => count = Some(number()?).filter(|&count| count > 0),
                "-skip" if begins => self.job.set_skip(number()?)?,
                _ => break,
            }
            options = rest;
        }
        ensure!(options.is_empty(), usage("events", words));
        if begins { self.job.begin(count) } else { self.job.resume(count) }
    }

    fn input(&mut self, words: &[&str], out: &mut String) -> Result<()> {
        ensure!(
            self.talking().is_ok_and(|entry| matches!(entry.role, Role::Input)),
            "`{}` needs `module talk RooEventInput` first",
            words[0]
        );
        let job = &mut self.job;
        match words {
            ["input", "stream", name] => job.input()?.add_stream(name, "")?,
            ["input", "stream", name, "-from", collections @ ..] => {
                job.input()?.add_stream_from(name, "", collections)?
            }
            ["input", "stream", name, suffix] => job.input()?.add_stream(name, suffix)?,
            ["input", "stream", name, suffix, "-from", collections @ ..] => {
                job.input()?.add_stream_from(name, suffix, collections)?
            }
            ["input", "pair", way] => job.input()?.set_pair(way.parse()?),
            ["input", "duplicates", way] => job.input()?.set_duplicates(way.parse()?),
            ["input", "list"] => {
                job.plan.input.streams.iter().try_for_each(|stream| writeln!(out, "{stream}"))?
            }
            ["collection", "add", names @ ..] if !names.is_empty() => {
                names.iter().try_for_each(|name| job.input().map(|input| input.add_collection(name)))?;
            }
            ["collection", "read", file] => job.input()?.add_collection_list(file)?,
            ["collection", "list"] => {
                job.plan.input.collections.iter().try_for_each(|(name, _)| writeln!(out, "{name}"))?
            }
            ["select", "all"] => job.input()?.select_all(),
            ["select", "where", condition] => job.input()?.select_where(condition)?,
            ["select", "lumis", file] => job.input()?.select_lumis(file)?,
            ["define", name, expression] => job.input()?.define(name, expression)?,
            ["select", "list", file] => job.input()?.select_list(file)?,
            _ => return Err(usage(words[0], &words[1..])),
        }
        Ok(())
    }

    fn output(&mut self, words: &[&str], out: &mut String) -> Result<()> {
        let entry = self.talking().ok().filter(|entry| matches!(entry.role, Role::Output(_)));
        let entry = entry.context("`output` needs `module talk RooEventOutput` first")?;
        let module = entry.name.clone();
        match words {
            ["list"] => {
                for sink in &entry.output.sinks {
                    let state = if sink.enabled { "" } else { " (disabled)" };
                    writeln!(out, "{}{state} {}: {}", sink.name, sink.path.display(), sink.paths.join(" "))?;
                }
            }
            ["stream", name, file] => self.job.output_of(&module)?.add_stream(name, file, &[])?,
            ["rollover", options @ ..] if !options.is_empty() => self.job.set_rollover(rollover(options)?)?,
            ["results", file] => self.job.set_results_file(file)?,
            ["events", name, file] => self.job.output_of(&module)?.add_event_list(name, file, &[])?,
            ["keep", name, rest @ ..] if !rest.is_empty() => self.job.output_of(&module)?.keep(name, rest)?,
            ["drop", name, rest @ ..] if !rest.is_empty() => self.job.output_of(&module)?.drop(name, rest)?,
            ["paths", name, rest @ ..] if !rest.is_empty() => {
                let paths = if matches!(rest[0], "-add" | "-remove") { &rest[1..] } else { rest };
                paths.iter().try_for_each(|path| self.job.plan.lists.position(Kind::Path, path).map(drop))?;
                let sink = self.job.output_of(&module)?.sink(name)?;
                sink.paths.retain(|path| !paths.contains(&path.as_str()));
                sink.paths.extend(paths.iter().filter(|_| rest[0] != "-remove").map(ToString::to_string));
            }
            [verb @ ("enable" | "disable"), names @ ..] if !names.is_empty() => {
                let output = self.job.output_of(&module)?;
                names
                    .iter()
                    .try_for_each(|name| output.sink(name).map(|sink| sink.enabled = *verb == "enable"))?;
            }
            _ => return Err(usage("output", words)),
        }
        Ok(())
    }
}

fn rollover(options: &[&str]) -> Result<Rollover> {
    let mut rollover = Rollover::default();
    for option in options.chunks(2) {
        match option {
            ["-size", size] => {
                let bytes = size.parse::<bytesize::ByteSize>().ok().map(|size| size.as_u64());
                rollover.bytes =
                    Some(bytes.with_context(|| format!("-size takes a size such as 2GB, not {size:?}"))?);
            }
            ["-events", count] => {
                let refusal = || format!("-events takes a whole number from 1, not {count:?}");
                rollover.events = Some(count.parse().ok().with_context(refusal)?);
            }
            _ => return Err(usage("output", &["rollover"])),
        }
    }
    Ok(rollover)
}

pub(crate) fn describe(entry: &Entry, out: &mut String) -> Result<()> {
    writeln!(out, "{}: {}", entry.name, entry.help)?;
    for it in &entry.parameters.declared {
        writeln!(out, "  {:<32}  {} ({})", format!("{} = {}", it.name, it.value), it.help, it.kind)?;
    }
    Ok(())
}

/// The right forms of a subcommand, or the nearest subcommand.
fn usage(command: &str, words: &[&str]) -> crate::Error {
    // The help describes paths and sequences in the same lines.
    let listed = if command == "sequence" { "path" } else { command };
    let lines = HELP
        .lines()
        .filter_map(|line| line.trim().split("  ").next())
        .filter(|line| line.split(' ').next() == Some(listed));
    let verbs = |line: &'static str| line.split(' ').nth(1).unwrap_or_default().split('|');
    let fitting: Vec<_> = lines
        .clone()
        .filter(|line| {
            words.first().is_none_or(|word| verbs(line).any(|verb| verb == *word || verb.is_empty()))
        })
        .collect();
    match words.first() {
        Some(word) if fitting.is_empty() => {
            roo_scribes::Error::unknown("subcommand", word, lines.flat_map(verbs)).into()
        }
        _ if listed != command => {
            anyhow!(
                "usage: {}",
                fitting.join(", or ").replace("path ", "sequence ").replace("PATH", "SEQUENCE")
            )
        }
        _ => anyhow!("usage: {}", fitting.join(", or ")),
    }
}
