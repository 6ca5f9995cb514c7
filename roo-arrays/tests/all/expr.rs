use roo_arrays::expr::{Expr, Fill, Input, MAX_LENGTH, MAX_NESTING, Offer, Outcome, Output, Points, Query};
use roo_arrays::{Array, Result, Type};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use uuid::Uuid;

#[derive(Serialize, Deserialize)]
struct Tag {
    event: u64,
    n: i32,
    x: f32,
    good: bool,
    veto: Option<bool>,
    beam: Beam,
}

#[derive(Serialize, Deserialize)]
enum Beam {
    Electron,
    Positron,
}

#[derive(Serialize, Deserialize)]
struct Track {
    p: [f32; 2],
    charge: i8,
    hits: Vec<Option<u16>>,
}

#[derive(Serialize, Deserialize)]
struct Fit {
    x: f64,
    range: (i16, Option<u8>),
}

pub struct Branch(pub &'static str, pub Type, pub Array);

pub fn branch<T: Serialize + DeserializeOwned>(
    name: &'static str,
    values: impl IntoIterator<Item = T>,
) -> Branch {
    let ty = Type::of::<T>().unwrap();
    let mut array = Array::new(&ty);
    values.into_iter().for_each(|value| array.push(&value).unwrap());
    Branch(name, ty, array)
}

pub fn events() -> Vec<Branch> {
    let tag = |event, n, x, good, veto, beam| Tag { event, n, x, good, veto, beam };
    let track = |px, charge, hits: &[_]| Track { p: [px, -px], charge, hits: hits.to_vec() };
    let fit = |x, range| Some(Fit { x, range });
    // As a reader gives a branch with absent entries: an option that the type does not mention.
    let Branch(_, _, fits) = branch("fit", [fit(0.1, (-3, Some(4))), None, fit(f64::NAN, (5, None))]);
    vec![
        branch(
            "tag",
            [
                tag(1 << 53, 0, 0.1, true, None, Beam::Electron),
                tag((1 << 53) + 1, 3, -0.3, false, Some(true), Beam::Positron),
                tag(u64::MAX, -7, 0.0, true, Some(false), Beam::Electron),
            ],
        ),
        branch(
            "tracks",
            [
                vec![track(1.5, 1, &[Some(7), None]), track(2.5, -1, &[Some(9)])],
                vec![],
                vec![track(4.0, 1, &[])],
            ],
        ),
        Branch("fit", Type::of::<Fit>().unwrap(), fits),
        branch("odd name", ["é", "it's", "a"].map(String::from)),
        branch("id", [1, 2, 3].map(Uuid::from_u128)),
        branch("huge", [i128::MAX, i128::MIN, 5]),
        branch("letter", ['a', 'ß', 'c']),
    ]
}

/// Stands in for a reader: keeps the columns of `view`.
fn project(array: &Array, ty: &Type, view: &Type) -> Array {
    let mut array = array.clone();
    match &mut array {
        Array::Option { items, .. } if !matches!(ty, Type::Option(_)) => **items = project(items, ty, view),
        Array::Record { fields, .. } => {
            let places = ty.places_of(view).into_iter().zip(view.children());
            *fields = places.map(|(at, view)| project(&fields[at], ty.children()[at], view)).collect();
        }
        Array::List { items, .. } | Array::Fixed { items, .. } | Array::Option { items, .. }
            if ty != view =>
        {
            **items = project(items, ty.children()[0], view.children()[0]);
        }
        _ => {}
    }
    array
}

pub fn read(branches: &[Branch], input: &Input) -> Array {
    let Branch(_, ty, array) = &branches[input.index];
    ty.check_view(&input.view).unwrap();
    project(array, ty, &input.view)
}

fn offer(branches: &[Branch]) -> impl Iterator<Item = (&str, &Type)> {
    branches.iter().map(|Branch(name, ty, _)| (*name, ty))
}

pub fn run(
    branches: &[Branch],
    query: &Query,
    take: &mut dyn FnMut(Points),
) -> Result<(Outcome, Vec<Output>)> {
    let program = query.bind(&Vec::from_iter(offer(branches).map(|(name, ty)| Offer::new(name, ty))))?;
    let arrays: Vec<_> = program.inputs().iter().map(|input| read(branches, input)).collect();
    Ok((
        program.evaluate(&(100..100 + branches[0].2.len() as u64), &arrays, take)?,
        program.outputs().to_vec(),
    ))
}

/// The values of an output as JSON.
pub fn printed(output: &Output, values: &Array) -> Vec<String> {
    let ty = if let Array::Option { .. } = values {
        Type::Option(output.ty.clone().into())
    } else {
        output.ty.clone()
    };
    assert!(values.fits(&ty), "{values:?} is not of {ty}");
    let print = |at| {
        let mut text = Vec::new();
        roo_arrays::json::write_value(&mut text, &ty, values, at).unwrap();
        String::from_utf8(text).unwrap()
    };
    (0..values.len()).map(print).collect()
}

pub fn select(branches: &[Branch], text: &str) -> Result<Vec<usize>> {
    let filter = Expr::parse(text)?.bind(offer(branches))?;
    let arrays: Vec<_> = filter.inputs().iter().map(|input| read(branches, input)).collect();
    let selected = filter.evaluate(100..100 + branches[0].2.len() as u64, &arrays)?;
    Ok((0..selected.len()).filter(|&at| selected[at]).collect())
}

#[track_caller]
fn check(cases: &[(&str, &[usize])]) {
    for (text, expected) in cases {
        assert_eq!(select(&events(), text).expect(text), *expected, "{text}");
    }
}

#[test]
fn operators_follow_c_with_true_division() {
    check(&[
        ("true", &[0, 1, 2]),
        ("\u{feff}tag.n>0\r\n", &[1]),
        ("1 + n * 2 == +7", &[1]),
        ("10 - n - 4 == 3", &[1]),
        ("n / 2 == 1.5", &[1]),
        ("n % 4 == -3", &[2]),
        ("abs(n) >= 3 && -n <= 7", &[1, 2]),
        ("sqrt(n + 1) == 2", &[1]),
        ("n == 3 || good && n < 0", &[1, 2]),
        ("(n == 3 || good) && n < 0", &[2]),
        ("!good != false", &[1]),
        ("n != 0 && 6 % n == 0", &[1]),
        ("n == 0 || 6 % n == 0", &[0, 1]),
    ]);
}

#[test]
fn integers_are_exact() {
    check(&[
        ("event == 9007199254740993", &[1]),
        ("event == 9007199254740993.0", &[1]),
        ("event == 9.007199254740993e15", &[1]),
        ("event > 9007199254740992 * 1.0", &[1, 2]),
        ("18446744073709551616 * 1.0 > event", &[0, 1, 2]),
        ("event + 1 == 18446744073709551616", &[2]),
        ("event % 2 == 1 && event > -1", &[1, 2]),
        ("n * 9223372036854775807 > 9223372036854775807", &[1]),
        ("huge < 1.7014118346046923e38 * 1.0", &[0, 1, 2]),
        ("event != fit.x", &[0, 2]),
        ("event > fit.x", &[0]),
    ]);
}

#[test]
fn literals_take_the_precision_of_an_f32_column() {
    check(&[
        ("tag.x == 0.1", &[0]),
        ("-0.3 == tag.x", &[1]),
        ("abs(tag.x) <= .3", &[0, 1, 2]),
        ("tag.x > 0.1", &[]),
        ("tag.x >= 1e-60", &[0]),
        ("fit.x == 0.1", &[0]),
    ]);
}

#[test]
fn missing_values_follow_sql() {
    check(&[
        ("veto", &[1]),
        ("!default(veto, false)", &[0, 2]),
        ("!veto && n != 0", &[2]),
        ("!veto || good", &[0, 2]),
        ("has(veto) && !veto", &[2]),
        ("veto || good", &[0, 1, 2]),
        ("!(veto && !good)", &[0, 2]),
        ("veto == veto", &[1, 2]),
        ("!any(tracks.charge < 0)", &[1, 2]),
        ("8 % range[1] == 0", &[0]),
        ("tracks[1].charge != 0", &[0]),
        ("tracks[0].p[1] < -2", &[2]),
        ("tracks[0].p[2] != 0", &[]),
        ("tracks[0].hits[1] >= 0 || len(tracks) == 0", &[1]),
        ("len(tracks[0].hits) < 9", &[0, 2]),
    ]);
}

#[test]
fn strings_compare_with_strings_labels_chars_and_uuids() {
    check(&[
        ("`odd name` == \"é\"", &[0]),
        ("`odd name` == 'it\\'s'", &[1]),
        ("'b' < `odd name`", &[0, 1]),
        ("beam != 'Electron'", &[1]),
        ("letter == 'ß'", &[1]),
        ("id == '00000000-0000-0000-0000-000000000003'", &[2]),
    ]);
}

#[test]
fn mistakes_are_named_with_their_position() {
    let cases = [
        ("", "end of the expression: expected a value"),
        ("n = 3", "character 3 of the expression, at `= 3`: a single = means nothing; write =="),
        ("0 < n < 5", "character 7 of the expression, at `< 5`: comparisons do not chain"),
        ("n > 1 and good", "expected an operator; write &&"),
        ("(n > 1", "expected an operator or )"),
        ("n + 1", "expected a condition such as x > 0, found an integer"),
        ("!n > 1", "character 1 of"),
        ("good + 1 > 0", "expected a number, found a bool"),
        ("n > 1.2.3", "1.2.3 is not a number"),
        ("n > 1e999", "too large"),
        ("beam == 'Electron", "the closing ' is missing"),
        ("evnt > 1", "no column \"evnt\"; did you mean \"event\"?"),
        ("tag.god", "no field \"god\"; did you mean \"good\"?"),
        ("x > 1", "write tag.x or fit.x"),
        ("tracks.charge > 0", "found a list of bools; write any(…) or all(…)"),
        ("tracks > 0", "cannot compare an object {p, charge, hits} with an integer"),
        ("tracks[0.5].charge > 0", "an index is an integer"),
        (
            "!(tracks[0].charge > 0)",
            "entry 101, character 1 of the expression, at `!(tracks[0].charge > 0)`: ! is applied",
        ),
        ("!veto", "!any(list.pt > 15), or say what stands in for it: !default("),
        (
            "any(tracks.charge > tracks[0].p)",
            "entry 102, character 19 of the expression, at `> tracks[0].p)`: these lists",
        ),
        ("n > 1 & good", "conditions are joined by && and ||"),
        ("any(charge > 0)", "did you mean \"tracks.charge\"?"),
        ("tracks_chrage[0] > 0", "did you mean \"tracks_charge\"?"),
        ("mass(tracks) > 0", "expected pt, eta, phi or px, py, pz, and mass, e or energy; found an object"),
        ("sqrt(n, n) > 0", "expected sqrt(x)"),
        ("any(a.charge > 0 for a, b in tracks)", "cannot unpack an object"),
        ("len(n) > 0", "expected a list"),
        ("fabs(n) > 0", "did you mean \"abs\"?"),
        ("beam == 'electron'", "did you mean \"Electron\"?"),
        ("beam < 'Electron'", "only with == and !="),
        ("id == 'seven'", "not a UUID"),
        ("\"beam\" == 'Electron'", "both sides are strings"),
        (
            "6 % n == 0",
            "entry 100, character 3 of the expression, at `% n == 0`: the remainder of a division by zero",
        ),
        ("event * event > 0", "entry 102, character 7"),
        ("abs(huge) > 0", "entry 101"),
    ];
    for (text, expected) in cases {
        let message = select(&events(), text).expect_err(text).to_string();
        assert!(message.contains(expected) && message.len() < 4 * 80, "{text}: {message}");
    }
}

#[test]
fn limits_refuse_only_what_is_past_them() {
    let nested = |depth| format!("{}n{} == 3", "abs(0 + 1 * ".repeat(depth), ")".repeat(depth));
    check(&[(&nested(MAX_NESTING), &[1]), (&format!("n{} == 5003", " + 1".repeat(5000)), &[1])]);
    assert!(Expr::parse(&nested(MAX_NESTING + 1)).unwrap_err().to_string().contains("nest at most"));
    assert!(Expr::parse(&"!".repeat(MAX_LENGTH)).unwrap_err().to_string().contains("nest at most"));
    assert!(
        Expr::parse(&"1".repeat(MAX_LENGTH + 1)).unwrap_err().to_string().contains("at most 65536 bytes")
    );
}

#[test]
fn only_the_named_columns_are_asked_for() {
    let events = events();
    let filter = Expr::parse("len(tracks) > n && good && n < 9").unwrap().bind(offer(&events)).unwrap();
    let inputs: Vec<_> =
        filter.inputs().iter().map(|input| format!("{} {}", input.name, input.view)).collect();
    assert_eq!(inputs, ["tag {n: i32, good: bool}", "tracks [{}]"]);

    let arrays: Vec<_> = filter.inputs().iter().map(|input| read(&events, input)).collect();
    assert!(filter.evaluate(0..3, &arrays).is_ok());
    assert!(filter.evaluate(0..2, &arrays).is_err());
    assert!(filter.evaluate(0..3, &arrays[..1]).is_err());
    assert!(filter.evaluate(0..3, &[&events[0].2, &arrays[1]]).is_err());
}

#[test]
fn long_arrays_agree_with_a_plain_loop() {
    let a = |at: usize| (!at.is_multiple_of(7)).then_some(at as i64 * 37 % 101 - 50);
    let b = |at: usize| (0..at % 4).map(|item| ((at + item) % 13) as f32).collect::<Vec<_>>();
    let branches = [branch("a", (0..5000).map(a)), branch("b", (0..5000).map(b))];
    let passes = |&at: &usize| a(at).is_some_and(|a| a.abs() < 9) || b(at).get(1).is_some_and(|&b| b > 10.0);
    assert_eq!(
        select(&branches, "abs(a) < 9 || b[1] > 10").unwrap(),
        (0..5000).filter(passes).collect::<Vec<_>>()
    );
}

#[test]
fn every_item_counts_in_a_histogram() {
    let points = |axes: &[&str], weight: Option<&str>| {
        let parse = |text| Expr::parse(text).unwrap();
        let fill = Fill { axes: axes.iter().copied().map(parse).collect(), weight: weight.map(parse) };
        let mut found = Vec::new();
        run(&events(), &Query { fills: vec![fill], ..Query::default() }, &mut |points| {
            let columns = Vec::from_iter(points.axes.iter().copied().chain(points.weights));
            found.extend(
                (0..columns[0].len()).map(|row| Vec::from_iter(columns.iter().map(|it| it[row] as f32))),
            );
        })
        .map_or_else(|error| error.to_string(), |_| format!("{found:?}"))
    };
    assert_eq!(points(&["good"], None), "[[1.0], [0.0], [1.0]]");
    assert_eq!(points(&["tracks.charge"], Some("n")), "[[1.0, 0.0], [-1.0, 0.0], [1.0, -7.0]]");
    assert_eq!(points(&["tracks.p[1]", "2"], None), "[[-1.5, 2.0], [-2.5, 2.0], [-4.0, 2.0]]");
    assert_eq!(points(&["tracks.hits"], Some("tracks.charge")), "[[7.0, 1.0], [9.0, -1.0]]");
    assert_eq!(points(&["tracks[1].p"], None), "[[2.5], [-2.5]]");
    assert_eq!(points(&["fit.range[0]"], Some("fit.range[1]")), "[[-3.0, 4.0], [5.0, NaN]]");
    assert_eq!(points(&[], None), "[[1.0], [1.0], [1.0]]");
    assert!(points(&["beam"], None).ends_with("expected a number or a bool, found a label"));
}
