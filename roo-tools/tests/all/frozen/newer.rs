//! A file of a format version that this release does not know.

use hdf5_back::{FORMAT_VERSION, Hdf5Back};

use super::Folder;

#[test]
fn every_command_refuses_a_newer_version_by_name() {
    let (folder, newer) = (Folder::new(), FORMAT_VERSION + 1);
    folder.produce("sound", 0..3);
    folder.produce("newer", 3..6);
    let file = hdf5::File::open_rw(folder.path("newer")).unwrap();
    file.attr("roo_format").unwrap().write_scalar(&newer).unwrap();
    file.close().unwrap();

    let refusal =
        format!("newer: format version {newer} is newer than this release reads ({FORMAT_VERSION})");
    let lines = [
        "ls newer",
        "dump newer",
        "dump newer AOD/note/rows",
        "query newer AOD/tracks",
        "query newer AOD/note/rows",
        "hist newer AOD tracks.px",
        "export newer -o out.root",
        "verify sound newer",
        "merge newer sound -o out",
        "merge sound newer -o out",
        "skim sound newer -o out --where third==1",
    ];
    for line in lines {
        folder.fails(line, &[&refusal]);
    }
    for opened in [Hdf5Back::open(folder.path("newer")), Hdf5Back::append(folder.path("newer"))] {
        assert!(opened.err().unwrap().to_string().contains(&refusal));
    }

    // These read no file of roo's themselves.
    let others = ["import", "submit", "completions", "help"];
    let help = folder.ok("--help");
    let listed = help.split_once("Commands:\n").unwrap().1.lines().take_while(|line| !line.is_empty());
    for command in listed.filter_map(|line| line.split_whitespace().next()) {
        assert!(others.contains(&command) || lines.iter().any(|line| line.starts_with(command)), "{command}");
    }
}
