//! Gives a module a second input, for pile-up.

use std::path::PathBuf;

use roo_scribes::{Options, Overlaid, Overlay};
use roo_store::{DataSet, Inputs, Reading, Records};

use crate::{Parameters, Result, ensure};

/// Long enough to make up for the chunks that are read past its ends.
const WINDOW: u32 = 4096;

/// An overlay that a module has declared.
pub(crate) struct SecondInput {
    overlay: Overlay,
    files: Vec<PathBuf>,
}

impl Parameters {
    /// Declares a second input, from which about `mean` events are laid over each of the job's. It has the parameters
    /// `files` and `window`, so a module has at most one.
    ///
    /// ```
    /// use roo_modules::{Event, Overlaid, Overlay, Parallel, Parameters, Result, Verdict};
    /// # struct Hit;
    /// # struct Particle;
    ///
    /// struct PileUp { soft: Overlay }
    ///
    /// impl Parallel for PileUp {
    ///     fn new(parameters: &mut Parameters) -> Self {
    ///         let hits = Overlaid::new::<Hit>("hits", "pileup_hits");
    ///         let particles = Overlaid::new::<Particle>("particles", "pileup_particles");
    ///         Self { soft: parameters.overlay(20.0, [hits, particles]) }
    ///     }
    ///
    ///     fn event(&self, event: &mut Event) -> Result<Verdict> {
    ///         self.soft.put(event, 20)?;
    ///         Ok(Verdict::Pass)
    ///     }
    /// }
    /// ```
    pub fn overlay(&mut self, mean: f64, collections: impl IntoIterator<Item = Overlaid>) -> Overlay {
        let files = self.get("files", Vec::new(), "The files of the events to overlay");
        let window = self.get("window", WINDOW, "How many of those are in memory together");
        let overlay = Overlay::new(self.shared(), collections.into_iter().collect(), mean, window);
        self.second_inputs.push(SecondInput { overlay: overlay.clone(), files });
        overlay
    }
}

impl SecondInput {
    /// Opens it for all copies of its module. `records` gets its history, but not its totals: its events are not the
    /// job's.
    pub(crate) fn open(&self, options: &Options, records: &mut Records) -> Result<()> {
        ensure!(!self.files.is_empty(), "it has no events to overlay; set its parameter files");
        let reading = Reading { options: options.clone(), ..Reading::default() };
        let data =
            DataSet::survey(&Inputs::Files(self.files.clone()), &reading, |file| records.add_history(file))?;
        Ok(self.overlay.open(&data)?)
    }
}
