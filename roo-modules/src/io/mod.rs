//! `RooEventInput` and `RooEventOutput`: which files a job reads and writes, and which of their events.

mod directory;
mod event_list;
mod input_files;
mod input_setup;
mod list_file;
mod list_table;
mod new_event_list;
mod output;
mod pattern;
mod selector;

pub use directory::{Directory, SuffixDirectory};
pub(crate) use input_files::InputFiles;
pub use input_setup::InputSetup;
pub(crate) use new_event_list::{ListLines, Lister, NewEventList};
pub use output::OutputSetup;
pub(crate) use output::Sink;
pub use selector::{Entries, Selector};
