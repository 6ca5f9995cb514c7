//! The `roo` program.

use std::process::ExitCode;

use roo_tools::Launcher;

// The system's allocator hands each large buffer back to the kernel, and faulting it in again slows an import.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    roo_tools::run(std::env::args_os(), &Launcher::ThisProgram).into()
}
