//! Branches made from a leaf list, such as `n/I:x[n][3]/F`.

use std::sync::Arc;

use roo_arrays::Scalar;

use super::planner::Planner;
use super::source::{Counter, Source};
use crate::error::{Result, unsupported};
use crate::limits::MAX_DEPTH;
use crate::streamer::{Class, Count, Header, Layout, Number, Object, Step};

impl<'a> Planner<'a> {
    pub(super) fn leaf_branch(&mut self, branch: &'a Object<'a>) -> Result<Arc<Source>> {
        let leaves = self.list(branch, "fLeaves")?;
        let source = match leaves[..] {
            [] => return Err(unsupported!("it has no leaves")),
            [leaf] => {
                let repeated = self.leaf_count(leaf).is_some();
                let counter = self.counter_of(leaf).map(|(counter, _)| counter.clone());
                self.source(branch, leaf_layout(leaf)?, repeated, counter.into_iter().collect())?
            }
            _ => self.leaf_list(branch, &leaves)?,
        };
        // Strings without offsets, or side by side, cannot be told apart once one of them is empty.
        if leaves.iter().any(|leaf| leaf.class == "TLeafC") {
            source.try_out(self.storage, 1)?;
        }
        // Counters that need counters are left out, so that reading never recurses far.
        if source.counters.is_empty() && !source.repeated {
            let is_whole_branch = leaves.len() == 1 && source.name == self.top;
            for (index, leaf) in leaves.iter().enumerate() {
                let counter = Counter { source: source.clone(), leaf: index };
                self.counters.insert(leaf.tag, (counter, is_whole_branch.then(|| self.top.clone())));
            }
        }
        Ok(source)
    }

    fn leaf_list(&mut self, branch: &Object, leaves: &[&'a Object<'a>]) -> Result<Arc<Source>> {
        let (mut steps, mut counters) = (Vec::new(), Vec::new());
        let strings = leaves.iter().filter(|leaf| leaf.class == "TLeafC").count();
        for (index, leaf) in leaves.iter().enumerate() {
            let name = leaf.text("fName");
            let mut layout = match leaf_layout(leaf)? {
                Layout::LeafString if strings > 1 => Layout::String,
                layout => layout,
            };
            if let Some(counter) = self.leaf_count(leaf) {
                let sibling = leaves[..index].iter().position(|earlier| earlier.tag == counter.tag);
                let count = match (sibling, self.counter_of(leaf)) {
                    (Some(field), _) => Count::Field(field),
                    (None, Some((counter, _))) => {
                        counters.push(counter.clone());
                        Count::Outside(counters.len() - 1)
                    }
                    (None, None) => {
                        return Err(unsupported!("the counter of its leaf {name} cannot be read"));
                    }
                };
                layout = Layout::Counted { count, flagged: false, item: Box::new(layout) };
            }
            steps.push(Step::Field(name.to_owned(), layout));
        }
        let class = Class { name: "leaf list".to_owned(), header: Header::Absent, steps };
        self.source(branch, Layout::Object(class), false, counters)
    }
}

/// One value of the leaf, or one item if it is counted.
fn leaf_layout(leaf: &Object) -> Result<Layout> {
    use Scalar::*;
    let title = leaf.text("fTitle");
    let is_unsigned = leaf.integer("fIsUnsigned").is_ok_and(|flag| flag != 0);
    let integer = |signed, unsigned| Number::Plain(if is_unsigned { unsigned } else { signed });
    // Any number of dimensions may come before a packed float's range.
    let range = title.split_once(',').and_then(|(start, _)| start.rfind('[')).map_or("", |at| &title[at..]);
    let number = match leaf.class {
        "TLeafC" => return Ok(Layout::LeafString),
        "TLeafO" => Number::Plain(Bool),
        "TLeafB" => integer(I8, U8),
        "TLeafS" => integer(I16, U16),
        "TLeafI" => integer(I32, U32),
        "TLeafL" | "TLeafG" => integer(I64, U64),
        "TLeafF" => Number::Plain(F32),
        "TLeafD" => Number::Plain(F64),
        "TLeafF16" => Number::packed(F32, range)?,
        "TLeafD32" => Number::packed(F64, range)?,
        class => return Err(unsupported!("it has a {class}")),
    };
    // Only the title gives the dimensions, and a packed float's may have lost them.
    let len = leaf.integer("fLen")?;
    let sizes = title.split('[').skip(1).filter_map(|rest| rest.split_once(']')?.0.trim().parse().ok());
    let shape: Vec<i64> = sizes.take(MAX_DEPTH).collect();
    let fits = shape.iter().try_fold(1, |product: i64, &size| product.checked_mul(size)) == Some(len);
    let shape = match len {
        _ if fits => shape,
        1 => Vec::new(),
        2.. => vec![len],
        _ => return Err(unsupported!("its leaf {title} has the length {len}")),
    };
    Layout::Number(number).shaped(&shape)
}
