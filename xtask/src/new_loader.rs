//! Starts a crate with a class, its loader, its schema file and a round-trip test.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use heck::{ToSnakeCase, ToUpperCamelCase};

use crate::shell::Run;
use crate::workspace::{Workspace, cargo};

/// The tutorial's crate `hit`, as it starts.
const TEMPLATES: [(&str, &str); 3] = [
    ("src/lib.rs", include_str!("../template/src/lib.rs")),
    ("tests/round_trip.rs", include_str!("../template/tests/round_trip.rs")),
    ("schemas.txt", include_str!("../template/schemas.txt")),
];

#[derive(clap::Args)]
pub struct Options {
    /// The crate's folder, inside this workspace or not. Its last part names the crate and the type: `../calo-hit`
    /// holds `CaloHit`
    #[arg(value_name = "NAME", value_parser = |name: &str| std::path::absolute(name))]
    folder: PathBuf,
}

pub fn run(workspace: &Workspace, Options { folder }: &Options) -> Result<()> {
    let name = folder.file_name().and_then(|name| name.to_str()).context("NAME must end in a crate name")?;
    let (type_name, crate_name) = (name.to_upper_camel_case(), name.replace('-', "_"));
    ensure!(
        crate_name == name.to_snake_case(),
        "a crate's name is in lower case: try {}",
        name.to_snake_case()
    );
    let mut words =
        TEMPLATES.into_iter().flat_map(|(_, text)| text.split(|letter: char| !letter.is_alphanumeric()));
    ensure!(
        type_name == "Hit" || !words.any(|word| word == type_name),
        "the new code uses the name {type_name} for something else; try my-{name}"
    );
    // Cargo checks the name and the folder, and adds a member to the workspace that the folder is in.
    cargo().args(["new", "--lib", "--vcs=none"]).arg(folder).run()?;

    let inside = folder.canonicalize()?.starts_with(workspace.root.canonicalize()?);
    let manifest = fs::read_to_string(folder.join("Cargo.toml"))?;
    let dependencies =
        if inside { MEMBER_DEPENDENCIES.to_owned() } else { dependencies_on(&workspace.root)? };
    fs::write(folder.join("Cargo.toml"), manifest.replace("[dependencies]\n", &dependencies))?;
    if !inside {
        // The crate starts from the versions that roo is tested with.
        fs::copy(workspace.root.join("Cargo.lock"), folder.join("Cargo.lock"))?;
    }
    fs::create_dir(folder.join("tests"))?;
    for (file, template) in TEMPLATES {
        fs::write(folder.join(file), template.replace("hit", &crate_name).replace("Hit", &type_name))?;
    }
    eprintln!("{} holds {type_name} and {type_name}Load; `cargo test` there checks them", folder.display());
    Ok(())
}

const MEMBER_DEPENDENCIES: &str = "[dependencies]
roo-modules.workspace = true
roo-scribes.workspace = true
roo-utils.workspace = true

[dev-dependencies]
tempfile.workspace = true
";

fn dependencies_on(root: &Path) -> Result<String> {
    // A JSON string is a TOML string too.
    let [modules, scribes, utils] =
        ["roo-modules", "roo-scribes", "roo-utils"].map(|name| serde_json::to_string(&root.join(name)));
    Ok(format!(
        r#"[dependencies]
# A job program needs the feature "tcl".
roo-modules = {{ path = {}, default-features = false }}
roo-scribes = {{ path = {} }}
roo-utils = {{ path = {} }}

[dev-dependencies]
tempfile = "3"
"#,
        modules?, scribes?, utils?
    ))
}
