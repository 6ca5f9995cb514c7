//! The expression language, as in `sum(Jet.pt > 40) >= 2`. `docs/expressions.md` teaches it.
//!
//! A [`Query`] is bound to the named, typed things on offer: a data set's branches or a table's columns. The
//! [`Program`] that results says what to read, and works on whole [`Array`]s. A [`Filter`] is the
//! short way for a condition alone:
//!
//! ```
//! use roo_arrays::expr::Expr;
//! use roo_arrays::{Array, Type};
//!
//! #[derive(serde::Serialize, serde::Deserialize)]
//! struct Tag { run: u32, mass: f32 }
//! #[derive(serde::Serialize)]
//! struct OnlyMass { mass: f32 }
//!
//! let filter = Expr::parse("abs(tag.mass - 91.2) < 5")?.bind([("tag", &Type::of::<Tag>()?)])?;
//! let input = &filter.inputs()[0];
//! assert_eq!(format!("{} {}", input.name, input.view), "tag {mass: f32}");
//!
//! let mut tags = Array::new(&input.view);
//! tags.push(&OnlyMass { mass: 90.0 })?;
//! tags.push(&OnlyMass { mass: 3.1 })?;
//! assert_eq!(filter.evaluate(0..2, &[tags])?, [true, false]);
//! # Ok::<(), roo_arrays::Error>(())
//! ```
//!
//! Inside, `parse` makes a tree, `bind` checks its types and turns it into a `graph` of steps on flat columns, and
//! `run` takes those steps on a few thousand values at a time.

mod bind;
mod graph;
mod lex;
mod lumis;
mod offer;
mod parse;
mod program;
mod run;

use std::borrow::Borrow;
use std::fmt::{self, Display};
use std::ops::Range;
use std::str::FromStr;
use std::sync::Arc;

pub use lumis::LumiMask;
pub use offer::{Input, Offer, root_counters, root_spellings};
use parse::Node;
pub use program::{Events, Fill, Outcome, Output, Points, Program, Query};

use crate::{Array, Error, ErrorKind, Result, Type};

/// The longest expression, in bytes.
pub const MAX_LENGTH: usize = 64 << 10;

/// The deepest nesting of brackets, calls, signs and clauses.
pub const MAX_NESTING: usize = 64;

/// The most items that `combinations`, or loops inside loops, may make of one event.
pub const MAX_COMBINATIONS: usize = 10_000_000;

/// An expression whose syntax is right. It displays as it was typed.
#[derive(Clone, Debug)]
pub struct Expr {
    source: Source,
    root: Node,
}

impl Expr {
    /// Checks the syntax of `text`. An error gives the position.
    pub fn parse(text: &str) -> Result<Self> {
        Self::parse_as("the expression", text)
    }

    /// Like [`parse`](Self::parse), with another name for it in errors, such as `the weight`.
    pub fn parse_as(role: &str, text: &str) -> Result<Self> {
        if text.len() > MAX_LENGTH {
            return Err(ErrorKind::Invalid.because(format!("an expression has at most {MAX_LENGTH} bytes")));
        }
        let source = Source { role: role.into(), text: text.into() };
        Ok(Self { root: parse::parse(&source)?, source })
    }

    /// The expression that is just `name`, whatever characters that has.
    pub fn name(name: &str) -> Self {
        let source = Source { role: "the name".into(), text: name.into() };
        Self { source, root: Node { at: 0, syntax: parse::Syntax::Name(name.into()) } }
    }

    /// Checks this as a condition on the named values on offer.
    pub fn bind<'a>(&self, offered: impl IntoIterator<Item = (&'a str, &'a Type)>) -> Result<Filter> {
        let offers = Vec::from_iter(offered.into_iter().map(|(name, ty)| Offer::new(name, ty)));
        Query { condition: Some(self.clone()), ..Query::default() }.bind(&offers).map(Filter)
    }
}

impl Display for Expr {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.source.text.trim())
    }
}

/// A name for an expression. It parses from, and displays as, `NAME = EXPR`.
#[derive(Clone, Debug)]
pub struct Define {
    /// What later expressions call it. It hides a branch, or an earlier definition, of that name.
    pub name: String,
    /// What it stands for.
    pub expr: Expr,
}

impl Define {
    /// Checks that `name` is a word, and the syntax of `text`.
    pub fn new(name: &str, text: &str) -> Result<Self> {
        match Expr::parse(name).map(|it| it.root.syntax) {
            Ok(parse::Syntax::Name(name)) => {
                Ok(Self { expr: Expr::parse_as(&format!("the definition of {name}"), text)?, name })
            }
            _ => Err(ErrorKind::Invalid.because(format!("{name:?} is not a name; write NAME = EXPR"))),
        }
    }
}

impl FromStr for Define {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        match text.split_once('=') {
            Some((name, text)) if !text.starts_with('=') => Self::new(name.trim(), text.trim_start()),
            _ => Err(ErrorKind::Invalid.because("a definition has the form NAME = EXPR")),
        }
    }
}

impl Display for Define {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} = {}", self.name, self.expr)
    }
}

/// A checked condition. The [module's page](self) has an example.
#[derive(Clone, Debug)]
pub struct Filter(Program);

impl Filter {
    /// What must be read, in the order of the offer. A constant condition needs nothing.
    pub fn inputs(&self) -> &[Input] {
        self.0.inputs()
    }

    /// Says which of `entries` are selected. Their numbers appear in errors.
    ///
    /// `arrays` holds these entries for each of [`inputs`](Self::inputs), as its view or as an option of it.
    pub fn evaluate(&self, entries: Range<u64>, arrays: &[impl Borrow<Array>]) -> Result<Vec<bool>> {
        Ok(self.0.evaluate(&entries, arrays, &mut |_| ())?.selected)
    }
}

/// The text of an expression, which turns byte positions into places in errors.
#[derive(Clone, Debug)]
struct Source {
    role: Arc<str>,
    text: Arc<str>,
}

impl Source {
    fn place(&self, at: usize) -> String {
        const SHOWN: usize = 24;
        let (before, after) = self.text.split_at(at);
        match after.chars().take(SHOWN).take_while(|&c| c != '\n' && c != '\r').collect::<String>() {
            near if near.is_empty() => format!("end of {}", self.role),
            near => format!("character {} of {}, at `{near}`", before.chars().count() + 1, self.role),
        }
    }

    fn invalid(&self, at: usize, cause: impl Display) -> Error {
        ErrorKind::Invalid.because(cause).at(self.place(at))
    }
}
