//! The names that `--keep` and `--drop` take.

/// A name, which may hold `*`, `?` and `[a-z]`.
#[derive(Clone, Debug, Hash)]
pub struct Pattern {
    /// As it was typed.
    pub text: String,
    /// `None` for text that is no pattern, but may still be a name.
    wild: Option<glob::Pattern>,
}

impl Pattern {
    /// The pattern that matches `name` alone.
    pub(crate) fn literal(name: &str) -> Self {
        Self { text: name.trim().to_owned(), wild: None }
    }

    /// A real name may hold brackets, so the text also matches itself.
    pub fn matches(&self, name: &str) -> bool {
        self.text == name || self.wild.as_ref().is_some_and(|wild| wild.matches(name))
    }
}

impl From<&str> for Pattern {
    fn from(text: &str) -> Self {
        Self { text: text.trim().to_owned(), wild: glob::Pattern::new(text.trim()).ok() }
    }
}
