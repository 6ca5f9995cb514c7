//! The schema file. An edit to the code is played by the opposite edit to the file.

use std::fs;

use expect_test::expect;
use roo_utils::{Class, Persistent, Ptr, check_schemas, inventory};

/// Registered for a package of its own, apart from the other classes of this program.
const PACKAGE: &str = "guarded";

#[derive(Persistent)]
struct Vertex {
    #[roo(bits = 10)]
    z: f32,
    legs: Vec<Leg>,
    #[roo(since = 2)]
    time: Option<f32>,
}

#[derive(Persistent)]
struct Leg {
    to: Ptr<Vertex>,
    p: [f32; 3],
}

struct Vertices;

impl roo_utils::derived::Family for Vertices {
    type Part = Vertex;
    type Transient = Vertex;
    const NAME: &str = "VertexR";
    const NEWEST: u32 = 2;
    const IS_CURRENT: bool = true;

    fn as_part_mut(transient: &mut Self::Transient) -> Option<&mut Self::Part> {
        Some(transient)
    }

    fn as_part(vertex: &Vertex) -> Option<&Vertex> {
        Some(vertex)
    }
}

inventory::submit!(Class::derived::<Vertices, 1>(Some(PACKAGE)));
inventory::submit!(Class::derived::<Vertices, 2>(Some(PACKAGE)));

const FIRST: &str =
    "VertexR_001\n    z: f32\n    legs[].to: ref\n    legs[].p: [f32; 3]\n    bits of z: 10\n";

/// The file after the check, or the refusal.
fn check(text: Option<&str>) -> String {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("schemas.txt");
    text.inspect(|text| fs::write(&path, text).unwrap());
    let checked = check_schemas(PACKAGE, &path);
    let after = fs::read_to_string(&path).unwrap();
    let Err(refusal) = checked else { return after };
    assert_eq!(Some(after.as_str()), text);
    refusal.to_string().split_once("schemas.txt").unwrap().1.to_owned()
}

#[test]
fn new_versions_are_added_and_the_rest_of_the_file_is_kept() {
    let made = check(None);
    expect![[r#"
        # The stored fields of each class. `cargo test` adds new versions, and refuses edits to these.

        VertexR_001
            z: f32
            legs[].to: ref
            legs[].p: [f32; 3]
            bits of z: 10

        VertexR_002
            z: f32
            legs[].to: ref
            legs[].p: [f32; 3]
            time: option<f32>
            bits of z: 10
    "#]]
    .assert_eq(&made);
    assert_eq!(check(Some(&made)), made);
    let saved_on_windows = format!("\u{feff}{}", FIRST.replace('\n', " \r\n"));
    let added = &made[made.find("\nVertexR_002").unwrap()..];
    assert_eq!(check(Some(&saved_on_windows)), saved_on_windows + added);
}

#[test]
fn an_edit_to_a_released_version_is_refused_by_class_and_field() {
    let edits = [
        ("[f32; 3]", "[f64; 3]", "`legs[].p` was [f64; 3], and is now [f32; 3]"),
        ("    z: f32\n", "    depth: f32\n", "`depth` is gone"),
        ("    legs[].to: ref\n", "", "`legs[].to` is new"),
        ("z: f32\n    legs[].to: ref", "legs[].to: ref\n    z: f32", "`legs[].to` has moved"),
        ("z: 10", "z: 16", "`bits of z` was 16, and is now 10"),
    ];
    for (now, released, edit) in edits {
        let refusal = check(Some(&FIRST.replace(now, released)));
        assert!(
            refusal.starts_with(&format!(": VertexR_001 was edited ({edit}); make the change")),
            "{refusal}"
        );
    }
    assert!(check(Some("OldR_001\n    x: u8\n")).starts_with(": OldR_001 is no longer registered"));
    assert_eq!(check(Some("\n    x: u8\n")), ", line 2: not a field of a class");
}
