//! `RooEventInput` and `RooEventOutput`: which files a job reads and writes, and which of their events.

mod directory;
mod event_list;
mod input;
mod input_setup;
mod list_file;
mod new_event_list;
mod output;
mod pattern;
mod selector;

pub use directory::{Directory, SuffixDirectory};
pub use event_list::EventList;
pub(crate) use input::EventInput;
pub use input_setup::InputSetup;
pub(crate) use new_event_list::NewEventList;
pub use output::OutputSetup;
pub(crate) use output::Sink;
pub use selector::{Entries, SelectAll, SelectWhere, Selector};
