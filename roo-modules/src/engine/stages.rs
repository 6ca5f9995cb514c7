//! Paths in the form that the event loop walks. Most modules of a path are loaders, which only ask for their scribes
//! and never fail, so those in a row are one piece of work.

use roo_arrays::Axis;
use roo_scribes::ScribeId;

use super::Blueprint;
use super::blueprint::Instance;
use crate::registry::Role;
use crate::results::Tally;
use crate::{Result, ensure};

/// The first step of every cut-flow.
const START: &str = "all events";

/// The last step, in a job that may skip events.
const END: &str = "not skipped";

pub(super) struct Path {
    pub(super) stages: Vec<Stage>,
    /// Whether this event passed, and how many have.
    pub(super) passed: bool,
    pub(super) count: u64,
    pub(super) cut_flow: CutFlow,
}

/// Loaders in a row, and the module that follows them.
#[derive(Default)]
pub(super) struct Stage {
    pub(super) loaders: Vec<usize>,
    pub(super) scribes: Vec<ScribeId>,
    pub(super) action: Action,
    pub(super) module: usize,
    /// Its step in the cut-flow, if it has a module that can fail events.
    pub(super) step: Option<usize>,
    /// The events that came this far, and those of them on which the module had run already.
    pub(super) reached: u64,
    pub(super) repeats: u64,
}

/// What a stage does with its module.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum Action {
    /// It has none.
    #[default]
    Nothing,
    /// An update runs wherever it stands, because loaders may have asked for more since.
    Update,
    Run,
    /// The module is in several places, and runs at the first that an event reaches.
    RunOnce,
}

/// The stages count the events anyway, so this is told only of those that do not weigh 1.
pub(super) struct CutFlow {
    steps: Axis,
    weights: Tally,
    weighed: Vec<u64>,
    /// The events of the step [`END`], if it has that.
    unskipped: Option<u64>,
}

impl CutFlow {
    pub(super) fn count_unskipped(&mut self, weight: f64) -> Result<()> {
        self.unskipped = self.unskipped.map(|count| count + 1);
        if weight == 1.0 { Ok(()) } else { self.weigh(self.weighed.len() - 1, weight) }
    }

    #[inline(never)]
    pub(super) fn weigh(&mut self, step: usize, weight: f64) -> Result<()> {
        ensure!(weight.is_finite(), "the event's weight is {weight}");
        self.weighed[step] += 1;
        self.weights.fill([step as f64], weight);
        Ok(())
    }
}

impl Path {
    /// `scribes` has those that each module reads with.
    pub(super) fn all(
        blueprint: &Blueprint,
        instances: &[Instance],
        scribes: &[Vec<ScribeId>],
    ) -> Result<Vec<Self>> {
        let mut uses = vec![0; instances.len()];
        blueprint.routes.paths.iter().flat_map(|(_, modules)| modules).for_each(|&module| uses[module] += 1);
        let path = |modules: &[usize]| {
            let (mut stages, mut stage) = (Vec::new(), Stage::default());
            let mut steps = vec![START];
            for &module in modules {
                let (recipe, role) = (&blueprint.modules[module], &instances[module].role);
                stage.scribes.extend(&scribes[module]);
                let action = match role {
                    Role::Update => Action::Update,
                    _ if uses[module] > 1 => Action::RunOnce,
                    Role::Loader(_) | Role::CreateManager if !recipe.verbose => {
                        stage.loaders.push(module);
                        continue;
                    }
                    _ => Action::Run,
                };
                if matches!(role, Role::Module(_)) && !steps.contains(&&*recipe.name) {
                    stage.step = Some(steps.len());
                    steps.push(&recipe.name);
                }
                stages.push(Stage { action, module, ..std::mem::take(&mut stage) });
            }
            stages.extend((!stage.loaders.is_empty()).then_some(stage));
            let unskipped = blueprint.may_skip().then_some(0);
            steps.extend(unskipped.map(|_| END));
            let weighed = vec![0; steps.len()];
            let steps = Axis::labelled(steps);
            let cut_flow = CutFlow { weights: Tally::new(vec![steps.clone()])?, steps, weighed, unskipped };
            Ok(Self { stages, passed: false, count: 0, cut_flow })
        };
        blueprint.routes.paths.iter().map(|(_, modules)| path(modules)).collect()
    }

    /// The weights after each step, and the numbers of events, out of `events`.
    pub(super) fn cut_flow(&self, events: u64) -> [Tally; 2] {
        let CutFlow { steps, weights, weighed, unskipped } = &self.cut_flow;
        let (weights, counts) =
            (weights.clone(), Tally::new(vec![steps.clone()]).expect("it was accepted before"));
        let passed = self.stages.iter().skip(1).map(|next| next.reached).chain([self.count]);
        let after_modules =
            self.stages.iter().zip(passed).filter_map(|(stage, passed)| Some((stage.step?, passed)));
        for (step, passed) in
            after_modules.chain([(0, events)]).chain(unskipped.map(|count| (weighed.len() - 1, count)))
        {
            counts.count(step + 1, passed);
            weights.count(step + 1, passed - weighed[step]);
        }
        [weights, counts]
    }
}

impl Stage {
    /// Its modules, and how often each ran here.
    pub(super) fn calls(&self) -> impl Iterator<Item = (usize, u64)> {
        let last = (self.action != Action::Nothing).then_some((self.module, self.reached - self.repeats));
        self.loaders.iter().map(|&loader| (loader, self.reached)).chain(last)
    }
}
