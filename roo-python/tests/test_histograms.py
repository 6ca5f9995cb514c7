import json

import awkward as ak
import hist
import numpy as np
import pytest
import roo
from conftest import Z500, command


def test_weights_and_variances_are_numpys(z500, oracle):
    ours = z500.hist("Track.px", bins=8, range=(-2, 2), weight="n_tracks")
    px, weights = ak.broadcast_arrays(oracle.Track_px, oracle.n_tracks)
    px, weights = (ak.flatten(it).to_numpy().astype(float) for it in (px, weights))
    edges = [-np.inf, *np.linspace(-2, 2, 9), np.inf]
    assert isinstance(ours, hist.Hist)
    assert ours.axes[0].label == "Track.px"
    for values, power in [(ours.values(flow=True), 1), (ours.variances(flow=True), 2)]:
        assert (values == np.histogram(px, edges, weights=weights**power)[0]).all()


def test_several_are_filled_with_one_selection(z500, oracle):
    fills = {
        "edges": roo.Fill("max_p", bins=np.array([0, 5, 10, 100])),
        2: roo.Fill(
            "n_tracks", bins=4, range=(0, 80), y="max_p", y_bins=2, y_range=(0, 100)
        ),
    }
    ours = z500.hists(fills, where="n_leptons > 0")
    some = oracle[oracle.n_leptons > 0]
    x, y = some.n_tracks.to_numpy(), some.max_p.to_numpy()
    assert (ours["edges"].values() == np.histogram(y, [0, 5, 10, 100])[0]).all()
    assert (
        ours[2].values() == np.histogram2d(x, y, (4, 2), [(0, 80), (0, 100)])[0]
    ).all()


def test_bins_are_chosen_as_the_command_does(z500):
    printed = json.loads(command("hist", Z500, "Events", "max_p", "--json"))
    assert z500.hist("max_p").values(flow=True).tolist() == printed["storage"]["values"]


def test_values_that_are_in_no_bin_are_warned_of(tmp_path):
    roo.write(tmp_path / "a.h5", {"Events": {"x": [0.5, np.nan, np.nan]}})
    with pytest.warns(roo.RooWarning, match="x: 2 values in no bin") as caught:
        ours = roo.open(tmp_path / "a.h5")["Events"].hist("x", bins=1, range=(0, 1))
    assert ours.sum(flow=True).value == 1
    assert caught[0].filename == __file__


def test_a_condition_as_a_weight_cuts_one_histogram_alone(z500):
    bins = {"bins": 5, "range": (0, 50)}
    ours = z500.hists({"cut": roo.Fill("max_p", weight="n_leptons > 0", **bins)})
    assert ours["cut"] == z500.hist("max_p", where="n_leptons > 0", **bins)
