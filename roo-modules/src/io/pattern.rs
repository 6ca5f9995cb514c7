//! Glob patterns over files. `glob::glob` passes over names that are not UTF-8 and folders that it may not search,
//! which would silently leave events out.

use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use crate::{Context, Result, anyhow};

/// The files that `pattern` matches, in no order. Whatever might match, but cannot be looked at, is an error.
pub(super) fn matching_files(pattern: &str) -> Result<Vec<String>> {
    let mut paths = vec![PathBuf::new()];
    for part in Path::new(pattern) {
        let part = part.to_string_lossy();
        let names = glob::Pattern::new(&part).with_context(|| format!("the pattern {pattern}"))?;
        let mut deeper = Vec::new();
        for path in paths {
            match &*part {
                "**" => add_folders(path, &mut deeper)?,
                _ if part.contains(['*', '?', '[']) => {
                    let matching = entries(&path)?.into_iter().filter(|entry| {
                        entry.file_name().is_some_and(|name| names.matches(&name.to_string_lossy()))
                    });
                    deeper.extend(matching);
                }
                _ => {
                    let path = path.join(&*part);
                    deeper.extend(unless_missing(path.symlink_metadata(), &path)?.map(|_| path));
                }
            }
        }
        paths = deeper;
    }
    let text = |path: PathBuf| {
        let not_text = |path| anyhow!("{pattern} matches {path:?}, whose name is not UTF-8; rename it");
        path.into_os_string().into_string().map_err(not_text)
    };
    paths.into_iter().map(text).collect()
}

/// Adds `folder` and all below it.
fn add_folders(folder: PathBuf, folders: &mut Vec<PathBuf>) -> Result<()> {
    for entry in entries(&folder)? {
        if unless_missing(entry.metadata(), &entry)?.is_some_and(|found| found.is_dir()) {
            add_folders(entry, folders)?;
        }
    }
    folders.push(folder);
    Ok(())
}

fn entries(folder: &Path) -> Result<Vec<PathBuf>> {
    let listed = Path::new(".").join(folder).read_dir();
    let paths = listed.and_then(|entries| entries.map(|entry| Ok(folder.join(entry?.file_name()))).collect());
    Ok(unless_missing(paths, folder)?.unwrap_or_default())
}

fn unless_missing<T>(result: io::Result<T>, path: &Path) -> Result<Option<T>> {
    match result {
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => Ok(None),
        result => result.map(Some).with_context(|| path.display().to_string()),
    }
}
