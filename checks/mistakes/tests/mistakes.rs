//! `NAME.stderr` is all that the compiler says of `NAME.rs`. `TRYBUILD=overwrite` rewrites those files.

#[test]
#[ignore = "checks roo a second time; CI runs it"]
fn each_mistake_gives_one_error_that_says_what_to_do() {
    trybuild::TestCases::new().compile_fail("tests/cases/*.rs");
}
