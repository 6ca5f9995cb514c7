//! Tells which of the names that a user gives are stored, and so need only be read, and which must be computed.

use indexmap::{IndexMap, IndexSet};
use roo_arrays::expr::{Define, Expr};

use crate::skim::members::Target;
use crate::{Column, DataSet, Error, ErrorKind, Pattern, Result, Wanted};

/// Where a column comes from.
#[derive(Clone, Copy)]
pub(super) enum Source {
    /// A place in [`Named::wanted`].
    Stored(usize),
    /// A place in [`Named::values`].
    Computed(usize),
}

/// The columns that some names ask for, in the order in which they are first named.
#[derive(Default)]
pub(super) struct Named {
    pub columns: IndexMap<String, Source>,
    pub wanted: Vec<Wanted>,
    pub values: Vec<Expr>,
}

impl Named {
    pub fn find(data: &DataSet, defines: &[Define], names: Option<&[String]>) -> Result<Self> {
        let defined: IndexSet<&str> = defines.iter().map(|define| define.name.as_str()).collect();
        let (mut named, branches) = (Self::default(), visible(data, &defined)?);
        let Some(names) = names else {
            branches.iter().filter(|it| it.stream == 0).try_for_each(|&it| named.add_stored(it.into()))?;
            defined.iter().for_each(|name| named.add_computed(name, Expr::name(name)));
            return Ok(named);
        };
        // Brackets alone make no pattern here, since `Jet[0]` is an expression.
        let pattern =
            |name: &String| if is_wild(name) { name.as_str().into() } else { Pattern::literal(name) };
        let (patterns, streams) = (Vec::from_iter(names.iter().map(pattern)), data.stream_names());
        let taken = data.columns()?.iter().map(Column::name).collect();
        let view = |column: &Column, patterns: &[Pattern]| {
            let near = Vec::from_iter(patterns.iter().filter(|it| may_name(it, column)).cloned());
            let target = Target { stream: streams[column.stream], column, taken: &taken };
            if near.is_empty() { None } else { target.narrow(&near, &[]) }
        };
        for pattern in &patterns {
            let mut is_found = false;
            for &branch in
                branches.iter().filter(|branch| view(branch, std::slice::from_ref(pattern)).is_some())
            {
                is_found = true;
                named.add_stored(Wanted {
                    view: view(branch, &patterns).expect("one matches"),
                    ..branch.into()
                })?;
            }
            for name in defined.iter().filter(|name| pattern.matches(name)) {
                is_found = true;
                named.add_computed(name, Expr::name(name));
            }
            match is_found {
                true => {}
                false if is_wild(&pattern.text) => {
                    let known = branches.iter().map(|branch| branch.name()).chain(defined);
                    return Err(Error::unknown("branch or member like", &pattern.text, known));
                }
                false => named.add_computed(&pattern.text, Expr::parse(&pattern.text)?),
            }
        }
        Ok(named)
    }

    fn add_stored(&mut self, wanted: Wanted) -> Result<()> {
        match self.columns.get(&wanted.branch) {
            Some(&Source::Stored(known)) if self.wanted[known].stream == wanted.stream => {}
            Some(_) => {
                let cause = format!("two streams have a branch {0}; write STREAM.{0}", wanted.branch);
                return Err(ErrorKind::Invalid.because(cause));
            }
            None => {
                self.columns.insert(wanted.branch.clone(), Source::Stored(self.wanted.len()));
                self.wanted.push(wanted);
            }
        }
        Ok(())
    }

    fn add_computed(&mut self, name: &str, expr: Expr) {
        if !self.columns.contains_key(name) {
            self.columns.insert(name.to_owned(), Source::Computed(self.values.len()));
            self.values.push(expr);
        }
    }
}

/// A definition hides any branch of its name, and a branch of the leading stream those of the others.
fn visible<'a>(data: &'a DataSet, defined: &IndexSet<&str>) -> Result<Vec<&'a Column>> {
    let all = data.columns()?;
    let leading: IndexSet<_> = all.iter().filter(|it| it.stream == 0).map(Column::name).collect();
    let is_hidden = |it: &Column| defined.contains(it.name()) || it.stream > 0 && leading.contains(it.name());
    Ok(all.iter().filter(|it| !is_hidden(it)).collect())
}

/// ROOT's names, such as `Jet_pt` and `nJet`, are left to expressions, so that their columns are called as they were typed.
fn may_name(pattern: &Pattern, branch: &Column) -> bool {
    let rest = pattern.text.strip_prefix(branch.name());
    is_wild(&pattern.text) || rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
}

fn is_wild(name: &str) -> bool {
    name.contains(['*', '?'])
}
