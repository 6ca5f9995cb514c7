//! Four-vectors.

use super::column::{Column, GOOD, Vector, at, rows, spans};
use super::lists::{gather, member, total, worst};
use super::math::{MAX_ANGLE, MAX_EXPONENT, exp, sin_cos};
use super::numbers::exceeds;
use super::simd::{map_into, vectorised};
use crate::expr::graph::Measure;

/// `args` are pt, phi and eta, or px, py and pz; then the mass or the energy.
pub fn vectors<'a>(is_polar: bool, has_mass: bool, args: &[&Column]) -> Column<'a> {
    let len = rows(args);
    let spread = |arg: &&Column| (arg.len != len).then(|| vec![at::<f64>(arg.values(), 0); len]);
    let constants = Vec::from_iter(args.iter().map(spread));
    let [a, b, c, d] =
        [0, 1, 2, 3].map(|arg| &constants[arg].as_deref().unwrap_or(args[arg].values())[..len]);
    let mut all = vec![[0.0; 4]; len];
    let vectors = &mut all[..];
    vectorised(
        #[inline(always)]
        move || {
            let rows = vectors.iter_mut().zip(a.iter().zip(b).zip(c.iter().zip(d)));
            if is_polar {
                for (vector, ((&pt, &phi), (&eta, &fourth))) in rows {
                    let ((sin, cos), growth) = (sin_cos(phi), exp(eta));
                    *vector =
                        complete([pt * cos, pt * sin, pt * (growth - 1.0 / growth) / 2.0], fourth, has_mass);
                }
            } else {
                for (vector, ((&px, &py), (&pz, &fourth))) in rows {
                    *vector = complete([px, py, pz], fourth, has_mass);
                }
            }
        },
    );
    if is_polar && (exceeds(b, MAX_ANGLE) || exceeds(c, MAX_EXPONENT)) {
        for row in (0..len).filter(|&row| b[row].abs() > MAX_ANGLE || c[row].abs() > MAX_EXPONENT) {
            all[row] =
                complete([b[row].cos(), b[row].sin(), c[row].sinh()].map(|it| a[row] * it), d[row], has_mass);
        }
    }
    Column::new(all).after(args)
}

/// A negative mass stands for a negative square, as in ROOT.
#[inline(always)]
fn complete([px, py, pz]: [f64; 3], fourth: f64, is_mass: bool) -> Vector {
    let square = px * px + py * py + pz * pz + fourth * fourth.abs();
    let energy = (if square < 0.0 { 0.0 } else { square }).sqrt();
    [px, py, pz, if is_mass { energy } else { fourth }]
}

#[inline(always)]
fn add(a: Vector, b: Vector) -> Vector {
    [a[0] + b[0], a[1] + b[1], a[2] + b[2], a[3] + b[3]]
}

/// A sum with a missing term is missing.
pub fn sums<'a>(lists: &Column, items: &Column) -> Column<'a> {
    let vectors = items.values::<Vector>();
    let sums = spans(lists.values()).map(|items| vectors[items].iter().copied().fold([0.0; 4], add));
    Column::new(sums.collect()).after(&[lists]).worsened(worst(lists.values(), items, |status| status))
}

#[inline(always)]
fn mass([px, py, pz, e]: Vector) -> f64 {
    let square = e * e - (px * px + py * py + pz * pz);
    square.abs().sqrt().copysign(square)
}

#[inline(always)]
fn pt([px, py, ..]: Vector) -> f64 {
    (px * px + py * py).sqrt()
}

/// `args` has four-vectors and an index for each term. They are added from the last, as in [`measure_choices`].
pub fn measure<'a>(measure: Measure, args: &[&Column]) -> Column<'a> {
    /// Sums are made this many at a time, so that they stay in the fastest cache.
    const TILE: usize = 256;
    let terms =
        Vec::from_iter(args.rchunks(2).map(|term| (term[0].values::<Vector>(), term[1].values::<u32>())));
    let mut results = vec![0.0; args[1].len];
    let mut sums = [[0.0; 4]; TILE];
    for (results, from) in results.chunks_mut(TILE).zip((0..).step_by(TILE)) {
        let sums = &mut sums[..results.len()];
        match terms[..] {
            // Then no row is good.
            _ if terms.iter().any(|(vectors, _)| vectors.is_empty()) => break,
            [a] => add_terms::<1, false>(sums, [a], from),
            [a, b] => add_terms::<2, false>(sums, [a, b], from),
            _ => {
                add_terms::<3, false>(sums, [terms[0], terms[1], terms[2]], from);
                terms[3..].iter().for_each(|&term| add_terms::<1, true>(sums, [term], from));
            }
        }
        match measure {
            Measure::Mass => map_into(results, sums, mass),
            Measure::Pt => map_into(results, sums, pt),
            Measure::Eta => {
                map_into(results, sums, |[px, py, pz, _]| (pz / (px * px + py * py).sqrt()).asinh())
            }
            Measure::Phi => map_into(results, sums, |[px, py, ..]| py.atan2(px)),
            Measure::Energy => map_into(results, sums, |[.., e]| e),
        }
    }
    args.chunks(2).fold(Column::new(results), |results, term| match &term[0].statuses {
        Some(statuses) if statuses.iter().any(|&status| status != GOOD) => {
            results.after(&[&gather(&Column::shape(term[0].len).after(&term[..1]), term[1])])
        }
        _ => results.after(&term[1..]),
    })
}

/// Sets `sums` to the sums of the terms from row `from` on, or if `GOES_ON` adds those.
fn add_terms<const TERMS: usize, const GOES_ON: bool>(
    sums: &mut [Vector],
    terms: [(&[Vector], &[u32]); TERMS],
    from: usize,
) {
    vectorised(
        #[inline(always)]
        move || {
            let terms = terms.map(|(vectors, index)| (vectors, &index[from..][..sums.len()]));
            assert!(terms.iter().all(|(vectors, _)| !vectors.is_empty()));
            for (row, sum) in sums.iter_mut().enumerate() {
                let term = |term: usize| at(terms[term].0, terms[term].1[row] as usize);
                let first = if GOES_ON { add(*sum, term(0)) } else { term(0) };
                *sum = (1..TERMS).fold(first, |sum, next| add(sum, term(next)));
            }
        },
    );
}

/// Sums of choices are made this many at a time, past the end of their run.
const LANES: usize = 8;

/// Like [`measure`], for every choice of `size`. `args` are the four-vectors, their offsets, and those of the choices.
///
/// The choices that start with one object are that object plus the last few choices of one less. So each size is made
/// from the one before, in *runs* that need no index.
pub fn measure_choices<'a>(measure: Measure, size: usize, args: &[&Column]) -> Column<'a> {
    let (vectors, from, offsets) = (args[0].values::<Vector>(), args[1].values(), args[2].values());
    let mut runs = Vec::with_capacity(vectors.len());
    for (items, _) in spans(from).zip(spans(offsets)).filter(|(_, choices)| !choices.is_empty()) {
        let after = runs.len() + items.len() + 1 - size;
        runs.extend((items.start + size - 1..items.end).map(|head| Run {
            head,
            rest: head..items.end,
            after,
        }));
    }
    let mut sums = [(); 4].map(|()| vec![0.0; vectors.len() + LANES]);
    let [px, py, pz, e] = &mut sums;
    for (vector, ((px, py), (pz, e))) in vectors.iter().zip(px.iter_mut().zip(py).zip(pz.iter_mut().zip(e))) {
        [*px, *py, *pz, *e] = *vector;
    }
    for _ in 2..size {
        sums = extend_runs(
            &mut runs,
            vectors,
            &sums,
            #[inline(always)]
            |sum| sum,
        );
    }
    let [mut results] = match measure {
        Measure::Mass => extend_runs(
            &mut runs,
            vectors,
            &sums,
            #[inline(always)]
            |sum| [mass(sum)],
        ),
        _ => extend_runs(
            &mut runs,
            vectors,
            &sums,
            #[inline(always)]
            |sum| [pt(sum)],
        ),
    };
    results.truncate(total(offsets));
    let shape = Column::shape(args[0].len).after(&args[..1]);
    (0..size).filter(|_| shape.statuses.is_some()).fold(Column::new(results), |results, at| {
        results.after(&[&gather(&shape, &Column::new(member(size, at, from, offsets)))])
    })
}

struct Run {
    /// The first object of its choices.
    head: usize,
    /// Its choices, and all later ones of its list.
    rest: std::ops::Range<usize>,
    /// The first run of the next list.
    after: usize,
}

/// Puts one more object in front of each run, and returns what `finish` makes of the new sums.
#[inline(always)]
fn extend_runs<const PARTS: usize>(
    runs: &mut [Run],
    vectors: &[Vector],
    sums: &[Vec<f64>; 4],
    finish: impl Fn(Vector) -> [f64; PARTS],
) -> [Vec<f64>; PARTS] {
    let count = runs.iter().map(|run| run.rest.len()).sum();
    let mut all = [(); PARTS].map(|()| vec![0.0; count + LANES]);
    let (mut results, [px, py, pz, e]) =
        (all.each_mut().map(|it| &mut it[..]), sums.each_ref().map(|it| &it[..]));
    vectorised(
        #[inline(always)]
        || {
            let mut start = 0;
            for run in &mut *runs {
                run.head -= 1;
                let (head, mut done) = (vectors[run.head], 0);
                while done < run.rest.len() {
                    let at = run.rest.start + done;
                    let rest = [lanes(px, at), lanes(py, at), lanes(pz, at), lanes(e, at)];
                    let mut finished = [[0.0; LANES]; PARTS];
                    for lane in 0..LANES {
                        let parts =
                            finish(add([rest[0][lane], rest[1][lane], rest[2][lane], rest[3][lane]], head));
                        for (finished, part) in finished.iter_mut().zip(parts) {
                            finished[lane] = part;
                        }
                    }
                    for (results, finished) in results.iter_mut().zip(&finished) {
                        results[start + done..][..LANES].copy_from_slice(finished);
                    }
                    done += LANES;
                }
                (run.rest.start, start) = (start, start + run.rest.len());
            }
        },
    );
    for at in 0..runs.len() {
        runs[at].rest.end = runs.get(runs[at].after).map_or(count, |next| next.rest.start);
    }
    all
}

#[inline(always)]
fn lanes(values: &[f64], from: usize) -> [f64; LANES] {
    values[from..from + LANES].try_into().expect("that is its length")
}
