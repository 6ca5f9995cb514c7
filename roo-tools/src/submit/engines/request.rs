//! What every engine is asked for, and what it answers with.

use crate::submit::submission::Submission;

/// The script that hands the steps to the engine.
pub const SUBMIT: &str = "submit.sh";

/// The script that runs the step named by its argument, into that step's log.
pub const STEP: &str = "step.sh";

/// The work to hand to an engine: `shards`, and then the merge.
pub struct Request<'a> {
    pub submission: &'a Submission,
    pub shards: Vec<usize>,
    pub retries: u16,
    /// The user's own, in the engine's language.
    pub options: &'a [String],
}

/// Names and contents, for the submission's folder.
pub type Files = Vec<(&'static str, String)>;
