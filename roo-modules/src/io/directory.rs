//! The directory service, which turns a collection and a stream's suffix into a file.

use std::path::{Path, PathBuf};

use super::pattern::matching_files;
use crate::{Result, anyhow};

/// Finds the files of collections. Replace it, with [`InputSetup::set_directory`](crate::InputSetup::set_directory),
/// to look them up in a run database or a catalogue.
#[doc(alias = "RooDirectorySvc")]
pub trait Directory {
    /// The file in which `collection` keeps the streams with `suffix`.
    fn file(&self, collection: &str, suffix: &str) -> Result<PathBuf>;

    /// The collections that `name`, as given to `collection add`, stands for. `suffix` is that of the first stream.
    #[allow(unused_variables)]
    fn collections(&self, name: &str, suffix: &str) -> Result<Vec<String>> {
        Ok(vec![name.to_owned()])
    }
}

/// The default: `COLLECTION-SUFFIX.h5`, or else `.root`. A collection may be a glob pattern. With no suffix, the
/// file is `COLLECTION.h5`, or the collection itself.
pub struct SuffixDirectory;

fn endings(suffix: &str) -> Vec<String> {
    match suffix {
        "" => [".h5", ".root", ""].map(String::from).into(),
        _ => vec![format!("-{suffix}.h5"), format!("-{suffix}.root")],
    }
}

fn names_file(collection: &str) -> bool {
    collection.ends_with(".h5") || collection.ends_with(".root")
}

impl Directory for SuffixDirectory {
    fn file(&self, collection: &str, suffix: &str) -> Result<PathBuf> {
        let names: Vec<_> =
            endings(suffix).iter().map(|ending| PathBuf::from(format!("{collection}{ending}"))).collect();
        names.iter().find(|name| name.is_file()).cloned().ok_or_else(|| missing(collection, suffix))
    }

    fn collections(&self, name: &str, suffix: &str) -> Result<Vec<String>> {
        // A real name may hold brackets.
        if !name.contains(['*', '?', '[']) || self.file(name, suffix).is_ok() {
            return Ok(vec![name.to_owned()]);
        }
        let mut collections = Vec::new();
        // The bare pattern would also match what lies beside the files, such as logs.
        for ending in endings(suffix).iter().filter(|ending| !ending.is_empty() || names_file(name)) {
            let pattern = format!("{name}{}", glob::Pattern::escape(ending));
            for path in matching_files(&pattern)? {
                collections.extend(path.strip_suffix(ending.as_str()).map(str::to_owned));
            }
        }
        collections.sort();
        collections.dedup();
        if collections.is_empty() { Err(missing(name, suffix)) } else { Ok(collections) }
    }
}

/// Names the file, and what its folder does hold.
fn missing(collection: &str, suffix: &str) -> crate::Error {
    let endings = endings(suffix);
    if let Some(ending) = endings.iter().find(|ending| !suffix.is_empty() && collection.ends_with(*ending)) {
        return anyhow!("{collection} names a file; a collection is that name without {ending}");
    }
    let is_file_name = suffix.is_empty() && names_file(collection);
    let path = PathBuf::from(if is_file_name {
        collection.to_owned()
    } else {
        format!("{collection}{}", endings[0])
    });
    let folder = path.parent().filter(|folder| *folder != Path::new("")).unwrap_or(".".as_ref());
    match std::fs::read_dir(folder) {
        Ok(entries) => {
            let mut names: Vec<_> =
                entries.flatten().map(|entry| entry.file_name().to_string_lossy().into_owned()).collect();
            names.sort();
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            let error = roo_scribes::Error::unknown("file", &name, names);
            if folder == "." { error } else { error.at(folder.display()) }.into()
        }
        Err(error) => anyhow!("{}: {error}", path.display()),
    }
}
