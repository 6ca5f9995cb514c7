//! Where Jim once differed from Tcl. The expected values are those of tclsh 8.6.

use expect_test::expect;

use crate::support::{Folder, transcript};

#[test]
fn expressions_give_what_tcl_gives() {
    let cases = [
        ("expr {acos(-1)}", "3.141592653589793"),
        ("list x[expr {0.1 + 0.2}]", "x0.30000000000000004"),
        (
            "list [expr 1e16] [expr 1e17] [expr 1.5e-7] [expr 2.0] [expr 7/2]",
            "10000000000000000.0 1e+17 1.5e-7 2.0 3",
        ),
        ("set m 91.2; set w 2.5; expr $m - $w", "88.7"),
        ("expr {max(1, 2.5, -3) + min(4, max (2, 3))}", "5.5"),
        ("set max(a,b) 4; expr {max($max(a,b), [string length {a,)}], (1 + 1) * 3)}", "6"),
        ("expr {\"max(1, 2)\" eq {max(1, 2)}}", "1"),
        ("expr {0 && max([error never])}", "0"),
        ("list [expr {pow(2, -1)}] [expr {isqrt(17)}] [expr {entier(3.7)}] [expr {bool(5)}]", "0.5 4 3 1"),
        ("if {max(1, 2) == 1} {list a} elseif {min(1, 2) == 1} {list b}", "b"),
        (
            "for {set i 0} {$i < max(2, 5)} {incr i} { if {$i == 1} continue; if {$i == 3} break; lappend l $i }; set l",
            "0 2",
        ),
        ("proc f {} { set i 0; while {min($i, 9) < 5} { if {[incr i] == 3} { return $i } } }; f", "3"),
        ("proc ::tcl::mathfunc::twice x { expr {2 * $x} }; expr {twice(1.25)}", "2.5"),
        ("catch {expr {max(1, \"x\")}}", "1"),
    ];
    let script = String::from_iter(cases.map(|(script, _)| format!("puts [{script}]\n")));
    let expected = String::from_iter(cases.map(|(_, value)| format!("{value}\n")));
    assert_eq!(Folder::new().printout(&script), expected);
}

#[test]
fn parameter_gets_all_digits_and_text_stays_as_typed() {
    Folder::new().prints(
        "talkto RooChkTrace {
            foreach value [list [expr {acos(-1)}] [lindex [scan 0.12345678901234 %f] 0] 1.10 1e3] { label set $value; label list }
        }",
        expect![[r#"
            label = 3.141592653589793
            label = 0.12345678901234
            label = 1.10
            label = 1e3
        "#]],
    );
}

#[test]
fn error_in_a_condition_or_its_body_names_its_line() {
    let folder = Folder::new();
    folder.fails(
        "set m 1\nexpr $m +",
        expect![[r#"job.tcl:2: syntax error in expression "1 +": premature end of expression"#]],
    );
    folder
        .fails("list\nexpr {1 + [set none]}", expect![[r#"job.tcl:2: can't read "none": no such variable"#]]);
    folder.fails("if {1} {\n\n  error here\n}", expect!["job.tcl:3: here"]);
    folder.fails(
        "list\nwhile {max($none, 1)} {}",
        expect![[r#"job.tcl:2: can't read "none": no such variable"#]],
    );
}

#[test]
fn script_gets_its_arguments() {
    let folder = Folder::new();
    let mut job = folder.job("puts [list $argv0 $argc $argv]");
    let printed = transcript(job.args(["a b", "--force", "--", "-1"]), true);
    assert!(printed.starts_with("job.tcl 2 {{a b} -1}\n"), "{printed}");
}

#[test]
fn file_that_does_not_exist_yet_is_normalized() {
    let folder = Folder::new();
    std::fs::create_dir_all(folder.path("real/sub")).unwrap();
    std::os::unix::fs::symlink("real/sub", folder.path("link")).unwrap();
    folder.prints(
        "foreach path {./new/../a.h5 link/b.h5 link/../c.h5 link} {
            puts [string map [list [pwd] .] [file normalize $path]]
        }",
        expect![[r#"
            ./a.h5
            ./real/sub/b.h5
            ./real/c.h5
            ./link
        "#]],
    );
}
