//! The paths of a job as lists of module numbers, checked before anything is opened.

use crate::paths::Kind;
use crate::plan::Plan;
use crate::registry::Role;
use crate::{Context, Result, ensure};

pub(crate) struct Routes {
    /// The enabled paths, with their enabled modules.
    pub(super) paths: Vec<(String, Vec<usize>)>,
    /// Each module on a path, once, in the order they first run.
    pub(super) modules: Vec<usize>,
    /// For each of the plan's outputs, the numbers of its paths.
    pub(super) outputs: Vec<Vec<usize>>,
}

impl Routes {
    pub(crate) fn new(plan: &Plan) -> Result<Self> {
        let mut routes = Self { paths: Vec::new(), modules: Vec::new(), outputs: Vec::new() };
        for path in plan.lists.of_kind(Kind::Path).filter(|path| path.enabled) {
            let mut modules: Vec<_> = plan
                .lists
                .modules(path)?
                .into_iter()
                .map(|name| plan.position(name))
                .collect::<Result<_>>()?;
            modules.retain(|&module| plan.modules[module].enabled);
            for &module in &modules {
                let is_manager = |&other: &usize| matches!(plan.modules[other].role, Role::CreateManager);
                let converts = matches!(plan.modules[module].role, Role::Loader(_) | Role::Update);
                ensure!(
                    !converts || routes.modules.iter().any(is_manager),
                    "path {}: {} needs RooCreateCM before it",
                    path.name,
                    plan.modules[module].name
                );
                routes.modules.extend((!routes.modules.contains(&module)).then_some(module));
            }
            routes.paths.push((path.name.clone(), modules));
        }
        for (_, sink) in plan.outputs() {
            let name = &sink.name;
            sink.paths
                .iter()
                .try_for_each(|path| plan.lists.position(Kind::Path, path).map(drop))
                .with_context(|| format!("output {name}"))?;
            let paths: Vec<_> =
                (0..routes.paths.len()).filter(|&path| sink.paths.contains(&routes.paths[path].0)).collect();
            ensure!(
                !paths.is_empty(),
                "output {name} has no enabled path, so it would stay empty; add `output paths {name} PATH`"
            );
            routes.outputs.push(paths);
        }
        let source = &plan.modules[plan.source];
        ensure!(source.enabled, "the input module {} is disabled", source.name);
        Ok(routes)
    }

    /// Every module that takes part: the input, those on paths, and the outputs.
    pub(crate) fn all_modules(&self, plan: &Plan) -> Vec<usize> {
        let mut modules = [&[plan.source], &self.modules[..]].concat();
        modules.extend(plan.outputs().map(|(module, _)| module));
        modules.dedup();
        modules
    }
}
