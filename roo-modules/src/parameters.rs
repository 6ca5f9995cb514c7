//! Module parameters: each is declared once, with its type, default and help.

use std::path::PathBuf;
use std::rc::Rc;

use roo_scribes::{Compression, Thin};

use crate::conditions::SharedConditions;
use crate::results::Tally;
use crate::{Context, Error, Result, bail};

/// What one module declares: its parameters, results and conditions.
#[derive(Default)]
pub struct Parameters {
    /// What the user has set.
    pub(crate) given: Vec<(String, String)>,
    pub(crate) declared: Vec<Declared>,
    failure: Option<Error>,
    pub(crate) results: Vec<(String, Rc<Tally>)>,
    pub(crate) refused_result: Option<Error>,
    pub(crate) shared_conditions: SharedConditions,
    pub(crate) declared_conditions: usize,
    pub(crate) second_inputs: Vec<crate::overlay::SecondInput>,
}

#[cfg_attr(not(feature = "tcl"), allow(dead_code, reason = "only scripts show the kind and the help"))]
pub(crate) struct Declared {
    pub(crate) name: String,
    pub(crate) kind: String,
    pub(crate) value: String,
    pub(crate) help: String,
    pub(crate) files: Vec<PathBuf>,
}

impl Parameters {
    /// Declares a parameter, and returns its value. Every module has `verbose`, and may ask for it here.
    pub fn get<T: Parameter>(&mut self, name: &str, default: T, help: &str) -> T {
        let given = self.given.iter().find(|(other, _)| other == name).map(|(_, text)| {
            T::parse(text).with_context(|| format!("{name} takes {}, not {text:?}", T::kind()))
        });
        let value =
            given.transpose().map_err(|error| self.failure = Some(error)).ok().flatten().unwrap_or(default);
        self.declared.retain(|other| other.name != name);
        self.declared.push(Declared {
            name: name.to_owned(),
            kind: T::kind(),
            value: value.show(),
            help: help.to_owned(),
            files: value.files(),
        });
        value
    }

    /// Runs `build` with the values of these parameters, and `change` on top of them.
    pub(crate) fn build<T>(
        &self,
        change: Option<(&str, String)>,
        build: impl FnOnce(&mut Self) -> T,
    ) -> Result<(Self, T)> {
        let mut given = self.given.clone();
        if let Some((name, text)) = change {
            given.retain(|(other, _)| other != name);
            given.push((self.find(name)?.name.clone(), text));
        }
        let mut parameters = Self { given, ..Self::default() };
        let built = build(&mut parameters);
        parameters.failure.take().map_or(Ok((parameters, built)), Err)
    }

    /// For another thread's copy of the module that these values and conditions belong to.
    pub(crate) fn for_copy(given: Vec<(String, String)>, shared_conditions: SharedConditions) -> Self {
        Self { given, shared_conditions, ..Self::default() }
    }

    pub(crate) fn find(&self, name: &str) -> Result<&Declared> {
        let unknown =
            || roo_scribes::Error::unknown("parameter", name, self.declared.iter().map(|it| &it.name));
        Ok(self.declared.iter().find(|declared| declared.name == name).ok_or_else(unknown)?)
    }
}

/// A type that a script can give as text.
pub trait Parameter: Sized {
    /// What it takes, for help and errors: "a whole number".
    fn kind() -> String;

    /// The value of `text`.
    fn parse(text: &str) -> Result<Self>;

    /// The text of the value.
    fn show(&self) -> String;

    /// The files that the value names, which no output of the job may replace.
    fn files(&self) -> Vec<PathBuf> {
        Vec::new()
    }
}

macro_rules! parsed {
    ($($kind:literal: $($ty:ty),*;)*) => {$($(
        impl Parameter for $ty {
            fn kind() -> String {
                $kind.to_owned()
            }

            fn parse(text: &str) -> Result<Self> {
                Ok(text.parse()?)
            }

            fn show(&self) -> String {
                self.to_string()
            }
        }
    )*)*};
}

parsed! {
    "an integer": i8, i16, i32, i64, isize;
    "a whole number": u8, u16, u32, u64, usize;
    "a number": f32, f64;
    "text": String;
    "zstd, deflate or none": Compression;
}

impl Parameter for bool {
    fn kind() -> String {
        "true or false".to_owned()
    }

    fn parse(text: &str) -> Result<Self> {
        match text.to_lowercase().as_str() {
            "t" | "true" | "1" | "yes" | "on" => Ok(true),
            "f" | "false" | "0" | "no" | "off" => Ok(false),
            _ => bail!("t, f, 1 and 0 work too"),
        }
    }

    fn show(&self) -> String {
        self.to_string()
    }
}

impl Parameter for Thin {
    fn kind() -> String {
        "no, marked or referred".to_owned()
    }

    fn parse(text: &str) -> Result<Self> {
        let all = [Self::No, Self::Marked, Self::Referred];
        all.into_iter().find(|thin| thin.show().eq_ignore_ascii_case(text)).context("it is none of these")
    }

    fn show(&self) -> String {
        format!("{self:?}").to_lowercase()
    }
}

impl Parameter for PathBuf {
    fn kind() -> String {
        "a path".to_owned()
    }

    fn parse(text: &str) -> Result<Self> {
        Ok(text.into())
    }

    fn show(&self) -> String {
        self.display().to_string()
    }

    fn files(&self) -> Vec<PathBuf> {
        vec![self.clone()]
    }
}

/// `auto` is `None`.
impl<T: Parameter> Parameter for Option<T> {
    fn kind() -> String {
        format!("{}, or auto", T::kind())
    }

    fn parse(text: &str) -> Result<Self> {
        (!text.eq_ignore_ascii_case("auto")).then(|| T::parse(text)).transpose()
    }

    fn show(&self) -> String {
        self.as_ref().map_or("auto".to_owned(), T::show)
    }

    fn files(&self) -> Vec<PathBuf> {
        self.iter().flat_map(T::files).collect()
    }
}

/// A Tcl list: `cuts set {0.5 1.5}`, or `files set {{run 1.txt} b.txt}`.
impl<T: Parameter> Parameter for Vec<T> {
    fn kind() -> String {
        format!("a list, each item {}", T::kind())
    }

    fn parse(text: &str) -> Result<Self> {
        list_items(text)?.iter().map(|item| T::parse(item)).collect()
    }

    fn show(&self) -> String {
        let is_plain = |item: &str| {
            !item.is_empty() && !item.contains(|it: char| it.is_whitespace() || "{\"\\".contains(it))
        };
        let items =
            self.iter().map(T::show).map(|item| if is_plain(&item) { item } else { format!("{{{item}}}") });
        items.collect::<Vec<_>>().join(" ")
    }

    fn files(&self) -> Vec<PathBuf> {
        self.iter().flat_map(T::files).collect()
    }
}

/// Words, where braces, quotes or a backslash keep a space within one.
fn list_items(text: &str) -> Result<Vec<String>> {
    let (mut letters, mut items) = (text.chars().peekable(), Vec::new());
    loop {
        while letters.next_if(|letter| letter.is_whitespace()).is_some() {}
        if letters.peek().is_none() {
            return Ok(items);
        }
        let (opening, mut depth, mut item) =
            (letters.next_if(|letter| matches!(letter, '{' | '"')), 0, String::new());
        loop {
            match (opening, letters.next()) {
                (Some(opening), None) => bail!("a {opening} is not closed"),
                (None, None) | (Some('"'), Some('"')) => break,
                (None, Some(letter)) if letter.is_whitespace() => break,
                (Some('{'), Some('}')) if depth == 0 => break,
                (Some('{'), Some(letter)) => {
                    depth += i32::from(letter == '{') - i32::from(letter == '}');
                    item.push(letter);
                }
                (_, Some('\\')) => item.extend(letters.next()),
                (_, Some(letter)) => item.push(letter),
            }
        }
        items.push(item);
    }
}
