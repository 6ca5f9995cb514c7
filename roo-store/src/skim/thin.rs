//! The thinning of a skim: which lists are cut by which masks.

use hdf5_back::{Array, Context, Scalar, Type};
use roo_arrays::expr::{Define, Expr, Program, Query};
use roo_utils::Production;

use super::Skim;
use super::extract::KeptStream;
use crate::defined::index_members;
use crate::{
    Block, BranchBlock, Cut, DataSet, Error, ErrorKind, Member, Move, Outline, Result, Thinning, Values,
    Wanted,
};

/// Thins the blocks of one skim, and hands on what earlier thinnings have recorded.
pub(super) struct Thinner {
    production: Production,
    /// The branches of all streams, each after the place of its stream.
    branches: Vec<(usize, Outline)>,
    rules: Vec<Rule>,
    /// For each stream, whether it gets a [`Move::BRANCH`].
    records_moves: Vec<bool>,
    /// The places of the inputs' such branches among the wanted ones.
    earlier: std::ops::Range<usize>,
}

struct Rule {
    /// Its place among all branches.
    branch: usize,
    /// The place of its mask among the query's values.
    mask: Option<usize>,
    keeps_referred: bool,
    /// The integer members that count in it, each as the place of its branch and its own.
    indices: Vec<[usize; 2]>,
}

impl Thinner {
    /// Adds the masks to `query` and what it reads to `wanted`, and gives `streams` the branches that it writes.
    pub fn new(
        skim: &Skim,
        data: &DataSet,
        streams: &mut [KeptStream],
        query: &mut Query,
        wanted: &mut Vec<Wanted>,
    ) -> Result<Self> {
        let recorded = Vec::from_iter(data.columns()?.iter().filter(|column| column.name() == Move::BRANCH));
        let mut thinner = Self {
            production: Production::unique(),
            branches: Vec::new(),
            rules: Vec::new(),
            records_moves: Vec::from_iter(
                streams.iter().map(|it| recorded.iter().any(|old| old.stream == it.number)),
            ),
            earlier: wanted.len()..wanted.len() + recorded.len(),
        };
        wanted.extend(recorded.into_iter().map(Move::wanted));
        for (at, stream) in streams.iter().enumerate() {
            thinner.branches.extend(stream.branches.iter().map(|outline| (at, outline.clone())));
        }
        for text in &skim.thin {
            let Define { name, expr } = text.parse().at(|| format!("--thin {text}"))?;
            let rule = thinner.rule_for(&name)?;
            if rule.mask.replace(query.values.len()).is_some() {
                return Err(ErrorKind::Invalid.because(format!("{name} has two masks; join them with &&")));
            }
            // The second refuses a mask that does not fit the list, as an expression would.
            let what = format!("the mask of {name}");
            query.values.push(Expr::parse_as(&what, &expr.to_string())?);
            query.values.push(Expr::parse_as(&what, &format!("len({name}[{expr}])"))?);
        }
        for name in &skim.referred {
            thinner.rule_for(name)?.keeps_referred = true;
        }
        thinner.check_referred()?;
        for (stream, _) in streams.iter_mut().zip(&thinner.records_moves).filter(|(_, records)| **records) {
            stream.branches.push(Move::outline());
        }
        Ok(thinner)
    }

    fn rule_for(&mut self, name: &str) -> Result<&mut Rule> {
        let named = Vec::from_iter((0..self.branches.len()).filter(|&at| self.branches[at].1.name == name));
        let branch = match named[..] {
            [branch] => branch,
            [] => {
                return Err(Error::unknown(
                    "kept branch to thin",
                    name,
                    self.branches.iter().map(|it| &it.1.name),
                ));
            }
            _ => {
                return Err(
                    ErrorKind::Invalid.because(format!("{name} cannot be thinned: several streams have it"))
                );
            }
        };
        let at = match self.rules.iter().position(|rule| rule.branch == branch) {
            Some(known) => known,
            None => {
                let (stream, outline) = &self.branches[branch];
                outline.check_thinnable()?;
                // Imported data that has no references is not given a branch that nothing would read.
                self.records_moves[*stream] |= outline.class.is_some() || self.has_references();
                self.rules.push(Rule {
                    branch,
                    mask: None,
                    keeps_referred: false,
                    indices: self.indices_into(name)?,
                });
                self.rules.len() - 1
            }
        };
        Ok(&mut self.rules[at])
    }

    fn has_references(&self) -> bool {
        self.branches.iter().any(|(_, outline)| outline.ty.has_references())
    }

    /// The members that count in the list `name` by NanoAOD's convention.
    fn indices_into(&self, name: &str) -> Result<Vec<[usize; 2]>> {
        let mut indices = Vec::new();
        for (at, (_, owner)) in self.branches.iter().enumerate().filter(|(_, it)| it.1.class.is_none()) {
            let refuse = |member: &str, why: &str| {
                let index = format!("{}.{member}", owner.name);
                Err(ErrorKind::Invalid
                    .because(format!("{name} cannot be thinned: {index} {why}; drop {index}")))
            };
            let is_tau = owner.name.ends_with("Tau") && !owner.name.starts_with("Gen");
            if is_tau
                && ["GenPart", "GenVisTau"].contains(&name)
                && index_members(&owner.ty, "GenPart").count() > 0
            {
                return refuse("genPartIdx", "counts in GenPart for some taus and in GenVisTau for others");
            }
            for member in index_members(&owner.ty, name) {
                if !matches!(member.ty, Type::Scalar(Scalar::I8 | Scalar::I16 | Scalar::I32 | Scalar::I64)) {
                    return refuse(&member.name, "counts in it, and cannot be set to -1");
                }
                let members = owner.ty.children()[0].fields();
                indices.extend(members.iter().position(|other| other == member).map(|member| [at, member]));
            }
        }
        Ok(indices)
    }

    /// Keeping what is referred to, where nothing can refer, would lose every object.
    fn check_referred(&self) -> Result<()> {
        for rule in self.rules.iter().filter(|rule| rule.keeps_referred) {
            let refers =
                |(at, (_, outline)): (usize, &(_, Outline))| at != rule.branch && outline.ty.has_references();
            if !rule.indices.is_empty() || !self.branches.iter().enumerate().any(refers) {
                let name = &self.branches[rule.branch].1.name;
                let cause = format!("no other kept branch has references into {name}; thin it by a mask");
                return Err(ErrorKind::Invalid.because(cause));
            }
        }
        Ok(())
    }

    /// Refuses a mask that is not a list of bools. `program` has the query's values.
    pub fn check_masks(&self, program: Option<&Program>) -> Result<()> {
        let flag = Type::Scalar(Scalar::Bool);
        for rule in &self.rules {
            match rule.mask.zip(program).map(|(mask, program)| &program.outputs()[mask].ty) {
                None => {}
                Some(Type::Seq(_, item)) if **item == flag || **item == Type::Option(flag.clone().into()) => {
                }
                Some(other) => {
                    let name = &self.branches[rule.branch].1.name;
                    let cause = format!("the mask of {name} needs a bool for each object, but is {other}");
                    return Err(ErrorKind::Invalid.because(cause));
                }
            }
        }
        Ok(())
    }

    /// Thins `branches`, the selected entries of `block`, and adds those that the streams get besides.
    pub fn apply(
        &self,
        block: &mut Block,
        values: &[Values],
        mut branches: Vec<BranchBlock>,
    ) -> Result<Vec<BranchBlock>> {
        let events = Vec::from_iter(0..block.selected().len());
        let mut thinning = Thinning::new(self.production, events.len());
        for (event, moves) in Move::of_block(block, self.earlier.clone())?.into_iter().enumerate() {
            thinning.add(event, moves);
        }
        let mut cuts = vec![None; branches.len()];
        for Rule { branch, mask, keeps_referred, indices } in &self.rules {
            let lists = &branches[*branch].values;
            let keep = keep(lists, mask.map(|mask| &values[mask]), events.len());
            let places = if indices.is_empty() { Vec::new() } else { new_places(lists, &keep, events.len()) };
            indices
                .iter()
                .for_each(|&[owner, member]| renumber(&mut branches[owner].values, member, &places));
            cuts[*branch] = Some(Cut { keep, keeps_referred: *keeps_referred });
        }
        let mut members = Vec::new();
        for (((stream, Outline { name, ty, .. }), block), cut) in
            self.branches.iter().zip(&mut branches).zip(cuts)
        {
            members.push(Member { name, ty, file: 0, stream: *stream, events: &events, block, cut });
        }
        thinning.apply(&mut members)?;
        let moves =
            |(stream, records): (usize, &bool)| records.then(|| thinning.moves_of(&members, stream, &events));
        let moves = Vec::from_iter(self.records_moves.iter().enumerate().map(moves));

        let (mut all, mut branches) = (Vec::new(), branches.into_iter());
        for (stream, moves) in moves.into_iter().enumerate() {
            all.extend(branches.by_ref().take(self.branches.iter().filter(|it| it.0 == stream).count()));
            all.extend(moves.transpose()?);
        }
        Ok(all)
    }
}

/// The items of `row` among those of all `lists`.
fn items(lists: &Values, row: usize) -> std::ops::Range<usize> {
    lists.place(row).and_then(|at| lists.array.items(at..at + 1)).map_or(0..0, |(_, items)| items)
}

/// For each item of `lists`, whether `masks` is true. One that is missing is not.
fn keep(lists: &Values, masks: Option<&Values>, rows: usize) -> Vec<bool> {
    let mut keep = vec![false; lists.array.children()[0].len()];
    let Some(masks) = masks else { return keep };
    let is_true = |flags: &Array, at: usize| flags.value_bytes(at) == Some(&[1]);
    for (item, flag) in (0..rows).flat_map(|row| items(lists, row).zip(items(masks, row))) {
        keep[item] = match &masks.array.children()[0] {
            Array::Option { index, items } => usize::try_from(index[flag]).is_ok_and(|at| is_true(items, at)),
            flags => is_true(flags, flag),
        };
    }
    keep
}

/// For each row, the new index of each item of `lists`, or -1.
fn new_places(lists: &Values, keep: &[bool], rows: usize) -> Vec<Vec<i64>> {
    let place = |kept: &mut i64, &is_kept: &bool| {
        *kept += i64::from(is_kept);
        Some(if is_kept { *kept - 1 } else { -1 })
    };
    (0..rows).map(|row| keep[items(lists, row)].iter().scan(0, place).collect()).collect()
}

/// Changes the signed integers `member` of the records of `lists` to their new `places`. Negative ones stay.
fn renumber(lists: &mut Values, member: usize, places: &[Vec<i64>]) {
    for (row, places) in places.iter().enumerate() {
        let records = items(lists, row);
        let Array::Scalars(scalar, bytes) = &mut lists.array.children_mut()[0].children_mut()[member] else {
            unreachable!("an index is an integer")
        };
        let width = scalar.width();
        for index in bytes[records.start * width..records.end * width].chunks_mut(width) {
            if let Some(Ok(old)) = scalar.integer(index).map(usize::try_from) {
                index.copy_from_slice(&places.get(old).unwrap_or(&-1).to_le_bytes()[..width]);
            }
        }
    }
}
