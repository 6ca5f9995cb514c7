//! Which members of a branch the patterns of a choice name.

use std::collections::HashSet;

use roo_arrays::expr::{root_counters, root_spellings};
use roo_arrays::{Field, Type};

use crate::{Column, Pattern, Shape};

/// A branch, for patterns to be tried on.
pub struct Target<'a> {
    pub stream: &'a str,
    pub column: &'a Column,
    /// The names of all branches. ROOT's name for a member counts only if it is none of them.
    pub taken: &'a HashSet<&'a str>,
}

impl Target<'_> {
    /// What is left of its type, or `None` if nothing is. With no `keep`, all is kept.
    pub fn narrow(&self, keep: &[Pattern], drop: &[Pattern]) -> Option<Type> {
        let is_whole = |pattern: &Pattern| self.is_whole(pattern);
        if drop.iter().any(is_whole) {
            return None;
        }
        let is_kept = keep.is_empty() || keep.iter().any(is_whole);
        let narrowed = self.narrow_below(self.column.ty(), "", is_kept, keep, drop);
        let lengths_alone = || Type::list(Type::Struct(Vec::new()));
        narrowed.or_else(|| keep.iter().any(|pattern| self.is_counter(pattern)).then(lengths_alone))
    }

    /// `ty` lies at `path` in the branch, such as `.vertex.x`.
    fn narrow_below(
        &self,
        ty: &Type,
        path: &str,
        is_kept: bool,
        keep: &[Pattern],
        drop: &[Pattern],
    ) -> Option<Type> {
        let below = |ty| self.narrow_below(ty, path, is_kept, keep, drop).map(Box::new);
        match ty {
            Type::Seq(kind, item) => below(item).map(|item| Type::Seq(*kind, item)),
            Type::Array(item, size) => below(item).map(|item| Type::Array(item, *size)),
            Type::Option(item) => below(item).map(Type::Option),
            Type::Struct(fields) if !fields.is_empty() && self.has_members() => {
                let member = |Field { name, ty }: &Field| {
                    let path = format!("{path}.{name}");
                    let spellings =
                        if keep.len() + drop.len() == 0 { Vec::new() } else { self.spellings(&path) };
                    let any = |patterns: &[Pattern]| patterns.iter().any(|it| self.is_member(it, &spellings));
                    let ty = self.narrow_below(ty, &path, is_kept || any(keep), keep, drop);
                    ty.filter(|_| !any(drop)).map(|ty| Field::new(name, ty))
                };
                Some(Vec::from_iter(fields.iter().filter_map(member)))
                    .filter(|it| !it.is_empty())
                    .map(Type::Struct)
            }
            _ => is_kept.then(|| ty.clone()),
        }
    }

    /// Whether `pattern` names it or anything in it.
    pub fn is_named_by(&self, pattern: &Pattern) -> bool {
        self.narrow(std::slice::from_ref(pattern), &[]).is_some()
    }

    /// Its name, and those of its members in the style of `typed`.
    pub fn names_like(&self, typed: &str) -> Vec<String> {
        let (name, separator) = (self.column.name(), if typed.contains('.') { '.' } else { '_' });
        let objects = if let Type::Seq(_, item) = self.column.ty() { item } else { self.column.ty() };
        // Only what was imported has ROOT's names.
        let is_spelled = separator == '.' || self.column.outline.class.is_none();
        let members = objects.fields().iter().filter(|_| is_spelled && typed.starts_with(name));
        members.map(|member| format!("{name}{separator}{}", member.name)).chain([name.to_owned()]).collect()
    }

    /// Only its class knows what the parts of a composite mean.
    fn has_members(&self) -> bool {
        self.column.outline.class.as_ref().is_none_or(|class| class.shape != Shape::Composite)
    }

    /// A wildcard stands for part of a branch's name, so `T*` does not take in the whole stream `Tag`.
    fn is_whole(&self, pattern: &Pattern) -> bool {
        pattern.text == self.stream || self.matches(pattern, self.column.name())
    }

    fn is_counter(&self, pattern: &Pattern) -> bool {
        let holds_objects =
            matches!(self.column.ty(), Type::Seq(_, item) if matches!(**item, Type::Struct(_)));
        let counters = root_counters(self.column.name());
        // The second spelling is too rare for a wildcard to mean it.
        let is_named = self.matches(pattern, &counters[0]) || pattern.text == counters[1];
        holds_objects
            && self.column.outline.class.is_none()
            && is_named
            && !self.taken.contains(&*pattern.text)
    }

    /// The names of the member at `path`: ours, and then any that it had in ROOT.
    fn spellings(&self, path: &str) -> Vec<String> {
        let name = self.column.name();
        let was_imported = self.column.outline.class.is_none() && matches!(self.column.ty(), Type::Seq(..));
        let in_root = root_spellings(name, &path[1..])
            .into_iter()
            .filter(|it| was_imported && !self.taken.contains(&**it));
        [format!("{name}{path}")].into_iter().chain(in_root).collect()
    }

    fn is_member(&self, pattern: &Pattern, spellings: &[String]) -> bool {
        // Without a dot, `*s` names the branch `tracks`, and not the member `n_hits`.
        let names = &spellings[usize::from(!pattern.text.contains('.'))..];
        names.iter().any(|name| self.matches(pattern, name))
    }

    fn matches(&self, pattern: &Pattern, name: &str) -> bool {
        pattern.matches(name)
            || pattern.text.contains('/') && pattern.matches(&format!("{}/{name}", self.stream))
    }
}
