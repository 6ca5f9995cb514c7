//! One collection of an overlay, with its transient type hidden.

use std::ops::Range;

use hdf5_back::{Array, Context};
use roo_store::{Branch, Shape};
use roo_utils::{Class, Converter, Origin, Production, Registry, Reuse};

use crate::event::Handle;
use crate::scribes::{find_class, keep_at_most};
use crate::{ErrorKind, Event, Result};

/// A branch of an [`Overlay`](super::Overlay)'s data set, and the list of the event that takes its objects.
pub struct Overlaid {
    pub(super) branch: String,
    pub(super) list: Box<dyn List>,
}

impl Overlaid {
    /// The objects of `branch` go into a list of `T` under `key`. Where several streams have such a branch, name it as
    /// `STREAM/BRANCH`. A branch of single objects gives one for each event that is drawn.
    pub fn new<T: 'static>(branch: &str, key: &str) -> Self {
        let list = Typed::<T> {
            key: key.to_owned(),
            handle: Handle::new(key, true),
            converters: Vec::new(),
            made: Vec::new(),
            spares: Vec::new(),
        };
        Self { branch: branch.to_owned(), list: Box::new(list) }
    }
}

pub(super) trait List {
    fn key(&self) -> &str;

    fn origin(&self, production: Production) -> Origin;

    /// The class that reads `branch`.
    fn class(&self, branch: &Branch) -> Result<&'static Class>;

    /// Puts the list into the event, empty.
    fn begin(&mut self, event: &mut Event) -> Result<()>;

    /// Appends the objects `range` of `array`, which are of `class`.
    fn extend(
        &mut self,
        class: &'static Class,
        array: &Array,
        range: Range<usize>,
        registry: &mut Registry,
        event: &mut Event,
    ) -> Result<()>;
}

struct Typed<T> {
    key: String,
    handle: Handle<T>,
    converters: Vec<(&'static Class, Box<dyn Converter<T>>)>,
    /// Objects on their way into the list. Before that, those of an earlier event, to be refilled.
    made: Vec<T>,
    spares: Vec<T>,
}

impl<T: 'static> List for Typed<T> {
    fn key(&self) -> &str {
        &self.key
    }

    fn origin(&self, production: Production) -> Origin {
        production.origin::<T>(&self.key)
    }

    fn class(&self, branch: &Branch) -> Result<&'static Class> {
        let found = match branch.class().map_or(Shape::List, |class| class.shape) {
            Shape::Composite => Err(ErrorKind::Unsupported.because("a composite cannot be overlaid")),
            shape => find_class::<T>(branch, shape),
        };
        Ok(found.at(|| branch.place())?.0)
    }

    fn begin(&mut self, event: &mut Event) -> Result<()> {
        let list = self.handle.put_over(event, None)?;
        if self.made.is_empty() {
            std::mem::swap(list, &mut self.made);
        }
        list.clear();
        Ok(())
    }

    fn extend(
        &mut self,
        class: &'static Class,
        array: &Array,
        range: Range<usize>,
        registry: &mut Registry,
        event: &mut Event,
    ) -> Result<()> {
        let at =
            self.converters.iter().position(|(known, _)| std::ptr::eq(*known, class)).unwrap_or_else(|| {
                self.converters.push((class, class.converter(Reuse::Objects)));
                self.converters.len() - 1
            });
        let converter = &mut self.converters[at].1;
        keep_at_most(range.len(), &mut self.made, Some(&mut self.spares));
        converter.make_transient(array, range, &mut self.made, registry)?;
        if class.has_second_pass() {
            converter.fill_pointers(&mut self.made, registry);
        }
        match self.handle.get_mut(event).expect("it was begun") {
            list if list.is_empty() => std::mem::swap(list, &mut self.made),
            list => list.append(&mut self.made),
        }
        registry.check()
    }
}
