//! Gives files that belong together their final names.
//!
//! Several files cannot be renamed in one step. So that no kill leaves old and new ones side by side, the old ones are
//! first moved aside, all but the one that the first rename replaces.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use super::{Names, OLD, sync_folder};
use crate::{Context, Error, ErrorKind, Result};

pub(super) fn publish(mut files: Vec<Names>) -> Result<()> {
    files.iter().try_for_each(|file| file.check_publishable().at(|| file.target.display()))?;
    let Some((first, others)) = files.split_first() else { return Ok(()) };
    let mut moved = Vec::new();
    let begun = move_aside(others, &mut moved).and_then(|()| rename(first));
    if let Err(error) = begun {
        let stuck = moved.into_iter().filter(|file| fs::rename(old_name(file), &file.target).is_err());
        return Err(stuck.map(|file| moved_note(&old_name(file))).fold(error, Error::and));
    }
    let moved = Vec::from_iter(moved.into_iter().map(old_name));
    for at in 1..files.len() {
        let (published, rest) = files.split_at_mut(at);
        let Err(error) = rename(&rest[0]) else { continue };
        rest.iter_mut().for_each(|file| file.keep = true);
        let notes = published.iter().map(|file| format!("published {}", file.target.display()));
        let notes = notes.chain(rest.iter().map(|file| format!("kept the complete {}", file.path.display())));
        return Err(notes.chain(moved.iter().map(|old| moved_note(old))).fold(error, Error::and));
    }
    // Also what a killed writer has moved aside. A leftover harms nothing.
    files.iter().for_each(|file| drop(fs::remove_file(old_name(file))));
    let undone = |error: io::Error| {
        ErrorKind::Io
            .because(format!("published, but a power cut could undo that: {error}"))
            .with_source(error)
    };
    sync_folders(&files).map_err(|(error, file)| undone(error).at(file.target.display()))
}

/// `moved` gets the files whose earlier version has left its name.
fn move_aside<'a>(files: &'a [Names], moved: &mut Vec<&'a Names>) -> Result<()> {
    for file in files.iter().filter(|file| file.target.exists()) {
        fs::rename(&file.target, old_name(file)).at(|| file.target.display())?;
        moved.push(file);
    }
    // A power cut must not keep a later rename and lose these.
    sync_folders(moved.iter().copied()).map_err(|(error, file)| Error::from(error).at(file.target.display()))
}

fn rename(file: &Names) -> Result<()> {
    fs::rename(&file.path, &file.target).at(|| file.target.display())
}

fn moved_note(old: &Path) -> String {
    format!("the earlier file is now {}", old.display())
}

fn old_name(file: &Names) -> PathBuf {
    file.path.with_added_extension(OLD)
}

/// Syncs each folder of `files` once.
fn sync_folders<'a>(files: impl IntoIterator<Item = &'a Names>) -> Result<(), (io::Error, &'a Names)> {
    let mut synced = Vec::new();
    for file in files {
        let folder = file.folder().map_err(|error| (error, file))?;
        if !synced.contains(&folder) {
            sync_folder(&folder).map_err(|error| (error, file))?;
            synced.push(folder);
        }
    }
    Ok(())
}
