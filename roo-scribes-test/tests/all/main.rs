//! What scribes promise, with no job framework.

mod batches;
mod derived;
mod evolution;
mod recovery;
mod references;
mod storage;
mod support;
