//! Finds what the system lacks. Installs it on Debian and Ubuntu, and elsewhere prints the command that does.

use std::path::PathBuf;
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result, bail, ensure};

use crate::python;
use crate::shell::Run;

/// Something that comes from the system's packages.
#[derive(Clone, Copy)]
pub struct Need {
    name: &'static str,
    is_met: fn() -> bool,
    /// Its package in each [`System`], in that order.
    packages: [&'static str; 5],
}

/// What building the workspace takes, beside Rust and a C compiler.
pub const BUILD: &[Need] = &[
    Need {
        name: "pkg-config",
        is_met: || cfg!(target_os = "macos") || Command::new("pkg-config").arg("--version").succeeds(),
        packages: ["pkg-config", "pkgconf-pkg-config", "pkgconf", "pkgconf-pkg-config", "pkgconf"],
    },
    Need {
        name: "HDF5 1.10.7 or newer, but not 1.12.0",
        is_met: has_hdf5,
        packages: ["libhdf5-dev", "hdf5-devel", "hdf5", "hdf5-devel", "hdf5"],
    },
    // Jim Tcl is built with make, and its bindings with libclang.
    Need { name: "make", is_met: || Command::new("make").arg("--version").succeeds(), packages: ["make"; 5] },
    Need {
        name: "libclang",
        is_met: has_libclang,
        packages: ["libclang-dev", "clang-devel", "clang", "clang-devel", "llvm"],
    },
];

pub const PYTHON: Need = Need {
    name: "Python 3.11 or newer with venv",
    is_met: || python::system_interpreter().is_some(),
    packages: ["python3-venv", "python3.12", "python", "python311", "python"],
};

/// The tests read what it makes of our files.
pub const H5REPACK: Need = Need {
    name: "h5repack",
    is_met: || Command::new("h5repack").arg("-V").succeeds(),
    packages: ["hdf5-tools", "hdf5", "hdf5", "hdf5", "hdf5"],
};

/// The test pools set up and show their loopback addresses with it.
pub const IPROUTE: Need = Need {
    name: "iproute2",
    is_met: || Command::new("ip").arg("-V").succeeds(),
    packages: ["iproute2", "iproute", "iproute2", "iproute2", "iproute2mac"],
};

/// The stress tests kill a writer at a chosen system call with `strace`. They run on Linux only.
pub const STRESS: &[Need] = &[Need {
    name: "strace",
    is_met: || cfg!(not(target_os = "linux")) || Command::new("strace").arg("-V").succeeds(),
    packages: ["strace"; 5],
}];

pub fn run() -> Result<()> {
    ensure(BUILD)?;
    eprintln!("The system has {}.", names(BUILD));
    Ok(())
}

/// Returns once all `needs` are met.
pub fn ensure(needs: &[Need]) -> Result<()> {
    let unmet = || needs.iter().copied().filter(|need| !(need.is_met)()).collect::<Vec<_>>();
    let missing = unmet();
    if missing.is_empty() {
        return Ok(());
    }
    let what = names(&missing);
    let system = System::this().with_context(|| format!("install {what}, with headers, and try again"))?;
    let command = system.install_command(&missing);
    if system != System::Debian {
        let hint =
            if system == System::Fedora { "\nOn RHEL and its rebuilds, HDF5 comes from EPEL." } else { "" };
        bail!("this system lacks {what}. Run this, and try again:\n\n    {command}\n{hint}");
    }
    eprintln!("This system lacks {what}. Installing with apt-get.");
    apt_install(&system.packages(&missing)).with_context(|| format!("run this, and try again: {command}"))?;
    let missing = unmet();
    ensure!(missing.is_empty(), "the system's packages do not provide {}", names(&missing));
    Ok(())
}

fn names(needs: &[Need]) -> String {
    needs.iter().map(|need| need.name).collect::<Vec<_>>().join(", ")
}

pub fn is_root() -> bool {
    Command::new("id").arg("-u").output().is_ok_and(|output| output.stdout == b"0\n")
}

fn apt_install(packages: &[&str]) -> Result<()> {
    let is_root = is_root();
    let apt_get = || {
        let mut command = Command::new(if is_root { "env" } else { "sudo" });
        command.args((!is_root).then_some("env")).args(["DEBIAN_FRONTEND=noninteractive", "apt-get", "-q"]);
        command
    };
    apt_get().arg("update").run()?;
    apt_get().args(["install", "--yes", "--no-install-recommends"]).args(packages).run()
}

/// Looks where the `hdf5-metno-sys` crate does.
fn has_hdf5() -> bool {
    let in_header = |path: PathBuf| Some(version_in_header(&fs::read_to_string(path).ok()?)?.to_owned());
    let by_pkg_config = || {
        let output = Command::new("pkg-config").args(["--modversion", "hdf5"]).output().ok()?;
        output.status.success().then(|| String::from_utf8_lossy(&output.stdout).into_owned())
    };
    let in_usual_place = || {
        let prefixes = ["/usr", "/opt/homebrew/opt/hdf5*", "/usr/local/opt/hdf5*"];
        let headers = prefixes.map(|prefix| {
            glob::glob(&format!("{prefix}/include/H5pubconf*.h")).expect("the pattern is valid")
        });
        headers.into_iter().flatten().flatten().find_map(in_header)
    };
    match env::var_os("HDF5_DIR") {
        // Where its headers lie elsewhere, the build finds out.
        Some(folder) => in_header(PathBuf::from(folder).join("include/H5pubconf.h"))
            .is_none_or(|version| is_usable_hdf5(&version)),
        None => by_pkg_config().or_else(in_usual_place).is_some_and(|version| is_usable_hdf5(&version)),
    }
}

fn version_in_header(header: &str) -> Option<&str> {
    header.lines().find_map(|line| line.strip_prefix("#define H5_VERSION ")?.split('"').nth(1))
}

/// A program can turn off HDF5's file locks from 1.10.7 and 1.12.1 on.
fn is_usable_hdf5(version: &str) -> bool {
    let numbers = version.split(|letter: char| !letter.is_ascii_digit()).map_while(|part| part.parse().ok());
    let version: Vec<u32> = numbers.take(3).collect();
    version[..] >= [1, 10, 7][..] && version != [1, 12, 0]
}

fn has_libclang() -> bool {
    env::var_os("LIBCLANG_PATH").is_some()
        || any_file(&[
            "/usr/lib*/libclang.so",
            "/usr/lib*/llvm*/lib*/libclang.so",
            "/usr/local/lib*/libclang.so",
            "/Library/Developer/CommandLineTools/usr/lib/libclang.dylib",
            "/Applications/Xcode.app/Contents/Developer/Toolchains/*/usr/lib/libclang.dylib",
        ])
}

fn any_file(patterns: &[&str]) -> bool {
    patterns
        .iter()
        .flat_map(|pattern| glob::glob(pattern).expect("the pattern is valid"))
        .any(|path| path.is_ok())
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum System {
    Debian,
    Fedora,
    Arch,
    Suse,
    MacOs,
}

impl System {
    fn this() -> Option<Self> {
        if cfg!(target_os = "macos") {
            return Some(Self::MacOs);
        }
        Self::described_by(&fs::read_to_string("/etc/os-release").ok()?)
    }

    fn described_by(os_release: &str) -> Option<Self> {
        let ids =
            os_release.lines().filter_map(|line| line.strip_prefix("ID=").or(line.strip_prefix("ID_LIKE=")));
        ids.flat_map(|ids| ids.split([' ', '"', '\''])).find_map(|id| match id {
            "debian" | "ubuntu" => Some(Self::Debian),
            "fedora" | "rhel" => Some(Self::Fedora),
            "arch" => Some(Self::Arch),
            "suse" | "opensuse" => Some(Self::Suse),
            _ => None,
        })
    }

    fn packages(self, needs: &[Need]) -> Vec<&'static str> {
        needs.iter().map(|need| need.packages[self as usize]).collect()
    }

    fn install_command(self, needs: &[Need]) -> String {
        let installer = match self {
            Self::Debian => "sudo apt-get install",
            Self::Fedora => "sudo dnf install",
            Self::Arch => "sudo pacman -S --needed",
            Self::Suse => "sudo zypper install",
            Self::MacOs => "brew install",
        };
        format!("{installer} {}", self.packages(needs).join(" "))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_hdf5_that_is_too_old_does_not_count() {
        for (version, builds) in [
            ("1.8.21", false),
            ("1.10.6", false),
            ("1.10.7", true),
            ("1.12.0", false),
            ("1.12.1", true),
            ("1.14.4-3", true),
            ("2.0.0", true),
        ] {
            let header = format!("#define H5_PACKAGE_VERSION \"9\"\n#define H5_VERSION \"{version}\"\n");
            assert_eq!(is_usable_hdf5(version_in_header(&header).unwrap()), builds, "{version}");
        }
    }

    #[test]
    fn each_family_gets_its_own_command() {
        let cases = [
            ("ID=linuxmint\nID_LIKE=\"ubuntu debian\"", Some("sudo apt-get install libhdf5-dev")),
            ("ID=\"almalinux\"\nID_LIKE=\"rhel centos fedora\"", Some("sudo dnf install hdf5-devel")),
            ("BUILD_ID=rolling\nID=arch", Some("sudo pacman -S --needed hdf5")),
            ("ID=\"opensuse-leap\"\nID_LIKE=\"suse opensuse\"", Some("sudo zypper install hdf5-devel")),
            ("VERSION_ID=debian\nID=alpine", None),
        ];
        for (os_release, expected) in cases {
            let command = System::described_by(os_release).map(|system| system.install_command(&BUILD[1..2]));
            assert_eq!(command.as_deref(), expected);
        }
    }
}
