//! The error policy: a module's error may skip its event, up to a stated number of times.

use roo_store::Birth;

use super::{Runs, Worker};
use crate::{Error, Result, SkippedEvent, ensure};

/// A skipped event, on its way to the job's first worker.
pub(in crate::engine) struct Skip {
    module: usize,
    run: Option<u64>,
    event: SkippedEvent,
}

impl Worker {
    /// Skips the event, which is `index` of `birth`, unless `error` of the module at work must fail the job.
    #[cold]
    pub(super) fn skip(&mut self, error: Error, birth: &Birth, index: u64) -> Result<()> {
        let module = &self.blueprint.modules[self.at_work];
        if module.most_skipped == 0 {
            return Err(error.context(self.place(self.at_work)));
        }
        let event = SkippedEvent {
            module: module.name.clone(),
            error: roo_arrays::full_message(&*error),
            index: self.event.index(),
            birth: birth.id().simple().to_string(),
            birth_index: index,
        };
        self.skips.push(Skip { module: self.at_work, run: self.event.run(), event });
        let weight = self.event.weight();
        if weight != 1.0 && weight.is_finite() {
            self.paths[self.on_path + 1..].iter_mut().try_for_each(|path| path.cut_flow.weigh(0, weight))?;
        }
        Ok(())
    }

    /// Counts an event that was not skipped in the last step of each path that it passed.
    pub(super) fn count_unskipped(&mut self) -> Result<()> {
        let mut passed = self.paths.iter_mut().filter(|path| path.passed);
        passed.try_for_each(|path| path.cut_flow.count_unskipped(self.event.weight()))
    }

    /// Lists `skip` in the outputs. The job's first worker is told in the order of the events, so the event that is
    /// one too many is the same on any number of threads.
    pub(in crate::engine) fn record(&mut self, Skip { module, run, event }: Skip) -> Result<()> {
        let Runs::Hooked(books) = &mut self.runs else { unreachable!("the first worker keeps the books") };
        let most = self.blueprint.modules[module].most_skipped;
        let message = format!("module {}, event {}: {}", event.module, event.index, event.error);
        self.skipped[module] += 1;
        ensure!(self.skipped[module] <= most, "{message}; the module may skip only {most} of its events");
        let topic = format!("events skipped after an error in {}", event.module);
        self.event.warnings().warn(&topic, || format!("{message}; the event is skipped"));
        books.put(run.unwrap_or(0), SkippedEvent::RECORD, None, &event)
    }
}
