//! The example's job program: `edm JOB.tcl`.

use edm as _;

fn main() -> std::process::ExitCode {
    roo_modules::main()
}
