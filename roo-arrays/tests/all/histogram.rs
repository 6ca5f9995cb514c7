use roo_arrays::{Array, Axis, Histogram, HistogramParts, MAX_BINS, Type};
use serde_json::json;

fn slot(axis: &Axis, value: f64) -> usize {
    let mut histogram = Histogram::new([axis.clone()]).unwrap();
    histogram.fill([value], 1.0);
    histogram.sums().iter().position(|&sum| sum == 1.0).unwrap()
}

fn grid() -> Histogram {
    let axes = [Axis::variable([0.0, 1.0, 10.0]).titled("x"), Axis::labelled(["all"])];
    let mut grid = Histogram::new(axes).unwrap().titled("grid");
    grid.fill_all(&[&[0.5, 2.0, 2.0, 11.0], &[0.0, -1.0, 1.0, f64::NAN]], Some(&[2.0, 3.0, 0.5, 7.0]));
    grid
}

#[test]
fn a_bin_holds_its_lower_edge_and_not_its_upper() {
    let axes = [
        Axis::regular(50, 0.48, 0.52),
        Axis::regular(7, -1e-30, 3e-30),
        Axis::regular(3, 1e15, 1e15 + 1.0),
        Axis::regular(100, -1e300, 1e300),
        Axis::variable([-f64::MAX, 0.0, 0.1, f64::MAX]),
        Axis::variable([0.0, 1.1, 2.0]),
        Axis::labelled(["a", "b"]),
    ];
    for axis in &axes {
        for (at, edge) in axis.edges().into_iter().enumerate() {
            assert_eq!([slot(axis, edge.next_down()), slot(axis, edge)], [at, at + 1], "{axis}: {edge}");
        }
        assert_eq!([slot(axis, f64::NEG_INFINITY), slot(axis, f64::INFINITY)], [0, axis.count() + 1]);
    }
    assert_eq!(Axis::regular(4, 0.0, 0.4).edges(), [0.0, 0.1, 0.2, 0.3, 0.4]);
}

#[test]
fn weights_and_their_squares_are_summed_and_nans_kept_apart() {
    let mut grid = grid();
    grid.fill([0.5, 0.0], f64::INFINITY);
    assert_eq!(grid.sums(), [0.0, 0.0, 0.0, 0.0, 2.0, 0.0, 3.0, 0.0, 0.5, 0.0, 0.0, 0.0]);
    assert_eq!(grid.variances()[4..9], [4.0, 0.0, 9.0, 0.0, 0.25]);
    assert_eq!((grid.entries(), grid.nans(), grid.total(), grid.is_weighted()), (5, 2, 5.5, true));

    let mut sum = Histogram::new([]).unwrap();
    sum.fill([], 1.5);
    sum.fill_all(&[], Some(&[2.0, -1.0]));
    assert_eq!((sum.sums(), sum.variances(), sum.entries()), (vec![2.5], vec![7.25], 3));
}

#[test]
fn only_histograms_with_the_same_bins_add_up() {
    let mut twice = grid();
    twice.add(&grid().titled("other")).unwrap();
    assert_eq!((twice.total(), twice.variances()[4], twice.entries(), twice.nans()), (11.0, 8.0, 8, 2));
    let other = Histogram::new([Axis::regular(2, 0.0, 10.0)]).unwrap();
    assert_eq!(
        twice.add(&other).unwrap_err().to_string(),
        "cannot add a histogram with 2 bins from 0 to 10 to one with edges [0.0, 1.0, 10.0] by labels [\"all\"]"
    );
}

#[test]
fn impossible_axes_are_refused() {
    let wide = Axis::regular(5000, 0.0, 1.0);
    let cases = [
        vec![Axis::regular(0, 0.0, 1.0)],
        vec![Axis::regular(MAX_BINS + 1, 0.0, 1.0)],
        vec![Axis::regular(5, 1.0, 1.0)],
        vec![Axis::regular(5, 0.0, f64::NAN)],
        vec![Axis::regular(100, 1.0, 1.0 + 1e-15)],
        vec![Axis::variable([1.0])],
        vec![Axis::variable([0.0, 2.0, 1.0])],
        vec![Axis::labelled(["a", "a"])],
        vec![wide.clone(), wide],
        vec![Axis::labelled(["a"]); 3],
    ];
    for axes in cases {
        assert!(Histogram::new(axes.clone()).is_err(), "{axes:?}");
    }
}

#[test]
fn parts_are_stored_and_checked() {
    let mut array = Array::new(&Type::of::<HistogramParts>().unwrap());
    array.push(&grid()).unwrap();
    assert_eq!(array.get::<Histogram>(0).unwrap(), grid());
    let parts = HistogramParts { axes: vec![Axis::regular(usize::MAX, 0.0, 1.0)], ..grid().into() };
    assert!(Histogram::try_from(parts).unwrap_err().to_string().contains("has 12 sums"));
}

#[test]
fn uhi_has_one_flow_bin_for_labels() {
    let uhi = grid().to_uhi().unwrap();
    assert_eq!(uhi["storage"]["values"], json!([[0.0, 0.0], [2.0, 0.0], [0.0, 3.5], [0.0, 0.0]]));
    assert_eq!(uhi["axes"][0]["metadata"], json!({"label": "x"}));
}
