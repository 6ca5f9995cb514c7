//! Expressions on objects: names, four-vectors, references, derived values and limits.

use std::sync::Arc;

use roo_arrays::expr::{Events, Expr, LumiMask, Offer, Query};
use roo_arrays::{Field, Result, Type};
use serde::{Deserialize, Serialize};

use crate::expr::{Branch, branch, events, printed, read, run, select};

#[derive(Serialize, Deserialize)]
struct Jet {
    pt: f32,
    eta: f32,
    phi: f32,
    mass: f32,
    id: u8,
}

#[derive(Serialize, Deserialize)]
struct Muon {
    pt: f32,
    eta: f32,
    phi: f32,
    mass: f64,
    id: bool,
    jet: i16,
}

fn nano() -> Vec<Branch> {
    let jet = |pt, eta, phi, id| Jet { pt, eta, phi, mass: 5.0, id };
    let muon = |pt, eta, phi, jet| Muon { pt, eta, phi, mass: 0.0, id: true, jet };
    vec![
        branch(
            "Jet",
            [vec![jet(50.0, 1.0, 3.0, 6), jet(20.0, -0.5, -3.0, 2), jet(30.0, 0.0, 0.5, 4)], vec![]],
        ),
        branch(
            "Muon",
            [vec![muon(40.0, 0.25, 1.0, 2), muon(10.0, -1.0, -2.0, -1)], vec![muon(7.0, 0.0, 0.0, 0)]],
        ),
        branch("grid", [vec![vec![1u8, 2], vec![]], vec![vec![3]]]),
        branch("run", [7u32, 8]),
        branch("luminosityBlock", [15u32, 15]),
    ]
}

fn query(defines: &[&str], value: &str) -> Result<Query> {
    let defines = defines.iter().map(|define| define.parse()).collect::<Result<_>>()?;
    Ok(Query { defines, values: vec![Expr::parse(value)?], ..Query::default() })
}

/// The type, and the value for each event.
fn show(branches: &[Branch], defines: &[&str], value: &str) -> String {
    match query(defines, value).and_then(|query| run(branches, &query, &mut |_| ())) {
        Ok((outcome, outputs)) => {
            format!("{} {}", outputs[0].ty, printed(&outputs[0], &outcome.values[0]).join(" "))
        }
        Err(error) => error.to_string(),
    }
}

#[test]
fn values_keep_their_types() {
    let cases = [
        ("Jet.pt[Jet.id & 0x4 != 0]", "[f32] [50.0,30.0] []"),
        ("Jet[Muon.jet].id", "[option<u8>] [4,null] [null]"),
        ("Jet[-1].pt", "f32 null null"),
        ("default(Jet[Muon.jet].pt, 0)", "[f32] [30.0,0.0] [0.0]"),
        ("has(Jet[Muon.jet])", "[bool] [true,false] [false]"),
        (
            "Jet[argmin(Jet.pt)]",
            r#"{pt: f32, eta: f32, phi: f32, mass: f32, id: u8} {"pt":20.0,"eta":-0.5,"phi":-3.0,"mass":5.0,"id":2} null"#,
        ),
        (
            "concat(Muon, Jet)[2]",
            r#"{pt: f32, eta: f32, phi: f32, mass: f64, id: i64} {"pt":50.0,"eta":1.0,"phi":3.0,"mass":5.0,"id":6} null"#,
        ),
        ("combinations(Jet, 2).id", "[[u8]] [[6,2],[6,4],[2,4]] []"),
        ("sum(combinations(Jet, 2).id)", "[i64] [8,10,6] []"),
        ("len(combinations(Jet, 2))", "i64 3 0"),
        ("len(grid)", "[i64] [2,0] [1]"),
        ("grid[0]", "[u8] [1,2] [3]"),
        ("grid[grid > 1]", "[[u8]] [[2],[]] [[3]]"),
        ("sort(Jet, -Jet.pt).id", "[u8] [6,4,2] []"),
        ("without(Jet, Jet[1]).id", "[u8] [6,4] null"),
        ("[[j.id << m.jet for j in Jet] for m in Muon if m.jet >= 0]", "[[i64]] [[24,8,16]] [[]]"),
        ("nJet + Muon_jet + entry", "[i64] [105,102] [101]"),
        ("_Jet_id", "[u8] [6,2,4] []"),
        ("floor(2.5) + pow(2, 3) + hypot(3, 4) + min(1, 2, 0.5)", "f64 15.5 15.5"),
    ];
    for (text, expected) in cases {
        assert_eq!(show(&nano(), &[], text), expected, "{text}");
    }
    assert_eq!(show(&nano(), &["Jet = Jet[Jet.pt > 25]", "n = nJet"], "Jet_id * n"), "[i64] [12,8] []");
    assert_eq!(show(&events(), &[], "tracks.hits[argmax(tracks.hits)]"), "[option<u16>] [7,9] [] [null]");
    assert_eq!(show(&events(), &[], "good ? `odd name` : `odd name`"), r#"string "é" "it's" "a""#);
    assert_eq!(select(&nano(), "len(grid) == 2").unwrap(), [0]);
}

#[test]
fn four_vectors_add_up() {
    let vector = |pt: f64, eta: f64, phi: f64, mass: f64| {
        [pt * phi.cos(), pt * phi.sin(), pt * eta.sinh(), (pt * eta.cosh()).hypot(mass)]
    };
    let terms = [vector(50.0, 1.0, 3.0, 5.0), vector(40.0, 0.25, 1.0, 0.0), vector(10.0, -1.0, -2.0, 0.0)];
    let [px, py, pz, e] = [0, 1, 2, 3].map(|at| terms.iter().map(|term| term[at]).sum::<f64>());
    let wrapped = 6.0 - std::f64::consts::TAU;
    let cases = [
        ("mass(Jet[0], Muon)", (e * e - px * px - py * py - pz * pz).sqrt()),
        ("pt(combinations(Muon, 2)[0], Jet[0])", px.hypot(py)),
        ("eta(concat(Muon, Jet[0]))", (pz / px.hypot(py)).asinh()),
        ("phi(Muon[1], Jet[0], Muon[0])", py.atan2(px)),
        ("energy(combinations(Muon, 2), Jet[0])[0]", e),
        ("delta_phi(Jet[0].phi, Jet[1].phi)", wrapped),
        ("delta_r(Jet, Jet[1])[0]", wrapped.hypot(1.5)),
        ("sin(1e22) + cos(2) + exp(1) + cosh(800) * 0 > 0 ? 1 : log(2)", 2f64.ln()),
    ];
    for (text, expected) in cases {
        let found: f64 =
            show(&nano(), &[], text).split(' ').nth(1).and_then(|it| it.parse().ok()).expect(text);
        assert!((found / expected - 1.0).abs() < 1e-14, "{text}: {found} is not {expected}");
    }
}

#[test]
fn roots_spelling_stays_in_the_stream_that_is_named() {
    let ty = Type::of::<Vec<Jet>>().unwrap();
    let mut offers = ["Old", "New"].map(|stream| Offer { stream, ..Offer::new("Jet", &ty) });
    offers[1].is_preferred = true;
    let read = |text| query(&[], text).unwrap().bind(&offers).unwrap().inputs()[0].index;
    assert_eq!(["Old.Jet_pt", "Old.nJet", "New.Jet_pt", "Jet_pt"].map(read), [0, 0, 1, 1]);
}

#[test]
fn a_pair_of_a_map_keeps_its_members() {
    let map =
        std::collections::BTreeMap::from([(3u8, Jet { pt: 1.0, eta: 2.0, phi: 3.0, mass: 4.0, id: 5 })]);
    let shown = show(&[branch("m", [map])], &[], "m[0]");
    assert!(shown.contains(r#"{"pt":1.0,"eta":2.0,"phi":3.0,"mass":4.0,"id":5}"#), "{shown}");
}

#[test]
fn a_name_that_two_streams_have_needs_its_stream() {
    let ty = Type::of::<i32>().unwrap();
    let mut offers = ["Old", "New"].map(|stream| Offer { stream, ..Offer::new("x", &ty) });
    let read = |offers: &[Offer], text| query(&[], text)?.bind(offers).map(|it| it.inputs()[0].index);
    assert_eq!(read(&offers, "New.x").unwrap(), 1);
    assert!(read(&offers, "x").unwrap_err().to_string().ends_with("write Old.x or New.x"));
    offers[1].is_preferred = true;
    assert_eq!([read(&offers, "x").unwrap(), read(&offers, "Old.x").unwrap()], [1, 0]);
}

/// The references of `links` call `Jet` 0 and `Muon` 1 in the first event, and `Muon` 0 in the second.
struct Linked;

impl Events for Linked {
    fn count(&self) -> usize {
        2
    }

    fn entry(&self, row: usize) -> u64 {
        row as u64
    }

    fn target(&self, row: usize, _: usize, collection: u8) -> Option<usize> {
        Some(row + usize::from(collection)).filter(|&target| target < 2)
    }
}

#[test]
fn references_are_followed_into_any_target() {
    let follow = |links: [Vec<(u8, i32)>; 2], text| {
        let mut branches = nano();
        let Branch(name, _, array) =
            branch("links", links.map(|list| Vec::from_iter(list.into_iter().map(|it| (it,)))));
        branches.push(Branch(name, Type::list(Type::Struct(vec![Field::new("to", Type::Ref)])), array));
        let mut offers = Vec::from_iter(branches.iter().map(|branch| Offer::new(branch.0, &branch.1)));
        offers[5].targets = vec![0, 1];
        let result = query(&[], text).and_then(|query| query.bind(&offers)).and_then(|program| {
            let arrays = Vec::from_iter(program.inputs().iter().map(|input| read(&branches, input)));
            let outcome = program.evaluate(&Linked, &arrays, &mut |_| ())?;
            Ok(printed(&program.outputs()[0], &outcome.values[0]).join(" "))
        });
        result.unwrap_or_else(|error| error.to_string())
    };
    let links = || [vec![(0, 2), (1, 1), (0, -1)], vec![(0, 0)]];
    assert_eq!(follow(links(), "links.to->pt"), "[30.0,10.0,null] [7.0]");
    assert_eq!(follow(links(), "[floor(pt(l.to) + 0.5) for l in links if has(l.to)]"), "[30.0,10.0] [7.0]");
    assert_eq!(follow(links(), "[default(l.to, links[0].to)->pt for l in links]"), "[30.0,10.0,30.0] [7.0]");
    assert!(follow(links(), "links.to->jet").ends_with("leads to an object that has no such field"));
    assert!(follow(links(), "links.to.pt").ends_with("write ->pt"));
    assert!(follow([vec![], vec![(1, 0)]], "links.to->pt").ends_with("is not among the inputs"));
    assert!(follow([vec![], vec![(0, 1)]], "links.to->pt").starts_with("entry 1, character 9"));
}

#[test]
fn a_luminosity_mask_holds_both_ends_of_its_ranges() {
    let mask =
        LumiMask::parse("\u{feff}{\"7\": [[20, 30], [3, 15], [4, 5]],\r\n \"9\": [], \"7\": [[40, 40]]}")
            .unwrap();
    let kept = Vec::from_iter([2, 3, 6, 15, 16, 30, 40].into_iter().filter(|&block| mask.contains(7, block)));
    assert_eq!(kept, [3, 6, 15, 30, 40]);
    let query = Query { lumis: Some(Arc::new(mask)), ..Query::default() };
    assert_eq!(run(&nano(), &query, &mut |_| ()).unwrap().0.selected, [true, false]);
    assert!(run(&events(), &query, &mut |_| ()).unwrap_err().to_string().contains("no column \"run\""));
    for wrong in ["[]", "{\"7\": [[2, 1]]}", "{\"x\": []}", "{\"7\": [1, 2]}", ""] {
        assert!(LumiMask::parse(wrong).is_err(), "{wrong}");
    }
}

#[test]
fn too_many_combinations_fail_only_the_events_that_need_them() {
    let branches = [branch("x", [vec![1u8; 5], vec![1; 4000], vec![1; 90]])];
    let message = select(&branches, "len(combinations(x, 3)) > 10").unwrap_err().to_string();
    assert!(
        message.starts_with("entry 101, character 5") && message.contains("than 10000000 comb"),
        "{message}"
    );
    assert!(
        select(&branches, "sum(a * b for a in x for b in x) > 0")
            .unwrap_err()
            .to_string()
            .starts_with("entry 101")
    );
    assert_eq!(
        select(&branches, "len(x) < 100 && sum(a for a, b, c in combinations(x, 3)) == 117480").unwrap(),
        [2]
    );
}

#[test]
fn definitions_that_multiply_or_nest_are_refused_quickly() {
    let chain = |count: usize, body: &str| {
        let next = |at: usize| format!("d{} = {}", at + 1, body.replace('@', &format!("d{at}")));
        let defines = Vec::from_iter(["d0 = Jet".to_owned()].into_iter().chain((0..count).map(next)));
        show(&nano(), &Vec::from_iter(defines.iter().map(String::as_str)), &format!("len(d{count})"))
    };
    assert_eq!(chain(40, "@[@.pt > 25]"), "i64 2 0");
    for body in ["concat(@, @)", "@[@.pt > 25]", "[x for x in @]", "@", "combinations(@, 16)"] {
        let message = chain(2000, body);
        assert!(message.ends_with("too large or nests too deep") && message.len() < 200, "{message}");
    }
}
