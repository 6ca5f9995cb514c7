//! Makes names distinct. ROOT allows them to repeat, and a class may hide a member of its base.

use std::collections::{HashMap, HashSet};

/// Gives the members of a record distinct names, and says in `renamings` which have changed. Each member comes with
/// the class that declares it.
///
/// A name stays with the member that it means in C++: the one whose class `derives` from those of the others. Those
/// are named after their classes, as `Hit_id`. So are all, where two bases have the name and C++ finds it ambiguous.
pub(crate) fn member_names(
    members: &[(&str, &str)],
    derives: impl Fn(&str, &str) -> bool,
    renamings: &mut Vec<String>,
) -> Vec<String> {
    let mut classes = HashMap::<&str, Vec<&str>>::new();
    for &(name, class) in members {
        classes.entry(name).or_default().push(class);
    }
    // A class lists its bases before its own members, so only the last can hide the others.
    let owner = |classes: &[&str]| {
        let last = classes[classes.len() - 1];
        classes.iter().all(|&class| class == last || derives(last, class)).then(|| last.to_owned())
    };
    let owners: HashMap<_, _> = classes.iter().map(|(&name, classes)| (name, owner(classes))).collect();
    let mut kept = HashSet::new();
    let mut taken: HashSet<String> = classes.keys().map(|&name| name.to_owned()).collect();
    let mut suffixes = HashMap::new();
    let mut names = Vec::new();
    for &(name, class) in members {
        let is_owner = owners[name].as_deref() == Some(class);
        if is_owner && kept.insert(name) {
            names.push(name.to_owned());
            continue;
        }
        let stem = if is_owner { name.to_owned() } else { format!("{}_{name}", identifier(class)) };
        let suffix = suffixes.entry(stem.clone()).or_insert(1);
        let mut new = stem.clone();
        while !taken.insert(new.clone()) {
            *suffix += 1;
            new = format!("{stem}_{suffix}");
        }
        renamings.push(match is_owner {
            true => format!("a further {name} is named {new}"),
            false => format!("{class}::{name} is named {new}"),
        });
        names.push(new);
    }
    names
}

/// The last word of a class's name, without its template arguments.
fn identifier(class: &str) -> &str {
    let template = class.split('<').next().unwrap_or(class);
    template.rsplit("::").next().unwrap_or(template)
}
