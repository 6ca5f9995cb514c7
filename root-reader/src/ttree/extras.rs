//! What a TTree holds beside its branches.

use crate::contents::{Extras, Friend};
use crate::streamer::{Graph, Object};

pub(super) fn read(graph: &Graph) -> Extras {
    let tree = graph.root();
    let list = |name| graph.member(tree, name).into_iter().flat_map(|list| graph.items(list));
    let text = |object: &Object, member| object.text(member).to_owned();
    let friend = |friend| Friend {
        alias: text(friend, "fName"),
        tree: text(friend, "fTreeName"),
        file: text(friend, "fTitle"),
    };
    Extras {
        weight: tree.reals("fWeight").first().copied().unwrap_or(1.0),
        friends: list("fFriends").map(friend).collect(),
        aliases: list("fAliases").map(|alias| (text(alias, "fName"), text(alias, "fTitle"))).collect(),
        user_info: list("fUserInfo").map(describe).collect(),
        is_indexed: graph.member(tree, "fTreeIndex").is_some(),
    }
}

fn describe(object: &Object) -> String {
    let mut description = format!("{} {}", object.class, object.text("fName")).trim_end().to_owned();
    let number = object.reals("fVal").first().map(f64::to_string).unwrap_or_default();
    let values = [object.text("fTitle"), object.text("fString"), &number];
    if let Some(value) = values.into_iter().find(|value| !value.is_empty()) {
        description += &format!(": {value}");
    }
    description
}
