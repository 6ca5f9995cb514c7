//! Runs the target that the variable `TARGET` names: under libFuzzer, or else once on each file given.

#![cfg_attr(fuzzing, no_main)]

use std::sync::LazyLock;

use roo_fuzz::{TARGETS, Target};

static TARGET: LazyLock<Target> = LazyLock::new(|| {
    let wanted = std::env::var("TARGET").unwrap_or_default();
    let names: Vec<_> = TARGETS.iter().map(|target| target.0).collect();
    let found = TARGETS.iter().find(|target| target.0 == wanted);
    found.unwrap_or_else(|| panic!("set TARGET to one of {names:?}")).1
});

#[cfg(fuzzing)]
libfuzzer_sys::fuzz_target!(|input: &[u8]| TARGET(input));

#[cfg(not(fuzzing))]
fn main() -> std::io::Result<()> {
    std::env::args_os().skip(1).try_for_each(|path| std::fs::read(path).map(|input| TARGET(&input)))
}
